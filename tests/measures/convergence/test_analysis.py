from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from entrain_core.corpus.build import build_corpus
from entrain_core.measures.convergence.analysis import team_convergence
from entrain_core.measures.convergence.curves import (
    convergence_variables,
    interval_numbers,
    relative_time,
    slope,
)
from entrain_core.measures.options import ConvergenceOptions
from entrain_core.measures.result import SpeakerIndex
from tests.builders import corpus_of, random_corpus


def converge(corpus, values, **options):
    features = pd.DataFrame({"x": np.asarray(values, dtype=float)})
    return team_convergence(SpeakerIndex(corpus), features, ConvergenceOptions(**options))


def test_a_team_computed_by_hand():
    # interval   1 (0-10 s)        2           3       4 (30-40 s)
    # A          0.8, 1.0 -> 0.9   0.5         0.7     0.6
    # B          0.3               0.4                 0.4
    # C          0.6
    # TDiff      (.6+.3+.3)/3      0.1         -       0.2
    utterances = [
        *[("A", 0, 0.8), ("B", 2, 0.3), ("C", 4, 0.6), ("A", 9.9, 1.0)],
        *[("A", 10, 0.5), ("B", 15, 0.4), ("A", 25, 0.7), ("B", 27, np.nan)],
        *[("B", 30, 0.4), ("A", 39, 0.6)],
    ]
    corpus = corpus_of(*[("c", who, start, start + 1, "word") for who, start, _ in utterances])
    found = converge(corpus, [score for *_, score in utterances], intervals=4)
    assert found["curves"]["team_difference"].tolist() == approx(
        [0.4, 0.1, np.nan, 0.2], nan_ok=True
    )
    assert found["curves"]["speakers"].tolist() == [3, 2, 1, 2]
    assert found["speaker_scores"].iloc[0][["speaker", "score", "n"]].tolist() == ["A", 0.9, 2]
    # C(1,2) = 0.3, C(1,4) = 0.2, C(2,4) = -0.1
    assert found["measures"].set_index("measure")["value"].to_dict() == approx(
        {
            "convergence_max": 0.3,
            "convergence_min": 0.2,
            "convergence_abs_max": 0.3,
            "convergence_abs_min": 0.1,
            "convergence_slope": 0.05,
        }
    )
    assert set(found["measures"]["n"]) == {3}


def test_a_diverging_team_has_no_max_but_the_same_abs_max():
    found = convergence_variables(np.array([[3.0, 2, 1], [1, 2, 3], [0.1 + 0.2, 0.3, 0.3]]))
    assert found["convergence_max"] == approx([2, np.nan, np.nan], nan_ok=True)
    assert found["convergence_abs_max"] == approx([2, 2, 0])
    assert found["convergence_slope"] == approx([1, -1, 0])


def test_each_missing_variable_has_its_reason():
    corpus = corpus_of(*[(name, who, "word") for name in "xy" for who in "ABAB"])
    found = converge(corpus, [0, 1, 0, 2, 0, 1, np.nan, np.nan], intervals=2)["measures"]
    rows = found[found["measure"] == "convergence_max"]
    assert rows["value"].isna().all()
    assert "never falls" in rows["note"].iloc[0]
    assert "Fewer than two intervals" in rows["note"].iloc[1]


def test_fewer_intervals_are_suggested_only_where_they_would_help():
    corpus = corpus_of(
        *[("x", who, "word") for who in "ABABAB"], *[("y", w, "word") for w in "ABA"]
    )
    rows = converge(corpus, range(9))["measures"].query("measure == 'convergence_slope'")
    assert ["set fewer intervals" in note for note in rows["note"]] == [True, False]
    rows = converge(corpus, range(9), intervals=3)["measures"]
    assert rows.query("measure == 'convergence_slope'")["baseline"].notna().iloc[0]


def test_a_slope_has_no_chance_level_without_a_variance_correction():
    corpus = corpus_of(*[("c", who, "word") for who in "ABAB"])
    rows = converge(corpus, [0, 2, 0, 1], intervals=2)["measures"].set_index("measure")
    row = rows.loc["convergence_slope"]
    assert row["value"] == 1 and np.isnan(row["baseline"]) and "three intervals" in row["note"]


