"""Where a speaker's own microphone holds a partner's voice, which must not enter their F0.

The coupling c[j, i] is the median of L_i - L_j over the loud frames in which only j speaks, with
L the microphones' levels in dB. It includes their gains. A frame of i's microphone is leaked if

    L_i < E_j + c[j, i] + margin

for a partner j, where E_j is the level of j's own voice with its reverberation. A partner
who has no recording, but is audible on i's microphone, is leaked wherever they speak.
"""

from contextlib import ExitStack
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from entrain_core.speech import pitch
from entrain_core.speech.audio import Recording, shares_channel
from entrain_core.speech.microphones import with_echo
from entrain_core.speech.pitch import FRAME_RATE, MARGIN, frame_mask, frames_in

MARGIN_DB = 6
# A weaker leak can still cause octave errors, which a search in a wide pitch range would take up.
_SURVEY_MARGIN_DB = 20
_WINDOW_SECONDS = 0.025
# A partner who is this far below the speaker's own voice can't be tracked.
_INAUDIBLE_DB = 45
# Nor can one without a recording who is below Praat's silence threshold of 0.03.
_SILENT_DB = 30
_LOUD_DB = 10
_MIN_FRAMES = 10
_ECHO_FRAMES = 20
# Two microphones that separate the voices by less than this hold the same mix.
_MIN_SEPARATION_DB = 3


class _Survey(NamedTuple):
    """Stretches of a speaker's speech on one microphone, and the level of the loud frames.

    A frame's level is NaN unless it is loud and nobody else speaks.
    """

    stretches: list[range]
    levels: np.ndarray
    peak: float


class Crosstalk:
    """One conversation's microphones. Use it in a ``with`` block, which keeps their files open.

    Args:
        speech: ``speaker``, ``start`` and ``end`` of all that is said.
        recordings: The conversation's rows of ``corpus.recordings``.
    """

    def __init__(self, speech: pd.DataFrame, recordings: pd.DataFrame) -> None:
        self._speech = speech[speech["end"] > speech["start"]]
        self._sources = {row.speaker: row for row in recordings.dropna(subset="path").itertuples()}
        self._files = ExitStack()
        self._sound = cache(self._open)
        self._survey = cache(self._measure_survey)
        self._coupling = cache(self._measure_coupling)
        self._unrecorded = cache(self._unrecorded_speech)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._files.close()
        self._sound.cache_clear()

    def leaked(self, speaker: str, frames: range, margin: float = MARGIN_DB) -> np.ndarray:
        """For each frame of a speaker's microphone, whether a partner's voice may dominate it."""
        from scipy.ndimage import binary_dilation

        if speaker not in self._sources or not frames:
            return np.zeros(len(frames), dtype=bool)
        leaked = frame_mask(frames, self._unrecorded(speaker))
        if not (partners := self._audible_partners(speaker)):
            return leaked
        wider = range(frames.start - _ECHO_FRAMES, frames.stop + _ECHO_FRAMES)
        own = self._levels(speaker, wider)
        for partner in partners:
            inward, outward = self._coupling(partner, speaker), self._coupling(speaker, partner)
            separation = -(inward + outward) / 2
            if separation < _MIN_SEPARATION_DB:
                leaked |= frame_mask(frames, self._spans(self._speech["speaker"] == partner))
                continue
            theirs = self._levels(partner, wider)
            # Their microphone holds their voice where the speaker's own leak doesn't explain it.
            speaks = theirs > own + outward + min(MARGIN_DB, separation)
            covered = own < with_echo(theirs, speaks) + inward + margin
            # The neighbouring frames' pitch windows reach into these.
            leaked |= binary_dilation(covered)[_ECHO_FRAMES:-_ECHO_FRAMES]
        return leaked

    def read_own(self, speaker: str, start: float, end: float) -> np.ndarray:
        """A speaker's samples, for finding their pitch range: silent where a partner is heard."""
        sound, frames = self._sound(speaker), frames_in(start, end)
        samples = sound.read(start, end)
        if (leaked := self.leaked(speaker, frames, _SURVEY_MARGIN_DB)).any():
            frame = (np.arange(len(samples)) * FRAME_RATE / sound.rate).astype(int)
            samples[leaked[frame.clip(max=len(frames) - 1)]] = 0
        return samples

    def _audible_partners(self, speaker: str) -> list[str]:
        return [
            partner
            for partner, source in self._sources.items()
            if partner != speaker
            and not shares_channel(source, self._sources[speaker])
            and self._survey(partner, partner).peak + self._coupling(partner, speaker)
            > self._survey(speaker, speaker).peak - _INAUDIBLE_DB
        ]

    def _unrecorded_speech(self, speaker: str) -> np.ndarray:
        """Rows of start and end: when a partner who has no recording is heard on this one."""
        unrecorded = set(self._speech["speaker"].dropna()) - set(self._sources)
        limit = self._survey(speaker, speaker).peak - _SILENT_DB
        heard = [partner for partner in unrecorded if self._survey(partner, speaker).peak > limit]
        return self._spans(self._speech["speaker"].isin(heard))

    def _open(self, speaker: str) -> Recording:
        return self._files.enter_context(Recording.of(self._sources[speaker]))

    def _spans(self, rows: pd.Series) -> np.ndarray:
        return self._speech.loc[rows, ["start", "end"]].to_numpy()

    def _levels(self, speaker: str, frames: range) -> np.ndarray:
        """Mean power in dB around each frame, in a window shorter than Praat's."""
        sound, levels = self._sound(speaker), []
        width = round(_WINDOW_SECONDS * sound.rate)
        for part in pitch.pieces(frames):
            samples = sound.read(part.start / FRAME_RATE - MARGIN, part[-1] / FRAME_RATE + MARGIN)
            energy = np.cumsum(np.square(samples - samples.mean()), dtype=float)
            middles = (MARGIN + np.arange(len(part)) / FRAME_RATE) * sound.rate
            before = middles.astype(int) - width // 2 - 1
            levels.append(10 * np.log10((energy[before + width] - energy[before]) / width + 1e-10))
        return np.concatenate(levels)

    def _measure_survey(self, speaker: str, microphone: str) -> _Survey:
        is_own = self._speech["speaker"] == speaker
        spans = pitch.survey_spans(*self._spans(is_own).T)
        stretches = [frames for span in spans if (frames := frames_in(*span))]
        others = self._spans(~is_own) + np.array([-MARGIN, MARGIN])
        alone = (
            np.where(frame_mask(frames, others), np.nan, self._levels(microphone, frames))
            for frames in stretches
        )
        levels = np.concatenate([[], *alone])
        if np.isfinite(levels).sum() < _MIN_FRAMES:
            return _Survey([], levels[:0], -np.inf)
        peak = float(np.nanpercentile(levels, 95))
        return _Survey(stretches, np.where(levels > peak - _LOUD_DB, levels, np.nan), peak)

    def _measure_coupling(self, speaker: str, into: str) -> float:
        """Minus infinity for someone who never speaks alone."""
        stretches, own, _ = self._survey(speaker, speaker)
        if not stretches:
            return -np.inf
        heard = np.concatenate([self._levels(into, frames) for frames in stretches])
        return float(np.nanmedian(heard - own))
