"""An utterance's raw F0, and its preprocessing (Reichel & Cole, section 2).

:func:`clean` interpolates outliers and voiceless frames, smooths, and converts to semitones.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from entrain_core.intonation.settings import IntonationSettings
from entrain_core.speech.pitch import FRAME_RATE, frames_in

F0_COLUMNS = {
    "utterance": "int32",
    "frame": "int32",
    "hertz": "float32",
    "decibels": "float32",
    "overlap": "bool",
}

_SMOOTHING_ORDER = 3
_BREAK_SEMITONES = 4.0  # A larger step between frames ends a voiced run.
_MIN_RUN_FRAMES = 3  # A shorter run is always an outlier.
_RELIABLE_RUN_FRAMES = 6
# An octave jump is a step of at least this many semitones within this many frames.
_OCTAVE_SEMITONES, _JUMP_FRAMES = 9.0, 5
# F0 is stored in tables f0_0, f0_1, ... of this many utterances, so that a page reads little.
F0_BLOCK = 500


@dataclass(frozen=True)
class RawF0:
    """One utterance's frames, 10 ms apart.

    Attributes:
        first: The first frame's number: its time on the conversation's clock, times 100.
        hertz: NaN where nothing was measured.
        decibels: Intensity below full scale; NaN if there is a pitch track but no sound.
        overlap: Where somebody else speaks into the same channel, or leaks into it.
    """

    first: int
    hertz: np.ndarray
    decibels: np.ndarray
    overlap: np.ndarray

    @cached_property
    def times(self) -> np.ndarray:
        return (self.first + np.arange(len(self.hertz))) / FRAME_RATE

    def span(self, start: float, end: float) -> slice:
        """The frames from ``start`` up to ``end`` seconds, as positions in the arrays."""
        frames, count = frames_in(start, end), len(self.hertz)
        low = min(max(frames.start - self.first, 0), count)
        return slice(low, min(max(frames.stop - self.first, low), count))


def block_name(utterance: int) -> str:
    """The name of the table that holds an utterance's frames."""
    return f"f0_{utterance // F0_BLOCK}"


def to_table(tracks: dict[int, RawF0]) -> pd.DataFrame:
    """Tracks by utterance number, as one row per frame."""
    columns: dict[str, list[np.ndarray]] = {name: [np.empty(0)] for name in F0_COLUMNS}
    for utterance, raw in sorted(tracks.items()):
        frames = raw.first + np.arange(len(raw.hertz))
        values = np.full(len(frames), utterance), frames, raw.hertz, raw.decibels, raw.overlap
        for column, value in zip(columns.values(), values, strict=True):
            column.append(value)
    return pd.DataFrame(
        {name: np.concatenate(columns[name]).astype(kind) for name, kind in F0_COLUMNS.items()}
    )


def from_table(f0: pd.DataFrame) -> dict[int, RawF0]:
    """The reverse of :func:`to_table`."""
    utterance, frame, overlap = (f0[name].to_numpy() for name in ("utterance", "frame", "overlap"))
    hertz, decibels = (f0[name].to_numpy(dtype=float) for name in ("hertz", "decibels"))
    edges = np.flatnonzero(np.diff(utterance, prepend=-1, append=-1))
    return {
        int(utterance[low]): RawF0(
            int(frame[low]), hertz[low:high], decibels[low:high], overlap[low:high]
        )
        for low, high in pairwise(edges)
    }


@dataclass(frozen=True)
class CleanF0:
    """One utterance's contour, frame by frame like its raw F0.

    Attributes:
        semitones: Above ``base_hertz``. All NaN if nothing was measured.
        measured: Where the value is the tracker's, and not interpolated.
        jumps: Where the raw F0 has just jumped by about an octave or more.
    """

    semitones: np.ndarray
    base_hertz: float
    measured: np.ndarray
    jumps: np.ndarray

    def in_hertz(self, semitones: np.ndarray) -> np.ndarray:
        return self.base_hertz * 2 ** (semitones / 12)


