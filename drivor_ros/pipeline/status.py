"""The state of each input, for the node's diagnostics and for `drivor doctor`."""

from collections.abc import Mapping

from drivor_ros.core.problems import Cause, Problem
from drivor_ros.core.stamps import SECOND
from drivor_ros.core.status import Status
from drivor_ros.inputs.channels import ODOMETRY
from drivor_ros.inputs.collector import Collector
from drivor_ros.inputs.object_feed import ObjectFeed
from drivor_ros.inputs.rig import Fit
from drivor_ros.pipeline.pipeline import Pipeline
from drivor_ros.pipeline.results import Decision
from drivor_ros.planning.context import Context
from drivor_ros.planning.plan import Plan
from drivor_ros.planning.rulebook import RULES
from drivor_ros.settings.schema import Settings

_AT_THE_GOAL, _AT_REST = 0.5, 0.05  # [m], [m/s]


def planning_status(decision: Decision, doubts: list[Problem]) -> Status:
    plan, to_the_goal = decision.plan, decision.capture.to_the_goal
    status = Status("planner", "Planning", doubts, {"state": "planning"})
    if plan.slowing:
        status.healthy = f"Planning, slowed by the {why_slowed(plan)}"
        status.values["slowed_by"] = plan.slowing.reason
    if unheeded := plan.remarks[plan.selected].unheeded:
        status.values["unheeded"] = unheeded
    if to_the_goal is not None:
        status.values["to_the_goal_m"] = f"{to_the_goal:.1f}"
        if to_the_goal < _AT_THE_GOAL and abs(plan.speed) < _AT_REST:
            is_past = to_the_goal < -_AT_THE_GOAL
            status.healthy = (
                f"Resting {-to_the_goal:.1f} m past the goal" if is_past else "At the goal"
            )
    return status


def why_slowed(plan: Plan) -> str:
    culprit = plan.remarks[plan.selected].object
    reason = plan.slowing.reason if plan.slowing else ""
    return f"{reason} ({culprit:.40})" if culprit else reason


def rules_status(decision: Decision, settings: Settings) -> Status:
    """Which rules are active, and what each of the others lacks."""
    context, values, active = decision.context or Context(0.0), dict[str, object](), []
    for rule in RULES:
        if lacking := rule.lacks(context, settings):
            values[rule.name] = f"lacks {' and '.join(lacking)}"
        elif rule.is_binding or settings.rules.enforce:
            values[rule.name] = "active"
            active.append(rule.name)
        else:
            values[rule.name] = "only reports"
    return Status("rules", f"Active: {', '.join(active)}", values=values)


def input_statuses(pipeline: Pipeline, topics: Mapping[str, str], now: int) -> list[Status]:
    collector, fits = pipeline.collector, pipeline.observer.fits
    statuses = [_stream(name, collector, topics.get(name, "?"), now) for name in collector.health]
    for status in statuses:
        if fit := fits.get(status.name):
            _add_fit(status, fit)
        if status.name == ODOMETRY:
            doubts = collector.acceleration.problem, pipeline.observer.doubt
            status.problems += [doubt for doubt in doubts if doubt]
    intent = Status("intent", "Given", collector.intent.warnings(now))
    if pipeline.settings.objects.topic:
        statuses.append(_objects(collector.surroundings.objects, topics.get("objects", "?"), now))
    if (feed := collector.surroundings.map).viewer or feed.problem:
        problems = [feed.problem] if feed.problem else collector.surroundings.map_warnings
        statuses.append(Status("map", "Loaded", list(problems)))
    if standing := pipeline.supervisor.standing:
        capture = standing.capture
        intent.values = {"command": capture.command, "source": capture.command_source}
        statuses.append(rules_status(standing, pipeline.settings))
    return [*statuses, intent]


def _stream(name: str, collector: Collector, topic: str, now: int) -> Status:
    health = collector.health[name]
    status = Status(name, "Receiving", values={"topic": topic, "rate_hz": f"{health.rate:.1f}"})
    if health.problem:
        status.problems.append(health.problem)
    elif collector.is_silent(name, now):
        cause = Cause.NO_INPUT if health.stamp is None else Cause.INPUT_STOPPED
        status.problems.append(Problem(cause, f"{name} on {topic}"))
    elif lost := collector.lost_frames(name):
        status.problems.append(lost)
    if health.stamp is not None:
        status.values["age_s"] = f"{(now - health.stamp) / SECOND:.3f}"
    if health.skew is not None:
        status.values["skew_s"] = f"{health.skew / SECOND:+.3f}"
    status.values |= {"received": health.received, "rejected": health.rejected}
    status.values["recently_lost"] = f"{health.loss:.0%}"
    return status


def _objects(feed: ObjectFeed, topic: str, now: int) -> Status:
    status = Status("objects", "Receiving", values={"topic": topic})
    if problem := feed.problem(now):
        status.problems.append(problem)
    if feed.known:
        status.values["age_s"] = f"{(now - feed.known.stamp) / SECOND:.3f}"
        status.values["count"] = len(set(feed.known.prediction.names))
    return status


def _add_fit(status: Status, fit: Fit) -> None:
    if fit.problem:
        status.problems.append(fit.problem)
    status.values["view"] = "warped" if fit.warp else "resized"
    if fit.coverage is not None:
        status.values |= {"coverage": f"{fit.coverage:.0%}", "ray_error_deg": f"{fit.angle:.1f}"}
    if fit.offset is not None:
        status.values["mounting_offset_m"] = fit.offset
