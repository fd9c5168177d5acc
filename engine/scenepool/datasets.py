"""Photos with their true scenes: a folder for each scene, or a label list as Places and SUN distribute them."""

import csv
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from scenepool.errors import InputError
from scenepool.names import name_key, parse_names, read_names, read_text
from scenepool.sources import Source, find_photos

Hierarchy = dict[str, tuple[str, ...]]
"""For a scene's key, its groups from the widest down."""
_NUMBERED = re.compile(r"(.+?)[\s,]+(\d+)")


@dataclass(frozen=True)
class Dataset:
    scenes: tuple[str, ...]
    sources: tuple[Source, ...]
    truths: tuple[int, ...]
    """Each photo's place in `scenes`."""


def read_dataset(
    folder: str | os.PathLike, scenes_file: str | os.PathLike | None = None, labels: str | os.PathLike | None = None
) -> Dataset:
    """`scenes_file` may name more scenes than have photos. It is needed if `labels` gives scenes by number."""
    if not Path(folder).exists():
        raise InputError(f"There is no folder {folder}.")
    photos = list(_by_folder(folder) if labels is None else _by_list(Path(folder), labels, scenes_file))
    if not photos:
        raise InputError(f"No photos were found in {labels or folder}.")
    seen = parse_names(name for _, name in photos)
    scenes = seen if scenes_file is None else read_names(scenes_file)
    places = {name_key(name): place for place, name in enumerate(scenes)}
    if unlisted := [name for name in seen if name_key(name) not in places]:
        raise InputError(f"There are photos of “{unlisted[0]}”, but {scenes_file} does not name it.")
    if len(scenes) < 2:
        raise InputError(f"{folder} holds one scene only. Give a folder with a subfolder for each of two or more.")
    return Dataset(scenes, tuple(source for source, _ in photos), tuple(places[name_key(name)] for _, name in photos))


def _by_folder(folder: str | os.PathLike) -> Iterator[tuple[Source, str]]:
    sources = list(find_photos([folder]))
    folders = [PurePosixPath(source.key).parts[:-1] for source in sources]
    # A zip often wraps everything in one more folder.
    while folders and all(len(parts) > 1 and parts[0] == folders[0][0] and len(parts[0]) > 1 for parts in folders):
        folders = [parts[1:] for parts in folders]
    return ((source, _scene_of(parts, source.path)) for source, parts in zip(sources, folders, strict=True))


def _by_list(folder: Path, labels: str | os.PathLike, scenes: str | os.PathLike | None) -> Iterator[tuple[Source, str]]:
    numbered = None if scenes is None else _numbered_names(scenes)
    for line in filter(None, map(str.strip, read_text(labels).splitlines())):
        match = _NUMBERED.fullmatch(line)
        path = PurePosixPath((match[1] if match else line).replace("\\", "/").lstrip("/"))
        if match and numbered is not None:
            if int(match[2]) not in numbered:
                raise InputError(f"{labels} uses scene number {match[2]}, which {scenes} does not have.")
            name = numbered[int(match[2])]
        elif match and len(path.parts) < 3:
            raise InputError(f"{labels} gives scenes by number. Give the list of their names too (--scenes-file).")
        else:
            name = _scene_of(path.parts[:-1], line)
        yield from ((source, name) for source in find_photos([folder / path]))


def _numbered_names(path: str | os.PathLike) -> dict[int, str]:
    lines = [line.strip() for line in read_text(path).splitlines() if line.strip()]
    matches = [match for line in lines if line.startswith("/") and (match := _NUMBERED.fullmatch(line))]
    return {int(match[2]): _name(match[1]) for match in matches} or dict(enumerate(read_names(path)))


def _scene_of(folders: tuple[str, ...], photo: str) -> str:
    if not folders:
        raise InputError(f"{photo} is not in a folder named for its scene. Move it into one, or out of the way.")
    # SUN and Places file "outdoor church" under c/church/outdoor. Anyone else's subfolders are within one scene.
    filed = len(folders) > 1 and len(folders[0]) == 1 and folders[1].startswith(folders[0])
    return _name("/" + "/".join(folders) if filed else folders[0].removesuffix(".zip").replace("_", " "))


def _name(text: str) -> str:
    if not (names := parse_names([text])):
        raise InputError(f"“{text}” cannot be used as the name of a scene.")
    return names[0]


def read_hierarchy(path: str | os.PathLike) -> Hierarchy:
    """A CSV whose rows are a scene and then its groups from the widest down. A header does no harm."""
    lines = [line for line in read_text(path).splitlines() if line.strip(",; \t") and not line.startswith("sep=")]
    delimiter = max(",;\t", key=lines[0].count) if lines else ","
    rows = [[cell.strip() for cell in row if cell.strip()] for row in csv.reader(lines, delimiter=delimiter)]
    if len({len(row) for row in rows}) != 1 or len(rows[0]) < 2:
        raise InputError(f"Each row of {path} needs a scene and the same number of groups.")
    return {name_key(_name(scene)): tuple(map(name_key, groups)) for scene, *groups in rows}
