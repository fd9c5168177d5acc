"""Turn the terms of the scores into a Prediction. Nothing here changes a score."""

from collections.abc import Callable, Iterable

import numpy as np

from scenepool.arrays import Array, largest
from scenepool.method import Vocabulary
from scenepool.names import name_key
from scenepool.objects import object_table
from scenepool.results import Contrast, Evidence, Prediction, Scene
from scenepool.scenes import scene_groups
from scenepool.scoring import Scores

LISTED_OBJECTS = 8
LEAST_FIT = 0.5


def predict(path: str, scores: Scores, vocabulary: Vocabulary, top: int, suggest: Callable[[], Scene]) -> Prediction:
    ranking = largest(scores.totals, max(top, 2))
    scenes = tuple(describe(scores, vocabulary, column) for column in ranking[:top])
    none_fits = scenes[0].fit < LEAST_FIT
    built_in_fits = scores.fits(scores.background.max()) >= LEAST_FIT
    return Prediction(
        path,
        none_fits,
        scenes,
        suggestion=suggest() if none_fits and built_in_fits else None,
        objects_alone=vocabulary.names[scores.by_objects.argmax()],
        contrast=_contrast(scores, vocabulary, *ranking[:2]) if len(ranking) > 1 else None,
    )


def describe(scores: Scores, vocabulary: Vocabulary, column: int) -> Scene:
    terms = scores.contributions[:, column]
    objects = listed(scores, terms, np.argsort(-terms), LISTED_OBJECTS)
    name, total = vocabulary.names[column], scores.totals[column]
    return Scene(
        name,
        score=float(total),
        fit=float(scores.fits(total)),
        remainder=float(scores.remainders[column]),
        other_objects=_unlisted(terms, objects),
        objects=objects,
        group=scene_groups().get(name_key(name), ()),
    )


def listed(scores: Scores, terms: Array, order: Iterable[int], count: int) -> tuple[Evidence, ...]:
    """The first objects in this order. A word's second sense is passed over, and counts among the other objects."""
    table, pooled = object_table(), scores.pooled
    chosen: dict[str, Evidence] = {}
    for place in order:
        row = pooled.rows[place]
        evidence = Evidence(table.names[row], table.synsets[row], float(pooled.weights[place]), float(terms[place]))
        chosen.setdefault(table.word(row), evidence)
        if len(chosen) == count:
            break
    return tuple(chosen.values())


def most_prominent(scores: Scores, count: int) -> tuple[Evidence, ...]:
    return listed(scores, scores.pooled.weights, range(len(scores.pooled.rows)), count)


def _contrast(scores: Scores, vocabulary: Vocabulary, winner: int, runner_up: int) -> Contrast:
    terms = scores.contributions[:, winner] - scores.contributions[:, runner_up]
    objects = listed(scores, terms, np.argsort(-np.abs(terms)), LISTED_OBJECTS)
    return Contrast(
        vocabulary.names[runner_up],
        lead=float(scores.totals[winner] - scores.totals[runner_up]),
        remainder=float(scores.remainders[winner] - scores.remainders[runner_up]),
        other_objects=_unlisted(terms, objects),
        objects=tuple(sorted(objects, key=lambda item: -item.contribution)),
    )


def _unlisted(terms: Array, objects: Iterable[Evidence]) -> float:
    return float(terms.sum()) - sum(item.contribution for item in objects)
