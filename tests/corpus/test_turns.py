import numpy as np
import pandas as pd

from entrain_core.corpus.turns import find_turns


def test_turns_pass_over_noises_and_end_at_unknown_speakers_and_conversations():
    rows = pd.DataFrame(
        {"conversation": list("11111122"), "speaker": ["A", "B", "A", "B", None, "A", "B", "B"]}
    )
    turns = find_turns(rows, np.arange(8) != 1)
    assert turns.of_row.tolist() == [0, -1, 0, 1, -1, 2, 3, 3]
    assert (turns.first.tolist(), turns.last.tolist()) == ([0, 3, 5, 6], [2, 3, 5, 7])
    assert turns.replies.tolist() == [1]
    assert find_turns(rows, join=False).replies.tolist() == [1, 2, 3]


def test_the_parts_of_a_split_message_that_opens_a_thread_are_one_prompt():
    rows = pd.DataFrame(
        {
            "conversation": "1",
            "speaker": list("AABCB"),
            "id": ["m1", "m1", "m2", "m3", "m4"],
            "reply_to": [None, None, "m1", "m1", "m3"],
        }
    )
    turns = find_turns(rows)
    assert turns.of_row.tolist() == [0, 0, 1, 2, 3]
    assert turns.parent.tolist() == [-1, 0, 0, 2]
