"""The Explore tab: the Label tab's photo and names, pooled in other ways."""

from typing import Any

import gradio as gr

from scenepool.engine import Engine
from scenepool.errors import InputError, ScenepoolError
from scenepool.exploration import ABLATIONS
from scenepool.objects import object_table
from scenepool.pooling import TOP_OBJECTS, Pooling
from scenepool.web.charts import apart, level_chart
from scenepool.web.controls import INTERNAL, LIVE, METHODS, cell_picker, method_picker
from scenepool.web.label_tab import NO_PHOTO, LabelTab, Viewed
from scenepool.web.limits import encoded_names
from scenepool.web.render import notice, render

# Every object's similarity to every name is held in memory here.
MOST_NAMES = 500
SWITCHES = 12
REGIONS: dict[str, dict[str, Any]] = {
    "Photo, or picked cells": {},
    "EdgeBoxes, average": {"boxes": "average"},
    "EdgeBoxes, max": {"boxes": "max"},
    "Photo and EdgeBoxes": {"merge": True},
}


class ExploreTab:
    def __init__(self, engine: Engine, label: LabelTab, tab: gr.Tab) -> None:
        self._engine = engine
        deepest = int(object_table().levels.max())
        with gr.Row():
            with gr.Column(scale=4, min_width=290):
                photo = gr.HTML(elem_id="explored-photo")
                with gr.Row():
                    cells = cell_picker("Only these cells", "explore-cells")
                    region = gr.Dropdown(list(REGIONS), label="Pool over", filterable=False, min_width=200)
                method = method_picker()
                off = gr.CheckboxGroup([], label="Switch objects off", elem_id="switches")
                with gr.Accordion("Which objects to pool", open=False):
                    numbers = [
                        gr.Slider(1, 1000, TOP_OBJECTS, step=1, label="The photo's most prominent"),
                        gr.Slider(0, 0.2, 0, step=0.005, label="More probable than"),
                        gr.Slider(0, 1000, 0, step=1, label="Each scene's closest (0: all)"),
                        gr.Slider(0, 0.9, 0, step=0.05, label="More similar than (0: any)"),
                        gr.Slider(1, deepest, 1, step=1, label="From level"),
                        gr.Slider(1, deepest, deepest, step=1, label="To level"),
                    ]
            with gr.Column(scale=7, min_width=290):
                rankings = gr.HTML(elem_id="rankings")
                kinds = [(title.capitalize(), kind) for kind, title in ABLATIONS.items()]
                ablation = gr.Radio(kinds, value="alone", label="Each WordNet level")
                details = gr.HTML(elem_id="details")

        controls: list[Any] = [method, cells, region, off, ablation, *numbers]
        asked, shown = [label.viewed, label.names, *controls], [photo, off, rankings, details]
        # The switches belong to the photo that was explored last.
        opened = tab.select(lambda: gr.update(value=[]), None, off, show_progress="hidden", **INTERNAL)
        opened.then(self._show, asked, shown, show_progress_on=rankings, **INTERNAL)
        moved = [control.change if isinstance(control, gr.Slider) else control.input for control in controls]
        gr.on(moved, self._show, asked, shown, **LIVE)

    def _show(
        self,
        viewed: Viewed | None,
        names: str,
        method: str,
        cells: list[int],
        region: str,
        off: list[str],
        ablation: str,
        *numbers: float | None,
    ) -> tuple[str, Any, str, str]:
        if viewed is None:
            return "", gr.skip(), notice(NO_PHOTO), ""
        try:
            pooling, scenes = _pooling(cells, region, off, numbers), self._best_names(viewed, names)
            rankings = render("rankings", columns=[self._ranking(viewed, scenes, each, pooling) for each in METHODS])
        except ScenepoolError as error:
            return gr.skip(), gr.skip(), notice(error, "problem"), ""
        try:
            found = self._engine.explore(viewed.analysis, scenes, method=method, pooling=pooling)
        except ScenepoolError as error:
            return gr.skip(), gr.skip(), rankings, notice(error, "problem")
        switches = list(dict.fromkeys([*off, *(item.name for item in found.prominent)]))[: max(SWITCHES, len(off) + 4)]
        return (
            render("photo", picture=viewed.picture, boxes=apart(found.boxes), cells=cells),
            gr.update(choices=switches),
            rankings,
            render("exploration", found=found, kind=ablation, chart=level_chart(found, ablation)),
        )

    def _best_names(self, viewed: Viewed, text: str) -> tuple[str, ...]:
        names = encoded_names(self._engine, text)
        if len(names) <= MOST_NAMES:
            return names
        return tuple(scene.name for scene in self._engine.label(viewed.analysis, names, top=MOST_NAMES).scenes)

    def _ranking(self, viewed: Viewed, names: tuple[str, ...], method: str, pooling: Pooling) -> dict[str, Any]:
        """The best scenes under this pooling, and their places under the usual one."""
        column: dict[str, Any] = {"title": METHODS[method], "scenes": (), "usual": [], "problem": ""}
        try:
            self._engine.vocabulary(names, method)
        except InputError as error:
            return column | {"problem": str(error)}
        usual = self._engine.label(viewed.analysis, names, top=10, objects_only=True, method=method)
        now = self._engine.label(viewed.analysis, names, method=method, pooling=pooling)
        return column | {"scenes": now.scenes, "usual": [scene.name for scene in usual.scenes]}


def _pooling(cells: list[int], region: str, off: list[str], numbers: tuple[float | None, ...]) -> Pooling:
    prominent, least_probability, closest, least_similarity, *levels = numbers
    first, last = sorted(int(level or 1) for level in levels)
    return Pooling(
        prominent=int(prominent or TOP_OBJECTS),
        least_probability=least_probability or None,
        closest=int(closest or 0) or None,
        least_similarity=least_similarity or None,
        levels=f"{first}-{last}",
        without=off,
        cells=frozenset(cells),
        **REGIONS[region],
    )
