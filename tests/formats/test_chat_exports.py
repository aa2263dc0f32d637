"""Synthetic exports in the layouts of chat apps and of platforms for experiments."""

import json

import pytest

from tests.formats.samples import clean, messages, read, said, table


def dumped(files):
    return {n: each if isinstance(each, str) else json.dumps(each) for n, each in files.items()}


def slack(user, second, text, **more):
    return {"type": "message", "user": user, "ts": f"{1.7e9 + second:.6f}", "text": text} | more


def test_a_slack_workspace(tmp_path):
    root = slack("U1", 10, "ask <@U2> about <https://a.example|the map> &amp; go", team="T1")
    files = {
        "users.json": [
            {"id": "U1", "real_name": "Ann"},
            {"id": "U2", "profile": {"real_name": "Bo"}},
        ],
        "channels.json": [{"id": "C1", "name": "maps"}],
        "maps/2023-11-14.json": [
            slack("U2", 0, "<@U2> has joined the channel", subtype="channel_join"),
            root | {"thread_ts": root["ts"], "reactions": [{"name": "+1", "users": ["U2"]}]},
            slack("U2", 20, "&gt; about the map\nwhich one", thread_ts=root["ts"]),
        ],
        "maps/2023-11-15.json": [
            slack("U3", 90_000, "Reminder: stand up", bot_id="B1"),
            slack("U1", 90_010, "the old one", thread_ts=root["ts"]),
        ],
        "lunch/2023-11-14.json": [slack("U1", 5, "soup"), slack("U2", 6, "again")],
    }
    corpus, report = read(tmp_path, dumped(files))
    assert said(corpus, "conversation", "speaker", "start", "text")[2:] == [
        ("maps", "Ann", 0, "ask @Bo about the map & go"),
        ("maps", "Bo", 10, "which one"),
        ("maps", "Ann", 90_000, "the old one"),
    ]
    ids = corpus.utterances.id.tolist()
    assert said(corpus, "reply_to") == [(None,)] * 3 + [(ids[2],), (ids[3],)]
    assert report.is_settled and "left out 2 messages" in messages(report)
    assert not any(finding.warning for finding in report.findings)


def test_a_download_from_messenger(tmp_path):
    def part(*texts):
        listed = [
            {"sender_name": who, "timestamp_ms": 1_700_000_000_000 + 1000 * at}
            | ({"content": text.encode().decode("latin-1")} if text else {"photos": []})
            for at, who, text in reversed(texts)
        ]
        return {"participants": [{"name": "Ann Lee"}], "title": "Bo", "messages": listed}

    inbox = "your_facebook_activity/messages/inbox/bo_17"
    files = {
        f"{inbox}/message_2.json": part((0, "Ann Lee", "at the café"), (1, "Bo", "")),
        f"{inbox}/message_1.json": part(
            (2, "Bo", "Reacted 👍 to your message "),
            (3, "Ann Lee", "Ann sent an attachment."),
            (4, "Bo", "Ann sent a link, I think"),
        ),
        f"{inbox}/files/minutes.txt": "A: one\nB: two\n",
        "your_facebook_activity/messages/secret_groups.json": [{"name": "x"}],
    }
    assert said(clean(tmp_path, dumped(files)), "conversation", "start", "text") == [
        ("bo_17", 0, "at the café"),
        ("bo_17", 4, "Ann sent a link, I think"),
    ]


