"""Each measure against chance, between conditions, and against the other measures.

A team's score is its mean of value minus chance. Effects are in the measure's own units.
``effect_size`` divides them by ``sd``, the SD of the teams' scores within the conditions' levels,
and ``effect_size_conversation`` by that of the conversations' scores.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from entrain_core.measures.registry import LOWERED_BY, MEASURES, NO_TEST_AGAINST_CHANCE
from entrain_core.stats import rechecks
from entrain_core.stats.design import Condition, DesignData, describe_subset
from entrain_core.stats.exact import compare_levels, compare_with_zero, team_means
from entrain_core.stats.fitting import Estimate, FitError
from entrain_core.stats.inference import adjusted, detectable
from entrain_core.stats.models import AGAINST_CHANCE, CHANCE, ConditionModel, Term
from entrain_core.stats.options import ALPHA, StatisticsOptions
from entrain_core.stats.primary import (
    EXPLORATORY,
    PRIMARY,
    REPLICATION,
    primary_measures,
    status_of,
)
from entrain_core.stats.variables import Results, Scores, keys_of

TEST_COLUMNS = [
    *("measure", "feature", "contrast", "effect", "ci_low", "ci_high", "p", "p_adjusted", "n"),
    *("family", "status", "kind", "level", "reference", "effect_size", "sd"),
    *("effect_size_conversation", "detectable", "value", "baseline", "conversations", "unit"),
    *("design", "method", "f", "df1", "df", "smallest_p", *rechecks.RECHECK_COLUMNS),
    *("team_kind", "condition", "covariates", "subset", "note"),
]
_TEXT_COLUMNS = [
    *("kind", "level", "reference", "unit", "design", "method", "recheck"),
    *("team_kind", "condition", "covariates", "subset", "note"),
]
# These follow up an omnibus test, and are adjusted apart from it.
FOLLOW_UPS = ("pairwise", "rest")
ROBUST, DYADIC = "cluster-robust", "dyadic-robust"

POOLED_COLUMNS = ["measure", "feature", "level", "reference", "effect", "p", "pairs"]

FEWEST_CONVERSATIONS = 5


@dataclass(frozen=True)
class Sample:
    """Some measures' rows in the subset, and the model that they are tested in."""

    scores: Scores
    model: ConditionModel

    @classmethod
    def of(cls, scores: Scores, data: DesignData, conditions: Sequence[Condition] = ()) -> "Sample":
        scores = scores.part(data.is_selected(scores.keys))
        return cls(scores, ConditionModel(data, scores.keys, conditions))


def samples(results: Results, data: DesignData, conditions: Sequence[Condition]) -> list[Sample]:
    """What tests these conditions, or with none, chance.

    Conditions or a subset of speakers or pairs take the directed results. Measures that have none
    are tested on the conversations' conditions only.
    """
    scores, found = results.scores, []
    if results.directed and (data.selects_speakers or any(c.is_directed for c in conditions)):
        found.append(Sample.of(results.directed, data, conditions))
        scores = scores.part(slice(None), scores.names.index.drop(results.directed.names.index))
    own = [each for each in conditions if not each.is_directed]
    if len(scores.names) and (own or not conditions):
        found.append(Sample.of(scores, data, own))
    return found


def tests_table(results: Results, data: DesignData, options: StatisticsOptions) -> pd.DataFrame:
    """Every measure against chance and under the design's conditions. Findings are rechecked."""
    found = samples(results, data, ())
    parts = [sample_tests(each, options) for each in found]
    if data.conditions:
        compared = samples(results, data, data.conditions)
        parts += [sample_tests(each, options) for each in compared]
        parts += _without_direction(results, data)
        found += compared
    return _rechecked(_table(parts, results, data, options), found, results.variants)


def tests_by_condition(
    results: Results, data: DesignData, options: StatisticsOptions
) -> pd.DataFrame:
    """Every measure against chance within each level of each condition."""
    parts = []
    for condition in data.conditions:
        for sample in samples(results, data, [condition]):
            levels = condition.at(sample.scores.keys)
            for level in condition.levels:
                rows = sample_tests(
                    Sample.of(sample.scores.part((levels == level).array), data), options
                )
                parts.append(rows.assign(condition=condition.name, level=level))
    return _table(parts, results, data, options)


