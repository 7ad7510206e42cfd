"""rosbags' message classes by name, with defaults for the fields that are left out."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from drivor_ros.bags.definitions import EARLIER_DEFINITIONS, EXTRA_DEFINITIONS

_DTYPES = {"byte": "uint8", "char": "uint8"}


@cache
def standard_types() -> Typestore:
    """Jazzy's, and those of other packages that are read from bags without definitions."""
    return _store_with(EXTRA_DEFINITIONS)


@cache
def earlier_types() -> Typestore:
    return _store_with(EXTRA_DEFINITIONS | EARLIER_DEFINITIONS)


def _store_with(definitions: dict[str, str]) -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, fields in definitions.items():
        store.register(get_types_from_msg(fields.replace("; ", "\n"), name))
    return store


@cache
def bag_type(name: str) -> Callable[..., Any]:
    store = standard_types()
    descriptions = dict(store.fielddefs[name][1])
    defaults = {field: _default(description) for field, description in descriptions.items()}
    numeric = {
        field: value.dtype for field, value in defaults.items() if isinstance(value, np.ndarray)
    }
    if name == "geometry_msgs/msg/Quaternion":
        defaults["w"] = 1.0
    message: Any = partial(store.types[name], **defaults)
    if not numeric:
        return message

    def build(**fields: Any) -> Any:
        for field in numeric.keys() & fields.keys():
            convert = np.frombuffer if isinstance(fields[field], bytes) else np.ascontiguousarray
            fields[field] = convert(fields[field], numeric[field])
        return message(**fields)

    return build


def _default(description: Any) -> Any:
    kind, detail = description
    if kind == Nodetype.NAME:
        return bag_type(detail)()
    if kind == Nodetype.BASE:
        return (
            ""
            if detail[0] == "string"
            else np.dtype(_DTYPES.get(detail[0], detail[0])).type().item()
        )
    item, length = detail
    length = length if kind == Nodetype.ARRAY else 0
    if item[0] == Nodetype.BASE and item[1][0] != "string":
        return np.zeros(length, _DTYPES.get(item[1][0], item[1][0]))
    return [_default(item) for _ in range(length)]
