"""Proximity, convergence and synchrony, after Levitan & Hirschberg (2011).

Session measures compare speakers' means, in the feature's own unit. In a group they are averaged
over the pairs. Their baseline is surrogate partners, and ``n`` counts inter-pausal units.

Turn measures compare a turn's last unit x (the prompt) with the next speaker's first unit y (the
reply). ``n`` counts exchanges. Their chance level takes nearby turns in place of the prompt, after
the speakers' trends have been taken out (:mod:`entrain_core.measures.baselines.trends`).
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from entrain_core.corpus.model import with_shared_microphone
from entrain_core.measures.acoustic.data import AcousticData, TurnEdge
from entrain_core.measures.acoustic.features import VOICE_QUALITY
from entrain_core.measures.arrays import centred, group_means, ratio
from entrain_core.measures.baselines.surrogates import NO_SURROGATES, excess_over_surrogates
from entrain_core.measures.baselines.trends import Trend, fit_trend
from entrain_core.measures.exchanges import TurnScore
from entrain_core.tables import Tables

# Speakers who both drift toward such a feature's floor seem to converge, and to vary together. So
# it has no turn convergence, curve or TAMA.
MOSTLY_ZERO = ("overlap",)
_MIN_EXCHANGES = 4
_TOO_FEW = f"Fewer than {_MIN_EXCHANGES} exchanges count, or their values don't vary."
_NO_CHANCE = "Too few turns remain for a chance level, outside any scripted opening and closing."
_SHARED_MICROPHONE = (
    "The speakers share a microphone, which makes them alike in this. Surrogate partners don't, so "
    "they give no chance level."
)


def session_proximity(data: AcousticData, feature: str) -> Tables:
    """-|mean of A - mean of B|."""
    means = group_means(data.unit_member, data.values(feature), len(data.conversation))
    tables = _session_tables(
        data, ("session_proximity", feature), means[:, None], np.array([-1]), ""
    )
    if data.columns is None and (feature.startswith("intensity") or feature in VOICE_QUALITY):
        rows, shared = tables["measures"], with_shared_microphone(data.corpus)
        is_shared = rows["conversation"].isin(shared) & rows["value"].notna()
        rows.loc[is_shared, ["baseline", "note"]] = np.nan, _SHARED_MICROPHONE
    return tables


def session_convergence(data: AcousticData, feature: str) -> Tables:
    """|mean of A - mean of B| in the first half, minus the same in the second."""
    half = 2 * data.unit_member + (data.unit_relative_time >= 0.5)
    means = group_means(half, data.values(feature), 2 * len(data.conversation)).reshape(-1, 2)
    reason = "Fewer than two speakers are heard in both halves."
    return _session_tables(data, ("session_convergence", feature), means, np.array([1, -1]), reason)


def _session_tables(
    data: AcousticData,
    names: tuple[str, str],
    means: np.ndarray,
    signs: np.ndarray,
    reason: str,
) -> Tables:
    """Result rows for a measure that is a signed sum of the distances between members' means."""
    total, conversation = len(data.names), data.conversation
    measured = np.flatnonzero(np.isfinite(means).all(axis=1))
    speakers = np.bincount(conversation[measured], minlength=total)
    sums = [_distance_sums(column, conversation, measured) for column in means.T]

    def similarity(members: np.ndarray, ref: np.ndarray) -> np.ndarray:
        """The measure between each of ``members`` and the partners of its reference member."""
        to_all = np.column_stack([each(members, conversation[ref]) for each in sums])
        to_partners = to_all - np.abs(means[members] - means[ref])
        return to_partners @ signs / (speakers[conversation[ref]] - 1)

    member = measured[speakers[conversation[measured]] > 1]
    known = np.isfinite(data.values(names[1]))
    units = np.bincount(data.unit_member[known], minlength=len(conversation))
    excess = excess_over_surrogates(
        data,
        member,
        units,
        data.options.non_partners,
        lambda real, surrogate, refs: [
            similarity(real, ref) - similarity(surrogate, ref) for ref in refs
        ],
    )
    rows = data.rows(
        *names,
        group_means(conversation[member], similarity(member, member), total),
        excess,
        np.bincount(conversation, units, total),
        data.missing_reasons(names[1], reason),
        NO_SURROGATES,
    )
    return {"measures": rows}


