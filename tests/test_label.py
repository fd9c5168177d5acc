import dataclasses
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from scenepool import Failure, InputError, PhotoError
from scenepool.arrays import unit
from scenepool.locations import example_photos
from scenepool.scoring import OBJECT_BOOST

NAMES = ["beach", "kitchen", "castle", "forest", "lighthouse", "aquarium"]


@pytest.mark.parametrize(
    ("photo", "name"),
    [
        ("people-on-beach", "beach"),
        ("castle-on-hill", "castle"),
        ("pine-forest-path", "forest"),
        ("brick-lighthouse", "lighthouse"),
        ("jellyfish-in-aquarium", "aquarium"),
    ],
)
@pytest.mark.parametrize("objects_only", [False, True])
def test_the_right_name_wins_and_fits(engine, example, photo, name, objects_only):
    prediction = engine.label(example(photo), NAMES, objects_only=objects_only)
    assert (prediction.scenes[0].name, prediction.none_fits, prediction.suggestion) == (name, False, None)


@pytest.mark.parametrize("name", ["plage", "海滩", "Strand", "SEASIDE", "the sea shore"])
def test_another_language_or_a_synonym_fits_and_comes_back_as_typed(engine, beach, name):
    prediction = engine.label(beach, [name, "Küche", "forêt", "办公室"])
    assert (prediction.scenes[0].name, prediction.none_fits) == (name, False)


@pytest.mark.parametrize(("photo", "name"), [("amphitheatre-in-town", "Outdoors"), ("playing-pool", "indoor")])
def test_a_broad_name_fits_through_its_best_scene(engine, example, photo, name):
    prediction = engine.label(example(photo), "indoor, Outdoors")
    assert (prediction.scenes[0].name, prediction.none_fits) == (name, False)
    assert prediction.scenes[0].score == pytest.approx(engine.label(example(photo)).scenes[0].score, abs=1e-4)


def test_one_wrong_name_does_not_fit_and_a_built_in_scene_is_offered(engine, beach):
    prediction = engine.label(beach, "kitchen")
    assert prediction.none_fits
    assert prediction.scenes[0].fit < 0.05
    assert "beach" in prediction.suggestion.name
    assert prediction.suggestion.group[0] == "outdoor natural"
    assert prediction.contrast is None


@pytest.mark.parametrize("nothing", [None, "", " , ", []])
def test_without_names_the_built_in_scenes_are_used_with_their_groups(engine, example, nothing):
    best = engine.label(example("brick-lighthouse"), nothing).scenes[0]
    assert (best.name, best.group[0]) == ("lighthouse", "outdoor man-made")


def test_scores_match_a_plain_loop_over_the_objects(engine, beach):
    method, vocabulary = engine.default_method, engine.vocabulary(NAMES)
    probabilities = method.probabilities(vars(beach)).astype(float)
    top = sorted(range(len(probabilities)), key=lambda row: -probabilities[row])[:100]
    weights = {row: probabilities[row] / sum(probabilities[top]) for row in top}
    vectors = {row: method.object_vectors(np.array([row]))[0] for row in top}
    pooled = sum(weights[row] * vectors[row] for row in top)
    (size,), *_ = np.linalg.lstsq(pooled[:, None], method.picture(vars(beach)))
    spread = np.std(method.built_in.vectors @ (method.picture(vars(beach)) + OBJECT_BOOST * unit(pooled)))
    for scene in engine.label(beach, NAMES, top=6).scenes:
        name = vocabulary.vectors[NAMES.index(scene.name)]
        eq_1 = sum(weights[row] * (vectors[row] @ name) for row in top)
        assert scene.remainder == pytest.approx((method.picture(vars(beach)) - size * pooled) @ name / spread, abs=1e-3)
        boosted = size + OBJECT_BOOST / np.linalg.norm(pooled)
        assert scene.score - scene.remainder == pytest.approx(boosted * eq_1 / spread, abs=1e-3)


@pytest.mark.parametrize("objects_only", [False, True])
def test_the_terms_add_up_and_no_word_is_listed_twice(engine, objects_only):
    for prediction in engine.label_all(example_photos()[::3], objects_only=objects_only):
        best, second = prediction.scenes[:2]
        assert prediction.contrast.lead == pytest.approx(best.score - second.score, abs=1e-4)
        for part, total in [
            *((s, s.score) for s in prediction.scenes),
            (prediction.contrast, prediction.contrast.lead),
        ]:
            listed = sum(item.contribution for item in part.objects)
            assert listed + part.other_objects + part.remainder == pytest.approx(total, abs=1e-4)
            assert (part.remainder == 0) == objects_only
            assert len({item.name.partition(" (")[0].lower() for item in part.objects}) == len(part.objects)


def test_a_name_scores_the_same_whatever_else_is_typed(engine, beach):
    alone = engine.label(beach, "castle").scenes[0]
    among = next(scene for scene in engine.label(beach, NAMES, top=6).scenes if scene.name == "castle")
    assert (among.score, among.fit) == pytest.approx((alone.score, alone.fit), abs=1e-4)


def test_objects_alone_names_the_objects_only_winner(engine):
    for analysis in engine.analyse_all(example_photos()[:6]):
        assert engine.label(analysis).objects_alone == engine.label(analysis, objects_only=True).scenes[0].name


def test_a_photo_gets_the_same_scores_alone_in_a_batch_and_beside_other_threads(engine):
    photos = example_photos()[:7]
    together = [[s.score for s in p.scenes] for p in engine.label_all(photos, NAMES)]
    with ThreadPoolExecutor(4) as threads:
        alone = [[s.score for s in p.scenes] for p in threads.map(lambda photo: engine.label(photo, NAMES), photos)]
    assert np.array(alone) == pytest.approx(np.array(together), abs=1e-3)


def test_an_unreadable_file_shifts_no_other_row(engine, example, tmp_path):
    shutil.copy(example("people-on-beach"), tmp_path / "a.jpg")
    (tmp_path / "b.jpg").write_bytes(b"")
    shutil.copy(example("castle-on-hill"), tmp_path / "c.jpg")
    first, second, third = engine.label_all(tmp_path, NAMES)
    assert (first.scenes[0].name, third.scenes[0].name) == ("beach", "castle")
    assert second == Failure(str(tmp_path / "b.jpg"), "The file is empty. Copy or download it again.")


@pytest.mark.parametrize("size", [(1, 1), (3000, 100), (64, 64)])
def test_a_blank_photo_of_any_shape_gets_finite_scores(engine, size):
    prediction = engine.label(Image.new("RGB", size), NAMES)
    assert np.isfinite([scene.score for scene in prediction.scenes]).all()
    assert prediction.none_fits


def test_bad_input_raises_and_results_are_frozen(engine, beach):
    with pytest.raises(PhotoError, match="not a picture"):
        engine.label(b"<html>")
    with pytest.raises(InputError, match="top"):
        engine.label(beach, top=0)
    with pytest.raises(dataclasses.FrozenInstanceError):
        engine.label(beach).none_fits = True
    with pytest.raises(ValueError, match="read-only"):
        beach.embedding[0] = 1
