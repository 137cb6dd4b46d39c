"""Whether the order of rows says anything."""

import numpy as np

from tfrec.data.ids import Ids

_SORTED_SHARE = 0.99


def follows_item_ids(items: Ids, item: np.ndarray, rows: np.ndarray, is_step: np.ndarray) -> bool:
    """Whether the items of `rows` rise, or fall, with their ids, as numbers or as text.

    `item` is the whole column in row order. `is_step` says which neighbours in `rows` are compared.
    """
    first_row = np.full(len(items), len(item))
    np.minimum.at(first_row, item, np.arange(len(item)))
    if (np.diff(first_row[first_row < len(item)]) > 0).all():
        # Items numbered by first appearance: a step to a new item rises whatever the order means.
        is_step = is_step & (first_row[item[rows[1:]]] != rows[1:])
    for rank in (np.arange(len(items)), np.argsort(np.argsort(items.text))):
        steps = np.diff(rank[item[rows]])[is_step]
        rises, falls = (steps > 0).sum(), (steps < 0).sum()
        if steps.any() and max(rises, falls) >= _SORTED_SHARE * (rises + falls):
            return True
    return False
