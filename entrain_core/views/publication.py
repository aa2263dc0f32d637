"""Results tables as a paper prints them, with text in every cell."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from entrain_core.measures.registry import MEASURES, feature_title, title
from entrain_core.stats.comparisons import split_tests
from entrain_core.stats.inference import METHOD_TITLES
from entrain_core.stats.models import CHANCE, TREND
from entrain_core.stats.options import StatisticsOptions
from entrain_core.stats.primary import PRIMARY
from entrain_core.views.sentences import (
    comparison_of,
    f_df,
    number,
    p_value,
    term_title,
    two_places,
)


def printed_tests(tests: pd.DataFrame) -> pd.DataFrame:
    """Tests against chance or between conditions, a row each."""
    tests = pd.concat(split_tests(tests)).sort_index()
    teams = f"{tests['team_kind'].iloc[0].title()}s" if len(tests) else "Teams"
    return _with_notes(
        tests,
        {
            "Measure": marked_primary(tests, map(title, tests["measure"], tests["feature"])),
            "Comparison": list(map(comparison_label, tests.itertuples())),
            "Effect": [
                f"F({row.df1:.0f}, {row.df:.0f}) = {row.f:.2f}"
                if row.df1 > 1
                else number(row.effect)
                for row in tests.itertuples()
            ],
            "95% CI": [_interval(map(number, ends)) for ends in _limits(tests)],
            "d": tests["effect_size"].map(two_places),
            "d per conv.": tests["effect_size_conversation"].map(two_places),
            "p": tests["p"].map(p_value),
            "Adjusted p": tests["p_adjusted"].map(p_value),
            teams: tests["n"].astype("str"),
        },
    )


def tests_note(tests: pd.DataFrame, options: StatisticsOptions) -> str:
    """What a reader of a table of tests needs to know about the method."""
    chance, compared = split_tests(tests)
    first = pd.concat([chance, compared]).iloc[0]
    held = compared["covariates"].groupby(compared["contrast"], sort=False).first()
    sentences = [
        "Effects are value minus chance, in each measure's own units, averaged within "
        f"{first.team_kind}s. d divides them by the standard deviation of the {first.team_kind}s, "
        "and d per conv. by that of the conversations. p-values are two-sided, with the "
        f"{METHOD_TITLES[options.adjustment]} adjustment for each contrast, among the primary "
        "measures and apart among the others, which are exploratory.",
        *(f"Tests of {name} hold constant: {each}." for name, each in held[held != ""].items()),
        *[f"Subset: {first.subset}."] * bool(first.subset),
    ]
    return " ".join(sentences)


def comparison_label(test: Any) -> str:
    if test.kind == CHANCE:
        where = f"{test.condition or 'level'}: {test.level}, " if test.level else ""
        return f"{where}against chance"
    name = test.contrast.replace(":", " × ") if test.kind == "interaction" else test.contrast
    if test.kind == "interaction" and test.reference:
        return f"{name}: ({test.level}) × ({test.reference})"
    what = "trend per step" if test.kind == TREND else comparison_of(test) or test.level
    return f"{name}: {what}".removesuffix(": ")


def marked_primary(rows: pd.DataFrame, titles: Iterable[str]) -> list[str]:
    """Where primary rows stand among others, they say so."""
    is_marked = (rows["status"] == PRIMARY) & (rows["status"] != PRIMARY).any()
    return [name + " (primary)" * mark for name, mark in zip(titles, is_marked, strict=True)]


def printed_pooled(pooled: pd.DataFrame) -> pd.DataFrame:
    """Reichel and Cole's pooled tests beside those by team."""
    return pd.DataFrame(
        {
            "Measure": list(map(title, pooled["measure"], pooled["feature"])),
            "Comparison": pooled["contrast"]
            + ": "
            + pooled["level"]
            + " minus "
            + pooled["reference"],
            "Pairs": pooled["pairs"].astype("str"),
            "Pooled effect": pooled["pooled_effect"].map(number),
            "Pooled p": pooled["pooled_p"].map(p_value),
            "Teams": pooled["n"].astype("str"),
            "Effect by team": pooled["effect"].map(number),
            "p by team": pooled["p"].map(p_value),
            "Adjusted": pooled["p_adjusted"].map(p_value),
        }
    )


def printed_regression(regression: pd.DataFrame, *, each_alone: bool) -> pd.DataFrame:
    """Rows of one outcome. ``each_alone`` says that every row is a model, with its own fit."""
    columns = {
        "Predictor": marked_primary(regression, map(term_title, regression.itertuples())),
        "β": regression["beta"].map(two_places),
        "95% CI": [_interval(map(two_places, ends)) for ends in _limits(regression)],
        "p": regression["p"].map(p_value),
        "Adjusted p": regression["p_adjusted"].map(p_value),
        "df": regression["df"].map(number),
        "Raw β": regression["raw_beta"].map(two_places),
        "Raw p": regression["raw_p"].map(p_value),
    }
    if each_alone:
        fits = {"R²": "r2", "R² added": "r2_added", "CV R²": "r2_cv"}
        columns |= {heading: regression[name].map(two_places) for heading, name in fits.items()}
        columns["F (df)"] = [_f_cell(row) for row in regression.itertuples()]
        columns[f"{regression['team_kind'].iloc[0].title()}s"] = regression["teams"].astype("str")
        columns["Dropped"] = regression["dropped"].astype("str")
        columns["n"] = regression["n"].astype("str")
    return _with_notes(regression, columns)


