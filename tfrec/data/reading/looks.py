"""What a column seems to hold, from a sample of its cells."""

import re
from functools import cached_property

import numpy as np

from tfrec.data.reading import epochs
from tfrec.data.reading.cells import GROUPED, NUMBER, is_blank
from tfrec.data.reading.table import ENOUGH_ROWS, Table

_SAMPLE = 1000
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAYS = (
    r"(?:19|20)\d\d([-/.])[01]?\d\1[0-3]?\d",
    r"[0-3]?\d([-/.])[0-3]?\d\2(?:19|20)?\d\d",
    rf"\d\d?[- ]{_MONTH}[- ]\d\d(?:\d\d)?",
    rf"{_MONTH} +\d\d?,?(?: [\d:]+ \S+)? \d{{4}}",
)
_DATE = re.compile(rf"(?i)(?:[a-z]{{3,9}},? )?(?:{'|'.join(_DAYS)})(?:,?[ T]+\d\d?:\d\d.*)?")


class Look:
    """One column, judged by cells from all over the table."""

    def __init__(self, table: Table, name: str) -> None:
        self.table, self.name = table, name
        sample = table.frame[name].iloc[:: max(1, len(table.frame) // _SAMPLE)]
        self.cells = [text for cell in sample.dropna().tolist() if not is_blank(text := str(cell).strip())]
        self.share_filled = len(self.cells) / max(1, len(sample))
        self.distinct = len(set(self.cells))

    def _nearly_all(self, pattern: str | re.Pattern) -> bool:
        return sum(re.fullmatch(pattern, cell) is not None for cell in self.cells) > 0.9 * len(self.cells)

    @cached_property
    def numbers(self) -> np.ndarray:
        """The cells' values, or nothing if the column is not one of numbers."""
        numbers = [float(cell.replace(",", ".")) for cell in self.cells if re.fullmatch(NUMBER, cell)]
        numbers += [float(re.sub(r"\D", "", cell)) for cell in self.cells if re.fullmatch(GROUPED, cell)]
        values = np.array(numbers if len(numbers) > 0.9 * len(self.cells) else [])
        return values[np.isfinite(values)]

    @property
    def is_numeric(self) -> bool:
        """Whether it holds numbers."""
        return len(self.numbers) > 0

    @cached_property
    def is_date(self) -> bool:
        """Whether it holds dates that are spelled out."""
        return self._nearly_all(_DATE)

    @property
    def is_clock(self) -> bool:
        """Whether it holds times of day alone."""
        return self._nearly_all(r"(?i)\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?")

    @cached_property
    def is_calendar(self) -> bool:
        """Whether it holds dates, as text or as numbers."""
        if not self.is_numeric:
            return self.is_date
        if self._nearly_all(r"0\d+"):
            return False
        is_compact = epochs.compact_spelling(self.numbers) is not None
        return is_compact or epochs.are_epochs(self.numbers, epochs.units_of(self.numbers))

    @property
    def is_list(self) -> bool:
        """Whether most cells hold several numbers."""
        lists = sum(bool(re.fullmatch(r"\[?\d+([ ,;|]+\d+){2,}\]?", cell)) for cell in self.cells)
        return lists > len(self.cells) / 2

    @property
    def could_be_ids(self) -> bool:
        """Whether it holds anything but dates or measurements."""
        is_measure = (
            self.is_numeric and np.mean(self.numbers % 1 != 0) > 0.1 and np.median(self.numbers) < 1e6
        )
        return bool(self.cells) and not (self.is_date or self.is_clock or is_measure)

    @property
    def is_like_ratings(self) -> bool:
        """Whether it holds whole or half numbers from 0 to 10, but for an odd one or a mark of -1."""
        on_scale = (self.numbers >= -1) & (self.numbers <= 10) & (self.numbers % 0.5 == 0)
        return self.is_numeric and bool(on_scale.mean() > 0.95)

    def has_few_values(self, most: int) -> bool:
        """Whether it has at most this many values, among enough cells to tell."""
        return len(self.cells) >= ENOUGH_ROWS and self.distinct <= most

    def is_category_within(self, owner: str) -> bool:
        """Whether it has a few values that recur for each id in the column `owner`, as ranks would not."""
        pairs = self.table.frame[[owner, self.name]].head(_SAMPLE)
        return self.distinct > 1 and self.has_few_values(11) and pairs.duplicated().mean() > 0.3

    def describes(self, owner: str) -> bool:
        """Whether it has one value for each id in the column `owner`, as a film has one release date."""
        pairs = self.table.frame[[owner, self.name]].head(50 * _SAMPLE).astype(str)
        owners = pairs[owner].nunique(dropna=False)
        return len(pairs) - owners >= ENOUGH_ROWS and len(pairs.drop_duplicates()) == owners


class Looks(dict[str, Look]):
    """The look of each column, taken when it is first needed."""

    def __init__(self, table: Table) -> None:
        self.table = table

    def __missing__(self, name: str) -> Look:
        return self.setdefault(name, Look(self.table, name))
