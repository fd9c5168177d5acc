"""The generative scene model of Li and Guo (2012). docs/generative.md has the derivation."""

from scenepool.generative.model import GenerativeModel, Posterior
from scenepool.generative.storage import load_model, save_model
from scenepool.generative.training import train

__all__ = ["GenerativeModel", "Posterior", "load_model", "save_model", "train"]
