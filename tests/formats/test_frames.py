from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import entrain_core
from entrain_core.errors import InputError
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.reading import read_sources
from tests.formats.samples import HEADER, TALK, said

FRAME = pd.DataFrame(TALK, columns=HEADER)
NOON = pd.Timestamp("2024-03-05 12:00")


def read(source, *metadata):
    report = ImportReport()
    corpus = read_sources([source], report, tables=metadata)
    report.check()
    return corpus, report


def timed(change):
    return FRAME.assign(start=change(FRAME.start), end=change(FRAME.end))


def timedelta(seconds):
    return pd.to_timedelta(seconds, "s")


def test_a_frame_equals_its_csv(tmp_path):
    talk = pd.concat([FRAME.assign(Dyad=n, session=n, game=f"g{n}") for n in (1, 2)])
    talk = talk.assign(
        pitch=[*np.random.default_rng(0).random(7), np.nan], fluent=[True, False] * 4
    )
    survey = pd.DataFrame({"session": [2, 1, 3], "score": [0.1 + 0.2, np.nan, 1e-20]})
    paths = tmp_path / "DataFrame.csv", tmp_path / "metadata DataFrame.csv"
    for frame, path in zip((talk, survey), paths, strict=True):
        frame.to_csv(path, index=False)
    before = talk.copy()
    (ours, report), (expected, expected_report) = read(talk, survey), read(*paths)
    for name, table in expected.tables().items():
        pd.testing.assert_frame_equal(ours.tables()[name], table, check_exact=True)
    assert repr(replace(report, files=sorted(report.files.items()))) == repr(
        replace(expected_report, files=sorted(expected_report.files.items()))
    ).replace(".csv", "")
    np.testing.assert_array_equal(ours.utterances.pitch, talk.pitch)
    assert ours.conversations.score[1] == 0.1 + 0.2
    pd.testing.assert_frame_equal(talk, before)


FORMS = {
    "plain": FRAME,
    "objects": FRAME.astype(object),
    "categories": FRAME.astype("category"),
    "nullable": FRAME.convert_dtypes(),
    "arrow": FRAME.convert_dtypes(dtype_backend="pyarrow"),
    "float32": timed(lambda t: t.astype("float32")),
    "milliseconds": timed(lambda t: (t * 1000).astype(int)),
    "timedeltas": timed(timedelta),
    "timedelta objects": timed(timedelta).astype(object),
    "named index": FRAME.set_index(["speaker", "start"]),
    "index that repeats a column": FRAME.set_index("speaker", drop=False),
    "unnamed index": FRAME.set_axis([9, 9, 3, 1]),
    "no header": pd.DataFrame(TALK),
    "two header rows": FRAME.set_axis(pd.MultiIndex.from_product([HEADER, [""]]), axis=1),
    "empty row": FRAME.reindex([0, 1, 99, 2, 3]),
}


@pytest.mark.parametrize("name", FORMS)
def test_types_and_layouts(name):
    assert said(read(FORMS[name])[0]) == TALK


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_datetimes_count_from_the_first_and_nat_is_missing(zone):
    frame = timed(lambda t: NOON.tz_localize(zone) + timedelta(t))
    frame.loc[1, "end"] = pd.NaT
    assert said(read(frame)[0], "start", "end") == [(0, 1.75), (2, None), (59, 60.5), (61, 62.625)]


def test_the_unit_of_a_timedelta_is_not_guessed():
    corpus, _ = read(timed(lambda t: timedelta(t * 1000)))
    assert corpus.utterances.start.tolist() == [500, 2500, 59_500, 61_500]


@pytest.mark.parametrize(("dtype", "first"), [(float, 1), ("Int64", 2**60), ("category", 2**60)])
def test_integer_ids_stay_integers_beside_a_missing_one(dtype, first):
    ids = pd.Series([first, first + 1, None, first + 1], dtype="Int64").astype(dtype)
    corpus, _ = read(FRAME.assign(speaker=ids))
    assert said(corpus, "speaker") == [(f"{first}",), (f"{first + 1}",), (None,), (f"{first + 1}",)]


def test_metadata_by_its_index_with_no_question_about_thousands():
    talk = pd.concat([FRAME.assign(conversation=n) for n in (1, 2)])
    survey = pd.DataFrame({"score": [1.234, 150], "took": timedelta([90, 0.5])}, [1, 2])
    corpus, _ = read(talk, survey.rename_axis("conversation"))
    assert corpus.conversations[["score", "took"]].to_numpy().tolist() == [[1.234, 90], [150, 0.5]]


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        ([FRAME.head(0)], "DataFrame: This has no rows"),
        ([pd.DataFrame()], "DataFrame: This has no rows"),
        ([FRAME.assign(end=1.0)], "DataFrame, line 3: Most times here can't be right"),
        ([pd.DataFrame({"a": [1, 2]})], "DataFrame: No column holds what was said"),
        ([FRAME, pd.DataFrame({"a": ["x"]})], "metadata DataFrame: No column names the conv"),
    ],
)
def test_bad_frames_are_refused(frames, message):
    with pytest.raises(InputError, match=f"^{message}"):
        read(*frames)


def test_a_users_blank_column_stays_as_missing_numbers():
    frame = pd.DataFrame({"speaker": ["A", "B"], "text": "go left", "F1": None, "team": None})
    scores = pd.DataFrame({"conversation": ["DataFrame"], "n": 3})
    corpus = entrain_core.read_corpus(frame.assign(n=None), scores)
    assert corpus.utterances["F1"].dtype == float and corpus.utterances["F1"].isna().all()
    assert not {"team", "n"} & set(corpus.utterances)
