"""Transcripts written like a play ("Name: text", "Name 0:03"), in text and Word files."""

import re
from collections import Counter
from itertools import pairwise
from xml.etree.ElementTree import Element

from entrain_core.formats.files import File
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.markup import parse_xml
from entrain_core.formats.quotes import join_lines
from entrain_core.formats.rows import Row
from entrain_core.formats.sense import check_count_read, count_words
from entrain_core.wording import some

CLOCK = r"\d{1,3}:\d{1,2}(?::\d{1,2})?(?:[.,]\d{1,6})?"
NAME = r"(?P<name>[^\W_][^:：\t\[\]<>!?\"]{0,59}?)"
COLON = r" ?(?::(?!//|\d\d)|：)\s*(?P<text>.*)"
LABELLED = re.compile(rf"(?:>> ?|- )?\[?{NAME}\]?{COLON}", re.DOTALL)
_PARTICLES = {"de", "van", "von", "der", "den", "da", "di", "la", "le", "del", "al", "bin"}
_BOLD = re.compile(r"^\*\*([^*]{1,60}?)(?::\*\*|\*\*:)")
_TAGGED = re.compile(r"^SPEAKER: ([A-Z]\d+|UU)$|^\[Speaker: ?(\d+)\]")  # Speechmatics, Deepgram
_OTHER_LABELS = [
    re.compile(
        rf"(?P<stamp>(?:\[?{CLOCK}(?: --> {CLOCK})?\]? +)?){label} +(?P<text>\S.*)", re.DOTALL
    )
    for label in (
        rf"\[{NAME}\]",
        rf"<{NAME}>",
        rf"{NAME} [-–—]",
        r"\((?P<name>speaker (?:\d|unknown))\)",  # whisper.cpp
    )
]

_STAMP = rf"[\[(]?(?P<start>{CLOCK})(?: ?(?:-|–|-->) ?(?P<end>{CLOCK}))?[\])]?"
_SECONDS = r"[\[(]?(?P<start>\d+\.\d+)s?[ –>-]{1,5}(?P<end>\d+\.\d+)s?[\])]?"
_GAP = r"[ \t]{1,40}"
_TIMED = [
    re.compile(layout)
    for layout in (
        rf"{_STAMP}{_GAP}(?:- )?{NAME}{COLON}",
        rf"{_SECONDS}{_GAP}{NAME}{COLON}",
        rf"{NAME}{_GAP}{_STAMP} ?:(?!\d)\s*(?P<text>.*)",
        rf"{NAME}:?{_GAP}(?=[\[(]){_STAMP}\s*(?P<text>.*)",
        rf"{NAME}{_GAP}{_STAMP}(?P<text>)",
        rf"{NAME} {{2,8}}{_STAMP} {{2,8}}(?P<text>\S.*)",  # Rev AI
        rf"\[{NAME}\]{_GAP}{_STAMP}(?P<text>)",
        rf"{_STAMP}{_GAP}{NAME}(?P<text>)",
    )
]
_STAMP_ONLY = re.compile(_STAMP)
_STAMPED = re.compile(rf"{_STAMP}{_GAP}(?:- )?(?P<text>\S.*)")
_INNER_STAMP = re.compile(r"(?=\[\d\d:\d\d:\d\d\] - )")
_EDGE_STAMP = re.compile(rf"^\W{{0,2}}{CLOCK}|[\[(<{{]{CLOCK}[\])>}}]")
_SPEAKER_LABEL = re.compile(r"SPEAKER[_ ]\d+|Speaker (?:\d+|undefined)|Unknown speaker")
_OVERLAP = re.compile(r"//([^\s:/][^:/]{0,30}):(.*?)(?://(?![^\s:/][^:/]{0,30}:)|(?=//)|$)")
_OWNER = re.compile(rf"([^:\[]{{1,40}}?) ?(?:\[{CLOCK}\])?:")
# A heading may have this many words, however short the transcript.
_HEADING_WORDS = 100
_LINE_NUMBER = re.compile(r"(\d{1,5})[.)]?(?:\s+|$)")
_FOOTER = re.compile(
    r".{1,60} (?:started|stopped) transcription|Transcribed by \S+"
    r"|(?:Meeting|Transcription) ended after [\d:]+.{0,3}"
    r"|This editable transcript was computer generated.*"
)
# With this many turns, a name that occurs only once is suspect.
_MIN_TURNS = 6
_HEADINGS = re.compile(
    r"(?i)date|time|title|topic|subject|notes?|location|place|duration|file(?: ?name)?|keywords|"
    r"participants|attendees|speakers|present|transcri\w+(?: by)?|project|recorded|study|session"
)
_BEFORE_TIMES = {"at", "by", "until", "till", "around", "about", "from", "before", "after"}


def filled_lines(text: str) -> dict[int, str]:
    """Each non-blank line by its number from 1, stripped and with plain spaces."""
    lines = (line.strip() for line in text.replace("\xa0", " ").split("\n"))
    return {number: line for number, line in enumerate(lines, 1) if line}


