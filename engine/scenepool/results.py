"""What the library returns. The command, the library and the page all show these same values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Evidence:
    """One object's term in a scene's score."""

    name: str
    synset: str
    probability: float
    contribution: float


@dataclass(frozen=True)
class Scene:
    """`score` is the sum of the objects' contributions, `other_objects` and `remainder`."""

    name: str
    score: float
    fit: float
    remainder: float
    other_objects: float
    objects: tuple[Evidence, ...]
    group: tuple[str, ...]
    """The two levels above a built-in scene; empty for any other name."""


@dataclass(frozen=True)
class Contrast:
    """Why the winner beat the runner-up: the same terms as in a Scene, each the winner's minus the runner-up's."""

    runner_up: str
    lead: float
    remainder: float
    other_objects: float
    objects: tuple[Evidence, ...]


@dataclass(frozen=True)
class Prediction:
    path: str
    none_fits: bool
    scenes: tuple[Scene, ...]
    """Best first."""
    suggestion: Scene | None
    """The built-in scene that fits, when no typed name does."""
    objects_alone: str
    """The name that the objects would have chosen without the remainder."""
    contrast: Contrast | None


@dataclass(frozen=True)
class Failure:
    """A file that could not be read, in the place that its result would have had."""

    path: str
    error: str


@dataclass(frozen=True)
class Box:
    name: str
    box: tuple[float, float, float, float]
    """x0, y0, x1, y1 as fractions of the upright photo, with y growing downward."""


@dataclass(frozen=True)
class Hit:
    query: str
    path: str
    score: float
    """From 0 to 1: roughly the chance that all of the query holds, so comparable across queries."""
    boxes: tuple[Box, ...]
    name: str
    """The path within the folder that was indexed."""
    record: int
    """The photo's number in its index, for `Collection.thumbnail`."""
