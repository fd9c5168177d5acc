"""`scenepool train-words`"""

import argparse
from pathlib import Path

from tqdm import tqdm

from scenepool.cli.output import AddParser, positive, tell
from scenepool.paper.words import train_words


def register(add_parser: AddParser) -> None:
    parser = add_parser("train-words", help="train the paper's skip-gram word vectors on captions or tags")
    parser.add_argument("text", type=Path, metavar="TEXT", help="UTF-8, one caption a line; may be .gz or .bz2")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.bin")
    parser.add_argument("--epochs", type=positive, default=5, metavar="N", help="default: 5")
    parser.add_argument("--least-count", type=positive, default=5, metavar="N", help="skip rarer words (default: 5)")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    with tqdm(desc="Training", total=options.epochs, unit=" epochs", disable=None, leave=False) as bar:
        count = train_words(options.text, options.out, options.epochs, options.least_count, bar.update)
    tell(f"Saved {count:,} words. Use them with --words {options.out}")
    return 0
