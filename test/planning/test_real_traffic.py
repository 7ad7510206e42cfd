"""The rules on the Argoverse logs, seeing only the past. With -s, it prints the docs' figures."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from drivor_ros.bags.importers.argoverse import POSES, import_log
from drivor_ros.pipeline.configuration import load_settings
from support import ROOT
from support.traffic_study import count_candidates, judge_the_human, moments


@pytest.mark.slow
def test_they_catch_collisions_and_leave_safe_candidates_and_the_human_alone(shared, tmp_path):
    changes = {"checkpoint": "demo", "objects.topic": "/objects"}
    settings = load_settings(ROOT / "config/argoverse.yaml", **changes)
    random, counts, human = np.random.default_rng(7), Counter(), Counter()
    for poses in sorted(shared.glob(f"data/av2_logs/*/{POSES}")):
        import_log(poses.parent, bag := tmp_path / poses.parent.name)
        for frame, context in moments(bag, settings):
            plan, lost, braking = judge_the_human(frame, context, settings)
            assert plan.faults == [""]
            assert braking <= 3 + 1e-6
            human["moments"] += 1
            if plan.slowing:
                human.update(["slowed", plan.slowing.reason])
                human["by over 1 m"] += int(lost > 1)
            if frame.number % 3 == 0:
                # Without the map, whose road rule would stop many by chance.
                counts += count_candidates(frame, replace(context, map=None), settings, random)
    print(counts, human)
    assert counts["colliding"] > 500 and human["moments"] > 400
    assert counts["caught"] >= 0.95 * counts["colliding"]
    assert counts["safe_vetoed"] <= 0.03 * counts["safe"]
