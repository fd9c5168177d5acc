"""Eq. 1 of Kordumova et al. (2016): weights over objects, times an object-to-scene similarity matrix.

Their four poolings (Eq. 3 to 7) and our ablations only choose what goes into it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import isfinite
from typing import Literal

import numpy as np

from scenepool.arrays import Array, largest
from scenepool.errors import InputError
from scenepool.grid import EVERYWHERE, Cells, parse_cells
from scenepool.method import Vocabulary
from scenepool.objects import object_table

TOP_OBJECTS = 100


@dataclass(frozen=True)
class Pooling:
    """Which objects to pool. The choices combine, and any choice at all scores by the objects alone."""

    prominent: int | None = None
    """Appearance: the photo's m most probable objects. It is 100 unless one of the next three is given."""
    least_probability: float | None = None
    closest: int | None = None
    """Semantic: each scene's m most similar objects."""
    least_similarity: float | None = None
    levels: str | int | Iterable[int] | None = None
    """Hierarchy: 6, "6-7", "1-7" (added from the top), "8-" (from the bottom) or "2,5"."""
    without: str | Iterable[str] = ()
    """Objects to switch off, by name or synset."""
    boxes: Literal["max", "average"] | None = None
    """Position: pool over EdgeBoxes, not the whole photo. It is "average" if one of the next three is given."""
    cells: str | Iterable[str] | Cells = EVERYWHERE
    """Only the boxes centred in these cells, such as "left,top-right"."""
    merge: bool = False
    """Add the boxes' confident objects to those of the whole photo."""
    crops: bool = False
    """Run the networks on a crop of each box, as the paper does, in place of the photo's one pass."""

    def __post_init__(self) -> None:
        if any(count is not None and count < 1 for count in (self.prominent, self.closest)):
            raise InputError("The number of objects to pool must be 1 or more.")
        if self.least_probability is not None and not 0 <= self.least_probability < 1:
            raise InputError("The least probability must be from 0 to under 1.")
        if self.least_similarity is not None and not isfinite(self.least_similarity):
            raise InputError("The least similarity must be a number.")
        if self.boxes not in (None, "max", "average"):
            raise InputError('Boxes are pooled by "max" or "average".')
        cells = parse_cells(self.cells)
        tidied = {
            "levels": None if self.levels is None else parse_levels(self.levels),
            "without": (self.without,) if isinstance(self.without, str) else tuple(self.without),
            "cells": cells,
            "boxes": self.boxes or ("average" if cells != EVERYWHERE or self.merge or self.crops else None),
        }
        for name, value in tidied.items():
            object.__setattr__(self, name, value)

    @property
    def is_semantic(self) -> bool:
        return self.closest is not None or self.least_similarity is not None


def parse_levels(levels: str | int | Iterable[int]) -> tuple[int, ...]:
    deepest = int(object_table().levels.max())
    wrong = InputError(f"Levels run from 1 to {deepest}. Give one (6), a range (6-7, 1-7, 8-) or a list (2,5).")
    chosen: set[int] = set()
    for piece in str(levels).split(",") if isinstance(levels, str | int) else map(str, levels):
        match = re.fullmatch(r"\s*(\d{0,3})\s*(?:([-–])\s*(\d{0,3}))?\s*", piece)
        if not match or not (match[1] or match[3]):
            raise wrong
        first = int(match[1] or 1)
        last = int(match[3] or deepest) if match[2] else first
        if not 1 <= first <= last <= deepest:
            raise wrong
        chosen.update(range(first, last + 1))
    if not chosen:
        raise wrong
    return tuple(sorted(chosen))


@dataclass(frozen=True, eq=False)
class Pooled:
    rows: Array
    """The pooled objects' rows in the table."""
    weights: Array
    """p(y|v)."""
    similarities: Array
    """s(z, y), objects x names; zero where semantic pooling leaves the object out for that name."""

    @cached_property
    def totals(self) -> Array:
        return self.weights @ self.similarities

    def terms(self, column: int) -> Array:
        return self.weights * self.similarities[:, column]


class Pooler:
    """A pooling, made ready for one vocabulary.

    `often` works out every object's similarities first, which pays when many poolings share the vocabulary.
    """

    def __init__(self, vocabulary: Vocabulary, pooling: Pooling, often: bool = False) -> None:
        self.vocabulary, self.pooling, self._often = vocabulary, pooling, often
        unlimited = pooling.is_semantic or pooling.least_probability is not None
        self._count = pooling.prominent or (None if unlimited else TOP_OBJECTS)
        table, self._allowed = object_table(), vocabulary.usable.copy()
        if pooling.levels is not None:
            self._allowed &= np.isin(table.levels, np.array(pooling.levels))
        for name in pooling.without:
            self._allowed[table.rows_named(name)] = False

    def __call__(self, probabilities: Array) -> Pooled:
        rows = np.flatnonzero(self._allowed & (probabilities > (self.pooling.least_probability or 0)))
        if self._count:
            rows = rows[largest(probabilities[rows], self._count)]
        weights = probabilities[rows]
        return self.pool(rows, weights if self.vocabulary.method.as_published else weights / weights.sum())

    def pool(self, rows: Array, weights: Array) -> Pooled:
        if self._matrix is None:
            return Pooled(rows, weights, self.vocabulary.similarities(rows))
        if 2 * len(rows) < len(self._matrix):
            return Pooled(rows, weights, self._matrix[rows])
        # Weights of zero cost less than a copy of most of the matrix.
        spread_out = np.zeros(len(self._matrix), np.float32)
        spread_out[rows] = weights
        return Pooled(np.arange(len(spread_out)), spread_out, self._matrix)

    @cached_property
    def background(self) -> "Pooler":
        """The same pooling for the built-in scenes."""
        return Pooler(self.vocabulary.method.built_in, self.pooling, self._often)

    @cached_property
    def _matrix(self) -> Array | None:
        if self.pooling.is_semantic:
            return _closest_only(self.vocabulary, self.pooling.closest, self.pooling.least_similarity)
        return self.vocabulary.all_similarities if self._often or self._count != TOP_OBJECTS else None


@lru_cache(maxsize=4)
def _closest_only(vocabulary: Vocabulary, count: int | None, least: float | None) -> Array:
    """Eq. 3: each name keeps its similarities to its own closest objects."""
    similarities = vocabulary.all_similarities
    kept = np.zeros_like(similarities)
    rows = np.flatnonzero(vocabulary.usable)
    for column in range(kept.shape[1]):
        values = similarities[rows, column]
        places = np.arange(len(rows)) if count is None else largest(values, count)
        places = places if least is None else places[values[places] > least]
        kept[rows[places], column] = values[places]
    return kept
