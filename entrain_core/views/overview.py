"""The Overview page: every measure against chance and between conditions."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from entrain_core.figures import overview as figures
from entrain_core.measures.registry import MEASURES, NO_TEST_AGAINST_CHANCE
from entrain_core.stats.comparisons import (
    FEWEST_CONVERSATIONS,
    FOLLOW_UPS,
    agreement,
    rows_behind,
    samples,
    split_tests,
)
from entrain_core.stats.models import ALL_LEVELS
from entrain_core.stats.primary import EXPLORATORY, REPLICATION
from entrain_core.stats.variables import Scores, disambiguate_features, keys_of
from entrain_core.study.folder import Study
from entrain_core.views import publication
from entrain_core.views.base import View, choose, commonest_notes, rows_of, view
from entrain_core.views.scores import (
    design_of,
    in_subset,
    levels_of,
    pooled_tests,
    results_of,
    scores_of,
    subset_note,
)
from entrain_core.views.sentences import (
    FILLED,
    FILLED_BY_LEVEL,
    comparison_of,
    describe_test,
    is_finding,
    summarize_tests,
    tests_in_words,
    two_places,
    verdict,
)

_MOST_LEVELS = 4
_HEADINGS = [""] + [
    f"{scope} {kind}"
    for scope in ("Local", "Global")
    for kind in ("proximity", "convergence", "synchrony")
]
_BARS = "Bars are 95% intervals over teams."


@view()
def against_chance(study: Study, *, family: str | None = None) -> View:
    """A forest plot of the measures against chance: those of one ``family``, or else all.

    >>> against_chance(study, family="lexical")
    View(figures=['measures_against_chance'], tables=['tests'])
    """
    tests = _of_family(split_tests(study.tests)[0], family)
    # These are never tested against chance, and in the figure they would read as findings.
    never = tests["measure"].isin(NO_TEST_AGAINST_CHANCE)
    notes = commonest_notes(tests["note"][tests["p"].isna() & ~never], "measure", "Not tested, ")
    if never.any():
        why = NO_TEST_AGAINST_CHANCE["convergence_max"]
        notes.append(f"Convergence Max, Min, absMax and absMin are left out. {why}")
    by_level = drawn_levels(study)
    caption = f"{_BARS} {FILLED}"
    if by_level is not None:
        caption = f"{_BARS} {FILLED_BY_LEVEL} Verdicts are for all conditions together."
    name = "measures_against_chance"
    drawn = {name: forest(tests[~never], by_level)} if not never.all() else {}
    others = rows_of(_of_family(pd.concat(split_tests(study.tests)), family), status=EXPLORATORY)
    sentences = [f"Exploratory. {summarize_tests(others)}"] if len(split_tests(others)[0]) else []
    return View(sentences, drawn, {"tests": tests}, captions={name: caption}, notes=notes)


@view()
def between_conditions(
    study: Study,
    *,
    contrast: str | None = None,
    level: str | None = None,
    reference: str | None = None,
    family: str | None = None,
) -> View:
    """A forest plot of ``level`` minus ``reference``, by default the first comparison.

    ``contrast`` is a condition or an interaction "a:b". A trend has the level "trend".
    ``family`` limits it to one family's measures.

    >>> between_conditions(study, family="lexical")
    View(figures=['measures_between_conditions'], tables=['tests'])
    """
    tests = _compared(study.tests)
    if tests.empty:
        return View(lacks="The study has no condition. Choose one.")
    if contrast is None and level is not None:
        contrast = next(iter(rows_of(tests, level=level)["contrast"]), None)
    tests = rows_of(tests, contrast=choose("contrast", contrast, tests["contrast"]))
    if reference is not None:
        tests = rows_of(tests, reference=choose("reference", reference, tests["reference"]))
    tests = rows_of(tests, level=choose("level", level, tests["level"]))
    tests = _of_family(rows_of(tests, reference=tests["reference"].iloc[0]), family)
    if tests["effect"].isna().all():
        return View(lacks=tests["note"].iloc[0])
    name = "measures_between_conditions"
    caption = f"Each level is taken beyond its own chance level. {_BARS} {FILLED}"
    if tests["kind"].iloc[0] in FOLLOW_UPS:
        caption += " This comparison follows up an omnibus test: only primary ones are rechecked."
    if held := tests["covariates"].iloc[0]:
        caption += f" Held constant: {held}."
    return View([], {name: forest(tests)}, {"tests": tests}, captions={name: caption})


@view()
def measure_values(study: Study, *, measure: str, feature: str | None = None) -> View:
    """A ``measure`` of a ``feature`` (by default its first) in each conversation, beside chance.

    The table ``rows`` has what its tests were computed from, with their teams, conditions and
    covariates. With ``unit`` "pair", a row is one speaker's adaptation to one partner.

    >>> measure_values(study, measure="turn_alignment", feature="bigrams")
    View(figures=['real_and_chance'], tables=['tests', 'values', 'rows'])
    """
    rows = in_subset(study, disambiguate_features(study.measures))
    rows = rows_of(rows, measure=choose("measure", measure, rows["measure"].unique()))
    rows = rows_of(rows, feature=(feature := choose("feature", feature, rows["feature"].unique())))
    tests = rows_of(study.tests, measure=measure, feature=feature)
    about = study.definitions[measure]
    source = f" Source: {about.citation}." if about.citation else ""
    caption = f"{about.definition} Chance: {about.baseline}.{source}{subset_note(study)}"
    left_out = rows["note"][rows["value"].isna() | rows["baseline"].isna()]
    return View(
        tests_in_words(tests),
        {"real_and_chance": figures.real_and_chance(rows, levels_of(study))},
        {"tests": tests, "values": rows, "rows": _rows_behind(study, f"{measure}:{feature}")},
        captions={"real_and_chance": caption},
        notes=commonest_notes(left_out, "conversation", "Left out of the tests, "),
    )


@view()
def measure_agreement(study: Study) -> View:
    """The correlations between the measures, over conversations, as a matrix and a heat map.

    >>> measure_agreement(study)
    View(figures=['agreement'], tables=['correlations'])
    """
    scores = scores_of(study)
    matrix = agreement(scores.part(design_of(study).is_selected(scores.keys)))
    if matrix.empty:
        return View(
            lacks=f"This takes two measures that {FEWEST_CONVERSATIONS} conversations have."
        )
    caption = "Pearson's r over conversations, of value minus chance, turned towards entrainment."
    return View(
        [_describe_agreement(matrix, scores)],
        {"agreement": figures.agreement_map(matrix)},
        {"correlations": matrix},
        captions={"agreement": caption},
    )


@view()
def all_tests(study: Study) -> View:
    """The table ``tests``: those over all conversations, and those within each level.

    :func:`convergence_extremes` has the rest.

    >>> list(all_tests(study).printed["tests"])[:4]
    ['Measure', 'Comparison', 'Effect', '95% CI']
    """
    tests = pd.concat([study.tests, study.table("tests_by_condition")], ignore_index=True)
    tests = tests[~tests["measure"].isin(NO_TEST_AGAINST_CHANCE)]
    caption = publication.tests_note(study.tests, study.settings.statistics)
    return View.of_table("tests", tests, publication.printed_tests(tests), caption)


@view()
def pooled_comparison(study: Study) -> View:
    """Reichel and Cole's Welch tests over pooled chunk pairs, beside the tests by team.

    >>> pooled_comparison(study)
    View(figures=[], tables=['pooled_tests'])
    """
    if (pooled := pooled_tests(study)).empty:
        return View(
            lacks="Reichel and Cole compare conditions on sequences of contours or labels. That "
            "takes a condition, and audio with word times or a tier of labels. The tables of Yu et "
            "al. are on the Outcomes page."
        )
    sentence = (
        "Reichel and Cole pool all chunk pairs in one Welch test. Pairs from one dialogue are not "
        "independent, and longer chunks are more alike by chance, so that test finds effects that "
        "aren't there. It serves to replicate the paper; the adjusted test by team is the result."
    )
    caption = (
        "Pooled: Welch's test over chunk pairs. By team: the study's test, beyond chance, and its "
        "p adjusted as in the study's tests."
    )
    printed = publication.printed_pooled(pooled)
    if printed["Comparison"].nunique() == 1:
        caption = f"Effects are {printed.pop('Comparison').iloc[0]}. {caption}"
    return View.of_table("pooled_tests", pooled, printed, caption, sentence)


@view()
def convergence_extremes(study: Study) -> View:
    """Yu et al.'s Max, Min, absMax and absMin beside chance and between conditions.

    >>> convergence_extremes(study)
    View(figures=[], tables=['convergence_extremes'])
    """
    tests = rows_of(pd.concat(split_tests(study.tests)), status=REPLICATION)
    if tests.empty:
        return View(lacks="The study has no curves of team difference.")
    caption = (
        "Yu et al.'s Max, Min, absMax and absMin, for replication. They hang on single intervals, "
        f"and support no finding. {publication.tests_note(tests, study.settings.statistics)}"
    )
    return View.of_table("convergence_extremes", tests, publication.printed_tests(tests), caption)


def forest(
    tests: pd.DataFrame, by_level: pd.DataFrame | None = None, *, grouped: bool = True
) -> go.Figure:
    """The forest plot, with each test's verdict and sentence, ``grouped`` by what is asked."""

    def in_words(rows: pd.DataFrame) -> pd.DataFrame:
        rows = pd.concat(split_tests(rows))
        return rows.assign(
            verdict=[verdict(test).split(" than in ")[0] for test in rows.itertuples()],
            description=list(map(describe_test, rows.itertuples())),
            clear=list(map(is_finding, rows.itertuples())),
        )

    about = [MEASURES[name] for name in tests["measure"]]
    headings = [f"{each.scope.title()} {each.kind}" if grouped else "" for each in about]
    tests = tests.assign(heading=headings)
    tests = tests.iloc[np.argsort([_HEADINGS.index(each) for each in headings], kind="stable")]
    drawn = in_words(tests).assign(heading=tests["heading"])
    return figures.forest(drawn, None if by_level is None else in_words(by_level))


