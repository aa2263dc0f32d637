import json

import pytest

from entrain_core.study import jobs
from entrain_core.study.pipeline import analyze
from pages.widgets.overview import TABS
from tests.builders import corpus_of, random_corpus
from tests.pages.screen import figures, rerun, start_here, tables
from tests.stats.studies import simulated_study


def every_tab(app):
    for name in TABS:
        yield rerun(app, overview_tab=name)


def test_it_opens_on_the_answer_and_a_row_for_every_measure_that_is_tested(open_page, tmp_path):
    app = open_page("overview", simulated_study(tmp_path, condition="game"))
    assert app.markdown[0].value.startswith("Partners entrain beyond chance in wording")
    assert [each.value for each in app.subheader][1:] == ["By game"]
    app.session_state["overview_tab"] = "Against chance"
    app.run()
    layout = json.loads(figures(app)[0])["layout"]
    assert len(layout["yaxis"]["ticktext"]) == 2 + 5
    assert layout["yaxis2"]["ticktext"][1] == "<b>More entrainment than chance</b>"


@pytest.mark.parametrize(
    ("teams", "games"), [(1, ["a"]), (3, ["<b>a</b>", "*b*"]), (7, [*"abcd"]), (2, [None])]
)
def test_every_tab_shows_something_for_any_design(open_page, tmp_path, teams, games):
    app = open_page("overview", simulated_study(tmp_path, teams, games, condition="game"))
    for _ in every_tab(app):
        assert figures(app) or tables(app) or app.info
        assert not any("<b>a" in chart for chart in figures(app))


def test_the_pooled_test_stands_beside_the_teams(open_page, tmp_path):
    study = analyze(random_corpus(), tmp_path, only=["labels"], condition="game", jobs=1)
    app = open_page("overview", study)
    list(every_tab(app))
    row = tables(app)[0].iloc[0]
    assert row["Pooled p"] != "–" and "p by team" in row
    assert any("hard minus easy" in caption.value for caption in app.caption)
    assert int(row["Pairs"]) > 100


def test_choosing_a_condition_recomputes_only_what_was_there(open_page, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "start", start_here)
    study = analyze(random_corpus(), tmp_path, only=["labels"], jobs=1)
    app = open_page("overview", study)
    for click in (
        lambda: app,
        lambda: app.multiselect[0].select("game"),
        lambda: app.button(key="apply_design").click(),
    ):
        app.session_state["box_design"] = True
        click().run()
    assert set(study.tests.contrast) == {"chance", "game"}
    assert study.families == ["labels"]


def test_a_monologue_says_what_is_lacking(open_page, tmp_path):
    study = analyze(corpus_of(("c", "A", "hello there")), tmp_path, only=[])
    assert "at least two" in open_page("overview", study).info[0].value
