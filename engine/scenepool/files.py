"""Write a file so that it is either whole or as it was."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scenepool.errors import InputError


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to, which becomes the target if all goes well. Enter it early: a bad target fails at once."""
    if target.is_dir():
        raise InputError(f"{target} is a folder. Give the name of a file.")
    try:
        scratch = tempfile.TemporaryDirectory(dir=target.absolute().parent, prefix=".writing-")
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror}.") from error
    with scratch as folder:
        yield Path(folder, target.name)
        Path(folder, target.name).replace(target)
