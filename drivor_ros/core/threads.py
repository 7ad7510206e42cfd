"""How many threads the work is spread over."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache

_SIZES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"
_CAMERAS = 4


def usable_cores(threads: int = 0) -> int:
    """No more than the setting `threads`, nor than `OMP_NUM_THREADS`, where they are given."""
    named = os.environ.get("OMP_NUM_THREADS", "")
    limits = len(os.sched_getaffinity(0)), threads, int(named) if named.isdecimal() else 0
    return min(limit for limit in limits if limit)


@cache
def camera_pool(cores: int) -> ThreadPoolExecutor:
    """The decoders, OpenCV and the encoders all release the interpreter's lock."""
    return ThreadPoolExecutor(min(cores, _CAMERAS), "camera")


def sleep_when_idle() -> None:
    """For a process of our own, before NumPy and torch are imported.

    Their idle threads spin by default, on cores that the rest of a vehicle's stack needs.
    """
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices there are all small


def limit_threads(threads: int) -> None:
    """For a process of our own: this also bounds how many worker processes it starts."""
    if threads:
        os.environ["OMP_NUM_THREADS"] = str(usable_cores(threads))


def use_one_thread() -> None:
    """For a worker process, before the libraries that read these are imported."""
    os.environ.update(dict.fromkeys(_SIZES, "1"))
