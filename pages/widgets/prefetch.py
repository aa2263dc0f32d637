"""While the user reads one page, the server makes what the others open on."""

import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from threading import Timer

import streamlit as st

from entrain_core.errors import InputError
from entrain_core.measures.families import STATISTICS
from entrain_core.study.folder import Study
from pages import classroom

_DRAWING_SECONDS = 0.8  # Until then, the browser needs the processor for the first page.
_SWITCH_SECONDS = 0.0005  # A tenth of Python's default.
# Functions of a study: for each page's first tab, and then for slow ones among the other tabs.
# None may load PyTorch or UMAP.
_STEPS = (
    "corpus.study:prepare",
    "conversation.tabs:prepare",
    "intonation:prepare",
    "sequences:prepare",
    "style:prepare",
    "convergence:prepare",
    "outcomes:prepare",
    "review.queue:prepare",
    "conversation.tabs:prepare_swap",
    "convergence:prepare_tabs",
    "learn:prepare",
    "style:prepare_tables",
)


def start(study: Study) -> None:
    """Once for each analysis. A classroom's server has no time to spare."""
    has_browser = st.context.url is not None
    if has_browser and not classroom.room() and study.has_results(STATISTICS):
        _start(study.path, study.folder_of(STATISTICS))


@lru_cache(16)
def _start(path: Path, results: Path) -> None:
    # After each of its many file accesses, a page waits this long for the thread to yield.
    sys.setswitchinterval(_SWITCH_SECONDS)
    timer = Timer(_DRAWING_SECONDS, prepare_all, [Study(path)])
    timer.daemon = True
    timer.start()


def prepare_all(study: Study) -> None:
    study = study.as_analyzed(STATISTICS)
    for name in _STEPS:
        with suppress(InputError, OSError):  # The page says it, once it is opened.
            resolve_name(f"{__package__}.{name}")(study)
