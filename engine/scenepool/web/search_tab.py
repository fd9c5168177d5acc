"""The Search tab: a collection, a query, and a gallery with the matching boxes drawn."""

import io
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import gradio as gr

from scenepool.errors import ScenepoolError
from scenepool.results import Hit
from scenepool.search.collection import Collection, top_and_bottom
from scenepool.search.parse import parse_query
from scenepool.spreadsheet import HIT_COLUMNS, hit_row, row_writer
from scenepool.web.controls import INTERNAL, LIVE, cell_picker, method_picker
from scenepool.web.limits import KEPT_SECONDS, LONG_JOBS
from scenepool.web.render import data_url, errors_as_sentences, notice, render
from scenepool.web.shelves import Shelf
from scenepool.web.workspace import Workspace

SHOWN = 60
PAPER_TOP, PAPER_BOTTOM = 8, 4
MINE = "My photos"
EXAMPLE_QUERIES = (
    "beach with a person on the right",
    "dog on the left",
    "animal",
    "mountain with sky at the top",
    "castle scenes with trees on the bottom of the image",
    "person right of a pool table",
    "bridge without people",
)


def without_server_path(hit: Hit) -> Hit:
    return replace(hit, path=hit.name)


class SearchTab:
    def __init__(self, shared: Collection, shared_name: str, workspace: Workspace, tab: gr.Tab) -> None:
        self._shared, self._workspace = shared, workspace
        shelf = gr.State(None, time_to_live=KEPT_SECONDS)
        with gr.Row():
            with gr.Column(scale=4, min_width=280):
                text = gr.Textbox(
                    EXAMPLE_QUERIES[1], label="A scene, objects, or both", submit_btn="Search", elem_id="query"
                )
                with gr.Row(elem_classes="chips"):
                    examples = [gr.Button(query, size="sm", scale=0, min_width=0) for query in EXAMPLE_QUERIES]
            cells = cell_picker("Where in the photo", "search-cells")
            with gr.Column(scale=3, min_width=280):
                where = gr.Radio([shared_name, MINE], value=shared_name, label="Search in")
                method = method_picker()
                upload = gr.File(
                    label="Add photos or a zip, private to you",
                    file_count="multiple",
                    height=110,
                    elem_classes="drop",
                    elem_id="add-photos",
                )
        added = gr.HTML(elem_id="added")
        results = gr.HTML(elem_id="results")

        asked = [shelf, where, method, text, cells]
        gr.on([tab.select, text.submit, cells.change, where.input, method.input], self._search, asked, results, **LIVE)
        for button in examples:
            button.click(None, button, [text, cells], js="(query) => [query, []]", **INTERNAL)
            button.click(self._search_example, [shelf, where, method, button], results, **LIVE)
        uploaded = upload.upload(
            self._add,
            [shelf, upload],
            [shelf, where, added, upload],
            show_progress_on=results,
            concurrency_limit=LONG_JOBS,
            **INTERNAL,
        )
        uploaded.then(self._search, asked, results, **LIVE)

    def _add(self, shelf: Shelf | None, uploads: list[str], bar: gr.Progress = gr.Progress()) -> tuple:  # noqa: B008
        shelf = shelf or Shelf(self._shared.engine, self._workspace)

        def progress(photos: Iterable, total: int, unit: str) -> Iterable:
            for done, photo in enumerate(photos):
                bar((done, total), desc="Indexing", unit=unit)
                yield photo

        try:
            report = shelf.add(uploads or [], progress)
        except ScenepoolError as error:
            return shelf, gr.skip(), notice(error, "problem"), None
        failures = [(Path(failure.path).name, failure.error) for failure in report.failures]
        return shelf, MINE, render("added", added=report.added, total=shelf.size, failures=failures), None

    def _search_example(self, shelf: Shelf | None, where: str, method: str, text: str) -> str:
        return self._search(shelf, where, method, text, [])

    @errors_as_sentences
    def _search(self, shelf: Shelf | None, where: str, method: str, text: str, cells: list[int]) -> str:
        collection = self._shared
        if where == MINE:
            if not shelf or not shelf.size:
                return notice("Add some photos or a zip to search them. They are forgotten an hour later.")
            collection = shelf.collection
        query = parse_query(text, frozenset(cells) or None)
        hits = tuple(map(without_server_path, collection.search(query, top=SHOWN, method=method)))
        ends = top_and_bottom(hits, PAPER_TOP, PAPER_BOTTOM) if method == "paper" else (hits, ())
        first, last = ([(hit, data_url(collection.thumbnail(hit) or b"", "image/webp")) for hit in end] for end in ends)
        return render(
            "hits",
            understood=query.describe(),
            shown=first,
            last=last,
            more=len(first) < len(hits) or len(hits) == SHOWN,
            csv=_csv_url(hits),
        )


def _csv_url(hits: Iterable[Hit]) -> str:
    table = io.StringIO()
    write = row_writer(table)
    for row in (HIT_COLUMNS, *map(hit_row, hits)):
        write(row)
    # Excel takes a file for UTF-8 only if it starts with the byte order mark.
    return data_url(table.getvalue().encode("utf-8-sig"), "text/csv")
