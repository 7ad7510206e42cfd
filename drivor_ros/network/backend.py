"""All that the pipeline asks of whatever runs the network."""

from typing import Protocol

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import Observation, Proposals
from drivor_ros.core.picture import Picture
from drivor_ros.core.view import View
from drivor_ros.core.warp import Warp


class Backend(Protocol):
    def look(self, camera: str, picture: Picture, warp: Warp | None) -> View:
        """Decodes, warps and encodes one camera's picture. Any thread may call it."""

    def propose(self, observation: Observation) -> Proposals:
        """Encodes the images first, unless `look` has."""

    def score(self, scene_tokens: Floats, ego: Floats, candidates: Floats) -> Floats:
        """Logits (N, 6) of any candidates (N, 8, 3), in a scene that `propose` has encoded."""
