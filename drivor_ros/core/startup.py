"""A quick start, for a process of our own."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """What is imported in here is never searched for garbage.

    torch's import makes very many objects. Searching them slows the start, and each later search
    stalls every thread.
    """
    modules = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:  # else it would keep the garbage of a long run for ever
            gc.freeze()
        gc.enable()
