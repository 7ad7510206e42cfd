"""The sizes of a network. The defaults are those of the published DrivoR."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from drivor_ros.core.observation import CAMERAS

# The bounds keep a damaged checkpoint from asking for a network that takes hours to build.
Size = Annotated[int, Field(ge=1, le=8192)]
Depth = Annotated[int, Field(ge=1, le=64)]


class Architecture(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    cameras: tuple[str, ...] = CAMERAS
    image_size: tuple[Size, Size] = (1148, 672)  # [px] width, height

    # The backbone: a vision transformer of DINOv2's kind.
    patch_size: Size = 14
    encoder_width: Size = 384
    encoder_depth: Depth = 12
    encoder_heads: Size = 6
    backbone_registers: Annotated[int, Field(ge=0, le=64)] = 4
    lora_rank: Annotated[int, Field(ge=0, le=1024)] = 32  # 0: none
    scene_registers: Size = 16  # for each camera

    candidates: Size = 64
    decoder_width: Size = 256
    decoder_depth: Depth = 4
    decoder_heads: Size = 1
    decoder_hidden: Size = 1024

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = set(self.cameras)
        if "front" not in names or not names <= set(CAMERAS) or len(names) < len(self.cameras):
            raise ValueError(f"cameras must be front and any others of {CAMERAS}, once each")
        if any(side % self.patch_size for side in self.image_size):
            raise ValueError("image_size must be a multiple of patch_size")
        if self.encoder_width % self.encoder_heads or self.decoder_width % self.decoder_heads:
            raise ValueError("each width must be a multiple of its number of heads")
        return self
