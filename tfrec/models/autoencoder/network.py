"""The autoencoder of GLocal-K and AutoRec, and its loss on the observed ratings."""

import abc
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tfrec.sparse.matrix import SparseMatrix, sampled


class Affine(NamedTuple):
    """One layer, as activation(x kernel + bias)."""

    kernel: tf.Tensor
    bias: tf.Tensor
    activation: Callable[[tf.Tensor], tf.Tensor]


class Decoded(NamedTuple):
    """The output before its activation is [codes, 1] [rows, h + 1] . decoder [columns, h + 1]."""

    codes: tf.Tensor
    decoder: tf.Tensor


@keras.saving.register_keras_serializable("tfrec")
def centred_sigmoid(x: tf.Tensor) -> tf.Tensor:
    """The next layer's bias absorbs the half, so the model is the same, but far better conditioned."""
    return tf.sigmoid(x) - 0.5


def encode(inputs: tf.Tensor | SparseMatrix, affines: Sequence[Affine]) -> tf.Tensor:
    """Through the hidden layers."""
    for kernel, bias, activation in affines[:-1]:
        inputs = activation(tf.nn.bias_add(inputs @ kernel, bias))
    return inputs


def masked_loss(codes: tf.Tensor, output: Affine, targets: SparseMatrix) -> tuple[tf.Tensor, Decoded]:
    """1/2 |M * (R - prediction)|^2, predicting at the observed entries only."""
    # As the weight of a constant code, the bias needs no pass of its own over the entries.
    decoded = Decoded(codes, tf.transpose(tf.concat([output.kernel, output.bias[None]], 0)))
    predicted = sampled(targets.pattern, tf.pad(codes, [[0, 0], [0, 1]], constant_values=1), decoded.decoder)
    return tf.nn.l2_loss(output.activation(predicted) - targets.values), decoded


class Autoencoder(keras.Model, abc.ABC):
    """Reconstructs the rows of a dense rating matrix, in which 0 is missing."""

    def __init__(self, stack: Sequence[keras.Layer], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.stack = list(stack)

    @abc.abstractmethod
    def affines(self) -> tuple[list[Affine], tf.Tensor]:
        """The layers' weights as they act, and the sum of their penalties."""

    def build(self, input_shape: tuple[int, int]) -> None:
        for layer in self.stack:
            if not layer.built:
                layer.build(input_shape)
            input_shape = layer.compute_output_shape(input_shape)

    def reconstruct(self, ratings: tf.Tensor, affines: Sequence[Affine]) -> tf.Tensor:
        """Every entry's prediction."""
        kernel, bias, activation = affines[-1]
        return activation(encode(ratings, affines) @ kernel + bias)

    def call(self, ratings: tf.Tensor) -> tf.Tensor:
        affines, penalty = self.affines()
        self.add_loss(penalty)
        return self.reconstruct(ratings, affines)

    def named_weights(self) -> dict[str, keras.Variable]:
        """The variables, as `layer/name`."""
        return {f"{layer.name}/{weight.name}": weight for layer in self.stack for weight in layer.weights}

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "stack": keras.saving.serialize_keras_object(list(self.stack))}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Autoencoder:
        return cls(**{name: keras.saving.deserialize_keras_object(value) for name, value in config.items()})
