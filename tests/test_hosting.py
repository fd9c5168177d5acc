"""What a server promises its visitors, checked on our own loopback server."""

import io
import os
import subprocess
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image

from scenepool import InputError
from scenepool.locations import PACKAGE, example_photos
from scenepool.web import limits
from scenepool.web.shelves import Shelf
from scenepool.web.workspace import Workspace

ROOT = PACKAGE.parents[1]


@pytest.fixture(scope="module")
def client(address):
    return Client(address, verbose=False, analytics_enabled=False)


@pytest.fixture
def web(address):
    with httpx.Client(base_url=f"{address}gradio_api", timeout=30) as session:
        yield session


@pytest.fixture
def listener():
    """A server that says yes to everything, and lists the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()

        do_GET = do_HEAD = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def call(web, name, *data):
    event = web.post(f"/call/{name}", json={"data": data}).json()["event_id"]
    return web.get(f"/call/{name}/{event}").text


def as_file(path):
    return {"path": str(path), "meta": {"_type": "gradio.FileData"}}


def test_the_api_is_label_and_search_and_gives_the_rows_of_the_command(client, address, example, run_json):
    assert address.startswith("http://127.0.0.1:")
    assert set(client.view_api(print_info=False, return_format="dict")["named_endpoints"]) == {"/label", "/search"}
    row = client.predict(handle_file(example("people-on-beach")), "beach, kitchen", api_name="/label")
    _, [expected] = run_json("label", example("people-on-beach"), "--scenes", "beach, kitchen")
    assert row == expected | {"path": "people-on-beach.jpg"}
    best = client.predict("dog on the left", api_name="/search")[0]
    assert (best["path"], best["boxes"][0]["name"]) == ("dog-in-winter-woods.jpg", "dog")


def test_api_errors_are_sentences_whose_markup_stays_text(client, example, tmp_path):
    (tmp_path / "page.jpg").write_text("<html>")
    with pytest.raises(AppError, match="not a picture"):
        client.predict(handle_file(tmp_path / "page.jpg"), "", api_name="/label")
    with pytest.raises(AppError, match="&lt;b&gt;"):
        client.predict(handle_file(example("ocean-waves")), "<b>" + "x" * 300, api_name="/label")


def test_a_url_or_a_server_path_is_not_opened(web, listener, example):
    url, asked = listener
    for given in (f"{url}/a.jpg", example("ocean-waves")):
        assert "is not opened" in call(web, "label", as_file(given), "")
        assert "is empty" in call(web, "search", as_file(given))
        assert web.get(f"/file={given}").status_code == 403
    assert asked == []


def test_an_upload_has_its_own_place_cannot_be_fetched_and_goes_when_used(web, example):
    files = {"files": ("../mine.jpg", example("ocean-waves").read_bytes())}
    [first], [second] = (web.post("/upload", files=files).json() for _ in range(2))
    assert (first != second, Path(first).name) == (True, "mine.jpg")
    assert web.get(f"/file={first}").status_code == 403
    assert "event: complete" in call(web, "label", as_file(first), "sea")
    assert (Path(first).exists(), Path(second).exists()) == (False, True)


def test_measuring_the_disk_survives_uploads_that_come_and_go():
    workspace = Workspace()

    def churn():
        for _ in range(1000):
            with workspace.consuming([str(upload := workspace.new_upload("a.jpg"))]):
                upload.touch()

    with ThreadPoolExecutor(1) as other:
        churning = other.submit(churn)
        while not churning.done():
            assert workspace.room() > 0


def test_the_only_files_served_are_the_examples_and_they_carry_no_metadata(web, address):
    components = httpx.get(f"{address}config").json()["components"]
    [gallery] = [component["props"]["value"] for component in components if component["type"] == "gallery"]
    assert len(gallery) == len(example_photos())
    for item in gallery:
        picture = Image.open(io.BytesIO(web.get(f"/file={item['image']['path']}").content))
        assert not {"exif", "xmp", "comment", "photoshop"} & set(picture.info)


@pytest.mark.parametrize(
    ("limit", "status", "message"), [("UPLOAD_BYTES", 413, "in parts"), ("DISK_BYTES", 507, "no room")]
)
def test_an_upload_past_a_limit_is_refused(web, monkeypatch, limit, status, message):
    monkeypatch.setattr(limits, limit, 1000)
    answer = web.post("/upload", files={"files": ("a.jpg", bytes(2000))})
    assert (answer.status_code, message in answer.text) == (status, True)


def test_text_past_the_limit_is_refused(web, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_BYTES", 1000)
    assert web.post("/call/search", json={"data": ["x" * 2000]}).status_code == 413


@pytest.mark.parametrize(
    ("limit", "message"), [("PHOTOS", "can keep"), ("UNZIPPED_BYTES", "unzips to"), ("DISK_BYTES", "no room")]
)
def test_a_zip_past_a_limit_is_refused_before_any_photo_is_read(engine, monkeypatch, limit, message):
    workspace = Workspace()
    upload = workspace.new_upload("many.zip")
    with zipfile.ZipFile(upload, "w") as archive:
        for number in range(4):
            archive.writestr(f"{number}.jpg", "x")
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match=message):
        Shelf(engine, workspace).add([str(upload)])
    assert not upload.parent.exists()


def test_long_lists_of_names_leave_room_for_short_ones(client, example, monkeypatch):
    started, release = threading.Semaphore(0), threading.Event()

    def slow(_, names, prompts):
        started.release()
        release.wait(60)
        raise InputError("stopped")

    def label(names):
        return client.predict(handle_file(example("castle-on-hill")), names, api_name="/label")

    monkeypatch.setattr("scenepool.text.encode", slow)
    long = ", ".join(f"unheard-of place {number}" for number in range(5000))
    with ThreadPoolExecutor() as visitors:
        try:
            for _ in range(limits.LONG_JOBS):
                visitors.submit(label, long)
                assert started.acquire(timeout=30)
            with pytest.raises(AppError, match="busy with other long lists"):
                label(long)
            assert label("kitchen, castle")["scenes"][0]["name"] == "castle"
        finally:
            release.set()


def test_a_used_upload_leaves_no_file_behind(client, example):
    client.predict(handle_file(example("castle-on-hill")), "", api_name="/label")
    cache = Path(os.environ["GRADIO_TEMP_DIR"])
    assert [*cache.glob("tmp*"), *cache.glob("uploads/*/castle-on-hill.jpg")] == []


def test_unused_uploads_expire_and_a_killed_servers_files_go_at_the_next_start(monkeypatch, tmp_path):
    monkeypatch.setenv("SCENEPOOL_CACHE", str(tmp_path))
    running = Workspace()
    old, new = running.new_upload("old.jpg"), running.new_upload("new.jpg")
    os.utime(old.parent, (0, time.time() - limits.KEPT_SECONDS - 1))
    running.expire()
    assert (old.parent.exists(), new.parent.exists()) == (False, True)
    killed = "import os, scenepool.web.workspace as web; web.Workspace().new_upload('left.jpg').touch(); os._exit(0)"
    subprocess.run([sys.executable, "-c", killed], check=True)
    assert list(tmp_path.rglob("left.jpg"))
    Workspace()
    assert (list(tmp_path.rglob("left.jpg")), new.parent.exists()) == ([], True)


def test_app_py_starts_on_zero_gpu_and_answers_from_the_cpu(listener, engine, example):
    device_api, asked = listener
    engine.warm_up()
    space = {"SPACES_ZERO_GPU": "true", "SPACES_ZERO_DEVICE_API_URL": device_api, "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen([sys.executable, ROOT / "app.py"], env=os.environ | space, stdout=subprocess.PIPE) as app:
        try:
            address = next(line.split()[-1].decode() for line in app.stdout if b"Running on" in line)
            visitor = Client(address, verbose=False, analytics_enabled=False)
            row = visitor.predict(handle_file(example("castle-on-hill")), "", api_name="/label")
        finally:
            app.terminate()
    assert "castle" in row["scenes"][0]["name"]
    assert [path.partition("?")[0] for path in asked] == ["/startup-report"]
