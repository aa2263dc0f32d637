"""What a speaker's numbers owe to time and length alone, which is no response to the partner.

    value = speaker's mean + polynomial in time + b · log length + script effect + residual

The polynomial and b are the speaker's own, by least squares. Script effects are those of being one
of the opening or closing turns, and are common to the corpus.
"""

from typing import NamedTuple

import numpy as np

from entrain_core.measures.arrays import centred, group_sums

# How many values a speaker needs to have time, length, time² and time³ fitted.
_VALUES_FOR_TERM = (4, 5, 14, 19)
# The effect of an opening or closing turn is fitted if so many conversations have it.
_VALUES_FOR_SCRIPT = 15
# A turn that nearly decides its own fit is not left out in full, which would magnify its noise.
_MIN_FREE = 0.5


class Trend(NamedTuple):
    """The fit to each turn's value. Arrays have a row per turn.

    Attributes:
        residuals: Missing where the value is.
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
    known = np.isfinite(values)
    member, time, script = members[known], time[known], script[known]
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
    left = without(terms, values[known])

    # With indicators S and terms Q, the script's effects b solve (S'S - S'QQ'S) b = S' left.
    positions, counts = np.unique(script[script >= 0], return_counts=True)
    rows = np.flatnonzero(np.isin(script, positions[counts >= _VALUES_FOR_SCRIPT]))
    indicators = 1.0 * (script[rows, None] == positions[counts >= _VALUES_FOR_SCRIPT])
    absorbed = np.vstack(
        [group_sums(member[rows], term[rows, None] * indicators, len(n)) for term in terms]
    )
    normal = indicators.T @ indicators - absorbed.T @ absorbed
    effects = np.zeros(len(member))
    effects[rows] = indicators @ np.linalg.lstsq(normal, left[rows] @ indicators, rcond=1e-9)[0]

    residuals, basis = np.full(len(values), np.nan), np.zeros((len(values), len(terms)))
    residuals[known], basis[known] = left - without(terms, effects), np.column_stack(terms)
    free = np.maximum(1 - np.einsum("ik,ik->i", basis, basis), _MIN_FREE)
    pulls = basis * np.nan_to_num(residuals / free)[:, None]
    return Trend(members, residuals, residuals / free, basis, np.pad(pulls, ((0, 1), (0, 0))))
