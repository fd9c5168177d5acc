import io
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from PIL import Image

from scenepool.errors import PhotoError
from scenepool.sources import find_photos


def png(width=1):
    buffer = io.BytesIO()
    Image.new("RGB", (width, 1)).save(buffer, "PNG")
    return buffer.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED, **declared):
    """A zip of the members, whose directory declares the given attributes for each."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
            for attribute, value in declared.items():
                setattr(archive.getinfo(name), attribute, value)
    return buffer.getvalue()


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)


def keys(*paths):
    return [source.key for source in find_photos(paths)]


def reason(source):
    with pytest.raises(PhotoError) as refusal:
        source.open()
    return str(refusal.value)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_paths_are_shown_as_typed_and_keys_are_relative():
    write({"trip/day/a.png": png(), "trip/more.zip": zipped({"in/b.png": png()})})
    found = find_photos(["./trip/", "./trip/day/a.png", Path("trip/more.zip")])
    assert [(source.path, source.key, source.size) for source in found] == [
        ("./trip/day/a.png", "day/a.png", len(png())),
        ("./trip/more.zip/in/b.png", "more.zip/in/b.png", len(png())),
        ("./trip/day/a.png", "a.png", len(png())),
        ("trip/more.zip/in/b.png", "in/b.png", len(png())),
    ]


def test_a_folder_and_its_zip_give_the_same_sorted_photos_and_no_clutter():
    photos = ["UPPER.JPG", "a/x.png", "a.png", "b/x.png", "no_suffix", "odd.2024"]
    system = ["._a.png", ".git/a.png", "__MACOSX/a.png", "b/Thumbs.db", "@eaDir/a.png", "$RECYCLE.BIN/a.png"]
    files = dict.fromkeys(photos[::-1] + system, png())
    files |= {"notes.txt": b"hi", "README": b"hi", "blank": b"", "essay.docx": zipped({"a.png": png()})}
    write({f"trip/{name}": content for name, content in files.items()} | {"download": zipped(files)})
    assert keys("trip") == keys("download") == photos


def test_a_zip_in_a_zip_is_not_entered():
    write({"outer.zip": zipped({"a.png": png(), "inner.zip": zipped({"b.png": png()})})})
    assert keys("outer.zip") == ["a.png"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("b.jpg", b"", "empty"),
        ("b.jpg", b"<html>", "not a picture"),
        ("b.NEF", png(), "RAW"),
        ("b.zip", zipped({"x.png": png()})[:60], "truncated"),
        ("b.zip", b"<html>", "damaged"),
        ("b.zip", zipped({"x.png": png(), "y.png": png()}, flag_bits=1), "encrypted"),
        ("b.zip", zipped({"x.png": png()}, CRC=1), "damaged"),
        ("b.zip", zipped({"x.png": png()}, file_size=2 * 10**9), "1 GB"),
        ("b.zip", zipped({"x.png": png() + bytes(10**6)}, file_size=10), "damaged"),
        ("b.zip", zipped({"x.png": png()}, zipfile.ZIP_BZIP2), "compression"),
        ("b.zip", zipped({"x.dng": png()}), "RAW"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_takes_one_row_and_shifts_no_other(name, content, expected):
    write({"a.png": png(1), name: content, "c.png": png(3)})
    first, bad, last = find_photos(["."])
    assert (first.open().width, last.open().width) == (1, 3)
    assert expected in reason(bad)


def test_an_unreadable_subfolder_takes_one_row(monkeypatch):
    write({"a.png": png(), "locked/x.png": png(), "z.png": png()})
    iterdir = Path.iterdir

    def guarded(path):  # File modes do not stop root.
        if path.name == "locked":
            raise PermissionError
        return iterdir(path)

    monkeypatch.setattr(Path, "iterdir", guarded)
    _, locked, _ = find_photos(["."])
    assert locked.key == "locked"
    assert "permission" in reason(locked)


@pytest.mark.parametrize("path", ["missing", "missing.txt", "", "a\0b"])
def test_a_missing_path_takes_one_row(path):
    (source,) = find_photos([path])
    assert "no such file" in reason(source)


def test_a_file_named_outright_is_never_skipped():
    write({".hidden.png": png(), "notes.txt": b"hi"})
    hidden, notes = find_photos([".hidden.png", "notes.txt"])
    assert hidden.open().size == (1, 1)
    assert "not a picture" in reason(notes)


def test_links_are_followed_but_never_in_a_loop():
    write({"trip/a.png": png(), "album/b.png": png(), "outside.png": png()})
    for name, target in {"again": ".", "up": "..", "linked": "../album", "self": "self"}.items():
        Path("trip", name).symlink_to(target)
    assert keys("trip") == ["a.png", "linked/b.png"]


def test_a_pipe_is_never_opened():
    os.mkfifo("pipe")
    os.mkfifo("pipe.jpg")
    assert ["pipe" in reason(source) for source in find_photos([".", "pipe"])] == [True, True]


def test_unflagged_zip_names_are_utf8_where_they_can_be():
    content = zipped({"caf__.png": png(), "K_che.png": png(), "win\\a.png": png()})
    write({"a.zip": content.replace(b"caf__", "café".encode()).replace(b"K_che", "Küche".encode("cp437"))})
    assert keys("a.zip") == ["Küche.png", "café.png", "win/a.png"]
    assert all(source.open() for source in find_photos(["a.zip"]))


def test_a_stamp_changes_only_with_its_photo():
    def stamps():
        return [source.stamp for source in find_photos(["."])]

    write({"a.png": png(), "b.zip": zipped({"x.png": png(), "y.png": png()})})
    before = stamps()
    os.utime("a.png", ns=(1, 1))
    write({"b.zip": zipped({"x.png": png(), "y.png": png(2)})})
    assert [old == new for old, new in zip(before, stamps(), strict=True)] == [False, True, False]


def test_zip_members_open_later_from_threads_with_no_reparsing_or_open_file(monkeypatch):
    write({"a.zip": zipped({f"{width:03}.png": png(width) for width in range(1, 200)})})
    sources = list(find_photos(["a.zip"]))
    monkeypatch.setattr(zipfile.ZipFile, "__init__", None)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda source: source.open().width, sources)) == list(range(1, 200))
    assert not [file for file in psutil.Process().open_files() if file.path.endswith("a.zip")]
