"""The causal network: tfrec's own arrangement of Caser's convolutions."""

from typing import Any

import keras
import tensorflow as tf

from tfrec.layers import CausalVerticalConv, HorizontalConv, Successors
from tfrec.layers.products import Dense
from tfrec.layers.seeds import seeds, uniform


@keras.saving.register_keras_serializable("tfrec")
class CausalCaserNetwork(keras.Model):
    """Scores all items as the next, from a history's last `window` items. It is tfrec's own, not the paper's.

    With E the normalised embeddings of those items, v is their vertical convolution, and h the horizontal
    convolution of the last `L`. Then [a, g] = W1 [v, h] + c1 and z = normalised(W3 (a * silu(g)) + c3 + v_2),
    where v_2 is the second filter's sum. The scores are y = Q z + b2, where Q is the same embedding table,
    plus what `Successors` adds for the last `L` items. Users have no weights. Items are numbered from 1, and
    0 is padding.

    Args:
        n_items: The number of items, without the padding.
        window: The number of items in the input.
        L: The number of items that the horizontal filters cover, at most `window`.
        d: The size of the embeddings.
        nv: The number of vertical filters. 0 removes that part.
        nh: The number of horizontal filters of each height. 0 removes that part.
        drop: The dropout rate on E and on [v, h].
        seed: The seed of the starting weights. Unset, they follow `keras.utils.set_random_seed`.
        n_successors: The entries that `successors` holds for each item. 0 removes that part.

    Call arguments:
        inputs: Sequences [batch, window], oldest item first and padded on the left.

    Example:
        >>> CausalCaserNetwork(n_items=20, window=5)(tf.constant([[0, 0, 4, 7, 1]])).shape
        TensorShape([1, 21])
    """

    output_table = "item_embeddings"

    def __init__(
        self,
        n_items: int,
        window: int = 48,
        L: int = 3,
        d: int = 96,
        nv: int = 4,
        nh: int = 16,
        drop: float = 0.2,
        seed: int | None = None,
        n_successors: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"dtype": "float32"} | kwargs)
        sizes = {"n_items": n_items, "window": window, "L": L, "d": d, "nv": nv, "nh": nh}
        self._arguments: dict[str, Any] = sizes | {"drop": drop, "seed": seed, "n_successors": n_successors}
        self.window, self.L, self.d, self.nv, self.n_features = window, L, d, nv, nv * d + nh * L
        dtype, start = self.dtype_policy, iter(seeds(seed, 5))

        def built(layer: keras.Layer, *shape: int) -> keras.Layer:
            layer.build((None, *shape))
            return layer

        def dense(name: str, n_in: int, n_out: int) -> keras.Layer:
            kernel = uniform(n_in**-0.5, next(start))
            return built(Dense(n_out, kernel_initializer=kernel, name=name, dtype=dtype), n_in)

        def norm(name: str, center: bool) -> keras.Layer:
            return built(keras.layers.LayerNormalization(-1, 1e-8, center, name=name, dtype=dtype), d)

        normal = keras.initializers.RandomNormal(stddev=0.02, seed=next(start))
        self.embeddings = built(keras.layers.Embedding(n_items + 1, d, normal, dtype=dtype))
        self.b2 = self.add_weight((n_items + 1, 1), "zeros", name="b2")
        self.norm_in, self.norm_out = norm("norm_in", center=False), norm("norm_out", center=True)
        self.dropout = keras.layers.Dropout(drop, seed=next(start), dtype=dtype)
        self.conv_v = built(CausalVerticalConv(nv, window, name="conv_v", dtype=dtype)) if nv else None
        horizontal = HorizontalConv(nh, seed=next(start), name="conv_h", dtype=dtype)
        self.conv_h = built(horizontal, L, d) if nh else None
        self.fc1, self.fc2 = dense("fc1", self.n_features, 2 * d), dense("fc2", d, d)
        self.successors = Successors(n_items + 1, n_successors, dtype=dtype) if n_successors else None
        self.built = True

    def table_weights(self) -> dict[str, keras.Variable]:
        """The variables that are looked up by row."""
        return {"item_embeddings": self.embeddings.weights[0], "b2": self.b2}

    def dense_weights(self) -> dict[str, keras.Variable]:
        """The other variables, as `layer/name`."""
        layers = [self.norm_in, self.conv_v, self.conv_h, self.fc1, self.fc2, self.norm_out]
        return {f"{layer.name}/{one.name}": one for layer in layers if layer for one in layer.weights}

    def named_weights(self) -> dict[str, keras.Variable]:
        """All variables that are trained."""
        return self.table_weights() | self.dense_weights()

    def _last_items(self, embeddings: tf.Tensor, depths: tf.Tensor) -> tf.Tensor:
        """[batch * n, L, d]: the horizontal filters' input at each position, with zeros before a history."""
        n, last = depths.shape[1], self.window - 1
        lagged = [
            embeddings[:, last - lag : last - lag + n] * tf.cast(depths > lag, embeddings.dtype)[..., None]
            for lag in reversed(range(self.L))
        ]
        return tf.reshape(tf.concat(lagged, axis=2), [-1, self.L, self.d])

    def queries(
        self,
        embeddings: tf.Tensor,
        depths: tf.Tensor,
        keep: dict[str, tf.Tensor] | None = None,
        training: bool = False,
    ) -> tf.Tensor:
        """z [batch * n, d] at each of the last n positions, from the inputs of `CausalVerticalConv`.

        `keep` has ready dropout masks for the embeddings and for the features.
        """

        def dropped(values: tf.Tensor, name: str) -> tf.Tensor:
            return values * keep[name] if keep else self.dropout(values, training=training)

        normalised = tf.reshape(
            self.norm_in(tf.reshape(embeddings, [-1, self.d])), [-1, *embeddings.shape[1:]]
        )
        embeddings, features, shortcut = dropped(normalised, "input_masks"), [], 0.0
        if self.conv_v:
            sums = tf.reshape(self.conv_v([embeddings, depths], training=training), [-1, self.nv * self.d])
            features, shortcut = [sums], sums[:, : 2 * self.d][:, -self.d :]
        if self.conv_h:
            features.append(self.conv_h(self._last_items(embeddings, depths), training=training))
        hidden = self.fc1(dropped(tf.concat(features, axis=1), "feature_masks"), training=training)
        values, gates = tf.split(hidden, 2, axis=1)
        return self.norm_out(self.fc2(values * gates * tf.sigmoid(gates), training=training) + shortcut)

    def query_after(
        self, sequences: tf.Tensor, rows: dict[str, tf.Tensor], training: bool = False
    ) -> tf.Tensor:
        """z at the end of `sequences`, from the looked-up rows of their embeddings."""
        depths = tf.reduce_sum(tf.cast(sequences > 0, tf.int32), axis=1, keepdims=True)
        return self.queries(rows["item_embeddings"], depths, training=training)

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        query = self.query_after(inputs, {"item_embeddings": self.embeddings(inputs)}, training)
        scores = tf.matmul(query, self.embeddings.embeddings, transpose_b=True) + self.b2[:, 0]
        return self.successors([scores, inputs[:, -self.L :]]) if self.successors else scores

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, **self._arguments}
