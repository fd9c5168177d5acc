"""The paper's retrieval: keep the photos where the scene is recognised, and rank them by their boxes' responses."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from scenepool.analysis import Opened, opened
from scenepool.arrays import Array, largest
from scenepool.engine import USUAL, Engine
from scenepool.errors import InputError, PhotoError
from scenepool.names import name_key
from scenepool.objects import object_table
from scenepool.paper.method import Paper
from scenepool.parallel import map_ahead, one_blas_thread
from scenepool.pooling import Pooler
from scenepool.positions import Positions
from scenepool.regions import as_box
from scenepool.results import Box, Hit
from scenepool.search.query import Clause, Query
from scenepool.search.store import Store

SHORTLIST = 60
# The paper judges recognition among its 401 scenes by the top five, too.
RECOGNISED_AMONG = 5


def check(query: Query) -> None:
    if any(clause.negated or clause.anchor for clause in query.clauses):
        raise InputError("The paper method has no “without” and no relations between objects. Use the default method.")


def rank(engine: Engine, choice: str | Paper, query: Query, shortlist: Sequence[Hit], store: Store) -> list[Hit]:
    """The photos in which the scene is recognised. With no object asked for, the score is the scene's fit."""
    method, asked = engine.method(choice), tuple(dict.fromkeys(map(name_key, query.scenes)))
    pooler = Pooler(engine.vocabulary((*asked, *method.built_in.names), choice), USUAL)
    names = [name for clause in query.clauses for thing in clause.options for name in thing.names]
    kinds = {name: _kinds(engine, choice, name) for name in names}

    def judge(hit: Hit) -> Hit | None:
        photo = _reopened(store, hit.record, hit.path)
        scores = engine.scores(photo, pooler)
        if asked and largest(scores.totals, RECOGNISED_AMONG).min() >= len(asked):
            return None
        if not query.clauses:
            return replace(hit, score=float(scores.fits(scores.totals[: len(asked)].max())), boxes=())
        positions = engine.positions(photo, method)
        responses, boxes = zip(*(_response(clause, kinds, positions) for clause in query.clauses), strict=True)
        return replace(hit, score=float(np.prod(responses)), boxes=tuple(filter(None, boxes)))

    with one_blas_thread:
        return [hit for hit in map_ahead(judge, shortlist) if hit]


@lru_cache(maxsize=SHORTLIST + 4)
def _reopened(store: Store, record: int, path: str) -> Opened:
    """While a photo is kept here, the engine remembers its boxes for the next query."""
    try:
        return opened(path)
    except PhotoError:  # It is offline, in a zip, or was uploaded and not kept.
        return opened(store.thumbnail(record) or b"")


def _kinds(engine: Engine, choice: str | Paper, name: str) -> Array:
    """The objects of that name and the kinds of them or, if the table has none, the closest object."""
    table, parent = object_table(), f" {name.replace(' ', '_')}.n."
    rows = [row for row, word in enumerate(table.words) if word == name or parent in f" {table.ancestors[row]}"]
    return np.array(rows or [int(engine.vocabulary([name], choice).all_similarities.argmax())])


def _response(clause: Clause, kinds: dict[str, Array], positions: Positions) -> tuple[float, Box | None]:
    best, box = 0.0, None
    for thing in clause.options:
        responses = positions.pooled("max", thing.cells)
        for name in thing.names:
            row = kinds[name][responses[kinds[name]].argmax()]
            if responses[row] > best:
                best, box = float(responses[row]), as_box(name, positions.likeliest_box(row, thing.cells))
    return best, box
