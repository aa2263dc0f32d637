"""The Outcomes page: one outcome regressed on chosen predictors and covariates."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from entrain_core.errors import InputError
from entrain_core.figures import outcomes as figures
from entrain_core.stats.options import ALPHA, StatisticsOptions
from entrain_core.stats.outcomes import (
    REGRESSION_COLUMNS,
    model_table,
    regression_table,
    rows_behind,
)
from entrain_core.stats.predictors import OutcomeData, outcome_data
from entrain_core.stats.primary import EXPLORATORY, PRIMARY, REPLICATION
from entrain_core.stats.regression import Diagnostics, Model, diagnose, regress
from entrain_core.stats.stepwise import correlation_table, stepwise_table
from entrain_core.stats.variables import Scores
from entrain_core.study.folder import Study
from entrain_core.style.scoring import FEATURES
from entrain_core.views import publication
from entrain_core.views.base import View, cached, choose, rows_of, view
from entrain_core.views.corpus import possible_outcomes
from entrain_core.views.scores import design_of, levels_of, results_of, scores_of
from entrain_core.views.sentences import (
    FILLED,
    describe_effect,
    describe_fit,
    findings_of,
    is_finding,
    link_in_words,
    summarize_regression,
    term_title,
    two_places,
)
from entrain_core.views.style_model import model_note

_MOST_COEFFICIENTS = 10
_BARS = f"Bars are 95% intervals. {FILLED} A link is not a cause."


@dataclass
class OutcomeView:
    """Regressions of one outcome.

    Attributes:
        predictors: Those of the one ``model``; none if each measure has its own.
        table: In the shape of the study's regression table.
        scores: The measures of the conversations.
    """

    predictors: list[str]
    table: pd.DataFrame
    model: Model | None
    data: OutcomeData
    scores: Scores
    options: StatisticsOptions
    _diagnosed: dict[str, Diagnostics] = field(default_factory=dict)

    @cached_property
    def ordered(self) -> pd.DataFrame:
        """One model's terms; or the primary rows, then the exploratory ones, the clearest first."""
        if self.model:
            return self.table
        others = rows_of(self.table, status=EXPLORATORY).sort_values("p", kind="stable")
        return pd.concat([rows_of(self.table, status=PRIMARY), others])

    @cached_property
    def estimated(self) -> pd.DataFrame:
        """Those of them that are measures and have a test."""
        return self.ordered[self.ordered["p"].notna() & (self.ordered["measure"] != "")]

    @cached_property
    def stepwise(self) -> pd.DataFrame:
        return stepwise_table(self.scores, self.data.outcome, self.data.covariates, self.options)

    def in_model_of(self, predictor: str) -> list[str]:
        return self.predictors or self.data.companions(predictor)

    def diagnostics(self, predictor: str) -> Diagnostics:
        """The points, the line and the checks for one of the estimated predictors."""
        if predictor not in self._diagnosed:
            values, held = self.data.columns(
                self.in_model_of(predictor), self.options.beyond_chance
            )
            model = self.model or regress(self.data.outcome, values, held, validate=False)
            self._diagnosed[predictor] = diagnose(model, self.data.outcome, values[predictor])
        return self._diagnosed[predictor]

    def focus(self, predictor: str | None) -> str:
        """A predictor that has a test. By default the clearest, of the primary ones if any."""
        rows = self.estimated
        rows = rows.iloc[(rows["p"] + (rows["status"] != PRIMARY)).argsort(kind="stable")]
        every = self.table["predictor"][self.table["p"].notna() & (self.table["measure"] != "")]
        return choose("estimated predictor", predictor, dict.fromkeys([*rows["predictor"], *every]))


