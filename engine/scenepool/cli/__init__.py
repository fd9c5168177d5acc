"""The `scenepool` command. Each subcommand's module declares its options and calls the library."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence

from scenepool.cli import evaluate, explore, generative, index, label, prepare, search, serve, train_words
from scenepool.cli.output import tell
from scenepool.errors import InputError, ScenepoolError

COMMANDS = (label, explore, index, search, evaluate, generative, train_words, prepare, serve)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="scenepool", description="Name scenes, explain them and search for them.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        command.register(commands.add_parser)
    options = parser.parse_args(arguments)
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Names come in every script, whatever the locale of a pipe says.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return options.run(options)
    except ScenepoolError as error:
        tell(f"scenepool: {error}")
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        tell(f"scenepool: {error}")
        return 1
