"""Eq. 1 of Kordumova et al. (2016): weights over objects, times an object-to-scene similarity matrix."""

from dataclasses import dataclass

from scenepool.arrays import Array, largest

TOP_OBJECTS = 100


@dataclass(frozen=True, eq=False)
class Pooled:
    rows: Array
    """The pooled objects' rows in the table, most probable first."""
    weights: Array
    vector: Array
    """The weighted sum of their vectors."""
    terms: Array
    """p(y|v) s(z, y), objects x names. A column's sum is that name's score."""


def prominent(probabilities: Array) -> tuple[Array, Array]:
    rows = largest(probabilities, TOP_OBJECTS)
    return rows, probabilities[rows] / probabilities[rows].sum()


def pool(rows: Array, weights: Array, object_vectors: Array, name_vectors: Array) -> Pooled:
    return Pooled(rows, weights, weights @ object_vectors, weights[:, None] * (object_vectors @ name_vectors.T))
