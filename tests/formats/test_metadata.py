"""Ten conversations of five teams. However that is written, the teams are five, or we ask."""

import io

import pandas as pd
import pytest

from entrain_core import read_corpus
from entrain_core.errors import InputError
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.values import without_missing_codes
from entrain_core.stats.variables import categories
from tests.formats.samples import HEADER, TALK, clean, messages, read, table, write, xlsx

TWO = {
    "t.csv": table(
        [(c, *row) for c in ("dyad01", "dyad02") for row in TALK], ("conversation", *HEADER)
    )
}

TALKS = [f"c{number}" for number in range(10)]
TEAMS = ["1", "1", "2", "2", "3", "3", "4", "4", "5", "5"]
SAID = [(talk, speaker, "we go left") for talk in TALKS for speaker in "ABA"]
TEN_TALKS = {"t.csv": table(SAID, ("conversation", "speaker", "text"))}


def about(corpus, *columns):
    return (
        corpus.conversations[list(columns)].astype(object).where(pd.notna, None).to_numpy().tolist()
    )


@pytest.mark.parametrize(
    "sheet",
    [
        "conversation,game,score\ndyad01,easy,1.5\ndyad02,hard,\n",
        "Scores\n\nID;game;score\nDyad 2;hard;n/a\nDYAD_1; easy;1,5\n",
        "score,game,recording\n1.5,easy,dyad01.wav\nNA,hard,dyad02.wav\n",
        "transcript,game,score,notes\ndyad01,easy,1.5,went quite well\ndyad02,hard,,\n",
        "Dyad,game,score\nYour dyad?,Which game?,How did it go?\ndyad01,easy,1.5\ndyad02,hard,\n",
        "pair number,game,score\n2,hard,\n1,easy,1.5\n",
    ],
)
def test_metadata_joins_by_whichever_column_names_the_conversations(tmp_path, sheet):
    corpus = clean(tmp_path, TWO | {"survey.csv": sheet})
    assert about(corpus, "game", "score") == [["easy", 1.5], ["hard", None]]


def test_spss_labels_name_conditions_and_ratings_stay_numbers(tmp_path):
    import pyreadstat

    values = pd.DataFrame({"dyad": [1.0, 2.0], "game": [1.0, 2.0], "liking": [1.0, 5.0]})
    labels = {"game": {1: "easy", 2: "hard"}, "liking": dict(enumerate("abcde", 1))}
    pyreadstat.write_sav(values, str(tmp_path / "survey.sav"), variable_value_labels=labels)
    assert about(clean(tmp_path, TWO), "game", "liking") == [["easy", 1], ["hard", 5]]


def test_metadata_of_speakers_and_of_teams(tmp_path):
    book = xlsx(
        teams=[("team", "score"), ("red", 7)],
        talks=[("conversation", "team"), ("dyad01", "red"), ("dyad02", "red")],
        people=[
            ("conversation", "participant", "age"),
            ("dyad01", "ann", 30),
            ("dyad01", "Bo", 35),
            ("dyad02", "Bo", 41),
        ],
    )
    corpus = clean(tmp_path, TWO | {"m.xlsx": book})
    assert about(corpus, "team", "score") == [["red", 7], ["red", 7]]
    assert corpus.speakers.age.fillna(0).tolist() == [30, 35, 0, 41]


def test_metadata_repeated_on_each_row(tmp_path):
    rows = [
        (c, *row, game, 20 + len(row[0]), row[1])
        for c, game in (("a", "easy"), ("b", "hard"))
        for row in TALK
    ]
    corpus = clean(tmp_path, {"t.csv": table(rows, ("conversation", *HEADER, "game", "age", "f0"))})
    assert about(corpus, "game") == [["easy"], ["hard"]]
    assert corpus.speakers.age.tolist() == [23, 22, 23, 22]
    assert corpus.utterances.f0.tolist() == corpus.utterances.start.tolist()


def test_rows_that_match_nothing_are_reported(tmp_path):
    _, report = read(
        tmp_path, TWO | {"conversations.csv": "conversation,score\ndyad01,1\ndyad09,2\n"}
    )
    assert "matching nothing in the transcripts: dyad09" in messages(report)
    assert "has no row for dyad02" in messages(report)


