from playwright.sync_api import expect


def exploring(visit, names):
    page = visit()
    page.locator("#names textarea").fill(names)
    page.get_by_role("tab", name="Explore").click()
    page.locator("#details .card").first.wait_for()
    return page


def test_switching_an_object_off_and_picking_cells_change_what_is_pooled(visit):
    page = exploring(visit, "savanna, kitchen, forest")
    expect(page.locator("#rankings h3")).to_have_text(["Default method", "Paper method"])
    expect(page.locator(".chart polyline")).to_have_count(3)
    expect(page.locator(".prominent .tag").first).to_contain_text("giraffe")
    page.locator("#switches").get_by_label("giraffe", exact=True).check()
    expect(page.locator(".prominent .tag").first).not_to_contain_text("giraffe")
    page.locator("#explore-cells label").nth(4).click()
    expect(page.locator("#explored-photo .veil .clear")).to_have_count(1)
    expect(page.locator("#explored-photo .box").first).to_be_visible()


def test_a_name_that_the_paper_method_cannot_read_leaves_the_default_working(visit):
    page = exploring(visit, "草原, kitchen")
    default, paper = page.locator("#rankings .card").all()
    expect(default.locator(".rank").first).to_contain_text("草原")
    expect(paper).to_contain_text("know no word of")
