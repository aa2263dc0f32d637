"""Long-term adaptation, after Reitter & Moore (2014).

A speaker's score is the share of their second half's words, word pairs or pairs of parts of speech
that occur in the partner's first half. The baseline takes surrogate partners' first halves.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from entrain_core.measures.arrays import ratio
from entrain_core.measures.baselines.surrogates import pair_tables
from entrain_core.measures.lexical.data import LexicalData, missing_reasons
from entrain_core.tables import Tables, stacked

_TOO_SHORT = "Nobody says enough in the second half after a partner did in the first."


def long_term_adaptation(data: LexicalData) -> Tables:
    """From 0 to 1, for each two speakers who have an exchange. ``n`` counts the later items."""
    return stacked(_features(data))


def _features(data: LexicalData) -> Iterator[Tables]:
    words, tagged = data.turn_tokens, data.tagged
    yield _adaptation(data, "unigrams", words.matrix(), _TOO_SHORT)
    yield _adaptation(data, "bigrams", words.matrix(pairs=True), _TOO_SHORT)
    reasons = missing_reasons(tagged.why_no_tags, _TOO_SHORT)
    yield _adaptation(data, "pos_bigrams", tagged.tags.matrix(pairs=True), reasons)


def _adaptation(data: LexicalData, feature: str, counts: Any, why: str | np.ndarray) -> Tables:
    """A longer first half holds more, so of partner and surrogate the longer is thinned.

    If each item is kept with probability q, one that occurs c times is still there with probability
    1 - (1 - q)^c. That expectation is used, so nothing is drawn.
    """
    from scipy.sparse import csr_array

    members, is_late = len(data.conversation), data.matcher.time >= 0.5
    owners = data.turn_member, np.arange(len(is_late))
    early, late = (
        csr_array((half * 1.0, owners), (members, len(is_late))) @ counts
        for half in (~is_late, is_late)
    )
    early_size, late_size = early.sum(axis=1), late.sum(axis=1)
    # Only items of both halves can be repeated. With 1 + ci in place of an early count c, one
    # product gives the late count n and, as its imaginary part, n c.
    both = np.flatnonzero(early.sum(axis=0) * late.sum(axis=0))
    early, late = (half[:, both].sorted_indices().astype(np.complex64) for half in (early, late))
    early.data = 1 + 1j * early.data

    def repeated(speaker: np.ndarray, partner: np.ndarray, rival: np.ndarray) -> np.ndarray:
        kept = np.minimum(early_size[rival] / early_size[partner], 1)
        shared = (early[partner] * late[speaker]).tocoo()
        n, c = shared.data.real, shared.data.imag / shared.data.real
        found = np.bincount(shared.row, n * (1 - (1 - kept[shared.row]) ** c), len(speaker))
        return ratio(found, late_size[speaker])[None]

    _, speaker, partner = data.pairs
    names = [("long_term_adaptation", feature)]
    return pair_tables(data, names, speaker, partner, late_size, early_size, repeated, why)
