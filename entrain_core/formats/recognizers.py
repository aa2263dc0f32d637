"""The JSON of speech recognizers: a description of each, and one reader for all.

The descriptions are JMESPath expressions over the document, with its keys in lower case and without
underscores, since makers and their client libraries spell them in several ways. A segment or a word
may have: text, start, end, duration, speaker, channel and confidence. A segment may have words.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import jmespath
import pandas as pd

from entrain_core.formats.column_names import columns_named
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.rows import Row
from entrain_core.formats.sense import check_count_read, count_words
from entrain_core.formats.times import UNITS, guess_unit


@dataclass(frozen=True)
class Recognizer:
    """Where a recognizer's JSON has what.

    Attributes:
        key: A top-level key of its documents.
        test: Finds something in its documents only.
        segments, words: The segments, and the words that lie outside them.
        channels: For each channel in turn, an object with its words.
        names: Pairs of a speaker's id and name.
        whole: The full texts, against which the reading is checked.
        unit: Seconds in a unit of its plain numbers; None if that varies.
    """

    name: str
    key: str
    test: str
    segments: str = "`[]`"
    words: str = "`[]`"
    channels: str = "`[]`"
    names: str = "`[]`"
    whole: str = "`[]`"
    unit: float | None = 1


_TIMES = "start: start, end: end"
_WORD = (
    f"{{{_TIMES}, text: punctuatedword || word || text, speaker: not_null(speaker, speakerid), "
    "confidence: not_null(score, probability, confidence, conf), channel: channel}"
)
_SEGMENT = (
    f"{{{_TIMES}, text: text || transcript, words: words[].{_WORD}, channel: channel, "
    "speaker: not_null(speaker, speakerid, speakerlabel)}"
)
_AWS_TIMES = "start: starttime, end: endtime"
_AWS_WORD = (
    f"{{{_AWS_TIMES}, text: alternatives[0].content, confidence: alternatives[0].confidence, "
    "speaker: speakerlabel || alternatives[0].speaker, channel: channellabel || channel}"
)
_GOOGLE_WORD = (
    "{text: word, start: starttime || startoffset, end: endtime || endoffset, "
    "speaker: speakerlabel || speakertag, confidence: confidence}"
)
_GOOGLE_WORDS = "alternatives[0].words[]"
_TICKS = "start: offsetinticks, duration: durationinticks"
_MILLISECONDS = "start: offsetmilliseconds, duration: durationmilliseconds"
_REV_WORD = (
    "{text: value, start: not_null(ts, timestamp), end: not_null(endts, endtimestamp), "
    "confidence: confidence}"
)
_LEGACY_TIMES = "start: time, duration: duration"


def _google(key: str, results: str) -> list[Recognizer]:
    """With speakers, the last result repeats all words. Without them, each is an utterance."""
    spoken_by = f"{results}[].{_GOOGLE_WORDS} | [?speakerlabel || speakertag > `0`]"
    segment = (
        "{text: alternatives[0].transcript, channel: channeltag, "
        f"words: {_GOOGLE_WORDS}.{_GOOGLE_WORD}}}"
    )
    whole = f"{results}[].alternatives[0].transcript"
    return [
        Recognizer("Google", key, spoken_by, words=f"{spoken_by}.{_GOOGLE_WORD}", whole=whole),
        Recognizer("Google", key, whole, f"{results}[].{segment}"),
    ]


# The first whose test finds something is used.
RECOGNIZERS = [
    Recognizer(
        "Amazon Transcribe",
        "results",
        "!(results.speakerlabels) && results.channellabels",
        channels=f"results.channellabels.channels[].{{words: items[].{_AWS_WORD}}}",
        whole="results.transcripts[].transcript",
    ),
    Recognizer(
        "Amazon Transcribe",
        "results",
        "results.transcripts",
        segments=f"results.speakerlabels.segments[].{{{_AWS_TIMES}, speaker: speakerlabel}}",
        words=f"results.items[].{_AWS_WORD}",
        whole="results.transcripts[].transcript",
    ),
    Recognizer(
        "Deepgram",
        "results",
        "results.utterances",
        segments=f"results.utterances[].{_SEGMENT}",
    ),
    Recognizer(
        "Deepgram",
        "results",
        "results.channels",
        channels=f"results.channels[].{{words: alternatives[0].words[].{_WORD}}}",
        whole="results.channels[].alternatives[0].transcript",
    ),
    Recognizer(
        "Speechmatics",
        "results",
        "results[].alternatives[0].content",
        words=f"results[].{_AWS_WORD}",
    ),
    Recognizer(
        "Speechmatics",
        "words",
        "words[?time && name]",
        segments=f"speakers[].{{{_LEGACY_TIMES}, speaker: name}}",
        words=f"words[].{{{_LEGACY_TIMES}, text: name, confidence: confidence}}",
    ),
    *_google("results", "results"),
    *_google("response", "response.results"),
    Recognizer(
        "Azure",
        "recognizedphrases",
        "recognizedphrases",
        segments=f"recognizedphrases[?nbest].{{{_TICKS}, speaker: speaker, channel: channel, "
        "text: nbest[0].display, words: (nbest[0].displaywords || nbest[0].words)[]"
        f".{{{_TICKS}, text: displaytext || word, confidence: confidence}}}}",
        unit=1e-7,
    ),
    Recognizer(
        "Azure",
        "phrases",
        "phrases[].offsetmilliseconds",
        segments=f"phrases[].{{{_MILLISECONDS}, speaker: speaker, channel: channel, text: text, "
        f"words: words[].{{{_MILLISECONDS}, text: text}}}}",
        unit=1e-3,
    ),
    Recognizer(
        "Rev",
        "monologues",
        "monologues[].not_null(elements, spans)",
        segments="monologues[].{speaker: speakername || speakerinfo.displayname || speaker, "
        f"words: not_null(elements, spans)[].{_REV_WORD}}}",
        names="speakers[].[id, name]",
    ),
    Recognizer(
        "Amberscript",
        "segments",
        "speakers[].spkid",
        segments=f"segments[].{_SEGMENT}",
        names="speakers[].[spkid, name]",
    ),
    Recognizer(
        "whisper.cpp",
        "transcription",
        "transcription[].offsets",
        segments="transcription[].{start: offsets.from, end: offsets.to, text: text, "
        "speaker: speaker}",
        unit=1e-3,
    ),
    Recognizer(
        "AssemblyAI",
        "audiourl",
        "utterances",
        segments=f"utterances[].{_SEGMENT}",
        whole="[text]",
        unit=1e-3,
    ),
    Recognizer("AssemblyAI", "audiourl", "words", words=f"words[].{_WORD}", unit=1e-3),
    Recognizer(
        "Whisper",
        "segments",
        "segments[?type(start) == 'number' || words[0].start]",
        segments=f"segments[].{_SEGMENT}",
        words=f"words[].{_WORD}",
        whole="[text]",
        unit=None,
    ),
    Recognizer(
        "Whisper",
        "utterances",
        "utterances[].words[0].start",
        segments=f"utterances[].{_SEGMENT}",
        unit=None,
    ),
    Recognizer(
        "Whisper",
        "words",
        "text && type(words[0].start) == 'number'",
        words=f"words[].{_WORD}",
        whole="[text]",
        unit=None,
    ),
]

_SPELLED_TIME = re.compile(
    r"(?:PT)?(?:(?P<h>\d+)(?:H|:(?=\d+:)))?(?:(?P<m>\d+)[M:])?(?:(?P<s>\d+(?:[.,]\d+)?)[Ss]?)?"
)
_OPENING_MARKS = "¿¡(“„«"


def read_recognized(data: Any, file: str, report: ImportReport) -> tuple[str, list[Row]]:
    """The recognizer's name and the rows; ("", []) if the document is no recognizer's."""
    if isinstance(data, list) and _has_timed_words(data):
        data = {"segments": data}
    if not isinstance(data, dict):
        return "", []
    keys = set(map(_plain_key, data))
    candidates = [each for each in RECOGNIZERS if each.key in keys]
    document = _with_plain_keys(data) if candidates else {}
    recognizer = next((each for each in candidates if jmespath.search(each.test, document)), None)
    if recognizer is None or _names_conversations(data.get("segments")):
        return "", []

    def find(path: str) -> list[Any]:
        return list(jmespath.search(path, document) or [])

    unit = recognizer.unit or 1
    segments, words = find(recognizer.segments), find(recognizer.words)
    if any(segment.get("words") for segment in segments):
        words = []  # The same words again.
    for number, channel in enumerate(find(recognizer.channels)):
        words += [word | {"channel": number} for word in channel["words"] or ()]
    names = {str(number): name for number, name in find(recognizer.names) if name}
    _name_speakers([*segments, *words], names if len(set(names.values())) == len(names) else {})
    segments = [_timed(s, unit) | {"words": _words(s.get("words") or [], unit)} for s in segments]
    rows = _rows(segments, _words(words, unit))
    whole = [text for text in find(recognizer.whole) if isinstance(text, str)]
    read = (count_words(r["text"] for r in rows if r.get("_kind") == k) for k in (None, "words"))
    check_count_read(file, max(read), count_words(whole), report)
    return recognizer.name, rows if recognizer.unit else _in_seconds(rows, file, report)


def _plain_key(key: str) -> str:
    return key.lower().replace("_", "")


def _with_plain_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {_plain_key(key): _with_plain_keys(each) for key, each in value.items()}
    return [_with_plain_keys(each) for each in value] if isinstance(value, list) else value


def _has_timed_words(records: list[Any]) -> bool:
    """Whether they are segments with an object for each word."""
    lists = [each.get("words") for each in records if isinstance(each, dict)]
    return any(isinstance(words, list) and words and isinstance(words[0], dict) for words in lists)


def _names_conversations(segments: Any) -> bool:
    """Whether the segments are of several conversations, which only a table can tell apart."""
    records = [s for s in segments if isinstance(s, dict)] if isinstance(segments, list) else []
    titles = columns_named("conversation", list(records[0]))[:1] if records else []
    return len({str(record.get(title)) for title in titles for record in records}) > 1


def _name_speakers(items: list[Row], names: dict[str, str]) -> None:
    """Make each speaker a name. Where there are several channels, each numbers its own."""
    has_channels = len({item.get("channel") for item in items} - {None}) > 1
    channels = defaultdict(set)
    for item in items:
        channels[item.get("speaker")].add(item.get("channel"))
    for item in items:
        speaker, channel = item.get("speaker"), item.get("channel")
        if has_channels and channel is not None and len(channels[speaker] - {None}) > 1:
            title = f"channel {channel}" if str(channel).isdigit() else str(channel)
            speaker = title if speaker is None else f"{title} speaker {speaker}"
        item["speaker"] = None if speaker is None else names.get(str(speaker), str(speaker))


def _seconds(value: Any, unit: float) -> float | None:
    """A number, "1.5", "1.5s", "PT1M2S", "00:01:02,500" or {"seconds": 1, "nanos": 5}."""
    if isinstance(value, dict):
        return float(value.get("seconds", 0)) + value.get("nanos", 0) / 1e9
    try:
        return round(float(value) * unit, 6)
    except (TypeError, ValueError):
        if not (value and (found := _SPELLED_TIME.fullmatch(str(value)))):
            return None
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in found.groups("0"))
    return round(3600 * hours + 60 * minutes + seconds, 6)


def _timed(item: Row, unit: float) -> Row:
    """An item's speaker, text and times."""
    given = {
        name: item[name] for name in ("start", "end", "duration") if item.get(name) is not None
    }
    times = {name: _seconds(value, unit) for name, value in given.items()}
    start, end, duration = (times.get(name) for name in ("start", "end", "duration"))
    if end is None and start is not None and duration is not None:
        end = round(start + duration, 6)
    speaker, text = item.get("speaker"), str(item.get("text") or "")
    row = {"speaker": speaker, "start": start, "end": end, "text": text.strip()}
    if faulty := [name for name, time in times.items() if time is None]:
        row["_bad_time"] = str(given[faulty[0]])
    return row | {"automatic_text": True}


