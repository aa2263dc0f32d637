"""What is computed again when, and what may never change the tables."""

import shutil
import zipfile

import pytest
import soundfile

from entrain_core import Study, analyze
from entrain_core.measures.families import FAMILIES as CATALOG
from entrain_core.study import currency, parquet, results
from entrain_core.study.store import FILE_DIGESTS
from entrain_core.workers import Workers
from tests.study.recorded import FAMILIES, command, copied, edit, exported, template


@pytest.fixture
def place(tmp_path_factory, tmp_path):
    return copied(tmp_path_factory, tmp_path)


@pytest.fixture
def computed(place, monkeypatch):
    """The families, statistics and stages that have been computed since the study was copied."""
    names = []

    def watch(module, name, describe):
        real = getattr(module, name)

        def watched(*arguments, **options):
            if (name := describe(*arguments)) not in ("corpus", "tables"):
                names.append(name)
            return real(*arguments, **options)

        monkeypatch.setattr(module, name, watched)

    watch(results, "_tables", lambda study, part, *_: part)
    watch(parquet, "write_tables", lambda folder, tables: folder.parent.name)
    return names


def times(study):
    """Without the list of files' hashes, which a file enters only once it is two seconds old."""
    files = set(study.glob("*/**/*.*")) - {study / FILE_DIGESTS}
    return {file: file.stat().st_mtime_ns for file in files}


def test_a_second_run_computes_and_rewrites_nothing(place, computed):
    before = times(place[1])
    assert command(*place) == command(place[1], place[1]) == 0
    assert (computed, times(place[1])) == ([], before)


def test_files_that_were_only_copied_or_moved_change_nothing(place, computed, tmp_path):
    elsewhere = shutil.copytree(place[0], tmp_path / "elsewhere", copy_function=shutil.copyfile)
    assert command(elsewhere, place[1]) == 0
    assert computed == []
    assert Study(place[1]).families == FAMILIES


def test_a_new_outcome_reruns_only_the_statistics(place, computed, tmp_path):
    (tmp_path / "more.csv").write_text("conversation,joy\ntalk000,1\ntalk001,5\ntalk002,3\n")
    assert command(*place, "--metadata", tmp_path / "more.csv", "--outcome", "joy") == 0
    assert computed == ["statistics"]
    assert set(Study(place[1]).regression["outcome"]) == {"joy"}


def test_another_level_of_the_condition_reruns_chance_but_no_sound(place, computed):
    edit(place[0] / "conversations.csv", "talk002,easy", "talk002,hard")
    assert command(*place) == 0
    chance = ("measure_pairs", "compare_")
    *families, last = (name for name in computed if not name.startswith(chance))
    assert (sorted(families), last) == (sorted(FAMILIES), "statistics")


def test_a_familys_setting_reruns_that_family(place, computed):
    Study(place[1]).change_settings(lexical={"shared_expressions": "never"})
    assert command(*place) == 0
    assert computed == ["lexical", "statistics"]


@pytest.mark.slow
def test_an_edited_word_tracks_no_pitch_and_gives_a_fresh_runs_tables(place, computed, tmp_path):
    edit(place[0] / "talk001.TextGrid", "moon", "moonlight")
    assert command(*place) == 0
    assert not {"track_speech", "unit_features", "labels"} & set(computed)
    assert computed.count("stylize_conversation") == 1
    assert command(place[0], tmp_path / "fresh") == 0
    assert exported(place[1]) == exported(tmp_path / "fresh")


def test_a_changed_recording_is_the_only_one_heard_again(place, computed):
    samples, rate = soundfile.read(file := place[0] / "talk001.wav")
    samples[4000:6000] = 0
    soundfile.write(file, samples, rate)
    assert command(*place) == 0
    assert computed.count("track_speech") == computed.count("unit_features") == 1
    assert not {"labels", "lexical"} & set(computed)


def test_workers_and_the_order_of_files_change_no_table(tmp_path_factory, tmp_path, monkeypatch):
    source, expected = template(tmp_path_factory.getbasetemp())
    with zipfile.ZipFile(tmp_path / "backwards.zip", "w") as archive:
        for file in sorted(source.iterdir(), reverse=True):
            archive.write(file, file.name)
    real = Workers.map
    monkeypatch.setattr(Workers, "map", lambda *given: reversed(list(real(*given))))
    assert command(tmp_path / "backwards.zip", tmp_path / "study", "--jobs", 2) == 0
    assert exported(tmp_path / "study") == exported(expected)


def test_a_family_is_given_only_what_it_declares(place):
    given = currency.inputs_of(Study(place[1]), "labels")
    assert "text" not in given.corpus.utterances and "score" not in given.corpus.conversations
    assert given.corpus.words.empty and given.corpus.recordings.empty
    assert set(given.arguments) == set(CATALOG["labels"].arguments)


def test_a_setting_changed_during_an_analysis_spoils_no_export(place):
    study, expected = Study(place[1]), exported(place[1])
    shutil.rmtree(place[1] / "results")

    def meddle(message, fraction):
        if message == "Tests and regression":
            study.change_settings(seed=1)

    analyze(study.imported, study.path, only=FAMILIES, jobs=1, progress=meddle)
    assert list(study.outdated) == [*FAMILIES, "statistics"]
    study.change_settings(seed=0)
    assert command(*place) == 0
    assert exported(place[1]) == expected
