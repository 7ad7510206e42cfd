"""The six weights of the sub-scores."""

from typing import Any, Self

from pydantic import model_validator

from drivor_ros.core.observation import SUB_SCORES
from drivor_ros.settings.section import Section, setting
from drivor_ros.settings.styles import DEFAULT_STYLE, STYLES


def _weight(name: str, meaning: str) -> Any:
    default = float(STYLES[DEFAULT_STYLE][SUB_SCORES.index(name)])
    return setting(default, f"Weight of {meaning}", bounds=(0, 100), live=True)


class Weights(Section):
    collision: float = _weight("collision", "causing no collision (safety)")
    drivable_area: float = _weight("drivable_area", "staying on the road (legality)")
    direction: float = _weight("direction", "driving with the traffic's direction (legality)")
    ttc: float = _weight("ttc", "keeping time to collision (safety margin)")
    progress: float = _weight("progress", "advancing along the route (progress, efficiency)")
    comfort: float = _weight("comfort", "low acceleration and jerk (comfort)")

    @model_validator(mode="after")
    def _check_rankable(self) -> Self:
        if self.ttc + self.progress + self.comfort < 1e-9:
            raise ValueError("ttc, progress and comfort cannot all be 0: nothing could be ranked")
        return self

    def values(self) -> tuple[float, ...]:
        return tuple(getattr(self, name) for name in SUB_SCORES)
