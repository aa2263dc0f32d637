"""How alike partners' contours are: by their classes, by reviewers' labels, and as curves."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.intonation.classes import LEVELS, Classes, ClassSet, embed, level_features
from entrain_core.intonation.stylization import NO_WORD_CLASSES
from entrain_core.measures.baselines.surrogates import generator
from entrain_core.measures.options import SequenceSettings
from entrain_core.measures.sequences.analysis import chunks_by_conversation, sequence_tables
from entrain_core.measures.sequences.radius import radius_by_act
from entrain_core.measures.sequences.similarity import Labels
from entrain_core.review.inventories import Learner, feature_name
from entrain_core.tables import Mapper, Tables

_NO_CONTOURS = "No two speakers have contours."


class Comparison(NamedTuple):
    """What every comparison of one corpus's chunks reads, besides their labels."""

    corpus: Corpus
    settings: SequenceSettings
    conditions: pd.Series | None

    @classmethod
    def of(cls, corpus: Corpus, settings: SequenceSettings, conditions: pd.Series | None) -> Self:
        """Without text, words and recordings, which each task would otherwise carry."""
        unread = dict.fromkeys(("words", "labels", "recordings"), pd.DataFrame())
        utterances = corpus.utterances.drop(columns=["text", "spoken"])
        return cls(replace(corpus, utterances=utterances, **unread), settings, conditions)


def compare_contours(
    comparison: Comparison,
    contours: pd.DataFrame,
    classes: Classes,
    notes: pd.DataFrame,
    seed: int,
    run: Mapper,
) -> Iterator[Tables]:
    """The tables ``measures``, ``pairs``, ``recurrence_lags`` and ``radius``, for both levels."""
    by_class, by_curve = [], []
    for level in LEVELS:
        feature, found = f"{level}_contour", classes.of(level)
        own = contours[contours["level"] == level]
        lacks_words = level == "local" and (notes["note"] == NO_WORD_CLASSES).any()
        why = NO_WORD_CLASSES if lacks_words else _NO_CONTOURS
        points = embed(level, level_features(own, level))
        by_curve.append((comparison, feature, own["utterance"].to_numpy(), points, why))

        labels = own[["utterance"]].assign(label=own["contour_class"]).dropna()
        if found is None and not lacks_words:
            why = "The corpus has too few contours to find classes."
        elif found and len(found.names) == 1:
            why, labels = "All contours fall in one class. Lower the cluster radius.", labels[:0]
        by_class.append((comparison, feature, labels, why, seed))
    classed = run("Comparing class sequences", compare_classes, by_class)
    unclassed = run("Comparing contours", compare_curves, by_curve)
    for both in zip(classed, unclassed, strict=True):
        yield from both


def compare_variants(
    comparison: Comparison,
    contours: pd.DataFrame,
    variants: list[tuple[str, ClassSet]],
    run: Mapper,
) -> Iterator[Tables]:
    """The table ``variants``. Reviewers' fixes and exclusions hold there; their classes can't."""
    tasks = []
    for _, classes in variants:
        own = contours[contours["level"] == classes.level]
        nearest = classes.distances(level_features(own, classes.level)).argmin(axis=1)
        labels = own[["utterance"]].assign(label=nearest)
        tasks.append((comparison, f"{classes.level}_contour", labels, _NO_CONTOURS))
    compared = run("Comparing at other numbers of classes", compare_sequences, tasks)
    for (setting, _), tables in zip(variants, compared, strict=True):
        yield {"variants": tables["measures"].drop(columns="note").assign(setting=setting)}


def compare_labels(comparison: Comparison, learners: list[Learner], run: Mapper) -> list[Tables]:
    """Each inventory's ``measures``, ``pairs`` and ``labels``, and its row of ``inventories``."""
    columns = ["conversation", "speaker", "utterance", "start", "end", "text", "label", "source"]
    tables, tasks = [], []
    for learner in learners:
        feature = feature_name(learner.inventory.name)
        labels, why = learner.labelled[columns], _NO_CONTOURS
        if labels["label"].hasnans:
            labels, why = labels[:0], "The inventory needs examples of at least two labels."
        tasks.append((comparison, feature, labels[["utterance", "label"]], why))
        tables.append({"labels": labels.assign(feature=feature, within=labels["utterance"])})
        tables.append({"inventories": pd.DataFrame([learner.summary()])})
    return [*tables, *run("Comparing label sequences", compare_sequences, tasks)] if tasks else []


def compare_sequences(
    comparison: Comparison, feature: str, labels: pd.DataFrame, why_unlabelled: str
) -> Tables:
    corpus, settings, conditions = comparison
    return sequence_tables(
        corpus, feature, labels, settings, conditions, why_unlabelled=why_unlabelled
    )


def compare_classes(
    comparison: Comparison, feature: str, labels: pd.DataFrame, why_unlabelled: str, seed: int
) -> Tables:
    """The same tables, and the information ``radius`` within and across dialogue acts."""
    chunks = chunks_by_conversation(comparison.corpus, labels, by_act=True)
    radius = radius_by_act(feature, chunks, generator(seed, "radius", feature))
    return compare_sequences(comparison, feature, labels, why_unlabelled) | {"radius": radius}


def compare_curves(
    comparison: Comparison, feature: str, utterances: np.ndarray, points: np.ndarray, why: str
) -> Tables:
    """The rows of ``measures`` for :func:`contour_similarity`. Each contour is its own label."""

    def similarity(x: Labels, y: Labels) -> float:
        return contour_similarity(points[[*x]], points[[*y]])

    corpus, settings, conditions = comparison
    labels = pd.DataFrame({"utterance": utterances, "label": np.arange(len(points))})
    custom = "contour_similarity", similarity
    return sequence_tables(
        corpus, feature, labels, settings, conditions, why_unlabelled=why, custom=custom
    )


def contour_similarity(x: np.ndarray, y: np.ndarray) -> float:
    """Of two chunks' contours, as rows of :func:`embed`. With x the shorter, of length n, it is

        max over offsets o of  (1 / n) sum_i 1 / (1 + |x[i] - y[i + o]|).

    Distances are in semitones, so two contours 1 semitone apart score 0.5. No contour can weigh
    more than another, however wrong its F0.
    """
    x, y = sorted((x, y), key=len)
    rows = np.arange(len(y) - len(x) + 1)[:, np.newaxis] + np.arange(len(x))
    distances = np.sqrt(np.square(y[rows] - x).sum(axis=2))
    return float((1 / (1 + distances)).sum(axis=1).max()) / len(x)
