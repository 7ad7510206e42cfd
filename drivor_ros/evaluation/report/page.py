"""Fills the page's template."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from drivor_ros.core.files import atomic_write
from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.evaluation.incidents import KINDS
from drivor_ros.evaluation.measures import Table
from drivor_ros.evaluation.outputs import Run
from drivor_ros.evaluation.report import glossary
from drivor_ros.evaluation.report.moments import moments_of
from drivor_ros.evaluation.report.sliders import slider_data
from drivor_ros.evaluation.report.timeline import timelines_of, worst_first
from drivor_ros.evaluation.report.verdict import verdict_on
from drivor_ros.settings.styles import STYLES


def write_report(
    path: Path, run: Run, summary: Mapping[str, Any], tables: Mapping[str, Table]
) -> None:
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    timelines, every = timelines_of(run, tables)
    seconds = sum(each.table["time"][-1] - each.table["time"][0] for each in timelines)
    page = pages.get_template("page.html").stream(
        summary=summary,
        run=run,
        verdict=verdict_on(summary, list(tables.values())),
        verdicts={name: verdict_on(summary["bags"][name], [t]) for name, t in tables.items()},
        glossary=glossary,
        heads=SUB_SCORES,
        kinds=KINDS,
        styles=STYLES,
        timelines=timelines,
        every=every,
        worst=worst_first(timelines),
        moments_of=moments_of,
        sliders=slider_data(run, summary["planned"], seconds) if summary["planned"] else None,
        plotly=get_plotlyjs(),
    )
    with atomic_write(path, overwrite=True) as scratch:
        page.dump(str(scratch), "utf-8")
