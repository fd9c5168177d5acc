"""List the photos in files, folders and zips, with one entry for each file that cannot be read."""

import copy
import os
import stat
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from pathlib import Path, PurePosixPath

from PIL import Image

from scenepool.errors import InputError, PhotoError
from scenepool.photo import (
    HEAD_BYTES,
    RAW_SUFFIXES,
    PhotoLike,
    check_file,
    looks_like_photo,
    open_photo,
    why_unreadable,
)

Paths = str | os.PathLike | Iterable[str | os.PathLike]

# Files with these suffixes always get an entry, so that a broken or unsupported photo is reported.
_PHOTO_SUFFIXES = RAW_SUFFIXES.union(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".jxl", ".mpo"},
    {".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"},
)
# These are skipped unread. Any other suffix is judged by the file's first bytes.
_OTHER_SUFFIXES = frozenset().union(
    {".aae", ".csv", ".htm", ".html", ".ini", ".json", ".log", ".md", ".pdf", ".tsv", ".txt", ".xml", ".xmp"},
    {".avi", ".lrv", ".m4a", ".m4v", ".mkv", ".mov", ".mp3", ".mp4", ".mts", ".thm", ".wav", ".webm"},
    # Zips by content, whose pictures are not the user's photos.
    {".apk", ".docx", ".epub", ".jar", ".key", ".kmz", ".npz", ".numbers", ".odp", ".ods", ".odt", ".pages"},
    {".pptx", ".pt", ".pth", ".whl", ".xlsx"},
)
_SYSTEM_NAMES = frozenset(
    {"#recycle", "#snapshot", "$recycle.bin", "@eadir", "@recycle", "__macosx", "ehthumbs.db", "lost+found"}
    | {"recycler", "system volume information", "thumbs.db"}
)
_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800
_DAMAGED_ZIP = "The zip is truncated or damaged. Copy or download it again."
_ENCRYPTED_ZIP = "The zip is encrypted. Unpack it with its password first."


@dataclass(frozen=True)
class Source:
    """One photo, not yet read. It holds no open file, can be pickled, and any thread may open it at any time."""

    path: str
    """What the user is shown: the path as typed, then the path within the folder or zip."""
    key: str
    """The POSIX path within the folder or zip given, or the name of a single file."""
    stamp: str
    """Changes when the content does. Empty where the file could not be examined."""
    size: int
    """Uncompressed bytes."""
    _fetch: Callable[[], PhotoLike] = field(repr=False, compare=False)

    def open(self, side: int = 224) -> Image.Image:
        """Decode the photo as open_photo does, or raise PhotoError."""
        return open_photo(self._fetch(), side)


def find_photos(paths: Iterable[str | os.PathLike]) -> Iterator[Source]:
    """Yield the photos of each path in turn, sorted by name within each folder and zip."""
    for given in paths:
        typed = os.fspath(given)
        if typed and _is_folder(Path(typed)):
            yield from _walk(Path(typed), printable_name(typed))
        else:
            yield from _file(typed, printable_name(typed), printable_name(Path(typed).name), named=True)


def photos_in(paths: Paths) -> Iterator[Source]:
    """As `find_photos`, but finding none is an error, raised at once."""
    sources = find_photos([paths] if isinstance(paths, str | os.PathLike) else paths)
    if (first := next(sources, None)) is None:
        raise InputError("No photos were found there.")
    return chain([first], sources)


def _walk(root: Path, typed: str) -> Iterator[Source]:
    prefix = typed if typed.endswith(("/", os.sep)) else typed + os.sep
    # Each real folder is entered once, and a link never leads up out of the root.
    seen = set(root.resolve().parents)
    pending = [root]
    while pending:
        path = pending.pop()
        key = printable_name(path.relative_to(root).as_posix())
        shown = typed if path == root else prefix + key.replace("/", os.sep)
        if not _is_folder(path):
            yield from _file(str(path), shown, key, named=False)
        elif (real := path.resolve()) not in seen:
            seen.add(real)
            try:
                children = [child for child in path.iterdir() if not _is_system(child.name)]
            except OSError as error:
                yield _refused(shown, key, why_unreadable(error))
            else:
                pending += sorted(children, key=lambda child: child.name, reverse=True)


