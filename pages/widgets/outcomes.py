"""The tabs of the Outcomes page. Each gets the choices of the regression, and runs only if open."""

from typing import Any

import streamlit as st

from entrain_core.study.folder import Study
from entrain_core.views import outcomes as views
from entrain_core.views.base import cached
from entrain_core.views.corpus import possible_covariates, possible_outcomes
from entrain_core.views.sentences import term_title
from pages.widgets.figure import Point
from pages.widgets.links import CLICK_HINT, opens_conversation
from pages.widgets.results import draw, draw_abreast, introduce, printed_tables
from pages.widgets.style import offer_twin
from pages.widgets.tables import labelled_downloads
from pages.widgets.view_cache import cached_view, call_view
from pages.widgets.widget_state import kept


def prepare(study: Study) -> None:
    cached(possible_covariates, study)
    if cached(possible_outcomes, study):
        cached_view(views.regression_fit, study)


def effects_tab(study: Study, **choices: Any) -> None:
    fit = views.cached_fit(study, **choices)
    if (estimated := fit.estimated).empty:
        return
    draw(call_view(views.regression, study, **choices), "coefficients", on_pick=_follow_click)
    focus = _choose_focus(fit, choices)
    view = call_view(views.regression_fit, study, **choices, focus=focus)
    introduce(view)
    row = estimated.set_index("predictor").loc[focus]
    draw(view, "scatter", CLICK_HINT, on_pick=opens_conversation(row.measure, row.feature))
    labelled_downloads("Rows behind this model", view.tables["rows"], f"rows_{row.outcome}_{focus}")


def checks_tab(study: Study, **choices: Any) -> None:
    if len((fit := views.cached_fit(study, **choices)).estimated):
        focus = _choose_focus(fit, choices)
        introduce(view := call_view(views.regression_checks, study, **choices, focus=focus))
        row = fit.estimated.set_index("predictor").loc[focus]
        opened = opens_conversation(row.measure, row.feature)
        draw_abreast(view, "residuals", "normal_quantiles", on_pick=opened)
        draw(view, "influence")


def table_tab(study: Study, **choices: Any) -> None:
    printed_tables(call_view(views.regression, study, **choices))


def paper_tab(study: Study, **choices: Any) -> None:
    del choices["predictors"]
    st.subheader("Stepwise regression", anchor=False)
    if introduce(view := call_view(views.stepwise_regression, study, **choices)):
        printed_tables(view)
        offer_twin(study)
        correlations(study)
    st.subheader("Raw associations", anchor=False)
    introduce(view := call_view(views.raw_associations, study, **choices))
    printed_tables(view)


def correlations(study: Study) -> None:
    if not (view := call_view(views.convergence_correlations, study)).lacks:
        st.subheader("Neural against bag-of-words convergence", anchor=False)
        introduce(view)
        printed_tables(view)


def _choose_focus(fit: views.OutcomeView, choices: dict[str, Any]) -> str:
    """The measure whose points are shown: the clearest, until the user picks another."""
    options = {row.predictor: term_title(row) for row in fit.estimated.itertuples()}
    if len(options) == 1:
        return fit.focus(None)
    key, state = "look_at", st.session_state
    if state.setdefault("looked_at_for", choices) != choices:
        state.looked_at_for, state[key] = choices, fit.focus(None)
    if (clicked := state.pop("clicked_predictor", None)) in options:
        state[key] = clicked
    return st.selectbox(
        "Look at",
        options,
        format_func=options.__getitem__,
        **kept(key),
        help="The measure whose points are shown. You can also click a coefficient.",
    )


def _follow_click(point: Point) -> None:
    st.session_state.clicked_predictor = point["customdata"]


TABS = {
    "Effects": effects_tab,
    "Checks": checks_tab,
    "Table": table_tab,
    "As in the paper": paper_tab,
}
