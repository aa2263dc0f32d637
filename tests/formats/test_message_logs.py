import pytest

from entrain_core.errors import InputError
from tests.formats.samples import clean, messages, read, said, voices

CHAT = [("Ann Lee", 0, "One thing: go left"), ("+49 171 22", 120, "at 10:30 then")]
LOGS = {
    "WhatsApp, Android": "31/12/2023, 23:59 - {}: {}\n01/01/2024, 00:01 - {}: {}",
    "WhatsApp, US": "12/31/23, 11:59\u202fPM - {}: {}\n1/1/24, 12:01\u202fAM - {}: {}",
    "WhatsApp, Spanish": "31/12/23, 11:59 p.\xa0m. - {}: {}\n1/1/24, 12:01 a.\xa0m. - {}: {}",
    "WhatsApp, Indonesian": "31/12/23 23.59 - {}: {}\n01/01/24 00.01 - {}: {}",
    "WhatsApp, iOS": "[01.02.24, 23:59:10] {}: {}\n[02.02.24, 00:01:10] {}: {}",
    "pasted from a page": "31/12/2023,\xa023:59\xa0- {}: {}\n01/01/2024, 00:01 - {}: {}",
    "ISO": "2024-02-01 23:59:10 {}: {}\n2024-02-02 00:01:10 {}: {}",
    "month names": "[May 31, 2024 11:59 PM] {}: {}\n[Jun 1, 2024 12:01 AM] {}: {}",
    "Zoom": "23:59:10 From {} to Everyone:\n\t{}\n00:01:10 From {} to Bo(Direct Message):\n\t{}",
    "WhatsApp, older": "31/12/23, 11:59:10 PM: {}: {}\n1/1/24, 12:01:10 AM: {}: {}",
    "Zoom, German": "23:59:10 Von {} an Alle:\n\t{}\n00:01:10 Von {} an Bo(Direkt):\n\t{}",
    "Zoom, French": "23:59:10\t De  {}  à  Tout le monde : {}\n00:01:10\t De  {}  à  Bo : {}",
    "Zoom, Chinese": "23:59:10 从 {} 发送到 所有人:\n\t{}\n00:01:10 从 {} 发送到 所有人:\n\t{}",
    "Zoom, older": "23:59:10\t From  {} : {}\n00:01:10\t From  {} : {}",
    "Discord": "[31/12/2023 23:59] {}\n{}\n\n[01/01/2024 00:01] {}\n{}",
    "Slack": "{}  12:59 PM\n{}\n\n{}  1:01 PM\n{}",
}


@pytest.mark.parametrize("app", LOGS)
def test_each_apps_export(tmp_path, app):
    text = LOGS[app].format(*(field for speaker, _, said in CHAT for field in (speaker, said)))
    assert said(clean(tmp_path, {"t.txt": text}), "speaker", "start", "text") == CHAT


def test_notices_are_nobodys_words_and_further_lines_are_the_senders(tmp_path):
    android = [
        "Messages and calls are end-to-end encrypted.",
        "Ann: go left\n\nBo: he said",
        'Bo changed the subject to "Plan: B"',
        "Bo: <Media omitted>",
        "Bo: This message was deleted",
        "Bo: yes <This message was edited>",
    ]
    ios = ["Trip: \u200eBo created this group", android[1], "Bo: \u200eimage omitted", "Bo: yes"]
    files = {
        "a.txt": "".join(f"13/02/2024, 21:15 - {line}\n" for line in android),
        "b.txt": "".join(f"[13/02/2024, 21:15:00] {line}\n" for line in ios),
    }
    corpus, report = read(tmp_path, files)
    assert said(corpus, "speaker", "spoken") == [("Ann", "go left Bo: he said"), ("Bo", "yes")] * 2
    assert "a.txt, b.txt: left out 6 notices" in messages(report)


def test_a_clock_that_is_put_back_leaves_the_order(tmp_path):
    text = "27/10/2024, 02:50 - Ann: one\n27/10/2024, 02:05 - Bo: two\n"
    assert said(clean(tmp_path, {"t.txt": text}), "text") == [("one",), ("two",)]


