"""The input of every lexical measure: the corpus as words, categories, turns and exchanges."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from entrain_core.corpus import function_words
from entrain_core.corpus.words import Tokens
from entrain_core.measures.arrays import group_sums
from entrain_core.measures.dialogue import Dialogue
from entrain_core.measures.lexical.dictionary import ENGLISH, Dictionary, read_dictionary
from entrain_core.measures.lexical.tagging import Tagged, tag_turns
from entrain_core.measures.options import LexicalOptions
from entrain_core.tables import Mapper, one_by_one

NOT_ENGLISH = (
    "This needs a dictionary of function words for the text's language, which doesn't read as "
    "English. Choose one in the settings, or set the language to en if it is English."
)


@dataclass(frozen=True, eq=False)
class LexicalData(Dialogue):
    """A corpus prepared for the lexical measures. Each property is computed on first use.

    Attributes:
        run: Runs a slow stage on many tasks. A study gives one that caches and uses every core.
    """

    options: LexicalOptions = field(default_factory=LexicalOptions)
    language: str | None = None
    run: Mapper = one_by_one

    @cached_property
    def member_words(self) -> np.ndarray:
        """How many words each member says."""
        return group_sums(self.member, self.tokens.lengths, len(self.conversation)).astype(int)

    @cached_property
    def english(self) -> np.ndarray:
        """Whether each conversation is in English."""
        return function_words.english_groups(
            self.tokens, self.utterance_conversation, self.language
        )

    @cached_property
    def category_exclusions(self) -> np.ndarray:
        """For each conversation, why the dictionary doesn't apply; empty if it does."""
        if self.options.dictionary:
            return np.full(len(self.names), "")
        return np.where(self.english, "", NOT_ENGLISH)

    @cached_property
    def dictionary(self) -> Dictionary:
        return read_dictionary(self.options.dictionary) if self.options.dictionary else ENGLISH

    @cached_property
    def categories(self) -> list[str]:
        return self.dictionary.chosen(self.options.categories)

    @cached_property
    def category_counts(self) -> np.ndarray:
        """Words by utterance and category."""
        return self.dictionary.count(self.tokens, self.categories)

    @cached_property
    def turn_tokens(self) -> Tokens:
        return self.tokens.regrouped(self.turns.of_row, len(self.turns))

    @cached_property
    def tagged(self) -> Tagged:
        """The turns' words with their parts of speech and lemmas."""
        if not self.options.tagger:
            return tag_turns(self, np.zeros(len(self.names), dtype=bool), None, self.run)
        return tag_turns(self, self.english, self.language, self.run)


def missing_reasons(exclusions: np.ndarray, otherwise: str) -> np.ndarray:
    """Each conversation's reason for a missing value: its exclusion, or else ``otherwise``."""
    return np.where(exclusions == "", otherwise, exclusions)
