"""The Sequences page: the similarity of paired chunks, and how one pair aligns."""

from typing import Any

import numpy as np
import pandas as pd

from entrain_core.figures.lags import act_map
from entrain_core.figures.sequences import Tile, bands_figure, matrix_figure, similarity_boxes
from entrain_core.figures.theme import class_colour, colours
from entrain_core.intonation.classes import Level, feature_curves, level_features
from entrain_core.measures.registry import MEASURES
from entrain_core.measures.sequences.similarity import SIMILARITIES, align
from entrain_core.measures.sequences.trigrams import TRIGRAM_MEASURES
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
from entrain_core.views.scores import in_subset, levels_of, subset_note
from entrain_core.views.sentences import tests_in_words

FAMILIES = ("intonation", "labels")
_LONGEST_DRAWN = 150
_MOST_ACTS = 20


@view(*FAMILIES)
def similarity(
    study: Study,
    *,
    feature: str | None = None,
    measure: str | None = None,
    unit: str = "conversations",
) -> View:
    """Box plots of the five similarities by condition (Reichel & Cole's Figure 6).

    Args:
        feature: "local_contour", "global_contour", "dialogue_act" or the name of a tier.
        measure: The similarity whose tests the sentences report.
        unit: What the boxes hold: "conversations", or all "pairs" as in the paper.

    >>> similarity(study, feature="local_contour", measure="jaccard")
    View(figures=['similarity'], tables=['tests', 'values'])
    """
    family, feature, measure = _choose(study, feature, measure)
    rows = rows_of(study.table("measures", family), feature=feature)
    rows = in_subset(study, rows[rows["measure"].isin(SIMILARITIES)])
    if rows["value"].isna().all():
        return View(lacks=f"No chunks could be paired. {rows['note'].mode().iloc[0]}")
    if pooled := choose("unit", unit, ("conversations", "pairs")) == "pairs":
        pairs = in_subset(study, ranked_pairs(study, feature, SIMILARITIES[0]))
        rows = pd.concat(
            pairs[["conversation"]].assign(
                measure=name, value=pairs[name], baseline=pairs[f"{name}_chance"]
            )
            for name in SIMILARITIES
        )
    if (levels := levels_of(study)) is None:
        levels = pd.Series("All", study.corpus.conversations["conversation"], "category")
    about, tests = MEASURES[measure], rows_of(study.tests, feature=feature)
    caption = f"{about.title}: {about.definition} Chance is the similarity with {about.baseline}."
    return View(
        tests_in_words(rows_of(tests, measure=measure)),
        {"similarity": similarity_boxes(rows, levels, None if pooled else teams_of(study))},
        {"tests": tests, "values": rows},
        captions={"similarity": caption + subset_note(study)},
    )


