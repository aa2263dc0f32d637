"""What a split or a merge keeps: threads, tags and earlier corrections."""

from dataclasses import replace

import pytest

from entrain_core.corpus.turns import find_turns
from entrain_core.review.decisions import Decision, Span
from entrain_core.review.resegmentation import resegmented
from entrain_core.study.folder import Study
from entrain_core.study.reviewing import open_reviewer
from tests.builders import corpus_of


def with_columns(corpus, **columns):
    return replace(corpus, utterances=corpus.utterances.assign(**columns))


def resegment(old_texts, *parts):
    """A's utterances with these texts become the parts, each (start, end, text)."""
    return Decision(
        action="resegment",
        conversation="c",
        speaker="A",
        value="A",
        start=parts[0][0],
        end=parts[-1][1],
        was=" ".join(old_texts),
        among=str(len(old_texts)),
        parts=[Span(start, end, None, text) for start, end, text in parts],
    )


@pytest.mark.parametrize("boundary", [3, 5])
@pytest.mark.parametrize(
    ("ids", "targets"),
    [
        ([1, 2, 3, 4, 5, 6], [None, None, 1, 3, 3, 4]),
        ([*"uvwxyz"], [None, None, "u", None, "w", "x"]),
        ([*"uvwxyz"], [None, None, None, "u", "w", "x"]),
        (["u", "v", "w", None, "y", "z"], [None, None, "u", "w", "w", "w"]),
    ],
)
def test_a_merge_keeps_the_threads(ids, targets, boundary):
    # B | C | A: so | A: left | B | C     A replies to B, and the last two reply to A.
    times = [(0, 1), (1, 2), (2, boundary), (boundary, 6), (6, 7), (7, 8)]
    said = zip("BCAABC", times, ["where", "hm", "so", "left", "yes", "no"], strict=True)
    corpus = corpus_of(*(("c", who, *span, text) for who, span, text in said))
    corpus = with_columns(corpus, ID=ids, reply_to=targets)
    merged = resegmented(corpus, (resegment(["so", "left"], (2, 6, "so left")),)).corpus
    assert find_turns(merged.utterances).parent.tolist() == [-1, -1, 0, 2, 2]


def test_a_split_deals_no_tag_to_a_transcription_mark():
    corpus = corpus_of(("c", "A", 0, 4, text := "yes [laughs] I do"), ("c", "B", 4, 5, "so"))
    corpus = with_columns(corpus, pos=["UH PRP VBP", "RB"])
    split = resegment([text], (0, 2, "yes [laughs]"), (2, 4, "I do"))
    assert resegmented(corpus, (split,)).corpus.utterances["pos"].tolist() == [
        "UH",
        "PRP VBP",
        "RB",
    ]


def test_a_merge_that_does_not_apply_leaves_earlier_corrections(tmp_path):
    study = Study.create(tmp_path / "study")
    rows = [("c", "A", 0, 1, "sew"), ("c", "B", 1, 2, "left"), ("c", "B", 3, 4, "yes")]
    study.save_corpus(corpus_of(*rows))
    reviewer = open_reviewer(study, "Ada")
    reviewer.correct(reviewer.look(0).items[-1], "text", "so")
    reviewer.correct(reviewer.look(1).items[-1], "speaker", "A")
    [merge] = reviewer.log.add("Ada", [resegment(["sew", "left"], (0, 2, "so left"))])
    assert study.corpus.utterances["text"].tolist() == ["so", "left", "yes"]
    assert list(open_reviewer(study).lapsed()) == [merge.id]
