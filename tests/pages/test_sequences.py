from dataclasses import replace

import pytest

import entrain_core
from benchmarks.sequence_chance import tone_corpus
from pages.widgets.links import PAIRS, RECURRENCE
from tests.pages.screen import figures, rerun


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    corpus = tone_corpus(12, 50, seed=0, copying=0.6)
    corpus = replace(corpus, conversations=corpus.conversations.assign(game=["easy", "hard"] * 6))
    folder = tmp_path_factory.mktemp("tones") / "s"
    return entrain_core.analyze(corpus, folder, only="labels", condition="game")


def on_tab(app, name):
    return rerun(app, sequences_tab=name)


def test_label_tiers_need_no_sound(open_page, study):
    app = open_page("sequences", study, sequences="tones")
    assert app.markdown[0].value.startswith("More entrainment than chance")
    assert len(figures(app.button_group[1].set_value("pairs").run())) == 1
    assert len(figures(on_tab(app, PAIRS))) == 2 and not app.get("audio")
    assert "Trigram perplexity" in on_tab(app, "Whole conversations").markdown[0].value


def test_acts_open_on_which_answers_which_and_all_have_cross_recurrence(open_page, study):
    app = open_page("sequences", study)
    assert "is answered by" in app.markdown[0].value and len(figures(app)) == 1
    assert len(figures(open_page("sequences", study, sequences_tab=RECURRENCE))) == 2


def test_pairs_are_ranked_by_the_chosen_measure(open_page, study):
    app = open_page("sequences", study, sequences="tones", sequences_tab=PAIRS)
    best = on_tab(app, PAIRS).metric[4]
    assert best.value == "1.00" and best.delta.startswith("chance")
    pairs = study.table("pairs").query("feature == 'tones'")
    app.number_input[0].set_value(int(pairs["local_alignment"].count()))
    assert on_tab(app, PAIRS).metric[4].value == "0.00"
    app.number_input[0].set_value(len(pairs))
    assert on_tab(app, PAIRS).metric[4].delta == "too short for a run"
