"""Takes each part of Caser's recipe out in turn, and gives NDCG@10 on validation data.

    python -m benchmarks.caser_parts [beauty] [ml-1m]

Beauty is `benchmarks/beauty.txt` in the folder that TFREC_DATA names, with one user's items on each line.
"""

import os
from functools import partial
from pathlib import Path
from typing import Any

import tfrec
from benchmarks.measuring import run_cases, timed

CHANGES: dict[str, dict[str, Any]] = {
    "whole": {},
    "with horizontal filters": {"nh": 16},
    "horizontal filters for the vertical ones": {"nv": 0, "nh": 16},
    "a window of 5": {"window": 5},
    "no dropout": {"drop": 0.0},
    "no penalty": {"total_l2": 0.0},
}


def _training_events(name: str) -> Any:
    if name == "ml-1m":
        return tfrec.load_dataset(name, protocol="sequences", by="last").train
    file = Path(os.environ["TFREC_DATA"], "benchmarks", f"{name}.txt")
    return tfrec.split(tfrec.read_interactions(file, layout="sequences"), by="last").train


def one_network(name: str, changes: dict[str, Any]) -> dict[str, Any]:
    """One trial, measured with its successors and without them."""
    from tfrec.data.splits import validation_split
    from tfrec.recipes.caser.training import input_length
    from tfrec.recipes.caser.trials import Trials

    model = tfrec.Caser(preset="auto", trials=1, **changes)
    data, config = model.prepare(_training_events(name)), model.config
    part = validation_split(data, config.validation, config.seed)
    trials = Trials(part.train, part.test.targets(), input_length(data, config), config)
    seconds, (member,) = timed(trials.run, tfrec.Monitor())
    networks = [member.network]
    weights = {"ndcg@10": trials.succession(networks), "without successors": 0.0}
    found = {label: f"{trials.figures(networks, weight)['ndcg@10']:.4f}" for label, weight in weights.items()}
    return found | member.choices | {"seconds": seconds}


if __name__ == "__main__":
    run_cases(
        {
            f"{name} {label}": partial(one_network, name, changes)
            for name in ("beauty", "ml-1m")
            for label, changes in CHANGES.items()
        }
    )
