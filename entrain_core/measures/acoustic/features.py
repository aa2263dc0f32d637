"""Inter-pausal units, and their pitch, intensity and voice quality as Praat measures them."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.speech import pitch
from entrain_core.speech.audio import Recording, shares_channel
from entrain_core.speech.crosstalk import Crosstalk
from entrain_core.speech.pitch import FRAME_RATE, MARGIN, PitchRange, frames_in

# Tolerance in seconds, so that a gap of exactly the pause length counts as a pause.
_ROUNDING = 1e-6

PROSODY = ("pitch_mean", "pitch_max", "intensity_mean", "intensity_max")
VOICE_QUALITY = ("jitter", "shimmer", "hnr")

_MIN_FRAMES = 3
# F0 lies in the band below 2 kHz. With only that band and fewer candidates, Praat takes half the
# time, and its results move about as much as they do when its frames shift.
_PITCH_RATE = 4000
_CANDIDATES = 4
_FILTER_HALF_LENGTH = 6  # Half the decimation filter's length, in output samples.
_INTENSITY_FLOOR = 100.0  # Hz. Praat's default, which gives a window of 64 ms.
_DIGITAL_SILENCE = -100.0  # dB. Praat gives -300 where every sample is 0.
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
    is_speech = (utterances["spoken"] != "") | (utterances["text"].str.strip() == "")
    whole = utterances[is_speech & ~utterances.index.isin(words["utterance"])]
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
    units: pd.DataFrame, recordings: pd.DataFrame, voice_quality: bool = False
) -> dict[str, pd.DataFrame]:
    """The table ``features``, with a row for each of one conversation's units.

    Pitch is in Hz, over the voiced frames. Intensity is in dB, with its mean taken over energy.
    Jitter and shimmer are local, as shares; the harmonics-to-noise ratio is in dB. Where another
    speaker talks into the same channel, the sound is left out; ``overlap`` is that share of a unit.
    Frames in which a partner's voice leaks in from their own microphone have no pitch.

    Args:
        units: ``speaker``, ``start`` and ``end``. A row with no speaker is somebody else's speech.
    """
    names = [*PROSODY, *(VOICE_QUALITY if voice_quality else ()), "overlap"]
    values = np.full((len(units), len(names)), np.nan)
    times, speaker = units[["start", "end"]].to_numpy(), units["speaker"]
    sources = list(recordings.dropna(subset="path").itertuples())
    crosstalk = Crosstalk(units, recordings)
    for source in sources:
        rows = np.flatnonzero(speaker == source.speaker)
        sharing = [other.speaker for other in sources if shares_channel(other, source)]
        others = times[speaker.isin(sharing) | (speaker.isna() & bool(sharing))]
        alone = [_without_overlap(start, end, others) for start, end in times[rows]]
        leaked = partial(crosstalk.leaked, source.speaker)
        with crosstalk, Recording.of(source) as sound:
            read = partial(crosstalk.read_own, source.speaker)
            pitch_range = _pitch_range(sound, read, [part for unit in alone for part in unit])
            for row, stretches in zip(rows, alone, strict=True):
                quality = _voice_quality(sound, stretches, pitch_range) if voice_quality else []
                share = sum(end - start for start, end in stretches) / np.ptp(times[row])
                values[row] = (
                    *_prosody(sound, stretches, pitch_range, leaked),
                    *quality,
                    round(1 - share, 6),
                )
    return {"features": pd.DataFrame(values, columns=names)}


def _without_overlap(start: float, end: float, others: np.ndarray) -> list[tuple[float, float]]:
    """The parts of a span that lie at least ``MARGIN`` from other speakers' speech."""
    near = others[(others[:, 0] < end + MARGIN) & (others[:, 1] > start - MARGIN)]
    stretches = []
    for low, high in sorted(near.tolist()):
        stretches.append((start, low - MARGIN))
        start = max(start, high + MARGIN)
    return [(low, high) for low, high in [*stretches, (start, end)] if high > low]


