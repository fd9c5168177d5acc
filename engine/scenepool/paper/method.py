"""The paper method: ConvNeXt's softmax over ImageNet-21k, compared with the names by the cosine of word vectors."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from scenepool.analysis import Outputs
from scenepool.arrays import Array, log_sum_exp
from scenepool.errors import InputError
from scenepool.method import Vocabulary
from scenepool.networks.specs import CLASSIFIER
from scenepool.objects import NO_OUTPUT, PERSON, object_table
from scenepool.paper.spaces import SentenceSpace, WordSpace
from scenepool.paper.words import load_words
from scenepool.scenes import scene_groups


@dataclass(frozen=True)
class Paper:
    """The paper method's text side. By default: the shipped word vectors, encoded as Fisher vectors."""

    words: str | os.PathLike | None = None
    """A file that gensim reads, or a name in its downloader."""
    encoding: Literal["fisher", "mean"] = "fisher"
    sentences: str | None = None
    """A sentence-transformers model, in place of word vectors."""

    def __post_init__(self) -> None:
        if self.encoding not in ("fisher", "mean"):
            raise InputError('The encoding is "fisher" or "mean".')
        if self.sentences is not None and (self.words is not None or self.encoding != "fisher"):
            raise InputError("A sentence model takes the place of word vectors and their encoding. Choose one.")


class PaperMethod:
    as_published = True
    fit_midpoint = -0.75
    network = CLASSIFIER

    def __init__(self, choice: Paper) -> None:
        self._space: SentenceSpace | WordSpace
        if choice.sentences is not None:
            self._space = SentenceSpace(choice.sentences)
        else:
            words = load_words(None if choice.words is None else os.fspath(choice.words))
            self._space = WordSpace(words, fisher=choice.encoding == "fisher")
        self.all_object_vectors = self._space.objects
        self._has_output = object_table().outputs != NO_OUTPUT
        self._has_output[PERSON] = True
        self._known = self._has_output & self._space.objects.any(axis=1)
        # Folded from 2,800 classes, "person" is large in any photo with people and says nothing of the scene.
        self._known[PERSON] = False

    @cached_property
    def built_in(self) -> Vocabulary:
        names, vectors = np.array(list(scene_groups())), self._space.encode(list(scene_groups()))
        known = vectors.any(axis=1)
        return Vocabulary(tuple(names[known].tolist()), vectors[known], self)

    def name_vectors(self, keys: Sequence[str]) -> Array:
        vectors = self._space.encode(keys)
        if unknown := [f"“{key}”" for key, vector in zip(keys, vectors, strict=True) if not vector.any()]:
            more = f" and {len(unknown) - 10} more" if len(unknown) > 10 else ""
            raise InputError(
                f"The paper method's word vectors know no word of {', '.join(unknown[:10])}{more}. "
                "Use plain English words, or the default method, which reads any language."
            )
        return vectors

    def object_vectors(self, rows: Array) -> Array:
        return self._space.objects[rows]

    def usable(self, keys: Sequence[str]) -> Array:
        """The paper removes the objects that are named like a scene."""
        scenes = set(keys)
        return self._known & np.array([word not in scenes for word in object_table().words])

    def logits(self, outputs: Outputs) -> Array:
        return object_table().fold(outputs["convnext_logits"])

    def probabilities(self, outputs: Outputs) -> Array:
        return np.exp(self.logits(outputs) - log_sum_exp(outputs["convnext_logits"])[..., None]) * self._has_output

    def picture(self, outputs: Outputs) -> None:
        return None
