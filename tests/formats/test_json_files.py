import json

import pytest

from entrain_core.errors import InputError
from tests.formats import samples
from tests.formats.samples import TALK, clean, messages, read, said


def test_convokit(tmp_path):
    lines = [
        {
            "id": n,
            "conversation_id": "c",
            "speaker": s,
            "text": t,
            "meta": {"act": "say"},
            "timestamp": 1.6e9 + n,
        }
        for n, (s, _, _, t) in enumerate(TALK)
    ]
    files = {
        "utterances.jsonl": "\n".join(map(json.dumps, lines)),
        "conversations.json": '{"c": {"meta": {"score": 0.5}, "vectors": []}}',
        "speakers.json": '{"Ann": {"meta": {"age": 3}}, "Bo": {"meta": {"age": 4}}}',
        "index.json": '{"version": 1}',
    }
    corpus = clean(tmp_path, files)
    assert said(corpus, "start", "dialogue_act") == [(n, "say") for n in range(4)]
    assert (corpus.conversations.score.tolist(), corpus.speakers.age.tolist()) == ([0.5], [3, 4])


def test_json_with_a_list_of_turns_for_each_conversation(tmp_path):
    turns = [dict(zip(samples.HEADER, row, strict=True)) for row in TALK]
    corpus = clean(tmp_path, {"t.json": json.dumps([{"id": "c", "score": 3, "log": turns}])})
    assert said(corpus) == TALK
    assert corpus.conversations.to_numpy().tolist() == [["c", "c", 3]]


def test_whisper_words_without_times_are_still_text(tmp_path):
    words = [{"word": " It's", "start": 0, "end": 0.4, "speaker": "S1"}, {"word": "25."}]
    segments = [
        {"start": 0, "end": 1, "text": " It's 25.", "words": words},
        {"start": 3, "end": 2, "text": "So"},
    ]
    corpus, report = read(tmp_path, {"t.json": json.dumps({"segments": segments})})
    assert said(corpus, "speaker", "text") == [("S1", "It's 25."), (None, "So")]
    assert corpus.words.word.tolist() == ["It's"]
    assert "from 3 to 2 s is impossible" in messages(report)


def test_telegram_text_in_pieces_is_whole(tmp_path):
    pieces = ["it says ", {"type": "bold", "text": "stop"}, " there"]
    talk = [{"from": "Ann", "text": "go left"}, {"from": "Bo", "text": pieces}] * 2
    corpus = clean(tmp_path, {"t.json": json.dumps({"messages": talk})})
    assert corpus.utterances.text[1] == "it says stop there"


def segments(scale=1, text="text"):
    """The talk as recognizers write it, with each segment's first word."""
    return [
        {"speaker": who, "start": start * scale, "end": end * scale, text: words}
        | {"words": [{"word": "so", "start": start * scale, "end": (start + 0.25) * scale}]}
        for who, start, end, words in TALK
    ]


@pytest.mark.parametrize(
    "data",
    [
        segments(),
        segments(1000),
        {"segments": segments(1000)},
        {"audio_url": "call.wav", "words": [], "utterances": segments(1000)},
        {"results": {"channels": [], "utterances": segments(text="transcript")}},
    ],
)
def test_recognizers_times_come_out_in_seconds(tmp_path, data):
    corpus = clean(tmp_path, {"t.json": json.dumps(data)})
    assert said(corpus) == TALK
    assert corpus.words.end.tolist() == [0.75, 2.75, 59.75, 61.75]


def test_a_long_segment_with_one_word_is_still_in_seconds(tmp_path):
    data = {"segments": [{"start": 0, "end": 30, "text": "you"}]}
    assert said(clean(tmp_path, {"t.json": json.dumps(data)}), "end") == [(30,)]


def test_deepgrams_channels_are_speakers_and_their_words_make_utterances(tmp_path):
    def channel(*words):
        timed = [{"word": word, "start": at, "end": at + 0.25, "speaker": 0} for word, at in words]
        return {"alternatives": [{"words": timed}]}

    data = {"results": {"channels": [channel(("go", 0), ("left", 0.25)), channel(("okay", 1))]}}
    assert said(clean(tmp_path, {"t.json": json.dumps(data)})) == [
        ("channel 0 speaker 0", 0, 0.5, "go left"),
        ("channel 1 speaker 0", 1, 1.25, "okay"),
    ]


TURNS = [{"speaker": who, "text": text} for who, *_, text in TALK]


@pytest.mark.parametrize(
    "data",
    [
        {"a": TURNS, "b": TURNS},
        {"a": {"log": TURNS}, "b": {"log": TURNS}},
        {"all": [turn | {"call_id": name} for name in "ab" for turn in TURNS]},
        [segment | {"call_id": name} for name in "ab" for segment in segments()],
    ],
)
def test_conversations_in_one_file_stay_apart(tmp_path, data):
    corpus = clean(tmp_path, {"t.json": json.dumps(data)})
    assert said(corpus, "conversation", "text") == [(c, row[3]) for c in "ab" for row in TALK]


def test_keys_that_may_be_speakers_are_not_taken_for_conversations(tmp_path):
    data = {"Ann": [{"text": "go left"}], "Bo": [{"text": "left of what"}]}
    with pytest.raises(InputError, match="This JSON has no list of utterances"):
        clean(tmp_path, {"t.json": json.dumps(data)})


def test_conversations_that_share_a_name_are_asked_about(tmp_path):
    turns = [{"speaker": who, "text": "go left"} for who in "ABAB"]
    records = [{"session": n // 2, "task": n % 2, "turns": turns} for n in range(4)]
    files = {"t.json": json.dumps(records)}
    assert [guess.subject for guess in read(tmp_path, files)[1].questions] == ["record number"]
    corpus = clean(tmp_path, files, columns={"record number": "conversation"})
    assert corpus.conversations.task.tolist() == [0, 1, 0, 1]
    assert len(clean(tmp_path, files, columns={"record number": "ignored"}).conversations) == 2
