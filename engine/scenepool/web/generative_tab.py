"""The Generative tab: the Label tab's photo, as Li and Guo's model reads it."""

import io
from colorsys import hls_to_rgb

import gradio as gr
import numpy as np
from PIL import Image

from scenepool.engine import Engine
from scenepool.generative import load_model
from scenepool.generative.counts import OBJECTS
from scenepool.generative.model import Reading
from scenepool.web.controls import INTERNAL
from scenepool.web.label_tab import NO_PHOTO, LabelTab, Viewed
from scenepool.web.render import data_url, notice, render

MODELS = {"labelme8": "Eight outdoor scenes, from LabelMe", "ten-scenes": "The paper's ten scenes"}
# Steps of the golden angle, so that neighbours in the chain differ most.
COLOURS = [[round(255 * part) for part in hls_to_rgb(thing * 0.382 % 1, 0.65, 0.9)] for thing in range(OBJECTS)]


class GenerativeTab:
    def __init__(self, engine: Engine, label: LabelTab, tab: gr.Tab) -> None:
        self._engine, self._models = engine, {name: load_model(name) for name in MODELS}
        choice = gr.Radio([(title, name) for name, title in MODELS.items()], value="labelme8", label="Model")
        with gr.Row():
            with gr.Column(scale=5, min_width=290):
                photo = gr.HTML(elem_id="superpixels")
            with gr.Column(scale=6, min_width=290):
                answer = gr.HTML(elem_id="posterior")
        gr.on([tab.select, choice.input], self._show, [label.viewed, choice], [photo, answer], **INTERNAL)

    def _show(self, viewed: Viewed | None, choice: str) -> tuple[str, str]:
        if viewed is None:
            return "", notice(NO_PHOTO)
        model = self._models[choice]
        reading = model.read(viewed.analysis)
        shared = {"model": model, "reading": reading, "colours": [f"#{bytes(rgb).hex()}" for rgb in COLOURS]}
        marks = list(zip(reading.objects.tolist(), reading.centres.tolist(), strict=True))
        return (
            render("superpixels", picture=viewed.picture, overlay=_overlay(reading), marks=marks, **shared),
            render("posterior", zero_shot=self._engine.label(viewed.analysis, model.scenes, top=3), **shared),
        )


def _overlay(reading: Reading) -> str:
    segments = np.asarray(Image.fromarray(reading.segments).resize((448, 448), Image.Resampling.NEAREST))
    pixels = np.array([[*rgb, 105] for rgb in COLOURS], np.uint8)[reading.objects[segments]]
    pixels[(np.diff(segments, axis=0, append=segments[-1:]) | np.diff(segments, append=segments[:, -1:])) > 0] = 230
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "PNG", compress_level=1)
    return data_url(encoded.getvalue(), "image/png")
