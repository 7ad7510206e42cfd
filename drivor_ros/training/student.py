"""Teaches a copy of a checkpoint to give the same answers from smaller images."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from drivor_ros.planning.scores import probabilities, totals
from drivor_ros.training.batches import Batch
from drivor_ros.training.learner import Learner

# What validation reports: each figure's words and format.
_AGREEMENT = {
    "token_error": ("scene tokens, relative error", "{:.1%}"),
    "candidate_error": ("candidates, mean distance", "{:.2f} m"),
    "score_error": ("sub-scores, mean difference", "{:.3f}"),
    "same_choice": ("frames with the same best candidate", "{:.0%}"),
    "choice_error": ("best candidates, mean distance", "{:.2f} m"),
}


class StudentLearner(Learner):
    def training_losses(self, batch: Batch) -> dict[str, Tensor]:
        tokens, candidates, logits = _teachers_answers(batch)
        scene, decoder = self._encode(batch.images).float(), self.network.decoder
        with torch.autocast(self.device.type, enabled=False):
            proposed = decoder.propose(scene, batch.ego)
            scored = decoder.score(candidates, scene, batch.ego)
        return {
            "tokens": _token_errors(scene, tokens).mean(),
            "trajectory": (proposed - candidates).abs().sum(dim=-1).mean(),
            "scorer": binary_cross_entropy_with_logits(scored, logits.sigmoid()) * logits.shape[-1],
        }

    def validation_step(self, batch: Batch) -> None:
        tokens, candidates, logits = _teachers_answers(batch)
        scene = self.network.encode(batch.images).float()
        with torch.autocast(self.device.type, enabled=False):
            proposed, scored = self.network.decoder(scene, batch.ego)
        frames, own, teachers = np.arange(len(scene)), self._best(scored), self._best(logits)
        figures = {
            "token_error": _token_errors(scene, tokens).mean(),
            "candidate_error": _distance(proposed, candidates),
            "score_error": (scored.sigmoid() - logits.sigmoid()).abs().mean(),
            "same_choice": np.mean(np.equal(own, teachers)),
            "choice_error": _distance(proposed[frames, own], candidates[frames, teachers]),
        }
        for name, value in figures.items():
            self.log(f"validation/{name}", float(value), batch_size=len(scene), sync_dist=True)

    def _best(self, logits: Tensor) -> list[int]:
        sub_scores = probabilities(logits.cpu().numpy())
        return totals(sub_scores, self._settings.weights.values()).argmax(axis=1).tolist()


def describe_agreement(before: dict[str, float], after: dict[str, float]) -> str:
    lines = [f"{'beside its teacher, on held-out drives':42} {'untaught':>8} {'taught':>8}"]
    for name, (words, form) in _AGREEMENT.items():
        untaught, taught = (form.format(each[f"validation/{name}"]) for each in (before, after))
        lines.append(f"  {words:40} {untaught:>8} {taught:>8}")
    return "\n".join(lines)


def _teachers_answers(batch: Batch) -> list[Tensor]:
    """Scene tokens, candidates and logits."""
    parts = zip(*((a.scene_tokens, a.candidates, a.logits) for a in batch.answers), strict=True)
    return [batch.ego.new_tensor(np.stack(part)) for part in parts]


def _token_errors(found: Tensor, expected: Tensor) -> Tensor:
    """(B,) as `parity.token_error` has it, but with gradients."""
    return (found - expected).norm(dim=(1, 2)) / expected.norm(dim=(1, 2))


def _distance(found: Tensor, expected: Tensor) -> Tensor:
    return (found - expected)[..., :2].norm(dim=-1).mean()
