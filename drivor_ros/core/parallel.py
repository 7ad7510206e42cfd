"""Spreads independent jobs over this machine's cores."""

import gc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import TypeVar

from tqdm import tqdm

from drivor_ros.core.threads import usable_cores, use_one_thread

Item = TypeVar("Item")
Result = TypeVar("Result")
_WORTH_A_PROCESS = 4  # jobs: a new process spends seconds on imports
_MAX_WORKERS = 16  # each may hold a copy of torch


def worth_starting(jobs: int, least_each: int = _WORTH_A_PROCESS) -> int:
    """How many worker processes."""
    return min(usable_cores(), _MAX_WORKERS, jobs // least_each)


def map_jobs(
    work: Callable[[Item], Result], jobs: Sequence[Item], unit: str, workers: int | None = None
) -> list[Result]:
    return list(each_result(work, jobs, unit, workers))


def each_result(
    work: Callable[[Item], Result], jobs: Sequence[Item], unit: str, workers: int | None = None
) -> Iterator[Result]:
    """In order, with a progress bar."""
    workers = workers or worth_starting(len(jobs))
    if workers <= 1:
        yield from map(work, tqdm(jobs, unit=unit, disable=None))
        return
    with ProcessPoolExecutor(workers, get_context("spawn"), use_one_thread) as pool:
        try:
            yield from tqdm(
                pool.map(partial(_in_a_worker, work), jobs),
                total=len(jobs),
                unit=unit,
                disable=None,
            )
        finally:
            pool.shutdown(cancel_futures=True)


def _in_a_worker(work: Callable[[Item], Result], job: Item) -> Result:
    if not gc.get_freeze_count():
        gc.freeze()  # what the imports have made: searching it for garbage takes a second each time
    return work(job)
