"""Forced alignment: when each word of a transcribed utterance was said.

1. The words are spelled in the model's letters (``spelling``).
2. Viterbi's algorithm aligns those letters with the model's output (``ctc``).
3. A CTC model emits a word's first letter after the word has begun, and its last before it has
   ended. :func:`word_edges` therefore extends each word up to a pause or to its neighbour.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from entrain_core import limits
from entrain_core.speech.audio import SILENCE_DB, STEP, Recording, levels, read_resampled, runs
from entrain_core.speech.ctc import CtcModel, best_path
from entrain_core.speech.spelling import readings, split_words

ENGLISH_MODEL = "facebook/wav2vec2-base-960h"
# A word whose confidence is below this should be checked by ear.
LOW_CONFIDENCE = 0.3

OUTSIDE = "The utterance lies outside its recording."
TOO_LONG = f"The utterance is longer than {limits.ALIGNED_SECONDS // 60} minutes. Split it."
SILENT = "The speaker's recording is silent here."
TOO_SHORT = "The utterance is too short for its words."
UNSPELLED = "The model has no letters for these words. Choose one for their language."
MISMATCH = "The words don't match the sound."

# A clip includes this much context on each side, and its length is rounded up to a multiple of
# the bucket, so that utterances of similar length can share a batch.
_CONTEXT_SECONDS = 0.1
_BUCKET_SECONDS = 0.2
# A text is a mismatch if its letters' mean log probability is below this. Short texts are not
# judged: the model often misrecognizes a lone "okay" or "mm-hm".
_MIN_FIT = -5.0
_MIN_LETTERS = 12
# Background noise varies by less than this, and speech by more.
_FLAT_DB = 10

# Between words that touch, the boundary is this long before the second's first letter, or
# halfway back to the letter before if that is nearer.
LEAD_SECONDS = 0.07
# A quiet stretch that is shorter than this is the closure of a stop, and no pause.
PAUSE_SECONDS = 0.08
# Quiet is this far below the utterance's loud frames, or this near to its quietest.
BELOW_PEAK_DB = 35
ABOVE_FLOOR_DB = 6
# In heavy noise, it must still be this far below the loud frames.
LOUDEST_PAUSE_DB = 12
# Noise comes and goes, so a gap of this length between letters has a floor of its own.
LONG_GAP_SECONDS = 0.15
# How far a word may extend before its first letter, and after its last.
MAX_BEFORE_SECONDS = 0.25
MAX_AFTER_SECONDS = 0.4

Span = tuple[float, float]


@dataclass(frozen=True)
class SpokenUtterance:
    """An utterance to align. ``english`` has numbers and signs read out in English."""

    recording: Recording
    start: float
    end: float
    spoken: str
    english: bool = True


@dataclass(frozen=True)
class AlignedWords:
    """Each word as (word, start, end, confidence), or else the reason that there are none."""

    words: list[tuple[str, float, float, float]] = field(default_factory=list)
    note: str = ""


def align(model: CtcModel, utterances: Sequence[SpokenUtterance]) -> list[AlignedWords]:
    """Word times in seconds on the conversation's clock, inside each utterance's own times."""
    results = [AlignedWords(note=_why_unalignable(utterance)) for utterance in utterances]
    possible = [number for number, result in enumerate(results) if not result.note]
    origins, clips = [], []
    for number in possible:
        start, end = _span(utterances[number])
        buckets = math.ceil(round((end - start + 2 * _CONTEXT_SECONDS) / _BUCKET_SECONDS, 6))
        origins.append((start + end - buckets * _BUCKET_SECONDS) / 2)
        recording = utterances[number].recording
        clips.append(read_resampled(recording, origins[-1], buckets * _BUCKET_SECONDS, model.rate))
    outputs = model.emissions(clips)
    for number, origin, clip, emissions in zip(possible, origins, clips, outputs, strict=True):
        results[number] = _align_one(model, utterances[number], origin, clip, emissions)
    return results


def _span(utterance: SpokenUtterance) -> tuple[float, float]:
    recording = utterance.recording
    return max(utterance.start, recording.offset), min(utterance.end, recording.end)


def _why_unalignable(utterance: SpokenUtterance) -> str:
    start, end = _span(utterance)
    if utterance.end <= utterance.start:
        return TOO_SHORT
    if end <= start:
        return OUTSIDE
    return TOO_LONG if end - start > limits.ALIGNED_SECONDS else ""


def _emits_letters(model: CtcModel, emissions: np.ndarray) -> bool:
    return bool(np.isin(emissions.argmax(axis=1), list(model.alphabet.letters.values())).any())


def _align_one(
    model: CtcModel,
    utterance: SpokenUtterance,
    origin: float,
    clip: np.ndarray,
    emissions: np.ndarray,
) -> AlignedWords:
    start, end = _span(utterance)
    loudness = levels(clip, model.rate)
    flat = loudness.max() - np.percentile(loudness, 10) < _FLAT_DB
    if flat and (loudness.max() <= SILENCE_DB or not _emits_letters(model, emissions)):
        return AlignedWords(note=SILENT)
    words = split_words(utterance.spoken)
    spellings = [readings(word, model.alphabet, english=utterance.english) for word in words]
    known = [sum(symbol >= 0 for symbol in ways[0]) for ways in spellings]
    if len(words) > 1 and not any(known):
        return AlignedWords(note=UNSPELLED)

    # A frame's receptive field is 1.25 steps long, so its centre lies 0.625 steps after its start.
    times = (np.arange(len(emissions)) + 0.625) * model.step
    inside = (times > start - origin + 0.001) & (times < end - origin - 0.001)
    path = best_path(emissions[inside], spellings, model.alphabet)
    if path is None:
        return AlignedWords(note=TOO_SHORT)
    if path.fit < _MIN_FIT and sum(known) >= _MIN_LETTERS:
        return AlignedWords(note=MISMATCH)
    first, last = times[inside][path.first], times[inside][path.last]
    edges = np.array(word_edges(first, last, loudness, (start - origin, end - origin)))
    starts, ends = np.clip((origin + edges).round(3), start, end).tolist()
    return AlignedWords(
        list(zip(words, starts, ends, path.confidence.round(3).tolist(), strict=True))
    )


def word_edges(
    first: np.ndarray, last: np.ndarray, levels: np.ndarray, span: Span
) -> tuple[np.ndarray, np.ndarray]:
    """Each word's start and end, inside ``span``, in order and never overlapping.

    Args:
        first, last: The times of each word's first and last letter, in seconds from the clip's
            start, inside the span.
        levels: The clip's level in dB, every ``STEP`` seconds.
    """
    floor, peak = np.percentile(levels, [5, 95])
    befores, afters = np.append(span[0], last), np.append(first, span[1])
    starts, ends = np.empty(len(befores)), np.empty(len(befores))
    for gap, (before, after) in enumerate(zip(befores, afters, strict=True)):
        inside = _pauses(levels, floor, peak, (before, after), span)
        margin = min(STEP, (after - before) / 2)
        if len(inside):
            end, start = inside[0, 0], inside[-1, 1]
        elif gap == 0:
            end = start = before
        elif gap == len(first):
            end = start = after
        else:
            end = start = max(after - LEAD_SECONDS, (before + after) / 2)
        ends[gap] = np.clip(end, before + margin, before + MAX_AFTER_SECONDS)
        starts[gap] = np.clip(start, after - MAX_BEFORE_SECONDS, after - margin)
    ends = np.minimum(ends, np.append(starts[:-1], span[1]))
    starts[1:] = np.maximum(starts[1:], ends[1:])
    return np.maximum(starts[:-1], span[0]), ends[1:]


def _pauses(levels: np.ndarray, floor: float, peak: float, gap: Span, span: Span) -> np.ndarray:
    """The quiet stretches between two letters, as rows of start and end."""
    before, after = gap
    low, high = int(before / STEP), int(after / STEP) + 1
    if after - before > LONG_GAP_SECONDS:
        floor = max(floor, np.percentile(levels[low:high], 25))
    threshold = min(max(peak - BELOW_PEAK_DB, floor + ABOVE_FLOOR_DB), peak - LOUDEST_PAUSE_DB)
    pauses = runs(levels < threshold) * STEP
    long = pauses[:, 1] - pauses[:, 0] > PAUSE_SECONDS - STEP / 2
    pauses = pauses[long | (pauses[:, 0] <= span[0]) | (pauses[:, 1] >= span[1])]
    return pauses[(pauses[:, 1] > before) & (pauses[:, 0] < after)]
