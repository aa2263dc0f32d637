"""The regression table: what each measure adds to its chance level, the talk and the design.

A chance level is an estimate. As a covariate it therefore holds the true level only partly
constant, and an outcome that follows that level alone can seem to follow the measure. In value
minus chance the true level cancels. So a link with p < ALPHA is fitted again on that difference
(``p_beyond_chance``), and the larger of the two p-values is the one that is adjusted.
``benchmarks/calibration/confounds.py`` measures the error rates of both.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from entrain_core.stats import rechecks
from entrain_core.stats.design import describe_subset
from entrain_core.stats.fitting import Estimate, FitError
from entrain_core.stats.inference import adjusted, detectable
from entrain_core.stats.options import ALPHA, Design, StatisticsOptions
from entrain_core.stats.predictors import CHANCE_LEVEL, CONVERSATION, OWN, OutcomeData
from entrain_core.stats.primary import EXPLORATORY, PRIMARY, primary_measures, status_of
from entrain_core.stats.regression import FIT_COLUMNS, Model, regress

_RAW = ("beta", "ci_low", "ci_high", "p", "r2", "f", "f_df1", "f_df2", "p_classical", "n")
REGRESSION_COLUMNS = [
    *("outcome", "predictor", "beta", "ci_low", "ci_high", "p", "p_adjusted", "n", "df"),
    *("family", "measure", "feature", "source", "status", "se", "detectable"),
    *("p_beyond_chance", *FIT_COLUMNS),
    *(f"raw_{name}" for name in _RAW),
    *rechecks.RECHECK_COLUMNS,
    *("teams", "team_kind", "dropped", "unit", "model", "event", "covariates", "subset", "note"),
]


def regression_table(
    data: OutcomeData, design: Design, options: StatisticsOptions, *, validate: bool = True
) -> pd.DataFrame:
    """A row per predictor, each in a model of its own or with its companion."""
    rows: dict[str, dict[str, Any]] = {}
    keys, primary = data.scores.names["key"], primary_measures(data.scores, design.primary)
    for predictor, key in zip(keys.index, keys, strict=True):
        if predictor not in rows:
            names = data.companions(predictor)
            columns = data.columns(names, options.beyond_chance)
            model = regress(data.outcome, *columns, validate=validate, refit=key in primary)
            for name, term in zip(names, model.terms, strict=False):
                rows[name] = model.summary | term
    order = pd.Index([*primary, *keys]).unique()
    predictors = keys.index[order.get_indexer(keys).argsort(kind="stable")]
    return _table([rows[name] for name in predictors], data, design, options)


def model_table(
    model: Model, data: OutcomeData, design: Design, options: StatisticsOptions
) -> pd.DataFrame:
    """A row per term of one model. What is held constant has no measure, and no adjusted p."""
    rows = [model.summary | term for term in model.terms]
    chosen = [each["term"] for each in model.terms if each["term"] in data.scores.names.index]
    return _table(rows, data, design, options, chosen).assign(p_model=model.summary["p"])


def rows_behind(data: OutcomeData, predictors: Sequence[str], beyond_chance: bool) -> pd.DataFrame:
    """The rows of one model, before they are standardized."""
    rows = data.outcome.rows.drop(columns="team_number").rename(
        columns={"value": data.outcome.name}
    )
    table = pd.concat([rows, *data.columns(predictors, beyond_chance)], axis="columns")
    return table.loc[:, ~table.columns.duplicated()].dropna(ignore_index=True)


def _table(
    rows: list[dict[str, Any]],
    data: OutcomeData,
    design: Design,
    options: StatisticsOptions,
    together: Sequence[str] = (),
) -> pd.DataFrame:
    """``together`` names the predictors if they share one model."""
    outcome, names = data.outcome, data.scores.names
    for row in (row for row in rows if row["term"] in names.index):
        name = row["term"]
        raw = regress(outcome, data.values([name], options.beyond_chance), validate=False)
        row |= {f"raw_{each}": (raw.summary | raw.terms[0])[each] for each in _RAW}
        if row["p"] < ALPHA:
            row["p_beyond_chance"] = _p_beyond_chance(data, together or data.companions(name), row)
        if not row["n"] and data.scores.excess[name].isna().all():
            row["note"] = names["note"][name] or row["note"]
    table = pd.DataFrame(rows).rename(columns={"term": "predictor"})
    about = names.drop(columns="note").reindex(table["predictor"], fill_value="")
    table = table.join(about.reset_index(drop=True))

    # Where speakers have their own adaptation, that is the primary predictor of their outcome.
    status = status_of(table, primary_measures(data.scores, design.primary))
    is_split = table["key"].isin(names["key"][names["source"] == OWN]) & (not together)
    status = status.mask(
        (status == PRIMARY) & is_split & (table["source"] == CONVERSATION), EXPLORATORY
    )
    status = status.where(table["measure"] != "", "")
    larger_p = table.filter(["p", "p_beyond_chance"]).max(axis="columns")
    families = larger_p.where(status != "").groupby((status == "") if together else status)
    table = table.assign(
        outcome=outcome.name,
        status=status,
        p_adjusted=families.transform(adjusted, options.adjustment),
        detectable=detectable(table["ci_high"] - table["beta"], table["df"]),
        recheck="",
        team_kind=data.team_kind,
        unit=outcome.unit,
        model="logistic" if outcome.event else "linear",
        event=outcome.event,
        covariates=", ".join([CHANCE_LEVEL, *data.held_names]),
        subset=describe_subset(design),
    ).reindex(columns=REGRESSION_COLUMNS)
    for label, row in table[table["p_adjusted"] < ALPHA].iterrows():
        predictors = list(together) or data.companions(row["predictor"])
        found = _recheck(data, predictors, row["predictor"], row["beta"], options.beyond_chance)
        table.loc[label, list(found)] = list(found.values())
    return table


def _p_beyond_chance(data: OutcomeData, predictors: Sequence[str], row: dict[str, Any]) -> float:
    """The row's p with value minus chance in place of both; 1 if the sign changes."""
    model = regress(data.outcome, data.values(predictors, True), data.held, validate=False)
    term = model.terms[predictors.index(row["term"])]
    return 1.0 if term["beta"] * row["beta"] < 0 else term["p"]


