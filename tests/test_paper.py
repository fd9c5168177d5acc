import gzip
import math
import random

import numpy as np
import pytest
from gensim.models import KeyedVectors

from scenepool import InputError, ModelError, Paper
from scenepool.arrays import unit
from scenepool.objects import object_table
from scenepool.paper.fisher import FisherEncoder, normalised
from scenepool.paper.words import WORDS_FILE, Sentences, load_words

NAMES = ["kitchen", "beach", "dense forest"]


def test_the_fisher_vector_matches_a_plain_loop():
    generator = np.random.default_rng(0)
    corpus = (generator.normal(size=(300, 6)) + 2 * generator.integers(0, 2, (300, 1))).astype(np.float32)
    encoder, words = FisherEncoder.fit(corpus), corpus[:3]
    expected = np.zeros((2, 3))
    for x in (words - encoder.centre) @ encoder.components:
        gaussians = list(zip(encoder.weights, encoder.means, encoder.deviations, strict=True))
        density = [w * math.prod(np.exp(-(((x - m) / s) ** 2) / 2) / s) for w, m, s in gaussians]
        for k, (weight, mean, deviation) in enumerate(gaussians):
            expected[k] += density[k] / sum(density) * (x - mean) / deviation / (len(words) * math.sqrt(weight))
    expected = np.array([math.copysign(math.sqrt(abs(value)), value) for value in expected.ravel()])
    assert normalised(encoder.gradients(words).sum(axis=0)) == pytest.approx(unit(expected), abs=1e-4)


@pytest.mark.parametrize("method", ["paper", Paper(encoding="mean")])
def test_it_works_with_no_set_up_and_pools_no_object_named_like_a_scene(engine, beach, method):
    best = engine.label(beach, NAMES, method=method).scenes[0]
    assert (best.name, best.remainder) == ("beach", 0)
    assert best.score == pytest.approx(sum(item.contribution for item in best.objects) + best.other_objects)
    assert not engine.vocabulary(NAMES, method).usable[object_table().rows_named("beach")].any()
    assert WORDS_FILE.stat().st_size <= 15_000_000


def test_two_words_run_together_are_read_as_both(engine):
    joined, apart = engine.vocabulary("videostore, video store", "paper").vectors
    assert joined == pytest.approx(apart)


def test_a_name_with_no_known_word_gets_a_message(run, example):
    code, _, err = run("label", example("people-on-beach"), "--method", "paper", "--scenes", "beach, 海滩")
    assert (code, "know no word of “海滩”" in err) == (2, True)


@pytest.fixture(scope="module")
def few_vectors():
    shipped = load_words(None)
    words = sorted({word for word in object_table().words if word in shipped})[::40]
    words = sorted({*words, "sandbar", "seashore", "shore", "sea", "kitchen", "beach", "forest", "oven"})
    vectors = KeyedVectors(300)
    vectors.add_vectors(words, shipped[words])
    return vectors


@pytest.mark.parametrize("name", ["w.bin", "w.txt.gz", "glove.txt", "w.kv"])
def test_any_gensim_file_serves(engine, beach, few_vectors, tmp_path, name):
    if name == "w.kv":
        few_vectors.save(str(tmp_path / name))
    else:
        few_vectors.save_word2vec_format(str(tmp_path / name), binary="bin" in name, write_header="glove" not in name)
    assert engine.label(beach, NAMES, method=Paper(tmp_path / name, "mean")).scenes[0].name == "beach"


def test_a_downloader_name_goes_to_gensim_and_anything_else_is_refused(few_vectors, monkeypatch, tmp_path):
    monkeypatch.setattr("gensim.downloader.load", {"glove-twitter-25": few_vectors}.get)
    assert load_words("glove-twitter-25") is few_vectors
    with pytest.raises(InputError, match="neither a file"):
        load_words("missing.bin")
    (tmp_path / "broken.bin").write_text("5 300\nshort")
    with pytest.raises(ModelError, match="could not be loaded"):
        load_words(str(tmp_path / "broken.bin"))


def test_a_sentence_model_serves_and_its_glosses_are_cached(engine, beach, tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    # MiniLM's own token vectors without its layers, which would take minutes on the whole table.
    mini = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    weights = mini[0].auto_model.get_input_embeddings().weight.detach()
    SentenceTransformer(modules=[StaticEmbedding(mini.tokenizer, weights)]).save(str(tmp_path / "model"))
    monkeypatch.setenv("SCENEPOOL_CACHE", str(tmp_path))
    assert engine.label(beach, NAMES, method=Paper(sentences=str(tmp_path / "model"))).scenes[0].name == "beach"
    assert len(list(tmp_path.glob("glosses-*.npz"))) == 1


def test_training_puts_words_of_one_topic_together(run, tmp_path):
    topics = [["sand", "sea", "wave", "surf"], ["oven", "pan", "sink", "stove"]]
    generator = random.Random(0)
    filler = [[f"{side}{number}" for number in range(200)] for side in "ab"]
    lines = [" ".join(generator.sample(topics[i % 2], 2) + generator.sample(filler[i % 2], 6)) for i in range(3000)]
    (tmp_path / "tags.txt.gz").write_bytes(gzip.compress("\r\n".join(lines).upper().encode()))
    assert run("train-words", tmp_path / "tags.txt.gz", "--out", tmp_path / "tags.bin")[0] == 0
    vectors = load_words(str(tmp_path / "tags.bin"))
    assert vectors.vector_size == 500
    assert vectors.similarity("sand", "sea") > vectors.similarity("sand", "oven") + 0.2


@pytest.mark.parametrize("content", [b"", "sea sand".encode("utf-16"), None])
def test_bad_text_gets_a_message_and_the_old_vectors_stay(run, tmp_path, content):
    if content is not None:
        (tmp_path / "tags.txt").write_bytes(content)
    (tmp_path / "tags.bin").write_text("old")
    code, _, err = run("train-words", tmp_path / "tags.txt", "--out", tmp_path / "tags.bin")
    assert (code, "tags.txt" in err, (tmp_path / "tags.bin").read_text()) == (2, True, "old")


def test_yfcc_tags_are_unquoted(tmp_path):
    (tmp_path / "tags.txt").write_text("Golden+Gate,caf%C3%A9\tAnn's dog\n")
    assert list(Sentences(tmp_path / "tags.txt")) == [["golden", "gate", "café", "ann", "dog"]]


def test_retrieval_keeps_the_recognised_scene_and_boxes_the_object_in_its_third(examples):
    hits = examples.search("beach with a person on the right", method="paper")
    assert hits and all("beach" in hit.name or "ocean" in hit.name for hit in hits)
    [(x0, _, x1, _)] = [box.box for box in hits[0].boxes]
    assert (x0 + x1) / 2 > 0.66
    everything = examples.search("beach with a person on the right", method="paper", everything=True)
    assert (everything[0], len(everything), everything[-1].score) == (hits[0], len(examples), 0)
    with pytest.raises(InputError, match="default method"):
        examples.search("beach without people", method="paper")


def test_the_command_shows_both_ends_of_a_ranking(run_json, examples, examples_index):
    options = "--method", "paper", "--all", "--top", 1, "--bottom", 2
    _, rows = run_json("search", "beach with a person", "--index", examples_index, *options)
    assert [bool(row["boxes"]) for row in rows] == [True, False, False]
