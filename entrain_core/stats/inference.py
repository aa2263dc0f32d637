"""Permutation and t tests on one number per team, their intervals, and the adjustment of p.

Arrays have a row per team and a column per measure, and no missing values. A p-value is twice the
smaller one-sided one. An interval inverts its test: it holds every effect that the test would not
reject, so it excludes 0 just when p < .05. The tests compare exact p-values with SciPy's, and
``benchmarks/calibration`` measures the error rates.

Each column is sorted before arrangements are drawn, so p doesn't depend on the teams' order.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from entrain_core.stats.options import ALPHA, POWER

# Up to this many arrangements are all listed, and the test is exact.
EXACT_ARRANGEMENTS = 2**14
# With more teams, the t distribution replaces the permutation distribution, which it then matches.
PERMUTED_TEAMS = 200

_TIE = 1e-9
_BISECTIONS = 18
_BATCH_MEASURES = 16  # Each takes over a megabyte during the search for its interval.

METHOD_TITLES = {"false_discovery_rate": "Benjamini-Hochberg", "holm": "Holm"}
_STATSMODELS_METHODS = {"false_discovery_rate": "fdr_bh", "holm": "holm"}


@dataclass(frozen=True)
class Inference:
    """One number per measure in each array. The limits are missing where nothing can be rejected.

    Attributes:
        smallest_p: The least p that any data from this many teams could give.
    """

    effect: np.ndarray
    ci_low: np.ndarray
    ci_high: np.ndarray
    p: np.ndarray
    smallest_p: float
    method: str


def sign_flip_test(differences: np.ndarray, permutations: int = 9_999, seed: int = 0) -> Inference:
    """Test whether the teams' differences centre on 0, by flipping their signs.

    Flipping a subset of the teams raises the mean, less an effect d, just when that subset's own
    mean is below d. So the subsets' means give p and the interval's limits alike.
    """
    teams, differences = len(differences), np.sort(differences, axis=0)
    effect = differences.mean(axis=0)
    if teams > PERMUTED_TEAMS:
        return t_test([(1, differences)])
    exact = 2**teams <= EXACT_ARRANGEMENTS
    weights = _subset_weights(teams, None if exact else permutations, seed)
    total = 2**teams if exact else permutations + 1
    empty = total - len(weights)  # Flipping no team ties with the data on both sides.

    means = differences.T @ weights.T
    means[np.abs(means) < _TIE * np.abs(differences).max(axis=0)[:, None]] = 0
    tail = empty + np.minimum((means <= 0).sum(axis=1), (means >= 0).sum(axis=1))
    low = high = np.full(len(effect), np.nan)
    if (rank := _largest_rejected_count(total) - empty) >= 0:
        means.sort(axis=1)
        low, high = means[:, rank], means[:, -1 - rank]
    return Inference(
        effect, low, high, np.minimum(2 * tail / total, 1), 2 * empty / total, _method_name(exact)
    )


def relabelling_test(
    paired: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    permutations: int = 9_999,
    seed: int = 0,
) -> Inference:
    """Test the second level against the first by relabelling teams, with Welch's t as statistic.

    The effect is w · mean(paired) + (1 - w) · (mean(second) - mean(first)), with w from
    :func:`_paired_share`.

    Relabelling rejects too often where the smaller of two unequal groups varies more. There,
    Welch's own test must reject as well: p is the larger of the two, and the interval the wider.

    Args:
        paired: Second minus first, for the teams seen in both levels: none, or at least two. Their
            signs are flipped along with each relabelling.
        first: The teams seen in the first level only: at least two. Likewise ``second``.
    """
    paired, first, second = (np.sort(each, axis=0) for each in (paired, first, second))
    sizes = len(paired), len(first), len(second)
    share = _paired_share(*sizes)
    parts = [(share, paired), (share - 1, first), (1 - share, second)]
    if sum(sizes) > PERMUTED_TEAMS:
        return t_test(parts)
    unpaired = np.vstack([first, second])
    unpaired = unpaired - unpaired.mean(axis=0)
    arrangements = _arrangements(*sizes, permutations, seed)
    cuts = range(_BATCH_MEASURES, unpaired.shape[1], _BATCH_MEASURES)
    batches = zip(np.hsplit(paired, cuts), np.hsplit(unpaired, cuts), strict=True)
    result = _concatenate([_relabelled(*batch, arrangements) for batch in batches])
    if len(first) == len(second):
        return result
    welch = t_test(parts)
    return replace(
        result,
        ci_low=np.minimum(result.ci_low, welch.ci_low),
        ci_high=np.maximum(result.ci_high, welch.ci_high),
        p=np.maximum(result.p, welch.p),
        method=f"{result.method} and Welch",
    )


def t_test(parts: list[tuple[float, np.ndarray]]) -> Inference:
    """Test a weighted sum of independent samples' means, with Satterthwaite's degrees of freedom.

    With v_k = weight_k² s_k² / n_k: se² = Σ v_k, and df = se⁴ / Σ (v_k² / (n_k - 1)).
    One sample gives Student's test, and two with weights -1 and 1 give Welch's.
    """
    from scipy.special import stdtr

    parts = [(weight, sample) for weight, sample in parts if weight]
    effect = np.sum([weight * sample.mean(axis=0) for weight, sample in parts], axis=0)
    sizes = np.array([[len(sample)] for _, sample in parts])
    variances = np.array([weight**2 * sample.var(axis=0, ddof=1) for weight, sample in parts])
    variances = np.maximum(variances / sizes, 1e-100)
    se = np.sqrt(variances.sum(axis=0))
    df = se**4 / (variances**2 / (sizes - 1)).sum(axis=0)
    ci_half_width = critical_t(df) * se
    p = 2 * stdtr(df, -np.abs(effect / se))
    return Inference(effect, effect - ci_half_width, effect + ci_half_width, p, 0, "t")


def _concatenate(parts: list[Inference]) -> Inference:
    numbers = np.hstack([[part.effect, part.ci_low, part.ci_high, part.p] for part in parts])
    effect, low, high, p = numbers
    return replace(parts[0], effect=effect, ci_low=low, ci_high=high, p=p)


def _relabelled(
    paired: np.ndarray, unpaired: np.ndarray, arrangements: "_Arrangements"
) -> Inference:
    scale = np.abs(np.vstack([paired, unpaired])).max(axis=0)
    scale[scale == 0] = 1
    paired, unpaired = paired / scale, unpaired / scale
    estimates, variances = arrangements.moments(paired, unpaired)
    ses = np.sqrt(np.maximum(variances, 1e-14))
    t = estimates / ses
    effect, se, total = estimates[:, 0], ses[:, 0], t.shape[1]
    tolerance = _TIE * (1 + np.abs(t[:, :1]))
    above = (t >= t[:, :1] - tolerance).sum(axis=1)
    below = (t <= t[:, :1] + tolerance).sum(axis=1)

    low = high = np.full(len(effect), np.nan)
    if (max_count := _largest_rejected_count(total)) >= 1:
        residuals = (
            (paired - effect) / se,
            (unpaired - np.outer(arrangements.second[0], effect)) / se,
        )
        down, up = _rejection_limits(
            arrangements, *residuals, t[:, 0], (above <= max_count, below <= max_count)
        )
        low, high = (effect - down * se) * scale, (effect + up * se) * scale
    p = np.minimum(2 * np.minimum(above, below) / total, 1)
    return Inference(effect * scale, low, high, p, 2 / total, _method_name(arrangements.exact))


@dataclass(frozen=True)
class _Arrangements:
    """Per row, a sign for each paired team and a 1 for each other team put in the second level.

    The first row is the arrangement observed.
    """

    signs: np.ndarray
    second: np.ndarray
    exact: bool

    def moments(self, paired: np.ndarray, unpaired: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The estimate and its squared error, by measure and arrangement."""
        n_paired, n_second = len(paired), int(self.second[0].sum())
        n_first = len(unpaired) - n_second
        share = _paired_share(n_paired, n_first, n_second)
        sums, squares = unpaired.T @ self.second.T, unpaired.T**2 @ self.second.T
        groups = [
            (1 - share, n_second, sums, squares),
            (share - 1, n_first, _totals(unpaired) - sums, _totals(unpaired**2) - squares),
        ]
        if n_paired:
            groups.append((share, n_paired, paired.T @ self.signs.T, _totals(paired**2)))
        estimate, variance = np.zeros((2, *sums.shape))
        for weight, size, summed, squared in groups:
            estimate += weight / size * summed
            variance += weight**2 / (size * (size - 1)) * (squared - summed**2 / size)
        return estimate, variance


