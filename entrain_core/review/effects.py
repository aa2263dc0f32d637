"""What a review log changes: the corpus, style categories, and the contours."""

from collections.abc import Sequence
from functools import lru_cache

import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.digest import digest
from entrain_core.review.anchoring import ActiveDecisions, Anchors
from entrain_core.review.corrections import corrected_utterances, with_corrections
from entrain_core.review.decisions import VERDICTS, Decision, effective, overlap
from entrain_core.review.resegmentation import resegmented

LOG = "reviews.sqlite"
STYLE_COLUMN = "style_category"

anchors_of = lru_cache(4)(Anchors)


def active_decisions(
    source: Corpus, imported: Corpus, log: tuple[Decision, ...]
) -> ActiveDecisions:
    """A log anchored in ``imported``, which is the ``source`` after splits and merges.

    It is the same object for as long as the corpus and the log are the same.
    """
    known, key = _anchored(imported), (len(log), log[-1].id if log else "")
    if (found := known.get(key)) is None:
        if len(known) > 3:
            known.clear()
        splits = effective(each for each in log if each.action in ("resegment", "undo"))
        lapsed = resegmented(source, tuple(splits)).lapsed
        found = known[key] = ActiveDecisions(anchors_of(imported), log, lapsed)
    return found


@lru_cache(4)
def _anchored(imported: Corpus) -> dict[tuple[int, str], ActiveDecisions]:
    """The cache of a corpus's anchored logs, by their length and last id."""
    return {}


@lru_cache(4)
def corrected_corpus(decided: ActiveDecisions) -> Corpus:
    """The same object until a correction changes it, so that caches keyed by it stay valid."""
    anchored = (each for decisions in decided.by_utterance.values() for each in decisions)
    return _corrected(decided.anchors, tuple(each for each in anchored if each.changes_corpus))


@lru_cache(4)
def _corrected(anchors: Anchors, corrections: tuple[Decision, ...]) -> Corpus:
    changed = corrected_utterances(ActiveDecisions(anchors, corrections))
    return with_corrections(anchors.corpus, anchors, changed) if changed else anchors.corpus


def with_styles(utterances: pd.DataFrame, decided: ActiveDecisions) -> pd.DataFrame:
    """Reviewers' style categories, over any that the corpus came with."""
    styled = [each for each in _corrections(decided) if each.style]
    if not styled:
        return utterances
    given = pd.Series({each.number: each.style for each in styled}, dtype="str")
    given = given.reindex(utterances.index)
    if STYLE_COLUMN in utterances:
        given = given.fillna(utterances[STYLE_COLUMN].astype("str"))
    return utterances.assign(**{STYLE_COLUMN: given})


_corrections = lru_cache(4)(corrected_utterances)


def basis(before: str, decisions: Sequence[Decision]) -> str:
    """A fingerprint of all that decides the machine's classes in an utterance.

    ``before`` names the stored intonation before review, and ``decisions`` are the utterance's.
    """
    return digest(before, *(each.id for each in decisions if each.refits))


def contour_decisions(decided: ActiveDecisions, before: str) -> list[Decision]:
    """The decisions that change the intonation family's results. ``before`` is as in ``basis``."""
    found = [*decided.renames, *(each for each in decided.effective if each.definition)]
    # Such an inventory also learns from the verdicts that only confirm the machine.
    learns_verdicts = any(each.classes for each in decided.inventories.values())
    for _, decisions in sorted(decided.by_utterance.items()):
        found += (e for e in decisions if e.refits or e.changes_corpus)
        verdicts = [each for each in decisions if each.action in VERDICTS and each.is_of_contour]
        found += verdicts if learns_verdicts else _beyond_confirming(verdicts, decisions, before)
        found += (e for e in decisions if e.action == "label" and decided.inventories)
    return found


def _beyond_confirming(
    verdicts: list[Decision], decisions: Sequence[Decision], before: str
) -> list[Decision]:
    """An utterance's verdicts, but for those that only confirm the machine and go unopposed."""
    now = basis(before, decisions) if verdicts else ""
    differing = [each for each in verdicts if each.basis != now]
    return [
        each
        for each in verdicts
        if each.basis != now
        or any(o.level == each.level and overlap(o.span, each.span) > 0 for o in differing)
    ]
