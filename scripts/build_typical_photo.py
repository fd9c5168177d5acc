"""Rebuild the mean and variation of photo vectors: build_typical_photo.py FOLDER...

The shipped file comes from ten-scenes/train, labelme8/train and coco-tuning. No labels are read.
"""

import sys

import numpy as np

from scenepool import Analysis, Engine
from scenepool.method import TYPICAL_PHOTO_FILE, whole_picture

DIRECTIONS = 256

if __name__ == "__main__":
    results = Engine().analyse_all(sys.argv[1:])
    pictures = np.stack([whole_picture(vars(result)) for result in results if isinstance(result, Analysis)])
    variances, directions = np.linalg.eigh(np.cov(pictures.T))
    variation = directions[:, -DIRECTIONS:] * np.sqrt(variances[-DIRECTIONS:])
    np.savez(TYPICAL_PHOTO_FILE, mean=pictures.mean(axis=0), variation=variation.astype(np.float16))
