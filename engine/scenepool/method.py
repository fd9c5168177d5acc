"""The default method: two classifiers' objects, compared with the names in SigLIP2's text space."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Protocol

import numpy as np

from scenepool.analysis import Outputs
from scenepool.arrays import Array, softmax, unit
from scenepool.locations import DATA
from scenepool.names import name_key
from scenepool.networks.specs import IMAGE, Spec
from scenepool.objects import object_table
from scenepool.scenes import SCENE_PROMPTS, scene_groups, scene_vectors, scenes_within
from scenepool.text import TextVectors

SIGLIP_LOGIT_SCALE = 112.7  # The checkpoint's own.
SIGLIP_SHARE = 0.55
CONVNEXT_SHARE = 0.15
CONVNEXT_IN_PICTURE = 0.15
# Taking away part of what all scene names share stops a long, specific name from beating a plain, right one.
CENTRING = 0.7
# These two hold back names that match most photos somewhat, or whose match swings widely between photos.
PHOTO_CENTRING = 0.5
SPREAD_POWER = 0.2
TYPICAL_PHOTO_FILE = DATA / "typical_photo.npz"


class Method(Hashable, Protocol):
    """The parts that Eq. 1 leaves open. s(z, y) is the dot product of a name's vector and an object's."""

    as_published: bool
    """The top probabilities are not renormalised, and scores are not rescaled."""
    fit_midpoint: float
    network: Spec

    @property
    def built_in(self) -> "Vocabulary":
        """The built-in scenes, which set the scale of scores and fits."""

    @property
    def all_object_vectors(self) -> Array: ...

    def name_vectors(self, keys: Sequence[str]) -> Array: ...

    def object_vectors(self, rows: Array) -> Array: ...

    def usable(self, keys: Sequence[str]) -> Array:
        """For each object, whether it may be pooled for these names."""

    def logits(self, outputs: Outputs) -> Array: ...

    def probabilities(self, outputs: Outputs) -> Array: ...

    def picture(self, outputs: Outputs) -> Array | None:
        """The whole picture in the names' space, if the method has a remainder."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Scene names ready to be scored by one method."""

    names: tuple[str, ...]
    vectors: Array
    method: Method

    @cached_property
    def usable(self) -> Array:
        return self.method.usable([name_key(name) for name in self.names])

    @cached_property
    def broad_names(self) -> dict[int, list[int]]:
        """For the column of each name such as "outdoors", the built-in scenes that it covers."""
        covered = {column: scenes_within(name_key(name)) for column, name in enumerate(self.names)}
        return {} if self.method.as_published else {column: within for column, within in covered.items() if within}

    def narrowed(self, background: Array) -> "Vocabulary":
        """With each broad name standing for its best scene. No photo matches "outdoors" as well as it does "beach"."""
        vectors = self.vectors.copy()
        for column, within in self.broad_names.items():
            vectors[column] = self.method.built_in.vectors[within[background[within].argmax()]]
        return replace(self, vectors=vectors)

    def similarities(self, rows: Array) -> Array:
        """s(z, y), objects x names."""
        return self.method.object_vectors(rows) @ self.vectors.T

    @cached_property
    def all_similarities(self) -> Array:
        return self.method.all_object_vectors @ self.vectors.T


@dataclass(frozen=True, eq=False)
class TypicalPhoto:
    mean: Array
    variation: Array
    """768 x 256: the main directions in which photos differ, each as long as its standard deviation."""

    @cached_property
    def directions(self) -> Array:
        return unit(self.variation.T).T


@cache
def typical_photo() -> TypicalPhoto:
    with np.load(TYPICAL_PHOTO_FILE) as arrays:
        return TypicalPhoto(arrays["mean"], arrays["variation"].astype(np.float32))


class DefaultMethod:
    as_published = False
    fit_midpoint = 0.03
    network = IMAGE

    def __init__(self, text: TextVectors) -> None:
        self._text = text
        self._built_in = dict(zip(scene_groups(), scene_vectors(), strict=True))
        self._shared = CENTRING * scene_vectors().mean(axis=0)

    @cached_property
    def built_in(self) -> Vocabulary:
        return Vocabulary(tuple(self._built_in), self.name_vectors(list(self._built_in)), self)

    @cached_property
    def all_object_vectors(self) -> Array:
        return self.object_vectors(np.arange(len(object_table())))

    def name_vectors(self, keys: Sequence[str]) -> Array:
        new = [key for key in keys if key not in self._built_in]
        known = self._built_in | dict(zip(new, self._text(new, SCENE_PROMPTS), strict=True))
        vectors = unit(np.stack([known[key] for key in keys]) - self._shared)
        spreads = np.linalg.norm(vectors @ typical_photo().variation, axis=1, keepdims=True)
        return vectors / spreads**SPREAD_POWER

    def object_vectors(self, rows: Array) -> Array:
        table = object_table()
        centred = table.vectors(rows) - table.mean_vector
        return unit(centred - (centred @ table.common_directions) @ table.common_directions.T)

    def usable(self, keys: Sequence[str]) -> Array:
        return np.ones(len(object_table()), bool)

    def logits(self, outputs: Outputs) -> Array:
        siglip = SIGLIP_LOGIT_SCALE * outputs["siglip_cosines"]
        return SIGLIP_SHARE * siglip + CONVNEXT_SHARE * object_table().fold(outputs["convnext_logits"])

    def probabilities(self, outputs: Outputs) -> Array:
        return softmax(self.logits(outputs))

    def picture(self, outputs: Outputs) -> Array:
        return whole_picture(outputs) - PHOTO_CENTRING * typical_photo().mean


def whole_picture(outputs: Outputs) -> Array:
    return outputs["embedding"] + CONVNEXT_IN_PICTURE * unit(outputs["convnext_embedding"])
