import re

import numpy as np
import pandas as pd
import pytest
import torch

from entrain_core import analyze, load_model, read_corpus
from entrain_core.corpus.build import build_corpus
from entrain_core.measures.dialogue import Dialogue
from entrain_core.measures.options import ConvergenceOptions
from entrain_core.measures.style import UNKNOWN_LANGUAGE, evenly_sampled, style_family
from entrain_core.style import scoring
from entrain_core.style.config import StyleOptions
from entrain_core.style.contexts import spoken_utterances
from entrain_core.style.examples import example_utterances
from entrain_core.style.record import BUNDLED, fingerprints
from entrain_core.style.scoring import assign_folds
from entrain_core.tables import one_by_one
from tests.builders import CONTENT_WORDS, corpus_of, random_corpus

THINGS = CONTENT_WORDS.split()


def tables_of(corpus, run=one_by_one, seed=0, **options):
    settings = {"style": StyleOptions(**options), "convergence": ConvergenceOptions()}
    return style_family(corpus, run, seed=seed, conditions=None, model=BUNDLED, **settings)


@pytest.mark.parametrize("partner_only", [False, True])
def test_scores_are_g_against_the_ten_utterances_before(partner_only):
    texts = [f"the {thing}" for thing in THINGS]
    rows = [("x", "AB"[n % 2], text) for n, text in enumerate(texts)]
    corpus = corpus_of(*rows[:3], ("x", "A", "[laughs]"), *rows[3:], ("y", "A", "hello"))
    scores = tables_of(corpus, partner_only=partner_only)["utterances"]["style_score"]
    assert scores.index[scores.isna()].tolist() == [0, 3, 15]
    context = texts[0:13:2] if partner_only else texts[3:13]
    assert scores[14] == pytest.approx(
        load_model().adapt([*texts, "hello"]).score([context], [texts[13]])[0], abs=1e-5
    )


@pytest.mark.parametrize(("copied", "entrains"), [(1, True), (2, False)])
def test_echoing_the_partner_beats_chance_and_echoing_oneself_does_not(copied, entrains):
    rng, rows = np.random.default_rng(0), []
    words = sorted(set(re.findall("[a-z]{5,}", " ".join(example_utterances()["text"]))))
    for conversation in map(str, range(4 if entrains else 80)):  # A standard error of 0.003.
        own = [words, words] if entrains else [words[::2], words[1::2]]
        new = [rng.choice(own[n % 2]) for n in range(60)]
        rows += [(conversation, "AB"[n % 2], f"{new[n - copied]} {new[n]}") for n in range(60)]
    match = tables_of(corpus_of(*rows))["measures"].query(
        "measure == 'response_match' and feature == 'style'"
    )
    excess = match["value"] - match["baseline"]
    assert (excess > 0.01).all() if entrains else abs(excess.mean()) < 0.01, excess


def test_response_match_is_the_mean_of_its_exchanges_and_has_directions():
    found = tables_of(random_corpus(teams=1, utterances=40))
    rows = found["measures"].query("measure == 'response_match' and feature == 'style'")
    exchanges = found["exchanges"].rename(columns=lambda name: name.replace("response_match.", ""))
    scores = exchanges.assign(excess=exchanges["style"] - exchanges["style.chance"])
    means = scores.groupby("conversation")[["style", "excess"]].mean()
    assert means["style"].tolist() == pytest.approx(rows["value"].tolist())
    assert means["excess"].tolist() == pytest.approx(
        rows.eval("value - baseline").tolist(), abs=1e-6
    )
    assert found["followers"].query("feature == 'style'")["n"].tolist() == [19, 20] * 2


def test_a_corpus_scores_the_same_whoever_typed_it():
    plain = random_corpus(teams=2, utterances=20).utterances[["conversation", "speaker", "text"]]
    typed = plain.assign(text=plain["text"].str.upper().str.replace(" ", " , ") + " .")
    one, other = (tables_of(build_corpus(each)) for each in (plain, typed))
    pd.testing.assert_frame_equal(one["utterances"], other["utterances"])
    pd.testing.assert_series_equal(one["measures"]["value"], other["measures"]["value"])


def test_an_utterance_of_full_stops_is_no_context():
    corpus = corpus_of(("x", "A", "hello"), ("x", "B", "..."), ("x", "A", "🙂"))
    assert spoken_utterances(corpus).index.tolist() == [0, 2]


def test_the_twin_scores_only_on_request():
    corpus = random_corpus(teams=1, utterances=6)
    usual, asked = (set(tables_of(corpus, twin=twin)["utterances"]) for twin in (False, True))
    assert usual == {"utterance", "style_score", "style_masked_score"}
    assert asked - usual == {"style_no_stylebook_score"}


