"""Caser's network."""

from typing import Any

import keras
import tensorflow as tf

from tfrec.layers import HorizontalConv, VerticalConv
from tfrec.layers.seeds import seeds, uniform


@keras.saving.register_keras_serializable("tfrec")
class CaserNetwork(keras.Model):
    """From `[users [batch], sequences [batch, L]]` to the scores of all items, [batch, n_items + 1].

    Items are numbered from 1, and 0 is padding.
    """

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
        super().__init__(**kwargs)
        self._arguments: dict[str, Any] = {
            "n_users": n_users,
            "n_items": n_items,
            "L": L,
            "d": d,
            "nv": nv,
            "nh": nh,
        }
        self._arguments |= {
            "use_user": use_user,
            "drop": drop,
            "ac_conv": ac_conv,
            "ac_fc": ac_fc,
            "seed": seed,
        }
        start = iter(seeds(seed, 9))

        def table(name: str, rows: int, size: int, deviation: float) -> keras.layers.Embedding:
            normal = keras.initializers.RandomNormal(stddev=deviation, seed=next(start))
            layer = keras.layers.Embedding(rows, size, normal, name=name)
            layer.build()
            return layer

        self.L, self.n_features = L, nv * d + nh * L
        width = d * (bool(self.n_features) + use_user)
        self.tables = [table("W2", n_items + 1, width, 1 / width), table("b2", n_items + 1, 1, 0.0)]
        self.convolutions: list[Any] = [
            *([VerticalConv(nv, next(start), name="conv_v")] if nv else []),
            *([HorizontalConv(nh, ac_conv, next(start), name="conv_h")] if nh else []),
        ]
        if use_user:
            self.tables.append(table("user_embeddings", n_users, d, 1 / d))
        if self.n_features:
            self.tables.append(table("item_embeddings", n_items + 1, d, 1 / d))
            self.dropout = keras.layers.Dropout(drop, seed=next(start))
            kernel, bias = (uniform(self.n_features**-0.5, next(start)) for _ in range(2))
            self.fc1 = keras.layers.Dense(
                d, ac_fc, kernel_initializer=kernel, bias_initializer=bias, name="fc1"
            )
            self.fc1.build((None, self.n_features))
        for layer in self.convolutions:
            layer.build((None, L, d))
        self.built = True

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
            features = tf.concat([layer(rows["item_embeddings"]) for layer in self.convolutions], axis=1)
            parts.insert(
                0, self.fc1(self.dropout(features, training=training) if keep is None else features * keep)
            )
        return tf.concat(parts, axis=1)

    def call(self, inputs: list[tf.Tensor], training: bool = False) -> tf.Tensor:
        ids = dict(zip(("user_embeddings", "item_embeddings"), inputs, strict=True))
        query = self.query({t.name: t(ids[t.name]) for t in self.tables if t.name in ids}, training=training)
        tables = self.table_weights()
        return tf.matmul(query, tables["W2"], transpose_b=True) + tables["b2"][:, 0]

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, **self._arguments}
