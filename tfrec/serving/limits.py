"""What one request may ask. Past these limits it fails before anything large is allocated."""

from collections.abc import Mapping

import tensorflow as tf

ROWS = 10_000
SCORES = 2**27  # rows times the catalogue's items
LISTED = 2**21  # rows times k
# For each list in a row: how long it may be, and how long in all rows together.
WIDTHS = {"history": (10_000, 2**19), "candidates": (200_000, 2**22), "exclude": (200_000, 2**22)}
PAIRS = 2**16  # in a request to `predict`


def _size(tensor: tf.Tensor, axis: int) -> tf.Tensor:
    return tf.shape(tensor, tf.int64)[axis]


def _passed(inputs: Mapping[str, tf.Tensor], checks: Mapping[str, tf.Tensor]) -> dict[str, tf.Tensor]:
    """`inputs`, which nothing can read until each of `checks` holds. Its key is the message if not."""
    asserts = [tf.raw_ops.Assert(condition=holds, data=[message]) for message, holds in checks.items()]
    with tf.control_dependencies(asserts):
        return {name: tf.identity(tensor) for name, tensor in inputs.items()}


def checked_lists(inputs: Mapping[str, tf.Tensor], n_items: int, takes_ratings: bool) -> dict[str, tf.Tensor]:
    """The inputs of a signature that gives lists."""
    n, most_rows = _size(inputs["k"], 0), max(min(ROWS, SCORES // n_items), 1)
    first_dimensions = tf.stack([_size(tensor, 0) for tensor in inputs.values()])
    k = tf.cast(tf.clip_by_value(tf.reduce_max(inputs["k"]), 0, n_items), tf.int64)
    checks = {
        f"all of {', '.join(sorted(inputs))} must have the same first dimension": tf.reduce_all(
            first_dimensions == n
        ),
        f"a request to this model may have at most {most_rows:,} rows": n <= most_rows,
        f"the rows times the largest k may be at most {LISTED:,}": n * k <= LISTED,
    }
    for name, (widest, most) in WIDTHS.items():
        if name in inputs:
            width = _size(inputs[name], 1)
            message = f"{name} may have at most {widest:,} places in a row, and {most:,} in all"
            checks[message] = (width <= widest) & (n * width <= most)
    if takes_ratings and "ratings" in inputs:
        checks["ratings must have the shape of history"] = _size(inputs["ratings"], 1) == _size(
            inputs["history"], 1
        )
    return _passed(inputs, checks)


def checked_pairs(inputs: Mapping[str, tf.Tensor]) -> dict[str, tf.Tensor]:
    """The inputs of `predict`, where one user or one item stands for all rows."""
    users, items = _size(inputs["user"], 0), _size(inputs["item"], 0)
    agree = (users == items) | (users == 1) | (items == 1)
    checks = {
        "user and item must have the same first dimension, or one of them 1": agree,
        f"a request may have at most {PAIRS:,} pairs": tf.maximum(users, items) <= PAIRS,
    }
    return _passed(inputs, checks)