@view(*FAMILIES)
def aligned_pair(
    study: Study,
    *,
    feature: str | None = None,
    measure: str | None = None,
    conversation: str | None = None,
    rank: int = 1,
) -> View:
    """One pair of chunks, aligned, with its score matrix (Reichel & Cole's Figures 4 and 5).

    Args:
        feature: As in :func:`similarity`.
        measure: The similarity by which the ``pairs`` are ranked.
        conversation: The one whose pairs are ranked. By default, all.
        rank: 1 is the most similar pair.

    >>> aligned_pair(study, feature="local_contour", measure="local_alignment")
    View(figures=['aligned_sequences', 'score_matrix'], tables=['chunks', 'pairs'])
    """
    family, feature, measure = _choose(study, feature, measure)
    pairs = ranked_pairs(study, feature, measure, conversation)
    if pairs.empty:
        return View(
            lacks=f"This {'conversation' if conversation else 'corpus'} has no pairs of chunks."
        )
    pair = pairs.iloc[choose("rank", rank, range(1, len(pairs) + 1)) - 1]
    (earlier, top), (later, bottom) = (
        _chunk(study, family, feature, int(pair[side])) for side in ("earlier", "later")
    )
    tables = {"chunks": pd.DataFrame([earlier, later]), "pairs": pairs}
    if max(len(top), len(bottom)) > _LONGEST_DRAWN:
        sentence = f"Sequences of more than {_LONGEST_DRAWN} labels are measured, but not drawn."
        return View([sentence], tables=tables)
    names = f"{earlier['speaker']}, earlier", f"{later['speaker']}, later"
    # The measure is a share of the shorter sequence, which is therefore the matrix's rows.
    flip = len(bottom) <= len(top)
    x, y = ([tile.label for tile in tiles] for tiles in ((bottom, top) if flip else (top, bottom)))
    alignment = align(x, y, study.settings.sequences)
    runs = [[(j, i) if flip else (i, j) for i, j in run.matches] for run in alignment.runs]
    drawn = {"aligned_sequences": bands_figure(top, bottom, runs, names)}
    if pd.notna(pair["local_alignment"]):
        drawn["score_matrix"] = matrix_figure(alignment, x, y, names[::-1] if flip else names)
    caption = (
        "Each cell holds the score of the run that ends there. A traceback has the colour of its "
        "band above; runs that cover nothing new of the shorter chunk are left out."
    )
    return View([], drawn, tables, captions={"score_matrix": caption})


@view("labels")
def trigram_measures(study: Study, *, feature: str | None = None) -> View:
    """Gravano et al.'s measures of whole conversations on a tier (``feature``), by direction.

    >>> trigram_measures(study, feature="dialogue_act")
    View(figures=[], tables=['directed'])
    """
    tiers = [name for name, family in sequence_features(study).items() if family == "labels"]
    feature, sentences = choose("label tier", feature, tiers), []
    for name in TRIGRAM_MEASURES:
        tests = tests_in_words(rows_of(study.tests, feature=feature, measure=name))
        sentences.append(" ".join([f"{MEASURES[name].title}.", MEASURES[name].definition, *tests]))
    directed = rows_of(study.table("directed", "labels"), feature=feature)
    return View(sentences, tables={"directed": directed})


@view("labels")
def answering_acts(study: Study, *, feature: str | None = None) -> View:
    """Which dialogue act answers which, beside chance. ``feature`` may name a tier of acts.

    >>> answering_acts(study)
    View(figures=['act_pairs'], tables=['act_pairs'])
    """
    if not (features := act_features(study)):
        return View(lacks="These results have no turn with a dialogue act that answers another.")
    pairs = rows_of(study.table("act_pairs", "labels"), feature=choose("tier", feature, features))
    prompts, replies = (pairs.groupby(side)["n"].sum() for side in ("prompt_act", "reply_act"))
    counts = prompts.add(replies, fill_value=0)
    acts = counts.nlargest(_MOST_ACTS).index.tolist()
    # The most exchanges beyond those that chance gives.
    beyond = pairs["n"] * (1 - pairs["chance"] / pairs["share"])
    sentences = [
        f"“{row.prompt_act}” is answered by “{row.reply_act}” in {row.share:.0%} of cases "
        f"({row.n:,} times), where chance gives {row.chance:.0%}."
        for row in pairs.loc[beyond[beyond > 0.5].nlargest(3).index].itertuples()
    ]
    cut = f" The {_MOST_ACTS} commonest acts are drawn." * (len(counts) > _MOST_ACTS)
    caption = (
        "A prompt's last act and its reply's first. Numbers are percentages of each row. Chance is "
        f"the same speakers' replies in any order. This is a description, not a test.{cut}"
        + " It counts all conversations, not only the subset."
        * bool(study.settings.where)
    )
    return View(
        sentences or ["No act answers another more often than chance gives."],
        {"act_pairs": act_map(pairs, acts)},
        {"act_pairs": pairs},
        captions={"act_pairs": caption},
    )


