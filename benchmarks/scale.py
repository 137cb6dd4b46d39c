"""Generated data of the shape of the large sets: time, peak memory, and the estimate of that."""

import tempfile
from functools import partial
from typing import Any
from unittest import mock

import numpy as np

import tfrec
from benchmarks.measuring import estimated_gb, peak_gb, run_cases, timed
from tfrec.data.generated import generate

ML_10M = (69_878, 10_677)


def whole_job(
    name: str, shape: tuple[int, int], n_events: int, whole: bool = True, **settings: Any
) -> dict[str, Any]:
    """Fit and, if `whole`, evaluate and export. Times by stage are those of its last epoch."""
    model = tfrec.MODELS[name].model_class()(**settings)
    split = tfrec.split(model.prepare(generate(*shape, n_events)), 0.02)
    estimate = estimated_gb(model, split.train)
    figures = {"fit s": timed(model.fit, split.train)[0], "estimated GB": estimate, "fit peak GB": peak_gb()}
    figures |= {f"{stage} s/epoch": curve[-1]["seconds"] for stage, curve in model.curves.items()}
    if name == "caser":
        figures["ms/step"] = 1e3 * figures["training s/epoch"] / (len(split.train) / model.config.batch_size)
    if whole:
        with tempfile.TemporaryDirectory() as folder:
            figures["evaluate s"] = timed(tfrec.evaluate, model, split.test)[0]
            figures |= {"export s": timed(model.export, folder)[0], "peak GB": peak_gb()}
    return figures


def agreement(name: str, **settings: Any) -> dict[str, float]:
    """How far the CPU kernels are from the TensorFlow ops, which small tests hold to the originals.

    A gradient's error is that of the worst variable, against its own largest value.
    """
    from tfrec.optimizers.variables import flatten
    from tfrec.training.cluster import Cluster

    data, figures = generate(*ML_10M, 10**7), {}
    model = tfrec.MODELS[name].model_class()(preset="official", **settings)
    member = model.member_class(model.config)
    problem, network = member.problem(data, None, Cluster()), member.new_network(data)
    x = flatten(network.trainable_variables)
    ends = np.cumsum([np.prod(variable.shape) for variable in network.trainable_variables])
    for stage in member.stages():
        found = problem.objective(network, stage.arguments)(x)
        with mock.patch("tfrec.sparse.matrix.has_gpu", return_value=True):
            wanted = problem.objective(network, stage.arguments)(x)
        pairs = zip(*(np.split(point.gradient.numpy(), ends[:-1]) for point in (found, wanted)), strict=True)
        error = max(np.abs(a - b).max() / np.abs(b).max() for a, b in pairs if b.any())
        figures[f"{stage.name} loss"] = abs(found.loss / wanted.loss - 1)
        figures[f"{stage.name} gradient"] = float(error)
    return figures


# An epoch is five iterations for GLocal-K and ten for AutoRec.
_GLOCALK = partial(whole_job, "glocalk", ML_10M, preset="official", epoch_p=2, epoch_f=2)
_AUTOREC = partial(whole_job, "autorec", ML_10M, preset="official", max_iter=20)
_CASER = partial(whole_job, "caser", validation=0, embedding_updates="lazy")

if __name__ == "__main__":
    run_cases(
        {
            **{f"glocalk {n}M": partial(_GLOCALK, n * 10**6, n == 10) for n in (1, 3, 10)},
            **{f"autorec {n}M": partial(_AUTOREC, n * 10**6, n == 10) for n in (1, 3, 10)},
            "agreement glocalk": partial(agreement, "glocalk", n_hid=100, conv_start="identity"),
            "agreement autorec": partial(agreement, "autorec", hidden=100),
            "easer 10M": partial(whole_job, "easer", (136_677, 20_108), 10**7, lambda_b=500, neighbours=0),
            "caser 5,000 items": partial(_CASER, (10_000, 5_000), 500_000, False, n_iter=2),
            "caser 10M, 200,000 items": partial(_CASER, (100_000, 200_000), 10**7, n_iter=1),
        }
    )
