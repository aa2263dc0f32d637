"""Inter-pausal units, and their pitch, intensity and voice quality as Praat measures them."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.intonation.chunks import is_noise
from entrain_core.intonation.preprocessing import RawF0, from_table, inliers, to_table
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.intonation.tracking import speech_of
from entrain_core.speech import pitch
from entrain_core.speech.audio import SILENCE_DB, Recording, runs, shares_channel
from entrain_core.speech.pitch import (
    FRAME_RATE,
    FULL_SCALE_DB,
    MARGIN,
    PitchRange,
    frames_in,
)
from entrain_core.tables import Tables

# Tolerance in seconds, so that a gap of exactly the pause length counts as a pause.
_ROUNDING = 1e-6

PROSODY = ("pitch_mean", "pitch_max", "intensity_mean", "intensity_max")
VOICE_QUALITY = ("jitter", "shimmer", "hnr")

Stretch = tuple[float, float]

_MIN_FRAMES = 3
_MAX_LEAKED_SHARE = 0.2  # Of a unit's energy: -10 log10(1 - 0.2) is 1 dB.
_PERIODS = (0, 0, 0.0001, 0.02, 1.3)  # Praat's defaults for which pulses count as periods.


def speech_pieces(corpus: Corpus, pause: float) -> pd.DataFrame:
    """Every timed word, and every timed utterance that has no timed words, with its ``unit``.

    Words less than ``pause`` seconds apart are in one unit. An utterance without word times is a
    unit of its own, unless it holds nothing but marks such as "[noise]". Units are numbered in the
    order of conversation and start. The other columns are conversation, speaker, utterance, start,
    end and text.
    """
    utterances = corpus.utterances
    words = corpus.words.dropna(subset=["start", "end"]).rename(columns={"word": "text"})
    whole = utterances[~is_noise(utterances) & ~utterances.index.isin(words["utterance"])]
    whole = whole.assign(utterance=whole.index, text=whole["spoken"])
    columns = ["conversation", "speaker", "utterance", "start", "end", "text"]
    pieces = pd.concat([words[columns].assign(alone=False), whole[columns].assign(alone=True)])
    pieces = pieces[pieces["speaker"].notna() & (pieces["end"] >= pieces["start"])]
    pieces["rank"] = utterances["conversation"].factorize()[0][pieces["utterance"]]
    pieces = pieces.sort_values(["rank", "speaker", "start"], kind="stable", ignore_index=True)

    speaker = pieces.groupby(["rank", "speaker"]).ngroup()
    silence = pieces["start"] - pieces["end"].groupby(speaker).cummax().groupby(speaker).shift()
    starts_unit = (
        ~(silence < pause - _ROUNDING) | pieces["alone"] | pieces["alone"].shift(fill_value=True)
    )
    firsts = pieces[starts_unit]
    numbers = np.argsort(np.lexsort((firsts["start"], firsts["rank"])))
    pieces["unit"] = numbers[starts_unit.cumsum() - 1]
    has_duration = (pieces["end"] > pieces["start"]).groupby(pieces["unit"]).transform("any")
    kept = pieces[has_duration].sort_values("unit", kind="stable", ignore_index=True)
    return kept[columns].assign(unit=kept["unit"].factorize()[0])


def unit_table(pieces: pd.DataFrame) -> pd.DataFrame:
    """A row per unit: conversation, speaker, start, end, and the ``utterance`` that it ends in."""
    units = pieces.groupby("unit").agg(
        conversation=("conversation", "first"),
        speaker=("speaker", "first"),
        start=("start", "min"),
        end=("end", "max"),
        utterance=("utterance", "last"),
    )
    return units.reset_index(drop=True)


def unit_features(
    units: pd.DataFrame,
    speakers: pd.Series,
    recordings: pd.DataFrame,
    tracked: Tables,
    voice_quality: bool = False,
) -> Tables:
    """The table ``features``, with a row for each of one conversation's units.

    Pitch is in Hz, over the voiced frames that are not outliers. Intensity is in dB, with its mean
    taken over energy. Jitter and shimmer are local, as shares; the harmonics-to-noise ratio is in
    dB. Where another speaker talks into the same channel, the sound is left out. Only voice
    quality reads the recordings.

    Args:
        units: ``speaker``, ``start`` and ``end``. A row with no speaker is somebody else's speech.
        speakers: Each utterance's.
        tracked: The conversation's tables from :func:`track_speech`.
    """
    names = [*PROSODY, *(VOICE_QUALITY if voice_quality else ())]
    values = np.full((len(units), len(names)), np.nan)
    times, tracks = units[["start", "end"]].to_numpy(), from_table(tracked["f0"])
    sources = list(recordings.dropna(subset="path").itertuples())
    for source in sources:
        rows = np.flatnonzero(units["speaker"] == source.speaker)
        if not len(rows):
            continue
        others = speech_of(units, [s.speaker for s in sources if shares_channel(s, source)])
        alone = [_without_overlap(start, end, others) for start, end in times[rows]]
        said = np.flatnonzero(speakers == source.speaker).tolist()
        voice = _Voice.of([tracks[number] for number in said if number in tracks])
        values[rows, : len(PROSODY)] = [_prosody(voice, stretches) for stretches in alone]
        if voice_quality:
            pitch_range = pitch.range_of(voice.hertz)
            with Recording.of(source) as sound:
                for row, frames in zip(rows, map(voice.longest_clear, alone), strict=True):
                    values[row, len(PROSODY) :] = _voice_quality(sound, frames, pitch_range)
    return {"features": pd.DataFrame(values, columns=names)}


class _Voice(NamedTuple):
    """One speaker's frames in order, each once, as in :class:`RawF0`. Outliers have no F0."""

    frames: np.ndarray
    hertz: np.ndarray
    decibels: np.ndarray
    overlap: np.ndarray

    @classmethod
    def of(cls, tracks: list[RawF0]) -> Self:
        distance = IntonationSettings().outlier_distance
        cleaned = {
            number: replace(raw, hertz=np.where(inliers(raw.hertz, distance), raw.hertz, np.nan))
            for number, raw in enumerate(tracks)
        }
        table = to_table(cleaned).drop_duplicates("frame").sort_values("frame")
        hertz, decibels = (table[name].to_numpy(dtype=float) for name in ("hertz", "decibels"))
        return cls(table["frame"].to_numpy(), hertz, decibels, table["overlap"].to_numpy())

    def within(self, stretches: list[Stretch]) -> np.ndarray:
        """The positions of the frames that lie in the stretches."""
        spans = [frames_in(*stretch) for stretch in stretches]
        edges = self.frames.searchsorted([(span.start, span.stop) for span in spans])
        return np.concatenate([np.arange(0), *(np.arange(low, high) for low, high in edges)])

    def longest_clear(self, stretches: list[Stretch]) -> range:
        """The longest piece of the stretches in which no partner is heard."""
        clear = []
        for stretch in stretches:
            frames, at = frames_in(*stretch), self.within([stretch])
            heard = np.isin(frames, self.frames[at][self.overlap[at]])
            clear += [piece for a, b in runs(~heard) for piece in pitch.pieces(frames[a:b])]
        return max(clear, key=len, default=range(0))


