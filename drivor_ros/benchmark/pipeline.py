"""From a frame's last image message to its plan, as the node schedules it, but without ROS."""

import time
from collections import defaultdict
from dataclasses import replace
from typing import Any

from drivor_ros.bags.types import bag_type
from drivor_ros.benchmark import vehicle
from drivor_ros.benchmark.timing import summary
from drivor_ros.core.stamps import SECOND
from drivor_ros.errors import DrivorError
from drivor_ros.network.engine import Engine
from drivor_ros.pipeline.pipeline import Pipeline
from drivor_ros.pipeline.results import Job
from drivor_ros.ros.messages import basic, sensors
from drivor_ros.settings.schema import Settings

_WARM_UP = 3  # frames


def measure_pipeline(engine: Engine, frames: int) -> dict[str, Any]:
    """Four warped 1920x1080 cameras, 15 ms apart, with a map and objects."""
    result: dict[str, Any] = {"engine": str(engine)}
    for encoding in vehicle.ENCODINGS:
        times = _drive(engine, encoding, frames)
        result[encoding] = summary(times.pop("all"))
        result[f"{encoding} stages"] = {stage: summary(t)["p50_ms"] for stage, t in times.items()}
    return result


def _drive(engine: Engine, encoding: str, frames: int) -> dict[str, list[float]]:
    info = engine.checkpoint.info
    settings = Settings().updated({"objects.topic": "objects", "threads": engine.cores})
    pipeline = Pipeline(settings, info)
    pictures = {name: vehicle.pictures(bag_type, name, encoding) for name in info.cameras}
    for role, message in sensors.calibration(bag_type, 0, vehicle.rig()):
        pipeline.receive(role, message, 0)
    pipeline.receive("map", vehicle.street(bag_type), 0)
    pipeline.receive("odometry", vehicle.odometry(bag_type, SECOND, SECOND), SECOND)

    times: dict[str, list[float]] = defaultdict(list)
    for number in range(frames + _WARM_UP):
        stamp = SECOND + (number + 1) * vehicle.PERIOD
        pipeline.receive("odometry", vehicle.odometry(bag_type, stamp, SECOND), stamp)
        pipeline.receive("objects", vehicle.objects(bag_type, stamp, SECOND), stamp)
        pipeline.receive("signals", vehicle.signals(bag_type), stamp)
        for name, messages in pictures.items():
            header = basic.header(bag_type, stamp, name)
            message = replace(messages[number % len(messages)], header=header)
            time.sleep(vehicle.CAMERA_LAG / SECOND)
            arrived = time.perf_counter()
            if jobs := pipeline.receive(name, message, stamp, idle=engine):
                _plan(pipeline, engine, jobs[0])
        if number >= _WARM_UP:
            for stage, seconds in {"all": time.perf_counter() - arrived, **jobs[0].timings}.items():
                times[stage].append(seconds)
    return times


def _plan(pipeline: Pipeline, engine: Engine, job: Job) -> None:
    pipeline.observe(job, engine)
    pipeline.infer(job, engine)
    pipeline.finish(job, pipeline.state(job.stamp))
    if job.decision is None:
        raise DrivorError(f"the benchmark's frame has no plan: {job.problem}")
    _ = job.decision.plan.trajectory
