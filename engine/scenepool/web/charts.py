"""Coordinates for what the templates draw: charts, and boxes on a photo."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from scenepool.exploration import Exploration
from scenepool.results import Box

LEFT, RIGHT, TOP, BOTTOM = 42, 470, 8, 170
DRAWN_BOXES = 4
MOST_OVERLAP = 0.4


def apart(boxes: Sequence[Box]) -> list[Box]:
    """The first few boxes, without those that would only repeat an earlier one under another name."""
    rectangles = [(x0, y0, x1 - x0, y1 - y0) for x0, y0, x1, y1 in (box.box for box in boxes)]
    kept = cv2.dnn.NMSBoxes(rectangles, list(range(len(boxes), 0, -1)), 0, MOST_OVERLAP)
    return [boxes[place] for place in kept[:DRAWN_BOXES]]


@dataclass(frozen=True)
class LineChart:
    lines: list[str]
    """The `points` of one polyline a scene."""
    across: list[tuple[float, int]]
    up: list[tuple[float, str]]


def level_chart(found: Exploration, kind: str) -> LineChart:
    scores = np.array([getattr(level, kind).scores for level in found.levels])
    ticks = np.linspace(scores.min(), scores.max() + 1e-9, 4)
    xs = np.linspace(LEFT, RIGHT, len(found.levels)).round(1).tolist()

    def heights(values: np.ndarray) -> list[float]:
        return np.interp(values, ticks[[0, -1]], [BOTTOM, TOP]).round(1).tolist()

    return LineChart(
        lines=[" ".join(f"{x},{y}" for x, y in zip(xs, heights(line), strict=True)) for line in scores.T],
        across=[(x, level.level) for x, level in zip(xs, found.levels, strict=True)],
        up=[(y, f"{tick:.2f}") for y, tick in zip(heights(ticks), ticks, strict=True)],
    )
