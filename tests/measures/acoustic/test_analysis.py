from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from benchmarks.null_talk import independent_voices
from entrain_core.measures.acoustic.analysis import acoustic_tables
from entrain_core.measures.acoustic.data import AcousticData
from entrain_core.measures.acoustic.features import speech_pieces, unit_table
from entrain_core.measures.acoustic.proximity import (
    session_proximity,
    turn_convergence,
    turn_proximity,
)
from entrain_core.measures.acoustic.time_series import frame_counts, frame_overlaps
from entrain_core.measures.exchanges import exchange_tables
from entrain_core.measures.options import AcousticOptions
from tests.builders import corpus_of, random_corpus


def measured(corpus, pitch, **options):
    units = unit_table(speech_pieces(corpus, 0.05)).assign(
        pitch_mean=np.asarray(pitch, dtype=float)
    )
    return acoustic_tables(AcousticData(corpus, units=units, options=AcousticOptions(**options)))


def excess_in_standard_errors(rows):
    excess = (rows["value"] - rows["baseline"]).groupby(rows["measure"])
    return excess.mean() / excess.sem()


def test_levitan_and_hirschbergs_measures_by_hand():
    # A  100 110       120       130       140
    # B          200       180       170      (150 overlaps A's last unit)
    utterances = [("A", 0, 100), ("A", 1, 110), ("B", 2, 200), ("A", 3, 120), ("B", 4, 180)]
    utterances += [("A", 5, 130), ("B", 6, 170), ("A", 7, 140), ("B", 7.5, 150)]
    corpus = corpus_of(*[("c", who, start, start + 0.9, "") for who, start, _ in utterances])
    found = measured(corpus, [pitch for *_, pitch in utterances])
    rows = found["measures"].set_index("measure")
    distances = np.array([90, 80, 60, 50, 40, 30])
    prompts = np.array([110 - 120, 200 - 550 / 3, 0, 180 - 550 / 3, 10, 170 - 550 / 3])
    replies = np.array([200 - 550 / 3, -10, 180 - 550 / 3, 0, 170 - 550 / 3, 10])
    assert rows["value"].drop("tama").to_dict() == approx(
        {
            "session_proximity": -(175 - 120),
            "session_convergence": (190 - 110) - (160 - 135),
            "turn_proximity": -distances.mean(),
            "turn_convergence": np.corrcoef(-distances, np.arange(6))[0, 1],
            "turn_synchrony": np.corrcoef(prompts, replies)[0, 1],
        }
    )
    assert rows["n"]["turn_synchrony"] == 6
    assert "4 frames" in rows["note"]["tama"]
    followers = found["followers"].query("measure == 'turn_proximity'").set_index("speaker")
    assert followers["value"].to_dict() == approx({"B": -190 / 3, "A": -160 / 3})


def test_a_backchannel_inside_a_unit_is_no_prompt():
    rows = [("A", 0, 10), ("B", 4, 5), ("A", 11, 12), ("B", 12, 13)]
    found = measured(corpus_of(*[("c", *row, "") for row in rows]), [1, 2, 4, 8])["measures"]
    assert found.set_index("measure").loc["turn_proximity", ["value", "n"]].tolist() == [-4, 1]


@pytest.mark.parametrize("second", [0, -1])  # The first speaker's channel, or the mix of all.
def test_a_shared_microphone_gives_intensity_no_chance_level_of_proximity(second):
    corpus = random_corpus(teams=3, utterances=10)
    channel = [0, second, *[0, 1] * 5]
    recordings = corpus.speakers.assign(path=corpus.speakers["conversation"], channel=channel)
    units = unit_table(speech_pieces(corpus, 0.05))
    units[["pitch_mean", "intensity_mean"]] = np.random.default_rng(0).normal(size=(len(units), 2))
    data = AcousticData(replace(corpus, recordings=recordings), units=units)
    pitch, intensity = (session_proximity(data, name)["measures"] for name in data.features)
    assert pitch["baseline"].notna().all() and intensity["value"].notna().all()
    assert intensity["baseline"].isna().tolist() == [True] + [False] * 5
    assert "share a microphone" in intensity["note"][0]


def test_a_groups_session_proximity_is_the_mean_over_its_pairs():
    corpus = corpus_of(*[("c", who, at, at + 1, "") for at, who in enumerate("ABCD")])
    rows = measured(corpus, [3, 10, 3, 0])["measures"].set_index("measure")
    assert rows["value"]["session_proximity"] == approx(-(7 + 0 + 3 + 7 + 10 + 3) / 6)


def test_a_frame_weighs_the_part_of_each_unit_that_lies_in_it():
    times = np.array([[0, 4], [18, 22], [55, 60.0]])
    weights, options = np.zeros((5, 3)), AcousticOptions()
    unit, frame, seconds = frame_overlaps(times, frame_counts(np.full(3, 60), options), options)
    weights[frame, unit] = seconds
    assert weights.tolist() == [[4, 2, 0], [0, 4, 0], [0, 2, 0], [0, 0, 0], [0, 0, 5]]


