import io
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from entrain_core import analyze, limits
from entrain_core.cli import main
from entrain_core.errors import InputError
from entrain_core.study import library
from entrain_core.study.corpus_input import read_corpus
from entrain_core.study.folder import Study
from entrain_core.study.ingest import PendingImport, findings
from tests.conftest import ROOT
from tests.formats.samples import TALK, said, table, voices, write, zipped

OTHER = [(speaker, start, end, text.upper()) for speaker, start, end, text in TALK]


def store(source, out, metadata=None):
    return analyze(source, out, metadata=metadata, only=[])


def test_sound_from_a_zip_lives_in_the_study_and_moves_with_it(tmp_path):
    write(tmp_path, {"t.zip": zipped({"t.csv": table(), "t.wav": voices({}, rows=[])})})
    store(tmp_path / "t.zip", tmp_path / "study").path.rename(tmp_path / "moved")
    (tmp_path / "t.zip").unlink()
    (path,) = set(read_corpus(tmp_path / "moved").recordings.path)
    assert [str(file) for file in (tmp_path / "moved").resolve().glob("sources/*/*/t.wav")] == [
        path
    ]


def test_a_failed_analysis_leaves_nothing_behind(tmp_path):
    write(tmp_path, {"t.zip": zipped({"t.csv": table()})})
    assert (
        main(["analyze", str(tmp_path / "t.zip"), "--out", str(tmp_path / "s"), "--condition", "x"])
        == 2
    )
    assert [path.name for path in tmp_path.iterdir()] == ["t.zip"]


def test_a_study_follows_its_corpus_and_never_becomes_anothers(tmp_path):
    write(
        tmp_path,
        {
            "a/t.csv": table(),
            "b/t.csv": table(OTHER),
            "grown/t.csv": table(),
            "grown/u.csv": table(OTHER),
        },
    )
    study = store(tmp_path / "a", tmp_path / "a" / "study")
    with pytest.raises(InputError, match="holds another corpus"):
        store(tmp_path / "b", study.path)
    with pytest.raises(InputError, match="is not a study"):
        store(tmp_path / "b", tmp_path / "b")
    assert said(store(tmp_path / "a", study.path).corpus) == TALK
    assert len(store(tmp_path / "grown", study.path).corpus.conversations) == 2


def test_a_study_as_source_takes_new_metadata_and_edited_settings(tmp_path):
    write(tmp_path, {"t.csv": table(), "m.csv": "conversation,score\nt,3\n"})
    study = store(tmp_path / "t.csv", tmp_path / "study")
    study.change_settings(reading={"speakers": {"Bo": "Cy"}})
    assert store(study.path, study.path).corpus.speakers.speaker.tolist() == ["Ann", "Cy"]
    (tmp_path / "t.csv").unlink()
    for out in (tmp_path / "copy", study.path):
        assert store(study.path, out, tmp_path / "m.csv").corpus.conversations.score.tolist() == [3]


def test_a_study_keeps_its_metadata_until_that_is_replaced_or_left_out(tmp_path):
    tables = {f"{name}.csv": f"conversation,{name}\nt,3\n" for name in ("score", "liking")}
    source, out = write(tmp_path, {"t.csv": table(), **tables}) / "t.csv", tmp_path / "study"
    store(source, out, tmp_path / "score.csv")
    assert store(source, out).corpus.conversations["score"].tolist() == [3]

    study = store(source, out, tmp_path / "liking.csv")
    assert list(study.corpus.conversations) == ["conversation", "team", "liking"]
    assert "liking.csv takes the place of score.csv" in findings(study)[0].message

    (tmp_path / "liking.csv").unlink()
    source.write_text(table() + "\n")
    with pytest.raises(InputError, match=r"--skip liking\.csv"):
        store(source, out)
    study.change_settings(reading={"skip": ["liking.csv"]})
    assert list(store(source, out).corpus.conversations) == ["conversation", "team"]
    write(tmp_path, tables)
    assert "liking" in store(source, out, tmp_path / "liking.csv").corpus.conversations


def test_an_uploaded_table_outlasts_the_command(tmp_path):
    write(tmp_path, {"t.csv": table(), "m.csv": "conversation,score\nt,3\n"})
    change = PendingImport.on(store(tmp_path / "t.csv", tmp_path / "study"))
    change.add_uploads([("up.csv", io.BytesIO(b"conversation,liking\nt,5\n"))], as_tables=True)
    assert change.run()
    for metadata in (None, tmp_path / "m.csv"):
        study = store(tmp_path / "t.csv", tmp_path / "study", metadata)
        assert study.corpus.conversations["liking"].tolist() == [5]