def _rejection_limits(
    arrangements: _Arrangements,
    paired: np.ndarray,
    unpaired: np.ndarray,
    observed: np.ndarray,
    rejected: tuple[np.ndarray, np.ndarray],
) -> list[np.ndarray]:
    """How many errors below and above the estimate an effect must lie to be rejected.

    ``paired`` and ``unpaired`` are residuals in units of the error. With an effect u added to them,
    each arrangement's estimate is linear in u and its variance quadratic, so bisection is cheap.
    """
    unit = np.ones((len(paired), 1)), arrangements.second[:1].T
    estimate, variance = arrangements.moments(paired, unpaired)
    slope, curvature = arrangements.moments(*unit)
    cross = arrangements.moments(paired + unit[0], unpaired + unit[1])[1] - variance - curvature
    max_count = _largest_rejected_count(estimate.shape[1])

    limits = []
    for side, zero_rejected in zip((1, -1), rejected, strict=True):
        # Angles span all of u > 0. Starting from the test of 0 keeps p and interval consistent.
        start = np.arctan(np.maximum(side * observed, 0))
        inner = np.where(zero_rejected, 0, start)
        outer = np.where(zero_rejected, start, np.pi / 2)
        # An arrangement's t stays above u up to some u. Each step settles those on one side.
        measure, drawn = np.nonzero(side * estimate[:, 1:] > -_TIE)
        drawn += 1
        undecided = [side * estimate[measure, drawn], slope[0, drawn], variance[measure, drawn]]
        undecided += [side * cross[measure, drawn], curvature[0, drawn], measure]
        settled = np.ones(len(start))
        for _ in range(_BISECTIONS):
            middle = (inner + outer) / 2
            level, rise, constant, linear, square, measure = undecided
            u = np.tan(middle)[measure]
            se = np.sqrt(np.maximum(constant + u * (linear + u * square), 0))
            above = level + u * rise >= (1 - _TIE) * u * se
            count = settled + np.bincount(measure[above], minlength=len(start))
            outside = count <= max_count
            inner, outer = np.where(outside, inner, middle), np.where(outside, middle, outer)
            settled = np.where(outside, count, settled)
            unsettled = np.flatnonzero(above != outside[measure])
            undecided = [part[unsettled] for part in undecided]
        limits.append(np.tan((inner + outer) / 2))
    return limits