def test_a_row_whose_transcript_is_missing_does_not_go_to_the_dyads_other_session(tmp_path):
    said = [(talk, *row) for talk in ("s1.pre", "s2.pre") for row in TALK]
    scores = "conversation,score\ns1.pre,1\ns2.post,2\n"
    files = {"t.csv": table(said, ("conversation", *HEADER)), "conversations.csv": scores}
    corpus, report = read(tmp_path, files)
    assert about(corpus, "score") == [[1], [None]]
    assert "matching nothing in the transcripts: s2.post" in messages(report)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("conversation,score\ndyad01,1\ndyad01,2\n", "lines 2 and 3: dyad01 has more than one row"),
        ("who,rank\nx,2\ny,1\n", "The numbers in 'rank' could name the conversation"),
        ("conversation,score\nx,5.5\ny,7.5\n", "No column names the conversations"),
        ('conversation,score\ndyad01,"1,250"\ndyad02,950\n', "'1,250' in 'score' has two readings"),
    ],
)
def test_unusable_metadata_is_refused(tmp_path, sheet, message):
    with pytest.raises(InputError, match=message):
        clean(tmp_path, TWO | {"conversations.csv": sheet})


def test_a_code_for_missing_is_asked_about_and_a_score_of_99_is_not(tmp_path):
    talks = table([(name, *row) for name in "abcde" for row in TALK], ("conversation", *HEADER))
    rows = zip("abcde", [3, 4, -99, 5, 2], [60, 85, 99, 70, 91], strict=True)
    files = {"t.csv": talks, "m.csv": table(rows, ("conversation", "liking", "score"))}
    with pytest.raises(InputError, match=r"m\.csv: -99 lies far"):
        clean(tmp_path, files)
    for meaning, liking in (("missing", None), ("a value", -99)):
        corpus = clean(tmp_path, files, codes={"-99 in m.csv": meaning})
        assert about(corpus, "liking", "score")[2] == [liking, 99]


def with_columns(**columns):
    """A transcript of five conversations, whose rows repeat a value of each column."""
    rows = [
        (c, *row, *own) for c, *own in zip("abcde", *columns.values(), strict=True) for row in TALK
    ]
    return {"t.csv": table(rows, ("conversation", *HEADER, *columns))}


def test_codes_in_a_transcripts_own_columns_are_asked_about(tmp_path):
    rows = [
        (name, *row, liking, -99 if row[0] == "Bo" else 30, -99 if at == 3 else at)
        for name, liking in zip("abcde", [3, 4, -99, 5, 2], strict=True)
        for at, row in enumerate(TALK)
    ]
    files = {"t.csv": table(rows, ("conversation", *HEADER, "liking", "age", "warmth"))}
    with pytest.raises(InputError, match=r"-99 lies far .* 'liking', 'age'.* 'warmth'"):
        clean(tmp_path, files)
    corpus = clean(tmp_path, files, codes={"-99 in the transcripts": "missing"})
    assert corpus.conversations.liking.mean() == 3.5
    assert (corpus.speakers.age.mean(), corpus.utterances.warmth.mean()) == (30, 1)


@pytest.mark.parametrize(
    "scores",
    [
        [100, 100, 99, 100, 100],
        [95, 96, 99, 95, 96],
        [70, 72, 99, 75, 71],
        [-2, 4, -9, 0, 7],
        [2, 1.125, 99, 60, 3.375],
    ],
)
def test_real_scores_that_look_like_codes_raise_no_question(tmp_path, scores):
    assert clean(tmp_path, with_columns(score=scores)).conversations.score.tolist() == scores


def test_a_code_in_one_column_casts_doubt_on_the_same_number_in_others(tmp_path):
    files = with_columns(liking=[3, 4, 99, 5, 2], age=[18, 65, 99, 40, 33])
    codes = {"99 in the transcripts": "missing"}
    with pytest.raises(InputError, match="99 may mean missing in 'age' too"):
        clean(tmp_path, files, codes=codes)
    corpus = clean(tmp_path, files, codes=codes | {"99 in the transcripts: age": "a value"})
    assert about(corpus, "liking", "age")[2] == [None, 99]


def test_accounting_negatives_are_numbers(tmp_path):
    corpus = clean(tmp_path, with_columns(gain=["(2)", "$3.50", "($1,200.50)", "-$4", "$ (1.00)"]))
    assert corpus.conversations.gain.tolist() == [-2, 3.5, -1200.5, -4, -1]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["(1)", "(2)", "(1)", "(3)", ""], "numbers such as (1) could be negative, or labels"),
        ([1, "(2)", "-", 3, 4], "a dash beside numbers such as (2) could be zero or missing"),
        (["$1", "$2", "3-", "$3", "$4"], "it holds 3- among its numbers"),
        ([1, 2, "3 or 4", 3, 4], "it holds 3 or 4 among its numbers"),
    ],
)
def test_a_column_that_stays_text_says_why(tmp_path, cells, cause):
    corpus, report = read(tmp_path, with_columns(gain=cells))
    assert corpus.conversations.gain.dtype == "str"
    assert f"'gain' can't be an outcome, since {cause}" in messages(report)


