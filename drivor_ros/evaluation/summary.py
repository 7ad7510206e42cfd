"""A run's figures as a whole, and requirements on them."""

import operator
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.core.run_folder import FORMAT_VERSION
from drivor_ros.errors import InputError
from drivor_ros.evaluation.measures import AGENTS, Table, path_measures, predictions
from drivor_ros.evaluation.records import FIRST_CANDIDATE, PLANNED, Records, blank_record

_BINS = 200
_DIGITS = 9  # beyond them, the pieces' sizes and the number of threads would show
_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_WHOLE_RUN = ("frames", "planned", "coverage", "latency.p50_ms", "latency.p99_ms")


def summarise(table: Table) -> dict[str, Any]:
    """Means over the frames where each figure is known. An unknown score is left out."""
    outcomes = Counter(table.get("outcome", ()))
    frames, planned = outcomes.total(), outcomes.pop(PLANNED, 0)
    summary: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "frames": frames,
        "planned": planned,
        "coverage": planned / max(frames, 1),
        "not_planned": dict(outcomes),
        **{agent: {"ade": None, "fde": None} for agent in AGENTS},
    }
    for column, values in table.items():
        agent, _, name = column.partition(".")
        if agent in AGENTS and len(known := values[np.isfinite(values)]):
            summary[agent][name] = round(float(known.mean()), _DIGITS)
            if name == "jump":
                summary[agent]["jump_p95"] = round(float(np.percentile(known, 95)), _DIGITS)
    summary["frames_with"] = {
        name: int(np.isfinite(table.get(f"constant_velocity.{name}", [])).sum())
        for name in ("ade", "pdms")
    }
    if planned:
        p50, p99 = 1000 * np.nanpercentile(table["latency"], [50, 99])
        summary["latency"] = {
            "p50_ms": p50,
            "p99_ms": p99,
            "network_s": np.nansum(table["network"]),
        }
    return summary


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


@dataclass(frozen=True)
class Requirement:
    text: str
    keys: tuple[str, ...]
    comparison: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"\s*([\w.]+)\s*([<>]=?)\s*(-?\d*\.?\d+(?:e-?\d+)?)\s*", text.lower())
        if not match:
            raise InputError(f"'{text}' is not a requirement such as 'ade<1.5' or 'pdms>=0.8'")
        name = match[1] if match[1] in _WHOLE_RUN or "." in match[1] else f"planner.{match[1]}"
        figures = [*path_measures(blank_record(0)[None]), "jump", "jump_p95"]
        if name not in (
            *_WHOLE_RUN,
            *(f"{agent}.{figure}" for agent in AGENTS for figure in figures),
        ):
            raise InputError(
                f"there is no figure {match[1]}; use {', '.join([*_WHOLE_RUN, *figures])}"
            )
        return cls(text, tuple(name.split(".")), match[2], float(match[3]))

    def failure(self, summary: Mapping[str, Any]) -> str:
        """'' if it is met. An absent figure meets nothing."""
        value: Any = summary
        for key in self.keys:
            value = (value or {}).get(key)
        if value is not None and _COMPARISONS[self.comparison](value, self.limit):
            return ""
        return f"{self.text} is not met: it is {'absent' if value is None else f'{value:.4g}'}"
