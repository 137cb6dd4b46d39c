"""Checks a GPU: the parity tests, that a seed repeats a run, and speed beside the same machine's CPU."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import tfrec
from benchmarks.measuring import show

ROOT = Path(__file__).parent.parent
PARITY_TESTS = ("glocalk_parity", "autorec_parity", "easer", "caser", "sparse", "precision")
TIMED_CASES = ("glocalk ml-100k", "autorec lbfgs", "easer", "caser")


def passes(*arguments: str, **environment: str) -> bool:
    """Run a Python module. Each process takes only the GPU memory that it needs."""
    environment = os.environ | {"TF_FORCE_GPU_ALLOW_GROWTH": "true"} | environment
    return subprocess.run([sys.executable, "-m", *arguments], cwd=ROOT, env=environment).returncode == 0


def repeats() -> bool:
    """Whether two fits with one seed give the same weights, bit for bit."""
    train = tfrec.load_dataset("demo").train
    first, second = (tfrec.GLocalK(epoch_p=2, epoch_f=2).fit(train).arrays for _ in range(2))
    return all(np.array_equal(first[name], second[name]) for name in first)


def main() -> int:
    import tensorflow as tf

    if not tf.config.list_physical_devices("GPU"):
        sys.exit('TensorFlow finds no GPU. On Linux: pip install "tensorflow[and-cuda]"')
    results = {"parity": passes("pytest", "-m", "", *(f"tests/test_{name}.py" for name in PARITY_TESTS))}
    for device, environment in (("GPU", {}), ("CPU", {"CUDA_VISIBLE_DEVICES": "-1"})):
        print(f"On the {device}:", flush=True)
        results[f"timed on the {device}"] = passes("benchmarks.papers", *TIMED_CASES, **environment)
    results["a seed repeats"] = repeats()
    show("passed", results)
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
