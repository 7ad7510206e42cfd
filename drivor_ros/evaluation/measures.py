"""From records to figures for each frame. What cannot be known is NaN."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drivor_ros.core.arrays import Floats
from drivor_ros.core.geometry import flatten, wrap
from drivor_ros.core.observation import POSE_COUNT, POSE_INTERVAL, SUB_SCORES
from drivor_ros.core.stamps import SECOND
from drivor_ros.evaluation.measures_v2 import V2Measures
from drivor_ros.evaluation.records import (
    BASELINE,
    DRIVER,
    FIRST_CANDIDATE,
    PLANNED,
    V2_AGENTS,
    Records,
    as_published,
    saved_remark,
)
from drivor_ros.evaluation.scoring.pdms import pdms
from drivor_ros.planning.context import previous_plan
from drivor_ros.planning.plan import Remark
from drivor_ros.planning.rules.steadiness import sideways_jump
from drivor_ros.planning.scores import probabilities, totals
from drivor_ros.settings.schema import Settings

Table = dict[str, NDArray[Any]]  # columns, one row for each frame
AGENTS = ("planner", "network", "constant_velocity", "driver", "best_candidate", "random_candidate")
_TIMES = np.arange(1, POSE_COUNT + 1) * POSE_INTERVAL


def all_paths(records: Records) -> Floats:
    """(F, 2 + N, 8, 3): the driver's, the constant-velocity baseline's, and the candidates."""
    steady = np.pad(records["velocity"], ((0, 0), (0, 1)))[:, None] * _TIMES[:, None]
    return np.concatenate([records["future"][:, None], steady[:, None], records["candidates"]], 1)


def path_measures(records: Records) -> dict[str, Floats]:
    """Each (F, 2 + N), in the order of `all_paths`."""
    paths = all_paths(records)
    errors = paths - records["future"][:, None]
    distances = np.linalg.norm(errors[..., :2], axis=-1)
    measures = {"ade": distances.mean(axis=-1), "fde": distances[..., -1]}
    for second in 1, 2, 3, 4:
        measures[f"displacement_{second}s"] = distances[..., 2 * second - 1]
        measures[f"heading_{second}s"] = np.abs(wrap(errors[..., 2 * second - 1, 2]))
    steps = np.diff(paths[..., :2], axis=2, prepend=0.0)
    measures["speed"] = np.linalg.norm(steps, axis=-1).sum(axis=-1) / _TIMES[-1]
    truth = records["truth"]
    return (
        measures
        | dict(zip(SUB_SCORES, np.moveaxis(truth, -1, 0), strict=True))
        | {"pdms": pdms(truth)}
    )


def predictions(records: Records) -> Floats:
    return probabilities(np.nan_to_num(records["logits"]))


def select(sub_scores: Floats, drivable: NDArray[np.bool_], weights: ArrayLike) -> NDArray[np.intp]:
    """The highest totals: (F,) under weights (6,), or (F, K) under weights (6, K)."""
    ranking = totals(sub_scores, weights)
    ranking[~drivable] = -np.inf
    return ranking.argmax(axis=1)


def frame_table(pieces: Iterable[Records], settings: Settings) -> Table:
    """Of one bag. An agent's figure is the column 'AGENT.FIGURE'."""
    tables, last, v2 = [], None, V2Measures(settings.vehicle)
    for records in pieces:
        table = _piece_table(records, settings) | v2.columns(records)
        table["planner.jump"] = np.full(len(records), np.nan)
        for row in np.flatnonzero(records["outcome"] == PLANNED):
            if last is not None:
                table["planner.jump"][row] = _jump(last, records[row])
            last = records[row]
        tables.append(table)
    return join(tables)


def _jump(earlier: Records, later: Records) -> float:
    previous = previous_plan(
        earlier["candidates"][earlier["selected"]],
        then=flatten(earlier["pose"]),
        now=flatten(later["pose"]),
        elapsed=(later["stamp"] - earlier["stamp"]) / SECOND,
    )
    if previous is None or earlier["stretch"] != later["stretch"]:
        return np.nan
    return float(sideways_jump(later["candidates"][later["selected"]], previous))


