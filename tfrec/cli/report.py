"""report.html: one page that needs no other file."""

import base64
import dataclasses
import io
from collections.abc import Iterable
from importlib import resources

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tfrec.base.model import Model
from tfrec.cli import plots
from tfrec.cli.terminal import table
from tfrec.config import flag_lines
from tfrec.evaluation.figures import Evaluation
from tfrec.workflows.results import Results
from tfrec.workflows.run import Run
from tfrec.workflows.task import Task

_GROUPS = {"0": 0, "1-4": 1, "5-19": 5, "20-49": 20, "50-199": 50, "200+": 200}


def _image(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _activity(task: Task, results: Results) -> Figure | None:
    known, test, rated = (
        task.split.history or task.split.train,
        task.split.test,
        len(results.own.by_rating) > 0,
    )
    if not rated and results.own.by_target.empty:
        return None

    def grouped(evaluation: Evaluation, side: str) -> pd.Series:
        events = known if side == "user" else task.split.train
        ids, test_ids = getattr(events, f"{side}s"), getattr(test, f"{side}s")
        counts = np.bincount(getattr(events, side), minlength=len(ids) + 1)[ids.locate(test_ids.values)]
        rows = evaluation.by_rating if rated else evaluation.by_target
        groups = pd.cut(counts[rows[side]], [*_GROUPS.values(), np.inf], right=False, labels=list(_GROUPS))
        values = rows["error"] ** 2 if rated else rows["rank"] <= 20
        return values.groupby(groups, observed=True).mean() ** (0.5 if rated else 1)

    pair = (results.name, results.own), (results.baseline, results.baselines[results.baseline])
    tables = {
        side: pd.DataFrame({name: grouped(one, side) for name, one in pair}) for side in ("user", "item")
    }
    return plots.by_activity(tables, "test RMSE" if rated else "share of targets in the top 20")


def _samples(model: Model) -> pd.DataFrame:
    """A light, a middling and a heavy user."""
    likes = model.seen.likes(model.scale)
    counts = pd.Series(likes.user).value_counts(ascending=True)
    rows: list[dict[str, str]] = []
    if counts.empty:
        return pd.DataFrame(rows)
    for user in dict.fromkeys(counts.index[[len(counts) // 10, len(counts) // 2, len(counts) * 9 // 10]]):
        name, liked = model.seen.users.text[user], likes.item[likes.user == user]
        shown = model.labels(model.seen.items.values[liked[:: max(len(liked) // 5, 1)][:5]])
        best = model.labels(model.recommend([name], k=5)["item"])
        rows.append({"user": name, "some of their items": "\n".join(shown), "recommended": "\n".join(best)})
    return pd.DataFrame(rows)


def page(run: Run, results: Results, columns: Iterable[str]) -> str:
    """The report of a run. Ids and titles are escaped, and never reach a picture."""
    model, task, curves = run.model, run.task, run.curves
    summaries = model.summaries()
    matrices = {title: part for title, part in summaries.items() if isinstance(part, np.ndarray)}
    figures = {
        "Learning curves": plots.learning_curves(curves) if any(curves.values()) else None,
        "By user and item activity": _activity(task, results),
        "Inside the model": plots.heat_maps(matrices) if matrices else None,
    }
    tables = {title: part for title, part in summaries.items() if isinstance(part, pd.DataFrame)}
    template = (resources.files(__package__) / "report.html").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True).render(
        title=f"{type(model).__name__} on {task.name}",
        data=f"Trained on {task.split.train}; tested on {len(task.split.test):,} others.",
        split=task.cut.description,
        result=table(results.rows(), columns).reset_index(names=""),
        verdict=results.verdict(),
        images={title: _image(figure) for title, figure in figures.items() if figure},
        tables=tables | {"Sample recommendations": _samples(model)},
        flags=flag_lines(dataclasses.asdict(model.config)),
        choices=model.choices,
    )