def _words(items: list[Row], unit: float) -> list[Row]:
    """The words, with punctuation joined to them. Those that are listed again count once."""
    words: list[Row] = []
    opening = ""
    for item in items:
        word: Row = _timed(item, unit) | {"_kind": "words", "_confidence": item.get("confidence")}
        if any(map(str.isalnum, word["text"])):
            if not words and word["start"] is None and word["end"] and "_bad_time" not in word:
                word["start"] = 0.0  # Google leaves out an offset of zero.
            words.append(word | {"text": opening + word["text"]})
            opening = ""
        elif word["text"] in _OPENING_MARKS:
            opening += word["text"]
        elif words:
            words[-1]["text"] += word["text"]
    # Google's streamed results each list all words so far, and the last knows the speakers best.
    places = [(w["start"], w["end"], w["text"]) if w["end"] else at for at, w in enumerate(words)]
    is_repeating = len(set(places)) < 0.9 * len(words) and places[0] in places[1:]
    return list(dict(zip(places, words, strict=True)).values()) if is_repeating else words


def _rows(segments: list[Row], words: list[Row]) -> list[Row]:
    """A row for each segment and word. A segment with no speaker takes most of its words'."""
    if not any(segment["start"] is not None for segment in segments) and words:
        return words
    _distribute(words, segments)
    rows = []
    for number, segment in enumerate(segments):
        own = segment.pop("words")
        if not (own or segment["text"]):
            continue
        counts = Counter(str(word["speaker"]) for word in own if word["speaker"] is not None)
        shared = {
            "_id": number,
            "speaker": segment["speaker"] or max(counts, key=counts.__getitem__, default=None),
        }
        for name, extreme in (("start", min), ("end", max)):
            if segment[name] is None:
                segment[name] = extreme((w[name] for w in own if w[name] is not None), default=None)
        segment["text"] = segment["text"] or " ".join(word["text"] for word in own)
        rows += [row | shared for row in (segment, *own)]
    return rows


