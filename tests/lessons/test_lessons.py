"""Each lesson shows what its text says, answers included."""

import numpy as np
import pytest

from entrain_core import sequence_similarity
from entrain_core.errors import InputError
from entrain_core.lessons import (
    contour,
    following_pair,
    guessing_game,
    noise,
    pair,
    replies,
    simulated_pair,
)
from entrain_core.lessons.matrices import AlignmentSteps, labels_of
from entrain_core.speech import pitch
from entrain_core.speech.audio import wav_bytes


def measured(*settings):
    return pair.measured(pair.simulated_turns(*settings))


def test_each_slider_moves_its_measure():
    far, near = (measured(at, 0, 0).loc["session_proximity"] for at in (0, 1))
    assert (far.value, near.value) == pytest.approx((-60, -12), abs=3)
    assert near.value > near.baseline
    opening, none, closing = (measured(0.5, at, 0).value.turn_convergence for at in (-1, 0, 1))
    assert opening < -0.7 and abs(none) < 0.15 and closing > 0.7
    against, none, along = (measured(0, 0, at).value.turn_synchrony for at in (-0.9, 0, 0.9))
    assert against < -0.7 and abs(none) < 0.15 and along > 0.7


def test_a_closing_gap_lowers_synchrony_and_its_chance_level_alike():
    row = measured(0.5, 1, 0).loc["turn_synchrony"]
    assert row.value < -0.3 and row.baseline == pytest.approx(row.value, abs=0.1)


def test_the_hum_has_the_built_pitch():
    built = contour.build(-3, [4, 0, -4, 0])
    assert built.shapes == ("fall", "peak") and built.semitones[45] == pytest.approx(2.5)
    hertz = pitch.track(contour.hummed(built), contour.RATE, 0, range(10, 80), pitch.STANDARD_RANGE)
    assert 12 * np.log2(hertz / contour.BASE_HERTZ) == pytest.approx(
        built.semitones[10:80], abs=0.1
    )
    assert {contour.build(slope, [0, 4, 3, 0]).shapes[1] for slope in (-8, 8)} == {"rise"}


