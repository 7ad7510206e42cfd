"""All that the pipeline asks of whatever runs the network."""

from typing import Protocol

from drivor_ros.core.arrays import Floats
from drivor_ros.core.observation import Observation, Proposals


class Backend(Protocol):
    def propose(self, observation: Observation) -> Proposals: ...

    def score(self, scene_tokens: Floats, ego: Floats, candidates: Floats) -> Floats:
        """Logits (N, 6) of any candidates (N, 8, 3), in a scene that `propose` has encoded."""
