"""The way to each page, and what every page says of the open study."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from entrain_core.corpus.checks import automatic_notice, synthetic_notice
from entrain_core.study.folder import Study
from pages import classroom
from pages.widgets import address, page
from pages.widgets.text import plain


@contextmanager
def navigation(pages: list[st.Page], chosen: st.Page) -> Iterator[None]:
    """Each link leads to where the user left its page, which Streamlit's own menu can't do.

    A link is drawn again if the block changes it, as by the choice of another conversation.
    """

    def query_of(each: st.Page) -> address.Query:
        needs_conversation = each.title in ("Conversation", "Intonation")
        last = address.last_query(each.title, needs_conversation=needs_conversation)
        return address.query_of() if each is chosen else last

    menu, before = st.sidebar.container(key="navigation", gap=None), list(map(query_of, pages))
    links = [
        menu.page_link(each, query_params=query, width="stretch")
        for each, query in zip(pages, before, strict=True)
    ]
    yield
    for link, each, query in zip(links, pages, before, strict=True):
        if (now := query_of(each)) != query:
            link.page_link(each, query_params=now, width="stretch")


def show(study: Study) -> None:
    """Also notes whether the study is synthetic, for the downloads."""
    st.sidebar.caption(f"Study: {plain(study.path.name)}")
    if classroom.room():
        st.sidebar.caption(
            "Classroom: other visitors can't see your studies. They are deleted after the class. "
            "To keep one, download it under Corpus, Share."
        )
        _refused_uploads()
    st.session_state.synthetic = st.session_state.outdated = False
    if study.is_empty:
        return
    with page.showing_errors():
        if notice := synthetic_notice(study.corpus):
            st.session_state.synthetic = True
            st.sidebar.caption(notice)
        if notice := automatic_notice(study.corpus):
            st.sidebar.warning(notice, icon=":material/smart_toy:")


def _refused_uploads() -> None:
    """Above the page, and as a toast too, since the uploader may be far down."""
    from pages.classroom.server import upload_refusal

    slot, refusal = st.empty(), upload_refusal()
    if refusal:
        slot.error(refusal, icon=":material/error:")
        if refusal != st.session_state.get("upload_refusal"):
            st.toast(refusal, icon=":material/error:", duration="long")
    st.session_state.upload_refusal = refusal
