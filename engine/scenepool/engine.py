"""The engine behind the library, the command and the page."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from scenepool.analysis import Analysis, Opened, Outputs, analyse_photos, analyse_sources, opened, read_source
from scenepool.arrays import Array
from scenepool.errors import InputError
from scenepool.explain import most_prominent, predict
from scenepool.exploration import Exploration, explore
from scenepool.grid import parse_cells
from scenepool.method import DefaultMethod, Method, Vocabulary
from scenepool.names import name_key, parse_names
from scenepool.networks import BATCH_SIZES, choose_runtime, load_network
from scenepool.networks.specs import BOXES, IMAGE, REGIONS, SPECS, TEXT, Network, Spec, network_pixels
from scenepool.objects import OBJECT_PROMPTS, object_table
from scenepool.paper.method import Paper, PaperMethod
from scenepool.parallel import map_ahead, one_blas_thread
from scenepool.photo import PhotoLike
from scenepool.pooling import Pooler, Pooling
from scenepool.positions import Positions, merged, one_pass, real_crops
from scenepool.regions import Wanted, as_box, find_regions, locate, wanted
from scenepool.results import Box, Evidence, Failure, Prediction
from scenepool.scoring import Scores, narrowed, score
from scenepool.sources import Paths, Source, photos_in
from scenepool.text import TextVectors

Names = str | Iterable[str] | None
USUAL = Pooling()


class Engine:
    """Loads each network when it is first needed. It has no current photo, so threads can share one.

    `runtime` is "int8" (OpenVINO), "cuda" or "float32" (torch). By default it is "cuda" if there is a GPU.
    Wherever a `method` is taken, it is "default", "paper", or a `Paper` with other text vectors.
    """

    def __init__(self, runtime: str | None = None) -> None:
        self.runtime = choose_runtime(runtime)
        self.batch_size = BATCH_SIZES[self.runtime]
        self.text_vectors = TextVectors(lambda: self.network(TEXT), self.runtime)
        self._networks: dict[Spec, Network] = {}
        self._loading = {spec: threading.Lock() for spec in SPECS}
        self._vocabulary = lru_cache(maxsize=8)(_encode)
        self._paper_method = lru_cache(maxsize=4)(PaperMethod)
        # What is worked out later for a photo lives only as long as the caller keeps that photo's Analysis.
        self._classified: WeakKeyDictionary[Opened, Outputs] = WeakKeyDictionary()
        self._positions: WeakKeyDictionary[Opened, dict[tuple[Method, bool], Positions]] = WeakKeyDictionary()

    def network(self, spec: Spec) -> Network:
        with self._loading[spec]:
            if spec not in self._networks:
                self._networks[spec] = load_network(spec, self.runtime)
            return self._networks[spec]

    def warm_up(self, specs: Iterable[Spec] = SPECS) -> None:
        """Download and prepare the networks now, and not at the first photo or the first new name."""
        list(map_ahead(self.network, specs))

    def analyse(self, photo: PhotoLike | Analysis) -> Analysis:
        """Run the image networks on a path, bytes, an open file or a Pillow image. Raises PhotoError."""
        return photo if isinstance(photo, Analysis) else analyse_photos(self.network(IMAGE), [opened(photo)])[0]

    def analyse_all(self, paths: Paths) -> Iterator[Analysis | Failure]:
        """Stream through photos, folders and zips, in order."""
        sources = photos_in(paths)
        return analyse_sources(self.network(IMAGE), sources)

    def label(
        self,
        photo: PhotoLike | Analysis,
        scenes: Names = None,
        *,
        top: int = 5,
        objects_only: bool = False,
        method: str | Paper = "default",
        pooling: Pooling = USUAL,
    ) -> Prediction:
        """Rank the names, or the built-in scenes, for one photo. Given an Analysis, it runs no image network."""
        pooler = Pooler(self.vocabulary(scenes, method), pooling)
        return self._predict(self.look(photo, pooler.vocabulary.method), pooler, _checked(top), objects_only)

    def label_all(
        self,
        paths: Paths,
        scenes: Names = None,
        *,
        top: int = 5,
        objects_only: bool = False,
        method: str | Paper = "default",
        pooling: Pooling = USUAL,
    ) -> Iterator[Prediction | Failure]:
        """Label photos, folders and zips as a stream. An unreadable file gives a Failure in its place."""
        names, sources, top = parse_names(() if scenes is None else scenes), photos_in(paths), _checked(top)
        with ThreadPoolExecutor(1) as meanwhile:
            loading = meanwhile.submit(self.network, self.method(method).network)
            pooler = Pooler(self.vocabulary(names, method), pooling)
            loading.result()
        return (
            self._predict(result, pooler, top, objects_only) if isinstance(result, Opened) else result
            for result in self.look_at_all(sources, pooler.vocabulary.method, pooling)
        )

    def explore(
        self,
        photo: PhotoLike | Analysis,
        scenes: Names = None,
        *,
        top: int = 5,
        method: str | Paper = "default",
        pooling: Pooling = USUAL,
    ) -> Exploration:
        """The pooled objects, their boxes, and the scenes' scores level by level."""
        vocabulary = self.vocabulary(scenes, method)
        analysis = self.look(photo, vocabulary.method)
        with one_blas_thread:
            probabilities = self.probabilities(analysis, vocabulary.method, pooling)
            found = explore(analysis.path, vocabulary, pooling, probabilities, _checked(top))
        if pooling.boxes is None:
            return found
        positions, cells = self.positions(analysis, vocabulary.method, pooling.crops), parse_cells(pooling.cells)
        rows = {item.name: object_table().row(item.synset) for item in found.prominent}
        seen = positions.pooled("max", cells)
        boxes = tuple(as_box(name, positions.telling_box(row, cells)) for name, row in rows.items() if seen[row])
        return replace(found, boxes=boxes)

    def objects(self, photo: PhotoLike | Analysis, *, top: int = 10) -> tuple[Evidence, ...]:
        """The photo's most prominent objects, whatever the scene. Each one's contribution is its probability."""
        with one_blas_thread:
            return most_prominent(self.scores(self.analyse(photo), Pooler(self.vocabulary(None), USUAL)).pooled, top)

    def locate(self, photo: PhotoLike | Analysis, objects: Iterable[str | Evidence]) -> tuple[Box, ...]:
        """The best box for each object, named freely or taken from a result. One that is not seen gets none."""
        regions = find_regions(self.network(REGIONS), [self.analyse(photo)])
        table = object_table()
        things = [
            wanted(item.name, table.vectors(table.row(item.synset)))
            if isinstance(item, Evidence)
            else self.wanted([name_key(item)])[0]
            for item in ([objects] if isinstance(objects, str) else objects)
        ]
        with one_blas_thread:
            return locate(regions, things)

    # What follows serves the other parts of the package.

    def wanted(self, names: Sequence[str]) -> list[Wanted]:
        return [wanted(*pair) for pair in zip(names, self.text_vectors(names, OBJECT_PROMPTS), strict=True)]

    @cached_property
    def default_method(self) -> DefaultMethod:
        return DefaultMethod(self.text_vectors)

    def method(self, choice: str | Paper) -> Method:
        if choice == "default":
            return self.default_method
        if choice == "paper" or isinstance(choice, Paper):
            return self._paper_method(choice if isinstance(choice, Paper) else Paper())
        raise InputError(f"There is no method called {choice!r}. Use default or paper.")

    def vocabulary(self, scenes: Names, method: str | Paper = "default") -> Vocabulary:
        return self._vocabulary(() if scenes is None else parse_names(scenes), self.method(method))

    def look(self, photo: PhotoLike | Analysis, method: Method) -> Opened:
        """Only a method that uses the image network has the photo analysed."""
        return self.analyse(photo) if method.network == IMAGE else opened(photo)

    def look_at_all(self, sources: Iterable[Source], method: Method, pooling: Pooling) -> Iterator[Opened | Failure]:
        """In order, with the slow work for this method and pooling done ahead on every core."""
        uses_image = method.network == IMAGE
        photos = analyse_sources(self.network(IMAGE), sources) if uses_image else map_ahead(read_source, sources)
        if uses_image and pooling.boxes is None:
            return photos

        def worked_on(photo: Opened | Failure) -> Opened | Failure:
            if isinstance(photo, Opened):
                with one_blas_thread:
                    self.probabilities(photo, method, pooling)
            return photo

        return map_ahead(worked_on, photos)

    def outputs(self, analysis: Opened, method: Method) -> Outputs:
        if method.network == IMAGE:
            return vars(analysis)
        if analysis not in self._classified:
            found = self.network(method.network)(np.stack([network_pixels(analysis.photo)]))
            self._classified[analysis] = vars(analysis) | {name: rows[0] for name, rows in found.items()}
        return self._classified[analysis]

    def positions(self, analysis: Opened, method: Method, crops: bool = False) -> Positions:
        from scenepool.proposals import propose  # OpenCV is slow to import, and most runs need no boxes.

        known = self._positions.setdefault(analysis, {})
        if (method, crops) not in known:
            boxes = next(iter(known.values())).boxes if known else propose(analysis.photo)
            whole = self.outputs(analysis, method)
            if crops:
                batches = real_crops(self.network(method.network), analysis.photo, boxes)
            else:
                batches = one_pass(self.network(BOXES), whole, boxes)
            judged = ((method.probabilities(batch), method.logits(batch)) for batch in batches)
            probabilities, logits = map(np.concatenate, zip(*judged, strict=True))
            known[method, crops] = Positions.of(boxes, probabilities, logits - method.logits(whole))
        return known[method, crops]

    def probabilities(self, analysis: Opened, method: Method, pooling: Pooling) -> Array:
        if pooling.boxes is None:
            return method.probabilities(self.outputs(analysis, method))
        by_boxes = self.positions(analysis, method, pooling.crops).pooled(pooling.boxes, parse_cells(pooling.cells))
        return merged(self.probabilities(analysis, method, USUAL), by_boxes) if pooling.merge else by_boxes

    def scores(self, analysis: Opened, pooler: Pooler, objects_only: bool = False) -> Scores:
        method = pooler.vocabulary.method
        picture = None if objects_only or pooler.pooling != USUAL else method.picture(vars(analysis))
        probabilities = self.probabilities(analysis, method, pooler.pooling)
        return score(narrowed(pooler, probabilities, picture), probabilities, picture)

    def _predict(self, analysis: Opened, pooler: Pooler, top: int, objects_only: bool) -> Prediction:
        with one_blas_thread:
            scores = self.scores(analysis, pooler, objects_only)
            return predict(analysis.path, scores, top, lambda: self.scores(analysis, pooler.background, objects_only))


def _encode(names: tuple[str, ...], method: Method) -> Vocabulary:
    if not names:
        return method.built_in
    return Vocabulary(names, method.name_vectors([name_key(name) for name in names]), method)


def _checked(top: int) -> int:
    if top < 1:
        raise InputError("top must be 1 or more.")
    return top
