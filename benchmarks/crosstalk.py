"""How much of a partner's leaked voice enters F0, on real calls with leakage mixed in.

Run ``python -m benchmarks.crosstalk``. The agent's side is moved by 2.5 s so that the speakers
often overlap. The leak arrives 4 ms late, with reverberation, and the microphones' gains differ.
"""

import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import soundfile
from scipy.signal import fftconvolve

import entrain_core
from benchmarks import CORPORA
from entrain_core.corpus.model import Corpus
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.intonation.tracking import track_conversation
from entrain_core.measures.acoustic.analysis import measured_units
from entrain_core.measures.acoustic.features import speech_pieces
from entrain_core.measures.options import AcousticOptions
from entrain_core.speech.audio import Recording
from entrain_core.speech.crosstalk import Crosstalk

RATE, SHIFT = 8000, 2.5
LEVELS = ["intensity_mean", "intensity_max"]


def mixed(call: Corpus, decibels: float, file: Path) -> Corpus:
    def shifted(table: pd.DataFrame) -> pd.DataFrame:
        by = SHIFT * (table["speaker"] == "agent")
        return table.assign(start=table["start"] + by, end=table["end"] + by)

    end, voices = call.utterances["end"].max() + SHIFT, []
    for row in call.recordings.itertuples():
        with Recording.of(row) as sound:
            start = -SHIFT * (row.speaker == "agent")
            samples = sound.read(start, start + end)[: int(end * RATE) - 1]
            voices.append(samples / np.percentile(np.abs(samples), 99.5))
    time = np.arange(RATE // 4) / RATE
    room = np.random.default_rng(0).normal(size=len(time)) * 10 ** (-150 * time / 20)
    room *= 0.5 / np.linalg.norm(room)
    room[:32], room[32] = 0, np.sqrt(0.75)
    leaks = [fftconvolve(voice, room)[: len(voice)] for voice in voices[::-1]]
    channels = (np.array(voices) + 10 ** (decibels / 20) * np.array(leaks)).T * [0.2, 0.08]
    soundfile.write(file, channels, RATE, "FLOAT")
    recordings = call.recordings.assign(path=str(file), channel=[0, 1], offset=0.0)
    said, words = shifted(call.utterances), shifted(call.words)
    return replace(call, utterances=said, words=words, recordings=recordings)


def measured(calls: list[Corpus], decibels: float, folder: Path) -> tuple[np.ndarray, pd.DataFrame]:
    """Each frame's F0 in semitones, and each unit's features."""
    frames, units = [], []
    for call in calls:
        heard = mixed(call, decibels, folder / "call.wav")
        frames.append(track_conversation(heard, IntonationSettings())["f0"]["hertz"])
        units.append(measured_units(heard, speech_pieces(heard, 0.05), AcousticOptions()))
    return 12 * np.log2(np.concatenate(frames)), pd.concat(units, ignore_index=True)


def main(folder: Path) -> None:
    corpus = entrain_core.read_corpus(CORPORA / "harper-valley")
    calls = [call for _, call in corpus.by_conversation()]
    kept_in = patch.object(
        Crosstalk, "leaked", lambda _, __, frames, *___: np.zeros(len(frames), bool)
    )
    with kept_in:
        true_f0, true = measured(calls, -np.inf, folder)
    voiced = np.isfinite(true_f0)
    print(f"{voiced.sum():,} voiced frames and {len(true)} units without leakage")
    for decibels in (-np.inf, -25, -15, -8):
        with kept_in:
            kept = measured(calls, decibels, folder)
        for name, (f0, units) in (("kept", kept), ("removed", measured(calls, decibels, folder))):
            wrong = np.isfinite(f0) & ~(np.abs(f0 - true_f0) < 2)
            too_high = 12 * np.log2(units["pitch_max"] / true["pitch_max"]) > 2
            off = (units[LEVELS] - true[LEVELS]).abs() > 1
            print(
                f"Leak at {decibels} dB, {name}: {wrong.sum():,} false frames, "
                f"{np.isnan(f0[voiced]).mean():.1%} of the true ones lost; highest pitch over "
                f"2 semitones too high in {too_high.sum()} units; mean and highest intensity over "
                f"1 dB off in {off.sum().tolist()}, missing in {units[LEVELS[0]].isna().sum()}"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
