"""Fitting autoencoders: a trial run on validation data if asked for, then the networks, then their blend."""

import abc
import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse

from tfrec.data.interactions import Interactions
from tfrec.evaluation.metrics import rating_errors
from tfrec.layers.seeds import seeds
from tfrec.models.autoencoder.network import Autoencoder
from tfrec.models.autoencoder.problem import Problem, assign, flatten
from tfrec.models.autoencoder.trainer import Stage, StageTrainer
from tfrec.models.base import Arrays
from tfrec.models.baselines import fit_biases, tune_biases
from tfrec.models.rating import RatingModel
from tfrec.optimizers.base import Point
from tfrec.serving.factors import Factors, squashed
from tfrec.storage import prefixed, under
from tfrec.training.cluster import Cluster
from tfrec.training.monitor import Monitor

_OPPOSITE_SHARE = 0.3  # where no trial run chooses it
_PRIOR_RATINGS = 20  # how firmly the blend holds to its default, as a number of validation ratings
_BLEND_RANK = 256


class Member(NamedTuple):
    """One trained network."""

    network: Autoencoder
    factors: Factors
    iterations: list[int]  # of each stage


class AutoencoderModel(RatingModel):
    """A subclass gives the network and its stages."""

    user_based = False
    keeps_cold = False

    @abc.abstractmethod
    def new_network(self, shape: tuple[int, int], n_ratings: int, seed: int) -> Autoencoder:
        """An unbuilt network for a matrix of this shape."""

    @abc.abstractmethod
    def stages(self, network: Any, problem: Problem) -> list[Stage]:
        """How the network is trained."""

    def penalty(self, given: float | None, shape: tuple[int, int], n_ratings: int) -> float:
        """The weight of 1/2 |W|^2. Unless `given`, it grows with the ratings that a row and a column hold."""
        usual = 0.3 * n_ratings / math.sqrt(math.prod(shape))
        return self.config.lambda_scale * (usual if given is None else given)

    def built_network(self, shape: tuple[int, int], n_ratings: int, seed: int = 0) -> Any:
        """A network with its starting weights."""
        network = self.new_network(shape, n_ratings, seed)
        network.build((shape[0], shape[1] * (1 + self.config.two_channels)))
        return network

    @property
    def network(self) -> Any:
        """The first trained network, as a Keras model."""
        network = self.built_network(
            self.seen.shape if self.user_based else self.seen.shape[::-1], len(self.seen), 0
        )
        for name, weight in network.named_weights().items():
            weight.assign(under("network", self.arrays)[name])
        return network

    def adopt(self, network: Autoencoder) -> None:
        """After `know`: become the fitted model with this network's weights."""
        problem = self.problem(self.seen, None, self.user_based, Cluster())
        stage = [stage for stage in self.stages(network, problem) if stage.iterations][-1]
        point = problem.objective(network, stage.encoder())(flatten(network.trainable_variables))
        factors = problem.factors(point.extra)
        self.arrays = self._arrays(network, factors.transposed() if self.user_based else factors)

    def _arrays(self, network: Autoencoder, factors: Factors) -> Arrays:
        weights = {name: weight.numpy() for name, weight in network.named_weights().items()}
        return prefixed("network", weights) | self.arrays_of(factors, self.keeps_cold)

    def problem(
        self, data: Interactions, biases: Factors | None, user_based: bool, cluster: Cluster
    ) -> Problem:
        """The matrices that a network learns from."""

        def matrix(values: np.ndarray) -> sparse.csr_array:
            return data.matrix(values) if user_based else data.matrix(values).T.tocsr()

        stars = data.stars(self.scale)
        inputs = targets = matrix(stars)
        if self.config.two_channels:
            inputs = sparse.hstack([matrix(stars - 1), matrix(5 - stars)], format="csr")
            inputs.eliminate_zeros()
        if biases is None:
            return Problem(inputs, targets, cluster)
        return Problem(inputs, matrix(stars - biases.at(data.user, data.item)), cluster, bias_penalty=10.0)

    def _member(
        self,
        data: Interactions,
        biases: Factors | None,
        opposite: bool,
        seed: int,
        monitor: Monitor,
        validation: Interactions | None = None,
    ) -> Member:
        user_based = self.user_based != opposite
        problem = self.problem(data, biases, user_based, monitor.cluster)
        network = self.built_network(problem.shape, len(data), seed)
        observed = {"validation": validation} if validation is not None else {"test": monitor.watch}

        def factors(point: Point) -> Factors:
            own = problem.factors(point.extra)
            own = own.transposed() if user_based else own
            return own if biases is None else Factors.blend([own, biases], [1, 1])

        def observe(point: Point) -> dict[str, float]:
            figures = {}
            for name, events in observed.items():
                if events is not None:
                    scores = factors(point).at(events.user, events.item)
                    scores = np.asarray(squashed(scores)) if self.squashes else scores
                    errors = rating_errors(events.user, events.item, scores, events.stars(self.scale))
                    figures |= {
                        f"{name}_{metric}": value for metric, value in errors.items() if np.isfinite(value)
                    }
            return figures

        stages = self.stages(network, problem)
        chosen = self.choices.get("opposite_iterations" if opposite else "iterations")
        x, error, iterations = flatten(network.trainable_variables), math.inf, []
        for number, stage in enumerate(stages):
            stage = dataclasses.replace(stage, iterations=chosen[number]) if chosen else stage
            iterations.append(0)
            if stage.iterations or not number:
                trainer = StageTrainer(
                    stage, problem.objective(network, stage.encoder()), x, self.config, observe, error
                )
                monitor.train(stage.name, trainer, math.ceil(stage.iterations / stage.per_epoch))
                if trainer.best_epochs or not number:
                    x, error, found = trainer.best_x, trainer.best_error, factors(trainer.best())
                    iterations[-1] = min(trainer.best_epochs * stage.per_epoch, stage.iterations)
                del trainer
        assign(network, x)
        return Member(network, found, iterations)

    def _biases(self, data: Interactions) -> Factors | None:
        return (
            fit_biases(data, data.stars(self.scale), self.choices["bias_penalties"])
            if self.config.centre
            else None
        )

    def _default_blend(self) -> list[float]:
        share = _OPPOSITE_SHARE if self.config.n_opposite else 0.0
        return [1 - share, share, 0.0]

    def _choose(self, pairs: Interactions, monitor: Monitor) -> None:
        """Train once for each side without the validation ratings, and see what they say."""
        part = self.validation_split(pairs, self.config.validation, self.config.seed)
        if not len(part.test):
            return
        biases, columns = self._biases(part.train), np.zeros((len(part.test), 3))
        for opposite in (False, True)[: 1 + bool(self.config.n_opposite)]:
            within = monitor.within("trial opposite" if opposite else "trial")
            member = self._member(part.train, biases, opposite, self.config.seed, within, part.test)
            self.choices["opposite_iterations" if opposite else "iterations"] = member.iterations
            columns[:, int(opposite)] = member.factors.at(part.test.user, part.test.item)
            del member
        if biases is not None:
            # Each side's weight on what it adds to the biases; the biases take the rest.
            base, prior = biases.at(part.test.user, part.test.item), np.array(self._default_blend()[:2])
            added = (columns[:, :2] - base[:, None]) * (prior > 0)
            firmness = math.sqrt(_PRIOR_RATINGS * np.mean(added**2)) + 1e-6
            wanted = np.append(part.test.stars(self.scale) - base, firmness * prior)
            weights, _ = optimize.nnls(np.vstack([added, firmness * np.eye(2)]), wanted)
            self.choices["blend"] = [*weights.tolist(), 1 - weights.sum().item()]

    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        config, pairs = self.config, data.merged()
        if config.centre and "bias_penalties" not in self.choices:
            self.choices["bias_penalties"] = list(tune_biases(self, pairs))
        if config.validation and "iterations" not in self.choices:
            self._choose(pairs, monitor)
        biases, shares = self._biases(pairs), self.choices.get("blend") or self._default_blend()
        sides = [False] * config.n_members + [True] * (config.n_opposite if shares[1] else 0)
        starts = [config.seed, *seeds(config.seed, len(sides) - 1)]
        parts, weights = ([biases], [shares[2]]) if biases is not None else ([], [])
        for number, (opposite, seed) in enumerate(zip(sides, starts, strict=True)):
            within = monitor.within(f"network {number + 1} of {len(sides)}") if len(sides) > 1 else monitor
            member = self._member(pairs, biases, opposite, seed, within)
            if not number:
                first = member.network
            parts.append(member.factors)
            weights.append(shares[opposite] / sides.count(opposite))
            del member
        factors = Factors.blend(parts, weights)
        if len(sides) > 1:
            factors = factors.principal(_BLEND_RANK)
        return self._arrays(first, factors)

    def _vectors_needed(self, per_restart: int | None) -> int:
        """How many copies of the weights the minimiser and the gradient hold at once."""
        pairs = min(self.config.corrections, per_restart or self.config.corrections)
        return {
            "lbfgs": 2 * pairs + 8,
            "scipy": 4 * self.config.corrections + 26,
            "tfp": 6 * pairs + 20,
            "rprop": 9,
        }[self.config.optimizer]
