"""What the model observes: superpixels, four kinds of feature for each, and patches inside them."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from scenepool.analysis import Analysis, Opened
from scenepool.arrays import Array, unit

Features = Literal["deep", "classic"]
SIDE = 224
SEGMENTED_SIDE = 112
SUPERPIXEL_SIDE = 22
SIFT_GRID = 22
SIFT_SIZE = 6  # OpenCV's descriptor is six times as wide as this.
ORIENTATIONS = 6


@dataclass(frozen=True, eq=False)
class Observed:
    segments: Array
    """Each pixel's superpixel, numbered from 0, on a square copy of the photo."""
    descriptors: tuple[Array, ...]
    """Shape, colour, location and texture, one row a superpixel; then the patches, one row each."""
    patch_regions: Array

    @property
    def regions(self) -> int:
        return len(self.descriptors[0])

    @property
    def centres(self) -> Array:
        """Each superpixel's x and y, as fractions of the photo."""
        return self.descriptors[2]


def observe(photo: Opened) -> Observed:
    """The patches are the network's if it is an Analysis, and otherwise dense SIFT."""
    pixels = np.asarray(photo.photo.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    lab = cv2.cvtColor(_shrunk(pixels), cv2.COLOR_RGB2Lab)
    segments = _superpixels(lab)
    patches = _deep_patches(photo) if isinstance(photo, Analysis) else _dense_sift(grey)
    across = round(len(patches) ** 0.5)
    centres = ((np.arange(across) + 0.5) * SEGMENTED_SIDE / across).astype(int)
    descriptors = (*_region_features(segments, lab, grey), patches)
    return Observed(segments, descriptors, segments[np.ix_(centres, centres)].ravel())


def _shrunk(image: Array) -> Array:
    return cv2.resize(image, (SEGMENTED_SIDE, SEGMENTED_SIDE), interpolation=cv2.INTER_AREA)


def _superpixels(lab: Array) -> Array:
    slic = cv2.ximgproc.createSuperpixelSLIC(cv2.GaussianBlur(lab, (3, 3), 0), cv2.ximgproc.SLIC, SUPERPIXEL_SIDE, 40)
    slic.iterate(5)
    slic.enforceLabelConnectivity(30)
    return np.unique(slic.getLabels(), return_inverse=True)[1].reshape(lab.shape[:2]).astype(np.uint8)


def _region_features(segments: Array, lab: Array, grey: Array) -> tuple[Array, Array, Array, Array]:
    labels = segments.ravel()
    areas = np.bincount(labels)

    def means(*planes: Array) -> Array:
        return np.stack([np.bincount(labels, plane.ravel()) / areas for plane in planes], axis=1)

    y, x = np.indices(segments.shape) / SEGMENTED_SIDE
    location = means(x, y)
    dx, dy = x - location[segments, 0], y - location[segments, 1]
    sizes = areas[:, None] / segments.size
    shape = np.hstack([np.log(sizes) / 10, means(dx * dx, dy * dy, dx * dy) / sizes])
    channels = lab.transpose(2, 0, 1) * np.array([1.0, 2, 2])[:, None, None]
    tint = means(*channels)
    colour = np.hstack([tint, np.sqrt(np.maximum(means(*channels**2) - tint**2, 0))])
    across, down = cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)
    angles = np.linspace(0, np.pi, ORIENTATIONS, endpoint=False, dtype=np.float32)
    energies = np.log1p(means(*(_shrunk(np.abs(across * np.cos(a) + down * np.sin(a))) for a in angles)))
    strength = energies.mean(axis=1, keepdims=True)
    return shape, colour, location, np.hstack([strength, 2 * (energies - strength)])


def _deep_patches(analysis: Analysis) -> Array:
    # The last layer knows what a thing is, and the middle one what it looks like.
    return np.hstack([unit(analysis.patches), unit(analysis.early_patches)]).astype(np.float16)


def _dense_sift(grey: Array) -> Array:
    steps = ((np.arange(SIFT_GRID) + 0.5) * SIDE / SIFT_GRID).tolist()
    _, descriptors = cv2.SIFT.create().compute(grey, [cv2.KeyPoint(x, y, SIFT_SIZE, 0) for y in steps for x in steps])
    return unit(np.sqrt(descriptors))  # RootSIFT (Arandjelović and Zisserman 2012).