def clean(hertz: np.ndarray, settings: IntonationSettings) -> CleanF0:
    """Interpolate outliers and voiceless frames linearly, smooth, and convert to semitones.

        semitones = 12 log2(F0 / b)

    The base value b is the median of the smoothed F0 at or below ``settings.base_percentile``.
    Before the first measured frame and after the last, F0 is held constant.
    """
    measured, jumps = inliers(hertz, settings.outlier_distance), _octave_jumps(hertz)
    kept = np.flatnonzero(measured)
    if len(kept) == 0:
        return CleanF0(np.full(len(hertz), np.nan), np.nan, measured, jumps)

    interpolated = np.interp(np.arange(len(hertz)), kept, hertz[kept])
    smooth, window = interpolated, settings.smoothing_frames
    if _SMOOTHING_ORDER + 1 < window <= len(interpolated):
        # The filter overshoots at a step, and must stay above 0 Hz.
        smooth = np.maximum(savitzky_golay(interpolated, window), interpolated.min() / 2)
    base = float(low_median(np.sort(smooth)[np.newaxis], settings.base_percentile)[0])
    return CleanF0(12 * np.log2(smooth / base), base, measured, jumps)


def savitzky_golay(values: np.ndarray, window: int) -> np.ndarray:
    """SciPy's ``savgol_filter``, without finding the weights anew for each utterance."""
    weights, half = _smoothing_weights(window), window // 2
    first, last = weights[:half] @ values[:window], weights[half + 1 :] @ values[-window:]
    return np.concatenate([first, np.correlate(values, weights[half]), last])


@cache
def _smoothing_weights(window: int) -> np.ndarray:
    """Row i weighs a window's values to give the fitted cubic at its frame i."""
    from scipy.signal import savgol_filter

    return savgol_filter(np.eye(window), window, _SMOOTHING_ORDER, axis=0)


def low_median(rows: np.ndarray, percentile: float) -> np.ndarray:
    """For each sorted row, the median of its values at or below a percentile."""
    limit = rows[:, int((rows.shape[1] - 1) * percentile / 100 + 1e-9), np.newaxis]
    count = (rows <= limit + 1e-9).sum(axis=1)  # Smoothing leaves equal values a rounding apart.
    row = np.arange(len(rows))
    return (rows[row, (count - 1) // 2] + rows[row, count // 2]) / 2


def inliers(hertz: np.ndarray, distance: float) -> np.ndarray:
    """Which frames are voiced and not outliers. Each unbroken voiced run is judged whole.

    A run is suspect if most of it lies ``distance`` semitones from the utterance's median, or if it
    lasts under 60 ms. It is an outlier if it never comes within half that distance of the line
    interpolated between the other runs. So an excursion that the voice glides into is kept.
    """
    frames, result = np.flatnonzero(hertz > 0), np.zeros(len(hertz), dtype=bool)
    semitones = 12 * np.log2(hertz[frames])
    is_break = (np.abs(np.diff(semitones)) > _BREAK_SEMITONES) | (np.diff(frames) > 1)
    starts = np.append(0, np.flatnonzero(is_break) + 1)
    sizes = np.diff(starts, append=len(frames))
    is_long = np.repeat(sizes >= _MIN_RUN_FRAMES, sizes)
    if not is_long.any():
        return result
    ordered = np.sort(semitones[is_long])
    far = np.abs(semitones - ordered[len(ordered) // 2]) > distance
    suspect = (2 * np.add.reduceat(far, starts) > sizes) | (sizes < _RELIABLE_RUN_FRAMES)
    if (reliable := np.repeat(~suspect, sizes)).any():
        deviation = np.abs(semitones - np.interp(frames, frames[reliable], semitones[reliable]))
        far = np.repeat(np.minimum.reduceat(deviation, starts) > distance / 2, sizes)
    result[frames] = is_long & ~far
    return result


def _octave_jumps(hertz: np.ndarray) -> np.ndarray:
    frames, jumps = np.flatnonzero(hertz > 0), np.zeros(len(hertz), dtype=bool)
    steps = np.abs(np.diff(12 * np.log2(hertz[frames])))
    jumps[frames[1:]] = (steps >= _OCTAVE_SEMITONES) & (np.diff(frames) <= _JUMP_FRAMES)
    return jumps
