"""The reviewed annotation as tiers for Praat and ELAN, and the record of what was exported."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from glob import escape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import pandas as pd
from pydantic import BaseModel, ValidationError

from entrain_core import disk
from entrain_core.corpus.model import Corpus
from entrain_core.digest import digest
from entrain_core.formats.annotation_folder import write_folder
from entrain_core.formats.column_tiers import own_columns_as_labels
from entrain_core.formats.elan import eaf
from entrain_core.formats.textgrid import textgrid, tiers_of
from entrain_core.formats.tiers import NO_TEXT, NOBODY
from entrain_core.intonation.classes import Classes
from entrain_core.options import Progress
from entrain_core.review.anchoring import Anchors
from entrain_core.review.annotation import EXCLUDED_NOTE, ReviewedUtterance
from entrain_core.review.reviewer import Reviewer
from entrain_core.speech.audio import SUFFIXES

FORMATS = {"textgrid": "TextGrid", "eaf": "ELAN"}
NO_CONTOURS = "Contours are left out, since they aren't computed for the present settings."
EXPORT_RECORDS = "exported"

CONTOUR_TIERS = {"global": "global contours", "local": "local contours"}
CENTRES, STYLES, NOTES = "contour centres", "style categories", "notes"
STAMP = "Entrain export"
EXCLUDED_LABEL, NO_LABEL = "excluded", "?"
_COLUMNS = ["conversation", "speaker", "tier", "start", "end", "label"]


class Label(NamedTuple):
    start: float
    end: float
    text: str


Tiers = dict[str, list[Label]]


class Line(NamedTuple):
    """A timed utterance as it was exported. ``place`` counts from its conversation's first."""

    place: int
    speaker: str
    utterance: Label
    extent: Label


class ExportRecord(BaseModel):
    """One conversation as it was exported. Only what differs from this was edited.

    ``imported`` is a fingerprint of the conversation's imported utterances and words, after the
    ``resegmentations``, which are ids of decisions.
    """

    conversation: str
    imported: str
    classes: Classes
    lines: list[Line]
    tiers: Tiers
    resegmentations: list[str] = []


def write_annotations(
    reviewer: Reviewer, out: Path, kind: str, progress: Progress, *, sound: bool
) -> None:
    """Write a file per conversation, with its sound, pitch tracks and the metadata."""
    corpus, annotation, decided = reviewer.corpus, reviewer.annotation, reviewer.decided
    added = _review_labels(annotation.table(decided), annotation.all_of(decided))
    rows = added.groupby("conversation").indices

    linked: set[Path] = set()

    def write(part: Corpus, stem: Path, duration: float) -> None:
        name = part.conversations["conversation"].iloc[0]
        own = own_columns_as_labels(part.utterances)
        labels = pd.concat([part.labels, own, added.take(rows.get(name, []))], ignore_index=True)
        part = replace(part, labels=labels)
        key = _record_export(reviewer, part, out)
        stamp = {"tier": STAMP, "start": 0.0, "end": 1.0, "label": key}
        part = replace(part, labels=pd.concat([labels, pd.DataFrame([stamp])], ignore_index=True))
        if kind == "textgrid":
            Path(f"{stem}.TextGrid").write_bytes(textgrid(part, duration).encode())
        else:
            beside = stem.parent.glob(f"{escape(stem.name)}*") if len(part.recordings) else []
            sounds = sorted({file for file in beside if file.suffix in SUFFIXES} - linked)
            linked.update(sounds)
            # ELAN follows the relative link. The full path would name the user's account.
            media = {file.name: f"file:///{quote(file.name)}" for file in sounds}
            Path(f"{stem}.eaf").write_bytes(eaf(part, media))

    write_folder(corpus if sound else _without_sound(corpus), out, progress, write)


