import numpy as np
import pytest

from entrain_core.corpus.build import build_corpus
from entrain_core.errors import InputError
from entrain_core.study import jobs
from entrain_core.study.copies import store_setting_file
from entrain_core.study.pipeline import analyze
from tests.builders import corpus_of, random_corpus
from tests.pages.screen import figures, rerun, start_here, text_of

QUICK = {"only": "lexical", "jobs": 1, "lexical": {"shared_expressions": "never"}}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("convergence")
    return analyze(random_corpus(speakers=3), folder, condition="game", **QUICK)


def test_it_opens_on_all_teams_against_chance_and_by_condition(study, open_page):
    app = open_page("convergence", study)
    assert "where chance gives" in text_of(app)
    assert "hard minus easy" in text_of(app)
    assert len(figures(app)) == 1


def test_one_conversation_shows_its_variables_and_an_intervals_talk(study, open_page):
    link = {"convergence_tab": "One conversation", "conversation": "t2hard", "interval": "3"}
    app = open_page("convergence", study, **link)
    own = study.measures.query("conversation == 't2hard' and feature == 'function_words_weighted'")
    assert app.dataframe[0].value["Value"].tolist() == pytest.approx(own["value"].tolist())
    assert len(figures(app)) == 3
    (link,) = (each.proto for each in app.get("page_link") if each.proto.page == "conversation")
    assert "utterance=312" in link.query_string
    assert "6 utterances" in link.label


def test_who_follows_whom_by_speaker_and_role(study, open_page):
    app = open_page("convergence", study, convergence_tab="Who follows whom")
    for table in app.dataframe:
        assert sorted(table.value["Speaker"] + table.value["Follows"]) == ["AC", "BA", "CB"]
    assert app.dataframe[1].value["Teams"].tolist() == [6, 6, 6]


@pytest.mark.parametrize(("source", "lag"), [("partner", 1), ("self", 3)])
def test_decay_is_drawn_from_the_first_lag_of_its_source(open_page, study, source, lag):
    app = open_page("convergence", study, convergence_tab="For how long", source=source)
    assert f"turn at lag {lag}, replies score" in text_of(app) and len(figures(app)) == 1


def test_another_language_is_told_what_to_add(tmp_path, open_page):
    corpus = corpus_of(("c", "A", "Wo ist die Brücke"), ("c", "B", "Hinter der Mühle"))
    app = open_page("convergence", analyze(corpus, tmp_path, **QUICK))
    assert "needs a dictionary" in text_of(app)
    assert "needs a dictionary" in text_of(rerun(app, convergence_tab="One conversation"))


def test_settings_stay_within_reach_when_a_dictionary_is_gone(tmp_path, open_page):
    study = analyze(random_corpus(teams=1, utterances=20), tmp_path, **QUICK)
    study.change_settings(lexical={"dictionary": tmp_path / "gone.dic"})
    app = open_page("convergence", study)
    rerun(app, box_convergence=True, convergence_section="lexical")
    assert "no such file" in app.error[0].value
    assert app.checkbox[0].value


def test_a_column_is_made_a_feature_in_the_settings(tmp_path, open_page, monkeypatch):
    monkeypatch.setattr(jobs, "start", start_here)
    corpus = random_corpus(teams=1, utterances=20)
    corpus = build_corpus(corpus.utterances.assign(smile=np.arange(40) % 7))
    study = analyze(corpus, tmp_path, **QUICK)
    app = open_page("convergence", study)
    rerun(app, box_convergence=True)
    next(each for each in app.multiselect if each.label == "Your features").select("smile")
    rerun(app, box_convergence=True)
    app.button(key="apply_convergence").click()
    rerun(app, box_convergence=True)
    assert study.exchanges["turn_synchrony.smile.chance"].notna().all()


def test_an_uploaded_word_file_is_kept_in_the_study_only_if_it_can_be_read(study):
    kept = store_setting_file(study, "dictionary", "../mine.txt", b"joy: glad")
    assert (kept.name, kept.is_relative_to(study.path)) == ("mine.txt", True)
    with pytest.raises(InputError, match=r"^bad\.dic, line 2"):
        store_setting_file(study, "dictionary", "bad.dic", b"%\njoy")
    assert not list(study.path.rglob("bad.dic"))
