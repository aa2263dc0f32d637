"""What a speaker's numbers owe to time and length alone, which is no response to the partner.

    value = speaker's mean + polynomial in time + b · log length + residual

The polynomial and b are the speaker's own, by least squares. An opening or closing turn is left out
if it follows a script: if, across the corpus, its values rank high or low among their speakers'.
Subtracting its mean effect instead gives false findings on skewed values, and on values of 0 and 1.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from entrain_core.measures.arrays import centred, ratio

# How many values a speaker needs to have time, length, time² and time³ fitted.
_VALUES_FOR_TERM = (4, 5, 14, 19)
# A position with n values is scripted if t² > max(5, √n / 2). The second bound keeps faint effects
# in large corpora: an effect of d SDs adds about d² = t² / n to a score whose error is 1 / √n.
_SCRIPT_T_SQUARED, _SCRIPT_BIAS = 5, 0.5
# A turn that nearly decides its own fit is not left out in full, which would magnify its noise.
_MIN_FREE = 0.5


class Trend(NamedTuple):
    """The fit to each turn's value. Arrays have a row per turn.

    Attributes:
        residuals: Missing where the value is, and for a scripted turn.
        left_out: The residual from a fit without the turn: e / (1 - h), with h its leverage.
        basis: The speaker's orthonormal terms; 0 where the value is missing.
        pulls: Without turn q, the fit at turn i of the same speaker is lower by basis_i · pulls_q.
            One more row, the last, is 0.
    """

    member: np.ndarray
    residuals: np.ndarray
    left_out: np.ndarray
    basis: np.ndarray
    pulls: np.ndarray

    def difference(self, one: np.ndarray, other: np.ndarray, *without: np.ndarray) -> np.ndarray:
        """The residual of one turn less the other's, with the pull of some turns taken back.

        A turn next to a reply may resemble it. Through the fit, that would pass with the opposite
        sign to the residuals around it, so that a leader would seem to move away from a follower.

        Args:
            without: Each has a turn for each difference. Those of other speakers are ignored.
        """
        member, pulls = self.member[one], np.zeros((len(one), self.pulls.shape[1]))
        for turn in without:
            pulls += self.pulls.take(np.where(self.member[turn] == member, turn, -1), axis=0)
        gap = self.basis.take(one, axis=0) - self.basis.take(other, axis=0)
        return self.residuals[one] - self.residuals[other] + np.einsum("ik,ik->i", gap, pulls)


def fit_trend(
    values: np.ndarray,
    members: np.ndarray,
    time: np.ndarray,
    length: np.ndarray,
    script: np.ndarray,
) -> Trend:
    """The speakers' trends. ``script`` is which opening or closing turn each value is of, or -1."""
    ranks = pd.Series(values).groupby(members).rank(pct=True).to_numpy(copy=True)
    # One position at a time, since a scripted turn bends the fit at its neighbours.
    while len(rows := np.flatnonzero(np.isfinite(ranks) & (script >= 0))):
        e = _least_squares(ranks, members, time, length).residuals[rows].round(9)
        n, sums, squares = (np.bincount(script[rows], each) for each in (None, e, e**2))
        bound = np.maximum(_SCRIPT_T_SQUARED, _SCRIPT_BIAS * np.sqrt(n))
        strength = np.nan_to_num(ratio(sums**2, squares)) / bound
        if strength.max() <= 1:
            break
        ranks[script == strength.argmax()] = np.nan
    return _least_squares(np.where(np.isnan(ranks), np.nan, values), members, time, length)


def _least_squares(
    values: np.ndarray, members: np.ndarray, time: np.ndarray, length: np.ndarray
) -> Trend:
    known = np.isfinite(values)
    member, time = members[known], time[known]
    n = np.bincount(member)

    def without(terms: list[np.ndarray], column: np.ndarray) -> np.ndarray:
        for term in terms:
            column = column - term * np.bincount(member, term * column, len(n))[member]
        return column

    # Gram-Schmidt within each speaker. A term is 0 for a speaker with too few values.
    terms = [1 / np.sqrt(n[member])]
    candidates = time, np.log(length[known]), time**2, time**3
    for candidate, min_values in zip(candidates, _VALUES_FOR_TERM, strict=True):
        term = without(terms, centred(member, candidate))
        norm = np.sqrt(np.bincount(member, term**2, len(n)))
        used = (n >= min_values) & (norm > 1e-9)
        terms.append(term * np.divide(1, norm, where=used, out=np.zeros(len(n)))[member])

    residuals, basis = np.full(len(values), np.nan), np.zeros((len(values), len(terms)))
    residuals[known], basis[known] = without(terms, values[known]), np.column_stack(terms)
    free = np.maximum(1 - np.einsum("ik,ik->i", basis, basis), _MIN_FREE)
    pulls = basis * np.nan_to_num(residuals / free)[:, None]
    return Trend(members, residuals, residuals / free, basis, np.pad(pulls, ((0, 1), (0, 0))))
