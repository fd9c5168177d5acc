"""Read scene names as people type and save them."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import chardet

from scenepool.errors import InputError

MAX_NAMES = 5_000
MAX_NAME_LENGTH = 200
MAX_TEXT_BYTES = 16_000_000

# What Notepad and Excel save. Left to choose among all it knows, chardet takes short lists for Mac or DOS text.
# With the Central European and Baltic code pages it would misread Western words such as "forêt".
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp874", "gb18030", "big5", "cp932", "cp949"),
)
_SEPARATORS = ",;\t，、；､﹐﹑،؛"
_PIECE = re.compile(f"[^{_SEPARATORS}]+")
# The csv module takes one delimiter, where a saved list may mix them.
_CELL = re.compile(f' *+"((?:[^"]|"")*+)" *+(?![^{_SEPARATORS}])|([^{_SEPARATORS}]+)')
# Chinese and Japanese lists are numbered with the same mark that separates names.
_IDEOGRAPHIC_NUMBER = re.compile(r"^\s*+\d{1,4}、")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*+m")
_CODE_FENCE = re.compile(r"```\w*")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u2060\ufeff\ud800-\udfff]")
_MARKER = re.compile(
    r"""^(?:
        [•◦▪▫■□●○‣⁃∙·・►▶➢→✓✔☐☑※\uf0a7\uf0b7①-⑳]  # bullets, with Word's private-use ones
      | [-–—*+>](?!\d)
      | \[[ xX]\]
      | [(（]?\d{1,4}[)）]
      | \d{1,4}[.．:：](?!\d)
      | \d{1,4}\ [-–—]\s
      | \(?[a-zA-Z]\)\s
    )""",
    re.VERBOSE,
)
_QUOTES = '"“”„«»「」『』`'
_APOSTROPHES = "'‘’‚"
_LIST_FILE_ENTRY = re.compile(r"/[a-zA-Z0-9]/(.+?)(?: \d+)?")
_HEADER = re.compile(r"(?:(?:scene|place|class|category) ?)?(?:names?|labels?)|scenes?|categor(?:y|ies)|class(?:es)?")
_HEADER_ROWS = 4
# Excel's separator hint, and comments.
_NOT_DATA = re.compile(r'"?sep=.?"?[,;\t]*$|#(?!\S)', re.IGNORECASE)


def name_key(name: str) -> str:
    """The form in which a name is encoded and compared."""
    return " ".join(unicodedata.normalize("NFKC", name).lower().replace("_", " ").split())


def parse_names(names: str | Iterable[str]) -> tuple[str, ...]:
    """Return the distinct names in a text, or in an iterable of one name each, in order and in their own case."""
    if isinstance(names, str):
        names = (piece for line in _lines(names) for piece in _PIECE.findall(line))
    distinct: dict[str, str] = {}
    for name in filter(None, map(_clean, names)):
        distinct.setdefault(name_key(name), name)
        if len(distinct) > MAX_NAMES:
            raise InputError(f"There are more than {MAX_NAMES:,} names. Use a shorter list.")
    return tuple(distinct.values())


def read_names(path: str | os.PathLike) -> tuple[str, ...]:
    """Return the names in a text file or a one-column CSV."""
    lines = [line for line in _lines(read_text(path)) if line and not _NOT_DATA.match(line)]
    rows = [(line, cells) for line in lines if (cells := _cells(line))]
    spreadsheet = Path(path).suffix.lower() in (".csv", ".tsv")
    if _is_table(rows, spreadsheet):
        raise InputError(
            f"{path} is a table with several columns. Save the column of names on its own, one name to a line."
        )
    table = [cells for _, cells in rows]
    # A spreadsheet may have a title above its header.
    top = table[: _HEADER_ROWS if spreadsheet else 1]
    start = next((row for row, cells in enumerate(top, 1) if len(cells) == 1 and _is_header(cells[0])), 0)
    if spreadsheet and start:
        # The header shows that there is one column. Where Excel separates by semicolons, it leaves commas unquoted.
        names = parse_names(", ".join(cells) for cells in table[start:])
    else:
        names = parse_names(cell for cells in table[start:] for cell in cells)
    if not names:
        raise InputError(f"{path} has no names in it. Write one name to a line.")
    return names


def read_text(path: str | os.PathLike) -> str:
    """Return a text file's content, in whichever encoding Notepad or Excel saved it."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Give the path of a text file.") from error
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"{path} is larger than {MAX_TEXT_BYTES // 10**6} MB. Use a shorter list.")
    not_text = f"{path} is not plain text in a known encoding. Save it as UTF-8 text or CSV."
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=MAX_TEXT_BYTES)["encoding"]
    if encoding is None:
        raise InputError(not_text)
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        raise InputError(not_text) from error


