"""A paper's network inside a Keras model that gives ratings on the data's own scale."""

from collections.abc import Sequence
from typing import Any, Self

import keras
import tensorflow as tf

from tfrec.models.autoencoder.network import Autoencoder


@keras.saving.register_keras_serializable("tfrec")
class RescaledNetwork(keras.Model):
    """gain * autoencoder(inputs) + offsets. The offsets hold the biases and the start of the rating scale.

    Args:
        autoencoder: The paper's network, which works in stars.
        gain: The size of a star, times the weight that validation data gave the networks.
        transposed: Whether the autoencoder's rows are this model's columns, as in a mixed blend.

    Call arguments:
        inputs: `[inputs, offsets]`, as `network_inputs` gives them. The first of these alone gives the
            autoencoder's own output.
    """

    def __init__(self, autoencoder: Autoencoder, gain: float, transposed: bool, **kwargs: Any) -> None:
        super().__init__(**{"dtype": "float32"} | kwargs)
        self.autoencoder, self.gain, self.transposed = autoencoder, gain, transposed

    @property
    def stack(self) -> list[keras.Layer]:
        """The autoencoder's layers."""
        return self.autoencoder.stack

    def build(self, input_shape: Any) -> None:
        self.autoencoder.build(input_shape if isinstance(input_shape[1], int) else input_shape[0])

    def call(self, inputs: Sequence[tf.Tensor] | tf.Tensor) -> tf.Tensor:
        if not isinstance(inputs, list | tuple):
            return self.autoencoder(inputs)
        stars = self.autoencoder(inputs[0])
        return self.gain * (tf.transpose(stars) if self.transposed else stars) + inputs[1]

    def get_config(self) -> dict[str, Any]:
        autoencoder = keras.saving.serialize_keras_object(self.autoencoder)
        return {
            "name": self.name,
            "autoencoder": autoencoder,
            "gain": self.gain,
            "transposed": self.transposed,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config | {"autoencoder": keras.saving.deserialize_keras_object(config["autoencoder"])})
