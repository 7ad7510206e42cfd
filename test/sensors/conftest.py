import itertools

import pytest

from drivor_ros.settings.file import write_config
from drivor_ros.sim.record import record_drive
from drivor_ros.sim.trial import Trial
from support.drives import save_bag
from support.faults import Verdict, events_of


@pytest.fixture(scope="session")
def clean_bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    record_drive(300_002, Trial(seconds=4), folder, rate=10)
    return next(folder.iterdir())


@pytest.fixture
def events(clean_bag):
    """A test's own copy of a drive, without the objects and the map that take long to score."""
    return [event for event in events_of(clean_bag) if event[0] not in ("objects", "map")]


@pytest.fixture
def judge(drivor, tmp_path, quick):
    """Evaluates a bag of these events."""
    numbers = itertools.count()

    def run(events, settings=None, topics=None):
        folder = tmp_path / str(next(numbers))
        bag = save_bag(folder / "bag", sorted(events, key=lambda event: event[2]), topics)
        write_config(folder / "a.yaml", {"checkpoint": "demo", **(settings or {})}, "")
        result = drivor("eval", bag, "--config", folder / "a.yaml", "--out", folder / "out")
        assert (folder / "out/summary.json").exists(), result.err
        return Verdict.of(folder / "out", result.out + result.err)

    return run


@pytest.fixture
def refused(judge):
    """Asserts that no frame from `start` [s] on is planned on, unless the check is off."""

    def run(events, title, check, *words, start=0.0):
        verdict = judge(events)
        assert verdict.outcomes(start) == {title}
        for word in title, f"`checks.{check}`", *words:
            assert word in verdict.notes
        assert title not in judge(events, {f"checks.{check}": False}).outcomes()
        return verdict

    return run
