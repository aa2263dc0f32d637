"""Starting a background job, and following it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from entrain_core.study import jobs
from entrain_core.study.folder import Study
from pages.widgets.text import plain


def job_panel(
    study: Study,
    name: str,
    action: str | None,
    *,
    watch: tuple[str, ...] = (),
    details: Callable[[jobs.Status], None] | None = None,
    **arguments: Any,
) -> None:
    """A job's progress while it runs; else any failure, and an ``action`` button to start it.

    The page reruns when the job ends, when preliminary results come, or as soon as a family in
    ``watch`` is current. ``details`` draws more of the job's status below the bar.
    """
    study = study.live
    status = jobs.status(study, name)
    if status and status.active:
        _follow(study, name, watch, study.awaited, details)
        return
    if status and status.state == "failed":
        st.error(plain(status.message), icon=":material/error:")
    if action:
        st.button(
            action,
            key=f"start_{name}",
            type="primary",
            icon=":material/play_arrow:",
            on_click=jobs.start,
            args=(study, name),
            kwargs=arguments,
        )


@st.fragment(run_every=0.7)
def _follow(
    study: Study,
    name: str,
    watch: tuple[str, ...],
    awaited: list[str],
    details: Callable[[jobs.Status], None] | None,
) -> None:
    status = jobs.status(study, name)
    has_news = study.awaited != awaited or any(map(study.is_current, watch))
    if status is None or not status.active or has_news:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(max(status.fraction, 0.0), 1.0), plain(status.message))
        st.button("Cancel", key=f"cancel_{name}", on_click=jobs.cancel, args=(study, name))
    if details:
        details(status)
