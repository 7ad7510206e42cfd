"""What a rule is given, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass

from drivor_ros.core.arrays import Flags, Floats
from drivor_ros.planning.context import Context
from drivor_ros.planning.slowing import Bound
from drivor_ros.planning.trajectory import Trajectory
from drivor_ros.settings.schema import Settings


@dataclass(frozen=True)
class Ranking:
    """The candidates, as the rules before this one have left them. All numbers are finite."""

    candidates: Floats  # (N, 8, 3)
    sub_scores: Floats  # (N, 6)
    best: int


@dataclass(frozen=True)
class Veto:
    """These candidates must not be driven."""

    reason: str
    which: Flags  # (N,)


@dataclass(frozen=True)
class Cost:
    """Taken from each candidate's total. It may be infinite, but not for the best so far."""

    reason: str
    amounts: Floats  # (N,)


# Says how fast a line may be driven, or where on it the car must rest.
SpeedRule = Callable[[Trajectory, Context, Settings], list[Bound]]
Verdict = Veto | Cost
Rule = Callable[[Ranking, Context, Settings], list[Verdict]]
