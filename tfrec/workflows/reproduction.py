"""One sweep runner for all of `experiments.py`."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from tfrec.base.registry import MODELS
from tfrec.data.datasets import load_dataset
from tfrec.evaluation.evaluate import exam_for, measure
from tfrec.training.monitor import Monitor
from tfrec.workflows.experiments import Experiment
from tfrec.workflows.fitting import best_test_epoch, timed_fit, watched


class Outcome(NamedTuple):
    """One fit of one row of an experiment. `value` is the model's headline metric on the test set."""

    row: str
    seed: int
    value: float
    best_test_epoch: float
    seconds: float


def metric_of(experiment: Experiment) -> str:
    """What the experiment measures."""
    return MODELS[experiment.model].model_class().headline


def outcomes(
    experiment: Experiment,
    dataset: str,
    repeats: int,
    data_dir: str | os.PathLike | None = None,
    progress: bool = False,
) -> Iterator[Outcome]:
    """Run each row `repeats` times, with seeds from 0."""
    for label, row in experiment.rows.items():
        for seed in range(repeats):
            settings = dict(row)
            ratio = settings.pop("train_ratio", 1.0)
            model = MODELS[experiment.model].model_class()(seed=seed, **settings)
            split_seed = seed if experiment.fresh_splits else None
            parts = load_dataset(
                dataset, data_dir, protocol=model.config.protocol, split_seed=split_seed, progress=progress
            )
            train = parts.train.take(np.random.default_rng(seed).random(len(parts.train)) < ratio)
            seconds = timed_fit(model, train, Monitor(progress=progress, watch=watched(model, parts)))
            figures = measure(model, exam_for(model, parts.test, parts.history), parts.history).metrics
            best = best_test_epoch(model).get("rmse", np.nan)
            yield Outcome(label, seed, figures[model.headline], best, seconds)


def summary(experiment: Experiment, dataset: str, found: Iterable[Outcome]) -> pd.DataFrame:
    """Each row's mean and spread over its repeats, beside the published figure."""
    table = (
        pd.DataFrame(found)
        .groupby("row", sort=False)
        .agg(
            **{metric_of(experiment): ("value", "mean")},
            spread=("value", "std"),
            best_test_epoch=("best_test_epoch", "mean"),
            seconds=("seconds", "mean"),
        )
    )
    table.insert(3, "published", np.array(experiment.published.get(dataset, np.nan), float))
    return table.dropna(axis=1, how="all")
