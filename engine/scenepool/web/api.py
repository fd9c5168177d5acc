"""The public web API: /label and /search. Their rows are those of `--json`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from scenepool.errors import InputError, ScenepoolError
from scenepool.search.collection import Collection
from scenepool.web.controls import NEW_PHOTO
from scenepool.web.limits import encoded_names
from scenepool.web.search_tab import without_server_path
from scenepool.web.workspace import Workspace

MOST_HITS = 200


@contextmanager
def _errors_for_the_client() -> Iterator[None]:
    try:
        yield
    except ScenepoolError as error:
        # Gradio shows an error's text as markup.
        raise gr.Error(escape(str(error), quote=False), print_exception=False) from error


def add_endpoints(collection: Collection, workspace: Workspace) -> None:
    def label(photo: str | None, scenes: str | None = "") -> dict[str, Any]:
        """Name the scene in a photo. Leave `scenes` empty for the built-in names."""
        with _errors_for_the_client(), workspace.consuming([photo]):
            if not photo:
                raise InputError("Upload a photo. A URL or a path on the server is not opened.")
            prediction = collection.engine.label(photo, encoded_names(collection.engine, scenes))
            return asdict(replace(prediction, path=Path(photo).name))

    def search(query: str | None) -> list[dict[str, Any]]:
        """Search the served collection, as in "beach with a person on the right"."""
        with _errors_for_the_client():
            return [asdict(without_server_path(hit)) for hit in collection.search(query or "", top=MOST_HITS)]

    with gr.Row(visible=False):
        photo, text, rows, never = gr.File(), gr.Textbox(""), gr.JSON(), gr.Button()
    never.click(label, [photo, text], rows, api_name="label", **NEW_PHOTO)
    never.click(search, text, rows, api_name="search")
