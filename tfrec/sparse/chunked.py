"""The sparse products in TensorFlow ops, for a GPU. They take the entries a chunk at a time, in row order.

`tf.sparse.sparse_dense_matmul` would not do: on a GPU it refuses more than 2^31 products, and its atomic
additions give other last digits in each run.
"""

import tensorflow as tf

_FLOATS_A_CHUNK = 2**26


def _in_chunks(width: int, *columns: tf.Tensor) -> list[tf.Tensor]:
    """Each of `columns` as [chunks, size], with zeros before its first entry."""
    n_entries = columns[0].shape[0]
    n_chunks = max(-(-n_entries // max(_FLOATS_A_CHUNK // width, 1)), 1)
    size = -(-n_entries // n_chunks)
    padding = [[n_chunks * size - n_entries, 0]]
    return [tf.reshape(tf.pad(column, padding), [n_chunks, size]) for column in columns]


def multiply(
    rows: tf.Tensor, columns: tf.Tensor, values: tf.Tensor, dense: tf.Tensor, n_rows: int
) -> tf.Tensor:
    """The matrix with `values` at (`rows`, `columns`), times `dense`."""

    def add(total: tf.Tensor, chunk: list[tf.Tensor]) -> tf.Tensor:
        rows, columns, values = chunk
        terms = values[:, None] * tf.gather(dense, columns)
        order = tf.range(rows.shape[0], dtype=tf.int64)
        # Unlike the other segment sums, this one adds in a fixed order on a GPU.
        sums = tf.sparse.segment_sum(terms, order, rows, num_segments=n_rows)
        return total + tf.ensure_shape(sums, total.shape)

    chunks = _in_chunks(dense.shape[1], rows, columns, values)
    return tf.foldl(add, chunks, tf.zeros([n_rows, dense.shape[1]]), parallel_iterations=1)


def sample(rows: tf.Tensor, columns: tf.Tensor, left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """`left @ right.T` at (`rows`, `columns`)."""
    products = tf.map_fn(
        lambda at: tf.reduce_sum(tf.gather(left, at[0]) * tf.gather(right, at[1]), axis=1),
        _in_chunks(left.shape[1], rows, columns),
        fn_output_signature=tf.float32,
        parallel_iterations=1,
    )
    products = tf.reshape(products, [-1])
    return products[products.shape[0] - rows.shape[0] :]
