from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.sequence_chance import excesses, tone_corpus
from entrain_core.corpus.build import build_corpus
from entrain_core.measures.options import SequenceSettings
from entrain_core.measures.sequences.analysis import (
    chunks_by_conversation,
    label_sequences,
    label_tables,
    sequence_tables,
)
from entrain_core.measures.sequences.radius import radius_by_act


def compared(*rows, **options):
    """From (speaker, start, act, labels) rows. A chunk lasts 1 s."""
    utterances = pd.DataFrame(rows, columns=["speaker", "start", "dialogue_act", "label"])
    corpus = build_corpus(utterances.assign(conversation="c", end=utterances["start"] + 1))
    labels = corpus.utterances["label"].map(list).explode().dropna().rename_axis("utterance")
    tables = sequence_tables(corpus, "f", labels.reset_index(), SequenceSettings(**options))
    return tables["pairs"], tables["measures"].set_index("measure")


def paired(*rows, **options):
    return compared(*rows, **options)[0][["earlier", "later"]].to_numpy().tolist()


def test_a_chunk_meets_the_nearest_earlier_one_of_its_act_within_a_minute():
    rows = [
        ("A", 0, "ask", "ab"),
        ("A", 2, "ask", "ab"),
        ("A", 4, "tell", "ab"),
        ("B", 6, "ask", "ab"),
        ("B", 8, None, "ab"),
        ("A", 10, None, "ab"),
        ("B", 65, "tell", "ab"),
        ("A", 67.5, "ask", "ab"),
    ]
    assert paired(*rows) == [[1, 3], [2, 6]]
    assert paired(*rows, match_acts=False) == [[2, 3], [2, 4], [4, 5], [5, 6], [6, 7]]


def test_without_acts_or_times_it_is_the_nearest_earlier_one():
    rows = [(speaker, np.nan, None, "ab") for speaker in "ABCC"]
    assert paired(*rows) == [[0, 1], [1, 2], [1, 3]]


def test_chance_is_the_partners_distant_chunk_of_the_same_act_and_length():
    pairs, measures = compared(
        ("A", 0, "ask", "ac"),  # the only surrogate
        ("A", 2, "ask", "abb"),  # another length
        ("A", 4, "tell", "ab"),  # another act
        ("B", 6, "nod", "a"),
        ("A", 8, "ask", "ab"),
        ("B", 10, "ask", "ab"),
        ("A", 12, "nod", ""),
        ("A", 100, "ask", "ab"),  # in the next turn
    )
    assert pairs[["earlier", "later", "stand_ins"]].to_numpy().tolist() == [[4, 5, 1]]
    assert measures.loc["jaccard", ["value", "baseline", "n"]].tolist() == pytest.approx(
        [1, 1 / 3, 1]
    )


def test_surrogates_are_the_nearest_and_as_many_before_as_after():
    # B always says "a". A says "a" up to chunk 8, and then "b". For the pair (10, 11), the nearest
    # before are 8 for 10 (alike, 2 away) and 6 for 10 or 7 for 11 (4 away; the tie goes to 6,
    # alike). After it are 13 for 11 (2 away) and 14 for 10 (4 away), both unlike.
    rows = [("AB"[n % 2], 2 * n, None, "a" if n % 2 or n < 10 else "b") for n in range(16)]
    pairs = compared(*rows)[0].set_index("later")
    assert pairs.loc[11, ["stand_ins", "jaccard_chance"]].tolist() == [4, 0.5]


def test_surrogates_count_by_the_inverse_of_their_distance():
    # Only A's chunks 0, 2 and 8 have one label. For the pair (2, 3), 0 is alike and 8 is not.
    labels = {0: "a", 2: "a", 3: "aa", 8: "b"}
    rows = [("AB"[n % 2], 2 * n, None, labels.get(n, "c" * (3 + n))) for n in range(10)]
    pair = compared(*rows)[0].set_index("later").loc[3]
    assert pair["jaccard_chance"] == pytest.approx((1 / 2) / (1 / 2 + 1 / 6))


def test_a_strong_shared_drift_is_no_entrainment():
    # Without the weights and the limit on one-sided surrogates, this is 0.7.
    drifting = excesses(tone_corpus(150, 80, seed=0, drift=6))["jaccard"]
    assert abs(drifting.mean()) < 0.35 * drifting.std()


