"""Chance levels, lags and results for any function s of a prompt and a reply.

For a prompt x and its reply y, with the turns of :mod:`baselines.matched_turns`:

    surrogate level   S(x, y) = mean of s(x*, y) over other teams' turns x* that match x
    chance level      mean of s(x', y) + S(x, y) - S(x', y) over the partner's nearby turns x'

S(x, y) - S(x', y) is what the real prompt gains over a nearby turn just by its place and length, as
a greeting does beside a greeting. It is 0 where there is no surrogate. Without it, scripted
openings and drift read as entrainment: see ``benchmarks/exchanges.py``.

A direction's or a conversation's value and levels are the means of its exchanges'.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap

import numpy as np
import pandas as pd

from entrain_core.measures.arrays import group_means, known_mean, ratio
from entrain_core.measures.baselines.matched_turns import SURROGATE_TURNS, TurnMatcher
from entrain_core.measures.dialogue import Dialogue
from entrain_core.tables import Tables, stacked
from entrain_core.workers import MAX_TASKS, spread

NO_NEARBY_TURNS = "The partner has no other turn, away from the reply, to give a chance level."
NO_EXCHANGES = "No turn answers another speaker's."
NEARBY_PER_SIDE = 3
CHANCE, SURROGATE = ".chance", ".surrogate"
# Seven digits are plenty for chance levels and lags, which are most of a study's size.
_STORED = np.float32
# A function gets the pairs of some neighbouring replies at a time, which have turns in common.
_REPLIES_AT_ONCE = 200
_LAGGED_PER_TASK = 300_000
_LAG_BASE = 1000  # Above any lag.

# Groups, numbered (2 member + whether the earlier turn is their own) _LAG_BASE + lag; and for each
# the sum and the count, by score, of the value and of its excess over each of the two levels.
LagSums = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class TurnScore:
    """A turn-level measure of one feature.

    Attributes:
        function: From the turn numbers of prompts and of replies to a score for each pair of them;
            NaN where it is undefined. Higher means more alike.
        why_missing: Why a conversation has no value: one reason, or one for each.
        excess: In place of the correction by surrogates: from prompts, nearby turns and replies to
            the prompt's advantage over the nearby turn.
        counts: Which exchanges count, if not all.
        by_length: Whether turns that stand in for the prompt have its length.
        lags: Whether to score earlier turns than the prompt too.
        pair_scale: A factor for each directed pair's means, if they have a scale of their own.
        why_no_chance: Why a conversation that has a value has no chance level.
    """

    measure: str
    feature: str
    function: Callable[[np.ndarray, np.ndarray], np.ndarray]
    why_missing: str | np.ndarray = NO_EXCHANGES
    excess: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray] | None = None
    counts: np.ndarray | None = None
    by_length: bool = True
    lags: bool = True
    pair_scale: np.ndarray | float = 1.0
    why_no_chance: str = NO_NEARBY_TURNS

    @property
    def column(self) -> str:
        return f"{self.measure}.{self.feature}"


def exchange_tables(
    dialogue: Dialogue,
    scores: Sequence[TurnScore],
    *,
    per_side: int = NEARBY_PER_SIDE,
    surrogate_count: int = SURROGATE_TURNS,
    parallel: bool = False,
) -> Tables:
    """The tables ``exchanges``, ``followers``, ``measures`` and ``speaker_lags``.

    Args:
        per_side: How many nearby turns before the prompt, and after it, give its chance level.
        surrogate_count: How many surrogates each of those turns has.
        parallel: Whether the scores' functions can be sent to other processes.
    """
    levels, lag_sums = _levels_and_lags(dialogue, scores, per_side, surrogate_count, parallel)
    tables = stacked(mean_tables(dialogue, *each) for each in zip(scores, levels, strict=True))
    columns = {score.column: each for score, each in zip(scores, levels, strict=True)}
    tables["exchanges"] = exchange_table(dialogue, columns)
    if lagged := [number for number, score in enumerate(scores) if score.lags]:
        own = [scores[number] for number in lagged]
        tables["speaker_lags"] = _lag_table(dialogue, own, levels[lagged], lag_sums)
    return tables


def exchange_levels(dialogue: Dialogue, scores: Sequence[TurnScore]) -> np.ndarray:
    """By score: each exchange's value, chance level and surrogate level."""
    without_lags = [replace(score, lags=False) for score in scores]
    return _levels_and_lags(dialogue, without_lags, NEARBY_PER_SIDE, SURROGATE_TURNS, True)[0]


