"""Starts the web app from a checkout that is not installed, as a Hugging Face Space does."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "engine"))

from scenepool.web.app import serve

if __name__ == "__main__":
    serve()
