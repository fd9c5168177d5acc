"""The few array operations that every part shares. All of them work along the last axis."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def unit(vectors: Array) -> Array:
    """Scale to length one; a zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


# SciPy has the next three, but importing it would add a third to the time of labelling one photo.
def log_sum_exp(values: Array) -> Array:
    peak = values.max(axis=-1, keepdims=True)
    return (peak + np.log(np.exp(values - peak).sum(axis=-1, keepdims=True)))[..., 0]


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def sigmoid(values: Array) -> Array:
    return 1 / (1 + np.exp(-np.maximum(values, -80)))


def largest(values: Array, count: int) -> Array:
    """Indices of the `count` largest values of a vector, largest first."""
    chosen = np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))
    return chosen[np.lexsort((chosen, -values[chosen]))]


def to_int8(vectors: Array) -> Array:
    """Keep each vector's direction in a quarter of the space; `unit` brings it back."""
    peak = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12)
    return np.round(vectors * (127 / peak)).astype(np.int8)
