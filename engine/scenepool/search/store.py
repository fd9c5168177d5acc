"""The index on disk: one SQLite file. A record is keyed by the photo's pixels, so copies and moves share it."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from scenepool.errors import CollectionError, InputError

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"scnp")
FILE_NAME = "index.sqlite"
WAIT_SECONDS = 60
SCHEMA = (
    "CREATE TABLE meta (models TEXT NOT NULL, revision INTEGER NOT NULL)",
    "CREATE TABLE records (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB UNIQUE NOT NULL, record BLOB NOT NULL)",
    # Apart from the records, so that reading every sketch or one thumbnail touches few pages.
    "CREATE TABLE sketches (id INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE, sketch BLOB NOT NULL)",
    "CREATE TABLE thumbnails (id INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE, thumbnail BLOB NOT NULL)",
    """CREATE TABLE files (root TEXT, key TEXT, stamp TEXT NOT NULL, on_other_disk INTEGER NOT NULL,
       digest BLOB NOT NULL REFERENCES records (digest), PRIMARY KEY (root, key)) WITHOUT ROWID""",
    "CREATE INDEX files_by_digest ON files (digest)",
)


@dataclass(frozen=True)
class File:
    root: str
    key: str
    stamp: str
    on_other_disk: bool
    digest: bytes


@dataclass(frozen=True)
class Content:
    record: bytes
    sketch: bytes
    thumbnail: bytes


class Store:
    """Each call is one transaction on a connection of its own, so threads and processes can share an index."""

    def __init__(self, folder: Path, models: str) -> None:
        self.folder = folder
        self._path = folder / FILE_NAME
        self._models = models

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, WAIT_SECONDS, isolation_level=None)) as connection, connection:
                connection.execute("PRAGMA foreign_keys = ON")
                connection.execute("PRAGMA secure_delete = ON")
                yield connection
        except sqlite3.Error as error:
            advice = "Photos indexed so far are kept: make room or mend the disk, and run the command again."
            if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                advice = "Index the photos again into a new folder."
            raise CollectionError(f"The index in {self.folder} cannot be used: {error}. {advice}") from error

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        missing = InputError(f"There is no index in {self.folder}. Make one with `scenepool index`.")
        if not self._path.is_file():
            raise missing
        with self._connection() as connection:
            connection.execute("BEGIN")
            if _is_blank(connection):
                raise missing
            self._check(connection)
            yield connection

    @contextmanager
    def writer(self) -> Iterator[None]:
        """Be the one writer, creating the index if need be. The lock dies with the process."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            held = FileLock(self.folder / "writer.lock").acquire(timeout=0)
        except Timeout:
            raise CollectionError(f"Another run is writing to {self.folder}. Try again when it has ended.") from None
        except OSError as error:
            raise CollectionError(f"The index cannot be written in {self.folder}: {error.strerror}.") from error
        with held:
            with self._connection() as connection:
                connection.execute("PRAGMA page_size = 2048")  # Our rows leave a twelfth of the default pages empty.
                connection.execute("BEGIN IMMEDIATE")
                if _is_blank(connection):
                    stamps = f"PRAGMA application_id = {APPLICATION_ID}", f"PRAGMA user_version = {FORMAT_VERSION}"
                    for statement in (*SCHEMA, *stamps):
                        connection.execute(statement)
                    connection.execute("INSERT INTO meta VALUES (?, 0)", (self._models,))
                self._check(connection)
            yield

    def _check(self, connection: sqlite3.Connection) -> None:
        if connection.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise CollectionError(f"{self._path} is not a scenepool index.")
        if connection.execute("PRAGMA user_version").fetchone() != (FORMAT_VERSION,):
            raise CollectionError(f"The index in {self.folder} was written by a newer scenepool. Upgrade to open it.")
        if connection.execute("SELECT models FROM meta").fetchone() != (self._models,):
            raise CollectionError(f"The index in {self.folder} was written with other models. Index into a new folder.")

    @contextmanager
    def _change(self) -> Iterator[sqlite3.Connection]:
        with self._connection() as connection:
            connection.execute("BEGIN IMMEDIATE")
            before = connection.total_changes
            yield connection
            if connection.total_changes > before:
                connection.execute("UPDATE meta SET revision = revision + 1")

    def files(self) -> list[File]:
        with self.reading() as connection:
            return [File(*row) for row in connection.execute("SELECT * FROM files")]

    def digests(self) -> set[bytes]:
        with self.reading() as connection:
            return {digest for (digest,) in connection.execute("SELECT digest FROM records")}

    def add(self, entries: Iterable[tuple[File, Content | None]]) -> None:
        """Content is None for pixels that are in the index already."""
        with self._change() as connection:
            for file, content in entries:
                if (
                    content
                    and not connection.execute("SELECT 1 FROM records WHERE digest = ?", [file.digest]).fetchone()
                ):
                    new = connection.execute("INSERT INTO records VALUES (NULL, ?, ?)", (file.digest, content.record))
                    connection.execute("INSERT INTO sketches VALUES (?, ?)", (new.lastrowid, content.sketch))
                    connection.execute("INSERT INTO thumbnails VALUES (?, ?)", (new.lastrowid, content.thumbnail))
                connection.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", astuple(file))

    def remove(self, files: Iterable[File]) -> None:
        """Forget these files, and every record that no file has."""
        with self._change() as connection:
            connection.executemany("DELETE FROM files WHERE root = ? AND key = ?", [(f.root, f.key) for f in files])
            connection.execute("DELETE FROM records WHERE digest NOT IN (SELECT digest FROM files)")

    def count(self) -> int:
        with self.reading() as connection:
            return connection.execute("SELECT count(*) FROM files").fetchone()[0]

    def revision(self) -> int:
        with self.reading() as connection:
            return connection.execute("SELECT revision FROM meta").fetchone()[0]

    def sketches(self) -> list[tuple[int, bytes]]:
        with self.reading() as connection:
            return connection.execute("SELECT id, sketch FROM sketches ORDER BY id").fetchall()

    def records(self, ids: Sequence[int]) -> list[tuple[int, str, str, bytes]]:
        """The id, root, key and record of each file that has one of these records."""
        query = "SELECT id, root, key, record FROM records JOIN files USING (digest) WHERE id IN ({})"
        with self.reading() as connection:
            return connection.execute(query.format(",".join("?" * len(ids))), ids).fetchall()

    def thumbnail(self, record_id: int) -> bytes | None:
        with self.reading() as connection:
            row = connection.execute("SELECT thumbnail FROM thumbnails WHERE id = ?", (record_id,)).fetchone()
        return row[0] if row else None


def _is_blank(connection: sqlite3.Connection) -> bool:
    return connection.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,)
