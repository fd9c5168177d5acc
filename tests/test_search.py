import numpy as np
import pytest
import torch
from PIL import Image, ImageOps
from torchvision.ops import box_iou

from scenepool import Collection
from scenepool.grid import PLACES, cell_of
from scenepool.networks.region_finder import coverage, overlaps
from scenepool.proposals import propose
from scenepool.regions import RANK, factorise
from scenepool.search import collection as collection_module
from scenepool.search.matching import chance_in, chance_related


def random_boxes(count):
    return np.sort(np.random.default_rng(0).random((count, 2, 2), np.float32), axis=1).reshape(count, 4)


def found(collection, query, **options):
    return [hit.name.removesuffix(".jpg") for hit in collection.search(query, **options)]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("beach with a person on the right", "people-on-beach"),
        ("finding canyon scenes with a human on the right of the image", "man-at-canyon-rim"),
        ("forest with a dog on the left", "dog-in-winter-woods"),
        ("giraffes", "giraffes-in-savanna"),
        ("pasture with an animal", "cows-in-pasture"),
        ("un phare en briques", "brick-lighthouse"),
        ("person above a pool table", "playing-pool"),
    ],
)
def test_the_right_photo_comes_first(examples, query, first):
    assert found(examples, query)[0] == first


def test_results_stop_where_matches_stop(examples):
    assert found(examples, "kitchen with an elephant on the left") == []
    assert len(found(examples, "kitchen with an elephant on the left", everything=True)) == len(examples)
    assert 1 <= len(found(examples, "castle")) <= 4


def test_or_widens_and_without_narrows(examples):
    assert {"castle-on-hill", "brick-lighthouse"} <= set(found(examples, "castle or lighthouse"))
    assert "woman-sitting-on-beach" in found(examples, "beach")
    assert "woman-sitting-on-beach" not in found(examples, "beach without people")


def test_mirroring_swaps_left_and_right(tmp_path, engine, example):
    photo = Image.open(example("man-at-canyon-rim"))
    (tmp_path / "photos").mkdir()
    photo.save(tmp_path / "photos" / "as-taken.jpg")
    ImageOps.mirror(photo).save(tmp_path / "photos" / "mirrored.jpg")
    collection = Collection(tmp_path / "index", engine)
    collection.update(tmp_path / "photos")
    [right], [left] = collection.search("person on the right"), collection.search("person on the left")
    assert (right.name, left.name) == ("as-taken.jpg", "mirrored.jpg")
    assert 1 - left.boxes[0].box[2] == pytest.approx(right.boxes[0].box[0], abs=0.08)


def test_the_shortlist_of_a_large_collection_finds_the_same_best_photo(examples, monkeypatch):
    queries = ["beach with a person on the right", "dog on the left", "castle"]
    exact = [found(examples, query, top=1) for query in queries]
    monkeypatch.setattr(collection_module, "READ_WHOLE", 0)
    monkeypatch.setattr(collection_module, "CHUNK", 6)
    assert [found(examples, query, top=1) for query in queries] == exact


def test_the_command_prints_rows_and_how_it_understood(run, run_json, examples_index, examples, tmp_path):
    (tmp_path / "queries.txt").write_text("\r\nperson on the right\r\n", encoding="utf-16")
    code, [row] = run_json("search", "--queries-file", tmp_path / "queries.txt", "--index", examples_index, "--top", 1)
    assert (code, row["query"], row["boxes"][0]["name"]) == (0, "person on the right", "person")
    assert cell_of(np.array(row["boxes"][0]["box"])) in PLACES["right"]
    _, out, err = run("search", "kitchen with an elephant", "--index", examples_index)
    assert (out, "scene: kitchen; elephant" in err, "No photo matches" in err) == ("", True, True)


def test_locate_boxes_what_is_there_and_not_what_is_not(engine, example):
    [box] = engine.locate(example("dog-in-winter-woods"), ["dog", "aeroplane"])
    assert (box.name, box.box[0] + box.box[2] < 1) == ("dog", True)


def test_the_chances_of_the_nine_cells_add_up_and_peak_at_the_true_one():
    boxes = random_boxes(200)
    chances = np.stack([chance_in(frozenset({cell}), boxes) for cell in range(9)], axis=1)
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert np.mean(chances.argmax(axis=1) == cell_of(boxes)) > 0.97


def test_a_relation_has_a_direction_and_no_box_is_beside_itself():
    boxes = np.array([[[0, 0.6, 0.2, 0.9], [0.7, 0.1, 0.9, 0.3]]])
    for relation, expected in {"left of": (0, 1), "below": (0, 1), "right of": (1, 0), "above": (1, 0)}.items():
        assert np.argwhere(chance_related(relation, boxes, boxes)[0] > 0.1).tolist() == [list(expected)]


def test_overlap_and_coverage_match_torchvision_and_areas():
    boxes = torch.from_numpy(random_boxes(30)) * 0.5 + torch.tensor([0, 0, 0.4, 0.4])
    assert torch.allclose(overlaps(boxes[None])[0], box_iou(boxes, boxes), atol=1e-3)
    assert torch.allclose(coverage(boxes[None])[0].mean(1), (boxes[:, 2:] - boxes[:, :2]).prod(1), atol=1e-5)


def test_factorised_vectors_are_nearly_the_best_of_their_rank():
    random = np.random.default_rng(0)
    vectors = ((random.normal(size=(196, 60)) * 0.9 ** np.arange(60)) @ random.normal(size=(60, 256))).astype("f4")
    [mixes], [scales], [themes] = factorise(vectors[None])
    best = np.linalg.norm(np.linalg.svd(vectors, compute_uv=False)[RANK:])
    assert np.linalg.norm(vectors - mixes * scales @ themes) < 1.1 * best


def test_edgeboxes_find_a_plain_shape_and_overlap_by_half_at_most():
    photo = Image.new("RGB", (400, 200), "white")
    photo.paste("navy", (240, 40, 360, 120))
    boxes = torch.from_numpy(propose(photo))
    assert box_iou(boxes[:1], torch.tensor([[0.6, 0.2, 0.9, 0.6]])) > 0.7
    assert box_iou(boxes, boxes).fill_diagonal_(0).max() <= 0.55


@pytest.mark.parametrize("size", [(1, 1), (3000, 100), (300, 300)])
def test_a_blank_photo_has_one_proposal(size):
    assert propose(Image.new("RGB", size, "grey")).tolist() == [[0, 0, 1, 1]]
