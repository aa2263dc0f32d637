"""Conversations' curves of team difference, and their baseline from shuffled utterances.

A shuffle moves each speaker's utterances across the intervals. Plain shuffling is biased in two
ways, which are corrected here and checked by ``benchmarks/chance_levels.py``:

- Drift that all speakers share is estimated and kept in place (:mod:`drift`).
- Noisier scores lie further apart, so TDiff changes with the speakers' variance even if their means
  don't move. Shuffling spreads that variance evenly over time (:func:`variance_corrections`).

A cell is what one speaker says in one interval. Several conversations are computed at once, for
speed; each has its own random numbers, so that its result doesn't depend on the others.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from entrain_core.corpus.words import spans
from entrain_core.measures.arrays import equal_runs, group_sums, ratio, scattered_order
from entrain_core.measures.baselines.surrogates import generator, rotations_within, shuffles_within
from entrain_core.measures.convergence.curves import (
    Comparison,
    UtteranceScores,
    centred_intervals,
    interval_index,
    interval_sums,
)
from entrain_core.measures.convergence.drift import RateDrift, Rates, rates_of, shared_drift
from entrain_core.measures.options import ConvergenceOptions

# How many numbers the shuffles may hold at a time.
BATCH_SIZE = 2_000_000
# In a crowd, a speaker's shuffled scores are compared with those of so many others.
MAX_PARTNERS = 12
_MIN_STEPS = 2  # The fewest that have a slope.


@dataclass(frozen=True, eq=False)
class Batch:
    """The scored utterances of some conversations, in the order of speaking.

    Attributes:
        conversation: Each utterance's, as a number from 0. Every conversation has one.
        speaker: The same for speakers, who are numbered through the conversations in order.
        time: How far into its conversation each utterance starts, from 0 to 1.
        keys: Each conversation's fingerprint, which seeds its shuffles.
        additive: For counts, the corpus's :func:`drift.additive_share`.
    """

    scores: UtteranceScores
    conversation: np.ndarray
    speaker: np.ndarray
    time: np.ndarray
    keys: Sequence[str]
    seed: int
    additive: float

    @cached_property
    def rows(self) -> list[slice]:
        """Each conversation's utterances."""
        return equal_runs(self.conversation)

    @cached_property
    def speaker_conversation(self) -> np.ndarray:
        return self.conversation[np.unique(self.speaker, return_index=True)[1]]

    @cached_property
    def rates(self) -> Rates:
        return rates_of(self.scores, self.conversation, self.speaker, self.time)

    @cached_property
    def trend_and_rest(self) -> np.ndarray:
        """:func:`shared_drift` of every conversation."""
        parts = []
        for rows in self.rows:
            scores, speaker = self.scores.take(rows), self.speaker[rows]
            own = speaker - speaker.min(), self.time[rows], scores.lengths
            parts.append(shared_drift(scores.values[:, 0], *own))
        return np.hstack(parts)


def size_per_draw(
    utterances: np.ndarray | int, speakers: np.ndarray | int, intervals: int, categories: int
) -> np.ndarray | int:
    """How much of ``BATCH_SIZE`` one shuffle takes."""
    return utterances + 2 * speakers * intervals * categories


