import io
import json

import numpy as np
import pandas as pd
import pytest
import soundfile

from entrain_core import views
from entrain_core.corpus.build import build_corpus
from entrain_core.errors import InputError
from entrain_core.study.folder import Study
from entrain_core.study.pipeline import analyze
from entrain_core.views import conversation, turn_cards
from entrain_core.views.uptake import Mark

TALK = [
    ("one", "A", "Put the Red Kite on the left."),
    ("one", "B", "The red kite? It is in the box."),
    ("one", "A", "Yes, and then the ladder."),
    ("one", "A", "It is the long one."),
    ("one", "B", "I see it."),
    ("one", "A", "Is the box open?"),
    ("one", "B", "No. The ladder and the red kite are <b>out</b>."),
    ("two", "A", "We have a red kite in the shed."),
    ("two", "B", "Oh, is it a big shed?"),
    ("two", "A", "No, it is a small thing."),
    ("two", "B", "That is what I thought."),
]


def stored(folder, rows, **more):
    study = Study.create(folder)
    study.save_corpus(build_corpus(pd.DataFrame(rows), **more))
    return study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    talk = pd.DataFrame(TALK, columns=["conversation", "speaker", "text"])
    return analyze(build_corpus(talk), tmp_path_factory.mktemp("s"), only="lexical", jobs=1)


def test_echoes_and_uptakes_lead_to_their_source(study):
    marks = views.dialogue(study).tables["marks"][["utterance", "kind", "words", "source"]]
    assert marks.to_numpy().tolist() == [
        [1, "echo", "the red kite", 0],
        [5, "uptake", "box", 1],
        [6, "uptake", "ladder", 2],
    ]


def test_the_vocabulary_says_who_brought_in_what(study):
    table = views.shared_vocabulary(study).tables["vocabulary"].set_index("expression")
    assert set(table.index) == {"red kite", "box", "ladder"}
    assert table.loc["red kite"].tolist() == ["A", 0, "B", 1, 3, 2, 1, 2]
    assert table.loc["box", ["introduced_by", "taken_up_turn"]].tolist() == ["B", 5]


def test_scores_are_those_of_the_result_table(study):
    shown = views.dialogue(study, conversation="two").tables["exchanges"]
    results = study.exchanges.query("conversation == 'two'")
    assert shown["utterance"].tolist() == [8, 9, 10]
    for name, column in (("value", ""), ("chance", ".chance"), ("surrogate", ".surrogate")):
        np.testing.assert_array_equal(shown[name], results[f"turn_alignment.unigrams{column}"])
    assert views.exchange_scores(study, utterance=7).lacks
    within, first = (views.exchange_scores(study, utterance=n).tables["scores"] for n in (3, 2))
    pd.testing.assert_frame_equal(within, first)


def test_short_turns_are_not_the_strongest():
    columns = ["utterance", "value", "chance", "prompt_length", "reply_length"]
    rows = [(1, 1.0, 0, 1, 1), (2, 0.5, 0.4, 5, 5), (3, 0.3, 0, 4, 9), (4, np.nan, 0, 5, 5)]
    assert conversation.ranked_exchanges(pd.DataFrame(rows, columns=columns)) == [3, 2]


def test_in_a_group_directions_below_chance_are_not_called_above_it():
    rows = [("A", "B", 0.001, 0.002, 9), ("B", "A", 0.001, 0.004, 9), ("C", "A", 0.9, 0.1, 1)]
    directions = pd.DataFrame(rows, columns=["speaker", "follows", "value", "baseline", "n"])
    assert conversation._who_follows(directions, "Jitter") == (
        "Jitter. Highest against chance, of 2 directions with 5 or more exchanges: A after B 0.001 "
        "(chance 0.002, 9 exchanges); B after A 0.001 (chance 0.004, 9 exchanges). "
        "Higher is more alike."
    )


