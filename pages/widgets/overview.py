"""The tabs of the Overview page. Each runs only while it is open."""

import streamlit as st

from entrain_core.measures.families import FAMILIES
from entrain_core.measures.registry import title
from entrain_core.study.folder import Study
from entrain_core.views import findings
from entrain_core.views import overview as views
from entrain_core.views.base import View, cached
from entrain_core.views.corpus import possible_conditions
from entrain_core.views.scores import scores_of
from pages.widgets import page
from pages.widgets.figure import Point, show_figure
from pages.widgets.links import CLICK_HINT, link_to_pairs, opens_conversation
from pages.widgets.results import draw, introduce, printed_tables, show_notes
from pages.widgets.tables import labelled_downloads, table_downloads
from pages.widgets.text import plain
from pages.widgets.view_cache import call_view
from pages.widgets.widget_state import kept

_ONE_MEASURE = "One measure"


def findings_tab(study: Study) -> None:
    names = scores_of(study).names
    if not (keys := findings.primary_keys(study)):
        introduce(call_view(findings.finding, study))
    for key in keys:
        view = call_view(findings.finding, study, key, measure=key)
        st.subheader(plain(findings.heading(key)), anchor=False)
        words, figure = st.columns(2, gap="large")
        with words:
            introduce(view)
        with figure:
            for name in view.figures:
                opened = opens_conversation(*names.loc[key, ["measure", "feature"]])
                draw(view, name, on_pick=opened)
    for contrast in findings.primary_contrasts(study):
        view = call_view(findings.condition_findings, study, contrast, contrast=contrast)
        _section(f"By {contrast.replace(':', ' × ')}", view)
    if study.settings.outcomes:
        from entrain_core.views import outcomes

        for name in outcomes.primary_outcomes(study):
            _section(
                f"Outcome: {name}", call_view(outcomes.outcome_findings, study, name, outcome=name)
            )


def _section(heading: str, view: View) -> None:
    st.subheader(plain(heading), anchor=False)
    for name in view.figures:
        draw(view, name)
    introduce(view)


def chance_tab(study: Study) -> None:
    _forest(call_view(views.against_chance, study, family=_choose_family(study)))


def conditions_tab(study: Study) -> None:
    pairs = views.comparisons_of(study.tests)
    if not pairs:
        if cached(possible_conditions, study):
            st.info("Choose a condition under Design, above.")
        else:
            st.info("No column sorts the conversations into conditions. Add a table that has one.")
            page.link_to_corpus()
        return
    pair, hint = next(iter(pairs)), "Pairs of one condition's levels are adjusted together."
    if len(pairs) > 1:
        pair = st.selectbox("Comparison", list(pairs), help=hint, **kept("levels"))
    _forest(call_view(views.between_conditions, study, **pairs[pair], family=_choose_family(study)))


def measure_tab(study: Study) -> None:
    names = scores_of(study).names
    key = st.selectbox(
        "Measure",
        names.index,
        views.first_tested(study, names),
        format_func=lambda key: title(*key.split(":", 1)),
        **kept("overview_measure"),
        help="Its values in each conversation, beside what chance gives there.",
    )
    measure, feature = names.loc[key, ["measure", "feature"]]
    introduce(view := call_view(views.measure_values, study, measure=measure, feature=feature))
    draw(view, "real_and_chance", CLICK_HINT, on_pick=opens_conversation(measure, feature))
    link_to_pairs(measure, feature)
    show_notes(view)
    labelled_downloads("Values", view.tables["values"], f"values_{measure}_{feature}")
    labelled_downloads("Rows behind the tests", view.tables["rows"], f"rows_{measure}_{feature}")


def agreement_tab(study: Study) -> None:
    if introduce(view := call_view(views.measure_agreement, study)):
        draw(view, "agreement")
        table_downloads(view.tables["correlations"].reset_index(names="measure"), "agreement")


def table_tab(study: Study) -> None:
    printed_tables(call_view(findings.primary_tests, study))
    printed_tables(call_view(views.all_tests, study))


def paper_tab(study: Study) -> None:
    introduce(view := call_view(views.pooled_comparison, study))
    printed_tables(view)
    printed_tables(call_view(views.convergence_extremes, study))


def _forest(view: View) -> None:
    """The caption stands above, since the figure is taller than the screen."""
    introduce(view)
    for name, figure in view.figures.items():
        st.caption(plain(f"{view.captions[name]} Click a point for its details."))
        show_figure(figure, name, on_pick=_open_measure)
    show_notes(view)


def _choose_family(study: Study) -> str | None:
    families = list(study.tests["family"].unique())
    if len(families) == 1:
        return None
    return st.pills(
        "Show only",
        families,
        format_func=lambda name: FAMILIES[name].title,
        **kept("overview_family"),
        label_visibility="collapsed",
    )


def _open_measure(point: Point) -> None:
    if key := point["customdata"]:
        st.session_state.update(overview_measure=key, overview_tab=_ONE_MEASURE)


TABS = {
    "Findings": findings_tab,
    "Against chance": chance_tab,
    "Between conditions": conditions_tab,
    _ONE_MEASURE: measure_tab,
    "Agreement": agreement_tab,
    "Table": table_tab,
    "As in the paper": paper_tab,
}
