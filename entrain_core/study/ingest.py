"""The one path by which data enters a study, from the page, the command and Python."""

import io
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from glob import escape
from pathlib import Path
from typing import IO, Self

import pandas as pd

from entrain_core import disk
from entrain_core.corpus.checks import Finding, check_corpus
from entrain_core.corpus.model import Corpus
from entrain_core.digest import analysis_version
from entrain_core.errors import InputError, explained
from entrain_core.formats.files import LEFT_OUT
from entrain_core.formats.frames import frame_sheet
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.options import ReadOptions
from entrain_core.formats.reading import read_sources, temporary_folder
from entrain_core.speech.word_times import store_of, with_stored
from entrain_core.study import copies, library, removal, trusted_paths, validation
from entrain_core.study.corpus_input import Source, Table, as_given, is_same, origin_of, read_alone
from entrain_core.study.folder import Study
from entrain_core.study.index import is_study
from entrain_core.study.result_files import result_files
from entrain_core.study.sources import COPIES, UNPACKED, SourceManifest
from entrain_core.wording import some

# The share of its utterances, and of its conversations, that a corpus keeps while it is the same.
_LEAST_KEPT = 0.5
_FRAME = "DataFrame.csv"


@dataclass
class PendingImport:
    """A change to what a study is read from. The study stays as it is until :meth:`store`.

    Attributes:
        base: A corpus to take in place of the manifest's sources. Tables are added to it.
        staged: The folders that this import has put in the study.
        draft: The corpus of the latest reading, with the likeliest answer to each open question.
    """

    study: Study
    manifest: SourceManifest
    base: Corpus | None = None
    staged: list[Path] = field(default_factory=list)
    draft: Corpus | None = None

    @classmethod
    def on(cls, study: Study, options: ReadOptions | None = None) -> Self:
        """An import of the study's present files, by default with its present options."""
        now = study.manifest
        manifest = SourceManifest(sources=now.sources, tables=now.tables, removed=now.removed)
        manifest.report.reading = options or study.stored_settings.reading
        return cls(study, manifest)

    @property
    def report(self) -> ImportReport:
        return self.manifest.report

    # Saying what to read.

    def set_source(self, source: Source, metadata: Table | None = None) -> None:
        """Read this in place of the present transcripts, unless it is the study itself.

        The study's tables stay with files, like its settings. With new files, ``metadata`` takes
        the place of the tables that were named before, and follows those that were uploaded.
        """
        given = source if isinstance(source, Corpus) else as_given(source)
        is_stored = self._is_stored(given)
        if isinstance(given, Path) and not is_study(given):
            if not given.exists():
                raise InputError("There is no such file or folder", "Check the path.", given)
            self.manifest.sources = [self._place(given)]
            self._drop_moved_tables(given)
        elif isinstance(given, Corpus) and (origin := origin_of(given)):
            path, tables, self.report.reading = origin
            self.manifest.sources = [self._place(path)]
            self.manifest.tables = [self._place(table) for table in tables]
        elif not is_stored:
            self.base = read_alone(given, [], self.report)
            self.manifest.sources, self.manifest.tables = [], []
        if metadata is not None:
            self._set_table(metadata, replace=not is_stored)

    def _set_table(self, metadata: Table, *, replace: bool) -> None:
        table = as_given(metadata)
        if isinstance(table, pd.DataFrame):
            # Kept as a file, so that the sources can be read again.
            written = frame_sheet(_FRAME, table).cells.to_csv(index=False).encode()
            self.add_uploads([(_FRAME, io.BytesIO(written))], as_tables=True)
            return
        if not table.exists():
            raise InputError("There is no such file or folder", "Check the path.", table)
        self._drop_erased_tables()
        others = [place for place in self.manifest.tables if place != self._place(table)]
        named = [place for place in others if replace and not place.startswith(f"{COPIES}/")]
        if replaced := some(Path(place).name for place in named):
            self.report.note(f"{table.name} takes the place of {replaced}.", warning=True)
        self.manifest.tables = [*(p for p in others if p not in named), self._place(table)]
        self._read_again([table.name])

    def add_uploads(
        self, uploads: Iterable[tuple[str, IO[bytes]]], *, as_tables: bool = False
    ) -> None:
        """Keep uploaded files in the study, and read them too. A lone zip is unpacked."""
        folder = copies.new_folder(self.study, "upload")
        self.staged.append(folder)
        copies.write_uploads(list(uploads), folder)
        before = self.study.manifest
        own = before.tables if as_tables else []
        read = {n: e.read_as for n, e in before.report.files.items()}
        earlier = [name for name, kind in read.items() if kind == "metadata" or not as_tables]
        copies.place_like_earlier(
            folder, earlier, {n for p in own for n in before.contents.get(p, ())}
        )
        self._read_again([name for name in self.options.skip if (folder / name).is_file()])
        if as_tables:
            self._drop_erased_tables()
        (self.manifest.tables if as_tables else self.manifest.sources).append(self._place(folder))

    @property
    def options(self) -> ReadOptions:
        return self.report.reading

    def _read_again(self, names: list[str]) -> None:
        """A file that is given anew is read, though it was left out before."""
        skip = [name for name in self.options.skip if name not in names]
        self.report.reading = self.report.corrected([], skip=skip)

    def _place(self, path: Path) -> str:
        is_inside = path.is_relative_to(self.study.path)
        return path.relative_to(self.study.path).as_posix() if is_inside else str(path)

    def _drop_erased_tables(self) -> None:
        """A new table takes the place of an uploaded one that a removal has erased."""
        erased = filter(copies.is_copy, self.manifest.missing(self.study.path))
        for place in set(erased) & set(self.manifest.tables):
            self.manifest.tables.remove(place)

    def _drop_moved_tables(self, source: Path) -> None:
        """A table that now lies among the transcripts is read there."""
        for place in set(self.manifest.missing(self.study.path)) & set(self.manifest.tables):
            if any(source.rglob(escape(Path(place).name))):
                self.manifest.tables.remove(place)

    def _is_stored(self, given: Path | pd.DataFrame | Corpus) -> bool:
        if isinstance(given, Path):
            return given == self.study.path
        return isinstance(given, Corpus) and is_same(given, self._stored())

    # Reading and storing.

    def is_needed(self) -> bool:
        """Whether reading could give another corpus than the stored one."""
        study, before = self.study, self.study.manifest
        if self.base is not None or self._stored() is None or self.manifest.places != before.places:
            return True
        if before.is_at_hand(study.path) and before.version != analysis_version():
            return True
        return bool(before.changes(study.path, self.options, study.index.corpus))

    def read(self) -> Corpus | None:
        """The corpus, if nothing is amiss; else see the ``report``. Nothing is stored."""
        study, manifest, before = self.study, self.manifest, self.study.manifest
        manifest.tables = [p for p in manifest.tables if Path(p).name not in self.options.skip]
        manifest.contents = before.contents | manifest.present_contents(study.path, self.options)
        manifest.version = analysis_version()
        sources, tables, base = manifest.sources, manifest.tables, self.base
        missing = manifest.missing(study.path)
        is_same_reading = not study.is_empty and self.options == before.report.reading
        is_lost = set(sources) & set(missing) and set(sources) <= set(before.sources)
        if base is None and not study.is_empty and (not sources or (is_lost and is_same_reading)):
            # The transcripts are not at hand, so new or changed tables go onto the stored corpus.
            base, sources = study.imported, []
            tables = [p for p in tables if manifest.contents.get(p) != before.contents.get(p)]
            manifest.contents |= {p: before.contents.get(p, {}) for p in manifest.sources}
            self.report.files |= before.report.files
        elif lost := [place for place in tables if place in missing]:
            found = "The study's table of metadata is missing, or you have not chosen it"
            remedy = f"Name it with --metadata, or go on without it: --skip {Path(lost[0]).name}"
            if copies.is_copy(lost[0]):
                found = "An uploaded table was erased, because it held a removed conversation"
                remedy = f"Add it again, or go on without it: --skip {Path(lost[0]).name}"
            self.report.problems[""] = str(
                InputError(found, remedy, trusted_paths.original(lost[0]))
            )
            return None
        if base is not None and not tables:
            return base
        unpacked = set((study.path / UNPACKED).glob("*"))
        corpus = self.draft = read_sources(
            [study.path / place for place in sources],
            self.report,
            tables=[study.path / place for place in tables],
            unpack_to=study.path / UNPACKED,
            base=base,
        )
        self.staged += set((study.path / UNPACKED).glob("*")) - unpacked
        return corpus if self.report.is_settled else None

    def prepare(self) -> Corpus:
        """Read and check. Returns the corpus for :meth:`store`, or raises for anything amiss."""
        self._check_not_results()
        corpus = self.read()
        self.report.check()
        assert corpus is not None
        return self._completed(corpus)

    def _completed(self, corpus: Corpus) -> Corpus:
        """With what the study knows of a corpus: removals and relinked sound."""
        if gone := removal.removed_before(corpus, self.manifest):
            self.report.note(f"Conversations that were removed, and are left out: {len(gone):,}.")
            corpus = removal.without(corpus, gone)
            removal.forget_files(self.manifest, gone)
        if (stored := self._stored()) is not None:
            self._check_same_corpus(stored, corpus)
            corpus = copies.with_relinked_recordings(self.study, self.manifest, stored, corpus)
        return corpus

    def store(self, as_read: Corpus) -> None:
        """Make a prepared corpus the study's. What the study had of a departed speaker goes."""
        study, stored = self.study, self._stored()
        corpus = with_stored(as_read, store_of(study.path))
        corpus = copies.with_own_recordings(study, corpus, temporary_folder())
        if self.manifest.removed:  # A zip is unpacked whole. Only what is in use may stay.
            corpus = copies.with_own_recordings(study, corpus, study.path / UNPACKED)
        for folder in self.staged:  # The study may hold the only copy that it can count on.
            disk.flush(folder, up_to=study.path)
        for name, entry in study.manifest.report.files.items():
            if (now := self.report.files.get(name)) and now.read_as == LEFT_OUT:
                now.conversations = entry.conversations
        departed = [] if stored is None else removal.departed(stored, corpus)
        with study.analyzing() if departed else nullcontext():
            if departed and stored is not None:
                removal.erase_derived(study, as_read)
                removal.note_remains(study, self.manifest, stored, corpus)
            design, lost = validation.without_lost_columns(study, corpus)
            if lost:
                self.report.note(f"The metadata no longer has {some(lost)}.", warning=True)
            study.change_settings(reading=self.options, **design)
            study.save_corpus(corpus, self.manifest)
        self.staged.clear()
        copies.remove_unused(study)

    def run(
        self,
        options: ReadOptions | None = None,
        prepare: Callable[[Self], None] | None = None,
        *,
        store: bool | None = True,
    ) -> bool:
        """For a page: read, and say whether the corpus was stored. If not, see the ``report``.

        With ``store=None``, tables whose columns were guessed from their content await a look.
        """
        self.manifest.report, self.draft = ImportReport(options or self.options), None
        try:
            if prepare:
                prepare(self)
            self._check_not_results()
            corpus = self.read()
            if store is None:
                store = all(table.is_plain for table in self.report.tables.values())
            if corpus is not None and store:
                self.store(self._completed(corpus))
                return True
        except (InputError, OSError) as error:
            self.report.problems[""] = explained(error)
        return False

    def discard(self) -> None:
        """Remove what was staged, unless the study has come to use it."""
        with suppress(OSError, InputError):
            for folder in self.staged:
                if not copies.is_in_use(self.study, folder):
                    disk.remove(folder)
            library.remove_if_unused(self.study)

    def _stored(self) -> Corpus | None:
        """The study's corpus, unless it has none or that is damaged."""
        try:
            return self.study.imported
        except InputError:
            return None

    def _check_not_results(self) -> None:
        written = set(result_files(self.study).values())
        for files in self.manifest.files(self.study.path, self.options).values():
            for file in written.intersection(files.values()):
                found = "The analysis would write over this file, so it was not read"
                raise InputError(found, "Copy it to another folder, and name the copy.", file)

    def _check_same_corpus(self, stored: Corpus, corpus: Corpus) -> None:
        """A study follows its corpus as that grows or is corrected, but never becomes another's."""
        before = self.study.manifest.sources
        if corpus is stored or (before and set(before) <= set(self.manifest.sources)):
            return
        same_names = stored.conversations["conversation"].isin(corpus.conversations["conversation"])
        same_text = _utterance_keys(stored).isin(
            _utterance_keys(with_stored(corpus, store_of(self.study.path))).unique()
        )
        if min(same_text.mean(), same_names.mean()) < _LEAST_KEPT:
            found = "This study holds another corpus, so it was left as it is"
            raise InputError(found, "Name a new folder, or delete this one first.", self.study.path)


def _utterance_keys(corpus: Corpus) -> pd.Series:
    """Each utterance's text, or its start if it has none."""
    utterances = corpus.utterances
    return utterances["text"].where(utterances["text"] != "", utterances["start"].astype("str"))


def findings(study: Study) -> list[Finding]:
    """What the import and the checks found in a study's corpus, as the Corpus page lists it.

    Returns:
        Each finding's ``message`` and whether it is a ``warning``. Warnings come first.

    >>> [finding.message for finding in entrain_core.findings(study) if finding.warning]
    []
    """
    found = [*study.manifest.report.findings, *_checked(study.corpus)]
    missing = (place for place in study.manifest.missing(study.path) if not copies.is_copy(place))
    if lost := some(map(trusted_paths.original, missing)):
        message = f"The study was read from {lost}, which is not at hand, so edits go unnoticed."
        found.append(Finding(message, warning=True))
    return sorted(found, key=lambda finding: not finding.warning)


_checked = lru_cache(4)(check_corpus)
