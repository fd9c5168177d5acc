"""The networks as torch modules. Every runtime runs these or an export of them."""

import json

import timm
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from transformers import SiglipTextModel, SiglipVisionModel

from scenepool.networks.hub import CONVNEXT, SIGLIP
from scenepool.networks.specs import CONVNEXT_SIDE, IMAGE, TEXT, Spec
from scenepool.objects import NO_OUTPUT, object_table

RIDGE_PENALTY = 1.0


def _linear(weight: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], bias=False)
    layer.weight = nn.Parameter(weight.contiguous())
    return layer


class ImageNetworks(nn.Module):
    """Both classifiers on one batch of 8-bit pixels, batch x 224 x 224 x 3. `specs.IMAGE` names the outputs."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.siglip = SiglipVisionModel.from_pretrained(SIGLIP.folder())
        folder = CONVNEXT.folder()
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        self.convnext = timm.create_model(f"local-dir:{folder}", pretrained=True)
        for name, key in (("mean", "mean"), ("deviation", "std")):
            self.register_buffer(name, torch.tensor(config["pretrained_cfg"][key]).view(1, 3, 1, 1))

        table = object_table()
        vectors = torch.from_numpy(table.vectors() - table.mean_vector)
        self.object_cosines = _linear(vectors)
        # The direction in text space whose dot products with the objects best give ConvNeXt's logits.
        shared = table.outputs != NO_OUTPUT
        text, weights = vectors[shared], self.convnext.head.fc.weight[table.outputs[shared]]
        gram = text.T @ text + RIDGE_PENALTY * torch.eye(text.shape[1])
        self.to_text_space = _linear(torch.linalg.solve(gram, text.T @ (weights - weights.mean(0))))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        picture = pixels.permute(0, 3, 1, 2).to(self.mean.dtype) / 255
        seen = self.siglip(pixel_values=picture * 2 - 1)
        embedding = functional.normalize(seen.pooler_output, dim=-1)
        small = functional.interpolate(picture, size=CONVNEXT_SIDE, mode="bilinear")
        features = self.convnext.forward_features((small - self.mean) / self.deviation)
        features = self.convnext.forward_head(features, pre_logits=True)
        return (
            embedding,
            seen.last_hidden_state,
            self.object_cosines(embedding),
            self.to_text_space(features),
            self.convnext.head.fc(features),
        )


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


def build_module(spec: Spec) -> nn.Module:
    # Loading one tower of a two-tower checkpoint is reported at length, and is what we mean to do.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with torch.no_grad():
        module = {IMAGE: ImageNetworks, TEXT: TextTower}[spec]()
    return module.eval().requires_grad_(False)
