"""Caser's network."""

from typing import Any, Self

import keras
import tensorflow as tf

from tfrec.layers import HorizontalConv, VerticalConv
from tfrec.layers.products import Dense
from tfrec.layers.seeds import seeds, uniform
from tfrec.models.caser.config import ACTIVATIONS, CaserSettings


@keras.saving.register_keras_serializable("tfrec")
class CaserNetwork(keras.Model):
    """Scores all items as a user's next, from their last `L` items (Tang and Wang, 2018).

    With E the stack of those items' embeddings (equation 2), o and o~ are the horizontal and vertical
    convolutions of E. Then z = ac_fc(W [o~, o] + b) (equation 9), and the scores are y = W2 [z, P_u] + b2
    (equation 10), where P_u is the user's embedding. Items are numbered from 1, and 0 is padding.

    Args:
        n_users: The number of users.
        n_items: The number of items, without the padding.
        L: The number of items in the input.
        d: The size of the embeddings.
        nv: The number of vertical filters. 0 removes that part.
        nh: The number of horizontal filters of each height. 0 removes that part.
        use_user: Whether the user has an embedding.
        drop: The dropout rate on [o~, o].
        ac_conv: The Keras activation of the horizontal filters.
        ac_fc: The Keras activation of the dense layer.
        seed: The seed of the starting weights. Unset, they follow `keras.utils.set_random_seed`.

    Call arguments:
        inputs: `[users, sequences]`, of shapes [batch] and [batch, L].

    Example:
        >>> CaserNetwork(n_users=9, n_items=20)([tf.constant([3]), tf.constant([[0, 0, 4, 7, 1]])]).shape
        TensorShape([1, 21])
    """

    output_table = "W2"

    def __init__(
        self,
        n_users: int,
        n_items: int,
        L: int = 5,
        d: int = 50,
        nv: int = 4,
        nh: int = 16,
        use_user: bool = True,
        drop: float = 0.5,
        ac_conv: str = "relu",
        ac_fc: str = "relu",
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"dtype": "float32"} | kwargs)
        sizes = {"n_users": n_users, "n_items": n_items, "L": L, "d": d, "nv": nv, "nh": nh}
        options = {"use_user": use_user, "drop": drop, "ac_conv": ac_conv, "ac_fc": ac_fc, "seed": seed}
        self._arguments: dict[str, Any] = sizes | options
        dtype = self.dtype_policy
        start = iter(seeds(seed, 9))

        def table(name: str, rows: int, size: int, deviation: float) -> keras.layers.Embedding:
            normal = keras.initializers.RandomNormal(stddev=deviation, seed=next(start))
            layer = keras.layers.Embedding(rows, size, normal, name=name, dtype=dtype)
            layer.build()
            return layer

        self.L, self.n_features = L, nv * d + nh * L
        width = d * (bool(self.n_features) + use_user)
        self.tables = [table("W2", n_items + 1, width, 1 / width), table("b2", n_items + 1, 1, 0.0)]
        self.convolutions: list[Any] = [
            *([VerticalConv(nv, next(start), name="conv_v", dtype=dtype)] if nv else []),
            *([HorizontalConv(nh, ac_conv, next(start), name="conv_h", dtype=dtype)] if nh else []),
        ]
        if use_user:
            self.tables.append(table("user_embeddings", n_users, d, 1 / d))
        if self.n_features:
            self.tables.append(table("item_embeddings", n_items + 1, d, 1 / d))
            self.dropout = keras.layers.Dropout(drop, seed=next(start), dtype=dtype)
            kernel, bias = (uniform(self.n_features**-0.5, next(start)) for _ in range(2))
            self.fc1 = Dense(
                d, ac_fc, kernel_initializer=kernel, bias_initializer=bias, name="fc1", dtype=dtype
            )
            self.fc1.build((None, self.n_features))
        for layer in self.convolutions:
            layer.build((None, L, d))
        self.built = True

    @classmethod
    def of(cls, settings: CaserSettings, n_users: int, n_items: int, seed: int = 0) -> Self:
        """An untrained network with these settings."""
        sizes = {name: getattr(settings, name) for name in ("L", "d", "nv", "nh", "use_user", "drop")}
        ac_conv, ac_fc = ACTIVATIONS[settings.ac_conv], ACTIVATIONS[settings.ac_fc]
        return cls(n_users, n_items, **sizes, ac_conv=ac_conv, ac_fc=ac_fc, seed=seed)

    def table_weights(self) -> dict[str, keras.Variable]:
        """The variables that are looked up by row."""
        return {layer.name: layer.weights[0] for layer in self.tables}

    def dense_weights(self) -> dict[str, keras.Variable]:
        """The other variables, as `layer/name`."""
        layers = [*self.convolutions, self.fc1] if self.n_features else []
        return {f"{layer.name}/{weight.name}": weight for layer in layers for weight in layer.weights}

    def named_weights(self) -> dict[str, keras.Variable]:
        """All variables."""
        return self.table_weights() | self.dense_weights()

    def query(
        self, rows: dict[str, tf.Tensor], keep: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        """[z, user embedding], from the looked-up rows of the embeddings. `keep` is a ready dropout mask."""
        parts = [rows["user_embeddings"]] if "user_embeddings" in rows else []
        if self.n_features:
            outputs = [layer(rows["item_embeddings"], training=training) for layer in self.convolutions]
            features = tf.concat(outputs, axis=1)
            features = self.dropout(features, training=training) if keep is None else features * keep
            parts.insert(0, self.fc1(features, training=training))
        return tf.concat(parts, axis=1)

    def query_after(self, sequences: tf.Tensor, rows: dict[str, tf.Tensor]) -> tf.Tensor:
        """`query`, for scoring. Padding has an embedding as any item does, so `rows` say everything."""
        return self.query(rows)

    def call(self, inputs: list[tf.Tensor], training: bool = False) -> tf.Tensor:
        ids = dict(zip(("user_embeddings", "item_embeddings"), inputs, strict=True))
        query = self.query({t.name: t(ids[t.name]) for t in self.tables if t.name in ids}, training=training)
        tables = self.table_weights()
        return tf.matmul(query, tables["W2"], transpose_b=True) + tables["b2"][:, 0]

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, **self._arguments}
