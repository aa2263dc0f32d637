from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from entrain_core import analyze
from entrain_core.corpus.build import build_corpus
from entrain_core.errors import InputError
from entrain_core.measures.acoustic.columns import (
    checked_features,
    features_family,
    timing_family,
    turn_taking,
)
from entrain_core.measures.acoustic.data import AcousticData
from entrain_core.measures.acoustic.proximity import (
    session_proximity,
    turn_proximity,
    turn_synchrony,
)
from entrain_core.measures.exchanges import exchange_tables
from entrain_core.measures.options import AcousticOptions, ConvergenceOptions
from entrain_core.tables import one_by_one
from tests.builders import corpus_of, random_corpus

SETTINGS = {
    "seed": 0,
    "conditions": None,
    "convergence": ConvergenceOptions(shuffles=20),
    "acoustic": AcousticOptions(max_lag=3),
}


def measured(utterances):
    return features_family(build_corpus(utterances), one_by_one, features={"x": "x"}, **SETTINGS)


def excess_by_speaker(found, feature):
    rows = found["followers"].query("measure == 'turn_synchrony' and feature == @feature")
    return (rows["value"] - rows["baseline"]).groupby(rows["speaker"]).mean().to_dict()


def test_turn_taking_by_hand():
    # A  0------------6    7--8        11.5--14
    # B       2--3               8.5-----12
    rows = [("A", 0, 6, "a b c"), ("B", 2, 3, "mm"), ("A", 7, 8, "d"), ("B", 8.5, 12, "e f")]
    rows += [("A", 11.5, 13, "g h"), ("A", 13, 14, "i j k")]
    turns = turn_taking(corpus_of(*[("c", *row) for row in rows]).utterances)
    nan = np.nan
    assert turns["latency"].tolist() == approx([nan, nan, nan, 0.5, -0.5], nan_ok=True)
    assert turns["overlap"].tolist() == approx([nan, 1, nan, 0, 0.5], nan_ok=True)
    assert turns["turn_duration"].tolist() == [6, 1, 1, 3.5, 2.5]
    assert turns["turn_length"].tolist() == [3, 1, 1, 2, 5]
    assert turns["turn_speech_rate"].tolist() == approx([0.5, 1, 1, 2 / 3.5, 2], abs=1e-6)


def test_backchannels_before_a_reply_do_not_make_it_an_interruption():
    # A  0------------------10
    # B       2--3    6--7       10.5--12.5
    rows = [("A", 0, 10, "a b c"), ("B", 2, 3, "mm"), ("B", 6, 7, "mm"), ("B", 10.5, 12.5, "d e")]
    reply = turn_taking(corpus_of(*[("c", *row) for row in rows]).utterances).iloc[1]
    features = ["latency", "overlap", "turn_duration", "turn_speech_rate"]
    assert reply[features].tolist() == [0.5, 2, 4, 1]


def test_planted_latency_and_duration_are_followed_without_text():
    utterances = random_corpus(teams=8, utterances=100).utterances.assign(text="", spoken="")
    z = np.random.default_rng(0).normal(size=(2, len(utterances)))
    z[0, 1::2] = 0.6 * z[0, ::2] + 0.8 * z[0, 1::2]  # B follows in latency,
    z[1, 2::2] = 0.6 * z[1, 1:-1:2] + 0.8 * z[1, 2::2]  # and A in duration.
    latency, duration = 0.5 + 0.1 * z[0], 4 + 0.5 * z[1]
    end = (latency + duration).cumsum()
    corpus = build_corpus(utterances.assign(start=end - duration, end=end))
    found = timing_family(corpus, one_by_one, **SETTINGS)
    assert excess_by_speaker(found, "latency") == approx({"A": 0, "B": 0.6}, abs=0.1)
    assert excess_by_speaker(found, "turn_duration") == approx({"A": 0.6, "B": 0}, abs=0.1)


@pytest.mark.parametrize("timed", [True, False])
def test_a_synchrony_planted_in_a_column_is_recovered(timed):
    utterances = random_corpus(teams=8, utterances=100).utterances
    x = np.random.default_rng(0).normal(size=len(utterances))
    x[1::2] = 0.7 * x[::2] + np.sqrt(1 - 0.7**2) * x[1::2]
    found = measured(utterances.assign(x=x).drop(columns=[] if timed else ["start", "end"]))
    assert excess_by_speaker(found, "x") == approx({"A": 0, "B": 0.7}, abs=0.08)
    rows = found["measures"].set_index(["measure", "conversation"]).sort_index()
    scores = found["exchanges"].groupby("conversation")["turn_synchrony.x"].mean()
    assert rows["value"]["turn_synchrony"].to_dict() == approx(scores.to_dict())
    assert rows["baseline"].filter(regex="turn_|session_|slope").notna().all()
    assert rows["value"]["tama"].notna().all() == timed
    assert timed or rows["note"]["tama"].str.contains("end time").all()


