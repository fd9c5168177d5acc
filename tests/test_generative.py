import itertools
import json
import math
import shutil
from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy.optimize import linear_sum_assignment

from scenepool import InputError
from scenepool.generative import load_model, save_model, train
from scenepool.generative.codebooks import Bag
from scenepool.generative.counts import LINK_PRIOR, WORD_PRIOR, Counts
from scenepool.generative.inference import by_region, object_shares, region_evidence, vote
from scenepool.generative.sampler import Sampler, corpus_of
from scenepool.generative.storage import SHIPPED


def bag(*regions):
    return Bag(np.concatenate(regions).astype(np.int32), np.array([len(region) for region in regions]), 0)


def joint(photos, kinds, objects, patterns, linked):
    """Eq. 1 with its parameters integrated out, as a product of one urn draw after another. One scene."""
    seen, chance = Counter(), 1.0

    def draw(urn, ball, prior, colours):
        nonlocal chance
        chance *= (seen[urn, ball] + prior) / (seen[urn] + colours * prior)
        seen.update([urn, (urn, ball)])

    chosen = iter(objects)
    for regions, pattern in zip(photos, patterns, strict=True):
        for thing, present in enumerate(pattern):
            draw(("link", thing, pattern[thing - 1] if linked and thing else 0), present, LINK_PRIOR, 2)
        for region in regions:
            thing = next(chosen)
            chance *= pattern[thing] / max(sum(pattern), 1)
            for word in region:
                draw(("word", thing, kinds[word]), word, WORD_PRIOR, kinds.count(kinds[word]))
    return chance


@pytest.mark.parametrize("linked", [True, False])
def test_the_sampler_visits_states_as_often_as_exact_enumeration_says(linked):
    photos, kinds = [[[0, 2, 2], [1, 2, 3]], [[0, 3]]], [0, 0, 1, 1]
    patterns = list(itertools.product([0, 1], repeat=3))
    states = itertools.product(itertools.product(range(3), repeat=3), itertools.product(patterns, repeat=2))
    exact = {state: joint(photos, kinds, *state, linked) for state in states}
    corpus = corpus_of([bag(*photo) for photo in photos], [0, 0], np.array(kinds))
    sampler, visits, draws = Sampler(corpus, 0, linked=linked, objects=3), Counter(), 100_000
    for _ in range(draws):
        sampler.sweep()
        state = tuple(sampler.state.objects.tolist()), tuple(map(tuple, sampler.state.present.tolist()))
        visits[state] += 1
    total = sum(exact.values())
    assert sum(abs(visits[each] / draws - chance / total) for each, chance in exact.items()) / 2 < 0.035
    assert sampler.log_likelihood() == pytest.approx(math.log(exact[state]))


def test_planted_parameters_are_recovered_from_a_random_start():
    random = np.random.default_rng(0)
    emissions = random.dirichlet(np.full(40, 0.15), 4)
    chains = np.array([[[0.9, 0], [0.1, 0.8], [0.1, 0.1], [0.3, 0.3]], [[0.1, 0], [0.3, 0.3], [0.9, 0.9], [0.1, 0.7]]])
    bags, scenes, patterns = [], [], []
    while len(bags) < 600:
        pattern = [0]
        for chances in chains[len(bags) % 2]:
            pattern.append(int(random.random() < chances[pattern[-1]]))
        if any(pattern):
            scenes.append(len(bags) % 2)
            patterns.append(pattern[1:])
            bags.append(
                bag(*(random.choice(40, 8, p=emissions[o]) for o in random.choice(np.flatnonzero(pattern[1:]), 14)))
            )
    sampler = Sampler(corpus_of(bags, scenes, np.zeros(40, int)), 1, objects=4, by_scene=False)
    start = sampler.log_likelihood()
    for _ in range(60):
        sampler.sweep()
    distances = np.abs(emissions[:, None] - np.exp(sampler.counts().log_emissions.T)).sum(axis=2) / 2
    planted, found = linear_sum_assignment(distances)
    assert sampler.log_likelihood() > start
    assert distances[planted, found].max() < 0.04
    presences = np.array([np.mean(patterns[scene::2], axis=0) for scene in (0, 1)])
    assert sampler.counts().presences[:, found] == pytest.approx(presences, abs=0.05)


