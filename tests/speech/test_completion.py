import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile
from pandas.testing import assert_frame_equal

from entrain_core import read_corpus, remove_conversations
from entrain_core.cli import main
from entrain_core.errors import InputError
from entrain_core.formats.annotation_folder import file_names, write_folder
from entrain_core.speech import completion, status
from entrain_core.speech.alignment import MISMATCH
from entrain_core.speech.audio import Recording
from entrain_core.speech.word_times import NO_AUDIO, NO_TIMES, store_of
from entrain_core.study.alignment import align_in_study, discard
from entrain_core.study.folder import Study
from entrain_core.study.ingest import PendingImport
from entrain_core.study.sources import SourceManifest
from tests.speaking import CALL, RATE, TRANSCRIPT, say, use_tone_model, write_call

WORDS = ["Turn", "left", "now", "Which", "way", "stop", "okay"]
STARTS = pytest.approx([0.5, 0.9, 1.6, 2.3, 2.8, 4.0, 5.0], abs=0.021)
GERMAN = "wir gehen jetzt zur kleinen Brücke und dann nach links " * 4


@pytest.fixture(autouse=True)
def model(monkeypatch, tmp_path_factory):
    return use_tone_model(monkeypatch, tmp_path_factory.mktemp("model"))


@pytest.fixture
def whisper(monkeypatch):
    class Planted:
        def language(self, named, speech):
            return "en"

        def transcribe(self, stretch, language):
            recording, start, end = stretch
            words = CALL["AB"[recording.channel]]
            return " ".join(word for at, word in words if start <= at <= end)

    monkeypatch.setattr(completion, "Whisper", lambda folder: Planted())


def imported(source, path):
    study = Study.create(path)
    assert PendingImport(study, SourceManifest(sources=[str(source)])).run()
    return study


def run_align(source, out, *options):
    return main(["align", str(source), "--out", str(out), *options])


def test_the_job_times_the_words_and_changes_no_text(tmp_path, model):
    study = imported(write_call(tmp_path / "in"), tmp_path / "study")
    before = study.corpus.utterances
    assert "word times" in study.lacks("intonation")
    align_in_study(study)
    assert study.corpus.words["word"].tolist() == WORDS
    assert study.corpus.words["start"].tolist() == STARTS
    assert study.corpus.words["confidence"].min() > 0.9
    assert_frame_equal(study.corpus.utterances[before.columns], before)
    assert not study.lacks("intonation")
    assert sum(model.heard) < 6  # Of 12 seconds on the two channels.


def test_each_failure_has_its_reason(tmp_path):
    extra = [("A", 0.3, 2.1, "maybe skip a big job"), ("B", None, None, "when"), ("A", 5, 6, "[x]")]
    corpus = read_corpus(write_call(tmp_path / "in", transcript=[*TRANSCRIPT[1:], *extra]))
    corpus = replace(corpus, recordings=corpus.recordings[:1])
    done = completion.complete(corpus, store_of(tmp_path), completion.Request())
    notes = done.utterances["alignment_note"].fillna("").tolist()
    assert notes == [MISMATCH, NO_TIMES, NO_AUDIO, "", NO_AUDIO, ""]
    assert done.words["word"].tolist() == ["stop"]
    assert status.state_of(done).to_align.utterances == 0


def test_a_stopped_job_resumes_and_gives_the_same_tables(tmp_path, model):
    for name in ("one", "two"):
        write_call(tmp_path / "in", name, crosstalk=0.01 * (name == "two"))
    study, whole = (imported(tmp_path / "in", tmp_path / name) for name in ("study", "whole"))

    def cancel_halfway(message, fraction):
        if fraction >= 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        align_in_study(study, progress=cancel_halfway)
    assert (len(model.heard), len(study.corpus.words)) == (4, 0)
    align_in_study(study)
    assert len(model.heard) == 8
    align_in_study(whole)
    assert study.index.corpus == whole.index.corpus


