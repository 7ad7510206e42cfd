"""Spreads independent jobs over this machine's cores."""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")
_WORTH_A_PROCESS = 4  # jobs: a new process spends seconds on imports
_MAX_WORKERS = 16  # each may hold a copy of torch


def map_jobs(
    work: Callable[[Item], Result], jobs: Sequence[Item], unit: str, workers: int | None = None
) -> list[Result]:
    return list(each_result(work, jobs, unit, workers))


def each_result(
    work: Callable[[Item], Result], jobs: Sequence[Item], unit: str, workers: int | None = None
) -> Iterator[Result]:
    """In order, with a progress bar."""
    cores = min(len(os.sched_getaffinity(0)), _MAX_WORKERS)
    workers = workers or min(cores, len(jobs) // _WORTH_A_PROCESS)
    if workers <= 1:
        yield from map(work, tqdm(jobs, unit=unit, disable=None))
        return
    with ProcessPoolExecutor(workers, get_context("spawn"), _use_one_thread) as pool:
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


def _use_one_thread() -> None:
    """Runs before the libraries that read these are imported."""
    for name in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM":
        os.environ[name] = "1"
