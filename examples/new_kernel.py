"""A Gaussian local kernel beside the paper's: `python examples/new_kernel.py [DATASET]`."""

import sys

import keras
import tensorflow as tf

import tfrec


@keras.saving.register_keras_serializable("examples")  # a saved model refers to it by this name
def gaussian(u: tf.Tensor, v: tf.Tensor) -> tf.Tensor:
    """exp(-|u_i - v_j|^2), for u [n_in, 1, n_dim] and v [1, n_out, n_dim]."""
    u, v = u[:, 0], v[0]
    # Expanding the square avoids an [n_in, n_out, n_dim] tensor, which takes several times as long.
    norms = tf.reduce_sum(u**2, axis=1)[:, None] + tf.reduce_sum(v**2, axis=1)
    return tf.exp(2 * tf.matmul(u, v, transpose_b=True) - norms)


def main(dataset: str = "ml-100k") -> None:
    parts = tfrec.load_dataset(dataset)
    for name, kernel in (("paper", None), ("gaussian", gaussian)):
        model = tfrec.GLocalK(kernel=kernel).fit(parts.train)
        print(f"{name} kernel: test RMSE {tfrec.evaluate(model, parts.test)['rmse']:.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
