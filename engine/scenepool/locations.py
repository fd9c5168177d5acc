"""Where the shipped files and the user's cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).parent
DATA = PACKAGE / "data"
# A wheel carries the example photos inside the package; a checkout keeps them in assets/.
EXAMPLES = PACKAGE / "examples" if (PACKAGE / "examples").is_dir() else PACKAGE.parents[1] / "assets" / "examples"


def example_photos() -> list[Path]:
    return sorted(EXAMPLES.glob("*.jpg"))


def cache_folder() -> Path:
    folder = Path(os.environ.get("SCENEPOOL_CACHE") or user_cache_path("scenepool"))
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder
