"""The networks as torch modules. Every runtime runs these or an export of them."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import timm
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from transformers import SiglipTextModel, SiglipVisionModel

from scenepool.networks.hub import CONVNEXT, SIGLIP
from scenepool.networks.region_finder import RegionFinder, pool_evenly
from scenepool.networks.specs import BOXES, CLASSIFIER, CONVNEXT_SIDE, IMAGE, REGIONS, REGIONS_FILE, TEXT, WIDTH, Spec
from scenepool.objects import NO_OUTPUT, object_table

RIDGE_PENALTY = 1.0
EARLY_LAYER = 7


def _linear(weight: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], bias=False)
    layer.weight = nn.Parameter(weight.contiguous())
    return layer


def siglip_vision() -> SiglipVisionModel:
    return SiglipVisionModel.from_pretrained(SIGLIP.folder())


class Classifier(nn.Module):
    """ConvNeXt on one batch of 8-bit pixels, batch x 224 x 224 x 3."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        folder = CONVNEXT.folder()
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        self.convnext: Any = timm.create_model(f"local-dir:{folder}", pretrained=True)
        for name, key in (("mean", "mean"), ("deviation", "std")):
            self.register_buffer(name, torch.tensor(config["pretrained_cfg"][key]).view(1, 3, 1, 1))

    def picture(self, pixels: Tensor) -> Tensor:
        return pixels.permute(0, 3, 1, 2).to(self.mean.dtype) / 255

    def cells(self, picture: Tensor) -> Tensor:
        return self.convnext.forward_features((picture - self.mean) / self.deviation)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        cells = self.cells(self.picture(pixels))
        return self.convnext.forward_head(cells), cells.flatten(2).transpose(-1, -2)


class ImageNetworks(Classifier):
    """Both classifiers on the same pixels. `specs.IMAGE` names the outputs."""

    def __init__(self) -> None:
        super().__init__()
        self.siglip = siglip_vision()
        table = object_table()
        vectors = torch.from_numpy(table.vectors() - table.mean_vector)
        self.object_cosines = _linear(vectors)
        # The direction in text space whose dot products with the objects best give ConvNeXt's logits.
        shared = table.outputs != NO_OUTPUT
        text, weights = vectors[shared], self.convnext.head.fc.weight[table.outputs[shared]]
        gram = text.T @ text + RIDGE_PENALTY * torch.eye(text.shape[1])
        self.to_text_space = _linear(torch.linalg.solve(gram, text.T @ (weights - weights.mean(0))))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        picture = self.picture(pixels)
        states = self.siglip.embeddings(picture * 2 - 1)
        for depth, layer in enumerate(self.siglip.encoder.layers, 1):
            states = layer(states, attention_mask=None)
            if depth == EARLY_LAYER:
                early = functional.layer_norm(states, (WIDTH,))
        patches = self.siglip.post_layernorm(states)
        cells = self.cells(functional.interpolate(picture, size=CONVNEXT_SIDE, mode="bilinear"))
        return *self.verdicts(self.siglip.head(patches), cells), patches, early, cells.flatten(2).transpose(-1, -2)

    def verdicts(self, pooled: Tensor, cells: Tensor) -> tuple[Tensor, ...]:
        embedding = functional.normalize(pooled, dim=-1)
        features = self.convnext.forward_head(cells, pre_logits=True)
        return embedding, self.object_cosines(embedding), self.to_text_space(features), self.convnext.head.fc(features)


class BoxClassifiers(ImageNetworks):
    """The classifiers' last layers alone, on a box's mean patch and mean ConvNeXt cell side by side, batch x 1536."""

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        patch, cell = features.to(self.mean.dtype).chunk(2, dim=1)
        _, cosines, _, logits = self.verdicts(pool_evenly(self.siglip.head, patch), cell[..., None, None])
        return cosines, logits


class TextTower(nn.Module):
    """SigLIP2's text tower after its token lookup, which stays on disk: batch x 64 x 768 in, batch x 768 out."""

    def __init__(self) -> None:
        super().__init__()
        tower = SiglipTextModel.from_pretrained(SIGLIP.folder())
        self.positions = tower.embeddings.position_embedding.weight
        self.encoder, self.norm, self.head = tower.encoder, tower.final_layer_norm, tower.head

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        states = self.encoder(inputs_embeds=tokens.to(self.positions.dtype) + self.positions).last_hidden_state
        return (self.head(self.norm(states[:, -1])),)


def region_finder() -> RegionFinder:
    finder, table = RegionFinder(siglip_vision().head), object_table()
    with np.load(REGIONS_FILE) as shipped:
        weights = {name: torch.from_numpy(shipped[name]) for name in shipped if name not in ("rivals", "text_basis")}
        finder.load_state_dict(finder.head.state_dict(prefix="head.") | weights)
        finder.rival_vectors = torch.from_numpy(table.vectors(shipped["rivals"]) - table.mean_vector)
    return finder


def build_module(spec: Spec) -> nn.Module:
    # Loading one tower of a two-tower checkpoint is reported at length, and is what we mean to do.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    builders: dict[Spec, Callable[[], nn.Module]] = {
        IMAGE: ImageNetworks,
        TEXT: TextTower,
        REGIONS: region_finder,
        BOXES: BoxClassifiers,
        CLASSIFIER: Classifier,
    }
    with torch.no_grad():
        return builders[spec]().eval().requires_grad_(False)
