import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenepool.errors import InputError
from scenepool.grid import EVERYWHERE, PLACES, cell_of, describe_cells, parse_cells
from scenepool.search.parse import parse_query
from scenepool.search.query import Clause, Query, Thing

quick = settings(derandomize=True, max_examples=300, deadline=None, database=None)
NAMES = ["zebra", "kettle", "violin", "tulip"]
GRAMMAR = [
    *("with", "without", "no", "not", "and", "or", ",", ":", "a", "the", "is", "of", "in", "on", "photo", "find"),
    *("left", "top", "on the left", "at the top", "in the middle", "left of", "above", "anywhere", "red", "beach"),
]


def understood(text, cells=None):
    return parse_query(text, cells).describe()


def test_a_query_is_scenes_and_clauses():
    text = "beach or lake with a dog or cat on the left, a kite above a person and no boats"
    assert parse_query(text) == Query(
        text,
        ("beach", "lake"),
        (
            Clause((Thing(("dog", "cat"), PLACES["left"]),)),
            Clause((Thing(("kite",)),), relation="above", anchor=Thing(("person",))),
            Clause((Thing(("boat",)),), negated=True),
        ),
        plain=False,
    )


def test_alternatives_with_their_own_positions_are_options_of_one_clause():
    (clause,) = parse_query("a dog on the left or a cat on the right").clauses
    assert clause.options == (Thing(("dog",), PLACES["left"]), Thing(("cat",), PLACES["right"]))


@pytest.mark.parametrize(
    ("wording", "places"),
    [
        ("to the left", "left"),
        ("left", "left"),
        ("on the left-hand side", "left"),
        ("on the far right of the picture", "right"),
        ("upper right", "top-right"),
        ("in the lower-left corner", "bottom-left"),
        ("on the left at the top", "top-left"),
        ("at the top middle", "top-centre"),
        ("center left", "middle-left"),
        ("on top", "top"),
        ("on top of the image", "top"),
        ("in the upper half", "top"),
        ("on the bottom of the image", "bottom"),
        ("in the center", "centre"),
        ("in the middle", "centre"),
        ("right in the middle", "centre"),
        ("in the middle row", "middle"),
        ("dead centre", "middle-centre"),
        ("on the left or right", "left,right"),
        ("at the top or bottom", "top,bottom"),
        ("on the left or the right", "left,right"),
        ("that is on the left", "left"),
        ("not on the left", "centre,right"),
        ("not on the left or right", "centre"),
        (", top", "top"),
    ],
)
def test_positions_have_their_usual_spellings(wording, places):
    assert parse_query(f"dog {wording}").clauses == (Clause((Thing(("dog",), parse_cells(places)),)),)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("finding castle scenes with grass on the bottom of the image", "scene: castle; grass at the bottom"),
        ("Find photos of a beach with a human on the right.", "scene: beach; person on the right"),
        ("show me pictures with a dog", "dog"),
        ("photos where the dog is on the left", "dog on the left"),
        ("living room with a picture on the left", "scene: living room; picture on the left"),
        ("beach or lake", "scene: beach or lake"),
        ("beach, person on the right", "scene: beach; person on the right"),
        ("person on the right of a beach photo", "scene: beach; person on the right"),
        ("person on the right of the beach", "scene: beach; person on the right"),
        ("dog on the left in a park", "scene: park; dog on the left"),
        ("a dog on the left at the beach or a lake", "scene: beach or lake; dog on the left"),
        ("a dog at the beach on the left", "scene: beach; dog on the left"),
        ("in a park, a dog on the left", "scene: park; dog on the left"),
        ("street with a man on the left in a red coat", "scene: street; man in red coat on the left"),
        ("person on the right side of the street", "scene: street; person on the right"),
        ("room with no one in it", "scene: room; without person"),
        ("person with a dog", "person; dog"),
    ],
)
def test_the_scene_is_found_before_or_after_the_things(text, expected):
    assert understood(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "a dog on the left and a cat on the right",
        "dog on the left, cat on the right",
        "dog on the left cat on the right",
        "dog left & cat right",
        "on the left a dog, on the right a cat",
        "on the left a dog on the right a cat",
        "on the left, a dog; on the right, a cat",
        "left: dog, right: cat",
        "dog: left, cat: right",
        '  "DOG" (on the Left), and... Cats on the right!? ',
        "ｄｏｇ　ｏｎ　ｔｈｅ　ｌｅｆｔ，ｃａｔ　ｏｎ　ｔｈｅ　ｒｉｇｈｔ。",
    ],
)
def test_order_case_and_punctuation_do_not_matter(text):
    assert understood(text) == "dog on the left; cat on the right"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dog and cat", "dog; cat"),
        ("a car and a person on the right", "car; person on the right"),
        ("trees on the left and right", "tree on the left; tree on the right"),
        ("a red or blue car on the left", "red car or blue car on the left"),
        ("person on the left wearing a hat", "person wearing hat on the left"),
        ("no people", "without person"),
        ("beach with nobody", "scene: beach; without person"),
        ("beach without people or dogs", "scene: beach; without person or dog"),
        ("beach without people, dogs and boats", "scene: beach; without person; without dog; without boat"),
        ("beach with no people and a dog", "scene: beach; without person; dog"),
        ("beach without people but with dogs", "scene: beach; without person; dog"),
        ("no cars on the left", "without car on the left"),
        ("dog left of a person", "dog left of person"),
        ("park with a dog to the right of a bench", "scene: park; dog right of bench"),
        ("dog on the left of a person", "dog left of person"),
        ("cat on top of a car", "cat above car"),
        ("cat under a table or chair", "cat below table or chair"),
        ("plane above the clouds", "plane above cloud"),
        ("lamp above a table on the right", "lamp above table on the right"),
        ("dog left of a person and below a tree", "dog left of person; dog below tree"),
    ],
)
def test_clauses_can_be_joined_negated_and_related(text, expected):
    assert understood(text) == expected


