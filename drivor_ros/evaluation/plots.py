"""Charts, as PNG."""

import io

from matplotlib.figure import Figure

COLOURS = {"planner": "#0a7cc1", "constant_velocity": "#d98a1f", "driver": "#555555"}


def png(figure: Figure) -> bytes:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=110)
    return buffer.getvalue()
