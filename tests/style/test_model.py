import shutil
from pathlib import Path

import numpy as np
import pytest

from entrain_core import InputError, load_model, read_corpus
from entrain_core.style import record
from entrain_core.style.config import preset
from entrain_core.style.contexts import context_rows, spoken_utterances
from entrain_core.style.evaluation import CandidateSets, hits
from entrain_core.style.examples import CASES, example_utterances
from entrain_core.style.model import (
    StyleModel,
    build_network,
    compute_embeddings,
    matching_attention,
)
from entrain_core.style.record import ModelRecord

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1" / "models" / "tiny"
CONTEXT = ["Shall we take the yellow lantern?", "I think the lantern is too heavy."]
ECHO, OTHER = "Yes, the yellow lantern is heavy.", "My sister flies to Lisbon on Tuesday."


def test_an_echo_scores_above_even_odds_and_a_stray_remark_below(bundled):
    echo, other = bundled.score([CONTEXT] * 2, [ECHO, OTHER])
    assert 1 >= echo > 0.5 > other >= 0


def test_a_score_does_not_depend_on_the_rest_of_the_call(bundled, monkeypatch):
    monkeypatch.setattr("entrain_core.style.model._TOKENS_PER_BATCH", 60)
    texts = example_utterances()["text"].tolist()[::5]
    contexts = [texts[max(i - 10, 0) : i] for i in range(len(texts))]
    alone = [bundled.score([c], [r])[0] for c, r in zip(contexts, texts, strict=True)]
    np.testing.assert_allclose(bundled.score(contexts, texts), alone, atol=1e-5)


def test_a_context_keeps_its_last_forty_tokens(bundled):
    last = " ".join(["we go on and on"] * 8)
    early = [[last], ["the lantern", last], [f"the yellow lantern {last}"]]
    late = [last, "the lantern"]
    *same, changed = bundled.score([*early, late], [ECHO] * 4)
    np.testing.assert_allclose(same, same[0], atol=1e-5)
    assert changed > same[0] + 0.05


def test_empty_and_huge_texts_get_a_probability(bundled):
    scores = bundled.score(
        [[], [""], CONTEXT, ["so " * 30_000]], ["Yes.", "", "?!", "no " * 30_000]
    )
    assert ((scores >= 0) & (scores <= 1)).all()
    assert bundled.score([], []).shape == (0,)


@pytest.mark.parametrize("kind", ["bundled", "format 1", "paper"])
def test_the_transcriber_does_not_move_a_score_or_an_embedding(bundled, kind):
    model = load_model(FORMAT_1) if kind == "format 1" else bundled
    if kind == "paper":
        config = preset("paper", width=8, encoder_width=8, aggregation_width=4, stylebook_size=4)
        own = ModelRecord(config=config, parameters=0)
        model = StyleModel(build_network(config, bundled.vocabulary), bundled.vocabulary, own)
    ways = [
        ("um it's the moon lane", "mm-hmm a mill"),
        ('"Erm, -- It’s the Moon-Lane."', "Mhm. A mill."),
        ("UM, IT 'S THE MOON LANE...", "MM HMM, A MILL,"),
    ]
    scores = model.score([[context] for context, _ in ways], [reply for _, reply in ways])
    np.testing.assert_allclose(scores, scores[0], atol=1e-6, equal_nan=False)
    embeddings = model.embed([context for context, _ in ways])
    np.testing.assert_allclose(embeddings, embeddings[[0, 0, 0]], atol=1e-5)


def test_a_model_of_format_1_can_be_saved_again_and_has_no_masked_score(tmp_path):
    old, pair = load_model(FORMAT_1), ([["the moon lane"]], ["a mill"])
    old.save(tmp_path)
    assert load_model(tmp_path).score(*pair) == old.score(*pair) == old.adapt(["mill"]).score(*pair)
    with pytest.raises(InputError, match="not trained to score masked"):
        old.score(*pair, masked=True)


def test_the_masked_score_is_blind_to_content_words_and_not_to_function_words(bundled):
    replies = ["It is sort of heavy.", "It is sort of Portuguese.", "And then they went."]
    echo, other, unlike = bundled.score([["It is sort of heavy."]] * 3, replies, masked=True)
    assert echo == pytest.approx(other, abs=1e-5)
    assert echo > unlike + 0.1


def test_repeating_a_word_counts_for_less_where_it_is_common(bundled, tmp_path):
    pair = [["Have you got the lantern?"]], ["The lantern is over there."]
    common = bundled.adapt(["a lantern"] * 3000)
    assert common.score(*pair) < bundled.score(*pair) - 0.05
    np.testing.assert_array_equal(common.embed(pair[1]), bundled.embed(pair[1]))
    for model in (common, bundled):
        model.save(tmp_path)
        assert load_model(tmp_path).score(*pair) == model.score(*pair)
    assert not (tmp_path / record.CORPUS_WORDS).exists()


@pytest.mark.parametrize(
    ("context", "response"),
    [
        (["Where is it?"], "Я не знаю"),
        (["你好"], "我们去公园吧"),
        (["Wo hast du den Schlüssel hingelegt?"], "Ich glaube, er liegt auf dem Tisch."),
        (["¿Dónde has puesto las llaves?"], "Creo que están encima de la cama del niño."),
    ],
)
def test_an_unknown_language_gets_no_score(bundled, context, response):
    foreign, english = bundled.score([context, CONTEXT], [response, ECHO])
    assert np.isnan(foreign)
    assert np.isfinite(english)


