"""Fitting autoencoders: trial runs on validation data if asked for, then the networks, then their blend."""

import abc
import copy
import dataclasses
import functools
import math
from typing import Any, Self

import numpy as np
from scipy import optimize, sparse

from tfrec.base.model import Arrays
from tfrec.base.rating import RatingModel
from tfrec.data.interactions import Interactions
from tfrec.data.splits import Split
from tfrec.layers.seeds import seeds
from tfrec.models.autoencoder.member import train_member
from tfrec.models.autoencoder.network import Autoencoder
from tfrec.models.autoencoder.problem import Problem, flatten
from tfrec.models.autoencoder.trainer import Stage
from tfrec.recipes.biases import fit_biases, tune_biases
from tfrec.scoring.factors import Factors
from tfrec.storage import prefixed, under
from tfrec.training.cluster import Cluster
from tfrec.training.monitor import Monitor
from tfrec.training.search import climb

_RUNG = 1.6  # the factor between two penalties that are tried
_PRIOR_RATINGS = 100  # how firmly the blend holds to equal weights, as a number of validation ratings
_NEGLIGIBLE = 0.1  # a weight in the blend that does not repay more than one network
_BLEND_RANK = 256
_MASKED = {"mask_only": True, "two_channels": False}
_PRIOR_COUNT = 10  # keeps `row_scaling` from blowing up a row with few ratings


