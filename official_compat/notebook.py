"""The GLocal-K notebook's four functions, over `tfrec.layers`."""

import contextvars
from collections.abc import Callable
from typing import Any, Self

import tensorflow as tf

from tfrec.errors import InputError
from tfrec.layers import GlobalKernel, KernelLayer
from tfrec.layers.global_conv import global_conv
from tfrec.layers.local_kernel import local_kernel
from tfrec.layers.seeds import seeds

__all__ = ["global_conv", "global_kernel", "kernel_layer", "local_kernel", "scope"]

_OPEN: contextvars.ContextVar[tuple[scope, ...]] = contextvars.ContextVar("scopes", default=())


class scope:
    """Owns the named variables. Calls inside `with` that give the same name share them.

    Keep the object, and enter it again, to go on with the same weights.
    """

    def __init__(self, seed: int | None = None) -> None:
        self._seed = seed
        self._layers: dict[str, Any] = {}

    def __enter__(self) -> Self:
        _OPEN.set((*_OPEN.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _OPEN.set(_OPEN.get()[:-1])

    @property
    def variables(self) -> dict[str, tf.Variable]:
        """By the notebook's names: `0/W`, `out/b`, `conv_kernel`."""
        return {
            weight.name
            if isinstance(layer, GlobalKernel)
            else f"{name}/{weight.name}".lstrip("/"): weight.value
            for name, layer in self._layers.items()
            for weight in layer.weights
        }

    @property
    def trainable_variables(self) -> list[tf.Variable]:
        """The same, as a list."""
        return list(self.variables.values())

    def layer(self, name: str, create: Callable[[int | None], Any], shape: tf.TensorShape) -> Any:
        """The layer called `name`, which is `create(seed)` the first time."""
        if name not in self._layers:
            with tf.init_scope():
                layer = create(seeds(self._seed, len(self._layers) + 1)[-1])
                layer.build(tuple(shape))
            self._layers[name] = layer
        return self._layers[name]


def _current() -> scope:
    if not _OPEN.get():
        raise InputError("this function makes variables, so call it inside `with official_compat.scope():`")
    return _OPEN.get()[-1]


def _require_shape(name: str, found: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if found != wanted:
        raise InputError(f"{name!r} was made with the sizes {found}, not {wanted}; use another name or scope")


def kernel_layer(
    x: tf.Tensor,
    n_hid: int = 500,
    n_dim: int = 5,
    activation: Callable[[tf.Tensor], tf.Tensor] = tf.nn.sigmoid,
    lambda_s: float = 0.006,
    lambda_2: float = 20.0,
    name: str = "",
) -> tuple[tf.Tensor, tf.Tensor]:
    """activation(x (W * K) + b), and the layer's penalty."""
    x = tf.cast(x, tf.float32)
    layer = _current().layer(
        name, lambda seed: KernelLayer(n_hid, n_dim, seed=seed, dtype="float32"), x.shape
    )
    _require_shape(name, (*layer.W.shape, layer.n_dim), (x.shape[1], n_hid, n_dim))
    layer.activation, layer.lambda_s, layer.lambda_2 = activation, lambda_s, lambda_2
    return layer(x), layer.losses[-1]


def global_kernel(input: tf.Tensor, gk_size: int, dot_scale: float) -> tf.Tensor:
    """The [gk_size, gk_size, 1, 1] kernel pooled from `input`."""
    layer = _current().layer(
        "/conv_kernel", lambda seed: GlobalKernel(gk_size, seed=seed, dtype="float32"), input.shape
    )
    _require_shape("conv_kernel", tuple(layer.conv_kernel.shape), (input.shape[0], gk_size**2))
    return layer(input) * dot_scale
