"""Train an ensemble from photos and their scenes. No object is labelled."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from scenepool.analysis import Analysis, Opened
from scenepool.arrays import Array, largest
from scenepool.datasets import Dataset, read_dataset
from scenepool.engine import Engine
from scenepool.errors import InputError
from scenepool.generative.codebooks import Bag, Dictionary
from scenepool.generative.counts import OBJECTS, Counts
from scenepool.generative.features import Features, Observed, observe
from scenepool.generative.model import GenerativeModel, look_at
from scenepool.networks.specs import BOXES
from scenepool.objects import object_table
from scenepool.parallel import Progress, map_ahead
from scenepool.positions import box_features
from scenepool.results import Failure

MEMBERS = 7
SWEEPS = 30
LEAST_PHOTOS = 5
CODEBOOK_PHOTOS = 240
FAMILIAR_SHARE = 0.97
GUESSES = 2
GUESSED_FROM = 40
EVERYDAY_LEVEL = 7


@dataclass(frozen=True, eq=False)
class Material:
    """The training photos as words, in a random order. The codebooks were fitted to the first few."""

    scenes: tuple[str, ...]
    features: Features
    dictionary: Dictionary
    bags: list[Bag]
    truths: list[int]
    strangest: float
    region_features: Array | None
    """What the object classifiers need to name the regions of those first photos."""
    failures: tuple[Failure, ...]


def train(
    folder: str | os.PathLike,
    engine: Engine | None = None,
    *,
    features: Features = "deep",
    seed: int = 0,
    progress: Progress | None = None,
) -> tuple[GenerativeModel, tuple[Failure, ...]]:
    """Learn from a folder with a subfolder for each scene. Also returns the files that could not be read."""
    engine = engine or Engine()
    material = prepare(read_dataset(folder), engine, features, seed, progress)
    return fit(material, engine, seed, progress=progress), material.failures


def prepare(
    dataset: Dataset, engine: Engine, features: Features, seed: int, progress: Progress | None = None
) -> Material:
    if features not in ("deep", "classic"):
        raise InputError('The features are "deep" or "classic".')
    _check_sizes(dataset.scenes, dataset.truths)
    random, failures = np.random.default_rng(seed), []
    order = random.permutation(len(dataset.sources))

    def readable() -> Iterator[tuple[Observed, Array | None, int]]:
        seen: Iterable = map_ahead(_observed, look_at((dataset.sources[i] for i in order), features, engine))
        for result, place in zip(progress(seen, len(order), "photos") if progress else seen, order, strict=True):
            if isinstance(result, Failure):
                failures.append(result)
            else:
                yield *result, dataset.truths[place]

    # Only these photos' descriptors are held. The others show how strange an unseen photo of a known scene can be.
    photos = readable()
    first = list(islice(photos, min(CODEBOOK_PHOTOS, len(order) * 2 // 3)))
    if not first:
        raise InputError(f"None of the photos could be read. {failures[0].path}: {failures[0].error}")
    dictionary = Dictionary.fit([observed for observed, _, _ in first], random)
    labelled = [(dictionary.bag(observed), truth) for observed, _, truth in chain(first, photos)]
    bags, truths = [bag for bag, _ in labelled], [truth for _, truth in labelled]
    _check_sizes(dataset.scenes, truths)
    strangest = float(np.quantile([bag.strangeness for bag in bags[len(first) :] or bags], FAMILIAR_SHARE))
    regions = np.vstack([each for _, each, _ in first if each is not None]) if features == "deep" else None
    return Material(dataset.scenes, features, dictionary, bags, truths, strangest, regions, tuple(failures))


def _observed(photo: Opened | Failure) -> tuple[Observed, Array | None] | Failure:
    if isinstance(photo, Failure):
        return photo
    observed = observe(photo)
    boxes = np.hstack([observed.centres - 0.1, observed.centres + 0.1]).astype(np.float32)
    return observed, box_features(vars(photo), boxes) if isinstance(photo, Analysis) else None


def _check_sizes(scenes: tuple[str, ...], truths: Iterable[int]) -> None:
    if len(scenes) > OBJECTS:
        raise InputError(f"The model has {OBJECTS} latent objects, so it can learn {OBJECTS} scenes at most.")
    counts = Counter(truths)
    if few := [f"{name} has {counts[place]}" for place, name in enumerate(scenes) if counts[place] < LEAST_PHOTOS]:
        raise InputError(f"Each scene needs {LEAST_PHOTOS} or more readable photos, but {', '.join(few)}.")


def fit(
    material: Material, engine: Engine, seed: int, *, linked: bool = True, progress: Progress | None = None
) -> GenerativeModel:
    from scenepool.generative.sampler import Sampler, corpus_of  # Predicting needs no numba.

    corpus = corpus_of(material.bags, material.truths, material.dictionary.kinds)

    def run(member: int) -> tuple[Counts, list[float], Array]:
        sampler, trace = Sampler(corpus, [seed, member], linked=linked), []
        for _ in range(SWEEPS):
            sampler.sweep()
            trace.append(sampler.log_likelihood() / len(corpus.words))
        return sampler.counts(), trace, sampler.state.objects

    runs = map_ahead(run, range(MEMBERS))
    members, traces, objects = zip(*(progress(runs, MEMBERS, "samplers") if progress else runs), strict=True)
    guesses = () if material.region_features is None else _guesses(engine, material.region_features, objects[0])
    return GenerativeModel(
        material.scenes, material.features, material.dictionary, members, np.array(traces), material.strangest, guesses
    )


def _guesses(engine: Engine, region_features: Array, objects: Array) -> tuple[tuple[str, ...], ...]:
    """For each latent object, the everyday objects that the classifiers see most in its regions."""
    table, random = object_table(), np.random.default_rng(0)

    def guess(thing: int) -> tuple[str, ...]:
        regions = random.permutation(np.flatnonzero(objects[: len(region_features)] == thing))[:GUESSED_FROM]
        if not len(regions):
            return ()
        probabilities = engine.default_method.probabilities(engine.network(BOXES)(region_features[regions]))
        rows = largest(probabilities.mean(axis=0) * (table.levels <= EVERYDAY_LEVEL), 5 * GUESSES)
        return tuple(table.words[row] for row in rows[table.first_senses(rows, GUESSES)])

    return tuple(map(guess, range(OBJECTS)))
