"""What Overview and the report open on: the design, and the findings of the primary measures."""

import re

import pandas as pd

from entrain_core.figures import overview as figures
from entrain_core.measures.registry import title
from entrain_core.stats.comparisons import DYADIC, FOLLOW_UPS, samples, split_tests
from entrain_core.stats.design import describe_subset
from entrain_core.stats.options import ALPHA
from entrain_core.stats.primary import PRIMARY, question_of
from entrain_core.stats.rechecks import LOWERED
from entrain_core.stats.variables import keys_of
from entrain_core.study.folder import Study
from entrain_core.views import publication
from entrain_core.views.base import View, choose, rows_of, view
from entrain_core.views.overview import forest
from entrain_core.views.scores import design_of, results_of
from entrain_core.views.sentences import (
    FILLED,
    FILLED_BY_LEVEL,
    comparisons_in_words,
    describe_test,
    findings_of,
    link_in_words,
    number,
    p_phrase,
    summarize_tests,
    verdict,
)
from entrain_core.wording import counted, listed

_NEEDS_UPDATE = "These results have no primary measures. Update the study to get them."
_NO_PRIMARY = "None of the primary measures could be computed. Name others in the design."


@view()
def summary(study: Study) -> View:
    """The findings that hold, in a few sentences, with notes on whom they hold for.

    >>> summary(study).sentences[0]
    'Partners entrain beyond chance in ...'
    """
    notes = scope_of(study)
    if study.decided:
        from entrain_core.study.reviewing import review_extent

        notes.append(review_extent(study).sentence)
    chance, compared = (_primary(study, each) for each in split_tests(study.tests))
    if not (chance["smallest_p"] < ALPHA).any():
        return View([summarize_tests(study.tests)], notes=notes)
    sentences = [_against_chance(chance)]
    if "role" not in study.settings.conditions and len(roles := study.table("tests_by_role")):
        roles = _primary(study, split_tests(roles)[1])
        sentences.append(_between(roles) if len(findings_of(roles)) else "")
    parts = compared.groupby(["contrast", compared["kind"] == "trend"], sort=False)
    sentences += [_between(own) for _, own in parts]
    if len(study.regression):
        sentences += _with_outcomes(_primary(study, study.regression))
    return View(list(filter(None, sentences)), notes=notes)


@view()
def finding(study: Study, *, measure: str | None = None) -> View:
    """A primary ``measure``, as "measure:feature", against chance, and who follows whom in it.

    >>> finding(study, measure="turn_alignment:unigrams")
    View(figures=['finding_turn_alignment_unigrams'], tables=['tests', 'values'])
    """
    if not (keys := primary_keys(study)):
        return View(lacks=_NO_PRIMARY if "status" in study.tests else _NEEDS_UPDATE)
    key = choose("primary measure", measure, keys)
    chance, compared = (_rows(each, key) for each in split_tests(study.tests))
    test = chance.iloc[0]
    sentences = [describe_test(test)]
    if test.measure == "coordination" and test.value < 0 < test.effect:
        sentences[0] += (
            " Coordination is negative, and yet above chance. Long turns tend to draw short "
            "replies, which have fewer function words. That lowers the value and its chance level "
            "alike, so only their difference shows adaptation."
        )
    for other in _rows(study.table("surrogate_tests"), key).dropna(subset="p").itertuples():
        sentences[0] += (
            f" Surrogate partners give {number(other.baseline)} ({p_phrase(other.p)} against "
            "them), a comparison that also credits what partners share throughout."
        )
    roles = _rows(study.table("tests_by_role"), key)
    levels, between = split_tests(roles) if len(roles) else (chance[:0], chance[:0])
    if len(levels):
        each = [f"{row.level} {number(row.effect)}" for row in levels.itertuples()]
        details = comparisons_in_words(between[between["kind"] != "rest"], named=False)
        if "role" in study.settings.conditions:  # The numbers stand with the other conditions.
            details = [
                f"{verdict(row)}." for row in rows_of(compared, contrast="role")[:1].itertuples()
            ]
        sentences.append(f"Who follows whom, beyond chance: {listed(each)}. {' '.join(details)}")

    values = _values(study, key, list(levels["level"]))
    tests = pd.concat([chance, levels], ignore_index=True)
    name = f"finding_{key.replace(':', '_')}"
    caption = (
        f"Points are conversations. Diamonds are means over {test.team_kind}s, with 95% intervals."
    )
    drawn = {name: figures.beyond_chance(values, tests)} if len(values) else {}
    tables = {"tests": pd.concat([tests, between], ignore_index=True), "values": values}
    return View(sentences, drawn, tables, captions={name: caption})


