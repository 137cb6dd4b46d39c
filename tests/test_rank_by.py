"""How the rating models order their lists."""

import json
from pathlib import Path

import numpy as np
import pytest

import tfrec
from tests.support import QUICK, assert_close, events, quick_flags
from tfrec.recipes.autoencoder.ranking import LikesScorer


@pytest.fixture(scope="module")
def parts():
    return tfrec.split(events())


def test_likes_give_better_lists_and_the_same_ratings(parts):
    likes, rating = (
        tfrec.AutoRec(**QUICK["autorec"], rank_by=order).fit(parts.train) for order in ("likes", "rating")
    )
    np.testing.assert_array_equal(likes.predict(parts.test), rating.predict(parts.test))
    assert tfrec.evaluate(likes, parts.test)["ndcg@10"] > 1.5 * tfrec.evaluate(rating, parts.test)["ndcg@10"]
    assert_close(rating.recommend()["score"], rating.recommend()["rating"])
    loved, hated = (likes.recommend(history=dict.fromkeys([100, 210, 220], stars)) for stars in (5, 1))
    assert loved["score"].mean() > hated["score"].mean() and loved["rating"].mean() > hated["rating"].mean()


def test_unrated_events_are_met_but_not_predicted():
    frame = events().assign(rating=events()["rating"].mask(np.arange(len(events())) % 3 == 0))
    model, rated = (
        tfrec.AutoRec(preset="official", hidden=8, max_iter=10).fit(one) for one in (frame, frame.dropna())
    )
    assert_close(model.predict(frame.dropna()), rated.predict(frame.dropna()))
    assert model.recommend(k=50).merge(frame, on=["user", "item"]).empty


def test_lists_that_lose_to_popularity_stop_an_export_unless_they_are_by_rating(run, monkeypatch):
    events().to_csv("ratings.csv", index=False)
    flags = ["autorec", "--data=ratings.csv", *quick_flags("autorec"), "--export_dir=serving"]
    monkeypatch.setattr(LikesScorer, "order", lambda self, scores, users, history: -scores)
    status, out, err = run(*flags, "--output_dir=likes")
    assert status == 1 and "lists are clearly worse" in err and not Path("serving").exists()
    assert "its ranking in" in out and "tfrec&#39;s own and not" in Path("likes/report.html").read_text()
    assert json.loads(Path("likes/metrics.json").read_text())["ranking_seconds"] > 0
    status, out, _ = run(*flags, "--rank_by=rating")
    assert status == 0 and "lose to popularity" in out
