"""Score names against a photo: the pooled objects, the remainder, and how well each name fits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenepool.analysis import Analysis
from scenepool.arrays import Array, sigmoid
from scenepool.method import Vocabulary
from scenepool.pooling import Pooled, pool, prominent

OBJECT_BOOST = 0.02
# A name is judged against the best few built-in scenes and not the very best, which may be its own synonym.
RIVALS = 3
RIVALS_SHARE = 0.7
FIT_SLOPE = 3.0
FIT_MIDPOINT = 0.03


@dataclass(frozen=True, eq=False)
class Scores:
    """In units of the spread of this photo's scores for the built-in scenes, so other typed names do not matter."""

    pooled: Pooled
    contributions: Array
    """Objects x names."""
    remainders: Array
    picture: Array
    """Any name's score is its vector's dot product with this."""
    background: Array
    """The built-in scenes' scores."""

    @cached_property
    def by_objects(self) -> Array:
        return self.contributions.sum(axis=0)

    @cached_property
    def totals(self) -> Array:
        return self.by_objects + self.remainders

    def fits(self, totals: Array) -> Array:
        return fit(totals - bar_to_clear(self.background))


def bar_to_clear(background: Array) -> float:
    return RIVALS_SHARE * np.sort(background)[-RIVALS:].mean() + (1 - RIVALS_SHARE) * background.mean()


def fit(margins: Array) -> Array:
    return sigmoid(FIT_SLOPE * (margins - FIT_MIDPOINT))


def score(analysis: Analysis, vocabulary: Vocabulary, objects_only: bool) -> Scores:
    method = vocabulary.method
    rows, weights = prominent(method.probabilities(analysis))
    pooled = pool(rows, weights, method.object_vectors(rows), vocabulary.vectors)
    picture = None if objects_only else method.picture(analysis)
    size, rest = (1.0, np.zeros_like(pooled.vector)) if picture is None else _split(picture, pooled.vector)
    whole = size * pooled.vector + rest
    background = method.background @ whole
    spread = max(float(background.std()), 1e-9)
    remainders = vocabulary.vectors @ rest / spread
    return Scores(pooled, pooled.terms * (size / spread), remainders, whole / spread, background / spread)


def _split(picture: Array, pooled: Array) -> tuple[float, Array]:
    """How much of the pooled objects' vector the picture holds, by least squares, and what is left of the picture."""
    length = float(np.linalg.norm(pooled))
    size = float(picture @ pooled) / length**2
    return size + OBJECT_BOOST / length, picture - size * pooled
