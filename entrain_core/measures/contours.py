"""How alike partners' contours are: by their classes, by reviewers' labels, and as curves."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.intonation.classes import (
    LEVELS,
    Classes,
    ClassSet,
    embed,
    level_features,
)
from entrain_core.intonation.stylization import NO_WORD_CLASSES
from entrain_core.measures.baselines.surrogates import generator
from entrain_core.measures.sequences.analysis import chunks_by_conversation
from entrain_core.measures.sequences.radius import radius_by_act
from entrain_core.review.inventories import Learner, feature_name
from entrain_core.tables import Tables

# ``sequence_tables`` for one corpus and its settings.
Compare = Callable[..., Tables]


def compare_contours(
    corpus: Corpus,
    contours: pd.DataFrame,
    classes: Classes,
    notes: pd.DataFrame,
    compare: Compare,
    seed: int,
) -> Iterator[Tables]:
    """The tables ``measures``, ``pairs`` and ``radius``, for both levels."""
    for level in LEVELS:
        feature, found = f"{level}_contour", classes.of(level)
        own = contours[contours["level"] == level]
        why = "No two speakers have contours."
        if level == "local" and (notes["note"] == NO_WORD_CLASSES).any():
            why = NO_WORD_CLASSES
        points = embed(level, level_features(own, level))
        custom = (
            "contour_similarity",
            lambda x, y, at=points: contour_similarity(at[[*x]], at[[*y]]),
        )
        numbered = own[["utterance"]].assign(label=np.arange(len(own)))
        unclassed = compare(feature, numbered, why_unlabelled=why, custom=custom)["measures"]

        labels = own[["utterance"]].assign(label=own["contour_class"]).dropna()
        if found is None and why != NO_WORD_CLASSES:
            why = "The corpus has too few contours to find classes."
        elif found and len(found.names) == 1:
            why, labels = "All contours fall in one class. Lower the cluster radius.", labels[:0]
        chunks = chunks_by_conversation(corpus, labels, by_act=True)
        radius = radius_by_act(feature, chunks, generator(seed, "radius", feature))
        yield compare(feature, labels, why_unlabelled=why) | {"radius": radius}
        yield {"measures": unclassed}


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


def compare_at(setting: str, classes: ClassSet, contours: pd.DataFrame, compare: Compare) -> Tables:
    """The table ``variants``. Reviewers' fixes and exclusions hold there; their classes can't."""
    own = contours[contours["level"] == classes.level]
    nearest = classes.distances(level_features(own, classes.level)).argmin(axis=1)
    measures = compare(f"{classes.level}_contour", own[["utterance"]].assign(label=nearest))[
        "measures"
    ]
    return {"variants": measures.drop(columns="note").assign(setting=setting)}


def compare_labels(learner: Learner, compare: Compare) -> Tables:
    """An inventory's ``measures`` and ``pairs``, its ``labels``, and its row of ``inventories``."""
    feature = feature_name(learner.inventory.name)
    columns = ["conversation", "speaker", "utterance", "start", "end", "text", "label", "source"]
    labels, why = learner.labelled[columns], "No two speakers have contours."
    if labels["label"].hasnans:
        labels, why = labels[:0], "The inventory needs examples of at least two labels."
    return compare(feature, labels.drop(columns="end"), why_unlabelled=why) | {
        "labels": labels.assign(feature=feature, within=labels["utterance"]),
        "inventories": pd.DataFrame([learner.summary()]),
    }
