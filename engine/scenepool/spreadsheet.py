"""CSV in which users' text stays text."""

import csv
from collections.abc import Callable, Iterable
from typing import TextIO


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
