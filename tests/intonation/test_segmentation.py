import numpy as np
import pandas as pd
import pytest

from entrain_core.corpus.build import build_corpus
from entrain_core.intonation.chunks import utterance_chunks
from entrain_core.intonation.lexicon import Lexicon
from entrain_core.intonation.preprocessing import RawF0
from entrain_core.intonation.segmentation import segment
from entrain_core.intonation.settings import IntonationSettings


def cut(words, text=None, labels=(), decibels=None, language=None, **options):
    """Each word lasts 1 s, and "_" is a pause. Labels are (kind, start, end, label)."""
    timed = [(at, at + 1, word) for at, word in enumerate(words.split()) if word != "_"]
    who = {"conversation": "c", "speaker": "A"}
    tiers = pd.DataFrame(labels, columns=["kind", "start", "end", "label"])
    corpus = build_corpus(
        pd.DataFrame([who | {"text": text or words}]),
        words=pd.DataFrame(timed, columns=["start", "end", "word"]).assign(utterance=0, **who),
        labels=tiers.assign(tier=tiers["kind"], **who),
    )
    settings, frames = IntonationSettings(**options), 100 * len(words.split())
    level = np.zeros(frames) if decibels is None else decibels
    raw = RawF0(0, np.full(frames, 100.0), level, np.zeros(frames, dtype=bool))
    [chunk] = utterance_chunks(corpus, settings)
    return segment(chunk, raw, Lexicon.of(corpus.words["word"], language, settings), settings)


def texts(phrases):
    return [[group.text for group in phrase.groups] for phrase in phrases]


def centres(phrases):
    return [group.centre for phrase in phrases for group in phrase.groups]


def test_phrases_end_at_pauses_and_punctuation_and_groups_at_content_words():
    found = cut(
        "well take the bridge _ um to the mill for me",
        "Well, take the bridge um to the mill for me.",
    )
    assert texts(found) == [["well"], ["take", "the bridge"], ["um to the mill"]]
    assert [(phrase.start, phrase.end) for phrase in found] == [(0, 1), (1, 4), (5, 11)]


@pytest.mark.parametrize(
    ("words", "text", "phrases"),
    [
        ("ask dr who now", "Ask Dr. Who now.", 1),
        ("at 1,000 feet", "At 1,000 feet", 1),
        ("yes go", "“Yes,” [laughs] go", 2),
        ("yes go", "Yes—go", 2),
        ("yes, go", "yes go", 2),
        ("room twenty one go left", "Room 21. Go left.", 2),
    ],
)
def test_punctuation_as_people_type_it(words, text, phrases):
    assert len(cut(words, text)) == phrases


def test_the_dictionary_places_the_stress():
    first, last, only = centres(cut("elephant guitar moon"))
    assert first < 0.3
    assert 1.6 < last < 1.8
    assert only == 2.5


def test_intensity_peaks_find_the_dictionarys_syllable():
    decibels = np.interp(np.arange(100), [0, 10, 20, 40, 60, 80, 99], [-9, 0, -9, -2, -9, 0, -9])
    [phrase] = cut("banana", decibels=decibels)
    assert (phrase.groups[0].centre, phrase.groups[0].source) == (0.4, "intensity peaks")


@pytest.mark.parametrize("phones", ["G IH0 T AA1 R", "g ih t aa r", "ɡ ɪ t ˈɑ ɹ", "g I t A: r"])
def test_a_phone_tier_gives_the_syllable(phones):
    tier = [("phones", n / 5, (n + 1) / 5, phone) for n, phone in enumerate(phones.split())]
    assert centres(cut("guitar", labels=tier)) == pytest.approx([0.7])


def test_a_syllable_tiers_stress_wins_over_the_dictionary():
    tier = [("syllables", 0, 0.4, "ˈgi"), ("syllables", 0.4, 1, "tar")]
    assert centres(cut("guitar", labels=tier)) == [0.2]


def test_the_users_phrases_and_accents_win():
    labels = [("phrases", 0, 1, "IP"), ("phrases", 1, 5, "IP")]
    labels += [
        ("tones", at, at, tone)
        for at, tone in [(0.2, "H*"), (0.8, "L+H*"), (2.5, "L-"), (4.1, "L*")]
    ]
    found = cut("I want _ red wine", labels=labels)
    assert [(g.start, g.end, g.centre) for phrase in found for g in phrase.groups] == [
        (0, 0.5, 0.2),
        (0.5, 1, 0.8),
        (1, 5, 4.1),
    ]
    assert texts(cut("I want _ red wine", labels=labels, use_tiers=False)) == [
        ["I want"],
        ["red", "wine"],
    ]


def test_other_languages_need_tags_or_a_list(tmp_path):
    words, expected = "der Hund schläft im Garten", [["der Hund", "schläft", "im Garten"]]
    assert texts(cut(words)) == [[]]
    for tags in ("DET NOUN VERB ADP NOUN", "ART NN VVFIN APPRART NN"):
        tier = [("pos", at, at + 1, tag) for at, tag in enumerate(tags.split())]
        assert texts(cut(words, labels=tier)) == expected
    (tmp_path / "de.txt").write_text("Der\r\ndie, das\r\nim\r\n", "utf-8-sig")
    assert texts(cut(words, function_words=tmp_path / "de.txt")) == expected


@pytest.mark.parametrize(
    ("word", "phones", "stressed"),
    [
        ("number", "n V m b @", 1),
        ("discover", "d I s k V v @", 4),
        ("discover", "D IH0 S K AH1 V ER0", 4),
        ("canyon", "K AE N Y AH N", 1),
    ],
)
def test_v_and_y_are_vowels_in_sampa_and_consonants_in_arpabet(word, phones, stressed):
    size = len(phones.split())
    labels = [("phones", n / size, (n + 1) / size, p) for n, p in enumerate(phones.split())]
    [phrase] = cut(word, labels=labels)
    assert phrase.groups[0].centre * size == pytest.approx(stressed + 0.5, abs=0.51)
