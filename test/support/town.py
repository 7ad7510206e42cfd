"""A closed loop on any map, without pictures: the pipeline, a made-up candidate, a lagging car."""

import math
from dataclasses import dataclass, replace

import numpy as np

from drivor_ros.bags.types import bag_type
from drivor_ros.benchmark.rules import grid_town
from drivor_ros.core.geometry import flatten, planar, to_local, to_parent
from drivor_ros.core.stamps import SECOND, nanoseconds
from drivor_ros.evaluation.scoring.tracking import follow
from drivor_ros.network.architecture import Architecture
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.pipeline.pipeline import Pipeline
from drivor_ros.planning.lines import Body
from drivor_ros.ros.messages import basic, sensors
from drivor_ros.ros.messages.objects import tracked_objects
from drivor_ros.settings.schema import Settings
from drivor_ros.world.boxes import separation
from drivor_ros.world.maps.writing import to_geojson
from drivor_ros.world.motion import ACCELERATION, SPEED, STEERING, move
from drivor_ros.world.polylines import distance_along, distances_of, interpolate, with_headings
from drivor_ros.world.prediction import Kind
from support.networks import TIMES, proposals

UNKNOWN, RED, AMBER, GREEN = range(4)
ROUND, LEFT, STRAIGHT, RIGHT = range(4)
VEHICLE = Settings().vehicle
# Junctions lie at x and y = 0, 100, 200 and 300. Those at x = 100 and 300 have signals,
# the others give-way lines.
# Eastbound traffic keeps to y = 98.25, and the lines lie 17 m before each middle.
TOWN = grid_town(4)
EASTBOUND = 98.25


@dataclass
class Other:
    """It goes straight on, whatever the car does."""

    x: float
    y: float
    heading: float = 0.0
    speed: float = 0.0
    kind: Kind = Kind.VEHICLE
    name: str = "other"

    @property
    def size(self):
        return (4.5, 1.9) if self.kind == Kind.VEHICLE else (0.6, 0.6)

    @property
    def velocity(self):
        return self.speed * math.cos(self.heading), self.speed * math.sin(self.heading)

    def box(self):
        halves = np.divide(self.size, 2)
        return self.x, self.y, math.cos(self.heading), math.sin(self.heading), *halves


def objects_message(others, stamp, frame="map", types=bag_type):
    boxes = np.reshape([(o.x, o.y, o.heading, *o.size, 1.5) for o in others], (-1, 6))
    names, kinds = [o.name for o in others], [o.kind for o in others]
    return tracked_objects(types, stamp, frame, names, kinds, boxes, [o.velocity for o in others])


def signals_message(lamps, types=bag_type):
    """`lamps` are an id, a colour and perhaps an arrow."""
    signal = types("drivor_ros/msg/Signal")
    each = [signal(**dict(zip(("id", "color", "arrow"), lamp, strict=False))) for lamp in lamps]
    return types("drivor_ros/msg/Signals")(signals=each)


def goal_message(x, y, heading, frame="map", types=bag_type):
    return types("geometry_msgs/msg/PoseStamped")(
        header=basic.header(types, 0, frame), pose=basic.pose(types, planar(x, y, heading))
    )