def exchange_table(dialogue: Dialogue, levels: dict[str, np.ndarray]) -> pd.DataFrame:
    """The stored table: each exchange's utterance numbers, and three columns for each score."""
    turns, sides = dialogue.turns, {"prompt": dialogue.prompts, "reply": dialogue.replies}
    columns = {"conversation": dialogue.names[dialogue.turn_conversation[dialogue.replies]]}
    for side, turn in sides.items():
        columns |= {f"{side}_first": turns.first[turn], f"{side}_last": turns.last[turn]}
    for name, each in levels.items():
        chance, surrogate = each[1:].astype(_STORED)
        columns |= {name: each[0], name + CHANCE: chance, name + SURROGATE: surrogate}
    return pd.DataFrame(columns)


def combined(parts: Iterable[Tables]) -> Tables:
    """The tables of one dialogue's measures: ``exchanges`` side by side, the others end to end."""
    parts = list(parts)
    tables = stacked({name: part[name] for name in part if name != "exchanges"} for part in parts)
    columns = {name: each for part in parts for name, each in part.get("exchanges", {}).items()}
    return tables | ({"exchanges": pd.DataFrame(columns)} if columns else {})


def mean_tables(dialogue: Dialogue, score: TurnScore, levels: np.ndarray) -> Tables:
    """``measures`` and ``followers``, from the :func:`exchange_levels` of one score."""
    pair, follower, leader = dialogue.pairs
    names = score.measure, score.feature
    conversation = dialogue.conversation[follower][pair]
    value, excess, n, surrogate = group_levels(conversation, levels, len(dialogue.names))
    reasons = score.why_missing, score.why_no_chance
    rows = dialogue.rows(*names, value, excess, n, *reasons, surrogate)
    value, excess, n, surrogate = group_levels(pair, levels, len(follower))
    value, excess, surrogate = score.pair_scale * np.array([value, excess, surrogate])
    followers = dialogue.followers(*names, follower, leader, value, excess, n, surrogate)
    return {"measures": rows, "followers": followers}


def group_levels(group: np.ndarray, levels: np.ndarray, count: int) -> list[np.ndarray]:
    """Each group's mean value, mean excess over chance, number of values, and surrogate level.

    An exchange that lacks a level has no part in the difference from that level.
    """
    value, chance, surrogate = levels
    mean, excess, beyond_surrogates = (
        group_means(group, each, count) for each in (value, value - chance, value - surrogate)
    )
    n = np.bincount(group[~np.isnan(value)], minlength=count)
    return [mean, excess, n, mean - beyond_surrogates]


