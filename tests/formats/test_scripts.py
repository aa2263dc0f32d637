import pytest

from tests.formats import samples
from tests.formats.samples import TALK, clean, messages, read, said


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "t.txt",
            "Title: Maps\n\nAnn Lee  0:03\nOne thing first: go\nleft.\n\nBo  1:05\nAt 10:30\n",
        ),
        ("t.txt", "Ann Lee (00:03): One thing first: go\nleft.\nBo (01:05): At 10:30"),
        ("t.txt", "00:00:03 Ann Lee\nOne thing first: go left.\n00:01:05 Bo\nAt 10:30"),
        ("t.txt", "[00:03]\nAnn Lee: One thing first: go left.\n[01:05]\nBo: At 10:30"),
        (
            "t.txt",
            "Ann Lee:\nOne thing first: go left.\nBo:\n[01:05]\nAt 10:30".replace(
                "Lee:", "Lee: [0:03]"
            ),
        ),
        (
            "t.vtt",
            "WEBVTT\n\nx-1\n0:03.0 --> 0:04.0\nAnn Lee: One thing first: go\nleft.\n\n"
            "x-2\n1:05.0 --> 1:06.0\nBo: At 10:30",
        ),
        (
            "t.docx",
            samples.word(
                samples.paragraph("Weekly meeting")
                + samples.paragraph("", "Ann Lee   0:03", "One thing first: go left.")
                + samples.paragraph("", "Bo   1:05", "At 10:30")
                + samples.paragraph("Bo stopped transcription")
            ),
        ),
    ],
    ids=range(7),
)
def test_transcripts_written_as_running_text(tmp_path, name, content):
    assert said(clean(tmp_path, {name: content}), "speaker", "start", "text") == [
        ("Ann Lee", 3, "One thing first: go left."),
        ("Bo", 65, "At 10:30"),
    ]


def test_a_cue_with_no_voice_is_kept_as_nobodys(tmp_path):
    cues = "WEBVTT\n\n0:01.0 --> 0:02.0\n<v A>this &amp; that\n<v B>no\n\n"
    cues += "NOTE hm\n\n0:03.0 --> 0:04.0\nLook: rain\n"
    assert said(clean(tmp_path, {"t.vtt": cues}), "speaker", "text") == [
        ("A", "this & that"),
        ("B", "no"),
        (None, "Look: rain"),
    ]


@pytest.mark.parametrize(
    "layout",
    [
        "{n:02}  {speaker}:  {text}",
        "{n}. {speaker}: {text}",
        "**{speaker}:** {text}",
        "{speaker} - {text}",
        "[0:0{n}\xa0-\xa00:0{n}]\xa0{speaker}:\xa0{text}",
        "[14:0{n}] <{speaker}> {text}",
        "{start:.2f} {end:.2f} {speaker}: {text}",
        "{speaker}    00:00:0{n}    {text}",
        "[{start:.2f}s -> {end:.2f}s] {speaker}: {text}",
        "{speaker}: {text} #00:00:1{n}-4#",
        "{n}\n00:00:0{n},000 --> 00:00:0{n},900\n[{speaker}] {text}\n",
    ],
)
def test_numbers_stamps_and_brackets_are_no_part_of_a_name_or_a_text(tmp_path, layout):
    lines = [
        layout.format(n=n, **dict(zip(samples.HEADER, row, strict=True)))
        for n, row in enumerate(TALK, 1)
    ]
    corpus = clean(tmp_path, {"t.txt": "\n".join(lines)})
    assert said(corpus, "speaker", "spoken") == [(row[0], row[3]) for row in TALK]
    assert "start" not in layout or said(corpus, "start") == [(row[1],) for row in TALK]


def test_a_spoken_number_stays_among_numbered_lines(tmp_path):
    text = "1. Ann: go for\n20 metres\n2. Bo: yes\n3. Ann: good"
    assert said(clean(tmp_path, {"t.txt": text}), "text")[0] == ("go for 20 metres",)


def test_labels_that_do_not_recur_are_pointed_out(tmp_path):
    form = "".join(f"{label}: x\n" for label in ("Age", "Sex", "Room", "Mic", "Task", "Lab"))
    talk = "Ann: go\nBo: yes\n" * 3 + "First: we go up"
    corpus, report = read(tmp_path, {"form.txt": form, "t.txt": talk})
    assert corpus.conversations.conversation.tolist() == ["t"]
    assert "(Age, Sex, Room and 3 more): 6 labels before colons don't recur" in messages(report)
    assert "t.txt (First): 1 speaker with one turn only" in messages(report)


def test_captions_with_unpadded_or_faulty_times(tmp_path):
    cues = [
        "0:0:2.90 --> 0:0:5.500",
        "0:0:7.80 --> 0:0:6.0",
        "0:0:x --> 0:0:9.0",
        "0:0:9.5 --> 0:0:10.0",
        "0:0:11.0 --> 0:0:12.0",
    ]
    text = "WEBVTT\n" + "".join(f"\n{cue}\n<v Ann>go left</v>\n" for cue in cues)
    assert said(clean(tmp_path, {"t.vtt": text}), "start", "end")[:4] == [
        (2.09, 5.5),
        (7.08, None),
        (None, None),
        (9.005, 10),
    ]


def test_otters_unknown_speaker_is_nobody(tmp_path):
    text = "Speaker 1  0:02\ngo left\n\nUnknown Speaker  0:07\nwhy\n\nSpeaker 2  0:12\nso\n"
    assert said(clean(tmp_path, {"t.txt": text}), "speaker") == [
        ("Speaker 1",),
        (None,),
        ("Speaker 2",),
    ]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("t.txt", "\x1b[1m%s\x1b[0m: go \x1b[38;5;71mle\x1b[0mft\x1b[K\n"),
        ("t.jsonl", '{"speaker": "%s", "text": "go \\u001b[38;5;71mle\\u001b[0mft"}\n'),
    ],
)
def test_terminal_colours_are_no_words(tmp_path, name, line):
    corpus = clean(tmp_path, {name: line % "Ann" + line % "Bo"})
    assert said(corpus, "speaker", "spoken") == [("Ann", "go left"), ("Bo", "go left")]
