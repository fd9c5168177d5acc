"""The words of the query language, and the forms that names take in it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

from scenepool.grid import SPELLINGS
from scenepool.names import name_key
from scenepool.objects import object_table
from scenepool.scenes import scene_groups

ARTICLES = frozenset({"a", "an", "the", "some", "any"})
COLOURS = frozenset(
    {"black", "white", "grey", "gray", "brown", "red", "orange", "yellow", "green", "blue", "purple", "pink"}
)
PHOTO_WORDS = frozenset(
    word + ending for word in ("photo", "photograph", "picture", "pic", "image", "scene") for ending in ("", "s")
)
PLACE_PREPOSITIONS = frozenset({"on", "at", "in", "to", "toward", "towards", "near", "along", "across"})
SCENE_PREPOSITIONS = frozenset({"in", "at", "on", "inside"})
PLACE_PARTS = frozenset({"side", "sides", "corner", "corners", "part", "half", "third", "edge", "area"})
PLACE_WORDS = frozenset(word for spelling in SPELLINGS for word in spelling.split())
# Each spelling of a link between two phrases, and the link that it means.
LINKS = {
    **dict.fromkeys(("with", "containing", "showing", "featuring", "where", "that has", "that have"), "with"),
    **dict.fromkeys(("without", "no", "not", "neither", "except", "excluding"), "without"),
    **dict.fromkeys(("and", "but"), "and"),
    **dict.fromkeys(("or", "nor", "and or"), "or"),
    **dict.fromkeys(("below", "beneath", "underneath", "under"), "below"),
    **dict.fromkeys((",", ":"), ","),
    "above": "above",
}

_FILLER = ARTICLES | {"is", "are", "there", "there's", "either", "please", "that", "which"}
_PEOPLE = ("people", "persons", "human", "humans", "someone", "somebody", "anyone", "anybody")
_NUMBERS = frozenset({"two", "three", "four", "five", "six", "several", "many", "few"})
_IRREGULAR = dict.fromkeys(_PEOPLE, "person") | {
    "children": "child",
    "men": "man",
    "women": "woman",
    "mice": "mouse",
    "geese": "goose",
    "oxen": "ox",
    "feet": "foot",
    "teeth": "tooth",
    "leaves": "leaf",
    "cacti": "cactus",
}
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"))
_SIMPLE_PLURAL = re.compile(r"[a-z]{2}(?:[bdgklmnprtwy]|[dgklmnprt]e)s$")
# Their singulars are other objects.
_PLURAL_ONLY = frozenset({"glasses", "jeans", "shorts", "woods", "stairs"})
# Everyday names that grammar would take apart and the shipped vocabularies lack.
_SET_PHRASES = ("salt and pepper", "rock and roll", "no parking", "no entry", "no smoking", "crime scene")
# They end the names of built-in scenes, but by themselves they are things in a scene.
_NOT_SCENES = frozenset({"car", "counter", "desk", "floor", "gate", "ground", "ice", "ring", "sky", "wall", "wheel"})
_LONGEST_NAME = 6

_MARKS = {"&": " and ", "+": " and ", "/": " or ", "|": " or ", ":": " : "} | dict.fromkeys(",;、،", " , ")
_APOSTROPHES_AND_HYPHENS = str.maketrans("’‐", "'-")
# These three belong to a word only inside it: "t-shirt", "bird's", "3.5".
_LOOSE_MARK = re.compile(r"(?<!\w)[-'.]|[-'.](?!\w)")
_SHORTHANDS = {"w/o": "without", "w/": "with", "nobody": "no person", "no one": "no person"}
_SHORTHAND = re.compile(r"\b(?:w/o\b|w/|nobody\b|no one\b(?!-))")


def one_of(phrases: Iterable[str]) -> str:
    """A pattern for the longest of the phrases that fits, with the space that follows it, also in verbose mode."""
    return f"(?:(?:{'|'.join(map(re.escape, sorted(phrases, key=len, reverse=True)))})[ ])"


_REQUEST = re.compile(
    rf"""(?:please\ )?
    (?:{one_of(("find", "finding", "find me", "show me", "give me", "search for", "look for", "looking for"))}
      | {one_of(("show", "search", "get"))}(?={one_of(ARTICLES | PHOTO_WORDS | {"all"})}))?
    (?:all\ )?
    (?:{one_of(ARTICLES | {"my"})}?{one_of(PHOTO_WORDS)}of\ )?""",
    re.VERBOSE,
)
_BACK_REFERENCE = re.compile(r"(?<= )in (?:it|them) ")


def split_words(text: str) -> list[str]:
    """Lower-case words and separators, without the opening request. A name that holds grammar is joined by "_"."""
    text = _SHORTHAND.sub(lambda found: f"{_SHORTHANDS[found[0]]} ", name_key(text))
    text = _LOOSE_MARK.sub(" ", "".join(map(_respell, text.translate(_APOSTROPHES_AND_HYPHENS))))
    words = [piece for word in text.split() for piece in _unhyphenate(word)]
    line = "".join(f"{word} " for word in _join_names(words))
    return _BACK_REFERENCE.sub("", _REQUEST.sub("", line, count=1)).split()


def _respell(char: str) -> str:
    if char in _MARKS:
        return _MARKS[char]
    category = unicodedata.category(char)
    # Emoji, which are "So", can be searched for.
    return char if category[0] in "LMN" or category == "So" or char in "-'." else " "


def _unhyphenate(word: str) -> list[str]:
    pieces = word.split("-")
    return (
        pieces if all(piece in PLACE_WORDS or piece in PLACE_PARTS or piece == "hand" for piece in pieces) else [word]
    )


def _join_names(words: list[str]) -> list[str]:
    joined = []
    start = 0
    while start < len(words):
        lengths = range(_LONGEST_NAME, 1, -1)
        length = next((length for length in lengths if _is_one_name(words[start : start + length])), 1)
        joined.append("_".join(words[start : start + length]))
        start += length
    return joined


def _is_one_name(words: list[str]) -> bool:
    two_colours = len(words) == 3 and words[1] == "and" and {words[0], words[2]} <= COLOURS
    return two_colours or " ".join(words) in _names_with_grammar()


def without_filler(words: Sequence[str]) -> list[str]:
    return [word for word in words if word not in _FILLER]


def without_photo_word(words: Sequence[str]) -> Sequence[str]:
    """Turn "castle scenes" into "castle"."""
    return words[:-1] if words and words[-1] in PHOTO_WORDS else words


def scene_name(words: Sequence[str]) -> str:
    """A scene as it was typed, without the filler around it. It is empty for "photos"."""
    kept = [index for index, word in enumerate(without_photo_word(words)) if word not in _FILLER]
    return " ".join(words[kept[0] : kept[-1] + 1]).replace("_", " ") if kept else ""


def thing_name(words: Sequence[str]) -> str:
    """An object's name without filler, singular where that is safe."""
    words = without_filler(words)
    name = " ".join(words).replace("_", " ")
    counted = words[0] in _NUMBERS or words[0].isdigit() or "of" in words
    if counted or name in _object_names():
        return name
    start, space, last = name.rpartition(" ")
    # The whole name is tried first: "wine glasses" has a singular, though "glasses" has none.
    whole = (start + space + form for form in _singular_forms(last) if start)
    known = (form for form in whole if form in _object_names() or form.replace(" ", "") in _object_names())
    return next(known, start + space + _singular(last))