def printed_raw(regression: pd.DataFrame) -> pd.DataFrame:
    """Each predictor alone, as the papers give it, beside the default result."""
    raw = regression.filter(like="raw_").rename(columns=lambda name: name.removeprefix("raw_"))
    columns = {
        "Predictor": list(map(term_title, regression.itertuples())),
        "Raw β": raw["beta"].map(two_places),
        "R²": raw["r2"].map(two_places),
        "F (df)": [_f_cell(row) for row in raw.itertuples()],
        "Paper's p": raw["p_classical"].map(p_value),
        "p by team": raw["p"].map(p_value),
        "Default β": regression["beta"].map(two_places),
        "Default p": regression["p"].map(p_value),
    }
    return pd.DataFrame({heading: list(cells) for heading, cells in columns.items()}, dtype="str")


def regression_note(regression: pd.DataFrame, options: StatisticsOptions) -> str:
    """What a reader of the table needs to know about the method."""
    row = regression.iloc[0]
    scale = f"log odds of {row.event}" if row.event else "standard deviations"
    beyond = ", taken beyond chance" if options.beyond_chance else ""
    subset = f" Subset: {row.subset}." if row.subset else ""
    return (
        f"Outcome: {row.outcome}, per {row.unit}.{subset} β is in {scale} per standard deviation "
        f"of the predictor{beyond}. Held constant: {row.covariates}; raw β holds nothing constant. "
        f"Errors are clustered by {row.team_kind} (CR2), and allow for people who recur. The "
        f"{METHOD_TITLES[options.adjustment]} adjustment is among the primary predictors, and "
        "apart among the others, which are exploratory. It takes the larger of a significant p and "
        "that on value minus chance. R² includes the covariates, and CV R² is cross-validated. R² "
        "added and the classical F are for the predictors beyond them."
    )


def printed_recall(recall: pd.DataFrame) -> pd.DataFrame:
    """Table 1 of Yu et al.: a row per model, with chance below."""
    rows = [
        {
            "Model": "With the stylebook" if stylebook else "Without the stylebook",
            **{
                f"R@{row.rank}": f"{row.recall:.1f}% ({row.ci_low:.1f} to {row.ci_high:.1f})"
                for row in own.itertuples()
            },
            "Parameters": f"{own['parameters'].iloc[0]:,}",
            "Contexts": f"{own['n'].iloc[0]:,}",
            "Teams": f"{own['teams'].iloc[0]:,}",
        }
        for stylebook, own in recall.groupby("stylebook", sort=False)
    ]
    chance = {"Model": "Chance", "R@1": "10%", "R@2": "20%", "R@5": "50%"}
    return pd.DataFrame([*rows, chance]).fillna("")


def printed_correlations(correlations: pd.DataFrame) -> pd.DataFrame:
    """Table 2 of Yu et al."""
    return _with_notes(
        correlations,
        {
            "Neural variable": list(map(title, correlations["measure"], correlations["feature"])),
            "Counterpart": correlations["counterpart"].map(feature_title),
            "r": correlations["r"].map(two_places),
            "Paper's p": correlations["p_classical"].map(p_value),
            "p by team": correlations["p"].map(p_value),
            "Adjusted p": correlations["p_adjusted"].map(p_value),
            "n": correlations["n"].astype("str"),
            "Dropped": correlations["dropped"].astype("str"),
        },
    )


def printed_stepwise(stepwise: pd.DataFrame) -> pd.DataFrame:
    """Table 3 of Yu et al. for one outcome: a column per model, with the paper's stars."""
    # Tables stored in format 1 may lack these.
    stepwise = stepwise.reindex(columns=stepwise.columns.union(["r2_added", "f_df1", "f_df2"]))
    has_covariates = (stepwise["r2"] - stepwise["r2_added"] > 1e-9).any()
    columns = {}
    for model, rows in stepwise.groupby("model", sort=False):
        chosen = [
            f"{_variable(row.predictor)} {two_places(row.beta)}{_stars(row.p_beta_classical)}"
            for row in rows.itertuples()
            if row.predictor
        ]
        first = rows.iloc[0]
        columns[model] = {
            "Selected variables and β": "; ".join(chosen) or first.note,
            "R²": two_places(first.r2),
            **({"R² added to covariates": two_places(first.r2_added)} if has_covariates else {}),
            "F (df)": _f_cell(first, _stars(first.p_classical) if chosen else ""),
            "Paper's p": p_value(first.p_classical) if chosen else "–",
            "p, allowing for selection": p_value(first.p) if chosen else "–",
            "Adjusted over the models": p_value(first.p_adjusted) if chosen else "–",
            "Conversations": str(first.n),
            "Dropped for missing values": str(first.dropped),
        }
    return pd.DataFrame(columns).rename_axis("Statistic").reset_index()


def _f_cell(fit: Any, stars: str = "") -> str:
    return f"{two_places(fit.f)}{stars} {f_df(fit)}".strip()


def _limits(table: pd.DataFrame) -> Iterable[tuple[float, float]]:
    return zip(table["ci_low"], table["ci_high"], strict=True)


def _interval(ends: Iterable[str]) -> str:
    return f"[{', '.join(ends)}]".replace("[–, –]", "–")


def _with_notes(results: pd.DataFrame, columns: dict[str, Iterable[str]]) -> pd.DataFrame:
    table = pd.DataFrame({heading: list(cells) for heading, cells in columns.items()}, dtype="str")
    notes = results["note"]
    if "recheck" in results:
        failed = results["recheck"].str.startswith("fails")
        notes = notes.mask(failed, ("It " + results["recheck"] + ". " + notes).str.strip())
    return table.assign(Note=notes.array) if (notes != "").any() else table


def _variable(predictor: str) -> str:
    measure, feature = predictor.split(":", 1)
    kind = feature.removeprefix("function_words_") + " " if "function_words" in feature else ""
    return kind + MEASURES[measure].title.removeprefix("Convergence ")


def _stars(p: float) -> str:
    return "**" if p < 0.01 else "*" if p < 0.05 else ""
