"""20 visitors send 2,000 mixed requests to our own server on loopback: load_test.py PHOTOS

Every answer is checked against the library's, whose time for the same requests, one at a time, is the yardstick.
"""

import random
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

from scenepool import Collection, Engine, ScenepoolError
from scenepool.locations import EXAMPLES
from scenepool.web.search_tab import EXAMPLE_QUERIES
from server import running_server
from timing import seconds

VISITORS, REQUESTS = 20, 2000
NAMES = ["", "beach, street, kitchen, forest", "plage, Küche, 海滩, <b>x</b>"]
Request = tuple[Path | None, str]


def mixed_requests(photos: Path, scratch: Path) -> list[Request]:
    good = sorted(photos.rglob("*.jpg"))[:30]
    bad = {"empty.jpg": b"", "page.jpg": b"<html>", "cut.jpg": good[0].read_bytes()[:3000]}
    for name, content in bad.items():
        (scratch / name).write_bytes(content)
    kinds = [
        [(photo, names) for photo in good for names in NAMES],
        [(None, query) for query in EXAMPLE_QUERIES],
        [(scratch / name, "") for name in bad] + [(None, " ")],
    ]
    generator = random.Random(0)
    return [generator.choice(kind) for kind in generator.choices(kinds, [4, 5, 1], k=REQUESTS)]


def from_library(collection: Collection, photo: Path | None, text: str) -> object:
    try:
        if photo is None:
            return [(hit.name, round(hit.score, 3)) for hit in collection.search(text)]
        return photo.name, [
            (scene.name, round(scene.score, 3)) for scene in collection.engine.label(photo, text).scenes
        ]
    except ScenepoolError as error:
        return str(error)


def from_server(client: Client, photo: Path | None, text: str) -> object:
    try:
        if photo is None:
            return [(hit["path"], round(hit["score"], 3)) for hit in client.predict(text, api_name="/search")]
        row = client.predict(handle_file(photo), text, api_name="/label")
        return row["path"], [(scene["name"], round(scene["score"], 3)) for scene in row["scenes"]]
    except AppError as error:
        return error.message


def main(photos: Path, scratch: Path) -> None:
    requests, collection = mixed_requests(photos, scratch), Collection(scratch / "index", Engine())
    collection.update(EXAMPLES)
    expected = {request: from_library(collection, *request) for request in set(requests)}
    costs = {request: seconds(lambda request=request: from_library(collection, *request)) for request in expected}
    right, memory = [], []
    with running_server() as (address, server), ThreadPoolExecutor(VISITORS) as visitors:
        # Otherwise each request loads the certificates, for plain HTTP, on the cores that the server needs.
        clients = [Client(address, verbose=False, analytics_enabled=False, ssl_verify=False) for _ in range(VISITORS)]

        def visit(number: int) -> None:
            for request in requests[number::VISITORS]:
                right.append(from_server(clients[number], *request) == expected[request])
                memory.append(server.memory_info().rss / 1e9)

        taken = seconds(lambda: list(visitors.map(visit, range(VISITORS))))
    print(f"{sum(right)} of {len(requests)} answers right, in {taken:.0f} s")
    print(f"throughput: {sum(map(costs.get, requests)) / taken:.0%} of the library's, one request at a time")
    print("memory in GB after each fifth:", *(f"{size:.2f}" for size in memory[REQUESTS // 5 - 1 :: REQUESTS // 5]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
