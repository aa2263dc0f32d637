import numpy as np
import pandas as pd
import parselmouth
import pytest
from parselmouth.praat import call

from benchmarks.intonation_planted import RATE, voice
from entrain_core.corpus.build import build_corpus
from entrain_core.errors import InputError
from entrain_core.formats.annotation_folder import write_folder
from entrain_core.formats.praat import read_pitch_file


def test_praats_files_and_tables_give_the_same_track(tmp_path):
    track = parselmouth.Sound(voice(np.linspace(100, 150, RATE // 2)), RATE).to_pitch()
    hertz = track.selected_array["frequency"]
    track.save(str(tmp_path / "a.Pitch"))
    call(track, "Down to PitchTier").save(str(tmp_path / "a.PitchTier"))
    track.save(str(tmp_path / "a.binary.Pitch"), "BINARY")
    call(
        call(track, "Down to PitchTier"),
        "Save as PitchTier spreadsheet file",
        str(tmp_path / "a.rows.PitchTier"),
    )
    rows = [f"{time}\t{value}" for time, value in zip(track.xs(), hertz, strict=True)]
    (tmp_path / "a.f0").write_text("\r\n".join(["Time_s F0_Hz", *rows, ""]), "utf-8-sig")
    for suffix in ("Pitch", "binary.Pitch", "PitchTier", "rows.PitchTier", "f0"):
        times, found = read_pitch_file(tmp_path / f"a.{suffix}")
        assert times == pytest.approx(track.xs())
        assert found[:, 0] == pytest.approx(hertz)


@pytest.mark.parametrize("text", ["", "100\n101\n", "0 100\n0 101", "0 1\n1", "0 100\n1 inf"])
@pytest.mark.parametrize("suffix", ["f0", "Pitch"])
def test_a_bad_pitch_file_is_named(tmp_path, text, suffix):
    (tmp_path / f"bad.{suffix}").write_text(text)
    with pytest.raises(InputError, match=r"bad\."):
        read_pitch_file(tmp_path / f"bad.{suffix}")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("0 100\n10 101\n20 102", "too far for seconds"), ("0 11\n0.01 12", "too low for Hz")],
)
def test_milliseconds_and_semitones_are_refused(tmp_path, text, cause):
    (tmp_path / "a.f0").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_pitch_file(tmp_path / "a.f0")


def test_a_written_folder_keeps_the_track_of_a_later_channel_and_a_late_start(tmp_path):
    (tmp_path / "both.f0").write_text("0 100 200\n0.01 110 220\n")
    utterances = pd.DataFrame({"conversation": "c", "speaker": ["A", "B"], "start": 0, "end": 2})
    recordings = utterances[["conversation", "speaker"]].assign(
        pitch_path=str(tmp_path / "both.f0"), channel=[0, 1], offset=[0, 1.5]
    )
    write_folder(build_corpus(utterances, recordings=recordings), tmp_path / "out")
    times, hertz = read_pitch_file(tmp_path / "out" / "c_B.f0")
    assert (times.tolist(), hertz.tolist()) == ([1.5, 1.51], [[200], [220]])
