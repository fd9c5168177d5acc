"""Eq. 2 and 3 of Li and Guo: a photo's probability under each scene, with the objects summed out."""

import numpy as np

from scenepool.arrays import Array, log_sum_exp, softmax
from scenepool.generative.codebooks import Bag
from scenepool.generative.counts import Counts


def region_evidence(counts: Counts, bag: Bag) -> Array:
    """log P(a region's features and patch words | object), regions x objects."""
    return np.add.reduceat(counts.log_emissions[bag.words], bag.lengths.cumsum() - bag.lengths)


def object_shares(chain: Array) -> Array:
    """P(a region's object | scene), scenes x objects: over all patterns but the empty one, the mean of O / count(O).

    A dynamic programme on (last presence, count), with one row for each object that is required to be present.
    """
    scenes, objects, _ = chain.shape
    absent, present = np.zeros((2, scenes, objects, objects + 1))
    absent[..., 0] = 1
    for thing in range(objects):
        after_absent, after_present = chain[:, thing].T[..., None, None]
        switched_on = absent * after_absent + present * after_present
        absent, present = absent + present - switched_on, np.roll(switched_on, 1, axis=-1)
        absent[:, thing] = 0
    shares = (absent + present)[..., 1:] @ (1 / np.arange(1, objects + 1))
    return shares / shares.sum(axis=1, keepdims=True)


def by_region(shares: Array, evidence: Array) -> Array:
    """Eq. 2 as printed, where each region has a pattern of its own: log P(photo | scene)."""
    return log_sum_exp(np.log(shares)[:, None] + evidence).sum(axis=1)


def vote(log_likelihoods: Array) -> tuple[Array, Array, Array]:
    """From members x scenes: the scenes in order of votes, ties broken by probability; the votes; the probabilities."""
    votes = np.bincount(log_likelihoods.argmax(axis=1), minlength=log_likelihoods.shape[1])
    probabilities = softmax(log_likelihoods).mean(axis=0)
    return np.lexsort((-log_likelihoods.mean(axis=0), -probabilities, -votes)), votes, probabilities
