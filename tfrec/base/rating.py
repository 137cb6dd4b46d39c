"""What the models that predict ratings share."""

from typing import Any

import numpy as np

from tfrec.base.learner import Arrays
from tfrec.base.model import Model
from tfrec.data.interactions import Interactions
from tfrec.data.scale import Scale
from tfrec.data.splits import Split
from tfrec.errors import UnsuitableError
from tfrec.scoring.factors import Factors, FactorScorer, fold_in_basis
from tfrec.storage import prefixed, under


def ratings_in(events: Interactions, scale: Scale) -> Interactions:
    """One rating for each pair of a user and an item that has any."""
    return events.rated().merged().replace(rating_scale=scale)


class RatingModel(Model):
    """A subclass needs only `_train`, which returns `self.arrays_of(factors)`.

    It works in stars, the ratings mapped to 1..5, so that no result depends on the user's scale.
    """

    predicts_ratings = True
    headline = "rmse"
    squashes = False  # whether a sigmoid turns the factors' scores into stars
    keeps_cold = False  # whether users and items with no rating keep their own factors

    def prepare(self, data: Interactions) -> Interactions:
        given = data.rated().rating
        if given is None or (len(data) and (not len(given) or given.min() == given.max())):
            kind = data.feedback if data.rating is None else "ratings that are all the same"
            raise UnsuitableError(
                f"{type(self).__name__} predicts ratings, and this data holds {kind}. "
                "Use easer, or caser if the order matters; or --feedback=ratings if the values are ratings."
            )
        return data

    def _validation_ratings(self, data: Interactions, fraction: float, seed: int) -> Split:
        """`_validation_part`, with one rating for each pair that has any."""
        part = self._validation_part(data, fraction, seed)
        return Split(ratings_in(part.train, self.scale), ratings_in(part.test, self.scale))

    def candidates(self) -> np.ndarray:
        support = np.bincount(self.seen.rated().item, minlength=len(self.seen.items))
        usual = np.clip(round(support[support > 0].mean() / 2), 2, 20)
        return support >= (getattr(self.config, "min_support", None) or min(usual, support.max()))

    @property
    def factors(self) -> Factors:
        """The predictions in stars. The last user and item stand for the unknown."""
        return Factors(**under("factors", self.arrays))

    def arrays_of(self, factors: Factors, ratings: Interactions | None = None) -> Arrays:
        """What the scorer needs, from the `factors` that were learned from `ratings` (by default, all).

        Users and items with no rating are predicted as unknown ones are, unless `keeps_cold`.
        """
        rated = (self.seen.rated() if ratings is None else ratings).matrix()
        counts = [np.maximum(count, self.keeps_cold) for count in (rated.sum(1), rated.sum(0))]
        factors = factors.with_unknown(*counts)
        return prefixed("factors", vars(factors)) | {"basis": fold_in_basis(factors, rated)}

    def _scorer(self) -> Any:
        return FactorScorer(
            self.factors, self.arrays["basis"], self.seen.rated().matrix(), self.scale, self.squashes
        )

    def item_vectors(self) -> np.ndarray:
        return self.arrays["basis"][:, :-2]