def test_english_on_a_new_subject_is_still_english(bundled):
    animals = "falcon otter badger heron wolves panther salmon trout eagle raven beetle"
    rhyme = ["Lefty loosey, righty tighty,", "right?", "Yeah.", "What's up?", "Lefty loosey."]
    assert np.isfinite(bundled.score([[animals], rhyme], [animals, rhyme[0]])).all()


@pytest.mark.parametrize(
    ("contexts", "responses", "message"),
    [
        (["one text"], ["a"], "a list is needed"),
        ([["a"]], ["a", "b"], "1 contexts and 2 responses"),
        ([["a"]], [None], "missing"),
    ],
)
def test_bad_arguments_are_named(bundled, contexts, responses, message):
    with pytest.raises(InputError, match=message):
        bundled.score(contexts, responses)


@pytest.mark.parametrize("name", [record.RECORD, record.WEIGHTS, record.SUBWORDS, record.WORDS])
def test_a_damaged_file_is_named(tmp_path, name):
    folder = shutil.copytree(record.BUNDLED, tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes()[:200])
    with pytest.raises(InputError, match=name):
        load_model(folder)


def test_a_folder_with_no_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a model"):
        load_model(tmp_path)


def test_all_bundled_files_fit_in_20_megabytes():
    assert sum(file.stat().st_size for file in record.BUNDLED.parent.rglob("*")) < 20e6


def test_the_bundled_model_is_accurate_and_calibrated_on_unseen_meetings(bundled, shared):
    ami = read_corpus(shared / "corpora" / "ami")
    talk = spoken_utterances(ami)
    held_out = ami.conversations.query("split == 'validation'")["conversation"]
    talk = talk[talk["conversation"].isin(held_out)]
    contexts = context_rows(talk, 5)
    pairs = CandidateSets.draw(contexts, 1500, seed=7).pairs(contexts)
    g = bundled.score_rows(talk["spoken"].to_numpy(object), *pairs).reshape(-1, 10)
    assert hits(g)[:, 0].mean() > 0.33
    true, false = g[:, 0], g[:, 1]
    for low, high in ((0, 0.35), (0.35, 0.65), (0.65, 1)):
        inside = [each[(each > low) & (each <= high)] for each in (true, false)]
        share_true = len(inside[0]) / (len(inside[0]) + len(inside[1]))
        assert share_true == pytest.approx(np.concatenate(inside).mean(), abs=0.06)


def test_sizes_that_cannot_work_are_a_damaged_record(tmp_path):
    text = (record.BUNDLED / record.RECORD).read_text(encoding="utf-8")
    (tmp_path / record.RECORD).write_text(text.replace('"heads": 4', '"heads": 5'), "utf-8")
    with pytest.raises(InputError, match=record.RECORD):
        load_model(tmp_path)


@pytest.mark.parametrize("name", [record.WEIGHTS, record.SUBWORDS, record.WORDS])
def test_a_failed_write_is_the_systems_error_and_leaves_no_model(bundled, tmp_path, name):
    (tmp_path / name).mkdir()
    with pytest.raises(OSError, match=name):
        bundled.save(tmp_path)
    assert not (tmp_path / record.RECORD).exists()


def test_the_tenth_fold_comes_last(tmp_path):
    folders = [record.fold_folder(tmp_path, fold) for fold in range(10)]
    for folder in folders[1:]:
        folder.mkdir()
    assert record.fold_folders(tmp_path) == folders


def test_in_the_papers_stylebook_an_embedding_is_the_mean_over_tokens():
    found = compute_embeddings(load_model(FORMAT_1), ["moon", "lane", "moon lane"])
    np.testing.assert_allclose(found.style[2], found.style[:2].mean(0), atol=1e-5)
    np.testing.assert_allclose(found.usage.sum(1), 1, atol=1e-5)


def test_embeddings_follow_form_and_not_topic(bundled):
    rows = bundled.embed(["can you paint it", "can you swallow the lantern", "you can paint it"])
    _, same_form, same_words = rows @ rows[0] / np.linalg.norm(rows, axis=1)
    assert same_form > same_words


def test_an_embedding_does_not_depend_on_the_rest_of_the_call(bundled, monkeypatch):
    monkeypatch.setattr("entrain_core.style.model._TOKENS_PER_BATCH", 7)
    texts = ["", *example_utterances()["text"][::9]]
    found = compute_embeddings(bundled, texts)
    np.testing.assert_allclose(found.style, [bundled.embed([t])[0] for t in texts], atol=1e-5)
    np.testing.assert_allclose(found.usage.sum(1), 1, atol=1e-5)
    assert bundled.embed([]).shape == (0, found.style.shape[1])


@pytest.mark.parametrize("method", ["embed", "adapt"])
@pytest.mark.parametrize(("texts", "message"), [("a", "a list is needed"), ([None], "missing")])
def test_bad_utterances_are_named(bundled, method, texts, message):
    with pytest.raises(InputError, match=message):
        getattr(bundled, method)(texts)


def test_without_the_stylebook_an_embedding_is_a_bag_of_words():
    one, other = load_model(record.BUNDLED / record.TWIN).embed(["you can do it", "can you do it"])
    np.testing.assert_allclose(one, other, atol=1e-5)


def test_attention_is_laid_out_in_reading_order(bundled):
    context, response = CASES["The same structure"]
    attention = matching_attention(bundled, context, response)
    assert " ".join(attention.columns) == "turn over the next card oh no it's the bridge !"
    assert " ".join(attention.index) == "oh dear it's the tower too !"
    np.testing.assert_allclose(attention.sum(axis=1), 1, atol=1e-5)


def test_the_examples_are_13_categories_of_10():
    examples = example_utterances()
    assert examples["category"].value_counts().tolist() == [10] * 13
    assert examples["text"].is_unique
