"""Metrics, and how a model is measured with them."""

# These are here so that `--help` need not import NumPy.
CUTOFFS = (5, 10, 20)
MOST_SCORES, SAMPLED_USERS = 2 * 10**10, 5000  # above that many scores, the lists of a sample are measured
