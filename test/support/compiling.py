"""Finds the functions that numba compiles only once the car drives. It needs a fresh process."""

import gc
import math

from numba.core.registry import CPUDispatcher

from drivor_ros.planning.warm_up import compile_rules
from drivor_ros.world.prediction import Kind
from support.town import EASTBOUND, RED, Drive, Other


def compiled_late():
    def signatures():
        functions = (each for each in gc.get_objects() if type(each) is CPUDispatcher)
        ours = (f for f in functions if f.__module__.startswith("drivor_ros"))
        # Without those that move the simulated car and measure its gaps.
        ours = (f for f in ours if not f.__module__.endswith(("tracking", "motion", "boxes")))
        return {(f.__name__, str(signature)) for f in ours for signature in f.signatures}

    compile_rules()
    at_the_start = signatures()
    drive = Drive((60, EASTBOUND, 0), 10.0).go_to(201.75, 160, math.pi / 2)
    drive.lamps = [("east", RED)]
    drive.others = [Other(72, 98), Other(86, 96, math.pi / 2, 1, Kind.PERSON, "person")]
    drive.run(0.5).set(speed_limit=3, time_gap=2)
    return sorted(signatures() - at_the_start)