def test_in_ten_turns_a_leader_does_not_seem_to_move_away():
    utterances = random_corpus(teams=1_000, utterances=10).utterances
    x = np.random.default_rng(0).normal(size=len(utterances))
    x[1::2] = 0.7 * x[::2] + np.sqrt(1 - 0.7**2) * x[1::2]
    units = utterances[["conversation", "speaker", "start", "end"]].reset_index(names="utterance")
    data = AcousticData(build_corpus(utterances), units=units, columns=pd.DataFrame({"x": x}))
    found = exchange_tables(data, [replace(turn_synchrony(data, "x"), lags=False)])
    excess = excess_by_speaker(found, "x")
    assert abs(excess["A"]) < 0.06 and excess["B"] > 0.3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [np.nan, np.inf, 3.0])
def test_an_empty_or_constant_column_gives_reasons(value):
    rows = measured(random_corpus(teams=2).utterances.assign(x=value))["measures"]
    assert rows["value"].isna().all() and (rows["note"] != "").all()


def test_a_column_that_reading_took_for_metadata_is_still_a_feature(tmp_path):
    utterances = random_corpus(teams=1, utterances=8).utterances[
        ["conversation", "speaker", "text"]
    ]
    utterances = utterances.assign(Same=5, own=[1, 3] * 8, blank=np.nan)
    study = analyze(utterances, tmp_path, only=[], features=["same", "own", "blank"], jobs=1)
    rows = study.measures.set_index(["feature", "measure"]).sort_index()
    assert rows["note"]["Same", "turn_synchrony"].tolist() == ["The values don't vary."] * 2
    assert set(rows["note"]["blank", "turn_synchrony"]) == {"Fewer than two speakers have a value."}
    assert rows["value"]["own", "session_proximity"].tolist() == [-2, -2]


def test_a_speaker_who_never_varies_gives_no_correlation():
    utterances = random_corpus(teams=1, utterances=20).utterances
    rows = measured(utterances.assign(x=np.arange(40) * (np.arange(40) % 2)))["measures"]
    assert rows["value"][rows["measure"] == "turn_synchrony"].isna().all()


def test_a_feature_must_be_a_column_of_numbers():
    utterances = corpus_of(("c", "A", "a"), ("c", "B", "b")).utterances
    utterances = utterances.assign(F1=[1, 2], mood=["3", "glad"], id=[1, 2])
    assert checked_features(build_corpus(utterances), ["f1 ", "F1"]) == ["F1"]
    with pytest.raises(InputError, match=r"has 'glad' in the conversation c.*Choose from F1\."):
        checked_features(build_corpus(utterances), ["mood"])


def false_findings(draw, studies=40):
    """The share of studies of 150 short chats, with no following, in which |t| > 2, by measure."""
    corpus = random_corpus(teams=75, utterances=12)
    utterances, rng = corpus.utterances, np.random.default_rng(0)
    member = utterances.groupby(["conversation", "speaker"]).ngroup().to_numpy()
    opens = (utterances.groupby("conversation").cumcount() < 2).to_numpy()
    levels = rng.normal(size=(studies, member.max() + 1))[:, member]
    columns = pd.DataFrame({f"x{n}": draw(rng, each, opens) for n, each in enumerate(levels)})
    units = utterances[["conversation", "speaker", "start", "end"]].reset_index(names="utterance")
    data = AcousticData(corpus, units=units, columns=columns.astype(float))
    scores = [each(data, name) for each in (turn_proximity, turn_synchrony) for name in columns]
    tables = [exchange_tables(data, [replace(score, lags=False) for score in scores])]
    tables += [session_proximity(data, name) for name in columns]
    rows = pd.concat(each["measures"] for each in tables)
    excess = (rows["value"] - rows["baseline"]).groupby([rows["measure"], rows["feature"]])
    return ((excess.mean() / excess.sem()).abs() > 2).groupby("measure").mean()


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, level, opens: rng.logistic(level - 2) > 0,
        lambda rng, level, opens: rng.logistic(level - 2 + 4 * opens) > 0,
        lambda rng, level, opens: rng.lognormal(level, 2),
        lambda rng, level, opens: rng.lognormal(level / 2 + 1.5 * opens),
    ],
    ids=["0 or 1", "0 or 1, scripted", "skewed", "skewed, scripted"],
)
def test_columns_that_are_not_normal_give_no_false_findings(draw):
    shares = false_findings(draw)
    assert len(shares) == 3 and shares.max() <= 0.15


def test_a_column_of_word_counts_is_measured_as_turn_length_is():
    utterances = random_corpus(teams=8, utterances=100).utterances
    z = np.random.default_rng(0).normal(size=len(utterances))
    z[1::2] = 0.7 * z[::2] + np.sqrt(1 - 0.7**2) * z[1::2]
    words = np.round(30 + 6 * z).astype(int)
    text = ["a " * count for count in words]
    found = measured(utterances.assign(x=words, text=text, spoken=text, start=np.nan, end=np.nan))
    assert excess_by_speaker(found, "x") == approx({"A": 0, "B": 0.7}, abs=0.08)


def test_a_last_turn_far_from_the_others_leaves_the_chance_level_of_r_small():
    utterances = random_corpus(teams=4, utterances=20).utterances
    x = np.random.default_rng(0).normal(size=len(utterances))
    x[19::20] = 1e4
    rows = measured(utterances.assign(x=x))["exchanges"]
    assert rows["turn_synchrony.x.chance"].groupby(rows["conversation"]).mean().abs().max() < 1
