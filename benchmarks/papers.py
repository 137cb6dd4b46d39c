"""The papers' workloads on the real data, as the originals were timed."""

from functools import partial
from statistics import median
from typing import Any

import tfrec
from benchmarks.measuring import estimated_gb, peak_gb, run_cases, timed


def matrix_product_limit() -> float:
    """This machine's float32 operations a second."""
    import tensorflow as tf

    square = tf.ones([2048, 2048])
    return 2 * 2048**3 / min(timed(tf.matmul, square, square)[0] for _ in range(10))


def _epoch(model: Any, stage: str) -> float:
    return median(figures["seconds"] for figures in model.curves[stage])


def glocalk(dataset: str, **settings: Any) -> dict[str, float]:
    """Also as a multiple of the time that the notebook's dense products need at this machine's limit."""
    train = tfrec.load_dataset(dataset).train
    model = tfrec.GLocalK(**settings)
    estimate, seconds = estimated_gb(model, train), timed(model.fit, train)[0]
    config, (n_users, n_items) = model.config, train.shape
    # A pass costs three products a layer, and fine-tuning makes two passes. An iteration takes one or more.
    one_pass = 6 * n_items * config.n_hid * (2 * n_users + config.n_hid)
    passes = config.epoch_p * config.iter_p + 2 * config.epoch_f * config.iter_f
    figures = {"seconds": seconds, "peak GB": peak_gb(), "estimated GB": estimate}
    for stage, iterations in (("pre-training", config.iter_p), ("fine-tuning", config.iter_f)):
        figures |= {
            f"{stage} s/epoch": _epoch(model, stage),
            f"{stage} s/iteration": _epoch(model, stage) / iterations,
        }
    limit = matrix_product_limit()
    return figures | {"limit GFLOP/s": limit / 1e9, "times the limit": seconds * limit / (one_pass * passes)}


def autorec(optimizer: str) -> dict[str, float]:
    """Fifteen iterations from the start, three times."""
    model = tfrec.AutoRec(optimizer=optimizer, max_iter=45, epoch_iter=15).fit(
        tfrec.load_dataset("ml-1m").train
    )
    return {"s/iteration": _epoch(model, "training") / 15, "peak GB": peak_gb()}


def easer() -> dict[str, float]:
    """On all likes."""
    from tfrec.data.datasets import load_events

    likes = load_events("ml-1m").likes().as_clicks().compacted()
    return {"seconds": timed(tfrec.EASER(lambda_b=500, n_pairs=2000).fit, likes)[0], "peak GB": peak_gb()}


def caser() -> dict[str, float]:
    """The first evaluation includes building the scoring graph."""
    split = tfrec.load_dataset("ml-1m", protocol="sequences")
    model = tfrec.Caser(n_iter=7).fit(split.train)
    first, second = (timed(tfrec.evaluate, model, split.test)[0] for _ in range(2))
    return {"s/epoch": _epoch(model, "training"), "first evaluation s": first, "evaluation s": second}


if __name__ == "__main__":
    run_cases(
        {
            "glocalk ml-100k": partial(glocalk, "ml-100k"),
            "glocalk douban": partial(glocalk, "douban", epoch_p=7, epoch_f=7),
            "glocalk ml-1m": partial(glocalk, "ml-1m", iter_p=20, epoch_p=3, epoch_f=3),
            "autorec lbfgs": partial(autorec, "lbfgs"),
            "autorec rprop": partial(autorec, "rprop"),
            "easer": easer,
            "caser": caser,
        }
    )
