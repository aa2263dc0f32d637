"""The methods follow the settings, the model and the corpus that the results came from."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from entrain_core import analyze
from entrain_core.measures.registry import MEASURES
from entrain_core.options import Options
from entrain_core.report.methods.references import REFERENCES
from entrain_core.report.methods.text import methods_of
from entrain_core.stats.comparisons import split_tests
from entrain_core.study.folder import Study
from entrain_core.study.library import sample_study
from entrain_core.study.settings import Settings
from entrain_core.style.record import BUNDLED, RECORD, ModelRecord
from tests.builders import corpus_of, random_corpus
from tests.report.studies import written_study

# For each setting, another value than the default, and what the methods must then say.
SAID = {
    "intonation": {
        "pitch_floor": (61, "floor was 61 Hz"),
        "pitch_ceiling": (410, "ceiling 410 Hz"),
        "outlier_distance": (7, "lay 7 semitones"),
        "smoothing_frames": (9, "9 frames"),
        "base_percentile": (3, "lowest 3%."),
        "pause": (0.35, "pauses of 0.35 s"),
        "register_window": (0.15, "windows of 0.15 s"),
        "register_percentile": (12, "lowest 12% of each"),
        "least_voicing": (0.08, "under 0.08 s"),
        "least_voiced_share": (0.255, "25.5% of voicing"),
        "function_words": ("mine/de.txt", "those in de.txt"),
        "global_classes": (3, "phrase classes was fixed beforehand"),
        "local_classes": (4, "accent classes was fixed beforehand"),
        "radius": (0.3, "radius of 0.3"),
        "fewest_classes": (2, "from 2 to 8"),
        "most_classes": (6, "from 3 to 6"),
        "saved_classes": ("classes.json", "saved from another study"),
    },
    "sequences": {
        "shortest_run": (3, "at least 3 matches"),
        "crossing": (False, "without crossing"),
        "longest_only": (True, "only the longest"),
        "match_score": (2, "a match scored 2"),
        "mismatch_score": (-1, "a mismatch scored -1"),
        "gap_score": (0, "a gap scored 0"),
        "reach": (45, "within 45 s"),
        "match_acts": (False, "of another speaker, within"),
    },
    "style": {
        "model": ("gone/mine", "the model “mine”"),
        "trained": ("first", "“first”, trained on this corpus and cross-fitted"),
        "context_utterances": (4, "last 4 utterances"),
        "partner_only": (True, "utterances of the other speakers"),
        "adapt": (False, "not given this corpus's word frequencies"),
    },
    "convergence": {
        "intervals": (6, "6 intervals"),
        "shuffles": (1500, "1,500 rotations"),
        "keep_order": (False, "200 shuffles"),
    },
    "lexical": {
        "non_partners": (7, "7 surrogate partners"),
        "nearby_turns": (11, "11 turns from"),
        "max_lag": (9, "lag of 9"),
        "dictionary": ("mine/liwc.dic", "the dictionary liwc.dic"),
        "categories": (["articles"], "(only articles)"),
        "word_list": ("mine/words.txt", "those in words.txt"),
        "top_words": (40, "40 most frequent"),
        "least_prompts": (5, "5 prompts"),
        "join_utterances": (False, "replies were utterances"),
    },
    "acoustic": {
        "non_partners": (1, "1 surrogate partner per speaker. These"),
        "nearby_turns": (12, "12 turns from"),
        "max_lag": (8, "lag of 8"),
        "pause": (0.07, "pauses of 0.07 s"),
        "frame": (30, "frames of 30 s"),
        "step": (5, "5 s apart"),
        "lags": (2, "2 steps"),
    },
    "statistics": {
        "adjustment": ("holm", "Holm"),
        "beyond_chance": (True, "each measure's value minus chance"),
    },
}
# These count only with tiers or results that the demo lacks.
BY_THE_DATA = {
    "style": {"twin", "compared_replies"},
    "intonation": {"use_tiers", "phrase_tier", "accent_tier", "content_tags"},
    "lexical": {"curve_columns", "shared_expressions", "tagger", "semantic", "encoder"},
    "acoustic": {"voice_quality"},
    "statistics": {"permutations"},
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return sample_study(tmp_path_factory.mktemp("samples"))


def text_of(study, corpus=None, **changes):
    """The methods, as if the study's results had come from other settings or another corpus."""
    supposed = {"settings": study.settings.changed(**changes), "corpus": corpus or study.corpus}
    return " ".join(methods_of(type("Supposed", (Study,), supposed)(study.path)).paragraphs)


