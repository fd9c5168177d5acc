"""The model file: a NumPy archive of plain arrays with a JSON header, and no pickle."""

import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from scenepool.errors import InputError
from scenepool.files import replacing
from scenepool.generative.codebooks import SIZES, Codebook, Dictionary
from scenepool.generative.counts import OBJECTS, Counts
from scenepool.generative.model import GenerativeModel
from scenepool.locations import DATA
from scenepool.networks.hub import SIGLIP

FORMAT = "scenepool generative model"
FORMAT_VERSION = 1
SHIPPED = {name: DATA / f"{name}.npz" for name in ("labelme8", "ten-scenes")}
DEFAULT = "labelme8"
_PARTS = ("mean", "basis", "centres")
_NETWORKS = {"deep": str(SIGLIP), "classic": None}


def save_model(model: GenerativeModel, path: str | os.PathLike) -> None:
    header = {"format": FORMAT, "version": FORMAT_VERSION, "network": _NETWORKS[model.features]}
    header |= {name: getattr(model, name) for name in ("scenes", "features", "strangest", "guesses")}
    arrays: dict[str, Any] = {
        "header": np.array(json.dumps(header)),
        "traces": model.traces,
        "words": np.stack([member.words for member in model.members]),
        "links": np.stack([member.links for member in model.members]),
    }
    for kind, codebook in enumerate(model.dictionary.codebooks):
        arrays |= {f"{part}{kind}": getattr(codebook, part).astype(np.float16) for part in _PARTS}
    with replacing(Path(path)) as unfinished, unfinished.open("wb") as file:
        np.savez_compressed(file, **arrays)


def load_model(source: str | os.PathLike = DEFAULT) -> GenerativeModel:
    """A file, or the name of a shipped model: "labelme8" or "ten-scenes"."""
    path = Path(source) if Path(source).is_file() else SHIPPED.get(os.fspath(source))
    if path is None:
        raise InputError(f"There is no model file {source}. The shipped models are {' and '.join(SHIPPED)}.")
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return _parse(arrays, path)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a scenepool model, or it is damaged. Train or copy it again.") from error


def _parse(arrays: Any, path: Path) -> GenerativeModel:
    header = json.loads(arrays["header"].item())
    if header["format"] != FORMAT:
        raise ValueError("another format")
    if header["version"] != FORMAT_VERSION or header["network"] != _NETWORKS[header["features"]]:
        raise InputError(f"{path} was written by a newer scenepool. Upgrade to open it.")
    books = (Codebook(*(arrays[f"{part}{kind}"].astype(np.float32) for part in _PARTS)) for kind in range(len(SIZES)))
    dictionary, scenes, words, links = Dictionary(tuple(books)), header["scenes"], arrays["words"], arrays["links"]
    if words.shape[1:] != (len(dictionary.kinds), OBJECTS) or links.shape != (len(words), len(scenes), OBJECTS, 2, 2):
        raise ValueError("the arrays do not fit together")
    members = tuple(Counts(*pair, dictionary.kinds) for pair in zip(words, links, strict=True))
    guesses = tuple(map(tuple, header["guesses"]))
    return GenerativeModel(
        tuple(scenes), header["features"], dictionary, members, arrays["traces"], header["strangest"], guesses
    )
