"""Turn the terms of the scores into a Prediction. Nothing here changes a score."""

from collections.abc import Callable, Iterable

import numpy as np

from scenepool.arrays import Array, largest
from scenepool.names import name_key
from scenepool.objects import object_table
from scenepool.pooling import Pooled
from scenepool.results import Contrast, Evidence, Prediction, Scene
from scenepool.scenes import scene_groups
from scenepool.scoring import Scores

LISTED_OBJECTS = 8
LEAST_FIT = 0.5


def predict(path: str, scores: Scores, top: int, among_built_in: Callable[[], Scores]) -> Prediction:
    ranking = largest(scores.totals, max(top, 2))
    scenes = tuple(describe(scores, column) for column in ranking[:top])
    none_fits = scenes[0].fit < LEAST_FIT
    suggest = none_fits and scores.fits(scores.background.max()) >= LEAST_FIT
    return Prediction(
        path,
        none_fits,
        scenes,
        suggestion=describe(among_built_in(), int(scores.background.argmax())) if suggest else None,
        objects_alone=scores.vocabulary.names[scores.by_objects.argmax()],
        contrast=_contrast(scores, *ranking[:2]) if len(ranking) > 1 else None,
    )


def describe(scores: Scores, column: int) -> Scene:
    terms = scores.contributions(column)
    objects = listed(scores.pooled, terms, terms, LISTED_OBJECTS)
    name, total = scores.vocabulary.names[column], scores.totals[column]
    return Scene(
        name,
        score=float(total),
        fit=float(scores.fits(total)),
        remainder=float(scores.remainders[column]),
        other_objects=_unlisted(terms, objects),
        objects=objects,
        group=scene_groups().get(name_key(name), ()),
    )


def listed(pooled: Pooled, terms: Array, importance: Array, count: int) -> tuple[Evidence, ...]:
    """The most important objects. A word's second sense is passed over, and counts among the other objects."""
    table, counted = object_table(), np.flatnonzero(terms)
    order = counted[np.argsort(-importance[counted], kind="stable")]
    places = order[table.first_senses(pooled.rows[order], count)]
    return tuple(
        Evidence(table.names[row], table.synsets[row], float(pooled.weights[place]), float(terms[place]))
        for place, row in zip(places, pooled.rows[places], strict=True)
    )


def most_prominent(pooled: Pooled, count: int) -> tuple[Evidence, ...]:
    return listed(pooled, pooled.weights, pooled.weights, count)


def _contrast(scores: Scores, winner: int, runner_up: int) -> Contrast:
    terms = scores.contributions(winner) - scores.contributions(runner_up)
    objects = listed(scores.pooled, terms, np.abs(terms), LISTED_OBJECTS)
    return Contrast(
        scores.vocabulary.names[runner_up],
        lead=float(scores.totals[winner] - scores.totals[runner_up]),
        remainder=float(scores.remainders[winner] - scores.remainders[runner_up]),
        other_objects=_unlisted(terms, objects),
        objects=tuple(sorted(objects, key=lambda item: -item.contribution)),
    )


def _unlisted(terms: Array, objects: Iterable[Evidence]) -> float:
    return float(terms.sum()) - sum(item.contribution for item in objects)
