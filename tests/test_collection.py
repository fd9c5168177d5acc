import io
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from PIL import Image

from scenepool import Collection, CollectionError, InputError
from scenepool.locations import EXAMPLES
from scenepool.search import indexing


@pytest.fixture
def folder(tmp_path, example):
    (tmp_path / "photos" / "trip").mkdir(parents=True)
    shutil.copy(example("castle-on-hill"), tmp_path / "photos" / "castle.jpg")
    shutil.copy(example("dog-in-winter-woods"), tmp_path / "photos" / "trip" / "dog.jpg")
    return tmp_path / "photos"


@pytest.fixture
def collection(tmp_path, engine, folder):
    made = Collection(tmp_path / "index", engine)
    made.update(folder)
    return made


def names(collection):
    return sorted(hit.name for hit in collection.search("anything", everything=True))


def test_a_second_run_reads_nothing(collection, folder, monkeypatch):
    monkeypatch.setattr(indexing, "read_batch", None)
    report = collection.update(folder)
    assert (report.added, report.unchanged, report.removed) == (0, 2, 0)


def test_changes_moves_copies_and_deletions_are_noticed(collection, folder, example):
    (folder / "trip" / "dog.jpg").rename(folder / "rex.jpg")
    shutil.copy(folder / "rex.jpg", folder / "copy.jpg")
    shutil.copy(example("brick-lighthouse"), folder / "castle.jpg")
    report = collection.update(folder)
    assert (report.added, report.analysed, report.removed) == (3, 1, 1)
    assert names(collection) == ["castle.jpg", "copy.jpg", "rex.jpg"]
    assert [hit.name for hit in collection.search("lighthouse")] == ["castle.jpg"]


def test_a_folder_that_moved_is_not_listed_twice_and_another_is_left_alone(collection, folder, tmp_path, example):
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.write(example("ocean-waves"), "sea.jpg")
    collection.update(tmp_path / "more.zip")
    assert collection.update(folder.rename(tmp_path / "elsewhere")).analysed == 0
    assert names(collection) == ["castle.jpg", "sea.jpg", "trip/dog.jpg"]


def test_a_missing_or_empty_folder_never_empties_the_index(collection, folder):
    shutil.rmtree(folder)
    with pytest.raises(InputError, match="mount"):
        collection.update(folder)
    folder.mkdir()
    assert collection.update(folder).unreachable == 2
    assert [hit.name for hit in collection.search("dog on the left")] == ["trip/dog.jpg"]
    assert collection.update(folder, prune=True).removed == 2
    assert collection.search("dog") == ()


def test_photos_behind_a_dead_link_or_on_an_unmounted_drive_are_kept(tmp_path, engine, folder, example, monkeypatch):
    (tmp_path / "drive").mkdir()
    shutil.copy(example("ocean-waves"), tmp_path / "drive" / "sea.jpg")
    (folder / "linked").symlink_to(tmp_path / "drive")
    collection = Collection(tmp_path / "index", engine)
    with monkeypatch.context() as mounted:
        mounted.setattr(indexing, "_device", lambda path: path.name == "trip")
        collection.update(folder)
    shutil.rmtree(tmp_path / "drive")
    (folder / "trip" / "dog.jpg").unlink()
    assert collection.update(folder).unreachable == 2
    assert len(collection) == 3


def test_an_unreadable_file_is_reported_and_the_rest_is_indexed(run, folder, tmp_path):
    (folder / "broken.jpg").write_bytes(b"")
    code, _, err = run("index", folder, "--index", tmp_path / "new")
    assert code == 1
    assert "broken.jpg: The file is empty" in err
    assert "2 photos in the index" in err


def test_search_works_during_indexing_and_a_second_writer_is_told(collection, folder, tmp_path, engine, example):
    shutil.copy(example("ocean-waves"), folder)
    other, seen = Collection(tmp_path / "index", engine), []

    def meanwhile(photos, *_):
        seen.extend(names(other))
        with pytest.raises(CollectionError, match="Another run"):
            other.update(folder)
        return photos

    collection.update(folder, progress=meanwhile)
    assert (len(seen), len(names(other))) == (2, 3)


KILLED = """
import os, sys
from scenepool import Collection
def die(photos, *_):
    for done, photo in enumerate(photos):
        if done == 34:
            os.kill(os.getpid(), 9)
        yield photo
Collection(sys.argv[1]).update(sys.argv[2], progress=die)
"""


def test_indexing_resumes_after_a_kill(tmp_path, engine):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path, EXAMPLES]).returncode == -signal.SIGKILL
    report = Collection(tmp_path, engine).update(EXAMPLES)
    assert (report.unchanged, report.added) == (32, len(list(EXAMPLES.glob("*.jpg"))) - 32)


def test_a_full_disk_gives_a_message_and_loses_nothing(collection, folder, tmp_path, example):
    for name in ("ocean-waves", "river-canyon", "hens-on-grass"):
        shutil.copy(example(name), folder)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((tmp_path / "index" / "index.sqlite").stat().st_size, limits[1]))
    try:
        with pytest.raises(CollectionError, match="are kept"):
            collection.update(folder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert names(collection) == ["castle.jpg", "trip/dog.jpg"]
    assert collection.update(folder).added == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [("PRAGMA user_version = 2", "newer scenepool"), ("UPDATE meta SET models = 'x'", "other models")],
)
def test_an_index_from_elsewhere_is_refused_untouched(collection, folder, tmp_path, change, message):
    file = tmp_path / "index" / "index.sqlite"
    with sqlite3.connect(file) as connection:
        connection.execute(change)
    before = file.read_bytes()
    for attempt in (lambda: collection.search("dog"), lambda: collection.update(folder)):
        with pytest.raises(CollectionError, match=message):
            attempt()
    assert file.read_bytes() == before


def test_a_missing_index_is_a_wrong_call_and_is_not_created(run, tmp_path):
    code, _, err = run("search", "dog", "--index", tmp_path / "none")
    assert (code, "no index" in err, (tmp_path / "none").exists()) == (2, True, False)


def test_odd_photos_are_indexed_with_small_bare_thumbnails(tmp_path, engine):
    (tmp_path / "odd").mkdir()
    noise = np.random.default_rng(0).integers(0, 256, (400, 400, 3), np.uint8)
    exif = Image.Exif()
    exif[0x010F] = "camera"
    for name, photo in enumerate([Image.new("RGB", (1, 1)), Image.new("RGB", (3000, 100)), Image.fromarray(noise)]):
        photo.save(tmp_path / "odd" / os.fsdecode(b"\xff%d.jpg" % name), exif=exif)
    collection = Collection(tmp_path / "index", engine)
    assert collection.update(tmp_path / "odd").added == 3
    assert collection.search("person on the left") == ()
    for hit in collection.search("person on the left", everything=True):
        assert 0 <= hit.score < 0.1
        assert len(collection.thumbnail(hit)) <= 3200
        assert not Image.open(io.BytesIO(collection.thumbnail(hit))).getexif()
