"""Searches the six weights over saved network outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from drivor_ros.core.arrays import Floats
from drivor_ros.errors import InputError
from drivor_ros.evaluation.intervals import BLOCK, blocks_of, mean_and_margin
from drivor_ros.evaluation.measures import path_measures, predictions, select
from drivor_ros.evaluation.outputs import Run
from drivor_ros.evaluation.plots import COLOURS, png
from drivor_ros.evaluation.records import BASELINE, FIRST_CANDIDATE, PLANNED
from drivor_ros.evaluation.rehearsal import planners_figure
from drivor_ros.planning.scores import TTC
from drivor_ros.settings.styles import STYLES

ADE, PDMS, SPEED, SAFETY = range(4)
OWN = 0  # the run's own weights, among those that are tried
_MAX_FRAMES = 50_000
_HELD_OUT = 3  # every third bag or block
_AT_ONCE = 500_000  # totals: what the processor's cache holds


class ScoredFrames(NamedTuple):
    sub_scores: Floats  # (F, N, 6) predicted
    drivable: NDArray[np.bool_]  # (F, N)
    figures: Floats  # (F, N, 4): ADE, PDMS, SPEED, SAFETY
    bags: NDArray[np.intp]  # (F,)
    times: Floats  # (F,)

    def subset(self, which: NDArray[np.bool_]) -> "ScoredFrames":
        return ScoredFrames._make(column[which] for column in self)


@dataclass(frozen=True)
class Tuning:
    weights: Floats  # (K, 6)
    held_out: Floats  # (K, 4) mean figures
    objective: int  # PDMS, or without one ADE
    best: int  # when tuning
    front: list[int]  # from safest to fastest, chosen without the held-out frames
    split: str
    held: ScoredFrames


class Judgement(NamedTuple):
    """Of the best weights against the run's own, on the held-out frames."""

    before: float  # the objective
    gain: float
    margin: float  # of the gain
    is_better: bool


def load_frames(runs: Sequence[Run]) -> ScoredFrames:
    bags = [outputs for run in runs for outputs in run.finished()]
    every = sum(outputs.count() for outputs in bags) // _MAX_FRAMES + 1
    parts = []
    pieces = ((number, piece) for number, outputs in enumerate(bags) for piece in outputs.pieces())
    for number, piece in pieces:
        records = piece[piece["outcome"] == PLANNED][::every]
        measures = path_measures(records)
        # Safe: no collision and no near miss, and on the road if there is a map.
        safety = (
            measures["collision"]
            * measures["ttc"]
            * np.nan_to_num(measures["drivable_area"], nan=1)
        )
        figures = np.dstack([measures["ade"], measures["pdms"], measures["speed"], safety])
        frames = ScoredFrames(
            sub_scores=predictions(records),
            drivable=records["own"],
            figures=figures[:, FIRST_CANDIDATE:],
            bags=np.full(len(records), number),
            times=records["time"],
        )
        if (scored := np.isfinite(measures["ade"][:, BASELINE])).any():
            parts.append(frames.subset(scored))
    if not parts:
        raise InputError("no frame is both planned and followed by 4 s of odometry")
    if len({part.drivable.shape[1] for part in parts}) > 1:
        raise InputError("these runs are of different networks")
    return ScoredFrames._make(np.concatenate(column) for column in zip(*parts, strict=True))


def mean_figures(frames: ScoredFrames, weights: Floats) -> Floats:
    """(K, 4) for weights (K, 6)."""
    sums, counts = np.zeros((2, len(weights), frames.figures.shape[-1]))
    step = max(_AT_ONCE // (len(weights) * frames.drivable.shape[1]), 1)
    for start in range(0, len(frames.times), step):
        part = slice(start, start + step)
        chosen = select(frames.sub_scores[part], frames.drivable[part], weights.T)
        found = frames.figures[part][np.arange(len(chosen))[:, None], chosen]
        sums += np.nansum(found, axis=0)
        counts += np.isfinite(found).sum(axis=0)
    return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)


