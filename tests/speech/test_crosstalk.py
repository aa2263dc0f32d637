"""A partner's voice, mixed into a speaker's own microphone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile

from benchmarks.intonation_planted import RATE, voice
from entrain_core.corpus.build import build_corpus
from entrain_core.intonation.preprocessing import from_table
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.intonation.tracking import track_conversation
from entrain_core.measures.acoustic.analysis import measured_units
from entrain_core.measures.acoustic.features import speech_pieces
from entrain_core.measures.options import AcousticOptions

#  A's words   [0 -- 1]           [3 ------------------ 5]
#  A's voice   [0 -- 1]           [3 -- 3.8]  [4.4 ---- 5]      at 120 Hz
#  B                   [1.5 2.5]     [3.4 ------- 4.7]          at 170 Hz
WORDS = [("A", 0, 1), ("B", 1.5, 2.5), ("A", 3, 5), ("B", 3.4, 4.7)]
VOICED = {120: [(0, 1), (3, 3.8), (4.4, 5)], 170: [(1.5, 2.5), (3.4, 4.7)]}


def call(folder, leak, gains=(1, 1)):
    time = np.arange(6 * RATE) / RATE
    voices = np.array(
        [
            voice(np.full(len(time), hertz)) * sum((a <= time) & (time < b) for a, b in spans)
            for hertz, spans in VOICED.items()
        ]
    )
    mixed = voices + leak * np.roll(voices[::-1], 30, axis=1)
    noise = np.random.default_rng(0).normal(0, 1e-3, mixed.shape)
    soundfile.write(folder / "c.wav", (mixed + noise).T * gains, RATE)
    said = pd.DataFrame(WORDS, columns=["speaker", "start", "end"]).assign(conversation="c")
    files = {"conversation": "c", "speaker": ["A", "B"], "path": str(folder / "c.wav")}
    return build_corpus(
        said.assign(text="moon"),
        words=said.assign(word="moon", utterance=said.index),
        recordings=pd.DataFrame(files | {"channel": [0, 1]}),
    )


@pytest.mark.parametrize(("leak", "gains"), [(0, (1, 1)), (0.1, (1, 1)), (0.25, (1, 0.1))])
def test_leaked_frames_have_no_f0_and_the_speakers_own_keep_theirs(tmp_path, leak, gains):
    corpus = call(tmp_path, leak, gains)
    tracks = from_table(track_conversation(corpus, IntonationSettings())["f0"])
    a, b = tracks[2], tracks[3]
    assert np.isnan(a.hertz[a.span(3.85, 4.35)]).all()
    for start, end in ((3.05, 3.75), (4.45, 4.95)):
        assert a.hertz[a.span(start, end)] == pytest.approx(120, rel=0.02)
    assert b.hertz[b.span(3.45, 4.65)] == pytest.approx(170, rel=0.02)

    features = measured_units(corpus, speech_pieces(corpus, 0.05), AcousticOptions())
    assert features["pitch_mean"].tolist() == pytest.approx([120, 170, 120, 170], rel=0.01)
    assert features["pitch_max"].tolist() == pytest.approx([120, 170, 120, 170], rel=0.05)


def test_two_channels_with_the_same_mix_lose_only_the_overlap(tmp_path):
    a = from_table(track_conversation(call(tmp_path, 1), IntonationSettings())["f0"])[2]
    assert np.isnan(a.hertz[a.span(3.4, 4.7)]).all()
    assert a.hertz[a.span(3.05, 3.35)] == pytest.approx(120, rel=0.02)


def test_intensity_is_missing_where_a_leak_could_raise_it_by_a_decibel(tmp_path):
    def intensity(leak):
        corpus = call(tmp_path, leak)
        units = measured_units(corpus, speech_pieces(corpus, 0.05), AcousticOptions())
        return units[["intensity_mean", "intensity_max"]].to_numpy()

    true = intensity(0)
    assert intensity(0.25) == pytest.approx(true, abs=1)
    assert intensity(1)[:2] == pytest.approx(true[:2], abs=0.1)
    assert np.isnan(intensity(1)[2:]).all()


@pytest.mark.parametrize(("leak", "is_heard"), [(0, False), (0.1, True)])
def test_a_partner_without_a_recording_is_left_out_if_heard(tmp_path, leak, is_heard):
    corpus = call(tmp_path, leak)
    corpus = replace(corpus, recordings=corpus.recordings[:1])
    a = from_table(track_conversation(corpus, IntonationSettings())["f0"])[2]
    assert np.isnan(a.hertz[a.span(3.85, 4.35)]).all()
    assert np.isnan(a.hertz[a.span(3.45, 3.75)]).tolist() == [is_heard] * 30
    assert a.hertz[a.span(3.05, 3.35)] == pytest.approx(120, rel=0.02)
