"""The Convergence page: team difference over time, and who follows whom."""

import numpy as np
import pandas as pd

from entrain_core.corpus.model import conversation_part
from entrain_core.figures import convergence as figures
from entrain_core.measures.convergence.curves import VARIABLES, interval_numbers
from entrain_core.measures.families import CUSTOM
from entrain_core.measures.registry import is_feature
from entrain_core.stats.inference import critical_t
from entrain_core.study.folder import Study
from entrain_core.views.base import (
    View,
    cached,
    choose,
    choose_conversation,
    commonest_notes,
    rows_of,
    teams_of,
    view,
)
from entrain_core.views.scores import in_subset, levels_of, subset_note
from entrain_core.views.sentences import describe_slope, number, tests_in_words
from entrain_core.views.style_model import model_note
from entrain_core.wording import counted

FAMILIES = ("lexical", "style", "acoustic", "timing", "features", "custom")
_SLOPE = "convergence_slope"
_MOST_DRAWN_PAIRS = 40


@view(*FAMILIES)
def team_curves(study: Study, *, feature: str | None = None) -> View:
    """All teams' difference in a ``feature`` over time, with the tests of its slope.

    >>> team_curves(study, feature="pitch_mean")
    View(figures=['all_curves'], tables=['tests', 'curves'])
    """
    feature, family = _choose_feature(study, feature)
    measures = in_subset(study, study.table("measures", family))
    slopes = rows_of(measures, measure=_SLOPE, feature=feature)
    tests = rows_of(study.tests, measure=_SLOPE, feature=feature)
    if sentences := tests_in_words(tests):
        sentences[0] = f"Fall in team difference per interval. {sentences[0]}"
    curves = in_subset(study, rows_of(study.table("curves", family), feature=feature))
    tables = {"tests": tests, "curves": curves}
    notes = commonest_notes(slopes["note"], "conversation")
    if family == "style":
        notes.append(model_note(study))
    if curves["team_difference"].isna().all():
        return View(sentences, {}, tables, notes=notes)
    if feature.startswith("function_words") and (own := study.settings.lexical.dictionary):
        notes.append(f"The categories of words are those of {own.name}.")
    limit = f" (up to {figures.MOST_LINES})" if len(slopes) > figures.MOST_LINES else ""
    caption = (
        "Lower is more alike. Thick lines are means over teams, with 95% intervals; dotted "
        f"lines are chance. Thin lines are conversations{limit}.{_gaps_note(curves)}"
        f"{subset_note(study)}"
    )
    drawn = figures.all_teams(_without_unit(curves, family), teams_of(study), levels_of(study))
    return View(
        sentences, {"all_curves": drawn}, tables, captions={"all_curves": caption}, notes=notes
    )


@view(*FAMILIES)
def conversation_curves(
    study: Study,
    *,
    conversation: str | None = None,
    feature: str | None = None,
    interval: int | None = None,
) -> View:
    """One ``conversation``'s team difference in a ``feature``, and its convergence variables.

    ``interval``, from 1, is shaded in the curves.

    >>> list(conversation_curves(study, feature="pitch_mean").figures)
    ['team_difference', 'speaker_scores', 'changes']
    """
    conversation = choose_conversation(study, conversation)
    feature, family = _choose_feature(study, feature)
    curve, scores, measures = (
        rows_of(study.table(name, family), conversation=conversation, feature=feature)
        for name in ("curves", "speaker_scores", "measures")
    )
    variables = measures.set_index("measure").loc[list(VARIABLES)]
    sentences, known = [describe_slope(variables.loc[_SLOPE])], curve["team_difference"].count()
    tables = {"variables": variables, "curve": curve, "scores": scores}
    if known < 2:
        return View(sentences, {}, tables)
    speakers = rows_of(study.corpus.speakers, conversation=conversation)["speaker"]
    curve = _without_unit(curve, family)
    drawn = {
        "team_difference": figures.team_difference(curve, interval),
        "speaker_scores": figures.speaker_scores(scores, curve, speakers, interval),
        "changes": figures.change_map(curve),
    }
    sparse = "Many intervals have only one speaker. For short talks, set fewer in Settings."
    notes = [sparse] if known <= len(curve) / 2 else []
    return View(sentences, drawn, tables, notes=notes + [model_note(study)] * (family == "style"))


