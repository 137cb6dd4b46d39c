"""The pictures of the report and of the experiments."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tfrec.training.monitor import Curve


def _panels(n: int, height: float = 3.0) -> tuple[Figure, Any]:
    figure = Figure((min(5.5 * n, 10), height), layout="constrained")
    axes = figure.subplots(1, n, squeeze=False)[0]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def learning_curves(curves: Mapping[str, Curve]) -> Figure:
    """The loss of each stage, and the error or quality that was watched."""
    frames = {
        name: pd.DataFrame(curve).rename(lambda epoch: epoch + 1) for name, curve in curves.items() if curve
    }
    labels = {
        "loss": "training loss",
        "validation_rmse": "validation RMSE (stars)",
        "validation_map": "validation MAP",
    }
    labels["test_rmse"] = "test RMSE (shown only; nothing is chosen on it)"
    shown = [column for column in labels if any(column in frame for frame in frames.values())]
    figure, axes = _panels(len(shown), 3.2 + 0.15 * (len(frames) // 3))
    for panel, column in zip(axes, shown, strict=True):
        for number, (name, frame) in enumerate(frames.items()):
            if column in frame:
                style = {"color": f"C{number % 10}", "linestyle": ("-", "--", ":")[number // 10 % 3]}
                panel.plot(frame[column], marker=".", markersize=3, label=name, **style)
        values = pd.concat([frame[column] for frame in frames.values() if column in frame])
        low, high = values.min(), values.quantile(0.92)
        if column != "validation_map" and high > low:  # the first epochs would flatten the rest
            panel.set_ylim(low - 0.05 * (high - low), min(values.max(), 2 * high - low))
        panel.set(title=labels[column], xlabel="epoch")
        panel.xaxis.get_major_locator().set_params(integer=True)
    entries = axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", fontsize="x-small", frameon=False, ncols=3)
    return figure


def by_activity(tables: Mapping[str, pd.DataFrame], label: str) -> Figure:
    """Each table has a row an activity group, and a column a model."""
    figure, axes = _panels(len(tables))
    for panel, (side, table) in zip(axes, tables.items(), strict=True):
        panel.plot(table.index, table.to_numpy(), "o-", label=list(table.columns))
        panel.set(xlabel=f"training events of the {side}", ylabel=label)
    axes[0].legend(frameon=False)
    return figure


def heat_maps(matrices: Mapping[str, np.ndarray]) -> Figure:
    """Where a matrix has both signs, red is positive, blue negative and white zero."""
    figure, axes = _panels(len(matrices))
    for panel, (title, matrix) in zip(axes, matrices.items(), strict=True):
        limit = np.abs(matrix).max() or 1
        colours = {"cmap": "RdBu_r", "vmin": -limit} if matrix.min() < 0 else {"cmap": "Reds", "vmin": 0}
        image = panel.imshow(matrix, **colours, vmax=limit, aspect="auto", interpolation="nearest")
        figure.colorbar(image)
        panel.set(xticks=[], yticks=[])
        panel.set_title(title, fontsize="small")
    return figure


def sweep(results: pd.DataFrame, metric: str, title: str) -> Figure:
    """An experiment's rows beside the published figures."""
    figure, (panel,) = _panels(1, 1.6 + 0.3 * len(results))
    figure.set_figwidth(7)
    rows: Sequence[str] = list(results.index)
    panel.errorbar(results[metric], rows, xerr=results.get("spread"), fmt="o", label="tfrec")
    for column, marker in (("best_test_epoch", "+"), ("published", "x")):
        if column in results:
            panel.plot(results[column], rows, marker, label=column.replace("_", " "))
    panel.set(xlabel=f"test {metric}", ylim=(len(rows) - 0.5, -0.5))
    panel.set_title(title, fontsize="medium")
    panel.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure
