"""What each network takes and gives, for the code that must know without importing torch."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from PIL import Image

from scenepool.arrays import Array
from scenepool.networks.hub import CONVNEXT, SIGLIP, Checkpoint

SIDE = 224
CONVNEXT_SIDE = 160
GRID = 14
WIDTH = 768
TOKENS = 64


@dataclass(frozen=True)
class Spec:
    name: str
    recipe: int
    """Raised whenever the module, its shipped weights or its quantisation changes, so that caches are rebuilt."""
    checkpoints: tuple[Checkpoint, ...]
    outputs: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.name} {self.recipe} " + " ".join(map(str, self.checkpoints))


IMAGE = Spec(
    "image",
    recipe=1,
    checkpoints=(SIGLIP, CONVNEXT),
    outputs=("embedding", "patches", "siglip_cosines", "convnext_embedding", "convnext_logits"),
)
TEXT = Spec("text", recipe=1, checkpoints=(SIGLIP,), outputs=("vector",))


class Network(Protocol):
    """A loaded network. Any thread may call it; an item's result does not depend on its batch."""

    batch_size: int

    def __call__(self, batch: Array) -> dict[str, Array]: ...


def network_pixels(photo: Image.Image) -> Array:
    # The whole frame is squeezed in: a centre crop would cut off the sides, where "on the right" is.
    return np.asarray(photo.resize((SIDE, SIDE), Image.Resampling.BICUBIC))