@pytest.mark.parametrize(("small", "rating"), [(950, 3), (12, "3,5")])
def test_a_point_that_may_mark_thousands_is_asked_about(tmp_path, small, rating):
    files = with_columns(gain=[small, "1.200", 7, 8, 9], rating=[1, 2, rating, 4, 5])
    with pytest.raises(InputError, match=r"'1\.200' in 'gain' has two readings"):
        clean(tmp_path, files)
    corpus = clean(tmp_path, files, commas={"points in gain": "thousands"})
    assert corpus.conversations.gain.tolist() == [small, 1200, 7, 8, 9]


def several(**columns):
    """A transcript, and a survey with these columns."""
    rows = [(f"c{at}", *row) for at, row in enumerate(zip(*columns.values(), strict=True))]
    said = [(row[0], *each) for row in rows for each in TALK]
    survey = table(rows, ("conversation", *columns))
    return {"t.csv": table(said, ("conversation", *HEADER)), "survey.csv": survey}


def test_a_code_among_numbers_with_leading_zeros_is_asked_about(tmp_path):
    files = several(score=["074", "105", "999", "081"])
    assert "999 lies far" in read(tmp_path, files)[1].questions[0].question
    corpus = clean(tmp_path, files, codes={"999 in survey.csv": "missing"})
    assert about(corpus, "score") == [["074"], ["105"], [None], ["081"]]


def test_none_beside_a_few_numbers_may_be_a_level(tmp_path):
    files = several(delay=["none", "200", "400"])
    assert [each.subject for each in read(tmp_path, files)[1].questions] == ["none in delay"]
    for meaning, first in (("a value", "none"), ("missing", None)):
        assert about(clean(tmp_path, files, codes={"none in delay": meaning}), "delay")[0] == [
            first
        ]


def test_a_minus_beside_a_plus_is_a_level(tmp_path):
    corpus = clean(tmp_path, several(mood=["0", "+", "-"], game=["easy", "hard", "-"]))
    assert categories(corpus.conversations["mood"]).tolist() == ["0", "+", "-"]
    assert categories(corpus.conversations["game"]).count() == 2


def test_a_second_version_of_a_table_may_take_values_away(tmp_path):
    files = several(score=[1, 2, 3]) | {"survey2.csv": "Score,conversation\n1,c0\n,c1\n"}
    subject = "score that survey2.csv lacks"
    assert [each.subject for each in read(tmp_path, files)[1].questions] == [subject]
    for meaning, scores in (("missing", [1, None, None]), ("the earlier values", [1, 2, 3])):
        corpus = clean(tmp_path, files, metadata={subject: meaning})
        assert about(corpus, "score") == [[score] for score in scores]


def test_a_table_with_columns_of_its_own_leaves_other_rows_as_they_are(tmp_path):
    files = several(score=[1, 2, ""]) | {"survey2.csv": "conversation,score,day\nc1,2,a\nc2,3,a\n"}
    assert about(clean(tmp_path, files), "score") == [[1], [2], [3]]


def test_headings_and_acts_in_another_letter_case_are_the_same(tmp_path):
    def talk(heading, level, acts):
        rows = [(*row, act, level) for row, act in zip(TALK[:3], acts, strict=True)]
        return table(rows, (*HEADER, "act", heading))

    files = {
        "a.csv": talk("eye_contact", "yes", ["instruct", "instruct", "q"]),
        "b.csv": talk("Eye_Contact", "no", ["Instruct", "check", "Q"]),
        "c.csv": talk("eye_contact", "no", ["check"] * 3),
    }
    corpus = clean(tmp_path, files)
    assert about(corpus, "eye_contact") == [["yes"], ["no"], ["no"]]
    assert set(corpus.utterances["dialogue_act"]) == {"instruct", "check", "q", "Q"}


def with_survey(teams, heading="team"):
    return TEN_TALKS | {
        "survey.csv": table(zip(TALKS, teams, strict=True), ("conversation", heading))
    }


