"""Everything that the image networks say about a photo. New names or filters reuse it and run no network."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from scenepool.arrays import Array
from scenepool.errors import PhotoError
from scenepool.networks.specs import Network, network_pixels
from scenepool.parallel import batched, map_ahead
from scenepool.photo import PhotoLike, open_photo
from scenepool.results import Failure
from scenepool.sources import Source


@dataclass(frozen=True, eq=False)
class Opened:
    path: str
    photo: Image.Image
    """Upright sRGB, shrunk if it was large."""


@dataclass(frozen=True, eq=False)
class Analysis(Opened):
    embedding: Array
    """SigLIP2's unit vector for the whole picture, 768."""
    patches: Array
    """SigLIP2's last states, 196 x 768, row by row from the top left."""
    early_patches: Array
    """The same from a middle layer, which knows more about outlines."""
    convnext_cells: Array
    """ConvNeXt's last feature map, 16 x 768, in the same order."""
    siglip_cosines: Array
    """The embedding's dot product with each object's centred text vector."""
    convnext_embedding: Array
    """ConvNeXt's view of the picture, mapped into SigLIP2's text space, 768."""
    convnext_logits: Array
    """Over the checkpoint's own 21,841 classes; `ObjectTable.fold` puts them in the table's order."""


Outputs = Mapping[str, Array]
"""What the networks say, under the names of an Analysis's fields: of one photo, or with one row a box."""


def analyse_photos(network: Network, photos: Sequence[Opened]) -> list[Analysis]:
    if not photos:
        return []
    outputs = network(np.stack([network_pixels(each.photo) for each in photos]))
    for output in outputs.values():
        output.setflags(write=False)
    return [
        Analysis(each.path, each.photo, **{name: output[row] for name, output in outputs.items()})
        for row, each in enumerate(photos)
    ]


def opened(photo: PhotoLike | Opened) -> Opened:
    if isinstance(photo, Opened):
        return photo
    return Opened(os.fspath(photo) if isinstance(photo, str | os.PathLike) else "", open_photo(photo))


def read_source(source: Source) -> Opened | Failure:
    try:
        return Opened(source.path, source.open())
    except PhotoError as error:
        return Failure(source.path, str(error))


def analyse_sources(network: Network, sources: Iterable[Source]) -> Iterator[Analysis | Failure]:
    """One result a source, in order. Some photos are decoded while others are in the network."""

    def analyse(batch: list[Source]) -> list[Analysis | Failure]:
        photos = [read_source(source) for source in batch]
        analyses = iter(analyse_photos(network, [photo for photo in photos if not isinstance(photo, Failure)]))
        return [photo if isinstance(photo, Failure) else next(analyses) for photo in photos]

    for results in map_ahead(analyse, batched(sources, network.batch_size)):
        yield from results
