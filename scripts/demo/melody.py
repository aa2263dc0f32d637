"""Plan intonation: a slope for each phrase, a shape for each content word, and who copies whom."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from scipy.ndimage import gaussian_filter1d

# Semitones from the start of a phrase to its end.
SLOPES = {"falling": -5.5, "level": -0.5, "rising": 4.5}
# Cubics in semitones, constant first, over time from -1 to 1 with the stressed vowel at 0.
SHAPES = {
    "fall": (0.0, -3.3, 0.0, 1.1),
    "rise": (0.0, 3.3, 0.0, -1.1),
    "peak": (1.6, 0.0, -4.6, 0.0),
    "valley": (-1.6, 0.0, 4.6, 0.0),
}
# In a phrase with one content word, a fall or a rise would be the phrase's slope and no more.
LONE_SHAPES = ("peak", "valley")
# Each dialogue act has its own taste in slopes and shapes, as weights in the orders above.
SLOPE_WEIGHTS = {"question": (1, 1, 4), "decide": (4, 2, 1), "answer": (3, 3, 1)}
SHAPE_WEIGHTS = {"question": (1, 3, 1, 3), "decide": (3, 1, 3, 1), "answer": (3, 1, 2, 2)}
STEP = 0.01  # Seconds between the contour's points.
GLIDE = 0.012  # Seconds: the standard deviation of the smoothing that joins one shape to the next.
MARGIN = 0.25  # The least share of a shape's time that lies on either side of its centre.


@dataclass(frozen=True)
class Tune:
    """A chunk's planned intonation: per phrase, its slope and its content words' shapes.

    ``generation`` is 0 for a tune of its own, 1 for a copy, 2 for the copy of a copy, and so on.
    """

    slopes: list[str]
    shapes: list[list[str]]
    generation: int

    @property
    def all_shapes(self) -> list[str]:
        """The local shapes of the whole chunk, in order."""
        return [shape for phrase in self.shapes for shape in phrase]


def choose_tune(act: str, counts: Sequence[int], model: Tune | None, rng: Random) -> Tune:
    """Draw a tune for phrases with ``counts`` content words, or copy ``model``, repeated to fit."""
    slopes = rng.choices(list(SLOPES), SLOPE_WEIGHTS.get(act, (3, 3, 2)), k=len(counts))
    drawn = rng.choices(list(SHAPES), SHAPE_WEIGHTS.get(act), k=sum(counts))
    if model is not None:
        slopes = _repeated(model.slopes, len(slopes))
        drawn = _repeated(model.all_shapes, len(drawn)) or drawn
    shapes = []
    for count in counts:
        phrase, drawn = drawn[:count], drawn[count:]
        if count == 1 and phrase[0] not in LONE_SHAPES:
            phrase = [rng.choice(LONE_SHAPES)]
        shapes.append(phrase)
    return Tune(slopes, shapes, generation=model.generation + 1 if model else 0)


def _repeated(items: list[str], length: int) -> list[str]:
    return (items * length)[:length]


def contour(
    times: np.ndarray,
    voiced: np.ndarray,
    content: Sequence[bool],
    slope: str,
    shapes: Sequence[str],
) -> tuple[np.ndarray, np.ndarray]:
    """Draw one phrase's F0: times in seconds, and semitones around the speaker's level.

    ``times`` has a row per word (start, stressed vowel, end), and ``voiced`` the times at which
    the voice sounds. A local segment ends after each content word, and its shape is spread over
    its voiced stretch, where it has an F0. The shapes' own linear trend is removed, so that the
    phrase's is the planned one.
    """
    clock = np.arange(voiced[0], voiced[-1] + STEP, STEP)
    local = np.full_like(clock, np.nan)
    start = 0.0
    for (_, vowel, end), shape in zip(times[list(content)], shapes, strict=True):
        sounding = voiced[(voiced >= start) & (voiced < end)]
        start = end
        if len(sounding) < 2:
            continue
        first, last = sounding[0], sounding[-1]
        margin = MARGIN * (last - first)
        centre = np.clip(vowel, first + margin, last - margin)
        inside = (clock >= first) & (clock <= last)
        position = np.interp(clock[inside], (first, centre, last), (-1, 0, 1))
        local[inside] = np.polynomial.polynomial.polyval(position, SHAPES[shape])
    known = ~np.isnan(local)
    local = np.interp(clock, clock[known], local[known]) if known.any() else np.zeros_like(clock)
    local = gaussian_filter1d(local, GLIDE / STEP, mode="nearest")
    progress = np.linspace(-0.5, 0.5, len(clock))
    local -= np.polyval(np.polyfit(progress, local, 1), progress)
    return clock, local + SLOPES[slope] * progress
