"""JPEG decoding on a GPU, with nvJPEG. It does not notice a torn frame: see `check_jpeg`."""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from drivor_ros.core.jpeg import decode_jpeg
from drivor_ros.errors import first_line
from drivor_ros.network.backends.resize import as_tensor
from drivor_ros.network.parity import probe

_MOST_DIFFERENCE = 1.0  # [levels] on average: the two decoders fill in colour differently


def decode_on(device: torch.device, data: NDArray[np.uint8]) -> Tensor:
    """(height, width, 3) RGB. Raises a `RuntimeError` for a kind of JPEG that it does not know."""
    from torchvision import io  # not every release has this decoder

    return io.decode_jpeg(as_tensor(data), io.ImageReadMode.RGB, device=device).permute(1, 2, 0)


def fault_of_decoding_on(device: torch.device) -> str:
    """Empty if a sample comes out as it does on the processor."""
    sample = cv2.imencode(".jpg", probe(("front",), (1920, 1080)).images["front"])[1]
    try:
        found = decode_on(device, sample).cpu().numpy()
        difference = np.abs(found - decode_jpeg(sample).astype(np.int16)).mean()
    except Exception as error:
        return first_line(error)
    return "" if difference <= _MOST_DIFFERENCE else f"it is off by {difference:.1f} levels"
