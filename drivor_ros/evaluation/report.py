"""The report: one HTML page that needs nothing else."""

import base64
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.evaluation.measures import AGENTS, Table, path_measures
from drivor_ros.evaluation.moments import worst_moments
from drivor_ros.evaluation.outputs import Run
from drivor_ros.evaluation.plots import over_time
from drivor_ros.evaluation.records import FIRST_CANDIDATE, PLANNED
from drivor_ros.ros.messages.sensors import encode_jpeg
from drivor_ros.settings.styles import STYLES

_SAMPLE = 400  # frames that the sliders re-rank
LABELS = {
    "ade": "ADE [m]",
    "fde": "FDE [m]",
    **{f"displacement_{s}s": f"Displacement at {s} s [m]" for s in (1, 2, 3)},
    **{f"heading_{s}s": f"Heading error at {s} s [rad]" for s in (1, 2, 3, 4)},
    "speed": "Mean speed [m/s]",
    "jump_p95": "Sideways jump between plans, p95 [m]",
    "pdms": "PDMS",
    **{name: name.replace("_", " ").capitalize() for name in SUB_SCORES},
    "ttc": "Time to collision",
}
_RERANKED = ("ade", "fde", "speed", "pdms", *SUB_SCORES)


def render_report(run: Run, summary: dict[str, Any], tables: dict[str, Table]) -> str:
    pages = Environment(
        loader=PackageLoader(__package__, "page"), autoescape=True, trim_blocks=True
    )
    pages.filters["base64"] = lambda data: base64.b64encode(data).decode()
    pages.filters["jpeg"] = encode_jpeg
    pages.filters["figure"] = lambda v: f"{v:.3f}" if isinstance(v, float) and v == v else "absent"
    agents = list(AGENTS if summary["planned"] else ("constant_velocity", "driver"))
    subject = "planner" if summary["planned"] else "driver"
    return pages.get_template("report.html").render(
        summary=summary,
        agents=agents,
        subject=subject,
        labels=LABELS,
        plot=over_time(tables),
        moments=worst_moments(run, tables, subject),
        sample=_sample(run, summary["planned"]) if summary["planned"] else None,
        styles=STYLES,
    )


def _sample(run: Run, planned: int) -> dict[str, Any]:
    """(frames, candidates, 1 + 6 + figures): whether drivable, the logits, and `_RERANKED`."""
    wanted = np.linspace(0, planned - 1, min(planned, _SAMPLE)).round().astype(int)
    blocks, seen = [], 0
    for piece in (piece for outputs in run.finished() for piece in outputs.pieces()):
        usable = piece[piece["outcome"] == PLANNED]
        taken = usable[wanted[(wanted >= seen) & (wanted < seen + len(usable))] - seen]
        seen += len(usable)
        if len(taken):
            measures = path_measures(taken)
            figures = [measures[name][:, FIRST_CANDIDATE:] for name in _RERANKED]
            blocks.append(np.dstack([taken["own"], taken["logits"], *figures]))
    values = np.concatenate(blocks).astype("<f4")
    return {
        "shape": values.shape,
        "figures": _RERANKED,
        "data": base64.b64encode(values.tobytes()).decode(),
    }
