"""Put the tabs together and start the server."""

import os
import threading
from pathlib import Path

import gradio as gr
from gradio.data_classes import BlocksConfigDict
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from scenepool.engine import Engine
from scenepool.errors import InputError
from scenepool.locations import EXAMPLES
from scenepool.networks import on_zero_gpu
from scenepool.networks.specs import IMAGE, REGIONS, TEXT
from scenepool.search.collection import Collection
from scenepool.web import limits
from scenepool.web.api import add_endpoints
from scenepool.web.explore_tab import ExploreTab
from scenepool.web.gate import Gate
from scenepool.web.generative_tab import GenerativeTab
from scenepool.web.label_tab import LabelTab
from scenepool.web.render import render
from scenepool.web.search_tab import SearchTab
from scenepool.web.workspace import Workspace
from scenepool.web.zero_gpu import bind_gpu_function

STATIC = Path(__file__).parent / "static"
LOOPBACK = ["127.0.0.1", "localhost"]
# System fonts: the stock themes would have each visitor's browser call a font server.
THEME = gr.themes.Base(
    primary_hue="teal",
    neutral_hue="slate",
    radius_size="lg",
    font=["system-ui", "sans-serif"],
    font_mono=["ui-monospace", "monospace"],
).set(body_text_color_subdued="*neutral_500", body_text_color_subdued_dark="*neutral_400")


class Page(gr.Blocks):
    def get_config_file(self) -> BlocksConfigDict:
        # Under any other protocol name, gradio_client takes each row with a "path" for a file and tries to download it.
        return super().get_config_file() | {"protocol": "sse_v2.1"}


def build_page(collection: Collection, title: str, workspace: Workspace) -> tuple[gr.Blocks, set[str]]:
    """The page, and the files that browsers must be able to fetch."""
    with Page(title="scenepool", analytics_enabled=False) as page:
        gr.HTML(render("header"))
        with gr.Tab("Label"):
            label = LabelTab(collection.engine, workspace, page)
        with gr.Tab("Explore") as tab:
            ExploreTab(collection.engine, label, tab)
        with gr.Tab("Search") as tab:
            SearchTab(collection, title, workspace, tab)
        with gr.Tab("Generative") as tab:
            GenerativeTab(collection.engine, label, tab)
        add_endpoints(collection, workspace)
        if on_zero_gpu():
            bind_gpu_function()
    return page.queue(max_size=limits.QUEUED, default_concurrency_limit=limits.AT_ONCE, api_open=False), label.pictures


def serve(
    port: int | None = None, index: str | None = None, host: str | None = None, *, block: bool = True
) -> gr.Blocks:
    # A Space and the Dockerfile set this variable.
    host = host or os.environ.get("GRADIO_SERVER_NAME", LOOPBACK[0])
    engine, workspace = Engine(), Workspace()
    os.environ["GRADIO_TEMP_DIR"] = str(workspace.gradio_cache)
    collection = Collection(workspace.folder / "examples" if index is None else index, engine)
    title = "Example photos" if index is None else f"{len(collection):,} indexed photos"
    engine.warm_up([IMAGE, TEXT, REGIONS])
    if index is None:
        collection.update(EXAMPLES)
    page, pictures = build_page(collection, title, workspace)
    middleware = [Middleware(Gate, workspace, pictures)]
    if index is not None and host in LOOPBACK:
        # Otherwise any web site could point its own name at this machine and read the collection.
        middleware.insert(0, Middleware(TrustedHostMiddleware, LOOPBACK))
    try:
        page.launch(
            server_name=host,
            server_port=port,
            share=False,
            theme=THEME,
            css_paths=STATIC / "style.css",
            head_paths=STATIC / "head.html",
            footer_links=["api"],
            app_kwargs={"middleware": middleware},
            max_file_size=limits.UPLOAD_BYTES,
            state_session_capacity=limits.VISITORS,
            ssr_mode=False,
            mcp_server=False,
            run_history=False,
            enable_monitoring=False,
            prevent_thread_lock=True,
        )
    except OSError as error:
        raise InputError(f"The server cannot listen at {host}:{port or 7860}. Give a free port with --port.") from error
    threading.Thread(target=_prepare_the_rest, args=[engine], daemon=True).start()
    if block:
        page.block_thread()
    return page


def _prepare_the_rest(engine: Engine) -> None:
    """What only the Explore tab needs is made ready while the first visitors are served."""
    engine.warm_up()
    for method in ("default", "paper"):
        engine.explore(LabelTab.FIRST_EXAMPLE, method=method)