def drawn_levels(study: Study) -> pd.DataFrame | None:
    """Each level against chance, if the conversations' first condition has few enough to draw."""
    by_level, levels = study.table("tests_by_condition"), levels_of(study)
    if by_level.empty or levels is None:
        return None
    by_level = rows_of(by_level, condition=levels.name) if "condition" in by_level else by_level
    return by_level if 0 < by_level["level"].nunique() <= _MOST_LEVELS else None


def comparisons_of(tests: pd.DataFrame, *, follow_ups: bool = True) -> dict[str, dict[str, str]]:
    """The choices of :func:`between_conditions` that have an effect to draw, by their names."""
    compared = _compared(tests).drop_duplicates(["contrast", "level", "reference"])
    return {
        f"{row.contrast}: {comparison_of(row).rstrip(',')}": {
            "contrast": row.contrast,
            "level": row.level,
            "reference": row.reference,
        }
        for row in compared.itertuples()
        if follow_ups or row.kind not in FOLLOW_UPS
    }


def _compared(tests: pd.DataFrame) -> pd.DataFrame:
    """The tests of conditions that are about one effect, without Max, Min and the like."""
    compared = split_tests(tests)[1]
    return compared[(compared["status"] != REPLICATION) & (compared["level"] != ALL_LEVELS)]


