"""Put the tabs together and start the server."""

import atexit
import shutil
import tempfile
from pathlib import Path

import gradio as gr

from scenepool.engine import Engine
from scenepool.locations import EXAMPLES
from scenepool.search.collection import Collection
from scenepool.web.api import add_endpoints
from scenepool.web.label_tab import LabelTab
from scenepool.web.render import render
from scenepool.web.search_tab import SearchTab

STATIC = Path(__file__).parent / "static"
# System fonts: the stock themes would have each visitor's browser call a font server.
THEME = gr.themes.Base(
    primary_hue="teal",
    neutral_hue="slate",
    radius_size="lg",
    font=["system-ui", "sans-serif"],
    font_mono=["ui-monospace", "monospace"],
).set(body_text_color_subdued="*neutral_500", body_text_color_subdued_dark="*neutral_400")


def build_page(collection: Collection, title: str, shelves: Path) -> gr.Blocks:
    with gr.Blocks(title="scenepool", analytics_enabled=False) as page:
        gr.HTML(render("header"))
        with gr.Tab("Label"):
            LabelTab(collection.engine, page)
        with gr.Tab("Search") as tab:
            SearchTab(collection, title, shelves, tab)
        add_endpoints(collection)
    return page


def serve(port: int | None = None, index: str | None = None, *, block: bool = True) -> gr.Blocks:
    engine = Engine()
    workspace = Path(tempfile.mkdtemp(prefix="scenepool-"))
    atexit.register(shutil.rmtree, workspace, ignore_errors=True)
    collection = Collection(workspace / "examples" if index is None else index, engine)
    if index is None:
        collection.update(EXAMPLES)
    title = f"{len(collection):,} {'example photos' if index is None else 'indexed photos'}"
    engine.warm_up()
    page = build_page(collection, title, workspace)
    page.launch(
        server_port=port,
        theme=THEME,
        css_paths=STATIC / "style.css",
        head=f"<script>{(STATIC / 'paste.js').read_text(encoding='utf-8')}</script>",
        footer_links=["api"],
        ssr_mode=False,
        enable_monitoring=False,
        prevent_thread_lock=not block,
    )
    return page