def grouping(corpus):
    return [str(code + 1) for code in corpus.conversations["team"].factorize()[0]]


def test_leading_zeros_make_no_other_team(tmp_path):
    padded = ["0" * (at % 2) + team for at, team in enumerate(TEAMS)]
    assert grouping(clean(tmp_path / "a", with_survey(padded))) == TEAMS
    rows = [(*row, "T" + padded[TALKS.index(row[0])]) for row in SAID]
    files = {"t.csv": table(rows, ("conversation", "speaker", "text", "team"))}
    assert grouping(clean(tmp_path / "b", files)) == TEAMS


@pytest.mark.parametrize(
    ("files", "subject", "yes", "no"),
    [
        (
            with_survey([team * (1 - at % 2) for at, team in enumerate(TEAMS)]),
            "blank teams in survey.csv",
            "the team above",
            "no team",
        ),
        (with_survey(TEAMS, "Group"), "Group", "teams", "something else"),
    ],
    ids=["merged cells", "groups"],
)
def test_what_may_be_teams_is_asked_about(tmp_path, files, subject, yes, no):
    assert [each.subject for each in read(tmp_path, files)[1].questions] == [subject]
    assert grouping(clean(tmp_path, files, metadata={subject: yes})) == TEAMS
    assert len(set(grouping(clean(tmp_path, files, metadata={subject: no})))) == 10


def test_a_few_groups_are_a_condition(tmp_path):
    assert len(set(grouping(clean(tmp_path, with_survey(["x", "y"] * 5, "Group"))))) == 10


def test_conversations_with_no_team_are_named(tmp_path):
    _, report = read(tmp_path, with_survey([*TEAMS[:8], "NA", "NA"]))
    assert report.is_settled and "No team is given for c8, c9" in messages(report)


def test_teams_are_found_in_two_tables_and_in_one_of_speakers(tmp_path):
    halves = {
        f"{n}.csv": table(
            [
                (talk, "0" * n + team, 1)
                for talk, team in list(zip(TALKS, TEAMS, strict=True))[n::2]
            ],
            ("conversation", "team", f"score{n}"),
        )
        for n in (0, 1)
    }
    assert grouping(clean(tmp_path / "a", TEN_TALKS | halves)) == TEAMS
    rows = [(talk, who, TEAMS[at]) for at, talk in enumerate(TALKS) for who in "AB"]
    files = TEN_TALKS | {"speakers.csv": table(rows, ("conversation", "speaker", "Group"))}
    assert grouping(clean(tmp_path / "b", files, metadata={"Group": "teams"})) == TEAMS


@pytest.mark.parametrize("lost", ["c0", "c4"])
def test_merged_cells_hold_where_their_first_conversation_has_no_transcript(tmp_path, lost):
    rows = [
        (talk, *([TEAMS[at], at] if at % 2 == 0 else ["", ""])) for at, talk in enumerate(TALKS)
    ]
    files = {
        "t.csv": table(
            [row for row in SAID if row[0] != lost], ("conversation", "speaker", "text")
        ),
        "survey.csv": table(rows, ("conversation", "team", "score")),
    }
    found = clean(tmp_path, files, metadata={"blank teams in survey.csv": "the team above"})
    kept = [team for talk, team in zip(TALKS, TEAMS, strict=True) if talk != lost]
    assert found.conversations["team"].tolist() == kept
    assert found.conversations["score"].tolist() == [2 * int(team) - 2 for team in kept]


@pytest.mark.parametrize("heading", ["team", "group"])
def test_a_table_of_groups_is_not_one_of_conversations_with_their_numbers(tmp_path, heading):
    rows = [(*row, TEAMS[TALKS.index(row[0])]) for row in SAID]
    files = {
        "t.csv": table(rows, ("conversation", "speaker", "text", heading)),
        "m.csv": table([(n, 10 * n) for n in range(1, 6)], ("group", "score")),
    }
    found = clean(tmp_path, files, metadata={"group": "teams"}).conversations
    assert found["score"].tolist() == [10 * int(team) for team in TEAMS]
    if heading == "group":
        found = clean(tmp_path, files, metadata={"group": "something else"}).conversations
        assert found["score"].tolist() == [10 * int(team) for team in TEAMS]


