"""AutoRec's network: h(r) = f(W g(V r + mu) + b)."""

import keras
import tensorflow as tf

from tfrec.models.autoencoder.network import Affine, Autoencoder


@keras.saving.register_keras_serializable("tfrec")
class AutoRecNetwork(Autoencoder):
    """A stack of `keras.layers.Dense`, each with a `kernel_regularizer`."""

    def affines(self) -> tuple[list[Affine], tf.Tensor]:
        affines = [Affine(layer.kernel.value, layer.bias.value, layer.activation) for layer in self.stack]
        strengths = [layer.kernel_regularizer.l2 for layer in self.stack]
        # l2_loss is half the sum of squares, in one pass.
        penalties = [
            2 * l2 * tf.nn.l2_loss(affine.kernel) for l2, affine in zip(strengths, affines, strict=True)
        ]
        return affines, tf.add_n(penalties)

    def call(self, ratings: tf.Tensor) -> tf.Tensor:
        # Keras collects the layers' regularisers itself.
        return self.reconstruct(ratings, self.affines()[0])
