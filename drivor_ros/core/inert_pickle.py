"""Unpickling that runs no code: all but a few named builders become inert stand-ins."""

import pickle
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar


class _Inert:
    """Stands in for any class or function that a pickle names, and does nothing."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __call__(self, *args: Any, **kwargs: Any) -> "_Inert":
        return self

    __setstate__ = __setitem__ = append = extend = add = __call__


class InertUnpickler(pickle.Unpickler):
    allowed: ClassVar[Mapping[str, Callable[..., Any]]] = {}  # by 'module.name'

    def find_class(self, module: str, name: str) -> Any:
        # Each answer is a new object, so that a pickle cannot alter a shared one.
        builder = self.allowed.get(f"{module}.{name}")
        return partial(builder) if builder else type("Inert", (_Inert,), {})
