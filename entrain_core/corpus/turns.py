"""Turns: what one speaker says until another speaks. Exchanges: a turn and a reply to it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_IDS = ("id", "utterance_id", "message_id")
_REPLY_TO = ("reply_to", "reply-to")
# The columns of the utterances that say what a message replies to, in any letter case.
THREAD_COLUMNS = (*_IDS, *_REPLY_TO)


@dataclass(frozen=True)
class Turns:
    """Rows are positions in the table that the turns were found in.

    Attributes:
        of_row: Each row's turn, or -1 if it is in none.
        first: Each turn's first row.
        last: Each turn's last row.
        parent: The earlier turn that each one follows on, or -1. Without threads, the one before.
        replies: The turns whose parent, their prompt, is another speaker's.
    """

    of_row: np.ndarray
    first: np.ndarray
    last: np.ndarray
    parent: np.ndarray
    replies: np.ndarray

    def __len__(self) -> int:
        return len(self.first)


def find_turns(rows: pd.DataFrame, counts: np.ndarray | None = None, *, join: bool = True) -> Turns:
    """Join consecutive utterances, or other units, of one speaker.

    In threads, a message joins the one before only if it replies to it, or to the same message.

    Args:
        rows: With ``conversation`` and ``speaker``, in the order of speaking, and perhaps
            ``THREAD_COLUMNS``. A row with no speaker is in no turn, and nothing replies to it.
        counts: Which rows count. The others, such as laughter, are skipped.
        join: If false, each row is a turn of its own.
    """
    counts = np.ones(len(rows), dtype=bool) if counts is None else counts
    kept, parent_row = np.flatnonzero(counts), _parent_rows(rows)
    while (skipped := (parent_row >= 0) & ~counts[parent_row]).any():
        parent_row[skipped] = parent_row[parent_row[skipped]]
    parent_row, speaker = parent_row[kept], rows["speaker"].factorize()[0][kept]
    continues = (parent_row == np.roll(kept, 1)) | (parent_row == np.roll(parent_row, 1))
    same = continues & (parent_row >= 0) & (speaker == np.roll(speaker, 1))
    known = speaker >= 0
    opens = known & ~same if join else known
    closes = known & np.roll(opens | ~known, -1)

    of_row = np.full(len(rows), -1)
    of_row[kept[known]] = opens.cumsum()[known] - 1
    parent, speaker = np.append(of_row, -1)[parent_row[opens]], speaker[opens]
    replies = np.flatnonzero((parent >= 0) & (speaker[parent] != speaker))
    return Turns(of_row, kept[opens], kept[closes], parent, replies)


def spoken_turns(utterances: pd.DataFrame, words: np.ndarray, *, join: bool = True) -> Turns:
    """The turns of every exchange: of utterances with ``words``, unless a conversation has none."""
    conversation = utterances["conversation"].factorize()[0]
    has_text = np.bincount(conversation, words)[conversation] > 0
    return find_turns(utterances, (words > 0) | ~has_text, join=join)


def turn_texts(turns: Turns, texts: pd.Series) -> pd.Series:
    """Each turn's texts, joined by spaces."""
    rows = np.flatnonzero(turns.of_row >= 0)
    offsets = np.searchsorted(turns.of_row[rows], np.arange(len(turns) + 1))
    column = pa.chunked_array([pa.array(texts.take(rows), pa.large_string())]).combine_chunks()
    lists = pa.LargeListArray.from_arrays(offsets, column)
    return pd.Series(pc.binary_join(lists, pa.scalar(" ", pa.large_string())), dtype="str")


def _parent_rows(rows: pd.DataFrame) -> np.ndarray:
    """The earlier row that each replies to, or -1.

    A message that names none follows on the one before, unless most of its conversation's do name
    one: then it starts a thread. The parts of a split message share its id, and start only one.
    """
    conversation, number = rows["conversation"].factorize()[0], np.arange(len(rows))
    before = np.where(np.diff(conversation, prepend=-1) == 0, number - 1, -1)
    columns = {str(name).casefold(): name for name in rows}
    found = [[columns[name] for name in names if name in columns] for names in (_IDS, _REPLY_TO)]
    if not all(found):
        return before
    # A column of whole numbers with gaps is read as floats.
    ids, targets = (
        rows[names[0]].astype("str").str.strip().str.removesuffix(".0").replace("", None)
        for names in found
    )
    messages = pd.Series(number, pd.MultiIndex.from_arrays([conversation, ids]))
    messages = messages[~messages.index.duplicated()]
    parent = messages.reindex(pd.MultiIndex.from_arrays([conversation, targets])).to_numpy()
    names_one = targets.notna().to_numpy()
    threaded = (np.bincount(conversation, names_one) >= np.bincount(conversation) / 2)[conversation]
    named = np.where(parent < number, parent, -1)
    opens_thread = threaded & (ids != ids.shift()).to_numpy()
    return np.select([names_one, opens_thread], [named, -1], before).astype(int)
