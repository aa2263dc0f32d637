import pytest

from entrain_core.study import jobs
from entrain_core.study.pipeline import analyze
from pages.widgets.outcomes import TABS
from tests.builders import corpus_of
from tests.pages.screen import figures, rerun, start_here, tables, text_of
from tests.stats.studies import ABOVE_CHANCE, PREDICTS, simulated_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return simulated_study(tmp_path_factory.mktemp("study"), condition="game")


def on_tab(app, name):
    return rerun(app, outcomes_tab=name)


def test_it_opens_on_an_outcome_that_nobody_named(open_page, study):
    text = text_of(open_page("outcomes", study))
    assert "alignment: words” goes with lower score" in text and "absMax" not in text
    assert "Used: 23 conversations in 12 dyads. Dropped for missing values: 1." in text


@pytest.mark.parametrize("outcome", ["score", "won", "liking"])
def test_every_tab_with_predictors_and_covariates(open_page, study, outcome):
    app = open_page("outcomes", study)
    app.selectbox(key="outcome").select(outcome)
    app.multiselect(key="predictors").set_value([PREDICTS, ABOVE_CHANCE])
    app.multiselect[1].select("game")
    for name in TABS:
        assert figures(on_tab(app, name)) or tables(app)
    assert list(tables(app)[0])[1:] == ["Bag of words", "Stylebook", "No stylebook"]
    assert tables(on_tab(app, "Table"))[0].Predictor.iloc[-1] == "game = hard"


def test_too_few_teams_give_the_reason(open_page, tmp_path):
    app = open_page("outcomes", simulated_study(tmp_path, teams=3))
    for name in TABS:
        assert "Too few teams" in text_of(on_tab(app, name))


def test_keeping_an_outcome_recomputes_no_measure(open_page, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "start", start_here)
    study = simulated_study(tmp_path)
    measures = study.folder_of("lexical")
    app = open_page("outcomes", study).button(key="keep_outcome").click().run()
    assert set(study.regression.outcome) == {"score"}
    assert study.folder_of("lexical") == measures
    assert not app.button


def test_without_an_outcome_it_says_what_to_add(open_page, tmp_path):
    corpus = corpus_of(("c", "A", "the cat"), ("c", "B", "the dog"))
    study = analyze(corpus, tmp_path, only=["lexical"], jobs=1)
    assert "Add a column" in open_page("outcomes", study).info[0].value
