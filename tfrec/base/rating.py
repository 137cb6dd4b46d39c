"""What the models that predict ratings share."""

import dataclasses

import numpy as np

from tfrec.base.model import Arrays, Model
from tfrec.data.interactions import Interactions
from tfrec.data.splits import Split, split
from tfrec.errors import UnsuitableError
from tfrec.scoring.factors import Factors, FactorScorer, fold_in_basis
from tfrec.scoring.scorer import Scorer
from tfrec.storage import prefixed, under


class RatingModel(Model):
    """Works in stars, the ratings mapped to 1..5, so that no result depends on the user's scale."""

    predicts_ratings = True
    headline = "rmse"
    squashes = False  # whether a sigmoid turns the factors' scores into stars
    keeps_cold = False  # whether users and items with no rating keep their own factors

    def prepare(self, data: Interactions) -> Interactions:
        if data.rating is None or (len(data) and data.scale.low == data.scale.high):
            kind = data.feedback if data.rating is None else "ratings that are all the same"
            raise UnsuitableError(
                f"{type(self).__name__} predicts ratings, and this data holds {kind}. "
                "Use easer, or caser if the order matters; or --feedback=ratings if the values are ratings."
            )
        return data

    def validation_split(self, data: Interactions, fraction: float, seed: int) -> Split:
        # The named sets' test ratings are drawn at random, not by time.
        return split(data.replace(time=None) if data.dataset else data, fraction, seed)

    def candidates(self) -> np.ndarray:
        support = np.bincount(self.seen.item, minlength=len(self.seen.items))
        usual = np.clip(round(support[support > 0].mean() / 2), 2, 20)
        return support >= (getattr(self.config, "min_support", None) or min(usual, support.max()))

    @property
    def factors(self) -> Factors:
        """The predictions in stars. The last user and item stand for the unknown."""
        return Factors(**under("factors", self.arrays))

    def arrays_of(self, factors: Factors) -> Arrays:
        """What the scorer needs. Users and items with no rating become strangers, unless `keeps_cold`."""
        seen = self.seen.matrix()
        counts = [np.maximum(count, self.keeps_cold) for count in (seen.sum(1), seen.sum(0))]
        factors = factors.with_strangers(*counts)
        return prefixed("factors", dataclasses.asdict(factors)) | {"basis": fold_in_basis(factors, seen)}

    def _scorer(self) -> Scorer:
        return FactorScorer(self.factors, self.arrays["basis"], self.scale, self.squashes)

    def item_vectors(self) -> np.ndarray:
        return self.arrays["basis"][:, :-2]
