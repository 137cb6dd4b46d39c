"""One network of a model: a paper's network and stages, with the recipe's changes to them."""

import abc
import dataclasses
import functools
import math
from typing import Any, NamedTuple, Self

import keras
import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.evaluation.metrics import rating_errors
from tfrec.layers.activations import centred_sigmoid, squashed
from tfrec.models.autoencoder import training
from tfrec.models.autoencoder.loss import Problem, Reconstruction
from tfrec.models.autoencoder.network import Autoencoder
from tfrec.recipes.autoencoder.inputs import matrices, matrix_shape
from tfrec.recipes.autoencoder.selection import Record, SelectiveTrainer
from tfrec.scoring.factors import Factors
from tfrec.training.cluster import Cluster
from tfrec.training.monitor import Monitor

_BIAS_PENALTY = 10.0  # the weight of 1/2 |b|^2 in the output layer, where the targets are centred
# glibc gives arrays of up to 32 MiB a shared heap, which has gaps. That is its own limit, on any setting.
_HEAP_UP_TO, _GAPS = 2**25, 1.7


class TrainedMember(NamedTuple):
    """`iterations` has a number for each stage, and `error` is the RMSE on the validation data."""

    network: Autoencoder
    factors: Factors
    iterations: list[int]
    error: float


@dataclasses.dataclass(frozen=True)
class Member(abc.ABC):
    """A subclass gives its paper's network and stages.

    In the methods, `ratings` has one rating for each pair, and `biases` are what a centred network builds on.
    """

    config: Any

    @abc.abstractmethod
    def paper_network(self, n_columns: int, usual_lambda_2: float) -> Autoencoder:
        """An unbuilt network. `usual_lambda_2` is the weight of 1/2 |W|^2 unless the settings give one."""

    @abc.abstractmethod
    def stages(self) -> list[training.Stage]:
        """How the network is trained."""

    @abc.abstractmethod
    def bytes_needed(self, shape: tuple[int, int], n_ratings: int) -> float:
        """About the memory that training takes, on a matrix of this shape."""

    def changed(self, **changes: Any) -> Self:
        """With other settings."""
        return type(self)(dataclasses.replace(self.config, **changes))

    def new_network(self, ratings: Interactions) -> Any:
        """The network with its starting weights."""
        config, (n_rows, n_columns) = self.config, matrix_shape(self.config, ratings)
        # The penalty that suits a matrix grows with the ratings that a row and a column hold.
        network = self.paper_network(n_columns, 0.3 * len(ratings) / math.sqrt(n_rows * n_columns))
        network.build((n_rows, n_columns * (1 + config.two_channels)))
        *hidden, output = network.stack
        for layer in hidden:
            layer.lambda_2 *= config.lambda_hidden
            if config.centre and layer.activation is keras.activations.sigmoid:
                layer.activation = centred_sigmoid
        if config.centre:
            output.bias.regularizer = keras.regularizers.L2(_BIAS_PENALTY / 2)
        return network

    def problem(self, ratings: Interactions, biases: Factors | None, cluster: Cluster) -> Problem:
        """The matrices that the network learns from."""
        return Problem.of(*matrices(self.config, ratings, biases), cluster)

    def factors(self, problem: Problem, output: Reconstruction, biases: Factors | None) -> Factors:
        """The predicted stars, before any output activation."""
        codes, decoder = problem.all_codes(output), np.asarray(output.decoder)
        own = Factors(decoder[:, :-1].copy(), codes, decoder[:, -1].copy(), np.zeros(len(codes), np.float32))
        own = own.transposed() if self.config.based_on == "user" else own
        return Factors.blend([own, biases], [1, 1]) if self.config.centre and biases is not None else own

    def factors_of(self, network: Autoencoder, ratings: Interactions, biases: Factors | None) -> Factors:
        """`factors`, for a network that was trained elsewhere."""
        problem = self.problem(ratings, biases, Cluster())
        return self.factors(problem, problem.loss(network, {})[1], biases)

    def train(
        self,
        ratings: Interactions,
        biases: Factors | None,
        monitor: Monitor,
        *,
        validation: Interactions | None = None,
        iterations: list[int] | None = None,
    ) -> TrainedMember:
        """With `validation`, a stage stops at its best epoch; else after its `iterations`, if given."""
        problem, network = self.problem(ratings, biases, monitor.cluster), self.new_network(ratings)
        watched = monitor.watch and monitor.watch.rated()
        name, observed = ("test", watched) if validation is None else ("validation", validation)

        def observe(output: Reconstruction) -> dict[str, float]:
            assert observed is not None
            stars = self.factors(problem, output, biases).at(observed.user, observed.item)
            stars = np.asarray(squashed(stars)) if network.stack[-1].activation is squashed else stars
            errors = rating_errors(observed.user, observed.item, stars, observed.stars(ratings.scale))
            return {f"{name}_{metric}": value for metric, value in errors.items() if np.isfinite(value)}

        stages, record = self.stages(), Record()
        if iterations:
            pairs = zip(stages, iterations, strict=True)
            stages = [dataclasses.replace(stage, iterations=count) for stage, count in pairs]
        new_trainer = functools.partial(
            SelectiveTrainer, config=self.config, observe=observe if observed else None, record=record
        )
        output, taken = training.train(network, problem, stages, monitor, new_trainer)
        return TrainedMember(network, self.factors(problem, output, biases), taken, record.error)

    def weight_bytes(self, n_weights: int, iterations_per_restart: int | None, n_more_copies: int) -> float:
        """The memory for the copies of the weights that the minimiser, the gradient and the network hold."""
        corrections = self.config.corrections
        pairs = min(corrections, iterations_per_restart or corrections)
        copies = {"lbfgs": 2 * pairs + 7, "scipy": 4 * corrections + 26, "tfp": 6 * pairs + 20, "rprop": 13}
        size = 4.0 * n_weights
        return size * (copies[self.config.optimizer] + n_more_copies) * (_GAPS if size < _HEAP_UP_TO else 1)