def _without_overlap(start: float, end: float, others: np.ndarray) -> list[Stretch]:
    """The parts of a span that lie at least ``MARGIN`` from other speakers' speech."""
    near = others[(others[:, 0] < end + MARGIN) & (others[:, 1] > start - MARGIN)]
    stretches = []
    for low, high in sorted(near.tolist()):
        stretches.append((start, low - MARGIN))
        start = max(start, high + MARGIN)
    return [(low, high) for low, high in [*stretches, (start, end)] if high > low]


def _prosody(voice: _Voice, stretches: list[Stretch]) -> list[float]:
    """The values of ``PROSODY``. Mean intensity is 10 log10(mean(10^(dB / 10))).

    Frames into which a partner's voice leaks are the unit's quiet ones, so leaving them out would
    raise the mean. They stay in, and a unit has no intensity if they could raise it by 1 dB.
    """
    at, values = voice.within(stretches), [np.nan] * len(PROSODY)
    if len(f0 := voice.hertz[at][voice.hertz[at] > 0]) >= _MIN_FRAMES:
        values[:2] = f0.mean(), f0.max()
    at = at[voice.decibels[at] > SILENCE_DB]
    level, leaked = voice.decibels[at] + FULL_SCALE_DB, voice.overlap[at]
    energy = 10 ** (level / 10)
    if len(at) >= _MIN_FRAMES and energy[leaked].sum() <= _MAX_LEAKED_SHARE * energy.sum():
        values[2:] = 10 * np.log10(energy.mean()), level[~leaked].max()
    return values


def _voice_quality(sound: Recording, frames: range, pitch_range: PitchRange) -> list[float]:
    """Jitter, shimmer and HNR with Praat's default settings."""
    import parselmouth
    from parselmouth.praat import call

    if len(frames) / FRAME_RATE <= 6 / pitch_range.floor:
        return [np.nan] * 3
    samples = sound.read(frames.start / FRAME_RATE, frames.stop / FRAME_RATE)
    praat = parselmouth.Sound(samples.astype(float), sound.rate)
    pulses = call(praat, "To PointProcess (periodic, cc)", *pitch_range)
    return [
        call(pulses, "Get jitter (local)", *_PERIODS),
        call([praat, pulses], "Get shimmer (local)", *_PERIODS, 1.6),
        call(praat.to_harmonicity_cc(minimum_pitch=pitch_range.floor), "Get mean", 0, 0),
    ]
