"""The tabs of the Conversation page."""

import pandas as pd
import streamlit as st

from entrain_core.corpus.model import conversation_part
from entrain_core.study.folder import Study
from entrain_core.views import conversation as views
from entrain_core.views import search
from entrain_core.views.base import View, cached
from entrain_core.views.turn_cards import MOST_UTTERANCES, turn_cards
from pages.widgets import address, page
from pages.widgets.conversation.transcript import show_transcript
from pages.widgets.figure import Point, show_figure
from pages.widgets.links import link_to
from pages.widgets.results import draw, introduce, show_notes
from pages.widgets.tables import show_table
from pages.widgets.text import plain
from pages.widgets.view_cache import cached_view, call_view
from pages.widgets.widget_state import follow, held, kept, linked_conversation

DIALOGUE = "Dialogue"
_HINT = (
    "Click a dot, or drag over a stretch, to read it. Strongest and Weakest go by the same score, "
    f"among turns of {views.LEAST_WORDS} words or more."
)
_VOCABULARY = {
    "expression": "Expression",
    "introduced_by": "Brought in by",
    "introduced_turn": "In turn",
    "taken_up_by": "Taken up by",
    "taken_up_turn": "Taken up in turn",
    "uses": "Uses",
    "uses_by_others": "Uses by others",
}
_HITS = {
    "conversation": "Conversation",
    "speaker": "Speaker",
    "turn": "Said",
    "reply": "Reply",
    "repeated": "Comes back",
}


def prepare(study: Study) -> None:
    conversation = study.corpus.conversations["conversation"].iloc[0]
    score = next(iter(views.score_names(study)), None)
    cached_view(views.dialogue, study, conversation=conversation, score=score)
    cached(turn_cards, study, conversation, score, False, 0)


def prepare_swap(study: Study) -> None:
    """The first swap or search reads the whole corpus."""
    first = study.corpus.conversations["conversation"].iloc[0]
    cached_view(views.stranger_swap, study, conversation=first)


def dialogue_tab(study: Study) -> None:
    with st.container(horizontal=True):
        conversation, score = _choose_conversation(study), _choose_score(study)
        utterances = conversation_part(study.corpus, conversation).utterances
        speaker = _choose_speaker(utterances) if score else None
    utterance = _chosen_utterance(utterances)
    view = call_view(views.dialogue, study, conversation=conversation, score=score, speaker=speaker)
    with st.container():
        introduce(view)
        _figures(view)
    with st.container(horizontal=True, vertical_alignment="center"):
        if "exchanges" in view.tables:
            _extremes(views.ranked_exchanges(view.tables["exchanges"]), utterance)
        swap = st.toggle(
            "Swap in a stranger",
            help="Shows each reply also after a matching turn of another team. What a reply "
            "shares with that turn is chance.",
            **kept("swap"),
        )
        if study.has_results("intonation"):
            link_to(
                "intonation",
                "Intonation",
                "graphic_eq",
                conversation=conversation,
                utterance=utterance,
            )
        link_to("review", "Review", "rate_review", utterance=utterance)
    with st.container():
        swap = swap and introduce(call_view(views.stranger_swap, study, conversation=conversation))
        part = _choose_part(utterances.index, utterance)
    cards = cached(turn_cards, study, conversation, score, swap, part)
    show_transcript(study, conversation, cards, utterance)
    st.caption(plain(" ".join([*view.captions.values(), _HINT if score else "", *view.notes])))
    if score:
        _all_scores(study, utterance)


def vocabulary_tab(study: Study) -> None:
    conversation = _choose_conversation(study)
    if introduce(view := call_view(views.shared_vocabulary, study, conversation=conversation)):
        draw(view, "shared_vocabulary", "Click one to read it.", on_pick=_open_point)
        table = view.tables["vocabulary"]
        shown = table[list(_VOCABULARY)].rename(columns=_VOCABULARY)
        show_table(shown, "vocabulary", on_open=lambda row: _open(table["taken_up"].iloc[row]))
        show_notes(view)


def search_tab(study: Study) -> None:
    kinds = [
        each
        for each in search.SEARCHED
        if each == "words" or cached(search.contour_names, study, each)
    ]
    with st.container(horizontal=True):
        among = st.selectbox(
            "Search", kinds, format_func=search.SEARCHED.__getitem__, width=200, **kept("among")
        )
        query = st.text_input(
            "For",
            max_chars=200,
            placeholder="A word, or several in a row"
            if among == "words"
            else "Classes in a row: 1 2 1",
            **kept(f"{among}_query"),
        )
    if among != "words":
        names = cached(search.contour_names, study, among)
        st.caption(plain("Classes: " + ", ".join(f"{n} {name}" for n, name in names.items())))
    if not query.strip():
        st.caption("Finds every turn in the corpus that has it, and shows the reply.")
        return
    with page.showing_errors():
        if introduce(view := call_view(search.search_corpus, study, query=query, among=among)):
            hits = view.tables["hits"]
            show_table(
                hits.assign(turn=[_around(query, text) for text in hits["turn"]])[
                    list(_HITS)
                ].rename(columns=_HITS),
                "hits",
                on_open=lambda row: _open(
                    hits["utterance"].iloc[row], hits["conversation"].iloc[row]
                ),
                column_config=dict.fromkeys(
                    ("Said", "Reply"), st.column_config.TextColumn(width=270)
                ),
                row_height=72,
                height=520 if len(hits) > 7 else "content",
            )
            show_notes(view)