@view()
def condition_findings(study: Study, *, contrast: str | None = None) -> View:
    """The primary measures under one ``contrast``: a condition, or "a:b" for an interaction.

    >>> condition_findings(study)
    View(figures=['findings_by_condition'], tables=['tests'])
    """
    if not (known := primary_contrasts(study)):
        return View(lacks="The study has no condition that a primary measure is tested under.")
    contrast = choose("contrast", contrast, known)
    tests = rows_of(split_tests(study.tests)[1], status=PRIMARY, contrast=contrast)
    sentences = [
        f"{heading(str(key))}. {' '.join(comparisons_in_words(own, named=False))}"
        for key, own in tests.groupby(keys_of(tests), sort=False)
    ]
    leads = tests[~tests["kind"].isin(FOLLOW_UPS)].drop_duplicates(
        ["measure", "feature"], keep="last"
    )
    levels = rows_of(study.table("tests_by_condition"), condition=contrast)
    name, drawn = f"findings_by_{contrast.replace(':', '_')}", {}
    caption = f"Bars are 95% intervals. {FILLED}"
    if len(levels) and levels["level"].nunique() <= figures.MOST_LEVELS:
        drawn[name] = forest(leads, levels, grouped=False)
        caption = (
            f"Each level of {contrast} against chance. Verdicts compare them. Bars are 95% "
            f"intervals. {FILLED_BY_LEVEL}"
        )
    elif leads["effect"].notna().any():
        drawn[name] = forest(leads, grouped=False)
    if held := tests["covariates"].iloc[0]:
        caption += f" The tests hold constant: {held}."
    return View(sentences, drawn, {"tests": tests}, captions={name: caption})


@view()
def primary_tests(study: Study) -> View:
    """The primary measures' tests as one table.

    >>> primary_tests(study)
    View(figures=[], tables=['primary_tests'])
    """
    if not primary_keys(study):
        return View(lacks=_NO_PRIMARY if "status" in study.tests else _NEEDS_UPDATE)
    tests = rows_of(study.tests, status=PRIMARY)
    caption = f"The primary measures. {publication.tests_note(tests, study.settings.statistics)}"
    return View.of_table("primary_tests", tests, publication.printed_tests(tests), caption)


def primary_keys(study: Study) -> list[str]:
    """The study's primary measures, in the order of their questions or as they were named."""
    return list(keys_of(rows_of(split_tests(study.tests)[0], status=PRIMARY)))


def primary_contrasts(study: Study) -> list[str]:
    return list(rows_of(split_tests(study.tests)[1], status=PRIMARY)["contrast"].unique())


def heading(key: str) -> str:
    """A primary measure's name, after its question if it has one."""
    name, question = title(*key.split(":", 1)), question_of(key)
    return f"{question} ({name})" if question else name


def scope_of(study: Study) -> list[str]:
    """Which data the results rest on, and whom they generalize to."""
    settings, notes = study.settings, []
    if subset := describe_subset(settings.design):
        notes.append(f"The results are for the subset {subset}.")
    if hosts := design_of(study).hosts:
        these = "this one speaker" if len(hosts) == 1 else f"these {len(hosts)} speakers"
        notes.append(
            f"{listed(hosts)} talked with one partner after another. The results generalize to "
            f"other partners of {these}, and not to other speakers in that part."
        )
        notes += [
            f"Each of them has one level of {name}, so its effect can't be told apart from other "
            "differences between them."
            for name in design_of(study).conditions_of_hosts
        ]
    if (study.tests["method"] == DYADIC).any():
        people = counted(study.corpus.speakers["person"].nunique(), "speaker")
        notes.append(
            f"Some of the {people} came back with other partners. The errors allow for that, so "
            "the results generalize to other people like them."
        )
    lost = set(settings.primary) - set(primary_keys(study))
    if lost and "status" in study.tests and not study.live.awaited:
        notes.append(f"Named as primary, but not measured: {listed(sorted(lost))}.")
    return notes


def _rows(tests: pd.DataFrame, key: str) -> pd.DataFrame:
    return tests[keys_of(tests) == key] if len(tests) else tests.reindex(columns=["p"])


def _values(study: Study, key: str, roles: list[str]) -> pd.DataFrame:
    """Value minus chance in each conversation: of all its speakers, and of each role."""
    results, data = results_of(study), design_of(study)
    scores = next(s.scores for s in samples(results, data, ()) if key in s.scores.names.index)
    parts = [scores.keys.assign(level="", excess=scores.excess[key].array)]
    if roles and results.directed:
        scores = results.directed.part(data.is_selected(results.directed.keys), [key])
        role = data.condition("role").at(scores.keys).astype("str")
        parts.append(scores.keys.assign(level=role, excess=scores.excess[key].array))
    means = pd.concat(parts).groupby(["level", "conversation"], sort=False)["excess"].mean()
    measure, feature = key.split(":", 1)
    return means.dropna().reset_index().assign(measure=measure, feature=feature)


