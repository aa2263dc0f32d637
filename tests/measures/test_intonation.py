"""The intonation family from sound to tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.metrics import adjusted_rand_score

import entrain_core
from benchmarks.intonation_planted import RATE, planted_corpus, voice
from entrain_core.corpus.build import build_corpus
from entrain_core.errors import InputError
from entrain_core.intonation.stylization import COEFFICIENTS
from entrain_core.measures.contours import contour_similarity
from entrain_core.speech.audio import info
from entrain_core.stats.variables import Results
from entrain_core.study.reviewing import stored_f0
from entrain_core.views.intonation import classes_of, inspect


def analyzed(corpus, folder, **intonation):
    return entrain_core.analyze(corpus, folder, only="intonation", jobs=1, intonation=intonation)


def words_corpus(words, recordings):
    """An utterance per (speaker, start, end, word); recordings are dicts."""
    table = pd.DataFrame(words, columns=["speaker", "start", "end", "word"]).assign(
        conversation="c"
    )
    return build_corpus(
        table.rename(columns={"word": "text"}),
        words=table.assign(utterance=table.index),
        recordings=pd.DataFrame(recordings).assign(conversation="c"),
    )


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    corpus, truth = planted_corpus(folder)
    return analyzed(corpus, folder / "study"), truth


def test_planted_shapes_come_back_unaided_with_their_names(planted):
    study, truth = planted
    local = study.contours.query("level == 'local'")
    assert adjusted_rand_score(truth, local["contour_class"].to_numpy(int)) >= 0.9
    assert (local["class_name"] == truth).mean() > 0.95
    assert study.contours.query("level == 'global'")["c1"].mean() == pytest.approx(-3, abs=0.7)
    assert study.table("ranges")["ceiling"].is_monotonic_decreasing  # "high", then "low"


def test_one_utterance_alone_is_as_the_study_has_it(planted):
    study, _ = planted
    stored, columns = study.contours.query("utterance == 7"), [*COEFFICIENTS, "contour_class"]
    pd.testing.assert_frame_equal(
        inspect(study, 7).segments[columns], stored[columns].reset_index(drop=True)
    )


@pytest.mark.slow
def test_a_setting_reruns_only_later_stages_and_gives_its_preview(tmp_path):
    def entries():
        return [len(list((tmp_path / "s" / "cache" / stage).iterdir())) for stage in stages]

    stages = "track_speech", "stylize_conversation", "cluster_contours"
    corpus, _ = planted_corpus(tmp_path, utterances=10)
    study = analyzed(corpus, tmp_path / "s")
    for change, expected in (
        ({"local_classes": 2}, [1, 1, 4]),
        ({"smoothing_frames": 21}, [1, 2, 6]),
        ({"pitch_floor": 60}, [2, 3, 8]),
    ):
        preview = inspect(study, 3, study.settings.changed(intonation=change).intonation).segments
        after = analyzed(corpus, tmp_path / "s", **change).contours.query("utterance == 3")
        assert entries() == expected
        assert preview["c1"].tolist() == pytest.approx(after["c1"].tolist())


def test_saved_classes_apply_to_a_corpus_too_small_to_cluster(planted, tmp_path):
    (tmp_path / "classes.json").write_text(classes_of(planted[0]).to_json())
    corpus, truth = planted_corpus(tmp_path, seed=1, utterances=1, words=(5, 5))
    alone = analyzed(corpus, tmp_path / "s")
    assert alone.contours["contour_class"].isna().all()
    assert (
        alone.measures.query("measure != 'contour_similarity'")["note"]
        .str.contains("too few contours")
        .all()
    )
    study = analyzed(corpus, tmp_path / "s", saved_classes=tmp_path / "classes.json")
    assert study.contours.query("level == 'local'")["class_name"].tolist() == truth


def test_overlap_on_one_channel_belongs_to_neither(tmp_path):
    #  A  [0 ------- 1]
    #  B      [0.4 0.7]
    own = voice(np.full(RATE, 200.0)) * (abs(np.arange(RATE) / RATE - 0.55) < 0.15)
    soundfile.write(tmp_path / "c.wav", np.array([voice(np.full(RATE, 120.0)), own]).T, RATE)
    words = [("A", 0, 1, "moon"), ("B", 0.4, 0.7, "yeah")]
    files = {"speaker": ["A", "B"], "path": str(tmp_path / "c.wav")}
    one = analyzed(words_corpus(words, files | {"channel": 0}), tmp_path / "one")
    assert np.flatnonzero(np.isnan(stored_f0(one, 0).hertz[5:95])).tolist() == list(range(35, 65))
    assert set(one.contours["speaker"]) == {"A"}
    assert "talks over it" in one.utterances["contour_note"][1]
    two = analyzed(words_corpus(words, files | {"channel": [0, 1]}), tmp_path / "two")
    assert set(two.contours["speaker"]) == {"A", "B"}


def test_a_users_pitch_track_is_used_by_channel_and_needs_no_sound(tmp_path):
    times = np.arange(0, 1.2, 0.005)
    np.savetxt(tmp_path / "c.f0", np.array([times, 100 * 2 ** (times / 2), 200 * 2**-times]).T)
    tracks = {"speaker": ["A", "B"], "pitch_path": str(tmp_path / "c.f0"), "channel": [0, 1]}
    corpus = words_corpus([("A", 0.1, 1.1, "banana"), ("B", 0.1, 1.1, "xyzzy")], tracks)
    slopes = analyzed(corpus, tmp_path / "s").contours.query("level == 'global'")["c1"]
    assert slopes.tolist() == pytest.approx([6, -12], rel=0.03)


def test_a_long_utterance_is_tracked_whole(tmp_path):
    soundfile.write(tmp_path / "c.wav", voice(np.linspace(100, 200, 45 * RATE)), RATE)
    corpus = words_corpus(
        [("A", 1, 44, "moon")], {"speaker": ["A"], "path": str(tmp_path / "c.wav")}
    )
    raw = stored_f0(analyzed(corpus, tmp_path / "s"), 0)
    assert raw.hertz == pytest.approx(100 + raw.times * 100 / 45, abs=0.1)


def test_silence_and_missing_sound_give_reasons(tmp_path):
    soundfile.write(tmp_path / "c.wav", np.zeros(RATE), RATE)
    words = [("A", 0, 0.5, "moon"), ("A", 0.6, 0.63, "go"), ("B", 1, 2, "sun"), ("A", 5, 6, "late")]
    corpus = words_corpus(words, {"speaker": ["A"], "path": str(tmp_path / "c.wav")})
    study = analyzed(corpus, tmp_path / "s")
    assert study.contours.empty
    assert study.measures["value"].isna().all()
    reasons = "too little voicing", "too short", "no recording", "too little voicing"
    assert all(map(str.__contains__, study.utterances["contour_note"], reasons))
    with pytest.raises(InputError, match="no tier 'IP'"):
        analyzed(corpus, tmp_path / "s", phrase_tier="IP")


@pytest.mark.parametrize(
    ("name", "start", "end", "hertz"),
    [
        ("falsetto", 0.75, 1.9, (280, 600)),
        ("laughter", 0.6, 3.2, (75, 200)),
        ("whisper", 0.4, 2.15, None),
        ("creaky", 0.3, 3.9, None),
    ],
)
def test_unusual_voices_give_a_sound_contour_or_a_reason(shared, tmp_path, name, start, end, hertz):
    file = shared / "corpora" / "audio-formats" / f"mfa_{name}.flac"
    assert info(file).duration > end
    corpus = words_corpus([("A", start, end, "moon")], {"speaker": ["A"], "path": str(file)})
    study = analyzed(corpus, tmp_path / "s")
    if hertz is None:
        assert study.contours.empty
        assert "too little voicing" in study.utterances["contour_note"][0]
    else:
        f0 = inspect(study, 0).stylization.clean
        contour = f0.in_hertz(f0.semitones)
        assert hertz[0] < contour.min() < contour.max() < hertz[1]


@pytest.mark.slow
def test_real_calls_give_several_classes_and_the_same_with_two_processes(shared, tmp_path):
    corpus = entrain_core.read_corpus(shared / "corpora" / "harper-valley")
    heard = corpus.recordings["conversation"].isin(corpus.conversations["conversation"][:5])
    corpus = replace(corpus, recordings=corpus.recordings[heard])
    study = analyzed(corpus, tmp_path / "one")
    assert study.contours.groupby("level")["contour_class"].nunique().between(3, 8).all()
    assert (study.measures["value"].notna() | (study.measures["note"] != "")).all()
    again = entrain_core.analyze(corpus, tmp_path / "two", only="intonation", jobs=2)
    for name in ("contours", "measures"):
        pd.testing.assert_frame_equal(study.table(name), again.table(name))


@pytest.mark.slow
def test_the_measures_are_also_kept_at_one_class_fewer_and_one_more(tmp_path):
    corpus, _ = planted_corpus(tmp_path, utterances=16)
    variants = analyzed(corpus, tmp_path / "s", local_classes=4).table("variants", "intonation")
    for setting, count in (("one class fewer", 3), ("one class more", 5)):
        measures = analyzed(corpus, tmp_path / "s", local_classes=count).measures
        both = (
            variants[variants["setting"] == setting]
            .query("feature == 'local_contour'")
            .merge(measures, on=["conversation", "measure", "feature"])
        )
        assert len(both) >= 5
        assert both["value_x"].equals(both["value_y"]) and both["baseline_x"].equals(
            both["baseline_y"]
        )


def test_contour_similarity_needs_no_classes(planted):
    #  offset 0: distances 4 and 0    offset 1: distances 1 and 0
    shorter, longer = np.array([[4.0], [3]]), np.array([[0.0], [3], [3]])
    assert (
        contour_similarity(shorter, longer)
        == contour_similarity(longer, shorter)
        == (1 / 2 + 1) / 2
    )
    assert contour_similarity(longer, longer) == 1
    row = planted[0].measures.query(
        "measure == 'contour_similarity' and feature == 'local_contour'"
    )
    assert row["value"].item() == pytest.approx(row["baseline"].item(), abs=0.05)


def test_the_statistics_are_given_the_neighbouring_numbers_of_classes(planted):
    study = planted[0]
    tables = {
        name: study.table(name).assign(family="intonation") for name in ("measures", "variants")
    }
    variants = Results.of(tables, study.corpus.conversations["conversation"]).variants
    assert [each.excess["local_alignment:local_contour"].count() for each in variants] == [1, 1]
