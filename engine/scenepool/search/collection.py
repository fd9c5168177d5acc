"""A searchable collection of photos, kept in an index folder."""

import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from scenepool.arrays import Array
from scenepool.engine import Engine
from scenepool.errors import InputError
from scenepool.networks.specs import INDEX_MODELS
from scenepool.paper import retrieval
from scenepool.paper.method import Paper
from scenepool.parallel import Progress, one_blas_thread
from scenepool.results import Hit
from scenepool.search.cluster import read_on_cluster
from scenepool.search.indexing import IndexReport, read_here, update
from scenepool.search.matching import LEAST_MATCH, Matcher
from scenepool.search.parse import parse_query
from scenepool.search.query import Query
from scenepool.search.records import RECORD_TYPE, SKETCH_TYPE
from scenepool.search.store import Store

CHUNK = 500
READ_WHOLE = 5_000
LEAST_TO_SHORTLIST = 0.005


@dataclass(frozen=True, eq=False)
class _Sketches:
    revision: int
    ids: Array
    columns: tuple[Array, ...]


class Collection:
    """The index in this folder. It holds no open file, and sees what other processes add."""

    def __init__(self, index: str | os.PathLike, engine: Engine | None = None) -> None:
        self.engine = engine or Engine()
        self._store = Store(Path(index).absolute(), INDEX_MODELS)
        self._sketches: _Sketches | None = None
        self._loading = threading.Lock()

    def __len__(self) -> int:
        return self._store.count()

    def update(
        self,
        folder: str | os.PathLike,
        *,
        prune: bool = False,
        ray: str | None = None,
        progress: Progress | None = None,
    ) -> IndexReport:
        """Index a folder or zip, or catch up with its changes. Other folders in the index are left as they are.

        `prune` also forgets photos that only look unreachable, such as all those of an empty or missing folder.
        `ray` is the address of a Ray cluster to analyse the photos on.
        """
        read = partial(read_here, self.engine) if ray is None else partial(read_on_cluster, ray)
        return update(self._store, Path(folder), read, progress, prune)

    def search(
        self, query: str | Query, *, top: int | None = None, everything: bool = False, method: str | Paper = "default"
    ) -> tuple[Hit, ...]:
        """The matching photos, best first; with `everything`, all photos whether they match or not."""
        if top is not None and top < 1:
            raise InputError("top must be 1 or more.")
        understood = parse_query(query) if isinstance(query, str) else query
        if method == "default":
            return self._search(understood, top, everything)
        retrieval.check(understood)
        by_scene = replace(understood, clauses=()) if understood.scenes else understood
        ranked = self._search(by_scene, None if everything else retrieval.SHORTLIST, everything, LEAST_TO_SHORTLIST)
        shortlist = [hit for hit in ranked[: retrieval.SHORTLIST] if hit.score >= LEAST_TO_SHORTLIST]
        kept = {hit.path: hit for hit in retrieval.rank(self.engine, method, understood, shortlist, self._store)}
        rest = [replace(hit, score=0.0, boxes=()) for hit in ranked if everything and hit.path not in kept]
        return _best([*kept.values(), *rest], top)

    def _search(self, query: Query, top: int | None, everything: bool, least: float = LEAST_MATCH) -> tuple[Hit, ...]:
        sketches = self._current_sketches()
        matcher = Matcher(self.engine, query)
        exhaustive = everything or len(sketches.ids) <= READ_WHOLE
        ids = sketches.ids
        hits: list[Hit] = []
        with one_blas_thread:
            if not exhaustive:
                ids = ids[np.argsort(-matcher.promise(*sketches.columns))]
            for start in range(0, len(ids), CHUNK):
                found = list(
                    self._hits(query.text, matcher, ids[start : start + CHUNK], top, 0 if everything else least)
                )
                hits += found
                if not exhaustive and (not found or (top is not None and len(hits) >= top)):
                    break
        return _best(hits, top)

    def thumbnail(self, hit: Hit) -> bytes | None:
        """A small WebP without metadata, or None if the photo has left the index since the search."""
        return self._store.thumbnail(hit.record)

    def _hits(self, text: str, matcher: Matcher, ids: Array, top: int | None, least: float) -> Iterator[Hit]:
        rows = self._store.records(ids.tolist())
        if not rows:
            return
        matches = matcher.match(np.frombuffer(b"".join(record for *_, record in rows), RECORD_TYPE))
        for place in np.argsort(-matches.scores, kind="stable")[:top]:
            if matches.scores[place] >= least:
                record_id, root, key, _ = rows[place]
                yield Hit(
                    text, str(Path(root, key)), float(matches.scores[place]), matches.boxes(place), key, record_id
                )

    def _current_sketches(self) -> _Sketches:
        with self._loading:
            revision = self._store.revision()
            if self._sketches is None or self._sketches.revision != revision:
                rows = self._store.sketches()
                packed = np.frombuffer(b"".join(sketch for _, sketch in rows), SKETCH_TYPE)
                columns = tuple(packed[name].astype(np.float32) for name in ("picture", "bar", "person"))
                self._sketches = _Sketches(revision, np.array([row[0] for row in rows], int), columns)
            return self._sketches


def top_and_bottom(hits: tuple[Hit, ...], top: int, bottom: int) -> tuple[tuple[Hit, ...], tuple[Hit, ...]]:
    """Both ends of a ranking. The last photos get no boxes, as they are last for not showing the object."""
    return hits[:top], tuple(replace(hit, boxes=()) for hit in hits[top:][-bottom:])


def _best(hits: list[Hit], top: int | None) -> tuple[Hit, ...]:
    return tuple(sorted(hits, key=lambda hit: (-hit.score, hit.path))[:top])
