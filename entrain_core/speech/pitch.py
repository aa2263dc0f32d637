"""Praat's F0 (by autocorrelation) and intensity on one grid of frames, and resynthesis."""

import math
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from entrain_core.speech.audio import SILENCE_DB

FRAME_RATE = 100
"""Frames per second. Frame ``i`` lies at ``i / FRAME_RATE`` s on the conversation's clock."""

MARGIN = 0.05
"""Seconds to read on each side of a slice, so that Praat's window fits over its edges."""

FULL_SCALE_DB = -20 * math.log10(2e-5)
"""Praat's intensity at full scale: it reads a sample of 1 as 1 Pa, and refers to 20 µPa."""

_PERIODS_PER_WINDOW = 3
_PIECE_FRAMES = 20 * FRAME_RATE
_SURVEY_SECONDS = 15.0
_SURVEY_STEP = 0.04
_SURVEY_FRAMES = 12
_MIN_STRENGTH = 0.7
# F0 is tracked at this sample rate or a little above, where Praat takes about half the time.
# Lower rates give more octave errors: see ``benchmarks/pitch_band.py``.
_TRACKING_RATE = 4000
_FILTER_HALF_LENGTH = 6  # Half the decimation filter's length, in output samples.
_INTENSITY_FLOOR = 100.0  # Hz. Praat's default, which gives a window of 64 ms.
_INTENSITY_WINDOW = 6.4 / _INTENSITY_FLOOR
_SHORTEST_SECONDS = 0.1


class PitchRange(NamedTuple):
    """Where Praat looks for F0, in Hz."""

    floor: float
    ceiling: float


WIDE_RANGE = PitchRange(55.0, 700.0)
STANDARD_RANGE = PitchRange(75.0, 600.0)


def frames_in(start: float, end: float) -> range:
    """The numbers of the frames from ``start`` up to, but not including, ``end``."""
    return range(first_frame(start), first_frame(end))


def first_frame(time: float) -> int:
    """The number of the first frame at or after a time."""
    return math.ceil(time * FRAME_RATE - 1e-6)


def frame_mask(frames: range, spans: np.ndarray) -> np.ndarray:
    """Whether each frame lies in one of the spans."""
    covered = np.zeros(len(frames), dtype=bool)
    near = (spans[:, 0] * FRAME_RATE < frames.stop) & (spans[:, 1] * FRAME_RATE > frames.start)
    for start, end in spans[near]:
        inside = frames_in(start, end)
        covered[max(inside.start - frames.start, 0) : max(inside.stop - frames.start, 0)] = True
    return covered


