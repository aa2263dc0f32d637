"""Correcting the automatic annotation."""

import streamlit as st

from entrain_core.study.reviewing import open_reviewer
from entrain_core.wording import counted
from pages.widgets import page
from pages.widgets.jobs import job_panel
from pages.widgets.review import components, grid, inventories, queue, tabs
from pages.widgets.widget_state import kept, open_tab

page.heading("Review", "Is the automatic annotation right?")
study = page.study_with_corpus()
name = components.ask_name()
blind = st.sidebar.toggle(
    "Blind mode",
    help="Hides the machine's class and other reviewers' decisions, for a fair kappa.",
    **kept("blind"),
)
reviewer = open_reviewer(study, name, blind=blind)
components.outbox(reviewer)

if reviewer.awaits_analysis:
    st.info("Contours are not computed yet for the present corpus and settings.")
    job_panel(study, "analysis", "Analyze", watch=("intonation",))
elif "intonation" in study.unreviewed.outdated:
    page.offer_update(study)
if lapsed := reviewer.lapsed():
    st.warning(
        f"No longer applying: {counted(len(lapsed), 'decision')}. The Log tab says why.",
        icon=":material/history:",
    )

shown = {"Queue": queue.show, "Classes": tabs.classes_tab}
if not blind:
    shown |= {"Grid": grid.grid_tab, "Inventories": inventories.inventories_tab}
    shown |= {"Results": tabs.results_tab, "Agreement": tabs.agreement_tab}
shown |= {"Log": tabs.log_tab, "Files": tabs.exchange_tab}
with open_tab(shown, "review_tab", linked="Queue") as tab:
    if tab != "Grid":
        st.session_state.pop("grid_purpose", None)  # It is drawn up anew after other decisions.
    shown[tab](study, reviewer)
