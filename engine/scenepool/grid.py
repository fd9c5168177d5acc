"""The 3x3 grid that positions are given in. Cells are numbered 0 to 8, row by row from the top left."""

import re
from collections.abc import Iterable
from itertools import product

import numpy as np

from scenepool.arrays import Array
from scenepool.errors import InputError
from scenepool.names import name_key

Cells = frozenset[int]
EVERYWHERE: Cells = frozenset(range(9))

_COLUMNS = {"left": frozenset({0, 3, 6}), "centre": frozenset({1, 4, 7}), "right": frozenset({2, 5, 8})}
_ROWS = {"top": frozenset({0, 1, 2}), "middle": frozenset({3, 4, 5}), "bottom": frozenset({6, 7, 8})}
PLACES: dict[str, Cells] = {
    **_COLUMNS,
    **_ROWS,
    **{f"{row}-{column}": _ROWS[row] & _COLUMNS[column] for row, column in product(_ROWS, _COLUMNS)},
}

_HALFWAY = ("centre", "center", "middle", "mid")
_COLUMN_WORDS = {"left": "left", "right": "right"} | dict.fromkeys(_HALFWAY, "centre")
_ROW_WORDS = {"top": "top", "upper": "top", "bottom": "bottom", "lower": "bottom"} | dict.fromkeys(_HALFWAY, "middle")
_LINE_PHRASES = {
    "left": "on the left",
    "centre": "in the centre",
    "right": "on the right",
    "top": "at the top",
    "middle": "in the middle row",
    "bottom": "at the bottom",
}


def _spellings() -> dict[str, Cells]:
    spellings = {"center": PLACES["centre"], "upper": PLACES["top"], "lower": PLACES["bottom"]} | _COLUMNS | _ROWS
    spellings |= {f"{word} row": _ROWS[row] for word, row in _ROW_WORDS.items()}
    spellings |= {f"{word} column": _COLUMNS[column] for word, column in _COLUMN_WORDS.items()}
    spellings |= {f"{exact} {word}": PLACES["middle-centre"] for exact, word in product(("dead", "exact"), _HALFWAY)}
    for row, column in product(_ROW_WORDS, _COLUMN_WORDS):
        cell = _ROWS[_ROW_WORDS[row]] & _COLUMNS[_COLUMN_WORDS[column]]
        spellings |= dict.fromkeys((f"{row} {column}", f"{column} {row}", row + column), cell)
    return spellings | {"anywhere": EVERYWHERE}


SPELLINGS = _spellings()
"""Every way to write a place, in lower case with spaces for hyphens."""


def parse_cells(text: str | Iterable[str] | Cells) -> Cells:
    """The cells of all the places in a list such as "left,top-right". A list of none is no restriction."""
    if isinstance(text, frozenset):
        return text or EVERYWHERE
    listed = name_key(text if isinstance(text, str) else ",".join(text))
    names = [name for piece in re.split("[,;]", listed) if (name := piece.strip())]
    return frozenset(cell for name in names for cell in _cells_named(name)) or EVERYWHERE


def _cells_named(name: str) -> Cells:
    cells = SPELLINGS.get(name_key(name.replace("-", " ")))
    if cells is None:
        raise InputError(f"“{name[:40]}” is not a place in the grid. Use {', '.join(PLACES)}.")
    return cells


def describe_cells(cells: Cells) -> str:
    """The cells in words that a query can hold, such as "on the left or at the top right"."""
    if cells == EVERYWHERE:
        return "anywhere"
    phrases = []
    unsaid = set(cells)
    # Whole columns and rows come first in PLACES, so single cells are named only when they are left over.
    for name, place in PLACES.items():
        if place <= cells and place & unsaid:
            phrases.append(_LINE_PHRASES.get(name, f"at the {name.replace('-', ' ')}"))
            unsaid -= place
    return " or ".join(phrases)


def cell_of(boxes: Array) -> Array:
    """The cell that holds each box's centre. Boxes are ... x 4: x0, y0, x1, y1 as fractions, with y down."""
    centres = (boxes[..., :2] + boxes[..., 2:]) / 2
    thirds = np.clip(centres * 3, 0, 2).astype(np.intp)
    return thirds[..., 1] * 3 + thirds[..., 0]
