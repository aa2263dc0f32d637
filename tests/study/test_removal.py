"""A withdrawn participant's words and voice are gone from every file of the study."""

import io
import shutil

import pandas as pd
import pytest

from benchmarks.recorded_corpus import write_recorded
from entrain_core import (
    InputError,
    Study,
    analyze,
    export,
    findings,
    import_reviews,
    open_reviewer,
    pack,
    remove_conversations,
    unpack,
    update,
)
from entrain_core.cli import main
from entrain_core.speech.word_times import store_of
from entrain_core.study import training
from entrain_core.study.ingest import PendingImport
from entrain_core.study.relinking import missing_recordings
from tests.conftest import ROOT
from tests.study.recorded import command, edit, exported

FAMILIES = ["intonation", "lexical"]
NAME, SECRET = "talk001", "moonbeamer"


@pytest.fixture
def source(tmp_path):
    source = write_recorded(tmp_path / "source", conversations=3, utterances=6)
    edit(source / f"{NAME}.TextGrid", "moon", SECRET)
    return source


def holding(study, *traces):
    """The study's files that have any of these texts or bytes in their name or content."""

    def content(file):
        is_table = file.suffix == ".parquet"
        return pd.read_parquet(file).to_csv().encode() if is_table else file.read_bytes()

    traces = [each if isinstance(each, bytes) else each.encode() for each in traces]
    files = filter(lambda path: path.is_file(), study.path.rglob("*"))
    return [f for f in files if any(each in f.name.encode() + content(f) for each in traces)]


def uploaded(source, folder, as_zip):
    files = sorted(source.iterdir())
    if as_zip:
        files = [type(source)(shutil.make_archive(source, "zip", source))]
    pending = PendingImport.on(Study.create(folder))
    pending.add_uploads([(file.name, io.BytesIO(file.read_bytes())) for file in files])
    assert pending.run()
    update(pending.study, only=FAMILIES, jobs=1)
    return pending.study


@pytest.mark.parametrize("as_zip", [False, True])
def test_removal_erases_uploads_cache_word_times_and_reviews(source, tmp_path, as_zip):
    study = uploaded(source, tmp_path / "study", as_zip)
    voice = (source / f"{NAME}.wav").read_bytes()[20_000:20_200]
    reviewer = open_reviewer(study, "synthetic reviewer")
    reviewer.note(reviewer.look(0).items[-1], "this one stays")
    reviewer.note(reviewer.look(7).items[-1], f"says {SECRET}")
    store_of(study.path).put("words", "aligner", {"a key": {"words": [SECRET]}})
    export(study, tmp_path / "textgrids")
    pack(study, tmp_path / "sent.zip")
    assert holding(study, voice) and len(holding(study, SECRET)) > 5

    holders = remove_conversations(study, [NAME])
    assert holders == [f"the export {tmp_path / 'textgrids'}", f"the zip {tmp_path / 'sent.zip'}"]
    assert holding(study, NAME, SECRET, voice) == []
    update(study, only=FAMILIES, jobs=1)
    assert holding(study, NAME, SECRET, voice) == [] and study.families == FAMILIES
    assert [decision.value for decision in study.decided.log] == ["this one stays"]


@pytest.mark.slow
def test_a_users_own_files_are_named_and_not_read_again(source, tmp_path, capsys):
    assert command(source, tmp_path / "study", only=FAMILIES) == 0
    assert main(["remove", str(tmp_path / "study"), NAME]) == 0
    assert f"still in your own {source}" in capsys.readouterr().err
    assert (source / f"{NAME}.wav").exists()
    edit(source / "talk000.TextGrid", "moon", "moons")
    assert command(source, tmp_path / "study", only=FAMILIES) == 0
    assert holding(Study(tmp_path / "study"), SECRET) == []


@pytest.mark.slow
def test_deleting_the_files_and_analyzing_again_leaves_nothing_derived(source, tmp_path):
    assert command(source, tmp_path / "study", only=FAMILIES) == 0
    study = Study(tmp_path / "study")
    pack(study, tmp_path / "sent.zip")
    for file in source.glob(f"{NAME}.*"):
        file.unlink()
    assert (
        command(source, study.path, only=FAMILIES)
        == command(source, tmp_path / "fresh", only=FAMILIES)
        == 0
    )
    assert holding(study, SECRET) == [] and exported(study.path) == exported(tmp_path / "fresh")
    assert any("sent.zip" in finding.message for finding in findings(study))


def test_a_model_that_learned_from_the_conversation_is_named(tmp_path):
    study = Study(shutil.copytree(ROOT / "tests" / "fixtures" / "format-1", tmp_path / "study"))
    assert f"the model {study.path / 'models' / 'tiny'}" in remove_conversations(study, [NAME])


