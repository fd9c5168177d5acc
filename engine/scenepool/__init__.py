"""Name the scene in a photo from any names you type, and see the objects behind the answer."""

from scenepool.analysis import Analysis
from scenepool.engine import Engine
from scenepool.errors import InputError, ModelError, PhotoError, ScenepoolError
from scenepool.names import read_names
from scenepool.results import Contrast, Evidence, Failure, Prediction, Scene

__all__ = [
    "Analysis",
    "Contrast",
    "Engine",
    "Evidence",
    "Failure",
    "InputError",
    "ModelError",
    "PhotoError",
    "Prediction",
    "Scene",
    "ScenepoolError",
    "read_names",
]
