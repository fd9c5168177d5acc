"""Fit the outliner's weights to patch states and their boxes. build_regions.py calls this."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_area, generalized_box_iou_loss
from tqdm import trange

from scenepool.arrays import Array
from scenepool.networks.outliner import COMPONENTS, Outliner, normalised, patch_centres
from scenepool.networks.specs import GRID

EPOCHS = 7
BATCH = 16
LEARNING_RATE = 3e-3
DROPPED_COMPONENTS = 0.25
WHITENING = 0.25
LEAST_AREA = 0.004


def targets(boxes: Array, names: Array) -> Tensor:
    """For each patch: its box, how central in that box it is (0 outside every box), and whether it is a person's."""
    result = torch.zeros(GRID * GRID, 7)
    result[:, 2:4] = 1
    centres, given = patch_centres(), torch.tensor(boxes, dtype=torch.float32)
    kept = box_area(given) > LEAST_AREA
    if not kept.any():
        return result
    given, people = given[kept], torch.from_numpy(names == "person")[kept]
    half = ((given[:, 2:] - given[:, :2]) / 2).clamp(min=0.55 / GRID)
    distance = ((centres[:, None] - (given[:, :2] + given[:, 2:]) / 2) / half).abs()
    centrality = (1 - distance**2).clamp(min=0).prod(-1)
    # Where boxes overlap, the small one is usually in front.
    owner = (centrality / box_area(given).sqrt()).argmax(1)
    central = centrality.gather(1, owner[:, None])[:, 0]
    patches_owned = torch.zeros(len(given)).index_add(0, owner, central)[owner].clamp(min=1)
    return torch.column_stack([given[owner], central, people[owner] & (central > 0), central / patches_owned.sqrt()])


def loss_of(boxes: Tensor, quality: Tensor, person: Tensor, target: Tensor) -> Tensor:
    wanted, central, is_person, weight = target[..., :4], target[..., 4], target[..., 5], target[..., 6]
    miss = generalized_box_iou_loss(boxes, wanted)
    box_loss = (weight * (2 * miss + 2 * (boxes - wanted).abs().sum(-1))).sum() / weight.sum()
    overlap = (1 - miss.detach()).clamp(min=0)
    # Quality is learned inside boxes only: outside them are things that nobody labelled, not background.
    inside = (central > 0) * (weight + 0.02)
    quality_loss = functional.binary_cross_entropy_with_logits(quality, overlap, inside, reduction="sum") / inside.sum()
    person_target = is_person * overlap
    person_losses = functional.binary_cross_entropy_with_logits(person, person_target, reduction="none")
    person_loss = (person_losses * (0.3 + 4 * weight * is_person)).mean()
    return box_loss + 2 * quality_loss + 8 * person_loss


@torch.no_grad()
def fit_compression(outliner: Outliner, states: Array) -> Tensor:
    sample = normalised(torch.tensor(states[:: max(1, len(states) // 200)]).float()).flatten(0, 1)
    variances, directions = torch.linalg.eigh(sample.T.cov())
    weight = (directions[:, -COMPONENTS:] * variances[-COMPONENTS:] ** -WHITENING).T
    outliner.compress.weight.copy_(weight)
    outliner.compress.bias.copy_(-weight @ sample.mean(0))
    outliner.compress.requires_grad_(False)
    with torch.autocast("cpu"):
        parts = np.array_split(states, len(states) // 32 + 1)
        return torch.cat([outliner.compress(normalised(torch.tensor(part).float())) for part in parts])


def train_outliner(states: Array, labels: Sequence[tuple[Array, Array]]) -> Outliner:
    torch.manual_seed(0)
    outliner = Outliner()
    inputs, wanted = fit_compression(outliner, states), torch.stack([targets(*label) for label in labels])
    trained = {name: weight for name, weight in outliner.named_parameters() if weight.requires_grad}
    matrices = [name for name, weight in trained.items() if weight.ndim == 2 and name.endswith("weight")][:-1]
    optimisers = [
        torch.optim.Muon([trained.pop(name) for name in matrices], weight_decay=0.2, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(trained.values(), weight_decay=0),
    ]
    steps = EPOCHS * (len(inputs) // BATCH)
    order = torch.cat([torch.randperm(len(inputs)) for _ in range(EPOCHS)]).split(BATCH)
    for step in (progress := trange(steps, mininterval=20)):
        kept = torch.rand(BATCH, 1, COMPONENTS) > DROPPED_COMPONENTS
        with torch.autocast("cpu"):
            boxes, quality, person, _ = outliner(inputs[order[step]] * (kept / (1 - DROPPED_COMPONENTS)).bfloat16())
        loss = loss_of(boxes, quality, person, wanted[order[step]])
        outliner.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(outliner.parameters(), 2)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / 30, 1 - step / steps)
            optimiser.step()
        progress.set_postfix(loss=loss.item(), refresh=False)
    return outliner.eval()
