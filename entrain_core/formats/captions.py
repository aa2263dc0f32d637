"""Captions: WebVTT and SRT."""

import html
import re
from collections import Counter
from collections.abc import Iterator

from entrain_core.formats.files import File
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.rows import Row
from entrain_core.formats.scripts import CLOCK, LABELLED, is_name, times_of, with_colons

_CUE = re.compile(rf"\s*(?P<start>{CLOCK})\s*-->\s*(?P<end>{CLOCK})(?![\d:])")
_UNPADDED = re.compile(r"\d:\d:\d+\.|\d:\d+:\d\.")
# WebVTT's other blocks, which follow a blank line.
_NO_CUE = re.compile(r"(?:\A|\n)\n(?:NOTE|STYLE|REGION)\b.*(?:\n.+)*")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")


def read_captions(file: File, report: ImportReport) -> list[Row]:
    return caption_rows(file.text())


def has_cues(text: str) -> bool:
    """Whether a text has caption cues, whatever its file's suffix."""
    return any(_CUE.fullmatch(line.strip()[:80]) for line in text[:2000].split("\n"))


def caption_rows(text: str) -> list[Row]:
    """One row for each cue, or for each speaker in a cue."""
    rows: list[Row] = []
    for cue, written in _cues(text.split("\n")):
        before, *voiced = _VOICE.split(written)
        turns = zip([None, *voiced[::2]], [before, *voiced[1::2]], strict=True)
        for speaker, content in turns:
            if content := html.unescape(content.replace("</v>", "")).strip():
                rows.append(
                    cue
                    | {"speaker": speaker and html.unescape(speaker).lstrip("/"), "text": content}
                )
    if "noScribe" in text[:1000]:  # It writes an overlap as //S01: yes//.
        rows = [row | {"text": re.sub(r"^\s*//(?:\w+:)?|//\s*$", "", row["text"])} for row in rows]
    if not any(row["speaker"] for row in rows):
        rows = _with_speakers_from_text(rows)
    return [row | {"text": " ".join(row["text"].split())} for row in rows]


def _cues(lines: list[str]) -> Iterator[tuple[Row, str]]:
    starts = [
        n for n, line in enumerate(lines) if "-->" in line and re.search(r"\d:\d|\d -->", line)
    ]
    cues = {at: _CUE.match(lines[at][:200]) for at in starts}
    # Older Teams captions pad no field, so that 0:0:7.80 is 7 s and 80 ms.
    is_unpadded = any(cue and _UNPADDED.match(cue["start"]) for cue in cues.values())
    for at, following in zip(starts, [*starts[1:], len(lines) + 1], strict=False):
        line = lines[at][:200]
        if is_unpadded:
            line = re.sub(r"(?<=\d\.)\d{1,2}\b", lambda digits: digits[0].zfill(3), line)
        cue = _CUE.match(line)
        times = times_of(cue) if cue else {"_bad_time": line.strip()}
        block = [line.strip() for line in lines[at + 1 : following]]
        if following < len(lines) and block and (block[-1].isdigit() or block[-2:-1] == [""]):
            block.pop()  # The next cue's number or name.
        content = _NO_CUE.sub("", "\n".join(block)).strip().replace("\n\n", "\n")
        yield times | {"_line": at + 1}, content


def _with_speakers_from_text(cues: list[Row]) -> list[Row]:
    """Speakers from "Name: text", or from a first line that holds only the name, as in Teams."""
    firsts = [cue["text"].partition("\n") for cue in cues]
    names = {first for first, _, _ in firsts}
    if len(names) < len(cues) and all(rest and is_name(first) for first, _, rest in firsts):
        return [c | {"speaker": f[0], "text": f[2]} for c, f in zip(cues, firsts, strict=True)]

    texts = with_colons([cue["text"] for cue in cues])
    cues = [cue | {"text": text} for cue, text in zip(cues, texts, strict=True)]
    labelled = [LABELLED.fullmatch(cue["text"]) for cue in cues]
    mostly_labelled = 2 * sum(map(bool, labelled)) > len(cues)
    counts = Counter(found["name"] for found in labelled if found)

    def is_speaker(name: str) -> bool:
        if mostly_labelled:
            return counts[name] > 1 or is_name(name) or len(name.split()) == 1
        return is_name(name) and (counts[name] > 1 or name.isupper())

    rows: list[Row] = []
    for cue in cues:
        first = len(rows)
        for line in cue["text"].split("\n"):
            found, begins = LABELLED.fullmatch(line), len(rows) == first
            if found and is_speaker(found["name"]) and (begins or found["name"] in counts):
                rows.append(cue | {"speaker": found["name"], "text": found["text"]})
            elif begins:
                rows.append(cue | {"text": line})
            else:
                rows[-1]["text"] += f" {line}"
    return rows
