"""Inventories of labels, from a few examples to the measures and the report."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from entrain_core.errors import InputError
from entrain_core.intonation import classifier
from entrain_core.intonation.classifier import Examples
from entrain_core.report.methods.intonation import contours as methods
from entrain_core.review.decisions import Span
from entrain_core.review.queue import Filters
from entrain_core.review.sampling import in_random_order
from entrain_core.review.verdicts import EXCLUDED
from entrain_core.study.folder import Study
from entrain_core.study.pipeline import analyze
from entrain_core.study.reviewing import open_reviewer, review_extent
from entrain_core.views import aligned_pair, inventory_labels
from entrain_core.views.review_grid import PAGE, ClassGrid
from entrain_core.views.review_session import ReviewSession
from tests.review.studies import accents, current_card, press, spoken_study, updated

# The planted shapes, grouped in a way that the classes don't know.
TONES = {"fall": "H*", "peak": "H*", "rise": "L*", "valley": "L*"}
FEATURE = "ToBI (inventory)"


@pytest.fixture
def study(tmp_path_factory):
    return spoken_study(tmp_path_factory)


@pytest.fixture
def reviewer(study):
    return open_reviewer(study, "Ada")


def planted(study):
    return study.unreviewed.contours.query("level == 'local'").reset_index(drop=True)


def teach(reviewer, count):
    truth = planted(Study(reviewer.folder)).set_index("start")["class_name"].map(TONES)
    reviewer.define("ToBI", "local", ["H*", "L*"])
    session = ReviewSession(reviewer, Filters(("local",), inventory="ToBI"))
    for _ in range(count):
        card = current_card(session)
        assert card["accepts"] is None and not any("Machine" in each for each in card["remarks"])
        press(session, "label", inventory="ToBI", label=truth[card["start"]])
    return truth


def test_a_few_labels_give_the_rest_and_reach_the_measures_and_the_report(study, reviewer):
    truth = teach(reviewer, 28)
    view = inventory_labels(study)
    assert view.tables["contours"]["label"].tolist() == truth.tolist()
    assert view.tables["counts"][["By reviewer", "By classifier"]].sum().tolist() == [
        28,
        len(truth) - 28,
    ]
    assert "accuracy is 100%" in view.sentences[1] and "kappa 1.00" in view.sentences[1]
    assert "Labels given in inventories: 28." in review_extent(study).sentence
    assert "intonation" in study.outdated

    updated(study)
    assert "reviewers gave 28 accent labels" in " ".join(methods(study))
    assert "aligned_sequences" in aligned_pair(study, feature=FEATURE, measure="jaccard").figures
    # The same labels as a tier give the same measures.
    marks = planted(study).assign(tier="tones", kind="tones", label=truth.to_numpy())
    corpus = replace(
        study.corpus, labels=marks[list(study.corpus.labels)].astype(study.corpus.labels.dtypes)
    )
    as_tier = analyze(corpus, study.path.parent / "tier", only="labels", jobs=1).measures
    ours = study.table("measures", "intonation").query("feature == @FEATURE")
    both = ours.merge(as_tier.query("feature == 'tones'"), on="measure")
    assert len(both) >= 5 and both["value_x"].equals(both["value_y"])

    reviewer.label(accents(reviewer, 0)[0], "ToBI", "L*")
    assert "intonation" in study.outdated
    reviewer.undo()
    assert "intonation" not in study.outdated


def test_only_labels_from_the_random_order_are_tested(reviewer):
    reviewer.define("ToBI", "local", ["H*", "L*"])
    order = in_random_order(reviewer.learner("ToBI").contours, reviewer.seed)
    for row in order.iloc[[*range(5), *range(6, 13), *range(60, 70)]].itertuples():
        item = reviewer.find(row.utterance, "local", Span(row.start, row.end))
        reviewer.label(item, "ToBI", TONES[row.class_name])
    assert reviewer.learner("ToBI").accuracy.n == 12


def test_a_speaker_is_never_predicted_from_their_own_labels():
    """The two speakers' labels are opposite, so all that is learned from the other is wrong."""
    features, speakers = np.tile([[0.0], [5]], (10, 1)), np.repeat([0, 1], 10)
    labels = np.tile([0, 1], 10) ^ speakers
    examples = Examples(features, labels, np.ones(20))
    predicted = classifier.cross_predict(
        examples.take(labels[:0]), examples, speakers, features, speakers
    )
    assert (predicted == 1 - labels).all()


def test_the_queue_asks_for_the_smallest_margins(reviewer):
    reviewer.define("Ours", "local")
    learner = reviewer.learner("Ours")
    drawn, *asked = learner.next_items(set()).index
    assert drawn == in_random_order(learner.contours, reviewer.seed).index[0]
    assert asked == learner.labelled["margin"].drop(drawn).nsmallest(3).index.tolist()


