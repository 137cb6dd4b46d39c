"""What `product` leaves out: other formats, filters, other splits, searches, and the Keras interface."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

import tfrec
from benchmarks.measuring import Server, output_of, run_cases, timed
from benchmarks.product import SETTINGS, SIZES, TFREC
from tfrec.data.generated import generate

type Steps = dict[str, Callable[[], Any]]


def _frame(size: str) -> pd.DataFrame:
    return generate(*SIZES[size], seed=1).to_frame()


def _seconds(steps: Steps) -> dict[str, float]:
    return {label: timed(step)[0] for label, step in steps.items()}


def data(size: str) -> dict[str, float]:
    """Reading the other formats, and each kind of split."""
    frame = _frame(size)
    events = tfrec.read_interactions(frame)
    with tempfile.TemporaryDirectory() as name:
        files = {"JSON lines": Path(name, "data.jsonl"), "Parquet parts": Path(name, "parts")}
        frame.to_json(files["JSON lines"], orient="records", lines=True, date_format="iso")
        frame.assign(part=frame["user"] % 8).to_parquet(files["Parquet parts"], partition_cols=["part"])
        sources: dict[str, Any] = files | {"SciPy matrix": events.matrix(events.rating)}
        steps: Steps = {label: partial(tfrec.read_interactions, one) for label, one in sources.items()}
        steps |= {f"split by {by}": partial(tfrec.split, events, by=by) for by in ("user", "last")}
        return _seconds(steps | {"five folds": partial(tfrec.folds, events)})


def lists(size: str) -> dict[str, float]:
    """EASE with groups, from Python and through the SavedModel."""
    parts = tfrec.split(_frame(size))
    users, items = list(parts.train.users.text), list(parts.train.items.text)
    table = pd.DataFrame({"item": items, "title": items, "shelf": np.arange(len(items)) % 5})
    model = tfrec.EASER().with_titles(table, group_column="shelf").fit(parts.train)
    scores = np.random.default_rng(0).random(parts.train.shape, np.float32)
    filters: dict[str, Any] = {"candidates": items[::2], "exclude": items[:20], "group": "1"}
    steps: Steps = {
        "refit with choices": partial(tfrec.EASER().fit, parts.train, choices=model.choices),
        "filtered lists": partial(model.recommend, **filters),
        "evaluate per user": partial(tfrec.evaluate, model, parts.test, per_user=True),
        "evaluate_scores": partial(
            tfrec.evaluate_scores, lambda ids: scores[parts.train.users.find(ids)], parts.train, parts.test
        ),
        "compare": partial(tfrec.compare, parts, ["easer"]),
        "tune, 3 trials": partial(tfrec.tune, tfrec.EASER, parts, n_trials=3),
    }
    found = _seconds(steps)
    with tempfile.TemporaryDirectory() as folder:
        server = Server(model.export(folder))
        row = {"history": items[:3], "ratings": [4.0] * 3, "include_seen": False}
        return found | {
            "served filtered ms": server.median_ms("recommend_filtered", users[:300], **row, **filters),
            "served similar ms": server.median_ms("similar_items", items[:300], group="1"),
        }


def commands(size: str) -> dict[str, float]:
    """The commands that start from a run of EASE. The last two are medians of five, taken in turn."""
    parts = tfrec.split(_frame(size), by="last")
    with tempfile.TemporaryDirectory() as name:
        train, test, run = (Path(name, part) for part in ("train.csv", "test.csv", "run"))
        parts.train.to_frame().to_csv(train, index=False)
        parts.test.to_frame().to_csv(test, index=False)
        command, model = partial(partial, output_of, *TFREC), f"--model_dir={run}"
        steps: Steps = {
            "train": command("easer", f"--data={train}", f"--output_dir={run}"),
            "reuse": command("easer", f"--reuse={run}", f"--output_dir={run}2"),
            "evaluate": command("evaluate", model, f"--data={test}"),
            "similar": command("similar", model, f"--item_ids={parts.train.items.text[0]}"),
        }
        found = _seconds(steps)
        pair: Steps = {
            "recommend to one": command("recommend", model, f"--users={parts.train.users.text[0]}"),
            "import tensorflow": partial(output_of, sys.executable, "-c", "import tensorflow"),
        }
        turns = [_seconds(pair) for _ in range(5)]
        return found | {label: median(turn[label] for turn in turns) for label in pair}


def networks(size: str) -> dict[str, float]:
    """Training GLocal-K's network further on the dense matrix, and taking it back."""
    import tensorflow as tf

    model = tfrec.GLocalK(**SETTINGS["glocalk"], rank_by="rating").fit(_frame(size))
    network, R = model.network, tf.constant(model.network_inputs())

    def loss() -> tf.Tensor:
        return tf.nn.l2_loss(tf.where(R > 0, network(R) - R, 0)) + sum(network.losses)

    minimize = partial(tfrec.optimizers.minimize, loss, network.trainable_variables, maxiter=3)
    return _seconds({"minimize, 3 steps": minimize, "with_network": partial(model.with_network, network)})


if __name__ == "__main__":
    jobs = (data, lists, commands, networks)
    run_cases({f"{size} {job.__name__}": partial(job, size) for size in SIZES for job in jobs})
