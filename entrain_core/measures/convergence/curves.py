"""Intervals, distances between speakers, and the convergence variables of a curve.

These follow Yu, Litman, Ma & Wu, section 5.2 and equations 6 and 7. Axes:

    scores   (speaker, interval, category, draw), 0 where the speaker is silent
    curves   (..., interval): the team difference TDiff, missing where fewer than two speak
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from entrain_core.measures.arrays import known_mean, ratio

# An utterance that starts on a boundary opens the later interval, whatever rounding did to it.
_BOUNDARY_TOLERANCE = 1e-9

Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]

# Two intervals that differ by less than this share of the curve's height differ only by rounding.
_CURVE_TOLERANCE = 1e-12


@dataclass(frozen=True)
class UtteranceScores:
    """Utterances' scores. A speaker's score is the sum of ``values`` over the sum of ``weights``.

    Attributes:
        values: A row per utterance and a column per category.
        weights: 1 to get means, the number of words to get shares, 0 to leave an utterance out.
        strata: Given if the values count words: a number from 0 per utterance. Shuffles stay
            within a stratum.
        lengths: Given if the values depend on an utterance's length: its words.
        displayed: What to show as a speaker's score, if not the first category.
    """

    values: np.ndarray
    weights: np.ndarray
    strata: np.ndarray | None = None
    displayed: np.ndarray | None = None
    lengths: np.ndarray | None = None

    def take(self, rows: np.ndarray | slice) -> "UtteranceScores":
        """These utterances' scores."""
        optional = (self.strata, self.displayed, self.lengths)
        more = (None if part is None else part[rows] for part in optional)
        return UtteranceScores(self.values[rows], self.weights[rows], *more)

    def stratified(self, group: np.ndarray) -> np.ndarray:
        """A number for each utterance's group and stratum."""
        return group if self.strata is None else group * (self.strata.max() + 1) + self.strata

    def totals(self) -> np.ndarray:
        """What each utterance adds to the score that is shown."""
        return self.values[:, 0] if self.displayed is None else self.displayed


def interval_numbers(utterances: pd.DataFrame, intervals: int) -> np.ndarray:
    """Each utterance's interval, from 1."""
    return interval_index(relative_time(utterances), intervals) + 1


def interval_index(time: np.ndarray, intervals: int) -> np.ndarray:
    """The interval, from 0, of each value of :func:`relative_time`."""
    return np.minimum(np.floor(time * intervals + _BOUNDARY_TOLERANCE).astype(int), intervals - 1)


def relative_time(utterances: pd.DataFrame) -> np.ndarray:
    """How far into its conversation each utterance starts, from 0 to 1.

    The scale runs from the first start to the last end. An utterance with no time goes with the one
    before it. Where most have none, the scale counts utterances instead.
    """
    conversation = utterances["conversation"].factorize()[0]
    starts = utterances["start"].groupby(conversation)
    first = starts.transform("min")
    last = np.fmax(utterances["end"], utterances["start"]).groupby(conversation).transform("max")
    size = starts.transform("size")
    timed = (starts.transform("count") > size / 2) & (starts.transform("max") > first)
    by_time = (starts.ffill().fillna(first) - first) / (last - first)
    return by_time.where(timed, starts.cumcount() / size).to_numpy()


class Comparison(NamedTuple):
    """A distance between scores, and the matching way to recentre scores on a partner's mean.

    The variance correction uses ``recentre(scores, shares, means, target)``, where ``shares`` is
    each interval's weight in a speaker's mean. The distance between scores and their recentred copy
    must not depend on the speaker's trend, or that trend would be mistaken for a change in their
    variance.

    Attributes:
        metric: SciPy's name for the distance.
        unit: A factor for the distance.
    """

    distance: Distance
    metric: str
    recentre: Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    unit: float = 1


