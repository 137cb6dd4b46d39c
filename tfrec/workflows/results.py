"""A trained model's test results beside its baselines."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, Self

from tfrec.base.model import Model
from tfrec.evaluation import CUTOFFS
from tfrec.evaluation.evaluate import measure
from tfrec.evaluation.exam import Exam
from tfrec.evaluation.figures import CLEARLY, Evaluation
from tfrec.recipes.baselines import POPULARITIES, baselines_for
from tfrec.workflows.experiments import published_figures
from tfrec.workflows.fitting import best_test_epoch, timed_fit
from tfrec.workflows.task import Task

LIST_METRIC = "ndcg@10"
_RATING_COLUMNS = ("rmse", "mae", "ndcg", "precision@10", LIST_METRIC)
_RANKING_COLUMNS = ("map", "precision@10", "recall@20", "recall@50", LIST_METRIC, "ndcg@100")
_LABELS = {"best_test_epoch": "best test epoch (chosen on test)", "published": "published"}


def columns_at(cutoffs: Iterable[int]) -> tuple[str, ...]:
    """The keys that these cutoffs give, and those that stand beside them."""
    names = ("precision", "recall", "ndcg", "hit")
    return (*(f"{name}@{k}" for name in names for k in cutoffs), "mrr", "map")


def basis(figures: Mapping[str, float]) -> str:
    """What the figures rest on, in words."""
    sentences = []
    if "n_ratings" in figures:
        sentences.append(f"Rating errors rest on {figures['n_ratings']:,} ratings.")
    sentences.append(
        f"Lists rest on {figures['n_users']:,} known users and {figures['n_targets']:,} targets, of which "
        f"{figures['n_unreachable']:,} can be in no list and count as misses."
    )
    if figures["n_unsampled_users"]:
        sentences.append(f"They are a sample, which leaves out {figures['n_unsampled_users']:,} users.")
    sentences.append(f"{figures['n_unknown_users']:,} users were unknown.")
    if figures["n_repeats"]:
        sentences.append(f"{figures['n_repeats']:,} repeated pairs are not targets without --include_seen.")
    return " ".join(sentences)


@dataclasses.dataclass(frozen=True)
class Results:
    """The evaluations of a model and of its baselines, on one exam."""

    name: str
    own: Evaluation
    baselines: dict[str, Evaluation]
    headline: str
    predicts_ratings: bool
    ranks_by_likes: bool  # whether a rating model has tfrec's own ranking, and so answers for its lists
    others: dict[str, dict[str, float]]  # figures from elsewhere, by their key in metrics.json

    @classmethod
    def of(cls, model: Model, task: Task, exam: Exam, cutoffs: Iterable[int] = CUTOFFS) -> Self:
        """Measure `model`, and baselines trained on the same data."""
        train, history = model.prepare(task.split.train), task.split.history
        own, baselines = measure(model, exam, history, cutoffs=cutoffs), {}
        for name, baseline in baselines_for(model, train.has_dates).items():
            timed_fit(baseline, train)
            baselines[name] = measure(baseline, exam, history, cutoffs=cutoffs)
        others = {"best_test_epoch": best_test_epoch(model)}
        if task.is_published and train.dataset:
            others["published"] = published_figures(model.config, train.dataset, model.headline)
        return cls(
            type(model).__name__,
            own,
            baselines,
            model.headline if model.headline in own.metrics else LIST_METRIC,
            model.predicts_ratings,
            model.predicts_ratings and model.recommender.scorer.reorders,
            {name: figures for name, figures in others.items() if figures},
        )

    def better_popularity(self, metric: str) -> str:
        """The name of the better one of the popularity baselines."""
        names = (name for name in POPULARITIES if name in self.baselines)
        return max(names, key=lambda name: self.baselines[name].metrics[metric])

    @property
    def baseline(self) -> str:
        """The name of the baseline to beat."""
        return "biases" if self.headline == "rmse" else self.better_popularity(self.headline)

    def advantage(self, baseline: str, metric: str) -> tuple[float, float]:
        """How much better the model is than `baseline`, and the paired standard error of that."""
        return self.own.advantage(self.baselines[baseline], metric)

    def columns(self, cutoffs: Iterable[int] | None = None) -> tuple[str, ...]:
        """The figures to show: the usual ones, or those of `cutoffs`."""
        usual = _RATING_COLUMNS if self.predicts_ratings else _RANKING_COLUMNS
        chosen = usual if cutoffs is None else (self.headline, *columns_at(cutoffs))
        return tuple(dict.fromkeys((*chosen, *self.others.get("published", ()))))

    def rows(self) -> dict[str, dict[str, float]]:
        """The result table."""
        everyone = {self.name: self.own} | self.baselines
        rows = {name: evaluation.metrics for name, evaluation in everyone.items()}
        rows |= {_LABELS[name]: figures for name, figures in self.others.items()}
        if self.own.of_new_users:
            rows |= {f"{name}, new users": everyone[name].of_new_users for name in (self.name, self.baseline)}
        return rows

    def _comparison(self, baseline: str, metric: str) -> str:
        gain, error = self.advantage(baseline, metric)
        verb = "LOSES to" if gain < 0 else "beats" if gain > CLEARLY * error else "is not clearly better than"
        return (
            f"{self.name} {verb} the {baseline} baseline: {metric} differs by {abs(gain):.4f} +- {error:.4f}."
        )

    def verdict(self) -> list[str]:
        """What was measured, and the comparison with the baselines, in words."""
        lines = [basis(self.own.metrics), self._comparison(self.baseline, self.headline)]
        if LIST_METRIC not in self.own.metrics:
            return lines
        if "most_bought" in self.baselines:
            lines.append(self._comparison("most_bought", LIST_METRIC))
        popularity = self.better_popularity(LIST_METRIC)
        gain, error = self.advantage(popularity, LIST_METRIC)
        if self.ranks_by_likes:
            if self.baseline == "biases":
                lines.append(self._comparison(popularity, LIST_METRIC))
            lines.append(
                "Lists are ordered by the chance of a like, which is tfrec's own and not the paper's."
            )
        elif self.baseline == "biases" and gain < 0:
            lines.append(
                f"Its top-10 lists lose to popularity, by {-gain:.4f} +- {error:.4f} in {LIST_METRIC}. "
                "If you need lists, give --rank_by=likes."
            )
        return lines

    def _differences(self, baseline: str) -> dict[str, dict[str, float]]:
        measured = self.own.metrics.keys() & self.baselines[baseline].metrics.keys()
        return {
            metric: dict(zip(("gain", "standard_error"), self.advantage(baseline, metric), strict=True))
            for metric in (self.headline, LIST_METRIC)
            if metric in measured
        }

    def to_json(self) -> dict[str, Any]:
        """The results' part of metrics.json."""
        return {
            "test": self.own.metrics,
            "baseline": self.baselines[self.baseline].metrics,
            "baseline_name": self.baseline,
            **{name: evaluation.metrics for name, evaluation in self.baselines.items()},
            "standard_error": {self.headline: self.own.standard_error(self.headline)},
            "differences": {name: self._differences(name) for name in self.baselines},
            **self.others,
        }
