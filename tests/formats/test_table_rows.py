import datetime
import re

import pytest

from entrain_core.errors import InputError
from tests.formats.samples import HEADER, TALK, clean, clock, messages, read, said, table, xls, xlsx


def timed(change, **options):
    return table([(s, change(a), change(b), t) for s, a, b, t in TALK], **options)


SAVED = {
    "utf-16": table().encode("utf-16"),
    "utf-8 with a mark": table().encode("utf-8-sig"),
    "windows": table().replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": table().replace("\n", "\r"),
    "decimal commas": timed(lambda t: str(t).replace(".", ","), separator=";"),
    "quoted decimal commas": timed(lambda t: str(t).replace(".", ",")),
    "bars": table(separator="|"),
    "declared separator": "sep=;\n" + table(separator=";"),
    "titles": "Map game, round 1\nExported on Monday,,,\n\n" + table(),
    "empty rows and columns": ",,,,\n"
    + "".join(f",{line},\n,,,,\n" for line in table().splitlines()),
    "header repeated": table(TALK[:2]) + table(TALK[2:]),
    "other names": table(header=("WHO ", "Begin Time - ss.msec", "End Time - ss.msec", "Sentence")),
    "unknown names": table(header=("Puhuja", "Alku", "Loppu", "Teksti")),
    "no header": table(header=()),
    "milliseconds": timed(lambda t: round(t * 1000)),
    "milliseconds by name": timed(
        lambda t: round(t * 1000), header=("speaker", "startMs", "end (ms)", "text")
    ),
    "thousands": timed(
        lambda t: f"{round(t * 1000):,}", header=("speaker", "start_ms", "end_ms", "text")
    ),
    "hh:mm:ss": timed(clock),
    "mm:ss": timed(lambda t: clock(t)[3:]),
    "days": timed(lambda t: t / 86400),
    "durations": table(
        [(s, a, b - a, t) for s, a, b, t in TALK], ("speaker", "onset", "duration", "text")
    ),
    "speakers' case": table([*TALK[:3], ("bo ", *TALK[3][1:])]),
    "spans": table(
        [(s, f"{clock(a)} - {clock(b)}", t) for s, a, b, t in TALK], ("who", "time", "text")
    ),
    "speakers in the text": table([(a, b, f"{s}: {t}") for s, a, b, t in TALK], (), "\t"),
    "elan's export": table(
        [(s, "", clock(a), a, clock(b), b, b - a, t) for s, a, b, t in sorted(TALK)], (), "\t"
    ),
    "spaces around quotes": table().replace(',"', ', "').replace('"\n', '" \n'),
    "units": table([("", "s", "s", ""), *TALK]),
    "totals": table() + "Total,124,130.375,\n",
    "full-width letters": table().replace("Bo", "Ｂｏ", 1),
    "rows by speaker": table(sorted(TALK)),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name):
    assert said(clean(tmp_path, {"t.csv": SAVED[name]})) == TALK


def test_cells_may_span_lines_but_a_stray_quote_swallows_nothing(tmp_path):
    start = "speaker,text\n" + "A,go on\nB,I will\n" * 40
    assert said(clean(tmp_path, {"t.csv": start + 'A,"two\nlines"\n'}), "text")[-1] == (
        "two\nlines",
    )
    with pytest.raises(InputError, match=r"t\.csv, line 82: A quotation mark"):
        clean(tmp_path, {"t.csv": start + 'A,"open\nB,lost\nA,"so, fine"\n'})


def test_tabs_may_come_with_unescaped_quotes(tmp_path):
    corpus = clean(tmp_path, {"t.tsv": 'speaker\ttext\nA\t"stop" it says\nB\t"so we do\n'})
    assert said(corpus, "text") == [('"stop" it says',), ('"so we do',)]


def test_short_and_long_rows_deep_in_a_table(tmp_path):
    start = "speaker,text,act\n" + "A,go on,ask\nB,I will,agree\n" * 600
    corpus = clean(tmp_path, {"t.csv": start + "A,short\n\nB,long,ask, ,\nA,last"})
    assert said(corpus, "text", "dialogue_act")[1199:] == [
        ("I will", "agree"),
        ("short", None),
        ("long", "ask"),
        ("last", None),
    ]
    with pytest.raises(InputError, match="line 1202: This row has 4 cells"):
        clean(tmp_path, {"t.csv": start + "A,well, no,ask\n"})


