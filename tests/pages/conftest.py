import runpy
import threading

import pytest
import streamlit as st
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest

from entrain_core.bundle import bundled
from pages.widgets import address, page


@pytest.fixture(autouse=True)
def error_details():
    """A failing test shows the traceback that users are spared."""
    before = st.get_option("client.showErrorDetails")
    st.set_option("client.showErrorDetails", "full")
    yield
    st.set_option("client.showErrorDetails", before)


@pytest.fixture(autouse=True)
def no_packaged_components(monkeypatch):
    """Each AppTest would search every installed package for components. Ours are in none."""
    name = "discover_and_register_components"
    monkeypatch.setattr(BidiComponentManager, name, lambda *_, **__: None)


@pytest.fixture(autouse=True)
def navigation_on_request(monkeypatch):
    """AppTest runs a page's file alone. Set ``navigation_ready`` to False to run it in app.py."""
    heading, run = page.heading, threading.local()

    def within_app(title, question):
        if getattr(run, "is_inside", False):
            heading(title, question)
            return
        run.is_inside = True
        try:
            if st.session_state.get("navigation_ready"):
                with address.following(title):
                    runpy.run_path(str(bundled("pages", f"{title.lower()}.py")))
            else:
                runpy.run_path(str(bundled("app.py")), run_name="__main__")
        finally:
            run.is_inside = False
        st.stop()

    monkeypatch.setattr(page, "heading", within_app)


@pytest.fixture
def open_page():
    """open_page(name, study, **link) runs a page on a study, and checks that it raised nothing."""

    def opened(name, study, **link):
        app = AppTest.from_file(bundled("app.py"), default_timeout=120)
        app.session_state["study"] = study.path
        app.session_state["navigation_ready"] = True
        app.switch_page(f"pages/{name}.py").query_params.update(link)
        app.run()
        assert not app.exception, app.exception[0].message
        return app

    return opened
