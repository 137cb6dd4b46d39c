"""Item tables: a column of ids and a column of titles."""

import pandas as pd

from tfrec.data.reading import names
from tfrec.data.reading.labels import read_labels
from tfrec.data.reading.table import Table, counted
from tfrec.errors import InputError


def titles_from(table: Table, column: str | None = None) -> pd.Series:
    """Titles, or the values of another `column`, indexed by the text of their item's id."""
    if len(table.names) < 2:
        raise InputError(f"{table.source} needs one column of item ids and one of titles")
    named_id = next((name for name in table.names if names.plain(name) == "id"), table.names[0])
    item = names.find("item", table.names) or named_id
    others = [name for name in table.names if name != item]
    title = column or names.find("title", others) or names.find("item title", others) or others[0]

    labels = read_labels(table, item)
    rows = (labels.codes >= 0).nonzero()[0]
    if skipped := len(table.frame) - len(rows):
        table.remark(f"skipped {counted(skipped, 'row')} with no item in column {item!r}")
    items, positions = labels.encoded()
    text = table.frame[title].iloc[rows].astype(str).fillna("")
    if column:  # a column of whole numbers with gaps has passed through floats
        text = text.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    titles = pd.Series(text.to_numpy(object), items.text[positions[rows]])
    repeated = titles.index.duplicated()
    clash = repeated & ~pd.MultiIndex.from_arrays([titles.index, titles]).duplicated()
    if clash.any():
        place = table.where(rows[clash.argmax()])
        raise InputError(f"{place}: item {titles.index[clash][0]!r} already has another {column or 'title'}")
    return titles[~repeated]
