"""What each figure means, and which input it lacks when it is missing."""

from collections.abc import Mapping
from typing import Any, NamedTuple

_SHARE, _ERROR = "0 to 1; higher is better", "{} from 0; lower is better"
_METRES = _ERROR.format("Metres")
# Each input, with a figure of the baseline that is known exactly when the input is there.
_INPUTS = {
    "future": ("ade", "4 s of odometry after a frame"),
    "objects": ("collision", "objects at 2 Hz or more, for 5 s after a frame"),
    "map": ("drivable_area", "a map"),
    "lanes": ("direction", "a map with lanes"),
    "own lane": ("v2_lane_keeping", "a lane of the map under the car"),
    "signals": ("v2_signals", "the states of the map's signals"),
    "past": ("v2_history_comfort", "2 s of odometry before a frame"),
    "pairs": ("v2_extended_comfort", "frames at most 0.55 s apart"),
}
_ALL_OF_V2 = ("future", "objects", "lanes", "own lane", "signals")


class Figure(NamedTuple):
    label: str
    meaning: str
    scale: str
    needs: tuple[str, ...] = ()


def _share(label: str, meaning: str, *needs: str) -> Figure:
    return Figure(label, meaning, _SHARE, needs)


SAFETY = {
    "pdms": _share(
        "Driving score (PDMS)",
        "NAVSIM v1's: 0 after a collision or off the road, else margin, progress and comfort",
        *("future", "objects", "map"),
    ),
    "collision": _share(
        "Free of collisions", "Plans that cause no collision. A cone counts half", "objects"
    ),
    "drivable_area": _share("On the road", "Plans in which no corner leaves the road", "map"),
    "direction": _share("With the traffic", "Plans that keep to lanes which run our way", "lanes"),
    "ttc": _share("Margin kept", "Plans that are never within 1 s of a collision", "objects"),
    "progress": _share(
        "Progress",
        "How far a plan gets, as a share of the driver's way",
        "future",
        "objects",
        "map",
    ),
    "comfort": _share("Comfortable", "Plans within the limits for acceleration, jerk and turning"),
}
LIKENESS = {
    "ade": Figure("Mean error (ADE)", "From the path driven, over 4 s", _METRES, ("future",)),
    "fde": Figure("Final error (FDE)", "From the path driven, at 4 s", _METRES, ("future",)),
    "displacement_1s": Figure("Error at 1 s", "What a controller acts on", _METRES, ("future",)),
    "heading_4s": Figure(
        "Final heading error", "From the driver's, at 4 s", _ERROR.format("Radians"), ("future",)
    ),
    "speed": Figure("Speed", "The mean over a plan's 4 s", "m/s; near the driver's is good"),
    "jump_p95": Figure(
        "Sideways jump", "From one plan to the next; 1 in 20 is larger", _METRES, ("pairs",)
    ),
}
VERSION_2 = {
    "epdms": _share(
        "Extended score (EPDMS)",
        "NAVSIM v2's: the first four below multiply, and the rest are mixed",
        *_ALL_OF_V2,
        "past",
    ),
    "v2_collision": _share("Free of collisions", "Or the driver collides too", "future", "objects"),
    "v2_drivable_area": _share("On the road", "Or the driver leaves it too", "future", "map"),
    "v2_direction": _share("With the traffic", "Junctions do not count", "future", "lanes"),
    "v2_signals": _share(
        "Signals obeyed", "Plans that enter no junction at red", "future", "own lane", "signals"
    ),
    "v2_progress": _share("Progress", "As a share of the driver's way", *_ALL_OF_V2),
    "v2_ttc": _share("Margin kept", "Or the driver loses it too", "future", "objects"),
    "v2_lane_keeping": _share(
        "In the lane", "Plans that are not 0.5 m off its centre for 2 s", "future", "own lane"
    ),
    "v2_history_comfort": _share(
        "Comfortable start", "Plans that go on smoothly from the last 1.5 s", "future", "past"
    ),
    "v2_extended_comfort": _share(
        "Steady", "Plans that feel like the one of 0.5 s before", "pairs"
    ),
}
GROUPS = {
    "Was it safe, and did it get on?": SAFETY,
    "How near was it to the driver?": LIKENESS,
    "By NAVSIM v2, which forgives what the driver does too": VERSION_2,
}
FIGURES = SAFETY | LIKENESS | VERSION_2
AGENTS = {
    "planner": ("Planner", "what the node would have published, with its rules"),
    "network": ("Network alone", "the highest total, without any rule"),
    "constant_velocity": ("Baseline", "keeps its speed and goes straight on"),
    "driver": ("Driver", "what the car really did"),
    "best_candidate": ("Best candidate", "picked with hindsight"),
    "random_candidate": ("Random candidate", "the mean of the drivable ones"),
}


def lacks(name: str, summary: Mapping[str, Any]) -> str:
    """Why a run's or a bag's `summary` does not have this figure."""
    known = summary["constant_velocity"]
    inputs = (_INPUTS[need] for need in FIGURES[name].needs)
    missing = [text for witness, text in inputs if known.get(witness) is None]
    if "a map with lanes" in missing:  # then it says enough
        missing = [text for text in missing if "of the map" not in text]
    return "Needs " + ("; ".join(missing) or "a planned frame that has all its inputs at once")
