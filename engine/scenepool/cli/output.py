"""The three forms of output that the subcommands share: for people, CSV and JSON Lines."""

import argparse
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from tqdm import tqdm

from scenepool.parallel import Progress
from scenepool.results import Failure
from scenepool.spreadsheet import row_writer

Result = TypeVar("Result")
AddParser = Callable[..., argparse.ArgumentParser]
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Spell out control characters, with which a file name could rewrite the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def tell(message: str) -> None:
    tqdm.write(printable(message), file=sys.stderr)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def add_format_options(parser: argparse.ArgumentParser) -> None:
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="write JSON Lines")
    formats.add_argument("--csv", action="store_true", help="write CSV")


def with_progress(
    items: Iterable[Result], action: str, total: int | None = None, unit: str = "photos"
) -> Iterator[Result]:
    """A bar on standard error, if that is a terminal and the work takes over a second."""
    yield from tqdm(items, desc=action, total=total, unit=f" {unit}", delay=1, disable=None, leave=False)


def progress(action: str) -> Progress:
    return lambda items, total, unit: with_progress(items, action, total, unit)


def tell_failures(failures: Sequence[Failure]) -> int:
    """Returns the exit code."""
    for failure in failures:
        tell(f"{failure.path}: {failure.error}")
    return 1 if failures else 0


def aligned(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    table = [list(map(str, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return (("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in table)


@dataclass(frozen=True)
class Layout(Generic[Result]):
    columns: Sequence[str]
    rows: Callable[[Result], Iterable[Sequence[object]]]
    lines: Callable[[Result], Iterable[str]]


def write_results(results: Iterable[Result | Failure], layout: Layout[Result], options: Any) -> int:
    """Print each result as it comes. Returns the exit code: 1 if some file could not be read."""
    write_row = row_writer(sys.stdout)
    if options.csv:
        write_row([*layout.columns, "error"])
    status = 0
    for result in results:
        if options.json:
            print(json.dumps(result, default=vars, ensure_ascii=False), flush=True)
        if isinstance(result, Failure):
            status = tell_failures([result])
            if options.csv:
                write_row([*(result.path if column == "path" else "" for column in layout.columns), result.error])
        elif options.csv:
            for row in layout.rows(result):
                write_row([*row, ""])
        elif not options.json:
            tqdm.write("\n".join(map(printable, layout.lines(result))))
    return status
