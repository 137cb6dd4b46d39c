"""AutoRec's network."""

from typing import Self

import keras

from tfrec.layers import SparseDense
from tfrec.layers.activations import squashed
from tfrec.layers.affine import Matrix
from tfrec.layers.seeds import seeds
from tfrec.models.autoencoder.network import Autoencoder
from tfrec.models.autorec.config import AutoRecSettings
from tfrec.sparse.share import Share, own_rows


@keras.saving.register_keras_serializable("tfrec")
class AutoRecNetwork(Autoencoder):
    """h(r) = f(W g(V r + mu) + b) for each row r of a rating matrix (Sedhain et al., 2015, equations 1 to 3).

    Args:
        stack: The `SparseDense` layers. The last has a unit for each column.

    Call arguments:
        ratings: The matrix, with 0 for missing, as a tensor or a `tfrec.layers.SparseMatrix`.
        factored: Return a `FactoredMatrix`, which computes only the entries that are asked of it.
        share: The rows to predict, where several workers each have some.

    Example:
        >>> AutoRecNetwork([SparseDense(8, "sigmoid"), SparseDense(30)])(keras.ops.ones([20, 30])).shape
        TensorShape([20, 30])
    """

    @classmethod
    def of(cls, settings: AutoRecSettings, n_columns: int, lamda: float, seed: int) -> Self:
        """The authors' network, not yet built. `lamda` weighs the sum of the squared weights."""
        g = "sigmoid" if settings.hidden_activation == "sigmoid" else "linear"
        f = squashed if settings.output_activation == "sigmoid" else "linear"
        layers = [*((units, g) for units in settings.hidden), (n_columns, f)]
        start, normal = iter(seeds(seed, 2 * len(layers))), keras.initializers.RandomNormal
        stack = [
            SparseDense(
                units,
                activation,
                lambda_2=2 * lamda,
                kernel_initializer=normal(stddev=0.01, seed=next(start)),
                bias_initializer=normal(stddev=0.001, seed=next(start)),
                name=str(number),
                dtype="float32",
            )
            for number, (units, activation) in enumerate(layers)
        ]
        return cls(stack)

    def call(self, ratings: Matrix, factored: bool = False, share: Share | None = None) -> Matrix:
        x = own_rows(ratings, share)
        for layer in self.stack[:-1]:
            x = layer(x)
        return self.stack[-1](x, factored=True) if factored else self.stack[-1](x)
