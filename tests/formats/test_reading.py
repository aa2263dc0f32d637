import pytest

from entrain_core import read_corpus
from entrain_core.errors import InputError
from tests.formats import samples
from tests.formats.samples import TALK, clean, read, said, table

FORMATS = samples.every_format()


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_corpus(tmp_path, name):
    corpus = read_corpus(samples.write(tmp_path, {name: FORMATS[name]}) / name)
    assert said(corpus) == TALK
    assert corpus.conversations.conversation.tolist() == ["t"]


def test_a_conversation_in_several_formats_is_read_once(tmp_path):
    corpus, report = read(tmp_path, FORMATS)
    assert said(corpus) == TALK
    assert report.files["t.vtt"].read_as == "not used: repeats t.TextGrid"


def test_one_bad_file_is_named_and_can_be_left_out(tmp_path):
    files = {
        "a.csv": table(),
        "b.csv": table() + "Bo,1,2,well, no\n",
        "c.eaf": "<no",
        "notes.txt": "ask about it",
    }
    with pytest.raises(InputError, match=r"^b\.csv, line 6.*Also unreadable: c\.eaf.*--skip"):
        clean(tmp_path, files)
    corpus, report = read(tmp_path, {}, skip=("b.csv", "*.eaf"))
    assert said(corpus) == TALK
    assert [entry.read_as for _, entry in sorted(report.files.items())] == [
        "table",
        "left out by choice",
        "left out by choice",
        "not used: names no speakers",
    ]


@pytest.mark.parametrize("written", ["Mu\u0308ller".encode(), "Müller".encode("cp437")])
def test_names_in_zips_from_macos_and_windows(tmp_path, written):
    stand_in = "x" * len(written)
    archive = samples.zipped({f"{stand_in}.csv": table()}).replace(stand_in.encode(), written)
    assert clean(tmp_path, {"t.zip": archive}).conversations.conversation.tolist() == ["Müller"]


@pytest.mark.parametrize("name", ["citation forms.csv", "copying-1.csv", "manifest.TextGrid"])
def test_a_transcript_may_be_named_somewhat_like_documentation(tmp_path, name):
    content = table() if name.endswith(".csv") else samples.textgrid()
    assert said(clean(tmp_path, {name: content, "CITATION.txt": "Author: Ann Lee"})) == TALK


def test_a_caption_may_begin_like_a_comment(tmp_path):
    text = (
        "WEBVTT\n\n00:01.000 --> 00:02.000\nNOTE THE MILL\n\nNOTE checked\nby Bo\n\n"
        "00:02.000 --> 00:03.000\n\nNOTE empty\n"
    )
    assert said(clean(tmp_path, {"t.vtt": text}), "text") == [("NOTE THE MILL",)]
