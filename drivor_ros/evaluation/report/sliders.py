"""What the page needs to give the network's own figures under any weights."""

import base64
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.evaluation.measures import are_own_and_finite, path_measures
from drivor_ros.evaluation.outputs import BagOutputs, Run
from drivor_ros.evaluation.records import FIRST_CANDIDATE, PLANNED, Records
from drivor_ros.evaluation.truth.window import Window

MOST_FRAMES = 1500  # each takes 6 kB
_FIGURES = ("pdms", *SUB_SCORES, "ade", "fde", "speed")


def slider_data(run: Run, planned: int, seconds: float) -> dict[str, Any]:
    """A long run is thinned to the frames that `--rate` takes, so that `eval` can confirm it.

    The numbers are (frames, candidates, 1 + 6 + figures): whether it takes part, its logits, and
    its figures.
    """
    rate = run.window.rate
    if planned > MOST_FRAMES:
        # A whole part of the run's own rate, whose frames are among those that the run took.
        whole = rate if rate < math.inf else 10.0
        rate = whole / 2 ** math.ceil(math.log2(max(whole * seconds / MOST_FRAMES, 1)))
    blocks = []
    for outputs in run.finished():
        for records in _planned_frames(outputs, replace(run.window, rate=rate)):
            measures = path_measures(records)
            figures = [measures[name][:, FIRST_CANDIDATE:] for name in _FIGURES]
            takes_part = are_own_and_finite(records, run.settings)
            blocks.append(np.dstack([takes_part, np.nan_to_num(records["logits"]), *figures]))
    values = np.concatenate(blocks or [np.empty((0, 0, 0))]).astype("<f4")
    return {
        "shape": values.shape,
        "figures": _FIGURES,
        "rate": None if rate == run.window.rate else rate,
        "data": base64.b64encode(values.tobytes()).decode(),
    }


def _planned_frames(outputs: BagOutputs, window: Window) -> Iterator[Records]:
    latest = None
    for piece in outputs.pieces():
        slots = [window.slot(time) for time in piece["time"].tolist()]
        is_taken = np.array([a is None or a != b for a, b in pairwise([latest, *slots])])
        latest = slots[-1]
        if len(records := piece[is_taken & (piece["outcome"] == PLANNED)]):
            yield records
