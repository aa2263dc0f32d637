"""What to review first, the reviewer's filters, and random samples for the machine's error rate."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from entrain_core.review.decisions import CONTOUR_LEVELS, LEVEL_NAMES, Span, overlap
from entrain_core.review.reviewer import Reviewer
from entrain_core.review.sampling import MIN_SAMPLE, in_random_order, wilson_interval
from entrain_core.review.verdicts import Item
from entrain_core.speech.alignment import LOW_CONFIDENCE

_POOR_FIT = {"local": 1.5, "global": 3.0}  # semitones; a phrase's line ignores its accents
_LITTLE_VOICING = 0.4
_NARROW_MARGIN = 0.15

KINDS = {
    "Contours and words": ("global", "local", "word"),
    "Accents": ("local",),
    "Phrases": ("global",),
    "Doubtful words": ("word",),
    "Utterances": ("utterance",),
}
TO_DO, BY_OTHERS, ANY = "not yet judged by me", "judged only by others", "any"
_PLACE = ["utterance", "level", "start", "end"]


def doubts(items: pd.DataFrame) -> pd.DataFrame:
    """Each reason for doubt, as a weight that reaches 1 where it deserves a look."""
    qualities = ["octave_jumps", "fit_error", "share_voiced", "class_margin", "confidence"]
    has = items.reindex(columns=qualities).astype("float64")
    weights = {
        "octave jump": 2 * has["octave_jumps"].clip(upper=2),
        "poor fit": (has["fit_error"] / items["level"].map(_POOR_FIT).astype(float)).clip(upper=3),
        "little voicing": (1 - has["share_voiced"]) / (1 - _LITTLE_VOICING),
        "between two classes": (1 - has["class_margin"]) / (1 - _NARROW_MARGIN),
        "doubtful word times": (1 - has["confidence"]) / (1 - LOW_CONFIDENCE),
    }
    return pd.DataFrame(weights).fillna(0)


def by_doubt(items: pd.DataFrame) -> pd.DataFrame:
    """The items by their worst doubt, with further doubts breaking ties."""
    weights = doubts(items).to_numpy()
    doubt = weights.max(axis=1, initial=0) + weights.sum(axis=1) / 10
    return items.take(np.argsort(-doubt, kind="stable"))


class ErrorRate(NamedTuple):
    """How many of a random sample's reviewed items the machine got wrong."""

    wrong: int
    reviewed: int

    @property
    def sentence(self) -> str:
        if self.reviewed < MIN_SAMPLE:
            return (
                f"For an error rate, review the first {MIN_SAMPLE} or more of these in a "
                f"random sample. So far: {self.reviewed}."
            )
        low, high = wilson_interval(self.wrong, self.reviewed)
        return (
            f"Of the first {self.reviewed:,} items of the random sample, {self.wrong:,} needed a "
            f"correction: an error rate of {self.wrong / self.reviewed:.0%} "
            f"(95% interval {low:.0%} to {high:.0%})."
        )


@dataclass(frozen=True)
class Filters:
    """``status`` is one of the three above, or an item's. ``sample`` is a number of items.

    With the name of an ``inventory``, the queue holds what teaches it most, unfiltered.
    """

    levels: tuple[str, ...] = CONTOUR_LEVELS
    conversation: str | None = None
    speaker: str | None = None
    act: str | None = None
    contour_class: tuple[str, int] | None = None
    status: str = TO_DO
    sample: int | None = None
    inventory: str | None = None

    @property
    def is_narrowed(self) -> bool:
        return any((self.conversation, self.speaker, self.act, self.contour_class))


def kinds_in(reviewer: Reviewer) -> list[str]:
    """The entries of ``KINDS`` that the study has items of."""
    has_contours = len(reviewer.annotation.segments) > 0
    has_words = len(_doubtful_words(reviewer)) > 0
    return [
        name
        for name, levels in KINDS.items()
        if {"word": has_words, "utterance": True}.get(levels[0], has_contours)
    ]


