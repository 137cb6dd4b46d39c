"""A rating matrix to reconstruct, and a network's loss on it as a function of one flat vector."""

import math
from collections.abc import Callable, Sequence

import keras
import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.models.autoencoder.network import Affine, Autoencoder, Decoded, encode, masked_loss
from tfrec.optimizers.base import Objective
from tfrec.scoring.factors import Factors
from tfrec.sparse.matrix import SparseMatrix
from tfrec.training.cluster import Cluster

Encoder = Callable[[Sequence[Affine]], tf.Tensor]
_RATINGS_A_ROW = 50  # what a row costs beside its ratings
_BIAS_PENALTY = 10.0  # on the output biases, where the targets have had biases taken out


class Problem:
    """`inputs` and `targets` have a row for each item (item-based) or user. A worker takes some `rows`."""

    def __init__(
        self,
        inputs: sparse.csr_array,
        targets: sparse.csr_array,
        cluster: Cluster,
        user_based: bool,
        biases: Factors | None,
    ) -> None:
        self.all_inputs, self.cluster, self._user_based, self._biases = inputs, cluster, user_based, biases
        self.bias_penalty = 0.0 if biases is None else _BIAS_PENALTY
        self.shape = targets.shape
        self.rows = cluster.share(targets.indptr + _RATINGS_A_ROW * np.arange(len(targets.indptr)))
        self.targets = SparseMatrix.of(targets[self.rows])
        self.inputs = self.targets if inputs is targets else SparseMatrix.of(inputs[self.rows])

    def plain_encoder(self, affines: Sequence[Affine]) -> tf.Tensor:
        """The codes of the inputs as they are."""
        return encode(self.inputs, affines)

    def objective(self, network: Autoencoder, encoder: Encoder) -> Objective:
        """The loss, with the codes that `encoder` gives. Each point's `extra` is its `Decoded`."""
        variables, cluster = network.trainable_variables, self.cluster

        def evaluate(x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, Decoded]:
            values = _parts(x, variables)
            with (
                tf.GradientTape() as tape,
                keras.StatelessScope(list(zip(variables, values, strict=True))) as scope,
            ):
                values = [scope.get_current_value(variable) for variable in variables]
                tape.watch(values)
                affines, penalty = network.affines()
                error, decoded = masked_loss(encoder(affines), affines[-1], self.targets)
                loss = error + (penalty + self.bias_penalty * tf.nn.l2_loss(affines[-1].bias)) / cluster.size
            gradients = tape.gradient(loss, values, unconnected_gradients="zero")
            loss, gradient = cluster.sum([loss, flatten(gradients)])
            return loss, gradient, decoded

        return Objective(cluster.compile(lambda x: cluster.run(evaluate, x)))

    def factors(self, decoded: Decoded) -> Factors:
        """The predicted ratings."""
        codes = np.zeros((self.shape[0], decoded.codes.shape[1]), np.float32)
        codes[self.rows] = decoded.codes
        decoder, bias = np.asarray(decoded.decoder[:, :-1]), np.asarray(decoded.decoder[:, -1])
        own = Factors(decoder, self.cluster.total(codes), bias, np.zeros(len(codes), np.float32))
        own = own.transposed() if self._user_based else own
        return own if self._biases is None else Factors.blend([own, self._biases], [1, 1])


def flatten(tensors: Sequence[tf.Tensor]) -> tf.Tensor:
    """One vector of all `tensors`."""
    return tf.concat([tf.reshape(tensor, [-1]) for tensor in tensors], axis=0)


def _parts(x: tf.Tensor, variables: Sequence[keras.Variable]) -> list[tf.Tensor]:
    parts = tf.split(x, [math.prod(variable.shape) for variable in variables])
    return [tf.reshape(part, variable.shape) for part, variable in zip(parts, variables, strict=True)]


def assign(network: keras.Model, x: tf.Tensor) -> None:
    """The inverse of `flatten` on the network's variables."""
    for variable, value in zip(
        network.trainable_variables, _parts(x, network.trainable_variables), strict=True
    ):
        variable.assign(value)
