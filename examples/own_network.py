"""`KernelLayer` in a Keras model of one's own, trained by `minimize`: `python examples/own_network.py`."""

import keras
import numpy as np
import tensorflow as tf

import tfrec
from tfrec.layers import KernelLayer


def main() -> None:
    parts = tfrec.load_dataset("demo")
    ratings = tf.constant(parts.train.matrix(parts.train.rating).T.toarray(), tf.float32)  # items x users
    n_users = ratings.shape[1]

    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input([n_users]),
            KernelLayer(64, lambda_2=10),
            keras.layers.Dense(n_users, kernel_regularizer=keras.regularizers.L2(5)),
        ]
    )

    def loss() -> tf.Tensor:
        errors = tf.where(ratings > 0, model(ratings) - ratings, 0)
        return tf.nn.l2_loss(errors) + sum(model.losses)

    result = tfrec.optimizers.minimize(loss, model.trainable_variables, method="lbfgs", maxiter=150)
    predicted = model(ratings).numpy().clip(1, 5)[parts.test.item, parts.test.user]
    print(f"loss {result.losses[0]:.0f} to {result.loss:.0f} in {result.iterations} iterations")
    print(f"test RMSE {np.sqrt(np.mean((predicted - parts.test.rating) ** 2)):.4f}")


if __name__ == "__main__":
    main()
