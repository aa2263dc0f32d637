"""Applying decisions to the automatic annotation, which itself never changes.

A decision affects only its own utterance. So the Review page can apply it at once, and an analysis
gets the same result by applying the decisions of each utterance that has any.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.intonation.chunks import Chunk, Mark, utterance_chunks
from entrain_core.intonation.classes import FEATURES, Classes, ClassSet, assign
from entrain_core.intonation.lexicon import Lexicon
from entrain_core.intonation.preprocessing import RawF0, from_table
from entrain_core.intonation.segmentation import Phrase, segment
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.intonation.stress import stressed_middle
from entrain_core.intonation.stylization import (
    COEFFICIENTS,
    Contour,
    Stylization,
    segment_table,
    stylize,
)
from entrain_core.intonation.tracking import track_conversation
from entrain_core.review.anchoring import ActiveDecisions, Anchors, Utterance
from entrain_core.review.corrections import (
    Lapsed,
    correct,
    phrases_from_table,
    with_corrections,
    with_f0_fix,
    with_segments,
)
from entrain_core.review.decisions import F0_FACTORS, Decision, Span
from entrain_core.review.verdicts import EXCLUDED, NO_CLASS, Item, apply_renames, apply_verdicts

EXCLUDED_NOTE = "It was excluded in review."
_NO_F0 = "The utterance has no F0 now."
_ORDER = ["utterance", "start", "level"]


@dataclass(frozen=True)
class AutomaticAnnotation:
    """The intonation of the imported corpus, as the machine found it.

    Attributes:
        contours: With ``skipped`` and ``ranges``, the tables of an analysis before review.
        f0: An utterance's raw F0, if it has any.
        part: A conversation's rows of the imported corpus, numbered as in the whole.
    """

    contours: pd.DataFrame
    skipped: pd.DataFrame
    ranges: pd.DataFrame
    classes: Classes
    f0: Callable[[int], RawF0 | None]
    part: Callable[[str], Corpus]
    language: str | None
    settings: IntonationSettings


@dataclass(frozen=True)
class ReviewedUtterance:
    """One utterance after review.

    Attributes:
        items: Its segments in order, each phrase before its accents; its words; and itself.
        lapsed: By id, why any of its decisions doesn't apply.
        is_refitted: If so, ``refit`` takes the place of its automatic contours.
    """

    utterance: Utterance
    items: list[Item]
    lapsed: dict[str, str]
    is_refitted: bool = False
    refit: Stylization | None = None

    @property
    def segments(self) -> list[Item]:
        return [item for item in self.items if item.level in FEATURES]


class Annotation:
    """With no ``automatic`` intonation, only words and utterances can be reviewed."""

    def __init__(self, anchors: Anchors, automatic: AutomaticAnnotation | None) -> None:
        self.anchors, self.automatic = anchors, automatic
        self.classes = automatic.classes if automatic else Classes(sets=[])
        self.segments = _no_segments()
        if automatic:
            self.segments = merge_segment_tables(automatic.contours, automatic.skipped)
        numbers = self.segments["contour_class"].fillna(NO_CLASS).astype("int64")
        names = ("utterance", "level", "start", "end", "centre", "text", "note")
        # Arrays, because slicing a DataFrame per utterance would dominate the run time.
        self._columns = [*(self.segments[name].to_numpy() for name in names), numbers.to_numpy()]
        # Caches by utterance: the ids of the decisions last applied, and the result.
        self._reviewed: dict[int, tuple[list[str], ReviewedUtterance]] = {}
        self._refits: dict[int, tuple[list[str], Stylization | None, dict[str, str]]] = {}
        self._lexicon = lru_cache(64)(self._build_lexicon)

    def of(self, number: int, decisions: Sequence[Decision]) -> ReviewedUtterance:
        """An utterance with its decisions applied in the given order."""
        ids = [decision.id for decision in decisions]
        cached = self._reviewed.get(number)
        if cached is None or cached[0] != ids:
            cached = ids, self._apply(number, decisions)
            if decisions:
                self._reviewed[number] = cached
        return cached[1]

    def all_of(self, active: ActiveDecisions) -> list[ReviewedUtterance]:
        """Each utterance that has decisions."""
        return [self.of(*pair) for pair in sorted(active.by_utterance.items())]

    def lapsed(self, active: ActiveDecisions) -> dict[str, str]:
        """By id, why each decision that no longer applies doesn't."""
        reasons = active.unanchored | apply_renames(self.classes, active.renames)[1]
        for reviewed in self.all_of(active):
            reasons |= reviewed.lapsed
        for each in active.effective:
            inventory = active.inventories.get(each.inventory)
            is_listed = (
                inventory and inventory.level == each.level and each.value in inventory.labels
            )
            if each.action == "label" and not is_listed:
                reasons[each.id] = "The inventory was removed, or no longer has this label."
        return reasons

    def stylization(self, reviewed: ReviewedUtterance) -> Stylization | None:
        """An utterance's curves, for drawing: a contour for each of its segments."""
        if reviewed.is_refitted or self.automatic is None:
            return reviewed.refit
        raw = self.automatic.f0(reviewed.utterance.number)
        phrases = self._phrases(reviewed.utterance.number)
        return stylize(raw, phrases, self.automatic.settings) if raw and phrases else None

    def table(self, active: ActiveDecisions) -> pd.DataFrame:
        """Every segment after review, in order.

        One that is excluded, or has no contour, has a ``note`` and no class. The columns are those
        of the automatic tables, plus ``machine_class`` and the item's ``status``.
        """
        reviewed = self.all_of(active)
        refitted = [each for each in reviewed if each.is_refitted]
        refits = segment_table(
            {each.utterance.number: each.refit for each in refitted if each.refit}
        )
        utterances = [
            self.of(number, active.of(number)).utterance for number in refits["utterance"]
        ]
        who = {
            name: [getattr(each, name) for each in utterances]
            for name in ("conversation", "speaker")
        }
        refits = assign(refits, self.classes).join(pd.DataFrame(who, dtype="str"))
        kept = ~self.segments["utterance"].isin([each.utterance.number for each in refitted])
        table = pd.concat([self.segments[kept], refits], ignore_index=True)
        table = table.sort_values("utterance", kind="stable", ignore_index=True)

        machine = table["contour_class"]
        label = machine.fillna(NO_CLASS).to_numpy("int64", copy=True)
        status = np.full(len(table), "open", dtype=object)
        for row, item in self.rows_of(table, active):
            label[row], status[row] = item.label, item.status
        names = np.full(len(table), None)
        for classes in apply_renames(self.classes, active.renames)[0].sets:
            rows = (table["level"] == classes.level).to_numpy() & (label > 0)
            names[rows] = np.array(classes.names, dtype=object)[label[rows] - 1]
        # These columns describe the machine's class, so they are missing where it was overruled.
        unchanged = label == machine.fillna(NO_CLASS)
        distance_columns = ("class_distance", "second_class", "class_margin")
        return table.assign(
            contour_class=pd.Series(label, dtype="Int64").where(label > 0),
            class_name=pd.array(names, dtype="str"),
            **{name: table[name].where(unchanged) for name in distance_columns},
            note=table["note"].mask(label == EXCLUDED, EXCLUDED_NOTE),
            machine_class=machine,
            status=pd.array(status, dtype="str"),
        )

    def rows_of(self, table: pd.DataFrame, active: ActiveDecisions) -> Iterator[tuple[int, Item]]:
        """Each segment of an utterance that has decisions, with its row in :meth:`table`."""
        reviewed = self.all_of(active)
        firsts = table["utterance"].searchsorted([each.utterance.number for each in reviewed])
        for first, each in zip(firsts, reviewed, strict=True):
            yield from enumerate(each.segments, first)

    def _apply(self, number: int, decisions: Sequence[Decision]) -> ReviewedUtterance:
        imported = self.anchors.utterance(number)
        utterance, lapsed = correct(self.anchors, number, decisions)
        fixes = [each for each in decisions if each.refits and each.id not in lapsed]
        refit = None
        if fixes:
            ids = [each.id for each in fixes]
            if self._refits.get(number, [None])[0] != ids:
                self._refits[number] = ids, *self._refit(imported, utterance, fixes)
            _, refit, unfit = self._refits[number]
            lapsed |= unfit
            items = [self._item(number, contour) for contour in refit.contours] if refit else []
        else:
            items = [
                Item(number, level, _span(start, end, centre, text), int(machine), note)
                for _, level, start, end, centre, text, note, machine in zip(
                    *(column[self._rows(number)].tolist() for column in self._columns), strict=True
                )
            ]
        items += [Item(number, "word", word) for word in utterance.words]
        items.append(
            Item(number, "utterance", Span(utterance.start, utterance.end, None, utterance.text))
        )
        applied = [each for each in decisions if each.id not in lapsed]
        items, unjudged = apply_verdicts(items, applied, imported, self.classes)
        return ReviewedUtterance(utterance, items, lapsed | unjudged, bool(fixes), refit)

    def _refit(
        self, imported: Utterance, utterance: Utterance, fixes: list[Decision]
    ) -> tuple[Stylization | None, dict[str, str]]:
        """Corrected words are segmented anew. Then come the fixes to F0 and segments, in order."""
        fixes = [each for each in fixes if each.is_of_contour]
        automatic, raw = self.automatic, self._f0(imported, utterance)
        if automatic is None or raw is None:
            return None, {each.id: _NO_F0 for each in fixes}
        tracked = raw

        def stress(word: Mark) -> tuple[float, str]:
            chunk, lexicon = self._chunk(utterance), self._lexicon(utterance.conversation)
            return stressed_middle(word, chunk, tracked, lexicon)

        segmented_by = attrgetter("words", "spoken", "speaker")
        if segmented_by(utterance) == segmented_by(imported):
            phrases = self._phrases(utterance.number)
        else:
            lexicon = self._lexicon(utterance.conversation)
            phrases = segment(self._chunk(utterance), raw, lexicon, automatic.settings)
        words, lapsed = [Mark(word.start, word.end, word.text) for word in utterance.words], {}
        for decision in fixes:
            try:
                if decision.action in F0_FACTORS:
                    raw = with_f0_fix(raw, decision)
                else:
                    phrases = with_segments(phrases, decision, words, stress)
            except Lapsed as reason:
                lapsed[decision.id] = str(reason)
        return stylize(raw, phrases, automatic.settings), lapsed

    def _f0(self, imported: Utterance, utterance: Utterance) -> RawF0 | None:
        """The stored F0; but it is tracked anew for another speaker, or for words beyond it."""
        automatic = self.automatic
        if automatic is None or not utterance.words or not utterance.speaker:
            return None
        is_within = imported.words and (
            utterance.words[0].start >= imported.words[0].start
            and utterance.words[-1].end <= imported.words[-1].end
        )
        if is_within and utterance.speaker == imported.speaker:
            return automatic.f0(utterance.number)
        ranges, settings = automatic.ranges, automatic.settings
        own = (ranges["conversation"] == utterance.conversation) & (
            ranges["speaker"] == utterance.speaker
        )
        for floor, ceiling in ranges.loc[own, ["floor", "ceiling"]].itertuples(index=False):
            settings = settings.model_copy(update={"pitch_floor": floor, "pitch_ceiling": ceiling})
        part = with_corrections(automatic.part(utterance.conversation), self.anchors, [utterance])
        return from_table(track_conversation(part, settings, utterance.number)["f0"]).get(
            utterance.number
        )

    def _chunk(self, utterance: Utterance) -> Chunk:
        assert self.automatic
        part = self.automatic.part(utterance.conversation)
        part = replace(part, words=part.words[part.words["utterance"] == utterance.number])
        corrected = with_corrections(part, self.anchors, [utterance])
        return utterance_chunks(corrected, self.automatic.settings, utterance.number)[0]

    def _build_lexicon(self, conversation: str) -> Lexicon:
        assert self.automatic
        words = self.automatic.part(conversation).words["word"]
        return Lexicon.of(words, self.automatic.language, self.automatic.settings)

    def _rows(self, number: int) -> slice:
        return slice(*self._columns[0].searchsorted([number, number + 1]))

    def _phrases(self, number: int) -> list[Phrase]:
        return phrases_from_table(self.segments.iloc[self._rows(number)])

    def _item(self, number: int, contour: Contour) -> Item:
        part, classes = contour.segment, self.classes.of(contour.level)
        machine = NO_CLASS
        if classes and contour.coefficients is not None:
            features = as_features(classes, contour.coefficients)
            machine = int(classes.distances(features).argmin()) + 1
        span = Span(part.start, part.end, getattr(part, "centre", None), part.text)
        return Item(number, contour.level, span, machine, contour.why_missing)


def as_features(classes: ClassSet, coefficients: np.ndarray) -> np.ndarray:
    """Those of one contour's coefficients that its level is classed by, as a single row."""
    return coefficients[np.newaxis, [COEFFICIENTS.index(name) for name in FEATURES[classes.level]]]


def merge_segment_tables(contours: pd.DataFrame, skipped: pd.DataFrame) -> pd.DataFrame:
    """An analysis's two tables of segments as one, each phrase before its accent groups."""
    both = pd.concat([contours.assign(note=""), skipped], ignore_index=True)
    return both.sort_values(_ORDER, kind="stable", ignore_index=True)


def _no_segments() -> pd.DataFrame:
    who = pd.DataFrame(columns=["conversation", "speaker"], dtype="str")
    return who.join(assign(segment_table({}), Classes(sets=[])))


def _span(start: float, end: float, centre: float, text: str) -> Span:
    return Span(start, end, None if np.isnan(centre) else centre, text)
