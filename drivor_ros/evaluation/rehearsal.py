"""What other weights would have given with the rules and steadiness, from saved network outputs."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.errors import BagError
from drivor_ros.evaluation.measures import frame_table
from drivor_ros.evaluation.outputs import BagOutputs, Run
from drivor_ros.evaluation.run import choose_again
from drivor_ros.settings.schema import Settings


def with_weights(settings: Settings, weights: Sequence[float]) -> Settings:
    named = zip(SUB_SCORES, weights, strict=True)
    return settings.updated({f"weights.{name}": float(weight) for name, weight in named})


def planners_figure(
    run: Run, outputs: BagOutputs, weights: Sequence[float], name: str
) -> tuple[Floats, Floats]:
    """For each of the bag's frames: its time, and this figure.

    The search is left out, since it needs the network.
    """
    settings = with_weights(run.settings, weights).updated({"search": False})
    with TemporaryDirectory() as folder:
        if settings != run.settings:
            again, [failure] = choose_again(run, [outputs], Path(folder), settings, is_shown=False)
            if failure:
                raise BagError(failure)
            [outputs] = again.bags
        table = frame_table(outputs.pieces(), settings)
    return table["time"], table[f"planner.{name}"]
