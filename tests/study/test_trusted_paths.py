"""A study leads outside its folder only to what this user chose. Another user has another key."""

import io
import shutil
import zipfile
from contextlib import contextmanager

import pandas as pd
import pytest

from entrain_core import InputError, Study
from entrain_core.speech import pretrained
from entrain_core.study import currency, store, trusted_paths
from entrain_core.study.exports import export
from entrain_core.study.packing import pack
from entrain_core.study.pipeline import update
from entrain_core.study.relinking import missing_recordings, relink
from entrain_core.study.sources import SourceManifest
from entrain_core.style.record import BUNDLED
from tests.builders import corpus_of, random_corpus
from tests.formats.samples import write
from tests.study.recorded import FAMILIES, command, copied, exported


@contextmanager
def as_someone_else():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trusted_paths, "_key", lambda: b"their key")
        forget_paths()
        yield
    forget_paths()


def forget_paths():
    store._read_corpus.cache_clear()
    currency._inputs.cache_clear()


@pytest.fixture
def recorded(tmp_path_factory, tmp_path):
    source, folder = copied(tmp_path_factory, tmp_path)
    return source, Study(folder)


@pytest.fixture
def written(tmp_path):
    (tmp_path / "words.txt").write_text("the\nmap\n")
    study = Study.create(tmp_path / "study")
    study.save_corpus(random_corpus(teams=2, utterances=10))
    study.change_settings(lexical={"shared_expressions": "never"})
    return study


def packed_names(study):
    pack(study, file := io.BytesIO())
    return " ".join(zipfile.ZipFile(file).namelist())


def test_ones_own_study_keeps_its_files_when_moved_or_copied(recorded, tmp_path):
    study = Study(shutil.copytree(recorded[1].path, tmp_path / "copy"))
    assert missing_recordings(study) == [] and study.manifest.is_at_hand(study.path)
    assert "talk000.wav" in packed_names(study) and trusted_paths.SIGNATURES not in packed_names(
        study
    )


def test_a_received_study_shows_its_results_but_reaches_no_recording(recorded):
    source, study = recorded
    expected = exported(study.path)
    with as_someone_else():
        assert missing_recordings(study) == sorted(map(str, source.glob("*.wav")))
        assert not study.manifest.is_at_hand(study.path)
        assert list(map(trusted_paths.original, study.manifest.sources)) == [str(source)]
        assert ".wav" not in packed_names(study)
        with pytest.raises(InputError, match=r"talk000\.wav: .* not chosen"):
            export(study, source.with_name("exported"))
        assert command(study.path, study.path) == 0
        assert study.families == FAMILIES and exported(study.path) == expected
        assert len(missing_recordings(study)) == 3
    assert missing_recordings(study) == [] and study.manifest.is_at_hand(study.path)


def test_a_new_study_made_from_a_received_one_reaches_no_more(recorded, tmp_path):
    with as_someone_else():
        assert command(recorded[1].path, tmp_path / "new", only=["labels"]) == 0
        new = Study(tmp_path / "new")
        assert len(missing_recordings(new)) == 3 and ".wav" not in packed_names(new)
        assert "Found 3 of 3" in relink(new, recorded[0])


def test_relinking_chooses_what_lies_in_the_folder_and_nothing_beside_it(recorded, tmp_path):
    source, study = recorded
    (tmp_path / "salaries.csv").touch()
    manifest = study.manifest
    manifest.tables.append(str(tmp_path / "salaries.csv"))
    study.commit(study.index, manifest)
    with as_someone_else():
        relink(study, source)
        assert missing_recordings(study) == [] and study.families == FAMILIES
        assert study.manifest.sources == [str(source)]
        assert trusted_paths.is_placeholder(*study.manifest.tables)


def test_relinking_follows_no_lost_source_out_of_the_folder(tmp_path):
    write(tmp_path, {"mine/audio/a.wav": "", "mine/salaries.csv": ""})
    study = Study.create(tmp_path / "study")
    recordings = [
        {"conversation": "c", "speaker": "A", "path": str(study.path / "mine/audio/a.wav")}
    ]
    study.save_corpus(corpus_of(("c", "A", "hello"), recordings=pd.DataFrame(recordings)))
    study.commit(study.index, SourceManifest(sources=["mine/salaries.csv"]))
    with as_someone_else():
        relink(study, tmp_path / "mine" / "audio")
        assert study.manifest.sources == ["mine/salaries.csv"]


def test_a_received_setting_names_no_file_until_the_user_does(written, tmp_path):
    words = tmp_path / "words.txt"
    written.change_settings(lexical={"word_list": words}, style={"model": BUNDLED})
    with as_someone_else():
        # A form sends back all that it showed.
        written.change_settings(lexical=written.settings.lexical.model_dump(mode="json"))
        with pytest.raises(InputError, match=r"setting lexical\.word_list: .*words\.txt, outside"):
            update(written, only=["lexical"], jobs=1)
        assert "brought" not in packed_names(written)
        assert written.stored_settings.lexical.word_list == words
        written.change_settings(lexical={"word_list": words})
        assert "words.txt" in packed_names(written) and "model.json" not in packed_names(written)


def test_settings_edited_by_hand_count_only_where_the_user_made_the_study(written, tmp_path):
    (written.path / "settings.toml").write_text('lexical.word_list = "../words.txt"')
    assert written.settings.lexical.word_list == tmp_path / "words.txt"
    assert "words.txt" in packed_names(written)
    returned = Study(shutil.copytree(written.path, tmp_path / "returned"))
    assert not returned.settings.lexical.word_list.exists()
    written.change_settings()  # As each `entrain analyze` does.
    assert Study(written.path.rename(tmp_path / "moved")).settings.lexical.word_list.exists()


def test_a_received_setting_starts_no_download_until_the_user_asks(written, monkeypatch):
    def download(name, progress):
        raise ConnectionError(name)

    monkeypatch.setattr(pretrained, "_local", lambda name: None)
    monkeypatch.setattr(pretrained, "_download", download)
    written.change_settings(lexical={"semantic": True, "encoder": "their/model"})
    with as_someone_else():
        written.change_settings(lexical={"semantic": True, "top_words": 5})
        with pytest.raises(InputError, match=r"their/model\. You have not asked"):
            update(written, only=["lexical"], jobs=1)
        for is_on in (False, True):
            written.change_settings(lexical={"semantic": is_on})
        with pytest.raises(ConnectionError, match="their/model"):
            update(written, only=["lexical"], jobs=1)


def test_the_key_is_made_once_and_an_unwritable_home_is_no_fault(tmp_path, monkeypatch):
    made = trusted_paths._key.__wrapped__
    monkeypatch.setattr(trusted_paths, "user_state_path", lambda *_, **__: tmp_path / "state")
    assert made() == made() and len(made()) == 64
    shutil.rmtree(tmp_path / "state")
    (tmp_path / "state").touch()
    assert made() != made()
