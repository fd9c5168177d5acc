from playwright.sync_api import expect


def test_the_tab_shows_superpixels_votes_and_either_model(visit, example):
    page = visit()
    page.locator("#upload input[type=file]").set_input_files(example("orchestra-in-concert-hall"))
    expect(page.locator("#answer .verdict")).to_contain_text("indoor")
    page.get_by_role("tab", name="Generative").click()
    expect(page.locator("#posterior .verdict")).to_contain_text("none of its scenes")
    expect(page.locator("#posterior .verdict")).to_contain_text("knows only these scenes: coast")
    page.get_by_label("The paper's ten scenes").check()
    expect(page.locator("#posterior .rank").first).to_contain_text("speech")
    expect(page.locator("#posterior")).to_contain_text("Zero-shot")
    expect(page.locator("#superpixels")).to_contain_text("guesses")
    assert page.locator("#superpixels .mark").count() > 10
