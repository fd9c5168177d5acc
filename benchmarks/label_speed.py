"""Labelling speed beside the peer: label_speed.py DATA [PART...]

DATA holds places100, sun397 and coco-positions. The parts are photos, large, process, names and memory.
"""

import os
import subprocess
import sys
import tempfile
from collections import deque
from itertools import count
from pathlib import Path

import psutil
import torch
from PIL import Image

from peer import Peer
from scenepool import Engine, read_names
from scenepool.networks.hub import SIGLIP
from timing import compare, seconds

FIVE_NAMES = "sandy cove, back kitchen, high street, pine wood, open-plan office"
PIPELINE = f"""
import sys
from transformers import pipeline
classify = pipeline("zero-shot-image-classification", "{SIGLIP.repository}", revision="{SIGLIP.revision}")
print(classify(sys.argv[1], candidate_labels=sys.argv[2].split(", ")))
"""


def throughput(title: str, data: Path, paths: list[Path]) -> None:
    engine, names = Engine(), read_names(data / "places100" / "scenes.txt")
    deque(engine.label_all(paths[:8], names), 0)
    for dtype in (torch.float32, torch.bfloat16):
        peer = Peer(dtype)
        peer.photos(paths[:1])
        # A CPU without bfloat16 emulates it, so slowly that one batch settles the matter.
        slow = seconds(lambda peer=peer: peer.photos(paths[:1])) > 1
        used, rounds = (paths[:16], 1) if slow else (paths, 3)
        compare(
            f"{len(used)} {title}, against {dtype}",
            lambda used=used: deque(engine.label_all(used, names), 0),
            lambda used=used, peer=peer: peer.photos(used),
            rounds,
        )


def photos(data: Path) -> None:
    paths = sorted((data / "coco-positions" / "photos").glob("*.jpg"))
    throughput("photos", data, paths[:128])


def large(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        # Enlarged photos are too smooth, so noise brings them to a phone's file size.
        grain = Image.effect_noise((4000, 3000), 40).convert("RGB")
        for path in sorted((data / "coco-positions" / "photos").glob("*.jpg"))[:32]:
            enlarged = Image.open(path).convert("RGB").resize(grain.size, Image.Resampling.BILINEAR)
            Image.blend(enlarged, grain, 0.1).save(Path(folder) / path.name, quality=90)
        paths = sorted(Path(folder).iterdir())
        size = sum(path.stat().st_size for path in paths) / len(paths) / 1e6
        throughput(f"12-megapixel JPEGs of {size:.1f} MB", data, paths)


def process(data: Path) -> None:
    photo = str(min((data / "coco-positions" / "photos").glob("*.jpg")))
    fresh = (FIVE_NAMES.replace(",", f" {os.getpid()}{i},") for i in count())

    def run(*arguments: str) -> None:
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    def ours(names: str) -> None:
        run("-m", "scenepool", "label", photo, "--scenes", names)

    ours(FIVE_NAMES)
    compare("whole process, known names", lambda: ours(FIVE_NAMES), lambda: run("-c", PIPELINE, photo, FIVE_NAMES))
    compare("whole process, new names", lambda: ours(next(fresh)), lambda: run("-c", PIPELINE, photo, FIVE_NAMES))


def names(data: Path) -> None:
    engine, peer = Engine(), Peer(torch.float32)
    engine.warm_up()
    listed = read_names(data / "sun397" / "scenes.txt")
    new = [f"{name} {os.getpid()}" for name in [*listed, "cove", "glade", "mews"]]
    compare(f"{len(new)} new names", lambda: engine.vocabulary(new), lambda: peer.texts(new), rounds=1)


def memory(data: Path) -> None:
    folder = data / "places100"
    # One unseen name, so that the text tower is in memory too.
    scenes = ", ".join([*read_names(folder / "scenes.txt"), f"glade {os.getpid()}"])
    command = [sys.executable, "-m", "scenepool", "label", folder / "photos", "--scenes", scenes, "--json"]
    with psutil.Popen(command, stdout=subprocess.PIPE) as labelling:
        sizes = [labelling.memory_info().rss / 1e9 for _ in labelling.stdout]
    print(f"memory on {len(sizes)} photos: peak {max(sizes):.2f} GB, {sizes[len(sizes) // 10]:.2f} GB after a tenth")


if __name__ == "__main__":
    for part in sys.argv[2:] or ["photos", "large", "process", "names", "memory"]:
        globals()[part](Path(sys.argv[1]))
