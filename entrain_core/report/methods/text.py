"""The methods as a whole, with the paragraphs on corpus and statistics."""

from collections.abc import Iterator
from itertools import starmap
from typing import NamedTuple

import pandas as pd

from entrain_core.corpus.checks import automatic_notice, summary, synthetic_notice
from entrain_core.measures.registry import LOWERED_BY, title
from entrain_core.report.methods import intonation, measures
from entrain_core.report.methods.references import (
    CR2,
    DYADIC_ROBUST,
    Reference,
    cite,
    cited_in,
    measured,
    short,
    software,
)
from entrain_core.stats.comparisons import DYADIC, FOLLOW_UPS, ROBUST, split_tests
from entrain_core.stats.inference import METHOD_TITLES
from entrain_core.stats.options import ALPHA, POWER, SMALL_DF
from entrain_core.stats.primary import PRIMARY
from entrain_core.stats.stepwise import P_TO_ENTER, P_TO_REMOVE
from entrain_core.stats.variables import keys_of
from entrain_core.study.folder import Study
from entrain_core.study.reviewing import review_extent
from entrain_core.views.findings import primary_keys, scope_of
from entrain_core.views.scores import design_of
from entrain_core.wording import counted, listed

_DESIGNS = {"paired": "within teams", "between": "between teams", "mixed": "in a mixed design"}


def material(study: Study) -> Iterator[str]:
    corpus, settings = study.corpus, study.settings
    yield f"The corpus has {corpus_size(study)}"
    data = design_of(study)
    shared = "that have the same speakers" if data.members is not None else "that share a speaker"
    yield (
        f"A {data.team_kind} is the conversations that are marked as one team's, or {shared}"
        f"{f', other than {listed(data.hosts)}' if data.hosts else ''}."
    )
    yield synthetic_notice(study.corpus)
    yield automatic_notice(corpus)
    # Only an aligner or a recognizer gives a word a confidence.
    if "confidence" in corpus.words and (count := corpus.words["confidence"].count()):
        yield f"The times of {count:,} of {len(corpus.words):,} words were found automatically."
    yield review_notice(study)
    if settings.language:
        yield f"The language was given as “{settings.language}”."
    version = study.index.versions.get("entrain-core", "")
    yield f"The analysis was made with Entrain {version}, with the seed {settings.seed}."


def corpus_size(study: Study) -> str:
    return summary(study.corpus).replace(" team", f" {design_of(study).team_kind}", 1)


def review_notice(study: Study) -> str:
    return review_extent(study).sentence or "No annotation was reviewed in Entrain."


def tests(study: Study) -> Iterator[str]:
    used, tested = study.settings.statistics, study.tests.dropna(subset="p")
    if tested.empty:
        yield "No measure could be tested."
        return
    chance, compared = split_tests(tested)
    team = tested["team_kind"].iloc[0]
    yield (
        f"The unit of analysis was the {team}, and its score the mean over its conversations of "
        "value minus chance."
    )
    yield from scope_of(study)
    if len(chance):
        yield f"Scores were compared with zero by {_methods(chance)}."
    if (tested["unit"] == "pair").any():
        yield (
            "Conditions and subsets of speakers or pairs were tested on directed results, which "
            "say how far one speaker adapts to one partner."
        )
    is_modelled = compared["method"].isin([ROBUST, DYADIC])
    if len(exact := compared[~is_modelled]):
        designs = _kinds(exact["design"].replace(_DESIGNS))
        levels = f"Levels of “{exact['contrast'].iloc[0]}”"
        yield f"{levels} were compared {designs}, by {_methods(exact)}."
        if is_modelled.any():
            primary = exact.loc[exact["status"] == PRIMARY, ["measure", "feature"]].to_numpy()
            names = listed(dict.fromkeys(starmap(title, primary))) or "no primary measure"
            yield (
                f"That applies to {len(exact):,} of the {len(compared):,} comparisons, including "
                f"those of {names}. The others came from a model."
            )
    if is_modelled.any():
        yield from _model(study, compared[is_modelled], team)
    if (tested["method"] == DYADIC).any():
        yield (
            f"Errors allowed for any correlation between {team}s that share a person "
            f"{cite(DYADIC_ROBUST)}, with a correction for bias, and with no more degrees of "
            "freedom than the effective number of people."
        )
    if tested["method"].str.startswith("permutation").any():
        yield f"Tests that were not exact drew {used.permutations:,} permutations."
    yield f"Tests were two-sided, and the {1 - ALPHA:.0%} intervals invert the unadjusted tests."
    yield (
        f"The effect size d is the effect over the standard deviation of the {team}s' scores, or "
        "of the conversations' scores, within the conditions' levels."
    )


def _model(study: Study, tested: pd.DataFrame, team: str) -> Iterator[str]:
    settings, kinds = study.settings, set(tested["kind"])
    terms = [f"“{name}”" for name in settings.conditions]
    terms += ["their two-way interactions"] * ("interaction" in kinds)
    terms += [f"the covariate “{name}”" for name in settings.covariates]
    yield (
        f"The {team}s' means in each combination of levels were fitted by a linear model of "
        f"{listed(terms)}, with errors clustered by {team} and Satterthwaite's degrees of freedom "
        f"{cite(CR2)}."
    )
    if len(settings.conditions) > 1:
        yield "A condition's effect is its unweighted mean over the other conditions' levels."
    if "omnibus" in kinds:
        yield "Omnibus tests used the approximate Hotelling test of the same source."
    for condition in design_of(study).conditions:
        if condition.steps is not None:
            order = listed(condition.levels)
            yield f"“{condition.name}” was also tested as a linear trend over {order}."