def test_a_short_conversation_borrows_from_other_teams_in_its_roles_and_condition():
    data = {"c1": ["ab", "ab"], "c2": ["ac", "ddd"], "c3": ["ab", "ab"], "c4": ["ab", "ab"]}
    utterances = pd.DataFrame(
        {"conversation": name, "speaker": speaker, "label": list(labels)}
        for name, both in data.items()
        for speaker, labels in zip(("agent", "caller"), both, strict=True)
    )
    teams = pd.DataFrame({"conversation": list(data), "team": ["t1", "t2", "t1", "t3"]})
    corpus = build_corpus(utterances.drop(columns="label"), conversations=teams)
    labels = utterances["label"].explode().rename_axis("utterance").reset_index()
    conditions = pd.Series(["easy", "easy", "easy", "hard"], list(data))
    first = sequence_tables(corpus, "f", labels, SequenceSettings(), conditions)["measures"].iloc[0]
    assert first["baseline"] == pytest.approx(1 / 3)  # c2's agent alone
    assert first["note"] == "Chance for 1 of 1 pairs is from other teams' chunks."


def test_a_pair_with_no_surrogate_does_not_dilute_the_others():
    pairs, measures = compared(
        ("A", 0, "ask", "c"),
        ("B", 2, "nod", "a"),
        ("A", 4, "ask", "a"),
        ("B", 6, "ask", "a"),
        ("A", 8, "tell", "ab"),
        ("B", 10, "tell", "ab"),
    )
    assert pairs["stand_ins"].tolist() == [1, 0]
    assert measures.loc["jaccard", ["value", "baseline", "n"]].tolist() == [1, 0, 2]


def test_every_missing_number_has_its_reason():
    _, measures = compared(("A", 0, "ask", "a"), ("B", 2, "ask", "ab"))
    assert measures.loc["jaccard", "value"] == 0.5
    assert measures["baseline"].isna().all()
    assert "non-adjacent chunk" in measures.loc["jaccard", "note"]
    assert "2 or more labels" in measures.loc["local_alignment", "note"]
    _, unpaired = compared(("A", 0, "ask", "a"), ("B", 2, "tell", "ab"))
    assert unpaired["note"][:5].str.contains("same dialogue act").all()


def test_chance_is_unbiased_without_entrainment_and_copying_shows():
    none = excesses(tone_corpus(300, 30, seed=0))
    assert (none.mean().abs() < 3 * none.sem()).all()
    some = excesses(tone_corpus(30, 60, seed=0, copying=0.4))
    assert (some.mean() > 3 * some.sem()).all()


def test_the_radius_is_lower_within_acts_only_if_acts_shape_the_labels():
    corpus, rng = tone_corpus(6, 60, seed=0), np.random.default_rng(0)
    labels = next(labels for name, labels, _ in label_sequences(corpus) if name == "tones")
    chunks = chunks_by_conversation(corpus, labels, True)
    found = radius_by_act("tones", chunks, rng).set_index(["gram", "acts"])
    assert found.loc[("unigram", "within"), "mean"] < found.loc[("unigram", "across"), "mean"]
    assert (found["p"] < 0.05).all()
    for act in (lambda chunk: str(len(chunk.labels) > 2), lambda chunk: chunk.speaker):
        relabelled = {name: [c._replace(act=act(c)) for c in own] for name, own in chunks.items()}
        assert (radius_by_act("tones", relabelled, rng)["p"] == 1).all()


def test_a_tier_outside_all_utterances_is_missing_with_a_reason():
    corpus = tone_corpus(1, 10, seed=0)
    late = replace(corpus, labels=corpus.labels.assign(start=999.0, end=999.0))
    unlabelled = replace(late, utterances=late.utterances.assign(dialogue_act=None))
    measures = label_tables(unlabelled, SequenceSettings())[0]["measures"]
    assert measures["note"].str.contains("within their utterances").tolist()[:5] == [True] * 5


def test_acts_are_chunked_by_turn_and_tones_by_utterance():
    utterances = [("A", 0, 1, "ask"), ("A", 1, 2, "tell"), ("B", 3, 4, "nod")]
    points = [
        ("A", 0, "%H"),
        ("A", 1, "L%"),
        ("A", 2.05, "H%"),
        ("A", 3.5, "stray"),
        ("B", 3.5, "H*"),
    ]
    tier = pd.DataFrame(points, columns=["speaker", "start", "label"])
    corpus = build_corpus(
        pd.DataFrame(utterances, columns=["speaker", "start", "end", "dialogue_act"]).assign(
            conversation="c"
        ),
        labels=tier.assign(conversation="c", end=tier["start"], tier="ToBI", kind="tones"),
    )
    found = {
        name: labels.groupby("utterance")["label"].agg(list).to_dict()
        for name, labels, _ in label_sequences(corpus)
    }
    assert found == {
        "dialogue_act": {0: ["ask", "tell"], 2: ["nod"]},
        "ToBI": {0: ["%H", "L%"], 1: ["H%"], 2: ["H*"]},
    }
