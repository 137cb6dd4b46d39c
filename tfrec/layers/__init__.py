"""Keras layers for your own models. On dense input they use TensorFlow ops only. They survive a save."""

from tfrec.layers import activations as activations  # registers them with Keras
from tfrec.layers.causal_vertical_conv import CausalVerticalConv
from tfrec.layers.global_conv import GlobalConv
from tfrec.layers.global_kernel import GlobalKernel
from tfrec.layers.horizontal_conv import HorizontalConv
from tfrec.layers.kernel_layer import KernelLayer
from tfrec.layers.local_kernel import LocalKernel
from tfrec.layers.sparse_dense import SparseDense
from tfrec.layers.successors import Successors
from tfrec.layers.vertical_conv import VerticalConv
from tfrec.sparse.matrix import SparseMatrix as SparseMatrix

__all__ = [
    "CausalVerticalConv",
    "GlobalConv",
    "GlobalKernel",
    "HorizontalConv",
    "KernelLayer",
    "LocalKernel",
    "SparseDense",
    "Successors",
    "VerticalConv",
]
