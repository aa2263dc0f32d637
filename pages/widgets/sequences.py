"""The tabs of the Sequences page."""

from typing import Any

import pandas as pd
import streamlit as st

from entrain_core.measures.registry import MEASURES
from entrain_core.measures.sequences.similarity import SIMILARITIES
from entrain_core.study.folder import Study
from entrain_core.views import lags
from entrain_core.views import sequences as views
from entrain_core.views.base import rows_of
from entrain_core.views.sentences import two_places
from pages.widgets.address import linked, register
from pages.widgets.figure import Point
from pages.widgets.links import PAIRS, link_to, link_to_conversation, open_conversation
from pages.widgets.player import player
from pages.widgets.results import draw, introduce, metric
from pages.widgets.tables import show_table, table_downloads
from pages.widgets.text import plain
from pages.widgets.view_cache import cached_view, call_view
from pages.widgets.widget_state import follow, kept, step_buttons

_CONVERSATION = "pairs_of"
_UNITS = {"conversations": "Conversations", "pairs": "All pairs, as in the paper"}


def prepare(study: Study) -> None:
    for feature in list(views.sequence_features(study))[:1]:
        cached_view(
            views.similarity, study, feature=feature, measure=views.default_measure(study, feature)
        )
    for feature in list(lags.recurrence_features(study))[:1]:
        cached_view(lags.cross_recurrence, study, feature=feature)


def similarity_tab(study: Study, feature: str, measure: str) -> None:
    unit = st.segmented_control(
        "Boxes over",
        _UNITS,
        default="conversations",
        required=True,
        format_func=_UNITS.__getitem__,
        **kept("boxes"),
    )
    hint = "Click a point to see its pairs. " * (unit == "conversations")
    if not study.settings.condition:
        hint += "To compare conditions, choose one on the Overview page."
    view = call_view(views.similarity, study, feature=feature, measure=measure, unit=unit)
    introduce(view)
    draw(view, "similarity", hint, on_pick=_open_pairs)


def pair_tab(study: Study, feature: str, measure: str) -> None:
    choices: dict[str, Any] = {"feature": feature, "measure": measure}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choices["conversation"] = _choose_conversation(study)
        count = len(views.ranked_pairs(study, **choices))
        rank = _choose_rank(count, (*choices.values(), count)) if count else 1
    if not introduce(view := call_view(views.aligned_pair, study, **choices, rank=rank)):
        return
    draw(view, "aligned_sequences")
    has_contours = views.sequence_features(study)[feature] == "intonation"
    for column, chunk in zip(st.columns(2), view.tables["chunks"].itertuples(), strict=True):
        with column:
            _chunk(study, chunk)
            with st.container(horizontal=True):
                place = {"conversation": chunk.conversation, "utterance": chunk.utterance}
                link_to_conversation("In its conversation", **place)
                if has_contours:
                    link_to("intonation", "See its stylization", "graphic_eq", **place)
    _similarities(view.tables["pairs"].iloc[rank - 1])
    if "score_matrix" in view.figures:
        st.markdown("**Score matrix and tracebacks**")
        draw(view, "score_matrix")
    table_downloads(view.tables["pairs"], "pairs")


def acts_tab(study: Study, feature: str) -> None:
    if introduce(view := call_view(views.answering_acts, study, feature=feature)):
        draw(view, "act_pairs")
        table_downloads(view.tables["act_pairs"], "act_pairs")


def recurrence_tab(study: Study, feature: str) -> None:
    if introduce(view := call_view(lags.cross_recurrence, study, feature=feature)):
        draw(view, "recurrence_profile")
        table_downloads(view.tables["means"], "recurrence_profile")
    st.subheader("One conversation", anchor=False)
    choices: dict[str, Any] = {}
    with st.container(horizontal=True):
        conversation = follow(study.corpus.conversations["conversation"].tolist())
        speakers = rows_of(study.corpus.speakers, conversation=conversation)["speaker"].tolist()
        if len(speakers) > 2:
            choices["first"] = st.selectbox("Speaker", speakers, width=200, **kept("first"))
            others = [name for name in speakers if name != choices["first"]]
            choices["second"] = st.selectbox("With", others, width=200, **kept("second"))
    choices |= {"feature": feature, "conversation": conversation}
    introduce(view := call_view(lags.recurrence_plot, study, **choices))
    draw(
        view,
        "recurrence_plot",
        "Click one to read the later item's utterance.",
        on_pick=lambda point: open_conversation(conversation, point["customdata"]),
    )


def choose_measure(study: Study, feature: str) -> str:
    return st.selectbox(
        "Measure",
        SIMILARITIES,
        SIMILARITIES.index(views.default_measure(study, feature)),
        format_func=lambda name: MEASURES[name].title,
        width=240,
        help="The measure that the sentence reports, and by which pairs are ranked.",
        **kept(f"measure_{feature}"),
    )


def trigram_tab(study: Study, feature: str) -> None:
    introduce(view := call_view(views.trigram_measures, study, feature=feature))
    if len(table := view.tables["directed"]):
        st.subheader("Each direction", anchor=False)
        titles = {"source": "Model of", "target": "Applied to", "baseline": "Chance", "n": "Labels"}
        table = table.drop(columns="feature").rename(columns=titles)
        table["measure"] = table["measure"].map(lambda name: MEASURES[name].title)
        show_table(
            table.rename(columns=str.capitalize),
            "directed",
            on_open=lambda row: open_conversation(table["conversation"].iloc[row]),
        )


def _open_pairs(point: Point) -> None:
    if isinstance(name := point["customdata"], str):
        st.session_state.update({_CONVERSATION: name, "sequences_tab": PAIRS})


def _choose_conversation(study: Study) -> str | None:
    """None for all. A link that names a conversation opens on it."""
    names = study.corpus.conversations["conversation"].tolist()
    register(_CONVERSATION, linked("conversation") or ...)
    return st.selectbox(
        "Conversation",
        [None, *names],
        format_func=lambda name: "All conversations" if name is None else name,
        **kept(_CONVERSATION),
    )


def _choose_rank(count: int, ranking: object) -> int:
    state = st.session_state
    if state.setdefault("ranking", ranking) != ranking:
        state.ranking, state.rank = ranking, 1
    label, hint = f"Rank among {count:,} pairs", "1 is the most similar."
    rank = st.number_input(label, 1, count, width=200, help=hint, **kept("rank"))
    step_buttons("rank", rank, range(1, count + 1))
    return rank


def _chunk(study: Study, chunk: Any) -> None:
    time = None if pd.isna(chunk.start) else f"{chunk.start:.1f} s"
    about = ", ".join(filter(pd.notna, (chunk.conversation, time, chunk.dialogue_act)))
    st.markdown(f"**{plain(chunk.speaker)}** ({plain(about)}): {plain(chunk.text[:600])}")
    player(study, chunk.conversation, chunk.speaker, chunk.start, chunk.end)


def _similarities(pair: Any) -> None:
    for column, name in zip(st.columns(len(SIMILARITIES)), SIMILARITIES, strict=True):
        value, chance = pair[name], pair[f"{name}_chance"]
        if pd.isna(value):
            below = "too short for a run"
        elif pd.isna(chance):
            below = "no surrogate for chance"
        else:
            below = f"chance {two_places(chance)} (n = {pair['stand_ins']})"
        with column:
            metric(MEASURES[name].title, two_places(value), below, MEASURES[name].definition)
