"""Finding the utterance that a decision is about, by conversation, speaker, time and words."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.corpus.words import words_of
from entrain_core.review.decisions import (
    Decision,
    Inventory,
    Span,
    covering,
    effective,
    overlap,
    overlap_ratio,
)

# Two spans match if their intersection over union exceeds this, and their words match.
SAME_TIME = 0.5
_SAME_TEXT = 0.6


@dataclass(frozen=True)
class Utterance:
    """An utterance with its timed words. What is missing is "" or NaN."""

    number: int
    conversation: str
    speaker: str
    start: float
    end: float
    text: str
    spoken: str
    act: str
    words: tuple[Span, ...]
    style: str = ""

    @property
    def is_timed(self) -> bool:
        return self.end > self.start

    @cached_property
    def extent(self) -> Span:
        """All the time that it or its words take."""
        spans = [*self.words, *[Span(self.start, self.end)] * self.is_timed]
        return covering(spans) if spans else Span(np.inf, -np.inf)

    def words_under(self, span: Span) -> str:
        """The words that lie mostly in a span, or that hold most of it."""
        under = (
            word.text
            for word in self.words
            if 2 * overlap(word, span) >= min(word.end - word.start, span.end - span.start)
        )
        return " ".join(words_of(" ".join(under)))


class Anchors:
    """Links decisions to the utterances of an imported corpus, one conversation at a time."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        firsts = corpus.first_utterances()
        self._names, self._firsts = list(firsts.index), firsts.to_numpy()
        ends = [*self._firsts[1:], len(corpus.utterances)]
        self._rows = dict(zip(self._names, map(range, self._firsts, ends), strict=True))
        self._found: dict[str, int | str] = {}
        self.conversation = lru_cache(512)(self._conversation)
        self._context_hashes = lru_cache(64)(self._hash_contexts)

    def utterance(self, number: int) -> Utterance:
        index = self._firsts.searchsorted(number, "right") - 1
        return self.conversation(self._names[index])[number - self._firsts[index]]

    def speakers(self, conversation: str) -> list[str]:
        return sorted({utterance.speaker for utterance in self.conversation(conversation)} - {""})

    def about(self, number: int, level: str, span: Span | None = None) -> dict[str, Any]:
        """The fields that anchor a decision to an utterance, or to a span of it."""
        utterance = self.utterance(number)
        conversation, text = utterance.conversation, utterance.text
        who = {"conversation": conversation, "speaker": utterance.speaker, "level": level}
        if span and level != "utterance":
            return who | {"start": span.start, "end": span.end, "was": utterance.words_under(span)}
        if utterance.is_timed:
            return who | {"start": utterance.start, "end": utterance.end, "was": text}
        return who | {"was": text, "among": self._context_hashes(conversation)[number]}

    def find(self, decision: Decision) -> int | str:
        """The utterance's number, or else why there is none."""
        if decision.id not in self._found:
            self._found[decision.id] = self._search(decision)
        return self._found[decision.id]

    def _search(self, decision: Decision) -> int | str:
        if decision.conversation not in self._rows:
            return "The corpus no longer has this conversation."
        candidates = [
            s for s in self.conversation(decision.conversation) if s.speaker == decision.speaker
        ]
        if not candidates:
            return "The conversation no longer has this speaker."
        if decision.level != "utterance":
            span = decision.span
            near = [utterance for utterance in candidates if overlap(utterance.extent, span) >= 0]
            scores = [
                (overlap(utterance.extent, span), utterance.number)
                for utterance in near
                if utterance.words_under(span) == decision.was
            ]
        elif decision.start is None:
            hashes = self._context_hashes(decision.conversation)
            same = (each.number for each in candidates if each.text == decision.was)
            scores = [(1, number) for number in same if hashes[number] == decision.among]
        else:
            scores = [
                (score, utterance.number)
                for utterance in candidates
                if (score := _match_score(utterance, decision))
            ]
        scores.sort(reverse=True)
        if not scores:
            return "The speaker no longer says these words at this time."
        if len(scores) > 1 and scores[0][0] == scores[1][0]:
            return "Two utterances fit it equally well."
        return scores[0][1]

    def _conversation(self, name: str) -> list[Utterance]:
        rows, words = self._rows[name], self.corpus.words
        low, high = words["utterance"].searchsorted([rows.start, rows.stop])
        timed = defaultdict(list)
        for number, start, end, word in _records(words[low:high], "utterance start end word"):
            if start <= end:
                timed[number].append(Span(start, end, None, word))
        utterances = self.corpus.utterances[rows.start : rows.stop]
        fields = _records(utterances, "speaker start end text spoken dialogue_act")
        return [
            Utterance(number, name, *row, tuple(timed[number]))  # type: ignore[call-arg]
            for number, row in zip(rows, fields, strict=True)
        ]

    def _hash_contexts(self, conversation: str) -> dict[int, str]:
        """For each utterance whose text its speaker repeats, a hash of its neighbours."""
        utterances = self.conversation(conversation)
        texts = ["", *(each.text for each in utterances), ""]
        repeats = Counter((each.speaker, each.text) for each in utterances)
        contexts = [(each.speaker, *texts[n : n + 3]) for n, each in enumerate(utterances)]
        totals, seen, hashes = Counter(contexts), Counter[tuple[str, ...]](), {}
        for each, context in zip(utterances, contexts, strict=True):
            seen[context] += 1
            digest = hashlib.sha256(repr((context, seen[context], totals[context])).encode())
            hashes[each.number] = digest.hexdigest()[:16] * (repeats[each.speaker, each.text] > 1)
        return hashes


