"""Controls whose choices are in the address (see ``address.py``), or last while a study is open."""

from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import pandas as pd
import streamlit as st

from pages.widgets import address


def kept(key: str) -> dict[str, Any]:
    """Arguments for a widget whose choice is in the address.

    Its values must be text, numbers, None, or lists or tuples of those.
    """
    address.register(key)
    return of_this_study(key)


def held(key: str, default: Any = None) -> Any:
    """A value of the session state that is in the address, though no widget shows it.

    A link can give it any value, so check it, and replace one that is not valid.
    """
    address.register(key, default)
    of_this_study(key)
    return st.session_state.setdefault(key, default)


def of_this_study(key: str) -> dict[str, Any]:
    """Arguments for a widget whose choice is in no link, and lasts while this study is open."""
    st.session_state.setdefault("study_keys", set()).add(key)
    return {"key": key, "persist_state": "session"}


def draft(name: str, stored: object) -> dict[str, Any]:
    """Arguments for a control that starts at a stored value, and starts anew when that changes."""
    state, key = st.session_state, f"{name}_{stored}"
    keys = state.setdefault("draft_keys", {})
    if keys.get(name, key) != key:
        state.pop(keys[name], None)  # Or it would come back with its value, should that return.
    keys[name] = key
    return of_this_study(key)


def draft_value(name: str, stored: object) -> Any:
    """What such a control holds, before it is drawn."""
    return st.session_state.get(f"{name}_{stored}", stored)


def forget() -> None:
    """Choices that were made in one study mean nothing in another."""
    for key in st.session_state.pop("study_keys", ()):
        st.session_state.pop(key, None)


@contextmanager
def open_tab(
    names: Iterable[str], key: str, default: str | None = None, *, linked: str | None = None
) -> Iterator[str]:
    """A page's tabs. The block draws the open one, whose name is kept.

    A link that names a conversation or an utterance but no tab opens ``linked``.
    """
    names = list(names)
    is_linked = any(address.linked(name) is not None for name in ("conversation", "utterance"))
    address.register(key, linked if linked and is_linked else ...)
    tabs = st.tabs(names, default=default, key=key, on_change="rerun")
    tab, name = next((tab, name) for tab, name in zip(tabs, names, strict=True) if tab.open)
    with tab:
        yield name


def step_buttons(key: str, current: int, allowed: Container[int]) -> None:
    """Previous and Next, also on the arrow keys, for the number that a widget holds."""
    for label, other, shortcut in (
        ("Previous", current - 1, "Left"),
        ("Next", current + 1, "Right"),
    ):
        st.button(
            label,
            shortcut=shortcut,
            disabled=other not in allowed,
            on_click=st.session_state.update,
            args=({key: other},),
        )


def linked_conversation(utterances: pd.DataFrame) -> str | None:
    """The conversation of a link that names an utterance alone."""
    wanted = address.linked("utterance")
    is_alone = type(wanted) is int and address.linked(address.CONVERSATION) is None
    return utterances["conversation"].get(wanted) if is_alone else None


def follow(
    names: list[str], wanted: str | None = None, width: int | Literal["stretch"] = 280
) -> str:
    """The control for the conversation that all pages share. ``wanted`` takes the place of it."""
    arguments = kept(address.CONVERSATION)
    if wanted:
        st.session_state[address.CONVERSATION] = wanted
    return st.selectbox("Conversation", names, width=width, **arguments)
