import numpy as np
import pandas as pd
import pytest

from entrain_core import InputError, Study, load_model
from entrain_core.cli import main
from entrain_core.corpus.build import build_corpus
from entrain_core.measures.style import SEEN, UNKNOWN_LANGUAGE
from entrain_core.options import silent
from entrain_core.study.pipeline import update
from entrain_core.study.training import train_in_study, trained_models, unfinished
from entrain_core.style import config, record, scoring
from entrain_core.style.config import StyleOptions, TrainingOptions, preset
from entrain_core.style.contexts import spoken_utterances
from entrain_core.style.examples import example_utterances
from entrain_core.style.record import contains_conversation, fingerprints
from entrain_core.style.scoring import judge
from entrain_core.style.training import cross_fitting, fitting, trainer
from entrain_core.style.training.fitting import make_examples
from entrain_core.style.training.sampling import paper_sampler
from entrain_core.style.vocabulary import Vocabulary
from tests.builders import CONTENT_WORDS

WORDS = [first + second for first in "бвгджзкл" for second in "аеиоуы"]
ENGLISH = sorted(set(example_utterances()["text"].str.findall("[a-z]{5,}").sum()))
DEFAULT = preset("default")
SMALL = {"width": 16, "encoder_width": 16, "aggregation_width": 8, "stylebook_size": 4}


def echoing(teams=6, utterances=60, words=WORDS):
    """A made-up language in which each utterance starts with the last word of the one before."""
    rng = np.random.default_rng(0)
    chains = rng.choice(words, (teams, utterances + 1))
    return build_corpus(
        pd.DataFrame(
            {"conversation": f"c{team}", "speaker": "AB"[n % 2], "text": " ".join(chain[n : n + 2])}
            for team, chain in enumerate(chains)
            for n in range(utterances)
        )
    )


@pytest.fixture(autouse=True)
def small_presets(monkeypatch):
    monkeypatch.setattr(fitting, "_STYLEBOOK_STEPS", 3)
    small = preset("default", **SMALL, learning_rate=0.02, epochs=0.4)
    monkeypatch.setitem(config.PRESETS, "default", small)
    monkeypatch.setitem(config.PRESETS, "paper", preset("paper", **SMALL, epochs=1))


def test_training_finds_a_planted_echo(tmp_path):
    trained = cross_fitting.train_single(echoing(), tmp_path, preset("default", epochs=4))
    assert trained.part == "test"
    assert trained.recall["recall"][0] > 50
    echo, other = load_model(tmp_path).score([["ба ве", "ве ги"]] * 2, ["ги до", "жу лы"])
    assert echo > 0.5 > other


def test_a_resumed_training_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setitem(trainer._CHECKPOINT_SECONDS, "default", 0)
    corpus, chosen = echoing(), preset("default", epochs=1)
    cross_fitting.train_single(corpus, tmp_path / "whole", chosen)

    def cancel(message, fraction, **details):
        if fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cross_fitting.train_single(corpus, tmp_path / "broken", chosen, progress=cancel)
    with pytest.raises(InputError, match="not a model"):
        load_model(tmp_path / "broken")
    seen = []
    cross_fitting.train_single(
        corpus, tmp_path / "broken", chosen, progress=lambda _, part, **more: seen.append(part)
    )
    assert min(seen[1:]) > 0.5
    weights = [(tmp_path / name / record.WEIGHTS).read_bytes() for name in ("whole", "broken")]
    assert weights[0] == weights[1]


@pytest.mark.parametrize("name", ["default", "paper"])
def test_a_single_team_trains_with_nothing_held_out(tmp_path, name):
    trained = cross_fitting.train_single(echoing(1), tmp_path, preset(name))
    assert "Too little could be held out" in str(trained)
    assert 0 < load_model(tmp_path).score([["ба ве"]], ["ве ги"])[0] < 1


def test_the_time_limit_ends_training(tmp_path):
    trained = cross_fitting.train_single(
        echoing(), tmp_path, preset("default", epochs=1e4), minutes=1e-6
    )
    assert trained.record.history[-1].step == 1


