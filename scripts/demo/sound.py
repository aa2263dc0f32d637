"""Impose the planned contours by Praat's overlap-add resynthesis, and write the recordings."""

from pathlib import Path

import av
import numpy as np
import parselmouth
from parselmouth.praat import call
from scipy.signal import resample_poly

from scripts.demo.melody import contour
from scripts.demo.performance import Chunk, Person
from scripts.demo.voices import RATE as VOICE_RATE

RATE = 16000
BITS_PER_SECOND = 9500
RMS = 0.05
# Where each voice's own F0 is looked for, in Hz.
PITCH_RANGES = {"ljspeech": (110, 450), "john": (55, 220)}


def track(chunks: list[Chunk], person: Person, duration: float) -> np.ndarray:
    """One speaker's recording, silent between their chunks."""
    samples = np.zeros(round(duration * RATE), dtype=np.float32)
    for chunk in chunks:
        for index, onset in enumerate(chunk.onsets):
            sound = _resynthesized(chunk, index, person)
            sound *= RMS * 10 ** (chunk.decibels / 20) / sound.std()
            first = round(onset * RATE)
            samples[first : first + len(sound)] += sound
    return samples.clip(-1, 1)


def _resynthesized(chunk: Chunk, index: int, person: Person) -> np.ndarray:
    """Shift a phrase's formants by playing it faster or slower, then set its F0 and duration."""
    phrase, tune = chunk.phrases[index], chunk.tune
    shifted = resample_poly(
        phrase.samples, RATE // 50, round(VOICE_RATE * person.formant_ratio / 50)
    )
    sound = parselmouth.Sound(shifted.astype(float), RATE)
    speed = len(phrase.samples) / VOICE_RATE / sound.duration
    floor, ceiling = PITCH_RANGES[person.voice]
    manipulation = call(sound, "To Manipulation", 0.01, floor * speed, ceiling * speed)

    pulses = call(manipulation, "Extract pulses")
    if call(pulses, "Get number of points") > 2:
        voiced = call(pulses, "To Matrix").values[0] * speed
        times, semitones = contour(
            phrase.times, voiced, chunk.content[index], tune.slopes[index], tune.shapes[index]
        )
        pitch = call("Create PitchTier", "pitch", 0, sound.duration)
        for time, value in zip(times, semitones + chunk.semitones, strict=True):
            call(pitch, "Add point", time / speed, person.pitch * 2 ** (value / 12))
        call([manipulation, pitch], "Replace pitch tier")
    duration = call("Create DurationTier", "duration", 0, sound.duration)
    call(duration, "Add point", 0, chunk.stretch * speed)
    call([manipulation, duration], "Replace duration tier")
    return call(manipulation, "Get resynthesis (overlap-add)").values[0]


def seed_praat(seed: int) -> None:
    """Fix the random pieces in which Praat stretches voiceless sound."""
    parselmouth.praat.run(f"random_initializeWithSeedUnsafelyButPredictably({seed})")


def write_opus(path: Path, samples: np.ndarray) -> None:
    """Write mono Ogg Opus. Long frames cost the fewest bytes in silence."""
    with av.open(str(path), "w", format="ogg", options={"fflags": "+bitexact"}) as container:
        container.metadata["comment"] = "Synthetic speech, made for Entrain's demo"
        options = {"application": "voip", "frame_duration": "60", "compression_level": "6"}
        stream = container.add_stream("libopus", rate=RATE, layout="mono", options=options)
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = BITS_PER_SECOND
        frame = av.AudioFrame.from_ndarray(samples[np.newaxis], format="flt", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
