"""A run's figures as a whole."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.core.run_folder import FORMAT_VERSION
from drivor_ros.evaluation.incidents import KINDS, could_show, incidents_of
from drivor_ros.evaluation.measures import AGENTS, Table, join, path_measures, predictions
from drivor_ros.evaluation.measures_v2 import V2_FIGURES
from drivor_ros.evaluation.outputs import Run
from drivor_ros.evaluation.records import (
    FIRST_CANDIDATE,
    NO_IMAGES,
    PLANNED,
    WARNING_SEPARATOR,
    Records,
    blank_record,
)

_BINS = 200
_DIGITS = 9  # beyond them, the pieces' sizes and the number of threads would show


def summarise_run(run: Run, tables: Mapping[str, Table]) -> dict[str, Any]:
    """`tables` are those of its finished bags."""
    finished, settings = run.finished(), run.settings
    states = [outputs.state() for outputs in finished]
    summary = summarise(join(list(tables.values())))
    examples = {title: text for state in states for title, text in state.problems.items()}
    notes = sorted({note for state in states for note in state.notes})
    notes += [
        f"{count} of {summary['frames']} frames: {examples[title].rstrip('.')}"
        for title, count in summary["warnings"].items()
    ]
    reasons = Counter(each for table in tables.values() for each in table.get("slowed_by", ()))
    notes += [f"Plans slowed by the {why}: {count}" for why, count in reasons.items() if why]
    unheeded = Counter(each for table in tables.values() for each in table.get("unheeded", ()))
    notes += [
        f"Without `rules.enforce`, not {what} ({count} plans)"
        for what, count in unheeded.items()
        if what
    ]
    if summary["planned"] and (blind := summary["not_planned"].get(NO_IMAGES)):
        notes.append(f"{blind} frames have no images, and count only in their own bags' figures")
    bags = {
        outputs.name: summarise(tables[outputs.name])
        | {"path": str(outputs.bag.path), "incidents": _incidents([tables[outputs.name]])}
        for outputs in finished
    }
    return summary | {
        "incidents": _incidents(tables.values()),
        "withdrawals": dict(Counter(w.reason for state in states for w in state.withdrawals)),
        "prediction": prediction_quality(piece for o in finished for piece in o.pieces()),
        "checkpoint": settings.checkpoint,
        "engine": " and ".join(sorted({state.engine for state in states} - {""})),
        "style": settings.style,
        "weights": settings.weights.model_dump(),
        "steadiness": settings.steadiness,
        "search": settings.search,
        "reasons": examples,
        "notes": notes,
        "bags": bags,
    }


def summarise(table: Table) -> dict[str, Any]:
    """Means over the frames where each figure is known. An unknown score is left out.

    Where the planner has run, every agent's mean is over the planner's frames.
    """
    outcomes = Counter(table.get("outcome", ()))
    frames, planned = outcomes.total(), outcomes.pop(PLANNED, 0)
    summary: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "frames": frames,
        "planned": planned,
        "coverage": planned / max(frames, 1),
        "not_planned": dict(outcomes),
        "warnings": dict(Counter(_titles(table.get("warnings", ())))),
        **{agent: {"ade": None, "fde": None} for agent in AGENTS},
    }

    def known_values(agent: str, name: str) -> Floats:
        values = np.asarray(table.get(f"{agent}.{name}", []))
        if planned:
            values = values[np.isfinite(table[f"planner.{name}"])]
        return values[np.isfinite(values)]

    for column in table:
        agent, _, name = column.partition(".")
        if name and agent in AGENTS and len(known := known_values(agent, name)):
            summary[agent][name] = round(float(known.mean()), _DIGITS)
            if name == "jump":
                summary[agent]["jump_p95"] = round(float(np.percentile(known, 95)), _DIGITS)
    summary["frames_with"] = {
        name: len(known_values("constant_velocity", name)) for name in ("ade", "pdms", "epdms")
    }
    if planned:
        p50, p99 = 1000 * np.nanpercentile(table["latency"], [50, 99])
        summary["latency"] = {
            "p50_ms": p50,
            "p99_ms": p99,
            "network_s": np.nansum(table["network"]),
        }
    return summary


def required_figures(summary: Mapping[str, Any]) -> dict[str, float | None]:
    """By each name that `--require` takes. A bare one is the planner's."""
    names = [*path_measures(blank_record(0)[None]), *V2_FIGURES, "jump", "jump_p95"]
    figures = {name: summary.get(name) for name in ("frames", "planned", "coverage")}
    figures |= {f"latency.{n}": summary.get("latency", {}).get(n) for n in ("p50_ms", "p99_ms")}
    figures |= {
        f"incidents.{name}": summary.get("incidents", {}).get(name) for name in _incidents([])
    }
    figures |= {name: summary.get("planner", {}).get(name) for name in names}
    return figures | {f"{a}.{name}": summary.get(a, {}).get(name) for a in AGENTS for name in names}


def _incidents(tables: Iterable[Table]) -> dict[str, int | None]:
    """How many of each kind there are; None for a kind that no frame could have shown."""
    tables = [table for table in tables if table]
    counts = Counter(each.kind for table in tables for each in incidents_of(table))
    return {
        kind.replace(" ", "_"): counts[kind]
        if counts[kind] or any(could_show(table, kind) for table in tables)
        else None
        for kind in KINDS
    }


def _titles(cells: Iterable[str]) -> list[str]:
    return [title for cell in cells if cell for title in cell.split(WARNING_SEPARATOR)]


def prediction_quality(pieces: Iterable[Records]) -> dict[str, dict[str, float]]:
    """How the network's sub-scores match the true ones, over all drivable candidates."""
    sums = np.zeros((len(SUB_SCORES), 4))  # count, predicted, true, squared error
    histograms = np.zeros((len(SUB_SCORES), 2, _BINS))  # of logits, for bad and good candidates
    for records in pieces:
        drivable = records["drivable"]
        predicted, logits = predictions(records)[drivable], records["logits"][drivable]
        for index, true in enumerate(records["truth"][:, FIRST_CANDIDATE:][drivable].T):
            known = np.isfinite(true)
            said, true = predicted[known, index], true[known]
            sums[index] += len(true), said.sum(), true.sum(), np.square(said - true).sum()
            bins = np.clip(logits[known, index] * 8 + _BINS / 2, 0, _BINS - 1).astype(int)
            np.add.at(histograms[index], ((true > 0.75).astype(int), bins), 1)
    quality = {}
    for name, (count, *totals), (bad, good) in zip(SUB_SCORES, sums, histograms, strict=True):
        if count:
            means = np.divide(totals, count).round(_DIGITS)
            quality[name] = dict(zip(("predicted", "true", "brier"), means, strict=True))
            if bad.any() and good.any():
                quality[name]["auc"] = good @ (np.cumsum(bad) - bad / 2) / (good.sum() * bad.sum())
    return quality
