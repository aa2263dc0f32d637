"""Permutation tests of many measures' team scores at once, where some scores are missing."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from entrain_core.stats.inference import Inference, relabelling_test, sign_flip_test
from entrain_core.stats.options import ALPHA

Columns = dict[str, np.ndarray]

# In which of two levels a team has a score; 0 for neither.
_FIRST, _SECOND, _BOTH = 1, 2, 3
RARE_LEVEL = "Too few teams: a test needs at least two with a score in each level."


def team_means(values: np.ndarray, teams: pd.Series | np.ndarray) -> np.ndarray:
    """A row per team, in order of appearance: the mean of its values that are not missing."""
    return pd.DataFrame(values).groupby(pd.factorize(teams)[0]).mean().to_numpy()


def compare_with_zero(scores: np.ndarray, permutations: int, seed: int = 0) -> Columns:
    """Test each column of teams' scores, some of which may be missing."""
    results = _empty_results(scores.shape[1])
    for present, columns in _group_by_pattern(~np.isnan(scores)):
        sample = scores[:, columns][present]
        results["n"][columns] = len(sample)
        if len(sample) == 1:
            results["effect"][columns] = sample[0]
            results["note"][columns] = "Only one team has a score, and a test needs several."
        elif len(sample):
            _record(
                results, columns, sign_flip_test(sample, permutations, seed), _pooled_sd(sample)
            )
    return results


def compare_levels(
    first: np.ndarray, second: np.ndarray, permutations: int, seed: int = 0
) -> tuple[Columns, np.ndarray]:
    """Test second minus first in each column of teams' scores, and say which teams were used.

    Teams seen in both levels are compared with themselves, and the others with each other. Either
    part is left out if it has too few teams to estimate its own variance.
    """
    results = _empty_results(first.shape[1])
    used = np.zeros(first.shape, dtype=bool)
    seen = _FIRST * ~np.isnan(first) + _SECOND * ~np.isnan(second)
    for pattern, columns in _group_by_pattern(seen):
        a, b = first[:, columns], second[:, columns]
        only_a, only_b, both = pattern == _FIRST, pattern == _SECOND, pattern == _BOTH
        within, between = both.sum() >= 2, min(only_a.sum(), only_b.sum()) >= 2
        if not (within or between):
            results["n"][columns] = np.count_nonzero(pattern)
            results["note"][columns] = RARE_LEVEL if pattern.any() else ""
            used[:, columns] = pattern[:, None] > 0
            if (has_a := only_a | both).any() and (has_b := only_b | both).any():
                results["effect"][columns] = b[has_b].mean(axis=0) - a[has_a].mean(axis=0)
            continue
        both, only_a, only_b = both & within, only_a & between, only_b & between
        paired = b[both] - a[both]
        paired[np.isclose(a[both], b[both], rtol=1e-9, atol=0)] = 0
        if between:
            result = relabelling_test(paired, a[only_a], b[only_b], permutations, seed)
        else:
            result = sign_flip_test(paired, permutations, seed)
        kept = both | only_a | only_b
        used[:, columns] = kept[:, None]
        results["n"][columns] = kept.sum()
        results["design"][columns] = "paired" if not between else "mixed" if within else "between"
        if left_out := np.count_nonzero(pattern) - kept.sum():
            which = "both levels" if between else "one level only"
            results["note"][columns] = f"Teams left out, seen in {which}: {left_out}."
        _record(results, columns, result, _pooled_sd(a[both | only_a], b[both | only_b]))
    return results, used


def _group_by_pattern(patterns: np.ndarray) -> Iterator[tuple[np.ndarray, list[int]]]:
    """Each distinct column, and where it occurs. Measures of the same teams are tested at once."""
    groups = defaultdict(list)
    for number, column in enumerate(patterns.T):
        groups[column.tobytes()].append(number)
    return ((patterns[:, columns[0]], columns) for columns in groups.values())


def _pooled_sd(*samples: np.ndarray) -> np.ndarray:
    """The pooled standard deviation; missing where the scores differ by rounding error at most."""
    squares = np.sum([len(sample) * sample.var(axis=0) for sample in samples], axis=0)
    sd = np.sqrt(squares / sum(len(sample) - 1 for sample in samples))
    return np.where(sd > 1e-9 * np.abs(np.vstack(samples)).max(axis=0), sd, np.nan)


def _empty_results(count: int) -> Columns:
    numbers = ("effect", "ci_low", "ci_high", "p", "sd", "smallest_p")
    results = {name: np.full(count, np.nan) for name in numbers}
    results |= {name: np.full(count, "", dtype=object) for name in ("design", "method", "note")}
    return results | {"n": np.zeros(count, dtype=np.int64)}


def _record(results: Columns, columns: list[int], result: Inference, sd: np.ndarray) -> None:
    for name in ("effect", "ci_low", "ci_high", "p", "smallest_p", "method"):
        results[name][columns] = getattr(result, name)
    results["sd"][columns] = sd
    if result.smallest_p >= ALPHA:
        results["note"][columns] += (
            f" Too few teams to reach significance: with {results['n'][columns[0]]}, p can't fall "
            f"below {result.smallest_p:.3g}, and the interval has no limits."
        )
    results["note"][columns] += np.where(np.isnan(sd), " The teams' scores don't vary.", "")
