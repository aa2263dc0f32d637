"""Applying corrections to an utterance: its text, times, speaker and labels, F0 and segments."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache

import numpy as np
import pandas as pd

from entrain_core.corpus.marks import strip_marks
from entrain_core.corpus.model import Corpus
from entrain_core.corpus.words import words_of
from entrain_core.intonation.chunks import Mark
from entrain_core.intonation.preprocessing import RawF0
from entrain_core.intonation.segmentation import AccentGroup, Phrase
from entrain_core.review.anchoring import ActiveDecisions, Anchors, Utterance
from entrain_core.review.decisions import F0_FACTORS, Decision, Span, overlap

# Boundaries this near, in seconds, are the same boundary.
SLACK = 0.02
_SHORTEST_WORD = 0.05

_SAME_SEMITONES = 3.0
_REVIEWED = "review"

# The middle of a word's stressed syllable, and what it was taken from.
FindStress = Callable[[Mark], tuple[float, str]]


class Lapsed(Exception):
    """A decision no longer applies. The message says why."""


def correct(
    anchors: Anchors, number: int, decisions: Iterable[Decision]
) -> tuple[Utterance, dict[str, str]]:
    """An utterance as corrected, and by id why any of its corrections doesn't apply."""
    utterance, lapsed = anchors.utterance(number), {}
    for decision in (each for each in decisions if each.is_correction):
        try:
            utterance = _corrected(utterance, decision, anchors)
        except Lapsed as reason:
            lapsed[decision.id] = str(reason)
    return utterance, lapsed


def _corrected(utterance: Utterance, decision: Decision, anchors: Anchors) -> Utterance:
    value = decision.value
    match decision.action:
        case "act":
            return replace(utterance, act=value)
        case "style":
            return replace(utterance, style=value)
        case "speaker":
            if value not in anchors.speakers(utterance.conversation):
                raise Lapsed("The conversation has no speaker of that name.")
            return replace(utterance, speaker=value)
        case "text":
            imported = anchors.utterance(utterance.number)
            if imported.text not in (decision.was, value):
                raise Lapsed("The imported text has changed since.")
            spoken = spoken_text(value, utterance.text, utterance.spoken)
            # An earlier correction may have left no word, and so no time.
            words = retime_words(utterance.words or imported.words, words_of(spoken))
            return replace(utterance, text=value, spoken=spoken, words=words)
    if decision.level == "word":
        return replace(utterance, words=tuple(replace_spans(utterance.words, decision)))
    [part] = decision.parts
    for other in anchors.conversation(utterance.conversation):
        if (other.number - utterance.number) * (other.start - part.start) < 0:
            raise Lapsed("It would change the order of speaking. Correct the source file instead.")
    return replace(utterance, start=part.start, end=part.end)


def replace_spans(spans: Sequence[Span], decision: Decision) -> list[Span]:
    """The spans, with those in a decision's stretch replaced by its parts."""
    stretch = decision.span
    inside = [
        span
        for span in spans
        if overlap(span, stretch) > SLACK
        or stretch.start <= (span.start + span.end) / 2 < stretch.end
    ]
    if any(s.start < stretch.start - SLACK or s.end > stretch.end + SLACK for s in inside):
        raise Lapsed("A segment now runs across the edge of this stretch.")
    kept = [span for span in spans if span not in inside]
    low = max((span.end for span in kept if span.start < stretch.start), default=-np.inf)
    high = min((span.start for span in kept if span.start >= stretch.start), default=np.inf)
    parts = (p._replace(start=max(p.start, low), end=min(p.end, high)) for p in decision.parts)
    return sorted([*kept, *(p for p in parts if p.start <= p.end)], key=lambda span: span[:2])


def retime_words(words: Sequence[Span], written: list[str]) -> tuple[Span, ...]:
    """Times for a corrected text's words.

    Unchanged words keep theirs. New words divide, by their lengths, the time of those they replace,
    or the pause they are put in; if that is too short, they share a neighbour's time too.
    """
    if not words:
        return ()
    tokens = [(n, token) for n, word in enumerate(words) for token in words_of(word.text)]
    matcher = SequenceMatcher(None, [token for _, token in tokens], written, autojunk=False)
    matches: dict[int, list[int]] = {}
    for old, new, size in matcher.get_matching_blocks():
        for step in range(size):
            matches.setdefault(tokens[old + step][0], []).append(new + step)
    # Each kept word: its index, and its start and stop among the new words.
    kept = [
        (n, at[0], at[-1] + 1)
        for n, at in matches.items()
        if len(words_of(words[n].text)) == len(at) == at[-1] + 1 - at[0]
    ]
    timed: list[Span] = []
    last, reached = -1, 0
    for n, begins, ends in [*kept, (len(words), len(written), 0)]:
        removed, following = words[last + 1 : n], list(words[n : n + 1])
        texts = written[reached:begins]
        if texts and removed:
            timed += _divide_time(removed[0].start, removed[-1].end, texts)
        elif texts:
            start = timed[-1].end if timed else np.inf
            end = following[0].start if following else np.inf
            if _SHORTEST_WORD * len(texts) <= end - start < np.inf:
                timed += _divide_time(start, end, texts)
            elif timed:
                before = timed.pop()
                timed += _divide_time(before.start, before.end, [before.text, *texts])
            else:
                following = _divide_time(*following[0][:2], [*texts, following[0].text])
        timed += following
        last, reached = n, ends
    return tuple(timed)