def surrogate_tests(results: Results, data: DesignData, options: StatisticsOptions) -> pd.DataFrame:
    """The turn-level measures against surrogate partners."""
    found = samples(results.surrogates, data, ()) if results.surrogates else []
    return _table([sample_tests(each, options) for each in found], results, data, options)


def role_tests(results: Results, data: DesignData, options: StatisticsOptions) -> pd.DataFrame:
    """Who follows whom on the primary measures: each role against chance and the others."""
    primary = primary_measures(results.scores, data.design.primary)
    design = data.design.model_copy(
        update={"conditions": ("role",), "covariates": (), "primary": tuple(primary)}
    )
    data = replace(data, design=design)
    keys = [key for key in primary if results.directed and key in results.directed.names.index]
    if not (results.directed and keys and data.has_roles):
        return _table([], results, data, options)
    every, rivals = slice(None), [LOWERED_BY.get(key, key) for key in keys]
    keys = [key for key in dict.fromkeys(keys + rivals) if key in results.directed.names.index]
    results = Results(results.scores.part(every, keys), results.directed.part(every, keys))
    compared = split_tests(tests_table(results, data, options))[1]
    table = pd.concat([tests_by_condition(results, data, options), compared])
    return table[table["status"] == PRIMARY].reset_index(drop=True)


