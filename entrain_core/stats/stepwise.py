"""Tables 2 and 3 of Yu et al. for any corpus, and stepwise selection with a valid p-value.

The selected model's own F test ignores that it is the best of many. So the whole selection is
repeated on outcomes permuted among teams, and p is the share of permutations that end in a model
whose F test has a p at least as small. The tests compare selection with a loop over statsmodels.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from entrain_core.stats.design import DesignData
from entrain_core.stats.inference import adjusted
from entrain_core.stats.options import StatisticsOptions
from entrain_core.stats.regression import regress, standardized
from entrain_core.stats.variables import Outcome, Scores

P_TO_ENTER = 0.05
P_TO_REMOVE = 0.10
_BATCH_CELLS = 2_000_000

VARIABLES = ("convergence_abs_max", "convergence_abs_min", "convergence_max", "convergence_min")
BAG_OF_WORDS = ("function_words_weighted", "function_words_unweighted")
NEURAL = ("style", "style_no_stylebook")
MODELS = {"Bag of words": BAG_OF_WORDS, "Stylebook": NEURAL[:1], "No stylebook": NEURAL[1:]}

CORRELATION_COLUMNS = [
    *("measure", "feature", "counterpart", "r", "ci_low", "ci_high"),
    *("p", "p_adjusted", "p_classical", "n", "dropped", "note"),
]
_STEPWISE_FIT = ("r2", "r2_added", "f", "f_df1", "f_df2")
STEPWISE_COLUMNS = [
    *("outcome", "model", "predictor", "beta", *_STEPWISE_FIT, "p", "p_adjusted", "p_classical"),
    *("p_beta_classical", "n", "teams", "dropped", "covariates", "note"),
]
_MAX_PERMUTATIONS = 1_999


@dataclass(frozen=True)
class Selection:
    """Which candidates were kept, the F test's p as papers report it, and the permutation p.

    Both are 1 if no candidate enters.
    """

    chosen: np.ndarray
    p_classical: float
    p: float


def select(
    candidates: np.ndarray,
    outcome: np.ndarray,
    teams: np.ndarray,
    covariates: np.ndarray,
    permutations: int,
    seed: int = 0,
) -> Selection:
    """Select among columns with no missing values. ``teams`` numbers each row's team from 0.

    Covariates stay in every model, and what is permuted is the outcome's residual from them.
    """
    # Order the rows by their content, so that the permutations don't depend on names.
    content = np.column_stack([candidates, covariates, outcome])
    of_team = pd.DataFrame(content).groupby(teams).transform("max").to_numpy()
    order = np.lexsort(np.hstack([content, of_team]).T)
    candidates, outcome, teams = candidates[order], outcome[order], pd.factorize(teams[order])[0]
    design = np.column_stack([np.ones(len(outcome)), standardized(covariates[order])])

    def residuals(values: np.ndarray) -> np.ndarray:
        return values - design @ np.linalg.lstsq(design, values)[0]

    x, y = residuals(standardized(candidates)), residuals(standardized(outcome))
    df = len(outcome) - int(np.linalg.matrix_rank(design))
    chosen, observed = _stepwise(x, y[:, None], df)
    if not chosen.any():
        return Selection(chosen[0], 1.0, 1.0)

    rng = np.random.default_rng(seed)
    batch = max(_BATCH_CELLS // max(len(y), (x.shape[1] + 1) ** 2), 1)
    as_extreme = 1
    for done in range(0, permutations, batch):
        orders = team_permutations(teams, min(batch, permutations - done), rng)
        as_extreme += int(
            (_stepwise(x, residuals(y[orders.T]), df)[1] <= observed * 1.000001).sum()
        )
    return Selection(chosen[0], float(observed[0]), as_extreme / (permutations + 1))


def team_permutations(teams: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Orders of the rows in which teams of one size trade places, and each team's rows shuffle."""
    orders = np.empty((count, len(teams)), dtype=np.intp)
    sizes = np.bincount(teams)[teams]
    by_team = np.argsort(teams, kind="stable")
    for size in np.unique(sizes):
        rows = by_team[sizes[by_team] == size].reshape(-1, size)
        team_order = rng.permuted(np.tile(np.arange(len(rows)), (count, 1)), axis=1)
        orders[:, rows] = rng.permuted(rows[team_order], axis=2)
    return orders


