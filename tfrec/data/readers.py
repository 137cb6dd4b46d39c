"""Users' tables: events, pairs to predict, and item titles."""

import csv
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tfrec.data.ids import Ids
from tfrec.data.interactions import Interactions
from tfrec.data.options import ReadOptions
from tfrec.data.reading.events import events_from, pairs_from
from tfrec.data.reading.roles import given_column
from tfrec.data.reading.settling import read_settled
from tfrec.data.reading.table import Table
from tfrec.data.reading.titles import titles_from
from tfrec.errors import InputError

type Data = Interactions | pd.DataFrame | sparse.sparray | sparse.spmatrix | str | os.PathLike


def read_interactions(source: Data, *, values_are_ratings: bool = False, **options: Any) -> Interactions:
    """Read events. Whatever is skipped, merged or not recognised is counted in a `DataWarning`.

    Args:
        source: A file, a folder or glob of parts, a DataFrame, or a sparse matrix of users by items.
        values_are_ratings: For data that goes with known ratings, such as a test set. Its values, if it has
            any, are not judged again.
        **options: Those of `ReadOptions`, such as `rating_scale=(1, 5)` or `event_weights={"view": 1}`.

    Raises:
        InputError: The data leaves a doubt. The message names every option that is needed.
    """
    if isinstance(source, Interactions):
        return source
    data = read_settled(
        source,
        ReadOptions.create(options),
        lambda table, tried: events_from(table, tried, values_are_ratings),
    )
    return _with_shape(data, source.shape) if isinstance(source, sparse.sparray | sparse.spmatrix) else data


def _with_shape(data: Interactions, shape: tuple[int, int]) -> Interactions:
    """With a matrix's empty rows and columns in the catalogues, so that positions are those of the matrix."""
    return data.replace(
        users=Ids(np.arange(shape[0])),
        items=Ids(np.arange(shape[1])),
        user=data.users.values.to_numpy(np.int32)[data.user],
        item=data.items.values.to_numpy(np.int32)[data.item],
    )


def read_pairs(source: Data, **options: Any) -> tuple[pd.Series, pd.Series]:
    """The user and item columns of a table, row for row."""
    table = source.to_frame() if isinstance(source, Interactions) else source
    return read_settled(table, ReadOptions.create(options), pairs_from)


def read_titles(
    source: pd.DataFrame | str | os.PathLike,
    encoding: str | None = None,
    sep: str | None = None,
    quote: str | None = None,
) -> pd.Series:
    """Read an item table: a column of ids and a column of titles."""
    return read_item_table(source, None, encoding=encoding, sep=sep, quote=quote)[0]


def read_item_table(
    source: pd.DataFrame | str | os.PathLike, group_column: str | None, **options: Any
) -> tuple[pd.Series, pd.Series | None]:
    """An item table's titles and, from `group_column`, its groups."""

    def columns(table: Table, _: ReadOptions) -> tuple[pd.Series, pd.Series | None]:
        column = group_column and given_column(table, "group", str(group_column))
        return titles_from(table), titles_from(table, column) if column else None

    return read_settled(source, ReadOptions.create(options), columns)


def read_id_list(path: str | os.PathLike, known: Ids) -> list[str]:
    """The ids in a file with one on each line. A line that is no `known` id stands for its first CSV cell."""
    try:
        lines = [line.strip() for line in Path(path).read_text(encoding="utf-8-sig").splitlines()]
    except UnicodeError:
        raise InputError(f"{path} must be UTF-8 text, with one id on each line") from None
    lines = [line for line in lines if line]
    pairs = zip(lines, known.find(lines) >= 0, strict=True)
    return [line if is_known else next(csv.reader([line]))[0].strip() for line, is_known in pairs]
