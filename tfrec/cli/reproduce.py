"""`tfrec reproduce`: one sweep runner for all of `experiments.py`."""

from typing import Any

import numpy as np
import pandas as pd

from tfrec.base.registry import MODELS
from tfrec.cli import plots
from tfrec.cli.experiments import EXPERIMENTS, Experiment, Row
from tfrec.cli.folder import new_folder
from tfrec.cli.parsing import Call
from tfrec.cli.results import best_test_epoch, timed_fit, watched
from tfrec.cli.terminal import say, table, write_rows
from tfrec.cli.training_options import ReproduceOptions
from tfrec.data.datasets import load_dataset
from tfrec.evaluation.evaluate import measure
from tfrec.training.monitor import Monitor


def _one_run(
    experiment: Experiment, label: str, row: Row, seed: int, options: ReproduceOptions
) -> dict[str, Any]:
    settings = dict(row)
    ratio = settings.pop("train_ratio", 1.0)
    model = MODELS[experiment.model].model_class()(seed=seed, **settings)
    split_seed = seed if experiment.fresh_splits else None
    parts = load_dataset(
        options.dataset,
        options.data_dir,
        protocol=model.config.protocol,
        split_seed=split_seed,
        progress=True,
    )
    train = parts.train.take(np.random.default_rng(seed).random(len(parts.train)) < ratio)
    seconds = timed_fit(model, train, Monitor(progress=True, watch=watched(model, parts)))
    figures = {"value": measure(model, parts.test, parts.history).metrics[model.headline], "seconds": seconds}
    say(f"{label}, seed {seed}: {model.headline} {figures['value']:.4f}")
    return {"row": label, **figures, "best_test_epoch": best_test_epoch(model).get("rmse", np.nan)}


def run(call: Call) -> None:
    """Print the table, and write it and its plot."""
    options, experiment = call[ReproduceOptions], EXPERIMENTS[call.subject]
    folder = new_folder(options.output_dir, call.subject, ("table.csv", "plot.png"))
    metric, repeats = MODELS[experiment.model].model_class().headline, options.repeats or experiment.repeats
    runs = pd.DataFrame(
        _one_run(experiment, label, row, seed, options)
        for label, row in experiment.rows.items()
        for seed in range(repeats)
    )
    results = runs.groupby("row", sort=False).agg(
        **{metric: ("value", "mean")},
        spread=("value", "std"),
        best_test_epoch=("best_test_epoch", "mean"),
        seconds=("seconds", "mean"),
    )
    results.insert(3, "published", np.array(experiment.published.get(options.dataset, np.nan), float))
    results = results.dropna(axis=1, how="all")
    title = f"{experiment.title}: {options.dataset}{' (generated data)' * (options.dataset == 'demo')}"
    write_rows([results.reset_index()], folder / "table.csv")
    plots.sweep(results, metric, title).savefig(folder / "plot.png", dpi=110)
    shown = results.assign(seconds=results["seconds"].map("{:.1f}".format))
    print(f"\n{title}, test set, mean of {repeats}", table(shown.to_dict("index")).to_string(), sep="\n")
    say(f"Wrote {folder}: table.csv, plot.png")
