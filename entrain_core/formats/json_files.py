"""JSON: records of utterances or conversations, ConvoKit, HarperValleyBank, and chats in cells."""

from collections import Counter
from collections.abc import Iterator
from statistics import median
from typing import Any

import pandas as pd

from entrain_core import limits
from entrain_core.errors import InputError
from entrain_core.formats.column_names import (
    AMBIGUOUS_NAMES,
    NAMES,
    RECORD_NUMBER,
    columns_named,
    plain_name,
)
from entrain_core.formats.files import File
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.markup import parse_json
from entrain_core.formats.recognizers import read_recognized
from entrain_core.formats.rows import Row
from entrain_core.formats.sense import check_count_read, count_words
from entrain_core.formats.sheets import Sheet, too_wide_error

_LISTS = (
    *("segments", "utterances", "transcript", "turns", "messages"),
    *("dialogue", "chunks", "words", "data"),
)
_CONVOKIT = {"conversations": "conversation", "speakers": "speaker", "users": "speaker"}
_VAGUE_ACTS = ("other", "filler_disfluency")
# The fields of these objects count as their owner's.
_CONTAINERS = ("meta", "metadata", "data")
# A larger object is a mapping, such as a vector of features, and no set of fields.
_MAX_INNER_FIELDS = 12
_WHISPERS_FIELDS = ("text", "language", "language_probability", "duration", "task", "usage")
_TEXT_NAMES = {*NAMES["text"], *NAMES["word"]} - AMBIGUOUS_NAMES


def read_json(data: Any, file: File, report: ImportReport) -> tuple[str, list[Row], list[Sheet]]:
    """The name of the layout, and its rows or its tables. The name is empty if it is unknown."""
    kind, rows = read_recognized(data, file.name, report)
    if kind == "Whisper" and isinstance(data, dict):
        own = _own_fields({k: v for k, v in data.items() if k not in _WHISPERS_FIELDS}, rows[:1])
        rows = [own | row for row in rows]
    if kind:
        return kind, rows, []
    records = data
    if isinstance(data, dict):
        if {"agent", "caller", "sid"} <= set(data):
            return "HarperValleyBank", [], _harper_metadata(file, data)
        key = _CONVOKIT.get(file.path.stem)
        if key and data and all(isinstance(value, dict) for value in data.values()):
            records = [{key: name} | value.get("meta", value) for name, value in data.items()]
            return "ConvoKit", [], [_sheet(file, records, is_metadata=True)]
        records = _listed_records(data) if file.suffix == ".json" else [data]
    if not (records and isinstance(records, list) and isinstance(records[0], dict)):
        return "", [], []
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            found = f"Found {record!r:.40}, where an object should stand"
            raise InputError(found, "Correct it.", place=f"record {number}")
    if {"speaker_role", "offset_ms", "start_ms"} <= set(records[0]):
        return "HarperValleyBank", _harper_rows(records), []
    turns = _flatten_turns(records)
    sheet = _sheet(file, turns)
    if turns is not data:
        _check_words(data, sheet, report)
    return "JSON", [], [sheet]


def _listed_records(data: dict[str, Any]) -> list[Any]:
    """The turns or conversations in an object. One conversation's turns get its other fields."""
    named = [name for name in _LISTS if data.get(name) and isinstance(data[name], list)]
    spoken = [name for name, value in data.items() if _is_turns(value, "text", "speaker")]
    if not (named or len(spoken) == 1):
        return _keyed_records(data)
    key = min([*named, *spoken], key=lambda name: name not in spoken or name not in named)
    if not _is_turns(turns := data[key], "text"):
        return list(turns)
    own = _own_fields(data, turns[:1])
    return [own | turn if isinstance(turn, dict) else turn for turn in turns]


def _own_fields(conversation: Row, turns: list[Row]) -> dict[str, str]:
    """A conversation's plain fields, renamed where they would pass for those of its turns."""
    fields = _cells(conversation)
    roles = ("text", "word", "speaker", "start", "end", "duration", "role", "dialogue_act")
    taken = {name for role in roles for name in columns_named(role, list(fields))}
    taken |= {name for turn in turns for name in turn} | {"id"}
    taken -= set(columns_named("conversation", list(fields)))
    kept = {n: v for n, v in fields.items() if plain_name(n) not in _TEXT_NAMES and n[:1] != "_"}
    return {f"{name} (whole)" if name in taken else name: value for name, value in kept.items()}


