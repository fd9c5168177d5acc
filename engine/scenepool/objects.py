"""The shipped table of objects: ImageNet-21k's classes under everyday names, with WordNet's hierarchy."""

import csv
import gzip
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property

import numpy as np

from scenepool.arrays import Array, log_sum_exp, unit
from scenepool.errors import InputError
from scenepool.locations import DATA
from scenepool.names import MAX_NAME_LENGTH, name_key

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

    @cached_property
    def words(self) -> list[str]:
        """The names without the qualifier that tells their sense: "crane" for "crane (wading bird)"."""
        return [name.partition(" (")[0].lower() for name in self.names]

    def row(self, synset: str) -> int:
        return self.synsets.index(synset)

    def rows_named(self, name: str) -> list[int]:
        """The object with this synset or full name, or every sense of this word."""
        if (key := name_key(name)) not in self._rows_by_key:
            near = get_close_matches(key[:MAX_NAME_LENGTH], dict.fromkeys(self.words), cutoff=0.8)
            hint = f"The nearest: {', '.join(near)}." if near else "Use a name or a synset from a result."
            raise InputError(f"There is no object called “{name[:60]}”. {hint}")
        return self._rows_by_key[key]

    @cached_property
    def _rows_by_key(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, keys in enumerate(zip(self.synsets, self.names, self.words, strict=True)):
            for key in {key.lower() for key in keys}:
                rows.setdefault(key, []).append(row)
        return rows

    def first_senses(self, rows: Array, count: int) -> list[int]:
        """The places in `rows` of the first `count` different words."""
        places: dict[str, int] = {}
        for place, row in enumerate(rows):
            places.setdefault(self.words[row], place)
            if len(places) == count:
                break
        return list(places.values())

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
