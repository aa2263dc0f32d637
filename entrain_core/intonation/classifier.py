"""Learning an inventory of labels from examples: features of contours, and a classifier."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from entrain_core.intonation.classes import Level, embed
from entrain_core.intonation.stylization import COEFFICIENTS

FEATURE_COUNT = 16
MAX_EXAMPLES = 3000
_PENALTY, _GAMMA = 10.0, 0.05
_FOLDS = 5
# A line that changes by d has the root mean square d / sqrt(12) about its mean.
_SLOPE_SCALE = np.sqrt(12)


def context_features(contours: pd.DataFrame, level: Level) -> np.ndarray:
    """A row for each contour of a level. In ``contours`` each phrase precedes its accent groups.

    Only a contour's own utterance is used: nothing of the partner, who could otherwise be
    predicted into the labels. The scales are fixed, so examples carry over to another corpus.
    """
    is_phrase = (contours["level"] == "global").to_numpy()
    phrase_of = (is_phrase.cumsum() - 1)[~is_phrase]
    phrases, groups = contours[is_phrase], contours[~is_phrase]
    cubics = groups[COEFFICIENTS].to_numpy(float)
    if level == "global":
        columns = _phrase_columns(phrases, pd.DataFrame(embed("local", cubics), phrase_of))
    else:
        columns = _accent_columns(groups, cubics, phrases.iloc[phrase_of], phrase_of)
    own = phrases if level == "global" else groups
    columns += [np.log(own["end"] - own["start"]), own["share_voiced"], own["fit_error"]]
    features = np.nan_to_num(np.column_stack(columns).astype(float))
    # All are in semitones, or vary about as much. arcsinh compresses real speech's long tails.
    # They are rounded, since some columns are stored at single precision.
    return np.arcsinh(features).round(3)


def _accent_columns(
    groups: pd.DataFrame, cubics: np.ndarray, phrases: pd.DataFrame, phrase_of: np.ndarray
) -> list[Any]:
    """The cubic; the register under it; its place in the phrase; its neighbours' nearest ends."""
    start, end, centre = (groups[name].to_numpy() for name in ("start", "end", "centre"))
    length = (phrases["end"] - phrases["start"]).to_numpy()
    share = (end - start) / length
    place = ((start + end) / 2 - phrases["start"].to_numpy()) / length
    tilt = (phrases["midline_c1"] - phrases["c1"]).to_numpy()
    height = (phrases["midline_c0"] - phrases["c0"]).to_numpy() + tilt * place
    before = pd.Series(cubics.sum(axis=1)).groupby(phrase_of).shift(1)
    after = pd.Series(cubics @ [1, -1, 1, -1]).groupby(phrase_of).shift(-1)
    return [
        embed("local", cubics),
        phrases["c1"].to_numpy() * share / _SLOPE_SCALE,
        tilt * share / _SLOPE_SCALE,
        height,
        before.isna(),
        after.isna(),
        before.isna() & after.isna(),
        before / 3,
        after / 3,
        (centre - start) / (end - start),
    ]


def _phrase_columns(phrases: pd.DataFrame, accents: pd.DataFrame) -> list[Any]:
    """The three lines; the last accent's cubic; the number of accents; its place."""
    rows, utterance = np.arange(len(phrases)), phrases["utterance"]
    by_phrase = accents.groupby(level=0)
    return [
        phrases[["c0", "midline_c0", "topline_c0"]] / _SLOPE_SCALE,
        phrases[["c1", "midline_c1", "topline_c1"]] / _SLOPE_SCALE,
        by_phrase.last().reindex(rows) / 2,
        np.log1p(by_phrase.size().reindex(rows)),
        utterance != utterance.shift(1),
        utterance != utterance.shift(-1),
    ]


class Examples(NamedTuple):
    """Rows of features, the number of each one's label, and how much it counts."""

    features: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples(*(part[rows] for part in self))

    def join(self, other: "Examples") -> "Examples":
        return Examples(*map(np.concatenate, zip(self, other, strict=True)))

    def thinned(self, count: int) -> "Examples":
        """About ``count`` at most, whatever their order was. Rare labels keep their rows."""
        order = np.lexsort((*self.features.T[::-1], self.labels))
        groups = [order[self.labels[order] == label] for label in np.unique(self.labels)]
        share = min(count / max(len(order), 1), 1)
        kept = [evenly(rows, max(round(share * len(rows)), count // 50)) for rows in groups]
        return self.take(np.concatenate([order[:0], *kept]))


def evenly(rows: np.ndarray, count: int) -> np.ndarray:
    """At most ``count`` of the rows, at equal steps."""
    count = min(count, len(rows))
    return rows[((np.arange(count) + 0.5) * len(rows) / max(count, 1)).astype(int)]


def predict(examples: Examples, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's label, and its margin over the next best. There must be two labels to learn.

    Each label has a support vector machine with an RBF kernel against the rest.
    """
    from sklearn.svm import SVC

    examples = examples.thinned(MAX_EXAMPLES)
    known = np.unique(examples.labels)
    scores = np.array(
        [
            SVC(C=_PENALTY, gamma=_GAMMA)
            .fit(examples.features, examples.labels == label, examples.weights)
            .decision_function(features)
            for label in known
        ]
    )
    second, best = np.sort(scores, axis=0)[-2:]
    return known[scores.argmax(axis=0)], best - second


def can_learn(examples: Examples) -> bool:
    return len(np.unique(examples.labels)) > 1


def cross_predict(
    prior: Examples,
    examples: Examples,
    speakers: np.ndarray,
    tested: np.ndarray,
    tested_speakers: np.ndarray,
) -> np.ndarray:
    """The label of each ``tested`` row of features, learned from other speakers' examples alone.

    The speakers, numbered from 0, are dealt into five folds. ``prior`` is learned in each. The
    label is -1 where that leaves nothing to learn from.
    """
    predicted = np.full(len(tested), -1)
    for fold in np.unique(tested_speakers % _FOLDS):
        training = prior.join(examples.take(speakers % _FOLDS != fold))
        rows = tested_speakers % _FOLDS == fold
        if can_learn(training):
            predicted[rows] = predict(training, tested[rows])[0]
    return predicted
