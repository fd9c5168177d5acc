"""`scenepool prepare`"""

import argparse

from scenepool.cli.output import AddParser, tell
from scenepool.engine import Engine


def register(add_parser: AddParser) -> None:
    add_parser("prepare", help="download and prepare every network now, to work offline later").set_defaults(run=run)


def run(_: argparse.Namespace) -> int:
    Engine().warm_up()
    tell("Every network is ready.")
    return 0
