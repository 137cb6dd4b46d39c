"""Keras layers for your own models. They use TensorFlow ops only and survive a `.keras` save."""

from tfrec.layers.global_conv import GlobalConv
from tfrec.layers.global_kernel import GlobalKernel
from tfrec.layers.horizontal_conv import HorizontalConv
from tfrec.layers.kernel_layer import KernelLayer
from tfrec.layers.local_kernel import LocalKernel
from tfrec.layers.vertical_conv import VerticalConv

__all__ = ["GlobalConv", "GlobalKernel", "HorizontalConv", "KernelLayer", "LocalKernel", "VerticalConv"]