def real_and_shuffled(
    batch: Batch, comparisons: Sequence[Comparison], options: ConvergenceOptions
) -> tuple[np.ndarray, np.ndarray]:
    """TDiff by comparison, conversation, draw and interval; and the correction of the slope.

    The first draw is the real conversation. TDiff is the mean distance over the pairs who speak in
    an interval. A shuffle keeps each speaker's number of utterances in each interval. The
    correction is the real conversation's variance correction less the mean of the shuffles'.
    """
    scores, of_speaker = batch.scores, batch.speaker_conversation
    intervals, categories = options.intervals, scores.values.shape[1]
    # Within an interval, cells are in an order that is unrelated to when the speakers joined.
    position = np.arange(len(of_speaker)) - np.searchsorted(of_speaker, of_speaker)
    rank = np.argsort(scattered_order(position))
    slot = batch.conversation * intervals + interval_index(batch.time, intervals)
    _, firsts, cell = np.unique(
        slot * len(of_speaker) + rank[batch.speaker], return_index=True, return_inverse=True
    )
    slot, speaker = slot[firsts], batch.speaker[firsts]
    one, other = _pairs_within(slot)
    shared, starts, pairs = np.unique(slot[one], return_index=True, return_counts=True)
    present = np.zeros((len(of_speaker), intervals), dtype=bool)
    present[speaker, slot % intervals] = True
    partners = np.bincount(of_speaker)[of_speaker, None] - 1

    curves = np.full((len(comparisons), len(batch.keys) * intervals, 1 + options.shuffles), np.nan)

    def fill(draws: slice, cell_scores: np.ndarray) -> None:
        a, b = cell_scores[one], cell_scores[other]
        for curve, comparison in zip(curves, comparisons, strict=True):
            sums = np.add.reduceat(comparison.distance(a, b), starts)
            curve[shared, draws] = sums / pairs[:, None]

    def corrections(cell_scores: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """In each draw a speaker is recentred on one partner, and in the next on the next."""
        by_speaker = np.zeros((*present.shape, categories, len(draws)), cell_scores.dtype)
        by_speaker[speaker, slot % intervals] = cell_scores
        step = (position[:, None] + 1 + draws % np.maximum(partners, 1)) % (partners + 1)
        partner = np.searchsorted(of_speaker, of_speaker)[:, None] + step
        return variance_corrections(by_speaker, present, partner, comparisons)

    sums = group_sums(cell, np.column_stack([scores.values, scores.weights]), len(slot))
    real = (sums[:, :-1] / sums[:, -1:])[..., None]
    fill(slice(1), real)
    for cells in equal_runs(slot) if len(of_speaker) > MAX_PARTNERS else []:
        if cells.stop - cells.start > MAX_PARTNERS + 1:  # The real curve takes every pair.
            from scipy.spatial.distance import pdist

            means = [pdist(real[cells, :, 0], each.metric).mean() for each in comparisons]
            curves[:, slot[cells.start], 0] = means
    each_partner = np.arange(np.clip(partners.max(), 1, MAX_PARTNERS))
    used = each_partner < partners
    correction = ratio((corrections(real, each_partner) * used).sum(axis=-1), used.sum(axis=-1))

    shuffled_scores = _shuffler(batch, cell, options)
    size = size_per_draw(len(cell), len(of_speaker), intervals, categories)
    step = options.shuffles if len(batch.keys) > 1 else max(1, BATCH_SIZE // int(size))
    for done in range(0, options.shuffles, step):
        draws = np.arange(done, min(done + step, options.shuffles))
        shuffled = shuffled_scores(len(draws))
        fill(slice(1 + done, 2 + draws[-1]), shuffled)
        correction -= corrections(shuffled, draws).sum(axis=-1, dtype=float) / options.shuffles

    known = ~np.isnan(correction[0])
    totals = group_sums(of_speaker[known], correction[:, known].T, len(batch.keys)).T
    correction = ratio(totals, np.bincount(of_speaker[known], minlength=len(batch.keys)))
    units = np.array([each.unit for each in comparisons])[:, None]
    by_draw = curves.reshape(len(comparisons), len(batch.keys), intervals, -1).swapaxes(2, 3)
    return by_draw * units[..., None, None], correction * units


def _pairs_within(slot: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each two positions of a sorted array that hold the same number.

    Where that gives a position more than ``MAX_PARTNERS``, it gets its nearest in a circle.
    """
    position = np.arange(len(slot))
    first, end = (np.searchsorted(slot, slot, side=side) for side in ("left", "right"))
    is_crowd = end - first > MAX_PARTNERS + 1
    partners = np.where(is_crowd, MAX_PARTNERS // 2, end - position - 1)
    one, other = np.repeat(position, partners), spans(position + 1, partners)
    return one, np.where(other < end[one], other, other - (end - first)[one])


def _shuffler(
    batch: Batch, cell: np.ndarray, options: ConvergenceOptions
) -> Callable[[int], np.ndarray]:
    """A function from a number of draws to scores by cell, category and draw."""
    from scipy.sparse import csr_array

    by_cell = np.argsort(cell, kind="stable")  # Each speaker's utterances keep their order.
    scores, speaker, cells = batch.scores.take(by_cell), batch.speaker[by_cell], cell.max() + 1
    rngs = [generator(batch.seed, "convergence", key) for key in batch.keys]
    groups, starts = scores.stratified(speaker), np.searchsorted(cell[by_cell], np.arange(cells))

    def cell_sums(columns: np.ndarray, count: int) -> np.ndarray:
        orders = np.empty((count, len(cell)), np.int32)
        for rows, rng in zip(batch.rows, rngs, strict=True):
            if options.keep_order:
                own = speaker[rows] - speaker[rows].min()
                order = rotations_within(groups[rows], own, count, rng)
            else:
                order = shuffles_within(groups[rows], count, rng)
            np.add(order, rows.start, out=orders[:, rows])
        bounds = np.append((np.arange(count)[:, None] * len(cell) + starts).ravel(), orders.size)
        members = csr_array(
            (np.ones(orders.size, columns.dtype), orders.ravel(), bounds.astype(np.int32)),
            shape=(count * cells, len(cell)),
        )
        return (members @ columns).reshape(count, cells, -1).transpose(1, 2, 0).copy()

    if scores.strata is None:
        trend, rest = batch.trend_and_rest
        trends, n = np.bincount(cell, trend)[:, None, None], np.bincount(cell)[:, None, None]
        return lambda count: (cell_sums(rest[by_cell, None], count) + trends) / n

    drift = RateDrift(batch.rates, batch.conversation, cell, batch.additive)
    own_rngs = list(zip(equal_runs(batch.conversation[by_cell[starts]]), rngs, strict=True))
    words, time = scores.weights, batch.time[by_cell]
    # Single precision holds counts exactly, and halves the time.
    columns = np.column_stack([scores.values, words * time, words]).astype(np.float32)

    def shuffled_rates(count: int) -> np.ndarray:
        sums = cell_sums(columns, count)
        counts = sums[:, :-2].copy()
        drift.adjust(counts, sums[:, -2] / sums[:, -1], own_rngs)
        return counts / sums[:, -1:]

    return shuffled_rates


def variance_corrections(
    scores: np.ndarray, present: np.ndarray, partner: np.ndarray, comparisons: Sequence[Comparison]
) -> np.ndarray:
    """By comparison, speaker and draw: the slope that changes in their own variance would give.

    A speaker's neighbouring interval has their noise, and nothing of the partner. With x_t their
    score in interval t, R its recentring on a partner's mean and D the distance,

        d_t = (D(x_t+1, R x_t) + D(x_t, R x_t+1)) / 2.

    The result is the convergence slope of d. It is missing for a speaker without scores in two
    pairs of neighbouring intervals.

    Args:
        present: By speaker and interval, whether there is a score.
        partner: By speaker and draw.
    """
    shares = (present / present.sum(axis=1, keepdims=True)).astype(scores.dtype)
    means = interval_sums(scores, shares)
    steps = present[:, 1:] & present[:, :-1]
    usable = steps.sum(axis=1) >= _MIN_STEPS
    target = np.take_along_axis(means, partner[usable, None, None], axis=0)
    scores, shares, means = scores[usable], shares[usable], means[usable]
    time = np.nan_to_num(centred_intervals(np.where(steps[usable], 0.0, np.nan)))
    weights = -time / (time**2).sum(axis=1, keepdims=True) / 2
    slopes = np.full((len(comparisons), *partner.shape), np.nan)
    for slope, comparison in zip(slopes, comparisons, strict=True):
        recentred = comparison.recentre(scores, shares, means, target)
        distance = comparison.distance(scores[:, 1:], recentred[:, :-1])
        distance += comparison.distance(scores[:, :-1], recentred[:, 1:])
        slope[usable] = np.einsum("si,sid->sd", weights, distance)
    return slopes


def add_slope(curves: np.ndarray, extra_slope: np.ndarray) -> np.ndarray:
    """Each curve rotated about its middle to raise its convergence slope, and clipped at 0.

    A curve whose ``extra_slope`` is missing stays as it is.
    """
    return np.maximum(curves - np.nan_to_num(extra_slope)[..., None] * centred_intervals(curves), 0)
