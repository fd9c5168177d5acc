"""One seeded run of the collapsed Gibbs sampler."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaln, gammaln

from scenepool.arrays import Array
from scenepool.generative.codebooks import Bag
from scenepool.generative.counts import LINK_PRIOR, OBJECTS, WORD_PRIOR, Counts, totals_by_kind
from scenepool.generative.moves import Corpus, State, sweep


def corpus_of(bags: Sequence[Bag], scenes: Sequence[int], kinds: Array) -> Corpus:
    return Corpus(
        words=np.concatenate([bag.words for bag in bags]).astype(np.int32),
        word_starts=np.concatenate([[0], *(bag.lengths for bag in bags)]).cumsum(),
        region_starts=np.cumsum([0, *(len(bag.lengths) for bag in bags)]),
        scenes=np.array(scenes),
        kinds=kinds,
    )


class Sampler:
    """With `linked` false there is no chain: given the scene, objects are present independently.

    Each scene's regions start among objects of its own, unless `by_scene` is false.
    """

    def __init__(
        self,
        corpus: Corpus,
        seed: int | Sequence[int],
        *,
        linked: bool = True,
        by_scene: bool = True,
        objects: int = OBJECTS,
    ) -> None:
        self._corpus, self._linked, self._random = corpus, linked, np.random.default_rng(seed)
        photos = np.repeat(np.arange(len(corpus.scenes)), np.diff(corpus.region_starts))
        scenes = corpus.scenes.max() + 1
        chosen = self._random.integers(objects, size=len(photos))
        if by_scene:
            chosen = ((corpus.scenes[photos] + self._random.random(len(photos))) * objects / scenes).astype(int)
        present = np.zeros((len(corpus.scenes), objects), np.int64)
        present[photos, chosen] = 1
        words = np.zeros((len(corpus.kinds), objects))
        np.add.at(words, (corpus.words, np.repeat(chosen, np.diff(corpus.word_starts))), 1)
        links = np.zeros((scenes, objects, 2, 2), np.int64)
        previous = np.pad(present[:, :-1], ((0, 0), (1, 0))) * linked
        np.add.at(links, (corpus.scenes[:, None], np.arange(objects), previous, present), 1)
        self.state = State(chosen, present, words, totals_by_kind(words + WORD_PRIOR, corpus.kinds), links)

    def sweep(self) -> None:
        sweep(self._corpus, self.state, self._linked, self._random)

    def log_likelihood(self) -> float:
        """log P(words, regions' objects, presences | scenes), with the parameters integrated out."""
        state, priors = self.state, np.bincount(self._corpus.kinds)[:, None] * WORD_PRIOR
        words = (gammaln(state.words + WORD_PRIOR) - gammaln(WORD_PRIOR)).sum()
        words -= (gammaln(state.totals) - gammaln(priors)).sum()
        links = betaln(*(state.links + LINK_PRIOR).T) - betaln(LINK_PRIOR, LINK_PRIOR)
        return float(words + links.sum() - np.diff(self._corpus.region_starts) @ np.log(state.present.sum(axis=1)))

    def counts(self) -> Counts:
        links = self.state.links if self._linked else self.state.links[:, :, [0, 0]]
        return Counts(self.state.words.astype(np.uint32), links.astype(np.uint32), self._corpus.kinds)
