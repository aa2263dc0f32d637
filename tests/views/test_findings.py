import pandas as pd
import pytest

from entrain_core import analyze, views
from entrain_core.report.document import without_instructions
from entrain_core.study.folder import Study
from entrain_core.views.sentences import describe_test
from tests.builders import random_corpus
from tests.stats.studies import WORDING, simulated_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return simulated_study(tmp_path_factory.mktemp("study"), condition="game", outcomes="score")


def test_the_summary_has_only_the_primary_measures(study):
    assert views.summary(study).sentences == [
        "Partners entrain beyond chance in wording.",
        "By game, there is no clear difference in wording.",
        "Higher “Turn-to-turn alignment: words” goes with lower score. Held constant: chance "
        "level, words, game.",
    ]


def test_outcomes_without_a_link_share_a_sentence(study, monkeypatch):
    linked = study.regression
    unlinked = linked.assign(p=0.5, p_adjusted=0.5)
    rows = [unlinked.assign(outcome="liking"), linked, unlinked.assign(outcome="trust")]
    rows += [linked.assign(outcome="speed"), unlinked.assign(outcome="fun", covariates="age")]
    monkeypatch.setattr(Study, "regression", pd.concat(rows, ignore_index=True))
    assert [said.split(". Held")[0] for said in views.summary(study).sentences[2:]] == [
        "No primary measure is clearly linked with liking or trust (tested: wording)",
        "Higher “Turn-to-turn alignment: words” goes with lower score",
        "Higher “Turn-to-turn alignment: words” goes with lower speed",
        "No primary measure is clearly linked with fun (tested: wording)",
    ]


def test_a_result_that_fails_a_recheck_is_not_headlined(study, monkeypatch):
    for name in ("tests", "regression"):
        monkeypatch.setattr(Study, name, getattr(study, name).assign(recheck="fails on ranks"))
    said = " ".join(views.summary(study).sentences)
    assert "entrain beyond" not in said and "goes with" not in said
    assert said.count("fails a recheck") == 2
    assert "not robust" in views.finding(study).sentences[0]


def as_primary(study, monkeypatch, *changes):
    """The headline, if the primary tests were the planted one with each of these changes."""
    rows = pd.concat([study.tests.iloc[:1].assign(**each) for each in changes], ignore_index=True)
    monkeypatch.setattr(Study, "tests", rows)
    return views.summary(study).sentences[0]


def test_converging_less_than_chance_is_not_headlined_as_being_less_alike(study, monkeypatch):
    slope = {"measure": "convergence_slope", "feature": "pitch_mean", "effect": -1.0}
    assert as_primary(study, monkeypatch, slope) == (
        "Partners converge less than chance in “Convergence slope: mean pitch”."
    )


def test_two_primary_measures_of_one_question_go_by_their_names(study, monkeypatch):
    clear = {"measure": "local_alignment", "feature": "local_contour"}
    unclear = clear | {"feature": "global_contour", "p": 0.5, "p_adjusted": 0.5}
    assert as_primary(study, monkeypatch, clear, unclear) == (
        "Partners entrain beyond chance in “Local alignment: accent contours”. "
        "There is no clear entrainment in “Local alignment: phrase contours”."
    )


def test_a_caption_claims_rechecks_only_for_points_that_had_them(study):
    def caption(view):
        return view.captions[next(iter(view.figures))]

    assert set(study.table("tests_by_condition")["recheck"]) == {""}
    for view in (views.against_chance(study), views.condition_findings(study)):
        assert "Filled points pass adjustment, and are not rechecked." in caption(view)
    for view in (views.between_conditions(study), views.outcome_findings(study)):
        assert "Filled points pass adjustment and rechecks." in caption(view)
    model = views.regression(study, predictors=[WORDING])
    assert "A covariate is filled if its unadjusted p is below .05." in caption(model)


def test_with_one_therapist_the_summary_says_whom_it_holds_for(tmp_path):
    said = random_corpus(teams=4, utterances=20).utterances
    said["conversation"] = "visit " + pd.Series(said["conversation"].factorize()[0]).astype(str)
    said["speaker"] = ("Client of " + said["conversation"]).mask(said["speaker"] == "A", "Dr Lee")
    quick = {"lexical": {"shared_expressions": "never"}, "convergence": {"shuffles": 20}}
    study = analyze(said.drop(columns="spoken"), tmp_path, only=["lexical"], jobs=1, **quick)
    assert "other partners of this one speaker" in views.summary(study).notes[0]
    assert study.tests["n"].iloc[0] == 8
    assert "host" in views.finding(study).sentences[1]


def test_a_condition_that_goes_with_the_therapist_is_said_to(tmp_path):
    said = random_corpus(teams=4, utterances=20).utterances.drop(columns="spoken")
    visit = pd.Series(said["conversation"].factorize()[0])
    said["conversation"], said["method"] = "visit " + visit.astype(str), (visit < 4).astype(str)
    therapist = (visit < 4).map({True: "Dr Lee", False: "Dr Kim"})
    said["speaker"] = ("Client of " + said["conversation"]).mask(said["speaker"] == "A", therapist)
    study = analyze(said, tmp_path, only=["timing"], jobs=1, conditions=["method"])
    assert "one level of method" in views.summary(study).notes[1]


def test_a_null_finding_says_what_could_have_been_missed(study):
    view = views.condition_findings(study)
    test = view.tables["tests"].iloc[0]
    assert f"80% power for {test.detectable:.3g}" in view.sentences[0]
    assert "per dyad and" in describe_test(study.tests.iloc[0])


def test_a_negative_coordination_above_chance_is_explained(study, monkeypatch):
    key = "coordination:function_words"
    row = study.tests.iloc[:1].assign(measure="coordination", feature="function_words", value=-0.1)
    monkeypatch.setattr(Study, "tests", row)
    monkeypatch.setattr("entrain_core.views.findings._values", lambda *_: pd.DataFrame())
    assert "negative, and yet above chance" in views.finding(study, measure=key).sentences[0]


def test_the_rows_behind_a_test_and_a_regression_give_their_effects(study):
    tables = views.measure_values(study, measure="turn_alignment").tables
    means = tables["rows"].query("tested == 'conditions'").groupby("game")["excess"].mean()
    assert means["hard"] - means["easy"] == pytest.approx(tables["tests"]["effect"].iloc[1])
    rows = views.regression_fit(study).tables["rows"]
    raw = study.regression.set_index("predictor")["raw_beta"][WORDING]
    assert rows["score"].corr(rows[WORDING]) == pytest.approx(raw) and "game = hard" in rows


@pytest.mark.parametrize(
    ("note", "kept"),
    [
        ("It moves. Use the slope, or compare conditions.", "It moves."),
        ("Too few. For so few utterances, set fewer intervals in 0.5 s. So.", "Too few. So."),
        ("Slow on this text: to compute it, set X to always, under Words.", "Slow on this text."),
        ("Unknown. Train one on this corpus: on the Style page, or with `x`.", "Unknown."),
        (
            "Style: read minus told. Held: set size.",
            "Style: read minus told. Held: set size.",
        ),
        (
            "Training used a set of names. Users read it.",
            "Training used a set of names. Users read it.",
        ),
    ],
)
def test_a_report_keeps_reasons_and_drops_instructions(note, kept):
    assert without_instructions(note) == kept
