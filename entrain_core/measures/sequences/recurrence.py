"""Categorical cross-recurrence of two speakers' sequences of words, acts or contour classes.

The plot has a point at (i, j) if one speaker's item i equals the other's item j. With m_k the
number of pairs of equal k-grams, one from each speaker, it has m_1 points, and m_2 - m_3 diagonal
lines of two points or more, which hold 2 m_2 - m_3 of them. So no plot has to be built:

    recurrence_rate    m_1 / (the product of the two lengths)
    determinism        (2 m_2 - m_3) / m_1
    mean_line_length   (2 m_2 - m_3) / (m_2 - m_3)
"""

from typing import Any

import numpy as np
import pandas as pd

from entrain_core.measures.arrays import ratio
from entrain_core.measures.baselines.surrogates import pair_tables
from entrain_core.measures.result import SpeakerIndex
from entrain_core.measures.sequences.pairing import adjacent_pairs
from entrain_core.tables import Tables

RECURRENCE_MEASURES = ("recurrence_rate", "determinism", "mean_line_length")
MAX_LAG = 30
_TOO_FEW = "No two speakers have this, or no run of one's recurs in the other's."


def recurrence_tables(
    index: SpeakerIndex, feature: str, member: np.ndarray, item: np.ndarray
) -> Tables:
    """``measures``, the means over the pairs who speak after one another, and ``recurrence_lags``.

    Args:
        member: Who says each item, or -1; in the order of speaking.
        item: A number from 0 for each different item.
    """
    member, item = member[member >= 0].astype(np.int64), item[member >= 0].astype(np.int64)
    members = len(index.conversation)
    grams, size = _ngram_counts(member, item, members), np.bincount(member, minlength=members)

    known: dict[int, list[float]] = {}  # Chance levels ask for most pairs twice, in either order.

    def matches(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """m_1, m_2 and m_3 of each pair."""
        keys = (np.minimum(a, b) * members + np.maximum(a, b)).tolist()
        new = sorted(set(keys).difference(known))
        a, b = np.divmod(np.array(new, dtype=int), members)
        found = np.column_stack([(counts[a] * counts[b]).sum(axis=1) for counts in grams])
        known.update(zip(new, found.tolist(), strict=True))
        return np.reshape([known[key] for key in keys], (-1, 3)).T

    def measured(a: np.ndarray, b: np.ndarray, _: np.ndarray) -> np.ndarray:
        m1, m2, m3 = matches(a, b)
        in_lines = 2 * m2 - m3
        return ratio([m1, in_lines, in_lines], [size[a] * size[b], m1, m2 - m3])

    a, b = adjacent_pairs(index, member)
    names = [(measure, feature) for measure in RECURRENCE_MEASURES]
    tables = pair_tables(index, names, a, b, size, size, measured, _TOO_FEW)
    rates = pd.Series(measured(a, b, b)[0], a * members + b)
    lags = _lag_profile(index, member, item, rates).assign(feature=feature)
    return {"measures": tables["measures"], "recurrence_lags": lags}


def _ngram_counts(member: np.ndarray, item: np.ndarray, members: int) -> list[Any]:
    """Sparse counts by member of 1-, 2- and 3-grams. A member's turns run on into one another.

    A gram that only one member has can match nothing, and is left out.
    """
    from scipy.sparse import csr_array

    order = np.argsort(member, kind="stable")
    member, item, counts = member[order], item[order], []
    gram, kinds = np.zeros(len(item), dtype=np.int64), item.max(initial=0) + 1
    for extra in range(3):
        last = item[extra:]
        gram, distinct = pd.factorize(gram[: len(last)] * kinds + last)
        inside = member[extra:] == member[: len(last)]
        entries = np.ones(inside.sum()), (member[extra:][inside], gram[inside])
        found = csr_array(entries, (members, len(distinct)))
        counts.append(found[:, np.bincount(found.indices, minlength=len(distinct)) > 1])
    return counts


def _lag_profile(
    index: SpeakerIndex, member: np.ndarray, item: np.ndarray, rates: pd.Series
) -> pd.DataFrame:
    """For each speaker and lag, how often their item equals a partner's that many items before.

    Items are counted through the whole conversation, so that both speakers are on one clock. The
    baseline is the two speakers' recurrence rate, which any order would give.
    """
    members, keys, rate = len(index.conversation), rates.index, np.append(rates, np.nan)
    sums = np.zeros((3, members, MAX_LAG))
    for lag in range(1, MAX_LAG + 1):
        at = np.flatnonzero(member[lag:] != member[:-lag])
        later = member[at + lag]
        pair = keys.get_indexer(later * members + member[at])
        later, at, pair = later[pair >= 0], at[pair >= 0], pair[pair >= 0]
        for total, weights in zip(
            sums, (None, item[at] == item[at + lag], rate[pair]), strict=True
        ):
            total[:, lag - 1] = np.bincount(later, weights, members)
    speaker, step = np.nonzero(sums[0])
    n, matches, expected = sums[:, speaker, step]
    table = index.corpus.speakers[["conversation", "speaker"]].take(speaker).reset_index(drop=True)
    levels = {"value": matches / n, "baseline": expected / n}
    return table.assign(lag=step + 1, **levels, n=n.astype(int)).astype(dict.fromkeys(levels, "f4"))
