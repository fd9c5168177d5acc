"""What each network takes and gives, for the code that must know without importing torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from PIL import Image

from scenepool.arrays import Array
from scenepool.locations import DATA
from scenepool.networks.hub import CONVNEXT, SIGLIP, Checkpoint

SIDE = 224
CONVNEXT_SIDE = 128
GRID = 14
WIDTH = 768
TOKENS = 64
REGION_WIDTH = 256
REGIONS_FILE = DATA / "regions.npz"


@dataclass(frozen=True)
class Spec:
    name: str
    recipe: int
    """Raised whenever the module, its shipped weights or its quantisation changes, so that caches are rebuilt."""
    checkpoints: tuple[Checkpoint, ...]
    takes: tuple[int, ...]
    """The shape of one item."""
    outputs: tuple[str, ...]
    quantised: bool = True

    def __str__(self) -> str:
        return f"{self.name} {self.recipe} " + " ".join(map(str, self.checkpoints))


VERDICTS = ("embedding", "siglip_cosines", "convnext_embedding", "convnext_logits")
IMAGE = Spec(
    "image",
    recipe=4,
    checkpoints=(SIGLIP, CONVNEXT),
    takes=(SIDE, SIDE, 3),
    outputs=(*VERDICTS, "patches", "early_patches", "convnext_cells"),
)
TEXT = Spec("text", recipe=2, checkpoints=(SIGLIP,), takes=(TOKENS, WIDTH), outputs=("vector",))
REGIONS = Spec(
    "regions",
    recipe=1,
    checkpoints=(SIGLIP,),
    takes=(GRID * GRID, 2 * WIDTH),
    outputs=("vectors", "bias", "person", "boxes", "quality"),
    quantised=False,
)
BOXES = Spec(
    "boxes",
    recipe=1,
    checkpoints=(SIGLIP, CONVNEXT),
    takes=(2 * WIDTH,),
    outputs=("siglip_cosines", "convnext_logits"),
    quantised=False,
)
# ConvNeXt alone at its own size. At the 128 pixels that serve the default method, the paper's loses six points.
CLASSIFIER = Spec(
    "classifier",
    recipe=1,
    checkpoints=(CONVNEXT,),
    takes=(SIDE, SIDE, 3),
    outputs=("convnext_logits", "convnext_cells"),
    quantised=False,
)
SPECS = (IMAGE, TEXT, REGIONS, BOXES, CLASSIFIER)
# What an index's numbers mean. Runtimes and quantisation recipes agree closely enough to share an index.
INDEX_MODELS = f"{SIGLIP} {CONVNEXT} regions {REGIONS.recipe}"


class Network(Protocol):
    """A loaded network. Any thread may call it; an item's result does not depend on its batch."""

    batch_size: int
    streams: int
    """How many batches it runs at once."""

    def __call__(self, batch: Array) -> dict[str, Array]: ...


def network_pixels(photo: Image.Image, box: Sequence[float] = (0, 0, 1, 1)) -> Array:
    # The whole frame is squeezed in: a centre crop would cut off the sides, where "on the right" is.
    x0, y0, x1, y1 = np.multiply(box, photo.size * 2).tolist()
    return np.asarray(photo.resize((SIDE, SIDE), Image.Resampling.BICUBIC, (x0, y0, x1, y1)))
