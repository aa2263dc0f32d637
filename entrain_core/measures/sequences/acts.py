"""Which dialogue act answers which."""

import numpy as np
import pandas as pd

from entrain_core.corpus.turns import find_turns
from entrain_core.measures.result import SpeakerIndex


def act_pairs(index: SpeakerIndex, feature: str, labels: pd.DataFrame) -> pd.DataFrame:
    """A row for each ``prompt_act``, the last of a turn, and ``reply_act``, the next turn's first.

    ``n`` counts exchanges, and ``share`` is theirs among the replies to that prompt act. ``chance``
    is the share if each speaker gave each partner the same replies in a random order.

    Args:
        labels: ``label`` and the utterance that it is ``within``, in order.
    """
    from scipy.sparse import csr_array

    turns, (code, acts) = find_turns(index.corpus.utterances), labels["label"].factorize(sort=True)
    ends = pd.Series(code).groupby(turns.of_row[labels["within"]]).agg(["last", "first"])
    last, first = ends.reindex(range(len(turns)), fill_value=-1).to_numpy().T
    reply = turns.replies[(last[turns.parent[turns.replies]] >= 0) & (first[turns.replies] >= 0)]
    prompt, member = turns.parent[reply], index.member[turns.first]
    pair, pairs = pd.factorize(member[reply] * len(index.conversation) + member[prompt])

    x, y, shape = last[prompt], first[reply], (len(pairs), len(acts))
    prompts = csr_array((np.ones(len(x)), (pair, x)), shape)
    reply_shares = csr_array((1 / np.bincount(pair)[pair], (pair, y)), shape)
    expected = (prompts.T @ reply_shares).tocoo()
    found = pd.Series(x * len(acts) + y).value_counts()
    n = found.reindex(expected.row * np.int64(len(acts)) + expected.col, fill_value=0).to_numpy()
    replies = np.bincount(x, minlength=len(acts))[expected.row]
    table = pd.DataFrame({"prompt_act": acts[expected.row], "reply_act": acts[expected.col]})
    table = table.assign(feature=feature, n=n, share=n / replies, chance=expected.data / replies)
    return table.sort_values(["prompt_act", "reply_act"], ignore_index=True)
