"""Typed chats as messengers export them, with the date or the time of day before each message.

31/12/2023, 21:15 - Ann: text             WhatsApp on Android
[31.12.23, 21:15:03] Ann: text            WhatsApp on iOS, and many logs
21:15:03 From Ann to Everyone: text       Zoom
[31/12/2023 9:15 PM] Ann                  Discord; the text follows
Ann  9:15 PM                              copied from Slack or Discord; the text follows
"""

import re
from itertools import takewhile

import pandas as pd

from entrain_core.errors import InputError
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.quotes import join_lines
from entrain_core.formats.rows import DAY, Row
from entrain_core.formats.scripts import filled_lines
from entrain_core.formats.times import DATE, parse_times

_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d{1,6})?)?"
_AM_PM = r"\s?(?i:[ap]\.?\s?m\b\.?)"
# A bare clock time is more likely a position in a recording, as in scripts.
_STAMP = rf"(?P<stamp>{DATE},?[ T]\d{{1,2}}(?:[:.]\d\d){{1,2}}(?:{_AM_PM})?|{_CLOCK}{_AM_PM})"
_SENDER = r"(?P<speaker>[^:\t\"“„«»”「]{1,60}?)"
_MESSAGE = rf"(?:{_SENDER}:(?:\s+|$))?(?P<text>.*)"
_ZOOM_STAMP = rf"(?P<stamp>(?:{DATE} )?{_CLOCK})\s+"
_ZOOM_HEAD = re.compile(rf"(?:{DATE} )?\d\d:\d\d:\d\d\s(?P<words>[^:]{{1,200}}):.*")
_LAYOUTS = [
    re.compile(layout)
    for layout in (
        rf"{_ZOOM_STAMP}From\s+{_SENDER}(?: [tT]o [^:]+)? ?:\s*(?P<text>.*)",
        rf"{_STAMP}(?: [-–]|:) {_MESSAGE}",
        rf"\u200e?\[{_STAMP}\] {_MESSAGE}",
        rf"{_STAMP} (?![^:]* - ){_MESSAGE}",
        rf"\[{_STAMP}\] {_SENDER}(?: \(pinned\))?(?P<text>)",
        rf"{_SENDER}(?: — | {{2,8}})\[?{_STAMP}\]?(?P<text>)",
    )
]
_DATED = re.compile(rf"\W{{0,2}}{DATE}[^\t;]{{0,12}}\d[:.]\d\d[^\t,;]{{0,80}}: ")
# What WhatsApp writes in place of a message. On iOS, each such notice begins with U+200E.
_NOTICE = re.compile(
    r"\u200e.*|<[^<>]*>|null|Missed (?:voice|video) call"
    r"|[^:]{1,30}: https://maps\.google\.com/\?q=\S+"
    r"|(?:live location shared|Live-Standort wird geteilt"
    r"|This message was deleted|You deleted this message"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht"
    r"|Se eliminó este mensaje|Eliminaste este mensaje|Este mensaje fue eliminado"
    r"|Ce message a été supprimé|Vous avez supprimé ce message"
    r"|Questo messaggio è stato eliminato|Hai eliminato questo messaggio"
    r"|(?:Es[st]a m|M)ensagem (?:foi )?apagada|Você apagou esta mensagem"
    r"|Dit bericht is verwijderd|Je hebt dit bericht verwijderd)\.?"
)
# A file's name, and "file attached" in the phone's language. WhatsApp's own names show those words.
_ATTACHED = re.compile(r"\u200e?(?P<file>(?P<stem>.+)\.\w{2,4}) \((?P<words>[^()]+)\)")
_ATTACHED_WORDS = re.compile(r"[A-Z]{3}-\d{8}-WA\d+\.\w+ \(([^()]+)\)")
_POLL = re.compile(r"\u200e?\w+\s*:\n(?s:.*)\n\u200e?\w+\s*: .* \(\u200e?\d+\s\w+\)")
# DiscordChatExporter's sections below a message, such as {Embed}, and the rule above its footer.
_SECTION = re.compile(r"\{[A-Z][a-z]+(?: [A-Z][a-z]+)?\}|={20,}")
_HEAD_CHARACTERS = 20_000
# Messages may run over several lines, so only this share of the lines need begin one.
_MIN_SHARE = 0.2


