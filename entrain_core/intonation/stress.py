"""Where a word's stressed syllable lies: from the user's tiers, the dictionary or intensity."""

import re
from itertools import pairwise

import numpy as np

from entrain_core.intonation.chunks import Chunk, Mark
from entrain_core.intonation.lexicon import Lexicon, Stress, syllable_cuts
from entrain_core.intonation.preprocessing import RawF0

_STRESS_MARK = re.compile(r"[ˈ'\"]|[A-Za-z]1|^(1|S|(?i:stressed|strong|primary))$")
# ARPAbet, SAMPA and IPA vowels all begin with one of these, after an optional stress mark.
_VOWEL = re.compile(r"[ˈˌ'\"%]?[aeiouyAEIOUYVQ@{}&23679æøœɑɒɐɔəɘɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏ]")
_ARPABET_CONSONANTS = ("V", "Y", "y")
_ARPABET_VOWEL = re.compile(r"(?:A[AEHOWXY]|AXR|E[HRY]|I[HXY]|O[WY]|U[HWX])[012]?", re.IGNORECASE)
_PEAK_DIP_DECIBELS = 2.0
_PEAK_DEPTH_DECIBELS = 20.0


def stressed_middle(word: Mark, chunk: Chunk, raw: RawF0, lexicon: Lexicon) -> tuple[float, str]:
    """The middle of a word's stressed syllable in seconds, and the source of that time.

    Sources, in order: a syllable tier, a phone tier, then intensity peaks where their number agrees
    with the dictionary, and else the dictionary or the middle of the word.
    """
    stress = lexicon.stress(word.label)
    if syllables := chunk.within("syllables", word):
        return _stressed_syllable(syllables, stress, raw).middle, "syllable tier"
    if syllables := _syllabify(chunk.within("phones", word)):
        return _stressed_syllable(syllables, stress, raw).middle, "phone tier"
    if stress and stress.syllables == 1:
        return word.middle, "dictionary"

    frames = raw.span(word.start, word.end)
    times, decibels = raw.times[frames], raw.decibels[frames]
    peaks = intensity_peaks(decibels)
    if stress and len(peaks) != stress.syllables:
        return word.start + (word.end - word.start) * (stress.start + stress.end) / 2, "dictionary"
    if len(peaks) < 2:
        return word.middle, "middle of the word"
    dips = [float(times[a + decibels[a:b].argmin()]) for a, b in pairwise(peaks)]
    syllables = [Mark(start, end, "") for start, end in pairwise([word.start, *dips, word.end])]
    return _stressed_syllable(syllables, stress, raw).middle, "intensity peaks"


def intensity_peaks(decibels: np.ndarray) -> list[int]:
    """Likely syllable nuclei: maxima within 20 dB of the highest, parted by dips of 2 dB."""
    levels: list[float] = decibels.tolist()
    peaks: list[int] = []
    rising, extreme = True, 0
    for frame, level in enumerate(levels):
        change = level - levels[extreme] if rising else levels[extreme] - level
        if change > 0:
            extreme = frame
        elif change < -_PEAK_DIP_DECIBELS:
            if rising:
                peaks.append(extreme)
            rising, extreme = not rising, frame
    if rising and levels:
        peaks.append(extreme)
    lowest = max(levels, default=0) - _PEAK_DEPTH_DECIBELS
    return [peak for peak in peaks if levels[peak] > lowest]


def _stressed_syllable(syllables: list[Mark], stress: Stress | None, raw: RawF0) -> Mark:
    """The syllable that is marked as stressed; else the dictionary's; else the most energetic."""
    marked = [syllable for syllable in syllables if _STRESS_MARK.search(syllable.label)]
    if len(marked) == 1 or len(syllables) == 1:
        return (marked or syllables)[0]
    if stress and stress.syllables == len(syllables):
        return syllables[stress.syllable]
    if stress:
        start, end = syllables[0].start, syllables[-1].end
        expected = start + (end - start) * (stress.start + stress.end) / 2
        return min(marked or syllables, key=lambda syllable: abs(syllable.middle - expected))

    def energy(syllable: Mark) -> float:
        frames = raw.span(syllable.start, max(syllable.end, syllable.start + 0.02))
        return float(np.nansum(10 ** (raw.decibels[frames] / 10)))

    return max(marked or syllables, key=energy)


def _syllabify(phones: list[Mark]) -> list[Mark]:
    """One syllable per vowel, labelled with that vowel."""
    nuclei = [index for index, phone in enumerate(phones) if _VOWEL.match(phone.label)]
    # ARPAbet's V and Y are consonants, and SAMPA's are vowels. ARPAbet keeps to one letter case.
    labels = [phone.label for phone in phones]
    spelled = "".join(labels)
    is_one_case = spelled.isalnum() and spelled in (spelled.upper(), spelled.lower())
    if is_one_case and any(map(_ARPABET_VOWEL.fullmatch, labels)):
        nuclei = [index for index in nuclei if labels[index] not in _ARPABET_CONSONANTS]
    if not nuclei:
        return []
    cuts = syllable_cuts(nuclei, len(phones))
    return [
        Mark(phones[first].start, phones[last - 1].end, phones[nucleus].label)
        for nucleus, (first, last) in zip(nuclei, pairwise(cuts), strict=True)
    ]
