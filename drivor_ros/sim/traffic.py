"""Other cars: highway-env's drivers on the layout's lanes, and parked ones."""

from typing import Any, NamedTuple

import numpy as np
from highway_env.road.lane import AbstractLane
from highway_env.road.road import Road, RoadNetwork
from highway_env.vehicle.behavior import IDMVehicle
from highway_env.vehicle.kinematics import Vehicle

from drivor_ros.core.arrays import Floats
from drivor_ros.sim.layout import LANE_WIDTH, SPACING, Layout, beside
from drivor_ros.world.motion import DT
from drivor_ros.world.polylines import distances_of

TOWN_SPEED = 9.0  # [m/s]
CAR_SIZE = (Vehicle.LENGTH, Vehicle.WIDTH, 1.5)  # [m]
_JUNCTION_SPEED = 4.5  # [m/s]
_CORNERING, _BRAKING = 1.8, 1.2  # [m/s²]
_LANE_CHANGE = (36.0, 10.0)  # [m] before a parked car: its start and its end


class Track(AbstractLane):
    """A lane along any line, with the speed at which its bends and junctions are taken."""

    forbidden, priority, speed_limit = False, 0, None

    def __init__(self, points: Floats, slow: list[slice]) -> None:
        self.points = points
        tangents = np.gradient(points, axis=0)
        self.headings = np.unwrap(np.arctan2(tangents[:, 1], tangents[:, 0]))
        self.along = distances_of(points)
        self.length = float(self.along[-1])
        curvatures = np.abs(np.gradient(self.headings, self.along))
        limits = np.minimum(TOWN_SPEED, np.sqrt(_CORNERING / np.maximum(curvatures, 1e-6)))
        for stretch in slow:
            limits[stretch] = np.minimum(limits[stretch], _JUNCTION_SPEED)
        energy = limits**2 + 2 * _BRAKING * self.along  # braking starts in time for each limit
        self._speeds = np.sqrt(
            np.minimum.accumulate(energy[::-1])[::-1] - 2 * _BRAKING * self.along
        )
        self._complex = points @ (1, 1j)

    def position(self, longitudinal: float, lateral: float) -> Floats:
        heading = self.heading_at(longitudinal)
        point = np.interp(longitudinal, self.along, self._complex) + 1j * lateral * np.exp(
            1j * heading
        )
        return np.array([point.real, point.imag])

    def local_coordinates(self, position: Floats) -> tuple[float, float]:
        offsets = complex(position[0], position[1]) - self._complex
        nearest = int(np.argmin(offsets.real**2 + offsets.imag**2))
        local = offsets[nearest] * np.exp(-1j * self.headings[nearest])
        return float(self.along[nearest] + local.real), float(local.imag)

    def heading_at(self, longitudinal: float) -> float:
        return float(np.interp(longitudinal, self.along, self.headings))

    def width_at(self, longitudinal: float) -> float:
        return LANE_WIDTH

    def speed_at(self, longitudinal: float) -> float:
        return float(np.interp(longitudinal, self.along, self._speeds))

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Track":
        return cls(**config)

    def to_config(self) -> dict[str, Any]:
        return {"points": self.points, "slow": []}


class Driver(IDMVehicle):
    """Keeps to its track, slows for bends, and may halt now and then."""

    COMFORT_ACC_MAX, ACC_MAX = 1.5, 4.0

    def __init__(self, track: Track, along: float, cruise: float, halts: list[range]) -> None:
        # A road to itself: highway-env compares every two cars on a road, which is slow.
        network = RoadNetwork()
        network.add_lane("start", "end", track)
        speed = 0.0 if halts and 0 in halts[0] else min(cruise, track.speed_at(along))
        road = Road(network, np_random=np.random.RandomState(0))
        position, heading = track.position(along, 0), track.heading_at(along)
        super().__init__(road, position, heading, speed, enable_lane_change=False)
        self.track, self.along, self.cruise, self.halts = track, along, cruise, halts
        self.braking = speed == 0

    def drive(self, step: int, ahead: "Driver | None") -> None:
        self.along = self.track.local_coordinates(self.position)[0]
        self.target_speed = min(self.cruise, self.track.speed_at(self.along))
        acceleration = max(self.acceleration(self, ahead), -self.ACC_MAX)
        if self.along > self.track.length - 25 or any(step in halt for halt in self.halts):
            acceleration = min(acceleration, -2.5)
        acceleration = max(acceleration, -self.speed / DT)
        self.braking = acceleration < -1 or self.speed + acceleration * DT < 0.1
        steering = self.steering_control(self.lane_index) if self.speed > 0.2 else 0.0
        self.action = {"steering": steering, "acceleration": acceleration}
        self.step(DT)

    def on_state_update(self) -> None:
        """Its lane never changes."""


