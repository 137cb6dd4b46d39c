"""What the tests of reading share."""

import functools
import shlex
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tfrec
from tfrec.errors import DataWarning

FILES = Path(__file__).parent / "files"


@functools.cache
def clean():
    """400 ratings by 20 users, a day apart, with times in seconds. Do not change the frame."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "user": np.repeat(np.arange(1, 21), 20),
            "item": np.concatenate([rng.choice(60, 20, replace=False) + 101 for _ in range(20)]),
            "rating": rng.choice([1, 2, 3, 4, 5], 400, p=[0.06, 0.12, 0.27, 0.34, 0.21]),
            "timestamp": 1_600_000_000 + 86_400 * rng.permutation(400),
        }
    )


def changed(column, rows, value):
    """The clean frame with another value in some cells."""
    frame = clean().astype({column: object})
    frame.loc[rows, column] = value
    return frame


def write(folder, content, name="file.csv", **options):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False, lineterminator="\n", **options)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def counted(source, reader=tfrec.read_interactions, **options):
    """What is read, and the text of its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = reader(source, **options)
    return result, "\n".join(str(one.message) for one in caught if one.category is DataWarning)


def quietly(source, **options):
    result, remarks = counted(source, **options)
    assert not remarks
    return result


def refusal(source, reader=tfrec.read_interactions, **options):
    with pytest.raises(tfrec.InputError) as caught:
        reader(source, **options)
    return str(caught.value)


def proposed(message):
    """The flags on a message's last line, as keywords."""
    flags = [flag.removeprefix("--").partition("=") for flag in shlex.split(message.splitlines()[-1])]
    return {name: value or True for name, _, value in flags}


def assert_same(data, wanted=None):
    wanted = tfrec.read_interactions(clean() if wanted is None else wanted)
    pd.testing.assert_frame_equal(data.to_frame(), wanted.to_frame(), check_dtype=False)
    assert (data.feedback, data.scale) == (wanted.feedback, wanted.scale)
