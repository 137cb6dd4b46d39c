"""A trained model's test results beside its baselines."""

import dataclasses
import time
from typing import Any

from tfrec.base.model import Model
from tfrec.cli.experiments import PUBLISHED
from tfrec.data.interactions import Interactions
from tfrec.data.splits import Split
from tfrec.evaluation.evaluate import Evaluation, measure
from tfrec.recipes.baselines import baselines_for
from tfrec.training.monitor import Monitor

RATING_COLUMNS = ("rmse", "mae", "ndcg", "precision@10", "ndcg@10")
RANKING_COLUMNS = ("map", "precision@10", "recall@20", "recall@50", "ndcg@100")
CLEARLY = 2  # standard errors


def timed_fit(
    model: Model, data: Interactions, monitor: Monitor, choices: dict[str, Any] | None = None
) -> float:
    """Fit, and return the seconds that it took."""
    start = time.perf_counter()
    model.fit(data, monitor, choices)
    return time.perf_counter() - start


def watched(model: Model, parts: Split) -> Interactions | None:
    """The test ratings, where the papers' own learning curves show them. Nothing is chosen on them."""
    is_official = (model.settings.get("preset") or "official") == "official"
    return parts.test if model.predicts_ratings and parts.train.dataset and is_official else None


def best_test_epoch(model: Model) -> dict[str, float]:
    """The GLocal-K notebook's figures: each metric's best over the fine-tuning epochs, on the test set."""
    curve = model.curves.get("fine-tuning", [])
    rules = {"rmse": min, "mae": min, "ndcg": max}
    return {
        name: rule(e[f"test_{name}"] for e in curve)
        for name, rule in rules.items()
        if curve and f"test_{name}" in curve[0]
    }


@dataclasses.dataclass(frozen=True)
class Results:
    """`evaluations` has the model's first, and then that of the baseline that it has to beat."""

    evaluations: dict[str, Evaluation]
    headline: str
    columns: tuple[str, ...]
    others: dict[str, dict[str, float]]  # figures from elsewhere, by their key in metrics.json

    @classmethod
    def of(cls, model: Model, parts: Split, published_split: bool) -> Results:
        """Measure `model`, and baselines trained on the same data."""
        evaluations = {type(model).__name__: measure(model, parts.test, parts.history)}
        for name, baseline in baselines_for(model).items():
            fitted = baseline.fit(model.prepare(parts.train))
            evaluations[name] = measure(fitted, parts.test, parts.history, caps_recall=model.caps_recall)
        published = (
            PUBLISHED.get((model.config.name, parts.train.dataset or ""), {}) if published_split else {}
        )
        others = {"best_test_epoch": best_test_epoch(model), "published": published}
        has_headline = model.headline in next(iter(evaluations.values())).metrics
        columns = RATING_COLUMNS if model.predicts_ratings else RANKING_COLUMNS
        return cls(evaluations, model.headline if has_headline else "ndcg@10", columns, others)

    @property
    def own(self) -> Evaluation:
        """The model's evaluation."""
        return next(iter(self.evaluations.values()))

    @property
    def baseline(self) -> str:
        """The name of the baseline to beat."""
        return list(self.evaluations)[1]

    def advantage(self) -> tuple[float, float]:
        """How much better the model is than its baseline, and the standard error of that."""
        return self.own.advantage(self.evaluations[self.baseline], self.headline)

    def is_clearly_worse(self) -> bool:
        """Whether the model should stay out of service."""
        gain, error = self.advantage()
        return gain < -CLEARLY * error

    def rows(self) -> dict[str, dict[str, float]]:
        """The result table."""
        labels = {"best_test_epoch": "best test epoch (chosen on test)", "published": "published"}
        rows = {name: evaluation.metrics for name, evaluation in self.evaluations.items()}
        return rows | {labels[name]: figures for name, figures in self.others.items() if figures}

    def verdict(self) -> list[str]:
        """The comparison with the baselines, in words."""
        name, (gain, error) = next(iter(self.evaluations)), self.advantage()
        verb = "LOSES to" if gain < 0 else "beats" if gain > CLEARLY * error else "is not clearly better than"
        gap = f"{self.headline} differs by {abs(gain):.4f} +- {error:.4f}"
        lines = [f"{name} {verb} the {self.baseline} baseline: {gap}."]
        lists = self.own.metrics.get("ndcg@10", 1), self.evaluations["popularity"].metrics.get("ndcg@10", 0)
        if self.baseline != "popularity" and lists[0] < lists[1]:
            lines.append(
                "Its top-10 lists lose to popularity. If you need lists and not ratings, try `tfrec compare`."
            )
        return lines

    def to_json(self) -> dict[str, Any]:
        """The results' part of metrics.json."""
        return {
            "test": self.own.metrics,
            "baseline": self.evaluations[self.baseline].metrics,
            "baseline_name": self.baseline,
            "popularity": self.evaluations["popularity"].metrics,
            "standard_error": {self.headline: self.own.standard_error(self.headline)},
            **{name: figures for name, figures in self.others.items() if figures},
        }
