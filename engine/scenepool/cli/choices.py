"""Options that several subcommands share, and the library's values for them."""

import argparse
from dataclasses import fields

from scenepool.cli.output import positive
from scenepool.errors import InputError
from scenepool.grid import EVERYWHERE
from scenepool.names import read_names
from scenepool.paper.method import Paper
from scenepool.pooling import Pooling


def add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a photo, a folder or a zip")


def add_photos_and_names(parser: argparse.ArgumentParser) -> None:
    add_paths(parser)
    given = parser.add_mutually_exclusive_group()
    given.add_argument("--scenes", metavar='"A, B"', help="the names to choose from (default: the built-in scenes)")
    given.add_argument("--scenes-file", metavar="FILE", help="a text or CSV file of names")
    parser.add_argument("--top", type=positive, default=5, metavar="K", help="scenes to show (default: 5)")


def names(options: argparse.Namespace) -> str | tuple[str, ...] | None:
    return options.scenes if options.scenes_file is None else read_names(options.scenes_file)


def add_objects_only(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--objects-only", action="store_true", help="score by the objects, without the remainder")


def add_method(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("method").add_argument
    add("--method", choices=["default", "paper"], help="paper is Kordumova et al. (2016) as published")
    add("--words", metavar="FILE|NAME", help="paper: word vectors that gensim reads or downloads")
    add("--encoding", choices=["fisher", "mean"], help="paper: how words make a name (default: fisher)")
    add("--sentences", metavar="MODEL", help="paper: a sentence-transformers model in place of word vectors")


def method(options: argparse.Namespace) -> str | Paper:
    given = {field.name: value for field in fields(Paper) if (value := getattr(options, field.name)) is not None}
    if given and options.method == "default":
        raise InputError(f"--{next(iter(given))} belongs to --method paper.")
    return Paper(**given) if given else options.method or "default"


def add_pooling(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("pooling", "These combine. Any of them scores by the objects alone.").add_argument
    add("--prominent", type=positive, metavar="M", help="the photo's M most probable objects (default: 100)")
    add("--least-probability", type=float, metavar="P", help="the objects more probable than P")
    add("--closest", type=positive, metavar="M", help="each scene's M most similar objects")
    add("--least-similarity", type=float, metavar="S", help="the objects more similar to a scene than S")
    add("--levels", metavar="6-7", help="WordNet levels: one, a range (1-7 from the top, 8- from the bottom) or a list")
    add("--without", action="append", default=[], metavar="OBJECT", help="switch off an object; may be repeated")
    add("--boxes", choices=["max", "average"], help="pool over EdgeBoxes in place of the whole photo")
    add("--cells", default=EVERYWHERE, metavar="left,top-right", help="only the EdgeBoxes centred in these cells")
    add("--merge", action="store_true", help="add the boxes' confident objects to the whole photo's")
    add("--crops", action="store_true", help="run the networks on a real crop of each box (slow)")


def pooling(options: argparse.Namespace) -> Pooling:
    return Pooling(**{field.name: getattr(options, field.name) for field in fields(Pooling)})
