"""A contour as a baseline plus a cubic: built by hand and hummed, or fitted to a recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from entrain_core import limits
from entrain_core.corpus.build import build_corpus
from entrain_core.errors import InputError
from entrain_core.figures.contours import stylization_figure, waveform
from entrain_core.figures.theme import CHANCE, PALETTE, figure, line
from entrain_core.intonation.classes import TIME, curve_shape
from entrain_core.intonation.preprocessing import RawF0, from_table
from entrain_core.intonation.segmentation import AccentGroup, Phrase
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.intonation.stylization import (
    Stylization,
    accent_time,
    phrase_time,
    polynomial_curve,
    segment_table,
    stylize,
)
from entrain_core.intonation.tracking import track_conversation
from entrain_core.speech.audio import Recording
from entrain_core.speech.pitch import FRAME_RATE, PitchRange, resynthesize
from entrain_core.views.base import View

RATE = 16_000
BASE_HERTZ = 150.0
_FRAMES = 91
_HARMONICS = np.arange(1, 9)
_ACCENT_FRAMES = 40
_SYLLABLE_DECIBELS = 3  # How far a syllable stands out from the dips around it.
_SETTINGS = IntonationSettings()


@dataclass(frozen=True)
class SyntheticContour:
    """One accent on its phrase's baseline, frame by frame, in semitones."""

    baseline: np.ndarray
    accent: np.ndarray

    @property
    def semitones(self) -> np.ndarray:
        return self.baseline + self.accent

    @property
    def shapes(self) -> tuple[str, str]:
        return curve_shape(self.baseline), curve_shape(self.accent)