@pytest.mark.parametrize(
    ("row", "start", "message"),
    [
        ("Bo,soon,70,ok", None, "line 6: 'soon' is no time"),
        ("Bo,70,69,ok", 70, "line 6: the time from 70 to 69 s is impossible"),
        ("Bo,70,inf,ok", 70, "line 6: 'inf' is no time"),
    ],
)
def test_a_bad_time_spoils_its_own_row(tmp_path, row, start, message):
    corpus, report = read(tmp_path, {"t.csv": table() + row})
    assert said(corpus) == [*TALK, ("Bo", start, None, "ok")]
    assert report.is_settled and f"t.csv, {message}" in messages(report)


def test_a_file_of_bad_times_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 2, column 'start': Found 'soon', which is no time"):
        clean(tmp_path, {"t.csv": timed(lambda _: "soon")})


@pytest.mark.parametrize("separator", "\t,|")
def test_quotation_marks_that_span_whole_rows_are_text(tmp_path, separator):
    rows = [HEADER, ("A", "1", "2", '"go left'), ("B", "2", "3", "uh huh"), ("A", "3", "4", 'now"')]
    text = "".join(separator.join(row) + "\n" for row in rows)
    assert said(clean(tmp_path, {"t.csv": text}), "text") == [(row[3],) for row in rows[1:]]


def test_bars_with_no_header_and_a_label_after_the_text(tmp_path):
    rows = [(who, text, act) for (who, *_, text), act in zip(TALK, "qsqa", strict=True)] * 3
    corpus = clean(tmp_path, {"t.txt": table(rows, (), "|").replace('""', "'")})
    assert corpus.speakers.speaker.tolist() == ["Ann", "Bo"]


def test_timestamps_count_from_the_start_of_each_conversation_across_midnight(tmp_path):
    stamps = [
        "31/12/2020 23:59:58",
        "01/01/2021 00:00:03",
        "02/01/2021 10:00:00",
        "02/01/2021 10:00:07",
    ]
    rows = zip("aabb", "ABAB", stamps, ["hello there"] * 4, strict=True)
    corpus = clean(tmp_path, {"t.csv": table(rows, ("chat_id", "sender", "timestamp", "message"))})
    assert corpus.utterances.start.tolist() == [0, 5, 0, 7]


def test_minutes_that_a_spreadsheet_took_for_hours(tmp_path):
    rows = [
        ("A", datetime.time(0, 1), datetime.time(0, 3), "go left of it"),
        ("B", datetime.time(1, 4), datetime.time(1, 6), "left of what then"),
    ]
    assert said(clean(tmp_path, {"t.xlsx": xlsx(one=[HEADER, *rows])}), "start", "end") == [
        (1, 3),
        (64, 66),
    ]


def test_the_teams_corpus_has_a_sheet_for_each_game(tmp_path):
    header = ("TeamID", "Speaker_Role", "Timestamp_Start", "Timestamp_End", "Utterance")
    games = {
        f"Team7_Game{n}.xls": xls(
            [header, *((7, s, a, b, f"{t} {n}") for s, a, b, t in TALK)], (2, 3)
        )
        for n in (1, 2)
    }
    corpus = clean(tmp_path, games)
    assert corpus.conversations.to_numpy().tolist() == [["Team7_Game1", "7"], ["Team7_Game2", "7"]]
    assert corpus.utterances.end.tolist() == [row[2] for row in TALK] * 2


def test_coraal(tmp_path):
    rows = [
        (1, "DCA_int_01", 0.5, "so where did you grow [up then?]", 2.0),
        (2, "DCA_se1", 1.5, "[I grew] up in /RD-PLACE-2/ <laugh>", 3.0),
        (3, "DCA_se1", 3.0, "(pause 0.50)", 3.5),
        (4, "DCA_se1", 3.5, "I [did,] /unintelligible/ then", 5.0),
    ]
    corpus = clean(
        tmp_path, {"t.txt": table(rows, ("Line", "Spkr", "StTime", "Content", "EnTime"), "\t")}
    )
    assert corpus.utterances.spoken.tolist() == [
        "so where did you grow up then?",
        "I grew up in",
        "",
        "I did, then",
    ]


