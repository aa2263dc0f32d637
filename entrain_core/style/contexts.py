"""Which utterances a model reads, and which earlier ones make up the context of each."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus


def spoken_utterances(corpus: Corpus) -> pd.DataFrame:
    """The utterances that have something to read, with team and person, by utterance number."""
    utterances, keys = corpus.utterances, ["conversation", "speaker"]
    readable = utterances["spoken"].str.contains(r"[\pL\pN\p{So}?!]")
    spoken = utterances.loc[readable, [*keys, "spoken", "dialogue_act"]]
    teams = corpus.conversations.set_index("conversation")["team"]
    people = spoken[keys].merge(corpus.speakers[[*keys, "person"]], "left", keys)["person"]
    return spoken.assign(team=spoken["conversation"].map(teams), person=people.array)


def context_rows(utterances: pd.DataFrame, size: int, partner_only: bool = False) -> np.ndarray:
    """The positions of each utterance's ``size`` previous ones, newest first, padded with -1.

    With ``partner_only``, the speaker's own utterances are skipped, and so are those with no
    speaker, which might be their own.
    """
    conversation = utterances["conversation"].factorize()[0]
    speaker = utterances["speaker"].factorize()[0]
    usable = np.flatnonzero(speaker >= 0) if partner_only else np.arange(len(utterances))
    conversation, speaker = conversation[usable], speaker[usable]
    position = np.arange(len(usable))
    run_start = np.maximum.accumulate(np.where(speaker != np.roll(speaker, 1), position, 0))

    rows = np.full((len(utterances), size), -1)
    earlier = position
    for age in range(size):
        earlier = np.maximum(earlier - 1, -1)
        if partner_only:
            is_own = (earlier >= 0) & (speaker[earlier] == speaker)
            earlier = np.where(is_own, run_start[earlier] - 1, earlier)
        inside = (earlier >= 0) & (conversation[earlier] == conversation)
        rows[usable, age] = np.where(inside, usable[earlier], -1)
    return rows


def renumbered(rows: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """``numbers[rows]``, with the padding left as it is."""
    return np.where(rows >= 0, numbers[rows], -1)


def distinct_texts(
    texts: Sequence[str] | np.ndarray, contexts: np.ndarray, responses: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The different texts that some pairs read, and the pairs as positions among those."""
    used = pd.unique(np.r_[responses, contexts[contexts >= 0]])
    numbers = np.zeros(len(texts), np.int32)
    numbers[used], distinct = pd.factorize(np.asarray(texts, object)[used])
    return distinct, renumbered(contexts, numbers), numbers[responses]
