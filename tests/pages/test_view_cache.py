import pytest

from entrain_core.study.folder import Study
from entrain_core.views.base import cached
from tests.builders import corpus_of


@pytest.fixture
def study(tmp_path):
    made = Study.create(tmp_path)
    made.save_corpus(corpus_of(("c", "A", "so we go"), ("c", "B", "yes")))
    return made


def test_a_view_is_made_again_only_when_the_study_or_the_choices_change(study):
    calls = []

    def seed(study, choice):
        calls.append(choice)
        return study.settings.seed

    before = study.settings.seed
    assert [cached(seed, study, choice) for choice in "aab"] == [before] * 3
    study.change_settings(seed=before + 1)
    assert cached(seed, study, "a") == before + 1
    assert calls == ["a", "b", "a"]


def test_a_view_made_during_a_change_is_not_kept(study):
    before, changes = study.settings.seed, [study.settings.seed + 1]

    def seed(study):
        if changes:
            study.change_settings(seed=changes.pop())
        return study.settings.seed

    assert cached(seed, study) == before + 1
    study.change_settings(seed=before)
    assert cached(seed, study) == before
