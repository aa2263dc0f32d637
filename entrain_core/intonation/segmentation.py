"""Phrases and accent groups: the domains of global and local contours (Reichel & Cole, section 3).

words     well ,   take   the   second    bridge   please
phrases   [----]   [--------------------------------------]
groups    [-^--]   [-^--][------^-----][----^----][---^---]     ^ is time 0

A chunk (one utterance) is cut by :func:`segment`. Time 0 of each accent group is the middle of its
stressed syllable, from :func:`stressed_middle`.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from entrain_core.corpus.words import words_of
from entrain_core.intonation.chunks import Chunk, Mark, between
from entrain_core.intonation.lexicon import Lexicon
from entrain_core.intonation.preprocessing import RawF0
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.intonation.stress import stressed_middle

_ENDS_PHRASE = re.compile(r"([.,;:!?…—–。，、；：！？؟،।]|--)[\"'”’»)\]]*$")
_ABBREVIATION = re.compile(r"(mrs?|ms|dr|prof|st|vs)\.|(\w\.){2,}", re.IGNORECASE)


@dataclass(frozen=True)
class AccentGroup:
    """A local segment. ``centre`` is its time 0, and ``source`` says how that was found."""

    start: float
    end: float
    centre: float
    text: str
    source: str


@dataclass(frozen=True)
class Phrase:
    """A global segment. What follows its last content word belongs to no accent group."""

    start: float
    end: float
    text: str
    groups: tuple[AccentGroup, ...]


def segment(
    chunk: Chunk, raw: RawF0, lexicon: Lexicon, settings: IntonationSettings
) -> list[Phrase]:
    """Cut a chunk into phrases, and those into accent groups.

    Phrases end at pauses and punctuation, and groups after each content word. Where the user
    marked phrases or accents in this chunk, those marks decide instead.
    """
    whole = Mark(chunk.start, chunk.end, "")
    has_accents = bool(chunk.within("accents", whole))
    phrases = []
    for span in _marked_phrases(chunk) or _automatic_phrases(chunk, settings.pause):
        words = between(chunk.words, span.start, span.end)
        if has_accents:
            accents = _marked_accents(span, words, chunk, raw, lexicon)
        else:
            accents = [
                (word.end, *stressed_middle(word, chunk, raw, lexicon))
                for word in words
                if lexicon.is_content(word.label, [tag.label for tag in chunk.within("pos", word)])
            ]
        groups, start = [], span.start
        for group_end, centre, source in accents:
            end = min(max(group_end, start), span.end)
            inside = min(max(centre, start), end)
            groups.append(AccentGroup(start, end, inside, _text(words, start, end), source))
            start = end
        phrases.append(Phrase(span.start, span.end, _text(words, *span[:2]), tuple(groups)))
    return phrases


def _automatic_phrases(chunk: Chunk, pause: float) -> list[Mark]:
    words, punctuated = chunk.words, _punctuated_words(chunk)
    cuts = [
        index + 1
        for index, (word, following) in enumerate(pairwise(words))
        if index in punctuated or following.start - word.end >= pause - 1e-6
    ]
    return [Mark(words[a].start, words[b - 1].end, "") for a, b in pairwise([0, *cuts, len(words)])]


def _punctuated_words(chunk: Chunk) -> set[int]:
    """The indices of the words that punctuation follows, in the word tier or in the text."""

    def ends_phrase(token: str) -> bool:
        return bool(_ENDS_PHRASE.search(token)) and not _ABBREVIATION.fullmatch(token)

    indices = {index for index, word in enumerate(chunk.words) if ends_phrase(word.label)}
    written: list[str] = []
    breaks = set()
    for token in re.sub(r"[—…。，、；：！？]|--|\.\.\.|,(?!\d)", r"\g<0> ", chunk.text).split():
        written += words_of(token)
        if ends_phrase(token):
            breaks.add(len(written) - 1)
    if not breaks - {len(written) - 1}:
        return indices
    timed = [(n, part) for n, word in enumerate(chunk.words) for part in words_of(word.label)]
    timed_words = [part for _, part in timed]
    if timed_words == written:
        return indices | {timed[at][0] for at in breaks if at >= 0}
    # In a very long text, difflib's heuristic keeps the search from taking quadratic time.
    matcher = SequenceMatcher(None, written, timed_words, autojunk=len(timed_words) > 2000)
    for kind, low, high, other_low, other_high in matcher.get_opcodes():
        if kind == "equal":
            indices |= {timed[other_low + at - low][0] for at in breaks if low <= at < high}
        elif high > low and high - 1 in breaks and other_high > 0:
            indices.add(timed[other_high - 1][0])
    return indices


def _marked_phrases(chunk: Chunk) -> list[Mark]:
    """The phrase tier's intervals, or the spans between its points, trimmed to the words."""
    marks = chunk.tiers.get("phrases", [])
    if marks and all(mark.start == mark.end for mark in marks):
        edges = [chunk.start, *(mark.start for mark in marks), chunk.end]
        marks = [Mark(start, end, "") for start, end in pairwise(edges)]
    spans = []
    for mark in marks:
        if words := between(chunk.words, mark.start, mark.end):
            spans.append(Mark(max(mark.start, words[0].start), min(mark.end, words[-1].end), ""))
    return spans


def _marked_accents(
    span: Mark, words: list[Mark], chunk: Chunk, raw: RawF0, lexicon: Lexicon
) -> list[tuple[float, float, str]]:
    """Each accent's group ends with its word, or half way to the next accent in that word."""
    accents = []
    for mark in chunk.within("accents", span):
        word = next((word for word in words if word.end > mark.middle), span)
        is_whole_word = mark.start <= word.start + 0.01 and mark.end >= word.end - 0.01
        centre = stressed_middle(word, chunk, raw, lexicon)[0] if is_whole_word else mark.middle
        accents.append((word.end, centre))
    following = [centre for _, centre in accents[1:]] + [float("inf")]
    return [
        (end if after >= end else (centre + after) / 2, centre, "accent tier")
        for (end, centre), after in zip(accents, following, strict=False)
    ]


def _text(words: list[Mark], start: float, end: float) -> str:
    return " ".join(word.label for word in between(words, start, end))
