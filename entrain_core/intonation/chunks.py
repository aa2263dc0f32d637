"""Chunks: each utterance's timed words, with the marks of the user's tiers that overlap it."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.intonation.settings import IntonationSettings

# Labels that mean "no accent" in an accent tier.
_UNACCENTED = re.compile(r"|w|u|0|-+|_|no|none|weak|false|un(accented|stressed)", re.IGNORECASE)
# Among several tiers of one kind, prefer such a name, and then the tier with the fewest marks.
_INTONATION_PHRASES = r"^ips?$|intonation"
_MIDDLE = attrgetter("middle")


class Mark(NamedTuple):
    """An interval of a tier, or a point if ``start == end``."""

    start: float
    end: float
    label: str

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


@dataclass(frozen=True)
class Chunk:
    """An utterance's timed words and, by kind of tier, the marks that overlap them."""

    utterance: int
    text: str
    words: list[Mark]
    tiers: dict[str, list[Mark]] = field(default_factory=dict)

    @property
    def start(self) -> float:
        return min(word.start for word in self.words)

    @property
    def end(self) -> float:
        return max(word.end for word in self.words)

    def within(self, kind: str, span: Mark) -> list[Mark]:
        """The marks of a kind whose middle lies in a span."""
        return between(self.tiers.get(kind, []), span.start, span.end - 1e-9)


def between(marks: list[Mark], start: float, end: float) -> list[Mark]:
    """The marks whose middle lies from ``start`` to ``end``. ``marks`` is sorted by middle."""
    return marks[bisect_left(marks, start, key=_MIDDLE) : bisect_right(marks, end, key=_MIDDLE)]


def is_noise(utterances: pd.DataFrame) -> pd.Series:
    """Whether each utterance is transcribed only as marks, such as "[laughter]"."""
    return (utterances["spoken"] == "") & (utterances["text"].str.strip() != "")


def utterance_chunks(
    conversation: Corpus, settings: IntonationSettings, only: int | None = None
) -> list[Chunk]:
    """A chunk for each utterance that has a speaker and timed words, or for ``only`` one.

    A noise is skipped even if it has words.
    """
    words = conversation.words.dropna(subset=["speaker", "start", "end"])
    if only is not None:
        words = words[words["utterance"] == only]
    marks, speakers = _marks(words, "word"), words["speaker"].tolist()
    texts = conversation.utterances["spoken"][~is_noise(conversation.utterances)].to_dict()
    tiers = {
        speaker: _select_tiers(labels, settings)
        for speaker, labels in conversation.labels.groupby("speaker")
    }
    chunks = []
    for utterance, rows in words.groupby("utterance").indices.items():
        if utterance not in texts:
            continue
        chunk = Chunk(
            int(utterance), texts[utterance], sorted((marks[row] for row in rows), key=_MIDDLE)
        )
        for kind, (starts, max_ends, labels) in tiers.get(speakers[rows[0]], {}).items():
            first = max_ends.searchsorted(chunk.start)
            last = starts.searchsorted(chunk.end, "right")
            chunk.tiers[kind] = sorted(labels[first:last], key=_MIDDLE)
        chunks.append(chunk)
    return chunks


def _select_tiers(
    labels: pd.DataFrame, settings: IntonationSettings
) -> dict[str, tuple[np.ndarray, np.ndarray, list[Mark]]]:
    """One of a speaker's tiers per kind: its starts, the running maximum of its ends, its marks."""
    labels = labels.assign(label=labels["label"].fillna("").str.strip())

    def select(kind: str, name: str | None = None) -> pd.DataFrame:
        return labels[labels["tier"] == name if name else labels["kind"] == kind]

    candidates = {kind: select(kind) for kind in ("phones", "syllables", "pos")}
    if settings.use_tiers:
        candidates["phrases"] = select("phrases", settings.phrase_tier)
        candidates["accents"] = _accents(select("accents", settings.accent_tier))
        if candidates["accents"].empty and not settings.accent_tier:
            candidates["accents"] = _accents(select("tones"))
    chosen = {}
    for kind, rows in candidates.items():
        if len(rows):
            sizes = rows.groupby("tier").size()
            preferred = sizes[sizes.index.str.contains(_INTONATION_PHRASES, case=False)]
            tier = rows[rows["tier"] == (preferred if len(preferred) else sizes).idxmin()]
            max_ends = tier["end"].cummax().to_numpy()
            chosen[kind] = tier["start"].to_numpy(), max_ends, _marks(tier, "label")
    return chosen


def _accents(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that mark an accent: starred tones, and other labels that don't deny one."""
    is_point = rows["start"] == rows["end"]
    denied = rows["label"].str.fullmatch(_UNACCENTED) & ~(is_point & (rows["label"] == ""))
    starred = rows["label"].str.contains("*", regex=False)
    return rows[starred.where(rows["kind"] == "tones", ~denied)]


def _marks(table: pd.DataFrame, label: str) -> list[Mark]:
    return list(map(Mark, *(table[name].tolist() for name in ("start", "end", label))))
