"""Eclipse SUMO, as its wheels bring it."""

import io
import subprocess
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path

import sumo

from drivor_ros.errors import InputError

# It prints a warning about pyarrow's version, which matters only to its Parquet output.
with redirect_stdout(io.StringIO()):
    import libsumo

__all__ = ["BRAUNSCHWEIG", "as_words", "libsumo", "netconvert"]

BRAUNSCHWEIG = Path(sumo.SUMO_HOME, "tools/game/bs3d/bs.net.xml")  # © OpenStreetMap contributors
_SIGNAL_TIMES = {
    "tls.green.time": 12,
    "tls.yellow.time": 3,
    "tls.allred.time": 2,
    "tls.left-green.time": 0,
}


def as_words(options: Mapping[str, object]) -> list[str]:
    """Without validation, for which SUMO would fetch schemas from the web."""
    return ["--xml-validation=never", *(f"--{name}={value}" for name, value in options.items())]


def netconvert(options: Mapping[str, object], folder: Path) -> Path:
    """Builds a network in `folder`, whose signals have the simulator's timings."""
    network = folder / "town.net.xml"
    words = as_words({**options, **_SIGNAL_TIMES, "output-file": network})
    program = Path(sumo.SUMO_HOME, "bin/netconvert")
    done = subprocess.run([program, *words], capture_output=True, text=True, errors="replace")
    if done.returncode:
        errors = [line for line in done.stderr.splitlines() if not line.startswith("Warning")]
        raise InputError(" ".join(errors[:2]).removeprefix("Error: "))
    return network