@pytest.mark.parametrize("level", ["local", "global"])
def test_an_inventory_that_starts_from_the_classes_learns_from_verdicts(study, reviewer, level):
    inventory = reviewer.define("Ours", level)
    first, second = (next(i for i in reviewer.look(n).items if i.level == level) for n in (0, 1))
    reviewer.judge(first, first.machine % 2 + 1)
    reviewer.judge(second, EXCLUDED)
    labelled = reviewer.learner("Ours").labelled
    assert labelled.loc[0, ["label", "source"]].tolist() == [
        inventory.labels[first.machine % 2],
        "reviewer",
    ]
    assert labelled["label"].notna().all() and second.span.start not in labelled["start"].array
    assert reviewer.learner("Ours").features.shape[1] == classifier.FEATURE_COUNT
    stored = updated(study).table("labels", "intonation")
    assert stored["label"].tolist() == labelled["label"].tolist()


def test_a_tier_supplies_labels_and_a_reviewer_overrules_it(study, tmp_path):
    rows = planted(study)
    marks = rows.assign(tier="mine", kind="other", start=rows["centre"], end=rows["centre"])
    marks = marks.assign(label=rows["class_name"].map(TONES))[:50].sort_values(
        "speaker", kind="stable"
    )
    labels = (
        marks[list(study.corpus.labels)].astype(study.corpus.labels.dtypes).reset_index(drop=True)
    )
    study = analyze(replace(study.corpus, labels=labels), tmp_path / "s", only="intonation", jobs=1)
    reviewer = open_reviewer(study, "Ada")
    assert set(reviewer.define("ToBI", "local", tier="mine").labels) == {"H*", "L*"}
    learner = reviewer.learner("ToBI")
    assert learner.labelled["label"].tolist() == rows["class_name"].map(TONES).tolist()
    assert (learner.summary()["by_tier"], learner.accuracy.n) == (50, 50)
    other = {"H*": "L*", "L*": "H*"}[learner.labelled["label"][0]]
    reviewer.label(accents(reviewer, 0)[0], "ToBI", other)
    assert reviewer.learner("ToBI").labelled["label"][0] == other


def test_a_saved_inventory_labels_another_corpus(reviewer, tmp_path_factory):
    truth = teach(reviewer, 16)
    saved = reviewer.learner("ToBI").saved().model_dump_json()
    assert not any(word in saved for word in ("planted", "moon", "Ada"))
    other = open_reviewer(spoken_study(tmp_path_factory), "Bo")
    for damaged in ("", "{}", saved.replace('"labels":["H*"', '"labels":["X"'), saved[:-9]):
        with pytest.raises(InputError, match="can't be read as an inventory"):
            other.load_inventory(damaged)
    other.load_inventory(saved)
    assert (other.learner("ToBI").labelled["label"] == truth.to_numpy()).mean() > 0.95
    assert other.learner("ToBI").summary()["by_reviewer"] == 0


def test_labels_outlast_new_classes_and_lapse_with_their_label(study, reviewer):
    reviewer.define("ToBI", "local", ["H*", "L*", "none"])
    given = reviewer.label(accents(reviewer, 0)[0], "ToBI", "none")
    study.change_settings(intonation={"local_classes": 2})
    reviewer = open_reviewer(updated(study), "Ada")
    assert reviewer.lapsed() == {}
    notes = study.table("measures", "intonation").query("feature == @FEATURE")["note"]
    assert set(notes) == {"The inventory needs examples of at least two labels."}
    reviewer.define("ToBI", "local", ["H*", "L*"])
    assert list(reviewer.lapsed()) == [given.id]
    for bad in (["H*"], ["H*", "H*"], list("abcdefghijklmnopqrstu")):
        with pytest.raises(InputError, match="2 to 20 different labels"):
            reviewer.define("Other", "local", bad)


def test_a_page_of_the_grid_is_saved_and_undone_together(reviewer):
    grid, session = ClassGrid(reviewer, "local", 0), ReviewSession(reviewer, Filters())
    state = grid.state()
    assert len(state["tiles"]) == PAGE and all("sound" in tile for tile in state["tiles"])
    verdicts = [
        state["choices"][1]["event"],
        {"do": "exclude"},
        *[state["choices"][0]["event"]] * 21,
    ]
    events = [
        tile["item"] | verdict for tile, verdict in zip(state["tiles"], verdicts, strict=False)
    ]
    events.append({"do": "show", "turn": "accept", "page": state["page"]})
    events = [event | {"id": str(n)} for n, event in enumerate(events)]
    session.handle(events)
    grid.follow(events, "")
    statuses = pd.Series([item.status for item in reviewer.touched()]).value_counts()
    assert statuses[["reclassed", "excluded", "accepted"]].tolist() == [1, 1, 21]
    assert not any(tile in state["tiles"] for tile in grid.state()["tiles"])
    grid.follow([{"turn": "undo", "page": grid.state()["page"]}], "")
    assert reviewer.decided.effective == [] and grid.state()["tiles"] == state["tiles"]
