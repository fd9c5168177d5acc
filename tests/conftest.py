import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from scenepool import Collection, Engine
from scenepool.cli import main
from scenepool.locations import EXAMPLES

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def engine():
    return Engine("int8")


@pytest.fixture(scope="session")
def example():
    return lambda name: EXAMPLES / f"{name}.jpg"


@pytest.fixture(scope="session")
def beach(engine, example):
    return engine.analyse(example("people-on-beach"))


@pytest.fixture
def run(capsys):
    """Run the command in this process: (exit code, standard output, standard error)."""

    def call(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return call


@pytest.fixture
def run_json(run):
    def call(*arguments):
        code, out, _ = run(*arguments, "--json")
        return code, [json.loads(line) for line in out.splitlines()]

    return call


@pytest.fixture(scope="session")
def address():
    from scenepool.web.app import serve

    app = serve(block=False)
    yield app.local_url
    app.close()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, address):
    """Open the app as a new visitor."""
    contexts = []

    def open_page(**options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.goto(address)
        page.locator(".verdict").wait_for()
        return page

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture(scope="session")
def examples_index(tmp_path_factory):
    return tmp_path_factory.mktemp("index")


@pytest.fixture(scope="session")
def examples(engine, examples_index):
    collection = Collection(examples_index, engine)
    collection.update(EXAMPLES)
    return collection
