"""Standardized regression of an outcome on measures, with errors clustered by team.

β is in standard deviations of the outcome per standard deviation of the predictor, both taken over
the rows used. For a binary outcome it is in log odds per standard deviation of the predictor.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, fdtrc, ndtri

from entrain_core.stats import fitting
from entrain_core.stats.fitting import Estimate, Fit, FitError
from entrain_core.stats.variables import Outcome

FIT_COLUMNS = ("r2", "r2_added", "r2_cv", "f", "f_df1", "f_df2", "p_classical")
# Rows needed of a binary outcome's rarer value.
MIN_EVENTS = 3
_NOT_VALIDATED = "No cross-validated R²: without one team, the outcome's two values are separated."


@dataclass(frozen=True)
class Model:
    """One regression.

    Attributes:
        terms: Per predictor, then per covariate: term, beta, se, df, ci_low, ci_high, p, note.
        summary: n, teams and dropped; r2 and r2_cv of the whole model; and for the predictors
            together, given the covariates, r2_added, the classical f with its degrees of freedom
            f_df1 and f_df2 and its p_classical, and the clustered p.
        used: Which of the outcome's rows had every value.
        teams: The names of the teams, in the fit's order.
        design: The intercept, then the standardized terms named in ``kept``.
        fit: None if there is no estimate; the terms' notes then say why.
    """

    terms: list[dict[str, Any]]
    summary: dict[str, float]
    used: np.ndarray
    teams: np.ndarray
    kept: list[str]
    design: np.ndarray
    fit: Fit | None

    def contrast(self, name: str) -> np.ndarray:
        """The weights that pick one of the ``kept`` terms from the coefficients."""
        return np.eye(self.design.shape[1])[1 + self.kept.index(name)]

    def test(self, name: str) -> Estimate:
        if self.fit is None or name not in self.kept:
            raise FitError("It has no estimate.")
        return self.fit.test(self.contrast(name), floored=True)


def regress(
    outcome: Outcome,
    predictors: pd.DataFrame,
    covariates: pd.DataFrame | None = None,
    *,
    validate: bool = True,
    refit: bool = True,
    every_term: bool = False,
) -> Model:
    """Regress on all the predictors at once, using the rows that lack no value.

    Args:
        predictors: With the outcome's rows. Likewise ``covariates``.
        validate: Whether to cross-validate, which costs most of the time.
        refit: As in :func:`fitting.cross_validated`.
        every_term: Whether to test the covariates too.
    """
    held = predictors[[]] if covariates is None else covariates
    count, names = predictors.shape[1], [*predictors, *held]
    matrix = np.column_stack([predictors.to_numpy(dtype=float), held.to_numpy(dtype=float)])
    values, binary = outcome.values, bool(outcome.event)
    used = ~np.isnan(matrix).any(axis=1) & ~np.isnan(values)
    values, (teams, present) = values[used], pd.factorize(outcome.teams[0][used])
    team_names = outcome.teams[1][present]
    numbers = dict.fromkeys(("beta", "se", "df", "ci_low", "ci_high", "p"), np.nan)
    terms: list[dict[str, Any]] = [{"term": name, **numbers, "note": ""} for name in names]
    summary = dict.fromkeys((*FIT_COLUMNS, "p"), np.nan)
    summary |= {"n": len(values), "teams": len(team_names), "dropped": (~used).sum()}
    model = Model(terms, summary, used, team_names, [], matrix[used, :0], None)

    try:
        _check_outcome(values, binary)
        columns = standardized(matrix[used])
        reasons = _redundant(columns, count)
        for index, reason in reasons.items():
            terms[index]["note"] = reason
        kept = [index for index in range(len(names)) if index not in reasons]
        tested = [position for position, index in enumerate(kept, start=1) if index < count]
        if not tested:
            raise FitError("No predictor is left to fit.")
        design = np.column_stack([np.ones(len(values)), columns[:, kept]])
        target, members = values if binary else standardized(values), outcome.members
        if members is not None:
            members = members[pd.unique(outcome.rows["team_number"].to_numpy()[used])]
        fit = fitting.fit(design, target, teams, binary=binary, members=members)
    except FitError as reason:
        for term in terms:
            term["note"] = term["note"] or str(reason)
        return model

    model = replace(model, kept=[names[index] for index in kept], design=design, fit=fit)
    for index in kept if every_term else kept[: len(tested)]:
        terms[index] |= _coefficient(model, fit, names[index])
    summary["r2"] = fitting.r_squared(target, fit.fitted)
    reduced = fitting.fitted_values(np.delete(design, tested, axis=1), target, binary=binary)
    summary["r2_added"] = summary["r2"] - fitting.r_squared(target, reduced)
    if len(tested) == 1:
        summary["p"] = terms[kept[0]]["p"]
    else:
        with suppress(FitError):
            summary["p"] = fit.test(np.eye(design.shape[1])[tested], floored=True).p
    if not binary:
        summary |= _classical_f(summary, len(tested), len(target) - design.shape[1])
    if validate:
        try:
            summary["r2_cv"] = fitting.cross_validated(
                fit, design, target, teams, binary=binary, refit=refit
            )
        except FitError:
            first = terms[kept[0]]
            first["note"] = f"{first['note']} {_NOT_VALIDATED}".strip()
    return model


def standardized(values: np.ndarray) -> np.ndarray:
    """z-scores of each column; 0 throughout one that varies by rounding error at most."""
    sd = values.std(axis=0, ddof=1)
    varies = sd > 1e-9 * np.abs(values).max(axis=0)
    return (values - values.mean(axis=0)) / np.where(varies, sd, np.inf)


def _check_outcome(values: np.ndarray, binary: bool) -> None:
    if len(values) < 2:
        raise FitError("Too few rows have both the outcome and the predictors.")
    if not standardized(values).any():
        raise FitError("The outcome is the same in every row.")
    if binary and min(values.sum(), (1 - values).sum()) < MIN_EVENTS:
        raise FitError(f"Each of the outcome's two values must occur at least {MIN_EVENTS} times.")


def _redundant(columns: np.ndarray, predictors: int) -> dict[int, str]:
    """The columns that add nothing, each with the reason.

    A covariate goes if earlier covariates determine it. A predictor goes if covariates and earlier
    predictors do.
    """
    order = np.r_[predictors : columns.shape[1], :predictors]
    kept = order[fitting.independent_columns(columns[:, order])]
    return {
        int(index): "It is collinear with other terms of the model."
        if columns[:, index].any()
        else "It is the same in every row."
        for index in order
        if index not in kept
    }


def _coefficient(model: Model, fit: Fit, name: str) -> dict[str, Any]:
    try:
        found = model.test(name)
    except FitError as reason:
        return {"beta": fit.coefficients @ model.contrast(name), "note": str(reason)}
    beta, half_width = found.effect, found.ci_half_width
    limits = {"ci_low": beta - half_width, "ci_high": beta + half_width}
    return {"beta": beta, "se": found.se, "df": found.df, "p": found.p} | limits


def _classical_f(summary: dict[str, float], tested: int, df: int) -> dict[str, float]:
    """F = (R² added / tested) / ((1 - R²) / df), with rows independent as the papers assume."""
    f = max(summary["r2_added"], 0) / tested / (max(1 - summary["r2"], 1e-16) / df)
    p = float(fdtrc(tested, df, f))
    return {"f": f, "f_df1": tested, "f_df2": df, "p_classical": p}


@dataclass(frozen=True)
class Diagnostics:
    """One predictor of a fitted model, in the units of the data.

    Attributes:
        points: Per row used: conversation, team, x, y, fitted, residual (in standard deviations)
            and expected (the residual that a normal distribution has at that rank). A numeric y is
            adjusted to the other terms' means.
        line: x, y, low and high: the fit and its 95% band, with the other terms at their means.
        teams: Per team: cook (Cook's distance), and beta as it would be without that team.
    """

    points: pd.DataFrame
    line: pd.DataFrame
    teams: pd.DataFrame
    beta: float
    adjusted: bool


def diagnose(model: Model, outcome: Outcome, predictor: pd.Series) -> Diagnostics:
    """``predictor`` is one of the model's kept terms, with the outcome's rows."""
    fit, position = model.fit, 1 + model.kept.index(str(predictor.name))
    if fit is None:
        raise ValueError("The model has no fit")
    rows = outcome.rows[model.used]
    x, y = predictor.to_numpy()[model.used], rows["value"].to_numpy()
    z = model.design[:, position]

    def in_units(linear: np.ndarray) -> np.ndarray:
        return expit(linear) if outcome.event else y.mean() + y.std(ddof=1) * linear

    fitted = in_units(model.design @ fit.coefficients)
    residual = y - fitted
    if outcome.event:
        shown, spread = y, np.sqrt(fit.fitted * (1 - fit.fitted))
    else:
        shown = in_units(fit.coefficients[0] + fit.coefficients[position] * z) + residual
        spread = np.sqrt(residual @ residual / (len(y) - model.design.shape[1]))
    points = rows.drop(columns=["value", "team_number"], errors="ignore").assign(
        x=x, y=shown, fitted=fitted, residual=residual / spread
    )
    ranks = points["residual"].rank(method="first")
    points["expected"] = ndtri((ranks - 0.5) / len(points))

    grid = np.zeros((25, model.design.shape[1]))
    grid[:, 0], grid[:, position] = 1, np.linspace(z.min(), z.max(), len(grid))
    centre = grid @ fit.coefficients
    margin = np.full(len(grid), np.nan)
    for place, point in enumerate(grid):
        with suppress(FitError):
            margin[place] = fit.test(point, floored=True).ci_half_width
    line = {
        "y": in_units(centre),
        "low": in_units(centre - margin),
        "high": in_units(centre + margin),
    }

    beta = fit.coefficients[position]
    teams = {"team": model.teams, "cook": fit.cook}
    return Diagnostics(
        points,
        pd.DataFrame({"x": np.linspace(x.min(), x.max(), len(grid))} | line),
        pd.DataFrame(teams | {"beta": beta + fit.deleted[:, position]}),
        beta,
        adjusted=len(model.kept) > 1 and not outcome.event,
    )
