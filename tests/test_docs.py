"""The manual's examples, run in a folder that holds the files they name."""

import re
import shlex
import shutil

import pytest

from scenepool.locations import PACKAGE

ROOT = PACKAGE.parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch, example, run):
    monkeypatch.chdir(tmp_path)
    shutil.copy(example("people-on-beach"), "photo.jpg")
    copies = {"photos": ["people-on-beach", "dog-in-winter-woods"]}
    copies |= {"scenes/sea": ["ocean-waves"] * 5, "scenes/forest": ["pine-forest-path"] * 5}
    for folder, names in copies.items():
        (tmp_path / folder).mkdir(parents=True)
        for number, name in enumerate(names):
            shutil.copy(example(name), f"{folder}/{number}.jpg")
    (tmp_path / "names.txt").write_text("beach\nkitchen\n")
    (tmp_path / "captions.txt").write_text("a dog on the beach\n" * 5)
    run("index", "photos", "--index", "photos.index")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_the_commands_run(page, readers_folder, run):
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line)
        code, _, err = run(*arguments)
        assert (program, code) == ("scenepool", 0), (line, err)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_python_runs_and_finds_the_beach(page, readers_folder, address, capsys):
    capsys.readouterr()
    exec("".join(blocks(page, "python")).replace("http://127.0.0.1:7860", address), {})
    assert re.search("^beach ", capsys.readouterr().out, re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
