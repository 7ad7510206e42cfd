"""Spreads bags over a Ray cluster, whose machines must see the same files."""

import logging
import os
from collections.abc import Sequence

from tqdm import tqdm

from drivor_ros.errors import DrivorError, first_line
from drivor_ros.evaluation.bag_job import BagJob

_CORES_FOR_A_BAG = 4  # one for each camera


def attempt_on_ray(address: str, jobs: Sequence[BagJob]) -> list[str]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    try:
        ray.init(address, include_dashboard=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        raise DrivorError(f"cannot reach Ray at {address}: {first_line(error)}") from error
    try:
        machines = [node["Resources"] for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
        gpus = int(
            jobs[0].settings.device != "cpu" and any("GPU" in machine for machine in machines)
        )
        cores = min(_CORES_FOR_A_BAG, max(machine.get("CPU", 0) for machine in machines))
        # Workers are kept between bags, with the network that they have loaded.
        remote = ray.remote(num_cpus=1 if gpus else cores, num_gpus=gpus, max_calls=0)
        task = remote(BagJob.attempt)
        results = [task.remote(job) for job in jobs]
        failures = []
        for result in tqdm(results, unit="bag", disable=None):
            try:
                failures.append(ray.get(result))
            except ray.exceptions.RayError as error:
                failures.append(f"its worker failed: {first_line(error)}")
        return failures
    finally:
        ray.shutdown()
