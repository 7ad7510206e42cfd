"""Guards how well `demo` drives. A machine's rounding can tip one episode, so one may fail."""

import pytest

from drivor_ros.pipeline.configuration import load_settings
from drivor_ros.sim.episodes import run_episode
from drivor_ros.sim.sensors import WITH_OBJECTS
from drivor_ros.sim.trial import Trial

# In the first two a bend lies within a junction. In the next two, a car blocks the lane.
SEEDS = (450_016, 450_031, 450_009, 450_045, 450_001, 450_002)


@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("seeds", "may_fail"),
    [(SEEDS, 1), pytest.param(range(450_000, 450_040), 4, marks=pytest.mark.slow)],
)
def test_with_the_rules_it_reaches_its_goals_and_harms_no_one(seeds, may_fail):
    trial = Trial("planner", load_settings(checkpoint="demo", **WITH_OBJECTS))
    episodes = [run_episode(seed, trial) for seed in seeds]
    failures = {each["seed"]: each["outcome"] for each in episodes if each["failure"]}
    assert len(failures) <= may_fail, failures
    assert not {"collision", "red light", "off road"} & set(failures.values()), failures
