"""A quick start, for a process of our own."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """What is made in here is never searched for garbage.

    torch's import makes very many objects. Searching them slows the start, and each later search
    stalls every thread.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