def queued(reviewer: Reviewer, filters: Filters) -> pd.DataFrame:
    """The items in the order in which to review them.

    A random sample is drawn from the machine's annotation, so that corrections can't bias it.
    """
    if filters.sample:
        rows = _drawn(reviewer, filters).head(filters.sample)
    else:
        segments = reviewer.annotation.table(reviewer.decided) if _has_contours(filters) else None
        rows = by_doubt(_matching(reviewer, filters, segments, reviewer.corpus.utterances))
    if filters.status == ANY:
        return rows
    kept = pd.Series(filters.status in (TO_DO, "open"), rows.index)
    touched = rows[rows["utterance"].isin(list(reviewer.decided.by_utterance))]
    for row, number, level, start, end in touched[_PLACE].itertuples():
        item = reviewer.find(number, level, Span(start, end))
        kept[row] = item is not None and _has_status(item, filters.status, reviewer.name)
    return rows[kept]


def error_rate(reviewer: Reviewer, filters: Filters) -> ErrorRate:
    """Over the random order up to its first item that nobody reviewed.

    Reviewed items further down don't count: most were picked for being doubtful.
    """
    wrong = reviewed = 0
    for number, level, start, end in _drawn(reviewer, filters)[_PLACE].itertuples(index=False):
        statuses = {
            item.status
            for item in reviewer.look(number).items
            if item.level == level
            and (level == "utterance" or overlap(item.span, Span(start, end)) > 0)
        }
        if statuses == {"open"}:
            break
        reviewed += 1
        wrong += statuses != {"accepted"}
    return ErrorRate(wrong, reviewed)


def _has_status(item: Item, status: str, reviewer: str) -> bool:
    if status not in (TO_DO, BY_OTHERS):
        return item.status == status
    is_due = not (item.vote_of(reviewer) or item.settlement)
    return is_due and (status == TO_DO or bool(item.votes))


def _has_contours(filters: Filters) -> bool:
    return any(level in CONTOUR_LEVELS for level in filters.levels)


def _drawn(reviewer: Reviewer, filters: Filters) -> pd.DataFrame:
    segments = reviewer.annotation.segments if _has_contours(filters) else None
    rows = _matching(reviewer, filters, segments, reviewer.imported.utterances)
    return in_random_order(rows, reviewer.seed)


def _matching(
    reviewer: Reviewer, filters: Filters, segments: pd.DataFrame | None, utterances: pd.DataFrame
) -> pd.DataFrame:
    parts = []
    if segments is not None:
        was_reviewed = segments.get("status", "open") != "open"
        parts.append(segments[segments["c0"].notna() | was_reviewed])
    if "word" in filters.levels:
        parts.append(_doubtful_words(reviewer).assign(level="word"))
    if "utterance" in filters.levels:
        whole = utterances[["conversation", "speaker", "start", "end"]]
        parts.append(whole.assign(utterance=utterances.index, level="utterance"))
    rows = pd.concat(parts, ignore_index=True)
    kept = rows["level"].isin(filters.levels).to_numpy()
    chosen = {"conversation": filters.conversation, "speaker": filters.speaker}
    for column, value in (chosen | {"dialogue_act": filters.act}).items():
        if value is not None:
            kept = kept & (utterances[column] == value).to_numpy()[rows["utterance"]]
    if filters.contour_class and segments is not None:
        level, number = filters.contour_class
        kept = kept & ((rows["level"] == level) & rows["contour_class"].isin([number])).to_numpy()
    return rows[kept]


def _doubtful_words(reviewer: Reviewer) -> pd.DataFrame:
    words = reviewer.imported.words
    if "confidence" not in words:
        return words.iloc[:0]
    return words[words["confidence"] < LOW_CONFIDENCE]


def disagreements(reviewer: Reviewer) -> pd.DataFrame:
    """The contours on which reviewers differ and that nobody has settled."""
    rows = [
        {
            "Contour": LEVEL_NAMES[item.level].title(),
            "Conversation": utterance.conversation,
            "Speaker": utterance.speaker,
            "Start": item.span.start,
            "Words": item.span.text,
            "Machine": reviewer.label_name(item.level, item.machine),
            "Verdicts": "; ".join(
                f"{vote.decision.reviewer}: {reviewer.label_name(item.level, vote.label)}"
                for vote in item.votes
            ),
        }
        for item in reviewer.touched()
        if item.status == "disputed"
        for utterance in [reviewer.corrected(item.utterance)]
    ]
    return pd.DataFrame(rows)
