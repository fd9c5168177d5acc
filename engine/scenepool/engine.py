"""The engine behind the library, the command and the page."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain

from scenepool.analysis import Analysis, analyse_photos, analyse_sources
from scenepool.errors import InputError
from scenepool.explain import describe, most_prominent, predict
from scenepool.method import DefaultMethod, Method, Vocabulary
from scenepool.names import name_key, parse_names
from scenepool.networks import BATCH_SIZES, choose_runtime, load_network
from scenepool.networks.specs import IMAGE, REGIONS, SPECS, TEXT, Network, Spec
from scenepool.objects import OBJECT_PROMPTS, object_table
from scenepool.parallel import map_ahead, one_blas_thread
from scenepool.photo import PhotoLike, open_photo
from scenepool.regions import Wanted, find_regions, locate, wanted
from scenepool.results import Box, Evidence, Failure, Prediction, Scene
from scenepool.scenes import scene_groups
from scenepool.scoring import score
from scenepool.sources import find_photos
from scenepool.text import TextVectors

Names = str | Iterable[str] | None
Paths = str | os.PathLike | Iterable[str | os.PathLike]


class Engine:
    """Loads each network when it is first needed. It keeps nothing about a photo, so threads can share one.

    `runtime` is "int8" (OpenVINO), "cuda" or "float32" (torch). By default it is "cuda" if there is a GPU.
    """

    def __init__(self, runtime: str | None = None) -> None:
        self.runtime = choose_runtime(runtime)
        self.batch_size = BATCH_SIZES[self.runtime]
        self.text_vectors = TextVectors(lambda: self.network(TEXT), self.runtime)
        self._networks: dict[Spec, Network] = {}
        self._loading = {spec: threading.Lock() for spec in SPECS}
        self._vocabulary = lru_cache(maxsize=8)(self._encode)

    def network(self, spec: Spec) -> Network:
        with self._loading[spec]:
            if spec not in self._networks:
                self._networks[spec] = load_network(spec, self.runtime)
            return self._networks[spec]

    def warm_up(self) -> None:
        """Download and prepare the networks now, and not at the first photo or the first new name."""
        list(map_ahead(self.network, SPECS))

    def analyse(self, photo: PhotoLike) -> Analysis:
        """Run the image networks on a path, bytes, an open file or a Pillow image. Raises PhotoError."""
        opened = (os.fspath(photo) if isinstance(photo, str | os.PathLike) else "", open_photo(photo))
        return analyse_photos(self.network(IMAGE), [opened])[0]

    def analyse_all(self, paths: Paths) -> Iterator[Analysis | Failure]:
        """Stream through photos, folders and zips, in order."""
        sources = find_photos([paths] if isinstance(paths, str | os.PathLike) else paths)
        first = next(sources, None)
        if first is None:
            raise InputError("No photos were found there.")
        return analyse_sources(self.network(IMAGE), chain([first], sources))

    def label(
        self, photo: PhotoLike | Analysis, scenes: Names = None, *, top: int = 5, objects_only: bool = False
    ) -> Prediction:
        """Rank the names, or the built-in scenes, for one photo. Given an Analysis, it runs no image network."""
        vocabulary = self.vocabulary(scenes)
        return self._predict(self._analysis(photo), vocabulary, top, objects_only)

    def label_all(
        self, paths: Paths, scenes: Names = None, *, top: int = 5, objects_only: bool = False
    ) -> Iterator[Prediction | Failure]:
        """Label photos, folders and zips as a stream. An unreadable file gives a Failure in its place."""
        vocabulary = self.vocabulary(scenes)
        return (
            self._predict(result, vocabulary, top, objects_only) if isinstance(result, Analysis) else result
            for result in self.analyse_all(paths)
        )

    def objects(self, photo: PhotoLike | Analysis, *, top: int = 10) -> tuple[Evidence, ...]:
        """The photo's most prominent objects, whatever the scene. Each one's contribution is its probability."""
        with one_blas_thread:
            return most_prominent(score(self._analysis(photo), self.vocabulary(None), objects_only=True), top)

    def locate(self, photo: PhotoLike | Analysis, objects: Iterable[str | Evidence]) -> tuple[Box, ...]:
        """The best box for each object, named freely or taken from a result. One that is not seen gets none."""
        regions = find_regions(self.network(REGIONS), [self._analysis(photo)])
        table = object_table()
        things = [
            wanted(item.name, table.vectors(table.row(item.synset)))
            if isinstance(item, Evidence)
            else self.wanted([name_key(item)])[0]
            for item in ([objects] if isinstance(objects, str) else objects)
        ]
        with one_blas_thread:
            return locate(regions, things)

    def wanted(self, names: Sequence[str]) -> list[Wanted]:
        return [wanted(*pair) for pair in zip(names, self.text_vectors(names, OBJECT_PROMPTS), strict=True)]

    def _analysis(self, photo: PhotoLike | Analysis) -> Analysis:
        return photo if isinstance(photo, Analysis) else self.analyse(photo)

    def vocabulary(self, scenes: Names) -> Vocabulary:
        return self._vocabulary(() if scenes is None else parse_names(scenes), self.default_method)

    @cached_property
    def default_method(self) -> DefaultMethod:
        return DefaultMethod(self.text_vectors)

    def _encode(self, names: tuple[str, ...], method: Method) -> Vocabulary:
        if not names:
            return Vocabulary(tuple(scene_groups()), method.background, method)
        return Vocabulary(names, method.name_vectors([name_key(name) for name in names]), method)

    def _predict(self, analysis: Analysis, vocabulary: Vocabulary, top: int, objects_only: bool) -> Prediction:
        if top < 1:
            raise InputError("top must be 1 or more.")

        def suggest() -> Scene:
            name = list(scene_groups())[scores.background.argmax()]
            best = Vocabulary((name,), vocabulary.method.name_vectors([name]), vocabulary.method)
            return describe(score(analysis, best, objects_only), best, 0)

        with one_blas_thread:
            scores = score(analysis, vocabulary, objects_only)
            return predict(analysis.path, scores, vocabulary, top, suggest)
