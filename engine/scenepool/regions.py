"""Where things are in a photo: its regions, and how likely each is to be an object named in free text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from scenepool.analysis import Analysis
from scenepool.arrays import Array, sigmoid, to_int8
from scenepool.networks.specs import GRID, REGION_WIDTH, REGIONS_FILE, Network
from scenepool.objects import object_table
from scenepool.parallel import one_blas_thread
from scenepool.results import Box

COUNT = GRID * GRID
RANK = 26
# A photo's region vectors are kept as `mixes @ (scales x themes)`, under a quarter of their size in 8 bits.
# A region's logit for an object is its vector's dot product with the object's, plus `bias`.
REGIONS_TYPE = np.dtype(
    [
        ("boxes", "u1", (COUNT, 4)),
        ("quality", "u1", COUNT),
        ("person", "<f2", COUNT),
        ("bias", "<f2", COUNT),
        ("mixes", "i1", (COUNT, RANK)),
        ("scales", "<f4", RANK),
        ("themes", "i1", (RANK, REGION_WIDTH)),
    ]
)
EVEN_ODDS = 2.0
ODDS_POWER = 1.3
PATCH_PULL = 0.25
LEAST_TO_DRAW = 0.15


@dataclass(frozen=True, eq=False)
class Wanted:
    """An object to look for."""

    name: str
    vector: Array
    """In SigLIP2's text space, with the mean object taken away."""

    @property
    def is_person(self) -> bool:
        return self.name == "person"


@cache
def _text_basis() -> Array:
    with np.load(REGIONS_FILE) as arrays:
        return arrays["text_basis"].astype(np.float32)


def wanted(name: str, text_vector: Array) -> Wanted:
    return Wanted(name, text_vector - object_table().mean_vector)


def region_states(analyses: Sequence[Analysis]) -> Array:
    return np.stack([np.hstack([a.patches, a.early_patches]) for a in analyses])


def find_regions(network: Network, analyses: Sequence[Analysis]) -> Array:
    """One REGIONS_TYPE row a photo."""
    found = network(region_states(analyses))
    regions = np.zeros(len(analyses), REGIONS_TYPE)
    regions["boxes"] = np.round(found["boxes"] * 255)
    regions["person"], regions["bias"] = found["person"], found["bias"]
    regions["quality"] = np.round(found["quality"] * 255)
    with one_blas_thread:
        regions["mixes"], regions["scales"], regions["themes"] = factorise(found["vectors"])
    return regions


def factorise(vectors: Array) -> tuple[Array, Array, Array]:
    """Nearly the best approximation of rank RANK, in 8 bits. Subspace iteration takes a fifth of an SVD's time."""
    directions = vectors[:, np.linspace(0, COUNT - 1, RANK).astype(int)].mT
    for _ in range(2):
        directions = np.linalg.qr(vectors.mT @ (vectors @ np.linalg.qr(directions)[0]))[0]
    mixes, themes = vectors @ directions, directions.mT
    scales = np.abs(mixes).max(axis=1) * np.abs(themes).max(axis=2) / 127**2
    return to_int8(mixes.mT).mT, scales, to_int8(themes)


def boxes_of(regions: Array) -> Array:
    return regions["boxes"] / np.float32(255)


def positions_of(regions: Array) -> Array:
    """The boxes, drawn a little toward their own patches: a box around sky or a wall often takes in its neighbour."""
    boxes = boxes_of(regions)
    patches = (np.indices((GRID, GRID), np.float32)[::-1].reshape(2, COUNT).T + 0.5) / GRID
    return boxes + np.tile(PATCH_PULL * (patches - (boxes[..., :2] + boxes[..., 2:]) / 2), 2)


def presence(regions: Array, thing: Wanted) -> Array:
    """The probability that each region is this object, photos x regions."""
    if thing.is_person:
        return sigmoid(regions["person"].astype(np.float32))
    by_theme = np.einsum("ptd,d->pt", regions["themes"], thing.vector @ _text_basis()) * regions["scales"]
    return sigmoid(np.einsum("prt,pt->pr", regions["mixes"], by_theme) + regions["bias"])


def anywhere(chances: Array) -> Array:
    """From each region's chance to the photo's. Regions overlap, so many that agree count for less than their sum."""
    odds = (np.linalg.norm(chances, axis=-1) / EVEN_ODDS) ** ODDS_POWER
    return odds / (1 + odds)


def best_region(chances: Array, regions: Array) -> Array:
    """For each photo, the region to show: likely, and with a box that the outliner trusts."""
    return (chances * regions["quality"].astype(np.float32) ** 2).argmax(axis=-1)


def as_box(name: str, corners: Array) -> Box:
    x0, y0, x1, y1 = (round(float(value), 3) for value in corners)
    return Box(name, (x0, y0, x1, y1))


def locate(regions: Array, things: Sequence[Wanted]) -> tuple[Box, ...]:
    """In one photo, the best region for each object that has a likely one."""
    chances = [(thing.name, presence(regions, thing)) for thing in things]
    found = [(name, best_region(p, regions)[0]) for name, p in chances if anywhere(p)[0] >= LEAST_TO_DRAW]
    return tuple(as_box(name, boxes_of(regions)[0, place]) for name, place in found)
