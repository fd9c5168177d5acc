"""Seconds for each feature through the library, the command and the page: front_ends.py SET

SET has a folder for each scene. Each feature runs on a usual input and on one ten times its size.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from scenepool import Collection, Engine, evaluate, read_dataset
from scenepool.generative import load_model
from scenepool.scenes import scene_groups
from server import running_server
from timing import seconds

USUAL = 10
QUERY = "street with a car on the left"
# From the visitor's first event until the part changes, timed in the browser to leave out Playwright's own delays.
STOPWATCH = """part => {
    const shown = () => document.querySelector(`${part} .prose`)?.innerHTML, before = shown();
    let start = window.taken = null;
    for (const kind of ["input", "change", "click"])
        document.addEventListener(kind, () => start ??= performance.now(), {capture: true, once: true});
    new MutationObserver((_, observer) => {
        if (start === null || [before, "", undefined].includes(shown())) return;
        window.taken = performance.now() - start;
        observer.disconnect();
    }).observe(document.body, {childList: true, characterData: true, subtree: true});
}"""
_fresh = count()


def command(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "scenepool", *map(str, arguments)], check=True, capture_output=True)


def until_changed(page: Page, part: str, action: Callable[[], object]) -> float:
    page.evaluate(STOPWATCH, part)
    action()
    return page.wait_for_function("window.taken", timeout=300_000).json_value() / 1000


def off_the_page(folder: Path, size: int, engine: Engine) -> None:
    photo, index, model = min(folder.glob("*/*")), folder.with_suffix(".index"), load_model()
    names, collection = ",".join(list(scene_groups())[:size]), Collection(f"{index}2", engine)

    def new_names() -> str:
        return names.replace(",", f" {os.getpid()}{next(_fresh)},")

    features = {
        "label photos": (lambda: list(engine.label_all(folder)), ["label", folder]),
        "label, new names": (lambda: engine.label(photo, new_names()), ["label", photo, "--scenes", new_names()]),
        "paper method": (
            lambda: list(engine.label_all(folder, method="paper")),
            ["label", folder, "--method", "paper"],
        ),
        "explore names": (lambda: engine.explore(photo, names), ["explore", photo, "--scenes", names]),
        "index": (lambda: collection.update(folder), ["index", folder, "--index", index]),
        "search": (lambda: collection.search(QUERY), ["search", QUERY, "--index", index]),
        "evaluate": (lambda: evaluate(read_dataset(folder), engine, sweep=True), ["evaluate", folder, "--sweep"]),
        "generative": (lambda: list(model.predict_all(folder, engine)), ["generative", "predict", folder]),
    }
    for title, (call, arguments) in features.items():
        taken = seconds(call), seconds(lambda arguments=arguments: command(*arguments))
        print(f"{title}, {size}: library {taken[0]:.2f}, command {taken[1]:.2f}", flush=True)


def on_the_page(page: Page, folder: Path, size: int) -> None:
    photos, names = sorted(folder.glob("*/*")), list(scene_groups())[:size]

    def show(title: str, part: str, *actions: Callable[[], object]) -> None:
        print(
            f"{title}, {size}: page {median(until_changed(page, part, action) for action in actions):.3f}", flush=True
        )

    def typing(box: str, text: str) -> Callable[[], object]:
        return lambda: (page.locator(box).fill(text), page.keyboard.press("Enter") if "query" in box else None)

    def uploading(zone: str, files: object) -> Callable[[], object]:
        return lambda: page.locator(f"{zone} input[type=file]").set_input_files(files)

    page.locator(".verdict").wait_for()
    show("new photo", "#answer", *(uploading("#upload", photo) for photo in photos[:10]))
    show("new names", "#answer", typing("#names textarea", f" {os.getpid()}{size},".join(names)))
    show(
        "known names", "#answer", *(typing("#names textarea", ",".join(part)) for part in [names[::2], names[1::2]] * 5)
    )
    show("explore", "#details", page.get_by_role("tab", name="Explore").click)
    show("explore, switch an object", "#details", *(page.locator("#switches label").nth(n).click for n in range(3)))
    show("explore, first cell", "#details", page.locator("#explore-cells label").nth(4).click)
    show("generative", "#posterior", page.get_by_role("tab", name="Generative").click)
    until_changed(page, "#results", page.get_by_role("tab", name="Search").click)
    show("index", "#added", uploading("#add-photos", photos))
    page.wait_for_timeout(500)
    show(
        "search",
        "#results",
        *(typing("#query :is(input, textarea)", query) for query in (QUERY, "sky at the top", "mountain")),
    )


def main(source: Path, scratch: Path) -> None:
    photos, engine, folders = sorted(source.glob("*/*")), Engine(), {}
    for size in (USUAL, 10 * USUAL):
        folders[size] = scratch / str(size)
        for photo in photos[:: len(photos) // size][:size]:
            (folders[size] / photo.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(photo, folders[size] / photo.parent.name)
    with running_server() as (address, _), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for size, folder in folders.items():
            page = browser.new_page()
            page.goto(address)
            on_the_page(page, folder, size)
            page.close()
    engine.warm_up()
    for size, folder in folders.items():
        off_the_page(folder, size, engine)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