def _lines(text: str) -> list[str]:
    text = text.strip()
    # A list pasted from Python or JSON.
    if re.match(r"""\[\s*+["']""", text) and text.endswith("]"):
        text = text[1:-1]
    lines = (_IDEOGRAPHIC_NUMBER.sub("", line).strip() for line in _COLOUR_CODE.sub("", text).splitlines())
    return [line for line in lines if not _CODE_FENCE.fullmatch(line)]


def _cells(line: str) -> list[str]:
    """The filled cells of a line. As in CSV, double quotes protect separators."""
    cells = (quoted.replace('""', '"') or plain for quoted, plain in _CELL.findall(line))
    return [cell for cell in cells if _clean(cell)]


def _is_header(cell: str) -> bool:
    return bool(_HEADER.fullmatch(name_key(_clean(cell)).rstrip(":")))


def _is_table(rows: list[tuple[str, list[str]]], spreadsheet: bool) -> bool:
    """Tell columns from names that were typed several to a line."""
    wide = [(line, cells) for line, cells in rows if len(cells) > 1]
    if len(wide) < 2 or len(wide) * 2 <= len(rows):
        return False
    if spreadsheet or any(map(_is_header, wide[0][1])):
        return True
    # Programs write rows of one width, with ASCII separators and no space after them.
    return len({len(cells) for _, cells in wide}) == 1 and all(re.search(r"[,;\t]\S", line) for line, _ in wide)


def _clean(raw: str) -> str:
    """One name without its decoration, or "" if it is nothing else."""
    name = " ".join(_INVISIBLE.sub("", raw).split())
    # Decoration does not count towards the limit, but a huge name is refused without being peeled.
    if len(name) <= 2 * MAX_NAME_LENGTH:
        while (peeled := _peel(name)) != name:
            name = peeled
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(
            f"The name “{name[:30]}…” is longer than {MAX_NAME_LENGTH} characters. "
            "Shorten it, or put commas between the names."
        )
    # Emoji are names; rules and stray punctuation are not.
    return name if any(char.isalnum() or unicodedata.category(char) == "So" for char in name) else ""


def _peel(name: str) -> str:
    """Remove one layer of bullets, numbering, quotes or list-file syntax."""
    if entry := _LIST_FILE_ENTRY.fullmatch(name):
        # The path runs from place to qualifier, and English puts the qualifier first.
        return " ".join(" ".join(reversed(entry[1].split("/"))).replace("_", " ").split())
    if name.startswith("**") and name.endswith("**"):  # Markdown's bold.
        return name[2:-2].strip()
    return _unquote(_MARKER.sub("", name).strip()).strip()


def _unquote(name: str) -> str:
    if len(name) > 1 and name[0] in _APOSTROPHES and name[-1] in _APOSTROPHES:
        return name[1:-1]
    if len(name) > 1 and name[0] in _QUOTES and name[-1] in _QUOTES:
        return name[1:-1]
    # A lone quote is what splitting leaves of a quoted list. A pair within a name belongs to it.
    return name.strip(_QUOTES) if sum(map(name.count, _QUOTES)) == 1 else name