def join(tables: list[Table]) -> Table:
    tables = [table for table in tables if table]
    return {name: np.concatenate([t[name] for t in tables]) for name in tables[0]} if tables else {}


def _piece_table(records: Records, settings: Settings) -> Table:
    planned, rows = records["outcome"] == PLANNED, np.arange(len(records))
    drivable, selected = records["drivable"], np.where(planned, records["selected"], -1)
    predicted = np.full((len(records), len(SUB_SCORES)), np.nan)
    if planned.any():
        predicted[planned] = predictions(records)[rows, selected][planned]
    table: Table = {name: records[name].copy() for name in ("stamp", "time", "latency", "network")}
    table |= {name: records[name].astype(object) for name in ("outcome", "command", "selected_by")}
    table["warnings"] = records["warnings"].astype(str).astype(object)
    table |= {"speed": records["velocity"][:, 0].copy(), "selected": selected}
    table |= {f"predicted.{name}": predicted[:, index] for index, name in enumerate(SUB_SCORES)}
    table["slowed_by"] = records["slowed_by"].astype(object)
    table["object"], table["unheeded"] = _remarks_on(records, selected)
    early = records["collides_before_the_end"]
    table["collides_before_the_end"] = np.where(
        planned, early[:, V2_AGENTS.index("planner")], early[:, DRIVER]
    )
    table["vetoed"] = np.where(planned, (records["faults"] != b"").sum(axis=1), 0)
    measures = published = path_measures(records)
    if (records["slowed_by"] != "").any():
        published = path_measures(as_published(records))

    def among_candidates(values: Floats) -> "np.ma.MaskedArray[Any, Any]":
        own = np.pad(values[:, FIRST_CANDIDATE:], ((0, 0), (0, 1)))  # never empty
        return np.ma.masked_array(own, np.pad(~drivable, ((0, 0), (0, 1)), constant_values=True))

    # The best candidate has the least error, for errors, and the highest PDMS, for scores.
    nearest = among_candidates(measures["ade"]).argmin(axis=1)
    safest = among_candidates(measures["pdms"]).argmax(axis=1)
    highest = np.where(planned, highest_totals(records, settings), -1)
    for name, values in measures.items():
        own, is_score = among_candidates(values), name in (*SUB_SCORES, "pdms")
        known = np.isfinite(measures["pdms" if is_score else "ade"][:, BASELINE])
        best = own[rows, safest if is_score else nearest].filled(np.nan)
        table[f"planner.{name}"] = _of_candidates(published[name], selected)
        table[f"network.{name}"] = _of_candidates(values, highest)
        table[f"constant_velocity.{name}"] = values[:, BASELINE].copy()
        table[f"driver.{name}"] = values[:, DRIVER].copy()
        table[f"best_candidate.{name}"] = np.where(known, best, np.nan)
        table[f"random_candidate.{name}"] = own.mean(axis=1).filled(np.nan)
    return table


def _of_candidates(values: Floats, which: NDArray[np.intp]) -> Floats:
    """Of values (F, 2 + N), those of one candidate in each frame; NaN for -1."""
    return np.where(which >= 0, values[np.arange(len(values)), FIRST_CANDIDATE + which], np.nan)


def highest_totals(records: Records, settings: Settings) -> NDArray[np.intp]:
    """(F,) among the network's own finite candidates, whatever the rules made of them."""
    if not records["faults"].shape[1]:
        return np.full(len(records), -1)
    takes_part = are_own_and_finite(records, settings)
    return select(predictions(records), takes_part, settings.weights.values())


def are_own_and_finite(records: Records, settings: Settings) -> NDArray[np.bool_]:
    """(F, N)"""
    found = np.asarray(records["faults"] != b"not finite")
    if settings.search:
        found[:, -1] = False
    return found


def _remarks_on(records: Records, selected: NDArray[np.intp]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The object at fault, and what was left unheeded, for each frame's selected candidate."""
    remarks = [
        saved_remark(record["remarks"][index]) if index >= 0 else Remark()
        for record, index in zip(records, selected, strict=True)
    ]
    objects, unheeded = [each.object for each in remarks], [each.unheeded for each in remarks]
    return np.array(objects, object), np.array(unheeded, object)