def test_word_times_survive_a_new_import_except_where_the_text_changed(tmp_path):
    study = imported(write_call(tmp_path / "in"), tmp_path / "study")
    align_in_study(study)
    version = study.index.corpus
    assert PendingImport.on(study).run()
    assert study.index.corpus == version

    moved = write_call(tmp_path / "moved", transcript=[*TRANSCRIPT[:3], ("B", 4.8, 5.7, "oh")])
    assert main(["analyze", str(moved), "--out", str(study.path), "--only", "lexical"]) == 0
    assert study.corpus.words["word"].tolist() == WORDS[:-1]
    assert status.state_of(study.corpus).to_align.utterances == 1


def test_another_recording_does_not_inherit_word_times(tmp_path):
    study = imported(write_call(tmp_path / "in"), tmp_path / "study")
    align_in_study(study)
    write_call(tmp_path / "in", crosstalk=0.01)
    assert PendingImport.on(study).run()
    assert study.corpus.words.empty


def test_transcripts_are_marked_survive_an_import_and_can_be_discarded(tmp_path, whisper):
    study = imported(write_call(tmp_path / "in", transcript=None), tmp_path / "study")
    untouched = study.index.corpus
    align_in_study(study, transcribe="tiny")
    assert PendingImport.on(study).run()
    said = study.corpus.utterances
    assert said["text"].tolist() == ["turn left now", "which way", "stop", "okay"]
    assert said["automatic_text"].tolist() == [True] * 4
    assert study.corpus.words["start"].tolist() == STARTS

    assert main(["analyze", str(study.path), "--out", str(study.path), "--only", "lexical"]) == 0
    assert pd.read_csv(study.path / "results" / "measures.csv")["automatic_text"].all()
    discard(study)
    assert study.index.corpus == untouched


@pytest.mark.parametrize("is_away", [False, True], ids=["sound at hand", "sound away"])
def test_removing_a_conversation_erases_only_its_automatic_text(tmp_path, whisper, is_away):
    source = write_call(tmp_path / "in", "kept", transcript=None)
    samples, _ = soundfile.read(source / "kept.wav")
    soundfile.write(source / "gone.wav", np.roll(samples, -800, axis=0), RATE)
    study = imported(source, tmp_path / "study")
    align_in_study(study, transcribe="tiny")
    assert len(study.corpus.words) == 2 * len(WORDS)

    place = source.rename(tmp_path / "away") if is_away else source
    remove_conversations(study, ["gone"])
    place.rename(source)
    store = store_of(study.path)
    assert len([text for text, _ in store.get("text").values() if text]) == 4
    assert len(store.get("words")) == 4
    assert PendingImport.on(study).run()
    assert study.corpus.utterances["text"].tolist() == [
        "turn left now",
        "which way",
        "stop",
        "okay",
    ]
    assert study.corpus.words["start"].tolist() == STARTS


def test_the_english_model_is_not_run_on_another_language(tmp_path, model):
    corpus = read_corpus(write_call(tmp_path / "in", transcript=[("A", 0, 6, GERMAN)]))
    with pytest.raises(InputError, match="doesn't read as English"):
        completion.complete(corpus, store_of(tmp_path), completion.Request())
    assert not model.heard
    completion.complete(corpus, store_of(tmp_path), completion.Request("owner/german"))
    assert model.heard


def test_the_commands_folder_reads_as_it_stands(tmp_path, capsys):
    source = write_call(tmp_path / "in", transcript=[*TRANSCRIPT, ("A", 9, 10, "too late")])
    (source / "conversations.csv").write_text("conversation,team,score\ncall,red,1.5\n")
    (source / "speakers.csv").write_text("conversation,speaker,age\ncall,A,31\ncall,B,42\n")
    assert run_align(source, tmp_path / "out") == 0
    assert "1: The utterance lies outside its recording." in capsys.readouterr().out
    expected = completion.complete(read_corpus(source), store_of(tmp_path), completion.Request())
    shutil.rmtree(source)
    back = read_corpus(tmp_path / "out")
    for name in ("conversations", "speakers", "utterances", "words", "labels"):
        assert_frame_equal(back.tables()[name], expected.tables()[name], check_like=True)
    for row in back.recordings.itertuples():
        with Recording.of(row) as recording:
            assert recording.read(0, 6) == pytest.approx(say(CALL[row.speaker], 6), abs=1e-4)


