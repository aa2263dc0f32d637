"""The corpus: six tables. Times are seconds on one clock per conversation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

# The columns that each table always has. Users' own columns follow them.
COLUMNS: dict[str, dict[str, str]] = {
    "conversations": {"conversation": "str", "team": "str"},
    "speakers": {"conversation": "str", "speaker": "str", "role": "str", "person": "str"},
    "utterances": {
        "conversation": "str",
        "speaker": "str",
        "start": "float64",
        "end": "float64",
        "text": "str",
        "spoken": "str",
        "dialogue_act": "str",
    },
    "words": {
        "conversation": "str",
        "speaker": "str",
        "utterance": "int64",
        "start": "float64",
        "end": "float64",
        "word": "str",
    },
    "labels": {
        "conversation": "str",
        "speaker": "str",
        "tier": "str",
        "kind": "str",
        "start": "float64",
        "end": "float64",
        "label": "str",
    },
    "recordings": {
        "conversation": "str",
        "speaker": "str",
        "path": "str",
        "channel": "int64",
        "offset": "float64",
        "pitch_path": "str",
    },
}

# What a label tier holds. Tiers of the sequence kinds are compared between speakers.
SEQUENCE_KINDS = ("tones", "acts", "other")
LABEL_KINDS = (*SEQUENCE_KINDS, "phones", "syllables", "accents", "phrases", "pos")


RECORDING_PATHS = ("path", "pitch_path")


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """What every reader yields. Make one with :func:`entrain_core.corpus.build.build_corpus`.

    Every table is sorted by conversation, in the same order, and indexed from 0.

    Attributes:
        conversations: One row each, with conditions and outcomes. ``team`` is never missing: it
            joins the conversations that share people, and is the unit of every test.
        speakers: One row per speaker of each conversation. ``person`` is the same wherever the
            same human speaks; ``role`` may be missing.
        utterances: In the order of speaking. The index is the utterance's number. ``text`` is as
            written; ``spoken`` is what analyses read, without transcription marks, and may be
            empty. Times and ``dialogue_act`` may be missing, and so may ``speaker``: such an
            utterance belongs to no speaker.
        words: Timed words, without marks, by ``utterance`` number and then by time.
        labels: Other tiers. ``tier`` is the name without the speaker's, ``kind`` is one of
            ``LABEL_KINDS``, and a point has ``start == end``.
        recordings: Each speaker's audio: an absolute ``path``, a ``channel`` from 0 (-1 for
            the mean of all), and the ``offset`` at which the file starts on the conversation's
            clock. Speakers with the same path and channel share a microphone. ``pitch_path``
            names a pitch track that the user supplied. Either path may be missing.
    """

    conversations: pd.DataFrame
    speakers: pd.DataFrame
    utterances: pd.DataFrame
    words: pd.DataFrame
    labels: pd.DataFrame
    recordings: pd.DataFrame

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(table):,} {name}" for name, table in self.tables().items())
        return f"Corpus({sizes})"

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in COLUMNS}

    def first_utterances(self) -> pd.Series:
        """The number of each conversation's first utterance."""
        firsts = self.utterances["conversation"].drop_duplicates()
        return pd.Series(firsts.index, index=firsts.array)

    def by_conversation(self) -> Iterator[tuple[str, "Corpus"]]:
        """Each conversation as a corpus of its own, its utterances numbered from 0.

        A part therefore doesn't depend on the other conversations, and its results can be cached.
        Add :meth:`first_utterances` to get the numbers in the whole.
        """
        rows = {
            name: table.groupby("conversation", sort=False).indices
            for name, table in self.tables().items()
        }
        no_rows = np.empty(0, dtype=int)
        for conversation in self.conversations["conversation"]:
            part = {
                name: table.take(rows[name].get(conversation, no_rows)).reset_index(drop=True)
                for name, table in self.tables().items()
            }
            part["words"]["utterance"] -= rows["utterances"][conversation][0]
            yield conversation, Corpus(**part)


class SharedCorpus(Corpus):
    """A corpus that is cached. Its tables come as lazy copies, so that no edit reaches it."""

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        return value.copy(deep=False) if name in COLUMNS else value


@lru_cache(4)
def with_shared_microphone(corpus: Corpus) -> pd.Series:
    """The conversations in which two speakers have one channel, or one has all of a shared file."""
    recorded = corpus.recordings.dropna(subset="path")
    file = recorded.groupby(["conversation", "path"])["channel"]
    is_mix = (file.transform("min") < 0) & (file.transform("size") > 1)
    is_same = recorded.duplicated(["conversation", "path", "channel"])
    return recorded["conversation"][is_mix | is_same].drop_duplicates()


def recording_files(corpus: Corpus) -> list[str]:
    """The sound files and pitch tracks, each once."""
    return list(pd.concat([corpus.recordings[name] for name in RECORDING_PATHS]).dropna().unique())


def with_paths(corpus: Corpus, new: Mapping[str, str]) -> Corpus:
    """The corpus with a new path for each of its :func:`recording_files`."""
    columns = {name: corpus.recordings[name].map(new).astype("str") for name in RECORDING_PATHS}
    return replace(corpus, recordings=corpus.recordings.assign(**columns))


@lru_cache(8)
def conversation_part(corpus: Corpus, conversation: str) -> Corpus:
    """One conversation's rows. Utterances keep the numbers that they have in the corpus."""
    tables = corpus.tables().items()
    return Corpus(**{name: table[table["conversation"] == conversation] for name, table in tables})
