"""Sparse products with gradients: TensorFlow ops on a GPU, Numba kernels on the CPU."""
