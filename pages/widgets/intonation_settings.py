"""The Intonation page's settings, which are tried out on the page before they are applied."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any

import streamlit as st

from entrain_core.errors import InputError
from entrain_core.intonation.settings import CLUSTERING, TRACKING, IntonationSettings
from entrain_core.study.copies import store_setting_file
from entrain_core.study.folder import Study
from entrain_core.study.reviewing import only_reclusters, would_lapse
from entrain_core.views.base import cached
from entrain_core.views.intonation import classes_of
from entrain_core.wording import counted
from pages import classroom
from pages.widgets import page
from pages.widgets.forms import (
    apply_button,
    change_and_update,
    controls,
    drafted,
    is_box_open,
    settings_box,
)
from pages.widgets.text import plain

_KEPT = "They stay in the log, and apply again if you change back."
_GROUPS = {
    "F0": (*TRACKING, "outlier_distance", "smoothing_frames", "base_percentile"),
    "Segments": ("pause", "least_voicing", "least_voiced_share"),
    "Baseline": ("register_window", "register_percentile"),
    "My tiers": ("use_tiers", "phrase_tier", "accent_tier", "content_tags"),
    "Classes": CLUSTERING,
}


def stylization_changes(study: Study) -> dict[str, Any] | None:
    """The valid settings in the open box that differ from the study's, if any do."""
    return _trial(study, chain(*_GROUPS.values())) if is_box_open("intonation") else None


def clustering_changes(study: Study) -> dict[str, Any] | None:
    """The same for the gallery."""
    can_differ = is_box_open("classes") and not study.settings.intonation.saved_classes
    return _trial(study, CLUSTERING) if can_differ else None


def stylization_box(study: Study) -> None:
    stored = study.settings.intonation
    if not (box := settings_box("intonation")):
        return
    changes: dict[str, Any] = {}
    with box:
        *tabs, other_languages = st.tabs([*_GROUPS, "Other languages"])
        for tab, names in zip(tabs, _GROUPS.values(), strict=True):
            with tab:
                changes |= controls(stored, names, key="intonation")
        with other_languages:
            st.caption(
                "Accent groups end at content words. Outside English, these are known from a "
                "part-of-speech tier or from a list of the function words."
            )
            _file_setting(study, "function_words", "Function-word list (UTF-8 text)", "txt")
        st.caption("A change shows on this utterance at once. The study changes when you apply it.")
        _offer(study, changes)


def clustering_box(study: Study) -> None:
    """With the ways to save classes and to apply saved ones."""
    stored = study.settings.intonation
    st.download_button(
        "Save these classes",
        classes_of(study).to_json(),
        "contour-classes.json",
        "application/json",
        on_click="ignore",
        icon=":material/download:",
        help="The study's classes, to apply to another corpus under Settings there.",
    )
    if not (box := settings_box("classes")):
        return
    with box:
        _file_setting(study, "saved_classes", "Apply classes saved from another study", "json")
        if not stored.saved_classes:
            _offer(study, controls(stored, CLUSTERING, key="intonation"))


def _differing(study: Study, values: dict[str, Any]) -> dict[str, Any]:
    stored = study.settings.intonation.model_dump(mode="json")
    values = {name: None if value == [] else value for name, value in values.items()}
    return {name: value for name, value in values.items() if value != stored[name]}


def _trial(study: Study, names: Iterable[str]) -> dict[str, Any] | None:
    changes = _differing(study, drafted(study.settings.intonation, names, key="intonation"))
    try:
        study.settings.changed(intonation=changes)
    except InputError:  # The box says why.
        return None
    return changes or None


def _offer(study: Study, values: dict[str, Any]) -> None:
    changes = _differing(study, values)
    try:
        settings = study.settings.changed(intonation=changes).intonation
    except InputError as error:
        st.warning(plain(f"This can't be applied: {error.found}."))
        return
    if changes:
        with page.showing_errors():
            _warn_of_lapses(study.live, settings)
    apply_button(study, intonation=changes)


def _warn_of_lapses(study: Study, settings: IntonationSettings) -> None:
    """Say which review decisions a change would set aside."""
    decisions = study.decided.effective if study.decided else []
    if not (at_risk := sum(each.is_of_contour for each in decisions)):
        return
    state, key = st.session_state, "lapses_asked"
    is_quick = only_reclusters(study.settings.intonation, settings)
    if not (is_quick or state.get(key) == settings):
        st.warning(
            f"Up to {at_risk:,} of the {counted(len(decisions), 'review decision')} could be set "
            f"aside by this, since they rest on the present contours or classes. {_KEPT}"
        )
        if not classroom.room():
            hint = "This stylizes the whole corpus with these settings, and changes nothing."
            st.button("Count them", help=hint, on_click=state.update, args=({key: settings},))
        return
    with st.spinner("Trying the review decisions on these settings"):
        reasons = Counter(cached(would_lapse, study, settings).values())
    if not reasons:
        st.caption("Every review decision would still apply.")
        return
    listed = "".join(f"\n- {count:,}: {plain(why)}" for why, count in reasons.most_common(6))
    total = counted(len(decisions), "review decision")
    st.warning(f"Applying this sets aside {reasons.total():,} of the {total}. {_KEPT}\n{listed}")


def _file_setting(study: Study, name: str, label: str, suffix: str) -> None:
    if study.live.decided:
        st.caption(f"A change of this file can set review decisions on contours aside. {_KEPT}")
    if file := getattr(study.settings.intonation, name):
        st.caption(f"In use: {plain(file.name)}")
        if st.button("Stop using this file", key=f"drop_{name}"):
            change_and_update(study, intonation={name: None})
            st.rerun()
    elif upload := st.file_uploader(label, [suffix], key=f"upload_{name}", max_upload_size=5):
        with page.showing_errors():
            file = store_setting_file(study, name, upload.name, upload.getvalue())
            change_and_update(study, intonation={name: file})
            st.rerun()
