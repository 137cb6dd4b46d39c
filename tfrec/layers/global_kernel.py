"""GLocal-K's global kernel."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfrec.layers.affine import Matrix
from tfrec.layers.seeds import seeds
from tfrec.sparse.factored import FactoredMatrix
from tfrec.sparse.share import Share


@keras.saving.register_keras_serializable("tfrec")
class GlobalKernel(keras.Layer):
    """Pools a whole [items, users] matrix to one convolution kernel, [gk_size, gk_size, 1, 1].

    GK = sum_i mu_i k_i, where mu_i is the mean of item i's row (Han et al., 2021, equations 4 and 5). The
    k_i are the rows of the variable `conv_kernel`. So the number of rows is fixed: in a functional model,
    give `keras.Input` a `batch_size`.

    Args:
        gk_size: The height and width of the kernel.
        dot_scale: Multiplies the kernel, as in the authors' code.
        stddev: The spread of the starting weights.
        seed: The seed of the starting weights. Unset, they follow `keras.utils.set_random_seed`.
        identity: tfrec's own. Add the kernel that leaves a matrix as it is.

    Call arguments:
        inputs: [items, users], as a tensor or a `FactoredMatrix`.
        share: Which rows `inputs` holds, where several workers each have some.

    Example:
        >>> GlobalKernel(gk_size=3)(tf.ones([20, 30])).shape
        TensorShape([3, 3, 1, 1])
    """

    def __init__(
        self,
        gk_size: int = 3,
        dot_scale: float = 1.0,
        stddev: float = 0.1,
        seed: int | None = None,
        identity: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.gk_size, self.dot_scale, self.identity = gk_size, dot_scale, identity
        self.stddev, self.seed = stddev, seed

    def build(self, input_shape: tuple[int, int]) -> None:
        if input_shape[0] is None:
            raise ValueError("GlobalKernel has weights for each row, so it needs a fixed batch_size")
        start = keras.initializers.TruncatedNormal(stddev=self.stddev, seed=seeds(self.seed, 1)[0])
        self.conv_kernel = self.add_weight((input_shape[0], self.gk_size**2), start, name="conv_kernel")

    def call(self, inputs: Matrix, share: Share | None = None) -> tf.Tensor:
        means = inputs.row_means() if isinstance(inputs, FactoredMatrix) else tf.reduce_mean(inputs, axis=1)
        if share is not None:
            means = share.gathered(means)
        kernel = self.dot_scale * tf.linalg.matvec(self.conv_kernel, means, transpose_a=True)
        if self.identity:
            is_centre = np.arange(self.gk_size) == (self.gk_size - 1) // 2
            kernel += np.outer(is_centre, is_centre).ravel()
        return tf.reshape(kernel, [self.gk_size, self.gk_size, 1, 1])

    def get_config(self) -> dict[str, Any]:
        names = ("gk_size", "dot_scale", "stddev", "seed", "identity")
        return super().get_config() | {name: getattr(self, name) for name in names}
