"""EdgeBoxes (Zitnick and Dollár 2014): the boxes most likely to hold an object, whatever the object."""

import math

import cv2
import numpy as np
from PIL import Image

from scenepool.arrays import Array

SIDE = 128
KEPT_SHARE = 0.25
SUPPRESSION = 0.5
LEAST_AREA = 0.006
WHOLE_PHOTO = np.array([[0, 0, 1, 1]], np.float32)


def _edges(photo: Image.Image) -> tuple[Array, Array]:
    """Thin edge strengths and their normals. A Lab gradient stands in for the structured forest, which is not free."""
    lab = cv2.cvtColor(np.asarray(photo.resize((SIDE, SIDE), Image.Resampling.BILINEAR)), cv2.COLOR_RGB2Lab)
    lab = cv2.GaussianBlur(lab.astype(np.float32) * np.array([1, 2, 2], np.float32), (0, 0), 0.8)
    across, down = cv2.Sobel(lab, cv2.CV_32F, 1, 0), cv2.Sobel(lab, cv2.CV_32F, 0, 1)
    strongest = np.hypot(across, down).argmax(axis=2)[..., None]
    across, down = (np.take_along_axis(part, strongest, 2)[..., 0] for part in (across, down))
    ridges = cv2.Canny(across.astype(np.int16), down.astype(np.int16), 20, 40, L2gradient=True) > 0
    strength = np.hypot(across, down)
    return (ridges * strength / max(strength.max(), 1)).astype(np.float32), np.arctan2(down, across) % np.float32(np.pi)


def propose(photo: Image.Image) -> Array:
    """Boxes x 4, best first, as fractions of the photo. As in the paper: the top 25%, suppressed at 0.5.

    A photo with no edges gets one box, the whole of it.
    """
    finder = cv2.ximgproc.createEdgeBoxes(beta=1, maxBoxes=100_000, minBoxArea=LEAST_AREA * SIDE**2, minScore=0.005)
    found, objectness = map(np.asarray, finder.getBoundingBoxes(*_edges(photo)))
    if not len(found):
        return WHOLE_PHOTO
    best = np.argsort(-objectness.ravel(), kind="stable")[: math.ceil(KEPT_SHARE * len(found))]
    kept = found[best][cv2.dnn.NMSBoxes(found[best].tolist(), objectness.ravel()[best].tolist(), 0, SUPPRESSION)]
    corners = kept[:, :2] - 1  # OpenCV keeps the one-based corners of the authors' code.
    return (np.hstack([corners, corners + kept[:, 2:] + 1]) / SIDE).clip(0, 1).astype(np.float32)
