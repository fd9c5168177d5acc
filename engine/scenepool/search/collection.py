"""A searchable collection of photos, kept in an index folder."""

import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from scenepool.arrays import Array
from scenepool.engine import Engine
from scenepool.errors import InputError
from scenepool.networks.specs import INDEX_MODELS
from scenepool.parallel import one_blas_thread
from scenepool.results import Hit
from scenepool.search.indexing import IndexReport, Progress, read_here, update
from scenepool.search.matching import LEAST_MATCH, Matcher
from scenepool.search.parse import parse_query
from scenepool.search.query import Query
from scenepool.search.records import RECORD_TYPE, SKETCH_TYPE
from scenepool.search.store import Store

CHUNK = 500
READ_WHOLE = 5_000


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
        self, folder: str | os.PathLike, *, prune: bool = False, progress: Progress | None = None
    ) -> IndexReport:
        """Index a folder or zip, or catch up with its changes. Other folders in the index are left as they are.

        `prune` also forgets photos that only look unreachable, such as all those of an empty or missing folder.
        """
        return update(self._store, Path(folder), partial(read_here, self.engine), progress, prune)

    def search(self, query: str | Query, *, top: int | None = None, everything: bool = False) -> tuple[Hit, ...]:
        """The matching photos, best first; with `everything`, all photos whether they match or not."""
        if top is not None and top < 1:
            raise InputError("top must be 1 or more.")
        understood = parse_query(query) if isinstance(query, str) else query
        sketches = self._current_sketches()
        matcher = Matcher(self.engine, understood)
        exhaustive = everything or len(sketches.ids) <= READ_WHOLE
        ids = sketches.ids
        hits: list[Hit] = []
        with one_blas_thread:
            if not exhaustive:
                ids = ids[np.argsort(-matcher.promise(*sketches.columns))]
            for start in range(0, len(ids), CHUNK):
                found = list(self._hits(understood.text, matcher, ids[start : start + CHUNK], top, everything))
                hits += found
                if not exhaustive and (not found or (top is not None and len(hits) >= top)):
                    break
        return tuple(sorted(hits, key=lambda hit: (-hit.score, hit.path))[:top])

    def thumbnail(self, hit: Hit) -> bytes | None:
        """A small WebP without metadata, or None if the photo has left the index since the search."""
        return self._store.thumbnail(hit.record)

    def _hits(self, text: str, matcher: Matcher, ids: Array, top: int | None, everything: bool) -> Iterator[Hit]:
        rows = self._store.records(ids.tolist())
        if not rows:
            return
        matches = matcher.match(np.frombuffer(b"".join(record for *_, record in rows), RECORD_TYPE))
        for place in np.argsort(-matches.scores, kind="stable")[:top]:
            if everything or matches.scores[place] >= LEAST_MATCH:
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