def absolute(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The sum of |a - b| over the categories."""
    gap = a - b
    return np.abs(gap, out=gap).sum(axis=-2)


def relative(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The sum of |a - b| / (a + b) over the categories, with 0 where both are 0."""
    gap, total = a - b, a + b
    total += np.finfo(total.dtype).tiny
    return np.divide(np.abs(gap, out=gap), total, out=gap).sum(axis=-2)


def _shifted(
    scores: np.ndarray, shares: np.ndarray, means: np.ndarray, target: np.ndarray
) -> np.ndarray:
    return scores + (target - means)


def _scaled(
    rates: np.ndarray, shares: np.ndarray, means: np.ndarray, target: np.ndarray
) -> np.ndarray:
    return rates * _mean_ratio(target, means)


def _shifted_rates(
    rates: np.ndarray, shares: np.ndarray, means: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """target + trend + residual · sqrt(target / mean), where the trend is linear and has mean 0.

    The variance of a count is proportional to its mean, so residuals scale by the square root.
    """
    number = np.arange(shares.shape[1], dtype=rates.dtype)
    time = number - (shares @ number)[:, None]
    variance = (shares * time**2).sum(axis=1, keepdims=True)
    trend_slope = interval_sums(rates, shares * time / np.maximum(variance, 1e-9))
    scale = np.sqrt(_mean_ratio(target, means))
    moved = rates * scale
    moved += time[..., None, None] * (trend_slope * (1 - scale))
    moved += target - means * scale
    return np.maximum(moved, 0, out=moved)


def _mean_ratio(target: np.ndarray, own: np.ndarray) -> np.ndarray:
    return target / np.where(own == 0, 1, own)


def interval_sums(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each speaker's weighted sum over the intervals, on an axis of length 1."""
    return np.einsum("si,sicd->scd", weights, scores)[:, None]


LEVELS = Comparison(absolute, "cityblock", _shifted)
RATES_IN_POINTS = Comparison(absolute, "cityblock", _shifted_rates, unit=100)
RATES_AS_RATIOS = Comparison(relative, "canberra", _scaled)


def changes(curves: np.ndarray) -> np.ndarray:
    """C(q, p) = TDiff(q) - TDiff(p) for all q < p, in the order of ``np.triu_indices``."""
    earlier, later = np.triu_indices(curves.shape[-1], 1)
    change = curves[..., earlier] - curves[..., later]
    change[np.abs(change) < _CURVE_TOLERANCE * np.fmax.reduce(curves, axis=-1, keepdims=True)] = 0
    return change


def centred_intervals(curves: np.ndarray) -> np.ndarray:
    """Each interval's number, less the mean number of the intervals that its curve has."""
    number = np.where(np.isnan(curves), np.nan, np.arange(curves.shape[-1]))
    return number - known_mean(number)[..., None]


def slope(curves: np.ndarray) -> np.ndarray:
    """Minus the least-squares slope on the interval number: positive where speakers converge."""
    centred = centred_intervals(curves)
    return 0.0 - ratio(np.nansum(centred * curves, axis=-1), np.nansum(centred**2, axis=-1))


def _positive(change: np.ndarray) -> np.ndarray:
    return np.where(change > 0, change, np.nan)


_OF_CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "convergence_max": lambda change: np.fmax.reduce(_positive(change), axis=-1),
    "convergence_min": lambda change: np.fmin.reduce(_positive(change), axis=-1),
    "convergence_abs_max": lambda change: np.fmax.reduce(np.abs(change), axis=-1),
    "convergence_abs_min": lambda change: np.fmin.reduce(np.abs(change), axis=-1),
}
VARIABLES = (*_OF_CHANGES, "convergence_slope")


def convergence_variables(curves: np.ndarray) -> dict[str, np.ndarray]:
    """Max, Min, absMax, absMin and the slope of each curve, by the measure's name."""
    change = changes(curves)
    variables = {name: variable(change) for name, variable in _OF_CHANGES.items()}
    return variables | {"convergence_slope": slope(curves)}
