"""Importing reviews: edited exports become decisions, and colleagues' logs are merged."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from entrain_core.digest import digest
from entrain_core.errors import InputError
from entrain_core.formats.archives import unzip
from entrain_core.formats.elan import elan_tiers
from entrain_core.formats.files import PITCH_SUFFIXES, File
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.textgrid import textgrid_tiers
from entrain_core.formats.tiers import NO_TEXT, NOBODY
from entrain_core.review import effects
from entrain_core.review.anchoring import Anchors
from entrain_core.review.decisions import (
    VERDICTS,
    Decision,
    Span,
    covering,
    overlap_ratio,
    reviewer_key,
)
from entrain_core.review.export import (
    EXPORT_RECORDS,
    STAMP,
    ExportRecord,
    conversation_fingerprint,
    merge_tiers,
)
from entrain_core.review.log import read_received
from entrain_core.review.resegmentation import resegmented
from entrain_core.review.reviewer import Reviewer
from entrain_core.review.tier_edits import NEW, Edits, find_edits
from entrain_core.speech.audio import SUFFIXES
from entrain_core.wording import counted

_READERS = {".textgrid": ("a TextGrid", textgrid_tiers), ".eaf": ("ELAN", elan_tiers)}
_BESIDE = (*SUFFIXES, *PITCH_SUFFIXES, ".csv")


@dataclass
class ReviewImport:
    """The outcome of importing reviews.

    Attributes:
        known: How many edits had been imported before, and still apply.
        left: Why each of the others was not applied.
        withdrawn: With ``replace``, the earlier edits that the files lack, and that were undone.
        conflicts: New decisions that differ from another reviewer's.
    """

    added: int = 0
    left: list[str] = field(default_factory=list)
    known: int = 0
    withdrawn: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)

    @property
    def sentence(self) -> str:
        known = f" Imported before: {counted(self.known, 'edit')}." * bool(self.known)
        return f"Added {counted(self.added, 'decision')} to the log.{known}"

    @property
    def lists(self) -> dict[str, list[str]]:
        """Those of the three lists that aren't empty, by heading."""
        titled = {
            "These were not applied:": self.left,
            "These earlier edits are no longer in the file, and were undone:": self.withdrawn,
            "These contradict a colleague:": self.conflicts,
        }
        return {title: lines for title, lines in titled.items() if lines}


class _EditedExport(NamedTuple):
    """``key`` identifies the export and the reviewer. ``edits`` go by their fingerprints."""

    path: Path
    key: str
    edits: dict[str, Decision]
    has_all_tiers: bool


def import_files(
    reviewer: Reviewer, paths: Iterable[Path], reopen: Callable[[], Reviewer], *, replace: bool
) -> ReviewImport:
    """Merge logs, and turn edits to exported files into decisions of the reviewer.

    If any file is refused, nothing is added. ``reopen`` gives the reviewer anew, since utterances
    may have been split by then.
    """
    outcome, received = ReviewImport(), list[Decision]()
    exports: dict[str, _EditedExport] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for path in _files_in(paths, Path(scratch)):
            if path.suffix.lower() in _READERS:
                file = _read_export(reviewer, path, outcome)
                exports[file.key] = _joined(exports.get(file.key, file), file)
            else:
                received += read_received(path)
    edited = [e for file in exports.values() for e in _changes(reviewer, file, outcome, replace)]
    if erased := sum(digest(each.conversation) in reviewer.removed for each in received):
        outcome.left.append(f"{counted(erased, 'decision')} about removed conversations.")
        received = [each for each in received if digest(each.conversation) not in reviewer.removed]
    added = reviewer.log.add(reviewer.name, edited) if edited else []
    added = [each for each in added if each.action != "undo"] + reviewer.log.merge(received)
    reviewer = reopen()
    lapsed, standing = reviewer.lapsed(), {each.id for each in reviewer.decided.effective}
    outcome.added = len(added)
    outcome.left += [f"{_describe(each)} {lapsed[each.id]}" for each in added if each.id in lapsed]
    applied = [each for each in added if each.id in standing and each.id not in lapsed]
    outcome.conflicts = list(_conflicts(reviewer, applied, lapsed))
    return outcome


def _joined(one: _EditedExport, other: _EditedExport) -> _EditedExport:
    """The edits of two copies of an export, unless they contradict each other."""
    own, others = (
        [edit for name, edit in a.edits.items() if name not in b.edits]
        for a, b in ((one, other), (other, one))
    )
    if disputed := next((each for each in others if _is_contradicted(each, own)), None):
        found = f"This is another version of {one.path.name}, which differs at “{disputed.was}”"
        raise InputError(found, "Import only the newer one.", other.path)
    has_all_tiers = one.has_all_tiers and other.has_all_tiers
    return one._replace(edits=one.edits | other.edits, has_all_tiers=has_all_tiers)


