"""A query as it was understood."""

from dataclasses import dataclass
from typing import Literal

from scenepool.grid import EVERYWHERE, Cells, describe_cells

Relation = Literal["left of", "right of", "above", "below"]


@dataclass(frozen=True)
class Thing:
    """An object with the centre of its box in one of the cells."""

    names: tuple[str, ...]
    """Alternatives, as in "dog or cat"."""
    cells: Cells = EVERYWHERE

    def describe(self) -> str:
        names = " or ".join(self.names)
        return names if self.cells == EVERYWHERE else f"{names} {describe_cells(self.cells)}"


@dataclass(frozen=True)
class Clause:
    """One condition on a photo. Any of the options satisfies it; when negated, none of them may."""

    options: tuple[Thing, ...]
    negated: bool = False
    relation: Relation | None = None
    """The way that the thing must lie from the anchor."""
    anchor: Thing | None = None

    def describe(self) -> str:
        words = " or ".join(option.describe() for option in self.options)
        if self.anchor:
            words += f" {self.relation} {self.anchor.describe()}"
        return f"without {words}" if self.negated else words


@dataclass(frozen=True)
class Query:
    """A photo matches if it shows one of the scenes, when there are any, and every clause holds."""

    text: str
    scenes: tuple[str, ...]
    clauses: tuple[Clause, ...]
    plain: bool
    """No structure was found: the only scene is the text, to be matched against the whole picture."""

    def describe(self) -> str:
        """One line, such as "scene: beach; person on the right; without dog"."""
        if self.plain:
            return f"plain text: {self.text}"
        scenes = [f"scene: {' or '.join(self.scenes)}"] if self.scenes else []
        return "; ".join([*scenes, *(clause.describe() for clause in self.clauses)])
