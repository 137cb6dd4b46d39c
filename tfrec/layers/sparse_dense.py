"""AutoRec's layer."""

from typing import Any

import keras
import tensorflow as tf

from tfrec.layers.affine import Matrix, affine


@keras.saving.register_keras_serializable("tfrec")
class SparseDense(keras.layers.Dense):
    """A dense layer that also takes a sparse rating matrix: activation(x W + b).

    Two of these are AutoRec's h(r) = f(W g(V r + mu) + b) (Sedhain et al., 2015). A call adds
    lambda_2/2 |W|^2, the penalty of that paper's equation 2, to the model's losses.

    Args:
        units: The size of the output.
        activation: Any Keras activation.
        lambda_2: The weight of 1/2 |W|^2.
        **kwargs: The initialisers, name and dtype of `keras.layers.Dense`.

    Call arguments:
        inputs: [rows, n_in], as a tensor, a `tf.SparseTensor` or a `tfrec.layers.SparseMatrix`.
        factored: Return a `FactoredMatrix`, which computes only the entries that are asked of it.

    Example:
        >>> SparseDense(8, "sigmoid", lambda_2=10.0)(tf.ones([2, 30])).shape
        TensorShape([2, 8])
    """

    def __init__(self, units: int, activation: Any = None, lambda_2: float = 0.0, **kwargs: Any) -> None:
        super().__init__(units, activation, **kwargs)
        self.lambda_2 = lambda_2

    def call(self, inputs: Matrix, factored: bool = False) -> Matrix:
        kernel = tf.convert_to_tensor(self.kernel)
        self.add_loss(self.lambda_2 * tf.nn.l2_loss(tf.cast(kernel, self.variable_dtype)))
        return affine(inputs, kernel, self.bias, self.activation, factored)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"lambda_2": self.lambda_2}
