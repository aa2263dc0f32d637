"""Corpora with a line for each unit: Switchboard, Santa Barbara, and the Columbia Games' words.

sw2001A-ms98-a-0002 0.97 11.56 hi um yeah             Switchboard, -trans.text and -word.text
qy  A.1 utt1: {D So, } do you work? /                 Switchboard's dialogue acts, .utt
0.00 9.21  LENORE:  ... So you don't need to go       Santa Barbara, .trn
0.41 0.68 okay                                        Columbia Games, .words

Marks that only one corpus has are removed here, since no later step knows the corpus.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from entrain_core.errors import InputError
from entrain_core.formats.files import File
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.rows import Row, timed

_MS98 = re.compile(r"(sw\d+)([AB])-ms98-a-\d+\s+(\S+)\s+(\S+)\s*(.*)")
_MS98_MARKS = [
    (r"\[laughter-([^\s\[\]]*(?:\[[^\s\[\]]*\][^\s\[\]]*)*)\]", r"\1"),
    (r"\[([^\s\[\]/]+)/[^\s\[\]]+\]", r"\1"),  # What was said, and what was meant.
    (r"(?<=\w)\[[^\s\[\]]+\]-", "-"),  # The unsaid part of a word.
    (r"-\[[^\s\[\]]+\](?=\w)", "-"),
    (r"\[silence\]|<[be]_aside>|(?<=\w)_1\b|[{}]", ""),
]
_ACT = re.compile(r"(\S+(?: \S+)??)\s+@*([AB])\.\d+ utt\d+:\s*(.*)")
# A name ends in a colon or, where that was forgotten, stands between tabs.
_TRN_NAME = r"([>#*]?[A-Z][\w/?-]*)(?: ?:|(?<=[A-Z]{3})(?= *\t+\S))"
_TRN = re.compile(rf"\s*(\d\S*)\s+(\d[^\s:]*)(?:\s+{_TRN_NAME}|\s*:)?(?:\s+(.*))?")
# In the published files, this stands where a line should end.
_TRN_LOST_BREAK = re.compile(r"\\0{9} 0{9} (?:([A-Z]+:) (\S+ \S+))?")
_TRN_MARKS = [
    (r"_\(?/[^/\s]*/\)?|\b0\.0{6}(?:[eE]\+00)?", ""),  # pronunciation, damaged letters
    (r"\(\([^()]*\)\)|\([A-Za-z%@][A-Za-z_= ]*\)=*|<<[A-Z_-]+|[A-Z_-]+>>", " "),  # comments, noises
    (r"<[A-Z@%][A-Z\d@]*(?![a-z'])|(?<![A-Za-z])[A-Z@%][A-Z\d@]*>|[<>]", ""),  # voice qualities
    (r"\[\d?|\d?\]", ""),  # overlaps
    (r"[=%@~#!^`\\*+]", ""),  # lengthening, laughter, names, accents
    (r"(?<!\S)X+(?![\w'-])|\.{2,}(?:\([\d.]+\))?|--|(?<!\S)&", " "),  # not understood, pauses
]
_WORD_LINE = re.compile(r"\s*(\S+)\s+(\S+)\s*(.*)")


def _lines(
    text: str, file: File, layout: re.Pattern[str], example: str, report: ImportReport
) -> Iterator[tuple[Row, list[str]]]:
    """Each line's number as a row, and its fields. A file with few such lines is refused."""
    lines = {n: line for n, line in enumerate(text.split("\n"), 1) if line.strip()}
    found = {number: layout.fullmatch(line.rstrip()) for number, line in lines.items()}
    if 2 * sum(map(bool, found.values())) < len(lines):
        number = next(number for number, each in found.items() if not each)
        message = f"Found {lines[number]!r:.80}, where a line such as {example!r} should stand"
        raise InputError(message, "Check that it is the right file.", place=f"line {number}")
    message = f"left out {{}} not of the form {example!r}."
    report.tally(file.name, sum(not each for each in found.values()), "line", message, warning=True)
    for number, each in found.items():
        if each:
            yield {"_line": number}, list(each.groups(""))


def _plain(text: str, marks: list[tuple[str, str]]) -> str:
    for pattern, replacement in marks:
        text = re.sub(pattern, replacement, text)
    return " ".join(text.split())


def is_switchboard(file: File) -> bool:
    return file.path.stem.endswith(("-ms98-a-trans", "-ms98-a-word"))


def read_switchboard(file: File, report: ImportReport) -> list[Row]:
    """The utterances or the words of one side of a call. Silences are left out."""
    kind = {"_kind": "words"} if file.path.stem.endswith("-word") else {}
    lines = _lines(file.text(), file, _MS98, "sw2001A-ms98-a-0001 0.00 2.50 hi", report)
    return [
        row | kind | timed(start, end)
        | {"conversation": call, "_series": call, "speaker": side, "text": text}
        for row, (call, side, start, end, written) in lines
        if (text := _plain(written, _MS98_MARKS))
    ]  # fmt: skip


def read_switchboard_acts(file: File, report: ImportReport) -> list[Row]:
    lines = map(_ACT.fullmatch, map(str.strip, file.text().split("\n")))
    return [
        {"_line": number, "dialogue_act": found[1], "speaker": found[2], "text": found[3]}
        for number, found in enumerate(lines, 1)
        if found
    ]


def read_santa_barbara(file: File, report: ImportReport) -> list[Row]:
    """A row for each intonation unit that has words. A line with no name continues the speaker."""
    rows, speaker, wordless = [], None, 0
    content = _TRN_LOST_BREAK.sub(r"\n\2 \1", file.text(drop_nul=True))
    for row, (start, end, name, written) in _lines(
        content, file, _TRN, "0.00 2.50 ANN: text", report
    ):
        speaker = name.strip("#*?").upper() or speaker
        text = _plain(re.sub(r"(?:^|\s)\$.*", "", written), _TRN_MARKS)  # $ begins a remark.
        is_speech = not re.match(">|ENV$", speaker or "") and (start + end).strip("0.")
        if not (is_speech and re.search(r"\w", text)):
            wordless += 1
        else:
            known = None if re.fullmatch(r"X|MANY|AUD(?:_?\d+)?", speaker or "") else speaker
            rows.append(row | timed(start, end) | {"speaker": known, "text": text})
    report.tally(file.name, wordless, "utterance", "left out {} with no words.")
    return rows


def read_games_words(file: File, report: ImportReport) -> list[Row]:
    """The words of s01.objects.1.A.words: speaker A's, in a game of session 1."""
    path = PurePosixPath(file.name)
    fields: Row = {"_kind": "words", "_fallback_speaker": path.stem}
    if found := re.fullmatch(r"((s\d+)\..+)\.([AB])", path.stem):
        fields |= {"conversation": found[1], "team": found[2], "speaker": found[3]}
    return [
        row | fields | timed(start, end) | {"text": word}
        for row, (start, end, word) in _lines(
            file.text(), file, _WORD_LINE, "0.41 0.68 okay", report
        )
    ]
