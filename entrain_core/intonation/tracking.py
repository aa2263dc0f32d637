"""F0 and intensity every 10 ms, on each speaker's own speech (Reichel & Cole, section 2)."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.formats.praat import read_pitch_file
from entrain_core.intonation.preprocessing import RawF0, to_table
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.speech import pitch
from entrain_core.speech.audio import Recording, shares_channel
from entrain_core.speech.crosstalk import Crosstalk
from entrain_core.speech.pitch import FRAME_RATE, MARGIN, PitchRange, frame_mask, frames_in


def track_conversation(
    conversation: Corpus, settings: IntonationSettings, only: int | None = None
) -> dict[str, pd.DataFrame]:
    """The tables ``f0``, with a row per frame, and ``ranges``, with each speaker's pitch range.

    ``only`` restricts tracking to one utterance, with the same result as among the others.
    """
    words = conversation.words.dropna(subset=["start", "end"])
    spans = words.groupby("utterance").agg(
        speaker=("speaker", "first"), start=("start", "min"), end=("end", "max")
    )
    sources = list(
        conversation.recordings.dropna(subset=["path", "pitch_path"], how="all").itertuples()
    )
    read_track = cache(read_pitch_file)
    tracks: dict[int, RawF0] = {}
    ranges = []
    crosstalk = Crosstalk(conversation.utterances, conversation.recordings)
    for source in sources:
        speaker_spans = spans[spans["speaker"] == source.speaker]
        wanted = speaker_spans if only is None else speaker_spans[speaker_spans.index == only]
        if wanted.empty:
            continue
        others = _others_speech(conversation, source, sources, read_track)
        with crosstalk, ExitStack() as stack:
            sound = stack.enter_context(Recording.of(source)) if pd.notna(source.path) else None
            if pd.notna(source.pitch_path):
                times, hertz = read_track(source.pitch_path)
                channel = source.channel if 0 <= source.channel < hertz.shape[1] else 0
                imported = times + source.offset, hertz[:, channel]
                tracker = _Tracker(sound, None, imported)
            else:
                assert sound is not None
                pitch_range = _speaker_range(crosstalk, sound.rate, speaker_spans, others, settings)
                ranges.append((source.conversation, source.speaker, *pitch_range))
                tracker = _Tracker(sound, pitch_range, None)
            for utterance, _, start, end in wanted.itertuples():
                if frames := frames_in(start, end):
                    overlap = frame_mask(frames, others) | crosstalk.leaked(source.speaker, frames)
                    tracks[utterance] = tracker.track(frames, overlap)
    columns = ["conversation", "speaker", "floor", "ceiling"]
    return {"f0": to_table(tracks), "ranges": pd.DataFrame(ranges, columns=columns)}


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
                decibels[piece] = pitch.intensity(samples, self.sound.rate, len(part))
                if self.pitch_range:
                    hertz[piece] = pitch.track(
                        samples, self.sound.rate, start_time, part, self.pitch_range
                    )
        # Steps of 1/64 Hz and 1/4 dB are far below the tracker's error, and halve the file size.
        hertz = np.where(overlap, np.nan, np.round(hertz * 64) / 64)
        return RawF0(frames.start, hertz, np.round(decibels * 4) / 4, overlap)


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


def _others_speech(
    conversation: Corpus, source: Any, sources: list[Any], read_track: Any
) -> np.ndarray:
    """Rows of start and end: other speakers' speech in the channel of this speaker's F0."""

    def shares_source(other: Any) -> bool:
        if pd.notna(source.pitch_path):
            one_column = read_track(source.pitch_path)[1].shape[1] == 1
            same_column = one_column or other.channel == source.channel
            return bool(other.pitch_path == source.pitch_path and same_column)
        return shares_channel(other, source)

    sharing = [s.speaker for s in sources if s.speaker != source.speaker and shares_source(s)]
    if not sharing:
        return np.empty((0, 2))
    utterances, words = conversation.utterances, conversation.words
    theirs = utterances[utterances["speaker"].isin(sharing) | utterances["speaker"].isna()]
    timed = words[words["utterance"].isin(theirs.index)]
    untimed = theirs[~theirs.index.isin(timed["utterance"])]
    return np.concatenate([part[["start", "end"]].dropna().to_numpy() for part in (timed, untimed)])
