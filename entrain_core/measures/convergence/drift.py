"""Drift that all speakers of a conversation share.

It mostly cancels in the real differences between speakers, but becomes noise when their utterances
are shuffled. So it is estimated, and kept in place.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from entrain_core.measures.arrays import centred, group_sums
from entrain_core.measures.convergence.curves import UtteranceScores

_UTTERANCES_PER_TERM = 15
_MAX_TERMS = 3
_MAX_LENGTH_TERMS = 50
# A straight line may not take a rate below this share of the speaker's mean.
_MIN_RATE_SHARE = 0.05


def shared_drift(
    values: np.ndarray, speaker: np.ndarray, time: np.ndarray, lengths: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The polynomial trend in time that all speakers share, and the values without it.

    The model is value = speaker's mean + Σ b_k time^k, up to a cubic. Residuals are scaled by
    sqrt(df / (df - terms)) to restore the variance that the fit absorbs.

    Speakers who differ only in long turns come together when all turns shorten. Given ``lengths``,
    the model therefore has c_s log(length) for each speaker s, and the trend has c_s times the
    shared trend in log(length). What speakers' lengths do apart from that is no part of it.
    """
    df = len(values) - speaker.max() - 1
    terms = min(_MAX_TERMS, df // _UTTERANCES_PER_TERM)
    if not terms:
        return np.zeros(len(values)), values
    powers = np.vander(time, terms + 1)[:, :-1]
    within = np.column_stack([centred(speaker, power) for power in powers.T])
    if lengths is not None:
        active = np.flatnonzero(np.bincount(speaker) >= _UTTERANCES_PER_TERM)[:_MAX_LENGTH_TERMS]
        is_own, length = speaker[:, None] == active, centred(speaker, np.log1p(lengths))
        shared = within @ np.linalg.lstsq(within, length, rcond=1e-9)[0]
        powers = np.column_stack([powers, is_own * shared[:, None]])
        within = np.column_stack([within, is_own * length[:, None]])
    fit, _, rank, _ = np.linalg.lstsq(within, centred(speaker, values), rcond=1e-9)
    residuals, fitted = values - powers @ fit, min(rank, terms)
    return powers @ fit, residuals + centred(speaker, residuals) * (np.sqrt(df / (df - fitted)) - 1)


class Rates(NamedTuple):
    """Each utterance's counts by category, and what they would be with no drift.

    Attributes:
        centred_time: Less the mean of the utterance's group.
        own: The counts at the group's mean rate.
        pooled: The counts at the mean rate of the stratum's groups that use the category.
    """

    counts: np.ndarray
    words: np.ndarray
    time: np.ndarray
    centred_time: np.ndarray
    own: np.ndarray
    pooled: np.ndarray


def rates_of(
    scores: UtteranceScores, conversation: np.ndarray, speaker: np.ndarray, time: np.ndarray
) -> Rates:
    """A group is the utterances that are shuffled among each other: a speaker's stratum."""
    counts, words, strata = scores.values, scores.weights, scores.stratified(conversation)
    known, group = np.unique(scores.stratified(speaker), return_inverse=True)
    sums = group_sums(group, np.column_stack([words, words * time, counts]), len(known))
    means = (sums[:, 1:] / sums[:, :1])[group]
    own = means[:, 1:] * words[:, None]
    used, stratum = (own > 0) * words[:, None], np.unique(strata, return_inverse=True)[1]
    totals, exposure = (group_sums(stratum, each, stratum.max() + 1) for each in (counts, used))
    pooled = used * (totals / np.maximum(exposure, 1e-9))[stratum]
    return Rates(counts, words, time, time - means[:, 0], own, pooled)


def additive_share(
    scores: UtteranceScores, conversation: np.ndarray, speaker: np.ndarray, time: np.ndarray
) -> float:
    """λ of :class:`RateDrift`: 0 if speakers drift in proportion to their rates, 1 if equally.

    One conversation can't tell the two apart, so λ is the corpus's. In each conversation and
    category, let U_s = Σ t count for speaker s, T = Σ U_s with variance V, and e_s and p_s their
    shares of Σ t² own and Σ t² pooled. Then U_s - e_s T is uncorrelated with T, and has the mean
    λ (p_s - e_s) E(T). With x = p - e, and weights w = 1 / Σ t² own,

        λ = Σ w x T (U - e T) / Σ w x² (T² - V),

    kept between 0 and 1. It is rounded to a quarter, because noise in the speakers' rates takes it
    about 0.1 below a true 1. It is 0 unless the denominator shows that there is any drift.
    """
    if scores.strata is None or not len(speaker):
        return 0
    rates = rates_of(scores, conversation, speaker, time)
    t, of_speaker = rates.centred_time[:, None], np.zeros(speaker.max() + 1, int)
    of_speaker[speaker] = conversation
    parts = t * rates.counts, t**2 * rates.own, t**2 * rates.pooled
    u, own, pooled, noise = (
        group_sums(speaker, each, len(of_speaker))
        for each in (*parts, (t * (rates.counts - rates.own)) ** 2)
    )
    total, all_own, all_pooled, variance = (
        group_sums(of_speaker, each, of_speaker.max() + 1)[of_speaker]
        for each in (u, own, pooled, noise)
    )
    weight = np.where(all_own > 1e-9, 1 / np.maximum(all_own, 1e-9), 0)
    x = pooled / np.maximum(all_pooled, 1e-9) - own * weight
    drift = group_sums(of_speaker, weight * x**2 * (total**2 - variance), of_speaker.max() + 1).sum(
        axis=1
    )
    if drift.sum() <= 2 * np.sqrt(drift @ drift):
        return 0
    share = np.sum(weight * x * total * (u - own * weight * total)) / drift.sum()
    return round(4 * float(np.clip(share, 0, 1))) / 4


class RateDrift:
    """Linear drift in each category's rate, which all speakers share.

    With t_u utterance u's time less its group's mean, and g_u = (1 - λ) own_u + λ pooled_u, the
    model is Poisson with mean own_u + b t_u g_u, and

        b = Σ t_u count_u / Σ t_u² g_u.

    A trend in rates can't be subtracted as one in levels can, since variance depends on the rate.
    Every b is used, significant or not: dropping the weak ones would count part of a real drift as
    convergence.

    Args:
        conversation: Each utterance's, as a number from 0.
        cell: Each utterance's: a number for what one speaker says in one interval, which rises
            with the conversation.
        additive: λ.
    """

    def __init__(
        self, rates: Rates, conversation: np.ndarray, cell: np.ndarray, additive: float
    ) -> None:
        time, words, cells = rates.centred_time[:, None], rates.words, cell.max() + 1
        gain = (1 - additive) * rates.own + additive * rates.pooled
        products, squares = (
            group_sums(conversation, each, conversation.max() + 1)
            for each in (time * rates.counts, time**2 * gain)
        )
        gain *= (products / np.maximum(squares, 1e-9))[conversation]
        expected, drift, self._change = (
            group_sums(cell, each, cells).astype(np.float32)[..., None]
            for each in (rates.own, time * gain, gain)
        )
        self._fitted, self._floor = expected + drift, np.maximum(_MIN_RATE_SHARE * expected, 1e-9)
        self._time = (np.bincount(cell, words * rates.time) / np.bincount(cell, words))[:, None]

    def adjust(
        self,
        counts: np.ndarray,
        source_time: np.ndarray,
        rngs: Sequence[tuple[slice, np.random.Generator]],
    ) -> None:
        """Bring shuffled counts, by cell, category and draw, to the rates of their new interval.

        A rate is lowered by binomial thinning and raised by adding Poisson counts.

        Args:
            source_time: The mean time at which the words of each cell and draw were said.
            rngs: Each conversation's cells, and its random numbers.
        """
        step = self._change * (self._time - source_time).astype(np.float32)[:, None]
        source = np.maximum(self._fitted - step, self._floor)
        rise = np.maximum(self._fitted, self._floor) - source
        for cells, rng in rngs:
            own, change = counts[cells].reshape(-1, copy=False), rise[cells].ravel()
            down, up = np.flatnonzero((change < 0) & (own > 0)), np.flatnonzero(change > 0)
            own[down] -= rng.binomial(
                own[down].astype(int), -change[down] / source[cells].take(down)
            )
            own[up] += rng.poisson(change[up])