def _primary(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    """The primary rows. A ``topic`` is the question, if no other primary measure answers it too."""
    asked, rows = list(map(question_of, primary_keys(study))), rows_of(rows, status=PRIMARY)

    def topic(key: str) -> str:
        is_alone = (question := question_of(key)) and asked.count(question) == 1
        return question.lower() if is_alone else f"“{title(*key.split(':', 1))}”"

    return rows.assign(topic=list(map(topic, keys_of(rows))))


def _topics(rows: pd.DataFrame, last: str = "and") -> str:
    return listed(rows["topic"].unique(), last)


def _not_robust(rows: pd.DataFrame) -> str:
    failed = rows[rows["p_adjusted"] < ALPHA].drop(findings_of(rows).index)
    return f" A significant result for {_topics(failed)} fails a recheck." if len(failed) else ""


def _against_chance(tests: pd.DataFrame) -> str:
    tests = tests[tests["smallest_p"] < ALPHA]
    verdicts = pd.Series([verdict(row) for row in tests.itertuples()], tests.index)
    is_lowered = tests["recheck"] == LOWERED
    groups = {
        "Partners entrain beyond chance in {}.": verdicts.str.startswith("More"),
        "They are less alike than chance in {}.": verdicts.str.startswith("Less entrainment"),
        "They converge less than chance in {}.": verdicts.str.startswith("Less convergence"),
        "There is no clear entrainment in {}.": (tests["p_adjusted"] >= ALPHA) | is_lowered,
    }
    sentences = [
        text.format(_topics(tests[rows], "or" if " no " in text else "and"))
        for text, rows in groups.items()
        if rows.any()
    ]
    return re.sub(
        "^They", "Partners", " ".join(sentences) + _not_robust(tests[~is_lowered])
    ).strip()


def _between(tests: pd.DataFrame) -> str:
    """One contrast. Follow-up tests speak only for a measure whose omnibus test is a finding."""
    name = tests["contrast"].iloc[0]
    is_interaction = tests["kind"].iloc[0] == "interaction"
    what = "trend" if tests["kind"].iloc[0] == "trend" else "difference"
    leads = tests[~tests["kind"].isin(FOLLOW_UPS) & (tests["smallest_p"] < ALPHA)]
    subject = "The interaction of {} and {}".format(*name.split(":", 1)) if is_interaction else name
    if leads.empty:
        why = next(filter(None, tests["note"]), "")
        return f"{subject if is_interaction else f'The {what} by {name}'} can't be tested. {why}"
    found = findings_of(leads)
    if found.empty:
        lead = subject if is_interaction else f"By {name}, there"
        verb = "is not clear in" if is_interaction else f"is no clear {what} in"
        return f"{lead} {verb} {_topics(leads, 'or')}.{_not_robust(leads)}"
    rest = findings_of(rows_of(tests, kind="rest"))
    rest = rest[keys_of(rest).isin(keys_of(found))]
    found = pd.concat([found[~keys_of(found).isin(keys_of(rest))], rest])
    verdicts = pd.Series([verdict(row) for row in found.itertuples()], found.index)
    sentences = [f"{text} in {_topics(own)}." for text, own in found.groupby(verdicts, sort=False)]
    others = leads[~keys_of(leads).isin(keys_of(found)) & (leads["p_adjusted"] >= ALPHA)]
    unclear = f" There is no clear {what} in {_topics(others, 'or')}." if len(others) else ""
    lead = "" if is_interaction else f"By {name}: "
    return f"{lead}{' '.join(sentences)}{unclear}{_not_robust(leads)}"


def _with_outcomes(rows: pd.DataFrame) -> list[str]:
    """A sentence for each outcome, but one for all of which the same can be said."""
    alike: dict[str, list[pd.DataFrame]] = {}
    for _, own in rows.groupby("outcome", sort=False):
        alike.setdefault(_with_outcome(own, ""), []).append(own)
    return [
        _with_outcome(parts[0], listed([own["outcome"].iloc[0] for own in parts], "or"))
        for parts in alike.values()
    ]


def _with_outcome(rows: pd.DataFrame, outcome: str) -> str:
    tested = rows.dropna(subset="p")
    if tested.empty:
        return f"No primary measure could be related to {outcome}. {rows['note'].iloc[0]}"
    if (found := findings_of(tested)).empty:
        links = f"No primary measure is clearly linked with {outcome} (tested: {_topics(tested)})"
    else:
        links = ". ".join(map(link_in_words, found.itertuples()))
    return f"{links}. Held constant: {rows['covariates'].iloc[0]}.{_not_robust(tested)}"
