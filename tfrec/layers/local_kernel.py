"""The local kernel of GLocal-K, from SparseFC (Muller, Martel and Indiveri, ICML 2018)."""

from collections.abc import Callable, Sequence

import keras
import tensorflow as tf

from tfrec.errors import InputError

type Kernel = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


@keras.saving.register_keras_serializable("tfrec")
def local_kernel(u: tf.Tensor, v: tf.Tensor) -> tf.Tensor:
    """K_ij = max(0, 1 - |u_i - v_j|^2) for u [n_in, 1, n_dim] and v [1, n_out, n_dim]."""
    u, v = tf.squeeze(u, 1), tf.squeeze(v, 0)
    u_norm, v_norm = (tf.reduce_sum(tf.square(side), axis=1, keepdims=True) for side in (u, v))
    # 1 - |u - v|^2 = [2u, 1 - |u|^2, -1] . [v, 1, |v|^2]: no [n_in, n_out, n_dim] tensor, no NaN at u = v.
    left = tf.concat([2 * u, 1 - u_norm, -tf.ones_like(u_norm)], axis=1)
    right = tf.concat([v, tf.ones_like(v_norm), v_norm], axis=1)
    return tf.nn.relu(tf.matmul(left, right, transpose_b=True))


def kernel_name(kernel: Kernel) -> str:
    """The name by which a saved model refers to `kernel`, which must be in Keras's registry."""
    name = keras.saving.get_registered_name(kernel) if hasattr(kernel, "__name__") else None
    if name is None or keras.saving.get_registered_object(name) is None:
        raise InputError(
            f"a saved model holds no code, so it can only name the kernel {name or kernel}. "
            "Make it a function under @keras.saving.register_keras_serializable()."
        )
    return name


def named_kernel(name: str) -> Kernel:
    """The inverse of `kernel_name`. It imports nothing."""
    kernel = keras.saving.get_registered_object(name)
    if kernel is None:
        raise InputError(f"Keras's registry has no kernel {name!r}; import the module that registers it")
    return kernel


@keras.saving.register_keras_serializable("tfrec")
class LocalKernel(keras.Layer):
    """K_ij = max(0, 1 - |u_i - v_j|^2) (Han et al., 2021, equation 2).

    It says how near two units' positions are: 1 at the same place, and 0 from a distance of 1.

    Args:
        **kwargs: The name and dtype of `keras.Layer`.

    Call arguments:
        inputs: `[u, v]`, of shapes [n_in, 1, n_dim] and [1, n_out, n_dim].

    Example:
        >>> LocalKernel()([tf.zeros([4, 1, 5]), tf.zeros([1, 3, 5])]).shape
        TensorShape([4, 3])
    """

    def call(self, inputs: Sequence[tf.Tensor]) -> tf.Tensor:
        return local_kernel(*inputs)