def test_rows_of_words_become_utterances_at_pauses(tmp_path):
    rows = [
        ("A", 0, 0.3, "go"),
        ("B", 0.1, 0.4, "mhm"),
        ("A", 0.3, 0.6, "left,"),
        ("A", 1.2, 1.5, "now"),
    ]
    corpus = clean(tmp_path, {"t.csv": table(rows, ("speaker", "start", "end", "word"))})
    assert said(corpus) == [
        ("A", 0, 0.6, "go left,"),
        ("B", 0.1, 0.4, "mhm"),
        ("A", 1.2, 1.5, "now"),
    ]
    assert corpus.words[["utterance", "word"]].to_numpy().tolist() == [
        [0, "go"],
        [0, "left"],
        [1, "mhm"],
        [2, "now"],
    ]


@pytest.mark.parametrize("second", ["session", "Durchgang"])
def test_each_dyads_sessions_stay_apart(tmp_path, second):
    rows = [(dyad, session, *row) for dyad in ("d1", "d2") for session in (1, 2) for row in TALK]
    scores = table(
        [(d, n, 10 * n) for d in ("d2", "d1") for n in (1, 2)], ("dyad", second, "score")
    )
    corpus = clean(tmp_path, {"t.csv": table(rows, ("dyad", second, *HEADER)), "m.csv": scores})
    assert corpus.conversations.to_numpy().tolist() == [
        [f"{d} {n}", d, n, 10 * n] for d in ("d1", "d2") for n in (1, 2)
    ]


def test_ids_come_out_of_a_longer_field(tmp_path):
    rows = [
        (f"{m}.{who}.{n}", "so it goes")
        for m in (1, 2)
        for n in (1, 2, 3)
        for who in ("Pink", "Blue")
    ]
    corpus = clean(tmp_path, {"t.csv": table(rows, ("Participant", "Sentence"))})
    assert set(said(corpus, "conversation", "speaker")) == {
        (m, w) for m in "12" for w in ("Pink", "Blue")
    }
    corpus = clean(tmp_path, {}, splits={"Participant": "{speaker}.{conversation}.*"})
    assert corpus.conversations.conversation.tolist() == ["Blue", "Pink"]


def test_a_toss_up_is_asked_and_the_answer_is_used(tmp_path):
    rows = [("A", "x", "go left now"), ("B", "y", "left of what"), ("A", "x", "of the mill")] * 3
    files = {"t.csv": table(rows, ("eins", "zwei", "text"))}
    with pytest.raises(InputError, match="Either 'eins' or 'zwei' could be the speaker"):
        clean(tmp_path, files)
    assert clean(tmp_path, files, columns={"zwei": "speaker"}).speakers.speaker.tolist() == [
        "x",
        "y",
    ]


def test_a_time_unit_and_a_speaker_can_be_corrected(tmp_path):
    corpus = clean(
        tmp_path, {"t.csv": table()}, time_units={"start": "minutes"}, speakers={"Bo": "Bob"}
    )
    assert said(corpus)[1][:3] == ("Bob", 150, 240)


def test_turn_numbers_undo_a_sorting_by_speaker(tmp_path):
    rows = sorted((speaker, turn, text) for turn, (speaker, *_, text) in enumerate(TALK, 8))
    corpus = clean(tmp_path, {"t.csv": table(rows, ("speaker", "Turn", "text"))})
    assert said(corpus, "text") == [(row[3],) for row in TALK]


def test_a_column_of_dates_joins_the_times_of_day(tmp_path):
    rows = [
        ("c", "5 Mar 2024", "21:00", "Ann", "good night"),
        ("c", "5 Mar 2024", "21:01", "Bo", "sleep well"),
        ("c", "6 Mar 2024", "08:00", "Ann", "good morning"),
        ("c", "6 Mar 2024", "08:02", "Bo", "hello there"),
    ]
    corpus = clean(tmp_path, {"t.csv": table(rows, ("chat_id", "Date", "Time", "sender", "text"))})
    assert corpus.utterances.start.tolist() == [0, 60, 11 * 3600, 11 * 3600 + 120]


def test_samples_are_not_taken_for_milliseconds(tmp_path):
    files = {"t.csv": timed(lambda seconds: round(seconds * 16_000))}
    with pytest.raises(InputError, match="could be milliseconds, microseconds or samples"):
        clean(tmp_path, files)
    assert said(clean(tmp_path, files, time_units={"start": "samples at 16000 Hz"})) == TALK


