"""`scenepool search`"""

import argparse
from collections.abc import Iterator

from scenepool.cli import choices
from scenepool.cli.output import AddParser, Layout, add_format_options, positive, tell, write_results
from scenepool.errors import InputError
from scenepool.names import read_text
from scenepool.results import Hit
from scenepool.search.collection import Collection, top_and_bottom
from scenepool.search.parse import parse_query
from scenepool.spreadsheet import HIT_COLUMNS, boxes_text, hit_row

LAYOUT: Layout[Hit] = Layout(
    HIT_COLUMNS, lambda hit: [hit_row(hit)], lambda hit: [f"  {hit.score:4.0%}  {hit.path}  {boxes_text(hit)}".rstrip()]
)


def register(add_parser: AddParser) -> None:
    parser = add_parser("search", help='search an index, as in "beach with a person on the right"')
    parser.add_argument("queries", nargs="*", metavar="QUERY", help="one query in quotes, or several")
    parser.add_argument("--queries-file", metavar="FILE", help="a text file with one query a line")
    parser.add_argument("--index", required=True, metavar="DIR")
    parser.add_argument("--top", type=positive, metavar="N", help="at most this many photos a query")
    parser.add_argument("--all", action="store_true", help="rank every photo, not only those that match")
    parser.add_argument("--bottom", type=positive, metavar="N", help="also the last N photos of the ranking")
    choices.add_method(parser)
    add_format_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    lines = read_text(options.queries_file).splitlines() if options.queries_file is not None else []
    queries = [parse_query(text) for text in [*options.queries, *filter(str.strip, lines)]]
    if not queries:
        raise InputError('Give a query, such as "beach with a person on the right".')
    collection, method = Collection(options.index), choices.method(options)

    def hits() -> Iterator[Hit]:
        for query in queries:
            found = collection.search(
                query, top=None if options.bottom else options.top, everything=options.all, method=method
            )
            if options.bottom:
                found = sum(top_and_bottom(found, options.top or options.bottom, options.bottom), ())
            tell(f"{query.text} -> {query.describe()}")
            if not found:
                tell("  No photo matches. --all ranks every photo.")
            yield from found

    return write_results(hits(), LAYOUT, options)