def with_colons(texts: list[str]) -> list[str]:
    """Rewrite "**Name:**", "[Name]", "<Name>", "Name -" and "(speaker 0)" as "Name:".

    All but the first also occur in speech, so they count only if most texts begin with them and the
    names recur.
    """
    texts = [_BOLD.sub(r"\1:", text) for text in texts]
    texts = [_TAGGED.sub(lambda tag: f"{tag[1] or 'Speaker ' + tag[2]}:", text) for text in texts]
    texts = [text.replace("(speaker ?)", "(speaker unknown)", 1) for text in texts]
    for layout in _OTHER_LABELS:
        matches = map(layout.fullmatch, texts)
        found = [each if each and is_name(each["name"]) else None for each in matches]
        names = Counter(each["name"] for each in found if each)
        if 2 * names.total() > len(texts) and 1 < len(names) <= names.total() / 2:
            return [
                each.expand(r"\g<stamp>\g<name>: \g<text>") if each else text
                for each, text in zip(found, texts, strict=True)
            ]
    return texts


def is_name(name: str) -> bool:
    """Whether a label looks like a speaker's: a few capitalized words, or "speaker 2"."""
    words = re.sub(r"\([^()]*\)", "", name).split()
    capitals = all(not word[0].islower() or word in _PARTICLES for word in words)
    numbered = len(words) <= 2 and (name[-1:].isdigit() or name == "speaker unknown")
    return 0 < len(words) <= 5 and (capitals or numbered) and not name.endswith(("?", "!", ","))


def times_of(found: re.Match[str]) -> Row:
    """The start and the end that a match holds, in seconds."""
    clocks = {name: found.groupdict().get(name) for name in ("start", "end")}
    return {name: _seconds(clock) for name, clock in clocks.items() if clock}


def _seconds(clock: str) -> float:
    parts = reversed(clock.replace(",", ".").split(":"))
    return round(sum(float(part) * 60**place for place, part in enumerate(parts)), 6)


def script_rows(text: str, file: str, report: ImportReport) -> list[Row]:
    """A row for each line that names a speaker, with the lines that follow it."""
    lines = _without_numbers(filled_lines(text))
    lines = _with_overlaps_apart(_with_names_inline(lines))
    headings = _turn_starts(with_colons([line for _, line in lines]))
    if not _has_speakers(headings, file, report):
        return [_unnamed(line) | {"_line": number} for number, line in lines]
    rows: list[Row] = []
    pending_times: Row = {}
    skipped: list[str] = []
    for (number, line), heading in zip(lines, headings, strict=True):
        if heading:
            turn = {"speaker": heading["name"], "text": [heading["text"]], "_line": number}
            rows.append(turn | pending_times | times_of(heading))
            pending_times = {}
        elif stamp := _STAMP_ONLY.fullmatch(line):
            pending_times = times_of(stamp)
        elif _FOOTER.fullmatch(line):
            skipped.append("")
        elif rows:
            if pending_times and not any(rows[-1]["text"]):
                rows[-1], pending_times = rows[-1] | pending_times, {}
            rows[-1]["text"].append(line)
        else:
            skipped.append(line)
    report.tally(file, len(skipped), "line", "{} of heading or footer not read as speech.")
    rows = [row | {"text": join_lines(row["text"])} for row in rows]
    read = count_words(row["text"] for row in rows)
    if (unread := count_words(skipped)) > max(read, _HEADING_WORDS):
        check_count_read(file, read, read + unread, report)
    stamps = sum(bool(_EDGE_STAMP.search(line)) for _, line in lines)
    if stamps > max(len(rows) / 2, 2) and not any("start" in row for row in rows):
        question = (
            "Most turns have a time, in a place where it was not read. Write each as "
            "'[0:03] Name: text', or confirm that the times are not needed"
        )
        report.doubt("unread times", question, [file])
    return rows


def _unnamed(line: str) -> Row:
    """A line of a transcript that names no speakers, with its time if it begins with one."""
    found = _STAMPED.fullmatch(line)
    return times_of(found) | {"text": found["text"]} if found else {"text": line}


