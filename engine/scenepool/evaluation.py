"""Measure a method on labelled photos. Each photo is analysed once; a sweep only pools it again."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from scenepool.analysis import Opened
from scenepool.arrays import Array
from scenepool.datasets import Dataset, Hierarchy
from scenepool.engine import USUAL, Engine
from scenepool.errors import InputError
from scenepool.names import name_key
from scenepool.objects import object_table
from scenepool.paper.method import Paper
from scenepool.parallel import Progress, one_blas_thread
from scenepool.pooling import Pooler, Pooling
from scenepool.results import Failure
from scenepool.scenes import scene_groups

SPLITS = 10
CONFUSIONS = 10
SWEPT_COUNTS = (1, 3, 10, 30, 100, 300, 1000, 3000)
Sweep = dict[tuple[str, str], Pooling]
"""Poolings by the name of their series and their place in it."""


@dataclass(frozen=True)
class Accuracy:
    """Shares from 0 to 1."""

    photos: int
    top1: float
    top5: float


@dataclass(frozen=True)
class Confusion:
    scene: str
    taken_for: str
    photos: int


@dataclass(frozen=True)
class LevelAccuracy:
    """A prediction counts if it is in the true scene's group. Photos of scenes that have no group are left out."""

    groups: int
    photos: int
    top1: float


@dataclass(frozen=True)
class Evaluation:
    overall: Accuracy
    per_scene: dict[str, Accuracy]
    confusions: tuple[Confusion, ...]
    hierarchy: tuple[LevelAccuracy, ...]
    splits: tuple[float, ...]
    """Top-1 when only a random tenth of the scenes, and their photos, take part."""
    sweeps: dict[str, dict[str, Accuracy]]
    failures: tuple[Failure, ...]


def object_sweep(base: Pooling = USUAL) -> Sweep:
    """The paper's Figures 5 and 6."""
    sweep = {("closest", str(count)): replace(base, closest=count) for count in SWEPT_COUNTS}
    sweep |= {("prominent", str(count)): replace(base, prominent=count) for count in SWEPT_COUNTS}
    for series, pattern in {"one level": "{}", "levels from the top": "1-{}", "levels from the bottom": "{}-"}.items():
        for level in np.unique(object_table().levels):
            sweep[series, str(level)] = replace(base, levels=pattern.format(level))
    return sweep


def position_sweep(base: Pooling = USUAL) -> Sweep:
    """The paper's section 4.5."""
    return {
        ("position", "whole photo"): replace(base, boxes=None),
        ("position", "max"): replace(base, boxes="max"),
        ("position", "average"): replace(base, boxes="average"),
        ("position", "merged"): replace(base, boxes="average", merge=True),
    }


def class_splits(count: int) -> list[Array]:
    """Ten disjoint random tenths of the scenes, or none if a tenth would be a single scene."""
    return np.array_split(np.random.default_rng(0).permutation(count), SPLITS) if count >= 2 * SPLITS else []


def rank_of(scores: Array, truth: int) -> int:
    """How many names come before the true one. Ties count against it, so that pooling nothing is never right."""
    return int((scores >= scores[truth]).sum()) - 1