def pieces(frames: range) -> Iterator[range]:
    """Split frames into pieces of at most 20 s, to bound memory.

    The pieces are of equal length, since Praat's silence threshold is relative to each one's peak.
    """
    count = math.ceil(len(frames) / _PIECE_FRAMES)
    for piece in range(count):
        yield frames[len(frames) * piece // count : len(frames) * (piece + 1) // count]


def survey_spans(starts: np.ndarray, ends: np.ndarray) -> list[tuple[float, float]]:
    """About 15 s of a speaker's speech, spread over all of it, to estimate their range from."""
    spans = [
        (float(at), float(min(at + 1.0, end)))
        for start, end in zip(starts, ends, strict=True)
        for at in np.arange(start, end)
    ]
    spoken = sum(end - start for start, end in spans)
    if spoken <= _SURVEY_SECONDS:
        return spans
    count = int(len(spans) * _SURVEY_SECONDS / spoken) + 1
    return [spans[index] for index in np.unique(np.linspace(0, len(spans) - 1, count, dtype=int))]


def estimate_range(slices: Iterable[np.ndarray], rate: float) -> PitchRange:
    """A speaker's pitch range, from a first pass over slices of their speech in a wide range.

    With the quartiles q1, q2 and q3 of that pass, which are robust to its octave errors,

        floor = 0.65 q1,    ceiling = min(2 q3, 3 q2).

    Only clearly periodic frames count, since Praat finds a weak period in the formants of whisper.
    With under half a second of those, the range is Praat's standard one.
    """
    lowered = (_decimated(samples, rate, WIDE_RANGE.ceiling) for samples in slices)
    passes = [_to_pitch(*each, WIDE_RANGE, _SURVEY_STEP) for each in lowered]
    f0 = np.concatenate([[], *(hertz[strength > _MIN_STRENGTH] for _, hertz, strength in passes)])
    return range_of(f0)


def range_of(f0: np.ndarray) -> PitchRange:
    """The range of :func:`estimate_range` for given F0 values. Voiceless ones are 0 or NaN."""
    voiced = f0[f0 > 0]
    if len(voiced) < _SURVEY_FRAMES:
        return STANDARD_RANGE
    q1, q2, q3 = np.percentile(voiced, [25, 50, 75])
    return PitchRange(float(max(round(0.65 * q1), 40)), float(round(min(2 * q3, 3 * q2))))


def track(
    samples: np.ndarray, rate: float, start_time: float, frames: range, pitch_range: PitchRange
) -> np.ndarray:
    """F0 in Hz at the given frames; NaN where it is voiceless or the samples don't reach.

    Args:
        samples: One channel, best with ``MARGIN`` on each side of the frames.
        start_time: The time of the first sample on the conversation's clock.
    """
    samples, rate = _decimated(samples, rate, pitch_range.ceiling)
    window = _PERIODS_PER_WINDOW / pitch_range.floor
    samples, start_time = _centred(samples, rate, start_time, frames, window)
    times, f0, _ = _to_pitch(samples, rate, pitch_range, 1 / FRAME_RATE)
    return on_frames(times + start_time, f0, frames)


def intensity(samples: np.ndarray, rate: float, start_time: float, frames: range) -> np.ndarray:
    """Praat's intensity at the given frames, in dB below full scale and at least ``SILENCE_DB``.

    The arguments are those of :func:`track`. The samples must include the ``MARGIN``.
    """
    import parselmouth

    samples, start_time = _centred(samples, rate, start_time, frames, _INTENSITY_WINDOW)
    sound = parselmouth.Sound(samples.astype(float), rate, start_time)
    found = sound.to_intensity(_INTENSITY_FLOOR, 1 / FRAME_RATE)
    decibels = np.maximum(found.values[0] - FULL_SCALE_DB, SILENCE_DB)
    return np.interp(np.arange(frames.start, frames.stop) / FRAME_RATE, found.xs(), decibels)


def _centred(
    samples: np.ndarray, rate: float, start_time: float, frames: range, window: float
) -> tuple[np.ndarray, float]:
    """The samples, and their start time, cut so that Praat's centred frames are the given ones."""
    half = window / 2 + 0.25 / FRAME_RATE
    edges = frames.start / FRAME_RATE - half, (frames.stop - 1) / FRAME_RATE + half
    first, last = (max(round((edge - start_time) * rate), 0) for edge in edges)
    return samples[first:last], start_time + (first - 0.5) / rate


def _decimated(samples: np.ndarray, rate: float, ceiling: float) -> tuple[np.ndarray, float]:
    """The samples and their rate, lowered to no less than four times the pitch ceiling."""
    from scipy.signal import resample_poly

    factor = int(rate // max(_TRACKING_RATE, 4 * ceiling))
    if factor < 2 or len(samples) < factor:
        return samples, rate
    return resample_poly(samples, 1, factor, window=_low_pass(factor)), rate / factor


@cache
def _low_pass(factor: int) -> np.ndarray:
    """A Hann-windowed sinc that cuts at 0.8 of the new Nyquist frequency."""
    from scipy.signal import firwin

    taps = firwin(2 * _FILTER_HALF_LENGTH * factor + 1, 0.8 / factor, window="hann")
    return taps.astype(np.float32)


def on_frames(times: np.ndarray, f0: np.ndarray, frames: range) -> np.ndarray:
    """Resample an evenly spaced F0 track to the given frames. Voiceless values are 0 or NaN.

    As in Praat, a frame is voiced if the nearest value is, and is interpolated if both neighbours
    are. Across a jump it takes the nearest value, so that no F0 is invented.
    """
    wanted = np.arange(frames.start, frames.stop) / FRAME_RATE
    if len(times) == 0:
        return np.full(len(wanted), np.nan)
    hertz = np.where(f0 > 0, f0, np.nan)
    steps = np.sort(np.diff(times))
    step = float(steps[(len(steps) - 1) // 2]) if len(steps) else 1 / FRAME_RATE
    index = np.rint(np.interp(wanted, times, np.arange(len(times)))).astype(int)
    nearest = np.where(np.abs(times[index] - wanted) <= 0.51 * step, hertz[index], np.nan)
    interpolated = np.interp(wanted, times, hertz)
    return np.where(np.abs(interpolated / nearest - 1) < 0.1, interpolated, nearest)


def _to_pitch(
    samples: np.ndarray, rate: float, pitch_range: PitchRange, step: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Times from the first sample, F0 (0 if voiceless) and strength, by Praat's own defaults."""
    import parselmouth

    if len(samples) <= rate * _PERIODS_PER_WINDOW / pitch_range.floor + 2:
        return np.empty(0), np.empty(0), np.empty(0)
    sound = parselmouth.Sound(np.asarray(samples, dtype=float), rate)
    pitch = sound.to_pitch_ac(step, pitch_range.floor, pitch_ceiling=pitch_range.ceiling)
    chosen = pitch.selected_array
    return pitch.xs(), chosen["frequency"], chosen["strength"]


def resynthesize(
    samples: np.ndarray, rate: int, times: np.ndarray, hertz: np.ndarray, pitch_range: PitchRange
) -> np.ndarray:
    """The sound with the given F0 on its voiced parts. Where F0 is NaN, it is interpolated.

    Args:
        times: Of each F0 value, in seconds from the first sample.
        pitch_range: Where Praat looks for the original's periods.
    """
    import parselmouth
    from parselmouth.praat import call

    known = np.isfinite(hertz)
    if not known.any() or len(samples) < _SHORTEST_SECONDS * rate:
        return samples
    sound = parselmouth.Sound(samples.astype(float), rate)
    manipulation = call(sound, "To Manipulation", 1 / FRAME_RATE, *pitch_range)
    # One call that takes all frames is far quicker than adding each as a point.
    grid = np.arange(int(sound.duration * FRAME_RATE)) / FRAME_RATE + 0.5 / FRAME_RATE
    contour = parselmouth.Sound(np.interp(grid, times[known], hertz[known]), FRAME_RATE)
    tier = call(call(call(contour, "Down to Matrix"), "To Pitch"), "Down to PitchTier")
    call([manipulation, tier], "Replace pitch tier")
    return call(manipulation, "Get resynthesis (overlap-add)").values[0]
