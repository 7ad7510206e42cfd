"""Advances what the rules remember. That happens once a frame, and never on a re-rank."""

from dataclasses import replace

from drivor_ros.core.observation import Proposals
from drivor_ros.planning.context import Context
from drivor_ros.planning.rules.give_way import decide_at_signs
from drivor_ros.planning.rules.likely_collision import count_doubt
from drivor_ros.planning.rules.signal import decide_at_signals
from drivor_ros.planning.scores import probabilities
from drivor_ros.settings.schema import Settings


def remember(proposals: Proposals, context: Context, elapsed: float, settings: Settings) -> Context:
    """`context` is the new frame's, with the memory of the one `elapsed` [s] before it."""
    at_signals, going = decide_at_signals(context, settings)
    at_signs, halted = decide_at_signs(context, settings)
    memory = replace(
        count_doubt(context.memory, probabilities(proposals.logits), elapsed, settings),
        waiting_at=frozenset(at_signals | at_signs),
        going_through=frozenset(going),
        halted_at=frozenset(halted),
    )
    return replace(context, memory=memory)
