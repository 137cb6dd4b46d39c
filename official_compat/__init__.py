"""The names and weight files of the authors' own code."""

from official_compat.notebook import global_conv, global_kernel, kernel_layer, local_kernel, scope
from official_compat.optimizer import ScipyOptimizerInterface
from official_compat.weights import import_caser, import_glocalk

__all__ = [
    "ScipyOptimizerInterface",
    "global_conv",
    "global_kernel",
    "import_caser",
    "import_glocalk",
    "kernel_layer",
    "local_kernel",
    "scope",
]
