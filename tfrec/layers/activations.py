"""tfrec's own activations."""

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable("tfrec")
def centred_sigmoid(x: tf.Tensor) -> tf.Tensor:
    """The next layer's bias absorbs the half, so the model is the same, but far better conditioned."""
    return tf.sigmoid(x) - 0.5


@keras.saving.register_keras_serializable("tfrec")
def squashed(scores: tf.Tensor) -> tf.Tensor:
    """A sigmoid that spans the stars, from 1 to 5."""
    return 1 + 4 * tf.sigmoid(scores)