TABS = {DIALOGUE: dialogue_tab, "Shared vocabulary": vocabulary_tab, "Search": search_tab}


def _around(query: str, text: str) -> str:
    """A long turn from a little before the hit, so that a table's cell shows it."""
    start = text.rfind(" ", 0, max(text.lower().find(query.strip().lower()) - 30, 0))
    return text if start < 0 else f"…{text[start:]}"


def _choose_conversation(study: Study) -> str:
    names = study.corpus.conversations["conversation"].tolist()
    return follow(names, linked_conversation(study.corpus.utterances), 240)


def _choose_score(study: Study) -> str | None:
    if not (names := cached(views.score_names, study)):
        return None
    address.register("score", views.nearest_score(names, str(address.linked("about"))) or ...)
    return st.selectbox(
        "Measure",
        names,
        format_func=views.score_title,
        width=330,
        help="The measures that score each reply against the turn before it.",
        **kept("score"),
    )


def _choose_speaker(utterances: pd.DataFrame) -> str | None:
    if len(names := sorted(utterances["speaker"].dropna().unique())) <= 2:
        return None
    hint = "One speaker's replies, with a line for each partner."
    return st.selectbox(
        "Replies of", names, None, placeholder="Everyone", width=170, help=hint, **kept("replier")
    )


def _chosen_utterance(utterances: pd.DataFrame) -> int:
    """By default the first that has words."""
    first = int((utterances["spoken"] != "").idxmax())
    chosen = held("utterance", first)
    if type(chosen) is not int or chosen not in utterances.index:
        chosen = st.session_state.utterance = first
    return chosen


def _choose_part(numbers: pd.Index, utterance: int) -> int:
    part, starts = int(utterance - numbers[0]) // MOST_UTTERANCES, numbers[::MOST_UTTERANCES]
    if len(starts) > 1:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                f"Part {part + 1} of {len(starts)} of this long conversation.", width="content"
            )
            for label, other in (("Earlier", part - 1), ("Later", part + 1)):
                if 0 <= other < len(starts):
                    st.button(label, on_click=_open, args=(starts[other],))
    return part


def _figures(view: View) -> None:
    main, *diagram = view.figures
    columns = st.columns([3, 1] if diagram else 1)
    with columns[0]:
        show_figure(view.figures[main], main, pick="stretch", on_pick=_open_point)
    for name in diagram:
        with columns[1]:
            show_figure(view.figures[name], name, on_pick=_choose_replier)


def _extremes(ranked: list[int], utterance: int) -> None:
    """Each click goes one exchange further from that end."""
    half = (len(ranked) + 1) // 2
    for label, icon, order in (
        ("Strongest", "north", ranked[:half]),
        ("Weakest", "south", ranked[half:][::-1]),
    ):
        is_walking = st.session_state.get("extreme") == (label, utterance) and utterance in order
        place = (order.index(utterance) + 1) % len(order) if is_walking else 0
        st.button(
            f"Next {label.lower()}" if place else label,
            key=label,
            icon=f":material/{icon}:",
            disabled=not order,
            on_click=_open_extreme,
            args=(label, order[place] if order else 0),
        )


def _all_scores(study: Study, utterance: int) -> None:
    box = st.expander("All scores of the chosen turn", key="box_scores", on_change="rerun")
    if box.open:
        with box:
            if introduce(view := call_view(views.exchange_scores, study, utterance=utterance)):
                shown = view.tables["scores"].rename(columns=str.capitalize)
                number = st.column_config.NumberColumn(format="%.4g")
                show_table(
                    shown, "turn_scores", column_config=dict.fromkeys(shown.columns[1:], number)
                )


def _open(utterance: int, conversation: str | None = None) -> None:
    state = st.session_state
    # The count makes the transcript scroll to an utterance that is chosen already, too.
    state.update(
        utterance=int(utterance), conversation_tab=DIALOGUE, jumps=state.get("jumps", 0) + 1
    )
    if conversation is not None:
        state.conversation = conversation


def _open_point(point: Point) -> None:
    if point["customdata"] is not None:
        _open(point["customdata"])


def _open_extreme(label: str, utterance: int) -> None:
    st.session_state.extreme = label, utterance
    _open(utterance)


def _choose_replier(point: Point) -> None:
    st.session_state.replier = point["customdata"]
