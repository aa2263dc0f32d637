"""Outdated results stay on every page, below a notice and one button."""

import shutil

import pytest

from entrain_core import Study, analyze
from entrain_core.study import jobs
from tests.builders import random_corpus
from tests.conftest import ROOT
from tests.pages.screen import start_here

PAGES = "overview corpus conversation intonation sequences style convergence outcomes review"


@pytest.fixture(scope="module")
def analyzed(tmp_path_factory):
    corpus, folder = random_corpus(teams=2, utterances=20), tmp_path_factory.mktemp("analyzed")
    return analyze(corpus, folder, only=["labels", "lexical"], jobs=1)


@pytest.fixture
def study(analyzed, tmp_path):
    return Study(shutil.copytree(analyzed.path, tmp_path / "study"))


@pytest.mark.parametrize("page", PAGES.split())
def test_a_study_of_the_released_format_opens_with_a_notice(open_page, tmp_path, page):
    study = Study(shutil.copytree(ROOT / "tests" / "fixtures" / "format-1", tmp_path / "study"))
    app = open_page(page, study)
    assert not app.error and any("another version" in each.value for each in app.warning)
    assert app.button(key="start_analysis").label == "Update the results"


def test_one_click_updates(open_page, study, monkeypatch):
    monkeypatch.setattr(jobs, "start", start_here)
    study.change_settings(convergence={"intervals": 4})
    app = open_page("convergence", study)
    assert "a setting changed" in app.warning[0].value
    assert not app.button(key="start_analysis").click().run().warning
    assert study.outdated == {} and study.curves["interval"].max() == 4


def test_tests_that_leave_out_an_outdated_family_say_so(open_page, study):
    analyze(study.path, study.path, only=["labels"], lexical={"top_words": 5}, jobs=1)
    assert "Words" in open_page("overview", study).warning[0].value


@pytest.mark.parametrize(("is_sure", "left"), [(False, 4), (True, 3)])
def test_erasing_a_conversation_needs_the_tick(open_page, study, is_sure, left):
    app = open_page("corpus", study)
    app.session_state["view"] = "Remove"
    next(each for each in app.run().multiselect if "erase" in each.label).select("t0easy")
    app.checkbox[0].set_value(is_sure)
    app.session_state["view"] = "Remove"
    next(each for each in app.button if each.label == "Erase").click().run()
    assert len(study.corpus.conversations) == left
