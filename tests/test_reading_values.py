"""Scales, odd values, unrated marks, counts and kinds of event."""

import numpy as np
import pandas as pd
import pytest

import tfrec
from tests.reading import assert_same, changed, clean, counted, proposed, quietly, refusal, write


def rated(values, name="rating"):
    return pd.DataFrame(
        {"user": np.arange(len(values)) // 10, "item": np.arange(len(values)) % 37, name: values}
    )


@pytest.mark.parametrize(
    ("levels", "scale"),
    [
        ([4, 5], (1, 5)),
        ([1, 2, 3, 4], (1, 5)),
        ([3, 4], (1, 5)),
        (np.arange(1, 5.5, 0.5), (0.5, 5)),
        ([4, 4.5], (0.5, 5)),
        (np.arange(0.5, 4.5, 0.5), (0.5, 4)),
        ([0, 1], (0, 1)),
        ([-1, 1], (-1, 1)),
        ([-1, 0, 1], (-1, 1)),
        ([1, 2, 3], (1, 3)),
        (range(6), (0, 5)),
        (range(1, 8), (1, 7)),
        ([7, 8, 9], (1, 10)),
        ([80, 100], (0, 100)),
        (np.linspace(-9.95, 9.9, 398), (-10, 10)),
    ],
)
def test_the_scale_does_not_depend_on_which_ratings_are_present(levels, scale):
    assert quietly(rated(np.tile(levels, 40))).scale == scale


@pytest.mark.parametrize(("factor", "shift"), [(10, -30), (2, 0), (20, 0), (0.2, 0), (1, -1), (1, -3)])
def test_rescaled_ratings_give_the_same_stars(factor, shift):
    data = quietly(clean().assign(rating=clean()["rating"] * factor + shift))
    np.testing.assert_array_equal(data.stars(data.scale), clean()["rating"])


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("value", [0, -1, 0.5, 6, 10, 99, 1e6])
def test_one_odd_value_never_sets_the_scale(tmp_path, value, header):
    file = write(tmp_path, changed("rating", 7, value), header=header)
    message = refusal(file)
    assert f"line {8 + header}:" in message and "--rating_scale=1,5" in message
    data, remarks = counted(file, **proposed(message))
    assert data.scale == (1, 5) and len(data.rated()) == 399 and "1 row" in remarks


def test_one_odd_value_is_named_among_likes_and_in_a_small_table():
    for values in ([0, 0, 1] * 40 + [7], [4, 2, 5, 3, 4, 99]):
        assert f"row {len(values)}" in refusal(rated(values))


def test_an_unrated_mark_is_found_beside_an_empty_rating():
    assert proposed(refusal(rated([0, 0, 0, 5, 7, 8, 10] * 20 + [None]))) == {"unrated": "0"}


def test_one_half_star_does_not_change_the_scale():
    assert quietly(changed("rating", 7, 3.5)).scale == (1, 5)


@pytest.mark.parametrize("scale", ["1,10", (1, 10), [1.0, 10.0], np.array([1, 10])])
def test_a_given_scale_holds(scale):
    assert quietly(clean(), rating_scale=scale).scale == (1, 10)
    for are_ratings in (False, True):
        message = refusal(changed("rating", 7, 11), rating_scale=scale, values_are_ratings=are_ratings)
        assert "row 8" in message and "--rating_scale=1,10" in message


@pytest.mark.parametrize("mark", [0, -1, 99])
def test_an_unrated_mark_is_an_event_without_a_rating(mark):
    frame = changed("rating", slice(None, None, 3), mark)
    assert proposed(refusal(frame))["unrated"] == str(mark)
    data, remarks = counted(frame, unrated=mark)
    assert (len(data), len(data.rated()), data.scale) == (400, 266, (1, 5)) and "134 rows" in remarks
    assert len(quietly(frame, unrated="none").rated()) == 400
    assert_same(counted(data.to_frame())[0], data)


@pytest.mark.parametrize("blank", ["", "NA", "NULL", "\\N"])
def test_an_empty_rating_is_unrated(tmp_path, blank):
    data, remarks = counted(write(tmp_path, changed("rating", [3, 9], blank)))
    assert list(np.flatnonzero(np.isnan(data.rating))) == [3, 9] and "2 rows" in remarks


def test_hours_are_counts_and_returns_are_no_events():
    hours = np.random.default_rng(0).lognormal(2, 1.3, 400).round(2)
    assert quietly(rated(hours, "value")).feedback == "counts"
    for options in ({}, {"feedback": "clicks"}):
        data, remarks = counted(rated([1, 2, -1, 12], "Quantity"), **options)
        assert list(data.items.values) == [0, 1, 3] and "skipped 1 row" in remarks


def test_weights_for_kinds_of_event_are_not_taken_for_ratings():
    frame = rated([1, 1, 1, 3, 1, 1, 5] * 20)
    assert proposed(refusal(frame)) == {"feedback": "counts"}
    assert quietly(frame, feedback="ratings").scale == (1, 5)


def test_one_odd_value_does_not_turn_clicks_into_dislikes():
    assert "--feedback" in refusal(rated([1] * 99 + [5]))


def test_an_unused_column_like_ratings_is_pointed_out():
    frame = clean().rename(columns={"rating": "Feedback"})
    assert "'Feedback' looks like ratings" in counted(frame)[1]
    assert quietly(frame, rating_column="none").feedback == "clicks"


@pytest.mark.parametrize(
    "values", [[5], [5, 5], [1] * 30 + [2, 3], [0] * 30 + [1, 2, 3, 4], [3, 4] * 40 + [99]]
)
def test_test_data_is_not_judged_again(values):
    assert list(quietly(rated(values), values_are_ratings=True).rating) == values


SHOP = rated(["view", "cart", "view", "purchase", "remove"], "event")


@pytest.mark.parametrize(
    ("weights", "targets"),
    [("view:1,cart:2,purchase:4", "purchase"), ({"view": 1, "cart": 2.0, "purchase": 4}, ["purchase"])],
)
def test_kinds_of_event(weights, targets):
    data, remarks = counted(SHOP, event_weights=weights, target_events=targets)
    assert list(data.weight) == [0.25, 0.5, 0.25, 1] and list(data.targets().item) == [3]
    assert "skipped 1 row" in remarks


def test_kinds_are_found_or_asked_for():
    assert quietly(SHOP).weight is None
    assert "view, cart, purchase" in refusal(SHOP, target_events="buy")
    assert "no 'buy'" in refusal(SHOP, event_weights={"view": 1, "buy": 5})
    renamed = SHOP.rename(columns={"event": "what"})
    assert proposed(refusal(renamed, target_events="cart")) == {"event_column": "what"}
    coded = quietly(
        rated([1, 3, 5]), event_column="rating", event_weights={1: 1, 3: 1, 5: 2}, target_events=5
    )
    assert coded.feedback == "clicks" and list(coded.is_target) == [False, False, True]


@pytest.mark.parametrize(
    "options",
    [
        *({"rating_scale": scale} for scale in (5, "5,1", "a,b", (1, np.inf))),
        *({"event_weights": weights} for weights in ("view", "view:-1", "view:0", "view:1,view:2", {})),
        {"event_weights": "view:1", "target_events": "cart"},
        {"quote": "double"},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(tfrec.InputError, match=f"--{list(options)[-1]}"):
        tfrec.read_interactions(SHOP, **options)