def findings(study: Study) -> Iterator[str]:
    settings = study.settings
    if study.tests["p"].isna().all():
        return
    if names := [title(*key.split(":", 1)) for key in primary_keys(study)]:
        chosen = (
            "named in the design" if settings.primary else "Entrain's defaults, fixed in advance"
        )
        yield f"The primary measures were {chosen}: {listed(names)}."
    yield (
        f"Significance was judged at {ALPHA:g} after the "
        f"{METHOD_TITLES[settings.statistics.adjustment]} adjustment, which was made for each "
        "contrast and outcome among the primary measures, and apart among the exploratory ones."
    )
    if study.tests["kind"].isin(FOLLOW_UPS).any():
        yield (
            "Comparisons that follow up an omnibus test were adjusted apart from it, and were "
            "refitted as follows only for the primary measures."
        )
    yield (
        "Each significant result was refitted on ranks, without the most influential 1% of the "
        "teams (at least one, or two of 20 or more), and at neighbouring settings: without the "
        "tenth of values that rest on the fewest observations, for convergence with one "
        "interval more and fewer, and for contours with one class more and fewer. It counted as a "
        f"finding only if it kept its sign and a one-sided p below {ALPHA:g} each time."
    )
    if (keys_of(study.tests).isin(LOWERED_BY) & study.tests["p"].notna()).any():
        yield (
            "Repeated word pairs lower the syntactic score, which leaves them out. So it did not "
            "count as a finding below chance, or where word-pair alignment differed the other way."
        )
    yield f"A null result is given with the effect that the test would find with {POWER:.0%} power."


def _methods(tested: pd.DataFrame) -> str:
    return _kinds(tested["method"] + " tests")


def _kinds(column: pd.Series) -> str:
    """Each kind that occurs, with its count if there are several."""
    counts = column.value_counts()
    if len(counts) == 1:
        return str(counts.index[0])
    return listed(f"{kind} ({counted(count, 'comparison')})" for kind, count in counts.items())


def regression(study: Study) -> Iterator[str]:
    used, table = study.settings.statistics, study.regression
    if table.empty or (fitted := table.dropna(subset="p")).empty:
        return
    team = fitted["team_kind"].iloc[0]
    yield (
        f"Outcomes ({listed(fitted['outcome'].unique())}) were regressed on each measure's "
        f"{'value minus chance' if used.beyond_chance else 'value'} in turn, standardized, with "
        f"errors clustered by {team} {cite(CR2)} and R² cross-validated over {team}s."
    )
    if (fitted["source"] != "conversation").any():
        yield (
            "For a speaker's outcome, their own adaptation and their partners' adaptation to them "
            "entered one model, each with its chance level."
        )
    if (fitted["df"] < SMALL_DF).any():
        yield f"Under {SMALL_DF} degrees of freedom, an error was at least half the classical one."
    if len(binary := fitted.loc[fitted["event"] != "", "outcome"].unique()):
        yield f"Models of {listed(binary)} were logistic."
    yield f"Held constant: {'; '.join(fitted['covariates'].unique())}."
    yield (
        "Words entered as a logarithm, and with 30 or more teams also as a count. The raw "
        "association holds nothing constant."
    )
    yield (
        "Since chance levels are estimates, holding them constant can leave part of their effect. "
        f"Each link with p < {ALPHA:g} was therefore fitted again on value minus chance, and the "
        "larger of its two p-values entered the adjustment, or 1 if the sign changed."
    )
    if not study.table("stepwise").empty:
        yield (
            f"In stepwise models, convergence variables entered at p < {P_TO_ENTER:g} and left at "
            f"p > {P_TO_REMOVE:g}. The models' p-values came from repeating the whole selection "
            "on outcomes permuted among teams."
        )


_TOPICS = (
    material,
    intonation.contours,
    intonation.sequences,
    measures.style,
    measures.words,
    measures.voices,
    measures.numbers,
    measures.own_measures,
    measures.exchanges,
    measures.convergence,
    tests,
    regression,
    findings,
)


class Methods(NamedTuple):
    """Plain text, a row for each measure that has a value, and the works that both cite."""

    paragraphs: list[str]
    definitions: pd.DataFrame
    references: list[Reference]


def methods_of(study: Study) -> Methods:
    paragraphs = [text for topic in _TOPICS if (text := " ".join(filter(None, topic(study))))]
    registry = study.definitions
    entries = [registry[name] for name in measured(study)["measure"].unique()]
    definitions = pd.DataFrame(
        [(each.title, each.definition, each.baseline, short(each.citation)) for each in entries],
        columns=["Measure", "Definition", "Chance", "Source"],
    )
    references = cited_in(
        " ".join([*paragraphs, *definitions["Source"]]),
        software(study.index.versions.get("entrain-core", "")),
        *{Reference(each.citation, each.reference) for each in entries if each.reference},
    )
    return Methods(paragraphs, definitions, references)
