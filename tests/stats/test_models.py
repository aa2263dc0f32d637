"""Designs of several conditions, of speakers, and of people who come back."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import designs
from entrain_core.stats.comparisons import role_tests, surrogate_tests
from entrain_core.stats.comparisons import tests_table as table_of_tests
from entrain_core.stats.design import DesignData
from entrain_core.stats.options import Design, StatisticsOptions
from entrain_core.stats.outcomes import regression_table
from entrain_core.stats.predictors import outcome_data
from entrain_core.stats.rechecks import LOWERED
from entrain_core.stats.variables import Results

OPTIONS = StatisticsOptions()
KEY = "turn_alignment:unigrams"
ABOUT = {"family": "lexical", "measure": "turn_alignment", "feature": "unigrams", "note": ""}


def pairs_of(corpus):
    seats = corpus.speakers.merge(corpus.conversations)
    others = seats[["conversation", "speaker"]].rename(columns={"speaker": "follows"})
    return seats.merge(others).query("speaker != follows").reset_index(drop=True)


def results_of(corpus, values, baseline=0.0, variants=()):
    pairs = pairs_of(corpus)[["conversation", "speaker", "follows"]]
    pairs = pairs.assign(value=values + baseline, baseline=baseline, n=9)

    def means(rows):
        return rows.groupby("conversation")[["value", "baseline", "n"]].mean().reset_index()

    tables = {"measures": means(pairs), "followers": pairs}
    for other in variants:
        tables["variants"] = means(pairs.assign(value=other)).assign(setting="other")
    tables = {name: table.assign(**ABOUT) for name, table in tables.items()}
    return Results.of(tables, corpus.conversations["conversation"])


def under(corpus, values, variants=(), **design):
    results = results_of(corpus, values, variants=variants)
    tests = table_of_tests(results, DesignData(corpus, Design(**design)), OPTIONS)
    return tests.set_index(["contrast", "kind"]).sort_index(kind="stable")


def regressed(corpus, results, outcome, **design):
    data = DesignData(corpus, Design(**design))
    rows = outcome_data(results, data, outcome)
    return regression_table(rows, data.design, OPTIONS).set_index("source")


def with_columns(corpus, speakers=None, **columns):
    return replace(
        corpus,
        conversations=corpus.conversations.assign(**columns),
        speakers=corpus.speakers.assign(**speakers or {}),
    )


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


@pytest.fixture(scope="module")
def factorial():
    """14 dyads in three phases, 8 in one arm and 6 in the other; the last lacks a phase."""
    corpus = designs.separate(14, (3,) * 13 + (2,))
    corpus = with_columns(corpus, arm=np.repeat([*"xz"], [24, 17]), phase=([*"abc"] * 14)[:-1])
    pairs = pairs_of(corpus)
    planted = (pairs.role == "r1") * (1 + 2 * (pairs.arm == "z")) + pairs.phase.map(ord) / 2
    return corpus, (planted + noise(82) + np.repeat(noise(14, 1), 6)[:82]).to_numpy()


def test_main_effects_interactions_and_omnibus_tests_are_those_of_rs_clubsandwich(factorial):
    # Wald_test(lm(y ~ (role + arm + phase)^2), test="HTZ") with contr.sum and CR2, version 0.5.8.
    tests = under(*factorial, conditions=["role", "arm", "phase"])
    rows = tests[tests.index.isin(["difference", "omnibus", "interaction"], level="kind")]
    found = rows.droplevel("kind")[["f", "df", "p"]].T.to_dict("list")
    expected = {
        "role": [97.5288, 10.5552, 1.16584e-06],
        "arm": [6.74954, 10.4468, 0.0257314],
        "phase": [10.335, 9.38771, 0.00424373],
        "role:arm": [8.22217, 10.5552, 0.0159086],
        "role:phase": [6.14421, 11.811, 0.0148235],
        "arm:phase": [0.656037, 9.38771, 0.541149],
    }
    assert found.keys() == expected.keys()
    for contrast, numbers in expected.items():
        assert found[contrast] == pytest.approx(numbers, rel=1e-5), contrast


def test_planted_effects_are_recovered_at_their_size(factorial):
    tests = under(*factorial, conditions=["role", "arm", "phase"])
    for term, size in {
        ("role", "difference"): 2,
        ("role:arm", "interaction"): 2,
        ("phase", "trend"): 0.5,
    }.items():
        row = tests.loc[[term]].iloc[0]
        assert 0 < row.ci_low < size < row.ci_high, term
        assert (row.unit, row.recheck) == ("pair", "holds")
    assert tests.loc[[("role", "difference")]].covariates.item() == "arm, phase"


def test_one_condition_of_speakers_keeps_the_exact_test():
    corpus = designs.separate(8, 1)
    row = under(corpus, np.tile([0.0, 1], 8) + np.repeat(noise(8), 2), conditions="role").iloc[1]
    assert (row.effect, row.p, row.method) == (pytest.approx(1), 2 / 256, "exact permutation")


def test_a_partners_role_is_compared_with_the_other_roles():
    corpus = designs.meeting([[f"{team}{seat}" for seat in "abc"] for team in range(10)])
    corpus = with_columns(corpus, {"role": ["chair", "guest", "clerk"] * 10})
    toward_chair = pairs_of(corpus).follows == "s0"
    tests = under(corpus, 3 * toward_chair + noise(60), conditions="partner_role")
    rest = tests.loc[[("partner_role", "rest")]].set_index("level")
    assert rest.ci_low["chair"] < 3 < rest.ci_high["chair"]
    assert tests.loc[[("partner_role", "omnibus")]].p.item() < 0.001


def test_a_covariate_takes_away_what_it_explains():
    age = noise(40) + np.tile([0, 2], 20)
    corpus = with_columns(designs.separate(40, 1), arm=[*"xz"] * 20, age=age)
    values = np.repeat(age, 2) + noise(80, 1) / 3
    assert under(corpus, values, conditions="arm").p.iloc[0] < 0.001
    assert under(corpus, values, conditions="arm", covariates="age").p.iloc[0] > 0.1


@pytest.mark.parametrize(
    ("other", "contrast", "reason"),
    [
        ([*"uv"] * 6, "arm", "can't be told apart"),
        ([*"uuuuuuvuvuvu"], "arm:other", "at least two in every combination"),
        (["u"] * 12, "other", "Too few teams"),
    ],
)
def test_a_design_that_cannot_be_estimated_says_why(other, contrast, reason):
    corpus = with_columns(designs.separate(12, 1), arm=[*"xz"] * 6, other=other)
    row = under(corpus, noise(24), conditions=["arm", "other"]).loc[contrast].iloc[0]
    assert np.isnan(row.p) and reason in row.note


def test_a_subset_of_speakers_is_tested_on_their_own_adaptation():
    values = np.tile([5.0, 0], 10) + noise(20) / 10
    assert under(designs.separate(10, 1), values, where={"role": "r1"}).effect.item() < 0.1


def test_people_who_come_back_widen_the_error_and_leave_many_degrees_of_freedom():
    corpus = designs.round_robin(40, 200)
    pairs = pairs_of(corpus)
    values = 2 * noise(40)[pd.factorize(pairs.person)[0]] + noise(400, 1)
    row = under(corpus, values).iloc[0]
    naive = 1.96 * pd.Series(values).groupby(pairs.conversation).mean().sem()
    assert (row.method, row.n) == ("dyadic-robust", 200)
    assert 20 < row.df < 40 and row.ci_high - row.effect > 2 * naive


@pytest.mark.parametrize("layout", [(designs.separate, 12, 2), (designs.round_robin, 65, 225)])
def test_designs_with_no_effect_reject_about_one_in_twenty(layout):
    rates = designs.rejection_rates(layout[0](*layout[1:]), 50)
    assert 2.5 < rates.mean() < 8


def test_names_order_and_seed_move_no_test():
    corpus, values = with_columns(designs.separate(30, 1), arm=[*"xz"] * 15), noise(60) + 0.2
    order = np.random.default_rng(0).permutation(30)
    moved = with_columns(corpus, arm=corpus.conversations.arm.array[order])
    first = under(corpus, values, conditions="arm")
    second = under(moved, values.reshape(30, 2)[order].ravel(), conditions="arm")
    assert set(first.method) == {"permutation"}
    pd.testing.assert_frame_equal(first, second)


def test_a_finding_that_vanishes_at_a_neighbouring_setting_fails_its_recheck():
    corpus, values = designs.separate(20, 1), noise(40) + 2
    assert under(corpus, values, [values + noise(40, 1) / 9]).recheck.item() == "holds"
    assert under(corpus, values, [noise(40, 1)]).recheck.item() == "fails at neighbouring settings"


def syntax_beside_word_pairs(syntax, word_pairs):
    """Results whose measures have these means for the two roles."""
    corpus = designs.separate(12, 1)
    pairs = pairs_of(corpus)[["conversation", "speaker", "follows"]]
    followers = pd.concat(
        pairs.assign(feature=name, value=np.tile(means, 12) + noise(24) / 4)
        for name, means in (("pos_bigrams", syntax), ("bigrams", word_pairs))
    ).assign(family="lexical", measure="turn_alignment", baseline=0.0, n=9, note="")
    tables = {
        "followers": followers,
        "measures": followers.drop_duplicates(["conversation", "feature"]),
    }
    return Results.of(tables, corpus.conversations["conversation"]), DesignData(corpus, Design())


@pytest.mark.parametrize(("syntax", "recheck"), [(-1, LOWERED), (1, "holds")])
def test_syntax_below_chance_is_no_finding(syntax, recheck):
    row = table_of_tests(*syntax_beside_word_pairs([syntax] * 2, [1, 1]), OPTIONS).iloc[0]
    assert (row.feature, row.recheck) == ("pos_bigrams", recheck) and row.p_adjusted < 0.05


@pytest.mark.parametrize(("word_pairs", "recheck"), [([2, 1], LOWERED), ([1, 2], "holds")])
def test_a_difference_in_syntax_that_word_pairs_could_explain_is_no_finding(word_pairs, recheck):
    rows = role_tests(*syntax_beside_word_pairs([1, 2], word_pairs), OPTIONS)
    assert rows.query("kind == 'difference'").recheck.tolist() == [recheck]


def test_a_result_says_how_many_conversations_it_leaves_out():
    values = np.r_[noise(16), np.full(8, np.nan)]
    row = under(designs.separate(12, 1), values).iloc[0]
    assert row.note == "This leaves out 4 of 12 conversations."


def test_d_is_given_per_team_and_per_conversation():
    # Each of 6 teams has conversations at its mean - 3 and + 3.
    means = np.arange(1.0, 7)
    each = np.repeat(means, 2) + np.tile([-3, 3], 6)
    row = under(designs.separate(6, 2), np.repeat(each, 2)).iloc[0]
    assert row.effect_size == pytest.approx(3.5 / means.std(ddof=1))
    assert row.effect_size_conversation == pytest.approx(3.5 / each.std(ddof=1))


def test_the_detectable_effect_is_found_four_times_in_five():
    from statsmodels.stats.power import TTestPower

    row = under(designs.separate(250, 1), noise(500)).iloc[0]
    assert TTestPower().power(row.detectable / row.sd, 250, 0.05) == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize("cause", ["chance", "words", "condition", "host"])
def test_a_link_that_is_only_a_confound_is_raw_and_no_finding(cause):
    level = np.tile([0.0, 3], 40) if cause in ("condition", "host") else noise(80)
    corpus = designs.hosted(2, 80) if cause == "host" else designs.separate(80, 1)
    corpus = with_columns(corpus, y=level + noise(80, 1) / 2, arm=[*"xz"] * 40)
    if cause == "words":
        spoken = ["a " * int(30 * np.exp(each / 2)) for each in np.repeat(level, 2)]
        corpus = replace(corpus, utterances=corpus.utterances.assign(spoken=spoken))
    shared = np.repeat(level, 2)
    results = results_of(
        corpus, noise(160, 2) + shared * (cause != "chance"), shared * (cause == "chance")
    )
    row = regressed(corpus, results, "y", conditions=["arm"] * (cause == "condition")).iloc[0]
    assert row.raw_p < 0.001 and row.p > 0.05


def test_own_and_partners_adaptation_are_told_apart():
    values = noise(120)
    partners = values.reshape(-1, 2)[:, ::-1].ravel()
    corpus = with_columns(designs.separate(60, 1), {"y": partners + noise(120, 1)})
    rows = regressed(corpus, results_of(corpus, values), "y")
    assert rows.status.to_dict() == {
        "conversation": "exploratory",
        "own": "primary",
        "partner": "primary",
    }
    assert rows.beta["partner"] == pytest.approx(0.7, abs=0.15) and rows.p["own"] > 0.05
    assert regressed(corpus, results_of(corpus, values), "y", where={"role": "r0"}).n["own"] == 60


def test_a_sign_that_a_few_large_values_make_fails_on_ranks():
    x = np.r_[noise(185), np.full(15, -2.5)]
    corpus = with_columns(designs.separate(200, 1), y=np.r_[x[:185] + noise(185, 1), [60.0] * 15])
    row = regressed(corpus, results_of(corpus, np.repeat(x, 2)), "y").iloc[0]
    assert row.beta < 0 and row.p_adjusted < 0.05 and row.recheck.startswith("fails on ranks")


def test_a_link_that_is_left_by_a_noisy_chance_level_is_not_significant():
    level = np.repeat(2 * noise(300), 2)
    corpus = with_columns(designs.separate(300, 1), y=level[::2] + noise(300, 1))
    value, chance = level + noise(600, 2), level + noise(600, 3)
    row = regressed(corpus, results_of(corpus, value - chance, chance), "y").iloc[0]
    assert row.p < 0.001 and row.p_adjusted == row.p_beyond_chance > 0.05


def test_a_real_link_stays_significant_beside_a_noisy_chance_level():
    level, excess = np.repeat(2 * noise(300), 2), np.repeat(noise(300, 4), 2)
    corpus = with_columns(designs.separate(300, 1), y=(level + excess)[::2] + noise(300, 1))
    value, chance = level + excess + noise(600, 2), level + noise(600, 3)
    row = regressed(corpus, results_of(corpus, value - chance, chance), "y").iloc[0]
    assert row.p < row.p_beyond_chance == row.p_adjusted < 0.001 and row.recheck == "holds"


def against_surrogates(values, surrogate, **design):
    """The row of ``surrogate_tests`` for 10 dyads, whose chance level from nearby turns is 0."""
    corpus = designs.separate(10, 1)
    pairs = pairs_of(corpus)[["conversation", "speaker", "follows"]]
    pairs = pairs.assign(value=values, baseline=0.0, surrogate=surrogate, n=9)
    means = pairs.groupby("conversation", as_index=False).mean(numeric_only=True)
    tables = {"measures": means.assign(**ABOUT), "followers": pairs.assign(**ABOUT)}
    results = Results.of(tables, corpus.conversations["conversation"])
    return surrogate_tests(results, DesignData(corpus, Design(**design)), OPTIONS).iloc[0]


def test_a_conversation_whose_two_chance_levels_are_equal_counts_against_surrogates():
    row = against_surrogates(np.repeat([0, 0.6], 10), np.repeat([0, 0.2], 10))
    assert (row.n, row.effect, row.baseline) == pytest.approx((10, 0.2, 0.1))


def test_a_subset_of_speakers_is_tested_against_their_own_surrogates():
    row = against_surrogates(np.tile([5.0, 1], 10), np.tile([3.0, 1], 10), where={"role": "r1"})
    assert (row.effect, row.baseline) == (0, 1)


def test_outdated_results_of_a_conversation_that_is_gone_pass_to_no_other():
    pairs = pairs_of(designs.separate(3, 1))[["conversation", "speaker", "follows"]]
    pairs = pairs.assign(value=[1, 1, 2, 2, 9, 9], baseline=0.0, **ABOUT)
    results = Results.of({"measures": pairs[::2], "followers": pairs}, pd.Series(["c0", "c1"]))
    assert results.scores.value[KEY].tolist() == [1, 2]
    assert results.directed.value[KEY].tolist() == [1, 1, 2, 2]


def test_a_team_counts_once_in_an_effect_that_has_no_test():
    ring = [[f"name{n}", f"name{(n + 1) % 12}"] for n in range(12)]
    values = np.repeat([0, 0, 0, 0, 3, 6, *[np.nan] * 9], 2)
    row = under(designs.meeting(ring[:1] * 3 + ring), values).iloc[0]
    assert np.isnan(row.p) and (row.n, row.effect, row.value) == (3, 3, 3)


def test_a_regression_holds_constant_a_condition_of_numbers_and_a_word():
    dose = ["control", "1", "2", "3"] * 10
    corpus = with_columns(designs.separate(40, 1), dose=dose, y=noise(40))
    row = regressed(corpus, results_of(corpus, noise(80, 1)), "y", conditions="dose").iloc[0]
    assert row.n == 40 and row.f_df2 == 40 - 5 and "dose" in row.covariates


def test_a_name_given_twice_counts_once():
    corpus, values = with_columns(designs.separate(12, 1), arm=[*"xz"] * 6), noise(24)
    twice = under(corpus, values, conditions=["arm", "arm"], primary=[KEY, KEY])
    pd.testing.assert_frame_equal(twice, under(corpus, values, conditions="arm"))


def test_hosts_are_held_constant_beside_a_condition_that_goes_with_them():
    host, client = np.arange(80) % 4, np.arange(80) // 4
    is_video = np.where(host % 2, client < 16, client < 4)  # Mostly with hosts 1 and 3.
    medium = np.where(is_video, "video", "phone")
    corpus = with_columns(designs.hosted(4, 80), clinic=np.where(host < 2, "a", "b"), medium=medium)
    values = np.repeat(np.array([0, 3, 1, 4])[host] + noise(80) / 100, 2)
    tests = under(corpus, values, conditions=["clinic", "medium"])["effect"].abs()
    assert tests["medium", "difference"].item() == pytest.approx(0, abs=0.02)
    assert tests["clinic", "difference"].item() == pytest.approx(1, abs=0.02)
    data = DesignData(corpus, Design(conditions=["clinic", "medium"]))
    assert data.conditions_of_hosts == ["clinic"]
