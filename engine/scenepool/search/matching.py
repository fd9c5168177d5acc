"""Score index records against a query. Each part gives a probability, and a photo's score is their product."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from scenepool.arrays import Array, sigmoid, unit
from scenepool.engine import Engine
from scenepool.grid import EVERYWHERE, Cells
from scenepool.method import typical_photo
from scenepool.names import name_key
from scenepool.regions import Wanted, anywhere, as_box, best_region, boxes_of, positions_of, presence
from scenepool.results import Box
from scenepool.scenes import scene_groups
from scenepool.search.query import Clause, Query, Thing

LEAST_MATCH = 0.1
# Stricter than a label's fit: in a collection, most photos that nearly fit a scene show a neighbouring one.
SCENE_SLOPE = 4
SCENE_MIDPOINT = 1.2
SURELY_SEEN = 0.2
# How far a box's centre may be from where it was found: a floor, plus a share of the box's size.
CENTRE_ERROR = 0.01
CENTRE_ERROR_BY_SIZE = 0.05
# Roughly what a whole picture scores for an object that is in it. It only orders the shortlist.
OBJECT_BAR = 2.0
_DIRECTIONS = {"left of": (0, -1), "right of": (0, 1), "above": (1, -1), "below": (1, 1)}


def scene_chance(margins: Array) -> Array:
    return sigmoid(SCENE_SLOPE * (margins - SCENE_MIDPOINT))


def _absence(chance: Array) -> Array:
    # Even a plain sighting scores well under one, so one minus it would leave too much.
    return 1 / (1 + (chance / SURELY_SEEN) ** 4)


def _centres(boxes: Array) -> tuple[Array, Array]:
    sizes = boxes[..., 2:] - boxes[..., :2]
    return boxes[..., :2] + sizes / 2, CENTRE_ERROR + CENTRE_ERROR_BY_SIZE * sizes


def chance_in(cells: Cells, boxes: Array) -> Array:
    """The chance that each box's true centre is in these cells."""
    if cells == EVERYWHERE:
        return np.ones(boxes.shape[:-1], np.float32)
    centres, errors = _centres(boxes)
    first, last = sigmoid((1 / 3 - centres) / errors), sigmoid((centres - 2 / 3) / errors)
    thirds = (first, (1 - first - last).clip(0), last)
    return np.sum([thirds[cell % 3][..., 0] * thirds[cell // 3][..., 1] for cell in cells], axis=0)


def chance_related(relation: str, boxes: Array, anchors: Array) -> Array:
    """The chance that each box lies that way from each anchor, photos x boxes x anchors."""
    axis, sign = _DIRECTIONS[relation]
    (centres, errors), (anchor_centres, anchor_errors) = _centres(boxes), _centres(anchors)
    lead = sign * (centres[:, :, None, axis] - anchor_centres[:, None, :, axis])
    # The margin keeps two boxes around one object from being beside each other.
    return sigmoid(2 * lead / (errors[:, :, None, axis] + anchor_errors[:, None, :, axis]) - 4)


@dataclass(frozen=True, eq=False)
class Sighting:
    """For each photo: how likely a condition is, and the regions that best bear it out."""

    chance: Array
    regions: list[tuple[str, Array]] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Matches:
    scores: Array
    corners: Array
    conditions: list[list[Sighting]]
    """The alternatives of each condition that has boxes to show."""

    def boxes(self, photo: int) -> tuple[Box, ...]:
        best = [max(options, key=lambda option: option.chance[photo]) for options in self.conditions]
        shown = [region for sighting in best if sighting.chance[photo] >= LEAST_MATCH for region in sighting.regions]
        return tuple(as_box(name, self.corners[photo, places[photo]]) for name, places in shown)


class Matcher:
    def __init__(self, engine: Engine, query: Query) -> None:
        self._query = query
        things = [thing for clause in query.clauses for thing in (*clause.options, clause.anchor) if thing]
        keys = [name_key(scene) for scene in query.scenes]
        # Plain text may as well be an object that is small in the picture as a scene.
        unlisted = [key for key in keys if key not in scene_groups()]
        names = unlisted if query.plain else [name for thing in things for name in thing.names]
        with ThreadPoolExecutor(1) as meanwhile:
            objects = meanwhile.submit(engine.wanted, names)
            self._scenes = engine.default_method.name_vectors(keys) if keys else None
            self._objects: dict[str, Wanted] = dict(zip(names, objects.result(), strict=True))

    def promise(self, pictures: Array, bars: Array, people: Array) -> Array:
        """A rough score from the sketches alone, which decides whose records are read first."""
        directions = typical_photo().directions

        def best(vectors: Array) -> Array:
            return (pictures @ (vectors @ directions).T).max(axis=1)

        def rough(thing: Thing, name: str) -> Array:
            if self._objects[name].is_person:
                return sigmoid(people[:, sorted(thing.cells)].max(axis=1))
            return sigmoid(2 * (best(unit(self._objects[name].vector[None])) - OBJECT_BAR))

        chances = np.ones(len(bars), np.float32) if self._scenes is None else scene_chance(best(self._scenes) - bars)
        for clause in self._query.clauses:
            chance = np.max([rough(thing, name) for thing in clause.options for name in thing.names], axis=0)
            chances *= 1 - chance if clause.negated else chance
        return chances

    def match(self, records: Array) -> Matches:
        regions = records["regions"]
        boxes = boxes_of(regions)
        seen = {name: presence(regions, thing) for name, thing in self._objects.items()}
        scores = np.ones(len(records))
        if self._scenes is not None:
            scores *= scene_chance(
                (records["picture"].astype(np.float32) @ self._scenes.T).max(axis=1) - records["bar"]
            )
        if self._query.plain and seen:
            [as_object] = _sightings(Clause((Thing(tuple(seen)),)), seen, regions)
            return Matches(np.maximum(scores, as_object.chance), boxes, [[as_object]])
        conditions = []
        for clause in self._query.clauses:
            options = _sightings(clause, seen, regions)
            chance = np.max([option.chance for option in options], axis=0)
            scores *= _absence(chance) if clause.negated else chance
            if not clause.negated:
                conditions.append(options)
        return Matches(scores, boxes, conditions)


def _sightings(clause: Clause, seen: dict[str, Array], regions: Array) -> list[Sighting]:
    boxes = positions_of(regions)

    def placed(*things: Thing) -> list[tuple[str, Array]]:
        return [(name, seen[name] * chance_in(thing.cells, boxes)) for thing in things for name in thing.names]

    if clause.anchor is None or clause.relation is None:
        return [Sighting(anywhere(p), [(name, best_region(p, regions))]) for name, p in placed(*clause.options)]
    sightings = []
    for (name, p), (anchor, anchor_p) in product(placed(*clause.options), placed(clause.anchor)):
        # The anchor's best box settles where the thing may be, and the other way round; the likelier reading wins.
        anchor_place, place = best_region(anchor_p, regions), best_region(p, regions)
        beside = p * chance_related(clause.relation, boxes, _picked(boxes, anchor_place))[:, :, 0]
        opposite = anchor_p * chance_related(clause.relation, _picked(boxes, place), boxes)[:, 0]
        sightings += [
            Sighting(
                anywhere(beside) * anywhere(anchor_p), [(name, best_region(beside, regions)), (anchor, anchor_place)]
            ),
            Sighting(anywhere(p) * anywhere(opposite), [(name, place), (anchor, best_region(opposite, regions))]),
        ]
    return sightings


def _picked(boxes: Array, places: Array) -> Array:
    return np.take_along_axis(boxes, places[:, None, None], axis=1)