def test_a_telegram_account(tmp_path):
    def message(number, who, text, **more):
        date = f"2024-03-04T10:00:{number:02}"
        sender = {"from": who, "from_id": f"user{who}"}
        return {"id": number, "type": "message", "date": date, "text": text} | sender | more

    pieces = [{"type": "blockquote", "text": "go left"}, "it says ", {"type": "bold", "text": "no"}]
    talk = [
        {"id": 1, "type": "service", "date": "2024-03-04T09:00:00", "actor": "Ann", "text": ""},
        message(2, "Ann", "go left"),
        message(3, "Bo", "news of the day", forwarded_from="A Paper"),
        message(4, "Bo", pieces, reply_to_message_id=2),
    ]
    chats = [{"name": "Trip", "id": number, "messages": talk} for number in (7, 8)]
    corpus = clean(tmp_path, dumped({"result.json": {"chats": {"list": chats}}}))
    assert said(corpus, "conversation", "start", "text", "id", "reply_to")[:3] == [
        ("Trip (7)", 0, "go left", "2", None),
        ("Trip (7)", 2, "it says no", "4", "2"),
        ("Trip (8)", 0, "go left", "2", None),
    ]


def test_zooms_quotes_and_reactions_are_not_the_senders_words(tmp_path):
    chat = [
        ("Ann", 'I say "left" at the old mill'),
        ("Ann", "or not"),
        ("Bo", 'Reacted to "I say "left" at the ..." with 👍'),
        ("Bo", 'Replying to "I say "left" at the ..."\n\t\n\tthen "left" it is'),
        ("Bo", 'Removed a 👍 reaction from "or not"'),
        ("Ann", 'Replying to "then "left" it is"\n\t\n\tgood'),
    ]
    text = "".join(f"10:00:0{n} From {s} to Everyone:\n\t{t}\n" for n, (s, t) in enumerate(chat))
    assert said(clean(tmp_path, {"chat.txt": text}), "text", "id", "reply_to")[2:] == [
        ('then "left" it is', "3", "1"),
        ("good", "4", "3"),
    ]


def test_replies_in_tables_keep_their_ids_as_text(tmp_path):
    rows = [(1, "", "A", "go left"), (2, 1, "B", "why"), (3, 1, "A", "or not")]
    corpus = clean(tmp_path, {"t.csv": table(rows, ("message_id", "reply-to", "who", "text"))})
    assert said(corpus, "id", "reply_to") == [("1", None), ("2", "1"), ("3", "1")]


def test_otrees_channels_are_conversations(tmp_path):
    header = ("session_code", "id_in_session", "participant_code", "channel", "nickname", "body")
    rows = [
        (
            s,
            2 * c + p,
            f"k{s}{c}{p}x0qz",
            f"1-talk-{c}",
            f"Player {p}",
            "go left",
            1.7e9 + 9 * n + p,
        )
        for s in "ab"
        for n in range(3)
        for p in (1, 2)
        for c in range(3)
    ]
    survey = {(row[2], "easy" if row[0] == "a" else "hard") for row in rows}
    files = {
        "ChatMessages.csv": table(rows, (*header, "timestamp")),
        "all_apps_wide.csv": table(sorted(survey), ("participant.code", "talk.1.player.level")),
    }
    corpus = clean(tmp_path, files)
    assert corpus.conversations["talk.1.player.level"].tolist() == ["easy"] * 3 + ["hard"] * 3
    assert (corpus.conversations.team.nunique(), corpus.speakers.person.nunique()) == (6, 12)


def test_empiricas_chats_lie_in_cells(tmp_path):
    def chat(game):
        senders = [{"id": f"01H{game}PLAYER{n}", "name": "Blue"} for n in (1, 2, 1)]
        return json.dumps([{"text": "go left now", "sender": each} for each in senders])

    rounds = [
        (f"R{g}{n}", f"G{g}", n, chat(g), "2024-03-04T10:00:00Z") for g in (1, 2) for n in (0, 1)
    ]
    players = [(f"01H{g}PLAYER{n}", f"G{g}", 20 + n, "x") for g in (1, 2) for n in (1, 2)]
    files = {
        "round.csv": table(rounds, ("id", "gameID", "index", "chat", "chatLastChangedAt")),
        "game.csv": table(
            [("G1", "easy", "x"), ("G2", "hard", "x")], ("id", "level", "levelLastChangedAt")
        ),
        "player.csv": table(players, ("id", "gameID", "age", "ageLastChangedAt")),
        "playerRound.csv": table([("x", 1, "x"), ("x", 2, "x")], ("id", "n", "nLastChangedAt")),
    }
    corpus = clean(tmp_path, files)
    assert corpus.conversations[["conversation", "team", "level"]].to_numpy().tolist() == [
        [f"R{g}{n}", f"G{g}", level] for g, level in ((1, "easy"), (2, "hard")) for n in (0, 1)
    ]
    assert (len(corpus.utterances), corpus.speakers.age.tolist()) == (12, [21, 22] * 4)


