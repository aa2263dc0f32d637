"""Recordings with a microphone per speaker: channel assignment and voice activity detection.

:func:`channel_levels` finds each speaker's channel from a transcript, by where the energy is while
they speak alone.

:func:`detect_units` needs no transcript. A frame is a speaker's if it exceeds their channel's noise
floor and the crosstalk that the other channels' levels predict. Frames are joined into inter-pausal
units, and a unit with no voiced sound, such as a click or a breath, is dropped.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from entrain_core.errors import InputError
from entrain_core.speech.audio import SILENCE_DB, STEP, Recording, framed, levels, runs

_PROBES = 10
_PROBE_SECONDS = 0.6
_FLOOR_DB = -90
_DEAD_BELOW_DB = 35
# If no speaker's level differs by this much between channels, they hold one mixed recording.
_DISTINCT_DB = 3
_FULL_SCALE = 0.999

# Shorter silences occur inside words, as the closures of stops.
PAUSE_SECONDS = 0.2
# Speech lies this far above the channel's noise, and no further below its loud speech.
ABOVE_FLOOR_DB = 9
BELOW_PEAK_DB = 35
# A unit needs three frames within this distance of the channel's loud speech.
CORE_BELOW_PEAK_DB = 20
ABOVE_CROSSTALK_DB = 6
# The decay rate assumed for the reverberation of crosstalk.
ECHO_DB_PER_SECOND = 150
VOICED_SECONDS = 0.05
VOICING = 0.6
MARGIN_SECONDS = 0.02

# Two channels hold two voices only if their level difference varies by this much.
_SWING_DB = 8
_BLOCK_SECONDS = 30


@dataclass(frozen=True)
class ChannelLevels:
    """By speaker and channel: the level in dB of full scale, and the share of clipped samples."""

    decibels: np.ndarray
    clipped: np.ndarray

    def owners(self) -> list[int] | None:
        """Each speaker's channel; None if all channels hold the same mix.

        Levels are taken relative to each channel's mean, so that its gain doesn't matter, and to
        each speaker's mean, so that a loud voice doesn't.
        """
        loudest = self.decibels.max(axis=0)
        live = np.flatnonzero(loudest > loudest.max() - _DEAD_BELOW_DB)
        if len(live) == 1 or len(self.decibels) == 1:
            return [int(loudest.argmax())] * len(self.decibels)
        relative = self.decibels[:, live] - self.decibels[:, live].mean(axis=0)
        relative -= relative.mean(axis=1, keepdims=True)
        if np.ptp(relative, axis=1).max() < _DISTINCT_DB:
            return None
        return live[relative.argmax(axis=1)].tolist()

    def separation(self, channels: Sequence[int]) -> float:
        """The smallest separation in dB of two speakers i and j on different channels.

        It is (L[i, i] + L[j, j] - L[i, j] - L[j, i]) / 2, with L[i, j] i's level on j's channel.
        """
        own = self.decibels[:, channels]
        lead = (own.diagonal()[:, None] + own.diagonal() - own - own.T) / 2
        return float(lead[np.not_equal.outer(channels, channels)].min(initial=np.inf))


def channel_levels(
    utterances: pd.DataFrame, speakers: Sequence[str], recordings: Sequence[Recording]
) -> ChannelLevels:
    """Levels on every channel of the recordings, from a few short stretches of each speaker."""
    power = np.zeros((len(speakers), sum(each.info.channels for each in recordings)))
    clipped = np.zeros_like(power)
    starts, ends, speaker_of = (utterances[name].to_numpy() for name in ("start", "end", "speaker"))
    last = max(each.end for each in recordings)
    for number, speaker in enumerate(speakers):
        probes = _probes(starts, ends, speaker_of == speaker, last)
        for start, end in probes:
            pieces = [each.read_channels(start, end) for each in recordings]
            squares = [np.square(piece).mean(axis=0) for piece in pieces]
            at_limit = [(np.abs(piece) >= _FULL_SCALE).mean(axis=0) for piece in pieces]
            power[number] += np.concatenate(squares) / len(probes)
            clipped[number] += np.concatenate(at_limit) / len(probes)
    return ChannelLevels(10 * np.log10(np.nan_to_num(power) + 10 ** (_FLOOR_DB / 10)), clipped)


def _probes(
    starts: np.ndarray, ends: np.ndarray, own: np.ndarray, last: float
) -> list[tuple[float, float]]:
    """Short spans from the middles of a speaker's utterances, without overlap if possible."""
    ends = np.where(np.isnan(ends), starts + 2 * _PROBE_SECONDS, ends)
    usable = np.flatnonzero(own & (ends - starts > 0.05) & (starts < last))
    usable = usable[:: len(usable) // (10 * _PROBES) + 1]
    middles = (starts[usable] + ends[usable]) / 2
    halves = np.minimum(ends[usable] - starts[usable], _PROBE_SECONDS) / 2
    spans = np.column_stack([middles - halves, middles + halves])
    alone = ~((starts[~own] < spans[:, 1:]) & (ends[~own] > spans[:, :1])).any(axis=1)
    spans = spans[alone] if alone.any() else spans
    return spans[:: len(spans) // (_PROBES + 1) + 1].tolist()


def detect_units(recordings: pd.DataFrame) -> pd.DataFrame:
    """The inter-pausal units of a table of recordings, as utterances with no text."""
    rows = []
    for conversation, group in recordings.dropna(subset="path").groupby("conversation", sort=False):
        microphones = list(group.itertuples())
        units = _conversation_units(microphones)
        if sum(len(found) > 0 for found in units) < 2:
            raise InputError(
                "There is no transcript, and speech was not found on two separate channels, "
                "so the speakers can't be told apart",
                "Bring a file or a channel per speaker. For a mixed recording, add a file of the "
                "same name that says who speaks when: an RTTM, or WhisperX's JSON with speakers.",
                microphones[0].path,
            )
        for microphone, found in zip(microphones, units, strict=True):
            rows += [(conversation, microphone.speaker, start, end, "") for start, end in found]
    return pd.DataFrame(rows, columns=["conversation", "speaker", "start", "end", "text"])


def _conversation_units(microphones: list[Any]) -> list[np.ndarray]:
    if len({(row.path, row.channel) for row in microphones}) < max(len(microphones), 2):
        return []
    tracks = [_level_track(row) for row in microphones]
    decibels = np.full((len(tracks), max(map(len, tracks))), SILENCE_DB, dtype=np.float32)
    for row, track in zip(decibels, tracks, strict=True):
        row[: len(track)] = track
    units = []
    for row, spans in zip(microphones, candidate_units(decibels), strict=True):
        with Recording.of(row) as recording:
            voiced = [_is_voiced(recording, start, end) for start, end in spans]
            wider = spans[np.array(voiced, dtype=bool)] + [-MARGIN_SECONDS, MARGIN_SECONDS]
            units.append(np.clip(wider, max(recording.offset, 0), recording.end).round(3))
    return units


def _level_track(microphone: Any) -> np.ndarray:
    with Recording.of(microphone) as recording:
        blocks = [
            levels(recording.read(start, start + _BLOCK_SECONDS + 2 * STEP), recording.rate)[1:-1]
            for start in np.arange(-STEP, max(recording.end, 0), _BLOCK_SECONDS)
        ]
        return np.concatenate(blocks)[: max(round(recording.end / STEP), 1)]


def candidate_units(decibels: np.ndarray) -> list[np.ndarray]:
    """From levels of shape (channels, frames), each channel's own sounds as (start, end) in s."""
    floors = np.array([_noise_floor(track) for track in decibels])
    audible = decibels > floors[:, None] + ABOVE_FLOOR_DB
    own = audible.copy()
    for a, b in combinations(range(len(decibels)), 2):
        into_a, into_b = _crosstalk(decibels[a], decibels[b], audible[a], audible[b])
        own[a] &= decibels[a] > with_echo(decibels[b], audible[b]) + into_a
        own[b] &= decibels[b] > with_echo(decibels[a], audible[a]) + into_b
    return [_units(track, marked) for track, marked in zip(decibels, own, strict=True)]


def _noise_floor(track: np.ndarray) -> float:
    """The level of the background. Padding and muted stretches don't count."""
    sounding = track[track > SILENCE_DB]
    if not len(sounding):
        return SILENCE_DB
    return float(min(np.percentile(sounding, 10), np.percentile(sounding, 99) - 20))


def _crosstalk(
    a: np.ndarray, b: np.ndarray, a_audible: np.ndarray, b_audible: np.ndarray
) -> tuple[float, float]:
    """How far in dB each channel must lie above the other to hold its own speaker's voice.

    The difference a - b has one typical value while the first speaks, and a lower one while the
    second does. Measuring both makes the test independent of the microphones' gains.
    """
    loud = _loud(a, a_audible) | _loud(b, b_audible)
    if not loud.any():
        return np.inf, np.inf
    difference = (a - b)[loud]
    low, high = np.percentile(difference, [0.5, 99.5])
    middle = (low + high) / 2
    b_speaks = np.median(difference[difference <= middle])
    a_speaks = np.median(difference[difference >= middle])
    if a_speaks - b_speaks < _SWING_DB:  # One voice: it belongs to the louder channel.
        return (-np.inf, np.inf) if a_speaks + b_speaks >= 0 else (np.inf, -np.inf)
    margin = min(ABOVE_CROSSTALK_DB, (a_speaks - b_speaks) / 2)
    return float(b_speaks + margin), float(margin - a_speaks)


def _loud(track: np.ndarray, audible: np.ndarray) -> np.ndarray:
    return audible & (track > _peak(track, audible) - 15)


def _peak(track: np.ndarray, marked: np.ndarray) -> float:
    return float(np.percentile(track[marked], 95)) if marked.any() else np.inf


def with_echo(track: np.ndarray, audible: np.ndarray) -> np.ndarray:
    """The level's envelope: it rises two frames early, and decays at the reverberation rate."""
    sound = np.pad(np.where(audible, track, 2 * SILENCE_DB), 2, mode="edge")
    early = sliding_window_view(sound, 5).max(axis=1)
    decay = np.arange(len(track)) * STEP * ECHO_DB_PER_SECOND
    return np.maximum.accumulate(early + decay) - decay


def _units(track: np.ndarray, own: np.ndarray) -> np.ndarray:
    peak = _peak(track, own)
    sounds = runs(own & (track > peak - BELOW_PEAK_DB))
    sounds = sounds[sounds[:, 1] - sounds[:, 0] >= 3]
    if not len(sounds):
        return np.empty((0, 2))
    apart = sounds[1:, 0] - sounds[:-1, 1] >= round(PAUSE_SECONDS / STEP)
    units = np.column_stack([sounds[np.append(True, apart), 0], sounds[np.append(apart, True), 1]])
    cores = np.append(0, np.cumsum(own & (track > peak - CORE_BELOW_PEAK_DB)))
    return units[cores[units[:, 1]] - cores[units[:, 0]] >= 3] * STEP


def _is_voiced(recording: Recording, start: float, end: float) -> bool:
    """Whether enough of the 30 loudest frames have an autocorrelation peak at 60 to 500 Hz."""
    rate = recording.rate
    samples = recording.read(start, min(end, start + _BLOCK_SECONDS))
    size = round(0.04 * rate)
    frames = framed(samples, rate, size, np.argsort(levels(samples, rate), kind="stable")[-30:])
    window = np.hanning(size)

    def autocorrelation(rows: np.ndarray) -> np.ndarray:
        lagged = np.fft.irfft(np.abs(np.fft.rfft(rows, 2 * size)) ** 2)
        return lagged[:, : rate // 60] / np.maximum(lagged[:, :1], 1e-20)

    centred = frames - frames.mean(axis=1, keepdims=True)
    similarity = autocorrelation(centred * window) / autocorrelation(window[None])
    voiced = similarity[:, rate // 500 :].max(axis=1) > VOICING
    return bool(voiced.sum() >= round(VOICED_SECONDS / STEP))