def _changes(
    reviewer: Reviewer, file: _EditedExport, outcome: ReviewImport, replace: bool
) -> list[Decision]:
    """What a file adds to the decisions from earlier imports of the same export.

    Nothing tells an older copy from one in which edits were taken back. So only with ``replace``
    is an edit undone that the file lacks, or one restored that was undone since.

    A decision's id is KEY-FINGERPRINT-N for its Nth import. In logs of format 1 it is the
    fingerprint alone.
    """
    standing = {
        each.id.removeprefix(f"{file.key}-").partition("-")[0]: each
        for each in reviewer.decided.effective
        if each.id.startswith(f"{file.key}-") or each.id in file.edits
    }
    new = {name: edit for name, edit in file.edits.items() if name not in standing}
    missing = [
        each
        for name, each in standing.items()
        if name not in file.edits and (file.has_all_tiers or _is_contradicted(each, new.values()))
    ]
    if missing and not replace:
        raise InputError(
            f"This may be an older copy. It lacks {counted(len(missing), 'edit')} that you "
            f"imported before, such as {_describe(missing[0]).removesuffix('.')}",
            "Import the newest copy. If this is it, choose “Replace my earlier edits” (--replace).",
            file.path,
        )
    outcome.withdrawn += map(_describe, missing)
    outcome.known += len(file.edits) - len(new)
    changes = [Decision(action="undo", value=each.id) for each in missing]
    for name, edit in new.items():
        ids = (f"{file.key}-{name}-{n}" for n in count(1))
        if not replace and any(map(reviewer.log.get, (name, f"{file.key}-{name}-1"))):
            outcome.left.append(f"{_describe(edit)} It was imported before, and undone since.")
        else:
            unused = next(each for each in ids if not reviewer.log.get(each))
            changes.append(edit.model_copy(update={"id": unused}))
    return changes


def _subject(decision: Decision) -> tuple[str, str, str]:
    kind = "verdict" if decision.action in VERDICTS else decision.action
    return decision.level, decision.inventory, kind


def _is_contradicted(edit: Decision, others: Iterable[Decision]) -> bool:
    """Whether another edit of the conversation sets the same thing in the same stretch."""
    return edit.action != "note" and any(
        (each.speaker, _subject(each)) == (edit.speaker, _subject(edit))
        and overlap_ratio(each.span, edit.span) > 0
        for each in others
    )


def _conflicts(reviewer: Reviewer, added: list[Decision], lapsed: dict[str, str]) -> Iterator[str]:
    def content(each: Decision) -> object:
        return each.value, each.parts, each.shape and each.shape.centre

    for new in added:
        if new.action == "note" or isinstance(number := reviewer.anchors.find(new), str):
            continue
        latest = {
            reviewer_key(each.reviewer): each
            for each in reviewer.decided.of(number)
            if _subject(each) == _subject(new)
            and (each.level == "utterance" or overlap_ratio(each.span, new.span) > 0)
        }
        if latest.pop(reviewer_key(new.reviewer), None) != new:
            continue
        for other in latest.values():
            if new.action in VERDICTS:
                item = reviewer.find(number, new.level, new.span)
                differs = item is None or item.status == "disputed"
                outcome = "Settle it under Agreement."
            else:
                differs, outcome = True, "The later one counts."
            if differs and content(other) != content(new) and other.id not in lapsed:
                theirs = "another verdict" if reviewer.blind else other.describe()
                yield f"{_describe(new)} {other.reviewer}: {theirs}. {outcome}"


def _describe(decision: Decision) -> str:
    place = f"{decision.conversation}, {decision.speaker}, “{decision.was}”"
    return f"{place}: {decision.describe()}."


def _files_in(paths: Iterable[Path], scratch: Path) -> list[Path]:
    """The files. A study stands for its log, and a zip or a folder for its annotation files.

    The sound, pitch tracks and metadata that were exported with them are passed over.
    """
    found, paths = [], [path.expanduser() for path in paths]
    for number, path in enumerate(paths):
        folders = [path]
        if path.suffix.lower() == ".zip" and path.is_file():
            report = ImportReport()
            with report.catch_errors(path.name, "a zip"):
                unzip(path, unpacked := scratch / str(number))
            report.check()
            folders = [unpacked, *unpacked.glob("*/")]
        elif path.is_file():
            is_beside = len(paths) > 1 and path.suffix.lower() in _BESIDE
            found += [] if is_beside else [path]
            continue
        inside = [folder / effects.LOG for folder in folders if (folder / effects.LOG).is_file()]
        files = (file for folder in folders for file in folder.glob("[!.]*"))
        inside = inside or sorted(file for file in files if file.suffix.lower() in _READERS)
        if not inside:
            remedy = "Name exported TextGrids or ELAN files, or a colleague's log or study."
            raise InputError("There is nothing to import here", remedy, path)
        found += inside
    return found


