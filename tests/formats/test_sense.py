"""Readings that make no sense stop at a question, and roles that the user gives are final."""

import json

import pytest

from entrain_core.errors import InputError
from entrain_core.formats.options import ReadOptions
from tests.formats.samples import HEADER, TALK, clean, read, said, table, textgrid, xlsx

DYADS = [(dyad, run) for dyad in range(1, 9) for run in (1, 2)]
CHATS = {
    "t.csv": table(
        [(f"c{n}", who, "we go left") for n in range(16) for who in "ABA"],
        ("conversation", "speaker", "text"),
    )
}


def asked(tmp_path, files, **corrections):
    return [guess.subject for guess in read(tmp_path, files, **corrections)[1].questions]


def survey(heading, values):
    rows = [(f"c{n}", value) for n, value in enumerate(values)]
    return CHATS | {"survey.csv": table(rows, ("conversation", heading))}


@pytest.mark.parametrize("heading", ["Dyad No.", "Team Number", "pair_code", "Couple #"])
def test_teams_by_their_usual_names(tmp_path, heading):
    corpus = clean(tmp_path, survey(heading, [dyad for dyad, _ in DYADS]))
    assert corpus.conversations.team.nunique() == 8


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("Paar", [dyad for dyad, _ in DYADS]),
        ("Batch No.", [1, 1, 1, 2, 3, 3, 4, 4, 4, 4, 5, 6, 6, 7, 7, 7]),
        ("Paar", [1, 1, 1, 2, 2, 3, 4, 4, 4, 4, 5, 5, 5, 6, 6, 7]),
        ("Paar", [1, 2, 3, 4, 5] * 3 + [5]),
        ("Paar", sorted([1, 2, 3, 4] * 4)),
        ("Paar", ["P1", "P2", "P3"] * 5 + ["P3"]),
        ("family", list("aabbbccdeefffggh")),
    ],
)
def test_many_small_groups_may_be_teams(tmp_path, heading, values):
    files = survey(heading, values)
    assert asked(tmp_path, files) == [heading]
    for answer in ({"columns": {heading: "team"}}, {"metadata": {heading: "teams"}}):
        assert clean(tmp_path, files, **answer).conversations.team.nunique() == len(set(values))
    assert clean(tmp_path, files, columns={heading: "other"}).conversations.team.nunique() == 16


@pytest.mark.parametrize(
    "values", [[1, 2] * 8, [1, 2, 3, 4] * 4, [3, 4, 4, 5, 2, 7, 4, 6, 5, 5, 3, 1, 4, 6, 5, 3]]
)
def test_conditions_and_ratings_are_no_teams(tmp_path, values):
    assert asked(tmp_path, survey("x", values)) == []


def test_a_condition_in_blocks_is_no_team(tmp_path):
    assert asked(tmp_path, survey("Condition", sorted([1, 2, 3, 4] * 4))) == []


def test_ids_that_recur_may_be_people(tmp_path):
    rows = [(f"c{n}", who, f"{who}{n // 2}") for n in range(16) for who in "AB"]
    files = CHATS | {"m.csv": table(rows, ("conversation", "speaker", "Prolific ID"))}
    assert asked(tmp_path, files) == ["Prolific ID"]
    corpus = clean(tmp_path, files, columns={"Prolific ID": "person"})
    assert (corpus.speakers.person.nunique(), corpus.conversations.team.nunique()) == (16, 8)