def act_features(study: Study) -> list[str]:
    """The features that are dialogue acts."""
    pairs = study.table("act_pairs", "labels")
    return pairs["feature"].unique().tolist() if len(pairs) else []


def sequence_features(study: Study) -> dict[str, str]:
    """Each feature that has sequences, with its family. Accent contours come first."""
    families: dict[str, str] = {}
    for family in FAMILIES:
        if len(measures := study.table("measures", family)):
            features = measures["feature"].unique().tolist()
            families |= dict.fromkeys(
                features[::-1] if family == "intonation" else features, family
            )
    return families


def default_measure(study: Study, feature: str) -> str:
    """The paper's local alignment, unless most chunks are too short for it."""
    measures = study.table("measures", sequence_features(study)[feature])
    counts = rows_of(measures, feature=feature).groupby("measure")["n"].sum()
    return "local_alignment" if 4 * counts["local_alignment"] > counts["jaccard"] else "jaccard"


def ranked_pairs(
    study: Study, feature: str, measure: str, conversation: str | None = None
) -> pd.DataFrame:
    """From the most similar down.

    Among equals, those with a chance level come first, then longer chunks, then lower chance.
    """
    pairs = cached(_rank, study, feature, measure)
    if not conversation:
        return pairs
    return rows_of(pairs, conversation=choose_conversation(study, conversation))


def _rank(study: Study, feature: str, measure: str) -> pd.DataFrame:
    pairs = rows_of(study.table("pairs", sequence_features(study)[feature]), feature=feature)
    shorter = pairs[["earlier_length", "later_length"]].min(axis=1)
    chance = pairs[f"{measure}_chance"]
    return pairs.take(np.lexsort((chance, -shorter, chance.isna(), -pairs[measure])))


def _choose(study: Study, feature: str | None, measure: str | None) -> tuple[str, str, str]:
    families = sequence_features(study)
    feature = choose("feature", feature, families)
    measure = choose("similarity", measure or default_measure(study, feature), SIMILARITIES)
    return families[feature], feature, measure


def _chunk(
    study: Study, family: str, feature: str, utterance: int
) -> tuple[dict[str, Any], list[Tile]]:
    """A chunk's row and its tiles. A chunk of dialogue acts is the turn from ``utterance`` on."""
    utterances = study.corpus.utterances
    columns = ["conversation", "speaker", "start", "end", "text", "dialogue_act"]
    row = {"utterance": utterance, **utterances.loc[utterance, columns]}
    if family == "intonation" and feature in ("global_contour", "local_contour"):
        return row, _contour_tiles(
            study, "global" if feature == "global_contour" else "local", utterance
        )
    labels, palette = cached(_labels, study, feature)
    own = labels[labels["utterance"] == utterance]
    parts, is_turn = utterances.take(own["within"]), own["within"].nunique() > 1
    tiles = [
        Tile(label, palette[label], text if is_turn else "")
        for label, text in zip(own["label"], parts["text"], strict=True)
    ]
    row |= {"text": " ".join(parts["text"][~parts.index.duplicated()]), "end": parts["end"].max()}
    return row | ({"dialogue_act": None} if is_turn else {}), tiles


def _contour_tiles(study: Study, level: Level, utterance: int) -> list[Tile]:
    contours = study.contours
    own = contours.iloc[slice(*np.searchsorted(contours["utterance"], [utterance, utterance + 1]))]
    own = own[(own["level"] == level) & own["contour_class"].notna()]
    curves = feature_curves(level, level_features(own, level))
    return [
        Tile(
            f"{row.contour_class} {row.class_name}",
            class_colour(level, row.contour_class),
            row.text,
            curve,
        )
        for row, curve in zip(own.itertuples(), curves, strict=True)
    ]


def _labels(study: Study, feature: str) -> tuple[pd.DataFrame, dict[str, str]]:
    labels = rows_of(study.table("labels", sequence_features(study)[feature]), feature=feature)
    return labels, colours(labels["label"].unique())