def view_outcome(
    study: Study,
    name: str,
    predictors: Sequence[str] = (),
    covariates: Sequence[str] | None = None,
) -> OutcomeView:
    """Regress an outcome on the study's current measures, reusing the stored table if it fits.

    Args:
        predictors: Keys for one model. With none, each measure is taken alone.
        covariates: By default, the study's.
    """
    settings, options = study.settings, study.settings.statistics
    names = settings.covariates if covariates is None else tuple(covariates)
    design = settings.design.model_copy(update={"covariates": names})
    data = outcome_data(results_of(study), replace(design_of(study), design=design), name)
    keys = list(
        dict.fromkeys(choose("predictor", key, data.scores.names.index) for key in predictors)
    )
    stored, model = study.regression, None
    is_whole = set(REGRESSION_COLUMNS) <= set(stored)
    if keys:
        model = regress(data.outcome, *data.columns(keys, options.beyond_chance), every_term=True)
        table = model_table(model, data, design, options)
    elif name in settings.outcomes and names == settings.covariates and is_whole:
        table = stored[stored["outcome"] == name].reset_index(drop=True)
    else:
        table = regression_table(data, design, options)
    return OutcomeView(keys, table, model, data, scores_of(study), options)


def possible_predictors(study: Study, outcome: str) -> dict[str, str]:
    """The title of each predictor that an outcome can have, by its key."""
    names = outcome_data(results_of(study), design_of(study), outcome).scores.names
    return dict(zip(names.index, map(term_title, names.itertuples()), strict=True))


def describe_checks(diagnostics: Diagnostics) -> str:
    """Whether the result hangs on one team, or has rows far from the fit."""
    betas = diagnostics.teams["beta"]
    team = diagnostics.teams["team"][(betas - diagnostics.beta).abs().idxmax()]
    points = diagnostics.points
    far = (points["residual"].abs() > 3).sum()
    flips = " One team decides its sign." if (betas * diagnostics.beta < 0).any() else ""
    return (
        f"β is {two_places(diagnostics.beta)}. Leaving out one team at a time, it stays between "
        f"{two_places(betas.min())} and {two_places(betas.max())}; {team} moves β most.{flips} "
        f"Rows more than 3 standard deviations from the fit: {far:,} of {len(points):,}."
    )


@view()
def outcome_findings(study: Study, *, outcome: str | None = None) -> View:
    """The primary measures as predictors of one of the study's outcomes, by default the first.

    >>> outcome_findings(study, outcome="rapport")
    View(figures=['findings_for_rapport'], tables=['regression'])
    """
    if not (known := primary_outcomes(study)):
        return View(lacks="The study has no outcome that a primary measure was regressed on.")
    rows = rows_of(study.regression, status=PRIMARY, outcome=choose("outcome", outcome, known))
    name = f"findings_for_{rows['outcome'].iloc[0]}"
    drawn = {name: figures.coefficient_plot(_in_words(rows))} if rows["p"].notna().any() else {}
    caption = f"Held constant: {rows['covariates'].iloc[0]}. {_BARS}"
    sentences = list(map(describe_effect, rows.itertuples()))
    return View(sentences, drawn, {"regression": rows}, captions={name: caption})


def primary_outcomes(study: Study) -> list[str]:
    table = study.regression
    return list(rows_of(table, status=PRIMARY)["outcome"].unique()) if "status" in table else []


