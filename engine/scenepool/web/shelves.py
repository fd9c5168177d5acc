"""Visitors' own collections. Each is a temporary index outside Gradio's cache, so no URL leads to it."""

import tempfile
import threading
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from scenepool.engine import Engine
from scenepool.errors import InputError
from scenepool.parallel import Progress
from scenepool.search.collection import Collection
from scenepool.search.indexing import IndexReport
from scenepool.sources import find_photos
from scenepool.web import limits
from scenepool.web.workspace import Workspace

INDEX_BYTES_A_PHOTO = 20_000


class Shelf:
    """Keeps records and thumbnails only. It is deleted with the visitor's state."""

    def __init__(self, engine: Engine, workspace: Workspace) -> None:
        self._workspace = workspace
        self._folder = tempfile.TemporaryDirectory(dir=workspace.folder)
        self._adding = threading.Lock()
        self.collection = Collection(Path(self._folder.name) / "index", engine)
        self.size = 0

    def add(self, uploads: Sequence[str], progress: Progress | None = None) -> IndexReport:
        with (
            self._workspace.consuming(uploads),
            self._adding,
            tempfile.TemporaryDirectory(dir=self._folder.name) as new,
        ):
            for number, upload in enumerate(filter(Path.is_file, map(Path, uploads)), 1):
                place = Path(new, upload.name)
                upload.rename(place.with_stem(f"{place.stem} ({number})") if place.exists() else place)
            self._check_limits(new)
            report = self.collection.update(new, progress=progress)
            self.size = len(self.collection)
        return report

    def _check_limits(self, folder: str) -> None:
        sizes = [source.size for source in islice(find_photos([folder]), limits.PHOTOS + 1)]
        if not sizes:
            raise InputError("There are no photos in that upload.")
        if self.size + len(sizes) > limits.PHOTOS:
            raise InputError(f"A visitor can keep {limits.PHOTOS:,} photos here. For more, use `scenepool index`.")
        if sum(sizes) > limits.UNZIPPED_BYTES:
            raise InputError(f"That upload unzips to more than {limits.UNZIPPED_BYTES / 1e9:g} GB. Send it in parts.")
        self._workspace.check_room(len(sizes) * INDEX_BYTES_A_PHOTO)
