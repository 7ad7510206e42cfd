"""Draws the first table of performance.md. Run it with `make docs`."""

import re
from pathlib import Path

from matplotlib.figure import Figure

from drivor_ros.evaluation.plots import png

DOCS = Path(__file__).parent
BARS = {
    "The authors' way": ("The authors' way", "#b9c0ca"),
    "Baseline": ("Baseline", "#b9c0ca"),
    "**Frame**": ("drivor_ros", "#0a7cc1"),
    "Limit": ("Limit", "#555555"),
}


def main():
    table = re.search(r"(^\|.*\n)+", (DOCS / "performance.md").read_text(), re.MULTILINE)[0]
    head, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
    figure = Figure((10, 2.5), layout="constrained")
    for column, axes in enumerate(figure.subplots(1, len(head) - 1), 1):
        for start, (name, colour) in BARS.items():
            cell = next(row[column] for row in rows if row[0].startswith(start))
            if number := re.search(r"[\d,.]+", cell):
                bar = axes.barh(name, float(number[0].replace(",", "")), color=colour)
                axes.bar_label(bar, [number[0]], padding=3)
        axes.set(title=head[column], xlabel="ms a frame", xmargin=0.25)
        axes.invert_yaxis()
    (DOCS / "images/speed.png").write_bytes(png(figure))


if __name__ == "__main__":
    main()
