"""The dashboard: navigation and page setup. Start it with ``entrain``."""

import sys
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from entrain_core.bundle import bundled
from pages.access.server import OwnerMiddleware, lifespan
from pages.widgets import address, links, page, prefetch, reproduce, scripts, sidebar

PAGES = {
    "overview": "dashboard",
    "corpus": "folder_open",
    "conversation": "forum",
    "intonation": "graphic_eq",
    "sequences": "compare_arrows",
    "style": "scatter_plot",
    "convergence": "merge",
    "outcomes": "trending_up",
    "review": "rate_review",
    "learn": "school",
}

# Our own icon, since the browser would fetch a named one from the internet.
LOGO = bundled("assets", "logo.svg").read_text(encoding="utf-8")


def main() -> None:
    """Draw the current page. Streamlit calls this on every rerun."""
    st.set_page_config(page_title="Entrain", page_icon=LOGO, layout="wide")
    st.logo(LOGO, size="large")
    st.html(bundled("pages", "widgets", "page.css"))
    scripts.start()
    st.session_state.navigation_ready = True
    if sys.argv[1:2] == ["--study"]:
        page.start_on(Path(sys.argv[2]))

    pages = [
        st.Page(f"pages/{name}.py", title=name.title(), icon=f":material/{icon}:")
        for name, icon in PAGES.items()
    ]
    chosen = st.navigation(pages, position="hidden")
    with page.showing_errors():
        study = page.current_study()
        with sidebar.navigation(pages, chosen):
            links.leave_if_asked()
            sidebar.show(study)
            reproduce.forget()
            with address.following(chosen.title), page.showing_errors():
                chosen.run()
        reproduce.show(study)
        prefetch.start(study)


if __name__ == "__main__":
    main()  # Streamlit's AppTest runs this file as a script.
else:
    # `streamlit run` finds this assignment, imports the file and serves `app`.
    app = st.App(
        main, lifespan=lifespan, routes=scripts.routes(), middleware=[Middleware(OwnerMiddleware)]
    )
