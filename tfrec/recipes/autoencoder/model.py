"""An autoencoder as a model: choose on validation data, train the networks, and blend them."""

import time
from functools import cached_property
from typing import Any, ClassVar, Self

import keras
import numpy as np

from tfrec.base.learner import Arrays
from tfrec.base.rating import RatingModel, ratings_in
from tfrec.base.weights import copy_weights, load_weights, weights_of
from tfrec.data.cut import TEST_FRACTION
from tfrec.data.interactions import Interactions
from tfrec.data.scale import STARS
from tfrec.data.splits import Split
from tfrec.errors import InputError
from tfrec.recipes.autoencoder import blend, search
from tfrec.recipes.autoencoder.inputs import matrices, matrix_shape
from tfrec.recipes.autoencoder.member import Member
from tfrec.recipes.autoencoder.ranking import LikesScorer, as_meetings, meeting_fit
from tfrec.recipes.autoencoder.rescaled import RescaledNetwork
from tfrec.recipes.biases import VALIDATION_SHARE, fit_biases, tune_biases
from tfrec.scoring.factors import Factors
from tfrec.scoring.scorer import Scorer
from tfrec.storage import prefixed, under
from tfrec.training import memory
from tfrec.training.monitor import Monitor


def _prefix(number: int) -> str:
    """Where the arrays of a blend's network are kept."""
    return f"network{number or ''}"


