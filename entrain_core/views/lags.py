"""Views over lag: how a score decays, on Convergence, and cross-recurrence, on Sequences."""

import numpy as np
import pandas as pd

from entrain_core.corpus.model import conversation_part
from entrain_core.corpus.words import tokenize
from entrain_core.figures import lags as figures
from entrain_core.figures.theme import colours
from entrain_core.measures.registry import MEASURES, feature_title, title
from entrain_core.measures.sequences.recurrence import RECURRENCE_MEASURES
from entrain_core.stats.inference import critical_t
from entrain_core.study.exchanges import pooled_lags
from entrain_core.study.folder import Study
from entrain_core.views.base import (
    View,
    cached,
    choose,
    choose_conversation,
    rows_of,
    teams_of,
    view,
)
from entrain_core.views.convergence import FAMILIES
from entrain_core.views.scores import in_subset, levels_of, subset_note
from entrain_core.views.sentences import number, tests_in_words

RECURRENCE_FAMILIES = ("intonation", "labels", "lexical")
_EVERYONE, _ALL = "All speakers", "All conversations"
_NOT_STORED = (
    "These results have no {}. That takes turns that answer others, and results of this version of "
    "Entrain: if they are outdated, update them."
)
_MOST_ROLES, _MOST_PANELS = 6, 4
# A lag with a smaller share of the pairs at the commonest lag is too noisy to draw.
_MIN_SHARE = 0.02
_MOST_PLOTTED_ITEMS, _MOST_POINTS = 1000, 15_000


@view(*FAMILIES)
def decay(
    study: Study, *, measure: str | None = None, feature: str | None = None, source: str = "partner"
) -> View:
    """A turn-level score against lag, with both chance levels, by role and condition.

    Args:
        measure: Such as "turn_alignment" or "turn_synchrony".
        feature: Such as "unigrams" or "pitch_mean".
        source: Whose earlier turns a reply is compared with: "partner" or "self".

    >>> decay(study, measure="turn_alignment", feature="unigrams")
    View(figures=['decay'], tables=['means', 'lags'])
    """
    if not (scores := lag_scores(study)):
        return View(lacks=_NOT_STORED.format("lags"))
    measure = choose("measure with lags", measure, dict.fromkeys(name for name, _ in scores))
    feature = choose("feature", feature, [each for name, each in scores if name == measure])
    source = choose("source", source, ("partner", "self"))
    rows = rows_of(study.table("speaker_lags"), measure=measure, feature=feature, source=source)
    if (rows := in_subset(study, rows)).empty:
        return View(lacks="No reply has such an earlier turn.")
    means, name = _means_by_role(study, rows), title(measure, feature)
    levels = {"baseline": "Chance: nearby turns", "surrogate": "Chance: surrogate partners"}
    drawn = figures.over_lags(means, colours(means["role"]), levels, ("Lag (turns)", name))
    whose = "the partner's" if source == "partner" else "the speaker's own"
    caption = (
        f"Each reply against {whose} turn that many turns before it, by the role of who replies. "
        "Lines are means over teams, with 95% intervals. Nearby turns share the topic of the "
        f"moment; surrogate partners are from other teams.{subset_note(study)}"
    )
    overall = _team_means(rows.assign(team=rows["conversation"].map(teams_of(study))), [])
    return View(
        _describe_decay(overall, whose),
        {"decay": drawn},
        {"means": means, "lags": pooled_lags(rows)},
        captions={"decay": caption},
        notes=[f"{study.definitions[measure].definition} The intervals are not adjusted."],
    )


