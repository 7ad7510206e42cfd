"""Did it drive well? The answer in plain sentences."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from drivor_ros.evaluation.intervals import BLOCK, blocks_of, mean_and_margin
from drivor_ros.evaluation.measures import Table, join

_HARMS = {"collision": "collided", "off_road": "left the road", "red_light": "run a red light"}
_NEGLIGIBLE = {"pdms": 0.01, "ade": 0.05}  # a gain, even if it is no chance
_BASELINE = "keeping its speed and going straight on"


class Verdict(NamedTuple):
    tone: str  # good, unsure or bad
    headline: str
    details: list[str]


def verdict_on(summary: Mapping[str, Any], tables: Sequence[Table]) -> Verdict:
    counts = {name: summary["incidents"][name] for name in _HARMS}
    harms = [f"{_HARMS[name]} {_times(count)}" for name, count in counts.items() if count]
    unseen = [_HARMS[name] for name, count in counts.items() if count is None]
    if not summary["planned"]:
        details = (
            [f"As a plan, the path driven would have {_listed(harms, 'and')}."] if harms else []
        )
        return Verdict("unsure", "Nothing was planned, so there is no verdict.", details)
    tone, comparison, figures = _against_the_baseline(summary, tables)
    headline, details = comparison, [figures]
    if harms:
        tone, headline = "bad", f"Its plans would have {_listed(harms, 'and')}."
        details.insert(0, comparison)
    elif seen := [_HARMS[name] for name, count in counts.items() if count == 0]:
        details.append(f"No plan would have {_listed(seen, 'or')}.")
    if unseen:
        details.append(f"The bags cannot tell whether it would have {_listed(unseen, 'or')}.")
    if missed := summary["frames"] - summary["planned"]:
        details.append(f"{missed} of {summary['frames']} frames got no plan, and are not scored.")
    if tone == "good" and (counts["collision"] is None or summary["coverage"] < 0.9):
        tone = "unsure"
    return Verdict(tone, headline, details)


def _against_the_baseline(
    summary: Mapping[str, Any], tables: Sequence[Table]
) -> tuple[str, str, str]:
    """The tone, a sentence, and the figures behind it."""
    name = "pdms" if summary["planner"].get("pdms") is not None else "ade"
    ours, theirs = (summary[agent].get(name) for agent in ("planner", "constant_velocity"))
    if ours is None:
        return (
            "unsure",
            "It cannot be compared with a baseline.",
            "No plan is followed by 4 s of odometry.",
        )
    table = join([t | {"bag": np.full(len(t["time"]), n)} for n, t in enumerate(tables) if t])
    gains = table[f"planner.{name}"] - table[f"constant_velocity.{name}"]
    gain, margin = mean_and_margin(gains, blocks_of(table["bag"], table["time"]))
    if name == "pdms":
        figures = f"Its driving score is {ours:.2f} of 1, and that baseline's {theirs:.2f}"
        better, worse = "It planned better than", "It planned worse than"
    else:
        gain = -gain
        figures = f"It was {ours:.2f} m from the path driven, and that baseline {theirs:.2f} m"
        better, worse = "It kept nearer to the driver than", "It kept further from the driver than"
    if math.isnan(margin):
        figures += f". Under {3 * BLOCK:.0f} s of driving cannot show whether that is chance."
    else:
        figures += f". The difference is known to within {margin:.2f} (95%)."
    if abs(gain) <= _NEGLIGIBLE[name]:
        return "unsure", f"It planned about as well as {_BASELINE}.", figures
    tone, words = ("good", better) if gain > 0 else ("bad", worse)
    if math.isnan(margin) or abs(gain) <= margin:
        return "unsure", f"{words} {_BASELINE}, but it needs more driving to be sure.", figures
    return tone, f"{words} {_BASELINE}.", figures


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _listed(items: list[str], word: str) -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if items[1:] else items[0]