def test_the_order_of_day_and_month_is_asked_where_no_date_shows_it(tmp_path):
    files = {"t.txt": "01/02/2024, 09:00 - Ann: one\n02/02/2024, 09:00 - Bo: two\n"}
    with pytest.raises(InputError, match="the day or the month could come first"):
        clean(tmp_path, files)
    for order, days in (("day first", 1), ("month first", 31)):
        corpus = clean(tmp_path, files, dates={"timestamp": order})
        assert corpus.utterances.start.tolist() == [0, days * 86_400]


def test_an_unknown_form_of_time_is_refused(tmp_path):
    text = "31.12.23, 9:15 nachm. - Ann: hallo\n31.12.23, 9:16 nachm. - Bo: ja\n"
    with pytest.raises(InputError, match=r"t\.txt: The date and time in '31.12.23, 9:15 nachm"):
        clean(tmp_path, {"t.txt": text})


def test_a_voice_note_is_no_recording_of_the_chat(tmp_path):
    text = "13/02/2024, 21:15 - Ann: one\n13/02/2024, 21:16 - Bo: two\n"
    files = {"t.txt": text, "PTT-20240213-WA0001.wav": voices({}, rows=[], seconds=1)}
    assert clean(tmp_path, files).recordings.empty


@pytest.mark.parametrize(
    "notice",
    [
        "Diese Nachricht wurde gelöscht.",
        "Se eliminó este mensaje",
        "Ce message a été supprimé",
        "PTT-20240213-WA0025.opus (archivo adjunto)",
        "Standort: https://maps.google.com/?q=50.9,6.9",
    ],
)
def test_notices_in_other_languages(tmp_path, notice):
    lines = ["Ann: map.pdf (the old one)", f"Bo: {notice}", "Bo: yes"]
    corpus = clean(tmp_path, {"t.txt": "".join(f"13.02.24, 21:15 - {line}\n" for line in lines)})
    assert corpus.utterances.text.tolist() == ["map.pdf (the old one)", "yes"]


def test_whatsapps_polls_files_and_subjects_are_known_by_their_shape(tmp_path):
    lines = [
        "Bo hat den Betreff zu „Plan: B“ geändert",
        "Bo a modifié le sujet en « Plan : B »",
        "Ann: ENCUESTA:\nAdónde\nOPCIÓN: allí (1 voto)\nOPCIÓN: aquí (0 votos)",
        "Ann: IMG-20240213-WA0001.jpg (bestand bijgevoegd)\nkijk",
        "Bo: Plan B.pdf (bestand bijgevoegd)\nPlan B.pdf",
        "Bo: > kijk\nwaarom",
    ]
    corpus = clean(tmp_path, {"t.txt": "".join(f"13.02.24, 21:15 - {line}\n" for line in lines)})
    assert said(corpus, "speaker", "text") == [("Ann", "kijk"), ("Bo", "waarom")]


def test_discords_heading_embeds_and_footer_are_no_speech(tmp_path):
    rule = "=" * 62
    text = (
        f"{rule}\nGuild: x\nChannel: y\n{rule}\n"
        "[13/02/2024 21:15] ann\ngo left\n\n{Embed}\nThe Paper\nA long story\n\n"
        f"[13/02/2024 21:16] bo (pinned)\n> go left\nwhy\n\n{rule}\nExported 2 message(s)\n{rule}"
    )
    corpus = clean(tmp_path, {"t.txt": text})
    assert said(corpus, "speaker", "text") == [("ann", "go left"), ("bo", "why")]


@pytest.mark.parametrize("notice", ["Verpasster Sprachanruf", "メッセージを削除しました"])
def test_a_notice_in_unknown_words_is_pointed_out_if_it_recurs(tmp_path, notice):
    lines = [f"Ann: {notice}", "Bo: Gute Nacht", "Ann: Wo bist du denn gerade?"] * 3
    _, report = read(tmp_path, {"t.txt": "".join(f"13.02.24, 21:15 - {line}\n" for line in lines)})
    assert f"were read as speech: {notice!r}. " in messages(report)