class AutoencoderModel(RatingModel):
    """What GLocal-K and AutoRec share. A subclass names its `member_class`."""

    member_class: ClassVar[type[Member]]

    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        arrays = self._train_networks(data, monitor)
        if self.config.rank_by == "likes":
            start = time.perf_counter()
            arrays |= prefixed("meets", self._train_ranking(data, monitor.within("ranking")))
            self.seconds["ranking_seconds"] = time.perf_counter() - start
        return arrays

    def _train_ranking(self, data: Interactions, monitor: Monitor) -> Arrays:
        def validation_part() -> Split:
            part = self._validation_part(data, TEST_FRACTION, self.config.seed)
            scaled = (events.replace(rating_scale=self.scale) for events in (part.train, part.test))
            return Split(*map(as_meetings, scaled))

        fitting = meeting_fit(self.config, self.choices.setdefault("ranking", {}))
        return fitting.train(data.as_clicks(), self.seen.as_clicks(), validation_part, monitor)

    def _histories(self, events: Interactions) -> Arrays:
        if self.config.rank_by == "rating":
            return {}
        return prefixed("meets", meeting_fit(self.config, self.choices["ranking"]).histories(events))

    def _scorer(self) -> Scorer:
        ratings = super()._scorer()
        if self.config.rank_by == "rating":
            return ratings
        fitting = meeting_fit(self.config, self.choices["ranking"])
        return LikesScorer(ratings, fitting.scorer(under("meets", self.arrays), self.seen.as_clicks()))

    def candidates(self) -> np.ndarray:
        if self.config.rank_by == "rating" or self.config.min_support:
            return super().candidates()
        # The chance of meeting an item keeps rare ones down, so only those of one user are left out.
        n_users = np.bincount(self.seen.item, minlength=len(self.seen.items))
        return n_users >= min(2, int(n_users.max()))

    def _train_networks(self, data: Interactions, monitor: Monitor) -> Arrays:
        self._choose(data, monitor)
        ratings = ratings_in(data, self.scale)
        arrays: Arrays = {}
        parts, biases, factors = self._parts(), self._biases(ratings), []
        for number, part in enumerate(parts):
            trained = part.member.train(
                ratings, biases, monitor.within(part.name), iterations=part.iterations
            )
            arrays |= prefixed(_prefix(number), weights_of(trained.network))
            factors.append(trained.factors)
            del trained
        memory.give_back()
        if self._validation is not None:  # `seen` will hold more than the networks were fed
            arrays |= prefixed("fed", {name: getattr(ratings, name) for name in ("user", "item", "rating")})
        return arrays | self.arrays_of(blend.blended(parts, factors, biases), ratings)

    def _choose(self, data: Interactions, monitor: Monitor) -> None:
        config = self.config
        if (config.centre or config.companions) and "bias_penalties" not in self.choices:
            part = self._validation_ratings(data, VALIDATION_SHARE, 0)
            self.choices["bias_penalties"] = list(tune_biases(part))
        if config.validation and "main" not in self.choices:
            part = self._validation_ratings(data, config.validation, config.seed)
            if len(part.train) and len(part.test):
                self.choices |= search.choose(self._kinds(), part, self._biases(part.train), monitor)

    def _kinds(self) -> dict[str, Member]:
        return {name: self.member_class(config) for name, config in self.config.parts().items()}

    def _parts(self) -> list[blend.Part]:
        return blend.parts_of(self._kinds(), self.choices)

    def _biases(self, ratings: Interactions) -> Factors | None:
        penalties = self.choices.get("bias_penalties")
        return penalties and fit_biases(ratings, ratings.stars(self.scale), penalties)

    def _ratings(self) -> Interactions:
        """The ratings that the networks were trained on."""
        fed = under("fed", self.arrays)
        return self.seen.replace(weight=None, **fed) if fed else self.seen.rated()

    def memory_needed(self, data: Interactions) -> float:
        kinds = list(self._kinds().values())
        training = max(kind.bytes_needed(matrix_shape(kind.config, data), len(data)) for kind in kinds)
        ranking = meeting_fit(self.config, {}).bytes_needed(data, 0) if self.config.rank_by == "likes" else 0
        # The ranking comes after the networks, of which about a quarter of the memory is then still in use.
        networks = training + blend.bytes_needed(kinds, data.shape)
        return max(networks, networks / 4 + ranking)

    @cached_property
    def network(self) -> keras.Model:
        """The trained network, as the same Keras model each time; of a blend, its first.

        Training it further does not change this model. `with_network` makes a model of the result.
        """
        return self._keras_model(0)

    @cached_property
    def networks(self) -> tuple[keras.Model, ...]:
        """All networks. Their average under `network_shares` is the blend before its cut to 256 factors."""
        return (self.network, *map(self._keras_model, range(1, len(self._parts()))))

    @property
    def network_shares(self) -> np.ndarray:
        """The weight of each of `networks`. They sum to 1."""
        weights = np.array([part.weight for part in self._parts()])
        return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))

    def network_inputs(self, number: int = 0) -> np.ndarray | list[np.ndarray]:
        """What `network`, or `networks[number]`, takes to give the predicted ratings before clipping.

        That is the dense rating matrix, with a row for each item unless the model is `based_on` users. With
        biases, or on a scale other than 1 to 5, it is a list of that matrix and of offsets to the output.
        """
        config, ratings = self._parts()[number].member.config, self._ratings()
        inputs = matrices(config, ratings, None)[0].toarray()
        if not self._is_rescaled():
            return inputs
        stars = np.zeros(ratings.shape, np.float32)
        if (biases := self._biases(ratings)) is not None:
            # A network that is not centred predicts the biases' part too.
            share = 1 if config.centre else 1 - self._total_weight()
            stars += share * (biases.user_bias[:, None] + biases.item_bias)
        offsets = self.scale.low + self.scale.star * (stars - 1)
        return [inputs, offsets if self.config.based_on == "user" else offsets.T]

    def with_network(self, network: keras.Model, number: int = 0) -> Self:
        """A copy of this model with the weights of `network`, in place of `networks[number]` in a blend."""
        parts, ratings = self._parts(), self._ratings()
        replaced = self._new_network(parts[number])
        copy_weights(network.autoencoder if isinstance(network, RescaledNetwork) else network, replaced)
        networks = [replaced if at == number else self._autoencoder(at) for at in range(len(parts))]
        biases = self._biases(ratings)
        factors = [
            part.member.factors_of(one, ratings, biases) for part, one in zip(parts, networks, strict=True)
        ]
        arrays = self.arrays_of(blend.blended(parts, factors, biases), ratings)
        return self._with_arrays(arrays | prefixed(_prefix(number), weights_of(replaced)))

    def _new_network(self, part: blend.Part) -> Any:
        return part.member.new_network(self._ratings())

    def _autoencoder(self, number: int) -> Any:
        weights = under(_prefix(number), self.arrays)
        if not weights:
            raise InputError("this blend was saved in format 1, with only its first network; fit it again")
        return load_weights(self._new_network(self._parts()[number]), weights)

    def _total_weight(self) -> float:
        return sum(part.weight for part in self._parts())

    def _is_rescaled(self) -> bool:
        return self.scale != STARS or "bias_penalties" in self.choices

    def _keras_model(self, number: int) -> keras.Model:
        autoencoder = self._autoencoder(number)
        if not self._is_rescaled():
            return autoencoder
        transposed = self._parts()[number].member.config.based_on != self.config.based_on
        return RescaledNetwork(autoencoder, self.scale.star * self._total_weight(), transposed)
