"""Time-aligned moving averages (TAMA) and their lagged correlation, after Kousidis et al. (2008).

A frame's average is Σ d_u x_u / Σ d_u, where d_u is the seconds of unit u inside the frame. The
baseline shifts each speaker's residuals circularly, and goes through the same search over lags.
``benchmarks/chance_levels.py`` checks it on independent speakers who drift together.
"""

from typing import NamedTuple

import numpy as np

from entrain_core.corpus.words import spans
from entrain_core.measures.acoustic.data import AcousticData
from entrain_core.measures.acoustic.proximity import MOSTLY_ZERO
from entrain_core.measures.arrays import equal_runs, group_means, known_mean
from entrain_core.measures.options import AcousticOptions
from entrain_core.tables import Tables

_MIN_FRAMES = 4
# The circular shifts, as fractions of a speaker's number of units.
_SHIFTS = np.linspace(0.15, 0.85, 20)
_KEYS_PER_MEMBER = 2**32
_FRAMES_AT_ONCE = 5_000
_FRAMES_PER_TREND_TERM = 12
_TOO_SHORT = f"No two speakers are both heard in {_MIN_FRAMES} frames, with values that vary."
_NO_TIMES = "This needs a start and an end time for each utterance."
_NO_SHIFTS = "Too few units to shift for a chance level."