class AutoencoderModel(RatingModel):
    """A subclass gives the network and its stages."""

    @abc.abstractmethod
    def new_network(self, shape: tuple[int, int], n_ratings: int) -> Autoencoder:
        """An unbuilt network for a matrix of this shape."""

    @abc.abstractmethod
    def stages(self, network: Any, problem: Problem) -> list[Stage]:
        """How the network is trained."""

    @abc.abstractmethod
    def network_bytes(self, shape: tuple[int, int], n_ratings: int) -> float:
        """About the memory that training one network on a matrix of this shape takes."""

    def penalty(self, given: float | None, shape: tuple[int, int], n_ratings: int) -> float:
        """The weight of 1/2 |W|^2. Unless `given`, it grows with the ratings that a row and a column hold."""
        usual = 0.3 * n_ratings / math.sqrt(math.prod(shape))
        return self.config.lambda_scale * (usual if given is None else given)

    def _with(self, config: Any, **changes: Any) -> Self:
        other = copy.copy(self)
        other.config = dataclasses.replace(config, **changes)
        return other

    def _as_chosen(self, config: Any, part: str = "main", **changes: Any) -> Self:
        """With the settings that validation data chose for this `part` of the blend."""
        chosen = {name: value for name, value in self.choices.get(part, {}).items() if hasattr(config, name)}
        return self._with(config, **chosen | changes)

    def _shape(self, data: Interactions) -> tuple[int, int]:
        return data.shape if self.config.based_on == "user" else data.shape[::-1]

    def built_network(self, shape: tuple[int, int], n_ratings: int) -> Any:
        """A network with its starting weights."""
        network = self.new_network(shape, n_ratings)
        network.build((shape[0], shape[1] * (1 + self.config.two_channels)))
        return network

    @property
    def network(self) -> Any:
        """The first trained network, as a Keras model."""
        network = self._as_chosen(self.config).built_network(self._shape(self.seen), len(self.seen))
        for name, weight in network.named_weights().items():
            weight.assign(under("network", self.arrays)[name])
        return network

    def problem(
        self, data: Interactions, biases: Factors | None = None, cluster: Cluster | None = None
    ) -> Problem:
        """The matrices that a network learns from. With `biases`, it learns what they leave over."""
        config, user_based = self.config, self.config.based_on == "user"

        def matrix(values: np.ndarray) -> sparse.csr_array:
            return data.matrix(values) if user_based else data.matrix(values).T.tocsr()

        stars = data.stars(self.scale)
        inputs = targets = matrix(stars)
        if config.mask_only or config.two_channels or config.row_scaling:
            fed = np.full_like(stars, 3) if config.mask_only else stars
            rows = data.user if user_based else data.item
            counts = np.bincount(rows)[rows] + _PRIOR_COUNT
            gains = ((counts / counts.mean()) ** -config.row_scaling).astype(stars.dtype)
            channels = (fed - 1, 5 - fed) if config.two_channels else (fed,)
            inputs = sparse.hstack([matrix(gains * channel) for channel in channels], format="csr")
            inputs.eliminate_zeros()
        if biases is not None:
            targets = matrix(stars - biases.at(data.user, data.item))
        return Problem(inputs, targets, cluster or Cluster(), user_based, biases)

    def adopt(self, network: Autoencoder) -> None:
        """After `know`: become the fitted model with this network's weights."""
        problem = self.problem(self.seen)
        stage = [stage for stage in self.stages(network, problem) if stage.iterations][-1]
        point = problem.objective(network, stage.encoder())(flatten(network.trainable_variables))
        self.arrays = self._arrays(network, problem.factors(point.extra))

    def _arrays(self, network: Autoencoder, factors: Factors) -> Arrays:
        weights = {name: weight.numpy() for name, weight in network.named_weights().items()}
        return prefixed("network", weights) | self.arrays_of(factors)

    def _biases(self, data: Interactions) -> Factors | None:
        penalties = self.choices.get("bias_penalties")
        return penalties and fit_biases(data, data.stars(self.scale), penalties)

    def _trial(
        self, part: Split, biases: Factors | None, monitor: Monitor
    ) -> tuple[dict[str, Any], np.ndarray]:
        """What the validation ratings choose for this kind of network, and its predictions of them."""
        config = self.config

        @functools.cache
        def run(rung: int, masked: bool, whole: bool) -> tuple[float, dict[str, Any], np.ndarray]:
            tried = {"lambda_scale": config.lambda_scale * _RUNG**rung} | (_MASKED if masked else {})
            model = self._with(config, **tried, **({} if whole else config.first_stage))
            label = "trial" if whole else f"trial x{tried['lambda_scale']:.3g}{' mask' * masked}"
            member = train_member(model, part.train, biases, monitor.within(label), validation=part.test)
            chosen = tried | {"iterations": member.iterations}
            return member.error, chosen, member.factors.at(part.test.user, part.test.item)

        masked = config.choose_inputs and run(0, True, False)[0] < run(0, False, False)[0]
        rung = climb(lambda at: -run(at, masked, False)[0], 0, range(-4, 5)) if config.choose_lambda else 0
        has_more_stages = config != dataclasses.replace(config, **config.first_stage)
        return run(rung, masked, has_more_stages)[1:]

    def _choose(self, part: Split, monitor: Monitor) -> None:
        biases, columns, parts = self._biases(part.train), [], self.config.parts()
        for name, config in parts.items():
            within = monitor.within(name) if len(parts) > 1 else monitor
            self.choices[name], predicted = self._with(config)._trial(part, biases, within)
            columns.append(predicted)
        if biases is not None:
            # Each network's weight on what it adds to the biases; the biases take the rest.
            base = biases.at(part.test.user, part.test.item)
            added = np.column_stack(columns) - base[:, None]
            prior = (math.sqrt(_PRIOR_RATINGS * np.mean(added**2)) + 1e-6) * np.eye(len(parts))
            wanted = np.append(part.test.stars(self.scale) - base, prior.mean(0))
            for name, weight in zip(parts, optimize.nnls(np.vstack([added, prior]), wanted)[0], strict=True):
                self.choices[name]["weight"] = float(weight)

    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        config, pairs = self.config, data.merged()
        if (config.centre or config.companions) and "bias_penalties" not in self.choices:
            self.choices["bias_penalties"] = list(
                tune_biases(self.validation_split(pairs, 0.15, 0), self.scale)
            )
        if config.validation and "main" not in self.choices:
            part = self.validation_split(pairs, config.validation, config.seed)
            if len(part.test):
                self._choose(part, monitor)
        biases, kinds, weights = self._biases(pairs), config.parts(), []
        found: list[Factors] = []
        for name, kind in kinds.items():
            chosen = {"weight": 1 / len(kinds)} | self.choices.get(name, {})
            if found and not chosen["weight"]:
                continue
            count = kind.n_members if chosen["weight"] > _NEGLIGIBLE else 1
            for number, seed in enumerate([kind.seed, *seeds(kind.seed, count - 1)]):
                model = self._as_chosen(kind, name, seed=seed)
                within = (
                    monitor.within(f"{name} {number + 1}") if len(kinds) * kind.n_members > 1 else monitor
                )
                member = train_member(model, pairs, biases, within, chosen=chosen.get("iterations"))
                if not found:
                    first = member.network
                found.append(member.factors)
                weights.append(chosen["weight"] / count)
                del member
        factors = (
            Factors.blend(found, weights)
            if biases is None
            else Factors.blend([*found, biases], [*weights, 1 - sum(weights)])
        )
        return self._arrays(first, factors.principal(_BLEND_RANK) if len(found) > 1 else factors)

    def memory_needed(self, data: Interactions) -> float:
        parts = self.config.parts().values()
        training = max(kind.network_bytes(kind._shape(data), len(data)) for kind in map(self._with, parts))
        # Cutting a blend takes about four copies of all its factors, and of their square in float64.
        rank = sum(part.n_members * int(np.max(getattr(part, part.width))) for part in parts)
        is_blend = len(parts) * self.config.n_members > 1
        return training + is_blend * 16 * rank * (sum(data.shape) + 2 * rank)

    def _vectors_needed(self, per_restart: int | None) -> int:
        """How many copies of the weights the minimiser and the gradient hold at once."""
        pairs = min(self.config.corrections, per_restart or self.config.corrections)
        return {
            "lbfgs": 2 * pairs + 8,
            "scipy": 4 * self.config.corrections + 26,
            "tfp": 6 * pairs + 20,
            "rprop": 13,
        }[self.config.optimizer]