def test_the_chance_curve_has_the_slope_that_is_tested_against():
    corpus = random_corpus(teams=5, utterances=100)
    utterances, rng = corpus.utterances, np.random.default_rng(0)
    noise = rng.normal(size=len(utterances)) * (
        3 - 2.5 * utterances["start"] / utterances["start"].max()
    )
    found = converge(corpus, noise + 2 * (utterances["speaker"] == "A"), shuffles=20)
    drawn = slope(found["curves"]["chance"].to_numpy().reshape(-1, 10))
    tested = found["measures"].query("measure == 'convergence_slope'")["baseline"]
    assert list(drawn) == approx(list(tested))


@pytest.mark.parametrize("intervals", [3, 4])
def test_with_few_intervals_noisy_farewells_are_not_divergence(intervals):
    corpus = random_corpus(teams=150, utterances=24)
    utterances, rng = corpus.utterances, np.random.default_rng(0)
    time, side = relative_time(utterances), (utterances["speaker"] == "A").to_numpy()

    def slopes(values):
        rows = converge(corpus, values, intervals=intervals, shuffles=20)["measures"]
        rows = rows.query("measure == 'convergence_slope'")
        return rows["value"], rows["value"] - rows["baseline"]

    value, excess = slopes(rng.normal(size=len(utterances)) * (1 + 3 * time))
    assert value.mean() < -5 * value.sem() and abs(excess.mean()) < 2.5 * excess.sem()
    value, excess = slopes(rng.normal(size=len(utterances)) + 6 * side * (1 - time))
    assert excess.mean() == approx(value.mean(), rel=0.2)


@pytest.mark.parametrize("keep_order", [True, False])
def test_planted_convergence_is_found_and_shared_drift_is_not(keep_order):
    corpus = random_corpus(teams=30, utterances=100)
    utterances, rng = corpus.utterances, np.random.default_rng(1)
    time, side = utterances["start"] / utterances["start"].max(), utterances["speaker"] == "A"
    noise = rng.normal(size=len(utterances))

    def excess_in_standard_errors(values):
        rows = converge(corpus, values, shuffles=40, keep_order=keep_order)["measures"]
        excess = (rows["value"] - rows["baseline"]).groupby(rows["measure"])
        return excess.mean() / excess.sem()

    assert excess_in_standard_errors(noise + 2 * side * (1 - time))["convergence_slope"] > 10
    assert excess_in_standard_errors(noise + 2 * side * time)["convergence_slope"] < -10
    assert excess_in_standard_errors(noise + side + 20 * time).abs().max() < 3


@pytest.mark.parametrize("gap", [0, 1, 10])
def test_falling_variance_is_not_convergence(gap):
    corpus = random_corpus(teams=40, utterances=100)
    utterances, rng = corpus.utterances, np.random.default_rng(0)
    noise = rng.normal(size=len(utterances)) * (
        3 - 2.5 * utterances["start"] / utterances["start"].max()
    )
    rows = converge(corpus, noise + gap * (utterances["speaker"] == "A"), shuffles=20)["measures"]
    rows = rows[rows["measure"] == "convergence_slope"]
    excess = rows["value"] - rows["baseline"]
    assert abs(excess.mean()) < 2.5 * excess.sem()
    assert gap == 10 or rows["value"].mean() > 4 * rows["value"].sem()


def test_a_conversations_results_do_not_depend_on_the_others():
    corpus = random_corpus(teams=2, speakers=3)
    values = np.random.default_rng(0).normal(size=len(corpus.utterances))
    name, last = list(corpus.by_conversation())[-1]
    whole = converge(corpus, values)["measures"].set_index("conversation").loc[name]
    alone = converge(last, values[-len(last.utterances) :])["measures"]
    assert alone["baseline"].tolist() == whole["baseline"].tolist()


