"""Name the scene in a photo from any names you type, and see the objects behind the answer."""

from scenepool.analysis import Analysis
from scenepool.datasets import read_dataset, read_hierarchy
from scenepool.engine import Engine
from scenepool.errors import CollectionError, InputError, ModelError, PhotoError, ScenepoolError
from scenepool.evaluation import Evaluation, evaluate
from scenepool.exploration import Exploration
from scenepool.names import read_names
from scenepool.paper.method import Paper
from scenepool.pooling import Pooling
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
    "Evaluation",
    "Evidence",
    "Exploration",
    "Failure",
    "Hit",
    "InputError",
    "ModelError",
    "Paper",
    "PhotoError",
    "Pooling",
    "Prediction",
    "Scene",
    "ScenepoolError",
    "evaluate",
    "parse_query",
    "read_dataset",
    "read_hierarchy",
    "read_names",
]
