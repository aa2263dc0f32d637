"""The input of every measure of numbers: units of talk with their features."""

import re
import unicodedata
from collections.abc import Container
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from entrain_core.corpus.function_words import english_groups
from entrain_core.corpus.words import tokenize
from entrain_core.intonation.lexicon import Lexicon
from entrain_core.measures.acoustic.features import PROSODY, VOICE_QUALITY
from entrain_core.measures.arrays import group_means, ratio
from entrain_core.measures.convergence.curves import relative_time
from entrain_core.measures.dialogue import Dialogue
from entrain_core.measures.options import AcousticOptions

FEATURES = (*PROSODY, "speech_rate", *VOICE_QUALITY)
# Seconds. A shorter overlap of two units is rounding error.
_OVERLAP_TOLERANCE = 1e-6
# A value is usual if it has this share of the conversations' values that do vary.
_USUAL_SHARE = 0.1

_VOWELS = re.compile("[aeiouyæøœıаеиоуыэюяієαεηιουω]+")
_ALPHABETS = ("LATIN", "CYRILLIC", "GREEK")


class TurnEdge(NamedTuple):
    """For each turn, its first or its last unit's value, time from 0 to 1, and length."""

    value: np.ndarray
    time: np.ndarray
    length: np.ndarray


@dataclass(frozen=True, eq=False)
class AcousticData(Dialogue):
    """A corpus prepared for the measures of numbers. Each property is computed on first use.

    Attributes:
        units: conversation, speaker, start, end, the ``utterance`` that each ends in, and a column
            per acoustic feature; in the order of conversation and start.
        columns: In place of acoustic features, other numbers with a row per unit. Units may then
            lack times, and exchanges that overlap count too.
        lengths: The features that are a turn's length, so that length is not held constant.
    """

    options: AcousticOptions = field(default_factory=AcousticOptions)
    _: KW_ONLY
    units: pd.DataFrame
    columns: pd.DataFrame | None = None
    lengths: Container[str] = ()

    @cached_property
    def _given(self) -> pd.DataFrame:
        return self.units.filter(FEATURES) if self.columns is None else self.columns

    @property
    def features(self) -> list[str]:
        return list(self._given)

    @cached_property
    def unit_member(self) -> np.ndarray:
        """Who says each unit."""
        return self.members_of(self.units)

    @cached_property
    def unit_conversation(self) -> np.ndarray:
        return self.conversation[self.unit_member]

    @cached_property
    def times(self) -> np.ndarray:
        """Each unit's start and end, in seconds from its conversation's first unit."""
        first = self.units["start"].groupby(self.unit_conversation).transform("min")
        return self.units[["start", "end"]].sub(first, axis=0).to_numpy()

    @cached_property
    def durations(self) -> np.ndarray:
        """Each conversation's seconds, from the first unit's start to the last one's end."""
        last = np.zeros(len(self.names))
        np.fmax.at(last, self.unit_conversation, self.times[:, 1])
        return last

    @cached_property
    def unit_relative_time(self) -> np.ndarray:
        """How far into its conversation each unit starts, from 0 to 1."""
        return relative_time(self.units)

    @cached_property
    def unit_lengths(self) -> np.ndarray:
        """In seconds, or in words where most of a conversation's units have no duration."""
        seconds, conversation = self.times[:, 1] - self.times[:, 0], self.unit_conversation
        timed = group_means(conversation, (seconds > 0) * 1.0, len(self.names))[conversation] > 0.5
        typical = pd.Series(seconds).where(seconds > 0).groupby(conversation).transform("median")
        words = self.tokens.lengths[self.units["utterance"].to_numpy()].clip(1)
        return np.where(timed, np.where(seconds > 0, seconds, typical), words)

    def values(self, feature: str) -> np.ndarray:
        """Each unit's value; missing if unmeasured, or if its conversation's are constant."""
        values = self._given[feature].to_numpy(dtype=float)
        return np.where(self._is_constant[feature][self.unit_conversation], np.nan, values)

    @cached_property
    def _is_constant(self) -> dict[str, np.ndarray]:
        """Whether each conversation has one value throughout, other than a usual one.

        Two speakers who never laugh are alike in that. Leaving them out would keep the least alike
        pairs, and put proximity below chance.
        """
        found = {}
        for name, column in self._given.items():
            groups = column.groupby(self.unit_conversation).agg(["min", "max", "count"])
            groups = groups.reindex(range(len(self.names)))
            is_same = (groups["min"] == groups["max"]) & (groups["count"] > 1)
            varies = (groups["min"] < groups["max"]).to_numpy()[self.unit_conversation]
            shares = column[varies].value_counts(normalize=True)
            is_usual = groups["min"].isin(shares.index[shares >= _USUAL_SHARE])
            found[str(name)] = (is_same & ~is_usual).to_numpy()
        return found

    def missing_reasons(self, feature: str, otherwise: str) -> np.ndarray:
        """Why a conversation has no value for a feature, if it has none."""
        measured = np.unique(self.unit_member[np.isfinite(self.values(feature))])
        speakers = np.bincount(self.conversation[measured], minlength=len(self.names))
        source = "timed words, with syllables to count" if feature == "speech_rate" else "sound"
        source = f"usable {source}" if self.columns is None else "a value"
        return np.select(
            [self._is_constant[feature], speakers < 2],
            ["The values don't vary.", f"Fewer than two speakers have {source}."],
            otherwise,
        )

    def edges(self, feature: str) -> tuple[TurnEdge, TurnEdge, np.ndarray]:
        """The end of each turn, its beginning, and which exchanges count.

        In sound, these are the exchanges in which nobody talks across the two units.
        """
        values, turn = self.values(feature), self.turns.of_row[self.units["utterance"].to_numpy()]
        is_sound = self.columns is None
        rows = np.flatnonzero((turn >= 0) & (is_sound | np.isfinite(values)))
        units = pd.Series(rows).groupby(turn[rows]).agg(["max", "min"])
        last, first = units.reindex(range(len(self.turns)), fill_value=-1).to_numpy().T
        lengths = np.ones(len(values)) if feature in self.lengths else self.unit_lengths
        padded = [np.append(each, np.nan) for each in (values, self.unit_relative_time, lengths)]
        ends, starts = (TurnEdge(*(each[at] for each in padded)) for at in (last, first))
        counts = np.isfinite(ends.value[self.prompts] + starts.value[self.replies])
        if is_sound:
            start, end = self.times.T
            latest_end = pd.Series(end).groupby(self.unit_conversation).cummax().to_numpy()
            x, y = last[self.prompts[counts]], first[self.replies[counts]]
            counts[counts] = (start[y] >= end[x] - _OVERLAP_TOLERANCE) & (end[x] == latest_end[x])
        return ends, starts, counts