def _with_names_inline(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Where a name stands alone above its timed lines, as aTrain writes it, put it in each line.

    Without times, only a label such as SPEAKER_00 counts as a name.
    """
    above = [
        at
        for at, ((_, line), (_, below)) in enumerate(pairwise(lines))
        if _SPEAKER_LABEL.fullmatch(line)
        or (
            _STAMPED.fullmatch(below)
            and re.fullmatch(r"[^\W\d][\w .'-]*\w", line)
            and is_name(line)
        )
    ]
    is_labelled = sum(bool(LABELLED.fullmatch(_unnamed(line)["text"])) for _, line in lines)
    if not above or is_labelled > len(lines) / 3 or (len(above) < 2 and above[0] > 1):
        return lines
    rewritten, name, names = lines[: above[0]], "", set(above)
    for at, (number, line) in list(enumerate(lines))[above[0] :]:
        if at in names:
            name = "Unknown speaker" if line == "Speaker undefined" else line
            continue
        if _STAMP_ONLY.fullmatch(line) or _FOOTER.fullmatch(line):
            rewritten.append((number, line))
            continue
        for piece in filter(None, map(str.strip, _INNER_STAMP.split(line))):
            found = _STAMPED.fullmatch(piece)
            stamp = piece[: found.start("text")].rstrip(" -\t") + " " if found else ""
            is_new = found or at - 1 in names or _SPEAKER_LABEL.fullmatch(name)
            text = found["text"] if found else piece
            rewritten.append((number, f"{stamp}{name}: {text}" if is_new else text))
    return rewritten


def _with_overlaps_apart(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Give noScribe's overlaps, "S00: so //S01: yes// we go", lines of their own."""
    rewritten = []
    for number, line in lines:
        first, *rest = _OVERLAP.split(line)
        if not (rest and (turn := _OWNER.match(first))):
            rewritten.append((number, line))
            continue
        rewritten.append((number, first.strip()))
        for name, text, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            rewritten.append((number, f"{name}: {text.strip()}"))
            if after.strip():
                rewritten.append((number, f"{turn[1]}: {after.strip()}"))
    return rewritten


def _without_numbers(lines: dict[int, str]) -> list[tuple[int, str]]:
    """Each line with its line number, without the file's own numbering if it has one."""
    numbered = {at: found for at, line in lines.items() if (found := _LINE_NUMBER.match(line))}
    numbers = [int(found[1]) for found in numbered.values()]
    bare, last = {}, 0
    for at, number, following in zip(numbered, numbers, [*numbers[1:], None], strict=False):
        if number == last + 1 or following == number + 1:
            bare[at], last = lines[at][numbered[at].end() :], number
    if len(bare) > max(1, len(lines) / 3):
        lines = lines | bare
    return [(at, line) for at, line in lines.items() if line]


def _has_speakers(headings: list[re.Match[str] | None], file: str, report: ImportReport) -> bool:
    """Whether the labels are speakers. Labels that rarely recur, as in a form, are not."""
    turns = Counter(each["name"].casefold() for each in headings if each)
    once = [each["name"] for each in headings if each and turns[each["name"].casefold()] == 1]
    if turns.total() < _MIN_TURNS or not once:
        return bool(turns)
    if len(once) > 0.8 * turns.total():
        message = "{} before colons don't recur, so they are no speakers. Write 'Name: text'."
        report.tally(f"{file} ({some(once, 3)})", len(once), "label", message, warning=True)
        return False
    message = "{} with one turn only. If one is no speaker, join its line to the one above."
    report.tally(f"{file} ({some(once)})", len(once), "speaker", message, warning=True)
    return True


def _turn_starts(lines: list[str]) -> list[re.Match[str] | None]:
    """For each line, its match if it begins a turn. The file's commonest layout decides."""

    def matches(layout: re.Pattern[str]) -> list[re.Match[str] | None]:
        found = [layout.fullmatch(line) for line in lines]
        counts = Counter(each["name"].casefold() for each in found if each)
        all_lines = all(found)
        most_lines = 2 * sum(map(bool, found)) > len(found)

        def is_speaker(name: str) -> bool:
            if name.rpartition(" ")[2].casefold() in _BEFORE_TIMES:
                return False
            if counts[name.casefold()] > 1:
                return is_name(name) or len(name.split()) <= 3
            short = most_lines and len(name.split()) <= 1 + all_lines
            return (short or is_name(name)) and not _HEADINGS.fullmatch(name)

        return [each if each and is_speaker(each["name"]) else None for each in found]

    plain = matches(LABELLED)
    timed = max(map(matches, _TIMED), key=lambda found: sum(map(bool, found)))
    if 2 * sum(map(bool, timed)) < sum(map(bool, plain)):
        known = {each["name"] for each in plain if each}
        timed = [each if each and each["name"] in known else None for each in timed]
    elif any(timed):
        known = {each["name"] for each in timed if each}
        plain = [m if m and (m["name"] in known or not m["text"]) else None for m in plain]
    return [first or second for first, second in zip(timed, plain, strict=True)]


def word_text(file: File) -> str:
    """A Word document as text: a line for each paragraph, and tabs between a table's cells."""
    with file.open_zip() as archive, archive.open("word/document.xml") as stream:
        return _element_text(parse_xml(stream))


def _element_text(element: Element) -> str:
    if element.tag in ("w:pPr", "w:del", "w:moveFrom", "w:drawing", "w:pict"):
        return ""
    if element.tag == "w:tr":
        return (
            "\t".join(" ".join(_element_text(cell).split()) for cell in element.iter("w:tc")) + "\n"
        )
    content = {"w:t": element.text or "", "w:tab": "\t", "w:br": "\n", "w:cr": "\n", "w:p": "\n"}
    return "".join(map(_element_text, element)) + content.get(element.tag, "")