def juries(*heading):
    rows = [
        (jury // 2, jury % 2, f"juror {jury} {seat}", "not guilty then", 1.7e9 + 100 * turn + seat)
        for turn in range(3)
        for seat in range(4)
        for jury in range(12)
    ]
    return {"t.csv": table(rows, (*heading, "speaker", "text", "timestamp"))}


def test_groups_that_never_meet_may_be_conversations(tmp_path):
    files = juries("Welle", "Runde")
    assert asked(tmp_path, files)[0] == "Welle"
    both = dict.fromkeys(["Welle", "Runde"], "conversation")
    assert (
        len(
            clean(tmp_path, files, columns=both, metadata={"Welle": "something else"}).conversations
        )
        == 12
    )


@pytest.mark.parametrize("heading", [("session", "group_id"), ("Tag", "Raum"), ("Tag", "channel")])
def test_chats_that_run_side_by_side_are_asked_about(tmp_path, heading):
    rows = [
        (1, room, "AB"[n % 2], "go left", 1.7e9 + 9 * n + room)
        for n in range(8)
        for room in range(5)
    ]
    assert asked(tmp_path, {"t.csv": table(rows, (*heading, "who", "text", "ts"))}) == [heading[1]]


def test_one_mistyped_condition_parts_no_conversation(tmp_path):
    rows = [(c, f"{who}{c}", "go left", "High") for c in range(5) for who in "ABAB"]
    rows[3] = (*rows[3][:3], "Hihg")
    assert asked(tmp_path, {"t.csv": table(rows, ("call", "who", "text", "level"))}) == []


def test_a_crowd_that_mingles_and_that_no_column_could_part_gets_a_warning(tmp_path):
    rows = [(f"user {n % 50}", "we go left") for n in range(200)]
    _, report = read(tmp_path, {"t.csv": table(rows, ("speaker", "text"))})
    assert report.is_settled and [finding.warning for finding in report.findings] == [True]
    assert asked(tmp_path, {"t.csv": table(sorted(rows), ("speaker", "text"))}) == ["many speakers"]


def test_a_crowd_must_be_confirmed(tmp_path):
    neither = dict.fromkeys(["Welle", "Runde"], "ignored")
    with pytest.raises(InputError, match="t has 48 speakers"):
        clean(tmp_path, juries("Welle", "Runde"), columns=neither)
    corpus = clean(tmp_path, {}, columns=neither, checks={"many speakers": "right"})
    assert len(corpus.speakers) == 48


@pytest.mark.parametrize(
    ("files", "subject"),
    [
        (
            {
                "t.csv": table(
                    [(f"w{n}", n, n + 1) for n in [*range(30), 0]], ("name", "start", "end")
                )
            },
            "speakers who speak once",
        ),
        (
            {
                "t.csv": table(
                    [(n, "AB"[n % 2], "go left") for n in range(20)], ("call", "who", "text")
                )
            },
            "conversations of one utterance",
        ),
        (
            {
                "t.csv": table(
                    [("A", "go left", ""), ("B", "", "why not right")] * 4,
                    ("who", "text", "answer"),
                )
            },
            "words in answer",
        ),
        (
            {
                "t.csv": table(
                    [(who, "{we go left at the mill}") for who in "AB" * 5], ("who", "text")
                )
            },
            "words taken for marks",
        ),
        (
            {"t.txt": "".join(f"{who}: we go left (0:0{n})\n" for n, who in enumerate("ABAB"))},
            "unread times",
        ),
        (
            {"t.txt": "we go left and then right\n" * 30 + "A: so\nB: yes\n"},
            "unread words",
        ),
        (
            {
                "t.json": json.dumps(
                    {
                        "turns": [{"speaker": "A", "text": "go left"}] * 2,
                        "more": {"log": [{"text": "go right"}] * 20},
                    }
                )
            },
            "unread words",
        ),
        (
            {
                "t.TextGrid": textgrid(
                    {
                        "A - text": [(0, 1, "go left")],
                        "A - speech": [(2, 3, "and then right")],
                    }.items()
                )
            },
            "A - speech",
        ),
    ],
)
def test_senseless_readings_stop(tmp_path, files, subject):
    assert asked(tmp_path, files) == [subject]


def test_all_questions_come_at_once_with_their_options(tmp_path):
    rows = [
        ("A", "x", "go left now", 3),
        ("B", "y", "left of what", -99),
        ("A", "x", "the mill", 4),
    ]
    with pytest.raises(InputError, match=r"(?s)'eins' or 'zwei'.*-99 lies far") as error:
        clean(
            tmp_path,
            {"t.csv": table(rows * 3, ("eins", "zwei", "text", "n"))},
            columns={"n": "other"},
        )
    assert error.value.arguments == [
        *("--column", "speaker=eins"),
        *("--answer", "codes:-99 in the transcripts=missing"),
    ]


def test_a_given_role_is_final(tmp_path):
    rows = [(a, b, c, "go left now") for a, b, c in ("Axp", "Byq", "Axq", "Byp") * 3]
    files = {"t.csv": table(rows, ("eins", "speaker", "drei", "text"))}
    assert clean(tmp_path, files, columns={"Drei": "speaker"}).speakers.speaker.tolist() == [
        "p",
        "q",
    ]
    scoped = {"drei": "speaker", "t.csv: eins": "speaker"}
    assert clean(tmp_path, files, columns=scoped).speakers.speaker.tolist() == ["A", "B"]


@pytest.mark.parametrize(
    "roles",
    [
        {"Paar": "team", "Lauf": "conversation", "Run": "conversation", "Wer": "speaker"},
        {"Paar": "conversation", "Lauf": "conversation", "Run": "conversation", "Dyad No.": "team"},
    ],
)
def test_an_odd_workbook_and_a_survey_of_participants(tmp_path, roles):
    talk = [(*key, who, f"{who} geht nach links {key}") for key in DYADS for who in "ABAB"]
    people = [
        (run, dyad, who, "xy"[run - 1], 20 + dyad + (who == "B"))
        for dyad, run in DYADS
        for who in "AB"
    ]
    files = {
        "t.xlsx": xlsx(one=[("Paar", "Lauf", "Wer", "Gesagt"), *talk]),
        "survey.csv": table(people, ("Run", "Dyad No.", "Sitz", "Bedingung", "Alter")),
    }
    corpus = clean(tmp_path, files, columns=roles)
    assert corpus.conversations[["conversation", "team", "Bedingung"]].to_numpy().tolist() == [
        [f"{dyad} {run}", str(dyad), "xy"[run - 1]] for dyad, run in DYADS
    ]
    assert corpus.speakers.Alter.tolist()[:4] == [21, 22, 21, 22]


def test_key_columns_are_matched_by_name_and_else_their_order_is_asked(tmp_path):
    keys = [(b, r) for b in (1, 2) for r in (1, 2)]
    talk = table([(*key, *row) for key in keys for row in TALK], ("batch", "round", *HEADER))
    scores = [(r, b, 10 * b + r) for b, r in keys]
    files = {"t.csv": talk, "m.csv": table(scores, ("Round", "Batch", "score"))}
    assert clean(tmp_path, files).conversations.score.tolist() == [11, 12, 21, 22]
    files["m.csv"] = table(scores, ("r", "b", "score"))
    roles = {"r": "conversation", "b": "conversation"}
    assert asked(tmp_path, files, columns=roles) == ["order of the key in m.csv"]
    corpus = clean(tmp_path, files, columns=roles, metadata={"order of the key in m.csv": "b + r"})
    assert corpus.conversations.score.tolist() == [11, 12, 21, 22]


def test_a_table_of_dyads_reaches_all_their_runs(tmp_path):
    talk = table([(*key, *row) for key in DYADS[:4] for row in TALK], ("Paar", "Lauf", *HEADER))
    files = {"t.csv": talk, "m.csv": "Paar,score\n2,7.5\n1,3.5\n"}
    assert clean(tmp_path, files).conversations.score.tolist() == [3.5, 3.5, 7.5, 7.5]


def test_an_id_that_changes_while_the_clock_runs_on_is_asked_about(tmp_path):
    def game(*names):
        rows = [(name, "AB"[n % 2], 3 * n, 3 * n + 2, "we go left") for n, name in enumerate(names)]
        return table(rows, ("TeamID", *HEADER))

    files = {"g1.csv": game(*["g1"] * 4), "g2.csv": game("g2a", "g2a", "g2b", "g2b")}
    assert asked(tmp_path, files) == ["ids in g2.csv"]
    corpus = clean(tmp_path, files, joins={"ids in g2.csv": "one conversation"})
    assert corpus.conversations.conversation.tolist() == ["g1", "g2"]


def test_the_keys_of_format_1_become_roles():
    options = ReadOptions(keys={"m.csv: conversation": "Pair + Run", "m.csv: speaker": "(none)"})
    assert options.roles_of(["Pair", "Run", "x"], ["m.csv"]) == dict.fromkeys(
        ["Pair", "Run"], "conversation"
    )


def test_a_conversations_json_keeps_its_own_fields(tmp_path):
    turns = [dict(zip(HEADER, row, strict=True)) for row in TALK]
    files = {
        f"{name}.json": json.dumps(
            {"name": "Trip", "meta": {"game": name}, "score": 2.5, key: turns}
        )
        for name, key in (("a", "turns"), ("b", "segments"), ("c", "log"))
    }
    corpus = clean(tmp_path, files)
    assert said(corpus) == TALK * 3
    assert corpus.conversations[["game", "score"]].to_numpy().tolist() == [[n, 2.5] for n in "abc"]


def test_a_doubt_that_many_files_share_is_one_question(tmp_path):
    files = {f"{n}.txt": "we go left and then right\n" * n + "A: so\nB: yes\n" for n in (30, 40)}
    assert [guess.files for guess in read(tmp_path, files)[1].questions] == [list(files)]


@pytest.mark.parametrize("first", ["team", "conversation"])
def test_a_survey_may_number_what_the_transcripts_label(tmp_path, first):
    rows = [(f"P{dyad:02}", run, *row) for dyad, run in DYADS for row in TALK]
    people = [(*key, who, "xy"[sum(key) % 2]) for key in DYADS for who in ("Ann", "Bo")]
    files = {
        "t.csv": table(rows, ("Paar", "Lauf", *HEADER)),
        "m.csv": table(people, ("Dyade", "Runde", "Platz", "Bedingung")),
        "n.csv": table([(dyad, 10 * dyad) for dyad in range(1, 9)], ("Nummer", "Punkte")),
    }
    assert "no column names the conversations" in read(tmp_path, files)[1].problems["m.csv"]
    roles = {"Dyade": first, "Runde": "conversation", "Nummer": "team"}
    found = clean(tmp_path, files, columns=roles, metadata={"Paar": "teams"}).conversations
    assert found[["team", "Bedingung", "Punkte"]].to_numpy().tolist() == [
        [f"P{dyad:02}", "xy"[(dyad + run) % 2], 10 * dyad] for dyad, run in DYADS
    ]


def lines(*key):
    return [(who, f"{who}{key} goes left {n}{key}") for n, who in enumerate("ABABAB")]


def test_teams_in_the_names_of_conversations_are_asked_about(tmp_path):
    rows = [(f"P{d:02}-R{run}", *line) for d, run in DYADS for line in lines(d, run)]
    files, subject = (
        {"t.csv": table(rows, ("call", "who", "text"))},
        "groups in conversations' names",
    )
    assert asked(tmp_path, files) == [subject]
    files["m.csv"] = table([(dyad, 10 * dyad) for dyad in range(1, 9)], ("dyad", "n"))
    found = clean(tmp_path, files, metadata={subject: "teams"}).conversations
    assert found[["team", "n"]].to_numpy().tolist() == [[f"P{d:02}", 10 * d] for d, _ in DYADS]


def test_a_team_with_a_decimal_point_is_the_same_team(tmp_path):
    teams = [f"{dyad}.0" if run == 2 else dyad for dyad, run in DYADS]
    assert clean(tmp_path, survey("team", teams)).conversations.team.nunique() == 8


@pytest.mark.parametrize("first", ["team", "conversation"])
def test_merged_cells_name_teams_and_conversations(tmp_path, first):
    rows = [
        ("" if at or run > 1 else dyad, "" if at else run, *line)
        for dyad, run in DYADS
        for at, line in enumerate(lines(dyad, run))
    ]
    files = {"t.csv": table(rows, ("Paar", "Lauf", "Wer", "Gesagt"))}
    assert asked(tmp_path, files) == ["Paar", "Lauf", "Paar"]
    roles = {"Paar": first, "Lauf": "conversation"}
    files["m.csv"] = table([(r, f"{d:02}", 10 * d + r) for d, r in DYADS], ("Lauf", "Paar", "n"))
    corpus, report = read(tmp_path, files, columns=roles, metadata={"Paar": "teams"})
    assert report.is_settled and not report.findings
    assert corpus.conversations[["conversation", "team", "n"]].to_numpy().tolist() == [
        [f"{dyad} {run}", str(dyad), 10 * dyad + run] for dyad, run in DYADS
    ]


def test_a_sheet_for_each_dyad_meets_a_survey_of_dyads_and_runs(tmp_path):
    tabs = {f"Paar {dyad}": [("Lauf", "Wer", "Gesagt")] for dyad in (1, 2, 3)}
    for dyad, run in DYADS[:6]:
        tabs[f"Paar {dyad}"] += [(run, *line) for line in lines(dyad, run)]
    scores = [(dyad, run, 10 * dyad + run) for dyad, run in DYADS[:6]]
    files = {"study 7.xlsx": xlsx(**tabs), "m.csv": table(scores, ("Paar", "Lauf", "n"))}
    found = clean(tmp_path, files, columns={"Paar": "team", "Lauf": "conversation"}).conversations
    assert found[["conversation", "team", "n"]].to_numpy().tolist() == [
        [f"{run} (study 7 Paar {dyad})", str(dyad), 10 * dyad + run]
        for run in (1, 2)
        for dyad in (1, 2, 3)
    ]


@pytest.mark.parametrize("opener", ["A", "host"])
def test_a_blank_in_a_conversations_first_row_keeps_its_team(tmp_path, opener):
    rows = [
        (f"c{n}", n // 2 if at else "", who, "we go left")
        for n in range(4)
        for at, who in enumerate([opener, *"BAB"])
    ]
    corpus = clean(tmp_path, {"t.csv": table(rows, ("conversation", "team", "speaker", "text"))})
    assert corpus.conversations.team.tolist() == ["0", "0", "1", "1"]


def test_na_in_a_transcript_names_no_team_and_no_person(tmp_path):
    rows = [(f"c{n}", "NA", "NA", who, "we go left") for n in range(3) for who in "ABAB"]
    header = ("conversation", "team", "person", "speaker", "text")
    corpus = clean(tmp_path, {"t.csv": table(rows, header)})
    assert (corpus.conversations.team.nunique(), corpus.speakers.person.nunique()) == (3, 6)


@pytest.mark.parametrize("hours", [("00", "00"), ("22", "07")])
def test_a_clock_that_starts_again_is_asked_about(tmp_path, hours):
    rows = [("AB"[n % 2], f"{hour}:0{n}:30", "go left") for hour in hours for n in range(6)]
    script = "".join(f"[{time}] {who}: {text}\n" for who, time, text in rows)
    header = ("speaker", "time", "text")
    assert asked(tmp_path / "a", {"t.txt": script}) == ["clocks that go back"]
    assert asked(tmp_path / "b", {"t.csv": table(rows, header)}) == ["clocks that go back"]
    for order in (sorted(rows), rows[:6][::-1]):
        assert asked(tmp_path / "b", {"t.csv": table(order, header)}) == []


def test_a_few_large_teams_are_asked_about(tmp_path):
    def talk(name):
        rows = [
            (name.format(n // 8, n % 8), f"P{n // 8}", *line)
            for n in range(24)
            for line in lines(n)
        ]
        return {"t.csv": table(rows, ("call", "Paar", "who", "text"))}

    assert asked(tmp_path, talk("c{}{}")) == ["Paar"]
    found = asked(tmp_path, talk("pair{}_game{}"), columns={"Paar": "ignored"})
    assert found == ["groups in conversations' names"]


def test_a_few_blanks_leave_a_column_with_the_conversations(tmp_path):
    rows = [
        (f"c{dyad}{run}", dyad if at else "", *line)
        for dyad, run in DYADS
        for at, line in enumerate(lines(dyad, run))
    ]
    assert asked(tmp_path, {"t.csv": table(rows, ("call", "Paar", "who", "text"))}) == ["Paar"]


def test_speakers_of_one_conversation_in_different_teams_are_asked_about(tmp_path):
    rows = [(f"c{n}", who, n // 2 if who == "A" else "staff") for n in range(16) for who in "AB"]
    files = CHATS | {"speakers.csv": table(rows, ("conversation", "speaker", "team"))}
    assert asked(tmp_path, files) == ["several teams in one conversation"]
