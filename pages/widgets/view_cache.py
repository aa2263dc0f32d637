"""The one way in which a page calls a view: cached, and recorded for "Reproduce this"."""

import inspect
import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import streamlit as st

from entrain_core.study.folder import Study
from entrain_core.views.base import View, cached

ViewFunction = Callable[..., View]


def call_view(
    function: ViewFunction, study: Study | None = None, part: str = "", /, **choices: Any
) -> View:
    """Call a public view, or a lesson with no study. A function's last call is the one recorded.

    A page that shows one function's view several times gives each a ``part``.
    """
    changed = _as_json(function, choices)
    st.session_state.setdefault("view_calls", {})[function, part] = json.loads(changed)
    return _lesson(function, changed) if study is None else cached_view(function, study, **choices)


def cached_view(function: ViewFunction, study: Study, /, **choices: Any) -> View:
    """The same without the record. All sessions share the result, so don't modify it."""
    return cached(_call, study, function, _as_json(function, choices), study.outdated_notice())


def _call(study: Study, function: ViewFunction, choices: str, outdated: str) -> View:
    """``outdated`` is part of the cache's key, since a view marks what is outdated."""
    return function(study, **json.loads(choices))


@lru_cache(32)
def _lesson(function: ViewFunction, choices: str) -> View:
    return function(**json.loads(choices))


def _as_json(function: ViewFunction, choices: dict[str, Any]) -> str:
    """The choices that differ from the defaults. JSON is hashable, and has no NumPy scalars."""
    parameters = inspect.signature(function).parameters
    changed = {name: value for name, value in choices.items() if value != parameters[name].default}
    return json.dumps(changed, default=lambda scalar: scalar.item())