def split_tests(tests: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows against chance, and those of conditions. Format 1's get the columns they lack."""
    if "kind" not in tests:
        chance = (tests["contrast"] == CHANCE) & (tests["reference"] == "")
        tests = tests.assign(kind=np.where(chance, CHANCE, "difference"), status=EXPLORATORY)
        is_extreme = tests["measure"].isin(NO_TEST_AGAINST_CHANCE)
        tests = tests.assign(status=tests["status"].mask(is_extreme, REPLICATION), team_kind="team")
        tests = _with_all_columns(tests).join(tests.filter(["outdated"]))
    return tests[tests["kind"] == CHANCE], tests[tests["kind"] != CHANCE]


def sample_tests(sample: Sample, options: StatisticsOptions) -> pd.DataFrame:
    """A row per measure and term, with the measure's ``key``."""
    scores, model = sample.scores, sample.model
    excess = np.where(np.asarray(model.complete)[:, None], scores.excess.to_numpy(), np.nan)
    exact = [
        term
        for term in model.terms
        if model.allows_exact_tests
        and (term.kind == CHANCE or (term.kind in ("difference", "pairwise") and term.level))
    ]
    parts = [pd.DataFrame(_exact_columns(model, term, excess, options)) for term in exact]
    if modelled := [term for term in model.terms if term not in exact]:
        rows = [_model_rows(model, modelled, values) for values in excess.T]
        parts += [pd.DataFrame(list(each)) for each in zip(*rows, strict=True)]

    sd, sd_conversation = (
        _sd_within(excess, model, by) for by in (model.teams, model.conversations)
    )
    shared = {"key": scores.names.index, "sd_conversation": sd_conversation}
    shared |= {"unit": "pair" if "partner" in scores.keys else "conversation"}
    held = [*model.data.design.covariates, *(each.name for each in model.conditions)]
    by_term = {}
    for term, part in zip([*exact, *modelled], parts, strict=True):
        others = [name for name in held if name not in (term.contrast, *term.contrast.split(":"))]
        by_term[term] = part.assign(**term._asdict(), **shared).assign(
            sd=part.get("sd", sd), covariates=", ".join(others) if model.conditions else ""
        )
    table = pd.concat([by_term[term] for term in model.terms], ignore_index=True)
    table = table if model.conditions else _with_chance_levels(table, sample)
    left_out = table["key"].map(_left_out(sample)).mask(table["kind"].isin(FOLLOW_UPS), "")
    return table.assign(note=table["note"].fillna("") + left_out)


def _left_out(sample: Sample) -> pd.Series:
    """For each measure, after a space: how many conversations lack it and why, if a tenth do."""
    has_score = sample.scores.excess.notna().groupby(sample.model.conversations).any()
    lacking, total = (~has_score).sum(), len(has_score)
    counts = lacking.map(lambda count: f" This leaves out {count:,} of {total:,} conversations. ")
    notes = counts + sample.scores.names["note"]
    return notes.where(lacking.between(total / 10, total, "left"), "")


def _exact_columns(
    model: ConditionModel, term: Term, excess: np.ndarray, options: StatisticsOptions
) -> dict[str, np.ndarray]:
    present = ~np.isnan(excess)
    if term == AGAINST_CHANCE:
        columns = compare_with_zero(team_means(excess, model.teams), options.permutations)
    else:
        inside = [(model.frame["c0"] == each).to_numpy()[:, None] for each in term[:1:-1]]
        means = (team_means(np.where(rows, excess, np.nan), model.teams) for rows in inside)
        columns, used = compare_levels(next(means), next(means), options.permutations)
        present &= (inside[0] | inside[1]) & used[pd.factorize(model.teams)[0]]
    counts = pd.DataFrame(present).groupby(model.conversations).any().sum()
    return columns | {"conversations": counts.to_numpy()}


def _model_rows(
    model: ConditionModel, terms: list[Term], values: np.ndarray
) -> list[dict[str, Any]]:
    fitted, rows = model.fit(values), []
    conversations = model.conversations
    method = ROBUST if model.data.members is None else DYADIC
    for term in terms:
        used = fitted.used
        if term.kind == "pairwise":
            used = used & model.in_levels(term)
        row: dict[str, Any] = {
            "n": len(np.unique(model.teams[used])),
            "conversations": len(np.unique(conversations[used])),
            "note": "",
        }
        try:
            found = fitted.test(term)
        except FitError as reason:
            if term == AGAINST_CHANCE and used.any():
                row["effect"] = np.nanmean(team_means(values, model.teams))
            rows.append(row | {"note": "" if np.isnan(values).all() else str(reason)})
            continue
        row |= {"effect": found.effect, "p": found.p, "f": found.f, "df": found.df}
        row |= {"df1": len(fitted.contrasts[term]), "method": method, "smallest_p": 0.0}
        limits = found.effect + np.array([-1, 1]) * found.ci_half_width
        rows.append(row | {"ci_low": limits[0], "ci_high": limits[1]})
    return rows


def _sd_within(excess: np.ndarray, model: ConditionModel, units: np.ndarray) -> np.ndarray:
    """The SD of the units' means, pooled over the combinations of levels."""
    levels = model.frame.select_dtypes("category").assign(all=0)
    cell = levels.groupby(list(levels), dropna=False).ngroup().to_numpy()
    by_cell = pd.DataFrame(excess).groupby([cell, units]).mean().groupby(level=0)
    df = (by_cell.count() - 1).clip(lower=0)
    sd = np.sqrt((by_cell.var() * df).sum() / df.sum().replace(0, np.nan))
    return sd.where(sd > 1e-9 * pd.DataFrame(excess).abs().max()).to_numpy()


def _with_chance_levels(table: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """The two means whose difference is the effect; no test for the measures that have none."""
    scores = sample.scores
    known = scores.baseline.where(scores.excess.notna()).to_numpy()
    baseline = pd.DataFrame(team_means(known, sample.model.teams)).mean().to_numpy()
    table = _with_all_columns(table).join(table[["key", "sd_conversation"]])
    reasons = scores.names["measure"].map(NO_TEST_AGAINST_CHANCE).array
    barred = pd.notna(reasons) & (table["n"] > 0)
    table.loc[barred, ["p", "ci_low", "ci_high", "smallest_p", "f", "df1", "df"]] = np.nan
    table["method"], table["note"] = (
        table["method"].mask(barred, ""),
        table["note"].mask(barred, reasons),
    )
    return table.assign(value=baseline + table["effect"], baseline=baseline)


def _without_direction(results: Results, data: DesignData) -> Iterator[pd.DataFrame]:
    """Rows that say why, if a condition of speakers has no directed results to be tested on."""
    for condition in data.conditions:
        if condition.is_directed and not results.directed:
            note = "It differs within conversations, and no measure says who adapts to whom."
            rows = {"key": results.scores.names.index, "contrast": condition.name, "note": note}
            yield pd.DataFrame(rows).assign(kind="difference", n=0, conversations=0)


def _with_all_columns(table: pd.DataFrame) -> pd.DataFrame:
    table = table.reindex(columns=TEST_COLUMNS)
    return table.assign(**{name: table[name].astype("str").fillna("") for name in _TEXT_COLUMNS})


def _table(
    parts: list[pd.DataFrame], results: Results, data: DesignData, options: StatisticsOptions
) -> pd.DataFrame:
    if not parts:
        return _with_all_columns(pd.DataFrame())
    rows, names = pd.concat(parts, ignore_index=True), results.scores.names
    about = names.loc[rows["key"]].reset_index(drop=True)
    table = _with_all_columns(rows.assign(**about[["family", "measure", "feature"]]))
    unexplained = (table["n"] == 0) & (table["note"] == "")
    reasons = about["note"].replace("", "No conversation has a score.")
    primary = primary_measures(results.scores, data.design.primary)
    status = status_of(table, primary)
    follow_up = table["kind"].where(table["kind"].isin(FOLLOW_UPS), "")
    families = table["p"].groupby([table["contrast"], table["condition"], status, follow_up])
    df = table["df"].fillna((table["n"] - 1).clip(lower=1))
    table = table.assign(
        status=status,
        p_adjusted=families.transform(adjusted, options.adjustment),
        effect_size=table["effect"] / table["sd"],
        effect_size_conversation=table["effect"] / rows.get("sd_conversation", np.nan),
        detectable=detectable((table["ci_high"] - table["ci_low"]) / 2, df),
        team_kind=data.team_kind,
        subset=describe_subset(data.design),
        note=table["note"].mask(unexplained, reasons).str.strip(),
    )
    table.loc[_may_be_repetition(table), "recheck"] = rechecks.LOWERED
    terms = table.groupby(["condition", *Term._fields], sort=False).ngroup()
    order = np.lexsort(
        (pd.Index([*primary, *names.index]).unique().get_indexer(rows["key"]), terms)
    )
    return table.take(order).reset_index(drop=True)


def _may_be_repetition(table: pd.DataFrame) -> pd.Series:
    """Significant rows of a ``LOWERED_BY`` score that the other measure could explain.

    They lie below chance, or the other measure differs between the same levels the other way.
    """
    keys, terms = keys_of(table), table[["condition", *Term._fields]]
    found = pd.Series(False, table.index)
    for key, other in LOWERED_BY.items():
        rivals = table[(keys == other) & (table["p"] < ALPHA)]
        rival = terms.merge(rivals, how="left")["effect"].mask(table["kind"] == CHANCE, 1)
        found |= (keys == key) & (table["effect"] * rival < 0)
    return found & (table["p_adjusted"] < ALPHA)


def _rechecked(table: pd.DataFrame, found: list[Sample], variants: list[Scores]) -> pd.DataFrame:
    """Follow-up tests of exploratory measures are not rechecked."""
    is_asked = (table["status"] == PRIMARY) | ~table["kind"].isin(FOLLOW_UPS)
    findings = table[(table["p_adjusted"] < ALPHA) & is_asked & (table["recheck"] == "")]
    rows = {}
    for key, own in findings.groupby(keys_of(findings)):
        for sample in (each for each in found if key in each.scores.names.index):
            refits = _Refits(sample, str(key), variants)
            for label, test in own.iterrows():
                if (term := Term(*test[list(Term._fields)])) in sample.model.terms:
                    rows[label] = refits.recheck(term, test["effect"])
    if rows:
        for name, column in pd.DataFrame.from_dict(rows, orient="index").items():
            table.loc[column.index, name] = column
    return table


class _Refits:
    """One measure's models for the rechecks. Those that its tests share are fitted once."""

    def __init__(self, sample: Sample, key: str, variants: list[Scores]) -> None:
        scores, self.model = sample.scores, sample.model
        self.values = values = scores.excess[key].to_numpy()
        self.others = [rechecks.ranks(values, signed=not self.model.conditions)]
        if scores.n is not None:
            self.others.append(np.where(rechecks.is_thin(scores.n[key].to_numpy()), np.nan, values))
        for variant in (each for each in variants if key in each.names.index):
            other = variant.excess[key].reindex(scores.keys["conversation"]).to_numpy()
            self.others.append(np.where(np.isnan(values), np.nan, other))
        self.fitted = cache(lambda n: self.model.fit(values if n is None else self.others[n]))

    def recheck(self, term: Term, effect: float) -> dict[str, Any]:
        refits = [partial(self._test, term, number) for number in range(len(self.others))]
        return rechecks.recheck(effect, refits[:1], [partial(self._trimmed, term)], refits[1:])

    def _test(self, term: Term, number: int) -> Estimate:
        return self.fitted(number).test(term)

    def _trimmed(self, term: Term) -> Estimate:
        whole = self.fitted(None)
        if whole.fit is None or isinstance(contrast := whole.contrasts[term], str):
            raise FitError
        teams = whole.teams[rechecks.most_influential(whole.fit.influence(contrast))]
        rest = np.where(np.isin(self.model.teams, teams), np.nan, self.values)
        return self.model.fit(rest).test(term)


def rows_behind(sample: Sample, key: str) -> pd.DataFrame:
    """One measure's rows as its model gets them, before they are averaged within teams."""
    scores, model = sample.scores, sample.model
    measure, feature = scores.names.loc[key, ["measure", "feature"]]
    rows = scores.keys.assign(
        team=model.data.team_names[model.teams], measure=measure, feature=feature
    )
    conditions = model.frame.set_axis([each.name for each in model.conditions], axis="columns")
    numbers = {"value": scores.value, "baseline": scores.baseline, "excess": scores.excess}
    results = pd.DataFrame({name: each[key].to_numpy() for name, each in numbers.items()})
    table = pd.concat([rows, results, conditions, model.covariates, model.hosts], axis="columns")
    table = table.loc[:, ~table.columns.duplicated()]
    return table[np.asarray(model.complete) & results["excess"].notna()].reset_index(drop=True)


def pooled_welch(pairs: pd.DataFrame, levels: pd.Series, measures: list[str]) -> pd.DataFrame:
    """Reichel and Cole's unadjusted Welch test of ``level`` minus ``reference``, for replication.

    It pools the chunk pairs of all dialogues as if they were independent, and compares similarities
    without their baselines. Both inflate the false-positive rate.

    Args:
        pairs: A row per chunk pair, with ``conversation``, ``feature`` and a column per measure.
        levels: Each conversation's level, as a category indexed by conversation.
    """
    from scipy.stats import ttest_ind

    rows = []
    for feature, own in pairs.groupby("feature", sort=False):
        codes = levels.cat.codes.reindex(own["conversation"]).to_numpy()
        for measure in measures:
            values = own[measure].to_numpy(dtype=float)
            samples = {
                name: values[(codes == code) & ~np.isnan(values)]
                for code, name in enumerate(levels.cat.categories)
            }
            for (reference, first), (level, second) in combinations(samples.items(), 2):
                effect = p = np.nan
                if min(len(first), len(second)) >= 2 and max(np.ptp(first), np.ptp(second)) > 0:
                    effect = second.mean() - first.mean()
                    p = ttest_ind(second, first, equal_var=False).pvalue
                rows.append(
                    (measure, feature, level, reference, effect, p, len(first) + len(second))
                )
    return pd.DataFrame(rows, columns=POOLED_COLUMNS)


def agreement(scores: Scores) -> pd.DataFrame:
    """Pearson's r over conversations between each two measures, taken beyond chance.

    Signs are set so that more means more entrainment. Those with no direction are left out,
    as are those that can be correlated with no other.
    """
    directions = scores.names["measure"].map(lambda name: MEASURES[name].direction)
    oriented = (scores.excess * directions).loc[:, directions != 0]
    matrix = oriented.corr(min_periods=FEWEST_CONVERSATIONS)
    related = matrix.count() > 1
    return matrix.loc[related, related]
