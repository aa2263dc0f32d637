"""``reading.json``: the files that a study's corpus was read from, and whether they changed."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Self

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from entrain_core import disk
from entrain_core.digest import content_digests
from entrain_core.formats.files import MEDIA_SUFFIXES, list_files
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.options import ReadOptions
from entrain_core.study import trusted_paths
from entrain_core.wording import some

MANIFEST = "reading.json"
# Entrain's own copies of users' files: uploads, recordings, and the content of zips.
COPIES = "sources"
UNPACKED = f"{COPIES}/unpacked"


class SourceManifest(BaseModel):
    """Where a corpus comes from, and how it was read. Paths inside the study are relative.

    Attributes:
        sources: Files and folders of transcripts and recordings. With none, the stored corpus is
            all there is, and only tables can be added to it.
        tables: Files and folders of metadata.
        contents: For each source and table, its files' fingerprints at the time of reading.
        removed: Fingerprints of the names and contents of conversations that are not read again.
        corpus: The folder name of the corpus that the reading gave.
        version: The analysis version that read it. Empty in a study of format 1.
    """

    sources: list[str] = []
    tables: list[str] = []
    report: ImportReport = Field(
        default_factory=ImportReport, validation_alias=AliasChoices("report", "account")
    )
    contents: dict[str, dict[str, str | None]] = {}
    removed: list[str] = []
    corpus: str | None = None
    version: str = ""

    @property
    def places(self) -> list[str]:
        return [*self.sources, *self.tables]

    def missing(self, study: Path) -> list[str]:
        """The places that are not there, or that this user has not chosen."""
        return [place for place in self.places if not (study / place).exists()]

    def is_at_hand(self, study: Path) -> bool:
        """Whether there are transcripts to read again, and nothing is missing."""
        return bool(self.sources) and not self.missing(study)

    def with_places(self, move: Callable[[str], str]) -> Self:
        new = {place: move(place) for place in self.places}
        contents = {new[place]: files for place, files in self.contents.items() if place in new}
        sources, tables = ([new[place] for place in own] for own in (self.sources, self.tables))
        return self.model_copy(update={"sources": sources, "tables": tables, "contents": contents})

    def without_files(self) -> Self:
        return self.model_copy(update={"sources": [], "tables": [], "contents": {}})

    def files(self, study: Path, options: ReadOptions) -> dict[str, dict[str, Path]]:
        """The usable files of each place that is there, by name."""
        paths = {place: study / place for place in self.places if (study / place).exists()}
        others = list(paths.values())
        return {place: list_files(path, options.skip, others) for place, path in paths.items()}

    def present_contents(
        self, study: Path, options: ReadOptions
    ) -> dict[str, dict[str, str | None]]:
        return {
            place: dict(zip(files, content_digests(list(files.values())), strict=True))
            for place, files in self.files(study, options).items()
        }

    def changes(self, study: Path, options: ReadOptions, corpus: str | None) -> str:
        """Why reading the files now could give another corpus; empty if it can't.

        A place that is missing as a whole counts as moved, not as changed. So does a recording.
        """
        if not self.places:
            return ""
        if self.version and self.corpus != corpus:
            return "an import was interrupted"
        if options != self.report.reading:
            return "the settings for reading the files changed"
        changed = []
        for place, now in self.present_contents(study, options).items():
            before = self.contents.get(place, now)
            changed += [name for name in now if now[name] != before.get(name)]
            gone = before.keys() - now.keys()
            changed += [name for name in gone if Path(name).suffix.lower() not in MEDIA_SUFFIXES]
        return f"files were changed, added or removed ({some(sorted(changed))})" if changed else ""


def read_manifest(study: Path) -> SourceManifest:
    """With placeholders for the places that this user has not chosen. Don't change its report."""
    file = study / MANIFEST
    if not file.exists():
        return SourceManifest()

    def locate(place: str) -> str:
        path = trusted_paths.resolve(study, place)
        is_inside = path.is_relative_to(study) and not trusted_paths.is_placeholder(path)
        return path.relative_to(study).as_posix() if is_inside else str(path)

    return _parse(file.read_bytes()).with_places(locate)


@lru_cache(8)
def _parse(content: bytes) -> SourceManifest:
    try:
        return SourceManifest.model_validate_json(content)
    except ValidationError:
        return SourceManifest()


def write_manifest(study: Path, manifest: SourceManifest) -> None:
    """Its places become trusted. Hold the study's edit lock for this."""
    full = {place: str(study / place) for place in manifest.places}
    stored = trusted_paths.as_stored(study, full.values())
    text = manifest.with_places(lambda place: stored[full[place]]).model_dump_json()
    if not (file := study / MANIFEST).exists() or file.read_bytes() != text.encode():
        disk.write_text(file, text)
