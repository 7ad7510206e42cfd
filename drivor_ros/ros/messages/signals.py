"""Signals' states, as `drivor_ros/Signals`."""

from collections.abc import Mapping
from typing import Any

from drivor_ros.inputs.channels import SIGNALS_TYPE
from drivor_ros.inputs.signals import COLOURS, OWN_ARROWS
from drivor_ros.ros.messages.basic import Types
from drivor_ros.world.signals import Lamp

_COLOUR_CODES = {colour: code for code, colour in COLOURS.items()}
_ARROW_CODES = {arrow: code for code, arrow in OWN_ARROWS.items()}


def signals_message(types: Types, lamps: Mapping[str, Lamp]) -> Any:
    signal = types("drivor_ros/msg/Signal")
    signals = [
        signal(id=name, color=_COLOUR_CODES[lamp.colour], arrow=_ARROW_CODES[lamp.arrow])
        for name, lamp in lamps.items()
    ]
    return types(SIGNALS_TYPE)(signals=signals)