def _file(location: str, shown: str, key: str, *, named: bool) -> Iterator[Source]:
    """The entries for one file. One that the user named is never skipped."""
    suffix = _suffix(key)
    if not named and suffix in _OTHER_SUFFIXES:
        return
    expected = named or suffix in _PHOTO_SUFFIXES or suffix == ".zip"
    try:
        status = os.stat(location)  # noqa: PTH116 (Path would read "" as the current folder)
        path = Path(location).absolute()
        head = b""
        if stat.S_ISREG(status.st_mode) and (named or suffix not in _PHOTO_SUFFIXES):
            with path.open("rb") as file:
                head = file.read(HEAD_BYTES)
    except (OSError, ValueError) as error:
        # What may not be examined could be a photo or a whole folder of them; a dead link is nothing.
        if expected or isinstance(error, PermissionError):
            yield _refused(shown, key, why_unreadable(error))
        return
    if head.startswith(_ZIP_SIGNATURES) or (suffix == ".zip" and head and not looks_like_photo(head)):
        yield from _zip(path, shown, key, key_prefix="" if named else f"{key}/")
    elif expected or looks_like_photo(head):
        yield Source(shown, key, f"{status.st_size}-{status.st_mtime_ns}", status.st_size, partial(Path, path))


def _zip(path: Path, shown: str, key: str, key_prefix: str) -> Iterator[Source]:
    archive = _Archive(path)
    try:
        members = [(name, member) for name, member in archive.members() if _is_candidate(name)]
    except Exception:  # zipfile raises many kinds of error on a bad directory.
        yield _refused(shown, key, _DAMAGED_ZIP)
        return
    if members and all(member.flag_bits & _ENCRYPTED_FLAG for _, member in members):
        yield _refused(shown, key, _ENCRYPTED_ZIP)
        return
    for name, member in members:
        if _suffix(name) in _PHOTO_SUFFIXES or archive.may_be_photo(member):
            stamp = f"{member.file_size}-{member.CRC:08x}"
            yield Source(f"{shown}/{name}", key_prefix + name, stamp, member.file_size, partial(archive.photo, member))


class _Archive:
    """A zip whose directory is parsed once, and whose file is open only during a read."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __reduce__(self) -> tuple:
        return _Archive, (self._path,)  # Another process parses the directory for itself.

    @cached_property
    def _directory(self) -> zipfile.ZipFile:
        with self._path.open("rb") as file:
            return zipfile.ZipFile(file)

    def members(self) -> list[tuple[str, zipfile.ZipInfo]]:
        """Its files with their names, in the order that the unpacked folder would give."""
        named = ((_member_name(member), member) for member in self._directory.infolist())
        files = ((PurePosixPath(name.lstrip("/")), member) for name, member in named if not name.endswith("/"))
        return [(str(name), member) for name, member in sorted(files, key=lambda file: file[0].parts)]

    def may_be_photo(self, member: zipfile.ZipInfo) -> bool:
        try:
            return looks_like_photo(self._read(member, HEAD_BYTES))
        except PhotoError:
            return True  # Listed, so that the reason reaches the user.

    def photo(self, member: zipfile.ZipInfo) -> bytes:
        check_file(member.filename, member.file_size)
        return self._read(member, member.file_size)

    def _read(self, member: zipfile.ZipInfo, size: int) -> bytes:
        if member.flag_bits & _ENCRYPTED_FLAG:
            raise PhotoError(_ENCRYPTED_ZIP)
        # With the other methods zipfile inflates without bound, whatever size the member declares.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise PhotoError("The zip uses a compression method other than Deflate. Unpack it first.")
        try:
            with self._path.open("rb") as file:
                # A shallow copy shares the parsed directory but reads through this thread's own handle.
                reader = copy.copy(self._directory)
                reader.fp = file
                with reader.open(member) as content:
                    return content.read(size)
        except (FileNotFoundError, PermissionError) as error:
            raise PhotoError(why_unreadable(error)) from error
        except Exception as error:  # zipfile and zlib have many kinds between them.
            raise PhotoError(_DAMAGED_ZIP) from error


def _member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    if member.flag_bits & _UTF8_FLAG:
        return name
    # macOS and Linux write UTF-8 without the flag, which zipfile then reads as code page 437.
    try:
        return name.encode("cp437").decode("utf-8")
    except UnicodeError:
        return name


def _refused(shown: str, key: str, reason: str) -> Source:
    return Source(shown, key, "", 0, partial(_refuse, reason))


def _refuse(reason: str) -> PhotoLike:
    raise PhotoError(reason)


def _is_candidate(member_name: str) -> bool:
    suffix = _suffix(member_name)
    return suffix != ".zip" and suffix not in _OTHER_SUFFIXES and not any(map(_is_system, member_name.split("/")))


def _is_system(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises where permission is lacking)


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def printable_name(name: str) -> str:
    """Spell out the bytes of a file name that is not valid Unicode, which could not be printed or stored."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")
