"""Turn results into HTML. Templates escape every value, so what users type stays text."""

import base64
import io
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from scenepool.errors import ScenepoolError

Arguments = ParamSpec("Arguments")
_TEMPLATES = Environment(
    loader=PackageLoader("scenepool.web"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_TEMPLATES.filters["percent"] = lambda share: f"{share:.0%}"
_TEMPLATES.filters["signed"] = lambda value: f"{value:+.2f}".replace("-", "−")


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)


def notice(text: object, kind: str = "hint") -> str:
    return render("notice", text=str(text), kind=kind)


def errors_as_sentences(view: Callable[Arguments, str]) -> Callable[Arguments, str]:
    @wraps(view)
    def guarded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> str:
        try:
            return view(*arguments, **keywords)
        except ScenepoolError as error:
            return notice(error, "problem")

    return guarded


def inline_picture(photo: Image.Image, side: int = 720) -> str:
    """The picture as a data URL: it carries no metadata and has no address that another visitor could fetch."""
    small = photo.copy()
    small.thumbnail((side, side))
    encoded = io.BytesIO()
    small.save(encoded, "JPEG", quality=85)
    return data_url(encoded.getvalue(), "image/jpeg")


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
