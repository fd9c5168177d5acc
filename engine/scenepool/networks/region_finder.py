"""From one photo's patch states to a region for each patch, with a box and a vector in SigLIP2's text space."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from scenepool.networks.outliner import Outliner, normalised
from scenepool.networks.specs import GRID, REGION_WIDTH, WIDTH

RIVALS = 1000
LIKENESS = 6
SHARPNESS = 65
RIVAL_SHARPNESS = 50
OFFSET = 4.8
QUALITY_WEIGHT = 0.1
SMALL = 0.01
SPECK_WEIGHT = 1.5
SIZE_WEIGHT = 0.35
PERSON_SIZE_WEIGHT = 0.7


def overlaps(boxes: Tensor) -> Tensor:
    """Intersection over union of each pair, batch x boxes x boxes."""
    x0, y0, x1, y1 = (boxes[..., edge, None] for edge in range(4))

    def shared(low: Tensor, high: Tensor) -> Tensor:
        return (torch.minimum(high, high.transpose(1, 2)) - torch.maximum(low, low.transpose(1, 2))).clamp(min=0)

    common, areas = shared(x0, x1) * shared(y0, y1), (x1 - x0) * (y1 - y0)
    return common / (areas + areas.transpose(1, 2) - common + 1e-4)


def coverage(boxes: Tensor) -> Tensor:
    """How much of each patch each box covers, batch x boxes x 196."""
    starts = torch.arange(GRID, device=boxes.device, dtype=boxes.dtype)
    across, down = (
        (
            torch.minimum(boxes[..., axis + 2, None] * GRID, starts + 1)
            - torch.maximum(boxes[..., axis, None] * GRID, starts)
        )
        for axis in (0, 1)
    )
    return (down.clamp(min=0)[..., :, None] * across.clamp(min=0)[..., None, :]).flatten(-2)


def pool_evenly(head: Any, mean_patch: Tensor) -> Tensor:
    """SigLIP2's pooling head with its attention fixed in advance. Values are linear, so the mean can be taken first."""
    attention = head.attention
    values = functional.linear(mean_patch, attention.in_proj_weight[-WIDTH:], attention.in_proj_bias[-WIDTH:])
    pooled = attention.out_proj(values)
    return pooled + head.mlp(head.layernorm(pooled))


class RegionFinder(nn.Module):
    """Takes the last and the early patch states side by side, batch x 196 x 1536."""

    region_basis: Tensor
    rival_vectors: Tensor

    def __init__(self, head: nn.Module) -> None:
        super().__init__()
        self.head, self.outliner = head, Outliner()
        self.register_buffer("region_basis", torch.zeros(WIDTH, REGION_WIDTH))
        self.register_buffer("rival_vectors", torch.zeros(RIVALS, WIDTH), persistent=False)

    def regions(self, states: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Boxes, quality logits, person logits and unit vectors."""
        states = states.to(self.region_basis.dtype)
        boxes, quality, person, similarity = self.outliner(self.outliner.compress(normalised(states)))
        boxes = boxes.clamp(0, 1)
        # A region is the patches in its box that look like its own and that point at much the same box.
        weights = coverage(boxes) * (LIKENESS * (similarity - 1)).exp() * overlaps(boxes)
        pooled = pool_evenly(self.head, (weights / weights.sum(-1, keepdim=True)) @ states[..., :WIDTH])
        return boxes, quality, person, functional.normalize(pooled, dim=-1)

    def forward(self, states: Tensor) -> tuple[Tensor, ...]:
        boxes, quality, person, vectors = self.regions(states)
        # An object is judged by its lead over a soft maximum of common objects.
        rivalry = (vectors @ (RIVAL_SHARPNESS * self.rival_vectors.T)).logsumexp(-1) / RIVAL_SHARPNESS
        area = (((boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1]) + 1e-4) / SMALL).log()
        # Specks count for little; and each of a large box's many patches counts for less than a small box's few.
        speck = SPECK_WEIGHT * area.clamp(max=0.5)
        bias = OFFSET - SHARPNESS * rivalry + QUALITY_WEIGHT * quality + speck - SIZE_WEIGHT * area
        return (
            SHARPNESS * vectors @ self.region_basis,
            bias,
            person + speck - PERSON_SIZE_WEIGHT * area,
            boxes,
            quality.sigmoid(),
        )
