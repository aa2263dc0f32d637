"""The tabs of the Intonation page."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from entrain_core.corpus.model import conversation_part
from entrain_core.figures import contours
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.speech.audio import wav_bytes
from entrain_core.study.folder import Study
from entrain_core.views import intonation as views
from entrain_core.views.base import View, cached, rows_of
from pages.widgets import intonation_settings, page
from pages.widgets.links import link_to, link_to_conversation
from pages.widgets.player import player
from pages.widgets.results import draw, introduce, show_notes
from pages.widgets.tables import show_table
from pages.widgets.text import plain
from pages.widgets.view_cache import cached_view, call_view
from pages.widgets.widget_state import follow, kept, linked_conversation, step_buttons

_KEY = (
    "c0 to c3 are the fit's coefficients, in semitones (st). A contour gets the nearest class, "
    "however far off that is. Point at a heading for its meaning."
)
_CHOSEN = "utterance"

_HEADINGS = {
    "local": "Accents: the curve above the baseline",
    "global": "Phrases: the baseline's slope",
}


def prepare(study: Study) -> None:
    if study.has_results(views.FAMILY):
        cached_view(views.contour_classes, study)
        first = study.corpus.conversations["conversation"].iloc[0]
        numbers = conversation_part(study.corpus, first).utterances.index.tolist()
        chosen = views.default_utterance(study, numbers), study.settings.intonation
        if found := cached(views.inspect, study, *chosen):
            cached(_stylized, study, *chosen, views.windows_of(found)[0])


def utterance_tab(study: Study) -> None:
    # In one container, so that the box below stays the same element whatever is drawn here.
    with st.container():
        view = _stylization(study, intonation_settings.stylization_changes(study))
    intonation_settings.stylization_box(study)
    if not view.lacks:
        _segment_table(view)


def classes_tab(study: Study) -> None:
    changes = intonation_settings.clustering_changes(study)
    with st.container(), page.showing_errors():
        view = call_view(views.contour_classes, study, settings=changes)
        introduce(replace(view, sentences=[]))
        for level, heading in _HEADINGS.items():
            if f"{level}_classes" in view.figures:
                st.subheader(heading, anchor=False)
                draw(view, f"{level}_classes")
                _examples(study, view, level)
    intonation_settings.clustering_box(study)


def acts_tab(study: Study) -> None:
    if introduce(view := call_view(views.information_radius, study)):
        draw(view, "information_radius")
        show_table(view.tables["means"], "information_radius_table")
        show_notes(view)


def _stylization(study: Study, changes: dict[str, Any] | None) -> View:
    """The choice of an utterance, its figure and the two players."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        utterance = _choose_utterance(study)
    choices: dict[str, Any] = {"utterance": utterance, "settings": changes}
    settings = views.trial_settings(study, changes)
    if (found := cached(views.inspect, study, utterance, settings)) is None:
        introduce(view := call_view(views.stylization, study, **choices))
        return view
    windows, sound = views.windows_of(found), None
    window = windows[0]
    with st.container():
        if len(windows) > 1:
            titles = {"{:.0f}–{:.0f} s".format(*each): each for each in windows}
            label = "Part of this long utterance"
            choices["window"] = window = titles[
                st.select_slider(label, list(titles), **kept(f"part_{utterance}"))
            ]
        with page.showing_errors():
            sound = views.own_sound(study, found, *window)
        if sound:
            left, original, stylized = st.columns([3, 4, 4], vertical_alignment="bottom")
            choices["sound"] = left.segmented_control(
                "Sound shown as",
                list(views.SOUND_PLOTS),
                default="waveform",
                required=True,
                format_func=str.capitalize,
                **kept("sound_view"),
            )
            original.caption("Original")
            original.audio(wav_bytes(*sound))
            if (samples := cached(_stylized, study, utterance, settings, window)) is not None:
                stylized.caption("Resynthesized with the stylized F0")
                stylized.audio(wav_bytes(samples, sound[1]))
    draw(view := call_view(views.stylization, study, **{"sound": None} | choices), "stylization")
    with st.container(horizontal=True):
        link_to("review", "Correct it", "edit", utterance=utterance)
        link_to("conversation", "See it in its conversation", "forum", utterance=utterance)
    return view


TABS = {"Utterance": utterance_tab, "Classes": classes_tab, "Dialogue acts": acts_tab}