def build(slope: float, cubic: Sequence[float]) -> SyntheticContour:
    """``slope`` is the baseline's change over the phrase. ``cubic`` starts with its constant."""
    return SyntheticContour(
        polynomial_curve(np.array([0, slope]), phrase_time(_FRAMES)),
        polynomial_curve(np.array(cubic, dtype=float), accent_time(_FRAMES, _FRAMES // 2)),
    )


def hummed(built: SyntheticContour) -> np.ndarray:
    """A soft tone at ``RATE`` whose F0 is the contour above ``BASE_HERTZ``."""
    frames = np.arange((_FRAMES - 1) * RATE // FRAME_RATE) * FRAME_RATE / RATE
    hertz = BASE_HERTZ * 2 ** (np.interp(frames, np.arange(_FRAMES), built.semitones) / 12)
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    tone = np.sin(np.outer(phase, _HARMONICS)) @ _HARMONICS**-1.5
    fade = np.minimum(frames, frames[::-1]).clip(max=4) / 4
    return 0.2 * tone * fade


def built_contour(*, slope: float = -3, cubic: Sequence[float] = (4, 0, -4, 0)) -> View:
    """A baseline that changes by ``slope`` semitones, plus a ``cubic`` (c0 to c3) as its accent.

    >>> built_contour(slope=-3, cubic=[4, 0, -4, 0]).sentences
    ['Entrain calls this baseline “fall” and this accent “peak”.']
    """
    built = build(slope, cubic)
    seconds, named = np.arange(_FRAMES) / FRAME_RATE, {"showlegend": True}
    traces = [
        line(seconds, built.baseline, PALETTE[1], 2, "dash", name="Baseline", **named),
        line(seconds, built.accent, CHANCE, 2, "dot", name="Cubic alone", **named),
        line(seconds, built.semitones, PALETTE[0], 4, name="Their sum, which you hear", **named),
    ]
    limit = max(12, 1.05 * np.abs([built.semitones, built.accent]).max())
    ticks = {"tickvals": seconds[[0, _FRAMES // 2, -1]], "zeroline": False}
    words = ["start (t = −1)", "stressed syllable (t = 0)", "end (t = 1)"]
    drawn = figure(
        traces,
        height=280,
        xaxis=ticks | {"ticktext": words, "range": [-0.05, seconds[-1] + 0.05]},
        yaxis={"title": f"Semitones above {BASE_HERTZ:.0f} Hz", "range": [-limit, limit]},
    )
    sentence = "Entrain calls this baseline “{}” and this accent “{}”.".format(*built.shapes)
    return View([sentence], {"built_contour": drawn})


@dataclass(frozen=True)
class StylizedRecording:
    """A recording with its stylization."""

    samples: np.ndarray
    rate: int
    stylization: Stylization
    pitch_range: PitchRange

    def resynthesized(self) -> np.ndarray:
        fitted = self.stylization
        hertz = fitted.clean.in_hertz(fitted.superposition())
        return resynthesize(self.samples, self.rate, fitted.raw.times, hertz, self.pitch_range)

    def figure(self) -> go.Figure:
        """With no corpus to find classes in, each contour is named by its shape alone."""
        shapes = pd.Series(map(curve_shape, _own_curves(self.stylization)), dtype="str")
        segments = segment_table({0: self.stylization})
        numbers = shapes.groupby(segments["level"]).transform(lambda own: own.factorize()[0] + 1)
        segments = segments.assign(contour_class=numbers.astype(int), class_name=shapes)
        sound, seconds = waveform(self.samples, self.rate, 0), len(self.samples) / self.rate
        return stylization_figure(self.stylization, segments, [], sound, (0, seconds))


def stylize_recording(content: bytes) -> StylizedRecording:
    """Stylize a sound file's start. There are no words, so loud syllables stand in for accents."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "voice.wav")
        file.write_bytes(content)
        try:
            with Recording(file) as recording:
                end = min(recording.end, limits.LESSON_SECONDS)
                samples, rate = recording.read(0, end), recording.rate
        except InputError as error:
            raise InputError(error.found, "Record it again.") from error
        whole = pd.DataFrame([{"conversation": "voice", "speaker": "you", "start": 0, "end": end}])
        corpus = build_corpus(
            whole.assign(text="voice"),
            words=whole.assign(utterance=0, word="voice"),
            recordings=whole[["conversation", "speaker"]].assign(path=str(file)),
        )
        tracked = track_conversation(corpus, _SETTINGS)
    raw = from_table(tracked["f0"]).get(0)
    fitted = stylize(raw, phrases, _SETTINGS) if raw and (phrases := _phrases(raw)) else None
    if fitted is None or np.isnan(fitted.superposition()).all():
        raise InputError("No voice was found in this recording", "Speak a whole sentence aloud.")
    pitch_range = PitchRange(*tracked["ranges"][["floor", "ceiling"]].iloc[0])
    return StylizedRecording(samples, rate, fitted, pitch_range)


def _phrases(raw: RawF0) -> list[Phrase]:
    """Voiced stretches between pauses, each cut at the quietest frame between its accents."""
    from scipy.signal import find_peaks

    voiced, times, phrases = np.flatnonzero(raw.hertz > 0), raw.times, []
    loudness = np.where(raw.hertz > 0, raw.decibels, raw.decibels.min() - _SYLLABLE_DECIBELS)
    for frames in filter(len, np.split(voiced, _pauses(raw, voiced))):
        own = np.pad(loudness[frames[0] : frames[-1] + 1], 1, constant_values=-np.inf)
        peaks, _ = find_peaks(own, distance=_ACCENT_FRAMES, prominence=_SYLLABLE_DECIBELS)
        centres = frames[0] - 1 + peaks
        dips = [a + 8 + raw.decibels[a + 8 : b - 8].argmin() for a, b in pairwise(centres)]
        edges = [times[frames[0]], *times[dips], times[frames[-1]] + 1 / FRAME_RATE]
        groups = (
            AccentGroup(start, end, times[centre], "", "loudness")
            for (start, end), centre in zip(pairwise(edges), centres, strict=True)
        )
        phrases.append(Phrase(edges[0], edges[-1], "", tuple(groups)))
    return phrases


def _pauses(raw: RawF0, voiced: np.ndarray) -> np.ndarray:
    """Which of the voiced frames follow a pause. Voiceless consonants are too loud to be one."""
    floor, top = np.percentile(raw.decibels, [5, 100])
    quiet = np.cumsum(~(raw.hertz > 0) & (raw.decibels < floor + (top - floor) / 3))
    return np.flatnonzero(np.diff(quiet[voiced]) >= _SETTINGS.pause * FRAME_RATE) + 1


def _own_curves(stylization: Stylization) -> list[np.ndarray]:
    """Each contour without what it stands on; level where there is none."""
    return [
        np.zeros(1)
        if each.coefficients is None
        else polynomial_curve(each.coefficients, TIME[each.level])
        for each in stylization.contours
    ]