def _stepwise(x: np.ndarray, outcomes: np.ndarray, df: int) -> tuple[np.ndarray, np.ndarray]:
    """Select for every column of ``outcomes`` at once: the variables kept, and each model's p.

    Each step removes the weakest variable if it no longer belongs, or else enters the strongest.
    """
    count, last = outcomes.shape[1], x.shape[1]
    products = np.empty((count, last + 1, last + 1))
    products[:, :last, :last] = x.T @ x
    products[:, last, :last] = products[:, :last, last] = outcomes.T @ x
    products[:, last, last] = total = np.maximum(np.square(outcomes).sum(axis=0), 1e-9)
    included = np.zeros((count, last), dtype=bool)

    active = np.arange(count)
    for _ in range(4 * last):
        current, entered = products[active], included[active]
        pivots = np.einsum("bkk->bk", current)[:, :last]
        eligible = ~entered & (pivots > 1e-9 * len(x))
        change = current[:, :last, last] ** 2 / np.where(entered | eligible, pivots, np.inf)
        losses, gains = np.where(entered, change, np.inf), np.where(eligible, change, 0)
        error, residual_df = current[:, last, last], df - entered.sum(axis=1)
        gain = gains.max(axis=1)
        leaves = entered.any(axis=1) & (
            _f_test_p(losses.min(axis=1), 1, error, residual_df) > P_TO_REMOVE
        )
        moves = leaves | (_f_test_p(gain, 1, error - gain, residual_df - 1) < P_TO_ENTER)
        # Of variables that are equally good but for rounding, the first enters.
        best = (gains >= gain[:, None] * (1 - 1e-9)).argmax(axis=1)
        variable = np.where(leaves, losses.argmin(axis=1), best)[moves]
        active = active[moves]
        if not len(active):
            break
        products[active] = _sweep(current[moves], variable)
        included[active, variable] ^= True

    size, error = included.sum(axis=1), products[:, last, last]
    return included, np.where(
        size, _f_test_p(total - error, np.maximum(size, 1), error, df - size), 1
    )


def _f_test_p(
    explained: np.ndarray, terms: np.ndarray | int, error: np.ndarray, df: np.ndarray
) -> np.ndarray:
    """The F test of a sum of squares; missing with no degree of freedom left."""
    df = np.where(df > 0, df, np.nan)
    return fdtrc(terms, df, np.maximum(explained, 0) / terms * df / np.maximum(error, 1e-12))


def _sweep(products: np.ndarray, variable: np.ndarray) -> np.ndarray:
    """The sweep operator: it enters a variable into each regression, or takes it out again."""
    each = np.arange(len(products))
    pivot = products[each, variable, variable][:, None]
    row, column = products[each, variable] / pivot, products[each, :, variable]
    swept = products - column[:, :, None] * row[:, None, :]
    swept[each, variable], swept[each, :, variable] = row, -column / pivot
    swept[each, variable, variable] = 1 / pivot[:, 0]
    return swept


def correlation_table(scores: Scores, data: DesignData, options: StatisticsOptions) -> pd.DataFrame:
    """Table 2: Pearson's r of each neural convergence variable with its bag-of-words counterparts.

    ``p_classical`` is the paper's. ``p`` and the interval allow for teams.
    """
    rows, scores = [], scores.part(data.is_selected(scores.keys))
    teams = data.teams(scores.keys)
    keys = scores.keys.assign(team=teams, team_number=teams)
    for feature in NEURAL:
        for measure in VARIABLES:
            for counterpart in BAG_OF_WORDS:
                neural, bag_of_words = f"{measure}:{feature}", f"{measure}:{counterpart}"
                if neural not in scores.value or bag_of_words not in scores.value:
                    continue
                given = keys.assign(value=scores.value[neural].array)
                outcome = Outcome(neural, given, "", data.members)
                model = regress(outcome, scores.value[[bag_of_words]], validate=False)
                names = {"measure": measure, "feature": feature, "counterpart": counterpart}
                rows.append(model.summary | model.terms[0] | names | {"r": model.terms[0]["beta"]})
    table = pd.DataFrame(rows, columns=CORRELATION_COLUMNS)
    limits = table[["ci_low", "ci_high"]].astype(float).clip(-1, 1)
    return table.assign(p_adjusted=adjusted(table["p"], options.adjustment), **limits)


