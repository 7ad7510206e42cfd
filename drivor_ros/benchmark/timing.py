"""Stopwatches and their summaries."""

import time
from collections.abc import Callable, Sequence

import numpy as np


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def repeated(action: Callable[[], object], times: int) -> dict[str, float]:
    """After one call that is not counted."""
    return summary([seconds(action) for _ in range(times + 1)][1:])


def summary(samples: Sequence[float]) -> dict[str, float]:
    """Of times in seconds."""
    p50, p99 = (1000 * np.percentile(samples, [50, 99])).round(3).tolist()
    return {"p50_ms": p50, "p99_ms": p99, "samples": len(samples)}