def test_the_team_communication_toolkits_juries(tmp_path):
    header = ("batch_num", "round_num", "speaker_hash", "speaker_nickname", "timestamp", "message")
    rows = [
        (b, r, f"5e7e{b}{p}", f"fox{r}{p}", f"2020-04-2{b}T18:{r}{n}:0{p}.125Z", "not guilty")
        for b in range(3)
        for r in (0, 2)
        for n in range(2)
        for p in range(3)
    ]
    corpus = clean(tmp_path, {"t.csv": table(rows, header)})
    assert corpus.conversations.team.tolist() == ["0 0", "0 0", "1 0", "1 0", "2 0", "2 0"]
    assert corpus.speakers.person.nunique() == 9


@pytest.mark.parametrize(
    "layout", ["10:00:0{} From {} to Everyone:\n\t{}\n", "00:00:0{}\t{}:\t{}\n"]
)
def test_zooms_quotes_in_any_language_are_known_by_the_message_that_they_repeat(tmp_path, layout):
    chat = [
        ("Ann", "we go left at the old mill"),
        ("Bo", 'A réagi à "we go left at the ol..." avec 👍'),
        ("Bo", 'Répondre à "we go left at the ol..."\n\nbien'),
        ("Ann", 'Heeft gereageerd op "bien" met 👍'),
        ("Ann", 'Antwoord verzenden naar "bien"\ngoed'),
        ("Bo", 'you said "we go left at the ol..." I think'),
        ("Ann", 'I like "the mill" a lot 👍'),
    ]
    text = "".join(layout.format(n, *message) for n, message in enumerate(chat))
    assert said(clean(tmp_path, {"chat.txt": text}), "text", "reply_to")[1:] == [
        ("bien", "1"),
        ("goed", "2"),
        *((text, None) for _, text in chat[-2:]),
    ]


def test_slacks_bots_uploads_edits_and_emoji_are_no_words(tmp_path):
    upload = "<@U2|bo> uploaded a file: <https://a.example/y|y.png>"
    files = {
        "users.json": [{"id": "U1", "name": "ann"}, {"id": "U3", "name": "poll", "is_bot": True}],
        "maps/2017-11-14.json": [
            slack("U1", 0, "at 10:30:15 :wave::skin-tone-3: :+1:", bot_id=None),
            slack("U2", 1, f"{upload} and commented: look", subtype="file_share"),
            slack("U2", 2, upload, subtype="file_share"),
            slack("USLACKBOT", 3, "Reminder: go"),
            slack("U3", 4, "vote now"),
            slack("U1", 5, "at ten", subtype="message_changed", original_ts="1700000000.000000"),
            slack("U1", 6, "This message was deleted.", subtype="tombstone"),
        ],
        "__uploads/F1/minutes.txt": "A: one\nB: two\n",
    }
    assert said(clean(tmp_path, dumped(files)), "spoken") == [("at 10:30:15",), ("look",)]


