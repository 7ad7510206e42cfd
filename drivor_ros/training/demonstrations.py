"""What teachers would have driven from each frame of a bag."""

import numpy as np

from drivor_ros.bags.reader import Bag
from drivor_ros.bags.writer import DEMONSTRATIONS_TYPE
from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import POSE_COUNT
from drivor_ros.core.stamps import stamp_of
from drivor_ros.errors import BagError


def read_demonstrations(bag: Bag, count: int) -> dict[int, Floats]:
    """By stamp, (count, 8, 3): the teachers are spread evenly over the candidates."""
    topics = [topic for topic, kind in bag.types.items() if kind == DEMONSTRATIONS_TYPE]
    if len(topics) != 1:
        raise BagError(
            f"--demonstrations needs one topic of {DEMONSTRATIONS_TYPE}; "
            f"{bag.path} has {len(topics)}"
        )
    found = {}
    for _, _, message in bag.messages(topics):
        numbers = np.array(message.poses, np.float32)
        if not len(numbers) or len(numbers) % (3 * POSE_COUNT) or not np.isfinite(numbers).all():
            raise BagError(f"{topics[0]} in {bag.path} must hold 24 finite numbers a teacher")
        paths = numbers.reshape(-1, POSE_COUNT, 3)
        found[stamp_of(message)] = paths[np.arange(count) * len(paths) // count]
    return found
