import os
import pickle
import shutil
import zipfile

import psutil
import pytest

from scenepool import Collection
from scenepool.locations import example_photos
from scenepool.search import cluster, indexing
from scenepool.sources import find_photos


@pytest.fixture
def address(monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    context = ray.init("local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
    yield context.address_info["gcs_address"]
    ray.shutdown()


def test_a_worker_killed_midway_loses_and_doubles_nothing(address, engine, examples, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "PHOTOS_A_TASK", 4)
    monkeypatch.setattr(indexing, "PHOTOS_A_COMMIT", 4)
    (tmp_path / "photos").mkdir()
    for photo in example_photos():
        shutil.copy(photo, tmp_path / "photos")
    (tmp_path / "photos" / "broken.jpg").touch()
    seen, killed = [], []

    def kill_a_worker(results, *_):
        for result in results:
            seen.append(result)
            if len(seen) == 6:
                ours = psutil.Process(os.getpid()).children(recursive=True)
                killed.extend(process for process in ours if "Reader" in " ".join(process.cmdline()))
                killed[0].kill()
            yield result

    collection = Collection(tmp_path / "index", engine)
    report = collection.update(tmp_path / "photos", ray=address, progress=kill_a_worker)
    assert killed
    assert (len(seen), report.added, len(report.failures)) == (len(examples) + 1, len(examples), 1)
    for query in ("beach with a person on the right", "animal"):
        ours, usual = (each.search(query, everything=True) for each in (collection, examples))
        assert {hit.name: hit.score for hit in ours} == pytest.approx({hit.name: hit.score for hit in usual}, abs=0.01)


def test_a_photo_in_a_zip_can_be_sent_to_another_process(tmp_path, example):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(example("ocean-waves"), "sea.jpg")
    [source] = find_photos([tmp_path / "a.zip"])
    assert pickle.loads(pickle.dumps(source)).open() == source.open()
