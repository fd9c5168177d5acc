import shutil

import numpy as np
import pytest

from scenepool import InputError, Pooling, evaluate, read_dataset, read_hierarchy
from scenepool.evaluation import class_splits, rank_of, split_accuracies
from scenepool.networks.specs import CLASSIFIER, IMAGE

FILED = {
    "b/beach": ["people-on-beach", "woman-sitting-on-beach"],
    "c/castle/outdoor": ["castle-on-hill", "pine-forest-path"],
    "f/forest_path": ["pine-forest-path"],
}
SCENES = ("beach", "outdoor castle", "forest path")


@pytest.fixture
def folder(tmp_path, example):
    for scene, photos in FILED.items():
        (tmp_path / "set" / scene).mkdir(parents=True)
        for photo in photos:
            shutil.copy(example(photo), tmp_path / "set" / scene)
    return tmp_path / "set"


def test_folders_and_both_kinds_of_list_give_the_same_dataset(folder, tmp_path):
    paths = [(f"/{scene}/{photo}.jpg", number) for number, scene in enumerate(FILED) for photo in FILED[scene]]
    (tmp_path / "sun.txt").write_text("\r\n".join(path for path, _ in paths), encoding="utf-16")
    (tmp_path / "places.txt").write_text("".join(f"{path} {number + 5}\n" for path, number in paths))
    (tmp_path / "names.txt").write_text("".join(f"/{scene} {number}\n" for number, scene in enumerate(FILED, 5)))
    for dataset in (
        read_dataset(folder),
        read_dataset(shutil.make_archive(tmp_path / "zipped", "zip", tmp_path, "set")),
        read_dataset(folder, labels=tmp_path / "sun.txt"),
        read_dataset(folder, tmp_path / "names.txt", tmp_path / "places.txt"),
    ):
        assert (dataset.scenes, dataset.truths) == (SCENES, (0, 0, 1, 1, 2))


def test_a_mistake_is_counted_where_it_belongs(engine, folder, tmp_path):
    (tmp_path / "groups.csv").write_text("beach;Out;sea\n/c/castle/outdoor;out;a\nforest path;out;b")
    (folder / "b/beach/broken.jpg").touch()
    result = evaluate(read_dataset(folder), engine, hierarchy=read_hierarchy(tmp_path / "groups.csv"))
    assert (result.overall.photos, result.overall.top1, result.overall.top5) == (5, 0.8, 1)
    assert [each.top1 for each in result.per_scene.values()] == [1, 0.5, 1]
    assert [tuple(vars(each).values()) for each in result.confusions] == [("outdoor castle", "forest path", 1)]
    assert [(level.groups, level.top1) for level in result.hierarchy] == [(1, 1), (3, 0.8)]
    assert len(result.failures) == 1


def test_a_sweep_equals_separate_runs_and_analyses_once(engine, folder, monkeypatch):
    dataset, analysed, classify = read_dataset(folder), [], engine.network(CLASSIFIER)
    monkeypatch.setitem(engine._networks, CLASSIFIER, lambda photos: analysed.extend(photos) or classify(photos))
    monkeypatch.setitem(engine._networks, IMAGE, None)
    sweeps = evaluate(dataset, engine, method="paper", sweep=True, positions=True).sweeps
    assert len(analysed) == 5
    for swept, pooling in [
        (sweeps["closest"]["3"], Pooling(closest=3)),
        (sweeps["one level"]["12"], Pooling(levels=12)),
    ]:
        assert swept == evaluate(dataset, engine, method="paper", pooling=pooling).overall
    assert list(sweeps["position"]) == ["whole photo", "max", "average", "merged"]


def test_the_command_prints_a_report(run, run_json, folder):
    assert "80.0%" in run("evaluate", folder)[1]
    assert run_json("evaluate", folder)[1][0]["overall"] == {"photos": 5, "top1": 0.8, "top5": 1}


def test_a_stray_photo_one_scene_or_an_unlisted_scene_gets_a_message(folder, tmp_path, example):
    (tmp_path / "names.txt").write_text("beach\nkitchen")
    with pytest.raises(InputError, match="does not name it"):
        read_dataset(folder, tmp_path / "names.txt")
    with pytest.raises(InputError, match="one scene only"):
        read_dataset(folder / "b")
    shutil.copy(example("ocean-waves"), folder)
    with pytest.raises(InputError, match="not in a folder named for its scene"):
        read_dataset(folder)


def test_splits_are_disjoint_tenths_judged_among_themselves():
    splits = class_splits(45)
    assert (sorted(np.concatenate(splits)), {len(split) for split in splits}) == (list(range(45)), {4, 5})
    scores = np.eye(45)
    scores[:, splits[0][0]] = 2
    assert split_accuracies(scores, np.arange(45)) == (1 / 5, *[1.0] * 9)
    assert (class_splits(19), rank_of(np.zeros(3), 0)) == ([], 2)
