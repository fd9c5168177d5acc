"""Photos with boxes, mirrored, cropped and tiled, so that a few hundred go further in training."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from scenepool.arrays import Array
from scenepool.photo import open_photo

LEAST_VISIBLE = 0.2


@dataclass(frozen=True)
class Boxed:
    photo: Image.Image
    boxes: Array
    names: Array


def read_boxed(folder: Path) -> list[Boxed]:
    rows = map(json.loads, (folder / "boxes.jsonl").read_text(encoding="utf-8").splitlines())
    return [
        Boxed(
            open_photo(folder / row["path"]),
            np.array([box["box"] for box in row["boxes"]], np.float32).reshape(-1, 4),
            np.array([box["name"] for box in row["boxes"]], str),
        )
        for row in rows
    ]


def mirrored(item: Boxed) -> Boxed:
    boxes = item.boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [1, 0, 1, 0]
    return Boxed(item.photo.transpose(Image.Transpose.FLIP_LEFT_RIGHT), boxes, item.names)


def cropped(item: Boxed, chance: random.Random) -> Boxed:
    size = np.array([chance.uniform(0.55, 0.95), chance.uniform(0.55, 0.95)])
    corner = (1 - size) * [chance.random(), chance.random()]
    moved = (item.boxes - np.tile(corner, 2)) / np.tile(size, 2)
    clipped = moved.clip(0, 1)
    kept = (clipped[:, 2:] - clipped[:, :2]).prod(1) > LEAST_VISIBLE * (moved[:, 2:] - moved[:, :2]).prod(1)
    window = np.concatenate([corner, corner + size]) * np.tile(item.photo.size, 2)
    return Boxed(item.photo.crop(tuple(window.round())), clipped[kept], item.names[kept])


def side_by_side(left: Boxed, right: Boxed, chance: random.Random) -> Boxed:
    seam = chance.randint(90, 166)
    photo = Image.new("RGB", (256, 256))
    photo.paste(left.photo.resize((seam, 256)))
    photo.paste(right.photo.resize((256 - seam, 256)), (seam, 0))
    share = seam / 256
    boxes = [left.boxes * [share, 1, share, 1], right.boxes * [1 - share, 1, 1 - share, 1] + [share, 0, share, 0]]
    return Boxed(photo, np.concatenate(boxes), np.concatenate([left.names, right.names]))


def variations(items: list[Boxed]) -> Iterator[Boxed]:
    chance = random.Random(0)
    for item in items:
        yield item
        yield mirrored(item)
        yield cropped(item, chance)
        yield cropped(mirrored(item), chance)
        yield side_by_side(cropped(item, chance), cropped(mirrored(chance.choice(items)), chance), chance)
