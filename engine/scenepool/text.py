"""Text vectors for names, remembered on disk so that the text tower is loaded only for new ones."""

import hashlib
import logging
import math
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np

from scenepool.arrays import Array, unit
from scenepool.locations import cache_folder
from scenepool.networks.specs import TEXT, WIDTH, Network
from scenepool.parallel import batched, map_ahead

log = logging.getLogger(__name__)
MAX_CACHED = 50_000


def encode(tower: Network, names: Sequence[str], prompts: Sequence[str]) -> Array:
    """One unit vector a name: the mean over the prompts, names x 768."""
    from scenepool.networks.tokens import token_vectors

    texts = (prompt.format(name) for name in names for prompt in prompts)
    size = min(tower.batch_size, math.ceil(len(names) * len(prompts) / tower.streams))  # Even one name fills them all.
    batches = map_ahead(lambda batch: tower(token_vectors(batch))["vector"], batched(texts, size))
    return unit(unit(np.concatenate(list(batches))).reshape(len(names), len(prompts), WIDTH).sum(axis=1))


class TextVectors:
    def __init__(self, tower: Callable[[], Network], runtime: str) -> None:
        self._tower = tower
        self._identity = f"{TEXT} {runtime}"

    def __call__(self, names: Sequence[str], prompts: Sequence[str]) -> Array:
        if not names:
            return np.zeros((0, WIDTH), np.float32)
        # Hashed, so that what people typed is not kept as text.
        keys = {name: hashlib.sha256(repr((self._identity, prompts, name)).encode()).digest() for name in names}
        known: dict[str, Array] = {}
        with _cache() as cache:
            for name, key in keys.items():
                if row := cache.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone():
                    known[name] = np.frombuffer(row[0], np.float32)
        if new := [name for name in keys if name not in known]:
            known |= zip(new, encode(self._tower(), new, prompts), strict=True)
            with _cache() as cache:
                cache.executemany("REPLACE INTO vectors VALUES (?, ?)", [(keys[n], known[n].tobytes()) for n in new])
                cache.execute("DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", (MAX_CACHED,))
        return np.array([known[name] for name in names], np.float32)


@contextmanager
def _cache() -> Iterator[sqlite3.Connection]:
    """A transaction on the cache. Everything in it can be computed again, so trouble with it never stops a run."""
    path = cache_folder() / "text-vectors.sqlite"
    try:
        connection = _connect(str(path))
    except sqlite3.DatabaseError as error:
        log.debug("The text cache cannot be opened: %s", error)
        if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            path.unlink(missing_ok=True)
        connection = _connect(":memory:")
    try:
        with closing(connection), connection:
            yield connection
    except sqlite3.DatabaseError as error:
        log.debug("The text cache cannot be used: %s", error)


def _connect(location: str) -> sqlite3.Connection:
    connection = sqlite3.connect(location)
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
    return connection
