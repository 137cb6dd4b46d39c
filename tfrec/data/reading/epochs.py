"""Numbers that are calendar times: seconds or a finer unit since 1970, or digits such as 20240131."""

import numpy as np
import pandas as pd

# The years 1979 to 2103 have another number of digits in each unit, so a value shows its own unit.
_EARLIEST, _LATEST = 3 * 10**8, 42 * 10**8
UNITS = ("seconds", "milliseconds", "microseconds", "nanoseconds")
_EDGES = np.array([edge * 1000**unit for unit in range(len(UNITS)) for edge in (_EARLIEST, _LATEST)])
_COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


def units_of(values: np.ndarray) -> np.ndarray:
    """For each value, its unit's position in `UNITS`, or -1 where it is no time since 1970."""
    bands = np.searchsorted(_EDGES, [values.min(), values.max()], side="right")
    bands = (
        np.full(len(values), bands[0], np.int8)
        if bands[0] == bands[1]
        else np.searchsorted(_EDGES, values, "right")
    )
    return np.where(bands % 2 == 1, bands // 2, -1).astype(np.int8)


def are_epochs(values: np.ndarray, units: np.ndarray) -> bool:
    """Whether all but a few of the values are times since 1970. Zero and less often stand for no time."""
    times, others = np.count_nonzero(units >= 0), np.count_nonzero((units < 0) & (values > 0))
    return bool(times > others and others <= max(1, times / 20))


def to_microseconds(values: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Each of `values`, in its unit, as microseconds."""
    result = np.empty(len(values), np.int64)
    for unit in range(units.min(), units.max() + 1):
        rows = slice(None) if units.min() == units.max() else units == unit
        scaled = values[rows] // 1000 if unit == 3 else values[rows] * 1000 ** (2 - unit)
        result[rows] = scaled if values.dtype.kind == "i" else np.round(scaled)
    return result


def fits(values: np.ndarray, spelling: str, digits: int) -> bool:
    """Whether nearly all of a sample of whole `values` spell a date between 1900 and 2099."""
    sample = values[:: max(1, len(values) // 200)]
    if (sample % 1).any() or not 10 ** (digits - 2) <= np.median(sample) < 10**digits:
        return False
    text = pd.Index(sample.astype(np.int64)).astype(str).str.zfill(digits)
    years = pd.to_datetime(text, format=spelling, errors="coerce").year
    return bool(((years >= 1900) & (years < 2100)).mean() > 0.95)


def compact_spelling(values: np.ndarray) -> str | None:
    """The spelling of values such as 20240131 or 20240131235959."""
    if not str(np.median(values[:200])).startswith(("19", "20")):
        return None
    return next((spelling for digits, spelling in _COMPACT.items() if fits(values, spelling, digits)), None)
