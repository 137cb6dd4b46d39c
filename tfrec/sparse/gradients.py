"""`tf.custom_gradient`, without its leak."""

import functools
import weakref
from collections.abc import Callable
from typing import Any

import tensorflow as tf


def custom_gradient(function: Callable[..., tuple[tf.Tensor, Callable]]) -> Callable[..., tf.Tensor]:
    """As `tf.custom_gradient`, for a function with one result.

    While it traces, TensorFlow puts each gradient function in a registry that is never emptied, and so keeps
    the graph and its matrices for ever. Here the graph holds that function, and the registry a weak link.
    """

    @functools.wraps(function)
    def forward(*inputs: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        result, gradient = function(*inputs)
        if tf.executing_eagerly():
            return result, gradient
        # Not in one of the graph's collections: those are copied into every function that it calls.
        result.graph.tfrec_gradients = (*getattr(result.graph, "tfrec_gradients", ()), gradient)
        reference: Callable[[], Any] = weakref.ref(gradient)
        return result, lambda upstream: reference()(upstream)

    return tf.custom_gradient(forward)
