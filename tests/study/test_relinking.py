import shutil
from pathlib import Path

import pandas as pd
import pytest

from entrain_core import InputError, Study, analyze, pack, unpack
from entrain_core.cli import main
from entrain_core.study import pipeline, results
from entrain_core.study.relinking import missing_recordings, relink
from entrain_core.study.reviewing import open_reviewer
from tests.builders import corpus_of
from tests.review.studies import accents
from tests.study.recorded import FAMILIES, command, copied, exported


@pytest.fixture
def moved(tmp_path_factory, tmp_path):
    """A study, and the folder that its source was moved to."""
    source, study = copied(tmp_path_factory, tmp_path)
    now = shutil.copytree(source, tmp_path / "disk" / "größer", copy_function=shutil.copyfile)
    shutil.rmtree(source)
    return Study(study), now


def study_naming(folder, *paths):
    rows = pd.DataFrame({"conversation": "c", "speaker": list("AB"[: len(paths)]), "path": paths})
    study = Study.create(folder)
    study.save_corpus(corpus_of(("c", "A", "hi"), ("c", "B", "hi"), recordings=rows))
    return study


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_relinked_results_stay_current_and_are_not_computed_again(moved, monkeypatch, capsys):
    study, now = moved
    expected = exported(study.path)
    assert len(missing_recordings(study)) == 3
    assert main(["relink", str(study.path), str(now.parent)]) == 0
    assert "Found 3 of 3 recordings" in capsys.readouterr().out
    assert missing_recordings(study) == []
    assert study.families == FAMILIES and study.is_current("statistics")
    assert study.manifest.sources == [str(now)]
    monkeypatch.delattr(results, "_tables")
    assert command(study.path, study.path) == 0
    assert exported(study.path) == expected


def test_reviewed_results_stay_current_too(tmp_path_factory, tmp_path):
    source, folder = copied(tmp_path_factory, tmp_path)
    study = Study(folder)
    reviewer = open_reviewer(study, "test")
    item = accents(reviewer, 2)[0]
    reviewer.fix_f0(item, "halve", item.span)
    pipeline.update(study, only=FAMILIES, jobs=1)
    before = study.folder_of("intonation"), study.unreviewed.folder_of("intonation")
    relink(study, source.rename(tmp_path / "moved"))
    assert study.families == study.unreviewed.families == FAMILIES
    assert (study.folder_of("intonation"), study.unreviewed.folder_of("intonation")) == before
    assert study.is_current("statistics") and before[0] != before[1]


def test_without_sound_the_rest_is_analyzed_and_the_remedy_named(moved, capsys):
    study, _ = moved
    assert command(study.path, study.path) == 0
    study.change_settings(acoustic={"pause": 0.2})
    assert command(study.path, study.path) == 2
    assert "entrain relink" in capsys.readouterr().err
    assert list(filter(study.is_current, FAMILIES)) == ["intonation", "labels", "lexical"]


def test_without_sound_another_condition_gives_the_results_that_sound_gives(
    tmp_path_factory, tmp_path
):
    source, path = copied(tmp_path_factory, tmp_path)
    pack(Study(path), tmp_path / "sent.zip", sound=False)
    received = unpack(tmp_path / "sent.zip", tmp_path / "home")
    before = received.measures.groupby("family")["baseline"].sum()
    for study in (Study(path), received):
        analyze(study, study, only=FAMILIES, jobs=1, conditions=[])
    assert exported(received.path) == exported(path)
    after = received.measures.groupby("family")["baseline"].sum()
    assert (before != after)[["intonation", "acoustic"]].all()
    relink(received, source)
    assert not received.outdated


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    study = study_naming(tmp_path / "s", r"D:\lab\left\Call.wav", r"D:\lab\right\Call.wav")
    touch(tmp_path, "new/right/call.wav")
    assert "Still missing: 1" in relink(study, tmp_path / "new")
    touch(tmp_path, "new/left/call.wav")
    relink(study, tmp_path / "new")
    assert [Path(p).parent.name for p in study.corpus.recordings["path"]] == ["left", "right"]


@pytest.mark.parametrize(
    ("there", "message"),
    [(["x/a.wav", "y/a.wav"], "Both"), (["b.wav"], "None of"), ([], "no such folder")],
)
def test_a_doubtful_folder_changes_nothing(tmp_path, there, message):
    study = study_naming(tmp_path / "s", str(tmp_path / "old" / "a.wav"))
    before = study.index
    touch(tmp_path / "new", *there)
    with pytest.raises(InputError, match=message):
        relink(study, tmp_path / "new")
    assert study.index == before
