"""`minimize`, for anyone's Keras variables, and the full-batch minimisers behind it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
