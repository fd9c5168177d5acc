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
from scenepool.web.render import errors_as_sentences, inline_picture, notice, render

FIRST_EXAMPLE = EXAMPLES / "brick-lighthouse.jpg"
SHOWN_SIDE = 480
KEPT_SECONDS = 3600


@dataclass(frozen=True)
class Viewed:
    """One visitor's current photo."""

    analysis: Analysis
    picture: str

    def __deepcopy__(self, _: object) -> "Viewed":
        return self


def name_lists() -> dict[str, str]:
    groups = scene_groups()
    lists = {
        f"All {len(groups)} built-in scenes": "",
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
                        chosen_list = gr.Dropdown(list(lists), show_label=False, label="Pick a list", filterable=False)
                        objects_only = gr.Checkbox(label="Objects only")
                answer = gr.HTML(elem_id="answer")

        def show_example(names: str, objects_only: bool, picked: gr.SelectData) -> tuple:
            return self._show(examples[picked.index], names, objects_only)

        def show_first(names: str, objects_only: bool) -> tuple:
            return self._show(FIRST_EXAMPLE, names, objects_only)

        asked, shown = [self.names, objects_only], [self.viewed, photo, answer, upload]
        upload.upload(self._show, [upload, *asked], shown, api_visibility="private", show_progress_on=answer)
        gallery.select(show_example, asked, shown, api_visibility="private", show_progress_on=answer)
        page.load(show_first, asked, shown, api_visibility="private", show_progress_on=answer)
        chosen_list.input(lists.get, chosen_list, self.names, api_visibility="private", show_progress="hidden")
        gr.on(
            [self.names.change, objects_only.change],
            self._answer,
            [self.viewed, *asked],
            answer,
            trigger_mode="always_last",
            show_progress="hidden",
            api_visibility="private",
        )

    def _show(self, path: str | Path, names: str, objects_only: bool) -> tuple[Viewed | None, str, str, None]:
        try:
            viewed = Viewed(self._engine.analyse(path), inline_picture(open_photo(path, SHOWN_SIDE)))
        except ScenepoolError as error:
            return None, "", notice(error, "problem"), None
        return viewed, render("photo", picture=viewed.picture), self._answer(viewed, names, objects_only), None

    @errors_as_sentences
    def _answer(self, viewed: Viewed | None, names: str, objects_only: bool) -> str:
        if viewed is None:
            return notice("Add a photo or pick an example.")
        return render("prediction", prediction=self._engine.label(viewed.analysis, names, objects_only=objects_only))
