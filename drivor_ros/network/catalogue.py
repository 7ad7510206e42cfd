"""The published checkpoints by name, and their download."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from tqdm import tqdm

from drivor_ros.core.files import atomic_write, cache_dir, sha256_of
from drivor_ros.errors import CheckpointError, first_line

_RELEASES = "https://github.com/valeoai/DrivoR/releases/download"
DEMO, DEMO_PATH = "demo", Path(__file__).with_name("demo.safetensors")
_SILENCE_TIMEOUT = 30.0  # [s]


@dataclass(frozen=True)
class Release:
    url: str
    sha256: str
    description: str
    defaults: Mapping[str, str] = field(default_factory=dict)  # settings

    @property
    def path(self) -> Path:
        return cache_dir() / "weights" / self.url.rpartition("/")[2]

    def fetch(self) -> Path:
        """The verified file, downloaded if it is not there yet."""
        if self.path.exists():
            self._verify(self.path, f"{self.path} (delete it to download it again)")
            return self.path
        with atomic_write(self.path, overwrite=True) as scratch:
            try:
                self._download(scratch)
            except (OSError, HTTPException) as error:
                raise CheckpointError(
                    f"cannot download {self.url} ({first_line(error)}); "
                    f"fetch it elsewhere and save it as {self.path}"
                ) from error
            self._verify(scratch, f"the download from {self.url}")
        return self.path

    def _download(self, target: Path) -> None:
        with (
            urlopen(self.url, timeout=_SILENCE_TIMEOUT) as response,
            tqdm.wrapattr(response, "read", total=response.length, desc=self.path.name) as source,
            target.open("wb") as file,
        ):
            shutil.copyfileobj(source, file)

    def _verify(self, path: Path, what: str) -> None:
        if (found := sha256_of(path)) != self.sha256:
            raise CheckpointError(f"{what} has sha256 {found}, not {self.sha256}")


RELEASES = {
    "nav1": Release(
        f"{_RELEASES}/model_weights/drivor_Nav1_25epochs.pth",
        "e1a678f201e4f1ab93d117caad42782cd7ead293bdced2b5f80212bc92426ae3",
        "trained for NAVSIM v1 (the default)",
    ),
    "nav1-simscale": Release(
        f"{_RELEASES}/Scaling/nav1_30epochs_with_134k_simscale_bis_103ktrainval.pth",
        "617e22c5ebcf8b24c542d42a470514b09c3cadce1a2630071d49f2d422d76672",
        "trained for NAVSIM v1, with simulated data added",
    ),
    "nav2": Release(
        f"{_RELEASES}/model_weights/drivor_Nav2_10epochs.pth",
        "6d909158ce4dbb3baf80775c9925b271868915ee9dcec6946c0dd9e57ebddc66",
        "trained for NAVSIM v2",
        {"style": "navsim_v2"},
    ),
}


def locate(checkpoint: str | Path) -> Path:
    """The file behind a name or a path."""
    if checkpoint in RELEASES:
        return RELEASES[str(checkpoint)].fetch()
    path = DEMO_PATH if checkpoint == DEMO else Path(checkpoint).expanduser()
    if path.is_dir():  # the output of `drivor train`
        path /= "model.safetensors"
    if not path.is_file():
        raise CheckpointError(
            f"checkpoint '{checkpoint}' is neither a file nor one of {', '.join(RELEASES)}, {DEMO}"
        )
    return path
