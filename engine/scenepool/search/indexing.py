"""Bring an index up to date with a folder: analyse what is new, and forget only what is surely gone."""

import hashlib
import os
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePosixPath

from PIL import Image

from scenepool.analysis import Opened, analyse_photos
from scenepool.engine import Engine
from scenepool.errors import InputError, PhotoError
from scenepool.networks.specs import IMAGE
from scenepool.parallel import Progress, batched, map_ahead
from scenepool.results import Failure
from scenepool.search.records import contents
from scenepool.search.store import Content, File, Store
from scenepool.sources import Source, find_photos, printable_name

PHOTOS_A_COMMIT = 32


@dataclass(frozen=True)
class IndexReport:
    added: int
    """New or changed files, among them moved ones."""
    analysed: int
    """Those of them whose pixels were new to the index."""
    unchanged: int
    removed: int
    unreachable: int
    """Kept although not found, because their folder looks unmounted or cannot be read."""
    failures: tuple[Failure, ...]


@dataclass(frozen=True)
class Read:
    """A photo that could be read. It has no content if the index knows its pixels."""

    key: str
    stamp: str
    digest: bytes
    content: Content | None


def read_batch(engine: Engine, known: Container[bytes], sources: list[Source]) -> list[Read | Failure]:
    results: list[Read | Failure] = []
    new: list[tuple[Source, bytes, Image.Image]] = []
    for source in sources:
        try:
            photo = source.open()
        except PhotoError as error:
            results.append(Failure(source.path, str(error)))
            continue
        digest = hashlib.sha256(repr(photo.size).encode() + photo.tobytes()).digest()[:16]
        if digest in known:
            results.append(Read(source.key, source.stamp, digest, None))
        else:
            new.append((source, digest, photo))
    if new:
        analyses = analyse_photos(engine.network(IMAGE), [Opened(source.path, photo) for source, _, photo in new])
        for (source, digest, _), content in zip(new, contents(engine, analyses), strict=True):
            results.append(Read(source.key, source.stamp, digest, content))
    return results


def read_here(engine: Engine, known: Container[bytes], sources: list[Source]) -> Iterator[Read | Failure]:
    for results in map_ahead(partial(read_batch, engine, known), batched(sources, engine.batch_size)):
        yield from results


def update(
    store: Store,
    folder: Path,
    read: Callable[[set[bytes], list[Source]], Iterable[Read | Failure]],
    progress: Progress | None,
    prune: bool,
) -> IndexReport:
    location = folder.resolve()
    if not location.exists() and not prune:
        raise InputError(f"There is no folder {folder}. If it is on a drive, mount it. The index was not changed.")
    root, disks = printable_name(str(location)), _Disks(location)
    with store.writer():
        files = store.files()
        before = {file.key: file for file in files if file.root == root}
        sources = list(find_photos([location])) if location.exists() else []
        if not sources and not before:
            raise InputError(f"No photos were found in {folder}.")
        same = {s.key for s in sources if s.key in before and before[s.key].stamp == s.stamp}
        wanted = [source for source in sources if source.key not in same]
        results = read(store.digests(), wanted) if wanted else ()
        added: dict[str, bytes] = {}
        failures: list[Failure] = []
        analysed = 0
        for batch in batched(progress(results, len(wanted), "photos") if progress else results, PHOTOS_A_COMMIT):
            failures += [result for result in batch if isinstance(result, Failure)]
            done = [result for result in batch if isinstance(result, Read)]
            store.add((File(root, r.key, r.stamp, disks.is_other(r.key), r.digest), r.content) for r in done)
            added |= {result.key: result.digest for result in done}
            analysed += sum(result.content is not None for result in done)

        missing = [file for key, file in before.items() if key not in same and key not in added]
        unexamined = {source.key for source in sources if not source.stamp}
        gone = [file for file in missing if prune or (sources and not disks.is_unreachable(file, unexamined))]
        # The same photos under the same names, whose old folder is no more: the folder itself has moved.
        exists = cache(os.path.exists)
        moved = [f for f in files if f.root != root and added.get(f.key) == f.digest and not exists(f.root)]
        store.remove(gone + moved)
    return IndexReport(len(added), analysed, len(same), len(gone + moved), len(missing) - len(gone), tuple(failures))


class _Disks:
    """Tells a deleted photo from one on a drive that is not mounted, which leaves an empty folder or a dead link."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._device = cache(_device)

    def is_other(self, key: str) -> bool:
        return self._device((self._root / key).parent) != self._device(self._root)

    def is_unreachable(self, file: File, unexamined: set[str]) -> bool:
        key = PurePosixPath(file.key)
        places = [key, *key.parents]
        return (
            any(str(place) in unexamined for place in places)
            or any((self._root / place).is_symlink() and not (self._root / place).exists() for place in places)
            or (file.on_other_disk and not self.is_other(file.key))
        )


def _device(path: Path) -> int:
    """The disk that holds this path, or the nearest folder above it that exists."""
    try:
        return path.stat().st_dev
    except OSError:
        return _device(path.parent)