def test_tables_outlast_a_move_of_the_transcripts_or_into_their_folder(tmp_path):
    tables = {f"{name}.csv": f"conversation,{name}\nt,3\n" for name in ("score", "liking")}
    write(tmp_path, {"in/t.csv": table(), **tables})
    out = store(tmp_path / "in", tmp_path / "study", tmp_path / "score.csv").path
    moved = (tmp_path / "in").rename(tmp_path / "moved")
    store(out, out, tmp_path / "liking.csv")
    assert {"score", "liking"} < set(store(moved, out).corpus.conversations)
    (tmp_path / "score.csv").rename(moved / "score.csv")
    assert {"score", "liking"} < set(store(moved, out).corpus.conversations)


def test_an_undecided_upload_is_cleared_away_after_a_day(tmp_path):
    stale, fresh = (library.new_study(tmp_path, name).path for name in ("stale", "fresh"))
    os.utime(stale / ".undecided", (0, 0))
    PendingImport.on(library.new_study(tmp_path, "cancelled")).discard()
    assert list(tmp_path.iterdir()) == [fresh]


def upload(study, files):
    change = PendingImport.on(study)
    streams = [(name, io.BytesIO(text.encode())) for name, text in files.items()]
    return change, change.run(prepare=lambda change: change.add_uploads(streams))


def test_a_bad_upload_leaves_the_study_as_it_was(tmp_path, monkeypatch):
    study = Study.create(tmp_path / "study")
    assert upload(study, {"../../t.csv": table()})[1]
    before = sorted(tmp_path.rglob("*")), study.index, study.manifest
    change, is_done = upload(study, {"t.csv": table(TALK[:2]), "u.eaf": "<"})
    assert (is_done, list(change.report.problems)) == (False, ["u.eaf"])
    change.discard()
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 10)
    change, _ = upload(study, {"u.csv": table()})
    assert "An upload may hold" in change.report.problems[""]
    change.discard()
    assert (sorted(tmp_path.rglob("*")), study.index, study.manifest) == before
    assert [path.name for path in tmp_path.iterdir()] == ["study"]


def test_python_is_refused_another_corpus_too(tmp_path):
    write(tmp_path, {"a.csv": table(), "b.csv": table(OTHER)})
    study = store(read_corpus(tmp_path / "a.csv"), tmp_path / "study")
    other = read_corpus(tmp_path / "b.csv")
    for given in (other, replace(other), other.utterances):
        with pytest.raises(InputError, match="holds another corpus"):
            store(given, study.path)
    assert said(study.corpus) == TALK


@pytest.mark.parametrize("change", ["", "corpus = dataclasses.replace(corpus)"])
def test_sound_from_a_zip_outlasts_the_python_that_read_it(tmp_path, change):
    sound = voices({}, rows=[])
    write(tmp_path, {"t.zip": zipped({"t.csv": table(), "t.wav": sound})})
    script = f"""
import dataclasses, sys, entrain_core
corpus = entrain_core.read_corpus(sys.argv[1] + "/t.zip")
{change}
entrain_core.analyze(corpus, sys.argv[1] + "/study", only=[])"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True, cwd=ROOT)
    (path,) = set(Study(tmp_path / "study").corpus.recordings.path)
    assert Path(path).read_bytes() == sound


def test_the_page_the_command_and_python_store_the_same_corpus(tmp_path):
    write(tmp_path, {"t.csv": table()})
    assert upload(Study.create(tmp_path / "page"), {"t.csv": table()})[1]
    assert main(["analyze", str(tmp_path / "t.csv"), f"--out={tmp_path}/command", "--only="]) == 0
    store(read_corpus(tmp_path / "t.csv"), tmp_path / "python")
    assert len({Study(tmp_path / way).index.corpus for way in ("page", "command", "python")}) == 1


def test_an_edit_in_memory_reaches_a_study_only_through_analyze(tmp_path):
    study = store(write(tmp_path, {"t.csv": table()}) / "t.csv", tmp_path / "study")
    utterances = study.corpus.utterances
    utterances["spoken"] = "edited"
    corpus = read_corpus(study)
    assert store(corpus, study).manifest.sources == [str(tmp_path / "t.csv")]
    corpus.conversations["score"] = 3.0
    assert "score" not in study.corpus.conversations
    assert store(corpus, study).corpus.conversations["score"].tolist() == [3]
    assert "edited" not in set(study.corpus.utterances["spoken"])


def test_files_are_followed_beside_a_dataframe_and_missed_when_they_go(tmp_path):
    source, out = write(tmp_path, {"t.csv": table()}) / "t.csv", tmp_path / "study"
    for score in (3, 4):
        scores = pd.DataFrame({"score": [score]}, pd.Index(["t"], name="conversation"))
        study = store(source, out, scores)
    source.write_text(table(TALK[:2]))
    assert study.outdated and said(store(out, out).corpus) == TALK[:2]
    assert study.corpus.conversations["score"].tolist() == [4]
    source.unlink()
    assert any("not at hand" in finding.message for finding in findings(study))
