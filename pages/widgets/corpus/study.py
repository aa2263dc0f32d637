"""The open study on the Corpus page: what to compare, the check-up, and the metadata."""

import streamlit as st

from entrain_core import limits
from entrain_core.measures.families import FAMILIES, STATISTICS
from entrain_core.study import library
from entrain_core.study.folder import Study
from entrain_core.study.ingest import PendingImport, findings
from entrain_core.study.removal import remove_conversations
from entrain_core.views.base import cached
from entrain_core.views.corpus import metadata as metadata_view
from entrain_core.views.corpus import possible_conditions, possible_outcomes
from entrain_core.wording import counted
from pages.widgets import page, widget_state
from pages.widgets.corpus import importing
from pages.widgets.jobs import job_panel
from pages.widgets.links import link_to
from pages.widgets.tables import show_table
from pages.widgets.text import plain
from pages.widgets.view_cache import call_view

_MOST_FINDINGS = 30


def prepare(study: Study) -> None:
    findings(study)
    cached(possible_conditions, study)
    cached(possible_outcomes, study)
    for family in FAMILIES:
        study.lacks(family)


def design(study: Study) -> None:
    """The condition and the outcomes, and the button that starts the analysis."""
    settings = study.settings
    conditions = cached(possible_conditions, study)
    outcomes = cached(possible_outcomes, study)
    state = f"{study.path.name}_{settings.conditions}_{settings.outcomes}"
    left, right = st.columns([1, 2])
    lacking = "None yet: add a table below"
    compared = left.multiselect(
        "Conditions to compare",
        conditions,
        settings.conditions,
        placeholder="None" if conditions else lacking,
        help="Metadata columns whose levels the measures are compared between.",
        max_selections=limits.CONDITIONS,
        key=f"condition_{state}",
    )
    chosen = right.multiselect(
        "Outcomes to explain",
        outcomes,
        settings.outcomes,
        placeholder="None" if outcomes else lacking,
        help="Metadata columns to regress on the measures.",
        key=f"outcomes_{state}",
    )
    if (tuple(compared), tuple(chosen)) != (settings.conditions, settings.outcomes):
        study.change_settings(conditions=compared, outcomes=chosen)
        st.rerun()

    allowed = [name for name in FAMILIES if not study.lacks(name)]
    if study.outdated:
        page.offer_update(study)
        if study.awaited:
            link_to("overview", "See the first findings", "dashboard")
    elif all(map(study.has_results, [*allowed, STATISTICS])):
        link_to("overview", "See the results", "dashboard")
    elif allowed:
        job_panel(study, "analysis", "Analyze")


def check_up(study: Study) -> None:
    with st.spinner("Checking the corpus"):
        found = findings(study)
    warnings = [finding.message for finding in found if finding.warning]
    notes = [finding.message for finding in found if not finding.warning]
    left, right = st.columns(2, border=True)
    with left:
        st.markdown("**Check-up**")
        if not warnings:
            st.markdown(":green[:material/check:] Nothing was found that would spoil results.")
        for message in warnings[:_MOST_FINDINGS]:
            st.markdown(f":orange[:material/warning:] {plain(message)}")
        if rest := warnings[_MOST_FINDINGS:] + notes:
            with st.expander(f"{counted(len(rest), 'note')} on the reading", type="compact"):
                st.text("\n".join(rest))
    with right:
        st.markdown("**Analyses that this corpus allows**")
        lines = [
            f":gray[:material/block: {FAMILIES[name].title}. {plain(lacks.replace('`', ''))}]"
            if (lacks := study.lacks(name))
            else f":green[:material/check:] {FAMILIES[name].title}"
            for name in study.offered
        ]
        st.markdown("  \n".join(lines))


def metadata(study: Study) -> None:
    hint = (
        "CSV, Excel or SPSS, with a row for each conversation, team or speaker and a column that "
        "names it. Download a table below to get the names."
    )
    label = "Add a table of conditions and outcomes"
    if chosen := importing.uploads(label, "metadata", hint, "Add the table"):
        named = [(file.name, file) for file in chosen]
        importing.attempt(
            PendingImport.on(study), lambda change: change.add_uploads(named, as_tables=True)
        )
    st.markdown(
        "**Conversations**", help="Those of one team share people, and count once in tests."
    )
    tables = call_view(metadata_view, study).tables
    show_table(tables["conversations"], "conversations")
    st.markdown("**Speakers**", help="The same person in two conversations puts them in one team.")
    show_table(tables["speakers"], "speakers")


def removal(study: Study) -> None:
    """Erasing conversations, as when a participant withdraws."""
    if (holders := st.session_state.pop("removed_from", None)) is not None:
        st.success("The conversations are erased from the study.")
        for holder in holders:
            st.warning(plain(f"They are still in {holder}."), icon=":material/warning:")
    st.markdown(
        "This erases conversations from the study for good, with their uploads, word times and "
        "reviews. All results go too, until you analyze again. Your own files are not changed."
    )
    with st.form("removal", clear_on_submit=True, border=False):
        names = st.multiselect(
            "Conversations to erase",
            study.imported.conversations["conversation"],
            placeholder="Only what is left of conversations that are no longer in the files",
        )
        is_sure = st.checkbox("I know that this can't be undone")
        if st.form_submit_button("Erase"):
            if not is_sure:
                st.info("Nothing was erased. Tick the box first.")
                return
            with page.showing_errors():
                st.session_state.removed_from = remove_conversations(study, names)
                st.rerun()


def manage(study: Study) -> None:
    """Renaming and deleting. A folder that the user named is theirs to move or delete."""
    if study.path.parent != page.studies_folder().resolve():
        st.info(plain(f"This study is the folder {study.path}. Rename or delete it there."))
        return
    is_sample = study.path.name in library.SAMPLES.values()
    with st.form("rename", border=False), page.showing_errors():
        name = st.text_input("Name of the study", study.path.name, key=f"name_{study.path.name}")
        if st.form_submit_button("Rename") and name.strip() not in ("", study.path.name):
            page.switch_to(library.rename(study, name))
            st.rerun()
    st.markdown(
        "Deleting the study erases its uploads, settings, reviews, models and results for good. "
        + ("The sample can be opened anew." if is_sample else "Files outside it are not changed.")
    )
    with st.form("delete", clear_on_submit=True, border=False), page.showing_errors():
        is_sure = st.checkbox(plain(f"I know that {study.path.name} can't be brought back"))
        if st.form_submit_button("Delete the study"):
            if not is_sure:
                st.info("Nothing was deleted. Tick the box first.")
                return
            library.delete(study)
            widget_state.forget()
            st.rerun()
