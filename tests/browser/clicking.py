from contextlib import contextmanager

from playwright.sync_api import expect

from benchmarks.dashboard import settle


@contextmanager
def changing_the_address(page):
    """Around an action that changes the address. Ends once the page is drawn."""
    before = page.url
    yield
    expect(page).not_to_have_url(before)
    settle(page)


def click_point(page, point):
    """As quickly as a mouse can: with no pause between arriving and clicking."""
    point.evaluate("node => node.scrollIntoView({block: 'center'})")
    box = point.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    with changing_the_address(page):
        page.mouse.move(x - 10, y - 10)
        page.mouse.click(x, y)


def choose(page, label, option):
    """Scrolling closes an open list, so it comes first."""
    box = page.get_by_role("combobox", name=label)
    box.scroll_into_view_if_needed()
    settle(page)
    box.click()
    page.get_by_role("option", name=option, exact=True).click()


def open_tab(page, name):
    with changing_the_address(page):
        page.get_by_role("tab", name=name).click()


def is_on(page, title, tab=None):
    expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()
    if tab:
        expect(page.get_by_role("tab", selected=True)).to_have_text(tab)
    settle(page)


def go_to(page, title, tab=None):
    """Through the menu. ``tab`` is the one that must then be open."""
    page.locator(".st-key-navigation a").get_by_text(title, exact=True).click()
    is_on(page, title, tab)


def download(page, name, folder):
    with page.expect_download() as pending:
        page.get_by_role("button", name=name).first.click()
    pending.value.save_as(file := folder / pending.value.suggested_filename)
    return file