def _read_export(reviewer: Reviewer, path: Path, outcome: ReviewImport) -> _EditedExport:
    (kind, read), report = _READERS[path.suffix.lower()], ImportReport()
    with report.catch_errors(path.name, kind):
        edited = merge_tiers((tier.name, tier.items) for tier in read(File(path.name, path)))
    report.check()
    marks = [edited.pop(name) for name in list(edited) if name.endswith(STAMP)]
    stamp = next((label.text for labels in marks for label in labels), "")
    record, anchors = _find_record(reviewer, stamp, path)
    edits = find_edits(edited, record)
    outcome.left += [f"{path.name}: {why}" for why in edits.rejected]
    try:
        decisions = list(_as_decisions(edits, record.conversation, anchors))
    except ValidationError as error:
        found = "This holds a text or a time far beyond any recording's"
        raise InputError(found, "Correct it.", path) from error
    # Without the fields that format 1 lacked, so that its fingerprints stay the same.
    who, later_fields = reviewer_key(reviewer.name), {"inventory", "definition"}
    named = {digest(stamp, who, e.model_dump_json(exclude=later_fields)): e for e in decisions}
    return _EditedExport(path, digest(stamp, who), named, record.tiers.keys() <= edited.keys())


def _as_decisions(edits: Edits, conversation: str, anchors: Anchors) -> Iterator[Decision]:
    """``anchors`` are those of the corpus as it was exported."""
    exported, resegmentations = anchors.conversation(conversation), []
    for speaker, old, new in edits.resegmentations:
        replaced = [exported[line.place] for line in old]
        parts = [Span(*e.utterance[:2], None, e.utterance.text.replace(NO_TEXT, "")) for e in new]
        stretch = covering(replaced or parts)
        decision = Decision(
            action="resegment",
            conversation=conversation,
            speaker=replaced[0].speaker if replaced else speaker.replace(NOBODY, ""),
            start=stretch.start,
            end=stretch.end,
            was=" ".join(each.text for each in replaced),
            among=str(len(replaced)),
            value=speaker.replace(NOBODY, ""),
            parts=tuple(parts),
        )
        resegmentations.append(decision)
    yield from resegmentations
    after = Anchors(resegmented(anchors.corpus, tuple(resegmentations)).corpus)
    numbers = {
        (e.speaker or NOBODY, e.start, e.end): e.number for e in after.conversation(conversation)
    }
    for line, level, span, fields in edits.accepted:
        if line.place != NEW:
            yield Decision(**anchors.about(exported[line.place].number, level, span), **fields)
        elif (number := numbers.get((line.speaker, *line.utterance[:2]))) is not None:
            inherited = {"action": "act", "value": after.utterance(number).act}
            if fields != inherited:
                yield Decision(**after.about(number, level, span), **fields)


def _find_record(reviewer: Reviewer, stamp: str, path: Path) -> tuple[ExportRecord, Anchors]:
    """The record of an export, and the corpus that it was made from."""
    beside = path.with_name("." + re.sub(r"\W", "", stamp)[:20] + ".json")
    file = beside if beside.is_file() else reviewer.folder / EXPORT_RECORDS / f"{stamp}.json"
    try:
        if not re.fullmatch("[0-9a-f]{20}", stamp):
            raise FileNotFoundError(stamp)
        record = ExportRecord.model_validate_json(file.read_bytes())
    except (OSError, ValidationError) as error:
        raise InputError(
            f"This was not exported from this study, or has lost its tier “{STAMP}”",
            "Import it into the study that it came from, or add it as a source on the Corpus page.",
            path,
        ) from error
    is_there = (reviewer.imported.conversations["conversation"] == record.conversation).any()
    earlier = tuple(filter(None, map(reviewer.log.get, record.resegmentations)))
    anchors = effects.anchors_of(resegmented(reviewer.source, earlier).corpus)
    if not is_there or record.imported != conversation_fingerprint(anchors, record.conversation):
        raise InputError(
            "This conversation was imported with other words or times since it was exported",
            "Export it again, and repeat the edits there.",
            path,
        )
    return record, anchors
