"""Plans on each frame of a split as the paper does: by the highest total, without any rule."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tqdm import tqdm

from drivor_ros.core.files import atomic_write, sha256_of
from drivor_ros.core.observation import Observation, Proposals
from drivor_ros.core.run_folder import claim_folder, lock_folder
from drivor_ros.errors import DrivorError, EngineError, InputError
from drivor_ros.inputs.images import read_file
from drivor_ros.navsim.split import Question
from drivor_ros.navsim.submission import Poses, Team, write_submission
from drivor_ros.network.catalogue import RELEASES, locate
from drivor_ros.network.engine import Engine, shared_engine
from drivor_ros.pipeline.inference import add_search
from drivor_ros.planning.scores import probabilities, totals
from drivor_ros.settings.schema import Settings

SUBMISSION = "submission.pkl"
_PIECE = 48  # frames are kept so many at a time


def submit(questions: Sequence[Question], out: Path, settings: Settings, team: Team) -> Engine:
    """Writes `out/submission.pkl`. A second call goes on where the first stopped."""
    _check_images(questions)
    name = settings.checkpoint
    facts = {
        "frames": hashlib.sha256(repr(questions).encode()).hexdigest(),
        "checkpoint": name if name in RELEASES else sha256_of(locate(name)),
        "weights": settings.weights.model_dump(),
        "search": settings.search,
    }
    with lock_folder(out), tqdm(total=len(questions), unit="frame", disable=None) as progress:
        engine = shared_engine(settings)
        claim_folder(out, "navsim", facts | {"engine": str(engine)}, upgrade=dict)
        stages: dict[int, dict[str, Poses]] = {1: {}, 2: {}}
        for start in range(0, len(questions), _PIECE):
            piece, file = questions[start : start + _PIECE], out / "planned" / f"{start:09}.json"
            if not file.exists():
                with atomic_write(file) as scratch:
                    scratch.write_text(json.dumps(list(_answers(piece, engine, settings))))
            for question, poses in _read(file, piece):
                stages[question.stage][question.token] = poses
            progress.update(len(piece))
        write_submission(out / SUBMISSION, stages[1], stages[2], team)
    return engine


def _check_images(questions: Sequence[Question]) -> None:
    """Now, rather than hours into the run."""
    files = [file for question in questions for file in question.images.values()]
    if missing := [file for file in files if not file.is_file()]:
        raise InputError(
            f"{len(missing)} of the split's {len(files)} images are missing, such as {missing[0]}"
        )


def _answers(questions: Sequence[Question], engine: Engine, settings: Settings) -> Iterator[Poses]:
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(_observe, questions[0])
        for number in range(len(questions)):
            observation = coming.result()
            if number + 1 < len(questions):  # the next is decoded while the network has this one
                coming = pool.submit(_observe, questions[number + 1])
            proposals = add_search(engine.propose(observation), engine, observation, settings)
            yield _highest_total(proposals, settings)


def _observe(question: Question) -> Observation:
    images = {}
    for name, file in question.images.items():
        try:
            images[name] = read_file(np.fromfile(file, np.uint8)).to_rgb()
        except InputError as error:
            raise InputError(f"{file}: {error}") from error
    vx, vy, ax, ay = question.motion
    return Observation(images, (vx, vy), (ax, ay), question.command)


def _highest_total(proposals: Proposals, settings: Settings) -> Poses:
    candidates, logits = proposals.with_searched()
    if not (np.isfinite(candidates).all() and np.isfinite(logits).all()):
        raise EngineError("the network's output is not finite; try --precision fp32")
    poses: Poses = candidates[
        totals(probabilities(logits), settings.weights.values()).argmax()
    ].tolist()
    return poses


def _read(file: Path, questions: Sequence[Question]) -> list[tuple[Question, Poses]]:
    try:
        return list(zip(questions, json.loads(file.read_bytes()), strict=True))
    except (TypeError, ValueError) as error:
        raise DrivorError(f"{file} is damaged; delete it and run the command again") from error
