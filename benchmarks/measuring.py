"""What the benchmarks share."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

from tfrec.cli.process import prepare_process
from tfrec.training.memory import GB, in_use


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """The seconds that `work` takes, and its result."""
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def peak_gb() -> float:
    """The most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def estimated_gb(model: Any, train: Any) -> float:
    """The peak that a run on `train` expects."""
    return (in_use() + model.configured_for(train).memory_of_run(train)) / GB


def output_of(*command: Any) -> str:
    """Run a program. These two variables, where set, slow NumPy down."""
    environment = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    return subprocess.run(
        [*map(str, command)], env=environment, capture_output=True, text=True, check=True
    ).stdout


class Server:
    """Times requests for ten items to an export, which is loaded once."""

    def __init__(self, exported: Path) -> None:
        import tensorflow as tf

        self._loaded = tf.saved_model.load(str(exported))

    def seconds(self, signature: str, ids: list[str], **row: Any) -> float:
        """One request about all of `ids`, which are users or items. `row` has each one's other inputs."""
        import tensorflow as tf

        columns: dict[str, list] = {key: [value] * len(ids) for key, value in (row | {"k": 10}).items()}
        columns["item" if signature == "similar_items" else "user"] = ids
        inputs = {key: tf.constant(column) for key, column in columns.items()}
        return timed(lambda: self._loaded.signatures[signature](**inputs))[0]

    def median_ms(self, signature: str, ids: list[str], **row: Any) -> float:
        """Over a request for each of `ids`."""
        return 1e3 * median(self.seconds(signature, [one], **row) for one in ids)


def show(name: str, figures: Mapping[str, Any]) -> None:
    """Print one line of results."""
    parts = (
        f"{key} {value:.3g}" if isinstance(value, float) else f"{key} {value}"
        for key, value in figures.items()
    )
    print(f"{name}: {', '.join(parts)}", flush=True)


def run_cases(cases: Mapping[str, Callable[[], Mapping[str, Any]]]) -> None:
    """Run the cases that start with a word of the command line, or all, each in a fresh process."""
    for name, case in cases.items():
        if name.startswith(tuple(sys.argv[1:] or [""])):
            with ProcessPoolExecutor(1, get_context("spawn"), prepare_process) as fresh:
                show(name, fresh.submit(case).result())
