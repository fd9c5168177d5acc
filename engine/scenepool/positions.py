"""Position pooling (Eq. 6 and 7 of Kordumova et al.): object probabilities of a photo's EdgeBoxes, cell by cell."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from scenepool.analysis import Outputs
from scenepool.arrays import Array
from scenepool.grid import Cells, cell_of
from scenepool.networks.specs import Network, network_pixels
from scenepool.objects import object_table
from scenepool.parallel import batched, map_ahead

MERGE_THRESHOLD = 0.3  # The paper's.
BOXES_A_BATCH = 64


def one_pass(network: Network, seen: Outputs, boxes: Array) -> Iterator[Outputs]:
    """The classifiers' last layers on the mean of the features inside each box."""
    return map_ahead(network, np.array_split(box_features(seen, boxes), math.ceil(len(boxes) / BOXES_A_BATCH)))


def box_features(seen: Outputs, boxes: Array) -> Array:
    cells = mean_inside(boxes, seen["convnext_cells"])
    # The paper method has no SigLIP2 patches, and reads nothing that comes of them.
    return np.hstack([mean_inside(boxes, seen["patches"]) if "patches" in seen else np.zeros_like(cells), cells])


def real_crops(network: Network, photo: Image.Image, boxes: Array) -> Iterator[Outputs]:
    batches = batched(boxes.tolist(), network.batch_size)
    return map_ahead(network, (np.stack([network_pixels(photo, box) for box in batch]) for batch in batches))


def mean_inside(boxes: Array, features: Array) -> Array:
    """For each box, the mean of a square map's features, each weighted by how much of it the box covers."""
    edges = np.linspace(0, 1, round(len(features) ** 0.5) + 1, dtype=np.float32)
    across, down = np.diff(edges.clip(boxes.T[:2, :, None], boxes.T[2:, :, None]))
    shares = (down[:, :, None] * across[:, None, :]).reshape(len(boxes), -1)
    return (shares / shares.sum(axis=1, keepdims=True)) @ features


@dataclass(frozen=True, eq=False)
class Positions:
    """A cell holds the boxes whose centres are in it. The last three arrays are cells x objects."""

    boxes: Array
    sums: Array
    maxima: Array
    best_boxes: Array

    @classmethod
    def of(cls, boxes: Array, probabilities: Array) -> "Positions":
        sums, maxima, best_boxes = (np.zeros((9, len(object_table())), kind) for kind in ("f4", "f4", "u2"))
        cells = cell_of(boxes)
        for cell in np.unique(cells):
            inside = np.flatnonzero(cells == cell)
            there = probabilities[inside]
            sums[cell], maxima[cell], best_boxes[cell] = there.sum(axis=0), there.max(axis=0), inside[there.argmax(0)]
        return cls(boxes, sums, maxima, best_boxes)

    def pooled(self, how: str, cells: Cells) -> Array:
        """One probability an object; all zero if no box is centred in these cells."""
        chosen = sorted(cells)
        if how == "max":
            return self.maxima[chosen].max(axis=0)
        return self.sums[chosen].sum(axis=0) / max(int(np.isin(cell_of(self.boxes), chosen).sum()), 1)

    def best_box(self, row: int, cells: Cells) -> Array:
        cell = max(cells, key=lambda cell: self.maxima[cell, row])
        return self.boxes[self.best_boxes[cell, row]]


def merged(whole: Array, by_boxes: Array) -> Array:
    return np.maximum(whole, np.where(by_boxes > MERGE_THRESHOLD, by_boxes, 0))