def _recheck(
    data: OutcomeData, predictors: list[str], name: str, beta: float, beyond_chance: bool
) -> dict[str, Any]:
    outcome, columns = data.outcome, data.columns(predictors, beyond_chance)
    values = outcome.rows["value"]

    def refit(y: pd.Series, x: pd.DataFrame, held: pd.DataFrame) -> Estimate:
        changed = replace(outcome, rows=outcome.rows.assign(value=y))
        return regress(changed, x, held, validate=False).test(name)

    whole = regress(outcome, *columns, validate=False)
    if whole.fit is None:
        raise FitError("A finding has a fit")
    ranked = [each[whole.used].rank().reindex(each.index) for each in (values, *columns)]
    on_ranks = partial(refit, values if outcome.event else ranked[0], *ranked[1:])
    teams = whole.teams[rechecks.most_influential(whole.fit.influence(whole.contrast(name)))]
    trimmed = partial(refit, values.mask(outcome.rows["team"].isin(teams)), *columns)

    counts = np.zeros(len(values)) if data.scores.n is None else data.scores.n[name].to_numpy()
    nearby = [partial(refit, values.mask(rechecks.is_thin(counts * whole.used)), *columns)]
    nearby += [
        partial(refit, values.where(whole.used), *other.columns(predictors, beyond_chance))
        for other in (replace(data, scores=variant) for variant in data.variants)
        if set(predictors) <= set(other.scores.names.index)
    ]
    return rechecks.recheck(beta, [on_ranks], [trimmed], nearby)
