"""Name the scene in a photo from any names you type, and see the objects behind the answer."""

from scenepool.analysis import Analysis
from scenepool.engine import Engine
from scenepool.errors import CollectionError, InputError, ModelError, PhotoError, ScenepoolError
from scenepool.names import read_names
from scenepool.results import Box, Contrast, Evidence, Failure, Hit, Prediction, Scene
from scenepool.search.collection import Collection
from scenepool.search.parse import parse_query

__all__ = [
    "Analysis",
    "Box",
    "Collection",
    "CollectionError",
    "Contrast",
    "Engine",
    "Evidence",
    "Failure",
    "Hit",
    "InputError",
    "ModelError",
    "PhotoError",
    "Prediction",
    "Scene",
    "ScenepoolError",
    "parse_query",
    "read_names",
]