def test_text_and_numbers_have_the_same_missing_values_and_long_ids_stay_exact(tmp_path):
    ids = [str(2**60 + n) for n in range(3)]
    files = several(
        level=["hard", "#REF!", "Missing"],
        score=["1.5", "#REF!", "Missing"],
        sign=["+", "-", "n/a"],
        contact=["Na", "Bo", "NA"],
        post=ids,
    )
    assert about(clean(tmp_path, files), "level", "score", "sign", "contact", "post") == [
        ["hard", 1.5, "+", "Na", ids[0]],
        [None, None, "-", "Bo", ids[1]],
        [None, None, None, None, ids[2]],
    ]


def test_hidden_sheets_are_left_out(tmp_path):
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(xlsx(now=[HEADER, *TALK], old=[HEADER, *TALK[:2]])))
    book["old"].sheet_state = "hidden"
    book.save(tmp_path / "t.xlsx")
    corpus, report = read(tmp_path, {})
    assert len(corpus.utterances) == 4 and "left out 1 hidden sheet" in messages(report)


def test_spss_nominal_variables_keep_their_labels_and_their_numbers(tmp_path):
    import pyreadstat

    pyreadstat.write_sav(
        pd.DataFrame({"dyad": [1.0, 2.0], "game": [1.0, 5.0]}),
        str(tmp_path / "survey.sav"),
        variable_value_labels={"game": dict(enumerate("abcde", 1))},
        variable_measure={"game": "nominal"},
    )
    assert about(clean(tmp_path, TWO), "game", "game (code)") == [["a", 1], ["e", 5]]


def test_an_outcome_typed_as_a_time_is_seconds(tmp_path):
    corpus = clean(tmp_path, several(solved=["0:03:00", "1:00:01.5", "4:30", "NA"]))
    assert about(corpus, "solved") == [[180], [3601.5], [270], [None]]


PEOPLE = table(
    [
        (talk, who, talk[-1], age)
        for talk in ("dyad01", "dyad02")
        for who, age in (("Ann", 3), ("Bo", 4))
    ],
    ("conversation", "speaker", "instruction", "age"),
)


@pytest.mark.parametrize("renamed", [{}, {"Ann": "P7"}, {"Ann": "Bo", "Bo": "Ann"}])
def test_a_table_of_participants_gives_conditions_and_follows_new_names(tmp_path, renamed):
    corpus = clean(tmp_path, TWO | {"m.csv": PEOPLE}, speakers=renamed)
    assert about(corpus, "instruction") == [[1], [2]]
    assert corpus.speakers.age.tolist() == [3, 4, 3, 4]


def test_a_table_of_outcomes_may_have_the_transcripts_name(tmp_path):
    write(
        tmp_path, {"talk/t.csv": TWO["t.csv"], "scores/t.csv": "conversation,n\ndyad01,1\ndyad02,2"}
    )
    corpus = read_corpus(tmp_path / "talk/t.csv", metadata=tmp_path / "scores/t.csv")
    assert about(corpus, "n") == [[1], [2]]


@pytest.mark.parametrize("code", [-1, -2, -66, -100, 9, 88, 996, 99.9, 99999])
def test_other_usual_codes_are_asked_about(tmp_path, code):
    files = several(liking=[3, 4, code, 5, 2])
    assert f"{code} lies far" in read(tmp_path, files)[1].questions[0].question
    corpus = clean(tmp_path, files, codes={f"{code} in survey.csv": "missing"})
    assert corpus.conversations.liking.mean() == 3.5


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        ([0.4, 0.9, -1, 0.7, 0.5], 4),
        ([1, 2, -1, 2, 1], 4),
        ([0, 150, -1, 420, 90], 4),
        ([0, 1, 9, 1, 0], 4),
        ([3, 4, -1, -2, 5, 2], 4),
        ([3, 4, -77, -66, 5, 2], 4),
        ([-1, 1, 1, 1, 1], 5),
        ([-1, 0, 1, 2, 3], 5),
        ([-3, -2, -1, 1, 2, 3, 1, 2], 8),
        ([-7, 0, 3, 12, 5], 5),
        ([-9, -3, 0, 3, 12, 5], 6),
        ([-0.5, 0.2, 1.5, -1.2, -1000], 4),
        ([3, 9, 3, 9, 3, 9, 4, 4], 8),
        ([2, 5, 7, 9, 6], 5),
        ([77, 88, 97, 60, 65, 70, 62], 7),
        ([77, 88, 98, 99], 4),
    ],
)
def test_codes_are_told_from_contrasts_differences_and_scores(values, kept):
    report = ImportReport()
    (column,) = without_missing_codes([pd.Series(values, name="x")], "m.csv", report)
    assert (column.count(), len(report.questions)) == (kept, len(values) - kept)


