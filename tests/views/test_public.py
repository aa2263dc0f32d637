"""The public views, called from Python. The pages' tests cover what each draws."""

import inspect
import re
from pathlib import Path

import pandas as pd
import pytest

import entrain_core
from entrain_core import InputError, Study, lessons, views
from entrain_core.study.library import sample_study
from tests.stats.studies import ABOVE_CHANCE, simulated_study

MANUAL = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
FUNCTIONS = [getattr(each, name) for each in (views, lessons) for name in each.__all__]
FUNCTIONS.remove(views.View)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return sample_study(tmp_path_factory.mktemp("demo"))


@pytest.mark.parametrize("name", sorted({*entrain_core.__all__} - {"lessons", "views"}))
def test_a_public_name_is_in_the_manual_and_has_an_example(name):
    public = getattr(entrain_core, name)
    assert re.search(rf"`{name}[`(]", MANUAL)
    if inspect.isfunction(public):
        assert ">>> " in public.__doc__


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_function_is_in_the_manual_and_documents_its_choices(function):
    assert f"`{function.__name__}`" in MANUAL and ">>> " in function.__doc__
    choices = [p for p in inspect.signature(function).parameters.values() if p.name != "study"]
    assert all(choice.kind is choice.KEYWORD_ONLY for choice in choices)


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("against_chance", {"family": "lexicl"}),
        ("between_conditions", {"level": "nowhere"}),
        ("measure_values", {"measure": "turn_alignment", "feature": "pitch_mean"}),
        ("stylization", {"utterance": -1}),
        ("aligned_pair", {"rank": 0}),
        ("similarity", {"unit": "teams"}),
        ("style_map", {"method": "pca"}),
        ("team_curves", {"feature": "pitch"}),
        ("regression", {"predictors": ["turn_alignment"]}),
        ("regression_fit", {"focus": "jaccard"}),
    ],
)
def test_an_unknown_choice_is_refused_with_the_known_ones(demo, name, choices):
    with pytest.raises(InputError, match=r"There is no .*Choose among"):
        getattr(views, name)(demo, **choices)


def test_a_view_of_results_that_were_never_computed_says_so(tmp_path):
    with pytest.raises(InputError, match="intonation"):
        views.contour_classes(simulated_study(tmp_path))


def test_editing_a_table_changes_no_later_result(study):
    table = views.regression(study, outcome="score", predictors=[ABOVE_CHANCE]).tables["regression"]
    beta, table["beta"] = table["beta"].dropna().tolist(), 0.0
    again = views.regression(study, outcome="score", predictors=[ABOVE_CHANCE])
    assert again.tables["regression"]["beta"].dropna().tolist() == beta != [0]


def test_a_tried_word_list_changes_the_segments_and_not_the_study(demo, tmp_path):
    before = views.stylization(demo, utterance=3).tables["segments"]
    words = tmp_path / "it's.txt"
    words.write_text(" ".join(before["text"]).lower().replace(" ", "\n"), encoding="utf-8")
    tried = views.stylization(demo, utterance=3, settings={"function_words": words})
    assert len(tried.tables["segments"]) < len(before)
    assert demo.settings.intonation.function_words is None


def test_own_categories_get_a_trace_each(demo, monkeypatch):
    assert "No utterance has a style category" in views.style_categories(demo, own=True).lacks
    rows = demo.utterances.assign(style_category=pd.Series(["a", "b"] * 10, dtype="str"))
    monkeypatch.setattr(Study, "utterances", rows)
    figure = views.style_categories(demo, own=True).figures["style_categories"]
    assert [trace.name for trace in figure.data] == ["a", "b"]