def _stylized(
    study: Study, utterance: int, settings: IntonationSettings, window: tuple[float, float]
) -> np.ndarray | None:
    found = cached(views.inspect, study, utterance, settings)
    return views.stylized_sound(study, found, *window) if found else None


def _examples(study: Study, view: View, level: str) -> None:
    classes = rows_of(view.tables["classes"], level=level).set_index("contour_class")
    number = st.pills(
        "Hear typical examples of",
        classes.index.tolist(),
        default=1,
        required=True,
        format_func=lambda number: plain(f"{number} {classes.at[number, 'class_name']}"),
        **kept(f"examples_{level}_{len(classes)}"),
    )
    examples = rows_of(view.tables["examples"], level=level, contour_class=number)
    for column, row in zip(st.columns(3), examples.itertuples(), strict=False):
        opened = {
            "intonation_tab": "Utterance",
            "conversation": row.conversation,
            _CHOSEN: row.utterance,
        }
        with column:
            player(study, row.conversation, row.speaker, row.start, row.end)
            st.button(
                plain(f"“{row.text[:50]}”"),
                key=f"open_{level}_{row.Index}",
                type="tertiary",
                icon=":material/graphic_eq:",
                help=plain(f"Open this utterance: {row.speaker} in {row.conversation}"),
                on_click=st.session_state.update,
                args=(opened,),
            )
            link_to_conversation("In its conversation", row.conversation, row.utterance)
    if pd.notna(overlap := classes.at[number, "bootstrap_jaccard"]):
        st.caption(
            f"In the bootstrap samples, this class overlaps its nearest match by {overlap:.0%} "
            "(Jaccard)."
        )


def _segment_table(view: View) -> None:
    segments = view.tables["segments"]
    names = segments["contour_class"].astype("str") + " " + segments["class_name"]
    table = pd.DataFrame(
        {
            "Segment": segments["level"].map(contours.LEVEL_TITLES),
            "Words": segments["text"],
            "Class": names.where(segments["contour_class"].notna()),
            "Off by (st)": segments["class_distance"],
            "Start (s)": segments["start"],
            **{name: segments[name] for name in ("c0", "c1", "c2", "c3")},
            "Error (st)": segments["fit_error"],
            "Voiced": segments["share_voiced"],
            "Jumps": segments["octave_jumps"],
            "Margin": segments["class_margin"],
            "Stress from": segments["centre_source"],
        }
    )
    helps = {
        "Off by (st)": "How far the contour lies from the centre of its class, the nearest one.",
        "c0": "The constant, in semitones: a baseline's start, or a cubic's height at the stress.",
        "c1": "A baseline's change over its phrase, or a cubic's linear term.",
        "Error (st)": "Root mean square distance of the fit (for a phrase, its midline) from F0.",
        "Voiced": "The share of frames with measured F0.",
        "Jumps": "Octave jumps in the raw F0.",
        "Margin": "0 on the border between two classes, 1 at a class's centre.",
    }
    config = {
        name: st.column_config.NumberColumn(
            format="%d" if name == "Jumps" else "%.2f", help=helps.get(name)
        )
        for name in table.select_dtypes("number")
    }
    show_table(table, "segments", column_config=config)
    st.caption("  \n".join([_KEY, *map(plain, view.notes)]))


def _choose_utterance(study: Study) -> int:
    """The chosen utterance's number, which the link carries."""
    utterances, state = study.corpus.utterances, st.session_state
    names = study.corpus.conversations["conversation"].tolist()
    conversation, arguments = follow(names, linked_conversation(utterances), 220), kept(_CHOSEN)
    own = conversation_part(study.corpus, conversation).utterances
    numbers = own.index.tolist()
    if state.get(_CHOSEN) not in numbers:
        state[_CHOSEN] = views.default_utterance(study, numbers)
    rows = zip(numbers, own["speaker"].fillna("?"), own["start"], own["text"], strict=True)
    titles = {
        number: f"{place}. {'' if math.isnan(start) else f'{start:.1f} s, '}{who}: {text[:90]}"
        for place, (number, who, start, text) in enumerate(rows, start=1)
    }
    utterance = st.selectbox("Utterance", numbers, format_func=titles.__getitem__, **arguments)
    step_buttons(_CHOSEN, utterance, titles)
    return utterance
