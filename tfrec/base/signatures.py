"""A model's constructor takes the fields of its config, which are declared only there."""

import inspect
from collections.abc import Callable
from typing import Any, Concatenate


def takes[**Fields](
    config_class: Callable[Fields, Any],
) -> Callable[[Callable[..., None]], Callable[Concatenate[Any, Fields], None]]:
    """Give an `__init__(self, **settings)` the signature of `config_class`, for editors and for `help`."""

    def decorate(init: Any) -> Any:
        own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        fields = inspect.signature(config_class).parameters.values()
        init.__signature__ = inspect.Signature([own, *fields], return_annotation=None)
        return init

    return decorate