def _singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word in _PLURAL_ONLY or word in _object_names():
        return word
    # Rules alone make "wafe" of "waves" and "cactu" of "cactus", so only the simplest needs no known noun.
    fallback = word[:-1] if _SIMPLE_PLURAL.search(word) else word
    return next((form for form in _singular_forms(word) if form in _nouns()), fallback)


def _singular_forms(word: str) -> list[str]:
    if word.endswith("ss"):
        return []
    return [word.removesuffix(plural) + singular for plural, singular in _ENDINGS if word.endswith(plural)]


def is_noun(word: str) -> bool:
    """Whether the word, or its singular, ends the name of a known object or scene."""
    return _singular(word) in _nouns()


def is_scene(words: Sequence[str]) -> bool:
    """Whether the words end as a built-in scene's name does, like "park" or "busy street"."""
    name = scene_name(words)
    noun = name.rpartition(" ")[2]
    return name in scene_groups() or (noun in _scene_nouns() and noun not in _NOT_SCENES)


@cache
def _object_names() -> frozenset[str]:
    return frozenset(object_table().words)


@cache
def _scene_nouns() -> frozenset[str]:
    return frozenset(name.rpartition(" ")[2] for name in scene_groups())


@cache
def _nouns() -> frozenset[str]:
    return _scene_nouns().union(_IRREGULAR.values(), (name.rpartition(" ")[2] for name in _object_names()))


@cache
def _names_with_grammar() -> frozenset[str]:
    grammar = PLACE_WORDS | PLACE_PREPOSITIONS | PHOTO_WORDS | ARTICLES | set(LINKS)
    names = (name.split() for name in (*_object_names(), *scene_groups()))
    # "a battery" and "above the clouds" are listed, but in a sentence their first word is grammar.
    kept = (words for words in names if words[0] not in ARTICLES and words[0] not in LINKS)
    return frozenset(" ".join(words) for words in kept if not grammar.isdisjoint(words)).union(_SET_PHRASES)