def test_the_command_transcribes_only_on_request(tmp_path, whisper):
    source = write_call(tmp_path / "in", transcript=None)
    assert run_align(source, tmp_path / "out") == 0
    assert_frame_equal(read_corpus(tmp_path / "out").utterances, read_corpus(source).utterances)
    assert run_align(source, tmp_path / "out", "--transcribe", "tiny") == 0
    back = read_corpus(tmp_path / "out")
    assert back.utterances["automatic_text"].tolist() == [True] * 4
    assert back.words["start"].tolist() == STARTS


def test_a_mix_stays_shared_and_a_late_file_is_put_on_the_clock(tmp_path):
    source = write_call(tmp_path / "in")
    soundfile.write(source / "call.wav", say(CALL["A"] + CALL["B"], 6), RATE)
    corpus = read_corpus(source)
    write_folder(replace(corpus, recordings=corpus.recordings.assign(offset=1.0)), tmp_path / "out")
    recordings = read_corpus(tmp_path / "out").recordings
    assert (len(recordings), recordings["path"].nunique()) == (2, 1)
    samples, rate = soundfile.read(recordings["path"][0])
    assert np.argmax(np.abs(samples) > 0.1) / rate == pytest.approx(1.5, abs=0.001)


def test_given_word_times_are_kept_unless_they_are_to_be_redone(tmp_path, model):
    assert run_align(write_call(tmp_path / "in"), tmp_path / "once") == 0
    assert run_align(tmp_path / "once", tmp_path / "twice") == 0
    assert len(model.heard) == 4
    assert run_align(tmp_path / "once", tmp_path / "twice", "--redo") == 0
    assert len(model.heard) == 8


def test_the_command_overwrites_nothing_of_the_users(tmp_path, capsys):
    source, out = write_call(tmp_path / "in"), tmp_path / "out"
    assert run_align(source, source) == run_align(source, source / "aligned") == 2
    assert run_align(source, out) == run_align(source, out) == 0
    (out / "call.TextGrid").write_text("corrected in Praat")
    assert run_align(source, out) == 2
    assert "call.TextGrid: This was edited" in capsys.readouterr().err
    assert (out / "call.TextGrid").read_text() == "corrected in Praat"


def test_a_transcript_with_no_sound_gets_a_message_and_no_folder(tmp_path, capsys):
    assert run_align(write_call(tmp_path / "in") / "call.csv", tmp_path / "out") == 2
    assert "lacks audio" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_file_names_stay_in_the_folder_and_apart():
    names = ["../a", "x/1", "X:1", "con", ".."]
    assert list(file_names(names).values()) == ["_a", "x_1", "X_1 (2)", "_con", "unnamed"]


def test_a_mix_with_an_rttm_can_be_transcribed(tmp_path, whisper):
    source = tmp_path / "in"
    source.mkdir()
    soundfile.write(source / "call.wav", say(CALL["A"], 6), RATE)
    line = "SPEAKER call 1 {} {} <NA> <NA> {} <NA> <NA>\n".format
    (source / "call.rttm").write_text(
        line(0.4, 1.6, "Ann") + line(3.9, 0.6, "Bo") + line(5, 1, "Ann")
    )
    assert run_align(source, tmp_path / "out", "--transcribe", "tiny") == 0
    back = read_corpus(tmp_path / "out")
    assert back.utterances["text"].tolist() == ["turn left now", "stop", ""]
    assert back.words["speaker"].tolist() == ["Ann", "Ann", "Ann", "Bo"]
    assert "no words in 1 utterance" in status.outcome(status.state_of(back))


def test_a_transcript_with_no_times_gets_a_message_on_what_to_bring(tmp_path, capsys):
    source = write_call(tmp_path / "in", transcript=None)
    (source / "call.txt").write_text("A: Turn left now\nB: Which way?\nA: Stop\nB: Okay\n")
    assert run_align(source, tmp_path / "out") == 2
    assert "RTTM, or with WhisperX" in capsys.readouterr().err
