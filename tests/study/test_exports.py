import pandas as pd
import pytest

from entrain_core import analyze
from entrain_core.cli import main
from entrain_core.study.corpus_input import read_corpus
from entrain_core.study.exports import convert
from tests.formats.samples import HEADER, TALK, said, table, write


def test_a_converted_table_reads_back_as_the_same_corpus(tmp_path):
    rows = [(c, *row[:3], f"={row[3]} [noise]", c == "007") for c in ("007", "-8") for row in TALK]
    write(tmp_path, {"in/t.csv": table(rows, ("conversation", *HEADER, "won"))})
    first = convert(tmp_path / "in", tmp_path / "out.csv")
    again = read_corpus(tmp_path / "out.csv")
    for name, expected in first.tables().items():
        pd.testing.assert_frame_equal(again.tables()[name], expected)


def test_convert_never_overwrites_a_source_but_may_repeat_itself(tmp_path, capsys):
    write(tmp_path, {"t.csv": table()})
    for source in (tmp_path, tmp_path / "t.csv"):
        assert main(["convert", str(source), "--out", str(tmp_path / "t.csv")]) == 2
        assert "one of the files being read" in capsys.readouterr().err
    assert (tmp_path / "t.csv").read_text("utf-8") == table()
    for _ in range(2):
        assert said(convert(tmp_path, tmp_path / "all.csv")) == TALK


def test_the_command_line_takes_corrections(tmp_path):
    write(
        tmp_path, {"in/t.csv": table(), "in/u.eaf": "<", "s.toml": '[reading.speakers]\nBo = "Cy"'}
    )
    command = ["convert", str(tmp_path / "in"), "--out", str(tmp_path / "o.csv")]
    assert main(command) == 2
    assert main([*command, "--skip", "u.eaf", "--settings", str(tmp_path / "s.toml")]) == 0
    assert read_corpus(tmp_path / "o.csv").speakers.speaker.tolist() == ["Ann", "Cy"]


@pytest.mark.parametrize("name", ["thesis.docx", "mine.csv", "study/study.json", "in/notes.txt"])
def test_convert_overwrites_no_file_of_another_kind(tmp_path, name):
    write(tmp_path, {"in/t.csv": table(), "thesis.docx": "PK", "mine.csv": table()})
    analyze(tmp_path / "in", tmp_path / "study", only=[])
    write(tmp_path, {"in/notes.txt": "Ann: hello\nBo: hi"})
    before = (tmp_path / name).read_bytes()
    assert main(["convert", str(tmp_path / "in"), "--out", str(tmp_path / name)]) == 2
    assert (tmp_path / name).read_bytes() == before
