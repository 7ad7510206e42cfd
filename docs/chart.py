"""Draws the first table of performance.md. Run it with `make docs`."""

import re
from pathlib import Path

from matplotlib.figure import Figure

from drivor_ros.evaluation.plots import png

DOCS = Path(__file__).parent
# How each row starts, and its bar's name and colour.
BARS = {
    "Baseline": ("timm, eager", "#b9c0ca"),
    "Peer": ("timm on OpenVINO", "#b9c0ca"),
    "**Frame**": ("drivor_ros", "#0a7cc1"),
    "Limit": ("Limit", "#555555"),
}


def main():
    table = re.search(r"(^\|.*\n)+", (DOCS / "performance.md").read_text(), re.MULTILINE)[0]
    head, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
    figure = Figure((6, 2.2), layout="constrained")
    axes = figure.subplots()
    for start, (name, colour) in BARS.items():
        cell = next(row[1] for row in rows if row[0].startswith(start))
        number = re.search(r"[\d,.]+", cell)[0]
        bar = axes.barh(name, float(number.replace(",", "")), color=colour)
        axes.bar_label(bar, [number], padding=3)
    axes.set(title=head[1], xlabel="ms a frame", xmargin=0.2)
    axes.invert_yaxis()
    (DOCS / "images/speed.png").write_bytes(png(figure))


if __name__ == "__main__":
    main()