def _check_words(data: Any, sheet: Sheet, report: ImportReport) -> None:
    """Ask if some other place in the document has far more text than the turns that were found."""
    counts: Counter[tuple[str, ...]] = Counter()
    for path, text in _texts(data, ()):
        counts[path] += count_words([text])
    if columns := [n for role in ("text", "word") for n in columns_named(role, list(sheet.cells))]:
        read = max(count_words(sheet.cells[name].dropna().tolist()) for name in columns)
        check_count_read(sheet.file, read, max(counts.values(), default=0), report)


def _texts(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each string in a field that is named like a text, with the keys that lead to it."""
    if isinstance(value, dict):
        for key, each in value.items():
            if not isinstance(each, str):
                yield from _texts(each, (*path, key))
            elif plain_name(key) in _TEXT_NAMES:
                yield (*path, key), each
    elif isinstance(value, list):
        for each in value:
            yield from _texts(each, path)


def with_chats_unpacked(sheets: list[Sheet], file: File) -> list[Sheet]:
    """A table whose cells hold whole chats as JSON, as Empirica's do, gets a row per message."""
    if len(sheets) != 1:
        return sheets
    cells = sheets[0].cells
    for name in cells.columns[cells.head(200).apply(lambda c: c.str.startswith("[{").any())]:
        chats = cells[name][cells[name].str.startswith("[{")]
        try:
            is_chat = _is_turns(parse_json(chats.iloc[0]), "text", "speaker")
        except InputError:
            is_chat = False
        if is_chat:
            own = cells.loc[chats.index].filter(regex="(?<!LastChangedAt)$").drop(columns=name)
            own = own.loc[:, ~own.apply(lambda column: column.str.match(r"[\[{]").any())]
            records = own.to_dict("records")
            turns = [r | {name: parse_json(chat)} for r, chat in zip(records, chats, strict=True)]
            return [_sheet(file, _flatten_turns(turns, name))]
    return sheets


def _is_turns(value: Any, *roles: str) -> bool:
    """Whether it is a list of objects that have a field for each role."""
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and all(
        columns_named(r, [*first, *_cells(first)]) for r in roles
    )


def _keyed_records(data: dict[str, Any]) -> list[Row]:
    """The records of an object whose keys name conversations; empty for any other object."""
    lists = {name: value for name, value in data.items() if _is_turns(value, "text", "speaker")}
    # A single key may be a mere heading, and turns may name their conversation themselves.
    if len(lists) == 1 or any(_is_turns(turns, "conversation") for turns in lists.values()):
        return [turn for turns in lists.values() for turn in turns]
    return [{"conversation": name, "turns": turns} for name, turns in lists.items()] or [
        {"conversation": name} | value
        for name, value in data.items()
        if isinstance(value, dict) and any(_is_turns(v, "text", "speaker") for v in value.values())
    ]


def _flatten_turns(records: list[Row], key: str | None = None) -> list[Row]:
    """If each record is a conversation with a list of turns: the turns, with its other fields."""
    if key is None:
        records = [_lifted(record) for record in records] if "data" in records[0] else records
        head = records[:100]
        if any(columns_named("text", list(r)) and columns_named("speaker", list(r)) for r in head):
            return records  # These are turns, and their lists are attachments or the like.
        lists = [name for record in head for name, v in record.items() if _is_turns(v, "text")]
        if not lists:
            return records
        key = max(lists, key=lambda n: sum(_is_turns(r.get(n), "text", "speaker") for r in head))
    own = [name for name in records[0] if name != key]
    title = [*columns_named("conversation", own), "id" if "id" in own else "_id"][0]
    keys = [title, *columns_named("team", own)[:1]]
    if title in own and len({str([*map(record.get, keys)]) for record in records}) < len(records):
        records = [{RECORD_NUMBER: number} | record for number, record in enumerate(records, 1)]
    return [
        fields | turn
        for number, record in enumerate(records, 1)
        for turns in [record.get(key) or []]
        for rest in [{name: value for name, value in record.items() if name != title}]
        for fields in [_own_fields(rest, turns[:1]) | {"conversation": record.get(title, number)}]
        for turn in turns
    ]


def _lifted(record: Row) -> Row:
    """A record with the fields of its containers, such as ConvoKit's "meta"."""
    for name in _CONTAINERS:
        if isinstance(inner := record.get(name), dict):
            record = inner | {key: value for key, value in record.items() if key != name}
    return record


def _cells(record: Row) -> dict[str, str]:
    """A record's plain fields as text. Those of an object within it are named as in "sender.id"."""
    cells: dict[str, str] = {}
    for name, value in _lifted(record).items():
        if isinstance(value, list) and name in ("text", "content"):  # Cut at links and styles.
            pieces = (each.get("text") if isinstance(each, dict) else each for each in value)
            value = "".join(piece for piece in pieces if isinstance(piece, str))
        elif isinstance(value, list) and len(value) == 2 and name.lower().startswith("time"):
            cells |= {
                n: str(t) for n, t in zip(("start", "end"), value, strict=True) if t is not None
            }
        fields = value.items() if isinstance(value, dict) else [("", value)]
        for part, each in fields if len(fields) <= _MAX_INNER_FIELDS else ():
            if isinstance(each, str | int | float) and each == each:  # Not NaN.
                cells[f"{name}.{part}" if part else name] = str(each)
    return cells


def _sheet(file: File, records: list[Row], is_metadata: bool = False) -> Sheet:
    flat = [_cells(record) for record in records]
    if len({name for record in flat for name in record}) > limits.TABLE_COLUMNS:
        raise too_wide_error()
    cells = pd.DataFrame(flat, index=range(1, len(flat) + 1), dtype="str")
    return Sheet(file.name, cells.mask(cells == ""), is_metadata=is_metadata)


def _harper_rows(segments: list[Row]) -> list[Row]:
    """``offset_ms`` is the shared clock, and ``start_ms`` a position in the speaker's own file.

    The text is the human transcript. Timed words exist for the machine transcript only.
    """
    offsets = {
        role: median(s["offset_ms"] - s["start_ms"] for s in segments if s["speaker_role"] == role)
        for role in {segment["speaker_role"] for segment in segments}
    }
    rows: list[Row] = []
    for number, segment in enumerate(segments):
        role, start = segment["speaker_role"], segment["offset_ms"]
        shared: Row = {"_id": number, "speaker": str(role), "_offset": offsets[role] / 1000}
        acts = [act.removeprefix("gridspace_") for act in segment.get("dialog_acts") or []]
        rows.append(
            shared
            | _span(start, segment["duration_ms"])
            | {"text": (segment.get("human_transcript") or segment["transcript"]).strip()}
            | {"dialogue_act": min(acts, key=_VAGUE_ACTS.__contains__, default=None)}
        )
        times = (segment.get(name) or [] for name in ("word_offsets_ms", "word_durations_ms"))
        for word, at, length in zip(segment["transcript"].split(), *times, strict=False):
            rows.append(shared | _span(start + at, length) | {"_kind": "words", "text": word})
    return rows


def _span(start_ms: float, duration_ms: float) -> Row:
    return {"start": start_ms / 1000, "end": (start_ms + duration_ms) / 1000}


def _harper_metadata(file: File, call: dict[str, Any]) -> list[Sheet]:
    """The task and the quality ratings of the call, and each speaker's survey answers."""
    key, labels = {"conversation": file.path.stem}, call.get("labels") or {}
    task = {"task_type": (call.get("tasks") or [{}])[0].get("task_type")}
    ratings = {name: labels.get(name) for name in ("lhvb_script", "caller_mos", "agent_mos")}
    speakers = [
        key
        | {"speaker": role, "person": call[role].get("speaker_id")}
        | ((call[role].get("survey_response") or {}).get("data") or {})
        for role in ("agent", "caller")
    ]
    sheets = [_sheet(file, records, True) for records in ([key | task | ratings], speakers)]
    for sheet, title in zip(sheets, ("calls", "speakers"), strict=True):
        sheet.series = f"HarperValleyBank {title}"
    return sheets
