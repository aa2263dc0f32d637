import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from entrain_core import limits
from entrain_core.cli import main
from entrain_core.errors import InputError
from entrain_core.formats.delimited import write_csv
from entrain_core.measures.families import STATISTICS
from entrain_core.speech.word_times import store_of
from entrain_core.study import library
from entrain_core.study.folder import Study
from entrain_core.study.ingest import PendingImport
from entrain_core.study.packing import pack
from entrain_core.study.pipeline import update
from entrain_core.study.reviewing import open_reviewer
from entrain_core.study.unpacking import earlier_copy, is_packed_study, unpack
from entrain_core.study.without_sound import notice_without_sound
from entrain_core.style.record import BUNDLED, ModelRecord
from tests.builders import random_corpus
from tests.report.studies import written_study
from tests.review.studies import accents, decisions, other_class, spoken_study, updated


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    """Its recordings and its word list lie outside it, and a decision has changed its results."""
    study = spoken_study(tmp_path_factory)
    words = study.path.parent / "my words.txt"
    words.write_text("the\n")
    study.change_settings(lexical={"word_list": words})
    reviewer = open_reviewer(study, "Reviewer 1")
    item = accents(reviewer, 2)[0]
    reviewer.judge(item, other_class(item))
    store_of(study.path).put("words", str(study.path.parent / "aligner"), {"k": {"words": []}})
    return updated(study, ["intonation", "lexical"])


def packed(study, **options):
    file = io.BytesIO()
    pack(study, file, **options)
    return file


def zipped_by_hand(folder):
    return Path(shutil.make_archive(str(folder), "zip", folder.parent, folder.name))


def named_files(study):
    recordings = study.corpus.recordings
    named = [*recordings["path"].dropna(), *recordings["pitch_path"].dropna()]
    manifest = study.manifest
    named += [study.path / place for place in [*manifest.sources, *manifest.tables]]
    return [Path(path).resolve() for path in [*named, *study.settings.files().values()]]


def test_it_reopens_with_its_results_reviews_and_files(reviewed, tmp_path):
    opened = unpack(packed(reviewed), tmp_path, "sent.zip")
    assert opened.path == tmp_path / "sent" and opened.families == reviewed.families
    assert opened.index.reviewed and opened.unreviewed.is_current(STATISTICS)
    for name in ("tests", "measures", "contours"):
        pd.testing.assert_frame_equal(opened.table(name), reviewed.table(name))
        pd.testing.assert_frame_equal(*(s.unreviewed.table(name) for s in (opened, reviewed)))
    assert decisions(opened)["state"].tolist() == ["applies"]
    for there, here in zip(named_files(opened), named_files(reviewed), strict=True):
        assert there.is_relative_to(opened.path) and there.read_bytes() == here.read_bytes()
    assert store_of(opened.path).get("words", "aligner") == {"k": {"words": []}}
    assert len(pd.read_csv(opened.path / "results" / "tests.csv")) == len(reviewed.tests)
    assert not opened.outdated


def test_unpacked_by_hand_it_opens_too_and_shows_no_local_path(reviewed, tmp_path):
    zipfile.ZipFile(packed(reviewed)).extractall(tmp_path)
    opened, local = Study(tmp_path / "study"), reviewed.path.parent.parent.name
    assert opened.is_current(STATISTICS) and all(file.is_file() for file in named_files(opened))
    for file in filter(Path.is_file, opened.path.rglob("*")):
        content = pd.read_parquet(file).to_csv() if file.suffix == ".parquet" else file.read_bytes()
        assert local not in str(content), file
    assert not (opened.path / "cache").exists()


def test_without_sound_its_results_outlast_an_update(reviewed, tmp_path):
    file = packed(reviewed, sound=False)
    assert not any(name.endswith(".wav") for name in zipfile.ZipFile(file).namelist())
    opened = unpack(file, tmp_path, "quiet.zip")
    update(opened, only=["intonation"], jobs=1)
    pd.testing.assert_frame_equal(opened.tests, reviewed.tests)
    assert len(pack(opened, io.BytesIO())) == opened.corpus.recordings["path"].nunique()


@pytest.mark.slow
def test_without_sound_reviews_hold_and_only_new_tracking_is_refused(reviewed, tmp_path):
    file = packed(reviewed, sound=False)
    opened = unpack(file, tmp_path, "quiet.zip")
    assert notice_without_sound(opened) == ""
    opened.change_settings(seed=7)
    assert notice_without_sound(opened) == ""
    with_sound = unpack(packed(reviewed), tmp_path / "home", "whole.zip")
    with_sound.change_settings(seed=7)
    for study in (opened, with_sound):
        update(study, only=["intonation"], jobs=1)
    assert opened.is_current("intonation") and opened.index.reviewed
    pd.testing.assert_frame_equal(opened.contours, with_sound.contours)
    pd.testing.assert_frame_equal(
        opened.table("measures", "intonation"), with_sound.table("measures", "intonation")
    )
    opened.change_settings(intonation={"pitch_floor": 90})
    assert "leaves Intonation out of the tests" in notice_without_sound(opened)
    assert earlier_copy(file, tmp_path) == opened.path
    assert unpack(file, tmp_path, "quiet.zip", fresh=True).settings.seed == reviewed.settings.seed


@pytest.mark.slow
def test_stale_results_do_not_become_current(tmp_path_factory, tmp_path):
    study = written_study(tmp_path_factory)
    study.change_settings(lexical={"top_words": 5})
    opened = unpack(packed(study), tmp_path, "s.zip")
    assert list(opened.outdated) == ["lexical", STATISTICS]


