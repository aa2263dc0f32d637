"""CoPaSul stylization: global lines plus local cubics (Reichel & Cole, section 3).

    phrase:        baseline(t) = c0 + c1 t                            t from 0 to 1
    accent group:  F0(t) - baseline = c0 + c1 t + c2 t^2 + c3 t^3     t from -1 to 1

F0 is in semitones, and both are least-squares fits. In an accent group, t = 0 is the middle of the
stressed syllable. Coefficient arrays start with the constant.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.polynomial import polyfit, polyval

from entrain_core.corpus.model import Corpus
from entrain_core.intonation.chunks import utterance_chunks
from entrain_core.intonation.lexicon import Lexicon
from entrain_core.intonation.preprocessing import CleanF0, RawF0, clean, from_table, low_median
from entrain_core.intonation.segmentation import AccentGroup, Phrase, segment
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.speech.pitch import FRAME_RATE

LOCAL_ORDER = 3

# Time 0 is kept this far from a group's edges, so that each half of the cubic has data.
_FRAMES_PER_SIDE = 2

COEFFICIENTS = ["c0", "c1", "c2", "c3"]
_LINES = ["midline_c0", "midline_c1", "topline_c0", "topline_c1"]
_COLUMNS = {
    "utterance": "int64",
    "level": "str",
    "start": "float64",
    "end": "float64",
    "text": "str",
    "centre": "float64",
    "centre_source": "str",
    **dict.fromkeys([*COEFFICIENTS, *_LINES, "base_hertz", "fit_error", "share_voiced"], "float64"),
    "octave_jumps": "int64",
    "note": "str",
}
NO_WORD_CLASSES = (
    "The text is not English, so its content words are unknown. Add a part-of-speech tier, an "
    "accent tier or a function-word list."
)


class Register(NamedTuple):
    """Three lines over time scaled to [0, 1]: each a start and a change, in semitones."""

    baseline: np.ndarray
    midline: np.ndarray
    topline: np.ndarray


def fit_register(semitones: np.ndarray, window: float = 0.1, percentile: float = 10) -> Register:
    """Fit a phrase's baseline, midline and topline.

    A window of ``window`` seconds moves frame by frame. Its bottom is the median of its values at
    or below the percentile, its middle their median, and its top mirrors the bottom. As in the
    CoPaSul package, bottoms above the midline and tops below it are replaced by interpolation, so
    that an accent doesn't lift the baseline.
    """
    time = phrase_time(len(semitones))
    bottoms, middles, tops = _window_levels(semitones, round(window * FRAME_RATE), percentile)
    midline = polyfit(time, middles, 1)
    middle = polynomial_curve(midline, time)
    return Register(
        polyfit(time, _interpolate(bottoms, bottoms < middle), 1),
        midline,
        polyfit(time, _interpolate(tops, tops > middle), 1),
    )


def fit_accent(residual: np.ndarray, centre: int) -> np.ndarray:
    """The least-squares cubic through an accent group's frames, with time 0 at frame ``centre``."""
    return polyfit(accent_time(len(residual), centre), residual, LOCAL_ORDER)


def phrase_time(frames: int) -> np.ndarray:
    """From 0 at the first frame to 1 at the last."""
    return np.arange(frames) / (frames - 1)


def accent_time(frames: int, centre: int) -> np.ndarray:
    """From -1 to 0 up to the centre, and from 0 to 1 after it."""
    offsets = np.arange(frames) - centre
    return offsets / np.where(offsets < 0, centre, frames - 1 - centre)


