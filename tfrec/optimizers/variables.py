"""A list of variables as the one flat vector that a minimiser moves."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from tfrec.errors import InputError

type Variables = Sequence[keras.Variable | tf.Variable]


def flatten(tensors: Sequence[Any]) -> tf.Tensor:
    """One float32 vector of all `tensors`."""
    return tf.concat([tf.cast(tf.reshape(tensor, [-1]), tf.float32) for tensor in tensors], axis=0)


def assign(variables: Variables, x: tf.Tensor) -> None:
    """The inverse of `flatten`."""
    parts = tf.split(x, [math.prod(variable.shape) for variable in variables])
    for variable, part in zip(variables, parts, strict=True):
        variable.assign(tf.cast(tf.reshape(part, variable.shape), variable.dtype))


def loss_and_gradient(
    loss_fn: Callable[[], tuple[tf.Tensor, Any]], variables: Variables, x: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, Any]:
    """With the variables set to `x`: the loss, its flat gradient, and whatever else `loss_fn` returns."""
    assign(variables, x)
    sources = [variable.value if isinstance(variable, keras.Variable) else variable for variable in variables]
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(sources)
        loss, extra = loss_fn()
        if not tf.is_tensor(loss) or loss.shape.num_elements() not in (1, None):
            raise InputError(f"the loss must be a tensor of one number, not {loss!r}; sum or average it")
    gradients = tape.gradient(loss, sources)
    if all(gradient is None for gradient in gradients):
        raise InputError("the loss does not depend on these variables; call the model inside the function")
    pairs = zip(gradients, sources, strict=True)
    dense = [tf.zeros_like(source) if gradient is None else gradient for gradient, source in pairs]
    return tf.cast(tf.reshape(loss, []), tf.float32), flatten(dense), extra