def log_layout(text: str) -> re.Pattern[str] | None:
    """The layout that finds the most senders; None if the text is no such log."""
    lines = list(filled_lines(text[:_HEAD_CHARACTERS]).values())

    def count_senders(layout: re.Pattern[str]) -> int:
        return sum(bool(found and found["speaker"]) for found in map(layout.fullmatch, lines))

    best = max([*_LAYOUTS, *_translated_zoom(lines)], key=count_senders)
    if (count := count_senders(best)) < 2:
        return None
    opens_as_log = best.fullmatch(lines[0]) or _SECTION.fullmatch(lines[0])
    return best if opens_as_log or count >= _MIN_SHARE * len(lines) else None


def _translated_zoom(lines: list[str]) -> list[re.Pattern[str]]:
    """Zoom's layout in another language: its "From" and "to" are the words that all heads share."""
    heads = [found["words"].split() for found in map(_ZOOM_HEAD.fullmatch, lines) if found]
    firsts = [words[:1] for words in heads]
    if not heads or firsts.count(firsts[0]) < 0.8 * len(heads):
        return []
    heads = [words for words in heads if words[:1] == firsts[0]]
    shared = [word for word in heads[0][2:-1] if all(word in words[2:-1] for words in heads)]
    to = next((word for word in shared if not word[0].isupper()), None)
    if to is None:
        return []
    first, to = re.escape(heads[0][0]), re.escape(to)
    return [re.compile(rf"{_ZOOM_STAMP}{first}\s+{_SENDER}\s+{to}\s[^:]+:\s*(?P<text>.*)")]


def refuse_unknown_log(text: str) -> None:
    """Refuse text that begins most lines with a date, a time and a sender in some other form."""
    lines = filled_lines(text[:_HEAD_CHARACTERS]).values()
    dated = [line for line in lines if _DATED.match(line)]
    if len(dated) > max(1, len(lines) / 2):
        raise InputError(
            f"The date and time in {dated[0][:40]!r} are in a form that can't be read",
            "Export the chat with 24-hour times, or bring a table of speaker, time and text.",
        )


def log_rows(text: str, layout: re.Pattern[str], file: str, report: ImportReport) -> list[Row]:
    """A row for each message, with its further lines. The app's own notices are left out."""
    entries: list[Row] = []
    for number, line in filled_lines(text).items():
        if found := layout.fullmatch(line):
            lines = [found["text"]]
            speaker = None if line.startswith("\u200e") else found["speaker"]
            entries.append(found.groupdict() | {"speaker": speaker, "text": lines, "_line": number})
        elif entries:
            entries[-1]["text"].append(line)
        else:
            entries.append({"speaker": None, "text": [line]})  # A heading above the first message.
    attached = {"file attached", "Datei angehängt", *_ATTACHED_WORDS.findall(text)}
    entries = [entry | {"text": _typed_lines(entry["text"], attached)} for entry in entries]
    messages = [entry for entry in entries if entry["speaker"] and any(entry["text"])]
    report.tally(file, len(entries) - len(messages), "notice", "left out {} that nobody typed.")
    starts = _starts([message.pop("stamp") for message in messages], file, report)
    return [
        message | {"start": start, "text": join_lines(message["text"])}
        for message, start in zip(messages, starts, strict=True)
    ]


def _typed_lines(lines: list[str], attached: set[str]) -> list[str]:
    """A message's lines without notices, polls, attached files, block quotes and embeds."""
    if _POLL.fullmatch("\n".join(lines)):
        return []
    if (found := _ATTACHED.fullmatch(lines[0])) and found["words"] in attached:
        lines = [line for line in lines[1:] if line not in (found["file"], found["stem"])]
    elif _NOTICE.fullmatch(lines[0]):
        lines = lines[1:]
    own = takewhile(lambda line: not _SECTION.fullmatch(line), lines)
    return [line for line in own if not line.startswith("> ")]


def _starts(stamps: list[str], file: str, report: ImportReport) -> list[float]:
    """Seconds from the first message, made non-decreasing, since a phone's clock may jump back."""
    if not stamps:
        return []
    text = pd.Series(stamps, dtype="str", name="timestamp").str.normalize("NFKC")
    text = text.str.replace(r"(?i) ?([ap])\.? ?m\.?$", r" \1m", regex=True)
    text = text.str.replace(r"( \d+)\.(\d\d)\.(\d\d)( .m)?$", r"\1:\2:\3\4", regex=True)
    text = text.str.replace(r"( \d+)\.(\d\d)( .m)?$", r"\1:\2\3", regex=True)
    seconds, form = parse_times(text, report, [file])
    if form == "clock":
        seconds += DAY * (seconds.diff() < -60).cumsum()
    seconds = seconds.cummax()
    if unread := seconds.isna().sum():
        report.tally(file, unread, "message", "kept {} whose time can't be read.", warning=True)
    return (seconds - seconds.min()).round(6).tolist()