class OtherCars(NamedTuple):
    poses: Floats  # (N, 3) of the centres
    speeds: Floats
    lights: list[str]  # "", "brake" or "hazard"


class Traffic:
    """`own` is the way that the expert takes: round each parked car, by the other lane."""

    def __init__(self, layout: Layout, random: np.random.Generator, start: int, density: float):
        slow = [slice(junction.first, junction.last + 1) for junction in layout.junctions]
        self._parked: list[Floats] = []
        self.own = Track(beside(layout.spine, self._park(layout, random, start, density)), slow)
        self.start = float(self.own.along[start])
        self._queues: list[list[Driver]] = [[]]  # each on one track, the foremost first
        if random.random() < min(0.55 * density, 0.95):
            self._queues[0].append(self._lead(random))
        if not density:
            return
        count = len(layout.spine)
        for lane in range(layout.lanes):
            reversed_slow = [slice(count - s.stop, count - s.start) for s in slow]
            track = Track(beside(layout.spine, -layout.lane_offset(lane))[::-1], reversed_slow)
            places = 10 + np.cumsum(12 + random.exponential(60 * layout.lanes / density, 12))
            places = places[places < track.length - max(self.start - 20, 30)][::-1]
            self._queues.append([Driver(track, s, random.uniform(5, 9), []) for s in places])
        for arm in (arm for junction in layout.junctions for arm in junction.arms):
            if random.random() < 0.4:  # it waits for its turn
                waiting = arm[10:11]
                place = beside(waiting, -layout.lane_offset(layout.lanes - 1))[0]
                self._parked.append(np.array([*place, waiting[0, 2] + np.pi, 0]))

    @property
    def lead(self) -> Driver | None:
        return self._queues[0][0] if self._queues[0] else None

    def step(self, step: int) -> None:
        for queue in self._queues:
            for ahead, driver in zip([None, *queue], queue, strict=False):
                driver.drive(step, ahead)

    def cars(self) -> OtherCars:
        drivers = [driver for queue in self._queues for driver in queue]
        poses = [(*d.position, d.heading) for d in drivers] + [p[:3] for p in self._parked]
        lights = ["brake" if d.braking else "" for d in drivers]
        lights += ["hazard" if parked[3] else "" for parked in self._parked]
        speeds = [d.speed for d in drivers] + [0.0] * len(self._parked)
        return OtherCars(np.array(poses).reshape(-1, 3), np.array(speeds), lights)

    def _lead(self, random: np.random.Generator) -> Driver:
        first = 0 if random.random() < 0.3 else int(random.integers(10, 150))
        halts = [range(begin, begin + random.integers(25, 60)) for begin in range(first, 3000, 200)]
        along = self.start + random.uniform(11, 50)
        return Driver(self.own, along, random.uniform(2.5, 7), halts)

    def _park(
        self, layout: Layout, random: np.random.Generator, start: int, density: float
    ) -> Floats:
        """Leave broken-down cars on a road with two lanes. Returns the own way's offsets."""
        lane = int(random.integers(layout.lanes))
        along = np.arange(len(layout.spine)) * SPACING
        offsets = np.full(len(along), layout.lane_offset(lane))
        place = random.uniform(40, 80)
        while density and layout.lanes == 2 and place < along[-1]:
            index = round(place / SPACING) - 1
            near = (j.first - 30 < index < j.last + 70 for j in layout.junctions)
            if any(near) or abs(index - start) < 16:
                place += 10
                continue
            blocked = lane if random.random() < 0.75 else 1 - lane
            pose = layout.spine[index : index + 1]
            self._parked.append(
                np.array([*beside(pose, layout.lane_offset(blocked))[0], pose[0, 2], 1])
            )
            if blocked == lane:
                share = np.interp(along, place - np.array(_LANE_CHANGE), (0, 1))
                change = layout.lane_offset(1 - lane) - layout.lane_offset(lane)
                offsets += change * (1 - np.cos(np.pi * share)) / 2
                lane = 1 - lane
            place += 48 + random.exponential(35 / density)
        return offsets