def _distance_sums(
    x: np.ndarray, conversation: np.ndarray, measured: np.ndarray
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """A function of members i and conversations: Σ |x_i - x_j| over the ``measured`` members j.

    If k of a conversation's n values lie below x_i, and these sum to s of the total S, that is
    (2k - n) x_i + S - 2s. So no pair has to be listed.
    """
    rank = np.argsort(np.argsort(x))
    order = measured[np.lexsort((rank[measured], conversation[measured]))]
    keys = conversation[order] * len(x) + rank[order]
    running = pd.Series(x[order]).groupby(conversation[order]).cumsum().to_numpy()

    def sums(members: np.ndarray, within: np.ndarray) -> np.ndarray:
        first, at, end = (
            np.searchsorted(keys, within * len(x) + each) for each in (0, rank[members], len(x))
        )
        below = np.where(at > first, running[at - 1], 0)
        return (2 * at - first - end) * x[members] + running[end - 1] - 2 * below

    return sums


def turn_proximity(data: AcousticData, feature: str) -> TurnScore:
    """The mean of -|x - y|, in the feature's own unit.

    For chance, the prompt x and a nearby turn x' are each moved half-way along the trend t toward
    the other: with h = (t - t') / 2, the prompt's advantage is |x' + h - y| - |x - h - y|. Both
    then carry the same share of the trend's estimation error.
    """
    ends, starts, counts = data.edges(feature)
    x, y, trend = ends.value, starts.value, ends.value - _trend(data, ends).residuals

    def excess(prompt: np.ndarray, other: np.ndarray, reply: np.ndarray) -> np.ndarray:
        half = (trend[prompt] - trend[other]) / 2
        return np.abs(x[other] + half - y[reply]) - np.abs(x[prompt] - half - y[reply])

    return TurnScore(
        "turn_proximity",
        feature,
        lambda prompt, reply: 0.0 - np.abs(x[prompt] - y[reply]),
        data.missing_reasons(feature, "No exchange is free of overlap and has both values."),
        excess,
        counts,
        by_length=feature not in data.lengths,
        lags=False,
        why_no_chance=_NO_CHANCE,
    )


def turn_synchrony(data: AcousticData, feature: str) -> TurnScore:
    """Pearson's r of x and y, from -1 to 1. An exchange scores the product of their z-scores.

    A turn's end differs from a turn's start in most features. So each speaker's prompts are centred
    on their mean, and their replies on theirs; the SDs are the conversation's. With e for residuals
    from the trends, the prompt's advantage over a nearby turn x' is (e_x - e_x') e_y / (SD SD).
    The fit for e_y leaves out y, which it would partly absorb.
    """
    ends, starts, counts = data.edges(feature)
    prompts, replies = data.prompts[counts], data.replies[counts]
    ends, starts = _clipped(data, ends, prompts), _clipped(data, starts, replies)
    (x, x_sd), (y, y_sd) = _z_scores(data, ends, prompts), _z_scores(data, starts, replies)
    trend, weight = _trend(data, ends), ratio(_trend(data, starts).left_out, x_sd * y_sd)
    parent = data.turns.parent

    def excess(prompt: np.ndarray, other: np.ndarray, reply: np.ndarray) -> np.ndarray:
        # The reply itself matters where a speaker is compared with their own earlier turn. The
        # prompt keeps its own pull, which offsets that of the turn it answers on e_y.
        before = np.where(parent[reply] == prompt, reply, parent[reply])
        return trend.difference(prompt, other, before, reply, (reply + 1) % len(x)) * weight[reply]

    # A direction's r has the direction's own SDs.
    pair, follower, _ = data.pairs
    n, *squares = (
        np.bincount(pair[counts], each, len(follower))
        for each in (None, x[prompts] ** 2, y[replies] ** 2)
    )
    # Without a direction in which both prompts and replies vary, r is undefined and not 0.
    varies = np.bincount(data.conversation[follower], squares[0] * squares[1] > 0, len(data.names))
    y[varies[data.turn_conversation] == 0] = np.nan
    return TurnScore(
        "turn_synchrony",
        feature,
        lambda prompt, reply: x[prompt] * y[reply],
        data.missing_reasons(feature, _TOO_FEW),
        excess,
        counts,
        by_length=feature not in data.lengths,
        pair_scale=n / _r_denominator(n, *squares),
        why_no_chance=_NO_CHANCE,
    )


def _trend(data: AcousticData, edge: TurnEdge) -> Trend:
    return fit_trend(edge.value, data.turn_member, edge.time, edge.length, data.matcher.script)


def _clipped(data: AcousticData, edge: TurnEdge, used: np.ndarray) -> TurnEdge:
    """With each speaker's values within the range of their ``used`` turns.

    Another turn has no part in the SDs, and could lie any number of them away.
    """
    member = data.turn_member
    limits = pd.Series(edge.value[used]).groupby(member[used]).agg(["min", "max"])
    return edge._replace(value=edge.value.clip(*limits.reindex(member).to_numpy().T))


def _z_scores(data: AcousticData, edge: TurnEdge, used: np.ndarray) -> np.ndarray:
    """Each turn's z-score, by the means and SDs of the ``used`` turns, and that SD."""
    member, conversation, total = data.turn_member, data.turn_conversation, len(data.names)
    means = group_means(member[used], edge.value[used], len(data.conversation))
    squares = centred(member[used], edge.value[used]) ** 2
    enough = np.bincount(conversation[used], minlength=total) >= _MIN_EXCHANGES
    sd = np.sqrt(group_means(conversation[used], squares, total)) * enough
    return np.array([ratio(edge.value - means[member], sd[conversation]), sd[conversation]])


def turn_convergence(data: AcousticData, feature: str) -> Tables:
    """Pearson's r of -|x - y| with time; in a group, centred within each pair of speakers.

    The distance also falls if only the speakers' variance does. So the baseline is the variance
    correction: r with :func:`_own_distances` in place of |x - y| in its numerator. Nearby turns are
    no baseline here, because they converge just as the real prompts do.
    """
    if feature in MOSTLY_ZERO:
        return {}
    ends, starts, counts = data.edges(feature)
    prompt, reply = data.prompts[counts], data.replies[counts]
    x, y, start = ends.value[prompt], starts.value[reply], starts.time[reply]
    both = np.sort(data.turn_member[np.array([prompt, reply])], axis=0)
    pair = np.unique(both[0] * len(data.conversation) + both[1], return_inverse=True)[1]
    similarity, time = centred(pair, -np.abs(x - y)), centred(pair, start)
    own_distances = _own_distances(data.pairs[0][counts], start, x, y)
    own_similarity = np.nan_to_num(centred(pair, -own_distances))
    n, products, own_products, *squares = (
        np.bincount(data.conversation[both[0]], each, len(data.names))
        for each in (None, similarity * time, own_similarity * time, similarity**2, time**2)
    )
    r, excess = np.array([products, products - own_products]) / _r_denominator(n, *squares)
    reason = data.missing_reasons(feature, _TOO_FEW)
    return {"measures": data.rows("turn_convergence", feature, r, excess, n, reason, "")}


def _own_distances(pair: np.ndarray, time: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each exchange's distance with a speaker's own neighbouring turn in place of the partner's.

    It is the mean of |step + gap| and |step - gap|, where a step is the change in x or in y to a
    neighbouring exchange, and gap is the directed pair's mean x - y. A step spans twice the time of
    an exchange, so half of the pair's linear trend is removed first.
    """
    order, pairs = np.argsort(pair, kind="stable"), pair.max(initial=0) + 1
    same = np.diff(pair[order]) == 0
    one, other = order[:-1][same], order[1:][same]
    gap, time = group_means(pair, x - y, pairs)[pair[one]], centred(pair, time)
    trend = ratio(*(np.bincount(pair, time * each, pairs) for each in ((x + y) / 2, time)))
    half = np.nan_to_num(trend)[pair] * time / 2
    steps = np.array([(each - half)[one] - (each - half)[other] for each in (x, y)])
    distance = np.abs([steps + gap, steps - gap]).mean(axis=(0, 1))
    return group_means(np.append(one, other), np.tile(distance, 2), len(order))


def _r_denominator(n: np.ndarray, *squares: np.ndarray) -> np.ndarray:
    """The denominator of r; missing where there is too little to correlate."""
    product = np.prod(squares, axis=0)
    return np.sqrt(np.where((n >= _MIN_EXCHANGES) & (product > 0), product, np.nan))
