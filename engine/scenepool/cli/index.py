"""`scenepool index`"""

import argparse

from scenepool.cli.output import AddParser, progress, tell, tell_failures
from scenepool.search.collection import Collection


def register(add_parser: AddParser) -> None:
    parser = add_parser("index", help="make a folder of photos searchable, or catch up with its changes")
    parser.add_argument("folder", metavar="FOLDER", help="a folder or a zip")
    parser.add_argument("--index", required=True, metavar="DIR", help="where the index is kept")
    parser.add_argument("--prune", action="store_true", help="also forget photos whose folder is empty or missing")
    parser.add_argument("--ray", metavar="ADDRESS", help="analyse on this Ray cluster, which must see the same paths")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    collection = Collection(options.index)
    report = collection.update(options.folder, prune=options.prune, ray=options.ray, progress=progress("Indexing"))
    status = tell_failures(report.failures)
    tell(
        f"{len(collection)} photos in the index: {report.added} added ({report.analysed} analysed), "
        f"{report.unchanged} unchanged, {report.removed} removed, {len(report.failures)} unreadable."
    )
    if report.unreachable:
        tell(
            f"{report.unreachable} photos were not found but are kept, as their folder is empty or out of reach. "
            "If they are gone for good, run again with --prune."
        )
    return status
