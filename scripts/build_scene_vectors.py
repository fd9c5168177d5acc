"""Rebuild the text vectors of the built-in scenes, after a change to their names or prompts."""

import numpy as np

from scenepool.networks import load_network
from scenepool.networks.specs import TEXT
from scenepool.scenes import SCENE_PROMPTS, VECTORS_FILE, scene_groups
from scenepool.text import encode

if __name__ == "__main__":
    vectors = encode(load_network(TEXT, "float32"), list(scene_groups()), SCENE_PROMPTS)
    np.save(VECTORS_FILE, vectors.astype(np.float16))
