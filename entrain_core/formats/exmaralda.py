"""EXMARaLDA's basic transcriptions: tiers of events on a common timeline."""

import re
from math import nan
from pathlib import PureWindowsPath
from urllib.parse import unquote

import pandas as pd

from entrain_core.formats.files import File
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.markup import parse_xml
from entrain_core.formats.rows import Row, linked_media
from entrain_core.formats.tiers import KINDS

_FINAL = re.compile(r"[.?!…˙][\"”)\s]*$")


def read_exmaralda(file: File, report: ImportReport) -> list[Row]:
    """The tiers of type "t" hold speech. Points with no time are spread evenly."""
    file.check_size()
    with file.path.open("rb") as stream:
        root = parse_xml(stream)
    points = {point.get("id"): float(point.get("time", nan)) for point in root.iter("tli")}
    times = pd.Series(points, dtype=float).interpolate(limit_area="inside").round(6).to_dict()
    order = {point: number for number, point in enumerate(points)}
    names = {s.get("id"): s.findtext("abbreviation") or s.get("id") for s in root.iter("speaker")}
    links = [unquote(link.get("url", "")) for link in root.iter("referenced-file")]
    media = linked_media({PureWindowsPath(link).name: 0 for link in links if link})
    placed: list[tuple[int, Row]] = []
    for tier in root.iter("tier"):
        speaker, category = names.get(tier.get("speaker")), tier.get("category", "")
        guess = "utterances" if tier.get("type") == "t" else "ignored"
        kind = report.choose(
            "tiers", f"{speaker or ''} [{category}]".strip(), guess, KINDS, [file.name]
        )
        spans: list[list[str]] = []
        for event in sorted(tier.iter("event"), key=lambda event: order[event.get("start")]):
            start, end, text = event.get("start", ""), event.get("end", ""), event.text or ""
            # An utterance is cut into events wherever another tier needs a point, even in a word.
            follows = kind == "utterances" and spans and spans[-1][1] == start
            if follows and not _FINAL.search(spans[-1][2]):
                start, _, before = spans.pop()
                text = before + text
            spans.append([start, end, text])
        fields = {"speaker": speaker, "_kind": kind, "_tier": category, "_media": media}
        placed += [
            (order[start], fields | {"start": times[start], "end": times[end], "text": text})
            for start, end, written in spans
            if (text := written.strip()) and kind not in ("ignored", "speaker names")
        ]
    return [row for _, row in sorted(placed, key=lambda pair: pair[0])]