def tama(data: AcousticData, feature: str) -> Tables:
    """The highest Pearson r between two speakers' moving averages, over lags in both directions.

    In a group it is averaged over the pairs who have an exchange. ``n`` counts the frames that a
    pair shares. Who follows whom is the highest r with the follower at least one step behind.
    """
    # One speaker's long turn is the other's silence.
    if feature in data.lengths or feature in MOSTLY_ZERO:
        return {}
    a, b = np.unique(np.sort(data.pairs[1:], axis=0), axis=1)
    lags, series = data.options.lags, _moving_averages(data, feature)
    batches = np.flatnonzero(np.diff(np.cumsum(series.size[a]) // _FRAMES_AT_ONCE)) + 1
    found = [
        [lagged_correlations(series, one, other, lag) for lag in range(-lags, lags + 1)]
        for one, other in np.hsplit(np.array([a, b]), batches)
    ]
    r = np.hstack([[each for each, _ in batch] for batch in found])
    n = np.concatenate([batch[lags][1] for batch in found])

    is_heard = (series.size[a] > 0) & (series.size[b] > 0)
    value, excess, frames = (
        group_means(data.conversation[a[is_heard]], each[is_heard], len(data.names))
        for each in (*_peak_and_excess(r), n * 1.0)
    )
    reason = np.where(data.durations > 0, data.missing_reasons(feature, _TOO_SHORT), _NO_TIMES)
    behind, beyond = np.hstack([_peak_and_excess(r[lags + 1 :]), _peak_and_excess(r[:lags])])
    return {
        "measures": data.rows("tama", feature, value, excess, frames.round(), reason, _NO_SHIFTS),
        "followers": data.followers(
            "tama", feature, np.append(a, b), np.append(b, a), behind, beyond, np.tile(n, 2)
        ),
    }


class Series(NamedTuple):
    """The frames in which a member is heard, a row each, by member and then by time.

    Attributes:
        key: member · _KEYS_PER_MEMBER + the frame's number.
        averages: The real moving average, then that of each shift.
        size: Each member's number of rows.
    """

    key: np.ndarray
    averages: np.ndarray
    size: np.ndarray


def _moving_averages(data: AcousticData, feature: str) -> Series:
    from scipy.sparse import csr_array

    values = data.values(feature)
    known = np.flatnonzero(np.isfinite(values) & (data.times[:, 1] > data.times[:, 0]))
    known = known[np.argsort(data.unit_member[known], kind="stable")]
    values, times, member = values[known], data.times[known], data.unit_member[known]
    frames = frame_counts(data.durations[data.conversation[member]], data.options)
    unit, frame, seconds = frame_overlaps(times, frames, data.options)
    key, row = np.unique(member[unit] * _KEYS_PER_MEMBER + frame, return_inverse=True)
    shares = seconds / np.bincount(row, seconds)[row]

    columns = np.empty((len(known), len(_SHIFTS) + 2))
    for own in equal_runs(member):
        columns[own] = _real_and_shifted(values[own], times[own], frames[own.start])
    averages = csr_array((shares, (row, unit)), (len(key), len(known))) @ columns
    for own in equal_runs(key // _KEYS_PER_MEMBER):
        averages[own, 1:] = _match_residual_sd(averages[own])
    size = np.bincount(key // _KEYS_PER_MEMBER, minlength=len(data.conversation))
    return Series(key, averages[:, 1:], size)


def frame_counts(durations: np.ndarray, options: AcousticOptions) -> np.ndarray:
    """How many frames cover so many seconds. The last frame may be cut."""
    return np.ceil((durations - options.frame) / options.step - 1e-9).clip(0).astype(int) + 1


def frame_overlaps(
    times: np.ndarray, frames: np.ndarray, options: AcousticOptions
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each unit and frame that overlap, and the seconds that they do.

    Args:
        frames: For each unit, the number of frames in its conversation.
    """
    start, end = times.T
    first = np.clip((start - options.frame) // options.step + 1, 0, frames).astype(int)
    counts = np.clip(np.ceil(end / options.step), first, frames).astype(int) - first
    frame, unit = spans(first, counts), np.repeat(np.arange(len(times)), counts)
    onset = frame * options.step
    seconds = np.minimum(end[unit], onset + options.frame) - np.maximum(start[unit], onset)
    overlaps = seconds > 1e-6
    return unit[overlaps], frame[overlaps], seconds[overlaps]


def lagged_correlations(
    series: Series, a: np.ndarray, b: np.ndarray, lag: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of members: r with ``a`` so many frames behind ``b``, and the frames shared.

    The columns of r are both real series, a's shifts with b's real one, and b's shifts with a's.
    """
    rows = spans((series.size.cumsum() - series.size)[a], series.size[a])
    pair = np.repeat(np.arange(len(a)), series.size[a])
    wanted = series.key[rows] + (b - a)[pair] * _KEYS_PER_MEMBER - lag
    other = np.searchsorted(series.key, wanted).clip(max=len(series.key) - 1)
    is_shared = series.key[other] == wanted
    n = np.bincount(pair[is_shared], minlength=len(a))
    is_shared &= n[pair] >= _MIN_FRAMES
    sizes = n[n >= _MIN_FRAMES]

    def sums(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, sizes.cumsum() - sizes)

    def deviations(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From each pair's mean, and their norm: missing if they are only rounding error."""
        mean = sums(values) / sizes[:, None]
        values -= np.repeat(mean, sizes, axis=0)
        norm = np.sqrt(sums(values**2))
        return values, np.where(norm > 1e-9 * np.abs(mean), norm, np.nan)

    (x, x_norm), (y, y_norm) = (deviations(series.averages[at[is_shared]]) for at in (rows, other))
    a_shifted = sums(x * y[:, :1]) / (x_norm * y_norm[:, :1])
    b_shifted = sums(y * x[:, :1]) / (y_norm * x_norm[:, :1])
    r = np.full((len(a), 2 * len(_SHIFTS) + 1), np.nan)
    r[n >= _MIN_FRAMES] = np.hstack([a_shifted, b_shifted[:, 1:]])
    return r, n


def _real_and_shifted(values: np.ndarray, times: np.ndarray, frames: int) -> np.ndarray:
    """Columns of a speaker's trend, their values, and the trend plus shifted residuals.

    The model is value = polynomial in time + b · log duration + noise scale · residual, fitted by
    weighted least squares. Only the residuals shift, so partners who merely drift the same way
    correlate just as well after a shift. Shifted residuals are made orthogonal to the model again,
    and scaled to their original norm.
    """
    terms = min(max(frames // _FRAMES_PER_TREND_TERM, 1), 3) + 1
    if len(values) < terms + 3:
        return np.column_stack([values, values, np.full((len(values), len(_SHIFTS)), np.nan)])
    start, end = times.T
    powers = np.vander((start + end) / 2 / end.max() - 0.5, terms)
    length = np.log(end - start)
    design = np.column_stack([powers, length])
    noise = _noise_scale(values - design @ np.linalg.lstsq(design, values)[0], length)[:, None]
    basis, singular_values, _ = np.linalg.svd(design / noise, False)
    trend, scaled = basis[:, singular_values > 1e-9 * singular_values[0]], values / noise[:, 0]
    residuals = scaled - trend @ (trend.T @ scaled)
    steps = np.round(_SHIFTS * len(values)).astype(int).clip(1, len(values) - 1)
    shifted = residuals[(np.arange(len(values))[:, None] + steps) % len(values)]
    shifted -= trend @ (trend.T @ shifted)
    shifted *= np.linalg.norm(residuals) / np.maximum(np.linalg.norm(shifted, axis=0), 1e-300)
    fitted = (scaled - residuals)[:, None] * noise
    return np.column_stack([fitted, values, fitted + shifted * noise])


def _match_residual_sd(frames: np.ndarray) -> np.ndarray:
    """Drop the trend's column, and scale each series' residuals from it to the real series' SD.

    Where speakers share a trend, their r depends mostly on the size of these residuals.
    """
    trend, series = frames[:, :1], frames[:, 1:]
    if len(frames) < _MIN_FRAMES or np.isnan(series).any():
        return series
    residuals = series - trend
    left = residuals - residuals.mean(axis=0)
    if np.ptp(trend) > 1e-9 * np.abs(trend).max():
        line = trend - trend.mean()
        left -= line * (line.T @ left) / (line.T @ line)
    spread = np.linalg.norm(left, axis=0)
    factor = np.divide(spread[0], spread, out=np.ones_like(spread), where=spread > 0)
    return series + (factor - 1) * residuals


def _noise_scale(residuals: np.ndarray, length: np.ndarray) -> np.ndarray:
    """Each unit's relative SD, duration^p, with p from regressing log |residual| on log duration.

    ``length`` is the log duration.
    """
    size, length = np.abs(residuals), length - length.mean()
    power = length @ np.log(size + 0.1 * size.mean() + 1e-300) / max(length @ length, 1e-9)
    return np.exp(np.clip(power, -1, 1) * length)


def _peak_and_excess(r: np.ndarray) -> np.ndarray:
    """Each pair's highest r over the lags, and its excess over the shifted series' highest."""
    highest = np.fmax.reduce(r, axis=0, initial=np.nan)
    return np.array([highest[:, 0], highest[:, 0] - known_mean(highest[:, 1:])])
