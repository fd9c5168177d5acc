"""The equations of Kordumova et al., each against a plain loop."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from scenepool import InputError, Pooling
from scenepool.arrays import unit
from scenepool.grid import EVERYWHERE, PLACES
from scenepool.networks.specs import BOXES
from scenepool.objects import object_table
from scenepool.pooling import Pooler, parse_levels
from scenepool.positions import Positions, mean_inside, merged, one_pass, real_crops

TABLE = object_table()
NAMES = ["beach", "kitchen", "castle"]
ROWS = range(len(TABLE))


def top(values, count, among=ROWS):
    return set(sorted(among, key=lambda row: -values[row])[:count])


@pytest.fixture(scope="module", params=["default", "paper"])
def parts(request, engine, beach):
    vocabulary = engine.vocabulary(NAMES, request.param)
    objects = vocabulary.method.object_vectors(np.arange(len(TABLE)))
    similarities = [[float(vector @ name) for vector in objects] for name in vocabulary.vectors]
    usable = [row for row in ROWS if vocabulary.usable[row]]
    return vocabulary, engine.probabilities(beach, vocabulary.method, Pooling()), similarities, usable


POOLINGS = [
    (Pooling(), lambda p, s, y: top(p, 100, y)),
    (Pooling(prominent=len(TABLE)), lambda p, s, y: y),
    (Pooling(prominent=7), lambda p, s, y: top(p, 7, y)),
    (Pooling(least_probability=0.004), lambda p, s, y: [r for r in y if p[r] > 0.004]),
    (Pooling(closest=30), lambda p, s, y: top(s, 30, y)),
    (Pooling(least_similarity=0.2), lambda p, s, y: [r for r in y if s[r] > 0.2]),
    (Pooling(closest=300, prominent=50), lambda p, s, y: top(s, 300, y) & top(p, 50, y)),
    (Pooling(levels="6-7"), lambda p, s, y: top(p, 100, [r for r in y if TABLE.levels[r] in (6, 7)])),
    (Pooling(without="sandbar"), lambda p, s, y: top(p, 100, [r for r in y if TABLE.words[r] != "sandbar"])),
]


@pytest.mark.parametrize(("pooling", "chosen"), POOLINGS)
@pytest.mark.parametrize("often", [False, True])
def test_equations_1_to_5(parts, pooling, chosen, often):
    vocabulary, p, similarities, usable = parts
    expected = np.array([sum(s[row] * float(p[row]) for row in chosen(p, s, usable)) for s in similarities])
    found = Pooler(vocabulary, pooling, often)(p).totals
    if not vocabulary.method.as_published:  # The default method rescales the pooled probabilities.
        found, expected = unit(found), unit(expected)
    assert found == pytest.approx(expected, rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("cells", [EVERYWHERE, PLACES["left"], PLACES["top-right"]])
def test_equations_6_and_7(cells):
    random = np.random.default_rng(0)
    boxes = np.sort(random.random((60, 2, 2)), axis=1).reshape(60, 4)
    p = random.random((60, len(TABLE)), np.float32)
    inside = [i for i, (x0, y0, x1, y1) in enumerate(boxes) if int((y0 + y1) * 1.5) * 3 + int((x0 + x1) * 1.5) in cells]
    positions = Positions.of(boxes, p, 1 - p)
    for row in (0, 77):
        assert positions.pooled("max", cells)[row] == max(p[i, row] for i in inside)
        assert positions.pooled("average", cells)[row] == pytest.approx(sum(p[i, row] for i in inside) / len(inside))
        assert list(positions.likeliest_box(row, cells)) == list(boxes[max(inside, key=lambda i: p[i, row])])
        areas = {i: area for i in inside if (area := np.prod(boxes[i, 2:] - boxes[i, :2])) <= 0.25}
        telling = max(areas, key=lambda i: (1 - p[i, row]) * areas[i] ** 0.5)
        assert list(positions.telling_box(row, cells)) == list(boxes[telling])


def test_merging_adds_only_the_boxes_confident_objects():
    assert merged(np.array([0.6, 0.1, 0.1]), np.array([0.35, 0.2, 0.45])).tolist() == [0.6, 0.1, 0.45]


def test_the_mean_inside_a_box_is_that_of_its_pixels():
    features = np.random.default_rng(0).random((16, 3))
    pixels = features.reshape(4, 4, 3).repeat(25, axis=0).repeat(25, axis=1)
    [found] = mean_inside(np.array([[0.1, 0.3, 0.6, 0.95]]), features)
    assert found == pytest.approx(pixels[30:95, 10:60].mean(axis=(0, 1)), abs=1e-5)


def test_one_pass_and_real_crops_see_the_same_things_on_each_side(engine, example):
    pair = Image.new("RGB", (896, 448))
    for left, name in ((0, "jellyfish-in-aquarium"), (448, "hens-on-grass")):
        pair.paste(Image.open(example(name)).resize((448, 448)), (left, 0))
    analysis, boxes = engine.analyse(pair), np.array([[0, 0, 0.5, 1], [0.5, 0, 1, 1]], np.float32)
    for method in map(engine.method, ("default", "paper")):
        for batches in (
            one_pass(engine.network(BOXES), engine.outputs(analysis, method), boxes),
            real_crops(engine.network(method.network), analysis.photo, boxes),
        ):
            left, right = np.concatenate([method.probabilities(batch) for batch in batches])
            jellyfish, hen = TABLE.rows_named("jellyfish"), TABLE.rows_named("hen")
            assert left[jellyfish].sum() > 5 * right[jellyfish].sum()
            assert right[hen].sum() > 5 * left[hen].sum()


def test_a_filter_scores_by_objects_alone_and_moves_the_score(engine, beach):
    usual = engine.label(beach, NAMES, objects_only=True).scenes[0]
    strongest = usual.objects[0]
    for name in (strongest.name, strongest.name.upper(), strongest.synset):
        [scene, *_] = engine.label(beach, NAMES, pooling=Pooling(without=name)).scenes
        assert (scene.remainder, scene.score != usual.score) == (0, True)
        assert strongest.synset not in [item.synset for item in scene.objects]


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("pooling", [Pooling(least_probability=0.999), Pooling(cells="top-left")])
def test_with_nothing_to_pool_nothing_fits(engine, method, pooling):
    prediction = engine.label(Image.new("RGB", (99, 99)), NAMES, method=method, pooling=pooling)
    assert (prediction.none_fits, prediction.suggestion) == (True, None)
    assert {(scene.score, scene.fit, scene.objects) for scene in prediction.scenes} == {(0, 0, ())}


@given(st.integers(1, 12), st.integers(0, 3))
@settings(derandomize=True, deadline=None, max_examples=25)
def test_a_range_of_levels_reads_back(first, more):
    expected = tuple(range(first, first + more + 1))
    assert parse_levels(f" {first} – {first + more}") == parse_levels(expected) == expected
    assert set(parse_levels(f"{first}-")) | set(parse_levels(f"-{first}")) == set(range(1, TABLE.levels.max() + 1))


@pytest.mark.parametrize(
    "options",
    [
        ["--levels", "7-6"],
        ["--levels", "99"],
        ["--levels", ""],
        ["--cells", "sideways"],
        ["--least-probability", "nan"],
    ],
)
def test_a_wrong_pooling_is_a_wrong_call(run, example, options):
    code, out, err = run("label", example("people-on-beach"), *options)
    assert (code, out, err.startswith("scenepool: ")) == (2, "", True)


def test_a_misspelt_object_gets_the_nearest_names(engine, beach):
    with pytest.raises(InputError, match="The nearest: giraffe"):
        engine.label(beach, pooling=Pooling(without="girafe"))


def test_exploring_gives_the_scores_of_the_same_flags(engine, beach, run_json, example):
    found = engine.explore(beach, NAMES)
    level = next(level for level in found.levels if level.level == 6)
    for ablation, levels in ((level.alone, "6"), (level.left_out, "1-5,7-"), (level.from_top, "1-6")):
        _, [row] = run_json("label", example("people-on-beach"), "--scenes", ",".join(NAMES), "--levels", levels)
        scores = {scene["name"]: scene["score"] for scene in row["scenes"]}
        assert ablation.scores == pytest.approx([scores[scene.name] for scene in found.scenes], abs=1e-3)
        assert ablation.winner == row["scenes"][0]["name"]
    assert any("kitchen" in item.name for item in found.closest["kitchen"])


def test_the_explore_command_boxes_the_objects_of_a_cell(run, run_json, example):
    _, [row] = run_json("explore", example("dog-in-winter-woods"), "--cells", "left")
    assert row["boxes"] and all(box["box"][0] + box["box"][2] <= 2 / 3 + 0.01 for box in row["boxes"])
    assert "The winner by level" in run("explore", example("dog-in-winter-woods"))[1]
