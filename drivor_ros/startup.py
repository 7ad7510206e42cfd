"""A quick start, for a process of our own."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """What is made in here is never searched for garbage.

    torch's import makes a million objects. Searching them slows the start, and later stalls every
    thread for a tenth of a second at a time.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
