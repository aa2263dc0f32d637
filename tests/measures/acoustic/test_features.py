from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile
from pytest import approx

from benchmarks.intonation_planted import planted_corpus
from entrain_core import read_corpus
from entrain_core.corpus.build import build_corpus
from entrain_core.measures.acoustic.analysis import measured_units
from entrain_core.measures.acoustic.features import speech_pieces, unit_table
from entrain_core.measures.options import AcousticOptions
from entrain_core.study.pipeline import analyze
from entrain_core.study.reviewing import stored_f0
from tests.builders import corpus_of

SPEECH = [("A", 0.5, 1.5, 120), ("B", 1.0, 2.0, 220), ("A", 2.5, 3.5, 140), ("B", 2.8, 3.2, 260)]


def recorded(folder, shared_channel, rate=16_000, text=""):
    """Buzzes at known pitches. A's level is 0.1 root mean square, or 74 dB, and B's 6 dB less."""
    time = np.arange(4 * rate) / rate
    sound = np.zeros((len(time), 2))
    for who, start, end, hertz in SPEECH:
        buzz = sum(np.sin(2 * np.pi * hertz * harmonic * time) for harmonic in (1, 2))
        level = 0.05 if who == "B" else 0.1
        sound[:, int(who == "B")] += level * buzz * ((time >= start) & (time < end))
    soundfile.write(folder / "c.wav", sound.sum(axis=1) if shared_channel else sound, rate)
    recordings = pd.DataFrame(
        {
            "conversation": "c",
            "speaker": ["A", "B"],
            "path": str(folder / "c.wav"),
            "channel": [0, 0 if shared_channel else 1],
        }
    )
    return corpus_of(*[("c", *row[:3], text) for row in SPEECH], recordings=recordings)


def features_of(corpus, voice_quality=False):
    options = AcousticOptions(voice_quality=voice_quality)
    return measured_units(corpus, speech_pieces(corpus, 0.05), options)


def test_units_end_at_pauses_and_noises_are_none():
    said = [("A", 0, 1, "one two"), ("B", 0.2, 0.4, "yes"), ("A", 1, 2, "three four")]
    said += [("B", 3, 4, "[cough]"), ("B", 5, 5, "no")]
    words = pd.DataFrame(
        {"utterance": [0, 0, 2, 2], "start": [0, 0.35, 1.01, 1.5], "end": [0.3, 1, 1.46, 2]}
    ).assign(conversation="c", speaker="A", word="word")
    units = unit_table(speech_pieces(corpus_of(*[("c", *row) for row in said], words=words), 0.05))
    assert units.drop(columns="conversation").to_numpy().tolist() == [
        ["A", 0, 0.3, 0],
        ["B", 0.2, 0.4, 1],
        ["A", 0.35, 2, 2],
    ]


@pytest.mark.parametrize("rate", [8000, 11025, 44100])
def test_known_pitch_and_level(tmp_path, rate):
    found = features_of(recorded(tmp_path, False, rate), voice_quality=True)
    assert found["pitch_mean"].tolist() == approx([120, 220, 140, 260], rel=0.005)
    assert found["pitch_max"].tolist() == approx([120, 220, 140, 260], rel=0.03)
    for name in ("intensity_mean", "intensity_max"):
        assert found[name].tolist() == approx([74, 68, 74, 68], abs=0.3)
    assert (found[["jitter", "shimmer"]] < 0.01).all(axis=None)
    assert (found["hnr"] > 20).all()


def test_overlap_on_a_shared_channel_is_left_out(tmp_path):
    found = features_of(recorded(tmp_path, True))
    assert found["pitch_mean"].tolist() == approx([120, 220, 140, np.nan], rel=0.005, nan_ok=True)
    assert found["intensity_max"].tolist() == approx([74, 68, 74, np.nan], abs=0.3, nan_ok=True)


def test_a_corpus_with_sound_and_times_but_no_text(tmp_path):
    heard = recorded(tmp_path, False)
    others = corpus_of(
        ("silent", "A", 0, 1, ""), ("untimed", "B", np.nan, np.nan, ""), ("c", "A", 90, 91, "")
    )
    said = pd.concat([heard.utterances, others.utterances])
    corpus = build_corpus(said, recordings=heard.recordings)
    study = analyze(corpus, tmp_path / "study", only="acoustic", jobs=1)
    rows = study.measures.query("measure == 'session_proximity'").set_index("feature")
    own = rows[rows["conversation"] == "c"]
    assert own["value"]["pitch_mean"] == approx(-110, abs=1)
    assert own["value"]["intensity_max"] == approx(-6, abs=0.1)
    assert "syllables" in own["note"]["speech_rate"]
    assert rows["value"].count() == 4
    assert study.utterances["pitch_mean"].tolist() == approx(
        [120, 220, 140, 260, *[np.nan] * 3], rel=0.005, nan_ok=True
    )


def test_an_octave_error_does_not_set_the_highest_pitch(tmp_path):
    """The user's own pitch track replaces Praat's, here with 80 ms an octave too high."""
    corpus, times = recorded(tmp_path, False), np.arange(400) / 100
    hertz = np.where(abs(times - 1) < 0.04, 200, 100)
    np.savetxt(tmp_path / "c.f0", np.array([times, hertz, np.full(400, 210)]).T)
    recordings = corpus.recordings.assign(pitch_path=str(tmp_path / "c.f0"))
    found = features_of(replace(corpus, recordings=recordings))
    assert found["pitch_max"].tolist() == found["pitch_mean"].tolist() == [100, 210, 100, 210]


def test_both_families_use_one_track_of_each_conversation(tmp_path):
    corpus, _ = planted_corpus(tmp_path, utterances=4)
    study = analyze(corpus, tmp_path / "study", only=["intonation", "acoustic"], jobs=1)
    assert len(list((study.path / "cache" / "track_speech").iterdir())) == 1
    highest = [np.nanmax(stored_f0(study, number).hertz) for number in range(4)]
    assert study.utterances["pitch_max"].tolist() == highest


def test_real_speech_agrees_with_entrainment_metrics(shared):
    # F0_MEAN and ENG_MAX from its version 1.0.6, which looks for F0 from 50 to 500 Hz and gives
    # intensity a window twice as long. See benchmarks/acoustic.py.
    pitch = [289.56, 266.16, 273.18, 131.37, 150.10, 279.50, 273.19, 156.39, 158.34, 138.92]
    level = [72.88, 71.35, 71.27, 78.54, 73.95, 71.57, 71.70, 75.26, 76.02, 80.10]
    _, call = next(read_corpus(shared / "corpora/harper-valley").by_conversation())
    found = features_of(call).head(10)
    assert found["pitch_mean"].tolist() == approx(pitch, rel=0.04)
    assert found["intensity_max"].tolist() == approx(level, abs=1)