def _distribute(words: list[Row], segments: list[Row]) -> None:
    """Give each word to the segment that began last before its middle, of its speaker if it can."""
    timed = sorted((s for s in segments if s["start"] is not None), key=lambda s: s["start"])
    by_speaker = defaultdict(list)
    for segment in timed:
        by_speaker[segment["speaker"]].append(segment)
    middle = 0.0
    for word in words:
        if word["start"] is not None:
            middle = (word["start"] + (word["end"] or word["start"])) / 2
        own = by_speaker.get(word["speaker"] or "", timed)
        own[max(bisect_right(own, middle, key=lambda s: s["start"]) - 1, 0)]["words"].append(word)


def _in_seconds(rows: list[Row], file: str, report: ImportReport) -> list[Row]:
    """The rows with times in seconds. They are milliseconds if words would last minutes."""
    spans = [row for row in rows if "_kind" not in row] or rows
    table = pd.DataFrame(spans, columns=["start", "end", "text"])
    times = {name: table[name].astype(float) for name in ("start", "end")}
    unit, ambiguity = guess_unit(times, "number", table["text"].astype("str"))
    if unit != "milliseconds":
        return rows
    question = f"The times of these segments could be {ambiguity}" if ambiguity else ""
    unit = report.choose("time_units", "segments", unit, list(UNITS), [file], question=question)
    return [
        row | {name: round(row[name] * UNITS[unit], 6) for name in times if row[name] is not None}
        for row in rows
    ]
