"""Items' titles in results. `titles` is indexed by the text of each item's id."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from tfrec.data.ids import Ids


def _titles_of(titles: pd.Series | None, items: Iterable[Any]) -> np.ndarray:
    titles = pd.Series(dtype=object) if titles is None else titles
    return np.append(titles.to_numpy(object), "")[Ids(titles.index).find(items)]


def titled(frame: pd.DataFrame, column: str, titles: pd.Series | None) -> pd.DataFrame:
    """`frame`, with the title of each item in `column` where there are titles."""
    if titles is not None:
        frame["title"] = _titles_of(titles, frame[column])
    return frame


def labels(items: pd.Index | pd.Series, titles: pd.Series | None) -> list[str]:
    """Each item's title, or else its id."""
    return [title or str(item) for title, item in zip(_titles_of(titles, items), items, strict=True)]