class ActiveDecisions:
    """The decisions not undone, each with its utterance or the reason that it has none.

    ``lapsed`` says by id why any decision to "resegment" did not change the corpus.
    """

    def __init__(
        self, anchors: Anchors, log: Sequence[Decision], lapsed: dict[str, str] | None = None
    ) -> None:
        self.anchors, self.log = anchors, log
        self.effective = effective(log)
        self.renames: list[Decision] = []
        self.resegmentations = tuple(e for e in self.effective if e.action == "resegment")
        self.inventories: dict[str, Inventory] = {}
        self.by_utterance: dict[int, list[Decision]] = {}
        self.unanchored = dict(lapsed or {})
        applied = [each for each in self.resegmentations if each.id not in self.unanchored]
        for decision in self.effective:
            if decision.action == "rename":
                self.renames.append(decision)
            elif decision.definition:
                self.inventories[decision.definition.name] = decision.definition
            elif decision.action == "resegment":
                continue
            elif any(_replaces(each, decision) for each in applied):
                self.unanchored[decision.id] = "The utterance was split or merged, as corrected."
            elif isinstance(found := anchors.find(decision), str):
                self.unanchored[decision.id] = found
            else:
                self.by_utterance.setdefault(found, []).append(decision)

    def of(self, utterance: int) -> list[Decision]:
        return self.by_utterance.get(utterance, [])


def _replaces(resegmentation: Decision, decision: Decision) -> bool:
    """Whether new utterances already hold an earlier correction of text, speaker or times."""
    return (
        decision.level == "utterance"
        and decision.action in ("text", "speaker", "segment")
        and decision.order < resegmentation.order
        and (decision.conversation, decision.speaker)
        == (resegmentation.conversation, resegmentation.speaker)
        and 2 * overlap(decision.span, resegmentation.span)
        > decision.span.end - decision.span.start
    )


def _match_score(utterance: Utterance, decision: Decision) -> float:
    """How well an utterance matches in time and text; 0 if it is another."""
    time = overlap_ratio(utterance, decision.span) if utterance.is_timed else 0
    if time <= SAME_TIME:
        return 0
    same = utterance.text == decision.was or not (utterance.text and decision.was)
    # Matching is quadratic in the length, so only the beginnings are compared.
    now, then = (" ".join(words_of(each[:1000])) for each in (utterance.text, decision.was))
    text = 1 if same else SequenceMatcher(None, now, then, autojunk=False).ratio()
    return time + text if text >= _SAME_TEXT else 0


def _records(table: pd.DataFrame, names: str) -> list[tuple[Any, ...]]:
    columns = (table[name] for name in names.split())
    filled = ((column.fillna("") if column.dtype == "str" else column) for column in columns)
    return list(zip(*(column.tolist() for column in filled), strict=True))
