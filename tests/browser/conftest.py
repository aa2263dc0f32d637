"""One server for all tests that need none of their own, and one browser tab for each file.

A tab that has run Streamlit's and Plotly's scripts before loads a page in a third of the time.
Tests stay apart because each has its own study, and the tab's storage is cleared after each.
"""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.dashboard import chromium, chromium_path, dashboard, settle
from entrain_core.study import library

TIMEOUT_MS = 90_000


@pytest.fixture(scope="session")
def has_chromium():
    if chromium_path() is None:
        pytest.skip("needs Chromium on PATH, or its path in the variable CHROMIUM")


@pytest.fixture(scope="session")
def server_folder(tmp_path_factory):
    """Holds the shared server's folder of studies, ``home``, and its temporary files."""
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="session")
def server(has_chromium, server_folder, private_user):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ENTRAIN_HOME", str(server_folder / "home"))
        for name in ("TMPDIR", "TEMP"):
            patch.setenv(name, str(server_folder))
        library.home()
        with dashboard() as started:
            patch.undo()
            yield started


@pytest.fixture(scope="module")
def browser(has_chromium):
    """Not for the session: while Playwright runs, no other test could start an event loop."""
    expect.set_options(timeout=TIMEOUT_MS)
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def new_page(browser):
    """new_page() is a tab of a browser that has seen nothing, as another person's is."""

    def opened():
        context = browser.new_context(
            viewport={"width": 1280, "height": 900}, reduced_motion="reduce"
        )
        context.set_default_timeout(TIMEOUT_MS)
        return context.new_page()

    return opened


@pytest.fixture(scope="module")
def tab(new_page):
    return new_page()


@pytest.fixture
def page(tab):
    yield tab
    if tab.url.startswith("http"):
        tab.evaluate("localStorage.clear(), sessionStorage.clear()")
    tab.goto("about:blank")


@pytest.fixture
def visit(server, server_folder, page):
    """visit(study, address) shows a study of the shared server in ``page``."""

    def visited(study, address=""):
        library.note_opened(server_folder / "home", Path(study))
        page.goto(f"{server.url}/{address}")
        settle(page)

    return visited


@pytest.fixture
def demo(has_chromium, tmp_path):
    return library.sample_study(tmp_path)
