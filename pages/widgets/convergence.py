"""The tabs and settings of the Convergence page."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from entrain_core.measures.acoustic.columns import numeric_columns
from entrain_core.measures.lexical.analysis import curve_columns
from entrain_core.measures.lexical.dictionary import ENGLISH, read_dictionary
from entrain_core.measures.options import LexicalOptions
from entrain_core.measures.registry import MEASURES, feature_title, title
from entrain_core.study.copies import store_setting_file
from entrain_core.study.folder import Study
from entrain_core.study.settings import Settings
from entrain_core.views import convergence as views
from entrain_core.views import lags
from entrain_core.views.base import cached, rows_of
from entrain_core.views.scores import subset_note
from entrain_core.wording import counted
from pages.widgets import page
from pages.widgets.figure import Point
from pages.widgets.forms import apply_button, controls, settings_box
from pages.widgets.links import ONE_CONVERSATION, link_to_conversation, open_conversation
from pages.widgets.results import draw, draw_abreast, introduce, show_notes
from pages.widgets.tables import show_table, table_downloads
from pages.widgets.text import plain
from pages.widgets.view_cache import cached_view, call_view
from pages.widgets.widget_state import follow, kept

_HEADINGS = {
    "speaker": "Speaker",
    "follows": "Follows",
    "value": "Value",
    "baseline": "Chance",
    "excess": "Beyond chance",
    "ci_low": "95% CI from",
    "ci_high": "95% CI to",
}

_SECTIONS = {
    "convergence": "Curves",
    "lexical": "Words",
    "acoustic": "Voice, timing and your features",
}
_SOURCES = {"partner": "The partner", "self": "The speaker"}
_FIELDS = LexicalOptions.model_fields


def prepare(study: Study) -> None:
    for feature in list(views.curve_features(study))[:1]:
        cached_view(views.team_curves, study, feature=feature)


def prepare_tabs(study: Study) -> None:
    cached(views.follower_rows, study)
    for measure, feature in lags.lag_scores(study)[:1]:
        cached_view(lags.decay, study, measure=measure, feature=feature)


def teams_tab(study: Study) -> None:
    introduce(view := call_view(views.team_curves, study, feature=_choose_feature(study)))
    draw(view, "all_curves", "Click a point for its own curves.", on_pick=_show_curves)
    show_notes(view)
    if view.figures:
        table_downloads(view.tables["curves"], "curves")


def conversation_tab(study: Study) -> None:
    with st.container(horizontal=True):
        feature, conversation = _choose_feature(study), _choose_conversation(study)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        interval = st.segmented_control(
            "Interval",
            range(1, study.settings.convergence.intervals + 1),
            default=1,
            required=True,
            help="The one that is shaded in the curves.",
            **kept("interval"),
        )
        if numbers := views.interval_utterances(study, conversation, interval):
            label = f"Read its {counted(len(numbers), 'utterance')}"
            link_to_conversation(label, conversation, numbers[0], f":{feature}")
        else:
            st.caption("No utterance starts in this interval.")
    view = call_view(
        views.conversation_curves,
        study,
        conversation=conversation,
        feature=feature,
        interval=interval,
    )
    introduce(view)
    show_notes(view)
    if not view.figures:
        return

    def read(point: Point) -> None:
        numbers = views.interval_utterances(study, conversation, int(point["x"]))
        open_conversation(conversation, next(iter(numbers), None), f":{feature}")

    draw_abreast(view, "team_difference", "speaker_scores", on_pick=read)
    st.caption(
        "The band holds 95% of shuffled talk. Chance also allows for changes in the speakers' "
        "own variance, so its line can leave the band. Click a point to read its interval."
    )
    st.subheader("From each interval to each later one", anchor=False)
    left, right = st.columns(2, vertical_alignment="center")
    with left:
        draw(view, "changes")
    with right:
        rows = view.tables["variables"][["value", "baseline"]]
        rows = rows.rename(index=lambda name: MEASURES[name].title).reset_index(names="Variable")
        _table(rows, "convergence_variables")
        st.caption(
            "Max and Min are the largest and smallest fall in the map; absMax and absMin count "
            "rises too. An uneven curve makes all four large. Only the slope says which way a team "
            "moves. A curve that never falls has no Max or Min, so their chance level comes from "
            "those shuffles alone that do fall."
        )


def followers_tab(study: Study) -> None:
    if (rows := cached(views.follower_rows, study)).empty:
        introduce(call_view(views.followers, study))
        return
    with st.container(horizontal=True):
        measure = st.selectbox(
            "Measure",
            rows["measure"].unique().tolist(),
            format_func=lambda name: MEASURES[name].title,
            width=240,
            **kept("following"),
        )
        features = rows_of(rows, measure=measure)["feature"].unique().tolist()
        feature = st.selectbox(
            "Of", features, format_func=feature_title, width=220, **kept("following_on")
        )
        conversation = _choose_conversation(study)
    view = call_view(
        views.followers, study, measure=measure, feature=feature, conversation=conversation
    )
    introduce(view)
    if len(pairs := view.tables["followers"]):

        def read(speaker: str) -> None:
            open_conversation(conversation, measure=f"{measure}:{feature}", replier=speaker)

        left, right = st.columns(2)
        with left:
            draw(view, "who_follows_whom", on_pick=lambda point: read(point["customdata"]))
        with right:
            shown = pairs[["speaker", "follows", "value", "baseline", "n"]]
            _table(shown, "followers", lambda row: read(pairs["speaker"].iloc[row]))
    show_notes(view)
    if len(by_role := view.tables["followers_by_role"]):
        st.subheader("By role, over all teams", anchor=False)
        _table(by_role.rename(columns={"n": "Teams"}), "followers_by_role")
        caveat = "The intervals are not adjusted for looking at many pairs and measures."
        st.caption(plain(caveat + subset_note(study)))


def decay_tab(study: Study) -> None:
    if not (scores := {title(*score): score for score in lags.lag_scores(study)}):
        introduce(call_view(lags.decay, study))
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        measure, feature = scores[st.selectbox("Score", list(scores), width=380, **kept("lagged"))]
        source = st.segmented_control(
            "Against the earlier turns of",
            _SOURCES,
            default="partner",
            required=True,
            format_func=_SOURCES.__getitem__,
            **kept("source"),
        )
    view = call_view(lags.decay, study, measure=measure, feature=feature, source=source)
    if introduce(view):
        draw(view, "decay")
        show_notes(view)
        table_downloads(view.tables["lags"], "lags")


TABS = {
    "All teams": teams_tab,
    ONE_CONVERSATION: conversation_tab,
    "Who follows whom": followers_tab,
    "For how long": decay_tab,
}


def _choose_conversation(study: Study) -> str:
    return follow(study.corpus.conversations["conversation"].tolist())


def _choose_feature(study: Study) -> str:
    return st.selectbox(
        "Feature",
        list(views.curve_features(study)),
        format_func=feature_title,
        width=320,
        help="Team difference is how far apart the speakers' scores on this are, averaged over the "
        "pairs who speak in an interval. Settings can add your own columns.",
        **kept("curve"),
    )


def _show_curves(point: Point) -> None:
    if conversation := point["customdata"]:
        st.session_state.update(
            conversation=conversation, convergence_tab=ONE_CONVERSATION, interval=int(point["x"])
        )


def _table(table: pd.DataFrame, name: str, on_open: Callable[[int], None] | None = None) -> None:
    shown, number = table.rename(columns=_HEADINGS), st.column_config.NumberColumn(format="%.4g")
    show_table(
        shown, name, on_open, column_config=dict.fromkeys(shown.select_dtypes(float), number)
    )


def word_and_voice_settings(study: Study) -> None:
    if not (box := settings_box("convergence")):
        return
    with box:
        columns, field = numeric_columns(study.corpus.utterances), Settings.model_fields["features"]
        features = st.multiselect(
            str(field.title),
            columns,
            [name for name in study.live.settings.features if name in columns],
            help=field.description,
            placeholder="None" if columns else "The utterances have no column of numbers",
        )
        changes: dict[str, Any] = {}
        for section, tab in zip(_SECTIONS, st.tabs(list(_SECTIONS.values())), strict=True):
            with tab:
                options = getattr(study.live.settings, section)
                own = _word_choices(study) if section == "lexical" else {}
                rest = [name for name in type(options).model_fields if name not in own]
                changes[section] = own | controls(options, rest, key=section)
        apply_button(study, **changes, features=features)


def _word_choices(study: Study) -> dict[str, Any]:
    stored = study.live.settings.lexical
    left, right = st.columns(2)
    with left:
        dictionary = _word_file(study, "dictionary")
        names = []
        with page.showing_errors():
            names = list((read_dictionary(dictionary) if dictionary else ENGLISH).categories)
        categories = _several("categories", names, stored.categories)
    with right:
        word_list = _word_file(study, "word_list")
        columns = curve_columns(study.corpus.utterances)
        chosen_columns = _several("curve_columns", columns, stored.curve_columns)
    return {
        "dictionary": str(dictionary) if dictionary else None,
        "word_list": str(word_list) if word_list else None,
        "categories": categories,
        "curve_columns": chosen_columns,
    }


def _word_file(study: Study, setting: str) -> Any:
    """The file just uploaded, or else the one in use unless the user lets go of it."""
    field, stored = _FIELDS[setting], getattr(study.live.settings.lexical, setting)
    key = f"{setting}_{hash(stored)}"  # A key shows in the page's source, so it names no path.
    if upload := st.file_uploader(str(field.title), help=field.description, key=f"upload_{key}"):
        with page.showing_errors():
            return store_setting_file(study, setting, upload.name, upload.getvalue())
    if stored and st.checkbox(f"Use {plain(stored.name)}", value=True, key=f"keep_{key}"):
        return stored
    return None


def _several(setting: str, names: list[str], stored: tuple[str, ...]) -> list[str]:
    field = _FIELDS[setting]
    chosen = [name for name in names if name.casefold() in map(str.casefold, stored)]
    return st.multiselect(str(field.title), names, chosen, help=field.description)
