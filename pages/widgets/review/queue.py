"""The Review page's queue: its filters, and the card that the keys act on."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import streamlit as st

from entrain_core.review import queue
from entrain_core.review.decisions import LEVEL_NAMES
from entrain_core.review.queue import ANY, BY_OTHERS, KINDS, TO_DO, Filters
from entrain_core.review.reviewer import Reviewer
from entrain_core.review.sampling import MIN_SAMPLE
from entrain_core.review.verdicts import STATUSES
from entrain_core.study.folder import Study
from entrain_core.study.reviewing import open_reviewer
from entrain_core.views.review_session import ReviewSession
from pages.widgets.address import linked
from pages.widgets.links import link_to_conversation
from pages.widgets.review import components
from pages.widgets.widget_state import kept

_CARD = "review_card"
_ORDERS = ("Most doubtful first", "Random sample")


def prepare(study: Study) -> None:
    open_reviewer(study)  # Its annotation is kept for the next reviewer.


def show(study: Study, reviewer: Reviewer) -> None:
    filters, state = _filters(reviewer), st.session_state
    purpose = reviewer.folder, reviewer.version, reviewer.name, reviewer.blind, filters
    wanted = linked("utterance")
    if state.get("review_purpose") != purpose:
        session, last = ReviewSession(reviewer, filters), state.get("review_session")
        if last and last.reviewer.folder == reviewer.folder:
            # The browser sends its name and its unsaved decisions after the first queue is drawn.
            session.message = last.message
            wanted = state.get("review_wanted") if wanted is None else wanted
        state.review_purpose, state.review_session = purpose, session
    if type(wanted) is int and 0 <= wanted < len(reviewer.imported.utterances):
        reviewed, state.review_wanted = reviewer.look(wanted), wanted
        for item in reversed(reviewed.segments or reviewed.items[-1:]):
            state.review_session.visit(item)
    _card(components.component("card"))


@st.fragment
def _card(component: Callable[..., Any]) -> None:
    state = st.session_state
    session: ReviewSession = state.review_session
    if open_reviewer(Study(session.reviewer.folder)).version != session.reviewer.version:
        st.rerun()
    shown = session.state(state.pop("review_held", [])) | components.about(session.reviewer)
    component(key=_CARD, data=shown, on_events_change=_handle)
    link_to_utterance(session.reviewer, session.utterance)


def link_to_utterance(reviewer: Reviewer, utterance: int | str | None) -> None:
    """Not in blind mode, since the Conversation page shows the machine's classes."""
    if isinstance(utterance, Integral) and not reviewer.blind:
        conversation = reviewer.imported.utterances.at[utterance, "conversation"]
        link_to_conversation("Read it in its conversation", conversation, int(utterance))


def _handle() -> None:
    state = st.session_state
    if report := state[_CARD]["events"]:
        components.receive(state.review_session.reviewer, report)
        state.update(review_held=report["held"], review_wanted=None)


def teaching_title(inventory: str) -> str:
    return f"Examples for {inventory}"


def _filters(reviewer: Reviewer) -> Filters:
    utterances, blind = reviewer.corpus.utterances, reviewer.blind
    kind, order, status, more = st.columns([3, 2.4, 2.6, 1.6], vertical_alignment="bottom")
    inventories = reviewer.decided.inventories if len(reviewer.annotation.segments) else {}
    teaching = {teaching_title(name): each for name, each in inventories.items()}
    reviewed = kind.selectbox("Review", [*queue.kinds_in(reviewer), *teaching], **kept("review"))
    if inventory := teaching.get(reviewed):
        return Filters((inventory.level,), inventory=inventory.name)
    levels = KINDS[reviewed]
    is_sample = _ORDERS[1] == order.selectbox(
        "Order",
        _ORDERS,
        help="Doubtful are octave jumps, poor fits, little voicing, contours between two classes "
        "and unsure word times. A random sample estimates the error rate, and is the same for "
        "every reviewer.",
        **kept("order"),
    )
    chosen = status.selectbox(
        "Status",
        [TO_DO, BY_OTHERS, ANY, *(() if blind else STATUSES)],
        format_func=str.capitalize,
        **kept("status"),
    )
    sets = [each for each in reviewer.classes.sets if each.level in levels and not blind]
    classes = {
        f"{LEVEL_NAMES[each.level].title()} {number}: {name}": (each.level, number)
        for each in sets
        for number, name in enumerate(each.names, 1)
    }

    def one_of(title: str, names: Any) -> str | None:
        key = "only_" + title.split()[-1].lower()
        return st.selectbox(title, list(names), None, placeholder="Any", **kept(key))

    in_use = sum(bool(v) for k, v in st.session_state.items() if str(k).startswith("only_"))
    with more.popover(f"Filters ({in_use})" if in_use else "Filters", width="stretch", key="only"):
        conversation = one_of("Conversation", reviewer.imported.conversations["conversation"])
        speaker = one_of("Speaker", reviewer.imported.speakers["speaker"].unique())
        act = one_of("Dialogue act", sorted(utterances["dialogue_act"].dropna().unique()))
        contour_class = classes.get(one_of("Class", classes) or "")
        size = st.number_input(
            "Sample size",
            MIN_SAMPLE,
            100_000,
            100,
            10,
            disabled=not is_sample,
            **kept("sample"),
        )
    sample = size if is_sample else None
    filters = Filters(levels, conversation, speaker, act, contour_class, chosen, sample)
    st.session_state.review_filters = filters
    return filters
