"""AutoRec: reconstruct each item's (or user's) ratings from themselves."""

import itertools
from typing import Any

import keras

from tfrec.data.interactions import Interactions
from tfrec.layers.seeds import seeds
from tfrec.models.autoencoder.model import AutoencoderModel
from tfrec.models.autoencoder.network import centred_sigmoid
from tfrec.models.autoencoder.problem import Problem
from tfrec.models.autoencoder.trainer import Stage
from tfrec.models.autorec.config import AutoRecConfig
from tfrec.models.autorec.network import AutoRecNetwork
from tfrec.scoring.factors import squashed


class AutoRec(AutoencoderModel):
    """Predicts ratings. Settings: `AutoRecConfig`."""

    config_class = AutoRecConfig
    config: AutoRecConfig

    @property
    def squashes(self) -> bool:  # type: ignore[override]
        return self.config.output_activation == "sigmoid"

    def new_network(self, shape: tuple[int, int], n_ratings: int) -> AutoRecNetwork:
        config, normal = self.config, keras.initializers.RandomNormal
        lamda = self.penalty(config.lamda and 2 * config.lamda, shape, n_ratings) / 2
        sigmoid = centred_sigmoid if config.centre else "sigmoid"
        hidden = sigmoid if config.hidden_activation == "sigmoid" else "linear"
        layers = [
            *((units, hidden, lamda * config.lambda_hidden) for units in config.hidden),
            (shape[1], squashed if self.squashes else "linear", lamda),
        ]
        start = iter(seeds(config.seed, 2 * len(layers)))
        return AutoRecNetwork(
            [
                keras.layers.Dense(
                    units,
                    activation,
                    kernel_initializer=normal(stddev=0.01, seed=next(start)),
                    bias_initializer=normal(stddev=0.001, seed=next(start)),
                    kernel_regularizer=keras.regularizers.L2(strength),
                    name=str(number),
                )
                for number, (units, activation, strength) in enumerate(layers)
            ]
        )

    def stages(self, network: AutoRecNetwork, problem: Problem) -> list[Stage]:
        return [
            Stage("training", self.config.max_iter, self.config.epoch_iter, lambda: problem.plain_encoder)
        ]

    def portrait(self) -> dict[str, Any]:
        return {
            f"layer {layer.name}: weights (first 60 x 60)": layer.kernel.numpy()[:60, :60]
            for layer in self.network.stack
        }

    def network_bytes(self, shape: tuple[int, int], n_ratings: int) -> float:
        config, width = self.config, shape[1]
        sizes = [width * (1 + config.two_channels), *config.hidden, width]
        weights = sum(a * b for a, b in itertools.pairwise(sizes))
        activations = 6 * sum(config.hidden) * max(shape)
        return 4 * (weights * self._vectors_needed(None) + activations) + 120 * n_ratings + 2e8

    def memory_advice(self, data: Interactions, free: float) -> str:
        units = self._largest_fitting("hidden", max(self.config.hidden), data, free)
        return f"--hidden={units} would fit" if units else "use less data"
