"""Typed chats as messengers export them, with the date or the time of day before each message.

31/12/2023, 21:15 - Ann: text             WhatsApp on Android
[31.12.23, 21:15:03] Ann: text            WhatsApp on iOS, and many logs
21:15:03 From Ann to Everyone: text       Zoom
[31/12/2023 9:15 PM] Ann                  Discord; the text follows
Ann  9:15 PM                              copied from Slack or Discord; the text follows
"""

import re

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
_SENDER = r"(?P<speaker>[^:\t\"“]{1,60}?)"
_MESSAGE = rf"(?:{_SENDER}:(?:\s+|$))?(?P<text>.*)"
_ZOOM_STAMP = rf"(?P<stamp>(?:{DATE} )?{_CLOCK})\s+"
# Zoom writes "From" and "to" in the language of whoever saves the chat.
_FROM, _TO = "(?:Von|De|Da|Van|Fra|Från|Od|От)", "(?i:an|[aà]|para|aan|naar|till?|do|кому)"
_LAYOUTS = [
    re.compile(layout)
    for layout in (
        rf"{_ZOOM_STAMP}From\s+{_SENDER}(?: [tT]o [^:]+)? ?:\s*(?P<text>.*)",
        rf"{_ZOOM_STAMP}{_FROM}\s+{_SENDER}\s+{_TO} [^:]+:\s*(?P<text>.*)",
        rf"{_STAMP}(?: [-–]|:) {_MESSAGE}",
        rf"\u200e?\[{_STAMP}\] {_MESSAGE}",
        rf"{_STAMP} (?![^:]* - ){_MESSAGE}",
        rf"\[{_STAMP}\] {_SENDER}(?P<text>)",
        rf"{_SENDER}(?: — | {{2,8}})\[?{_STAMP}\]?(?P<text>)",
    )
]
_DATED = re.compile(rf"\W{{0,2}}{DATE}[^\t;]{{0,12}}\d[:.]\d\d[^\t,;]{{0,80}}: ")
# What WhatsApp writes in place of a message. On iOS, each such notice begins with U+200E.
_NOTICE = re.compile(
    r"\u200e.*|<[^<>]*>|null|Missed (?:voice|video) call"
    r"|.+\.[a-z][a-z\d]{1,3} \((?:file attached|Datei angehängt)\)"
    r"|[A-Z]{3}-\d{8}-WA\d+\.\w+ \([^()]+\)|[^:]{1,30}: https://maps\.google\.com/\?q=\S+"
    r"|(?:live location shared|Live-Standort wird geteilt"
    r"|This message was deleted|You deleted this message"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht"
    r"|Se eliminó este mensaje|Eliminaste este mensaje|Este mensaje fue eliminado"
    r"|Ce message a été supprimé|Vous avez supprimé ce message"
    r"|Questo messaggio è stato eliminato|Hai eliminato questo messaggio"
    r"|(?:Es[st]a m|M)ensagem (?:foi )?apagada|Você apagou esta mensagem"
    r"|Dit bericht is verwijderd|Je hebt dit bericht verwijderd)\.?"
)
_HEAD_CHARACTERS = 20_000
# Messages may run over several lines, so only this share of the lines need begin one.
_MIN_SHARE = 0.2


def log_layout(text: str) -> re.Pattern[str] | None:
    """The layout that finds the most senders; None if the text is no such log."""
    lines = filled_lines(text[:_HEAD_CHARACTERS]).values()

    def count_senders(layout: re.Pattern[str]) -> int:
        return sum(bool(found and found["speaker"]) for found in map(layout.fullmatch, lines))

    best = max(_LAYOUTS, key=count_senders)
    return best if count_senders(best) >= max(2, _MIN_SHARE * len(lines)) else None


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
            lines = [] if _NOTICE.fullmatch(found["text"]) else [found["text"]]
            speaker = None if line.startswith("\u200e") else found["speaker"]
            entries.append(found.groupdict() | {"speaker": speaker, "text": lines, "_line": number})
        elif entries:
            entries[-1]["text"].append(line)
        else:
            entries.append({"speaker": None, "text": []})  # A heading above the first message.
    messages = [entry for entry in entries if entry["speaker"] and any(entry["text"])]
    report.tally(file, len(entries) - len(messages), "notice", "left out {} that nobody typed.")
    starts = _starts([message.pop("stamp") for message in messages], file, report)
    return [
        message | {"start": start, "text": join_lines(message["text"])}
        for message, start in zip(messages, starts, strict=True)
    ]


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