def _divide_time(start: float, end: float, texts: list[str]) -> list[Span]:
    shares = np.cumsum([0, *map(len, texts)]) / sum(map(len, texts))
    edges = [start, *(start + (end - start) * shares[1:-1]).round(4).tolist(), end]
    return [Span(edges[n], edges[n + 1], None, text) for n, text in enumerate(texts)]


def spoken_text(text: str, old_text: str, old_spoken: str) -> str:
    """A new text without its marks, which are read as they were in the old text."""
    # Where the import kept what square brackets hold, they mark overlaps and not comments.
    return _spoken(text, old_spoken == _spoken(old_text, True) != _spoken(old_text, False))


@lru_cache(4096)
def _spoken(text: str, overlap_brackets: bool) -> str:
    texts = pd.Series([text], dtype="str")
    return str(strip_marks(texts, overlap_brackets=overlap_brackets).iloc[0])


def corrected_utterances(decided: ActiveDecisions) -> list[Utterance]:
    """Each utterance that has a correction, as corrected."""
    return [
        correct(decided.anchors, number, decisions)[0]
        for number, decisions in sorted(decided.by_utterance.items())
        if any(each.is_correction for each in decisions)
    ]


def with_corrections(corpus: Corpus, anchors: Anchors, corrected: Iterable[Utterance]) -> Corpus:
    """The imported corpus, or a part, with these utterances in place. Their numbers stay."""
    pairs = [(anchors.utterance(new.number), new) for new in corrected]
    utterances = corpus.utterances.copy()
    columns = {name: name for name in ("speaker", "start", "end", "text", "spoken")}
    for column, field in (columns | {"dialogue_act": "act"}).items():
        changed = {
            new.number: getattr(new, field)
            for old, new in pairs
            if repr(getattr(new, field)) != repr(getattr(old, field))  # NaN is then itself.
        }
        if changed:
            values = [(each or None) if field == "act" else each for each in changed.values()]
            utterances.loc[list(changed), column] = values
            if column == "text" and "automatic_text" in utterances:
                utterances.loc[list(changed), "automatic_text"] = False
    moved = [(old, new) for old, new in pairs if new.speaker != old.speaker]
    speakers = corpus.speakers
    if moved:
        present = utterances[["conversation", "speaker"]].drop_duplicates()
        speakers = speakers.merge(present)
    reworded = [new for old, new in pairs if (new.words, new.speaker) != (old.words, old.speaker)]
    return replace(
        corpus,
        speakers=speakers,
        utterances=utterances,
        words=_with_words(corpus.words, reworded),
        labels=_with_label_speakers(corpus.labels, moved),
    )


def _with_words(words: pd.DataFrame, reworded: list[Utterance]) -> pd.DataFrame:
    """A word that stays keeps its further columns, such as the aligner's confidence."""
    if not reworded:
        return words
    keys = ["utterance", "start", "end", "word"]
    rows = [
        (each.conversation, each.speaker or None, each.number, word.start, word.end, word.text)
        for each in reworded
        for word in each.words
    ]
    new = pd.DataFrame(rows, columns=["conversation", "speaker", *keys])
    touched = words["utterance"].isin([utterance.number for utterance in reworded])
    old = words[touched].drop(columns=["conversation", "speaker"]).drop_duplicates(keys)
    new = new.astype(words.dtypes[new.columns]).merge(old, "left", keys)
    joined = pd.concat([words[~touched], new])
    return joined.sort_values("utterance", kind="stable", ignore_index=True)


