"""The papers' experiments and published figures, as data."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from tfrec.config import ModelConfig

Row = Mapping[str, Any]

PUBLISHED: dict[tuple[str, str], dict[str, float]] = {
    ("glocalk", "ml-100k"): {"rmse": 0.8889, "mae": 0.6950, "ndcg": 0.9053},
    ("glocalk", "ml-1m"): {"rmse": 0.8227, "mae": 0.6421, "ndcg": 0.9288},
    ("glocalk", "douban"): {"rmse": 0.7208, "mae": 0.5622, "ndcg": 0.9435},
    ("autorec", "ml-1m"): {"rmse": 0.831},
    ("autorec", "ml-10m"): {"rmse": 0.782},
    ("easer", "ml-20m"): {"capped_recall@20": 0.391, "capped_recall@50": 0.521, "ndcg@100": 0.420},
    ("caser", "ml-1m"): {"map": 0.1507},
}
# The authors' own settings, where a data set's flag file departs from them.
_AUTHORS_SETTINGS: dict[tuple[str, str], Row] = {("glocalk", "douban"): {"epoch_f": 60}}
# These change how a result is reached, and not what it is a result of.
_INCIDENTAL = ("seed", "max_memory_gb", "optimizer", "corrections", "min_support", "n_iter")


@dataclasses.dataclass(frozen=True)
class Experiment:
    """Each of `rows` is a label and model settings; `train_ratio` among them thins the training data.

    `published` has a data set's headline figure for each row. With `fresh_splits`, each repeat draws its own.
    """

    model: str
    title: str
    rows: Mapping[str, Row]
    published: Mapping[str, tuple[float | None, ...]] = dataclasses.field(default_factory=dict)
    repeats: int = 1
    fresh_splits: bool = False


def _sweep(name: str, *values: Any) -> dict[str, Row]:
    return {f"{name}={value}": {name: value} for value in values}


_SPARSE_FC = {"epoch_f": 0}
_PARTS: dict[str, Row] = {"p": {"use_user": False}, "v": {"nv": 0}, "h": {"nh": 0}}
EXPERIMENTS = {
    "glocalk-main": Experiment(
        "glocalk",
        "GLocal-K and its first stage alone",
        {"GLocal-K": {}, "SparseFC": _SPARSE_FC},
        {"ml-100k": (0.8889, 0.895), "ml-1m": (0.8227, 0.824), "douban": (0.7208, 0.730)},
    ),
    "glocalk-presets": Experiment(
        "glocalk", "GLocal-K's other recipes", _sweep("preset", "fast", "auto", "best"), repeats=3
    ),
    "glocalk-ratio": Experiment(
        "glocalk",
        "GLocal-K against SparseFC by training ratio",
        {
            f"{name} {ratio}": {"train_ratio": ratio, **settings}
            for ratio in (0.2, 0.4, 0.6, 0.8, 1.0)
            for name, settings in (("GLocal-K", {}), ("SparseFC", _SPARSE_FC))
        },
    ),
    "glocalk-pretraining": Experiment(
        "glocalk", "Length of pre-training", _sweep("epoch_p", 0, 10, 20, 30, 60)
    ),
    "glocalk-kernel": Experiment(
        "glocalk",
        "Size of the global kernel",
        _sweep("gk_size", 3, 5, 7),
        {
            "ml-100k": (0.8889, 0.891, 0.891),
            "ml-1m": (0.8227, 0.823, 0.823),
            "douban": (0.7208, 0.723, 0.723),
        },
    ),
    "glocalk-convolutions": Experiment(
        "glocalk",
        "Number of convolutions",
        _sweep("n_conv", 1, 2, 3),
        {
            "ml-100k": (0.8889, 0.893, 0.897),
            "ml-1m": (0.8227, 0.827, 0.848),
            "douban": (0.7208, 0.725, 0.732),
        },
    ),
    "autorec-main": Experiment(
        "autorec",
        "Item-based against user-based AutoRec, over random 90/10 splits",
        {"item": {}, "user": {"based_on": "user"}},
        {"ml-1m": (0.831, 0.874), "ml-10m": (0.782, 0.867)},
        repeats=5,
        fresh_splits=True,
    ),
    "autorec-hidden": Experiment(
        "autorec",
        "AutoRec's hidden size",
        _sweep("hidden", 10, 40, 100, 300, 500) | {"deep": {"hidden": (500, 250, 500)}},
        {"ml-1m": (None, None, None, None, 0.831, 0.827)},
    ),
    "caser-ablation": Experiment(
        "caser",
        "Caser's personal (p), vertical (v) and horizontal (h) parts",
        {
            kept: {
                name: value for part, off in _PARTS.items() if part not in kept for name, value in off.items()
            }
            for kept in ("p", "h", "v", "vh", "ph", "pv", "pvh")
        },
        {"ml-1m": (0.0935, 0.1304, 0.1403, 0.1448, 0.1372, 0.1494, 0.1507)},
    ),
    "easer-pairs": Experiment(
        "easer",
        "EASER's number of pairs",
        _sweep("n_pairs", 0, 500, 2000, 10000),
        {"ml-20m": (0.420, None, None, 0.429)},
    ),
}


def published_figures(config: ModelConfig, dataset: str, headline: str) -> dict[str, float]:
    """What the paper reports for these very settings, on its own split of `dataset`. It may be nothing."""
    key = config.name, dataset
    known: list[tuple[Row, dict[str, float]]] = []
    if key in PUBLISHED:
        known += [({}, PUBLISHED[key]), (_AUTHORS_SETTINGS.get(key, {}), PUBLISHED[key])]
    for experiment in EXPERIMENTS.values():
        if experiment.model == config.name and dataset in experiment.published:
            rows = zip(experiment.rows.values(), experiment.published[dataset], strict=True)
            known += [(settings, {headline: figure}) for settings, figure in rows if figure is not None]

    def essentials(one: ModelConfig) -> dict[str, Any]:
        return {name: value for name, value in dataclasses.asdict(one).items() if name not in _INCIDENTAL}

    own = essentials(config)
    return next((figures for row, figures in known if essentials(config.resolve(row, dataset)) == own), {})
