"""Visitors' own collections. Each is a temporary index outside Gradio's cache, so no URL leads to it."""

import shutil
import tempfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from scenepool.engine import Engine
from scenepool.errors import InputError
from scenepool.search.collection import Collection
from scenepool.search.indexing import IndexReport, Progress
from scenepool.sources import find_photos

MAX_PHOTOS = 2_000
MAX_UNZIPPED_BYTES = 4_000_000_000


class Shelf:
    """Keeps records and thumbnails only. It is deleted with the visitor's state."""

    def __init__(self, engine: Engine, parent: Path) -> None:
        self._folder = tempfile.TemporaryDirectory(dir=parent)
        self.collection = Collection(Path(self._folder.name) / "index", engine)
        self.size = 0

    def add(self, uploads: Sequence[str], progress: Progress) -> IndexReport:
        with tempfile.TemporaryDirectory(dir=self._folder.name) as staging:
            for number, upload in enumerate(map(Path, uploads), 1):
                place = Path(staging, upload.name)
                if place.exists():
                    place = place.with_stem(f"{place.stem} ({number})")
                shutil.copyfile(upload, place)
            self._check_limits(staging)
            report = self.collection.update(staging, progress=progress)
        self.size = len(self.collection)
        return report

    def _check_limits(self, folder: str) -> None:
        sizes = [source.size for source in islice(find_photos([folder]), MAX_PHOTOS + 1)]
        if not sizes:
            raise InputError("There are no photos in that upload.")
        if self.size + len(sizes) > MAX_PHOTOS:
            raise InputError(f"A visitor can keep {MAX_PHOTOS:,} photos here. For more, use `scenepool index`.")
        if sum(sizes) > MAX_UNZIPPED_BYTES:
            raise InputError(f"That upload unzips to more than {MAX_UNZIPPED_BYTES // 10**9} GB. Send it in parts.")
