import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tfrec.storage import under
from tfrec.testing import assert_close as assert_close
from tfrec.testing import sample_events

TESTS = Path(__file__).parent
ROOT = TESTS.parent
# Settings with which each model learns the small data in a moment.
QUICK = {
    "glocalk": {"n_hid": 24, "epoch_p": 8, "epoch_f": 2, "validation": 0.0},
    "autorec": {"hidden": 24, "max_iter": 40, "validation": 0.0},
    "easer": {"n_pairs": 20, "lambda_b": 30.0, "lambda_c": 100.0, "rho": 100.0},
    "caser": {"d": 16, "n_iter": 6, "learning_rate": 0.01, "batch_size": 256, "validation": 0.0},
}


events = sample_events


def all_slow_but(quick, values):
    """Parameters of which the default run takes one."""
    return [pytest.param(value, marks=() if value == quick else pytest.mark.slow) for value in values]


def quick_flags(name):
    return [f"--{key}={value}" for key, value in QUICK[name].items()]


def reference(name):
    with np.load(TESTS / "reference" / f"{name}.npz") as archive:
        return dict(archive)


def settings_of(recorded):
    return {name: value.tolist() for name, value in under("config", recorded).items()}


def python(*arguments, environment=None, **options):
    """Start Python with this checkout on its path."""
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(ROOT)} | (environment or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def output_of(process):
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    return out
