"""What a sample keeps of an observation."""

from dataclasses import dataclass
from typing import NamedTuple

from drivor_ros.core.arrays import Floats
from drivor_ros.core.files import sha256_of
from drivor_ros.core.observation import Observation, Proposals
from drivor_ros.network.backends.resize import as_tensor, resize
from drivor_ros.network.catalogue import locate
from drivor_ros.network.engine import shared_engine
from drivor_ros.network.info import CheckpointInfo, read_info
from drivor_ros.ros.messages.sensors import encode_jpeg
from drivor_ros.settings.schema import Settings

_QUALITY = 98  # without chroma subsampling: about a grey level of error, at a tenth of the size


class Inputs(NamedTuple):
    jpegs: list[bytes]  # at the network's size, in its order
    ego: Floats  # (11,)
    answer: Proposals | None  # for a student, its teacher's


@dataclass(frozen=True)
class InputMaker:
    checkpoint: CheckpointInfo  # that is being trained
    teacher: Settings | None = None  # a student's; it runs once for each sample, as in the node

    @property
    def viewer(self) -> CheckpointInfo:
        """For which the images are warped: a student's are shrunk from its teacher's."""
        if self.teacher is None:
            return self.checkpoint
        architecture = read_info(self.teacher.checkpoint).architecture
        return self.checkpoint.changed(architecture=architecture)

    @property
    def workers(self) -> int | None:
        """A teacher has a use for every core, or for the GPU."""
        return 1 if self.teacher else None

    def facts(self) -> object:
        teacher = self.teacher and sha256_of(locate(self.teacher.checkpoint))
        return self.checkpoint.rig, self.checkpoint.image_size, teacher

    def __call__(self, observation: Observation) -> Inputs:
        images = observation.images_of(self.checkpoint.cameras)
        resized = (resize(as_tensor(image), self.checkpoint.image_size) for image in images)
        jpegs = [encode_jpeg(image.numpy(), _QUALITY) for image in resized]
        answer = shared_engine(self.teacher).propose(observation) if self.teacher else None
        return Inputs(jpegs, observation.ego_vector(), answer)
