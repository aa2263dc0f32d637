import json
from pathlib import Path

import pytest

from entrain_core.corpus.checks import check_corpus
from entrain_core.formats.annotation_folder import write_folder
from entrain_core.formats.praat import read_pitch_file
from tests.formats.samples import TALK, clean, elan, messages, read, table, voices

ROWS = [
    ("Ann", 0.5, 2, "go left"),
    ("Bo", 2.5, 4, "left then"),
    ("Ann", 4.5, 6, "yes go"),
    ("Bo", 6, 7.5, "I will"),
]
CALLS = {"call1.csv": table(ROWS)}
ANN, BO, BOTH = {"Ann": 0.3, "Bo": 0.003}, {"Ann": 0.001, "Bo": 0.05}, {"Ann": 0.3, "Bo": 0.05}


def sound(*channels, **options):
    return voices(*channels, rows=ROWS, **options)


def heard(corpus):
    return [(Path(row.path).name, row.channel) for row in corpus.recordings.itertuples()]


@pytest.mark.parametrize(
    ("files", "expected", "warning"),
    [
        ({"call1.wav": sound(BO, ANN)}, [("call1.wav", 1), ("call1.wav", 0)], ""),
        (
            {"audio/Call_01.flac": sound(ANN, BO, format="FLAC")},
            [("Call_01.flac", 0), ("Call_01.flac", 1)],
            "",
        ),
        ({"call1.sph": sound(BOTH, format="NIST")}, [("call1.sph", 0)] * 2, ""),
        ({"call1.wav": sound(BOTH, BOTH)}, [("call1.wav", -1)] * 2, ""),
        ({"call1.wav": sound({}, BOTH)}, [("call1.wav", 1)] * 2, ""),
        (
            {"call1_Ann.wav": sound(ANN), "Bo/call1.wav": sound(BO)},
            [("call1_Ann.wav", 0), ("call1.wav", 0)],
            "",
        ),
        (
            {
                "call1.mic0.wav": sound(BO),
                "call1.mic1.wav": sound(ANN),
                "call1.mix.wav": sound(BOTH),
            },
            [("call1.mic1.wav", 0), ("call1.mic0.wav", 0)],
            "",
        ),
        (
            {"call1_Ann.wav": sound(BO), "call1_Bo.wav": sound(ANN)},
            [("call1_Bo.wav", 0), ("call1_Ann.wav", 0)],
            "swapped",
        ),
        (
            {"call1.wav": sound({"Ann": 0.3, "Bo": 0.15}, {"Ann": 0.15, "Bo": 0.3})},
            [("call1.wav", 0), ("call1.wav", 1)],
            "Crosstalk",
        ),
        ({"call1.wav": sound({"Ann": 2}, BO)}, [("call1.wav", 0), ("call1.wav", 1)], "Clipping"),
        (
            {"call1.wav": sound(ANN, BO, seconds=5)},
            [("call1.wav", 0), ("call1.wav", 1)],
            "past the end",
        ),
        (
            {"call1.wav": sound(BOTH), "call10.wav": sound(BOTH)},
            [("call1.wav", 0)] * 2,
            "named like call10.wav",
        ),
    ],
)
def test_files_go_by_name_and_channels_by_energy(tmp_path, files, expected, warning):
    corpus, report = read(tmp_path, CALLS | files)
    assert heard(corpus) == expected
    assert warning in messages(report)
    assert len(report.findings) == bool(warning)


def test_a_channel_can_be_corrected_and_a_wrong_choice_is_pointed_out(tmp_path):
    choice = {"Ann in call1": "call1.wav, channel 2", "Bo in call1": "call1.wav, channel 1"}
    corpus, report = read(tmp_path, CALLS | {"call1.wav": sound(ANN, BO)}, channels=choice)
    assert heard(corpus) == [("call1.wav", 1), ("call1.wav", 0)]
    assert "look swapped" in messages(report)


def test_the_check_up_names_speakers_with_no_recording_or_no_partner(tmp_path):
    files = CALLS | {"call1_Ann.wav": sound(ANN), "call2.csv": table(ROWS[:1])}
    found = " ".join(finding.message for finding in check_corpus(clean(tmp_path, files)))
    assert "No recording was found for Bo in call1, Ann in call2" in found
    assert "Fewer than two speakers are named in call2" in found


