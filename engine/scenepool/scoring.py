"""Score names against a photo: the pooled objects, the remainder, and how well each name fits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenepool.arrays import Array, sigmoid
from scenepool.method import Vocabulary
from scenepool.pooling import Pooled, Pooler

OBJECT_BOOST = 0.02
# A name is judged against the best few built-in scenes and not the very best, which may be its own synonym.
RIVALS = 3
RIVALS_SHARE = 0.7
FIT_SLOPE = 3.0


@dataclass(frozen=True, eq=False)
class Scores:
    vocabulary: Vocabulary
    pooled: Pooled
    scale: float
    """What the pooled terms are multiplied by."""
    remainders: Array
    background: Array
    """The built-in scenes' scores. Fits are judged against these, so that the other typed names do not matter."""
    picture: Array | None = None
    """If there is a remainder, any name's score is its vector's dot product with this."""

    def contributions(self, column: int) -> Array:
        return self.scale * self.pooled.terms(column)

    @cached_property
    def by_objects(self) -> Array:
        return self.scale * self.pooled.totals

    @cached_property
    def totals(self) -> Array:
        return self.by_objects + self.remainders

    def fits(self, totals: Array) -> Array:
        if not (spread := self.background.std()):
            return np.zeros_like(totals)  # No object was pooled.
        margins = (totals - bar_to_clear(self.background)) / spread
        return sigmoid(FIT_SLOPE * (margins - self.vocabulary.method.fit_midpoint))


def bar_to_clear(background: Array) -> float:
    return RIVALS_SHARE * np.sort(background)[-RIVALS:].mean() + (1 - RIVALS_SHARE) * background.mean()


def score(pooler: Pooler, probabilities: Array, picture: Array | None = None) -> Scores:
    """With no picture, by the objects alone.

    The paper method's scores are Eq. 1 itself. The default's are in units of the spread of the built-in scenes' scores.
    """
    vocabulary, method, pooled = pooler.vocabulary, pooler.vocabulary.method, pooler(probabilities)
    if picture is None:
        background = pooler.background.pool(pooled.rows, pooled.weights).totals
        spread = 1.0 if method.as_published else float(background.std()) or 1.0
        return Scores(vocabulary, pooled, 1 / spread, np.zeros(len(vocabulary.names), np.float32), background / spread)
    objects = pooled.weights @ method.object_vectors(pooled.rows)
    size, rest = _split(picture, objects)
    whole = size * objects + rest
    background = method.built_in.vectors @ whole
    spread = float(background.std())
    remainders = vocabulary.vectors @ rest / spread
    return Scores(vocabulary, pooled, size / spread, remainders, background / spread, whole / spread)


def narrowed(pooler: Pooler, probabilities: Array, picture: Array | None = None) -> Pooler:
    """The pooler for this photo, if any of its names is a broad one."""
    if not pooler.vocabulary.broad_names:
        return pooler
    return Pooler(pooler.vocabulary.narrowed(score(pooler, probabilities, picture).background), pooler.pooling)


def _split(picture: Array, pooled: Array) -> tuple[float, Array]:
    """How much of the pooled objects' vector the picture holds, by least squares, and what is left of the picture."""
    length = float(np.linalg.norm(pooled))
    size = float(picture @ pooled) / length**2
    return size + OBJECT_BOOST / length, picture - size * pooled
