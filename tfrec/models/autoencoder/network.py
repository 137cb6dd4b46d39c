"""A stack of layers that reconstructs the rows of a rating matrix."""

from collections.abc import Sequence
from typing import Any, Self

import keras


class Autoencoder(keras.Model):
    """The last layer of `stack` has a unit for each column of the matrix, in which 0 is missing."""

    def __init__(self, stack: Sequence[keras.Layer], **kwargs: Any) -> None:
        super().__init__(**{"dtype": "float32"} | kwargs)
        self.stack = list(stack)

    def build(self, input_shape: tuple[int, int]) -> None:
        for layer in self.stack:
            if not layer.built:
                layer.build(input_shape)
            input_shape = layer.compute_output_shape(input_shape)

    def named_weights(self) -> dict[str, keras.Variable]:
        """The variables, as `layer/name`."""
        return {f"{layer.name}/{weight.name}": weight for layer in self.stack for weight in layer.weights}

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "stack": keras.saving.serialize_keras_object(list(self.stack))}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{name: keras.saving.deserialize_keras_object(value) for name, value in config.items()})
