"""The peer: plain SigLIP2 through transformers."""

from collections.abc import Sequence
from pathlib import Path

import torch
from PIL import Image
from torch.nn.functional import normalize
from transformers import AutoModel, AutoProcessor

from scenepool.networks.hub import SIGLIP
from scenepool.parallel import batched

PEER_PROMPTS = ("this is a photo of {}.", "a photo of a {}.", "{}", "a scene of a {}.")
PEER_BATCH = 16


class Peer:
    def __init__(self, dtype: torch.dtype) -> None:
        self._model = AutoModel.from_pretrained(SIGLIP.repository, revision=SIGLIP.revision).eval().to(dtype)
        self._processor = AutoProcessor.from_pretrained(SIGLIP.repository, revision=SIGLIP.revision)

    @torch.inference_mode()
    def photos(self, paths: Sequence[Path]) -> torch.Tensor:
        vectors = []
        for batch in batched(paths, PEER_BATCH):
            inputs = self._processor(images=[Image.open(path).convert("RGB") for path in batch], return_tensors="pt")
            vectors.append(self._model.vision_model(inputs.pixel_values.to(self._model.dtype)).pooler_output)
        return normalize(torch.cat(vectors).float())

    @torch.inference_mode()
    def texts(self, names: Sequence[str], prompts: Sequence[str] = PEER_PROMPTS) -> torch.Tensor:
        vectors = []
        for batch in batched([prompt.format(name) for name in names for prompt in prompts], PEER_BATCH):
            inputs = self._processor(text=batch, padding="max_length", max_length=64, return_tensors="pt")
            vectors.append(self._model.text_model(inputs.input_ids).pooler_output)
        return normalize(normalize(torch.cat(vectors).float()).unflatten(0, (len(names), -1)).sum(1))
