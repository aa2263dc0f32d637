"""The address says what is on screen: it is read when the browser moves, and written on a change.

A control's key is its name in the address, and a name that is absent means the default. The
address is written once per run, so one action is one step of Back. Streamlit's ``bind`` would make
no step for a click on a control, and several for a click on a figure.
"""

import ast
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st
from streamlit.errors import StreamlitAPIException

from pages.classroom.limits import CLASS_VISITORS
from pages.widgets.text import plain

Query = dict[str, str]
CONVERSATION = "conversation"  # Shared by all pages, and always text.
_BLIND = "blind"  # Review's blind mode, which a link that doesn't name it must not turn off.
_STUDY = "study"  # In every address, and no choice of a page.
_RECEIVED = "address_received"
_LONGEST_LITERAL = 5000


class PageEnd(Exception):
    """Ends a page early. After ``st.stop``, the address could no longer be written."""


@dataclass
class _Visit:
    """A session's stay on one page, from one move of the browser to the next."""

    page: str
    query: Query  # As last read or written.
    is_same_page: bool  # The page's controls are on screen already.
    link: Query | None  # What the address asks for. None once the page has been drawn by it.
    applied: set[str] = field(default_factory=set)
    keys: list[str] = field(default_factory=list)  # Of this run's controls.
    shown: Query | None = None
    has_written: bool = False


@dataclass
class _Memory:
    """What outlasts a reload, for one study."""

    queries: dict[str, Query] = field(default_factory=dict)
    defaults: dict[tuple[str, str], Any] = field(default_factory=dict)
    conversation: str | None = None


@lru_cache(2 * CLASS_VISITORS)
def _memory(study: Path) -> _Memory:
    return _Memory()


def encode(key: str, value: Any) -> str:
    """Text as it is, and other values as Python literals. Text that looks like one is quoted.

    >>> [encode("a", value) for value in ("pitch", 3, "3", ["x"], None)]
    ['pitch', '3', "'3'", "['x']", 'None']
    """
    if isinstance(value, str) and decode(key, value) == value:
        return str(value)
    return repr(_without_numpy(value))


def decode(key: str, text: str) -> Any:
    if key != CONVERSATION and len(text) <= _LONGEST_LITERAL:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(text)
    return text


def _without_numpy(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_without_numpy, value))
    return value.item() if isinstance(value, np.generic) else value


def query_of(**choices: Any) -> Query:
    """The query of a link that sets these controls. None leaves one at its default."""
    given = {key: encode(key, value) for key, value in choices.items() if value is not None}
    return _with_study(given)


def _with_study(query: Query) -> Query:
    """Adding the study after a link is followed would make a step of Back that changes nothing."""
    return {_STUDY: st.query_params[_STUDY]} | query if _STUDY in st.query_params else query


def last_query(page: str, *, needs_conversation: bool) -> Query:
    """Where the user left a page, but in the conversation that was last chosen anywhere."""
    memory = _memory(st.session_state.study)
    query = dict(memory.queries.get(page, {}))
    is_other = memory.conversation not in (None, query.get(CONVERSATION))
    if is_other and (needs_conversation or CONVERSATION in query):
        query.pop("utterance", None)
        query[CONVERSATION] = str(memory.conversation)
    return _with_study(query)


def linked(key: str) -> Any:
    """What the link that was just followed gives for a key; else None."""
    visit: _Visit = st.session_state.visit
    is_new = visit.link and key in visit.link and key not in visit.applied
    return decode(key, visit.link[key]) if visit.link and is_new else None


def register(key: str, implied: Any = ...) -> None:
    """Put a key of the session state in the address, after giving it the link's value.

    Args:
        implied: Its value if the link has none. Without it, the widget takes its own default.
    """
    state, visit = st.session_state, st.session_state.visit
    visit.keys.append(key)
    if visit.link is None or key in visit.applied:
        return
    visit.applied.add(key)
    memory = _memory(state.study)
    defaults = memory.defaults
    if key in visit.link:
        state[key] = decode(key, visit.link[key])
    elif key == _BLIND and memory.queries.get(visit.page, {}).get(key) == "True":
        state[key], visit.shown = True, {}
    elif implied is not ...:
        state[key] = implied
    elif not visit.is_same_page:
        state.pop(key, None)
    elif (visit.page, key) in defaults:  # A control on screen keeps its value until it is set.
        state[key] = defaults[visit.page, key]
    elif key in state:
        visit.shown = {}  # The default is unknown, so the address is corrected.


@contextmanager
def following(page: str) -> Iterator[None]:
    """Around a page: follow the address if the browser has moved, and then bring it up to date."""
    state, query = st.session_state, st.query_params.to_dict()
    query.pop(_STUDY, None)
    visit: _Visit | None = state.get("visit")
    if visit is None or visit.page != page or _has_moved(visit, query):
        visit = state.visit = _Visit(page, query, bool(visit and visit.page == page), dict(query))
    elif visit.link is not None and visit.applied:
        # The first run was interrupted, perhaps by a change to what it had drawn.
        visit.link = {key: text for key, text in visit.link.items() if key not in visit.applied}
        visit.shown = {}
    visit.keys = []
    notice = st.empty()  # Always there, so that what is below keeps its place in the tree.
    try:
        with suppress(PageEnd):
            yield
    except (TypeError, ValueError, StreamlitAPIException):
        if not (visit.link and visit.applied & set(visit.link)):
            raise
        # A control refused the link's value. A fault of the page recurs without the link.
        logging.getLogger(__name__).exception("Could not follow a link")
        for key in visit.applied:
            state.pop(key, None)
        state.visit = _Visit(page, query, True, {}, shown={})
        state.refused_link = "This page can't show what the link asks for, and shows its default."
        st.rerun()
    if visit.keys and visit.link is not None:
        _end_arrival(visit)
    if refusal := state.pop("refused_link", None):
        notice.warning(plain(refusal), icon=":material/link_off:")
    _write(visit)
    if st.context.url is not None:  # There is a browser.
        state[_RECEIVED] = repr(sorted(visit.query.items()))
        st.sidebar.container(key="unseen").text_input("Address", key=_RECEIVED)


def _has_moved(visit: _Visit, query: Query) -> bool:
    """By Back, Forward or a link.

    A quick second click still carries the address from before the first. The unseen control tells
    the two apart: it returns the last address that the browser has received.
    """
    is_behind = visit.has_written and st.session_state.get(_RECEIVED) == repr(sorted(query.items()))
    return query != visit.query and not is_behind


def _end_arrival(visit: _Visit) -> None:
    state, link, shown = st.session_state, visit.link or {}, _shown(visit)
    lacking = [key for key in shown if key in link and state[key] != decode(key, link[key])]
    if lacking:
        asked = " or ".join(f"{key.replace('_', ' ')} “{link[key][:80]}”" for key in lacking)
        state.refused_link = f"This study has no {asked}, so the page shows another."
    elif visit.shown is None:
        visit.shown = shown
        defaults = {(visit.page, key): state[key] for key in shown.keys() - link.keys()}
        _memory(state.study).defaults.update(defaults)
    visit.link = None


def _shown(visit: _Visit) -> Query:
    state = st.session_state
    return {key: encode(key, state[key]) for key in visit.keys if key in state}


def _write(visit: _Visit) -> None:
    if visit.link is not None:
        return
    if (shown := _shown(visit)) != visit.shown:
        visit.shown, visit.query, visit.has_written = shown, shown, True
        st.query_params.from_dict(_with_study(shown))
    memory = _memory(st.session_state.study)
    memory.queries[visit.page] = shown
    memory.conversation = shown.get(CONVERSATION, memory.conversation)
