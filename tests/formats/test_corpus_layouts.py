"""Synthetic files in the layouts of published corpora."""

from tests.formats.samples import clean, messages, read, said, table


def test_switchboards_sides_and_words(tmp_path):
    files = {
        "20/2001/sw2001A-ms98-a-trans.text": "sw2001A-ms98-a-0001 0.0 1.0 [silence]\n"
        "sw2001A-ms98-a-0002 1.0 3.0 [noise] th[e]- [laughter-go] them_1 [lef/left]\n",
        "20/2001/sw2001A-ms98-a-word.text": "sw2001A-ms98-a-0002\t1.5\t2.0\t[laughter-go]\n",
        "20/2001/sw2001B-ms98-a-trans.text": "sw2001B-ms98-a-0001 3.0 4.0 {okey} -[th]en\n",
    }
    corpus = clean(tmp_path, files)
    assert said(corpus, "conversation", "speaker", "start", "spoken") == [
        ("sw2001", "A", 1, "th- go them lef"),
        ("sw2001", "B", 3, "okey -en"),
    ]
    assert corpus.words.word.tolist() == ["go"]


def test_switchboards_acts_keep_the_words_of_repairs(tmp_path):
    text = (
        "FILENAME:\t4325_1632_1519\n=====\n\n"
        "qy          A.1 utt1: {D So, } [ [ do, + do ] you, + {F uh, } do you ] work? /\n"
        "ny          B.2 utt1: <Laughter> Yes, -/ *[[listen]]\n"
    )
    assert said(clean(tmp_path, {"t.utt": text}), "speaker", "dialogue_act", "spoken") == [
        ("A", "qy", "So, do, do you, uh, do you work?"),
        ("B", "ny", "Yes,"),
    ]


def test_santa_barbara(tmp_path):
    text = (
        "0.00 2.50\tANN:    \t... (H) So= we go [2to ~Bo's2],\n"
        "2.50 3.00\t        \t<VOX I said VOX> XX --\n"
        "3.00 3.50\t>ENV:   \t((DOOR))\n"
        "3.50\t4.00\tBO:\t@@ <@ Oh @> <X OK X>.\n"
        "4.00\t4.50\t\t(Hx)\n"
    )
    assert said(clean(tmp_path, {"SBC099.trn": text})) == [
        ("ANN", 0, 2.5, "So we go to Bo's,"),
        ("ANN", 2.5, 3, "I said"),
        ("BO", 3.5, 4, "Oh OK ."),
    ]


def test_a_line_of_another_form_is_counted(tmp_path):
    _, report = read(tmp_path, {"t.trn": "0 1\tANN:\tgo left\nand on\n1 2\tBO:\tyes\n"})
    assert "left out 1 line not of the form" in messages(report)


def test_the_columbia_games_words(tmp_path):
    files = {
        f"s01.{game}.1.{who}.words": f"0 {at} #\n{at} {at}.25 go\n{at}.25 {at}.5 left\n{at}.5 9 #\n"
        for game in ("cards", "objects")
        for who, at in (("A", 1), ("B", 2))
    }
    corpus = clean(tmp_path, files)
    assert said(corpus) == [("A", 1, 1.5, "go left"), ("B", 2, 2.5, "go left")] * 2
    assert corpus.conversations.to_numpy().tolist() == [
        ["s01.cards.1", "s01"],
        ["s01.objects.1", "s01"],
    ]


def test_candors_folders(tmp_path):
    header = ("turn_id", "speaker", "start", "stop", "utterance")
    heard = ("backchannel", "backchannel_speaker", "backchannel_start", "backchannel_stop")
    files = {}
    for call in ("aa-11", "bb-22"):
        one, two = f"5d{call}a", f"5d{call}b"
        turns = [
            (0, one, 1, 4, "we go left now"),
            (1, two, 2, 3, "yeah"),
            (2, two, 5, 6, "and then"),
        ]
        joined = [(*turns[0], "yeah", two, 2, 3), (*turns[2], "", "", "", "")]
        files |= {
            f"{call}/transcription/transcript_backbiter.csv": table(joined, (*header, *heard)),
            f"{call}/survey.csv": table(
                [(one, two, call, 7), (two, one, call, 5)],
                ("user_id", "partner_id", "convo_id", "joy"),
            ),
            f"{call}/audio_video_features.csv": "timedelta,user_id,pitch\n1,a,2\n2,a,3\n",
        }
    files["bb-22/transcription/transcript_audiophile.csv"] = table(turns, header)
    corpus = clean(tmp_path, files)
    assert said(corpus, "conversation", "start", "text") == [
        (call, row[2], row[4]) for call in ("aa-11", "bb-22") for row in turns
    ]
    assert corpus.speakers.joy.tolist() == [7, 5, 7, 5]


