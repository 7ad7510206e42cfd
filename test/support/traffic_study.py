"""The rules on real traffic: random candidates and the human's path, against what then happened."""

from collections import Counter
from dataclasses import replace

import numpy as np

from drivor_ros.bags.reader import Bag
from drivor_ros.evaluation.scoring.pdms import score
from drivor_ros.evaluation.truth.recording import Recording
from drivor_ros.evaluation.truth.window import Window
from drivor_ros.network.info import CheckpointInfo
from drivor_ros.pipeline.situation import context_of
from drivor_ros.planning.choice import choose
from drivor_ros.planning.lines import Body
from drivor_ros.planning.memory import remember
from drivor_ros.planning.ranking import Ranking
from drivor_ros.planning.rulebook import RULES
from drivor_ros.planning.scores import COLLISION, DRIVABLE_AREA
from drivor_ros.planning.spline import densify
from drivor_ros.world.polylines import interpolate
from support.networks import arc, proposals


def moments(path, settings):
    """Each frame that has a future, with a context made from the past alone."""
    contexts = {}
    with Bag(path) as bag:
        for step in Recording(bag, settings, CheckpointInfo()).steps(Window()):
            for frame in step.begun:
                if frame.job.capture and not step.state.world.problem:
                    contexts[frame.number] = context_of(frame.job.capture, step.state, None)
            for frame in step.completed:
                if frame.number in contexts and frame.scene and frame.scene.objects:
                    yield frame, contexts.pop(frame.number)


def random_candidates(random, speed, count=64):
    """From hard braking to brisk, and from straight on to as tight as is comfortable."""
    tightest = min(0.15, 3 / max(speed, 1) ** 2)
    accelerations = random.uniform(-4, 2.5, count)
    curvatures = tightest * random.uniform(-1, 1, count) * random.uniform(0, 1, count)
    return np.array([arc(speed, *motion) for motion in zip(accelerations, curvatures, strict=True)])


def collides_soon(candidates, scene, settings):
    """At fault, by the scorer, within 2 s."""
    poses = scene.objects.poses.copy()
    poses[:, 21:] = np.nan
    soon = replace(scene, objects=scene.objects._replace(poses=poses))
    return score(candidates, soon, settings.vehicle, None).sub_scores[:, COLLISION] < 1


def count_candidates(frame, context, settings, random):
    """A candidate is caught if it is vetoed or stopped short.

    Its collision is averted if it is vetoed, or if the scorer's lagging car then has none.
    """
    candidates = random_candidates(random, max(context.speed, 0))
    ones, body = np.ones((len(candidates), 6)), Body.of(settings.vehicle)
    ranking = Ranking(candidates, ones, ones[:, 0], context, body)
    for rule in RULES:
        for verdict in rule.verdicts(ranking, context, settings):
            ranking.apply(verdict)
    lines = [densify(candidate, context.speed) for candidate in candidates]
    slowed = [
        interpolate(line.poses, line.distances, distances[5::5])
        for line, distances in zip(lines, ranking.timing.distances, strict=True)
    ]
    vetoed = np.array([bool(fault) for fault in ranking.faults])
    colliding = collides_soon(candidates, frame.scene, settings)
    averted = vetoed | ~collides_soon(np.array(slowed), frame.scene, settings)
    truth = score(candidates, frame.scene, settings.vehicle, None).sub_scores
    safe = (truth[:, [COLLISION, DRIVABLE_AREA]] == 1).all(axis=1)
    return Counter(
        colliding=int(colliding.sum()),
        caught=int((colliding & (vetoed | ranking.conflicts)).sum()),
        averted=int((colliding & averted).sum()),
        safe=int(safe.sum()),
        safe_vetoed=int((safe & vetoed).sum()),
        safe_in_conflict=int((safe & ranking.conflicts).sum()),
    )


def judge_the_human(frame, context, settings):
    """The plan for the path that was driven, its loss of distance, and the braking that it adds."""
    human = proposals(frame.future[:8])
    plan = choose(human, remember(human, context, 0.1, settings), settings)
    free = densify(frame.future[:8], context.speed)
    braking, own = (-np.diff(each.speeds) / 0.1 for each in (plan.trajectory, free))
    added = braking[braking > own + 1e-6]
    return plan, free.distances[-1] - plan.trajectory.distances[-1], added.max(initial=0)
