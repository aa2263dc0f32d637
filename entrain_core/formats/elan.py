"""ELAN files: reading with dependent tiers and unaligned time slots, and writing EAF 3.0."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from math import nan
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote, unquote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from entrain_core import limits
from entrain_core.corpus.model import Corpus
from entrain_core.formats.column_tiers import read_tiers
from entrain_core.formats.files import File
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.markup import parse_xml
from entrain_core.formats.rows import Row, linked_media
from entrain_core.formats.textgrid import tiers_of
from entrain_core.formats.tiers import Tier

Span = tuple[float, float]

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_DECIMAL_TIME = re.compile(rb"""(TIME_VALUE=["'])(\d+\.\d*(?:[eE]\+?\d\d?)?)""")
_TYPE = "default-lt"


def read_elan(file: File, report: ImportReport) -> list[Row]:
    """A row for each annotation, with the names of the linked recordings."""
    document = _open_eaf(file)
    unaligned = sum(time is None for time in document.timeslots.values())
    report.tally(file.name, unaligned, "unaligned time", "spread {} evenly.")
    # Only the linked recordings' names are used, to choose among the source's own files.
    starts = {
        PureWindowsPath(unquote(media.get("MEDIA_URL", ""))).name: (
            -float(media.get("TIME_ORIGIN") or 0) / 1000 + 0.0
        )
        for media in document.media_descriptors
    }
    link = {"_media": linked_media(starts)}
    return [row | link for row in read_tiers(_document_tiers(document), file.name, report)]


def elan_tiers(file: File) -> list[Tier]:
    """Each tier with its annotations, parents before their children."""
    return _document_tiers(_open_eaf(file))


def _open_eaf(file: File) -> Any:
    from pympi import Eaf

    file.check_size()
    with file.path.open("rb") as stream:
        parse_xml(stream, keep=False)
    # Scripts write times with decimals, and pympi takes whole milliseconds only.
    content = _DECIMAL_TIME.sub(
        lambda m: b"%s%d" % (m[1], round(float(m[2]))), file.path.read_bytes()
    )
    with TemporaryDirectory() as folder:
        copy = Path(folder, "copy.eaf")
        copy.write_bytes(content)
        return Eaf(str(copy), suppress_version_warning=True)


def _document_tiers(document: Any) -> list[Tier]:
    spans: dict[str, Span] = {}
    tiers: dict[str, Tier] = {}
    for name in sorted(document.tiers, key=lambda name: _depth(document, name)):
        aligned, referring, attributes, _ = document.tiers[name]
        spans |= _aligned_spans(aligned, document.timeslots) | _referring_spans(referring, spans)
        labels = {key: a[2] for key, a in aligned.items()} | {k: r[1] for k, r in referring.items()}
        items = [(*spans[key], label.strip()) for key, label in labels.items()]
        parent = tiers.get(attributes.get("PARENT_REF"))
        items.sort(key=lambda item: item[0])
        tiers[name] = Tier(name, items, attributes.get("PARTICIPANT") or "", parent)
    return list(tiers.values())


def _depth(document: Any, name: str) -> int:
    depth = 0
    while depth < limits.NESTING_DEPTH and name in document.tiers:
        name, depth = document.tiers[name][2].get("PARENT_REF"), depth + 1
    return depth


def _aligned_spans(annotations: dict[str, Any], slots: dict[str, Any]) -> dict[str, Span]:
    """Unaligned slots are spread evenly between their aligned neighbours, as ELAN shows them."""
    following = {first: last for first, last, *_ in annotations.values()}
    for first in following:
        chain = [first]
        while slots[first] is not None and chain[-1] in following and len(chain) <= len(following):
            chain.append(following[chain[-1]])
            if slots[chain[-1]] is not None:
                if len(chain) > 2:
                    times = np.linspace(slots[first], slots[chain[-1]], len(chain))
                    slots.update(zip(chain, times.tolist(), strict=True))
                break

    def seconds(slot: str) -> float:
        return nan if slots[slot] is None else slots[slot] / 1000

    return {key: (seconds(first), seconds(last)) for key, (first, last, *_) in annotations.items()}


def _referring_spans(annotations: dict[str, Any], spans: dict[str, Span]) -> dict[str, Span]:
    """An only child has its parent's times. Several children become points at its start."""
    children = defaultdict(list)
    for key, (parent, *_) in annotations.items():
        children[parent].append(key)
    found: dict[str, Span] = {}
    for parent, keys in children.items():
        start, end = spans.get(parent, (nan, nan))
        found |= dict.fromkeys(keys, (start, end if len(keys) == 1 else start))
    return found


def eaf(conversation: Corpus, media: Mapping[str, str]) -> bytes:
    """One conversation. ``media`` gives the address of each sound file that will lie beside it.

    ELAN counts whole milliseconds from 0 and has no points, so a point becomes an annotation of no
    length. Its tiers' names must differ: further tiers of one name end in spaces.
    """
    root = Element(
        "ANNOTATION_DOCUMENT",
        {
            "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
            "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
        },
        AUTHOR="",
        DATE=datetime.now(UTC).isoformat(timespec="seconds"),
        FORMAT="3.0",
        VERSION="3.0",
    )
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    for name, address in media.items():
        kind = "audio/x-wav" if name.lower().endswith(".wav") else "audio/*"
        link = {"MEDIA_URL": address, "RELATIVE_MEDIA_URL": f"./{quote(name)}"}
        SubElement(header, "MEDIA_DESCRIPTOR", link, MIME_TYPE=kind)
    order = SubElement(root, "TIME_ORDER")
    slots: list[tuple[int, Element, str]] = []
    seen: Counter[str] = Counter()
    for name, points, items in tiers_of(conversation):
        title = _NOT_XML.sub(" ", name) + " " * seen[name]
        tier = SubElement(root, "TIER", LINGUISTIC_TYPE_REF=_TYPE, TIER_ID=title)
        seen[name] += 1
        for start, end, text in items:
            holder, number = SubElement(tier, "ANNOTATION"), len(slots) // 2 + 1
            annotation = SubElement(holder, "ALIGNABLE_ANNOTATION", ANNOTATION_ID=f"a{number}")
            SubElement(annotation, "ANNOTATION_VALUE").text = _NOT_XML.sub(" ", text)
            for time, side in ((start, "1"), (start if points else end, "2")):
                slots.append((max(round(time * 1000), 0), annotation, f"TIME_SLOT_REF{side}"))
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(slots) // 2)
    for number, (time, annotation, side) in enumerate(sorted(slots, key=lambda slot: slot[0]), 1):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time))
        annotation.set(side, f"ts{number}")
    alignable = {"GRAPHIC_REFERENCES": "false", "TIME_ALIGNABLE": "true"}
    SubElement(root, "LINGUISTIC_TYPE", alignable, LINGUISTIC_TYPE_ID=_TYPE)
    indent(root)
    return bytes(tostring(root, "UTF-8", xml_declaration=True))