@view(*RECURRENCE_FAMILIES)
def cross_recurrence(study: Study, *, feature: str | None = None) -> View:
    """Cross-recurrence in a ``feature`` against chance, and its rate by lag.

    >>> cross_recurrence(study, feature="unigrams")
    View(figures=['recurrence_profile'], tables=['tests', 'means'])
    """
    if not (features := recurrence_features(study)):
        return View(lacks=_NOT_STORED.format("cross-recurrence"))
    feature = choose("feature", feature, features)
    tests, sentences = rows_of(study.tests, feature=feature), []
    for name in RECURRENCE_MEASURES:
        about, words = MEASURES[name], tests_in_words(rows_of(tests, measure=name))[:1]
        sentences.append(" ".join([f"{about.title}.", about.definition, *words]))
    rows = rows_of(study.table("recurrence_lags", features[feature]), feature=feature)
    if (rows := in_subset(study, rows)).empty:
        return View(sentences, lacks="No conversation of the subset has this.")
    means = _means_by_role(study, rows.assign(surrogate=np.nan)).drop(columns="surrogate")
    titles = f"Lag ({feature_title(feature)})", "Recurrence rate"
    levels = {"baseline": "Chance: any order"}
    caption = (
        "How often an item equals the partner's that many items earlier in the conversation, by "
        "the role of who comes later. Lines are means over teams, with 95% intervals."
        f"{subset_note(study)}"
    )
    return View(
        sentences,
        {"recurrence_profile": figures.over_lags(means, colours(means["role"]), levels, titles)},
        {"tests": tests[tests["measure"].isin(RECURRENCE_MEASURES)] if len(tests) else tests}
        | {"means": means},
        captions={"recurrence_profile": caption},
    )


@view(*RECURRENCE_FAMILIES)
def recurrence_plot(
    study: Study,
    *,
    feature: str | None = None,
    conversation: str | None = None,
    first: str | None = None,
    second: str | None = None,
) -> View:
    """The cross-recurrence plot of a ``feature`` for two speakers of a ``conversation``.

    By default, ``first`` and ``second`` are those who say the most.

    >>> recurrence_plot(study, feature="local_contour")
    View(figures=['recurrence_plot'], tables=['items'])
    """
    if not (features := recurrence_features(study)):
        return View(lacks=_NOT_STORED.format("cross-recurrence"))
    feature = choose("feature", feature, features)
    items = _items(study, features[feature], feature, choose_conversation(study, conversation))
    speakers = items["speaker"].value_counts().index.tolist()
    if len(speakers) < 2:
        return View(lacks="Fewer than two speakers have this in this conversation.")
    known = rows_of(study.corpus.speakers, conversation=items["conversation"].iloc[0])["speaker"]
    speakers += [name for name in known if name not in speakers]
    first = choose("speaker", first, speakers)
    second = choose("other speaker", second, [name for name in speakers if name != first])
    said = items.set_index("utterance")
    a, b = (said["item"][said["speaker"] == name].rename(name) for name in (first, second))
    rate = (a.value_counts() * b.value_counts()).sum() / max(len(a) * len(b), 1)
    most = min(_MOST_PLOTTED_ITEMS, int(np.sqrt(_MOST_POINTS / max(rate, 1e-9))))
    cut = f" Each speaker's first {most:,} items are drawn." * (max(len(a), len(b)) > most)
    caption = f"A point marks two equal items, and a diagonal line a run that both have.{cut}"
    return View(
        [f"The recurrence rate is {number(rate)}, over {len(a):,} and {len(b):,} items."],
        {"recurrence_plot": figures.recurrence_plot(a.head(most), b.head(most))},
        {"items": items},
        captions={"recurrence_plot": caption},
    )


def lag_scores(study: Study) -> list[tuple[str, str]]:
    """Each measure and feature that has lags, with those of words first."""
    return cached(_lag_scores, study)


def recurrence_features(study: Study) -> dict[str, str]:
    """The family of each feature that has cross-recurrence."""
    tables = {family: study.table("recurrence_lags", family) for family in RECURRENCE_FAMILIES}
    return {
        feature: family
        for family, table in tables.items()
        if len(table)
        for feature in table["feature"].unique()
    }


def _lag_scores(study: Study) -> list[tuple[str, str]]:
    if (rows := study.table("speaker_lags")).empty:
        return []
    scores = rows[["measure", "feature"]].drop_duplicates()
    return list(zip(scores["measure"], scores["feature"], strict=True))


