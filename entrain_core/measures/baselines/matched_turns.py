"""The turns that stand in for a prompt: the same speaker's nearby turns, and other teams' turns.

Nothing here is random, and nothing depends on the names or the order of the conversations.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from entrain_core.measures.baselines.surrogates import nearest_of_other_teams

OPENING_TURNS, CLOSING_TURNS = 6, 3
SURROGATE_TURNS = 5
# Turns are of one length class if floor(log length / log LENGTH_RATIO) is the same.
LENGTH_RATIO = 1.5
# A nearby turn is at least this far from the reply, where the conversation has such turns.
MIN_DISTANCE = 5
# A surrogate's turn is at the same point if it is within this share of the conversation.
SAME_POINT = 0.1


@dataclass(frozen=True, eq=False)
class TurnMatcher:
    """What turns are matched on. Each array has an entry per turn, in the order of speaking.

    Attributes:
        member: Who says it.
        parent: The turn that it replies to, or -1.
        act: A number for its last dialogue act.
        length: In words or seconds; above 0.
        time: How far into the conversation it starts, from 0 to 1.
        window: The most turns between a prompt and a nearby turn.
    """

    conversation: np.ndarray
    member: np.ndarray
    parent: np.ndarray
    act: np.ndarray
    length: np.ndarray
    time: np.ndarray
    window: int

    @cached_property
    def length_class(self) -> np.ndarray:
        return np.floor(np.log(self.length) / np.log(LENGTH_RATIO) + 1e-9).astype(int)

    @cached_property
    def script(self) -> np.ndarray:
        """Which of the opening or closing turns each is, counted from 0; -1 for the others."""
        number, conversation = np.arange(len(self.conversation)), self.conversation
        from_start = number - np.searchsorted(conversation, conversation)
        from_end = np.searchsorted(conversation, conversation, side="right") - number - 1
        positions = [OPENING_TURNS + CLOSING_TURNS - 1 - from_end, from_start]
        return np.select([from_end < CLOSING_TURNS, from_start < OPENING_TURNS], positions, -1)

    def nearby(self, prompts: np.ndarray, replies: np.ndarray, per_side: int) -> np.ndarray:
        """For each prompt, its speaker's ``per_side`` nearest matching turns before and after it.

        The first of these rules that finds any turn is used. Rows are padded with -1.

        1. The same act and length class, at least ``MIN_DISTANCE`` turns from the reply.
        2. The same length class, and not next to the reply.
        3. The same of classes that are twice as wide, and not next to the reply.
        4. Any turn that is not next to the reply.
        """
        found = np.full((len(prompts), 2 * per_side), -1)
        todo, steps = np.arange(len(prompts)), np.arange(per_side)
        for (keys, order, place), distance in zip(
            self._pools, (MIN_DISTANCE, 2, 2, 2), strict=True
        ):
            prompt, reply = prompts[todo], replies[todo]
            own = place[prompt]
            # The pool's turns from `low` up to `high` are too near the reply.
            at_reply = keys[own] + reply - prompt
            low = np.searchsorted(keys, at_reply - distance, side="right")[:, None]
            high = np.searchsorted(keys, at_reply + distance)[:, None]
            own = own[:, None]
            before, after = np.minimum(own, low) - 1 - steps, own + 1 + steps
            after = np.where(after < low, after, after + high - np.maximum(low, own + 1))
            places = np.hstack([before, after])
            inside = places.clip(0, len(keys) - 1)
            valid = (places == inside) & (np.abs(keys[inside] - keys[own]) <= self.window)
            valid &= self.parent[order[inside]] != reply[:, None]
            found[todo] = np.where(valid, order[inside], -1)
            todo = todo[~valid.any(axis=1)]
        return found

    @cached_property
    def _pools(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each rule: sorted keys, the turn at each place, and each turn's place.

        Keys differ by the distance in turns within a pool, and by more than the window across.
        """
        count, pools = len(self.member), []
        length = self.length_class
        for traits in ([self.act, length], [length], [length // 2], []):
            keys = _strata(self.member, *traits) * 2 * (count + self.window) + np.arange(count)
            order = np.argsort(keys)
            pools.append((keys[order], order, np.argsort(order)))
        return pools

    def surrogates(
        self, team: np.ndarray, traits: list[np.ndarray], tie_break: np.ndarray
    ) -> np.ndarray:
        """For each turn, up to ``SURROGATE_TURNS`` turns of other teams in its condition, or -1.

        They are the nearest in time by the first of these rules that finds two, or else one.

        1. The same role, gender, act, length class and script position, at the same point.
        2. The same role, length class and script position, at the same point.
        3. The same role and length class, at the same point.
        4. The same role and class of twice the width, at the same point.
        5. The same role and length class.
        6. The same role.
        7. Any turn.

        Args:
            team: Each member's team.
            traits: Each member's condition, role and gender, as numbers.
            tie_break: A number for each member.
        """
        condition, role, gender = (trait[self.member] for trait in traits)
        team, length, point = team[self.member], self.length_class, self.time
        rules = [
            ([role, gender, self.act, length, self.script], SAME_POINT),
            ([role, length, self.script], SAME_POINT),
            ([role, length], SAME_POINT),
            ([role, length // 2], SAME_POINT),
            ([role, length], np.inf),
            ([role], np.inf),
            ([], np.inf),
        ]
        chosen = np.full((len(team), SURROGATE_TURNS), -1)
        by_point = np.lexsort((tie_break[self.member], point))
        for matched, tolerance in rules:
            stratum = _strata(condition, *matched)
            is_open = np.isin(stratum, stratum[chosen[:, 1] < 0])
            order = by_point[is_open[by_point]]
            order = order[np.argsort(stratum[order], kind="stable")]
            at = nearest_of_other_teams(stratum[order], team[order], point[order], SURROGATE_TURNS)
            valid = (at >= 0) & (np.abs(point[order[at]] - point[order, None]) <= tolerance)
            better = valid.sum(axis=1) > (chosen[order] >= 0).sum(axis=1)
            better &= chosen[order, 1] < 0
            chosen[order[better]] = np.where(valid, order[at], -1)[better]
        return chosen


def _strata(*traits: np.ndarray) -> np.ndarray:
    """A number for each combination of the traits."""
    return pd.DataFrame(np.column_stack(traits)).groupby([*range(len(traits))]).ngroup().to_numpy()