def stepwise_table(
    scores: Scores, outcome: Outcome, covariates: pd.DataFrame, options: StatisticsOptions
) -> pd.DataFrame:
    """Table 3: a row per selected variable of each model that the study has the measures for.

    ``p`` permutes the whole selection, and is adjusted over the models. As in the paper, the
    models are linear, the predictors are plain values, and speakers' outcomes are averaged.
    """
    if outcome.unit == "speaker":
        outcome, covariates = _per_conversation(outcome, covariates)
    permutations = min(options.permutations, _MAX_PERMUTATIONS)
    models, held = {}, ", ".join(map(str, covariates))
    for title, features in MODELS.items():
        wanted = [f"{measure}:{feature}" for feature in features for measure in VARIABLES]
        if names := [name for name in wanted if name in scores.value]:
            models[title] = _stepwise_rows(outcome, scores.value[names], covariates, permutations)
    p_adjusted = adjusted(
        [rows[0].get("p", np.nan) for rows in models.values()], options.adjustment
    )
    return pd.DataFrame(
        [
            {"outcome": outcome.name, "model": title, "p_adjusted": p, "covariates": held} | row
            for (title, rows), p in zip(models.items(), p_adjusted, strict=True)
            for row in rows
        ],
        columns=STEPWISE_COLUMNS,
    )


def _per_conversation(outcome: Outcome, covariates: pd.DataFrame) -> tuple[Outcome, pd.DataFrame]:
    groups = outcome.rows.groupby("conversation", sort=False)
    rows = groups.agg(team=("team", "first"), value=("value", "mean")).reset_index()
    answered = covariates.where(outcome.rows["value"].notna(), axis="index")
    means = answered.groupby(outcome.rows["conversation"], sort=False).mean()
    return Outcome(outcome.name, rows, ""), means.reset_index(drop=True)


def _stepwise_rows(
    outcome: Outcome, candidates: pd.DataFrame, covariate_table: pd.DataFrame, permutations: int
) -> list[dict[str, Any]]:
    x = candidates.reindex(outcome.rows["conversation"]).dropna(axis="columns", how="all")
    y, covariates = outcome.rows["value"].to_numpy(), covariate_table.to_numpy(dtype=float)
    used = ~np.isnan(np.column_stack([x, y, covariates])).any(axis=1) & (x.shape[1] > 0)
    teams, names = pd.factorize(outcome.rows["team"][used])
    counts = {"n": used.sum(), "teams": len(names), "dropped": (~used).sum(), "predictor": ""}
    if len(names) < (needed := 4 + covariate_table.shape[1]):
        note = f"Too few teams have every variable: it takes {needed}, and there are {len(names)}."
        return [counts | {"note": note}]

    selection = select(x.to_numpy()[used], y[used], teams, covariates[used], permutations)
    counts |= {"p": selection.p, "p_classical": selection.p_classical}
    if not selection.chosen.any():
        return [counts | {"note": "No variable entered."}]
    complete = Outcome(outcome.name, outcome.rows[used], "")
    model = regress(complete, x.loc[used, selection.chosen], covariate_table[used], validate=False)
    if model.fit is None:
        return [counts | {"note": model.terms[0]["note"]}]

    from statsmodels.regression.linear_model import OLS

    p_values = OLS(standardized(y[used]), model.design).fit().pvalues
    fit = {name: model.summary[name] for name in _STEPWISE_FIT} | {"note": ""}
    return [
        counts | fit | {"predictor": name, "beta": beta, "p_beta_classical": p}
        for name, beta, p in zip(model.kept, model.fit.coefficients[1:], p_values[1:], strict=True)
        if name in x
    ]
