"""Sparse products with gradients: TensorFlow ops on a GPU, Numba kernels on the CPU."""

import lazy_loader

# It imports Numba, which a model that only makes lists does not need.
kernels = lazy_loader.load("tfrec.sparse.kernels", suppress_warning=True)