def test_the_dynamic_programme_and_equation_2_match_brute_force():
    random = np.random.default_rng(0)
    counts = Counts(random.integers(0, 9, (5, 7)), random.integers(0, 9, (2, 7, 2, 2)), np.array([0, 0, 1, 1, 1]))
    regions = [[0, 2, 2], [1, 4]]
    found = by_region(object_shares(counts.chain), region_evidence(counts, bag(*regions)))
    smoothed = counts.words + WORD_PRIOR
    emission = np.vstack([smoothed[:2] / smoothed[:2].sum(axis=0), smoothed[2:] / smoothed[2:].sum(axis=0)])
    for chain, result in zip(counts.chain, found, strict=True):
        sums, nonempty = np.zeros(2), 0
        for pattern in list(itertools.product([0, 1], repeat=7))[1:]:
            steps = enumerate(zip((0, *pattern), pattern, strict=False))
            chance = math.prod(chain[i, last] if present else 1 - chain[i, last] for i, (last, present) in steps)
            nonempty += chance
            sums += [chance * emission[region].prod(axis=0) @ pattern / sum(pattern) for region in regions]
        assert result == pytest.approx(np.log(sums / nonempty).sum())


def test_the_majority_wins_and_probability_breaks_a_tie():
    assert vote(np.log([[0.6, 0.4], [0.6, 0.4], [0.01, 0.99]]))[0].tolist() == [0, 1]
    assert vote(np.log([[0.6, 0.4], [0.01, 0.99]]))[0].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("model", "photo", "scene"),
    [
        ("labelme8", "ocean-waves", "coast"),
        ("labelme8", "pine-forest-path", "forest"),
        ("ten-scenes", "orchestra-in-concert-hall", "speech"),
    ],
)
def test_the_shipped_models_know_their_scenes(run_json, example, model, photo, scene):
    code, [row] = run_json("generative", "predict", example(photo), "--model", model)
    assert (code, row["scenes"][0]["name"]) == (0, scene)
    assert sum(each["probability"] for each in row["scenes"]) == pytest.approx(1)
    assert SHIPPED[model].stat().st_size < 5_000_000


def test_a_photo_of_none_of_its_scenes_is_said_to_be_so(engine, example):
    assert load_model().predict(example("playing-pool"), engine).unfamiliar
    assert not load_model().predict(example("ocean-waves"), engine).unfamiliar


@pytest.fixture
def folder(tmp_path, example):
    for scene, name in {"sea": "ocean-waves", "pine_wood": "pine-forest-path"}.items():
        (tmp_path / "set" / scene).mkdir(parents=True)
        for border in range(6):
            ImageOps.crop(Image.open(example(name)), 12 * border).save(tmp_path / "set" / scene / f"{border}.jpg")
    return tmp_path / "set"


@pytest.mark.parametrize("features", ["deep", "classic"])
def test_a_users_folders_are_learned_and_saved(run, engine, folder, example, tmp_path, features, monkeypatch):
    if features == "classic":
        monkeypatch.setattr("scenepool.engine.load_network", None)
    (folder / "sea" / "broken.jpg").touch()
    code, _, err = run("generative", "train", folder, "--out", tmp_path / "mine", "--features", features)
    assert (code, "broken.jpg" in err, "Log likelihood" in err) == (1, True, True)
    model = load_model(tmp_path / "mine")
    assert model.predict(ImageOps.mirror(Image.open(example("pine-forest-path"))), engine).scenes[0].name == "pine wood"
    assert np.isfinite(model.predict(Image.new("RGB", (1, 1)), engine).scenes[0].probability)


def test_a_seed_repeats_and_saving_changes_no_answer(folder, example, tmp_path):
    (first, _), (again, _), (other, _) = (train(folder, features="classic", seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.traces, again.traces) and not np.array_equal(first.traces, other.traces)
    save_model(first, tmp_path / "saved.npz")
    assert load_model(tmp_path / "saved.npz").predict(example("river-canyon")) == first.predict(example("river-canyon"))


def test_too_few_photos_or_one_scene_gets_a_message(run, folder, tmp_path):
    for number in range(3):
        (folder / "sea" / f"{number}.jpg").unlink()
    code, _, err = run("generative", "train", folder, "--out", tmp_path / "m")
    assert (code, "sea has 3" in err) == (2, True)
    shutil.rmtree(folder / "sea")
    code, _, err = run("generative", "train", folder, "--out", tmp_path / "m")
    assert (code, "one scene only" in err, (tmp_path / "m").exists()) == (2, True, False)


def test_a_damaged_pickled_or_newer_file_is_refused(tmp_path):
    (tmp_path / "cut.npz").write_bytes(SHIPPED["labelme8"].read_bytes()[:9000])
    np.savez(tmp_path / "pickled.npz", header=np.array({}))
    arrays = dict(np.load(SHIPPED["labelme8"]))
    np.savez(
        tmp_path / "newer.npz", **arrays | {"header": json.dumps(json.loads(arrays["header"].item()) | {"version": 2})}
    )
    for name, message in {"cut": "damaged", "pickled": "not a scenepool model", "newer": "Upgrade"}.items():
        with pytest.raises(InputError, match=message):
            load_model(tmp_path / f"{name}.npz")
