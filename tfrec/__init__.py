"""GLocal-K, AutoRec, EASE/EASER and Caser on TensorFlow 2 and Keras 3."""

import lazy_loader

# The names are in __init__.pyi. Each is imported on first use, so that `--help` does not wait for TensorFlow.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
