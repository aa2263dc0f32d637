"""Results in plain words, as plain text: users' names in them are not escaped.

A row is one of a results table, as ``itertuples`` or ``iloc`` gives it. Verdicts rest on the
adjusted p-value, and on the rechecks.
"""

import math
from collections import defaultdict
from typing import Any

import pandas as pd

from entrain_core.measures.registry import MEASURES, feature_title, title
from entrain_core.stats.comparisons import FOLLOW_UPS, split_tests
from entrain_core.stats.models import ALL_LEVELS, CHANCE, THE_OTHERS, TREND
from entrain_core.stats.options import ALPHA, POWER
from entrain_core.stats.predictors import CONVERSATION, OWN
from entrain_core.stats.primary import PRIMARY, REPLICATION
from entrain_core.stats.rechecks import LOWERED
from entrain_core.wording import counted, listed

FILLED = "Filled points pass adjustment and rechecks."
FILLED_BY_LEVEL = "Filled points pass adjustment, and are not rechecked."
_MOST_LISTED = 6


def number(value: float) -> str:
    """Three significant digits, or a whole number; a dash if missing."""
    if math.isnan(value):
        return "–"
    if 1e-7 <= abs(value) < 1e-4:  # Python would write these with an exponent.
        return f"{value:.7f}".rstrip("0")
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value + 0.0:.3g}"


def two_places(value: float) -> str:
    """Two decimals, never "-0.00"; a dash if missing."""
    return "–" if math.isnan(value) else f"{round(value, 2) + 0.0:.2f}"


def p_value(p: float) -> str:
    """Three decimals. A p just under the level is never rounded up onto it."""
    if math.isnan(p):
        return "–"
    shown = min(p, ALPHA - 0.001) if p < ALPHA else p
    return "< .001" if p < 0.001 else f"{shown:.3f}".removeprefix("0")


def _cases(effect: Any) -> str:
    """Someone who speaks in two conversations has two outcomes, so these are no count of people."""
    return counted(effect.n, "speaker outcome" if effect.unit == "speaker" else effect.unit)


def p_phrase(p: float, name: str = "p") -> str:
    """Such as "p = .012" or "p < .001"."""
    return f"{name} {p_value(p)}" if p < 0.001 else f"{name} = {p_value(p)}"


def f_df(fit: Any) -> str:
    """The degrees of freedom of a row's F, such as "(1, 355)"; empty if it has none."""
    return "" if math.isnan(fit.f_df1) else f"({fit.f_df1:.0f}, {fit.f_df2:.0f})"


def is_finding(row: Any) -> bool:
    """Whether a test or a regression is significant after adjustment, and fails no recheck."""
    return bool(row.p_adjusted < ALPHA) and not row.recheck.startswith("fails")