def test_messenger_in_seconds_and_in_another_language(tmp_path):
    chat = [
        ("Will Lee", "Will you come along.", {}),
        ("Bo Ek", "Bo hat die Gruppe verlassen.", {}),
        ("Bo Ek", "Bo envió un archivo adjunto.", {}),
        ("Bo Ek", "Hat mit 😂 auf deine Nachricht reagiert ", {}),
        ("Will Lee", "Du hast einen Anhang gesendet.", {"share": {}}),
        ("Will Lee", "Du hast ja recht.", {}),
        ("Bo Ek", "gut (edited)", {}),
    ]
    listed = [
        {"sender_name": who, "timestamp": 1_500_000_000 + at}
        | {"content": text.encode().decode("latin-1")}
        | more
        for at, (who, text, more) in enumerate(chat)
    ]
    files = {"bo_17/message.json": {"participants": ["Bo Ek"], "messages": listed[::-1]}}
    assert said(clean(tmp_path, dumped(files)), "conversation", "start", "text") == [
        ("bo_17", 0, "Will you come along."),
        ("bo_17", 5, "Du hast ja recht."),
        ("bo_17", 6, "gut"),
    ]


def test_a_discord_channel(tmp_path):
    def message(number, who, text, kind="Default", **more):
        author = {"id": who, "name": who, "isBot": who == "poll"}
        time = f"2024-03-04T10:00:0{number}+00:00"
        return (
            {"id": str(number), "type": kind, "timestamp": time, "content": text}
            | {"author": author}
            | more
        )

    listed = [
        message(1, "ann", "go left :PartyBlob: <a:frog:123>"),
        message(2, "bo", "Pinned a message.", "ChannelPinnedMessage"),
        message(3, "poll", "vote now"),
        message(4, "bo", "> go left\nwhy", "Reply", reference={"messageId": "1"}),
    ]
    files = {"t.json": {"guild": {}, "channel": {"id": "7", "name": "maps"}, "messages": listed}}
    assert said(clean(tmp_path, dumped(files)), "conversation", "start", "spoken", "reply_to") == [
        ("maps", 0, "go left", None),
        ("maps", 3, "why", "1"),
    ]


def test_zooms_words_around_a_cut_quote_are_known_around_others(tmp_path):
    cut = "we go left at the ol..."
    chat = [
        ("Ann", "we go left at the old mill"),
        ("Bo", 'Antwort auf "before I joined the ..."\n\tdoch'),
        ("Bo", f'Antwort auf "{cut}"\n\tnein'),
        ("Bo", f"Svar på ”{cut}”\n\tja"),
        ("Bo", f'"{cut}"に返信\n\tはい'),
        ("Bo", f'对"{cut}"作出👍回应'),
        ("Ann", '"ja"に返信\n\tgood'),
        ("Bo", '"good" you say 👍'),
    ]
    text = "".join(f"10:00:0{n} From {s} to Everyone:\n\t{t}\n" for n, (s, t) in enumerate(chat))
    assert said(clean(tmp_path, {"chat.txt": text}), "text", "reply_to")[1:] == [
        ("doch", None),
        *((own, "1") for own in ("nein", "ja", "はい")),
        ("good", "4"),
        ('"good" you say 👍', None),
    ]


def test_messengers_notices_in_an_unknown_language_are_known_by_their_fields(tmp_path):
    def escaped(text):
        return text.encode().decode("latin-1")

    reactions = [{"reaction": escaped(sign), "actor": "Bo Ek"} for sign in "👍😂"]
    chat = [
        ("w lewo", {"reactions": reactions}),
        *((f"Zareagowano {sign} na Twoją wiadomość", {}) for sign in "👍😂👍"),
        ("Bo Ek opuścił grupę.", {}),
        ("Bo wysłał zdjęcie.", {"photos": []}),
        ("Wysłano załącznik.", {"share": {"link": "https://a.example"}}),
        ("zobacz to a.example teraz.", {"share": {"link": "https://a.example"}}),
        ("Bo tak trzeba.", {}),
        ("to jest dobre 👍", {}),
    ]
    listed = [
        {"sender_name": "Bo Ek", "timestamp_ms": 1.7e12 + at, "content": escaped(text)} | more
        for at, (text, more) in enumerate(chat)
    ]
    corpus = clean(tmp_path, dumped({"t.json": {"participants": [], "messages": listed[::-1]}}))
    assert corpus.utterances.text.tolist() == ["w lewo", *(text for text, _ in chat[-3:])]