def test_a_turn_of_an_unanalyzed_study_is_not_said_to_answer_nobody(tmp_path):
    study = stored(tmp_path, {"conversation": "c", "speaker": list("AB"), "text": "hi"})
    assert views.exchange_scores(study, utterance=1).lacks == "No reply here has been scored."


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    """A user's own column of small numbers, under a name that Entrain measures in Hz."""
    values = np.random.default_rng(0).normal(scale=1e-5, size=60)
    talk = pd.DataFrame({"speaker": list("AB") * 30, "text": "hi", "pitch_mean": values})
    folder = tmp_path_factory.mktemp("given")
    return analyze(talk, folder, only="features", features=["pitch_mean"], jobs=1)


def test_small_scores_are_not_drawn_as_zero(given):
    view = views.dialogue(given, score="turn_proximity:pitch_mean")
    own = view.tables["exchanges"].query("speaker == 'A'")
    excess = (own["value"] - own["chance"]).dropna()
    np.testing.assert_allclose(view.figures["score_over_time"].data[0].y, excess, rtol=1e-6)


def test_a_users_column_is_given_no_unit(given):
    for view in (views.team_curves(given), views.conversation_curves(given)):
        assert view.figures
        assert not any("Hz" in each.layout.yaxis.title.text for each in view.figures.values())


def test_a_stranger_is_of_another_team(study, tmp_path):
    swapped = views.stranger_swap(study).tables["swapped"]
    assert set(swapped["stranger_conversation"]) == {"two"}
    assert swapped["real_echo"].tolist() == [3, 0, 0, 0, 0]
    cards = json.loads(turn_cards.turn_cards(study, "one", None, True, 0))["cards"]
    assert [card["id"] for card in cards if "stranger" in card] == swapped["utterance"].tolist()
    alone = stored(tmp_path, {"conversation": "c", "speaker": list("AB"), "text": "hi"})
    assert "another team" in views.stranger_swap(alone).lacks


def test_a_search_finds_turns_with_their_replies(study):
    found = views.search_corpus(study, query="RED  kite!")
    hits = found.tables["hits"]
    assert hits["utterance"].tolist() == [0, 1, 6, 7]
    assert hits["repeated"].tolist() == [True, False, False, False]
    assert hits["reply"].isna().tolist() == [False, False, True, False]
    assert "33% of their 3 answers, and is in 25.0% of all" in found.sentences[0]
    for query in ("left the", "kite zebra", "zebra", "?"):  # The first spans two turns.
        assert views.search_corpus(study, query=query).lacks
    with pytest.raises(InputError, match="no such contours"):
        views.search_corpus(study, query="1", among="local")


@pytest.mark.parametrize(
    ("text", "words", "marked"),
    [
        ("😀 Don’t GO.", (0, 2), "Don’t GO"),
        ("ﬁne day", (1, 2), "day"),
        ("我喜欢音乐", (2, 3), "音乐"),
    ],
)
def test_a_mark_covers_its_words_as_written(text, words, marked):
    assert turn_cards.pieces(text, text, [Mark(0, *words, "echo", 0)])[1][0] == marked


def test_a_clip_is_one_channel_or_the_sum_of_all(tmp_path):
    soundfile.write(file := tmp_path / "talk.wav", np.tile([0.1, 0.3], (8000 * 12, 1)), 8000)
    rows = {"conversation": "c", "speaker": list("AB")}
    recordings = pd.DataFrame(rows | {"path": str(file), "channel": [0, 1]})
    said = rows | {"text": "hi", "start": [0.0, 6.0], "end": [6.0, 12.0]}
    study = stored(tmp_path / "study", said, recordings=recordings)
    for speaker, level in (("B", 0.3), (None, 0.4)):
        samples, rate = soundfile.read(io.BytesIO(turn_cards.clip(study, "c", 1, 12, speaker)))
        assert len(samples) == turn_cards.CLIP_SECONDS * rate
        assert samples == pytest.approx(level, abs=0.001)