def _levels_and_lags(
    dialogue: Dialogue,
    scores: Sequence[TurnScore],
    per_side: int,
    surrogate_count: int,
    parallel: bool,
) -> tuple[np.ndarray, list[LagSums]]:
    """The :func:`exchange_levels`, and the sums at the lags beyond 1."""
    used = {score.by_length for score in scores}
    scorer = _Scorer(
        scores,
        {key: dialogue.matcher if key else dialogue.matcher_of_any_length for key in used},
        {key: dialogue.surrogates if key else dialogue.surrogates_of_any_length for key in used},
        dialogue.turns.parent,
        dialogue.turn_member,
        dialogue.has_other_teams,
        per_side,
        surrogate_count,
        dialogue.options.max_lag if any(score.lags for score in scores) else 1,
    )
    count = np.clip(len(dialogue.replies) * scorer.max_lag // _LAGGED_PER_TASK, 1, MAX_TASKS)
    tasks = [(replies,) for replies in np.array_split(dialogue.replies, count)]
    outputs = spread(scorer, tasks) if parallel else list(starmap(scorer, tasks))
    levels = np.dstack([each for each, _ in outputs])
    for score, each in zip(scores, levels, strict=True):
        if score.counts is not None:
            each[:, ~score.counts] = np.nan
        each[1] = _within_range(each[1], each[0], dialogue.pairs[0])
    return levels, [sums for _, each in outputs for sums in each]


@dataclass(frozen=True, eq=False)
class _Scorer:
    """Scores replies. It holds the parts of a :class:`Dialogue` that a worker needs for that.

    Attributes:
        matchers: For each value of the scores' ``by_length``. So are ``surrogates``.
    """

    scores: Sequence[TurnScore]
    matchers: dict[bool, TurnMatcher]
    surrogates: dict[bool, np.ndarray]
    parent: np.ndarray
    member: np.ndarray
    has_other_teams: np.ndarray
    per_side: int
    surrogate_count: int
    max_lag: int

    def __call__(self, all_replies: np.ndarray) -> tuple[np.ndarray, list[LagSums]]:
        levels, sums = np.empty((len(self.scores), 3, len(all_replies))), []
        for first in range(0, len(all_replies), _REPLIES_AT_ONCE):
            part = slice(first, first + _REPLIES_AT_ONCE)
            replies = all_replies[part]
            lag, earlier, later = self._lagged_pairs(replies)
            near = self._matched(self.parent[replies], replies, self.per_side, self.surrogate_count)
            # Many replies are averaged at a lag, so one turn on each side and one surrogate do.
            far, lagged = self._matched(earlier, later, 1, 1), []
            for score, own in zip(self.scores, levels, strict=True):
                sets = [near[score.by_length], *[far[score.by_length]] * score.lags]
                own[:, part], *more = _score_levels(score, sets)
                lagged += more
            if len(lag):
                sums.append(_lag_sums(np.array(lagged), self.member, lag, earlier, later))
        return levels, sums

    def _lagged_pairs(self, replies: np.ndarray) -> np.ndarray:
        """Lags from 2, earlier turns and replies. In threads, a lag is a step up."""
        earlier = [self.parent[replies]]
        for _ in range(1, self.max_lag):
            earlier.append(np.where(earlier[-1] < 0, -1, self.parent[earlier[-1]]))
        turns = np.array(earlier)[1:]
        step, reply = np.nonzero(turns >= 0)
        return np.array([step + 2, turns[step, reply], replies[reply]])

    def _matched(
        self, prompts: np.ndarray, replies: np.ndarray, per_side: int, surrogate_count: int
    ) -> dict[bool, "_Matched"]:
        found, is_alone = {}, ~self.has_other_teams[self.member[replies]]
        for by_length, matcher in self.matchers.items():
            turns = np.vstack([prompts, matcher.nearby(prompts, replies, per_side).T])
            pool = self.surrogates[by_length]
            others = (np.where(turns < 0, -1, pool[turns, at]) for at in range(surrogate_count))
            found[by_length] = _Matched(np.array([turns, *others]), replies, is_alone)
        return found


@dataclass(frozen=True, eq=False)
class _Matched:
    """The turns that replies are scored against, with a column for each reply; -1 for none.

    Attributes:
        turns: ``turns[0]`` holds the prompts and then the nearby turns; the rest, their surrogates.
        is_alone: Whether each reply's team is the only one in its condition.
    """

    turns: np.ndarray
    replies: np.ndarray
    is_alone: np.ndarray

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The flat position of each turn, the turn, and its reply."""
        at = np.flatnonzero(self.turns >= 0)
        return at, self.turns.take(at), np.tile(self.replies, np.prod(self.turns.shape[:2]))[at]

    @cached_property
    def without_nearby(self) -> "_Matched":
        return replace(self, turns=self.turns[:, :1])

    @cached_property
    def nearby(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each nearby turn: its column, the prompt, the turn, and the reply."""
        row, at = np.nonzero(self.turns[0, 1:] >= 0)
        return at, self.turns[0, 0, at], self.turns[0, 1 + row, at], self.replies[at]


def _score_levels(score: TurnScore, sets: list[_Matched]) -> list[np.ndarray]:
    """For each set, the value, chance level and surrogate level. The function is called once."""
    scored = sets if score.excess is None else [each.without_nearby for each in sets]
    positions, turns, replies = zip(*(each.pairs for each in scored), strict=True)
    flat = score.function(np.concatenate(turns), np.concatenate(replies))
    parts, levels = np.split(flat, np.cumsum([len(at) for at in positions])[:-1]), []
    for matched, given, at, part in zip(sets, scored, positions, parts, strict=True):
        scores = np.full(given.turns.shape, np.nan)
        scores.ravel()[at] = part
        real = scores[0]
        surrogate = scores[1] if len(scores) == 2 else known_mean(scores[1:], axis=0)
        if score.excess is None:
            correction = surrogate[0] - surrogate[1:]
            correction[np.isnan(correction)] = 0
            chance = known_mean(real[1:] + correction, axis=0)
        else:
            column, *three = matched.nearby
            chance = real[0] - group_means(column, score.excess(*three), len(matched.replies))
        is_missing = np.isnan(real[0])
        chance[is_missing] = surrogate[0, is_missing | matched.is_alone] = np.nan
        levels.append(np.array([real[0], chance, surrogate[0]]))
    return levels


def _within_range(chance: np.ndarray, value: np.ndarray, pair: np.ndarray) -> np.ndarray:
    """Chance levels inside the range of the scores, with each directed pair's mean unchanged.

    The correction can take one exchange's level out of range, such as a cosine's below 0. Levels
    are cut off at the limits, and a pair's are then scaled toward the limit that restores the mean.
    """
    if np.isnan(chance).all():
        return chance
    count = pair.max() + 1
    mean = group_means(pair, chance, count)[pair]
    # Few scores don't show their range, so it is taken to hold 0, and 1 if any score is positive.
    highest = np.nanmax(value)
    low = np.fmin(min(np.nanmin(value), 0), mean)
    high = np.fmax(max(highest, 1) if highest > 0 else 0, mean)
    cut = chance.clip(low, high)
    cut_mean = group_means(pair, cut, count)[pair]
    limit = np.where(cut_mean > mean, low, high)
    scaled = limit + (cut - limit) * ratio(mean - limit, cut_mean - limit)
    return np.where(np.isclose(cut_mean, mean, rtol=0, atol=1e-12), cut, scaled)


def _lag_sums(
    levels: np.ndarray,
    member: np.ndarray,
    lag: np.ndarray | int,
    earlier: np.ndarray,
    replies: np.ndarray,
) -> LagSums:
    is_own = member[earlier] == member[replies]
    group, distinct = pd.factorize((2 * member[replies] + is_own) * _LAG_BASE + lag)
    gaps = np.concatenate([levels[:, :1], levels[:, :1] - levels[:, 1:]], axis=1)
    known = ~np.isnan(gaps)
    return distinct, _sums(group, np.array([np.where(known, gaps, 0), known]))


def _lag_table(
    dialogue: Dialogue, scores: list[TurnScore], first: np.ndarray, later: list[LagSums]
) -> pd.DataFrame:
    """Each speaker's mean levels against the turn at each lag, their own or a partner's.

    Args:
        first: The levels at lag 1, which are those of the exchanges.
    """
    at_first = _lag_sums(first, dialogue.turn_member, 1, dialogue.prompts, dialogue.replies)
    groups, sums = zip(at_first, *later, strict=True)
    distinct, group = np.unique(np.concatenate(groups), return_inverse=True)
    total, count = _sums(group, np.concatenate(sums, axis=-1)).swapaxes(1, 2)
    number, at = np.nonzero(count[0])
    value, excess, beyond_surrogates = ratio(total, count)[:, number, at]
    side, lag = np.divmod(distinct[at], _LAG_BASE)
    speakers = dialogue.corpus.speakers
    return pd.DataFrame(
        {
            "conversation": speakers["conversation"].array.take(side // 2),
            "speaker": speakers["speaker"].array.take(side // 2),
            "measure": pd.array([score.measure for score in scores], "str").take(number),
            "feature": pd.array([score.feature for score in scores], "str").take(number),
            "source": pd.array(["partner", "self"], "str").take(side % 2),
            "lag": lag,
            "value": value.astype(_STORED),
            "baseline": (value - excess).astype(_STORED),
            "surrogate": (value - beyond_surrogates).astype(_STORED),
            "n": count[0, number, at].astype(int),
        }
    )


def _sums(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each group's sums along the last axis."""
    *shape, size = values.shape
    rows = values.reshape(np.prod(shape), size)
    return np.reshape(
        [np.bincount(group, row) for row in rows], (*shape, group.max(initial=-1) + 1)
    )