@view(*FAMILIES)
def followers(
    study: Study,
    *,
    measure: str | None = None,
    feature: str | None = None,
    conversation: str | None = None,
) -> View:
    """Who follows whom on a ``measure`` of a ``feature``: in a ``conversation``, and by role.

    >>> followers(study, measure="turn_alignment", feature="unigrams")
    View(figures=['who_follows_whom'], tables=['followers', 'followers_by_role'])
    """
    if (rows := cached(follower_rows, study)).empty:
        return View(
            lacks="No measure of direction could be computed: they need turns that answer others."
        )
    about = study.definitions[choose("directed measure", measure, rows["measure"].unique())]
    rows = rows_of(rows, measure=about.name)
    rows = rows_of(rows, feature=choose("feature", feature, rows["feature"].unique()))
    rows = rows.assign(excess=rows["value"] - rows["baseline"])
    pairs = rows_of(rows, conversation=choose_conversation(study, conversation))
    pairs = pairs.sort_values("excess", ascending=False, kind="stable")
    drawn = {}
    if len(pairs):
        drawn["who_follows_whom"] = figures.who_follows_whom(
            pairs.head(_MOST_DRAWN_PAIRS), about.title
        )
    return View(
        [_describe_followers(pairs)],
        drawn,
        {"followers": pairs, "followers_by_role": _by_role(study, rows)},
        notes=[f"{about.definition} Higher means following more. Chance: {about.baseline}."],
    )


def follower_rows(study: Study) -> pd.DataFrame:
    """Call it through ``cached``, since the rows are joined to their metadata."""
    return study.followers


def curve_features(study: Study) -> dict[str, str]:
    """The family of each feature that has curves. Those with the most to draw come first."""
    found = [
        (-drawn, feature, family)
        for family in FAMILIES
        if family != CUSTOM and study.has_results(family)
        for feature, drawn in cached(_drawn_lines, study, family).items()
    ]
    return {feature: family for _, feature, family in sorted(found, key=lambda row: row[0])}


def interval_utterances(study: Study, conversation: str, interval: int) -> list[int]:
    """The numbers of the utterances that start in an interval."""
    rows = conversation_part(study.corpus, conversation).utterances
    inside = interval_numbers(rows, study.settings.convergence.intervals) == interval
    return list(rows.index[inside].tolist())


def _choose_feature(study: Study, feature: str | None) -> tuple[str, str]:
    families = curve_features(study)
    feature = choose("feature", feature, families)
    return feature, families[feature]


def _without_unit(curves: pd.DataFrame, family: str) -> pd.DataFrame:
    """A user's column may have the name of one of Entrain's features, but another unit."""
    is_namesake = family == "features" and is_feature(curves["feature"].iloc[0])
    return curves.assign(feature=curves["feature"] + " (given)") if is_namesake else curves


def _drawn_lines(study: Study, family: str) -> dict[str, int]:
    """For each feature, 1 if it has any curve, and 2 if it has a chance level too."""
    if (curves := study.table("curves", family)).empty:
        return {}
    counts = curves.groupby("feature", sort=False)[["team_difference", "chance"]].count()
    return (counts > 0).sum(axis="columns").to_dict()


def _gaps_note(curves: pd.DataFrame) -> str:
    """After a space, why the lines may not have the tested slopes; empty if no curve has a gap."""
    intervals = curves.groupby("conversation")["team_difference"].count()
    gapped = intervals.between(1, curves["interval"].max() - 1).sum()
    if not gapped:
        return ""
    return (
        f" Curves with gaps: {gapped:,} of {(intervals > 0).sum():,}. The lines therefore join "
        "means of different teams, and may slope otherwise than the test says: it takes each "
        "slope within one conversation."
    )


def _describe_followers(pairs: pd.DataFrame) -> str:
    if pairs.empty:
        return "This conversation has too few exchanges for this measure."
    if (top := pairs.iloc[0])["excess"] > 0:
        return (
            f"Furthest above chance in this conversation, {top['speaker']} follows "
            f"{top['follows']}: {number(top['value'])} where chance gives "
            f"{number(top['baseline'])} (n = {top['n']:,}). This is a description, not a test."
        )
    if not (compared := pairs["excess"].count()):
        return "This conversation has too few other turns to give a chance level."
    return f"Of the {counted(compared, 'direction')} with a chance level here, none is above it."


def _by_role(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    """For each two roles: means over teams, and the 95% CI of the excess over chance."""
    roles = study.corpus.speakers.set_index(["conversation", "speaker"])["role"]
    rows = in_subset(study, rows).dropna(subset="baseline")
    sides = {
        side: roles.reindex(pd.MultiIndex.from_frame(rows[["conversation", side]])).array
        for side in ("speaker", "follows")
    }
    rows = rows.assign(**sides, team=rows["conversation"].map(teams_of(study)))
    by_team = rows.groupby([*sides, "team"])[["value", "baseline", "excess"]].mean()
    means = by_team.groupby(list(sides))
    table, n = means.mean(), means.size()
    half_width = means["excess"].sem() * critical_t(np.maximum(n - 1, 1))
    limits = {"ci_low": table["excess"] - half_width, "ci_high": table["excess"] + half_width}
    return table.assign(**limits, n=n)[n > 1].reset_index()
