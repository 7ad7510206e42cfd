"""Claims a training folder, for a new run or for the one that was interrupted in it."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from drivor_ros.bags.finding import BagLocation
from drivor_ros.core.files import sha256_of
from drivor_ros.core.run_folder import Facts, claim_folder, hashes_if_unchanged
from drivor_ros.errors import DrivorError
from drivor_ros.network.catalogue import DEMO, RELEASES, locate
from drivor_ros.settings.schema import CHOICE_SETTINGS, Settings, is_among
from drivor_ros.training.recipe import Recipe

STATE = "state.ckpt"


def claim_training_folder(
    out: Path,
    bags: Sequence[BagLocation],
    recipe: Recipe,
    settings: Settings,
    ranks: int,
    sizes: dict[str, Any],
) -> None:
    files = settings.files()
    if recipe.starts_from_a_checkpoint and recipe.start not in (*RELEASES, DEMO):
        files["start"] = locate(recipe.start)
    facts = {
        "recipe": recipe.model_dump(),
        "sizes": sizes,
        "settings": _that_shape_the_weights(settings),
        "ranks": ranks,
        "bags": [bag.fingerprint() for bag in bags],
        "files": {name: sha256_of(file) for name, file in files.items()},
    }

    def upgrade(stored: Facts) -> Facts:
        return stored | {
            "recipe": Recipe.model_validate(stored["recipe"]).model_dump(),
            "settings": _that_shape_the_weights(Settings().updated(stored["settings"])),
            "files": stored.get("files") or hashes_if_unchanged(files, out),
        }

    claim_folder(out, "train", facts, upgrade)
    if (out / "model.safetensors").exists():
        raise DrivorError(f"{out} holds a finished run; choose another folder")
    if (out / STATE).exists() and not zipfile.is_zipfile(out / STATE):
        raise DrivorError(f"{out / STATE} is cut off or damaged; delete it to train from the start")


def _that_shape_the_weights(settings: Settings) -> dict[str, Any]:
    values = settings.flat().items()
    others = "checkpoint", "threads"
    return {
        name: v for name, v in values if name not in others and not is_among(name, CHOICE_SETTINGS)
    }