def test_every_setting_is_accounted_for():
    for section, options in Settings():
        if isinstance(options, Options) and section != "reading":
            assert set(dict(options)) == {*SAID[section], *BY_THE_DATA.get(section, ())}


@pytest.mark.parametrize("section", SAID)
def test_a_changed_setting_is_told(demo, section):
    default = text_of(demo)
    for name, (value, phrase) in SAID[section].items():
        assert phrase not in default, name
        assert phrase in text_of(demo, **{section: {name: value}}), name


def test_the_model_has_its_say(demo, tmp_path):
    shutil.copy(BUNDLED / RECORD, tmp_path)
    record = ModelRecord.read(tmp_path)
    config = record.config.model_copy(update={"partner_only": True, "stylebook": False})
    record.model_copy(update={"config": config}).write(tmp_path)
    text = text_of(demo, style={"model": tmp_path})
    assert "10 utterances of the other speakers" in text and "had no stylebook" in text


def test_automatic_word_times_and_tiers_are_told(demo):
    words, labels = demo.corpus.words, demo.corpus.labels.reindex([0, 1])
    corpus = replace(
        demo.corpus,
        words=words.assign(confidence=words["start"].head(100)),
        labels=labels.assign(kind=["pos", "other"], tier=["tags", "IP"]),
    )
    chosen = {"phrase_tier": "IP", "accent_tier": "absent", "content_tags": ["N"]}
    text = text_of(demo, corpus, intonation=chosen)
    assert f"100 of {len(words):,} words were found automatically" in text
    assert "“IP” marked phrases" in text and "content words (N)" in text and "absent" not in text
    assert "“IP”" not in text_of(demo, corpus, intonation=chosen | {"use_tiers": False})


def test_only_what_was_computed_is_described_and_cited(tmp_path_factory):
    methods = methods_of(written_study(tmp_path_factory))
    text, cited = " ".join(methods.paragraphs), " ".join(each.full for each in methods.references)
    for used in ("seed 7", "5 intervals", "20 rotations", "12 most frequent", "Holm"):
        assert used in text
    absent = "Benjamini", "F0", "stylebook", "expressions", "same dialogue act"
    assert [word for word in absent if word in text] == []
    assert "Gonzales" in cited and "Reichel" in cited
    assert not any(name in cited for name in ("Duplessis", "Boersma", "Chiu", "Kousidis"))


def test_every_measure_has_its_reference():
    assert {measure.citation for measure in MEASURES.values()} - {""} <= set(REFERENCES)


def test_pairs_whose_chance_is_from_other_teams_are_counted(demo, tmp_path):
    assert "from other teams instead" not in text_of(demo)
    said = [(f"c{n}", speaker, "go") for n in range(4) for speaker in "AABB"]
    corpus = corpus_of(*said)
    times = {"start": np.arange(16.0), "end": np.arange(1.0, 17)}
    utterances = corpus.utterances.assign(**times)
    tones = utterances[["conversation", "speaker", *times]].assign(
        tier="t", kind="tones", label="H"
    )
    corpus = replace(corpus, utterances=utterances, labels=tones)
    study = analyze(corpus, tmp_path, only="labels", jobs=1)
    assert "8 of the 8 pairs took such chunks from other teams instead" in text_of(study)
    assert "s(x, y)" not in text_of(study)  # Sequences draw their chance levels otherwise.


def test_pitch_from_the_users_tracks_is_not_credited_to_praat(demo):
    tracked = replace(demo.corpus, recordings=demo.corpus.recordings.assign(pitch_path="a.f0"))
    text = text_of(demo, tracked)
    assert text.count("read from the pitch tracks") == 2 and "autocorrelation" not in text


def test_tests_of_two_kinds_each_say_which_comparisons_they_made(tmp_path):
    corpus = random_corpus(teams=8, utterances=30)
    names = corpus.conversations["conversation"]
    corpus = replace(
        corpus,
        conversations=corpus.conversations.assign(game=np.resize(["x", "y"], len(names))),
        speakers=corpus.speakers.assign(side=corpus.speakers["speaker"]),
    )
    study = analyze(corpus, tmp_path, only="lexical", conditions=["game", "side"], jobs=1)
    compared = split_tests(study.tests.dropna(subset="p"))[1]
    exact = (compared["method"] != "cluster-robust").sum()
    assert 0 < exact < len(compared)
    assert f"That applies to {exact} of the {len(compared)} comparisons" in text_of(study)