def test_an_elan_link_picks_among_the_users_files_only(tmp_path):
    outside = tmp_path / "secret.wav"
    outside.write_bytes(sound(BOTH))
    link = f'<MEDIA_DESCRIPTOR MEDIA_URL="{outside.as_uri()}" '
    link += 'RELATIVE_MEDIA_URL="../secret.wav" TIME_ORIGIN="250"/>'
    files = CALLS | {"t.eaf": elan(header=link)}
    assert clean(tmp_path / "in", files).recordings.empty
    recordings = clean(tmp_path / "in", {"sound/secret.wav": sound(BOTH)}).recordings
    assert set(recordings.path) == {str((tmp_path / "in/sound/secret.wav").resolve())}
    assert set(recordings.offset) == {-0.25}


def test_harper_valley_files_start_at_their_own_times(tmp_path):
    late = {"Ann": 0, "Bo": 2000}
    segments = [
        {
            "speaker_role": s,
            "offset_ms": a * 1000,
            "start_ms": a * 1000 - late[s],
            "duration_ms": (b - a) * 1000,
            "transcript": t,
            "human_transcript": t.upper(),
            "word_offsets_ms": [0, 500],
            "word_durations_ms": [400, 400],
        }
        for s, a, b, t in ROWS
    ]
    own = [(s, a - 2, b - 2, t) for s, a, b, t in ROWS]
    files = {
        "transcript/c.json": json.dumps(segments),
        "audio/Ann/c.wav": sound(ANN),
        "audio/Bo/c.wav": voices(BO, rows=own),
    }
    corpus = clean(tmp_path, files)
    assert corpus.recordings.offset.tolist() == [0, 2]
    assert corpus.utterances.text[1] == "LEFT THEN"
    assert corpus.words[corpus.words.utterance == 1].start.tolist() == [2.5, 3.0]


def test_each_of_elans_recordings_has_its_own_origin(tmp_path):
    links = "".join(
        f'<MEDIA_DESCRIPTOR MEDIA_URL="file:///x/{name}.wav" TIME_ORIGIN="{ms}"/>'
        for name, ms in (("mic1", 0), ("mic2", 1000))
    )
    late = [(who, start + 1, end + 1, text) for who, start, end, text in TALK]
    files = {
        "t.eaf": elan(header=links).replace('"500"', '"500.25"'),
        "mic1.wav": voices(ANN, rows=TALK, seconds=65),
        "mic2.wav": voices(BO, rows=late, seconds=65),
    }
    corpus = clean(tmp_path, files)
    assert heard(corpus) == [("mic1.wav", 0), ("mic2.wav", 0)]
    assert (corpus.recordings.offset.tolist(), corpus.utterances.start[0]) == ([0, -1], 0.5)


def test_a_recording_named_like_its_transcript_is_everybodys(tmp_path):
    files = {"ann.csv": table(ROWS), "ann.wav": sound(BOTH)}
    assert heard(clean(tmp_path, files)) == [("ann.wav", 0)] * 2


@pytest.mark.parametrize(
    ("channels", "tracks", "hertz", "files"),
    [
        ((BO, ANN), {"call1_Ann.f0": "0 100", "call1_Bo.f0": "0 200"}, [100, 200], 2),
        ((BO, ANN), {"call1.f0": "0 200 100"}, [100, 200], 2),
        ((BOTH,), {"call1.f0": "0 150"}, [150, 150], 1),
    ],
)
def test_pitch_tracks_survive_a_written_folder(tmp_path, channels, tracks, hertz, files):
    corpus = clean(tmp_path / "in", CALLS | {"call1.wav": sound(*channels)} | tracks)
    write_folder(corpus, tmp_path / "out")
    written = clean(tmp_path / "out", {}).recordings
    assert [read_pitch_file(path)[1][0, 0] for path in written.pitch_path] == hertz
    assert written.pitch_path.nunique() == files


def test_one_pitch_track_for_two_channels_is_pointed_out(tmp_path):
    corpus, report = read(tmp_path, CALLS | {"call1.wav": sound(BO, ANN), "call1.f0": "0 150"})
    assert corpus.recordings.pitch_path.isna().all()
    assert "could be anyone's, and were not used: call1.f0" in messages(report)