def test_only_the_foreign_conversation_goes_without_scores():
    dutch = ["dat is de brug bij het huis", "we gaan nu naar links en dan is het klaar"] * 3
    english = ["that is the bridge by the house", "we go left now and then it is done"] * 3
    said = pd.DataFrame(
        {"conversation": ["en"] * 6 + ["nl"] * 6, "speaker": [*"AB"] * 6, "text": english + dutch}
    )
    tables = tables_of(build_corpus(said))
    assert (
        tables["utterances"]["style_score"].notna().tolist() == [False] + [True] * 5 + [False] * 6
    )
    measures = tables["measures"]
    assert (measures["note"] == UNKNOWN_LANGUAGE).equals(measures["conversation"] == "nl")


@pytest.mark.parametrize("texts", [["hello"], ["hello", "there"], ["...", "?"], ["🙂", "", "ok"]])
def test_next_to_nothing_gives_reasons(tmp_path, texts):
    study = analyze(corpus_of(*(("x", "A", text) for text in texts)), tmp_path, only=["style"])
    assert study.measures["value"].isna().all()
    assert (study.measures["note"] != "").all()


def test_the_bundled_model_saw_amis_train_split_and_no_more(shared):
    ami = read_corpus(shared / "corpora" / "ami")
    seen = assign_folds(BUNDLED, fingerprints(spoken_utterances(ami)))["seen"]
    assert seen.tolist() == (ami.conversations["split"] == "train").tolist()


def test_a_cluster_scores_as_this_process_does_on_any_number_of_threads(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setitem(scoring.PAIRS_PER_TASK, "default", 300)
    corpus, threads = random_corpus(teams=2, utterances=20), torch.get_num_threads()
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, processes=False, **options) as cluster:
        far = analyze(corpus, tmp_path / "far", only=["style"], scheduler=cluster.scheduler_address)
        assert "call_in_version" in cluster.scheduler.task_prefixes
    torch.set_num_threads(3)
    try:
        near = tables_of(corpus, seed=far.settings.seed)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(threads)
    for column in ("style_score", "style_masked_score"):
        np.testing.assert_array_equal(far.utterances[column], near["utterances"][column])
    np.testing.assert_array_equal(far.measures["baseline"], near["measures"]["baseline"])


def test_both_chance_levels_follow_from_the_scores_of_matched_turns():
    corpus = random_corpus(teams=3, utterances=60)
    dialogue, levels = Dialogue(corpus), []
    texts, nearby = (
        dialogue.turn_texts,
        dialogue.matcher.nearby(dialogue.prompts, dialogue.replies, 1),
    )
    model = load_model()
    for prompt, reply, others in zip(dialogue.prompts, dialogue.replies[:59], nearby, strict=False):
        own = np.r_[prompt, others[others >= 0]]
        turns = np.r_[own, dialogue.surrogates[own, 0]]
        g = model.score([[texts[turn]] for turn in turns], [texts[reply]] * len(turns))
        real, surrogate = g.reshape(2, -1)
        levels.append([real[0], (real[1:] + surrogate[0] - surrogate[1:]).mean(), surrogate[0]])
    row = tables_of(corpus, adapt=False)["measures"].query("measure == 'response_match'").iloc[0]
    found = row[["value", "baseline", "surrogate"]].tolist()
    assert found == pytest.approx(np.mean(levels, axis=0), abs=1e-5)


def test_response_match_is_the_same_however_turns_are_cut():
    whole = random_corpus(teams=2, utterances=30).utterances[["conversation", "speaker", "text"]]
    cut = whole.assign(text=whole["text"].str.split(" ", n=2)).explode("text")
    one, other = (tables_of(build_corpus(each))["exchanges"] for each in (whole, cut))
    for column in ("response_match.style", "response_match.style_masked"):
        np.testing.assert_allclose(one[column], other[column], atol=1e-5, equal_nan=False)


def test_in_a_thread_a_reply_is_scored_against_the_message_that_it_names():
    texts = ["where is the lantern", "lovely weather today", "the lantern is here"]
    table = {"speaker": [*"ABC"], "text": texts, "id": [*"123"], "reply_to": [None, "1", "1"]}
    found = tables_of(build_corpus(pd.DataFrame(table).assign(conversation="x")), adapt=False)
    expected = load_model().score([texts[:1]] * 2, texts[1:])
    np.testing.assert_allclose(found["exchanges"]["response_match.style"], expected, atol=1e-5)


def test_a_large_corpus_has_every_value_and_a_sample_of_chance_levels():
    found = tables_of(random_corpus(teams=2, utterances=101), compared_replies=100)["exchanges"]
    assert found["response_match.style"].count() == 400
    assert found["response_match.style.chance"].count() == 100


def test_the_sample_spares_short_conversations_and_treats_both_speakers_alike():
    conversation = np.repeat([0, 1, 2], [30, 200, 1000])
    kept = evenly_sampled(conversation, 230)  # 30 + 100 + 100.
    assert np.bincount(conversation, kept).tolist() == [30, 100, 100]
    assert kept[30:230:2].sum() == pytest.approx(50, abs=2)
    assert evenly_sampled(conversation, 1230).all()
