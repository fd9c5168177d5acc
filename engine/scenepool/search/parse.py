"""Turn typed text into a query: words become tokens, tokens phrases, and phrases scenes and clauses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple, get_args

from scenepool.errors import InputError
from scenepool.grid import EVERYWHERE, PLACES, SPELLINGS, Cells
from scenepool.search import wording
from scenepool.search.query import Clause, Query, Relation, Thing
from scenepool.search.wording import (
    ARTICLES,
    COLOURS,
    LINKS,
    PHOTO_WORDS,
    PLACE_PARTS,
    PLACE_PREPOSITIONS,
    SCENE_PREPOSITIONS,
    one_of,
)

MAX_QUERY_LENGTH = 500
MAX_THINGS = 8

_RELATIONS: dict[str, Relation] = {relation: relation for relation in get_args(Relation)}
_SIDES = frozenset({"left", "right"})
_PHRASE_ENDS = frozenset({"", *(link.split()[0] for link in LINKS)})
_LOOKAHEAD = 16
_LINK = re.compile(one_of(LINKS))
_PLACE = re.compile(
    rf"""(?:(?:right\ )?(?P<preposition>{one_of(PLACE_PREPOSITIONS)}))?(?P<article>the\ )?(?:far\ |very\ )?
    (?P<spot>{one_of(SPELLINGS)})
    (?P<part>(?:hand\ )?{one_of(PLACE_PARTS)})?
    (?P<frame>(?:of|in)\ {one_of(ARTICLES)}?{one_of(PHOTO_WORDS | {"frame"})})?""",
    re.VERBOSE,
)


class _NoStructure(Exception):
    """The words do not fit the grammar, so they are searched as they are."""


class _Token(NamedTuple):
    kind: str
    """Either "word" or "place", or the link to the next phrase: a value of LINKS, a relation or "in"."""
    word: str = ""
    cells: Cells = EVERYWHERE


@dataclass
class _Phrase:
    link: str
    """What joins it to the phrase before; empty when nothing does."""
    words: list[str] = field(default_factory=list)
    cells: Cells | None = None

    @property
    def named(self) -> bool:
        return bool(wording.without_filler(self.words))


_Group = list[_Phrase]
"""Phrases joined by "or". The first one holds the link of them all."""


def parse_query(text: str, cells: Cells | None = None) -> Query:
    """Understand a query. `cells` is the position of the wanted things that have none in the text."""
    text = " ".join(text.split())
    if not text:
        raise InputError("The query is empty. Type a scene or an object, such as “beach with a person on the right”.")
    if len(text) > MAX_QUERY_LENGTH:
        raise InputError(f"The query is longer than {MAX_QUERY_LENGTH} characters. Shorten it.")
    try:
        scenes, clauses = _understand(wording.split_words(text), cells or EVERYWHERE)
    except _NoStructure:
        return Query(text, (text,), (), plain=True)
    things = [thing for clause in clauses for thing in (*clause.options, clause.anchor) if thing]
    if sum(len(thing.names) for thing in things) > MAX_THINGS:
        raise InputError(f"The query asks for more than {MAX_THINGS} things. Leave some out.")
    return Query(text, scenes, clauses, plain=False)


def _understand(words: list[str], cells: Cells) -> tuple[tuple[str, ...], tuple[Clause, ...]]:
    groups = _group(_attach_loose_parts(_phrases(_tokens(words))))
    if cells == EVERYWHERE and _is_prose(groups):
        raise _NoStructure
    scenes = _take_opening_scene(groups, cells) or _take_later_scene(groups)
    clauses = _clauses(groups, cells)
    if not clauses and len(scenes) < 2:
        raise _NoStructure
    return tuple(dict.fromkeys(scenes)), clauses


# Words to tokens.


def _tokens(words: list[str]) -> list[_Token]:
    tokens: list[_Token] = []
    start = 0
    while start < len(words):
        ahead = "".join(f"{word} " for word in words[start : start + _LOOKAHEAD])
        previous = tokens[-1].kind if tokens else ""
        found, length = _read_place(ahead, previous) or _read_link(ahead, previous) or _read_word(ahead, previous)
        if found[0].kind == "place" and [token.kind for token in tokens[-2:]] == ["place", "or"]:
            found[0] = _Token("place", cells=tokens[-2].cells | found[0].cells)
            del tokens[-2:]
        tokens += found
        start += length
    return tokens


def _read_place(ahead: str, previous: str) -> tuple[list[_Token], int] | None:
    """The tokens of a position, or of a relation that is worded like one, and how many words they take."""
    match = _PLACE.match(ahead)
    if not match:
        return None
    spot, length, rest = match["spot"].strip(), match[0].count(" "), ahead[match.end() :].split()
    # People who say "in the middle" of a photo mean neither left nor right, at whatever height.
    place = _Token("place", cells=PLACES["centre"] if spot == "middle" else SPELLINGS[spot])
    if rest[:1] == ["of"]:
        tokens = _read_place_of(match, place, rest[1:]) if previous else None
        return (tokens, length + 1) if tokens else None
    if not _is_position(match, previous, rest):
        return None
    return [place], length + (rest[:1] == [":"])


def _read_place_of(match: re.Match[str], place: _Token, rest: list[str]) -> list[_Token] | None:
    """Tell "on the left of a beach photo" from "on the left of a person" and from "the top of a cake"."""
    spot, preposition = match["spot"].strip(), (match["preposition"] or "").strip()
    name = list(takewhile(lambda word: word not in _PHRASE_ENDS and word not in PLACE_PREPOSITIONS, rest))
    if not name:
        return None
    in_scene = [place, _Token("in", "of")]
    if name[-1] in PHOTO_WORDS and (preposition or spot in _SIDES):
        return in_scene
    if match[0] == "on top ":
        return [_Token("above")]
    if preposition in SCENE_PREPOSITIONS and wording.is_scene(name):
        return in_scene
    return [_Token(f"{spot} of")] if spot in _SIDES else None


def _is_position(match: re.Match[str], previous: str, rest: list[str]) -> bool:
    """Tell "dog at the top" from "mountain top" and "man in a top hat"."""
    following = rest[0] if rest else ""
    spot = match["spot"].split()
    sideways = not _SIDES.isdisjoint(spot)
    ends = following in _PHRASE_ENDS or following in ARTICLES
    pauses = ends or following in PLACE_PREPOSITIONS or following in ("inside", "is", "are")
    if match["frame"]:
        return True
    if not match["preposition"]:
        clear = sideways or len(spot) > 1 or spot == ["anywhere"]
        return pauses if clear else ends and previous != "word"
    if pauses or match["part"] or (match["article"] and previous != "word"):
        return True
    if not sideways or match["preposition"] == "in ":
        return False
    # "on the left bank" is a name, unlike "on the left wearing a hat" and "on the left cat on the right".
    return following.endswith("ing") or not wording.is_noun(following) or not _SIDES.isdisjoint(rest)


def _read_link(ahead: str, previous: str) -> tuple[list[_Token], int] | None:
    match = _LINK.match(ahead)
    if not match:
        return None
    spelling, following = match[0].strip(), ahead[match.end() :].partition(" ")[0]
    # As in "above the clouds", "seen from above" and "under construction".
    lacks_an_end = not previous or following in _PHRASE_ENDS or following in PLACE_PREPOSITIONS
    if LINKS[spelling] in _RELATIONS and (lacks_an_end or (spelling == "under" and following not in ARTICLES)):
        return None
    return [_Token(LINKS[spelling])], match[0].count(" ")


def _read_word(ahead: str, previous: str) -> tuple[list[_Token], int]:
    word = ahead.partition(" ")[0]
    return [_Token("in" if word in SCENE_PREPOSITIONS and previous in ("", ",", "place") else "word", word)], 1


# Tokens to groups of phrases.


def _phrases(tokens: list[_Token]) -> list[_Phrase]:
    phrases = [_Phrase("")]
    complete = False
    for token in tokens:
        last = phrases[-1]
        if token.kind == "word":
            if complete:
                phrases.append(_Phrase(""))
            phrases[-1].words.append(token.word)
        elif token.kind == "place":
            if last.cells:
                phrases.append(_Phrase(""))
            phrases[-1].cells = token.cells
        elif last.named or last.cells:
            phrases.append(_Phrase(token.kind, token.word.split()))
        else:
            phrases[-1] = _Phrase(_merge_links(last.link, token.kind), token.word.split())
        complete = token.kind == "place" and phrases[-1].named
    if not phrases[-1].named and not phrases[-1].cells and phrases[-1].link in ("", ",", "and", "or"):
        phrases.pop()
    return phrases


def _merge_links(first: str, second: str) -> str:
    """One link for two in a row, such as "with no" or ", and"."""
    if first in _RELATIONS or (second in _RELATIONS and first in ("without", "or")):
        raise _NoStructure
    return first if first == "without" or (first and second == ",") else second


def _attach_loose_parts(phrases: list[_Phrase]) -> list[_Phrase]:
    """Give positions with no name, and words that trail a position, to the phrases that they are about."""
    kept: list[_Phrase] = []
    for phrase, following in zip(phrases, [*phrases[1:], None], strict=False):
        if phrase.named:
            if kept and not phrase.link and not phrase.cells and phrase.words[0] not in ARTICLES:
                kept[-1].words += phrase.words
            else:
                kept.append(phrase)
        elif not phrase.cells or phrase.link in _RELATIONS:
            raise _NoStructure
        elif following and following.link == "," and not following.cells and _leads(phrase, kept):
            following.link, following.cells = phrase.link, phrase.cells
        elif not kept:
            raise _NoStructure
        elif phrase.link == "and" and kept[-1].cells:
            kept.append(_Phrase("and", kept[-1].words.copy(), phrase.cells))
        else:
            kept[-1].cells = _combine_cells(kept[-1].cells, phrase.link, phrase.cells)
    return kept


def _leads(position: _Phrase, before: list[_Phrase]) -> bool:
    """Tell "on the left, a dog" from "a dog, on the left, ..."."""
    return not before or position.link == "with" or (position.link in (",", "and") and bool(before[-1].cells))


def _combine_cells(old: Cells | None, link: str, new: Cells) -> Cells:
    if link == "without":
        cells = (old or EVERYWHERE) - new
    elif link in ("", ","):
        # "on the left, at the top" is a corner, and "left, centre or right" a list.
        cells = (old & new or old | new) if old else new
    else:
        raise _NoStructure
    if not cells:
        raise _NoStructure
    return cells


def _group(phrases: list[_Phrase]) -> list[_Group]:
    if not phrases:
        raise _NoStructure
    groups: list[_Group] = []
    for phrase in phrases:
        if groups and phrase.link == "or":
            groups[-1].append(phrase)
        else:
            groups.append([phrase])
    return groups


# Groups to scenes and clauses.


def _placed(group: _Group) -> bool:
    return any(phrase.cells for phrase in group)


def _is_prose(groups: list[_Group]) -> bool:
    """Commas and "and" are structure only between known nouns: "dog and cat", but not "calm and quiet"."""
    if any(_placed(group) or group[0].link not in ("", ",", "and", "in") for group in groups):
        return False
    if len(groups) == 1:
        return len(groups[0]) == 1
    return not all(wording.is_noun(phrase.words[-1]) for group in groups for phrase in group)


def _take_opening_scene(groups: list[_Group], cells: Cells) -> list[str]:
    """Remove the first group if it is the scene, as in "beach with ...", and return its names."""
    first = groups[0]
    next_link = groups[1][0].link if len(groups) > 1 else None
    if first[0].link or _placed(first) or next_link in _RELATIONS:
        return []
    if next_link is None:
        is_scene = cells == EVERYWHERE
    elif next_link in ("with", "without"):
        is_scene = all(wording.thing_name(phrase.words) != "person" for phrase in first)
    else:
        is_scene = all(wording.is_scene(phrase.words) or phrase.words[-1] in PHOTO_WORDS for phrase in first)
    return _scene_names(groups.pop(0)) if is_scene else []


def _take_later_scene(groups: list[_Group]) -> list[str]:
    """Remove the scene from "dog on the left in a park" or "dog in a park on the left", and return its names."""
    for index, group in enumerate(groups):
        if group[0].link == "in" and not _placed(group) and len(groups) > 1:
            if not wording.scene_name(group[0].words[1:]):
                raise _NoStructure
            del group[0].words[0]
            return _scene_names(groups.pop(index))
    if not groups or len(groups[0]) > 1 or groups[0][0].link == "without":
        return []
    first = groups[0][0]
    for index, word in enumerate(first.words):
        name, scene = first.words[:index], first.words[index + 1 :]
        if word in SCENE_PREPOSITIONS and wording.is_scene(scene) and wording.without_filler(name):
            first.words = name
            return [wording.scene_name(scene)]
    return []


def _scene_names(group: _Group) -> list[str]:
    return [name for phrase in group if (name := wording.scene_name(phrase.words))]


def _clauses(groups: list[_Group], cells: Cells) -> tuple[Clause, ...]:
    groups = _join_descriptions(groups)
    clauses: list[Clause] = []
    for index, group in enumerate(groups):
        if relation := _RELATIONS.get(group[0].link):
            _relate(clauses, relation, _things(group, EVERYWHERE))
            continue
        related = index + 1 < len(groups) and groups[index + 1][0].link in _RELATIONS
        still_negated = bool(clauses) and clauses[-1].negated and not related and _continues(groups[index - 1], group)
        negated = group[0].link == "without" or still_negated
        clauses.append(Clause(_things(group, EVERYWHERE if negated else cells), negated))
    return tuple(dict.fromkeys(clauses))


def _join_descriptions(groups: list[_Group]) -> list[_Group]:
    """With the scene already taken, "in a red coat" describes the thing before it."""
    joined: list[_Group] = []
    for group in groups:
        if joined and group[0].link == "in" and len(group) == 1 and not _placed(group):
            joined[-1][-1].words += group[0].words
        else:
            joined.append(group)
    return joined


def _continues(before: _Group, group: _Group) -> bool:
    """Whether a list goes on, as in "no people and dogs" but not in "no people and a dog"."""
    if group[0].link not in ("and", ","):
        return False
    if group[0].words == before[-1].words:
        return True
    return not _placed(group) and (group[0].words[0] not in ARTICLES or before[0].words[0] in ARTICLES)


def _relate(clauses: list[Clause], relation: Relation, anchors: tuple[Thing, ...]) -> None:
    if not clauses or len(anchors) > 1:
        raise _NoStructure
    related = replace(clauses[-1], relation=relation, anchor=anchors[0])
    # A second relation is about the same thing: "dog left of a person and below a tree".
    if clauses[-1].relation is None:
        clauses.pop()
    clauses.append(related)


def _things(group: _Group, default: Cells) -> tuple[Thing, ...]:
    """Alternatives with no position share the next one ("dog or cat on the left"), or else the last one."""
    names: dict[Cells, list[str]] = {}
    waiting: list[str] = []
    cells = default
    for phrase, following in zip(group, [*group[1:], None], strict=True):
        waiting.append(wording.thing_name(_with_shared_noun(phrase.words, following)))
        cells = phrase.cells or cells
        if phrase.cells or not following:
            names.setdefault(cells, []).extend(waiting)
            waiting = []
    return tuple(Thing(tuple(dict.fromkeys(alternatives)), cells) for cells, alternatives in names.items())


def _with_shared_noun(words: list[str], following: _Phrase | None) -> Sequence[str]:
    """Complete the "red" of "red or blue car"."""
    own, other = wording.without_filler(words), wording.without_filler(following.words if following else [])
    return own + other[1:] if other and other[0] in COLOURS and COLOURS.issuperset(own) else own
