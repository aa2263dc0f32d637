"""F0 and intensity every 10 ms, on each speaker's own speech (Reichel & Cole, section 2).

The intonation and acoustic families both run the stage :func:`track_speech` on the same
:func:`tracking_task`, so a study measures each recording once.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.formats.praat import read_pitch_file
from entrain_core.intonation.chunks import is_noise
from entrain_core.intonation.preprocessing import RawF0, to_table
from entrain_core.intonation.settings import TRACKING, IntonationSettings
from entrain_core.speech import pitch
from entrain_core.speech.audio import Recording, shares_channel
from entrain_core.speech.crosstalk import Crosstalk
from entrain_core.speech.pitch import FRAME_RATE, MARGIN, PitchRange, frame_mask, frames_in
from entrain_core.tables import Tables

_SPAN = ["speaker", "start", "end"]


def track_conversation(
    conversation: Corpus, settings: IntonationSettings, only: int | None = None
) -> Tables:
    """The tables of :func:`track_speech`, outside a study's cache."""
    return track_speech(*tracking_task(conversation, settings), only)


def tracking_task(
    conversation: Corpus, settings: IntonationSettings
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, IntonationSettings]:
    """All that tracking reads, so that new text, tiers or metadata leave the stored F0 valid."""
    utterances = conversation.utterances[_SPAN].assign(is_noise=is_noise(conversation.utterances))
    words = conversation.words[["utterance", *_SPAN]].dropna(subset=["start", "end"])
    return utterances, words, conversation.recordings, settings.only(TRACKING)


def track_speech(
    utterances: pd.DataFrame,
    words: pd.DataFrame,
    recordings: pd.DataFrame,
    settings: IntonationSettings,
    only: int | None = None,
) -> Tables:
    """The tables ``f0``, with a row per frame, and ``ranges``, with each speaker's pitch range.

    An utterance is tracked from its first timed word to its last, or whole if it has none.
    ``only`` restricts tracking to one utterance, with the same result as among the others.
    """
    wordless = utterances.drop(words["utterance"], errors="ignore").dropna(subset=["start", "end"])
    worded = words.groupby("utterance").agg({"speaker": "first", "start": "min", "end": "max"})
    spans = pd.concat([worded, wordless.loc[~wordless["is_noise"], _SPAN]]).sort_index()
    heard = pd.concat([words[_SPAN], wordless[_SPAN]])
    sources = list(recordings.dropna(subset=["path", "pitch_path"], how="all").itertuples())
    read_track, crosstalk = cache(read_pitch_file), Crosstalk(utterances, recordings)
    tracks: dict[int, RawF0] = {}
    ranges = []
    for source in sources:
        own = spans[spans["speaker"] == source.speaker]
        wanted = own if only is None else own[own.index == only]
        if wanted.empty:
            continue
        sharing = [other.speaker for other in sources if _is_in_f0(other, source, read_track)]
        others = speech_of(heard, sharing)
        with crosstalk, ExitStack() as stack:
            sound = stack.enter_context(Recording.of(source)) if pd.notna(source.path) else None
            if pd.notna(source.pitch_path):
                times, hertz = read_track(source.pitch_path)
                channel = source.channel if 0 <= source.channel < hertz.shape[1] else 0
                tracker = _Tracker(sound, None, (times + source.offset, hertz[:, channel]))
            else:
                assert sound is not None
                pitch_range = _speaker_range(crosstalk, sound.rate, own, others, settings)
                ranges.append((source.conversation, source.speaker, *pitch_range))
                tracker = _Tracker(sound, pitch_range, None)
            for utterance, _, start, end in wanted.itertuples():
                if frames := frames_in(start, end):
                    overlap = frame_mask(frames, others) | crosstalk.leaked(source.speaker, frames)
                    tracks[utterance] = tracker.track(frames, overlap)
    columns = ["conversation", "speaker", "floor", "ceiling"]
    return {"f0": to_table(tracks), "ranges": pd.DataFrame(ranges, columns=columns)}


def speech_of(spans: pd.DataFrame, speakers: list[str]) -> np.ndarray:
    """Rows of start and end for these speakers. What has no speaker may be any one's of them."""
    theirs = spans["speaker"].isin(speakers) | (spans["speaker"].isna() & bool(speakers))
    return spans.loc[theirs, ["start", "end"]].to_numpy()


def _is_in_f0(other: Any, source: Any, read_track: Callable[[str], tuple[np.ndarray, ...]]) -> bool:
    """For two rows of recordings: whether another speaker is in the channel of this one's F0."""
    if pd.isna(source.pitch_path):
        return shares_channel(other, source)
    same_column = read_track(source.pitch_path)[1].shape[1] == 1 or other.channel == source.channel
    same_track = other.pitch_path == source.pitch_path and same_column
    return bool(same_track and other.speaker != source.speaker)


@dataclass(frozen=True)
class _Tracker:
    """F0 comes from ``sound`` within ``pitch_range``, or from ``imported`` times and values."""

    sound: Recording | None
    pitch_range: PitchRange | None
    imported: tuple[np.ndarray, np.ndarray] | None

    def track(self, frames: range, overlap: np.ndarray) -> RawF0:
        hertz, decibels = np.full((2, len(frames)), np.nan)
        if self.imported:
            times, f0 = self.imported
            near = slice(
                *times.searchsorted(np.array([frames[0] - 20, frames[-1] + 20]) / FRAME_RATE)
            )
            hertz = pitch.on_frames(times[near], f0[near], frames)
        if self.sound:
            for part in pitch.pieces(frames):
                piece = slice(part.start - frames.start, part.stop - frames.start)
                start_time = part.start / FRAME_RATE - MARGIN
                samples = self.sound.read(start_time, part[-1] / FRAME_RATE + MARGIN)
                given = samples, self.sound.rate, start_time, part
                decibels[piece] = pitch.intensity(*given)
                if self.pitch_range:
                    hertz[piece] = pitch.track(*given, self.pitch_range)
        # Steps of 1/64 Hz and 1/16 dB are far below the error of measuring, and halve the file.
        hertz = np.where(overlap, np.nan, np.round(hertz * 64) / 64)
        return RawF0(frames.start, hertz, np.round(decibels * 16) / 16, overlap)


def _speaker_range(
    crosstalk: Crosstalk,
    rate: int,
    utterances: pd.DataFrame,
    others: np.ndarray,
    settings: IntonationSettings,
) -> PitchRange:
    """The pitch range in the settings, with what they leave open estimated from the speech."""
    floor, ceiling = settings.pitch_floor, settings.pitch_ceiling
    if floor and ceiling:
        return PitchRange(floor, ceiling)

    def without_overlap(start: float, end: float) -> np.ndarray:
        samples = crosstalk.read_own(utterances["speaker"].iloc[0], start, end)
        for low, high in others[(others[:, 0] < end) & (others[:, 1] > start)] - start:
            samples[max(round(low * rate), 0) : round(high * rate)] = 0
        return samples

    spans = pitch.survey_spans(utterances["start"].to_numpy(), utterances["end"].to_numpy())
    estimate = pitch.estimate_range((without_overlap(*span) for span in spans), rate)
    if floor:
        return PitchRange(floor, max(estimate.ceiling, 2 * floor))
    return PitchRange(min(estimate.floor, ceiling / 2), ceiling) if ceiling else estimate
