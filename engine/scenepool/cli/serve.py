"""`scenepool serve`"""

import argparse

from scenepool.cli.output import AddParser, positive


def register(add_parser: AddParser) -> None:
    parser = add_parser("serve", help="start the web app")
    parser.add_argument("--port", type=positive, metavar="N", help="default: the first free port from 7860")
    parser.add_argument("--host", metavar="ADDRESS", help="default: 127.0.0.1, this machine alone")
    parser.add_argument("--index", metavar="DIR", help="search this index in place of the example photos")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from scenepool.web.app import serve  # Gradio takes seconds to import.

    serve(options.port, options.index, options.host)
    return 0