def _rows_behind(study: Study, key: str) -> pd.DataFrame:
    """The rows of the test against chance, and those of the conditions' model."""
    results, data = results_of(study), design_of(study)
    parts = [
        rows_behind(sample, key).assign(
            tested="conditions" if conditions else "chance",
            unit="pair" if "partner" in sample.scores.keys else "conversation",
        )
        for conditions in ([], *filter(None, [data.conditions]))
        for sample in samples(results, data, conditions)
        if key in sample.scores.names.index
    ]
    return pd.concat(parts[::-1], ignore_index=True)


def first_tested(study: Study, names: pd.DataFrame) -> int:
    """The position of the first of the "measure:feature" rows that has a test; 0 if none has."""
    tested = study.tests.dropna(subset="p")
    return int(names.index.isin(keys_of(tested)).argmax())


def _of_family(tests: pd.DataFrame, family: str | None) -> pd.DataFrame:
    return rows_of(tests, family=choose("family", family, tests["family"])) if family else tests


def _describe_agreement(matrix: pd.DataFrame, scores: Scores) -> str:
    """The typical correlation within families of measures, and between them."""
    families = scores.names["family"][matrix.index].to_numpy()
    first, second = np.triu_indices(len(matrix), 1)
    pairs = pd.Series(matrix.to_numpy()[first, second])
    kinds = np.where(families[first] == families[second], "one family", "different families")
    medians = pairs.groupby(kinds).median().dropna().sort_index(ascending=False)
    typical = " and ".join(f"{two_places(r)} for measures of {of}" for of, r in medians.items())
    return (
        f"The median correlation is {typical}. Where it is near 0, a conversation that entrains "
        "by one measure need not by another, so there is no single entrainment score."
    )
