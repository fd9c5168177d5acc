"""A trained model is its counts: with the priors, they give the posterior means of Eq. 1's parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenepool.arrays import Array

OBJECTS = 30
WORD_PRIOR = 0.1
LINK_PRIOR = 0.1


@dataclass(frozen=True, eq=False)
class Counts:
    words: Array
    """Words x objects: how often each object emitted each word."""
    links: Array
    """Scenes x objects x 2 x 2: photos by the previous object's presence, then by this one's."""
    kinds: Array
    """Each word's codebook."""

    @cached_property
    def log_emissions(self) -> Array:
        """log P(word | object), within the word's own codebook."""
        smoothed = self.words + WORD_PRIOR
        return np.log(smoothed / totals_by_kind(smoothed, self.kinds)[self.kinds])

    @cached_property
    def chain(self) -> Array:
        """P(present | previous object's presence, scene), scenes x objects x 2. The first follows an absent one."""
        return (self.links[..., 1] + LINK_PRIOR) / (self.links.sum(axis=-1) + 2 * LINK_PRIOR)

    @cached_property
    def presences(self) -> Array:
        """P(present | scene), scenes x objects."""
        chances = np.zeros((len(self.chain), self.chain.shape[1] + 1))
        for thing, (after_absent, after_present) in enumerate(self.chain.transpose(1, 2, 0)):
            chances[:, thing + 1] = after_absent + chances[:, thing] * (after_present - after_absent)
        return chances[:, 1:]


def totals_by_kind(words: Array, kinds: Array) -> Array:
    return np.add.reduceat(words, np.unique(kinds, return_index=True)[1])