def test_intervals_go_by_start_or_else_by_count():
    starts = [0.1, 0.4, np.nan, 0.7, 0.95]
    timed = corpus_of(*[("c", "A", start, start + 0.05, "word") for start in starts])
    assert interval_numbers(timed.utterances, 3).tolist() == [1, 2, 2, 3, 3]
    typed = corpus_of(*[("c", "A", "word")] * 6)
    assert interval_numbers(typed.utterances, 3).tolist() == [1, 1, 2, 2, 3, 3]


def test_speakers_who_differ_only_in_long_turns_do_not_converge_when_turns_shorten():
    corpus, rng = random_corpus(teams=150, utterances=80), np.random.default_rng(0)
    utterances = corpus.utterances
    lengths = 1 + rng.poisson(
        12 * (1 - relative_time(utterances)) ** 2 * rng.gamma(2, 0.5, len(utterances))
    )
    corpus = replace(corpus, utterances=utterances.assign(spoken=["a " * n for n in lengths]))
    values = (utterances["speaker"] == "A") * np.log1p(lengths) + rng.normal(size=len(lengths)) / 2

    def excess(**more):
        options = ConvergenceOptions(shuffles=20)
        rows = team_convergence(SpeakerIndex(corpus), values.to_frame("x"), options, **more)[
            "measures"
        ]
        rows = rows.query("measure == 'convergence_slope'")
        return (rows["value"] - rows["baseline"]).agg(lambda each: each.mean() / each.sem())

    assert excess() > 10 and abs(excess(by_length=True)) < 3


def test_the_variants_are_the_values_at_neighbouring_numbers_of_intervals():
    corpus = random_corpus(teams=2, utterances=60)
    values = np.random.default_rng(0).normal(size=len(corpus.utterances))
    variants = converge(corpus, values, intervals=5)["variants"].set_index("setting")["value"]
    assert list(variants.index.unique()) == ["4 intervals", "6 intervals"]
    other = converge(corpus, values, intervals=6)["measures"]["value"]
    assert list(variants["6 intervals"]) == approx(list(other), nan_ok=True)


def crowds(conversations, speakers, turns):
    rng, each = np.random.default_rng(0), speakers * turns
    rows = {
        "conversation": np.repeat(range(conversations), each).astype(str),
        "speaker": rng.integers(speakers, size=conversations * each).astype(str),
        "text": rng.integers(1000, size=conversations * each).astype(str),
    }
    return build_corpus(pd.DataFrame(rows))


def test_a_crowds_curve_takes_every_pair_and_its_chance_level_holds():
    corpus, rng = crowds(20, 30, 20), np.random.default_rng(1)
    time, level = relative_time(corpus.utterances), corpus.utterances["speaker"].astype(int) / 10
    noise = rng.normal(size=len(time))

    def excess(values):
        rows = converge(corpus, values, shuffles=40)["measures"]
        rows = rows.query("measure == 'convergence_slope'")
        return (rows["value"] - rows["baseline"]).agg(lambda each: each.mean() / each.sem())

    assert abs(excess(level + noise * (2 - time))) < 3 and excess(level * (2 - time) + noise) > 10
    tables = converge(corpus, level + noise, shuffles=20)
    scores = tables["speaker_scores"].query("conversation == '0' and interval == 1")["score"]
    gaps = [abs(a - b) for a, b in combinations(scores, 2)]
    assert len(scores) > 20 and tables["curves"]["team_difference"][0] == approx(np.mean(gaps))


def test_a_conversations_chance_level_owes_nothing_to_the_others_or_to_typography():
    corpus = random_corpus(teams=3, utterances=40)
    utterances = corpus.utterances
    values = pd.Series(np.random.default_rng(0).normal(size=len(utterances)))
    last = utterances[utterances["conversation"] == utterances["conversation"].iloc[-1]]
    alone = build_corpus(last.drop(columns="spoken").assign(text=last["text"].str.title() + "."))
    own = converge(alone, values[last.index].reset_index(drop=True))["measures"]
    among = converge(corpus, values)["measures"].merge(own["conversation"][:1])
    assert list(own["baseline"]) == approx(list(among["baseline"]))
