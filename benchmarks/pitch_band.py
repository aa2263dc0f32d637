"""What tracking F0 at a lower sample rate saves, and what it costs in accuracy.

Run ``python -m benchmarks.pitch_band``. The speech is that of the HarperValleyBank calls at 16 kHz,
as recorded and resynthesized with a known F0 and white noise 20 dB below it.
"""

import time
from unittest.mock import patch

import numpy as np
from scipy.signal import resample_poly

import entrain_core
from benchmarks import CORPORA
from entrain_core.speech import pitch
from entrain_core.speech.audio import Recording
from entrain_core.speech.pitch import FRAME_RATE, MARGIN, PitchRange

RATE = 16_000
Clip = tuple[np.ndarray, PitchRange]


def real_clips() -> list[Clip]:
    """Each utterance with its margins, and its speaker's range."""
    corpus, clips = entrain_core.read_corpus(CORPORA / "harper-valley"), []
    keys = ["conversation", "speaker", "utterance"]
    spans = corpus.words.groupby(keys).agg({"start": "min", "end": "max"})
    for row in corpus.recordings.itertuples():
        with Recording.of(row) as sound:
            own = [
                resample_poly(sound.read(start - MARGIN, end + MARGIN), RATE, sound.rate)
                for start, end in spans.loc[row.conversation, row.speaker].to_numpy()
            ]
        limits = pitch.estimate_range(own, RATE)
        clips += [(samples, limits) for samples in own]
    return clips


def frames_of(samples: np.ndarray) -> range:
    return pitch.frames_in(MARGIN, len(samples) / RATE - MARGIN)


def tracked(clips: list[Clip], rate: int) -> np.ndarray:
    with patch.object(pitch, "_TRACKING_RATE", rate):
        return np.concatenate([pitch.track(x, RATE, 0, frames_of(x), at) for x, at in clips])


def with_known_f0(clips: list[Clip]) -> tuple[list[Clip], np.ndarray]:
    """F0 swings by 3 semitones to each side, 1.3 times a second."""
    rng, made, known = np.random.default_rng(0), [], []
    for samples, limits in clips:
        times = np.array(frames_of(samples)) / FRAME_RATE
        swing = 3 * np.sin(2 * np.pi * (1.3 * times + rng.random()))
        known.append(1.6 * limits.floor * 2 ** (swing / 12))
        heard = pitch.resynthesize(samples, RATE, times, known[-1], limits)
        made.append((heard + rng.normal(0, heard.std() / 10, len(heard)), limits))
    return made, np.concatenate(known)


def report(title: str, clips: list[Clip], reference: np.ndarray) -> None:
    print(f"{title}: {np.isfinite(reference).sum():,} voiced frames")
    for rate in (16_000, 8000, 4000, 2000):
        began = time.process_time()
        found = tracked(clips, rate)
        seconds, gaps = time.process_time() - began, np.abs(12 * np.log2(found / reference))
        gaps = gaps[np.isfinite(gaps)]
        print(
            f"  {rate:>6,} Hz: {seconds:.2f} s of CPU; voicing differs in "
            f"{np.mean(np.isnan(found) != np.isnan(reference)):.1%} of frames; median gap "
            f"{np.median(gaps):.3f} semitones, over 2 in {np.mean(gaps > 2):.2%}"
        )


def main() -> None:
    clips = real_clips()
    whole_band = tracked(clips, RATE)
    report("As recorded, against the whole band", clips, whole_band)
    made, known = with_known_f0(clips)
    report("Resynthesized, against the known F0", made, np.where(whole_band > 0, known, np.nan))


if __name__ == "__main__":
    main()
