"""The best entries of each row."""

import tensorflow as tf

from tfrec.scoring.scorer import FLOOR

_LONG_ROW, _BLOCK = 2**14, 128  # in items


def top_k(values: tf.Tensor, k: tf.Tensor, n_items: int) -> tuple[tf.Tensor, tf.Tensor]:
    """`tf.math.top_k`, ties included. A long row is searched only in the `k` blocks with the best maxima."""
    if n_items < _LONG_ROW:
        return tf.math.top_k(values, k)
    n, n_blocks = tf.shape(values)[0], -(-n_items // _BLOCK)
    padded = tf.pad(values, [[0, 0], [0, -n_items % _BLOCK]], constant_values=FLOOR)
    blocks, count = tf.reshape(padded, [n, n_blocks, _BLOCK]), tf.minimum(k, n_blocks)
    best = tf.sort(tf.math.top_k(tf.reduce_max(blocks, axis=2), count).indices)
    values, places = tf.math.top_k(tf.reshape(tf.gather(blocks, best, batch_dims=1), [n, count * _BLOCK]), k)
    return values, tf.gather(best, places // _BLOCK, batch_dims=1) * _BLOCK + places % _BLOCK
