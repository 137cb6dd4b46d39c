"""Metrics, and how a model is measured with them."""

CUTOFFS = (5, 10, 20)  # here, so that `--help` need not import NumPy