def _pitch_range(
    sound: Recording,
    read: Callable[[float, float], np.ndarray],
    stretches: list[tuple[float, float]],
) -> PitchRange:
    spans = pitch.survey_spans(*np.reshape(stretches, (-1, 2)).T)
    factor = _decimation_factor(sound)
    slices = (_decimate(read(*span), factor) for span in spans)
    return pitch.estimate_range(slices, sound.rate / factor)


def _decimation_factor(sound: Recording) -> int:
    return max(sound.rate // _PITCH_RATE, 1)


def _decimate(samples: np.ndarray, factor: int) -> np.ndarray:
    """Every ``factor``-th sample, after a Hann-windowed sinc low-pass at 0.8 of the new Nyquist."""
    from scipy.signal import firwin, resample_poly

    if factor == 1 or len(samples) < factor:
        return samples
    taps = firwin(2 * _FILTER_HALF_LENGTH * factor + 1, 0.8 / factor, window="hann")
    return resample_poly(samples[: len(samples) // factor * factor], 1, factor, window=taps)


def _pieces(stretches: list[tuple[float, float]]) -> Iterator[range]:
    for stretch in stretches:
        yield from pitch.pieces(frames_in(*stretch))


def _prosody(
    sound: Recording,
    stretches: list[tuple[float, float]],
    pitch_range: PitchRange,
    leaked: Callable[[range], np.ndarray],
) -> list[float]:
    """The values of ``PROSODY``. Mean intensity is 10 log10(mean(10^(dB / 10)))."""
    import parselmouth

    hertz, decibels = [np.empty(0)], [np.empty(0)]
    factor, step = _decimation_factor(sound), 1 / FRAME_RATE
    for frames in _pieces(stretches):
        first, last = frames[0] * step, frames[-1] * step
        samples = sound.read(first - MARGIN, last + MARGIN)
        whole = parselmouth.Sound(samples, sound.rate, first - MARGIN)
        intensity = whole.to_intensity(_INTENSITY_FLOOR, step)
        decibels.append(intensity.values[0, _inside(intensity.xs(), frames)])
        # Praat fits as many windows as it can, so the margin is cut to half of one.
        spare = max(MARGIN - 1.5 / pitch_range.floor - step / 2, 0)
        trimmed = samples[round(spare * sound.rate) : len(samples) - round(spare * sound.rate)]
        low = parselmouth.Sound(_decimate(trimmed, factor), sound.rate / factor)
        track = low.to_pitch_ac(
            step, pitch_range.floor, _CANDIDATES, pitch_ceiling=pitch_range.ceiling
        )
        frame = np.rint((track.xs() - MARGIN + spare) * FRAME_RATE).astype(int)
        is_own = ~leaked(frames)[frame.clip(0, len(frames) - 1)]
        hertz.append(track.selected_array["frequency"][is_own])
    f0, level = np.concatenate(hertz), np.concatenate(decibels)
    f0, level = f0[f0 > 0], level[level > _DIGITAL_SILENCE]
    values = [np.nan] * 4
    if len(f0) >= _MIN_FRAMES:
        values[:2] = f0.mean(), f0.max()
    if len(level) >= _MIN_FRAMES:
        values[2:] = 10 * np.log10(np.mean(10 ** (level / 10))), level.max()
    return values


def _inside(times: np.ndarray, frames: range) -> np.ndarray:
    return (times * FRAME_RATE >= frames.start - 0.5) & (times * FRAME_RATE < frames.stop - 0.5)


def _voice_quality(
    sound: Recording, stretches: list[tuple[float, float]], pitch_range: PitchRange
) -> list[float]:
    """Jitter, shimmer and HNR with Praat's default settings, on a unit's longest piece."""
    import parselmouth
    from parselmouth.praat import call

    frames = max(_pieces(stretches), key=len, default=range(0))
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
