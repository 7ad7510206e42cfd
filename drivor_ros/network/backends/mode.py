"""A mode in which a device runs the network. Each platform lists its own, the fastest first."""

from typing import NamedTuple


class Mode(NamedTuple):
    precision: str  # the encoder's
    # On a GPU:
    graphs: bool = False
    cudnn_attention: bool = False
    compiled: bool = False

    @property
    def is_plain(self) -> bool:
        """Then it is the reference that the others are checked against."""
        return self == Mode("fp32")

    def __str__(self) -> str:
        aids = {
            "CUDA graphs": self.graphs,
            "cuDNN attention": self.cudnn_attention,
            "compiled blocks": self.compiled,
        }
        used = [name for name, is_used in aids.items() if is_used]
        return f"{self.precision} with {', '.join(used)}" if used else self.precision
