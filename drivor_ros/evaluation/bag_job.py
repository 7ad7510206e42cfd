"""Runs the node's pipeline over one bag, and scores what it gave."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from tqdm import tqdm

from drivor_ros.bags.reader import Bag
from drivor_ros.core.observation import CAMERAS, POSE_COUNT
from drivor_ros.errors import DrivorError, first_line
from drivor_ros.evaluation.batches import Job, Pipeline
from drivor_ros.evaluation.measures import all_paths
from drivor_ros.evaluation.records import (
    DRIVER,
    NO_IMAGES,
    PLANNED,
    BagOutputs,
    Records,
    blank_record,
    restore,
)
from drivor_ros.evaluation.scoring.pdms import score
from drivor_ros.evaluation.truth.recording import Frame, Recording, Window
from drivor_ros.inputs.channels import IMAGE_TYPES
from drivor_ros.pipeline.supervisor import Planned
from drivor_ros.settings.schema import Settings

_PIECE_FRAMES, _PIECE_SECONDS = 200, 15.0  # whichever comes first


def try_bag(outputs: BagOutputs, settings: Settings, window: Window, batch: int | None) -> str:
    """Why the bag failed, or ''. One bad bag must not lose the rest."""
    try:
        if not outputs.state()["done"]:
            with Bag(outputs.bag) as bag:
                _evaluate(bag, outputs, settings, window, batch)
    except (DrivorError, OSError) as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {first_line(error)}"
    return ""


def _evaluate(
    bag: Bag, outputs: BagOutputs, settings: Settings, window: Window, batch: int | None
) -> None:
    cameras_there = sum(kind in IMAGE_TYPES for kind in bag.types.values())
    # A missing topic is reported before the network is downloaded and compiled for nothing.
    Recording.check(bag, settings)
    pipeline = None
    if cameras_there:
        from drivor_ros.planner import shared_engine  # a bag without images needs no torch

        pipeline = Pipeline(shared_engine(settings), settings, batch, _last_plan(outputs, settings))
    recording = Recording(bag, settings, pipeline.architecture.cameras if pipeline else CAMERAS)
    state, done = outputs.state(), outputs.count()
    engine = str(pipeline or "")
    if done and state["engine"] != engine:
        raise DrivorError(f"it was begun with {state['engine']}, and would go on with {engine}")
    state["engine"] = engine
    count = pipeline.architecture.candidates + settings.search if pipeline else 0
    piece: list[Records] = []
    saved_at = time.monotonic()

    def save() -> None:
        nonlocal done, piece, saved_at
        fits = pipeline.observer.fits.values() if pipeline else ()
        remarks = [str(fit.problem).rstrip(".") for fit in fits if fit.problem]
        state["notes"] = sorted({*state["notes"], *recording.notes, *bag.warnings, *remarks})
        outputs.save_state(state)
        if piece:
            outputs.append(done, piece)
        done, piece, saved_at = done + len(piece), [], time.monotonic()

    first = done
    process: Any = pipeline.submit if pipeline else lambda _: None
    frames: Iterator[Frame[Job]] = recording.frames(process, window, lambda number: number >= first)
    frames = pipeline.settle(frames) if pipeline else frames
    total = window.share((bag.end - bag.start) / 1e9, bag.counts[recording.topics["front"]])
    try:
        for frame in tqdm(frames, outputs.name, total, initial=done, unit="frame", disable=None):
            if frame.problem:
                state["problems"].setdefault(frame.problem.cause.title, str(frame.problem))
            piece.append(_record(frame, count, settings))
            if len(piece) >= _PIECE_FRAMES or time.monotonic() - saved_at > _PIECE_SECONDS:
                save()
    finally:
        save()
    outputs.save_state(state | {"done": True})


def _last_plan(outputs: BagOutputs, settings: Settings) -> Planned | None:
    """Steadiness carries over an interruption."""
    last = None
    for piece in outputs.pieces():
        last = next(iter(piece[piece["outcome"] == PLANNED][::-1]), last)
    return None if last is None else restore(last, settings)


def _record(frame: Frame[Job], candidates: int, settings: Settings) -> Records:
    record = blank_record(candidates)
    record["stamp"], record["time"] = frame.stamp, frame.time
    if frame.problem or frame.capture is None:
        record["outcome"] = frame.problem.cause.title if frame.problem else ""
        return record
    capture, ego = frame.capture, frame.capture.ego
    record["outcome"] = PLANNED if frame.result else NO_IMAGES
    record["command"], record["command_source"] = capture.command.value, capture.command_source
    for name in "frame", "child_frame", "pose", "velocity", "acceleration":
        record[name] = getattr(ego, name)
    if frame.result and (plan := frame.result.plan):
        record["latency"] = frame.result.latency
        own, used = slice(len(plan.proposals.logits)), slice(len(plan.faults))
        record["candidates"][used], record["logits"][used] = plan.proposals.with_searched()
        record["drivable"][used] = np.equal(plan.faults, "")
        record["own"][own] = record["drivable"][own]
        record["selected"], record["selected_by"] = plan.selected, plan.selected_by
        record["epoch"] = capture.epoch
        record["network"] = sum(plan.proposals.timings.values())
    if frame.stretch and frame.scene and frame.future is not None:
        record["stretch"], record["future"] = frame.stretch.first_message, frame.future[:POSE_COUNT]
        paths = all_paths(record[None])[0]
        usable = (np.abs(paths) < 1e4).all(axis=(1, 2))
        reference = DRIVER if usable[DRIVER] else None
        scores = score(paths[usable], frame.scene, settings.vehicle, reference)
        record["truth"][usable] = scores.sub_scores
    return record
