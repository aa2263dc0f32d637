"""How alike partners' rates of words are over a whole conversation.

In a group, each member is compared with the others pooled, and the members are averaged.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from entrain_core.measures.arrays import group_means, group_sums, ratio
from entrain_core.measures.baselines.surrogates import (
    NO_SURROGATES,
    excess_over_surrogates,
    generator,
)
from entrain_core.measures.convergence.curves import absolute, relative
from entrain_core.measures.lexical.data import LexicalData, missing_reasons
from entrain_core.measures.lexical.dictionary import read_word_list
from entrain_core.tables import Tables

_TOO_FEW_SPEAKERS = "Fewer than two speakers say a word."
_ROUNDING = 1e-9
# A rate that falls from anything to 0 over a conversation has a drift of -2. Larger estimates come
# from speakers whose utterances lie too close together to tell.
_MAX_DRIFT = 4
Similarity = Callable[[np.ndarray, np.ndarray], np.ndarray]


def style_matching(data: LexicalData) -> Tables:
    """The mean over categories of 1 - |a - b| / (a + b), from 0 to 1. ``n`` counts words.

    This is language style matching (Gonzales, Hancock & Pennebaker 2010): a and b are the rates of
    a category. One that neither speaker uses is a match.
    """

    def similarity(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return 1 - relative(a.T, b.T) / a.shape[-1]

    names = "style_matching", "function_words"
    return _rate_similarity(data, names, data.category_counts, similarity, data.category_exclusions)


def high_frequency_words(data: LexicalData) -> Tables:
    """-Σ |a - b| over words' relative frequencies, from -2 to 0. ``n`` counts words.

    After Nenkova, Gravano & Hirschberg 2008.
    The words are the corpus's most frequent, with ties in alphabetical order, or the user's list.
    """
    tokens = data.tokens
    if data.options.word_list:
        listed = read_word_list(data.options.word_list)
        feature, counts = "word_list", listed.count(tokens, list(listed.categories))
    else:
        top = np.argsort(-tokens.frequencies(), kind="stable")[: data.options.top_words]
        feature, counts = "top_words", tokens.matrix()[:, top]

    def similarity(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return 0.0 - absolute(a.T, b.T)

    names = "high_frequency_words", feature
    return _rate_similarity(data, names, counts, similarity, np.full(len(data.names), ""))


def _rate_similarity(
    data: LexicalData,
    names: tuple[str, str],
    utterance_counts: Any,
    similarity: Similarity,
    exclusions: np.ndarray,
) -> Tables:
    """Result rows from counts by utterance and category, with a baseline of surrogate partners.

    Two confounds are removed before a member and their surrogate are compared with the partners:

    - Rates from fewer words are noisier, and so less similar. The one with more words is thinned
      to the other's number by a hypergeometric draw.
    - One may talk early and the other late. The surrogate's rates are multiplied by
      exp(drift · (member's mean time - surrogate's mean time)).
    """
    counts, mean_time, drift = _member_counts(data, utterance_counts)
    conversation, words, total = data.conversation, data.member_words, len(data.names)
    all_words = np.bincount(conversation, words, total)
    other_words = all_words[conversation] - words
    member = np.flatnonzero((words > 0) & (other_words > 0) & (exclusions == "")[conversation])
    others = group_sums(conversation, counts, total)[conversation] - counts
    others = ratio(others, other_words[:, None])
    value = similarity(counts[member] / words[member, None], others[member])

    rng = generator(data.seed, *names)
    counts = counts.astype(int)

    def thinned_rates(members: np.ndarray, size: np.ndarray) -> np.ndarray:
        available = counts[members]
        drawn = rng.hypergeometric(available, words[members, None] - available, size[:, None])
        return drawn / size[:, None]

    def advantage(
        real: np.ndarray, surrogate: np.ndarray, refs: list[np.ndarray]
    ) -> list[np.ndarray]:
        size = np.minimum(words[real], words[surrogate])
        a, b = thinned_rates(real, size), thinned_rates(surrogate, size)
        b *= np.exp(np.outer(mean_time[real] - mean_time[surrogate], drift))
        return [similarity(a, others[ref]) - similarity(b, others[ref]) for ref in refs]

    rows = data.rows(
        *names,
        group_means(conversation[member], value, total),
        excess_over_surrogates(data, member, words, data.options.non_partners, advantage),
        all_words,
        missing_reasons(exclusions, _TOO_FEW_SPEAKERS),
        NO_SURROGATES,
    )
    return {"measures": rows}


def _member_counts(
    data: LexicalData, utterance_counts: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each member's counts, the mean time of their words, and each category's drift.

    drift = Σ t_u count_u / (rate · Σ t_u² words_u), where t_u is utterance u's time less its
    member's mean, and the rate is the corpus's. ``utterance_counts`` may be sparse.
    """
    from scipy.sparse import csr_array

    rows, members = np.flatnonzero(data.member >= 0), len(data.conversation)
    owners = csr_array((np.ones(len(rows)), (data.member[rows], rows)), (members, len(data.member)))
    words, time = data.tokens.lengths, data.relative_time
    mean_time = np.nan_to_num(ratio(owners @ (words * time), data.member_words))
    centred_time = np.where(data.member >= 0, time - np.append(mean_time, 0)[data.member], 0)
    centred_time[np.abs(centred_time) < _ROUNDING] = 0
    counts = csr_array(owners @ utterance_counts).toarray()
    expected = ratio(counts.sum(axis=0), words.sum()) * (centred_time**2 @ words)
    drift = np.nan_to_num(ratio(centred_time @ utterance_counts, expected))
    return counts, mean_time, drift.clip(-_MAX_DRIFT, _MAX_DRIFT)
