"""A shop's last four weeks, replayed: `python -m benchmarks.shop [ONLINE_RETAIL_FILE]`.

Each week retrains with `--reuse` on all that came before, exports, and asks the export.
"""

import os
import sys
import tempfile
import warnings
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

import tfrec
from benchmarks.measuring import output_of, show, timed
from tfrec.cli.process import prepare_process

K, WEEK = 10, pd.Timedelta(days=7)


def ndcg(listed: list[str], targets: set[str]) -> float:
    """NDCG@10 of one list."""
    gains = 1 / np.log2(np.arange(K) + 2)
    return float(gains[: len(listed)] @ np.isin(listed, list(targets)) / gains[: len(targets)].sum())


def ask(signature: Any, user: str, history: list[str], exclude: list[str]) -> list[str]:
    """One customer's list from `recommend_filtered`."""
    import tensorflow as tf

    row: dict[str, Any] = {
        "user": user,
        "history": history or [""],
        "exclude": exclude or [""],
        "candidates": [""],
    }
    row |= {"ratings": [0.0], "group": "", "include_seen": False, "k": K}
    answer = signature(**{name: tf.constant([value]) for name, value in row.items()})
    return [item.decode() for item in answer["items"][0].numpy()]


def one_week(signature: Any, past: pd.DataFrame, week: pd.DataFrame, later: pd.DataFrame) -> list[tuple]:
    """For each customer of the week: whether they are known, and the NDCG of their list and the baseline's.

    A known customer's targets are that week's new items. A new one's are those after their first invoice, up
    to the end of the data.
    """
    recent = past[past["timestamp"] > past["timestamp"].max() - 2 * WEEK].drop_duplicates(["user", "item"])
    best_sellers, bought, rows = (
        recent["item"].value_counts().index,
        past.groupby("user")["item"].agg(set),
        [],
    )
    for user, own in week.groupby("user"):
        if user in bought.index:
            targets, listed = set(own["item"]) - bought[user], ask(signature, user, [], [])
            baseline = [item for item in best_sellers if item not in bought[user]][:K]
        else:
            invoice = own["item"][own["timestamp"] == own["timestamp"].min()].tolist()
            targets = set(later["item"][later["user"] == user]) - set(invoice)
            listed, baseline = ask(signature, "", invoice, []), ask(signature, "", [], invoice)
        if targets:
            rows.append((user in bought.index, user, ndcg(listed, targets), ndcg(baseline, targets)))
    return rows


def replay(file: str, folder: Path) -> None:
    """Print the pooled figures. The standard errors are paired, and count a customer's weeks as one."""
    import tensorflow as tf

    events = tfrec.read_interactions(file).to_frame().astype({"user": str, "item": str})
    end, rows, seconds = events["timestamp"].max().ceil("D"), [], []
    for number in range(5):  # the first week only searches
        start = end - (5 - number) * WEEK
        past, later = events[events["timestamp"] < start], events[events["timestamp"] >= start]
        past.to_csv(folder / "past.csv", index=False)
        paths = {"data": "past.csv", "output_dir": str(number), "export_dir": "serving", "reuse": "0"}
        flags = [f"--{flag}={folder / path}" for flag, path in paths.items() if number or flag != "reuse"]
        seconds.append(timed(output_of, sys.executable, "-m", "tfrec", "easer", *flags)[0])
        if number:
            loaded = tf.saved_model.load(str(folder / "serving" / str(number + 1)))
            week = later[later["timestamp"] < start + WEEK]
            rows += one_week(loaded.signatures["recommend_filtered"], past, week, later)
    show("a run", {"with its search s": seconds[0], "with --reuse s": median(seconds[1:])})
    for is_known, part in pd.DataFrame(rows, columns=["known", "user", "own", "baseline"]).groupby("known"):
        gains = part["own"] - part["baseline"]
        error = np.linalg.norm((gains - gains.mean()).groupby(part["user"]).sum()) / len(part)
        figures = {"lists": len(part), "NDCG@10": part["own"].mean(), "baseline": part["baseline"].mean()}
        show(
            "known customers" if is_known else "new customers", figures | {"gain": gains.mean(), "+-": error}
        )


if __name__ == "__main__":
    prepare_process()
    warnings.simplefilter("ignore", tfrec.DataWarning)
    usual = Path(os.environ.get("TFREC_DATA", ""), "own", "online-retail.csv.gz")
    with tempfile.TemporaryDirectory() as temporary:
        replay(sys.argv[1] if sys.argv[1:] else str(usual), Path(temporary))