def test_a_model_trained_into_the_home_folder_is_named_there(source, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setattr(training, "train_single", lambda *_, **__: (tmp_path / "model").mkdir())
    study = analyze(source, tmp_path / "study", only=[])
    training.train(study, "~/model")
    assert f"the model {tmp_path / 'model'}" in remove_conversations(study, [NAME])


@pytest.mark.parametrize(
    ("names", "message"),
    [(["talk01"], "no conversation talk01"), (["talk000", NAME, "talk002"], "would be left")],
)
def test_a_doubtful_removal_changes_nothing(source, tmp_path, names, message):
    assert command(source, tmp_path / "study", only=["labels"]) == 0
    with pytest.raises(InputError, match=message):
        remove_conversations(study := Study(tmp_path / "study"), names)
    assert len(study.corpus.conversations) == 3 and study.is_current("labels")


def test_a_users_files_inside_the_study_are_named_and_kept(source, tmp_path):
    study = Study.create(tmp_path / "study")
    own = source.rename(study.path / "sources")
    before = sorted(own.iterdir())
    analyze(own, study, only=[])
    assert remove_conversations(study, [NAME]) == [f"your own {own}"]
    assert sorted(own.iterdir()) == before


def test_a_received_study_loses_the_voice(source, tmp_path):
    pack(analyze(source, tmp_path / "study", only=[]), tmp_path / "sent.zip")
    received = unpack(tmp_path / "sent.zip", tmp_path / "home")
    assert remove_conversations(received, [NAME]) == []
    assert holding(received, NAME, SECRET) == []


def test_a_zip_is_still_followed_and_brings_nothing_back(source, tmp_path):
    zipped = shutil.make_archive(source, "zip", source)
    voice = (source / f"{NAME}.wav").read_bytes()[20_000:20_200]
    study = analyze(zipped, tmp_path / "study", only=[])
    assert remove_conversations(study, [NAME]) == [f"your own {zipped}"]
    edit(source / "talk000.TextGrid", "moon", "moons")
    shutil.make_archive(source, "zip", source)
    update(study, only=[])
    assert "moons" in " ".join(study.corpus.utterances["text"])
    assert holding(study, SECRET, voice) == [] and missing_recordings(study) == []


def test_an_erased_table_is_asked_for_when_the_files_are_next_read(source, tmp_path):
    survey = pd.DataFrame({"conversation": ["talk000", NAME], "remark": ["fine", SECRET]})
    study = analyze(source, tmp_path / "study", metadata=survey, only=[])
    remove_conversations(study, [NAME])
    update(study, only=[])
    assert holding(study, SECRET) == [] and study.corpus.conversations["remark"][0] == "fine"
    edit(source / "talk000.TextGrid", "moon", "moons")
    with pytest.raises(InputError, match="uploaded table was erased"):
        update(study, only=[])
    analyze(study, study, metadata=survey[:1], only=[])
    assert study.outdated == {} and study.corpus.conversations["remark"][0] == "fine"


def test_a_colleagues_log_brings_nothing_back(source, tmp_path):
    study, other = (analyze(source, tmp_path / name, only=[]) for name in ("study", "other"))
    reviewer = open_reviewer(other, "synthetic reviewer")
    reviewer.note(reviewer.look(7).items[-1], f"says {SECRET}")
    remove_conversations(study, [NAME])
    assert import_reviews(study, [other]).added == 0 and holding(study, SECRET) == []


@pytest.mark.parametrize("corrected", [False, True])
def test_a_removed_conversation_does_not_return_under_another_name(source, tmp_path, corrected):
    study = analyze(source, tmp_path / "study", only=[])
    remove_conversations(study, [NAME])
    if corrected:  # Its recording still tells.
        edit(source / f"{NAME}.TextGrid", SECRET, f"{SECRET}s")
    else:
        (source / f"{NAME}.wav").unlink()
    for file in source.glob(f"{NAME}.*"):
        file.rename(file.with_stem("renamed"))
    update(study, only=[])
    assert study.corpus.conversations["conversation"].tolist() == ["talk000", "talk002"]


def test_a_removal_takes_no_twin_and_no_warning_about_others(tmp_path):
    for name in ("a", "b", "c"):
        (tmp_path / "files").mkdir(exist_ok=True)
        (tmp_path / "files" / f"{name}.csv").write_text("speaker,text\nA,hello\nB,hello\n")
    (tmp_path / "files" / "scores.csv").write_text("conversation,n\na,1\nb,2\n")
    study = analyze(tmp_path / "files", tmp_path / "study", only=[])
    remove_conversations(study, ["a"])
    edit(tmp_path / "files" / "scores.csv", "b,2", "b,3")
    update(study, only=[])
    assert study.corpus.conversations["conversation"].tolist() == ["b", "c"]
    assert any("has no row for c" in finding.message for finding in findings(study))
