"""A small head on SigLIP2's frozen patches: for each patch, the box of whatever the patch is part of.

It knows no class but "person". Boxes are x0, y0, x1, y1 as fractions of the photo, with y growing downward.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from scenepool.networks.specs import GRID, WIDTH

COMPONENTS = 512
HIDDEN = 128
HEADS = 4
DEPTH = 3


def patch_centres() -> Tensor:
    steps = (torch.arange(GRID) + 0.5) / GRID
    return torch.cartesian_prod(steps, steps).flip(1)


def _offset_codes() -> Tensor:
    """For each pair of patches, a number that stands for the step from one to the other."""
    places = torch.cartesian_prod(torch.arange(GRID), torch.arange(GRID))
    steps = places[None] - places[:, None] + GRID - 1
    return steps[..., 0] * (2 * GRID - 1) + steps[..., 1]


def normalised(states: Tensor) -> Tensor:
    """Each layer's half of the patch states on a common scale, batch x 196 x 1536."""
    return functional.layer_norm(states.unflatten(-1, (2, WIDTH)), (WIDTH,)).flatten(-2)


class Block(nn.Module):
    """Attention that also reports where it looked, which is what tells a patch how far its object reaches."""

    codes: Tensor
    centres: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("codes", _offset_codes(), persistent=False)
        self.register_buffer("centres", patch_centres() * 2 - 1, persistent=False)
        steps = torch.arange(2 * GRID - 1.0) - GRID + 1
        distances = torch.cartesian_prod(steps, steps).norm(dim=1)
        self.nearness = nn.Parameter(-distances * torch.logspace(0, -1, HEADS)[:, None])
        self.likeness = nn.Parameter(torch.full((HEADS, 1, 1), 8.0))
        self.local = nn.Conv2d(HIDDEN, HIDDEN, 3, padding=1, groups=HIDDEN)
        self.norm, self.queries = nn.LayerNorm(HIDDEN), nn.Linear(HIDDEN, 3 * HIDDEN)
        self.mix = nn.Linear(HIDDEN + 4 * HEADS, HIDDEN)
        self.mlp = nn.Sequential(
            nn.LayerNorm(HIDDEN), nn.Linear(HIDDEN, 2 * HIDDEN), nn.ReLU(), nn.Linear(2 * HIDDEN, HIDDEN)
        )

    def forward(self, states: Tensor, similarity: Tensor) -> Tensor:
        states = states + self.local(states.transpose(-1, -2).unflatten(2, (GRID, GRID))).flatten(2).transpose(-1, -2)
        query, key, value = self.queries(self.norm(states)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        learned = (query * (HIDDEN / HEADS) ** -0.5) @ key.transpose(-1, -2)
        prior = self.nearness[:, self.codes].to(learned.dtype)
        attention = (learned + prior + self.likeness.to(learned.dtype) * similarity[:, None]).softmax(-1)
        mean, square = (attention @ torch.cat([self.centres, self.centres**2], 1)).chunk(2, -1)
        spread = (square - mean**2).clamp(min=0).add(0.01).sqrt()
        seen = torch.cat([attention @ value, 4 * (mean - self.centres).to(mean.dtype), 4 * spread.to(mean.dtype)], -1)
        states = states + self.mix(seen.transpose(1, 2).flatten(2))
        return states + self.mlp(states)


class Outliner(nn.Module):
    centres: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("centres", patch_centres(), persistent=False)
        self.compress = nn.Linear(2 * WIDTH, COMPONENTS)  # Principal components; fixed in training.
        self.enter = nn.Linear(COMPONENTS, HIDDEN)
        self.position = nn.Parameter(torch.zeros(GRID * GRID, HIDDEN))
        self.blocks = nn.ModuleList(Block() for _ in range(DEPTH))
        self.leave = nn.Sequential(nn.LayerNorm(HIDDEN), nn.Linear(HIDDEN, 6))

    def forward(self, components: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """From compressed patches: boxes, logits of each box's quality and of its being a person, and similarities."""
        directions = functional.normalize(components, dim=-1)
        similarity = directions @ directions.transpose(-1, -2)
        states = self.enter(components) + self.position
        for block in self.blocks:
            states = block(states, similarity)
        outputs = self.leave(states).to(self.centres.dtype)
        reach = (outputs[..., :4] - 2).sigmoid()
        boxes = torch.cat([self.centres - reach[..., :2], self.centres + reach[..., 2:]], -1)
        return boxes, outputs[..., 4], outputs[..., 5] - 3, similarity
