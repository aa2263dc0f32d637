import shutil
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest

from entrain_core import Study, analyze, train_in_study, update
from entrain_core.study import jobs
from entrain_core.study.style_tables import project_sample
from entrain_core.style.scoring import Verdict
from entrain_core.views import style_maps as views
from tests.builders import corpus_of, random_corpus
from tests.pages.screen import figures, rerun


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    corpus = random_corpus(teams=2, utterances=20)
    corpus.utterances["style_category"] = corpus.utterances["dialogue_act"]
    return analyze(corpus, tmp_path_factory.mktemp("style"), only=["style"], condition="game")


def on_tab(app, name):
    return rerun(app, style_tab=name)


def sentence(app):
    found = next(each.value for each in app.markdown if "nearest neighbours" in each.value)
    return found.replace("\\", "")


def test_the_map_says_how_well_each_colouring_separates(open_page, study):
    app = open_page("style", study)
    colour = app.radio("style_colour")
    assert colour.options == ["Dialogue act", "Speaker", "Condition", "Your categories", "Length"]
    assert "share its dialogue act" in sentence(app)
    assert "Chance gives 49%" in sentence(colour.set_value("Condition").run())
    assert figures(app.radio("style_colour").set_value("Length").run())


def test_typed_text_finds_itself_first(open_page, study):
    text = study.corpus.utterances["text"][7]
    app = open_page("style", study).text_input("style_search").set_value(text).run()
    assert app.dataframe[0].value[["Text", "Cosine"]].iloc[0].tolist() == [text, 1]


def test_a_slow_projection_is_offered_and_then_kept(open_page, study):
    app = open_page("style", study).radio("style_method").set_value("tsne_3d").run()
    assert app.button("start_projection").label == "Compute t-SNE in 3D"
    project_sample(study, method="tsne_3d")
    assert "scatter3d" in figures(app.run())[0]


def test_categories_are_ours_or_the_users(open_page, study):
    app = open_page("style", study, style_tab="Categories")
    assert "n = 130" in sentence(app)
    app.radio("style_labels").set_value("Your categories")
    assert "n = 80" in sentence(on_tab(app, "Categories"))


def test_an_entry_lists_its_heaviest_users_first(open_page, study):
    weights = open_page("style", study, style_tab="Stylebook").dataframe[0].value["Attention (%)"]
    assert len(weights) == 10
    assert weights.is_monotonic_decreasing


def test_speakers_have_profiles_over_named_entries(open_page, study):
    app = open_page("style", study, style_tab="Stylebook")
    assert any("profiles correlate at r" in each.value for each in app.markdown)
    assert "heatmap" in figures(app)[0]
    entry = app.selectbox("style_entry")
    assert entry.options[0].count("“") == 3
    entry.select_index(255)  # It is not in the profile, so it has no curves.
    assert len(figures(on_tab(app, "Stylebook"))) == 1


def test_a_typed_reply_is_scored_as_it_is_and_masked(open_page, study):
    app = open_page("style", study, style_tab="Try a reply")
    assert [metric.label for metric in app.metric] == ["g", "g with content words masked"]
    before = app.metric[0].value
    app.text_input("style_response_The same phrase").set_value("My sister flies to Lisbon.")
    assert on_tab(app, "Try a reply").metric[0].value < before


def test_table_one_gets_the_twin_on_request(open_page, tmp_path, monkeypatch):
    study = analyze(random_corpus(teams=1, utterances=10), tmp_path, only=["style"])
    monkeypatch.setattr(jobs, "start_update", lambda study: update(study, only="style"))
    app = open_page("style", study, style_tab="Model and training")
    assert app.dataframe[0].value["Model"].tolist() == ["With the stylebook", "Chance"]
    app.button("add_twin").click()
    table = on_tab(app, "Model and training").dataframe[0].value
    assert table["Model"].tolist() == ["With the stylebook", "Without the stylebook", "Chance"]


def test_an_unknown_script_opens_on_the_offer_to_train(open_page, tmp_path):
    corpus = corpus_of(*[("x", "A", "где мост"), ("x", "B", "у реки")] * 3)
    app = open_page("style", analyze(corpus, tmp_path, only=["style"]))
    assert "doesn't know the language" in app.warning[0].value
    assert app.button("start_training").label == "Train"


@pytest.mark.parametrize(
    ("state", "verdict", "words"),
    [
        ("cancelled", None, "was cancelled"),
        ("failed", None, "failed"),
        ("done", ("worse", 22.2, 30.4), "in 22% of cases, against 30%"),
        ("done", ("chance", 11, None), "not clearly above chance"),
        ("done", ("adopted", 41, None), "took over"),
    ],
)
def test_every_ending_of_a_training_is_stated(open_page, study, monkeypatch, state, verdict, words):
    details = {"verdict": asdict(Verdict(*verdict)) | {"name": "default-1"}} if verdict else {}
    ended = jobs.Status(state=state, started=0, details=details)
    monkeypatch.setattr(jobs, "status", lambda _, name: ended if name == "training" else None)
    app = open_page("style", study, style_tab="Model and training")
    (said,) = [each.value.replace("\\", "") for each in [*app.warning, *app.success]]
    assert words in said and said.endswith("The model in use is the bundled model.")


def test_a_new_session_offers_to_resume_with_the_same_options(open_page, study):
    def cancel(*_, **details):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_in_study(study, progress=cancel, folds=2, minutes=7, from_scratch=True)
    app = open_page("style", study, style_tab="Model and training")
    assert app.button("start_training").label == "Resume training"
    assert [each.value for each in app.number_input] == [7, 2]


def test_a_shared_point_has_its_number_and_commonest_label(tmp_path):
    acts = ["reply", "ready", "ready", "ready"]
    others = ["is it", "no it is not", "well then", "and you", "so we do", "oh", "what"]
    said = pd.DataFrame(
        {
            "speaker": [*"AB" * 5, "A"],
            "text": ["Right.", "right", "right", "right", *others],
            "dialogue_act": acts + ["other"] * 7,
        }
    )
    study = analyze(said, tmp_path, only=["style"])
    view = views.style_map(study, colour_by="Dialogue act")
    drawn = {trace.name: trace for trace in view.figures["style_tsne_2d"].data}
    assert list(drawn) == ["other", "ready"]
    assert "4 utterances; 3 with this text; 3 of them ready" in drawn["ready"].text[0]
    picked = drawn["ready"].customdata
    listed = views.picked_utterances(study, view.tables["points"], picked, "Dialogue act")
    assert listed["Dialogue act"].tolist() == acts


@pytest.mark.filterwarnings("ignore::entrain_core.errors.OutdatedWarning")
def test_every_tab_opens_on_results_of_format_1(open_page, tmp_path):
    released = Path(__file__).parents[1] / "fixtures" / "format-1"
    app = open_page("style", Study(shutil.copytree(released, tmp_path / "study")))
    assert figures(app)
    assert "need results of this version" in on_tab(app, "Stylebook").info[-1].value
    assert [metric.label for metric in on_tab(app, "Try a reply").metric] in ([], ["g"])
    assert on_tab(app, "Model and training").button("start_training")
