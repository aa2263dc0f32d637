"""A first analysis from the page shows findings as they come."""

import pandas as pd
import pytest

import entrain_core
from entrain_core import views
from entrain_core.errors import OutdatedWarning
from entrain_core.study import progress, results
from entrain_core.study.pipeline import update_for_page
from tests.builders import random_corpus

KEYS = ["conversation", "measure", "feature"]


@pytest.fixture(scope="module")
def corpus():
    return random_corpus(teams=8, utterances=30)


def stopped_at(family, corpus, path, monkeypatch):
    real = results._tables

    def stopping(study, part, *more):
        if part == family:
            raise KeyboardInterrupt
        return real(study, part, *more)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(results, "_tables", stopping)
        entrain_core.analyze(corpus, path, only=["lexical", "timing"], preliminary=True)
    return entrain_core.Study(path)


def test_the_first_findings_are_marked_and_have_their_final_values(corpus, tmp_path, monkeypatch):
    study = stopped_at("lexical", corpus, tmp_path / "page", monkeypatch)
    assert study.awaited == ["lexical", "timing"] and study.families == []
    with pytest.warns(OutdatedWarning, match="Preliminary results"):
        view, first = views.finding(study), study.tests
    assert view.sentences and first["outdated"].all()
    assert all(each.layout.annotations[-1].text == "Preliminary" for each in view.figures.values())
    assert set(first["measure"]) == {"turn_alignment", "coordination"}

    update_for_page(study, new_families=False)
    assert study.awaited == [] and study.outdated == {}
    assert set(study.index.results) == {"lexical", "timing", "statistics"}
    whole = entrain_core.analyze(corpus, tmp_path / "whole", only=["lexical", "timing"])
    pd.testing.assert_frame_equal(study.tests, whole.tests)
    pd.testing.assert_frame_equal(study.measures, whole.measures)
    both = first.merge(whole.tests, on=["measure", "feature", "contrast"])
    assert len(both) == len(first) and list(both["p_x"]) == pytest.approx(list(both["p_y"]))


def test_each_family_is_tested_as_it_ends(corpus, tmp_path, monkeypatch):
    study = stopped_at("timing", corpus, tmp_path, monkeypatch)
    assert study.awaited == ["timing"] and list(study.outdated) == ["statistics"]
    assert not study.measures.duplicated(KEYS).any()
    assert "pos_bigrams" in set(study.as_analyzed("statistics").tests["feature"])


def test_the_step_with_the_longest_to_go_is_named_with_its_time(monkeypatch):
    seen, now = [], [0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    tracker = progress.AnalysisProgress(["a", "b"], lambda *report: seen.append(report))
    slow, quick = tracker.of("a"), tracker.of("b")
    slow("Tagging", 0), quick("Scoring", 0)
    now[0] = 10
    slow("Tagging", 0.2), quick("Scoring", 0.8)
    assert seen[-1] == ("Tagging, about 40 s left", pytest.approx(0.45))
