"""The shipped table of objects: ImageNet-21k's classes under everyday names, with WordNet's hierarchy."""

import csv
import gzip
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from scenepool.arrays import Array, log_sum_exp, unit
from scenepool.locations import DATA

TABLE_FILE = DATA / "objects.tsv.gz"
ARRAYS_FILE = DATA / "objects.npz"
OBJECT_PROMPTS = ("a photo of a {}.",)
PERSON = 0
NO_OUTPUT = -1


@dataclass(frozen=True, eq=False)
class ObjectTable:
    """One row an object. Every probability vector over objects is in this order."""

    synsets: Sequence[str]
    names: Sequence[str]
    depths: Array
    """Steps on the shortest path from WordNet's root."""
    ancestors: Sequence[str]
    """WordNet names such as `animal.n.01`, separated by spaces."""
    glosses: Sequence[str]
    codes: Array
    """SigLIP2 text vectors in int8, objects x 768."""
    mean_vector: Array
    common_directions: Array
    """768 x 64: what many objects' vectors share, scaled by how much of it to take out before comparing them."""
    outputs: Array
    """Each object's place among ConvNeXt's outputs; NO_OUTPUT for "person" and the activities that it lacks."""
    person_outputs: Array
    """The outputs that are folded into "person"."""

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def levels(self) -> Array:
        return self.depths - self.depths.min() + 1

    def word(self, row: int) -> str:
        """The name without the qualifier that tells its sense: "crane" for "crane (wading bird)"."""
        return self.names[row].partition(" (")[0].lower()

    def row(self, synset: str) -> int:
        return self.synsets.index(synset)

    def vectors(self, rows: Array | int | slice = slice(None)) -> Array:
        return unit(self.codes[rows].astype(np.float32))

    def fold(self, logits: Array) -> Array:
        """Turn ConvNeXt's logits into logits over the table. Rows with no output of their own get the person's."""
        person = log_sum_exp(logits[..., self.person_outputs])
        return np.concatenate([logits, person[..., None]], axis=-1)[..., self.outputs]


@cache
def object_table() -> ObjectTable:
    with gzip.open(TABLE_FILE, "rt", encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file, dialect="excel-tab")
    synsets, names, depths, ancestors, glosses = zip(*rows, strict=True)
    with np.load(ARRAYS_FILE) as arrays:
        return ObjectTable(synsets, names, np.array(depths, dtype=int), ancestors, glosses, **arrays)