def test_the_papers_batches_hold_each_true_pair_and_one_false():
    talk, paper = spoken_utterances(echoing(2)), preset("paper")
    examples = make_examples(talk, Vocabulary.learn(talk["spoken"], paper), paper)
    sampler = paper_sampler(examples, paper)
    labels = np.concatenate([sampler.batch_at(step).labels for step in range(sampler.steps)])
    assert (labels.sum(), len(labels)) == (118, 236)


@pytest.mark.parametrize("options", [["--no-stylebook"], ["--preset", "paper", "--partner-only"]])
def test_the_command_saves_a_model_that_scores(tmp_path, capsys, options):
    source, out = tmp_path / "talk.csv", tmp_path / "model"
    echoing().utterances[["conversation", "speaker", "text"]].to_csv(source, index=False)
    assert main(["train", str(source), "--out", str(out), *options]) == 0
    assert "R@5" in capsys.readouterr().out
    model = load_model(out)
    assert model.config.stylebook == model.config.partner_only == ("paper" in options)
    assert 0 < model.score([["ба ве"]], ["ве ги"])[0] < 1


def test_other_files_and_tiny_corpora_are_refused(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="left as it is"):
        cross_fitting.train_single(echoing(), tmp_path, preset("default"))
    with pytest.raises(InputError, match="Only 4 utterances"):
        cross_fitting.train_single(echoing(1, 5), tmp_path / "new", preset("default"))
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.txt"]


def test_an_unknown_language_is_scored_after_cross_fitting(tmp_path):
    study = Study.create(tmp_path / "study")
    study.save_corpus(echoing(4, 40))
    update(study, only=["style"])
    assert study.utterances["style_score"].isna().all()
    assert set(study.measures["note"]) == {UNKNOWN_LANGUAGE}

    train_in_study(study, folds=2, twin=True)
    assert study.utterances["style_score"].count() == 4 * 39
    assert set(study.measures["feature"]) == {"style", "style_masked", "style_no_stylebook"}
    assert study.measures.query("measure == 'response_match'")["baseline"].notna().all()
    folds = record.fold_folders(study.path / "models" / study.settings.style.trained)
    model, twin = (record.ModelRecord.read(path) for path in (folds[0], folds[0] / record.TWIN))
    assert model.history[-1].step == twin.history[-1].step
    prints = fingerprints(spoken_utterances(study.corpus))
    for row in study.table("coverage", "style").itertuples():
        stored = record.read_fingerprints(folds[row.fold])
        assert not any(contains_conversation(prints[row.conversation], each) for each in stored)


def test_a_model_that_saw_a_conversation_gives_it_no_chance_level(tmp_path):
    study = Study.create(tmp_path / "study")
    study.save_corpus(echoing(3, 40))
    cross_fitting.train_single(study.corpus, tmp_path / "model", preset("default", stylebook=False))
    study.change_settings(style={"model": tmp_path / "model"})
    update(study, only=["style"])
    slopes = study.measures.query("measure == 'convergence_slope' and feature == 'style'")
    assert slopes["value"].notna().all()
    assert slopes[slopes["baseline"].isna()]["note"].tolist() == [SEEN]
    assert study.curves["chance"].isna().sum() == 2 * 10  # As it is, and masked.
    assert study.table("recall", "style")["teams"].tolist() == [2] * 3


def test_a_twin_is_checked_on_as_many_contexts_as_its_model(tmp_path, monkeypatch):
    asked = []

    def recording(network, sampler, validation, seconds):
        asked.append(len(validation.candidates))
        return trainer.Trainer(network, sampler, validation, seconds)

    monkeypatch.setattr(fitting, "Trainer", recording)
    options = TrainingOptions(folds=2, minutes=0.01, twin=True)
    cross_fitting.cross_fit(echoing(4, 20), tmp_path, preset("paper"), options, silent)
    assert asked == [10] * 4


@pytest.mark.parametrize("words", [WORDS, CONTENT_WORDS.split()], ids=["no rival", "a rival"])
def test_a_model_at_chance_is_kept_but_does_not_take_over(tmp_path, words):
    study, reported = Study.create(tmp_path / "study"), {}
    study.save_corpus(echoing(4, 40, words))
    hasty = {"preset": "paper", "folds": 2}
    train_in_study(study, progress=lambda *_, **details: reported.update(details), **hasty)
    assert study.settings.style.trained is None
    assert trained_models(study) == [reported["verdict"]["name"]]
    assert reported["verdict"]["outcome"] == "chance"


