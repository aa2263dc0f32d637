"""The classroom's rules. Each visitor's study here is a real one."""

import io
import os
import tempfile
import time
from pathlib import Path

import pytest
from filelock import FileLock

import entrain_core
from entrain_core import policy, update
from entrain_core.cli import main
from entrain_core.errors import InputError
from entrain_core.options import silent
from entrain_core.speech import pretrained
from entrain_core.study import jobs, library
from entrain_core.study.folder import Study
from entrain_core.study.ingest import PendingImport
from entrain_core.study.training import train_in_study
from pages import classroom
from pages.classroom import limits, server, visitors
from pages.classroom.policy import folder_size
from tests.builders import random_corpus
from tests.formats.samples import zipped


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.fixture
def room(tmp_path):
    lesson = Study.create(tmp_path / "Lesson one")
    lesson.save_corpus(random_corpus(teams=1, utterances=6))
    with visitors.open_room(lesson) as opened:
        yield opened


def study_of(room, secret):
    return visitors.first_study(visitors.folder_of(room, secret))


def test_each_visitor_changes_only_their_own_copy(room, tmp_path):
    ann, bo = study_of(room, "ann"), study_of(room, "bo")
    ann.change_settings(seed=7)
    assert study_of(room, "ann").settings.seed == 7
    assert bo.settings.seed == Study(tmp_path / "Lesson one").settings.seed == 0
    assert library.studies(bo.path.parent) == [bo.path]
    assert (bo.path.name, len(bo.corpus.utterances)) == ("Lesson one", 12)


@pytest.mark.parametrize(
    "section, name",
    [
        ("style", "model"),
        ("lexical", "dictionary"),
        ("lexical", "word_list"),
        ("lexical", "encoder"),
        ("intonation", "function_words"),
        ("intonation", "saved_classes"),
    ],
)
def test_no_setting_names_a_file_outside_the_study(room, tmp_path, section, name):
    ann, bo = study_of(room, "ann"), study_of(room, "bo")
    for outside in (tmp_path / "absent", bo.path, ann.path / ".." / ".." / bo.path.parent.name):
        with pytest.raises(InputError, match="on the host can't be named"):
            ann.change_settings(**{section: {name: str(outside)}})
    ann.change_settings(**{section: {name: str(ann.path / "own")}})
    assert ann.settings.files() == {(section, name): ann.path / "own"}

    (ann.path / "settings.toml").write_text(f'[{section}]\n{name} = "../x/y"')
    with pytest.raises(InputError, match="on the host can't be named"):
        _ = ann.settings


def test_training_reads_no_vectors_from_the_host(room, tmp_path):
    with pytest.raises(InputError, match="on the host can't be named"):
        train_in_study(study_of(room, "ann"), preset="paper", bpemb=str(tmp_path))


def test_no_model_is_downloaded_or_taken_from_a_folder(room, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="only the models that Entrain suggests"):
        pretrained.locate(tmp_path)
    monkeypatch.setattr(pretrained, "_local", lambda name: None)
    monkeypatch.setattr(pretrained, "_download", lambda *_: pytest.fail("a download"))
    with pytest.raises(InputError, match="nothing is downloaded"):
        pretrained.locate("openai/whisper-tiny", download=True)


def test_messages_name_nothing_of_the_host(room):
    study = study_of(room, "ann")
    assert classroom.without_host_paths(f"In {study.path}: x") == "In Lesson one: x"
    assert classroom.without_host_paths(repr(str(study.path))) == "'Lesson one'"
    assert classroom.without_host_paths(str(Path(entrain_core.__file__).parents[1])) == "…"


@pytest.mark.parametrize("limit", ["VISITOR_BYTES", "CLASS_BYTES"])
@pytest.mark.parametrize("name", ["talk.csv", "talk.zip"])
def test_an_upload_past_the_space_is_refused_and_not_kept(room, monkeypatch, limit, name):
    folder, talk = study_of(room, "ann").path.parent, "speaker,text\n" + "A,hi\n" * 50_000
    before = folder_size(folder)
    monkeypatch.setattr(limits, limit, before + 100_000)
    content = zipped({"talk.csv": talk}) if name.endswith("zip") else talk.encode()
    attempt = PendingImport.on(library.new_study(folder, "new"))
    assert not attempt.run(prepare=lambda new: new.add_uploads([(name, io.BytesIO(content))]))
    assert "In a classroom" in attempt.report.problems[""]
    assert folder_size(folder) < before + 1_000


def test_a_full_classroom_still_admits_those_who_are_in_it(room, monkeypatch):
    monkeypatch.setattr(limits, "CLASS_VISITORS", 1)
    folder = visitors.folder_of(room, "ann")
    with pytest.raises(InputError, match="is full"):
        visitors.folder_of(room, "bo")
    assert visitors.folder_of(room, "ann") == folder


def test_jobs_wait_their_turn_and_are_limited(room, monkeypatch):
    monkeypatch.setattr(limits, "CLASS_JOBS", 1)
    ann, bo = study_of(room, "ann"), study_of(room, "bo")
    update(ann, only=["lexical"], jobs=1)
    ann.change_settings(seed=1)
    cores = [FileLock(room / f"core-{number}.lock") for number in range(os.cpu_count())]
    for core in cores:
        core.acquire()
    jobs.start_update(ann)
    jobs.start(ann, "training")
    jobs.start(bo, "analysis")
    assert "one job at a time" in jobs.status(ann, "training").message
    assert "the queue is full" in jobs.status(bo, "analysis").message
    while (now := jobs.status(ann, "analysis")).active and "Waiting" not in now.message:
        time.sleep(0.05)
    assert now.active and not ann.is_current("lexical")
    for core in cores:
        core.release()
    while jobs.status(ann, "analysis").active:
        time.sleep(0.05)
    assert ann.is_current("lexical")


def test_a_job_ends_when_its_time_is_up(room, monkeypatch):
    monkeypatch.setattr(limits, "VISITOR_JOB_SECONDS", 0)
    with pytest.raises(InputError, match="a job may run for"), policy.current().running_job(silent):
        for _ in range(3000):
            time.sleep(0.01)


def test_absent_visitors_are_cleared_away(room):
    ann, bo = study_of(room, "ann"), study_of(room, "bo")
    os.utime(ann.path.parent / ".seen", (0, 0))
    visitors.remove_inactive(room)
    assert not ann.path.parent.exists() and bo.path.exists()


def test_a_killed_classroom_is_cleared_away_but_not_an_open_one(room, tmp_path):
    killed = tmp_path / "entrain-classroom-killed"
    killed.mkdir()
    (killed / "in-use.lock").touch()
    with visitors.open_room(None) as second:
        assert room.exists() and not killed.exists()
    assert not second.exists()


def test_only_the_option_leaves_loopback(monkeypatch, capsys):
    started = []
    monkeypatch.setattr(server, "serve", lambda *given: started.append(given))
    assert main(["--address", "127.0.0.1"]) == 2
    assert "Add --classroom" in capsys.readouterr().err
    assert main(["--classroom"]) == 0
    assert started == [(None, "0.0.0.0", None)]