def _paired_share(n_paired: int, n_first: int, n_second: int) -> float:
    """The paired estimate's inverse-variance weight, if all values were independent."""
    return (n_paired / 2) / (n_paired / 2 + n_first * n_second / (n_first + n_second))


def _totals(values: np.ndarray) -> np.ndarray:
    return values.sum(axis=0)[:, None]


def _largest_rejected_count(total: int) -> int:
    """The most arrangements in one tail, the observed one included, that still give p < ALPHA."""
    return math.ceil(round(ALPHA / 2 * total, 6)) - 1


def _method_name(exact: bool) -> str:
    return "exact permutation" if exact else "permutation"


def subsets(teams: int, draws: int | None, seed: int) -> np.ndarray:
    """Rows of 0 and 1: all that there are, the empty one first, or else so many random ones."""
    if draws is None:
        return (np.arange(2**teams)[:, None] >> np.arange(teams)) & 1
    return np.random.default_rng([seed, 0]).integers(0, 2, (draws, teams), dtype=np.int8)


@lru_cache(8)
def _subset_weights(teams: int, draws: int | None, seed: int) -> np.ndarray:
    chosen = subsets(teams, draws, seed)
    chosen = chosen[chosen.any(axis=1)]
    return chosen / chosen.sum(axis=1, keepdims=True)


@lru_cache(8)
def _arrangements(
    n_paired: int, n_first: int, n_second: int, draws: int, seed: int
) -> _Arrangements:
    teams = n_first + n_second
    if 2**n_paired * math.comb(teams, n_second) <= EXACT_ARRANGEMENTS:
        chosen = np.array(list(combinations(range(teams), n_first)))
        second = np.ones((len(chosen), teams))
        np.put_along_axis(second, chosen, 0, axis=1)
        signs = 1.0 - 2 * subsets(n_paired, None, seed)
        return _Arrangements(
            np.repeat(signs, len(second), axis=0), np.tile(second, (len(signs), 1)), exact=True
        )
    observed = np.repeat([0.0, 1.0], [n_first, n_second])
    drawn = np.random.default_rng([seed, 1]).permuted(np.tile(observed, (draws, 1)), axis=1)
    signs = np.vstack([np.ones(n_paired), 1.0 - 2 * subsets(n_paired, draws, seed)])
    return _Arrangements(signs, np.vstack([observed, drawn]), exact=False)


def critical_t(df: ArrayLike) -> np.ndarray:
    """The standard errors in half a confidence interval: Student's t at 1 - ALPHA / 2."""
    from scipy.special import stdtrit

    return stdtrit(df, 1 - ALPHA / 2)


def detectable(ci_half_width: ArrayLike, df: ArrayLike) -> np.ndarray:
    """The effect that a test finds with 80% power: (t_0.975 + t_0.8) standard errors."""
    from scipy.special import stdtrit

    return np.asarray(ci_half_width) * (1 + stdtrit(df, POWER) / critical_t(df))


def adjusted(p_values: ArrayLike, method: str) -> np.ndarray:
    """Benjamini-Hochberg's step-up or Holm's step-down values. Missing ones count as no test."""
    from statsmodels.stats.multitest import multipletests

    p = np.array(p_values, dtype=float)
    if (tested := ~np.isnan(p)).any():
        p[tested] = multipletests(p[tested], method=_STATSMODELS_METHODS[method])[1]
    return p
