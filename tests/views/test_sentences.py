import pandas as pd
import pytest

from entrain_core.measures.registry import MEASURES
from entrain_core.stats.comparisons import split_tests
from entrain_core.views import publication, sentences
from entrain_core.views.lags import _describe_decay
from entrain_core.views.outcomes import view_outcome
from entrain_core.views.overview import forest
from tests.stats.studies import simulated_study


def test_the_summary_counts_what_was_planted(study):
    assert sentences.summarize_tests(study.tests) == (
        "Across 12 dyads, 2 of 5 measures show more entrainment than chance and none shows less. "
        "By game, 1 measure clearly differs between “hard” and “easy”."
    )


def test_a_comparison_names_its_condition(study):
    clearest = split_tests(study.tests)[1].nsmallest(1, "p").iloc[0]
    assert sentences.describe_test(clearest).startswith("By game, more entrainment in hard than")


def test_measures_that_rest_on_fewer_teams_give_a_range(study):
    tests = study.tests.assign(n=study.tests.n.mask(study.tests.feature == "style", 7))
    assert sentences.summarize_tests(tests).startswith("Across 7 to 12 dyads, by measure, 2 of 5")


def test_identical_results_count_once(study):
    planted = study.tests.query("measure == 'convergence_slope' and feature == 'style'")
    copies = [planted.assign(measure=name) for name in ("jaccard", "cosine")]
    said = sentences.summarize_tests(pd.concat([study.tests, *copies], ignore_index=True))
    assert said.startswith(sentences.summarize_tests(study.tests))
    assert "count as one: Convergence slope, Jaccard" in said

    rows = view_outcome(study, "score").estimated
    twice = pd.concat([rows, rows.tail(1).assign(measure="cosine")], ignore_index=True)
    assert sentences.summarize_regression(twice).startswith(sentences.summarize_regression(rows))


def test_with_covariates_f_stands_beside_the_r2_that_it_tests(study):
    view = view_outcome(study, "score", covariates=["won"])
    row = view.estimated.iloc[0]
    added, f = f"{row.r2_added:.2f}", f"{row.f:.2f}"
    assert f"Beyond them: R² added = {added}; F(1, 19) = {f}." in sentences.describe_fit(row)
    printed = publication.printed_regression(view.estimated, each_alone=True).iloc[0]
    assert (printed["R² added"], printed["F (df)"]) == (added, f"{f} (1, 19)")
    assert "R² added to covariates" in list(publication.printed_stepwise(view.stepwise).Statistic)


def test_too_few_teams_are_said_to_be_too_few(tmp_path):
    tests = simulated_study(tmp_path, teams=4).tests
    assert "With 4 dyads, no test can reach significance" in sentences.summarize_tests(tests)
    assert sentences.verdict(tests.iloc[0]) == "Too few dyads to tell"


def test_a_distance_below_chance_is_more_entrainment(study, monkeypatch):
    test = study.tests.iloc[:1]
    assert sentences.verdict(test.iloc[0]) == "More entrainment than chance"
    right = forest(test).data[0]
    entry = MEASURES[test.measure[0]]
    monkeypatch.setitem(MEASURES, entry.name, type(entry)(**vars(entry) | {"direction": -1}))
    assert sentences.verdict(test.iloc[0]) == "Less entrainment than chance"
    left = forest(test).data[0]
    assert right.x[0] == -left.x[0] == pytest.approx(test.effect_size[0])
    assert left.error_x.array == right.error_x.arrayminus


def test_the_levels_of_a_condition_share_one_scale(study):
    overall, by_level = study.tests.iloc[:1], study.table("tests_by_condition")
    easy, _, hard, *_ = forest(overall, by_level).data
    effects = by_level.merge(overall[["measure", "feature"]]).effect
    assert [*easy.x, *hard.x] == pytest.approx(list(effects / overall.sd[0]))


@pytest.mark.parametrize(
    ("p", "shown"), [(0.0496, ".049"), (0.05, ".050"), (0.0004, "< .001"), (1, "1.000")]
)
def test_p_values_keep_their_side_of_the_level(p, shown):
    assert sentences.p_value(p) == shown


def test_comparisons_that_cannot_reach_significance_are_not_called_alike(study):
    pairs = split_tests(study.tests)[1].head(3).assign(p_adjusted=0.9)
    assert sentences.comparisons_in_words(pairs.assign(smallest_p=[0.3, 0.3, float("nan")])) == [
        "By game, all 3 comparisons have too few teams to tell."
    ]
    assert sentences.comparisons_in_words(pairs.assign(smallest_p=[0.01, 0.3, 0.3])) == [
        "By game, a clear difference shows in none of 1 pair of levels. "
        "Too few teams to tell: 2 more."
    ]


def test_a_result_that_only_the_adjustment_removes_says_so(study):
    lost = {"p": 0.01, "p_adjusted": 0.0502}
    assert sentences.verdict(study.tests.assign(**lost).iloc[0]) == "Not clear after adjustment"
    effect = view_outcome(study, "score").estimated.assign(**lost).iloc[0]
    assert "no clear link with score after adjustment" in sentences.describe_effect(effect)


def test_a_slope_below_chance_is_not_called_less_entrainment(study):
    row = study.tests.query("measure == 'convergence_slope' and feature == 'style'").head(1)
    said = sentences.describe_test(row.assign(effect=-row["effect"]).iloc[0])
    assert said.startswith("Less convergence than chance") and "started alike" in said


def test_a_users_measure_is_not_taken_for_convergence_by_its_name(study):
    row = study.tests.head(1).assign(measure="convergence_of_topics", effect=-1.0).iloc[0]
    assert sentences.verdict(row) == "Less entrainment than chance"


@pytest.mark.parametrize(
    ("lows", "extent"),
    [([0.1], "at lag 1."), ([0.1, -0.1], "at lag 1, and not at the next.")],
)
def test_decay_says_nothing_of_a_lag_that_was_not_measured(lows, extent):
    means = pd.DataFrame({"lag": [1, 3][: len(lows)], "excess_ci_low": lows})
    means = means.assign(value=0.5, baseline=0.3, surrogate=0.2, n=40)
    assert _describe_decay(means, "")[-1] == f"The score is clearly above nearby turns {extent}"
