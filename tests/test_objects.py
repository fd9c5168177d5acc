import re

import numpy as np
import pytest
from timm.data import ImageNetInfo

from scenepool.arrays import largest, softmax
from scenepool.objects import NO_OUTPUT, OBJECT_PROMPTS, PERSON, object_table
from scenepool.scenes import SCENE_PROMPTS, scene_groups, scene_vectors

TABLE = object_table()


def test_each_row_points_at_its_own_synset_in_the_checkpoints_label_list():
    labels = ImageNetInfo("imagenet-22k").label_names()
    assert len(labels) == 21_841
    rows = np.flatnonzero(TABLE.outputs != NO_OUTPUT)
    assert [labels[TABLE.outputs[row]] for row in rows] == [TABLE.synsets[row] for row in rows]
    assert len(set(TABLE.synsets)) == len(TABLE)


@pytest.mark.parametrize(
    ("photo", "word"), [("giraffes-in-savanna", "giraffe"), ("jellyfish-in-aquarium", "jellyfish")]
)
def test_both_classifiers_name_a_known_photo(engine, example, photo, word):
    analysis = engine.analyse(example(photo))
    for logits in (TABLE.fold(analysis.convnext_logits), analysis.siglip_cosines):
        assert word in [TABLE.words[row] for row in largest(logits, 3)]


def test_folding_gives_person_the_sum_of_the_person_classes():
    logits = np.random.default_rng(0).normal(size=21_841)
    folded = TABLE.fold(logits)
    assert len(TABLE.person_outputs) > 2_800
    assert np.exp(folded[PERSON]) == pytest.approx(sum(np.exp(logits[i]) for i in TABLE.person_outputs))
    assert folded[-1] == logits[TABLE.outputs[-1]]
    assert softmax(folded).sum() == pytest.approx(1)


def test_people_appear_only_as_person_or_by_what_they_are_doing():
    people = {name for name, above in zip(TABLE.names, TABLE.ancestors, strict=True) if " person.n.01" in above}
    assert {"surfer", "chef", "skier"} <= people
    assert len(people) < 40
    assert not any("hominid.n.01" in above for above in TABLE.ancestors)


def test_no_name_is_a_slur_an_illness_or_an_origin():
    banned = re.compile(r"\b(negro|kaffir|squaw|gypsy|jewfish|hottentot|coolie|bitch|whore\w*|herpes|complexion)\b")
    assert [name for name in TABLE.names if banned.search(name.lower())] == []
    said_of_people = {"afghan", "arabian", "siamese", "black", "white", "female", "male", "nude", "orphan"}
    assert not said_of_people & set(TABLE.words)
    assert not [name for name in TABLE.names if name.endswith(("(man)", "(woman)"))]


def test_two_senses_of_a_word_stay_apart():
    bird, machine = (TABLE.synsets.index(synset) for synset in ("n02012849", "n03126707"))
    assert TABLE.words[bird] == TABLE.words[machine] == "crane"
    assert TABLE.names[bird] != TABLE.names[machine]
    assert "bird.n.01" in TABLE.ancestors[bird]
    assert np.prod(TABLE.vectors(np.array([bird, machine])), axis=0).sum() < 0.95


def test_levels_start_at_one():
    assert TABLE.levels.min() == 1
    assert TABLE.levels[TABLE.names.index("beagle")] > TABLE.levels[TABLE.names.index("dog")]


def test_shipped_vectors_are_what_the_text_tower_gives(engine):
    objects = ["giraffe", "sofa", "person"]
    shipped = TABLE.vectors(np.array([TABLE.names.index(name) for name in objects]))
    assert (shipped * engine.text_vectors(objects, OBJECT_PROMPTS)).sum(axis=1).min() > 0.985
    assert len(scene_vectors()) == len(scene_groups())
    fresh = engine.text_vectors(list(scene_groups())[::60], SCENE_PROMPTS)
    assert (scene_vectors()[::60] * fresh).sum(axis=1).min() > 0.985


def test_the_built_in_scenes_have_three_levels():
    assert {top for top, _ in scene_groups().values()} == {"indoor", "outdoor natural", "outdoor man-made"}
    assert 380 <= len(scene_groups()) <= 450
