"""How the car moves: a bicycle whose acceleration and steering lag, as in NAVSIM."""

import math

from drivor_ros.core.arrays import Floats
from drivor_ros.core.compiled import compiled

DT = 0.1  # [s]
X, Y, HEADING, SPEED, ACCELERATION, STEERING = range(6)  # a state, at the rear axle
_MAX_STEERING = math.pi / 3


@compiled
def move(state: Floats, acceleration: float, steering_rate: float, wheelbase: float) -> None:
    """Advance `state` by one step, in place, under these commands."""
    speed, heading = state[SPEED], state[HEADING]
    state[X] += speed * math.cos(heading) * DT
    state[Y] += speed * math.sin(heading) * DT
    state[HEADING] += speed * math.tan(state[STEERING]) / wheelbase * DT
    state[ACCELERATION] += DT / (DT + 0.2) * (acceleration - state[ACCELERATION])
    state[SPEED] += state[ACCELERATION] * DT
    steering = state[STEERING] + DT / (DT + 0.05) * steering_rate * DT
    state[STEERING] = min(max(steering, -_MAX_STEERING), _MAX_STEERING)
