"""What lies behind a ranking: the pooled objects, where they are, and what each level of WordNet adds."""

from dataclasses import dataclass, replace

import numpy as np

from scenepool.arrays import Array, largest
from scenepool.explain import describe, most_prominent
from scenepool.method import Vocabulary
from scenepool.objects import object_table
from scenepool.pooling import Pooler, Pooling
from scenepool.results import Box, Evidence, Scene
from scenepool.scoring import Scores, narrowed, score

CLOSEST = 10
PROMINENT = 12
EXAMPLES = 3
ABLATIONS = {
    "alone": "alone",
    "left_out": "left out",
    "from_top": "added from the top",
    "from_bottom": "added from the bottom",
}


@dataclass(frozen=True)
class Neighbour:
    name: str
    synset: str
    similarity: float


@dataclass(frozen=True)
class Ablation:
    winner: str | None
    """Among all the names; None if no object was left."""
    scores: tuple[float, ...]
    """In the order of `Exploration.scenes`."""


@dataclass(frozen=True)
class Level:
    level: int
    objects: int
    """How many objects the table has at this level."""
    examples: tuple[str, ...]
    """Those of them that are most prominent in the photo."""
    alone: Ablation
    left_out: Ablation
    from_top: Ablation
    """With this level and all above it."""
    from_bottom: Ablation


@dataclass(frozen=True)
class Exploration:
    """Everything here is by the objects alone, so that the remainder cannot hide an effect."""

    path: str
    scenes: tuple[Scene, ...]
    closest: dict[str, tuple[Neighbour, ...]]
    """Each of those scenes' most similar objects, whatever the photo."""
    prominent: tuple[Evidence, ...]
    boxes: tuple[Box, ...]
    """With position pooling, the EdgeBox that holds most of the evidence for each prominent object."""
    levels: tuple[Level, ...]


def explore(path: str, vocabulary: Vocabulary, pooling: Pooling, probabilities: Array, top: int) -> Exploration:
    table, vocabulary = object_table(), narrowed(Pooler(vocabulary, pooling), probabilities).vocabulary
    present = set(np.unique(table.levels).tolist())

    def scored(levels: set[int]) -> Scores:
        return score(Pooler(vocabulary, replace(pooling, levels=levels), often=True), probabilities)

    whole = score(Pooler(vocabulary, pooling, often=True), probabilities)
    columns = largest(whole.totals, top)

    def ablation(scores: Scores) -> Ablation:
        winner = vocabulary.names[scores.totals.argmax()] if scores.totals.any() else None
        return Ablation(winner, tuple(scores.totals[columns].tolist()))

    def at(level: int) -> Level:
        alone = scored({level})
        return Level(
            level,
            objects=int((table.levels == level).sum()),
            examples=tuple(item.name for item in most_prominent(alone.pooled, EXAMPLES)),
            alone=ablation(alone),
            left_out=ablation(scored(present - {level})),
            from_top=ablation(scored({other for other in present if other <= level})),
            from_bottom=ablation(scored({other for other in present if other >= level})),
        )

    return Exploration(
        path,
        scenes=tuple(describe(whole, column) for column in columns),
        closest={vocabulary.names[column]: _closest(vocabulary, column) for column in columns},
        prominent=most_prominent(whole.pooled, PROMINENT),
        boxes=(),
        levels=tuple(map(at, sorted(present))),
    )


def _closest(vocabulary: Vocabulary, column: int) -> tuple[Neighbour, ...]:
    table = object_table()
    similarities = np.where(vocabulary.usable, vocabulary.all_similarities[:, column], -np.inf)
    rows = largest(similarities, 5 * CLOSEST)
    return tuple(
        Neighbour(table.names[row], table.synsets[row], float(similarities[row]))
        for row in rows[table.first_senses(rows, CLOSEST)]
    )
