"""The directions that a camera's topic or frame has in its name."""

import re
from functools import lru_cache

from drivor_ros.core.observation import CAMERAS

OPPOSITES = {"front": "back", "back": "front", "left": "right", "right": "left"}
_SYNONYMS = {
    "rear": "back",
    "forward": "front",
    "f": "front",
    "b": "back",
    "l": "left",
    "r": "right",
}


@lru_cache(maxsize=256)
def directions_in(name: str) -> frozenset[str]:
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name))
    return frozenset(_SYNONYMS.get(word, word) for word in words) & frozenset(CAMERAS)


def says_the_opposite(name: str, camera: str) -> bool:
    directions = directions_in(name)
    return OPPOSITES[camera] in directions and camera not in directions