def _with_label_speakers(
    labels: pd.DataFrame, moved: list[tuple[Utterance, Utterance]]
) -> pd.DataFrame:
    """Tones and other labels go with their utterance to its new speaker."""
    if labels.empty or not moved:
        return labels
    middle, speaker = (labels["start"] + labels["end"]) / 2, labels["speaker"].copy()
    for old, new in moved:
        own = (labels["conversation"] == old.conversation) & (labels["speaker"] == old.speaker)
        speaker[own & middle.between(*old.extent[:2])] = new.speaker
    ranked = labels.assign(speaker=speaker, _rank=labels["conversation"].factorize()[0])
    ordered = ranked.sort_values(["_rank", "speaker", "tier", "start"], ignore_index=True)
    return ordered.drop(columns="_rank")


def median_hertz(raw: RawF0, span: Span) -> float | None:
    """Of a stretch's voiced frames; None if it has none."""
    hertz = raw.hertz[raw.span(span.start, span.end)]
    return float(np.median(hertz[hertz > 0])) if (hertz > 0).any() else None


def with_f0_fix(raw: RawF0, decision: Decision) -> RawF0:
    """Halve, double or drop a stretch, if its F0 is still what the reviewer saw.

    Without that check, a stretch that new settings or a colleague corrected would be shifted again.
    """
    now = median_hertz(raw, decision.span)
    if not (now and decision.hertz) or abs(12 * np.log2(now / decision.hertz)) > _SAME_SEMITONES:
        raise Lapsed("The F0 of this stretch is no longer what the reviewer saw.")
    hertz = raw.hertz.copy()
    hertz[raw.span(*decision.span[:2])] *= F0_FACTORS[decision.action]
    return replace(raw, hertz=hertz)


def with_segments(
    phrases: list[Phrase], decision: Decision, words: Sequence[Mark], stress: FindStress
) -> list[Phrase]:
    """The phrases, with a decision's phrases or accent groups applied.

    A group belongs to the phrase that holds its accent, and is trimmed to it. A group given no
    accent keeps that of a group it replaces, or else takes its longest word's stress.
    """
    groups = [group for phrase in phrases for group in phrase.groups]
    phrase_spans = [Span(phrase.start, phrase.end) for phrase in phrases]
    group_spans = [Span(group.start, group.end, group.centre, group.source) for group in groups]
    if decision.level == "global":
        phrase_spans = replace_spans(phrase_spans, decision)
    else:
        for part in decision.parts:
            if not any(overlap(part, span) > 0 for span in phrase_spans):
                raise Lapsed("This accent group lies in no phrase.")
        group_spans = [
            _with_centre(span, group_spans, words, stress)
            for span in replace_spans(group_spans, decision)
        ]

    def text(start: float, end: float) -> str:
        return " ".join(word.label for word in words if start <= word.middle <= end)

    members: list[list[AccentGroup]] = [[] for _ in phrase_spans]
    for span in group_spans if phrase_spans else ():
        assert span.centre is not None
        accent = Span(span.centre - SLACK, span.centre + SLACK)
        fits = [(overlap(accent, each) > 0, overlap(span, each)) for each in phrase_spans]
        index = fits.index(max(fits))
        phrase = phrase_spans[index]
        start, end = max(span.start, phrase.start), min(span.end, phrase.end)
        if start < end:
            centre = min(max(span.centre, start), end)
            members[index].append(AccentGroup(start, end, centre, text(start, end), span.text))
    return [
        Phrase(span.start, span.end, text(span.start, span.end), tuple(own))
        for span, own in zip(phrase_spans, members, strict=True)
    ]


def _with_centre(span: Span, old: list[Span], words: Sequence[Mark], stress: FindStress) -> Span:
    """An accent group with its time 0 in ``centre``, and the source of that time in ``text``."""
    if span.centre is not None:
        return span._replace(text=span.text or _REVIEWED)
    for each in reversed(old):
        if each.centre is not None and span.start < each.centre < span.end:
            return span._replace(centre=each.centre, text=each.text)
    word = max(words, key=lambda word: overlap(word, span))
    centre, source = stress(word)
    if not span.start < centre < span.end:
        centre, source = (span.start + span.end) / 2, "middle of the segment"
    return span._replace(centre=centre, text=source)


def phrases_from_table(segments: pd.DataFrame) -> list[Phrase]:
    """The reverse of ``segment_table``, for one utterance's rows in order of time."""
    phrases: list[Phrase] = []
    names = ("level", "start", "end", "centre", "text", "centre_source")
    for level, start, end, centre, text, source in zip(
        *(segments[name].tolist() for name in names), strict=True
    ):
        if level == "global":
            phrases.append(Phrase(start, end, text, ()))
        elif phrases:
            group = AccentGroup(start, end, centre, text, source)
            phrases[-1] = replace(phrases[-1], groups=(*phrases[-1].groups, group))
    return phrases
