"""A thread that always works on the newest jobs."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Worker(Generic[Item]):
    def __init__(self, name: str, work: Callable[[Item], None]) -> None:
        self._work = work
        self._waiting: deque[Item] = deque()
        self._changed = threading.Condition()
        self._stopping = False
        self._busy_since: float | None = None
        # A daemon, so that a hung device cannot keep the process alive.
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def submit(self, jobs: Iterable[Item]) -> list[Item]:
        """Returns the waiting jobs that these replace."""
        with self._changed:
            replaced, self._waiting = list(self._waiting), deque(jobs)
            self._changed.notify()
        return replaced

    @property
    def is_idle(self) -> bool:
        """It stays so until the next `submit`."""
        with self._changed:
            return not self._waiting and self._busy_since is None

    @property
    def busy_for(self) -> float:
        """[s] on a steady clock; 0 when idle."""
        since = self._busy_since
        return 0.0 if since is None else time.monotonic() - since

    def stop(self, timeout: float) -> bool:
        """False if a job is still running."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._stopping)
                if self._stopping:
                    return
                job, self._busy_since = self._waiting.popleft(), time.monotonic()
            self._work(job)
            self._busy_since = None