@pytest.mark.parametrize(("rival", "outcome"), [(0.4, "adopted"), (0.6, "worse")])
def test_only_a_clearly_worse_model_is_turned_down(monkeypatch, rival, outcome):
    shares = iter([0.35, rival])  # Of 200 each, so the difference has a standard error of 0.05.
    monkeypatch.setattr(
        scoring, "hits", lambda _: 1.0 * (np.arange(200) < 200 * next(shares))[:, None]
    )
    talk = spoken_utterances(echoing(2, 10, CONTENT_WORDS.split()))
    assert judge(record.BUNDLED, record.BUNDLED, talk, StyleOptions(), 0).outcome == outcome


def test_a_model_that_saw_all_the_talk_is_no_rival(tmp_path):
    corpus = echoing(1, 200, ENGLISH)
    cross_fitting.train_single(corpus, tmp_path, preset("default", epochs=0.1))
    verdict = judge(record.BUNDLED, tmp_path, spoken_utterances(corpus), StyleOptions(), 0)
    assert (verdict.outcome, verdict.recall_in_use) == ("adopted", None)


def test_a_cancelled_training_keeps_its_options_and_a_refused_one_does_not(tmp_path):
    study, chosen = Study.create(tmp_path / "study"), {"folds": 2, "minutes": 7}
    study.save_corpus(echoing(4, 20))

    def cancel(*_, **details):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_in_study(study, progress=cancel, **chosen)
    assert unfinished(study) == TrainingOptions(**chosen)
    study.save_corpus(echoing(1))
    with pytest.raises(InputError, match="only one team"):
        train_in_study(study)
    assert unfinished(study) is None


def test_english_starts_from_the_bundled_model_and_keeps_its_embeddings(tmp_path, bundled):
    corpus = echoing(4, 30, CONTENT_WORDS.split())
    brief = DEFAULT.model_copy(update={"epochs": 0.5})
    trained = cross_fitting.train_single(corpus, tmp_path, brief)
    first = trained.record.history[0]
    assert (trained.record.config.pretrained, first.step) == (True, 0)
    np.testing.assert_array_equal(load_model(tmp_path).embed(["is it"]), bundled.embed(["is it"]))
    inherited, own = (record.read_fingerprints(each)[0] for each in (record.BUNDLED, tmp_path))
    assert np.isin(inherited, own).all() and len(own) > len(inherited)


def test_another_language_or_talk_that_the_bundled_model_saw_starts_from_scratch(monkeypatch):
    english, other = (spoken_utterances(echoing(words=w)) for w in (CONTENT_WORDS.split(), WORDS))
    assert fitting.starting_config(DEFAULT, english).pretrained
    assert not fitting.starting_config(DEFAULT, other).pretrained
    seen = np.sort(fingerprints(english)["c0"])
    monkeypatch.setattr(record, "read_fingerprints", lambda _: (seen, seen[:0]))
    assert not fitting.starting_config(DEFAULT, english).pretrained


@pytest.mark.parametrize("pretrained", [True, False])
def test_a_model_does_not_list_a_word_that_only_one_team_uses(tmp_path, pretrained):
    table = echoing(5, 30, CONTENT_WORDS.split()).utterances[["conversation", "speaker", "text"]]
    names = dict(
        zip(table["conversation"].unique(), ["xaq", "xeq", "xiq", "xoq", "xuq"], strict=True)
    )
    table["text"] += " the zorblax " + table["conversation"].map(names)
    config = DEFAULT.model_copy(update={"epochs": 0.05, "pretrained": pretrained})
    trained = cross_fitting.train_single(build_corpus(table), tmp_path, config)
    assert trained.record.config.pretrained == pretrained
    stored = "".join(file.read_text("utf-8") for file in tmp_path.glob("*.json"))
    assert "zorblax" in stored and not any(name in stored for name in names.values())