def test_tama_finds_who_lags_behind():
    level = np.random.default_rng(0).normal(size=41)
    rows = [
        ("c", who, 10 * n + at, 10 * n + at + 5, "")
        for n in range(40)
        for who, at in zip("AB", (0, 5), strict=True)
    ]
    found = measured(corpus_of(*rows), np.column_stack([level[1:], level[:-1]]).ravel())
    row = found["measures"].set_index("measure").loc["tama"]
    assert (row["value"], row["n"]) == (approx(1), 39)
    assert row["baseline"] < 0.4
    followers = found["followers"].query("measure == 'tama'").set_index("speaker")["value"]
    assert followers["B"] == approx(1)
    assert followers["A"] < 0.4


@pytest.mark.parametrize(("speakers", "drift"), [(2, 0), (2, 20), (3, 20)])
def test_speakers_who_only_drift_together_are_at_chance(speakers, drift):
    corpus = random_corpus(teams=30, utterances=90, speakers=speakers)
    pitch = independent_voices(corpus, np.random.default_rng(2), drift=drift)["pitch_mean"]
    rows = measured(corpus, pitch)["measures"]
    assert excess_in_standard_errors(rows).abs().max() < 3
    if drift:
        assert rows["value"][rows["measure"].isin(["turn_synchrony", "tama"])].min() > 0.8


def test_heavy_tails_do_not_make_real_exchanges_look_closer():
    corpus = random_corpus(teams=100, utterances=30)
    pitch = np.random.default_rng(0).standard_t(1.5, len(corpus.utterances))
    units = unit_table(speech_pieces(corpus, 0.05)).assign(pitch_mean=pitch)
    data = AcousticData(corpus, units=units)
    rows = exchange_tables(data, [turn_proximity(data, "pitch_mean")])["measures"]
    assert abs(excess_in_standard_errors(rows).item()) < 2.5


@pytest.mark.parametrize("gap", [0, 2, 20])
def test_falling_variance_is_not_turn_convergence(gap):
    corpus = random_corpus(teams=60, utterances=60)
    utterances, rng = corpus.utterances, np.random.default_rng(0)
    noise = rng.normal(size=len(utterances)) * (
        3 - 2.5 * utterances["start"] / utterances["start"].max()
    )
    pitch = noise + gap * (utterances["speaker"] == "A")
    units = unit_table(speech_pieces(corpus, 0.05)).assign(pitch_mean=pitch)
    rows = turn_convergence(AcousticData(corpus, units=units), "pitch_mean")["measures"]
    assert abs(excess_in_standard_errors(rows).item()) < 2.5
    assert gap == 20 or rows["value"].mean() > 0.2


def test_a_shared_rise_over_ever_shorter_and_noisier_turns_is_at_chance():
    rng, count, turns = np.random.default_rng(0), 300, 60
    seconds = np.geomspace(12, 0.4, turns) * rng.lognormal(0, 0.6, (count, turns))
    end = seconds.cumsum(axis=1)
    utterances = [
        (f"c{data}", "AB"[turn % 2], end[data, turn] - seconds[data, turn], end[data, turn], "")
        for data, turn in np.ndindex(count, turns)
    ]
    pitch = 4 * end / end[:, -1:] + rng.normal(size=end.shape) / np.sqrt(seconds)
    t = excess_in_standard_errors(measured(corpus_of(*utterances), pitch.ravel())["measures"])
    assert t.filter(regex="tama|turn_").abs().max() < 3


def test_planted_following_and_convergence_are_found():
    corpus, rng = random_corpus(teams=10, utterances=90), np.random.default_rng(0)
    utterances = corpus.utterances
    pitch, second = rng.normal(size=len(utterances)), (utterances["speaker"] == "B").to_numpy()
    found = measured(corpus, pitch + 0.7 * second * np.roll(pitch, 1))
    t = excess_in_standard_errors(found["measures"])
    assert t[["turn_proximity", "turn_synchrony", "tama"]].min() > 4
    directed = found["followers"].query("measure == 'turn_synchrony'")
    excess = (directed["value"] - directed["baseline"]).groupby(directed["speaker"]).mean()
    assert excess.to_dict() == approx({"A": 0, "B": 0.7 / np.hypot(1, 0.7)}, abs=0.12)

    gap = np.where(second, 3, -3)
    meeting_point = np.repeat(rng.normal(0, 5, 20), 90)
    closing = pitch + meeting_point + gap * (1 - utterances["start"] / utterances["start"].max())
    t = excess_in_standard_errors(measured(corpus, closing)["measures"])
    assert t[["session_proximity", "session_convergence", "turn_convergence"]].min() > 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("pitch", [np.nan, 100.1])
def test_a_missing_or_constant_feature_gives_no_correlation(pitch):
    corpus = random_corpus(teams=2)
    rows = measured(corpus, np.full(len(corpus.utterances), pitch))["measures"]
    correlations = rows[rows["measure"].isin(["turn_synchrony", "turn_convergence", "tama"])]
    assert correlations["value"].isna().all()
    assert (correlations["note"] != "").all()
