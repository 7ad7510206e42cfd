"""Processes that a demo or benchmark starts, and always ends."""

import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def python_module(*words: object, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    child = subprocess.Popen([sys.executable, "-P", "-m", *map(str, words)], **options)
    try:
        yield child
    finally:
        child.send_signal(signal.SIGINT)
        try:
            with suppress(subprocess.TimeoutExpired):  # which would hide why it is being ended
                child.wait(10)
        finally:
            child.kill()
