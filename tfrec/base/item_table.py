"""Items' titles and groups. Each is a Series that is indexed by the text of the items' ids."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from tfrec.data.ids import Ids


def _values_of(column: pd.Series | None, items: Iterable[Any]) -> np.ndarray:
    column = pd.Series(dtype=object) if column is None else column
    return np.append(column.to_numpy(object), "")[Ids(column.index).find(items)]


def titled(frame: pd.DataFrame, column: str, titles: pd.Series | None) -> pd.DataFrame:
    """`frame`, with the title of each item in `column` where there are titles."""
    if titles is not None:
        frame["title"] = _values_of(titles, frame[column])
    return frame


def labels(items: pd.Index | pd.Series, titles: pd.Series | None) -> list[str]:
    """Each item's title, or else its id."""
    return [title or str(item) for title, item in zip(_values_of(titles, items), items, strict=True)]


def group_names(groups: pd.Series | None) -> pd.Index:
    """The groups that some item is in, sorted."""
    return pd.Index([] if groups is None else sorted(set(groups) - {""}), dtype=str)


def item_groups(groups: pd.Series | None, catalogue: Ids) -> np.ndarray | None:
    """The position of each item's group among `group_names`, or -1."""
    if groups is None:
        return None
    return group_names(groups).get_indexer(_values_of(groups, catalogue.values)).astype(np.int32)
