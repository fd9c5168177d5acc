"""`scenepool evaluate`"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from statistics import mean, pstdev

from scenepool.cli import choices
from scenepool.cli.output import AddParser, Layout, add_format_options, aligned, progress, tell_failures, write_results
from scenepool.datasets import read_dataset, read_hierarchy
from scenepool.evaluation import Accuracy, Evaluation, evaluate


def register(add_parser: AddParser) -> None:
    parser = add_parser("evaluate", help="measure accuracy on photos whose scenes are known")
    add = parser.add_argument
    add("folder", metavar="FOLDER", help="a subfolder for each scene, or the folder that --labels starts from")
    add("--labels", metavar="FILE", help="a list of photos and their scenes, as Places and SUN give them")
    add("--scenes-file", metavar="FILE", help="all the names to choose from (default: those that have photos)")
    add("--hierarchy", metavar="CSV", help="rows of a scene and its groups, the widest first")
    add("--sweep", action="store_true", help="also vary the number of objects and the WordNet levels")
    add("--positions", action="store_true", help="also compare pooling over EdgeBoxes (slower)")
    choices.add_objects_only(parser)
    choices.add_method(parser)
    choices.add_pooling(parser)
    add_format_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    result = evaluate(
        read_dataset(options.folder, options.scenes_file, options.labels),
        method=choices.method(options),
        objects_only=options.objects_only,
        pooling=choices.pooling(options),
        hierarchy=None if options.hierarchy is None else read_hierarchy(options.hierarchy),
        sweep=options.sweep,
        positions=options.positions,
        progress=progress("Evaluating"),
    )
    write_results([result], LAYOUT, options)
    return tell_failures(result.failures)


def _tables(result: Evaluation) -> dict[str, dict[str, Accuracy]]:
    return {"scene": result.per_scene, **result.sweeps, "overall": {"all photos": result.overall}}


def _rows(result: Evaluation) -> Iterator[Sequence[object]]:
    for title, table in _tables(result).items():
        yield from ([title, name, each.photos, each.top1, each.top5] for name, each in table.items())
    yield from (["hierarchy", f"{each.groups} groups", each.photos, each.top1, ""] for each in result.hierarchy)
    yield from (["split", number, "", top1, ""] for number, top1 in enumerate(result.splits, 1))
    yield from (["confusion", f"{each.scene} > {each.taken_for}", each.photos, "", ""] for each in result.confusions)


def _lines(result: Evaluation) -> Iterator[str]:
    for title, table in _tables(result).items():
        rows = [[name, each.photos, f"{each.top1:.1%}", f"{each.top5:.1%}"] for name, each in table.items()]
        yield from (*aligned([title, "photos", "top-1", "top-5"], rows), "")
    if result.confusions:
        yield from (*aligned(["scene", "taken for", "photos"], map(astuple, result.confusions)), "")
    for level in result.hierarchy:
        yield f"  In the right one of {level.groups} groups: {level.top1:.1%} of {level.photos} photos"
    if splits := result.splits:
        yield f"  Top-1 on {len(splits)} random tenths of the scenes: {mean(splits):.1%} ± {pstdev(splits):.1%}"


LAYOUT = Layout(["table", "row", "photos", "top1", "top5"], _rows, _lines)
