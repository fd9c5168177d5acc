"""CSV in which users' text stays text."""

import csv
from collections.abc import Callable, Iterable
from typing import TextIO

from scenepool.results import Hit

HIT_COLUMNS = ("query", "path", "score", "boxes")


def _as_text(cell: object) -> object:
    # Spreadsheets run a cell that starts with one of these as a formula.
    if isinstance(cell, str) and (cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))):
        return "'" + cell
    return round(cell, 4) if isinstance(cell, float) else cell


def row_writer(file: TextIO) -> Callable[[Iterable[object]], None]:
    # Quoted, because where the list separator is a semicolon a bare "a;=1" would split into a formula.
    writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)

    def write(cells: Iterable[object]) -> None:
        writer.writerow(map(_as_text, cells))

    return write


def boxes_text(hit: Hit) -> str:
    return "; ".join(f"{box.name} ({', '.join(f'{edge:.2f}' for edge in box.box)})" for box in hit.boxes)


def hit_row(hit: Hit) -> list[object]:
    return [hit.query, hit.path, hit.score, boxes_text(hit)]
