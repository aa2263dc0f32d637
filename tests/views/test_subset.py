"""Figures and means over teams hold the design's subset alone, as the tests beside them do."""

from dataclasses import replace

import pytest

from entrain_core import analyze, views
from tests.builders import random_corpus

EASY = {f"t{team}easy" for team in range(3)}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    corpus = random_corpus(teams=3, utterances=30)
    corpus = replace(corpus, speakers=corpus.speakers.assign(role=corpus.speakers["speaker"]))
    folder, only = tmp_path_factory.mktemp("subset"), ["labels", "lexical"]
    return analyze(corpus, folder, only=only, jobs=1, where={"game": ["easy"]})


def test_curves_boxes_and_lags_leave_out_other_conversations(study):
    for view, table in (
        (views.team_curves(study), "curves"),
        (views.similarity(study), "values"),
        (views.similarity(study, unit="pairs"), "values"),
        (views.decay(study), "lags"),
    ):
        assert set(view.tables[table]["conversation"]) == EASY
        assert "Only the subset game = easy is shown." in "".join(view.captions.values())


def test_means_by_role_are_those_of_the_subset(study):
    rows = study.followers.query("game == 'easy' and feature == 'unigrams' and speaker == 'A'")
    expected = rows.query("measure == 'turn_alignment'")["value"].mean()
    view = views.followers(study, measure="turn_alignment", feature="unigrams")
    assert view.tables["followers_by_role"]["value"][0] == pytest.approx(expected)

    rows = study.table("recurrence_lags").query("feature == 'unigrams' and conversation in @EASY")
    means = views.cross_recurrence(study, feature="unigrams").tables["means"]
    assert means.query("lag == 10")["n"].sum() == rows.query("lag == 10")["n"].sum() > 0
