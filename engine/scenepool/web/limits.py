"""What visitors may use of the server. docs/hosting.md lists the same figures."""

import threading

from scenepool.engine import Engine
from scenepool.errors import InputError
from scenepool.names import parse_names

UPLOAD_BYTES = 1_000_000_000
REQUEST_BYTES = 8_000_000
UNZIPPED_BYTES = 4_000_000_000
DISK_BYTES = 10_000_000_000
PHOTOS = 2_000
KEPT_SECONDS = 3600
VISITORS = 500
QUEUED = 200
AT_ONCE = 6
# Fewer than AT_ONCE, so that long jobs never hold every place.
LONG_JOBS = 2
MANY_NAMES = 100

DISK_FULL = "The server has no room for this now. Try again later."
_long_lists = threading.Semaphore(LONG_JOBS)


def encoded_names(engine: Engine, text: str | None) -> tuple[str, ...]:
    """A visitor's names, with their vectors made ready."""
    names = parse_names(text or "")
    if len(names) > MANY_NAMES:
        if not _long_lists.acquire(timeout=1):
            raise InputError(
                f"The server is busy with other long lists. Try later, or give {MANY_NAMES} names at most."
            )
        try:
            engine.vocabulary(names)
        finally:
            _long_lists.release()
    return names
