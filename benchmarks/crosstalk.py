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
from entrain_core.measures.acoustic.features import speech_pieces, unit_features, unit_table
from entrain_core.speech.audio import Recording
from entrain_core.speech.crosstalk import Crosstalk

RATE, SHIFT = 8000, 2.5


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


def measured(calls: list[Corpus], decibels: float, folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's F0 and each unit's highest pitch, in semitones."""
    frames, maxima = [], []
    for call in calls:
        heard = mixed(call, decibels, folder / "call.wav")
        frames.append(track_conversation(heard, IntonationSettings())["f0"]["hertz"])
        units = unit_table(speech_pieces(heard, 0.05))
        maxima.append(unit_features(units, heard.recordings)["features"]["pitch_max"])
    return 12 * np.log2(np.concatenate(frames)), 12 * np.log2(np.concatenate(maxima))


def main(folder: Path) -> None:
    corpus = entrain_core.read_corpus(CORPORA / "harper-valley")
    calls = [call for _, call in corpus.by_conversation()]
    kept_in = patch.object(
        Crosstalk, "leaked", lambda _, __, frames, *___: np.zeros(len(frames), bool)
    )
    with kept_in:
        true_f0, true_max = measured(calls, -np.inf, folder)
    voiced = np.isfinite(true_f0)
    print(f"{voiced.sum():,} voiced frames and {len(true_max)} units without leakage")
    for decibels in (-np.inf, -25, -15, -8):
        with kept_in:
            before = measured(calls, decibels, folder)
        for name, (f0, highest) in (
            ("kept", before),
            ("removed", measured(calls, decibels, folder)),
        ):
            wrong = np.isfinite(f0) & ~(np.abs(f0 - true_f0) < 2)
            print(
                f"Leak at {decibels} dB, {name}: {wrong.sum():,} false frames, "
                f"{np.isnan(f0[voiced]).mean():.1%} of the true ones lost; highest pitch over "
                f"2 semitones too high in {(highest - true_max > 2).sum()} units"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
