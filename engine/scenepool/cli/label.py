"""`scenepool label`"""

import argparse
from collections.abc import Iterator, Sequence

from scenepool.cli import choices
from scenepool.cli.output import AddParser, Layout, add_format_options, with_progress, write_results
from scenepool.engine import Engine
from scenepool.results import Prediction, Scene


def register(add_parser: AddParser) -> None:
    parser = add_parser("label", help="name the scene in photos, and show the objects behind the answer")
    choices.add_photos_and_names(parser)
    choices.add_objects_only(parser)
    choices.add_method(parser)
    choices.add_pooling(parser)
    add_format_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    results = Engine().label_all(
        options.paths,
        choices.names(options),
        top=options.top,
        objects_only=options.objects_only,
        method=choices.method(options),
        pooling=choices.pooling(options),
    )
    return write_results(with_progress(results, "Labelling"), LAYOUT, options)


def _because(scene: Scene, count: int) -> str:
    return ", ".join(f"{item.name} {item.contribution:+.3f}" for item in scene.objects[:count])


def _rows(prediction: Prediction) -> Iterator[Sequence[object]]:
    suggestion = prediction.suggestion.name if prediction.suggestion else ""
    for rank, scene in enumerate(prediction.scenes, 1):
        terms = [scene.fit, scene.score, _because(scene, len(scene.objects)), scene.other_objects, scene.remainder]
        yield [prediction.path, rank, scene.name, " > ".join(scene.group), *terms, prediction.none_fits, suggestion]


def _titled(scene: Scene) -> str:
    return f"{scene.name} ({' > '.join(scene.group)})" if scene.group else scene.name


def _lines(prediction: Prediction) -> Iterator[str]:
    yield prediction.path
    if not any(scene.objects for scene in prediction.scenes):
        yield from ("  No object is left to pool.", "")
        return
    if prediction.none_fits:
        instead = f" It looks like: {_titled(prediction.suggestion)}." if prediction.suggestion else ""
        yield f"  None of these names fits.{instead}"
    width = max(len(_titled(scene)) for scene in prediction.scenes)
    yield f"   fit  {'scene':{width}}   score  remainder  strongest objects"
    for scene in prediction.scenes:
        terms = f"{scene.score:6.3f}  {scene.remainder:+9.3f}  {_because(scene, 3)}"
        yield f"  {scene.fit:4.0%}  {_titled(scene):{width}}  {terms}"
    if prediction.objects_alone != prediction.scenes[0].name:
        yield f"  The objects alone would have chosen {prediction.objects_alone}."
    yield ""


LAYOUT = Layout(
    [
        "path",
        "rank",
        "scene",
        "group",
        "fit",
        "score",
        "objects",
        "other_objects",
        "remainder",
        "none_fits",
        "suggestion",
    ],
    _rows,
    _lines,
)
