"""`scenepool explore`"""

import argparse
from collections.abc import Iterator, Sequence

from scenepool.analysis import Analysis
from scenepool.cli import choices
from scenepool.cli.output import AddParser, Layout, add_format_options, aligned, with_progress, write_results
from scenepool.engine import Engine
from scenepool.exploration import ABLATIONS, Exploration


def register(add_parser: AddParser) -> None:
    parser = add_parser("explore", help="list the pooled objects, and the scenes' scores at each WordNet level")
    choices.add_photos_and_names(parser)
    choices.add_method(parser)
    choices.add_pooling(parser)
    add_format_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    engine, names, method, pooling = Engine(), choices.names(options), choices.method(options), choices.pooling(options)
    results = (
        engine.explore(photo, names, top=options.top, method=method, pooling=pooling)
        if isinstance(photo, Analysis)
        else photo
        for photo in engine.analyse_all(options.paths)
    )
    return write_results(with_progress(results, "Exploring"), LAYOUT, options)


def _rows(found: Exploration) -> Iterator[Sequence[object]]:
    for level in found.levels:
        for place, scene in enumerate(found.scenes):
            yield [found.path, level.level, scene.name, *(getattr(level, kind).scores[place] for kind in ABLATIONS)]


def _lines(found: Exploration) -> Iterator[str]:
    yield found.path
    yield "  Most prominent: " + ", ".join(f"{item.name} {item.probability:.0%}" for item in found.prominent)
    for box in found.boxes:
        yield f"  {box.name} is seen in {box.box}"
    for scene in found.scenes:
        closest = ", ".join(item.name for item in found.closest[scene.name][:6])
        yield f"  Closest to {scene.name} ({scene.score:.3f}): {closest}"
    yield "  The winner by level:"
    yield from aligned(
        ["level", *ABLATIONS.values(), "objects seen"],
        [
            [level.level, *(getattr(level, kind).winner or "-" for kind in ABLATIONS), ", ".join(level.examples)]
            for level in found.levels
        ],
    )
    yield ""


LAYOUT = Layout(["path", "level", "scene", *ABLATIONS], _rows, _lines)
