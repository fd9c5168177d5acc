import csv
import zipfile

from playwright.sync_api import expect


def search(page, text):
    page.locator("#query input, #query textarea").fill(text)
    page.keyboard.press("Enter")


def on_search_tab(visit):
    page = visit()
    page.get_by_role("tab", name="Search").click()
    page.locator(".hit").first.wait_for()
    return page


def test_the_examples_are_searchable_by_words_and_by_the_grid(visit):
    page = on_search_tab(visit)
    page.get_by_role("button", name="beach with a person on the right").click()
    expect(page.locator(".understood")).to_contain_text("scene: beach; person on the right")
    expect(page.locator(".hit").first).to_contain_text("people-on-beach.jpg")
    expect(page.locator(".hit .box").first).to_have_text("person")
    search(page, "dog")
    page.locator("#search-cells label").nth(3).click()
    expect(page.locator(".understood")).to_contain_text("dog at the middle left")
    search(page, "kitchen with an elephant")
    expect(page.locator("#results")).to_contain_text("No photo matches")


def test_added_photos_are_private_and_their_names_stay_text(visit, example, tmp_path):
    with zipfile.ZipFile(tmp_path / "mine.zip", "w") as archive:
        archive.write(example("dog-in-winter-woods"), "<img id=x>.jpg")
        archive.writestr("broken.jpg", "")
    (tmp_path / "=1+1.jpg").write_bytes(example("dog-in-winter-woods").read_bytes())
    page, stranger = on_search_tab(visit), on_search_tab(visit)
    page.locator("#add-photos input[type=file]").set_input_files([tmp_path / "mine.zip", tmp_path / "=1+1.jpg"])
    expect(page.locator("#added")).to_contain_text("broken.jpg: The file is empty")
    expect(page.locator("#results")).to_contain_text("mine.zip/<img id=x>.jpg")
    with page.expect_download() as download:
        page.get_by_text("Download CSV").click()
    rows = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert {row["path"] for row in rows} == {"'=1+1.jpg", "mine.zip/<img id=x>.jpg"}
    stranger.get_by_label("My photos").check()
    expect(stranger.locator("#results")).to_contain_text("Add some photos")


def test_the_label_tab_draws_the_top_objects(visit):
    expect(visit().locator("#photo .box").first).to_contain_text("giraffe")