def _without_sound(corpus: Corpus) -> Corpus:
    """The user's pitch tracks stay, if they are there: a study may have come without them."""
    tracks = corpus.recordings.dropna(subset="pitch_path")
    is_there = [Path(file).is_file() for file in tracks["pitch_path"]]
    return replace(corpus, recordings=tracks.loc[is_there].assign(path=None))


def _record_export(reviewer: Reviewer, part: Corpus, out: Path) -> str:
    """Keep what is exported, to compare edits with. Returns the stamp by which to find it again.

    The record lies in the study or, if that is read-only, hidden among the exported files.
    """
    name = part.conversations["conversation"].iloc[0]
    lines, decided = [], reviewer.decided
    for place, imported in enumerate(reviewer.anchors.conversation(name)):
        utterance = reviewer.corrected(imported.number) if decided.of(imported.number) else imported
        if utterance.is_timed:
            times = round(utterance.start, 6), round(utterance.end, 6)
            label = Label(*times, " ".join(utterance.text.split()) or NO_TEXT)
            lines.append(
                Line(place, utterance.speaker or NOBODY, label, Label(*utterance.extent[:2], ""))
            )
    record = ExportRecord(
        conversation=name,
        imported=conversation_fingerprint(reviewer.anchors, name),
        resegmentations=[each.id for each in decided.resegmentations if each.conversation == name],
        classes=reviewer.classes,
        lines=lines,
        tiers=merge_tiers((tier, marks) for tier, _, marks in tiers_of(part)),
    ).model_dump_json()
    stamp = digest(record)
    try:
        if not (file := reviewer.folder / EXPORT_RECORDS / f"{stamp}.json").exists():
            disk.write_text(file, record)
    except OSError:
        disk.write_text(out / f".{stamp}.json", record)
    return stamp


def export_records(folder: Path) -> Iterator[tuple[Path, str]]:
    """The file and the conversation of each record of an export."""
    for file in folder.glob("*.json"):
        with suppress(ValidationError):
            yield file, ExportRecord.model_validate_json(file.read_bytes()).conversation


def conversation_fingerprint(anchors: Anchors, conversation: str) -> str:
    utterances = anchors.conversation(conversation)
    return digest(repr([(each.speaker, each.start, each.end, each.words) for each in utterances]))


def _review_labels(segments: pd.DataFrame, touched: Iterable[ReviewedUtterance]) -> pd.DataFrame:
    """Segments with their classes, accents, style categories and notes, as a corpus's labels."""
    label = segments["class_name"].mask(segments["note"] == EXCLUDED_NOTE, EXCLUDED_LABEL)
    contours = segments.assign(
        tier=segments["level"].map(CONTOUR_TIERS), label=label.fillna(NO_LABEL)
    )
    contours = contours[contours["end"] > contours["start"]]
    accents = contours[contours["level"] == "local"]
    accents = accents.assign(
        tier=CENTRES, start=accents["centre"], end=accents["centre"], label="*"
    )
    remarks = []
    for reviewed in touched:
        utterance = reviewed.utterance
        who = utterance.conversation, utterance.speaker or None
        if utterance.style and utterance.is_timed:
            remarks.append((*who, STYLES, utterance.start, utterance.end, utterance.style))
        for item in reviewed.items:
            if item.notes and item.span.end > item.span.start:
                remarks.append(
                    (*who, NOTES, *item.span[:2], " / ".join(n.value for n in item.notes))
                )
    parts = [contours[_COLUMNS], accents[_COLUMNS], pd.DataFrame(remarks, columns=_COLUMNS)]
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)


def merge_tiers(tiers: Iterable[tuple[str, Iterable[tuple[float, float, str]]]]) -> Tiers:
    """Tiers of one name as one, without empty labels, and with plain spaces."""
    found: Tiers = {}
    for name, marks in tiers:
        labels = (Label(start, end, " ".join(text.split())) for start, end, text in marks)
        found.setdefault(name.strip(), []).extend(label for label in labels if label.text)
    return {name: sorted(labels) for name, labels in found.items()}
