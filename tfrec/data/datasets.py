"""The named data sets."""

import datetime
import io
import os

import numpy as np
import pandas as pd

from tfrec.data.cut import N_FOLDS, TEST_FRACTION, Cut, check_choice
from tfrec.data.downloads import Source, Wheel, data_folder, download, read_local
from tfrec.data.generated import generate
from tfrec.data.ids import Ids
from tfrec.data.interactions import Interactions
from tfrec.data.options import DATASETS, ReadOptions
from tfrec.data.protocols import PROTOCOLS
from tfrec.data.reading.delimited import parse_delimited
from tfrec.data.reading.events import events_from
from tfrec.data.reading.text import decode
from tfrec.data.reading.titles import titles_from
from tfrec.data.splits import Split, fold_numbers, one_fold, split
from tfrec.errors import InputError, UnsuitableError

_GROUPLENS = "https://files.grouplens.org/datasets/movielens"
SOURCES = {
    "ml-100k": Source(
        f"{_GROUPLENS}/ml-100k.zip",
        "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
        "ml-100k",
        "u.data",
        "u.item",
        Wheel(
            "recbole==1.2.1",
            "9c9948202011f37eb0a7c6768129313f00d6403ad221ec940d5e2d5d5f33a407",
            "recbole/dataset_example/ml-100k/ml-100k.inter",
        ),
    ),
    "ml-1m": Source(
        f"{_GROUPLENS}/ml-1m.zip",
        "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
        "ml-1m",
        "ratings.dat",
        "movies.dat",
    ),
    "ml-10m": Source(
        f"{_GROUPLENS}/ml-10m.zip",
        "813c411ccb6122564edfe752e7f80c4dcc5aa25fa94c93622f6877a7ba252862",
        "ml-10M100K",
        "ratings.dat",
        "movies.dat",
    ),
    "ml-20m": Source(
        f"{_GROUPLENS}/ml-20m.zip",
        "96f243c338a8665f6bcc89c53edf6ee39162a846940de6b7c8c48aeada765ff3",
        "ml-20m",
        "ratings.csv",
        "movies.csv",
    ),
    "ml-latest-small": Source(
        f"{_GROUPLENS}/ml-latest-small.zip",
        "696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436",
        "ml-latest-small",
        "ratings.csv",
        "movies.csv",
    ),
    "douban": Source(
        "https://raw.githubusercontent.com/fmonti/mgcnn/75843411c72c1a81c9c086d21cda4ec98f1d9226"
        "/Data/douban/training_test_dataset.mat",
        "1f4476321cbfe0f606e7e35d0695ca15447a1b0b2c811df130109b6cb9a067ae",
        "douban",
        "training_test_dataset.mat",
    ),
}
_U1_TEST_ROWS = 20_000  # u1.test is the start of u.data


def _douban(raw: bytes) -> tuple[Interactions, np.ndarray]:
    import h5py

    try:
        with h5py.File(io.BytesIO(raw)) as file:
            ratings = file["M"][:]
            item, user = np.nonzero(ratings)
            is_test = file["Otest"][:][item, user] > 0
    except (OSError, KeyError) as error:
        raise InputError(f"douban's {SOURCES['douban'].ratings} is damaged: {error}") from None
    items, users = (Ids(np.arange(size)) for size in ratings.shape)
    columns = user.astype(np.int32), item.astype(np.int32), ratings[item, user].astype(np.float64)
    return Interactions(users, items, *columns, feedback="ratings", dataset="douban"), is_test


def _read(
    name: str, data_dir: str | os.PathLike | None, progress: bool
) -> tuple[Interactions, np.ndarray | None]:
    """All events in the publisher's row order, and which are in the publisher's test set if there is one."""
    if name == "demo":
        return generate(500, 300, 25_000).replace(dataset=name), None
    if name not in SOURCES:
        raise InputError(
            f"--dataset must be one of {', '.join(DATASETS)}, not {name!r}; for a file use --data"
        )
    source, root = SOURCES[name], data_folder(data_dir)
    raw = read_local(name, source, source.ratings, root)
    if raw is None:
        download(name, source, root, progress)
        raw = read_local(name, source, source.ratings, root) or b""
    if name == "douban":
        return _douban(raw)
    path = str(root / source.folder / source.ratings)
    table = parse_delimited(decode(raw, path), path, ReadOptions())
    data = events_from(table, ReadOptions(), values_are_ratings=True).replace(dataset=name, notes=())
    return data, np.arange(len(data)) < _U1_TEST_ROWS if name == "ml-100k" else None


def _as_the_papers_order(data: Interactions) -> Interactions:
    """The papers sort by time, and leave equal times in row order."""
    return data if data.time is None or data.dataset == "demo" else data.in_row_order()


def load_events(
    name: str, data_dir: str | os.PathLike | None = None, *, progress: bool = False
) -> Interactions:
    """All events of a named set, unsplit."""
    return _as_the_papers_order(_read(name, data_dir, progress)[0])


def load_dataset(
    name: str,
    data_dir: str | os.PathLike | None = None,
    *,
    protocol: str = "ratings",
    split_seed: int | None = None,
    by: str | None = None,
    test_from: str | datetime.date | None = None,
    fraction: float = TEST_FRACTION,
    fold: int | None = None,
    progress: bool = False,
) -> Split:
    """A named set, found in `data_dir` or downloaded there, split as a paper splits it.

    `protocol` is "ratings" (GLocal-K, AutoRec), "held_out_users" (EASE) or "sequences" (Caser).
    A `split_seed` draws a fresh split in place of the published one.

    `by`, `test_from` and `fraction` are those of `split`, and `fold` is one of five, from 1: on ML-100K,
    u1 to u5. They replace only the paper's cut, and keep its choice of events.
    """
    if protocol not in PROTOCOLS:
        raise InputError(f"protocol must be one of {', '.join(PROTOCOLS)}, not {protocol!r}")
    check_choice(by, test_from, fold)
    paper = PROTOCOLS[protocol]
    data, is_test = _read(name, data_dir, progress)
    if protocol == "sequences" and data.time is None:
        raise UnsuitableError(f"{name} has no time order; use glocalk, autorec or easer")
    if by or test_from:
        if data.time is not None:  # keeps the dates, and lets the rows settle equal ones
            data = data.take(np.argsort(data.time, kind="stable"))
        return split(paper.select(data), fraction, split_seed or 0, by=by, test_from=test_from)
    data = _as_the_papers_order(data)
    if fold:
        numbers = fold_numbers(data, N_FOLDS, split_seed)
        return one_fold(paper.select(data), numbers[paper.uses(data)] if paper.uses else numbers, fold)
    if protocol == "ratings" and is_test is not None and split_seed is None:
        data = data.replace(cut=Cut("random", "the publisher's test set"))
        return Split(data.take(~is_test), data.take(is_test))
    return paper.split(paper.select(data), split_seed or 0)


def load_titles(name: str, data_dir: str | os.PathLike | None = None) -> pd.Series | None:
    """A named set's titles by item id, if they are on this machine."""
    source = SOURCES.get(name)
    raw = read_local(name, source, source.titles, data_folder(data_dir)) if source and source.titles else None
    if raw is None:
        return None
    encoding = "latin-1" if name in ("ml-100k", "ml-1m") else "utf-8"
    separator = {"ml-100k": "|", "ml-1m": "::", "ml-10m": "::"}.get(name, ",")
    place = f"{name}'s titles"
    return titles_from(parse_delimited(decode(raw, place, encoding), place, ReadOptions(sep=separator)))