@view()
def regression(
    study: Study,
    *,
    outcome: str | None = None,
    predictors: Sequence[str] = (),
    covariates: Sequence[str] | None = None,
) -> View:
    """An outcome regressed on measures: a plot of the coefficients, and their table.

    Args:
        outcome: A metadata column. By default, the study's first outcome.
        predictors: "measure:feature" keys for one model. With none, each measure is taken alone.
            For an outcome of speakers, add " (own)" or " (partner)" for a directed measure.
        covariates: Metadata columns to hold constant, beside the chance level, the amount of talk
            and the conditions. By default, the study's.

    >>> regression(study, outcome="rapport", predictors=["turn_alignment:unigrams"])
    View(figures=['coefficients'], tables=['regression'])
    """
    fit = cached_fit(study, outcome, predictors, covariates)
    rows, table = fit.ordered, fit.table[fit.table["measure"] != ""]
    leading = table if fit.model else rows_of(table, status=PRIMARY)
    if leading["p"].isna().all():
        sentences = [summarize_regression(table)]
    else:
        clear = findings_of(leading).sort_values("p")
        which = "chosen predictor" if fit.model else "primary measure"
        sentences = [f"{link_in_words(row)}." for row in clear.itertuples()]
        sentences = sentences or [f"No {which} is clearly linked with {fit.data.outcome.name}."]
        sentences = [f"{' '.join(sentences)} Held constant: {table['covariates'].iloc[0]}."]
        if not fit.model and (others := rows_of(rows, status=EXPLORATORY))["p"].notna().any():
            sentences.append(summarize_regression(others))
    models = "Each measure has a model of its own."
    if fit.model:
        models = describe_fit(rows.iloc[0], fit.model.summary["p"])
    captions = {"regression": f"{publication.regression_note(table, fit.options)} {models}"}
    drawn, notes = {}, [model_note(study)] * bool(table["feature"].isin(FEATURES).any())
    if len(fit.estimated):
        count = max(_MOST_COEFFICIENTS, leading["p"].count())
        shown = fit.table if fit.model else fit.estimated.head(count)
        drawn["coefficients"] = figures.coefficient_plot(_in_words(shown))
        is_part = len(shown) < len(fit.estimated)
        lead = "The primary measures, then the clearest others. " * is_part
        held = " A covariate is filled if its unadjusted p is below .05." * bool(fit.model)
        captions["coefficients"] = lead + _BARS + held
    printed = {"regression": publication.printed_regression(rows, each_alone=fit.model is None)}
    return View(sentences, drawn, {"regression": rows}, printed, captions, notes)


@view()
def regression_fit(
    study: Study,
    *,
    outcome: str | None = None,
    predictors: Sequence[str] = (),
    covariates: Sequence[str] | None = None,
    focus: str | None = None,
) -> View:
    """The points and the line behind one predictor of a :func:`regression` with these choices.

    ``focus`` is its "measure:feature"; by default, the primary one with the smallest p. The
    table ``rows`` has the rows of its model, with everything that is held constant.

    >>> regression_fit(study, outcome="rapport", focus="turn_alignment:unigrams")
    View(figures=['scatter'], tables=['points', 'rows'])
    """
    fit = cached_fit(study, outcome, predictors, covariates)
    if fit.estimated.empty:
        return View(lacks=summarize_regression(fit.table))
    focus = fit.focus(focus)
    row, found = rows_of(fit.table, predictor=focus).iloc[0], fit.diagnostics(focus)
    label = term_title(row) + ", beyond chance" * fit.options.beyond_chance
    scatter = figures.scatter_with_fit(
        found, fit.data.outcome, label, row.covariates, levels_of(study)
    )
    rows = rows_behind(fit.data, fit.in_model_of(focus), fit.options.beyond_chance)
    about = {"outcome": row.outcome, "predictor": focus, "covariates": row.covariates}
    return View(
        [describe_effect(row)],
        {"scatter": scatter},
        {"points": found.points.assign(**about), "rows": rows},
        captions={"scatter": describe_fit(row, fit.model.summary["p"] if fit.model else None)},
    )


@view()
def regression_checks(
    study: Study,
    *,
    outcome: str | None = None,
    predictors: Sequence[str] = (),
    covariates: Sequence[str] | None = None,
    focus: str | None = None,
) -> View:
    """Residuals and each team's influence, for the same choices as :func:`regression_fit`.

    >>> regression_checks(study, outcome="rapport")
    View(figures=['residuals', 'normal_quantiles', 'influence'], tables=['points', 'teams'])
    """
    fit = cached_fit(study, outcome, predictors, covariates)
    if fit.estimated.empty:
        return View(lacks=summarize_regression(fit.table))
    found = fit.diagnostics(fit.focus(focus))
    drawn = {"residuals": figures.residual_plot(found, fit.data.outcome)}
    captions = {
        "residuals": "A bend here means that a straight line doesn't fit.",
        "influence": "A team above the dotted line (4 / teams) deserves a look. Cook's distance "
        "counts its pull on every term and the intercept, so the first team need not be the one "
        "that moves β most.",
    }
    if fit.data.outcome.event:
        captions["residuals"] = (
            "With a binary outcome, residuals form two curves, and β without a team is approximate."
        )
    else:
        drawn["normal_quantiles"] = figures.normal_plot(found)
        captions["normal_quantiles"] = "Points far from the line are outliers, or a skewed outcome."
    drawn["influence"] = figures.influence_plot(found)
    tables = {"points": found.points, "teams": found.teams}
    return View([describe_checks(found)], drawn, tables, captions=captions)


