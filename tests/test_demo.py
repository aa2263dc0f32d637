"""The synthetic samples: their stored results are the present code's, and are what was planted.

If a test of the stored results fails, run `python -m scripts.make_sample_studies`.
"""

from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest

from entrain_core import analyze
from entrain_core.study.library import sample_study
from entrain_core.views import sentences
from scripts.demo.melody import Tune, choose_tune
from scripts.demo.teams import make_teams
from scripts.make_demo import SEED
from scripts.make_sample_studies import analyzed

ASSETS = Path(__file__).parent.parent / "assets"
SIMILARITIES = ["jaccard", "cosine", "overlap", "levenshtein", "local_alignment"]
MEASURE = ["measure", "feature"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return sample_study(tmp_path_factory.mktemp("demo"), "demo")


@pytest.fixture(scope="module")
def teams(tmp_path_factory):
    return sample_study(tmp_path_factory.mktemp("teams"), "teams")


def assert_same(stored, fresh, keys, columns):
    """Another processor rounds the model's scores differently, which can move a few extremes."""
    stored, fresh = (table.reset_index(drop=True) for table in (stored, fresh))
    pd.testing.assert_frame_equal(stored[keys], fresh[keys])
    same = np.isclose(stored[columns], fresh[columns], 0.02, 0.005, equal_nan=True)
    shares = pd.DataFrame(same, columns=columns).groupby([fresh[key] for key in MEASURE]).mean()
    assert shares[(shares <= 0.8).any(axis=1)].index.tolist() == []


def test_the_stored_results_are_of_the_shipped_files(demo, teams):
    assert demo.outdated == teams.outdated == {}


@pytest.mark.slow
def test_the_demos_stored_results_are_what_its_files_give(demo, tmp_path):
    """The demo has every family. Chance, classes and tests all depend on the whole corpus."""
    fresh = analyzed("demo", tmp_path)
    assert fresh.families == demo.families
    assert_same(demo.measures, fresh.measures, ["conversation", *MEASURE], ["value", "baseline"])
    primary = (study.tests.query("status == 'primary'") for study in (demo, fresh))
    assert_same(*primary, [*MEASURE, "contrast"], ["effect", "ci_low", "ci_high", "p_adjusted"])
    assert list(fresh.regression) == list(demo.regression)


def test_the_teams_stored_values_follow_from_a_team_of_three_and_one_of_four(teams, tmp_path):
    utterances = pd.read_csv(ASSETS / "teams" / "utterances.csv")
    two = utterances.query("conversation in ['team01', 'team02']")
    fresh = analyze(two, tmp_path, only=["lexical", "timing"]).measures
    # The corpus decides which words are frequent, and whether it is too large for expressions.
    fresh = fresh.query("measure not in ['high_frequency_words', 'shared_expressions']")
    keys = ["conversation", *MEASURE]
    assert_same(fresh[keys].merge(teams.measures, "left"), fresh, keys, ["value"])


def with_strength(study, sample, measure, feature):
    rows = study.measures.query("measure == @measure and feature == @feature")
    return rows.merge(pd.read_csv(ASSETS / "planted" / f"{sample}.csv"), on="conversation")


def beyond_chance(study, table, query, by):
    rows = study.table(table, "lexical").query(f"measure == 'turn_alignment' and {query}")
    return rows.eval("excess = value - baseline").groupby(by)["excess"].mean()


def planted_and_found(study, level, column):
    """Planted labels beside class names, in the chunks where every segment got a contour."""
    planted = pd.read_csv(ASSETS / "planted" / "demo-chunks.csv.gz").set_index(
        ["conversation", "speaker", "start"]
    )[column]
    contours = study.table("contours", "intonation").query("level == @level")
    utterances = study.utterances
    pairs = []
    for utterance, names in contours.groupby("utterance")["class_name"]:
        labels = planted[tuple(utterances.loc[utterance, planted.index.names])].split()
        if len(labels) == len(names):
            pairs += zip(labels, names, strict=True)
    return pd.DataFrame(pairs, columns=["planted", "found"])


def test_the_classes_are_the_planted_slopes_and_shapes(demo):
    slopes = planted_and_found(demo, "global", "slopes")
    slopes["planted"] = slopes["planted"].replace({"falling": "fall", "rising": "rise"})
    shapes = planted_and_found(demo, "local", "shapes")

    assert set(slopes["found"]) == {"fall", "level", "rise"}
    assert set(shapes["found"]) == {"fall", "rise", "peak", "valley"}
    assert len(slopes) > 2500 and len(shapes) > 5000
    assert (slopes["planted"] == slopes["found"]).mean() > 0.8
    assert (shapes["planted"] == shapes["found"]).mean() > 0.75


def test_planted_entrainment_beats_chance_and_is_higher_in_the_cooperative_game(demo):
    tests = demo.tests.set_index(["contrast", "measure", "feature"]).sort_index()
    for measure in [*SIMILARITIES, "contour_similarity"]:
        for feature in ("global_contour", "local_contour"):
            row = tests.loc["chance", measure, feature]
            assert row["effect"] > 0 and row["p_adjusted"] < 0.05, (measure, feature)

    for measure, feature in [
        ("local_alignment", "global_contour"),
        ("local_alignment", "local_contour"),
        ("levenshtein", "local_contour"),
        ("contour_similarity", "local_contour"),
        ("shared_expressions", "expression_repetition"),
        ("turn_alignment", "unigrams"),
        ("turn_alignment", "pos_bigrams"),
        ("coordination", "function_words"),
        ("convergence_slope", "style"),
        ("turn_synchrony", "pitch_mean"),
        ("turn_synchrony", "intensity_mean"),
        ("tama", "pitch_mean"),
    ]:
        rows = with_strength(demo, "demo", measure, feature)
        excess = rows["value"] - rows["baseline"]
        cooperative = rows["conversation"].str.endswith("cooperative")
        assert excess[cooperative].mean() > excess[~cooperative].mean(), (measure, feature)
        assert tests.loc["condition", measure, feature]["p"] < 0.05, (measure, feature)
        assert excess.corr(rows["strength"]) > 0.5, (measure, feature)


@pytest.mark.parametrize("feature", ["style", "function_words_unweighted"])
def test_partners_converge_with_the_planted_strength(demo, feature):
    rows = with_strength(demo, "demo", "convergence_slope", feature)
    assert rows["value"].corr(rows["strength"]) > 0.6
    assert (rows["value"] - rows["baseline"]).corr(rows["strength"]) > 0.5


def test_the_demos_findings_are_the_planted_effects_and_no_others(demo):
    def findings(tests, contrast):
        rows = tests[(tests["contrast"] == contrast) & (tests["p_adjusted"] < 0.05)]
        assert (rows["effect"] > 0).all()
        return set(rows["feature"]), set(rows["level"].dropna()) - {""}

    lexical = {"unigrams", "pos_bigrams", "function_words"}
    planted, primary = (
        lexical | {"pitch_mean", "local_contour"},
        demo.tests.query("status == 'primary'"),
    )
    assert findings(primary, "chance") == (planted, set())
    assert findings(primary, "condition") == (planted, {"cooperative"})
    directed, follower = findings(demo.table("tests_by_role"), "role")
    assert {"unigrams", "pos_bigrams"} <= directed <= lexical and follower == {"matcher"}


def test_the_demos_wording_decays_over_the_partners_last_two_turns(demo):
    words = "feature == 'unigrams' and source == 'partner'"
    lags = beyond_chance(demo, "speaker_lags", words, "lag")
    assert lags[1] > 1.5 * lags[3] and lags[3] > 2 * abs(lags[5])


def test_a_failed_recheck_is_said_once(demo):
    tests = demo.tests.query("measure == 'convergence_slope' and feature == 'style'")
    worded = sentences.tests_in_words(tests.assign(recheck="fails on ranks"))
    assert [sentence.count("fails on ranks") for sentence in worded] == [1, 1]


def test_contour_alignment_predicts_the_outcomes(demo):
    rows = demo.regression.query("predictor == 'local_alignment:local_contour'")
    assert set(rows["outcome"]) == {"task_score", "rapport", "liking"}
    # The condition sets the strength, so most of the link goes when it is held constant.
    assert (rows["raw_ci_low"] > 0).all() and (rows["p"] > rows["raw_p"]).all()


@pytest.mark.parametrize("feature", ["style", "function_words_weighted"])
def test_team_convergence_follows_the_planted_strength_and_predicts_the_surveys(teams, feature):
    rows = with_strength(teams, "teams", "convergence_slope", feature)
    assert rows["value"].corr(rows["strength"]) > (0.6 if feature == "style" else 0.8)

    predictor = f"convergence_slope:{feature}"
    fits = teams.regression[teams.regression["predictor"] == predictor].set_index("outcome")
    assert fits.loc["team_processes", "ci_low"] > 0
    assert (fits.loc[["process_conflict", "task_conflict"], "ci_high"] < 0).all()
    assert fits.loc["relationship_conflict", "p"] > 0.05


def test_the_teams_direction_decay_and_syntax_are_recovered(teams):
    directions = beyond_chance(teams, "followers", "feature == 'unigrams'", ["speaker", "follows"])
    assert directions["C", "A"] > 3 * directions.drop(("C", "A")).max()
    medic = "feature == 'unigrams' and speaker == 'C' and source == 'partner'"
    lags = beyond_chance(teams, "speaker_lags", medic, "lag")
    assert lags[1] > 1.5 * lags[5] > 3 * lags[9]
    syntax = teams.tests.query("measure == 'turn_alignment' and feature == 'pos_bigrams'")
    assert syntax.query("contrast == 'chance'")["ci_low"].item() > 0


def test_the_script_remakes_the_team_sample(tmp_path):
    make_teams(tmp_path, SEED)
    made = list(tmp_path.rglob("*.csv"))
    assert len(made) == 4
    for path in made:
        shipped = ASSETS / path.relative_to(tmp_path)
        assert path.read_text(encoding="utf-8") == shipped.read_text(encoding="utf-8")


def test_a_copied_tune_is_repeated_to_fit():
    model = Tune(["rising"], [["peak", "fall", "rise"]], generation=0)
    assert choose_tune("answer", [1, 4], model, Random(0)) == Tune(
        ["rising", "rising"], [["peak"], ["fall", "rise", "peak", "fall"]], generation=1
    )


@pytest.mark.parametrize(("sample", "count"), [("demo", 24), ("teams", 48)])
def test_every_conversation_is_marked_synthetic(sample, count):
    assert list(pd.read_csv(ASSETS / sample / "conversations.csv")["synthetic"]) == ["yes"] * count


def test_the_samples_and_their_results_take_under_fifteen_megabytes():
    files = [path for path in ASSETS.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 15_000_000
