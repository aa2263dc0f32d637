"""``exports.json``: the copies of a study's data that Entrain wrote, to name after a withdrawal."""

from collections.abc import Collection
from contextlib import suppress
from datetime import date
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from entrain_core import disk
from entrain_core.digest import digest
from entrain_core.study.store import StudyStore

EXPORT_LOG = "exports.json"


class Export(BaseModel):
    """``path`` is None for a download. ``conversations`` has fingerprints of their names."""

    description: str
    path: str | None
    conversations: set[str]


_EXPORTS = TypeAdapter(list[Export])


def record(study: StudyStore, kind: str, path: Path | None) -> None:
    """Note an export of the whole corpus, unless the study can't be written."""
    place = str(path.expanduser().resolve()) if path else None
    new = Export(
        description=f"the {kind} {place or f'downloaded on {date.today()}'}",
        path=place,
        conversations=set(map(digest, study.imported.conversations["conversation"])),
    )
    with suppress(OSError), study.editing():
        # A download doesn't replace an earlier one.
        others = [e for e in _read(study) if e != new and (place is None or e.path != place)]
        disk.write_text(study.path / EXPORT_LOG, _EXPORTS.dump_json([*others, new]).decode())


def holding(study: StudyStore, conversations: Collection[str]) -> list[str]:
    """A description of each export that has any of these conversations."""
    return [
        each.description + (whereabouts(Path(each.path)) if each.path else "")
        for each in _read(study)
        if not each.conversations.isdisjoint(map(digest, conversations))
    ]


def whereabouts(path: Path) -> str:
    return "" if path.exists() else " (since moved or deleted)"


def _read(study: StudyStore) -> list[Export]:
    try:
        return _EXPORTS.validate_json((study.path / EXPORT_LOG).read_bytes())
    except (OSError, ValidationError):
        return []
