"""Scene tokens and ego state to candidates, and candidates to sub-score logits."""

import torch
from timm.layers.mlp import Mlp
from torch import Tensor, nn

from drivor_ros.core.observation import EGO_SIZE, POSE_COUNT, SUB_SCORES
from drivor_ros.network.architecture import Architecture


class Block(nn.Module):
    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.self_attn_norm = nn.LayerNorm(width)
        self.self_attn = nn.MultiheadAttention(width, heads, batch_first=True)
        self.cross_attn_norm_q = nn.LayerNorm(width)
        self.cross_attn_norm_kv = nn.LayerNorm(width)
        self.cross_attn = nn.MultiheadAttention(width, heads, batch_first=True)
        self.mlp_norm = nn.LayerNorm(width)
        self.mlp = Mlp(width, hidden)
        self.drop: nn.Module = nn.Identity()  # where training puts its dropout

    def forward(self, tokens: Tensor, scene: Tensor) -> Tensor:
        own = self.self_attn_norm(tokens)
        tokens = tokens + self.drop(self.self_attn(own, own, own, need_weights=False)[0])
        query, scene = self.cross_attn_norm_q(tokens), self.cross_attn_norm_kv(scene)
        tokens = tokens + self.drop(self.cross_attn(query, scene, scene, need_weights=False)[0])
        return tokens + self.drop(self.mlp(self.mlp_norm(tokens)))


class Stack(nn.ModuleList):
    def __init__(self, architecture: Architecture) -> None:
        sizes = architecture.decoder_width, architecture.decoder_heads, architecture.decoder_hidden
        super().__init__(Block(*sizes) for _ in range(architecture.decoder_depth))

    def forward(self, tokens: Tensor, scene: Tensor) -> Tensor:
        for block in self:
            tokens = block(tokens, scene)
        return tokens


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class Decoder(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width, hidden = architecture.decoder_width, architecture.decoder_hidden
        self.ego_embedding: nn.Module = nn.Linear(EGO_SIZE, width)
        self.queries = nn.Parameter(torch.randn(architecture.candidates, width))
        self.trajectory_blocks = Stack(architecture)
        self.trajectory_head = nn.Sequential(
            *(nn.Linear(width, hidden), nn.LayerNorm(hidden), nn.ReLU()),
            *(nn.Linear(hidden, hidden), nn.LayerNorm(hidden), nn.ReLU()),
            nn.Linear(hidden, POSE_COUNT * 3),
        )
        self.candidate_embedding = _perceptron(POSE_COUNT * 3, hidden, width)
        self.score_blocks = Stack(architecture)
        self.score_heads = nn.ModuleDict({n: _perceptron(width, hidden, 1) for n in SUB_SCORES})

    def forward(self, scene: Tensor, ego: Tensor) -> tuple[Tensor, Tensor]:
        """Scene (B, S, D) and ego (B, 11) to candidates (B, N, 8, 3) and logits (B, N, 6)."""
        candidates = self.propose(scene, ego)
        # Detached, so that the scorer's loss cannot bend the candidates.
        return candidates, self.score(candidates.detach(), scene, ego)

    def propose(self, scene: Tensor, ego: Tensor, which: list[int] | slice = slice(None)) -> Tensor:
        queries = self.ego_embedding(ego)[:, None] + self.queries[which]
        poses: Tensor = self.trajectory_head(self.trajectory_blocks(queries, scene))
        return poses.unflatten(-1, (POSE_COUNT, 3))

    def score(self, candidates: Tensor, scene: Tensor, ego: Tensor) -> Tensor:
        tokens = self.score_blocks(self.candidate_embedding(candidates.flatten(2)), scene)
        tokens = tokens + self.ego_embedding(ego)[:, None]
        return torch.cat([head(tokens) for head in self.score_heads.values()], dim=-1)
