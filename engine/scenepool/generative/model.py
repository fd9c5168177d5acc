"""A trained ensemble, and what it says about a photo."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenepool.analysis import Analysis, Opened, analyse_sources, opened, read_source
from scenepool.arrays import Array
from scenepool.engine import Engine
from scenepool.generative.codebooks import Bag, Dictionary
from scenepool.generative.counts import Counts
from scenepool.generative.features import Features, observe
from scenepool.generative.inference import by_region, object_shares, region_evidence, vote
from scenepool.networks.specs import IMAGE
from scenepool.parallel import map_ahead, one_blas_thread
from scenepool.photo import PhotoLike
from scenepool.results import Failure
from scenepool.sources import Paths, Source, photos_in

LEAST_TOGETHER = 0.03


@dataclass(frozen=True)
class Chance:
    name: str
    probability: float
    """The mean of the members' posteriors."""
    votes: int


@dataclass(frozen=True)
class Posterior:
    path: str
    scenes: tuple[Chance, ...]
    """Every scene that the model knows, by votes and then by probability."""
    unfamiliar: bool
    """The photo's patches are unlike those of the training photos, so it may be none of these scenes."""


@dataclass(frozen=True)
class Link:
    """Two neighbours in the chain: how likely the second is in this scene, with the first and without it."""

    first: int
    second: int
    with_first: float
    without_first: float


@dataclass(frozen=True, eq=False)
class Reading:
    """A photo as the ensemble's first member sees it, given the winning scene."""

    posterior: Posterior
    segments: Array
    centres: Array
    objects: Array
    """Each superpixel's likeliest latent object."""
    links: tuple[Link, ...]


@dataclass(frozen=True, eq=False)
class GenerativeModel:
    scenes: tuple[str, ...]
    features: Features
    dictionary: Dictionary
    members: tuple[Counts, ...]
    traces: Array
    """Members x sweeps: the log likelihood a word, as the sampler ran."""
    strangest: float
    """A photo stranger than this is unfamiliar."""
    guesses: tuple[tuple[str, ...], ...]
    """Everyday names for the first member's latent objects. A classic model has none."""

    def predict(self, photo: PhotoLike | Analysis, engine: Engine | None = None) -> Posterior:
        return self.read(photo, engine).posterior

    def predict_all(self, paths: Paths, engine: Engine | None = None) -> Iterator[Posterior | Failure]:
        """Stream through photos, folders and zips. An unreadable file gives a Failure in its place."""
        photos = look_at(photos_in(paths), self.features, engine)
        return map_ahead(lambda photo: photo if isinstance(photo, Failure) else self._read(photo).posterior, photos)

    def read(self, photo: PhotoLike | Analysis, engine: Engine | None = None) -> Reading:
        if self.features == "deep":
            return self._read((engine or Engine()).analyse(photo))
        plain = opened(photo)
        return self._read(Opened(plain.path, plain.photo))

    def log_likelihoods(self, bag: Bag) -> Array:
        """Members x scenes."""
        pairs = zip(self._shares, self.members, strict=True)
        return np.array([by_region(shares, region_evidence(counts, bag)) for shares, counts in pairs])

    @cached_property
    def _shares(self) -> list[Array]:
        return [object_shares(counts.chain) for counts in self.members]

    def _read(self, photo: Opened) -> Reading:
        with one_blas_thread:
            observed = observe(photo)
            bag = self.dictionary.bag(observed)
            order, votes, probabilities = vote(self.log_likelihoods(bag))
        chances = tuple(Chance(self.scenes[scene], float(probabilities[scene]), int(votes[scene])) for scene in order)
        objects = (region_evidence(self.members[0], bag) + np.log(self._shares[0][order[0]])).argmax(axis=1)
        posterior = Posterior(photo.path, chances, bag.strangeness > self.strangest)
        return Reading(posterior, observed.segments, observed.centres, objects, self._links(order[0]))

    def _links(self, scene: int) -> tuple[Link, ...]:
        """The neighbours that are present together in this scene, the commonest pair first."""
        chain, presences = self.members[0].chain[scene], self.members[0].presences[scene]
        together = presences[:-1] * chain[1:, 1]
        firsts = [first for first in np.argsort(-together).tolist() if together[first] >= LEAST_TOGETHER]
        return tuple(Link(first, first + 1, *chain[first + 1, ::-1].tolist()) for first in firsts)


def look_at(sources: Iterable[Source], features: Features, engine: Engine | None) -> Iterator[Opened | Failure]:
    """Classic features load no network."""
    if features == "classic":
        return map_ahead(read_source, sources)
    return analyse_sources((engine or Engine()).network(IMAGE), sources)
