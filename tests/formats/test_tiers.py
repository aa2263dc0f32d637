import pytest

from entrain_core.errors import InputError
from tests.formats.samples import TALK, by_speaker, clean, messages, read, said, textgrid

WORDS = [(0.0, 0.3, "go"), (0.3, 0.6, "left"), (0.6, 1.4, "sil"), (1.4, 1.7, "now")]


@pytest.mark.parametrize("layout", ["{} - words", "{}_word", "words-{}", "ORT@{}", "{} (Words)"])
def test_word_tiers_without_an_utterance_tier(tmp_path, layout):
    tiers = [
        (layout.format("Ann"), WORDS),
        (layout.format("Bo"), [(2.0, 2.5, "yes")]),
        ("notes", [(0, 9, "a fan hums")]),
    ]
    corpus = clean(tmp_path, {"t.TextGrid": textgrid(tiers)})
    assert said(corpus) == [
        ("Ann", 0, 0.6, "go left"),
        ("Ann", 1.4, 1.7, "now"),
        ("Bo", 2, 2.5, "yes"),
    ]
    assert corpus.words.word.tolist() == ["go", "left", "now", "yes"]


def test_the_tiers_that_entrain_writes_read_back(tmp_path):
    tiers = [
        ("Text - 1", [(0, 1.7, "Go left now")]),
        ("Text - 1 - words", WORDS),
        ("Text - 1 - acts", [(0, 1.7, "instruct")]),
        ("Text - 1 - tones", [(0.4, "H*")]),
        ("Text - 1 - hand shape", [(0, 1, "open palm")]),
    ]
    corpus = clean(tmp_path, {"t.TextGrid": textgrid(tiers)})
    assert said(corpus, "speaker", "text", "dialogue_act") == [
        ("Text - 1", "Go left now", "instruct")
    ]
    assert corpus.labels[["tier", "kind", "start", "end"]].to_numpy().tolist() == [
        ["hand shape", "other", 0, 1],
        ["tones", "tones", 0.4, 0.4],
    ]


def test_a_tier_of_names_says_who_speaks_and_any_tier_can_be_corrected(tmp_path):
    tiers = [("speaker", [(a, b, s) for s, a, b, _ in TALK]), ("text", [row[1:] for row in TALK])]
    assert said(clean(tmp_path, {"t.TextGrid": textgrid(tiers)})) == TALK
    corpus = clean(tmp_path, {}, tiers={"speaker": "ignored"}, tier_speakers={"text": "Cy"})
    assert set(corpus.utterances.speaker) == {"Cy"}


def test_a_translation_is_not_taken_for_a_speaker(tmp_path):
    translated = [(start, end, text[::-1]) for speaker, start, end, text in TALK if speaker == "Bo"]
    files = {"t.TextGrid": textgrid([*by_speaker(), ("Deutsch", translated)])}
    with pytest.raises(InputError, match="'Deutsch' has the times of other speakers"):
        clean(tmp_path, files)
    assert said(clean(tmp_path, files, tiers={"Deutsch": "ignored"})) == TALK


@pytest.mark.parametrize("name", ["Spk", "Ann"])
def test_two_tiers_of_one_name_that_take_turns_are_two_speakers(tmp_path, name):
    turns = {"one": [(0, 1, "we go left at the mill")], "two": [(1, 2, "and then we go right")]}
    text = textgrid(turns.items()).replace('"one"', f'"{name}"').replace('"two"', f'"{name}"')
    corpus, report = read(tmp_path, {"t.TextGrid": text})
    assert corpus.speakers.speaker.tolist() == [name, f"{name} (2)"]
    assert "became a further speaker" in messages(report)


def test_a_note_that_many_files_share_is_said_once(tmp_path):
    text = textgrid({"Ann": [(0, 1, "we go left"), (1, 2, "<UNIN/>")]}.items())
    _, report = read(tmp_path, {f"t{n}.TextGrid": text for n in range(5)})
    assert messages(report) == (
        "t0.TextGrid, t1.TextGrid, t2.TextGrid and 2 more: left out 5 intervals with only a tag."
    )


@pytest.mark.parametrize("label", ["sil", "<p:>", "#"])
def test_a_labelled_pause_is_no_utterance(tmp_path, label):
    tiers = [("Ann", [(0, 1, "go left"), (1, 3, label)]), ("Bo", [(0, 2, label), (2, 3, "why so")])]
    corpus = clean(tmp_path, {"t.TextGrid": textgrid(tiers)})
    assert said(corpus) == [("Ann", 0, 1, "go left"), ("Bo", 2, 3, "why so")]