def _items(study: Study, family: str, feature: str, conversation: str) -> pd.DataFrame:
    """A conversation's items in order, with their speakers."""
    utterances = conversation_part(study.corpus, conversation).utterances
    if family == "lexical":
        tokens = tokenize(utterances["spoken"])
        words = np.array(tokens.vocabulary, dtype=object)[tokens.word]
        items = pd.Series(words, utterances.index[tokens.text], dtype="str")
    elif family == "labels" or feature not in ("global_contour", "local_contour"):
        items = rows_of(study.table("labels", family), feature=feature).set_index("within")["label"]
    else:
        contours = rows_of(study.contours, level=feature.removesuffix("_contour"))
        contours = contours.dropna(subset="contour_class").set_index("utterance")
        items = contours["contour_class"].astype("str") + " " + contours["class_name"]
    table = items.to_frame("item").join(utterances[["conversation", "speaker"]], how="inner")
    return table.dropna().rename_axis("utterance").reset_index()


def _means_by_role(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    """:func:`_team_means` by condition and role. Too many of either are pooled."""
    keys = ["conversation", "speaker"]
    role = rows.join(study.corpus.speakers.set_index(keys)["role"], on=keys)["role"]
    levels = levels_of(study)
    if levels is not None and 0 < levels.nunique() <= _MOST_PANELS:
        named = levels.astype("category").cat.rename_categories(
            lambda each: f"{levels.name}: {each}"
        )
        rows = rows.assign(condition=named.reindex(rows["conversation"]).array)
    else:
        rows = rows.assign(condition=_ALL)
    rows = rows.assign(
        team=rows["conversation"].map(teams_of(study)),
        role=role.fillna("No role") if 0 < role.nunique() <= _MOST_ROLES else _EVERYONE,
    )
    return _team_means(rows, ["condition", "role"])


def _team_means(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """By lag: the teams' mean levels, and the 95% half-widths of the value and of its excesses."""
    n, keys = rows["n"], [*by, "lag"]
    gaps = rows[["baseline", "surrogate"]].rsub(rows["value"], axis=0).assign(value=rows["value"])
    groups = [rows[name] for name in (*keys, "team")]
    weights = gaps.notna().mul(n, axis=0).groupby(groups).sum()
    sums = gaps.astype(float).mul(n, axis=0).groupby(groups).sum()
    teams = (sums / weights.where(weights > 0)).groupby(keys)
    mean = teams.mean()
    half_width = teams.sem() * critical_t(np.maximum(teams.count() - 1, 1))
    table = pd.DataFrame(
        {
            "value": mean["value"],
            "ci_low": mean["value"] - half_width["value"],
            "ci_high": mean["value"] + half_width["value"],
            "baseline": mean["value"] - mean["baseline"],
            "surrogate": mean["value"] - mean["surrogate"],
            "excess_ci_low": mean["baseline"] - half_width["baseline"],
            "n": weights["value"].groupby(keys).sum(),
            "teams": teams.size(),
        }
    )
    most = table["n"].groupby(by).transform("max") if by else table["n"].max()
    return table[table["n"] >= _MIN_SHARE * most].reset_index()


def _describe_decay(means: pd.DataFrame, whose: str) -> list[str]:
    first, last = means.iloc[0], means.iloc[-1]
    levels = [
        f"{name} give {number(first[column])}"
        for column, name in (("baseline", "nearby turns"), ("surrogate", "surrogate partners"))
        if pd.notna(first[column])
    ]
    sentence = (
        f"Against {whose} turn at lag {first['lag']:.0f}, replies score {number(first['value'])}"
    )
    sentence += f", where {' and '.join(levels)}" if levels else ""
    sentences = [f"{sentence} (n = {first['n']:,.0f})."]
    if len(means) > 1:
        sentences[0] += f" At lag {last['lag']:.0f} they score {number(last['value'])}."
    if pd.isna(first["excess_ci_low"]):
        return sentences
    if run := int((means["excess_ci_low"] > 0).cummin().sum()):
        lag = means["lag"].iloc[run - 1]
        extent = f"at every lag up to {lag}" if run > 1 else f"at lag {lag}"
        if run == 1 and means["excess_ci_low"].iloc[1:2].count():
            extent += ", and not at the next"
        return [*sentences, f"The score is clearly above nearby turns {extent}."]
    return [*sentences, "Even at the first lag, the score is not clearly above nearby turns."]
