"""The context of a choice, from a capture and the inputs as they are when the network is done."""

from dataclasses import replace

from drivor_ros.core.geometry import flatten, to_local
from drivor_ros.core.stamps import SECOND
from drivor_ros.inputs.capture import Capture, InputState
from drivor_ros.pipeline.results import Decision
from drivor_ros.planning.context import Context, Memory, previous_plan
from drivor_ros.world.oncoming import with_oncoming_in_lane


def context_of(capture: Capture, state: InputState, earlier: Decision | None) -> Context:
    """`earlier` is the last decision of the same epoch. The memory is still that one's."""
    ego, pose = capture.ego, flatten(capture.ego.pose)
    objects, previous, memory = None, None, Memory()
    if state.world.objects:
        age = (capture.stamp - state.world.objects.stamp) / SECOND
        objects = state.world.objects.prediction.seen_from(pose, age)
        if capture.map:
            objects = with_oncoming_in_lane(objects, capture.map)
    if earlier and earlier.context:
        plan, memory = earlier.plan, earlier.context.memory
        previous = previous_plan(
            plan.candidates[plan.selected],
            then=flatten(earlier.capture.ego.pose),
            now=pose,
            elapsed=(capture.stamp - earlier.capture.stamp) / SECOND,
            weights=plan.weights,
        )
    context = Context(
        speed=ego.velocity[0],
        acceleration=ego.acceleration[0],
        yaw_rate=ego.yaw_rate,
        previous=previous,
        delay=max((state.now - capture.stamp) / SECOND, 0.0),
        to_the_goal=capture.to_the_goal,
        route=capture.route.ahead if capture.route else None,
        objects=objects,
        map=capture.map,
        signals=state.world.signals,
        memory=memory,
    )
    return with_orders(context, capture, state)


def with_orders(context: Context, capture: Capture, state: InputState) -> Context:
    """With the stop lines and the external limit as they are now, after the capture."""
    lines = state.world.stop_lines.poses
    if lines is not None:
        lines = to_local(flatten(capture.ego.pose), lines)
    return replace(context, stop_lines=lines, external_limit=state.world.external_limit)
