"""Decisions find their utterance again after a re-import, or nothing at all."""

import pytest

from entrain_core.review.anchoring import Anchors
from entrain_core.review.decisions import Decision
from tests.builders import corpus_of

TIMED = [("c", "A", 0, 2, "go left here"), ("c", "B", 2, 3, "yes"), ("c", "A", 3, 5, "then stop")]


def found_again(before, number, after):
    decision = Decision(action="act", **Anchors(corpus_of(*before)).about(number, "utterance"))
    found = Anchors(corpus_of(*after)).find(decision)
    return None if isinstance(found, str) else found


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ([("a", "A", 0, 1, "new conversation"), *TIMED], 3),
        ([*TIMED[:2], ("c", "A", 3.1, 5.2, "Then, stopp!")], 2),
        ([*TIMED[:2], ("c", "A", 3, 5, "another thing entirely")], None),
        ([*TIMED[:2], ("c", "B", 3, 5, "then stop")], None),
        ([*TIMED[:2], ("c", "A", 13, 15, "then stop")], None),
        ([("renamed", *row[1:]) for row in TIMED], None),
        ([*TIMED, TIMED[2]], None),
    ],
)
def test_a_timed_utterance(after, expected):
    assert found_again(TIMED, 2, after) == expected


def test_without_times_a_repeated_text_is_known_by_its_neighbours():
    def dialogue(*texts):
        return [("c", "B" if text == "yes" else "A", text) for text in texts]

    before = dialogue("one", "yes", "two", "yes", "three")
    assert found_again(before, 3, dialogue("zero", "yes", "one", "yes", "two", "yes", "three")) == 5
    assert found_again(before, 3, dialogue("one", "yes", "three")) is None
    assert found_again(before, 2, dialogue("two", "yes")) == 0
