"""Rebuild regions.npz from photos with boxes: build_regions.py FOLDER (the shipped one is from coco-tuning).

FOLDER holds boxes.jsonl, whose rows are {"path", "boxes": [{"name", "box"}]}. It takes ten minutes on two cores.
Raise the recipe of REGIONS in specs.py afterwards, and give older indexes a migration.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from augment_boxes import read_boxed, variations
from scenepool import Engine
from scenepool.analysis import analyse_photos
from scenepool.arrays import Array
from scenepool.networks.modules import siglip_vision
from scenepool.networks.outliner import Outliner
from scenepool.networks.region_finder import RIVAL_SHARPNESS, RIVALS, RegionFinder
from scenepool.networks.specs import IMAGE, REGION_WIDTH, REGIONS_FILE
from scenepool.objects import object_table
from scenepool.parallel import batched, map_ahead
from scenepool.regions import region_states
from train_outliner import train_outliner


def choose_rivals(vectors: Tensor, objects: Tensor) -> Tensor:
    """The objects that regions are most often taken for, the commonest first."""
    return sum((RIVAL_SHARPNESS * part @ objects.T).softmax(-1).sum(0) for part in vectors.split(1000)).topk(RIVALS)[1]


def choose_bases(vectors: Tensor, texts: list[Tensor]) -> tuple[Tensor, Tensor]:
    """A projection for regions and one for texts that keep their dot products best, by least squares."""
    variances, directions = torch.linalg.eigh(sum(part.T @ part / len(part) for part in texts))
    scale = (variances / variances.mean()).clamp(min=1e-3).sqrt()
    weighted = vectors @ (directions * scale)
    kept = torch.linalg.eigh(weighted.T @ weighted)[1][:, -REGION_WIDTH:]
    return (directions * scale) @ kept, (directions / scale) @ kept


def save(outliner: Outliner, states: Array) -> None:
    finder, table = RegionFinder(siglip_vision().head), object_table()
    finder.outliner = outliner
    finder.eval().requires_grad_(False)
    parts = np.array_split(states, len(states) // 16)
    vectors = torch.cat([finder.regions(torch.tensor(part))[-1].flatten(0, 1)[::17] for part in parts])
    objects = torch.from_numpy(table.vectors() - table.mean_vector)
    rivals = choose_rivals(vectors, objects)
    finder.region_basis, text_basis = choose_bases(vectors, [objects, objects[rivals]])
    own = {name: value.half().numpy() for name, value in finder.state_dict().items() if not name.startswith("head.")}
    np.savez(REGIONS_FILE, rivals=rivals.numpy(), text_basis=text_basis.half().numpy(), **own)


if __name__ == "__main__":
    engine, photos = Engine(), read_boxed(Path(sys.argv[1]))
    varied = list(variations(photos))

    def look(batch: list) -> Array:
        return region_states(analyse_photos(engine.network(IMAGE), [("", item.photo) for item in batch])).astype("f2")

    states = np.concatenate(list(map_ahead(look, batched(varied, engine.batch_size))))
    labels = [(item.boxes, item.names) for item in varied]
    originals = slice(None, None, len(varied) // len(photos))
    save(train_outliner(states, labels), states[originals])
