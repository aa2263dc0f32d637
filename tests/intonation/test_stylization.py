import numpy as np
import pytest
from scipy.signal import savgol_filter

from entrain_core.intonation import stylization
from entrain_core.intonation.preprocessing import RawF0, clean, low_median, savitzky_golay
from entrain_core.intonation.segmentation import AccentGroup, Phrase
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.intonation.stylization import stylize

SETTINGS = IntonationSettings()


def raw_of(hertz):
    hertz = np.asarray(hertz, dtype=float)
    return RawF0(0, hertz, np.zeros(len(hertz)), np.zeros(len(hertz), dtype=bool))


def phrase_of(*groups):
    accents = tuple(AccentGroup(*group, "", "") for group in groups)
    return Phrase(groups[0][0], groups[-1][1], "", accents)


def test_smoothing_spreads_a_spike_by_savitzky_and_golays_weights():
    hertz = np.full(21, 200.0)
    hertz[10] += 35
    smooth = clean(hertz, SETTINGS)
    assert smooth.in_hertz(smooth.semitones)[8:13] - 200 == pytest.approx([-3, 12, 17, 12, -3])
    unsmoothed = clean(hertz, IntonationSettings(smoothing_frames=1))
    assert unsmoothed.in_hertz(unsmoothed.semitones) == pytest.approx(hertz)


def test_values_that_differ_only_by_rounding_are_all_at_the_percentile():
    row = np.r_[90, 95, 100 + np.arange(39) * 1e-13]  # The 5th percentile is the third value.
    assert low_median(row[np.newaxis], 5) == pytest.approx([100])


def test_semitones_stand_on_the_median_of_the_lowest_twentieth():
    hertz = np.arange(100.0, 201.0)  # The 5th percentile is 105.
    found = clean(hertz, SETTINGS)
    assert found.base_hertz == pytest.approx(102.5)
    assert found.semitones[-1] == pytest.approx(12 * np.log2(200 / 102.5))


def test_gaps_octave_errors_and_blips_are_bridged():
    true = np.linspace(100, 120, 100)
    hertz = true.copy()
    hertz[10:20] = np.nan
    hertz[40:50] *= 2
    hertz[70:74] *= 1.45
    found = clean(hertz, SETTINGS)
    assert found.in_hertz(found.semitones) == pytest.approx(true)
    assert found.measured.sum() == 76
    assert np.flatnonzero(found.jumps).tolist() == [40, 50]


def test_an_excursion_that_the_voice_glides_into_is_kept():
    hertz = np.concatenate([np.full(60, 100), np.geomspace(100, 230, 15), [np.nan] * 3, [235] * 10])
    assert clean(hertz, SETTINGS).measured.sum() == 85


def test_a_cubic_comes_back_with_time_0_off_centre():
    time = np.concatenate([np.linspace(-1, 0, 11), np.linspace(0, 1, 31)[1:]])
    assert stylization.fit_accent(1 + 2 * time - 3 * time**2 + time**3, 10) == pytest.approx(
        [1, 2, -3, 1]
    )


def test_the_fits_are_those_of_the_copasul_package():
    # Expected values: styl_decl_fit and styl_loc_fit of copasul 1.5.3 on this contour.
    frames = np.arange(83)
    contour = 6 - 0.05 * frames + 3 * np.sin(frames / 7) + 0.4 * np.cos(frames * 1.3)
    found = np.concatenate(
        [*stylization.fit_register(contour), stylization.fit_accent(contour, 30)]
    )
    lines = [6.049324, -7.171385, 7.603281, -6.979483, 8.839464, -5.970487]
    cubic = [4.48332, -1.174874, -0.124463, -3.901187]
    assert found == pytest.approx(lines + cubic, abs=1e-6)


def test_a_peak_stands_on_a_falling_baseline():
    time = np.arange(200) / 100
    peak = np.where(abs(time - 1) < 0.2, 5 * (1 - ((time - 1) / 0.2) ** 2), 0)
    raw = raw_of(100 * 2 ** ((4 - 2 * time + peak) / 12))
    found = stylize(raw, [phrase_of((0, 0.8, 0.4), (0.8, 1.21, 1), (1.21, 2, 1.6))], SETTINGS)
    whole, _, accent, _ = found.contours
    assert whole.coefficients[1] == pytest.approx(-4, abs=0.15)
    assert accent.coefficients == pytest.approx([5, 0, -5, 0], abs=0.25)
    assert found.superposition() == pytest.approx(found.clean.semitones, abs=0.3)


def test_what_has_no_contour_has_a_reason_and_is_never_flat():
    hertz = np.concatenate([np.linspace(100, 130, 53), np.full(47, np.nan)])
    groups = (0, 0.5, 0.2), (0.5, 0.53, 0.51), (0.53, 1, 0.8)
    _, word, scrap, whisper = stylize(raw_of(hertz), [phrase_of(*groups)], SETTINGS).contours
    assert word.coefficients is not None
    assert (scrap.coefficients, scrap.why_missing) == (None, "It is too short for a contour.")
    assert (whisper.coefficients, whisper.why_missing) == (None, "It has too little voicing.")
    silent = stylize(raw_of([np.nan] * 100), [phrase_of(*groups)], SETTINGS)
    assert all(contour.why_missing for contour in silent.contours)


@pytest.mark.parametrize("centre", [0, 0.3])
def test_time_0_on_the_edge_gives_a_bounded_curve(centre):
    hertz = 120 + np.random.default_rng(0).normal(0, 2, 30)
    cubic = stylize(raw_of(hertz), [phrase_of((0, 0.3, centre))], SETTINGS).contours[1].coefficients
    assert np.abs(stylization.polynomial_curve(cubic, np.linspace(-1, 1, 50))).max() < 1.5


@pytest.mark.parametrize(("frames", "window"), [(5, 5), (40, 5), (60, 51)])
def test_smoothing_equals_scipys_filter(frames, window):
    hertz = np.random.default_rng(0).normal(200, 20, frames)
    assert savitzky_golay(hertz, window) == pytest.approx(savgol_filter(hertz, window, 3))
