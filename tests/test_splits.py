"""Which events are test data, and which are validation data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfrec
from tests.shop import shop
from tests.support import events
from tfrec import Interactions
from tfrec.data.splits import hold_back, validation_split

pytestmark = pytest.mark.filterwarnings("ignore::tfrec.DataWarning")
ROWS = st.lists(st.tuples(*(st.integers(0, top) for top in (3, 8, 4))), min_size=1, max_size=40)


def history(items, times=None):
    return Interactions.of([1] * len(items), items, None, times)


def items_of(data):
    return list(data.to_frame()["item"])


def pairs_of(data):
    return set(data.to_frame()[["user", "item"]].itertuples(index=False, name=None))


def test_dates_are_cut_at_one_midnight_that_gives_the_same_split_again():
    parts = tfrec.split(shop())
    cut, train, test = parts.train.cut, parts.train.to_frame(), parts.test.to_frame()
    assert (cut.by, len(cut.test_from), len(train) + len(test)) == ("time", 10, len(shop()))
    assert train["timestamp"].max() < pd.Timestamp(cut.test_from) <= test["timestamp"].min()
    assert len(test) / len(shop()) == pytest.approx(0.2, abs=0.02)
    assert tfrec.split(shop(), test_from=cut.test_from).train.to_frame().equals(train)

    part = validation_split(parts.train, 0.2, 0)
    assert part.train.time.max() < part.test.time.min()
    assert not pairs_of(part.train) & pairs_of(part.test)
    assert part.train.shape == part.test.shape == parts.train.shape
    again = validation_split(parts.train, 0.2, 0, include_seen=True)
    assert pairs_of(again.train) & pairs_of(again.test)


def test_too_few_users_or_times_that_only_count_are_split_by_user():
    cut = tfrec.split(shop(200)).train.cut
    assert cut.by == "user" and "300 are needed" in cut.description
    counted = tfrec.read_interactions(shop()).in_row_order()
    assert tfrec.split(counted).train.cut.by == "user"
    with pytest.raises(tfrec.InputError, match="needs dates"):
        tfrec.split(counted, by="time")


def test_a_validation_period_of_new_users_rules_out_the_date_cut():
    frame = shop()
    is_early = frame["timestamp"] < "2024-03-01"
    frame = frame.assign(user=frame["user"].mask(is_early, "early" + frame["user"]))
    assert "validation period" in tfrec.split(frame).train.cut.description


@given(ROWS, st.floats(0.05, 0.95), st.booleans())
def test_a_basket_stays_whole_unless_it_is_all_that_its_user_has(rows, fraction, include_seen):
    user, item, time = np.array(rows).T
    parts = tfrec.split(Interactions.of(user, item, None, time), fraction, include_seen=include_seen)
    train, test = parts.train.to_frame(), parts.test.to_frame()
    assert set(train["user"]) == set(user)
    for one, later in test.groupby("user")["timestamp"]:
        assert (
            train["timestamp"][train["user"] == one].max() < later.min() or len(set(time[user == one])) == 1
        )
    assert not include_seen or len(train) + len(test) == len(rows)


@given(ROWS, st.sampled_from(["time", "user", "last"]), st.booleans())
def test_validation_never_raises_and_what_is_held_back_is_all_the_rest(rows, by, include_seen):
    user, item, time = np.array(rows).T
    data = Interactions.of(user, item, None, time).replace(has_dates=True, cut=tfrec.data.cut.Cut(by, ""))
    part, rest = validation_split(data, 0.2, 0, include_seen), hold_back(data, 0.2, 0, include_seen)
    assert len(part.train) == len(rest.train) == len(data) - len(rest.test) > 0
    assert include_seen or not pairs_of(part.train) & pairs_of(part.test)


def test_the_cut_moves_to_the_nearest_edge_of_a_basket():
    assert items_of(tfrec.split(history(range(10), [0] * 3 + [1] * 4 + [2] * 3)).test) == [7, 8, 9]
    assert items_of(tfrec.split(history(range(10), [0] * 3 + [1] * 6 + [2])).test) == [9]
    assert len(tfrec.split(history(range(10), [0] * 10)).test) == 2


def test_leave_one_out_tests_the_last_event_and_validates_on_the_one_before():
    for data in (history([5, 3, 9, 1], [1, 2, 3, 4]), history([5, 3, 9, 1]), history([5, 3, 9, 1], [7] * 4)):
        parts = tfrec.split(data, by="last")
        assert (items_of(parts.test), items_of(validation_split(parts.train, 0.2, 0).test)) == ([1], [9])


def test_rows_that_are_sorted_by_item_have_no_order():
    frame = events()[["user", "item"]]
    data = tfrec.read_interactions(frame)
    assert data.is_sorted_by_item() and not data.has_order()
    assert not data.replace(time=np.zeros(len(data))).has_order()
    held = tfrec.split(data, by="last").test.to_frame().set_index("user")["item"]
    assert (held == frame.groupby("user")["item"].max()[held.index]).mean() < 0.2


def test_items_that_are_numbered_by_first_appearance_still_have_an_order():
    assert history([*range(500), 7, 3, 5]).has_order()
    assert not Interactions.of([1] * 500 + [2] * 3, [*range(500), 3, 5, 7]).has_order()


def test_row_order_settles_equal_times_only_where_it_is_an_order_of_events():
    items = np.random.default_rng(0).permutation(40)
    assert list(history(items, [0] * 40).time_order()) == list(range(40))
    for times in ([1] * 20 + [0] * 20, [0] * 20 + [1] * 20):
        data = history([*sorted(items[:20]), *sorted(items[20:])], times)
        backwards = data.take(np.arange(40)[::-1])
        assert items_of(data.take(data.time_order())) == items_of(backwards.take(backwards.time_order()))


def test_repeats_are_targets_if_asked_for_and_are_counted_if_not():
    data = history([1, 2, 3, 4, 1], [1, 2, 3, 4, 5])
    assert items_of(tfrec.split(data, include_seen=True).test) == [1]
    assert items_of(validation_split(data, 0.2, 0, include_seen=True).test) == [1]
    with pytest.warns(tfrec.DataWarning, match="1 later repeats"):
        assert items_of(tfrec.split(data).test) == [4]


def test_ids_that_only_the_test_data_has_stay_out_of_the_training_part():
    parts = tfrec.split(shop(), by="time")
    assert set(parts.train.users.values) == set(parts.train.to_frame()["user"])
    assert len(parts.train.items) < len(parts.test.items)
    assert parts.test.items.values[: len(parts.train.items)].equals(parts.train.items.values)


def test_each_pair_is_tested_in_one_fold():
    splits = tfrec.folds(shop(50), 4)
    assert sum(len(parts.test) for parts in splits) == len(shop(50))
    assert not any(pairs_of(parts.train) & pairs_of(parts.test) for parts in splits)
    part = validation_split(splits[0].train, 0.2, 0)
    assert np.median(part.test.time) < np.quantile(part.train.time, 0.7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"fraction": 20}, "below 1"),
        ({"by": "users"}, "one of time, user, last"),
        ({"by": "last", "test_from": "2024-02-01"}, "goes with --split=time"),
        ({"test_from": "01/02/2024"}, "must be a date"),
        ({"test_from": "2031-01-01"}, "nothing to test on: the events run from 2024-01-01"),
        ({"test_from": "1999-01-01"}, "nothing to train on"),
    ],
)
def test_a_split_that_makes_no_sense_is_refused(arguments, message):
    with pytest.raises(tfrec.InputError, match=message):
        tfrec.split(shop(50), **arguments)


def test_the_first_fold_of_ml_100k_is_u1(real_data):
    u1, fold = (tfrec.load_dataset("ml-100k", real_data, fold=fold) for fold in (None, 1))
    assert u1.train.fingerprint() == fold.train.fingerprint() and u1.train.shape == fold.train.shape
    assert u1.test.fingerprint() == fold.test.fingerprint()
    rows = pd.read_csv(f"{real_data}/ml-100k/u.data", sep="\t", header=None)[[0, 1]]
    third = tfrec.load_dataset("ml-100k", real_data, fold=3).test
    assert pairs_of(third) == set(rows[40_000:60_000].itertuples(index=False, name=None))


def test_another_cut_of_a_named_set_keeps_the_papers_filter():
    paper, last = (tfrec.load_dataset("demo", protocol="held_out_users", by=by) for by in (None, "last"))
    assert last.history is None and last.train.dataset == "demo" and last.train.rating is None
    assert len(last.test) == len(last.train.users) == len(paper.train.users)


def test_a_named_set_with_dates_can_be_cut_by_time(real_data):
    parts = tfrec.load_dataset("ml-100k", real_data, protocol="sequences", by="time")
    assert parts.train.has_dates and parts.train.time.max() < parts.test.time.min()
    assert len(parts.train) + len(parts.test) == 99_287  # of the items with five ratings
