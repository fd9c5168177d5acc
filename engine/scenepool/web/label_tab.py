"""The Label tab: a photo, some names, and the ranking with its reasons."""

from dataclasses import dataclass
from pathlib import Path

import gradio as gr

from scenepool.analysis import Analysis
from scenepool.engine import Engine
from scenepool.errors import ScenepoolError
from scenepool.locations import EXAMPLES, example_photos
from scenepool.photo import open_photo
from scenepool.scenes import scene_groups
from scenepool.web.controls import INTERNAL, KEPT_SECONDS, LIVE
from scenepool.web.render import errors_as_sentences, inline_picture, notice, render

FIRST_EXAMPLE = EXAMPLES / "giraffes-in-savanna.jpg"
SHOWN_SIDE = 480
DRAWN_OBJECTS = 4


@dataclass(frozen=True)
class Viewed:
    """One visitor's current photo."""

    analysis: Analysis
    picture: str


def name_lists() -> dict[str, str]:
    groups = scene_groups()
    lists = {
        "Built-in scenes": "",
        "Holiday": "beach, mountain, forest, lake, old town, castle, ancient ruins, lighthouse, bar, concert",
        "In other languages": "plage, Wald, montaña, castello, farol, 海滩, 橋, концерт",
    }
    for top, kind in dict.fromkeys(groups.values()):
        lists[f"{top.capitalize()}: {kind}"] = ", ".join(name for name in groups if groups[name] == (top, kind))
    return lists


class LabelTab:
    def __init__(self, engine: Engine, page: gr.Blocks) -> None:
        self._engine = engine
        examples, lists = example_photos(), name_lists()
        self.viewed = gr.State(None, time_to_live=KEPT_SECONDS)
        with gr.Row():
            with gr.Column(scale=5, min_width=300):
                photo = gr.HTML(elem_id="photo")
                upload = gr.File(
                    label="Drop, paste or choose a photo", height=110, elem_classes="drop", elem_id="upload"
                )
                gallery = gr.Gallery(
                    [str(path) for path in examples],
                    label="Or pick an example",
                    columns=6,
                    height=200,
                    object_fit="cover",
                    allow_preview=False,
                    interactive=False,
                    buttons=[],
                    elem_id="examples",
                )
            with gr.Column(scale=6, min_width=300):
                with gr.Group():
                    self.names = gr.Textbox(
                        label="Scene names, in any language",
                        placeholder="beach, harbour, old town … or leave empty for the built-in scenes",
                        max_lines=4,
                        elem_id="names",
                    )
                    with gr.Row():
                        chosen_list = gr.Dropdown(
                            list(lists), show_label=False, label="Pick a list", filterable=False, min_width=230
                        )
                        objects_only = gr.Checkbox(label="Objects only")
                answer = gr.HTML(elem_id="answer")

        def show_example(names: str, objects_only: bool, picked: gr.SelectData) -> tuple:
            return self._show(examples[picked.index], names, objects_only)

        def show_first(names: str, objects_only: bool) -> tuple:
            return self._show(FIRST_EXAMPLE, names, objects_only)

        asked, shown = [self.names, objects_only], [self.viewed, photo, answer, upload]
        upload.upload(self._show, [upload, *asked], shown, show_progress_on=answer, **INTERNAL)
        gallery.select(show_example, asked, shown, show_progress_on=answer, **INTERNAL)
        page.load(show_first, asked, shown, show_progress_on=answer, **INTERNAL)
        chosen_list.input(lists.get, chosen_list, self.names, **LIVE)
        gr.on(
            [self.names.change, objects_only.change],
            self._answer,
            [self.viewed, *asked],
            answer,
            **LIVE,
        )

    def _show(self, path: str | Path, names: str, objects_only: bool) -> tuple[Viewed | None, str, str, None]:
        try:
            viewed = Viewed(self._engine.analyse(path), inline_picture(open_photo(path, SHOWN_SIDE)))
        except ScenepoolError as error:
            return None, "", notice(error, "problem"), None
        return viewed, self._framed(viewed), self._answer(viewed, names, objects_only), None

    def _framed(self, viewed: Viewed) -> str:
        """The photo with its likeliest objects drawn. They belong to the photo, so retyping does not redraw it."""
        objects = self._engine.objects(viewed.analysis, top=2 * DRAWN_OBJECTS)
        boxes = {box.box: box for box in reversed(self._engine.locate(viewed.analysis, objects))}
        ranks = [item.name for item in objects]
        drawn = sorted(boxes.values(), key=lambda box: ranks.index(box.name))[:DRAWN_OBJECTS]
        return render("photo", picture=viewed.picture, boxes=drawn)

    @errors_as_sentences
    def _answer(self, viewed: Viewed | None, names: str, objects_only: bool) -> str:
        if viewed is None:
            return notice("Add a photo or pick an example.")
        return render("prediction", prediction=self._engine.label(viewed.analysis, names, objects_only=objects_only))
