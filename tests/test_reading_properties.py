"""One flaw anywhere in a clean file gives the clean result, a counted difference or a message."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfrec
from tests.reading import assert_same, clean, counted, write

ROWS = st.one_of(st.sampled_from([0, 399]), st.integers(0, 399))
FORMS = st.tuples(st.sampled_from([",", "\t", ";"]), st.booleans())
FLAWS = {
    "a stray quote": st.tuples(st.integers(0, 4), st.sampled_from(['"{}', '"{}" x'])),
    "an outlier": st.tuples(st.just(2), st.sampled_from(["0", "-3", "6", "10", "55", "1e9"])),
    "a missing id": st.tuples(st.integers(0, 1), st.sampled_from(["", " ", "NA", "NULL", "nan"])),
    "another time unit": st.tuples(
        st.just(3), st.sampled_from(["{}000", "{}000000", "{}000000000", "2020-10-01"])
    ),
}


def read_with(folder, form, flaws):
    sep, has_header = form
    rows = [[*map(str, row), "fine"] for row in clean().to_numpy()]
    for row, column, spelling in flaws:
        rows[row][column] = spelling.format(rows[row][column])
    lines = [[*clean().columns, "review"], *rows] if has_header else rows
    try:
        return counted(write(folder, "".join(sep.join(line) + "\n" for line in lines)))
    except tfrec.InputError:
        return None, "a message"


@pytest.mark.parametrize("flaw", FLAWS)
@settings(max_examples=25)
@given(FORMS, ROWS, st.data())
def test_one_flaw_is_never_misread_in_silence(tmp_path_factory, flaw, form, row, drawn):
    data, told = read_with(tmp_path_factory.mktemp("flaw"), form, [(row, *drawn.draw(FLAWS[flaw]))])
    if not told:
        assert_same(data)
    elif data is not None:
        assert len(data) >= 399 and data.scale == (1, 5) and data.has_dates


@given(FORMS, ROWS, ROWS, st.integers(0, 4))
def test_two_stray_quotes_swallow_no_row(tmp_path_factory, form, first, last, column):
    flaws = [(min(first, last), column, '"{}'), (max(first, last), column, '{}"')]
    data, _ = read_with(tmp_path_factory.mktemp("quotes"), form, flaws)
    assert data is None or len(data) == 400