@view()
def raw_associations(
    study: Study, *, outcome: str | None = None, covariates: Sequence[str] | None = None
) -> View:
    """Each measure alone, with nothing held constant, beside the result of :func:`regression`.

    >>> raw_associations(study, outcome="rapport")
    View(figures=[], tables=['raw_associations'])
    """
    table = cached_fit(study, outcome, (), covariates).table
    table = table.iloc[(table["status"] != REPLICATION).argsort(kind="stable")]
    first = table.iloc[0]
    sentence = (
        "The papers regress on the values alone. A raw link may only reflect the chance level, the "
        "amount of talk or a condition, which the default holds constant."
    )
    caption = (
        f"Raw associations with {first.outcome}, unadjusted. The paper's p takes rows as "
        f"independent. The default holds constant: {first.covariates}."
    )
    printed = publication.printed_raw(table)
    return View.of_table("raw_associations", table, printed, caption, sentence)


@view()
def stepwise_regression(
    study: Study, *, outcome: str | None = None, covariates: Sequence[str] | None = None
) -> View:
    """Table 3 of Yu et al., for an ``outcome`` and ``covariates`` as in :func:`regression`.

    >>> stepwise_regression(study, outcome="rapport")
    View(figures=[], tables=['stepwise'])
    """
    fit = cached_fit(study, outcome, (), covariates)
    return stepwise_view(fit.data.outcome.name, fit.stepwise)


def stepwise_view(outcome: str, table: pd.DataFrame) -> View:
    if table.empty:
        return View(
            lacks="This takes convergence variables, which need a transcript with two speakers."
        )
    sentence = (
        "Table 3 of Yu et al.: each model picks among its Max, Min, absMax and absMin. The paper's "
        "p ignores that the best of several was picked. The one that allows for it is valid."
    )
    caption = (
        f"Outcome: {outcome}, per conversation. Linear models; variables enter at "
        "p < .05 and leave at p > .10. Stars are the paper's: * p < .05, ** p < .01. Allowing for "
        "selection: the whole selection repeated on outcomes permuted among teams."
    )
    held = table["covariates"].iloc[0] if "covariates" in table else ""
    caption += f" Held constant: {held}." if held else ""
    return View.of_table("stepwise", table, publication.printed_stepwise(table), caption, sentence)


@view()
def convergence_correlations(study: Study) -> View:
    """Table 2 of Yu et al.: the neural convergence variables against the bag-of-words ones.

    >>> convergence_correlations(study)
    View(figures=[], tables=['correlations'])
    """
    table = correlation_table(scores_of(study), design_of(study), study.settings.statistics)
    if table.empty:
        return View(lacks="This takes the convergence of both style and function words.")
    return View.of_table(
        "correlations",
        table,
        publication.printed_correlations(table),
        "Pearson's r over conversations. The paper's p takes them as independent.",
        "Table 2 of Yu et al.: do the two ways of measuring convergence agree?",
    )


def cached_fit(
    study: Study, outcome: str | None, predictors: Sequence[str], covariates: Sequence[str] | None
) -> OutcomeView:
    """One fit for all the views with these choices."""
    if isinstance(predictors, str) or isinstance(covariates, str):
        raise InputError("Predictors and covariates are lists of names", 'Write them as ["name"].')
    outcome = outcome or choose("outcome", None, cached(possible_outcomes, study))
    held = study.settings.covariates if covariates is None else tuple(covariates)
    return cached(view_outcome, study, outcome, tuple(predictors), held)


def _in_words(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(
        title=publication.marked_primary(rows, map(term_title, rows.itertuples())),
        clear=[is_finding(row) if row.measure else row.p < ALPHA for row in rows.itertuples()],
        description=[
            describe_effect(row) if row.measure else f"Covariate: β = {row.beta:.2f}"
            for row in rows.itertuples()
        ],
    )
