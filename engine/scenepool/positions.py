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
from scenepool.parallel import batched, map_ahead

MERGE_THRESHOLD = 0.3  # The paper's.
BOXES_A_BATCH = 64
LARGEST_TELLING = 0.25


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
class Peaks:
    """For each cell and object, the highest value among the cell's boxes, and which box has it."""

    values: Array
    places: Array

    @classmethod
    def of(cls, cells: Array, values: Array, if_empty: float) -> "Peaks":
        highest, places = np.full((9, values.shape[1]), if_empty, "f4"), np.zeros((9, values.shape[1]), "u2")
        for cell in np.unique(cells):
            inside = np.flatnonzero(cells == cell)
            highest[cell], places[cell] = values[inside].max(axis=0), inside[values[inside].argmax(axis=0)]
        return cls(highest, places)

    def place(self, row: int, cells: Cells) -> int:
        return self.places[max(cells, key=lambda cell: self.values[cell, row]), row]


@dataclass(frozen=True, eq=False)
class Positions:
    """A cell holds the boxes whose centres are in it."""

    boxes: Array
    sums: Array
    """Of the boxes' probabilities, cells x objects."""
    responses: Peaks
    evidence: Peaks

    @classmethod
    def of(cls, boxes: Array, probabilities: Array, gains: Array) -> "Positions":
        """`gains` is how far each object's logit in each box exceeds its logit in the whole photo."""
        cells, areas = cell_of(boxes), (boxes[:, 2:] - boxes[:, :2]).prod(axis=1, keepdims=True)
        # The likeliest box is often a speck, and a large one points at nothing.
        evidence = np.where(areas <= LARGEST_TELLING, gains * np.sqrt(areas), -areas)
        sums = (np.arange(9)[:, None] == cells).astype(np.float32) @ probabilities
        return cls(boxes, sums, Peaks.of(cells, probabilities, 0), Peaks.of(cells, evidence, -np.inf))

    def pooled(self, how: str, cells: Cells) -> Array:
        """One probability an object; all zero if no box is centred in these cells."""
        chosen = sorted(cells)
        if how == "max":
            return self.responses.values[chosen].max(axis=0)
        return self.sums[chosen].sum(axis=0) / max(int(np.isin(cell_of(self.boxes), chosen).sum()), 1)

    def likeliest_box(self, row: int, cells: Cells) -> Array:
        return self.boxes[self.responses.place(row, cells)]

    def telling_box(self, row: int, cells: Cells) -> Array:
        """The box that holds most of the evidence for this object."""
        return self.boxes[self.evidence.place(row, cells)]


def merged(whole: Array, by_boxes: Array) -> Array:
    return np.maximum(whole, np.where(by_boxes > MERGE_THRESHOLD, by_boxes, 0))
