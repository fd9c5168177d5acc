"""Controls and settings that several tabs share."""

from typing import Any

import gradio as gr

from scenepool.grid import PLACES

METHODS = {"default": "Default", "paper": "Paper"}
# Every listener would otherwise be listed as an API endpoint.
INTERNAL: dict[str, Any] = {"api_visibility": "private"}
# For controls that answer as they are moved: no spinner, and only the latest value is worked on.
LIVE: dict[str, Any] = INTERNAL | {"show_progress": "hidden", "trigger_mode": "always_last"}


# Decoding a large photo takes much memory, so the listeners that do it share one limit.
NEW_PHOTO: dict[str, Any] = {"concurrency_id": "new photo"}


def method_picker() -> gr.Radio:
    return gr.Radio([(title, method) for method, title in METHODS.items()], value="default", label="Method")


def cell_picker(label: str, elem_id: str) -> gr.CheckboxGroup:
    """Nine checkboxes, which the style sheet lays out as the 3x3 grid."""
    cells = [(name.replace("-", " "), min(place)) for name, place in PLACES.items() if len(place) == 1]
    return gr.CheckboxGroup(cells, label=label, elem_classes="cells", elem_id=elem_id, scale=0, min_width=150)
