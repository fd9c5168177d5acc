"""Turn descriptors into words, with one k-means codebook for each kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenepool.arrays import Array
from scenepool.generative.features import Observed

# Shape, colour, location, texture and patches.
SIZES = (8, 32, 9, 32, 1000)
COMPONENTS = 128
MOST_SAMPLES = 40_000
SAMPLES_A_WORD = 10


@dataclass(frozen=True, eq=False)
class Codebook:
    mean: Array
    basis: Array
    centres: Array

    @classmethod
    def fit(cls, descriptors: Array, size: int, random: np.random.Generator) -> "Codebook":
        from sklearn.cluster import KMeans

        sample = descriptors[random.permutation(len(descriptors))[:MOST_SAMPLES]].astype(np.float32)
        mean = sample.mean(axis=0)
        basis = np.linalg.eigh((sample - mean).T @ (sample - mean))[1][:, -COMPONENTS:]
        points = (sample - mean) @ basis
        count = max(1, min(size, len(np.unique(points[:, -1])) // SAMPLES_A_WORD))
        clusters = KMeans(count, init="random", n_init=1, max_iter=15, random_state=random.integers(2**31)).fit(points)
        # Rounded as they are in a saved model, so that saving changes no word.
        return cls(*(part.astype(np.float16).astype(np.float32) for part in (mean, basis, clusters.cluster_centers_)))

    def nearest(self, descriptors: Array) -> tuple[Array, Array]:
        """Each descriptor's word, and its squared distance from that word."""
        centred = descriptors.astype(np.float32) - self.mean
        distances = (self.centres**2).sum(axis=1) - 2 * (centred @ self.basis) @ self.centres.T
        return distances.argmin(axis=1), distances.min(axis=1) + (centred**2).sum(axis=1)


@dataclass(frozen=True, eq=False)
class Bag:
    """One photo's words, region by region."""

    words: Array
    lengths: Array
    """How many words each region has. None has fewer than four."""
    strangeness: float
    """The patches' mean squared distance from their words."""


@dataclass(frozen=True, eq=False)
class Dictionary:
    """The codebooks together, their words numbered in one series."""

    codebooks: tuple[Codebook, ...]

    @classmethod
    def fit(cls, photos: Sequence[Observed], random: np.random.Generator) -> "Dictionary":
        kinds = zip(*(photo.descriptors for photo in photos), strict=True)
        return cls(tuple(Codebook.fit(np.vstack(kind), size, random) for kind, size in zip(kinds, SIZES, strict=True)))

    @cached_property
    def kinds(self) -> Array:
        """For each word, its codebook."""
        return np.repeat(np.arange(len(self.codebooks)), [len(book.centres) for book in self.codebooks])

    def bag(self, photo: Observed) -> Bag:
        found = [book.nearest(kind) for book, kind in zip(self.codebooks, photo.descriptors, strict=True)]
        words = np.concatenate([np.searchsorted(self.kinds, kind) + each for kind, (each, _) in enumerate(found)])
        regions = np.concatenate([np.tile(np.arange(photo.regions), len(found) - 1), photo.patch_regions])
        return Bag(
            words[regions.argsort(kind="stable")].astype(np.int32), np.bincount(regions), float(found[-1][1].mean())
        )
