import numpy as np
import pandas as pd
import pytest
from pytest import approx

from benchmarks import null_talk
from entrain_core import read_corpus
from entrain_core.corpus.build import build_corpus
from entrain_core.errors import InputError
from entrain_core.measures.lexical.analysis import function_word_curves, lexical_tables
from entrain_core.measures.lexical.data import LexicalData
from entrain_core.measures.lexical.matching import high_frequency_words, style_matching
from entrain_core.measures.lexical.turn_level import coordination, turn_alignment
from entrain_core.measures.options import ConvergenceOptions, LexicalOptions
from entrain_core.measures.registry import MEASURES
from tests.builders import CONTENT_WORDS, WORDS, corpus_of, random_corpus


def everything(corpus, language=None, **options):
    data = LexicalData(corpus, options=LexicalOptions(**options), language=language)
    return lexical_tables(data, ConvergenceOptions(shuffles=20))


def excess_in_standard_errors(corpus):
    data = LexicalData(corpus, language="en")
    functions = style_matching, high_frequency_words, coordination, turn_alignment
    rows = pd.concat([function(data)["measures"] for function in functions], ignore_index=True)
    excess = (rows["value"] - rows["baseline"]).groupby([rows["measure"], rows["feature"]])
    return excess.mean() / excess.sem()


def reworded(corpus, texts):
    utterances = corpus.utterances.drop(columns="spoken").assign(text=texts)
    return build_corpus(utterances, conversations=corpus.conversations)


@pytest.mark.parametrize("speakers", [2, 3])
def test_a_speaker_who_echoes_is_found_to_follow(speakers):
    corpus = random_corpus(teams=4, utterances=120, speakers=speakers)
    utterances = corpus.utterances
    texts = utterances["text"].mask(utterances["speaker"] == "B", utterances["text"].shift())
    found = everything(reworded(corpus, texts), shared_expressions="never")["followers"]
    overall = found[found["feature"].isin(["function_words", "unigrams", "bigrams"])]
    excess = (overall["value"] - overall["baseline"]).groupby([found["feature"], found["speaker"]])
    by_speaker = excess.mean().unstack()
    assert (by_speaker["B"] > 0.4).all()
    assert by_speaker.drop(columns="B").abs().max(axis=None) < 0.1


def test_partners_with_words_of_their_own_beat_surrogates():
    corpus, rng = random_corpus(teams=6, utterances=20), np.random.default_rng(0)
    habits = np.repeat(rng.dirichlet(np.ones(len(WORDS)), 12), 20, axis=0)
    texts = [" ".join(rng.choice(WORDS, 12, p=habit)) for habit in habits]
    rows = everything(reworded(corpus, texts))["measures"]
    excess = (rows["value"] - rows["baseline"]).groupby([rows["measure"], rows["feature"]])
    t = excess.mean() / excess.sem()
    assert min(t["style_matching"].item(), t["high_frequency_words"].item()) > 5
    assert t["shared_expressions", "expression_repetition"] > 5
    assert t["turn_alignment"].abs().max() < 3


@pytest.mark.parametrize("trap", ["shared turn lengths", "few words", "drift", "scripted opening"])
@pytest.mark.slow
def test_no_entrainment_is_found_in_a_trap(trap):
    turns = 10 if trap in ("few words", "scripted opening") else 60
    corpus, rng = random_corpus(teams=1500 // turns, utterances=turns), np.random.default_rng(0)
    corpus.utterances["dialogue_act"] = "inform"
    count = len(corpus.utterances)
    lengths = {
        "shared turn lengths": np.repeat(rng.integers(1, 14, count // 4), 4),
        "few words": np.repeat(rng.choice([1, 2, 20], count // turns, p=[0.6, 0.3, 0.1]), turns),
    }.get(trap, np.full(count, 6))
    content = np.isin(WORDS, CONTENT_WORDS.split())
    texts = []
    for number, length in enumerate(lengths):
        late = number % turns / turns if trap == "drift" else 0.5
        weights = np.where(content, late, 1 - late)
        texts.append(" ".join(rng.choice(WORDS, length, p=weights / weights.sum())))
        if trap == "scripted opening" and number % turns < 2:
            texts[-1] = "hello how are you doing today"
    assert excess_in_standard_errors(reworded(corpus, texts)).abs().max() < 3


@pytest.mark.slow
def test_real_talk_entrains_until_its_speakers_are_repaired(shared):
    corpus = read_corpus(shared / "corpora/maptask")
    assert excess_in_standard_errors(corpus).drop("pos_bigrams", level=1).min() > 2.5
    repaired = null_talk.repaired(corpus, np.random.default_rng(0))
    assert excess_in_standard_errors(repaired).abs().max() < 3


def test_english_lists_are_not_applied_to_german_but_a_german_dictionary_is(tmp_path):
    lines = ["Also ich will in die Stadt gehen", "Was soll man denn in der Stadt machen"] * 10
    corpus = corpus_of(*[("c", "AB"[number % 2], line) for number, line in enumerate(lines)])
    rows = everything(corpus)["measures"]
    listed = rows["feature"].str.startswith("function_words")
    assert rows["value"][listed].isna().all()
    assert rows["note"][listed].str.contains("doesn't read as English").all()
    undefined = rows["feature"].isin(["lemmas", "pos_bigrams"]) | (
        rows["measure"] == "mean_line_length"
    )
    assert rows["value"][~listed & ~undefined].notna().all()
    (tmp_path / "de.txt").write_text("Artikel: der die das")
    found = everything(corpus, dictionary=tmp_path / "de.txt")["measures"]
    matching = found["value"][found["measure"] == "style_matching"].item()
    assert matching == approx(14 / 15)  # From the rates 1/7 and 1/8.


def test_curves_of_the_users_own_columns():
    utterances = random_corpus(teams=1).utterances
    corpus = build_corpus(utterances.assign(smile=utterances["speaker"] == "A", style=1.0))
    curves = everything(corpus, curve_columns=["smile", "style", "word_count"])["curves"]
    means = curves.groupby("feature")["team_difference"].mean()
    assert (means["smile"], means["style (given)"]) == (1, 0)
    assert means["word_count"] > 0
    with pytest.raises(InputError, match="Choose from word_count, smile, style"):
        everything(corpus, curve_columns=["text"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows",
    [
        [("c", "A", "hello there")],
        [("c", "A", ""), ("c", "B", "[noise]")],
        [("c", None, "the cat"), ("d", "A", "the cat"), ("d", "B", "the dog"), ("e", "A", "it")],
    ],
)
def test_little_to_measure_gives_reasons(rows):
    corpus = corpus_of(*rows)
    found = everything(corpus)["measures"]
    assert found.groupby(["measure", "feature"]).size().eq(len(corpus.conversations)).all()
    assert set(found["measure"]) <= set(MEASURES)
    assert (found["note"][found["baseline"].isna()] != "").all()
    assert found["value"][found["conversation"] != "d"].isna().all()


def test_the_function_word_baseline_by_hand():
    # A: 50% articles. B: 25% articles, 25% prepositions.
    corpus = corpus_of(*[("c", "A", "the dog"), ("c", "B", "cat in the box")] * 2)
    curves = function_word_curves(LexicalData(corpus), ConvergenceOptions(intervals=2))["curves"]
    assert curves.groupby("feature")["team_difference"].first().to_dict() == approx(
        {"function_words_unweighted": 25 + 25, "function_words_weighted": 25 / 75 + 1}
    )
