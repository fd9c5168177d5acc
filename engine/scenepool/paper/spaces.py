"""The semantic spaces that the paper method can compare names in. A name with no known word gets a zero vector."""

import hashlib
import logging
import zipfile
from collections.abc import Sequence

import numpy as np

from scenepool.arrays import Array, unit
from scenepool.errors import InputError, ModelError
from scenepool.files import replacing
from scenepool.locations import cache_folder
from scenepool.objects import object_table
from scenepool.paper.fisher import FisherEncoder, normalised
from scenepool.paper.words import WordVectors, split_words

log = logging.getLogger(__name__)
LEAST_KNOWN_WORDS = 20
SHORTEST_HALF = 4


class WordSpace:
    def __init__(self, words: WordVectors, fisher: bool) -> None:
        self._words = words
        names = object_table().words
        known = sorted({word for name in names for word in self._known(name)})
        if len(known) < LEAST_KNOWN_WORDS:
            raise InputError("These word vectors know almost none of the objects' names. Use English vectors.")
        self._fisher = FisherEncoder.fit(words[known]) if fisher else None
        self._nouns = set(known)
        self.objects = self._encode([self._known(name) for name in names])

    def encode(self, names: Sequence[str]) -> Array:
        return self._encode([self._known(name) or self._halves(name) for name in names])

    def _halves(self, name: str) -> list[str]:
        """Two words that were run together, as in "videostore"."""
        cuts = ([name[:cut], name[cut:]] for cut in range(SHORTEST_HALF, len(name) - SHORTEST_HALF + 1))
        return next((halves for halves in cuts if halves[0] in self._words and halves[1] in self._nouns), [])

    def _encode(self, known: list[list[str]]) -> Array:
        distinct = {word: row for row, word in enumerate(dict.fromkeys(word for name in known for word in name))}
        if not distinct:
            return np.zeros((len(known), self.objects.shape[1]), np.float32)
        vectors = self._words[list(distinct)]
        vectors = self._fisher.gradients(vectors) if self._fisher else vectors
        # Sums serve as well as means, as every vector ends at unit length.
        sums = np.stack([vectors[[distinct[word] for word in name]].sum(axis=0) for name in known])
        return normalised(sums) if self._fisher else unit(sums)

    def _known(self, name: str) -> list[str]:
        return [word for word in split_words(name) if word in self._words]


class SentenceSpace:
    """Objects are "name: gloss". Encoding them all takes minutes, so their vectors are cached."""

    def __init__(self, model: str) -> None:
        from sentence_transformers import SentenceTransformer

        try:
            self._model = SentenceTransformer(model)
        except Exception as error:  # The hub client and transformers have many kinds between them.
            raise ModelError(f"The sentence model {model} could not be loaded ({type(error).__name__}).") from error
        table = object_table()
        objects = self._cached([f"{word}: {gloss}" for word, gloss in zip(table.words, table.glosses, strict=True)])
        self._mean = objects.mean(axis=0)
        self.objects = unit(objects - self._mean)

    def encode(self, names: Sequence[str]) -> Array:
        return unit(self._encode(names) - self._mean)

    def _encode(self, texts: Sequence[str], progress: bool = False) -> Array:
        return unit(self._model.encode(list(texts), show_progress_bar=progress).astype(np.float32))

    def _cached(self, texts: list[str]) -> Array:
        # Keyed by the weights, as a name or a folder can come to mean another model.
        key = hashlib.sha256(repr(texts).encode())
        for weights in self._model.state_dict().values():
            key.update(weights.flatten()[:1000].float().cpu().numpy().tobytes())
        path = cache_folder() / f"glosses-{key.hexdigest()[:16]}.npz"
        try:
            with np.load(path) as arrays:
                return arrays["vectors"]
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            log.warning("Encoding the objects' glosses with this model. This happens once and takes a few minutes.")
        vectors = self._encode(texts, progress=True)
        with replacing(path) as unfinished:
            np.savez(unfinished, vectors=vectors)
        return vectors