def test_exmaraldas_events_join_into_utterances(tmp_path):
    def tier(speaker, kind, *events):
        body = "".join(f'<event start="T{a}" end="T{b}">{text}</event>' for a, b, text in events)
        return f'<tier speaker="{speaker}" category="{kind}" type="{kind}">{body}</tier>'

    text = (
        '<basic-transcription><speaker id="S0"><abbreviation>Ann</abbreviation></speaker>'
        '<speaker id="S1"/><tli id="T0" time="0"/><tli id="T1"/><tli id="T2" time="2"/>'
        '<tli id="T3" time="3"/>'
        + tier("S0", "t", (0, 1, "Go le"), (1, 2, "ft. "), (2, 3, "Now. "))
        + tier("S0", "a", (0, 2, "Geh nach links."))
        + tier("S1", "t", (1, 2, "Yes. "))
        + "</basic-transcription>"
    )
    assert said(clean(tmp_path, {"t.exb": text})) == [
        ("Ann", 0, 2, "Go left."),
        ("S1", 1, 2, "Yes."),
        ("Ann", 2, 3, "Now."),
    ]


def test_the_faults_of_santa_barbaras_published_files(tmp_path):
    text = (
        "0.5\t1.0\tANN?:\tthe \0old cello_(/cheller/) (sigh)\n"
        "1.0\t2.0 :\tand more $ A REMARK\n"
        "0.00 0.00\t        \ta remark with no time\n"
        "2.0 3.0\tENV:\tknock\n"
        "3.0 4.0\tAUD_2:\twhat\n"
        "4.0 5.0\tBOB\tno colon\\000000000 000000000 ANN: 5.0 6.0\t        and then\n"
    )
    assert said(clean(tmp_path, {"SBC099.trn": text}), "speaker", "start", "text") == [
        ("ANN", 0.5, "the old cello"),
        ("ANN", 1, "and more"),
        (None, 3, "what"),
        ("BOB", 4, "no colon"),
        ("ANN", 5, "and then"),
    ]


def test_switchboards_tables_say_who_called_again(tmp_path):
    sides = [(2001, "A", 1020), (2001, "B", 1044), (2005, "A", 1099), (2005, "B", 1020)]
    files = {
        f"20/{n}/sw{n}{side}-ms98-a-trans.text": f"sw{n}{side}-ms98-a-0001 {at} {at}.5 hi there\n"
        for at, (n, side, _) in enumerate(sides)
    } | {
        "sw-ms98-dict.text": "hi hh ay\n",
        "call_con_tab.csv": "".join(
            f'{n}, "{s}", {p}, "5", 5, 303, "", "Y"\n' for n, s, p in sides
        ),
        "topic_tab.csv": '"A", 303, "PLEASE DISCUSS CLOTHES", "N"\n"B", 304, "OR CARE", "N"\n',
    }
    corpus = clean(tmp_path, files)
    assert corpus.speakers.person.tolist() == [str(person) for *_, person in sides]
    assert (len(corpus.utterances), corpus.conversations.team.nunique()) == (4, 1)


def test_the_dialog_act_corpus_has_callers_and_no_times(tmp_path):
    header = (
        "conversation_no,transcript_index,caller,utterance_index,text,pos,trees,ptb_treenumbers"
    )
    files = {
        f"sw_{n}.utt.csv": f"{header}\n{n},0,A,1,so we go /,x,y,1\n{n},1,@B,2,yes {n} /,x,y,2\n"
        for n in (4325, 4330)
    }
    files["swda-metadata.csv"] = (
        "conversation_no,length,from_caller,from_caller_sex,to_caller,to_caller_sex\n"
        "4325,5,1632,FEMALE,1519,MALE\n4330,6,1500,MALE,1632,FEMALE\n"
    )
    corpus = clean(tmp_path, files)
    assert corpus.speakers[["speaker", "person", "sex"]].to_numpy().tolist() == [
        ["A", "1632", "FEMALE"],
        ["B", "1519", "MALE"],
        ["A", "1500", "MALE"],
        ["B", "1632", "FEMALE"],
    ]
    assert corpus.utterances.start.isna().all() and corpus.conversations.length.tolist() == [5, 6]


def test_a_partners_id_names_nobody_else(tmp_path):
    pairs = [(f"c{n}", f"5e531b220{n}", f"5ee91d6e6{n // 2}") for n in range(4)]
    rows = [(call, who, "we go left") for call, *both in pairs for who in both]
    survey = [(call, *order) for call, *both in pairs for order in (both, both[::-1])]
    files = {
        "t.csv": table(rows, ("convo_id", "speaker", "utterance")),
        "survey.csv": table(survey, ("convo_id", "user_id", "partner_id")),
    }
    speakers = clean(tmp_path, files).speakers
    assert speakers.person.equals(speakers.speaker)
