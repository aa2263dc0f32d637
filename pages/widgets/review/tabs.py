"""The Review page's tabs beside the queue."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from entrain_core.review import export
from entrain_core.review.decisions import CONTOUR_LEVELS, LEVEL_NAMES
from entrain_core.review.queue import KINDS, Filters, error_rate
from entrain_core.review.reviewer import Reviewer
from entrain_core.study.exports import export_zip
from entrain_core.study.folder import STATISTICS, Study
from entrain_core.study.reviewing import import_uploads, review_extent
from entrain_core.views import review as views
from entrain_core.views.base import rows_of
from entrain_core.wording import counted
from pages.widgets import page
from pages.widgets.jobs import job_panel
from pages.widgets.results import draw, introduce
from pages.widgets.review.queue import link_to_utterance
from pages.widgets.tables import TIMES, show_table, table_downloads
from pages.widgets.text import plain
from pages.widgets.view_cache import call_view

_LAPSED = "no longer applies"


def classes_tab(study: Study, reviewer: Reviewer) -> None:
    introduce(view := call_view(views.reviewed_classes, study))
    for each in reversed(reviewer.classes.sets):
        st.subheader(f"{LEVEL_NAMES[each.level].title()} classes", anchor=False)
        draw(view, f"{each.level}_classes")
        with st.form(f"names_{each.level}", border=False):
            row = st.container(horizontal=True, vertical_alignment="bottom")
            names = [
                row.text_input(f"Class {n}", name, 60, f"name_{each.level}_{n}_{name}", width=150)
                for n, name in enumerate(each.names, 1)
            ]
            if row.form_submit_button("Rename", help="To ToBI labels, for example."):
                with page.showing_errors():
                    reviewer.rename(each.level, names)
                    st.rerun()


def results_tab(study: Study, reviewer: Reviewer) -> None:
    extent = review_extent(study)
    st.markdown(plain(extent.sentence or "Nothing is reviewed yet."))
    if extent.fixed:
        st.caption("One fix can count for several contours, such as an accent and its phrase.")
    filters = st.session_state.get("review_filters") or Filters()
    within = " (within the queue's filters)" * filters.is_narrowed
    for level in CONTOUR_LEVELS[::-1] if len(reviewer.annotation.segments) else ():
        rate = error_rate(reviewer, replace(filters, levels=(level,)))
        st.caption(f"**{LEVEL_NAMES[level].title()}s**{within}. {plain(rate.sentence)}")
    if not study.is_current(STATISTICS):
        st.info("The results don't follow the latest decisions yet.")
        if "intonation" not in study.unreviewed.outdated:  # Else the page has the button.
            job_panel(study, "analysis", "Update the results", new_families=False)
        return
    if not introduce(view := call_view(views.review_effects, study)):
        return
    if len(tests := view.tables["tests"]):
        figures = {
            name: st.column_config.NumberColumn(format="%.4g") for name in tests.columns[2:6]
        }
        show_table(tests, "tests_before_and_after_review", column_config=figures)
    if len(measures := view.tables["measures"]):
        st.caption("Every conversation's measures, before and after review:")
        table_downloads(measures, "measures_before_and_after_review")


def agreement_tab(study: Study, reviewer: Reviewer) -> None:
    choices: dict[str, Any] = {}
    if reviewer.classes.sets:
        left, right = st.columns(2, vertical_alignment="bottom")
        choices["level"] = left.radio(
            "Contours",
            CONTOUR_LEVELS[::-1],
            format_func=lambda level: f"{LEVEL_NAMES[level].title()}s",
            horizontal=True,
        )
        hint = "Seeing a suggestion raises agreement."
        choices["blind_only"] = right.toggle("Only blind verdicts", help=hint)
    if not introduce(view := call_view(views.reviewer_agreement, study, **choices)):
        return
    left, right = st.columns(2, gap="large")
    kappas, disputed = view.tables["kappa"], view.tables["disagreements"]
    with left:
        titles = ["First", "Second", "Contours", "Agreement", "Kappa", "Note"]
        formats = {name: st.column_config.NumberColumn(format="%.2f") for name in titles[3:5]}
        show_table(kappas.set_axis(titles, axis=1), "kappa", column_config=formats)
    with right:
        pairs = list(zip(kappas["first"], kappas["second"], strict=True))
        raters = st.selectbox("Confusion matrix", pairs, format_func=" and ".join)
        draw(call_view(views.reviewer_agreement, study, **choices, raters=raters), "confusion")
    st.subheader(counted(len(disputed), "open disagreement"), anchor=False)
    if len(disputed):
        st.caption(
            "Of accents and phrases together. Until one is settled, the majority's verdict counts, "
            "or else the machine's."
        )
        st.button("Settle them", type="primary", on_click=_open_disputes)
        show_table(disputed, "disagreements", column_config=TIMES)


def _open_disputes() -> None:
    state = st.session_state
    state.update({key: None for key in state if str(key).startswith("only_")})
    state.update(review_tab="Queue", status="disputed", order="Most doubtful first")
    state.update(review_purpose=None, review=next(name for name in KINDS if len(KINDS[name]) > 1))


def log_tab(study: Study, reviewer: Reviewer) -> None:
    view = call_view(views.review_log, study, reviewer=reviewer.name if reviewer.blind else None)
    if not introduce(view):
        return
    log = view.tables["decisions"]
    if len(lapsed := rows_of(log, state=_LAPSED)):
        st.subheader("No longer applying", anchor=False)
        st.caption(
            "They stay in the log, and apply again if the corpus or the settings change back. "
            "Their items are in the queue again."
        )
        _decisions(reviewer, lapsed, "lapsed_decisions")
        st.subheader("All decisions", anchor=False)
    _decisions(reviewer, log, "decisions")


def _decisions(reviewer: Reviewer, log: pd.DataFrame, name: str) -> None:
    columns = ["decision", "words", "state", "reason", "reviewer", "made"]
    shown = log[[*columns, "conversation", "speaker", "start", "end"]].rename(columns=str.title)
    # A selection is of rows, so it must not outlive the rows that it was made on.
    key = f"{name}_{len(reviewer.decided.log)}"
    picked = show_table(shown, key, column_config=TIMES, on_select="rerun").selection.rows
    if picked and st.button(f"Undo {counted(len(picked), 'decision')}", key=f"undo_{key}"):
        reviewer.undo(log["id"].iloc[picked])
        st.rerun()
    if not picked:
        st.caption("Select a decision to act on it.")
    elif len(picked) == 1 and (decision := reviewer.log.get(log["id"].iloc[picked[0]])):
        link_to_utterance(reviewer, reviewer.anchors.find(decision))


def exchange_tab(study: Study, reviewer: Reviewer) -> None:
    out, back = st.columns(2, gap="large")
    with out:
        st.subheader("Export", anchor=False)
        formats = export.FORMATS
        kind = st.radio("Format", formats, format_func=formats.__getitem__, horizontal=True)
        sound = st.checkbox("With the recordings", disabled=not reviewer.recordings)
        if reviewer.awaits_analysis:
            st.warning(export.NO_CONTOURS)
        st.download_button(
            "Annotations",
            partial(export_zip, study, kind, sound=sound),
            f"annotations-{kind}.zip",
            "application/zip",
            help="Utterances, words, segments and classes, with the reviews applied.",
            on_click="ignore",
            icon=":material/download:",
        )
        st.download_button(
            "Review log",
            reviewer.log.content,
            "reviews.sqlite",
            help="For a colleague to import into their copy of this study.",
            on_click="ignore",
            icon=":material/download:",
            disabled=not reviewer.decided.log,
        )
    with back, st.form("import_reviews", clear_on_submit=True, border=False):
        st.subheader("Import", anchor=False)
        uploads = st.file_uploader(
            "Exports edited in Praat or ELAN (also zipped), or colleagues' logs",
            accept_multiple_files=True,
            help="Edits become decisions in your name. A log keeps its reviewers' names.",
        )
        is_replacing = st.checkbox(
            "Replace my earlier edits",
            help="Undoes the edits that you imported from these files before, and that they no "
            "longer have. Otherwise such a file is refused, since it may be an older copy.",
        )
        if st.form_submit_button("Import") and uploads:
            with page.showing_errors():
                files = [(each.name, each.getvalue()) for each in uploads]
                outcome = import_uploads(reviewer, files, replace=is_replacing)
                st.success(outcome.sentence)
                for title, lines in outcome.lists.items():
                    st.warning(title)
                    st.text("\n".join(lines))