def test_uploads_come_along_and_can_be_read_again(tmp_path):
    change, table = PendingImport.on(Study.create(tmp_path / "s")), io.BytesIO()
    write_csv(random_corpus(1, 6).utterances[["conversation", "speaker", "text"]], table)
    change.add_uploads([("talk.csv", table)])
    assert change.run()
    opened = unpack(packed(change.study), tmp_path / "home", "s.zip")
    assert opened.manifest.sources == change.study.manifest.sources
    assert PendingImport.on(opened).run() and len(opened.corpus.utterances) == 12
    assert not any("talk.csv" in n for n in zipfile.ZipFile(packed(opened, sound=False)).namelist())


def test_a_model_comes_along_but_nothing_else_of_a_named_folder(tmp_path_factory, tmp_path):
    study, wrong = written_study(tmp_path_factory), tmp_path / "my documents"
    wrong.mkdir()
    (wrong / "private.txt").write_text("private")
    study.change_settings(style={"model": BUNDLED}, lexical={"encoder": str(wrong)})
    opened = unpack(packed(study), tmp_path / "home", "s.zip")
    assert ModelRecord.read(opened.settings.style.model) == ModelRecord.read(BUNDLED)
    assert all(file.is_relative_to(opened.path) for file in named_files(opened))
    assert not list(opened.path.rglob("private.txt"))


@pytest.mark.parametrize("form", ["{}/own.txt", "../../own.txt", "~/own.txt", "C:\\own.txt"])
def test_nothing_in_a_received_study_points_outside(tmp_path_factory, tmp_path, form):
    study, outside = spoken_study(tmp_path_factory), form.format(tmp_path)
    (tmp_path / "own.txt").write_text("the reader's own file")
    [table] = study.path.glob("corpus/*/recordings.parquet")
    pd.read_parquet(table).assign(path=outside, pitch_path=outside).to_parquet(table)
    manifest = {"sources": [outside], "tables": [outside], "version": "any"}
    (study.path / "reading.json").write_text(json.dumps(manifest))
    (study.path / "settings.toml").write_text(
        f"[lexical]\ndictionary = '{outside}'\nencoder = '{outside}'\n[style]\nmodel = '{outside}'"
    )
    (study.path / "jobs").mkdir()
    (study.path / "jobs" / "analysis.json").write_text("{}")
    opened = unpack(zipped_by_hand(study.path), tmp_path / "home", "s.zip")
    assert len(opened.settings.files()) == 3 and not opened.manifest.is_at_hand(opened.path)
    assert all(f.is_relative_to(opened.path) and not f.exists() for f in named_files(opened))
    assert not (opened.path / "jobs").exists() and not (opened.path / "cache").exists()


def test_a_source_folder_elsewhere_is_forgotten(tmp_path):
    (tmp_path / "talk").mkdir()
    write_csv(random_corpus(1, 6).utterances, tmp_path / "talk" / "talk.csv")
    change = PendingImport.on(Study.create(tmp_path / "s"))
    change.manifest.sources.append(str(tmp_path / "talk"))
    assert change.run() and change.study.manifest.sources
    opened = unpack(packed(change.study), tmp_path / "home", "s.zip")
    assert "talk.csv" in opened.manifest.report.files
    assert str(tmp_path) not in (opened.path / "reading.json").read_text()


def _with_a_view(folder):
    with closing(sqlite3.connect(folder / "alignment.sqlite")) as database:
        database.execute("CREATE VIEW entries AS SELECT 1 kind, 1 model, 1 key, 1 value")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda at: (at / "study.json").write_text('{"format": 99}'), "Upgrade"),
        (lambda at: (at / "settings.toml").write_text("seed = -1"), "settings.toml"),
        (lambda at: (at / "reviews.sqlite").write_text("no database"), "review log"),
        (lambda at: next(at.glob("results/tables/*/tests.parquet")).write_text("x"), "damaged"),
        (lambda at: shutil.rmtree(at / "results"), "damaged"),
        (lambda at: shutil.rmtree(at / "corpus"), "tables are missing"),
        (_with_a_view, "damaged"),
    ],
)
def test_a_damaged_study_is_refused_and_leaves_nothing(tmp_path_factory, tmp_path, damage, message):
    study = written_study(tmp_path_factory)
    damage(study.path)
    with pytest.raises(InputError, match=f"^sent.zip.*{message}"):
        unpack(zipped_by_hand(study.path), tmp_path, "sent.zip")
    assert not list(tmp_path.iterdir())


def test_entries_that_leave_the_zip_and_huge_tables_are_refused(reviewed, tmp_path, monkeypatch):
    file = packed(reviewed, sound=False)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="limit"):
        patch.setattr(limits, "STORED_CELLS", 10)
        unpack(file, tmp_path / "home", "s.zip")
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("study/../../../left.txt", "")
    with pytest.raises(InputError, match="leads out"):
        unpack(file, tmp_path / "home", "s.zip")
    assert [path.name for path in tmp_path.rglob("*")] == ["home"]


def test_the_commands(tmp_path_factory, tmp_path, monkeypatch, capsys):
    study, out = written_study(tmp_path_factory), tmp_path / "Synthetic teams.zip"
    launched = []
    monkeypatch.setattr(
        "entrain_core.launcher.launch", lambda path, *_, **__: launched.append(path)
    )
    assert main(["pack", str(study.path), "--out", str(out)]) == 0
    assert main([str(out)]) == main([str(out)]) == 0
    assert launched == [library.home().resolve() / "Synthetic teams 2"] * 2
    assert "You opened this zip before" in capsys.readouterr().err

    with zipfile.ZipFile(other := tmp_path / "talk.zip", "w") as archive:
        archive.writestr("talk.csv", "speaker,text")
    assert main(["pack", str(study.path), "--out", str(other)]) == 2
    assert not is_packed_study(other) and main([str(other)]) == 2
    assert "holds no study" in capsys.readouterr().err
