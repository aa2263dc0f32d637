import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from entrain_core import InputError, Study
from tests.builders import corpus_of, random_corpus


def test_a_corpus_comes_back_as_it_was_saved(tmp_path):
    corpus = random_corpus()
    Study.create(tmp_path).save_corpus(corpus)
    for name, table in Study(tmp_path).corpus.tables().items():
        pd.testing.assert_frame_equal(table, corpus.tables()[name])


@pytest.mark.parametrize("name", ["thesis.docx", ".git"])
def test_a_folder_that_is_no_study_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="not a study"):
        Study.create(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == [name]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_a_new_study_is_private_unless_the_user_made_its_folder(tmp_path):
    (existing := tmp_path / "existing").mkdir()
    existing.chmod(0o750)
    studies = map(Study.create, (tmp_path / "new", existing))
    assert [study.path.stat().st_mode & 0o777 for study in studies] == [0o700, 0o750]


def test_a_change_of_settings_keeps_the_users_comments(tmp_path):
    study, file = Study.create(tmp_path), tmp_path / "settings.toml"
    file.write_text(
        '# As preregistered.\nseed = 7  # from the plan\nlanguage = "en"\ncondition = "game"\n\n'
        "[convergence]\n# Five, as in the paper.\nintervals = 5\nshuffles = 50  # a pilot\n\n"
        '[statistics]\ncovariates = ["age"]\n'
    )
    changes = {"language": None, "where": {"site": "A"}, "convergence": {"shuffles": 300}}
    expected = study.settings.changed(**changes)
    study.change_settings(**changes)
    assert study.settings == expected
    for line in ("# As preregistered.", "seed = 7  # from the plan", "# Five, as in the paper."):
        assert line in file.read_text().splitlines()
    assert "shuffles = 300  # a pilot" in file.read_text()


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "study.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        Study(tmp_path)


@pytest.mark.parametrize("content", ["", "[]", '{"format": 1, "corpus": "../../elsewhere"}'])
def test_a_damaged_index_is_refused(tmp_path, content):
    (tmp_path / "study.json").write_text(content)
    with pytest.raises(InputError, match="damaged"):
        Study(tmp_path)


def test_audio_inside_a_study_moves_with_it(tmp_path):
    study = Study.create(tmp_path / "first")
    inside = pd.DataFrame(
        [{"conversation": "c", "speaker": "A", "path": str(study.path / "sources" / "c.wav")}]
    )
    study.save_corpus(corpus_of(("c", "A", "hello"), recordings=inside))
    moved = Study(shutil.move(study.path, tmp_path / "second"))
    assert moved.corpus.recordings.path[0] == str(moved.path / "sources" / "c.wav")


def test_settings_survive_and_a_bad_one_changes_nothing(tmp_path):
    study = Study.create(tmp_path)
    study.change_settings(seed=7, outcomes=["score"])
    with pytest.raises(InputError, match="setting seed"):
        study.change_settings(seed=-1)
    assert (Study(tmp_path).settings.seed, Study(tmp_path).settings.outcomes) == (7, ("score",))


def test_a_mistyped_setting_is_named(tmp_path):
    study = Study.create(tmp_path)
    (tmp_path / "settings.toml").write_text("sede = 3")
    with pytest.raises(InputError, match=r"settings\.toml, setting sede"):
        _ = study.settings


def test_only_one_analysis_at_a_time(tmp_path):
    study = Study.create(tmp_path)
    with study.analyzing(), ThreadPoolExecutor(1) as other:
        refusal = other.submit(Study(tmp_path).analyzing().__enter__).exception()
    assert "Another analysis" in str(refusal)
