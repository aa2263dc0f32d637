"""Result tables: per conversation a value, its baseline and its count, or why it is missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.corpus.words import Tokens, tokenize
from entrain_core.measures.convergence.curves import relative_time

RESULT_COLUMNS = [
    *("conversation", "measure", "feature"),
    *("value", "baseline", "n", "note", "surrogate"),
]


def result_rows(
    measure: str,
    feature: str,
    conversations: Sequence[str] | pd.Series | pd.Index,
    results: pd.DataFrame,
    *,
    why_missing: str,
    why_no_baseline: str = "No chance level could be drawn for this conversation.",
) -> pd.DataFrame:
    """One row for every conversation, with a note that explains each missing number.

    Args:
        results: ``value``, ``baseline``, ``n`` and optionally ``note`` and ``surrogate`` (a
            turn-level measure's level with surrogate partners), indexed by conversation. It may
            leave conversations out. Its notes take precedence over the ``why_`` arguments.
    """
    rows = results.reindex(index=pd.Index(conversations), columns=RESULT_COLUMNS[3:])
    value, baseline = (
        rows[column].astype(float).where(np.isfinite) for column in ("value", "baseline")
    )
    default_note = np.select([value.isna(), baseline.isna()], [why_missing, why_no_baseline], "")
    note = rows["note"].astype("str").fillna("")
    return pd.DataFrame(
        {
            "conversation": rows.index.astype("str"),
            "measure": measure,
            "feature": feature,
            "value": value.to_numpy(),
            "baseline": baseline.to_numpy(),
            "n": rows["n"].fillna(0).to_numpy(dtype="int64"),
            "note": note.where(note != "", default_note).array,
            "surrogate": rows["surrogate"].to_numpy(dtype=float),
        }
    )


@dataclass(frozen=True, eq=False)
class SpeakerIndex:
    """Integer codes for conversations and their members, and result rows from arrays over them.

    A conversation's code is its row in ``corpus.conversations``. A member is one speaker in one
    conversation, and their code is their row in ``corpus.speakers``.

    Attributes:
        conditions: Each conversation's level, indexed by its name. Surrogates are matched on it.
    """

    corpus: Corpus
    seed: int = 0
    conditions: pd.Series | None = None

    @cached_property
    def names(self) -> pd.Index:
        """Each conversation's name."""
        return pd.Index(self.corpus.conversations["conversation"])

    @cached_property
    def conversation(self) -> np.ndarray:
        """Each member's conversation."""
        return self.names.get_indexer(self.corpus.speakers["conversation"])

    @cached_property
    def team(self) -> np.ndarray:
        """Each member's team, as a number."""
        return self.corpus.conversations["team"].factorize()[0][self.conversation]

    @cached_property
    def member(self) -> np.ndarray:
        """Who says each utterance, or -1."""
        return self.members_of(self.corpus.utterances)

    @cached_property
    def tokens(self) -> Tokens:
        """Each utterance's words; none for a family that is not given the text."""
        return tokenize(self.corpus.utterances.reindex(columns=["spoken"])["spoken"].astype("str"))

    @cached_property
    def relative_time(self) -> np.ndarray:
        """How far into its conversation each utterance starts, from 0 to 1."""
        return relative_time(self.corpus.utterances)

    @cached_property
    def keys(self) -> np.ndarray:
        """A fingerprint of each conversation's utterances, without names, case or punctuation.

        Draws are seeded and ties broken with it, so those and the order move no result.
        """
        utterances = self.corpus.utterances
        conversation = utterances["conversation"].factorize()[0]
        firsts = np.unique(conversation, return_index=True)[1]
        member = self.member
        speaker = np.where(
            member < 0, -1, member - np.searchsorted(self.conversation, conversation)
        )
        position = np.arange(len(utterances)) - firsts[conversation]
        word_hashes = pd.util.hash_array(np.array(self.tokens.vocabulary, dtype=object))
        words = np.zeros(len(utterances), np.uint64)
        np.add.at(words, self.tokens.text, word_hashes[self.tokens.word])
        content = utterances.filter(["start", "end", "dialogue_act"])
        content = content.assign(words=words, speaker=speaker, position=position)
        hashes = pd.util.hash_pandas_object(content, index=False).to_numpy()
        return np.add.reduceat(hashes, firsts).astype(str).astype(object)

    def members_of(self, rows: pd.DataFrame) -> np.ndarray:
        """The member who speaks each row, or -1."""
        keys = ["conversation", "speaker"]
        members = pd.MultiIndex.from_frame(self.corpus.speakers[keys])
        return members.get_indexer(pd.MultiIndex.from_frame(rows[keys]))

    def rows(
        self,
        measure: str,
        feature: str,
        value: np.ndarray,
        excess: np.ndarray,
        n: np.ndarray,
        why_missing: str | np.ndarray,
        why_no_baseline: str,
        surrogate: np.ndarray | float = np.nan,
    ) -> pd.DataFrame:
        """Result rows from each conversation's value and its excess, value - baseline."""
        note = np.where(np.isnan(value), why_missing, "")
        results = pd.DataFrame(
            {"value": value, "baseline": value - excess, "n": n, "note": note}, self.names
        ).assign(surrogate=surrogate)
        return result_rows(
            measure, feature, self.names, results, why_missing="", why_no_baseline=why_no_baseline
        )

    def followers(
        self,
        measure: str,
        feature: str,
        speaker: np.ndarray,
        follows: np.ndarray,
        value: np.ndarray,
        excess: np.ndarray,
        n: np.ndarray,
        surrogate: np.ndarray | float = np.nan,
    ) -> pd.DataFrame:
        """Who follows whom: a row for each directed pair of members that has a value."""
        names = self.corpus.speakers["speaker"].array
        table = pd.DataFrame(
            {
                "conversation": self.names[self.conversation[speaker]],
                "measure": measure,
                "feature": feature,
                "speaker": names[speaker],
                "follows": names[follows],
                "value": value,
                "baseline": value - excess,
                "n": n.astype("int64"),
                "surrogate": surrogate,
            }
        )
        return table[np.isfinite(value)]
