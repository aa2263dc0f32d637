"""Array arithmetic by group. An undefined ratio or mean is missing, without a warning."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> np.ndarray:
    """The quotient, missing where the denominator is 0."""
    return np.asarray(numerator) / np.where(np.asarray(denominator) == 0, np.nan, denominator)


def known_mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The mean of the values that are not missing."""
    known = ~np.isnan(values)
    return ratio(np.where(known, values, 0).sum(axis), known.sum(axis))


def group_means(group: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The mean of the known values in each of ``count`` numbered groups."""
    known = ~np.isnan(values)
    sums = np.bincount(group[known], values[known], count)
    return ratio(sums, np.bincount(group[known], minlength=count))


def group_sums(group: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The sum of the rows in each of ``count`` numbered groups. Group -1 is left out."""
    if values.ndim == 1:
        return np.bincount(group + 1, values, count + 1)[1:]
    sums = np.empty((count, values.shape[1]))
    for column in range(values.shape[1]):
        sums[:, column] = group_sums(group, values[:, column], count)
    return sums


def equal_runs(numbers: np.ndarray) -> list[slice]:
    """The stretches of equal numbers, which are not negative."""
    bounds = np.flatnonzero(np.diff(numbers, prepend=-1, append=-1)).tolist()
    return [slice(*each) for each in pairwise(bounds)]


def golden_sequence(number: np.ndarray) -> np.ndarray:
    """The fractional part of the golden ratio times each number."""
    return number * (1 + 5**0.5) / 2 % 1


def scattered_order(number: np.ndarray) -> np.ndarray:
    """An order that needs no seed, any stretch of which spreads evenly over consecutive numbers."""
    return np.argsort(golden_sequence(number), kind="stable")


def centred(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each value less its group's mean. A difference that is only rounding becomes 0."""
    deviations = values - group_means(group, values, group.max(initial=0) + 1)[group]
    return np.where(np.abs(deviations) < 1e-10 * np.abs(values), 0, deviations)
