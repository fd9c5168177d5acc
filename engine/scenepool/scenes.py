"""The built-in scenes: the names used when none are typed, and the background that typed names are judged against."""

import tomllib
from functools import cache

import numpy as np

from scenepool.arrays import Array
from scenepool.locations import DATA

NAMES_FILE = DATA / "scenes.toml"
VECTORS_FILE = DATA / "scene_vectors.npy"
SCENE_PROMPTS = (
    "this is a photo of {}.",
    "a scene of a {}.",
    "a photo of the {}, a type of place.",
    "a picture taken at a {}.",
)
_OUTDOOR = ("outdoor natural", "outdoor man-made")
_BROAD_NAMES = {
    **dict.fromkeys(("indoor", "indoors", "inside", "interior"), ("indoor",)),
    **dict.fromkeys(("outdoor", "outdoors", "outside", "exterior"), _OUTDOOR),
    **{top: (top,) for top in _OUTDOOR},
}


def scenes_within(key: str) -> list[int]:
    """The places of the built-in scenes that a broad name such as "outdoors" covers; none for any other name."""
    tops = _BROAD_NAMES.get(key)
    return [place for place, (top, _) in enumerate(scene_groups().values()) if top in tops] if tops else []


@cache
def scene_groups() -> dict[str, tuple[str, str]]:
    """Each built-in name's two groups, such as `("indoor", "home")`, in the order of the vectors."""
    levels = tomllib.loads(NAMES_FILE.read_text(encoding="utf-8"))
    return {name: (top, kind) for top, kinds in levels.items() for kind, names in kinds.items() for name in names}


@cache
def scene_vectors() -> Array:
    return np.load(VECTORS_FILE).astype(np.float32)