class Evaluator:
    def __init__(self, engine: Engine, pooler: Pooler, objects_only: bool = False, sweep: Sweep | None = None) -> None:
        self._engine, self._pooler, self._objects_only = engine, pooler, objects_only
        self._swept = {key: Pooler(pooler.vocabulary, pooling, often=True) for key, pooling in (sweep or {}).items()}
        self._swept_ranks: dict[tuple[str, str], list[int]] = {key: [] for key in self._swept}
        self._scores: list[Array] = []
        self._truths: list[int] = []

    def add(self, analysis: Opened, truth: int) -> None:
        probabilities: dict[object, Array] = {}
        with one_blas_thread:
            self._scores.append(self._engine.scores(analysis, self._pooler, self._objects_only).totals)
            self._truths.append(truth)
            for key, pooler in self._swept.items():
                pooling = pooler.pooling
                if (view := (pooling.boxes, pooling.cells, pooling.merge, pooling.crops)) not in probabilities:
                    probabilities[view] = self._engine.probabilities(analysis, pooler.vocabulary.method, pooling)
                self._swept_ranks[key].append(rank_of(pooler(probabilities[view]).totals, truth))

    def result(self, hierarchy: Hierarchy | None = None, failures: Iterable[Failure] = ()) -> Evaluation:
        names, scores, truths = self._pooler.vocabulary.names, np.array(self._scores), np.array(self._truths)
        ranks, chosen = np.array(list(map(rank_of, scores, truths))), scores.argmax(axis=1)
        confused = Counter((names[t], names[c]) for t, c in zip(truths, chosen, strict=True) if t != c)
        sweeps: dict[str, dict[str, Accuracy]] = {}
        for (series, setting), swept in self._swept_ranks.items():
            sweeps.setdefault(series, {})[setting] = _accuracy(np.array(swept))
        groups = [(hierarchy or scene_groups()).get(name_key(name), ()) for name in names]
        # Without a file, the built-in groups serve only if they cover every name.
        return Evaluation(
            _accuracy(ranks),
            per_scene={names[truth]: _accuracy(ranks[truths == truth]) for truth in np.unique(truths)},
            confusions=tuple(Confusion(*pair, photos) for pair, photos in confused.most_common(CONFUSIONS)),
            hierarchy=_by_level(groups, truths, chosen) if hierarchy or all(groups) else (),
            splits=split_accuracies(scores, truths),
            sweeps=sweeps,
            failures=tuple(failures),
        )


def split_accuracies(scores: Array, truths: Array) -> tuple[float, ...]:
    tested = [(split, np.isin(truths, split)) for split in class_splits(scores.shape[1])]
    return tuple(
        float((split[scores[photos][:, split].argmax(axis=1)] == truths[photos]).mean())
        for split, photos in tested
        if photos.any()
    )


def _accuracy(ranks: Array) -> Accuracy:
    return Accuracy(len(ranks), float((ranks < 1).mean()), float((ranks < 5).mean()))


def _by_level(groups: list[tuple[str, ...]], truths: Array, chosen: Array) -> tuple[LevelAccuracy, ...]:
    pairs = [(groups[truth], groups[choice]) for truth, choice in zip(truths, chosen, strict=True) if groups[truth]]
    return tuple(
        LevelAccuracy(
            groups=len({path[:depth] for path in groups if path}),
            photos=len(pairs),
            top1=sum(true[:depth] == found[:depth] for true, found in pairs) / len(pairs),
        )
        for depth in range(1, len(pairs[0][0]) + 1 if pairs else 0)
    )


def evaluate(
    dataset: Dataset,
    engine: Engine | None = None,
    *,
    method: str | Paper = "default",
    objects_only: bool = False,
    pooling: Pooling = USUAL,
    hierarchy: Hierarchy | None = None,
    sweep: bool = False,
    positions: bool = False,
    progress: Progress | None = None,
) -> Evaluation:
    """`sweep` also varies the number of objects and the levels; `positions` also pools over EdgeBoxes."""
    engine = engine or Engine()
    if hierarchy and not any(name_key(name) in hierarchy for name in dataset.scenes):
        raise InputError("The hierarchy names none of these scenes.")
    poolings = (object_sweep(pooling) if sweep else {}) | (position_sweep(pooling) if positions else {})
    vocabulary = engine.vocabulary(dataset.scenes, method)
    evaluator = Evaluator(engine, Pooler(vocabulary, pooling), objects_only, poolings)
    slowest = replace(pooling, boxes="max") if positions else pooling
    results = engine.look_at_all(dataset.sources, vocabulary.method, slowest)
    failures = []
    for result, truth in zip(
        progress(results, len(dataset.sources), "photos") if progress else results, dataset.truths, strict=True
    ):
        if isinstance(result, Failure):
            failures.append(result)
        else:
            evaluator.add(result, truth)
    if len(failures) == len(dataset.sources):
        raise InputError(f"None of the photos could be read. {failures[0].path}: {failures[0].error}")
    return evaluator.result(hierarchy, failures)