def findings_of(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.loc[list(map(is_finding, rows.itertuples()))]


def verdict(test: Any) -> str:
    """A row of the tests in a few words."""
    if math.isnan(test.p):
        return "Not tested"
    if test.smallest_p >= ALPHA:
        return f"Too few {test.team_kind}s to tell"
    if test.p < ALPHA <= test.p_adjusted:
        return "Not clear after adjustment"
    if test.p_adjusted >= ALPHA:
        unclear = {CHANCE: "Not clearly different from chance", TREND: "No clear trend"}
        return (unclear | {"interaction": "No clear interaction"}).get(
            test.kind, "No clear difference"
        )
    if test.recheck == LOWERED and test.kind == CHANCE:
        return "No evidence of entrainment"
    if not is_finding(test):
        return "Significant, but not robust"
    if test.kind == "interaction":
        return "The effect of {} depends on {}".format(*test.contrast.split(":", 1))
    if test.kind == "omnibus":
        return "The levels differ"
    direction = MEASURES[test.measure].direction
    is_more = bool((direction or 1) * test.effect > 0)
    word = ("Lower", "Higher")[is_more]
    if direction:
        word = ("Less entrainment", "More entrainment")[is_more]
    if test.kind == CHANCE:
        return "Less convergence than chance" if _converges_less(test) else f"{word} than chance"
    if test.kind == TREND:
        return f"{word} as {test.contrast} goes up"
    sides = [test.level, test.reference]
    if test.unit == "pair" and test.contrast == "role" and direction:
        if test.reference == THE_OTHERS:
            return f"“{test.level}” adapts {('less', 'more')[is_more]} than the others"
        return "“{}” adapts more than “{}”".format(*sides[:: 1 if is_more else -1])
    place = "toward" if test.unit == "pair" and test.contrast.startswith("partner_") else "in"
    if direction and not is_more and test.reference != THE_OTHERS:
        word, sides = "More entrainment", sides[::-1]
    return f"{word} {place} {sides[0]} than {place} {sides[1]}"


def _converges_less(test: Any) -> bool:
    is_convergence = MEASURES[test.measure].kind == "convergence"
    return bool(test.kind == CHANCE and is_convergence and test.effect < 0)


def comparison_of(test: Any) -> str:
    """What a row's effect is, such as "hard minus easy"; empty for an omnibus test."""
    if test.kind == CHANCE or test.level in (ALL_LEVELS, ""):
        return ""
    if test.kind == TREND:
        return "the change per step"
    if test.kind == "interaction":
        a, b = test.contrast.split(":", 1)
        first = f"the trend over {a}" if test.level == TREND else test.level
        if test.reference == TREND:
            return f"the change in {first} per step of {b}"
        return f"{first} in {test.reference.replace(' minus ', ', less the same in ', 1)},"
    return f"{test.level} minus {test.reference}"


def describe_test(test: Any, *, named: bool = True) -> str:
    """A row of the tests as a sentence, with its direction, chance level, interval, p and n.

    ``named`` says whether to name its condition.
    """
    conclusion = verdict(test)
    if test.kind == CHANCE and test.level:
        conclusion += f" in {test.level}"
    elif named and test.kind != CHANCE and not conclusion.startswith("The effect"):
        by = test.contrast.replace(":", " and ") if test.kind == "interaction" else test.contrast
        conclusion = f"By {by}, {conclusion[0].lower()}{conclusion[1:]}"
    details = [counted(test.n, test.team_kind)]
    if not math.isnan(test.p):
        details.insert(0, _both_p(test))
    if math.isnan(test.effect):
        if math.isnan(test.p):
            return f"{conclusion}. {test.note}"
        f = f"F({test.df1:.0f}, {test.df:.1f}) = {two_places(test.f)}"
        return f"{conclusion} ({'; '.join([f, *details])}).{_caveat(test, '')} {test.note}".strip()
    if test.kind == CHANCE:
        size = f"{number(test.value)} where chance gives {number(test.baseline)}, a difference of"
    else:
        size = f"beyond chance, {comparison_of(test)} is"
    if not math.isnan(d := test.effect_size):
        each = test.effect_size_conversation
        is_same = math.isnan(each) or two_places(each) == two_places(d)
        per = "" if is_same else f" per {test.team_kind} and {two_places(each)} per conversation"
        details.insert(0, f"d = {two_places(d)}{per}")
    if not math.isnan(test.ci_low):
        details.insert(0, f"95% CI {number(test.ci_low)} to {number(test.ci_high)}")
    missed = test.detectable / test.sd
    limit = "" if math.isnan(missed) else f"{number(test.detectable)} (d = {two_places(missed)})"
    result = f"{conclusion}: {size} {number(test.effect)} ({'; '.join(details)})."
    if is_finding(test) and _converges_less(test):
        result += " Speakers may also have started alike, as when a greeting is mirrored."
    return f"{result}{_caveat(test, limit)} {test.note}".strip()


def _caveat(row: Any, detectable: str) -> str:
    """After a space: the recheck that a result fails, or the effect that a null one could miss."""
    if row.recheck == LOWERED:
        how = "can put it below chance" if row.kind == CHANCE else "differ the other way"
        return f" Repeated word pairs, which this score leaves out, lower it, and {how}."
    if row.recheck.startswith("fails"):
        return f" It {row.recheck}."
    if row.p_adjusted >= ALPHA and detectable:
        return f" The test had {POWER:.0%} power for {detectable}, and could miss a smaller effect."
    return ""


def tests_in_words(tests: pd.DataFrame) -> list[str]:
    """One measure's test against chance, and those between conditions."""
    if tests.empty:  # Without statistics, it has no columns either.
        return []
    chance, compared = split_tests(tests)
    return [*map(describe_test, chance.itertuples()), *comparisons_in_words(compared)]


def comparisons_in_words(compared: pd.DataFrame, *, named: bool = True) -> list[str]:
    """One measure's tests of conditions. Of the pairs of many levels, only the clearest."""
    sentences: list[str] = []
    for _, own in compared.groupby("contrast", sort=False) if len(compared) else ():
        # Format 1 has pairs of levels and no omnibus test.
        is_pair = (own["kind"] == "pairwise") | ((own["kind"] == "difference") & (len(own) > 1))
        leads = own[~is_pair & (own["kind"] != "rest")]
        sentences += [describe_test(test, named=named) for test in leads.itertuples()]
        rest = own[(own["kind"] == "rest") & own["p"].notna()]
        if 0 < len(rest) <= _MOST_LISTED:
            each = [
                f"{row.level} {number(row.effect)} (95% CI {number(row.ci_low)} to "
                f"{number(row.ci_high)}, {p_phrase(row.p_adjusted, 'adjusted p')})"
                for row in rest.itertuples()
            ]
            sentences.append(f"Each level minus the mean of the others: {listed(each)}.")
        if not (own["p_adjusted"][own["kind"] == "omnibus"] >= ALPHA).any() and is_pair.any():
            sentences += _pairs_in_words(own[is_pair])
        elif is_pair.any() and TREND not in set(own["kind"]) and own["detectable"].max() > 0:
            missed = f"{number(own['detectable'].max())} between two levels"
            sentences[-1] += _caveat(own.iloc[0], missed)
    return sentences


def _pairs_in_words(pairs: pd.DataFrame) -> list[str]:
    name, able = pairs["contrast"].iloc[0], (pairs["smallest_p"] < ALPHA).sum()
    if not able:
        return [f"By {name}, all {len(pairs)} comparisons have too few teams to tell."]
    clear = findings_of(pairs)
    count = f"By {name}, a clear difference shows in {len(clear) or 'none'} of "
    count += f"{counted(able, 'pair')} of levels."
    if able < len(pairs):
        count += f" Too few teams to tell: {len(pairs) - able} more."
    return [count, *map(describe_test, clear.nsmallest(_MOST_LISTED, "p").itertuples())]


def summarize_tests(tests: pd.DataFrame) -> str:
    """How many of some tests are findings, in a few sentences."""
    chance, compared = split_tests(tests)
    compared = compared[(compared["status"] != REPLICATION) & ~compared["kind"].isin(FOLLOW_UPS)]
    if problem := _why_nothing_shows(chance):
        return problem
    every = chance[chance["p"].notna()]
    tested, repeats = _counted_once(every, "effect", "sd")
    found = findings_of(tested)
    signed = found["effect"] * [MEASURES[name].direction for name in found["measure"]]
    more, less, other = (signed > 0).sum(), (signed < 0).sum(), (signed == 0).sum()
    sentence = (
        f"Across {_teams(tested, 'n')}, {more or 'none'} of "
        f"{counted(len(tested), 'measure')} {_verb('show', more)} more entrainment than chance "
        f"and {less or 'none'} {_verb('show', less)} less."
    )
    if other:
        sentence += f" Of those with no direction, {other} {_verb('differ', other)} from chance."
    if found.empty and tested["smallest_p"].min() * len(every) >= ALPHA:
        sentence += " With so few teams, no measure can pass the adjustment on its own."
    levels = (_summarize_levels(own) for _, own in compared.groupby("contrast", sort=False))
    return f"{sentence}{''.join(levels)}{repeats}"


def _summarize_levels(compared: pd.DataFrame) -> str:
    """The sentence on a condition, after a space."""
    name = compared["contrast"].iloc[0]
    if problem := _why_nothing_shows(compared):
        return f" By {name}: {problem[0].lower()}{problem[1:]}"
    clear, _ = _counted_once(findings_of(compared), "effect", "sd")
    count = len(clear.drop_duplicates(["measure", "feature"]))
    subject = counted(count, "measure") if count else "no measure"
    if (first := compared.iloc[0])["kind"] == "interaction":
        return f" The interaction of {name.replace(':', ' and ')} is clear in {subject}."
    between = f"“{first['level']}” and “{first['reference']}”"
    if first["kind"] != "difference" or compared["level"].nunique() > 1:
        between = "its levels"
    return f" By {name}, {subject} clearly {_verb('differ', count)} between {between}."


def describe_effect(effect: Any) -> str:
    """A row of the regression table as a sentence, with the raw association beside it."""
    if math.isnan(effect.p):
        return f"“{term_title(effect)}” could not be related to {effect.outcome}. {effect.note}"
    raw, scale = "", " in log odds" * bool(effect.event)
    if not math.isnan(effect.p_beyond_chance):
        raw = f" On value minus chance, {p_phrase(effect.p_beyond_chance)}."
    if not math.isnan(effect.raw_p):
        raw += f" With nothing held constant, β = {two_places(effect.raw_beta)}"
        raw += f" ({p_phrase(effect.raw_p)})."
    return (
        f"{link_in_words(effect)} (β = {two_places(effect.beta)}{scale}, 95% CI "
        f"{two_places(effect.ci_low)} to {two_places(effect.ci_high)}; {_both_p(effect)}; "
        f"{_cases(effect)} in {counted(effect.teams, effect.team_kind)})."
        f"{_caveat(effect, f'β = {two_places(effect.detectable)}')}{raw}"
    )


def describe_fit(effect: Any, joint_p: float | None = None) -> str:
    """The fit of the model that a row of the regression table comes from, and the rows it lost.

    Args:
        joint_p: The p-value of all of the model's predictors together.
    """
    parts = [f"R² = {two_places(effect.r2)}", f"cross-validated R² = {two_places(effect.r2_cv)}"]
    own = [] if math.isnan(effect.f) else [f"F{f_df(effect)} = {two_places(effect.f)}"]
    if joint_p is not None:
        own.append(f"predictors together, by team: {p_phrase(joint_p)}")
    own.insert(0, f"R² added = {two_places(effect.r2_added)}")
    fit = f"With the covariates: {'; '.join(parts)}. Beyond them: {'; '.join(own)}"
    return (
        f"{fit}. Used: {_cases(effect)} in {counted(effect.teams, effect.team_kind)}. "
        f"Dropped for missing values: {int(effect.dropped):,}."
    )


def summarize_regression(regression: pd.DataFrame) -> str:
    """How many of one outcome's predictors are findings. Max, Min and the like don't count."""
    outcome, notes = regression["outcome"].iloc[0], regression["note"]
    tested = regression[regression["p"].notna() & (regression["status"] != REPLICATION)]
    if tested.empty:
        return f"No measure could be related to {outcome}. {notes.mode()[0]}".strip()
    kind = "predictor" if (tested["status"] == PRIMARY).any() else "exploratory predictor"
    tested, repeats = _counted_once(tested, "beta", "se")
    found = findings_of(tested).sort_values("p")
    if found.empty:
        return (
            f"Across {_teams(tested, 'teams')}, none of {counted(len(tested), kind)} is "
            f"clearly linked with {outcome}, allowing for how many were tried.{repeats}"
        )
    verb = "is" if len(found) == 1 else "are"
    count = f"{len(found)} of {counted(len(tested), kind)} {verb} linked with {outcome}."
    return f"{count} {link_in_words(found.iloc[0])}.{repeats}"


def _teams(rows: pd.DataFrame, column: str) -> str:
    """How many teams the measures rest on: one number, or the range."""
    counts = rows[column]
    most = counted(counts.max(), rows["team_kind"].iloc[0])
    return most if counts.min() == counts.max() else f"{counts.min():,} to {most}, by measure"


def _counted_once(rows: pd.DataFrame, estimate: str, spread: str) -> tuple[pd.DataFrame, str]:
    """The rows that repeat no earlier result, and a sentence after a space if some do.

    Measures of one feature can be the same number, as the similarities of one-label chunks are.
    They are known by having the same estimate and spread, to nine digits.
    """
    alike = defaultdict(list)
    for label, row in rows.dropna(subset=[estimate, spread]).iterrows():
        alike[row["feature"], f"{row[estimate]:.9g}", f"{row[spread]:.9g}"].append(label)
    sets, repeated = [], []
    for (feature, *_), labels in alike.items():
        if len(labels) > 1:
            names = ", ".join(MEASURES[name].title for name in rows.loc[labels, "measure"])
            sets.append(f"{names} ({feature_title(feature)})")
            repeated += labels[1:]
    sentence = f" Measures with identical results count as one: {'; '.join(sets)}." if sets else ""
    return rows.drop(repeated), sentence


def _verb(stem: str, count: int) -> str:
    """The verb that goes with so many measures, or with "none"."""
    return stem if count > 1 else f"{stem}s"


def _both_p(row: Any) -> str:
    return f"{p_phrase(row.p)}, {p_phrase(row.p_adjusted, 'adjusted p')}"


def link_in_words(effect: Any) -> str:
    """A row of the regression table in a few words."""
    name = f"“{title(effect.measure, effect.feature)}”"
    if effect.source != CONVERSATION:
        name += " of the speaker" if effect.source == OWN else " of the partner"
    if effect.p_adjusted >= ALPHA:
        why = " after adjustment" if effect.p < ALPHA else ""
        why = " beyond chance" if effect.p_beyond_chance >= ALPHA else why
        return f"{name} has no clear link with {effect.outcome}{why}"
    if not is_finding(effect):
        return f"The link of {name} with {effect.outcome} is significant, but not robust"
    target = f"odds that {effect.outcome} is {effect.event}" if effect.event else effect.outcome
    return f"Higher {name} goes with {'higher' if effect.beta > 0 else 'lower'} {target}"


def _why_nothing_shows(tests: pd.DataFrame) -> str:
    """Why no test could have been significant; empty if one could."""
    if tests["p"].isna().all():
        return f"Nothing could be tested. {tests.loc[tests['n'].idxmax(), 'note']}"
    best = tests.loc[tests["smallest_p"].idxmin()]
    if (floor := best["smallest_p"]) >= ALPHA:
        return (
            f"With {counted(best['n'], best['team_kind'])}, no test can reach significance: "
            f"p can't fall below {p_value(floor)}. The effects describe these conversations only."
        )
    return ""


def describe_slope(slope: Any) -> str:
    """One conversation's row of ``convergence_slope`` as a sentence."""
    if math.isnan(slope.value):
        return str(slope.note)

    def change(fall: float) -> str:
        return f"{'falls' if fall >= 0 else 'rises'} by {number(abs(fall))}"

    text = f"Over {counted(slope.n, 'interval')}, the team difference {change(slope.value)}"
    if math.isnan(slope.baseline):
        return f"{text} per interval. {slope.note}"
    return f"{text} per interval. By chance it {change(slope.baseline)}. Lower is more alike."


def term_title(row: Any) -> str:
    """How a row of the regression table is named: as a measure of a feature, or a covariate."""
    if not row.measure:
        return row.predictor
    return title(row.measure, row.feature) + f" ({row.source})" * (row.source != CONVERSATION)