def tune(frames: ScoredFrames, own: Sequence[float], trials: int) -> Tuning:
    blocks = blocks_of(frames.bags, frames.times)
    by_bag = len(set(frames.bags)) >= _HELD_OUT
    groups = np.unique(frames.bags, return_inverse=True)[1] if by_bag else blocks
    if groups.max() < 1:
        raise InputError(
            f"tuning needs two bags, or over {BLOCK + 4:.0f} s of one, to hold some out"
        )
    held = groups % _HELD_OUT == 1
    random = np.random.default_rng(0)
    drawn = np.exp(random.uniform(np.log(0.1), np.log(30), (trials, 6))).round(1)
    weights = np.vstack([own, *STYLES.values(), drawn])
    # Danger is rare in recordings, so they would argue for weak gates.
    weights[:, :TTC] = np.maximum(weights[:, :TTC], np.minimum(own[:TTC], 1))
    tuned, held_out = (mean_figures(frames.subset(which), weights) for which in (~held, held))

    objective = PDMS if np.isfinite([tuned[OWN, PDMS], held_out[OWN, PDMS]]).all() else ADE
    best = int(np.argmax(tuned[:, PDMS]) if objective == PDMS else np.argmin(tuned[:, ADE]))
    caution = tuned[:, SAFETY] if np.isfinite(tuned[OWN, SAFETY]) else -tuned[:, ADE]
    front: list[int] = []
    for index in np.lexsort((-tuned[:, SPEED], -caution)):
        if not front or tuned[index, SPEED] > tuned[front[-1], SPEED]:
            front.append(int(index))
    unit = "bag" if by_bag else f"stretch of {BLOCK:.0f} s"
    split = f"tuned on {(~held).sum()} frames; every third {unit}, {held.sum()} frames, is held out"
    return Tuning(weights, held_out, objective, best, front, split, frames.subset(held))


def judge_by_the_planner(tuning: Tuning, runs: Sequence[Run]) -> Judgement:
    """With the rules and steadiness. It replays the held-out bags, but not the network."""
    held, pair = tuning.held, np.empty((len(tuning.held.times), 2))
    name = "pdms" if tuning.objective == PDMS else "ade"
    bags = [(run, outputs) for run in runs for outputs in run.finished()]
    for number in np.unique(held.bags):
        rows, (run, outputs) = held.bags == number, bags[number]
        for column, weights in enumerate(tuning.weights[[OWN, tuning.best]].tolist()):
            times, figures = planners_figure(run, outputs, weights, name)
            pair[rows, column] = figures[np.searchsorted(times, held.times[rows])]
    return _judgement(tuning, pair)


def judge_by_the_totals(tuning: Tuning) -> Judgement:
    held = tuning.held
    chosen = select(held.sub_scores, held.drivable, tuning.weights[[OWN, tuning.best]].T)
    return _judgement(tuning, np.take_along_axis(held.figures[..., tuning.objective], chosen, 1))


def _judgement(tuning: Tuning, pair: Floats) -> Judgement:
    """`pair` (F, 2) is the objective under the run's own weights, and under the best."""
    blocks = blocks_of(tuning.held.bags, tuning.held.times)
    gain, margin = mean_and_margin(pair[:, 1] - pair[:, 0], blocks)
    is_better = gain > 0 if tuning.objective == PDMS else gain < 0
    return Judgement(float(np.nanmean(pair[:, 0])), gain, margin, is_better)


def trade_plot(tuning: Tuning, written: int) -> bytes:
    has_safety = np.isfinite(tuning.held_out[OWN, SAFETY])
    x, y = tuning.held_out[:, SPEED], tuning.held_out[:, SAFETY if has_safety else ADE]
    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.scatter(x, y, 6, "#b9c0ca", label="weights tried")
    axes.plot(
        x[tuning.front],
        y[tuning.front],
        ".-",
        color=COLOURS["planner"],
        label="best trades when tuning",
    )
    axes.scatter(
        x[OWN], y[OWN], 70, COLOURS["driver"], marker="s", zorder=3, label="the run's weights"
    )
    colour = COLOURS["constant_velocity"]
    axes.scatter(x[written], y[written], 170, colour, marker="*", zorder=3, label="written")
    safety = "Safety: collision x TTC x drivable area" if has_safety else "ADE [m] (no objects)"
    axes.set(xlabel="Progress: mean planned speed [m/s]", ylabel=safety, title="Held-out frames")
    axes.legend(frameon=False)
    return png(figure)