def speech_rates(pieces: pd.DataFrame, units: pd.DataFrame, language: str | None) -> np.ndarray:
    """Each unit's syllables over its duration.

    English words are looked up in the CMU Pronouncing Dictionary. In other words, each run of
    vowel letters is a syllable. A unit with no words, with a number in digits, or in a script
    without vowel letters has no rate.
    """
    tokens = tokenize(pieces["text"])
    syllables = np.array([_vowel_groups(word) for word in tokens.vocabulary])[tokens.word]
    conversation = pieces["conversation"].factorize()[0]
    english = english_groups(tokens, conversation, language)[conversation][tokens.text]
    if english.any():
        stresses = map(Lexicon(None, english=True).stress, tokens.vocabulary)
        listed = np.array([stress.syllables if stress else 0 for stress in stresses])[tokens.word]
        syllables = np.where(english & (listed > 0), listed, syllables)
    unit = pieces["unit"].to_numpy()[tokens.text]
    counts = np.bincount(unit, syllables, len(units))
    return ratio(np.where(counts > 0, counts, np.nan), units["end"] - units["start"])


def _vowel_groups(word: str) -> float:
    letters = unicodedata.normalize("NFD", word)
    if re.search(r"\d", word) or not unicodedata.name(letters[0], "").startswith(_ALPHABETS):
        return np.nan
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return max(len(_VOWELS.findall(plain)), 1)