def test_a_named_encoding_is_used_and_a_mistyped_one_refused(tmp_path):
    files = {"t.csv": "speaker,text\nA,иди налево".encode("cp1251")}
    assert said(clean(tmp_path, files, encoding="cp1251"), "text") == [("иди налево",)]
    with pytest.raises(ValueError, match="no text encoding 'cp1215'"):
        clean(tmp_path, files, encoding="cp1215")


def test_a_column_of_unreadable_timestamps_is_pointed_out(tmp_path):
    rows = [(f"Monday at {n}", speaker, text) for n, (speaker, *_, text) in enumerate(TALK)]
    _, report = read(tmp_path, {"t.csv": table(rows, ("timestamp", "sender", "text"))})
    assert "'timestamp' was not read as times ('Monday at 0')" in report.questions[0].question


@pytest.mark.parametrize(
    ("header", "as_start", "per_second"),
    [
        (("start", "duration"), lambda t: t * 1000, 1000),
        (("start", "duration"), float, 1000),
        (("start", "duration_ms"), float, 1000),
        (("start (s)", "duration"), float, 1000),
        (("start_ms", "duration"), lambda t: t * 1000, 1),
        (("start", "duration"), clock, 1000),
    ],
)
def test_starts_and_durations_may_differ_in_unit(tmp_path, header, as_start, per_second):
    rows = [(s, as_start(a), (b - a) * per_second, t) for s, a, b, t in TALK]
    assert said(clean(tmp_path, {"t.csv": table(rows, ("speaker", *header, "text"))})) == TALK


def test_starts_far_apart_for_their_durations_are_asked_about(tmp_path):
    rows = [(s, a * 1000, b - a, t) for s, a, b, t in TALK]
    files = {"t.csv": table(rows, ("speaker", "start", "duration", "text"))}
    with pytest.raises(InputError, match="'start' could be seconds or milliseconds"):
        clean(tmp_path, files)
    assert said(clean(tmp_path, files, time_units={"start": "milliseconds"})) == TALK


def test_day_and_month_are_asked_about_only_where_they_change_a_time(tmp_path):
    stamps = ["03/04/2024 10:00", "03/04/2024 10:01", "04/04/2024 10:00", "04/04/2024 10:02"]

    def chats(names):
        rows = zip(names, "ABAB", stamps, ["hello there"] * 4, strict=True)
        return {"t.csv": table(rows, ("chat_id", "sender", "timestamp", "message"))}

    assert clean(tmp_path, chats("aabb")).utterances.start.tolist() == [0, 60, 0, 120]
    with pytest.raises(InputError, match="the day or the month"):
        clean(tmp_path, chats("aaaa"))


def test_one_file_in_milliseconds_among_files_in_seconds_is_named(tmp_path):
    files = {"a.csv": table(), "b.csv": timed(lambda t: round(t * 1000))}
    with pytest.raises(InputError, match=r"b\.csv: The times here have another unit .* a\.csv"):
        clean(tmp_path, files)
    files["b.csv"] = files["b.csv"].replace("start", "start (ms)")
    assert said(clean(tmp_path, files)) == TALK * 2


def test_a_column_with_many_cells_of_na_is_still_one_of_times(tmp_path):
    rows = [(s, a, b - a if s == "Ann" else "NA", t) for s, a, b, t in TALK]
    corpus = clean(tmp_path, {"t.csv": table(rows, ("speaker", "start", "duration", "text"))})
    assert said(corpus, "end") == [(2.25,), (None,), (61,), (None,)]


@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_with_no_header_may_be_a_text_file(tmp_path, separator):
    assert said(clean(tmp_path, {"t.txt": table(header=(), separator=separator)})) == TALK


@pytest.mark.parametrize("separator", ",\t")
def test_stray_quotes_swallow_no_rows_among_titles_and_short_rows(tmp_path, separator):
    rows = 'A,1,2,"go left\nB,2,3,uh huh,x\nA,3,4,now"\n'
    rows += 'B,4,5,"one, two, three\nfour, five, six, no"\n'
    text = "Map game\nExported,Monday\n\nspeaker,start,end,text,note\n" + rows
    corpus = clean(tmp_path, {"t.csv": re.sub(",(?! )", separator, text)})
    assert corpus.utterances.text.tolist() == [
        *('"go left', "uh huh", 'now"'),
        "one, two, three\nfour, five, six, no",
    ]
