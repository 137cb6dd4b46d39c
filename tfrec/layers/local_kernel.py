"""The local kernel of GLocal-K, from SparseFC (Muller, Martel and Indiveri, ICML 2018)."""

from collections.abc import Sequence

import keras
import tensorflow as tf


def local_kernel(u: tf.Tensor, v: tf.Tensor) -> tf.Tensor:
    """K_ij = max(0, 1 - |u_i - v_j|^2) for u [n_in, 1, n_dim] and v [1, n_out, n_dim]."""
    u, v = tf.squeeze(u, 1), tf.squeeze(v, 0)
    u_norm, v_norm = (tf.reduce_sum(tf.square(side), axis=1, keepdims=True) for side in (u, v))
    # 1 - |u - v|^2 = [2u, 1 - |u|^2, -1] . [v, 1, |v|^2]: no [n_in, n_out, n_dim] tensor, no NaN at u = v.
    left = tf.concat([2 * u, 1 - u_norm, -tf.ones_like(u_norm)], axis=1)
    right = tf.concat([v, tf.ones_like(v_norm), v_norm], axis=1)
    return tf.nn.relu(tf.matmul(left, right, transpose_b=True))


@keras.saving.register_keras_serializable("tfrec")
class LocalKernel(keras.Layer):
    """How near each input unit's position is to each output unit's: 1 at the same place, 0 from distance 1.

    Takes `[u, v]` of shapes [n_in, 1, n_dim] and [1, n_out, n_dim], and gives [n_in, n_out].

    >>> LocalKernel()([tf.zeros([4, 1, 5]), tf.zeros([1, 3, 5])]).shape
    TensorShape([4, 3])
    """

    def call(self, inputs: Sequence[tf.Tensor]) -> tf.Tensor:
        return local_kernel(*inputs)
