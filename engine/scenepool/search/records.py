"""What the index keeps of a photo. A change to these layouts is a new format version in store.py."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from scenepool.analysis import Analysis
from scenepool.engine import USUAL, Engine
from scenepool.grid import cell_of
from scenepool.method import typical_photo
from scenepool.networks.specs import REGIONS, WIDTH
from scenepool.parallel import one_blas_thread
from scenepool.pooling import Pooler
from scenepool.regions import REGIONS_TYPE, boxes_of, find_regions
from scenepool.scoring import bar_to_clear
from scenepool.search.store import Content

SKETCH_WIDTH = 256
# A scene name's score is its dot product with `picture`; its fit follows from that score minus `bar`.
RECORD_TYPE = np.dtype([("picture", "<f2", WIDTH), ("bar", "<f2"), ("regions", REGIONS_TYPE)])
# Small enough to keep in memory for every photo, and enough to choose which records to read.
SKETCH_TYPE = np.dtype([("picture", "<f2", SKETCH_WIDTH), ("bar", "<f2"), ("person", "<f2", 9)])
NOBODY = -20
THUMBNAIL_SIDE = 288
THUMBNAIL_BYTES = 3_200


def thumbnail(photo: Image.Image) -> bytes:
    side: float = min(THUMBNAIL_SIDE, max(photo.size))
    while True:
        small, encoded = photo.copy(), io.BytesIO()
        small.thumbnail((side, side), Image.Resampling.BILINEAR)
        small.save(encoded, "WEBP", quality=35, method=0)
        if encoded.tell() <= THUMBNAIL_BYTES:
            return encoded.getvalue()
        side *= 0.93 * (THUMBNAIL_BYTES / encoded.tell()) ** 0.55


def contents(engine: Engine, analyses: Sequence[Analysis]) -> list[Content]:
    records, sketches = np.zeros(len(analyses), RECORD_TYPE), np.zeros(len(analyses), SKETCH_TYPE)
    records["regions"] = regions = find_regions(engine.network(REGIONS), analyses)
    any_name = Pooler(engine.vocabulary("beach"), USUAL)
    with one_blas_thread:
        scored = [engine.scores(analysis, any_name) for analysis in analyses]
        records["picture"] = pictures = np.array([scores.picture for scores in scored])
        sketches["picture"] = pictures @ typical_photo().directions
    records["bar"] = sketches["bar"] = [bar_to_clear(scores.background) for scores in scored]
    in_cell = cell_of(boxes_of(regions))[..., None] == np.arange(9)
    sketches["person"] = np.where(in_cell, regions["person"][..., None], NOBODY).max(axis=1)
    return [
        Content(record.tobytes(), sketch.tobytes(), thumbnail(analysis.photo))
        for record, sketch, analysis in zip(records, sketches, analyses, strict=True)
    ]
