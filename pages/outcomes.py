"""Outcomes regressed on the measures."""

import streamlit as st

from entrain_core.views.base import cached
from entrain_core.views.corpus import possible_covariates, possible_outcomes
from entrain_core.views.outcomes import possible_predictors, regression
from pages.widgets import page
from pages.widgets.forms import change_and_update, settings_panel
from pages.widgets.outcomes import TABS, correlations
from pages.widgets.results import introduce, show_notes, study_with_measures
from pages.widgets.view_cache import call_view
from pages.widgets.widget_state import kept, open_tab

page.heading("Outcomes", "Does talking alike go with how the conversation turned out?")
study = study_with_measures()
settings = study.settings

outcomes = cached(possible_outcomes, study)
if not outcomes:
    st.info(
        "The corpus has no outcome. Add a column of numbers, or of yes and no, to the "
        "conversations' or the speakers' metadata.",
        icon=":material/info:",
    )
    page.link_to_corpus()
    correlations(study)
    page.stop()

left, middle, right = st.columns([2, 3, 2])
outcome = left.selectbox(
    "Outcome",
    outcomes,
    help="A metadata column of numbers or of two values, per conversation or per speaker.",
    **kept("outcome"),
)
predictors = middle.multiselect(
    "Predictors",
    titles := cached(possible_predictors, study, outcome),
    format_func=titles.__getitem__,
    placeholder="Each measure on its own",
    help="Measures to put in one model together. Choose them before you look at the results: "
    "a p-value can't allow for a choice made afterwards.",
    **kept("predictors"),
)
stored = settings.covariates
covariates = right.multiselect(
    "Covariates",
    cached(possible_covariates, study),
    stored,
    placeholder="None",
    help="What to hold constant beside the chance level, the amount of talk and the conditions.",
    **kept("covariates"),
)

choices = {"outcome": outcome, "predictors": predictors, "covariates": covariates}
introduce(view := call_view(regression, study, **choices))
show_notes(view)

with open_tab(TABS, "outcomes_tab") as tab:
    TABS[tab](study, **choices)

if outcome not in settings.outcomes or tuple(covariates) != stored:
    st.button(
        "Keep this outcome in the study"
        if tuple(covariates) == stored
        else "Keep this outcome, and use these covariates throughout the study",
        key="keep_outcome",
        icon=":material/save:",
        help="Writes each measure's regression to the study's results/regression.csv. The "
        "covariates then apply to all of the study's outcomes and comparisons.",
        on_click=change_and_update,
        args=(study,),
        kwargs={
            "outcomes": list(dict.fromkeys([*settings.outcomes, outcome])),
            "covariates": covariates,
        },
    )
settings_panel(study, "statistics", ["adjustment", "beyond_chance"])
