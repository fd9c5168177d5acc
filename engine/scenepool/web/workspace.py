"""The folder that holds what visitors bring. It is bounded, its uploads expire, and it goes with the server."""

import atexit
import os
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from scenepool.errors import InputError
from scenepool.locations import cache_folder
from scenepool.web import limits


class Workspace:
    def __init__(self) -> None:
        parent = cache_folder().resolve() / "visitors"
        parent.mkdir(exist_ok=True)
        with FileLock(parent / "starting.lock"):
            _clear_abandoned(parent)
            self.folder = Path(tempfile.mkdtemp(dir=parent))
            self._alive = FileLock(self.folder / "alive.lock", thread_local=False)
            self._alive.acquire()
        atexit.register(shutil.rmtree, self.folder, ignore_errors=True)
        # Gradio hands on only files that are in its own cache.
        self.gradio_cache = self.folder / "gradio"
        self._uploads = self.gradio_cache / "uploads"
        self._uploads.mkdir(parents=True)
        threading.Thread(target=self._keep_expiring, daemon=True).start()

    def room(self) -> int:
        """How many more bytes may be stored."""
        used = 0
        # Files and folders vanish meanwhile, which `os.walk` passes over and `Path.rglob` does not.
        for folder, _, names in os.walk(self.folder):
            for name in names:
                with suppress(FileNotFoundError):
                    used += Path(folder, name).stat().st_size
        return min(limits.DISK_BYTES - used, shutil.disk_usage(self.folder).free // 2)

    def check_room(self, size: int) -> None:
        if size > self.room():
            raise InputError(limits.DISK_FULL)

    def new_upload(self, name: str) -> Path:
        """A place that cannot be guessed, and that no other upload shares."""
        last = Path(name.replace("\\", "/").replace("\0", "")).name
        # File systems take 255 bytes. The end is kept for its suffix.
        short = last.encode(errors="replace")[-200:].decode(errors="ignore")
        return Path(tempfile.mkdtemp(secrets.token_hex(16), dir=self._uploads), short.lstrip(".") or "photo")

    def is_upload(self, path: object) -> bool:
        return isinstance(path, str) and Path(path).parent.parent == self._uploads and ".." not in Path(path).parts

    @contextmanager
    def consuming(self, paths: Iterable[str | None]) -> Iterator[None]:
        """Delete these uploads once they have been used."""
        try:
            yield
        finally:
            for path in filter(self.is_upload, paths):
                shutil.rmtree(Path(str(path)).parent, ignore_errors=True)
            # Gradio leaves an empty file for each upload, and they would slow every count of the room.
            for stray in self.gradio_cache.glob("tmp*"):
                with suppress(OSError):
                    stray.unlink()

    def expire(self) -> None:
        """Delete uploads that were never used."""
        for path in self._uploads.iterdir():
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - limits.KEPT_SECONDS:
                    shutil.rmtree(path)

    def _keep_expiring(self) -> None:
        while True:
            time.sleep(60)
            self.expire()


def _clear_abandoned(parent: Path) -> None:
    """A killed server leaves its folder behind, but not its lock."""
    for folder in filter(Path.is_dir, parent.iterdir()):
        with suppress(Timeout):
            FileLock(folder / "alive.lock").acquire(timeout=0).lock.release()
            shutil.rmtree(folder, ignore_errors=True)
