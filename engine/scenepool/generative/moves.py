"""The collapsed Gibbs sampler's moves, compiled. Each keeps the counts in step with the state."""

from typing import NamedTuple

import numpy as np
from numba import njit

from scenepool.arrays import Array
from scenepool.generative.counts import LINK_PRIOR, WORD_PRIOR

RELABELS = 2
compiled = njit(nogil=True, cache=True, error_model="numpy")


class Corpus(NamedTuple):
    words: Array
    word_starts: Array
    """Region r has words[word_starts[r] : word_starts[r + 1]]."""
    region_starts: Array
    """Likewise, each photo's regions."""
    scenes: Array
    kinds: Array


class State(NamedTuple):
    objects: Array
    """Each region's object."""
    present: Array
    """Photos x objects."""
    words: Array
    totals: Array
    """`words` and its prior, summed over each codebook."""
    links: Array


@compiled
def _count(state: State, kinds: Array, words: Array, thing: int, step: int) -> None:
    for word in words:
        state.words[word, thing] += step
        state.totals[kinds[word], thing] += step


@compiled
def _count_links(links: Array, present: Array, linked: bool, step: int) -> None:
    for thing in range(len(present)):
        links[thing, present[thing - 1] if linked and thing else 0, present[thing]] += step


@compiled
def _emissions(state: State, kinds: Array, words: Array, seen: Array, weights: Array) -> None:
    """Each object's Dirichlet-multinomial probability of these uncounted words, up to a constant. `seen` is zeros."""
    weights[:] = 1
    for place, word in enumerate(words):
        kind = kinds[word]
        counts, totals = state.words[word], state.totals[kind]
        own, all_of_kind = seen[word] + WORD_PRIOR, seen[len(kinds) + kind]
        for thing in range(len(weights)):
            weights[thing] *= (counts[thing] + own) / (totals[thing] + all_of_kind)
        seen[word] += 1
        seen[len(kinds) + kind] += 1
        if place % 16 == 15:
            weights /= weights.max()
    for word in words:
        seen[word] = seen[len(kinds) + kinds[word]] = 0


@compiled
def _odds(chain: Array, present: Array, thing: int) -> float:
    """The chain's odds that this object is present, given its two neighbours."""
    chance = chain[thing, present[thing - 1] if thing else 0]
    odds = chance / (1 - chance)
    if thing + 1 == len(present):
        return odds
    if present[thing + 1]:
        return odds * chain[thing + 1, 1] / chain[thing + 1, 0]
    return odds * (1 - chain[thing + 1, 1]) / (1 - chain[thing + 1, 0])


@compiled
def _draw(weights: Array, random: np.random.Generator, fallback: int) -> int:
    left = random.random() * weights.sum()
    for thing, weight in enumerate(weights):
        left -= weight
        if left < 0:
            return thing
    return fallback  # Every weight underflowed.


@compiled
def _dilution(others: int, regions: int) -> float:
    """What one more present object does to the probability of the regions' uniform choices."""
    return (others / (others + 1)) ** regions if others else 1.0


@compiled
def sweep(corpus: Corpus, state: State, linked: bool, random: np.random.Generator) -> None:
    kinds, starts, things = corpus.kinds, corpus.word_starts, state.present.shape[1]
    weights, chain = np.empty(things), np.empty((things, 2))
    seen = np.zeros(len(kinds) + len(state.totals))
    for photo, scene in enumerate(corpus.scenes):
        first, end = corpus.region_starts[photo], corpus.region_starts[photo + 1]
        present, links = state.present[photo], state.links[scene]
        users = np.bincount(state.objects[first:end], minlength=things)
        _count_links(links, present, linked, -1)
        for thing in range(things):
            for previous in range(2):
                absent, there = links[thing, previous if linked else 0]
                chain[thing, previous] = (there + LINK_PRIOR) / (absent + there + 2 * LINK_PRIOR)

        # A region moves together with the presence of an object that no other region uses.
        for region in range(first, end):
            words, old = corpus.words[starts[region] : starts[region + 1]], state.objects[region]
            _count(state, kinds, words, old, -1)
            users[old] -= 1
            if not users[old] and random.random() < 0.5:
                present[old] = 0
            _emissions(state, kinds, words, seen, weights)
            dilution = _dilution(present.sum(), end - first)
            for thing in range(things):
                if not users[thing]:
                    weights[thing] *= 0.5 if present[thing] else 0.5 * dilution * _odds(chain, present, thing)
            new = state.objects[region] = _draw(weights, random, old)
            present[new] = 1
            users[new] += 1
            _count(state, kinds, words, new, 1)

        # All the regions of one object pass to an absent one.
        block = np.empty(starts[end] - starts[first], np.int32)
        for _ in range(RELABELS):
            old, length = state.objects[first + int(random.random() * (end - first))], 0
            for region in range(first, end):
                if state.objects[region] == old:
                    for place in range(starts[region], starts[region + 1]):
                        block[length] = corpus.words[place]
                        length += 1
            _count(state, kinds, block[:length], old, -1)
            present[old] = 0
            _emissions(state, kinds, block[:length], seen, weights)
            for thing in range(things):
                weights[thing] *= 0.0 if present[thing] else _odds(chain, present, thing)
            new = _draw(weights, random, old)
            present[new] = 1
            users[old], users[new] = users[new], users[old]
            _count(state, kinds, block[:length], new, 1)
            for region in range(first, end):
                if state.objects[region] == old:
                    state.objects[region] = new

        # An object that no region uses may be present all the same.
        for thing in range(things):
            if not users[thing]:
                present[thing] = 0
                odds = _odds(chain, present, thing) * _dilution(present.sum(), end - first)
                present[thing] = random.random() * (1 + odds) < odds
        _count_links(links, present, linked, 1)
