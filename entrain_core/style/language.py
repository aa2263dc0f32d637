"""Whether a model knows the language of a text, judged by the words that it was trained on."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from entrain_core.style.spelling import SplitTexts, split_texts
from entrain_core.style.vocabulary import WITHHELD, pieces

WORDS, KNOWN, FOREIGN = range(3)

# Minimum shares of known words, relative to the share expected in the model's own language.
_MIN_IN_CONVERSATION = 0.55
_MIN_IN_PAIR = 0.2
_MIN_IN_RESPONSE = 0.15
_MIN_EXPECTED_WORDS = 8
_MIN_COUNT = 5
_MIN_FREQUENCY = 3e-5  # A large English corpus has a few of most languages' commonest words.
_MIN_ENGLISH_SHARE = 0.7
_MIN_LETTERS = 4  # Shorter English pieces are often words of other languages too.
_MIN_SCRIPT_SHARE = 0.002


def _script(word: str) -> str:
    return unicodedata.name(word[0], "?").split()[0]


def _is_word(token: str) -> bool:
    """Not punctuation, a number, or a code such as "B2" or "T_V_"."""
    return token[:1].isalpha() and not re.search(r"[\d_]", token)


def _mostly_foreign(tally: np.ndarray) -> np.ndarray:
    return tally[:, FOREIGN] > tally[:, WORDS] / 2


class LanguageFilter:
    """Knows the words that were not rare in training, and their scripts."""

    def __init__(self, counts: dict[str, int]) -> None:
        self._counts = {word: n for word, n in counts.items() if _is_word(word)}
        self._total = sum(self._counts.values()) + counts.get(WITHHELD, 0)
        self._least = max(_MIN_COUNT, _MIN_FREQUENCY * self._total)

    @cached_property
    def _scripts(self) -> set[str]:
        uses: Counter[str] = Counter()
        for word, count in self._counts.items():
            uses[_script(word)] += count
        minimum = _MIN_SCRIPT_SHARE * uses.total()
        return {script for script, count in uses.items() if count >= minimum}

    @cached_property
    def _expected_share(self) -> float:
        """The expected share of known words in new text of the model's language.

        The leave-one-out estimate is the share of tokens whose word would be known without them. It
        is too high for a small corpus, whose words come in bursts, so it is squared.
        """
        counts = np.array(list(self._counts.values()))
        return (counts[counts > self._least].sum() / max(self._total, 1)) ** 2

    @cached_property
    def _is_english(self) -> bool:
        longer = {word: n for word, n in self._counts.items() if len(word) >= _MIN_LETTERS}
        listed = sum(n for word, n in longer.items() if word in pieces())
        return listed > _MIN_ENGLISH_SHARE * sum(longer.values())

    def _knows(self, word: str) -> bool:
        """A model of English also knows the common English words that its corpus lacked."""
        if self._counts.get(word, 0) >= self._least:
            return True
        return self._is_english and len(word) >= _MIN_LETTERS and word in pieces()

    def tally(self, split: SplitTexts) -> np.ndarray:
        """Each text's words, known words and words in an unknown script, shape (texts, 3)."""
        kinds = self._kinds(split.types)[split.tokens]
        return np.add.reduceat(kinds, split.lengths.cumsum() - split.lengths, dtype=int)

    def _kinds(self, types: Sequence[str]) -> np.ndarray:
        kinds = [
            (True, self._knows(word), _script(word) not in self._scripts)
            if _is_word(word)
            else (False, False, False)
            for word in types
        ]
        return np.array(kinds, bool).reshape(-1, 3)

    def knows_each_conversation(
        self, utterances: pd.DataFrame, split: SplitTexts | None = None
    ) -> pd.Series:
        """By conversation name, from all that is ``spoken`` in it, if that isn't ``split`` yet."""
        split = split or split_texts(utterances["spoken"])
        sums = pd.DataFrame(self.tally(split), utterances["conversation"])
        sums = sums.groupby("conversation", sort=False).sum()
        tally = sums.to_numpy()
        refused = _mostly_foreign(tally) | self._too_few_known(tally, _MIN_IN_CONVERSATION)
        return pd.Series(~refused, sums.index)

    def knows_pair(self, context: np.ndarray, response: np.ndarray) -> np.ndarray:
        """A pair is short, so it is refused only on strong evidence."""
        foreign = _mostly_foreign(response)
        unknown = self._too_few_known(response, _MIN_IN_RESPONSE)
        return ~(foreign | unknown | self._too_few_known(context + response, _MIN_IN_PAIR))

    def _too_few_known(self, tally: np.ndarray, minimum: float) -> np.ndarray:
        expected = self._expected_share * tally[:, WORDS]
        return (expected >= _MIN_EXPECTED_WORDS) & (tally[:, KNOWN] < minimum * expected)