def test_two_columns_of_a_survey_may_make_a_files_name(tmp_path):
    keys = [(dyad, game) for dyad in ("d1", "d2") for game in ("easy", "hard")]
    files = {f"{dyad}_{game}.csv": table() for dyad, game in keys}
    files["m.csv"] = table([(*key, n) for n, key in enumerate(keys)][::-1], ("dyad", "game", "n"))
    assert about(clean(tmp_path, files), "team", "n") == [[d, n] for n, (d, _) in enumerate(keys)]


PAIRS = [
    (f"dyad{n:02}", f"P{2 * n - side:02}", "we go left") for n in range(1, 7) for side in (1, 0)
]
SIX_PAIRS = {"t.csv": table(PAIRS, ("conversation", "speaker", "text"))}
ANSWERED = [4, 2, 6, 1, 5, 3]


@pytest.mark.parametrize("name", ["Dyad", "Which pair were you in?", "Q1"])
@pytest.mark.parametrize("spelling", ["{}", "dyad{:02}"])
def test_a_surveys_row_numbers_never_silently_replace_the_key(tmp_path, name, spelling):
    rows = [(row, spelling.format(n), 10.5 * n) for row, n in enumerate(ANSWERED, 1)]
    files = SIX_PAIRS | {"survey.csv": table(rows, ("ID", name, "score"))}
    corpus, report = read(tmp_path, files)
    if not any(guess.question for guess in report.guesses.values()):
        assert corpus.conversations["score"].tolist() == [10.5 * n for n in range(1, 7)]
    corpus = clean(tmp_path, files, columns={"ID": "other", name: "conversation"})
    assert corpus.conversations["score"].tolist() == [10.5 * n for n in range(1, 7)]


def test_row_numbers_beside_a_column_of_speakers_are_asked_about(tmp_path):
    rows = [(row, f"P{n:02}", 20.5 + n) for row, n in enumerate(range(12, 0, -1), 1)]
    files = SIX_PAIRS | {"survey.csv": table(rows, ("ID", "Your code", "age"))}
    with pytest.raises(InputError, match="'ID' numbers the rows"):
        clean(tmp_path, files)
    corpus = clean(tmp_path, files, columns={"ID": "other"})
    assert corpus.speakers["age"].tolist() == [20.5 + n for n in range(1, 13)]


def test_an_id_that_fits_more_speakers_than_conversations_names_the_speakers(tmp_path):
    survey = table([(n, 20.5 + n) for n in range(1, 13)], ("ID", "age"))
    corpus = clean(tmp_path, SIX_PAIRS | {"survey.csv": survey})
    assert corpus.speakers["age"].tolist() == [20.5 + n for n in range(1, 13)]


def test_row_numbers_that_agree_with_the_key_raise_no_question(tmp_path):
    survey = table([(n, f"dyad{n:02}", 10.5 * n) for n in range(1, 7)], ("ID", "Dyad", "score"))
    corpus = clean(tmp_path, SIX_PAIRS | {"survey.csv": survey})
    assert corpus.conversations["score"].tolist() == [10.5 * n for n in range(1, 7)]


def test_two_usual_keys_that_disagree_are_asked_about(tmp_path):
    rows = [(7 - n, n, 10.5 * n) for n in ANSWERED]
    with pytest.raises(InputError, match="Either 'Session' or 'Dyad'"):
        clean(tmp_path, SIX_PAIRS | {"survey.csv": table(rows, ("Session", "Dyad", "score"))})


@pytest.mark.parametrize("label", ["Your code?", "Your code?\nIt is on your card."])
def test_a_qualtrics_export_keeps_only_its_first_header(tmp_path, label):
    names = ("StartDate", "Progress", "Finished", "ResponseId", "Q1", "Q2")
    rows = [("Start Date", "Progress", "Finished", "Response ID", label, "How old are you?")]
    rows += [[f'{{"ImportId":"{name}"}}' for name in names]]
    rows += [
        (f"2026-03-{n:02} 10:00:00", 100, True, f"R_x{n}y", f"P{n:02}", 20.5 + n)
        for n in range(12, 0, -1)
    ]
    corpus = clean(tmp_path, SIX_PAIRS | {"export.csv": table(rows, names)})
    assert len(corpus.conversations) == 6
    assert corpus.speakers["Q2"].tolist() == [20.5 + n for n in range(1, 13)]