class Drive:
    """Its one candidate follows the route at a steady speed, blind to all else."""

    def __init__(self, start, speed=0.0, road_map=TOWN, cruise=8.0, **changes):
        settings = Settings().updated(
            {"objects.topic": "objects", "rig.as_trained": True} | changes
        )
        self.pipeline = Pipeline(
            settings, CheckpointInfo(architecture=Architecture(cameras=("front",)))
        )
        self.state = np.array([*start, speed, 0.0, 0.0])
        self.cruise, self.stamp, self.collision_logit = cruise, 100 * SECOND, 3.0
        self.others, self.lamps = [], None  # None: nothing is published
        self.states, self.plans, self.gaps, self.problems, self.events = [], [], [], [], []
        self._line = to_parent(self.state[:3], np.array([(0.0, 0, 0), (2000, 0, 0)]))
        if road_map:
            self.send("map", bag_type("std_msgs/msg/String")(data=to_geojson(road_map)))
        self.send("odometry", self._odometry(earlier=0.1))

    @property
    def speed(self):
        return self.state[SPEED]

    @property
    def bumper(self):
        return to_parent(self.state[:3], np.array([VEHICLE.front, 0, 0]))

    @property
    def decision(self):
        return self.pipeline.supervisor.drivable

    @property
    def reasons(self):
        return {plan.slowing.reason for plan in self.plans if plan.slowing}

    @property
    def hardest_braking(self):
        return -min(state[ACCELERATION] for state in self.states)

    @property
    def slowest(self):
        return min(state[SPEED] for state in self.states)

    def send(self, role, message):
        self.events.append((role, message, self.stamp))
        jobs = self.pipeline.receive(role, message, self.stamp)
        self.pipeline.review(self.pipeline.state(self.stamp))
        return jobs

    def go_to(self, *goal):
        self.send("goal", goal_message(*goal))
        return self

    def set(self, **changes):
        settings = self.pipeline.settings.updated(changes)
        return self.pipeline.change_settings(settings, self.pipeline.state(self.stamp))

    def run(self, seconds, until=None):
        for _ in range(round(10 * seconds)):
            self._plan()
            self._move()
            if until and until():
                break
        return self

    def _plan(self):
        self.send("odometry", self._odometry())
        if self.others is not None and self.pipeline.settings.objects.topic:
            self.send("objects", objects_message(self.others, self.stamp))
        if self.lamps is not None:
            self.send("signals", signals_message(self.lamps))
        picture = sensors.raw_image(bag_type, self.stamp, "front", np.zeros((2, 2, 3), np.uint8))
        for job in self.send("front", picture):
            if job.capture:
                job.proposals = self._propose(job.capture)
            self.pipeline.finish(job, self.pipeline.state(self.stamp))
            self.problems = [*filter(None, [job.problem]), *job.warnings]

    def _propose(self, capture):
        if capture.route:
            self._line = with_headings(capture.route.route.points)
            self._line = np.vstack([self._line, to_parent(self._line[-1], np.array([99, 0, 0]))])
        here = distance_along(self._line[:, :2].copy(), self.state[None, :2].copy())[0]
        speeds = np.clip(
            self.cruise, self.speed - (TIMES - 0.25), self.speed + 1.5 * (TIMES - 0.25)
        )
        poses = interpolate(self._line, distances_of(self._line), here + np.cumsum(speeds) / 2)
        candidate = to_local(self.state[:3], poses)
        candidate[:, 2] -= math.tau * round(candidate[0, 2] / math.tau)
        return proposals(candidate, logits=[[self.collision_logit, 3, 3, 3, 3, 3]])

    def _move(self):
        if (decision := self.decision) is None:
            move(self.state, -3.0, 0.0, VEHICLE.wheelbase)
        else:
            self.plans.append(decision.plan)
            path = to_parent(flatten(decision.capture.ego.pose), decision.plan.trajectory.poses)
            path[:, 2] += math.tau * round((self.state[2] - path[0, 2]) / math.tau)
            self.state = follow(path[None], self.state, VEHICLE.wheelbase, steps=1)[0, 1]
        if self.speed < 0:
            self.state[SPEED] = self.state[ACCELERATION] = 0.0
        self.stamp += nanoseconds(0.1)
        self.states.append(self.state.copy())
        if self.others:
            self.others = [
                replace(o, x=o.x + o.velocity[0] / 10, y=o.y + o.velocity[1] / 10)
                for o in self.others
            ]
            self.gaps.append(min(separation(self._box(), other.box()) for other in self.others))

    def _box(self):
        body = Body.of(VEHICLE)
        x, y, heading = to_parent(self.state[:3], np.array([body.axle_behind, 0, 0]))
        return x, y, math.cos(heading), math.sin(heading), body.half_length, body.half_width

    def _odometry(self, earlier=0.0):
        yaw_rate = self.speed * math.tan(self.state[STEERING]) / VEHICLE.wheelbase
        pose = planar(*self.state[:3]) @ planar(-self.speed * earlier, 0, 0)
        stamp = self.stamp - nanoseconds(earlier)
        return sensors.odometry(bag_type, stamp, "map", pose, [self.speed], [0, 0, yaw_rate])
