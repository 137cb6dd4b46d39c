"""Times have one unit and one order, however they are spelled."""

import numpy as np
import pandas as pd
import pytest

from tests.reading import assert_same, changed, clean, counted, proposed, quietly, refusal, write

SECONDS = clean()["timestamp"]
MOMENTS = pd.to_datetime(SECONDS, unit="s")


def timed(times):
    return clean().assign(timestamp=times)


@pytest.mark.parametrize(
    "times",
    [
        *(SECONDS * 1000**unit for unit in range(4)),
        SECONDS.astype(float),
        SECONDS.map("{:,}".format),
        MOMENTS,
        MOMENTS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        MOMENTS.dt.strftime("%Y%m%d%H%M%S").astype(int),
        MOMENTS.dt.strftime("%m/%d/%Y %I:%M:%S %p").str.replace(r"\b0(\d)(?=/)", r"\1", regex=True),
        MOMENTS.dt.strftime("%d/%m/%y %H:%M:%S"),
        MOMENTS.dt.strftime("%b %d, %Y, %I:%M:%S %p"),
        MOMENTS.dt.strftime("%a %b %d %H:%M:%S +0000 %Y"),
        MOMENTS.astype(str) + np.tile([" UTC", ".000 UTC"], 200),
    ],
)
def test_calendar_times_are_microseconds(tmp_path, times):
    for source in (timed(times), write(tmp_path, timed(times))):
        data = quietly(source)
        assert data.has_dates and list(data.time) == list(SECONDS * 10**6)
        assert_same(quietly(data.to_frame()))


@pytest.mark.parametrize("times", [np.arange(400), np.arange(400) * 3000, np.arange(400) / 8])
def test_other_numbers_stay_as_they_are(tmp_path, times):
    data = quietly(write(tmp_path, timed(times)))
    assert not data.has_dates and list(data.time) == list(times)


def test_mixed_units_are_brought_to_one():
    data, remarks = counted(timed(SECONDS * np.tile([1, 1000], 200)))
    assert_same(data)
    assert "200 in seconds and 200 in milliseconds" in remarks


@pytest.mark.parametrize(("spelling", "as_type"), [("%y-%m-%d", str), ("%y/%m/%d", str), ("%d%m%Y", int)])
def test_dates_with_two_orders_get_a_message(tmp_path, spelling, as_type):
    frame = timed(MOMENTS.dt.strftime(spelling).astype(as_type))
    for source in (frame, write(tmp_path, frame), write(tmp_path, frame.to_parquet(), "file.parquet")):
        assert proposed(refusal(source)) == {"time_format": spelling}
        assert_same(quietly(source, time_format=spelling), timed(MOMENTS.dt.floor("D")))


def test_a_date_of_numbers_and_spaces():
    assert_same(quietly(timed(MOMENTS.dt.strftime("%m %d, %Y"))), timed(MOMENTS.dt.floor("D")))


def test_a_date_column_is_the_time_whatever_its_name():
    for times in (SECONDS, MOMENTS, MOMENTS.astype(str)):
        assert_same(quietly(timed(times).rename(columns={"timestamp": "Zeitpunkt"})))


def test_an_items_own_date_is_not_the_time():
    untimed = clean().drop(columns="timestamp")
    assert quietly(untimed.assign(premiere=pd.to_datetime(clean()["item"], unit="D"))).time is None


def test_two_date_columns_get_a_message():
    frame = clean().drop(columns="timestamp").assign(ordered=MOMENTS, shipped=MOMENTS)
    assert proposed(refusal(frame)) == {"time_column": "ordered"}


def test_rows_without_a_time_are_skipped(tmp_path):
    for frame in (changed("timestamp", [5, 6], None), timed(MOMENTS.drop([5, 6]))):
        for source in (frame, write(tmp_path, frame)):
            data, remarks = counted(source)
            assert_same(data, clean().drop([5, 6]))
            assert "skipped 2 rows with no time" in remarks
    assert proposed(refusal(changed("timestamp", slice(300), None))) == {"time_column": "none"}


@pytest.mark.parametrize("value", ["yesterday", 99_999_999_999])
def test_an_odd_time_is_named(tmp_path, value):
    assert "line 7" in refusal(write(tmp_path, changed("timestamp", 5, value)))