def test_a_recording_is_cut_at_its_pause_and_fitted():
    fall, rise = (contour.hummed(contour.build(slope, [0] * 4)) for slope in (-5, 5))
    samples = np.concatenate([fall, np.zeros(contour.RATE // 2), rise])
    heard = contour.stylize_recording(wav_bytes(samples, contour.RATE))
    slopes = [each.coefficients[1] for each in heard.stylization.contours if each.level == "global"]
    assert slopes == pytest.approx([-5, 5], abs=0.5)
    assert {"Phrase 1: fall", "Phrase 2: rise"} <= {trace.name for trace in heard.figure().data}
    assert len(heard.resynthesized()) == len(samples)


def test_each_slow_syllable_is_one_accent_and_a_hiss_is_no_pause():
    syllable = contour.hummed(contour.build(0, [0] * 4))
    syllable *= 0.2 + np.hanning(len(syllable))
    hiss = np.random.default_rng(0).normal(0, 0.02, round(0.3 * contour.RATE))
    silence = hiss / 100
    samples = np.concatenate([silence, syllable, hiss, syllable, syllable, silence])
    heard = contour.stylize_recording(wav_bytes(samples, contour.RATE))
    levels = [each.level for each in heard.stylization.contours]
    assert (levels.count("global"), levels.count("local")) == (1, 3)


@pytest.mark.parametrize(
    "content", [b"", b"no sound", wav_bytes(np.zeros(0), 16000), wav_bytes(np.zeros(16000), 16000)]
)
def test_a_recording_with_no_voice_gets_a_message(content):
    with pytest.raises(InputError, match=r"^(No voice|This file holds no sound)"):
        contour.stylize_recording(content)


def test_the_papers_example_step_by_step():
    walk = AlignmentSteps.typed("abcdefg", "e f, g a b")
    assert walk.steps == 7 and walk.distances[-1, -1] == 6
    assert "“e f g”" in walk.explanation(6) and "“a b”" in walk.explanation(7)
    assert np.array(walk.alignment_figure(2).data[0].z).sum(axis=1).tolist() == [1, 2, 0, 0, 0]
    assert "no run" in AlignmentSteps.typed("abcd", "dcba").explanation(5)
    for other, expected in (("cdab", (1, 0)), ("dcba", (0, 0))):
        found = sequence_similarity("abcd", other)
        assert (found["local_alignment"], found["levenshtein"]) == expected


def test_typed_labels():
    assert labels_of("H* L-L%") == ["H*", "L-L%"] and labels_of("L+H*") == ["L+H*"]
    for typed in (" , ", "a" * 21):
        with pytest.raises(InputError, match="1 to 20"):
            labels_of(typed)


def test_scores_become_the_curve():
    scored = replies.dialogue_scores()
    means = scored.tables["reply_scores"].groupby(["interval", "speaker"])["g"].mean().unstack()
    gaps = (means["A"] - means["B"]).abs()
    assert scored.tables["curve"]["team_difference"].tolist() == pytest.approx(gaps.tolist())
    assert means["A"].iloc[0] > means["B"].iloc[0] and "slope is 0." in scored.notes[0]


@pytest.mark.parametrize(
    ("typed", "message"),
    [("A: hi\nthere", "Line 2"), ("", "lines is 0"), ("A: hi\n" * 9, "one speaker")],
)
def test_a_dialogue_that_cannot_be_used(typed, message):
    with pytest.raises(InputError, match=message):
        replies.read_dialogue(typed)


def test_the_papers_procedures_find_effects_in_noise_and_ours_do_not():
    def pooled(pairs, share):
        view = noise.pooled_noise(pairs=pairs, dialogue_share=share)
        return view.tables["false_findings"]["share"].tolist()

    def stepwise(count):
        return noise.stepwise_noise(candidates=count).tables["false_findings"]["share"].tolist()

    # With a design effect of 1 + 49 * 0.05, a z of 1.96 is passed in 29% of studies.
    assert pooled(50, 0.05) == pytest.approx([0.29, 0.05], abs=0.05)
    assert pooled(200, 0.05)[0] > 0.45
    assert pooled(50, 0) == pytest.approx([0.05, 0.05], abs=0.03)
    assert stepwise(8) == pytest.approx([1 - 0.95**8, 0.05], abs=0.05)
    assert stepwise(1) == pytest.approx([0.05, 0.05], abs=0.03)


@pytest.mark.parametrize(
    ("typed", "other", "labels"),
    [
        ("rise", "rise fall", ["rise"]),
        ("Rise", "fall", ["Rise"]),
        ("high", "high low", ["high"]),
        ("ab", "abc", ["a", "b"]),
        ("ab", "a b c", ["a", "b"]),
    ],
)
def test_a_word_that_stands_alone_is_one_label(typed, other, labels):
    assert labels_of(typed, other) == labels


@pytest.mark.parametrize("convergence", [-1, 1])
def test_the_widest_pair_is_not_clipped(convergence):
    drawn = simulated_pair(proximity=0, convergence=convergence).figures["simulated_pair"]
    low, high = drawn.layout.yaxis.range
    assert all(low < min(trace.y) and max(trace.y) < high for trace in drawn.data)


def test_the_planted_direction_and_half_life_are_recovered():
    found = following_pair(a_follows=0, b_follows=0.8, half_life=2).tables
    # Weights 1, 1/2, 1/4, ... have the norm sqrt(4/3), so lag 1 has r = 0.8 sqrt(3/4).
    assert found["directions"]["value"].tolist() == pytest.approx([0, 0.69], abs=0.06)
    by_lag = found["lags"].query("speaker == 'B'")["value"].head(3)
    assert by_lag.tolist() == pytest.approx([0.69, 0.35, 0.17], abs=0.06)


def test_the_game_tells_only_of_rounds_that_were_played():
    assert guessing_game().tables["rounds"].empty and not guessing_game().sentences
    rounds = guessing_game(synchrony=0.9, guesses="r" * 10).tables["rounds"]
    assert set(rounds["truth"]) == {"r", "s"} and rounds["measure_guess"].equals(rounds["truth"])
    perfect = guessing_game(synchrony=0.9, guesses="".join(rounds["truth"]))
    assert perfect.sentences[0].startswith("Right") and "10 or more" in perfect.sentences[1]