def polynomial_curve(coefficients: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Evaluate one polynomial at ``time``, or one for each row of ``coefficients``."""
    return polyval(time, coefficients.T)


def _window_levels(values: np.ndarray, width: int, percentile: float) -> np.ndarray:
    """Bottom, middle and top around each frame. At the ends, windows stop and lose one frame."""

    def levels(windows: np.ndarray) -> np.ndarray:
        rows = np.sort(windows)
        middle = (rows[:, (rows.shape[1] - 1) // 2] + rows[:, rows.shape[1] // 2]) / 2
        top = -low_median(-rows[:, ::-1], percentile)
        return np.array([low_median(rows, percentile), middle, top])

    half = width // 2
    result = np.empty((3, len(values)))
    ends = levels(np.array([values[: 2 * half - 1], values[1 - 2 * half :]]))
    result[:, :half], result[:, half:] = ends[:, :1], ends[:, 1:]
    if len(values) >= 2 * half:
        result[:, half : len(values) - half + 1] = levels(sliding_window_view(values, 2 * half))
    return result


def _interpolate(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    frames = np.arange(len(values))
    return np.interp(frames, frames[kept], values[kept]) if kept.any() else values


@dataclass(frozen=True)
class Contour:
    """A segment's fit. If ``why_missing`` is not empty, it has no coefficients and no curve.

    Attributes:
        frames: Its slice of the utterance's arrays.
        coefficients: Of a phrase's baseline, or of an accent group's cubic; the constant first.
        curve: The fitted F0 in semitones: the baseline, or the baseline plus the cubic.
        fit_error: Root mean square distance from the measured frames, in semitones: of the
            midline for a phrase, and of the curve for an accent group.
    """

    segment: Phrase | AccentGroup
    frames: slice
    share_voiced: float
    octave_jumps: int
    why_missing: str = ""
    coefficients: np.ndarray | None = None
    curve: np.ndarray | None = None
    fit_error: float = np.nan
    register: Register | None = None

    @property
    def level(self) -> str:
        return "global" if isinstance(self.segment, Phrase) else "local"


@dataclass(frozen=True)
class Stylization:
    """``contours`` holds each phrase, followed by its accent groups."""

    raw: RawF0
    clean: CleanF0
    contours: list[Contour]

    def superposition(self) -> np.ndarray:
        """The stylized F0 in semitones, frame by frame; NaN outside the fitted phrases."""
        semitones = np.full(len(self.raw.hertz), np.nan)
        for contour in self.contours:
            if contour.curve is not None:
                semitones[contour.frames] = contour.curve
        return semitones


def stylize(raw: RawF0, phrases: list[Phrase], settings: IntonationSettings) -> Stylization:
    """Clean an utterance's F0, fit each phrase's baseline, and fit cubics to the residual."""
    spoken = np.full(len(raw.hertz), np.nan)
    for phrase in phrases:
        frames = raw.span(phrase.start, phrase.end)
        spoken[frames] = raw.hertz[frames]
    f0 = clean(spoken, settings)
    contours = []
    for phrase in phrases:
        contour = _phrase_contour(phrase, raw, f0, settings)
        contours.append(contour)
        contours += [_accent_contour(group, contour, raw, f0, settings) for group in phrase.groups]
    return Stylization(raw, f0, contours)


def _phrase_contour(
    phrase: Phrase, raw: RawF0, f0: CleanF0, settings: IntonationSettings
) -> Contour:
    frames = raw.span(phrase.start, phrase.end)
    share, jumps, why_missing = _voicing(frames, raw, f0, settings)
    if why_missing:
        return Contour(phrase, frames, share, jumps, why_missing)
    semitones = f0.semitones[frames]
    if len(semitones) <= round(settings.register_window * FRAME_RATE):
        # Within a single window, any contour would get a flat baseline.
        return Contour(phrase, frames, share, jumps, "It is no longer than the baseline window.")
    lines = fit_register(semitones, settings.register_window, settings.register_percentile)
    baseline, midline = polynomial_curve(np.array(lines[:2]), phrase_time(len(semitones)))
    error = _rms_error(midline, f0, frames)
    return Contour(phrase, frames, share, jumps, "", lines.baseline, baseline, error, lines)


def _accent_contour(
    group: AccentGroup, phrase: Contour, raw: RawF0, f0: CleanF0, settings: IntonationSettings
) -> Contour:
    frames = raw.span(max(group.start, phrase.segment.start), min(group.end, phrase.segment.end))
    share, jumps, why_missing = _voicing(frames, raw, f0, settings)
    if why_missing or phrase.curve is None:
        return Contour(group, frames, share, jumps, why_missing or "Its phrase has no baseline.")
    count, offset = frames.stop - frames.start, frames.start - phrase.frames.start
    baseline = phrase.curve[offset : offset + count]
    centre = round(group.centre * FRAME_RATE) - raw.first - frames.start
    centre = min(max(centre, _FRAMES_PER_SIDE), count - 1 - _FRAMES_PER_SIDE)
    cubic = fit_accent(f0.semitones[frames] - baseline, centre)
    curve = baseline + polynomial_curve(cubic, accent_time(count, centre))
    return Contour(group, frames, share, jumps, "", cubic, curve, _rms_error(curve, f0, frames))


def _voicing(
    frames: slice, raw: RawF0, f0: CleanF0, settings: IntonationSettings
) -> tuple[float, int, str]:
    """A segment's share of measured frames, its octave jumps, and why it can't be fitted."""
    count, measured = frames.stop - frames.start, np.count_nonzero(f0.measured[frames])
    least = round(settings.least_voicing * FRAME_RATE)
    if count < max(least, 2 * _FRAMES_PER_SIDE + 1):
        why_missing = "It is too short for a contour."
    elif measured >= max(least, settings.least_voiced_share * count):
        why_missing = ""
    elif np.count_nonzero(raw.overlap[frames]) > count / 2:
        why_missing = "Another speaker talks over it, and is heard on this microphone."
    else:
        why_missing = "It has too little voicing."
    return measured / max(count, 1), int(np.count_nonzero(f0.jumps[frames])), why_missing


def _rms_error(curve: np.ndarray, f0: CleanF0, frames: slice) -> float:
    distance = (curve - f0.semitones[frames])[f0.measured[frames]]
    return float(np.sqrt(distance @ distance / len(distance)))


def stylize_conversation(
    conversation: Corpus, f0: pd.DataFrame, language: str | None, settings: IntonationSettings
) -> dict[str, pd.DataFrame]:
    """The table ``segments``, and ``notes``: why an utterance has no segments of a level."""
    tracks = from_table(f0)
    lexicon = Lexicon.of(conversation.words["word"], language, settings)
    notes = dict.fromkeys(
        conversation.utterances.index, "It has no speaker, no speech or no word times."
    )
    stylizations = {}
    for chunk in utterance_chunks(conversation, settings):
        raw = tracks.get(chunk.utterance)
        if raw is None:
            notes[chunk.utterance] = "It has no recording, or its words have no length."
            continue
        phrases = segment(chunk, raw, lexicon, settings)
        stylizations[chunk.utterance] = stylize(raw, phrases, settings)
        if any(phrase.groups for phrase in phrases):
            del notes[chunk.utterance]
        elif lexicon.function_words is None and not chunk.tiers.get("pos"):
            notes[chunk.utterance] = NO_WORD_CLASSES
        else:
            notes[chunk.utterance] = "It has no content word."
    reasons = pd.DataFrame({"utterance": list(notes), "note": list(notes.values())})
    return {
        "segments": segment_table(stylizations),
        "notes": reasons.astype({"utterance": "int64", "note": "str"}),
    }


def segment_table(stylizations: Mapping[int, Stylization]) -> pd.DataFrame:
    """A row per segment. One that has no contour has a ``note`` and no coefficients.

    A global row's ``c0`` and ``c1`` are its baseline's start and change, in semitones.
    """
    rows = [
        _segment_row(utterance, contour, stylization.clean.base_hertz)
        for utterance, stylization in stylizations.items()
        for contour in stylization.contours
    ]
    columns = zip(*rows, strict=True) if rows else [()] * len(_COLUMNS)
    return pd.DataFrame(
        {
            name: pd.Series(values, dtype=kind)
            for (name, kind), values in zip(_COLUMNS.items(), columns, strict=True)
        }
    )


def _segment_row(utterance: int, contour: Contour, base_hertz: float) -> tuple[object, ...]:
    unit, lines = contour.segment, contour.register
    centre = (unit.centre, unit.source) if isinstance(unit, AccentGroup) else (np.nan, None)
    fitted = [] if contour.coefficients is None else contour.coefficients.tolist()
    return (
        utterance,
        contour.level,
        unit.start,
        unit.end,
        unit.text,
        *centre,
        *fitted,
        *[np.nan] * (len(COEFFICIENTS) - len(fitted)),
        *([*lines.midline, *lines.topline] if lines else [np.nan] * len(_LINES)),
        base_hertz,
        contour.fit_error,
        contour.share_voiced,
        contour.octave_jumps,
        contour.why_missing,
    )
