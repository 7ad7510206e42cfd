"""Charts, as PNG."""

import io
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from drivor_ros.evaluation.measures import Table

COLOURS = {"planner": "#0a7cc1", "constant_velocity": "#d98a1f", "driver": "#555555"}
_PANELS = {
    "ade": ("ADE [m]", ("planner", "constant_velocity")),
    "pdms": ("PDMS", ("planner", "constant_velocity", "driver")),
    "speed": ("Mean speed over\n4 s [m/s]", ("planner", "driver")),
    "jump": ("Sideways\njump [m]", ("planner",)),
}


def png(figure: Figure) -> bytes:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=110)
    return buffer.getvalue()


def over_time(tables: Mapping[str, Table]) -> bytes | None:
    """The bags end to end."""
    tables = {name: table for name, table in tables.items() if table}
    panels = {
        name: panel
        for name, panel in _PANELS.items()
        if any(
            np.isfinite(t[f"{agent}.{name}"]).any() for t in tables.values() for agent in panel[1]
        )
    }
    if not panels:
        return None
    figure = Figure((10.5, 1.6 * len(panels) + 0.7), layout="constrained")
    rows = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    starts = np.cumsum([0, *(table["time"].max() + 1 for table in tables.values())])
    times = np.concatenate(
        [np.append(t["time"] + s, np.nan) for t, s in zip(tables.values(), starts, strict=False)]
    )
    lines = {}
    for axes, (name, (title, agents)) in zip(rows, panels.items(), strict=True):
        for agent in reversed(agents):
            values = np.concatenate(
                [np.append(t[f"{agent}.{name}"], np.nan) for t in tables.values()]
            )
            if np.isfinite(values).any():
                dots = "." if len(times) < 60 else ""
                [lines[agent.replace("_", " ")]] = axes.plot(
                    times, values, color=COLOURS[agent], lw=1.2, marker=dots
                )
        axes.set_ylabel(title)
    rows[-1].set_xlabel("Time [s], the bags end to end" if len(tables) > 1 else "Time [s]")
    figure.legend(lines.values(), lines, loc="outside upper right", ncols=3, frameon=False)
    return png(figure)
