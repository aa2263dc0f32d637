"""A corpus as turns and exchanges: the input of every turn-level measure."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from entrain_core.corpus.turns import Turns, spoken_turns, turn_texts
from entrain_core.measures.arrays import group_sums
from entrain_core.measures.baselines.matched_turns import TurnMatcher
from entrain_core.measures.baselines.surrogates import member_traits, tie_breaks, without_partners
from entrain_core.measures.options import LexicalOptions, PairingOptions
from entrain_core.measures.result import SpeakerIndex

_SHORTEST_SECONDS = 0.01


@dataclass(frozen=True, eq=False)
class Dialogue(SpeakerIndex):
    """Turns are numbered through the whole corpus. Each property is computed on first use."""

    options: PairingOptions = field(default_factory=PairingOptions)

    @cached_property
    def utterance_conversation(self) -> np.ndarray:
        return self.corpus.utterances["conversation"].factorize()[0]

    @cached_property
    def turns(self) -> Turns:
        join = not isinstance(self.options, LexicalOptions) or self.options.join_utterances
        return spoken_turns(self.corpus.utterances, self.tokens.lengths, join=join)

    @cached_property
    def turn_member(self) -> np.ndarray:
        return self.member[self.turns.first]

    @cached_property
    def turn_conversation(self) -> np.ndarray:
        return self.conversation[self.turn_member]

    @cached_property
    def turn_words(self) -> np.ndarray:
        return self.by_turn(self.tokens.lengths)

    @cached_property
    def turn_texts(self) -> pd.Series:
        """What is said in each turn, without transcription marks."""
        return turn_texts(self.turns, self.corpus.utterances["spoken"])

    def by_turn(self, values: np.ndarray) -> np.ndarray:
        """Each turn's sum of its utterances' values."""
        return group_sums(self.turns.of_row, values, len(self.turns))

    @property
    def replies(self) -> np.ndarray:
        """Each exchange's reply, as a turn's number."""
        return self.turns.replies

    @cached_property
    def prompts(self) -> np.ndarray:
        return self.turns.parent[self.replies]

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each exchange's directed pair, and each pair's members who reply and who prompt."""
        members = len(self.conversation)
        keys = self.turn_member[self.replies] * members + self.turn_member[self.prompts]
        distinct, pair = np.unique(keys, return_inverse=True)
        return pair, distinct // members, distinct % members

    @cached_property
    def matcher(self) -> TurnMatcher:
        """It measures a turn's length in words, or in seconds where there is no text."""
        utterances, turns = self.corpus.utterances, self.turns
        seconds = self.by_turn((utterances["end"] - utterances["start"]).fillna(0).to_numpy())
        return TurnMatcher(
            conversation=self.turn_conversation,
            member=self.turn_member,
            parent=turns.parent,
            act=utterances["dialogue_act"].factorize()[0][turns.last],
            length=np.where(self.turn_words > 0, self.turn_words, seconds.clip(_SHORTEST_SECONDS)),
            time=self.relative_time[turns.first],
            window=self.options.nearby_turns,
        )

    @cached_property
    def matcher_of_any_length(self) -> TurnMatcher:
        """For scores that are about length itself."""
        return replace(self.matcher, length=np.ones(len(self.turns)))

    @cached_property
    def has_other_teams(self) -> np.ndarray:
        """Whether each member's condition has more than one team."""
        condition = member_traits(self)[0]
        teams = np.unique(np.column_stack([condition, self.team]), axis=0)[:, 0]
        return np.bincount(teams)[condition] > 1

    @cached_property
    def surrogates(self) -> np.ndarray:
        """For each turn, matching turns of other teams, padded with -1."""
        return self._surrogates(self.matcher)

    @cached_property
    def surrogates_of_any_length(self) -> np.ndarray:
        return self._surrogates(self.matcher_of_any_length)

    def _surrogates(self, matcher: TurnMatcher) -> np.ndarray:
        # A team that is alone in its condition gets turns of its own other conversations. They
        # serve to correct the nearby turns' level, and are not reported as surrogate partners.
        team = np.where(self.has_other_teams, self.team, len(self.names) + self.conversation)
        turns = matcher.surrogates(team, member_traits(self), tie_breaks(self))
        return without_partners(self, self.turn_member, turns, self.turn_member[turns])
