"""`scenepool generative train` and `scenepool generative predict`"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from scenepool.cli import choices
from scenepool.cli.output import (
    AddParser,
    Layout,
    add_format_options,
    aligned,
    progress,
    tell,
    tell_failures,
    with_progress,
    write_results,
)
from scenepool.files import replacing

if TYPE_CHECKING:  # It brings OpenCV, which the other subcommands should not wait for.
    from scenepool.generative import Posterior


def register(add_parser: AddParser) -> None:
    parser = add_parser("generative", help="train or run the generative scene model of Li and Guo")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    training = commands.add_parser("train", help="learn scenes from a folder with a subfolder for each")
    training.add_argument("folder", metavar="FOLDER")
    training.add_argument("--out", type=Path, required=True, metavar="FILE")
    training.add_argument("--features", choices=["deep", "classic"], default="deep", help="classic uses no network")
    training.add_argument("--seed", type=lambda text: int(text) % 2**32, default=0, metavar="N")
    training.set_defaults(run=run_training)
    predicting = commands.add_parser("predict", help="say which of a model's scenes each photo shows")
    choices.add_paths(predicting)
    predicting.add_argument("--model", default="labelme8", metavar="FILE", help="or labelme8 (default) or ten-scenes")
    add_format_options(predicting)
    predicting.set_defaults(run=run_prediction)


def run_training(options: argparse.Namespace) -> int:
    from scenepool.generative import save_model, train

    with replacing(options.out) as unfinished:
        model, failures = train(
            options.folder, features=options.features, seed=options.seed, progress=progress("Training")
        )
        save_model(model, unfinished)
    trace = model.traces.mean(axis=0)
    tell("Log likelihood a word, every fifth sweep: " + " ".join(f"{value:.3f}" for value in (trace[0], *trace[4::5])))
    tell(f"Saved {options.out}. It knows: {', '.join(model.scenes)}.")
    return tell_failures(failures)


def run_prediction(options: argparse.Namespace) -> int:
    from scenepool.generative import load_model

    layout = Layout(["path", "scene", "probability", "votes", "unfamiliar"], _rows, _lines)
    results = load_model(options.model).predict_all(options.paths)
    return write_results(with_progress(results, "Predicting"), layout, options)


def _rows(posterior: "Posterior") -> Iterator[list[object]]:
    return ([posterior.path, *vars(scene).values(), posterior.unfamiliar] for scene in posterior.scenes)


def _lines(posterior: "Posterior") -> Iterator[str]:
    yield posterior.path
    if posterior.unfamiliar:
        yield f"  It looks like none of the model's scenes: {', '.join(sorted(s.name for s in posterior.scenes))}."
    rows = [[scene.name, f"{scene.probability:.0%}", scene.votes] for scene in posterior.scenes[:3]]
    yield from (*aligned(["scene", "probability", "votes"], rows), "")
