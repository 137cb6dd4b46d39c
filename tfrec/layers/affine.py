"""activation(x W + b), for every form of input and output that the autoencoders' layers have."""

from collections.abc import Callable

import keras
import tensorflow as tf

from tfrec.sparse.factored import FactoredMatrix
from tfrec.sparse.matrix import SparseMatrix

type Matrix = tf.Tensor | SparseMatrix | FactoredMatrix


def affine(
    inputs: Matrix, kernel: tf.Tensor, bias: keras.Variable, activation: Callable, factored: bool
) -> Matrix:
    """With `factored`, the product is left for whoever needs its entries."""
    kernel, bias = tf.convert_to_tensor(kernel), tf.convert_to_tensor(bias)
    if factored:
        return FactoredMatrix(inputs, kernel, bias, activation)
    product = inputs @ kernel if isinstance(inputs, SparseMatrix) else keras.ops.matmul(inputs, kernel)
    return activation(tf.nn.bias_add(product, bias))