@pytest.mark.parametrize(
    "name",
    [
        *("shopping center", "mountain top", "right whale", "tank top", "bed and breakfast", "salt and pepper"),
        *("top hat", "coffee table", "black and white cat", "middle school", "no parking sign", "mountain", "t-shirt"),
    ],
)
def test_names_that_hold_grammar_stay_names(name):
    assert parse_query(name).plain
    assert understood(f"{name} on the left") == f"{name} on the left"
    assert understood(f"{name} with a person on the left") == f"scene: {name}; person on the left"
    assert understood(f"mountain with a {name}") == f"scene: mountain; {name}"
    assert understood(f"mountain with {name} at the top") == f"scene: mountain; {name} at the top"


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        *((same, same) for same in ("glass", "grass", "bus", "glasses", "sheep", "cactus", "shorts", "two dogs")),
        *((word, "person") for word in ("human", "humans", "people", "someone", "persons")),
        ("skis", "ski"),
        ("seats", "seat"),
        ("children", "child"),
        ("buses", "bus"),
        ("waves", "wave"),
        ("knives", "knife"),
        ("shelves", "shelf"),
        ("puppies", "puppy"),
        ("girls", "girl"),
        ("wine glasses", "wine glass"),
        ("some red cars", "red car"),
    ],
)
def test_plurals_become_singular_where_that_is_safe(typed, name):
    assert parse_query(f"{typed} on the left").clauses[0].options[0].names == (name,)


@pytest.mark.parametrize(
    "text",
    [
        *("beach", "Dog", "a dog in a park", "海滩，右边有一个人", "plage avec un chien à gauche", "🐕", "?!"),
        *(
            "on the left",
            "beach with",
            "photo or photo",
            "calm and quiet",
            "man in top hat",
            "book on the top shelf",
            "top of a cake",
        ),
        *("car in the left lane", "above the clouds", "city seen from above", "house under construction"),
    ],
)
def test_text_with_no_structure_is_searched_as_it_is(text):
    assert parse_query(text) == Query(text, (text,), (), plain=True)
    assert understood(text) == f"plain text: {text}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dogs", "dog at the top"),
        ("dog or cat", "dog or cat at the top"),
        ("a dog in a park", "scene: park; dog at the top"),
        ("beach with a kite and a dog on the left", "scene: beach; kite at the top; dog on the left"),
        ("beach with a kite and no people", "scene: beach; kite at the top; without person"),
        ("kite above a person", "kite at the top above person"),
        ("dog anywhere", "dog"),
    ],
)
def test_chosen_cells_go_to_wanted_things_with_no_position(text, expected):
    assert understood(text, PLACES["top"]) == expected


@pytest.mark.parametrize("cells", [frozenset(), EVERYWHERE])
def test_choosing_no_cells_or_all_changes_nothing(cells):
    assert parse_query("dog", cells).plain


@pytest.mark.parametrize(
    ("text", "message"),
    [(" \n", "empty"), ("x" * 501, "500 characters"), ("room with " + ", ".join("bcdefghij"), "8 things")],
)
def test_unusable_queries_are_refused_with_a_sentence(text, message):
    with pytest.raises(InputError, match=message):
        parse_query(text)


def test_the_limits_themselves_are_allowed():
    assert parse_query("x" * 500).plain
    assert len(parse_query("room with " + ", ".join("bcdefghi")).clauses) == 8


@quick
@given(st.lists(st.sampled_from(NAMES * 3 + GRAMMAR), min_size=1, max_size=9), st.sampled_from([None, PLACES["top"]]))
def test_no_name_is_ever_dropped(words, cells):
    description = understood(" ".join(words), cells)
    assert all(word in description for word in words if word in NAMES)


@quick
@given(st.text(min_size=1, max_size=30).filter(str.strip))
def test_any_text_gives_something_to_search_for(text):
    query = parse_query(text)
    assert query.scenes or query.clauses
    assert len(query.describe().splitlines()) == 1


def test_every_set_of_cells_is_read_back_from_its_description():
    for size in range(1, 10):
        for cells in map(frozenset, itertools.combinations(range(9), size)):
            assert parse_query(f"dog {describe_cells(cells)}").clauses == (Clause((Thing(("dog",), cells),)),)


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("left,top-right", {0, 2, 3, 6}),
        (["Upper Right", "bottom_left, center"], {1, 2, 4, 6, 7}),
        ("middle", {3, 4, 5}),
        ("topleft", {0}),
        ([], EVERYWHERE),
    ],
)
def test_listed_places_are_united(text, cells):
    assert parse_cells(text) == cells


def test_an_unknown_place_is_refused_with_the_valid_ones():
    with pytest.raises(InputError, match=r"“north”.*left, centre, right.*bottom-right"):
        parse_cells("left,north")


def test_a_box_is_in_the_cell_of_its_centre():
    boxes = np.array([[[0, 0, 0.5, 0.5], [0, 0, 1, 1]], [[1, 1, 1, 1], [0.6, 0, 1, 0.2]]])
    assert cell_of(boxes).tolist() == [[0, 4], [8, 2]]
    assert cell_of(np.empty((0, 4))).shape == (0,)
