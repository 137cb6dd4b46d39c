"""Ordering a rating model's lists by the chance that the user meets an item and likes it.

A rating model learns how much people like what they chose to meet, and nothing of what they will meet.
EASE on who met what gives that chance, and the predicted rating gives the chance of a like.
"""

from typing import Any

import tensorflow as tf

from tfrec.data.interactions import Interactions
from tfrec.data.scale import LIKE_ABOVE
from tfrec.recipes.easer.config import EASERConfig
from tfrec.recipes.easer.fitting import Fitting
from tfrec.scoring.factors import FactorScorer
from tfrec.scoring.scorer import History, Scorer

_SLOPE = 1.5  # of the log-odds of a like in each predicted star; 1 to 2 did best on validation data


def meeting_fit(config: Any, choices: dict[str, Any]) -> Fitting:
    """The EASE that tells what a user will meet, for a rating model with these settings."""
    return Fitting(EASERConfig(preset="auto", seed=config.seed, include_seen=config.include_seen), choices)


def as_meetings(events: Interactions) -> Interactions:
    """Every event is an input, whatever its rating, and only the likes are targets."""
    is_like = events.stars(events.scale) > LIKE_ABOVE
    is_target = is_like if events.is_target is None else is_like & events.is_target
    return events.as_clicks().replace(is_target=is_target)


class LikesScorer(Scorer):
    """Predicts what `ratings` does, and orders lists by `meets` times the chance of a like."""

    may_be_blank = reorders = True

    def __init__(self, ratings: FactorScorer, meets: Scorer) -> None:
        super().__init__()
        self.variables += [*ratings.variables, *meets.variables]
        self._ratings, self._meets = ratings, meets

    def of_users(self, users: tf.Tensor) -> tf.Tensor:
        return self._ratings.of_users(users)

    def of_histories(self, users: tf.Tensor, history: History) -> tf.Tensor:
        return self._ratings.of_histories(users, history)

    def of_pairs(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        return self._ratings.of_pairs(users, items)

    def finish(self, scores: tf.Tensor) -> tf.Tensor:
        return self._ratings.finish(scores)

    def order(self, scores: tf.Tensor, users: tf.Tensor, history: History | None) -> tf.Tensor:
        if history is None:
            meets = self._meets.of_users(users)
        else:
            meets = self._meets.of_histories(users, history._replace(stars=5 * tf.ones_like(history.stars)))
        likes = tf.sigmoid(_SLOPE * (self._ratings.stars(scores) - LIKE_ABOVE))
        # EASE's scores can be negative, where a higher chance of a like must not lower the product.
        return tf.minimum(meets * likes, meets)
