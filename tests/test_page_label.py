import base64
import re
import zipfile
from urllib.parse import urlparse

import numpy as np
from PIL import Image
from playwright.sync_api import expect


def upload(page, path):
    page.locator("#upload input[type=file]").set_input_files(path)


def test_a_visitor_uploads_types_names_and_reads_why(visit, example):
    page = visit()
    upload(page, example("people-on-beach"))
    page.locator("#names textarea").fill("kitchen, plage, forest")
    expect(page.locator(".verdict h2")).to_have_text("plage")
    expect(page.locator("details[open] .terms")).to_contain_text("beach")
    expect(page.locator("details[open] .terms")).to_contain_text("remainder")
    expect(page.locator(".contrast h3")).to_contain_text("Why plage and not")
    page.locator("#names textarea").fill("kitchen")
    expect(page.locator(".verdict")).to_contain_text("None of these fits")


def test_retyping_runs_no_image_network(visit, monkeypatch):
    page = visit()
    monkeypatch.setattr("scenepool.engine.analyse_photos", None)
    page.locator("#names textarea").fill("office, savane")
    expect(page.locator(".verdict h2")).to_have_text("savane")


def test_a_pasted_photo_is_labelled(visit, example):
    page = visit()
    page.evaluate(
        """async (data) => {
            const clipboardData = new DataTransfer();
            const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
            clipboardData.items.add(new File([bytes], "image.jpg", { type: "image/jpeg" }));
            document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
        }""",
        base64.b64encode(example("castle-on-hill").read_bytes()).decode(),
    )
    expect(page.locator(".verdict h2")).to_contain_text("castle")


def test_a_bad_file_gets_a_sentence_and_a_16_bit_tiff_then_works(visit, example, tmp_path):
    page = visit()
    (tmp_path / "page.jpg").write_text("<html>")
    upload(page, tmp_path / "page.jpg")
    expect(page.locator("#photo .problem")).to_contain_text("not a picture")
    grey = np.asarray(Image.open(example("castle-on-hill")).convert("L")).astype(np.uint16) * 257
    Image.fromarray(grey).save(tmp_path / "scan.tif")
    upload(page, tmp_path / "scan.tif")
    expect(page.locator(".verdict h2")).to_contain_text("castle")


def test_a_zip_shows_its_first_photo_and_says_so(visit, example, tmp_path):
    with zipfile.ZipFile(tmp_path / "trip.zip", "w") as archive:
        for name in ("castle-on-hill", "ocean-waves"):
            archive.write(example(name), f"{name}.jpg")
    page = visit()
    upload(page, tmp_path / "trip.zip")
    expect(page.locator(".verdict h2")).to_contain_text("castle")
    expect(page.locator("#photo")).to_contain_text("This is castle-on-hill.jpg")


def test_the_page_works_by_keyboard(visit):
    page = visit()
    page.locator("#examples button").nth(1).press("Enter")
    expect(page.locator(".verdict h2")).to_have_text("aqueduct")
    page.get_by_role("tab", name="Search").press("Enter")
    page.locator("#query :is(input, textarea)").press("Tab")
    page.locator("#search-cells input").first.press("Space")
    expect(page.locator("#search-cells label").first).to_have_class(re.compile("selected"))


def test_markup_in_a_name_stays_text(visit):
    page = visit()
    page.locator("#names textarea").fill("<b id=x>x</b>, ${6*7} {{value}}")
    expect(page.locator("#answer")).to_contain_text("<b id=x>x</b>")
    expect(page.locator("#answer")).to_contain_text("${6*7} {{value}}")
    assert page.locator("#x").count() == 0


def test_at_phone_width_nothing_overflows_and_nothing_is_fetched_from_elsewhere(visit):
    page = visit(viewport={"width": 375, "height": 740})
    hosts = set()
    page.on("request", lambda request: hosts.add(urlparse(request.url).hostname))
    page.reload()
    page.locator("#examples button").nth(1).click()
    expect(page.locator(".verdict h2")).to_have_text("aqueduct")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert hosts - {None} == {"127.0.0.1"}
