"""The Label tab: a photo, some names, and the ranking with its reasons."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import gradio as gr

from scenepool.analysis import Analysis
from scenepool.engine import Engine
from scenepool.errors import ScenepoolError
from scenepool.locations import EXAMPLES, example_photos
from scenepool.scenes import scene_groups
from scenepool.sources import photos_in
from scenepool.web.charts import apart
from scenepool.web.controls import INTERNAL, LIVE, NEW_PHOTO
from scenepool.web.limits import KEPT_SECONDS, encoded_names
from scenepool.web.render import errors_as_sentences, inline_picture, notice, render
from scenepool.web.workspace import Workspace

NO_PHOTO = "Add a photo or pick an example on the Label tab."
SHOWN_SIDE = 480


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
    FIRST_EXAMPLE = EXAMPLES / "giraffes-in-savanna.jpg"

    def __init__(self, engine: Engine, workspace: Workspace, page: gr.Blocks) -> None:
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
                            list(lists), show_label=False, label="Pick a list", filterable=False, min_width=150
                        )
                        objects_only = gr.Checkbox(label="Objects only", min_width=140)
                answer = gr.HTML(elem_id="answer")

        def show_example(picked: gr.SelectData) -> tuple:
            return self._show(examples[picked.index])

        def show_upload(path: str | None) -> tuple:
            with workspace.consuming([path]):
                return self._show(path or "")

        self.pictures = {item["image"]["path"] for item in gallery.value}
        shown = [self.viewed, photo, upload]
        upload.upload(show_upload, upload, shown, show_progress_on=photo, **NEW_PHOTO, **INTERNAL)
        gallery.select(show_example, None, shown, show_progress_on=photo, **INTERNAL)
        page.load(lambda: self._show(self.FIRST_EXAMPLE), None, shown, show_progress_on=photo, **INTERNAL)
        chosen_list.input(lists.get, chosen_list, self.names, **LIVE)
        # One listener writes the answer, so that a slow photo cannot overwrite it with one for older names.
        asked = [self.viewed, self.names, objects_only]
        gr.on([self.viewed.change, self.names.change, objects_only.change], self._answer, asked, answer, **LIVE)

    def _show(self, path: str | Path) -> tuple[Viewed | None, str, None]:
        try:
            first, *others = islice(photos_in(path), 2)
            viewed = Viewed(self._engine.analyse(first.open()), inline_picture(first.open(SHOWN_SIDE)))
        except ScenepoolError as error:
            return None, notice(error, "problem"), None
        note = notice(f"This is {first.key}, the zip's first photo. The Search tab takes them all.") if others else ""
        return viewed, self._framed(viewed) + note, None

    def _framed(self, viewed: Viewed) -> str:
        """The photo with its likeliest objects drawn. They belong to the photo, so retyping does not redraw it."""
        objects = self._engine.objects(viewed.analysis, top=10)
        return render(
            "photo", picture=viewed.picture, boxes=apart(self._engine.locate(viewed.analysis, objects)), cells=()
        )

    @errors_as_sentences
    def _answer(self, viewed: Viewed | None, names: str, objects_only: bool) -> str:
        if viewed is None:
            return notice(NO_PHOTO)
        scenes = encoded_names(self._engine, names)
        return render("prediction", prediction=self._engine.label(viewed.analysis, scenes, objects_only=objects_only))
