"""Links from one page to the talk on another. A link names controls by key, and gives values."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from entrain_core.measures.registry import feature_title
from entrain_core.measures.sequences.similarity import SIMILARITIES
from pages.widgets.address import query_of
from pages.widgets.figure import Point
from pages.widgets.text import plain

PAIRS = "The pairs behind it"
RECURRENCE = "Cross-recurrence"
ONE_CONVERSATION = "One conversation"
CLICK_HINT = "Click a point to read its conversation."


def feature_label(feature: str) -> str:
    name = feature_title(feature)
    return plain(name[:1].upper() + name[1:])


def link_to(page: str, label: str, icon: str, **choices: Any) -> None:
    """A link to a page, with its kept controls set to ``choices``. ``label`` is Markdown."""
    query = query_of(**choices)
    st.page_link(f"pages/{page}.py", label=label, icon=f":material/{icon}:", query_params=query)


def link_to_conversation(
    label: str, conversation: str, utterance: int | None = None, measure: str | None = None
) -> None:
    """A link to the Conversation page.

    Args:
        utterance: The number in the corpus of the utterance to open on.
        measure: The score to show there, as ``MEASURE:FEATURE``. The page shows its usual one if
            this has no value for single exchanges.
    """
    link_to(
        "conversation",
        label,
        "forum",
        conversation=conversation,
        utterance=utterance,
        about=measure,
    )


def open_conversation(
    conversation: str, utterance: int | None = None, measure: str | None = None, **choices: Any
) -> None:
    """For a callback: go where :func:`link_to_conversation` leads, with further kept controls."""
    st.session_state.leaving_for = choices | {
        "conversation": conversation,
        "utterance": utterance,
        "about": measure,
    }


def opens_conversation(measure: str, feature: str) -> Callable[[Point], None]:
    """The ``on_pick`` of a figure whose points are conversations, on one measure."""

    def opened(point: Point) -> None:
        if point["customdata"] is not None:
            open_conversation(point["customdata"], measure=f"{measure}:{feature}")

    return opened


def link_to_pairs(measure: str, feature: str) -> None:
    """A link to the pairs of chunks behind a similarity of sequences. Other measures have none."""
    if measure in SIMILARITIES:
        choices = {"sequences": feature, f"measure_{feature}": measure, "sequences_tab": PAIRS}
        link_to("sequences", "See its pairs", "compare_arrows", **choices)


def leave_if_asked() -> None:
    """After :func:`open_conversation`, have the browser follow an unseen link.

    ``st.switch_page`` would make two steps of Back, since it changes the query before the path.
    """
    with st.sidebar.container(key="unseen_link"):
        if choices := st.session_state.pop("leaving_for", None):
            link_to("conversation", "Open", "forum", **choices)
            click = "document.querySelector('.st-key-unseen_link a').click()"
            st.html(f"<script>{click}</script>", unsafe_allow_javascript=True)
