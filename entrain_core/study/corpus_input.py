"""Reading a corpus outside a study, from whatever the public functions take as one."""

from collections.abc import Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TypeAlias
from weakref import WeakKeyDictionary

import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.digest import digest, split_paths
from entrain_core.errors import InputError
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.options import ReadOptions
from entrain_core.formats.reading import read_sources
from entrain_core.study.folder import Study
from entrain_core.study.index import is_study

Table: TypeAlias = str | PathLike[str] | pd.DataFrame
Source: TypeAlias = Table | Corpus

# What read_corpus was given: the source, the table of metadata, and the options.
Origin: TypeAlias = tuple[Path, list[Path], ReadOptions]
_origins: WeakKeyDictionary[Corpus, Origin] = WeakKeyDictionary()


def read_corpus(
    source: Table, metadata: Table | None = None, *, reading: ReadOptions | None = None
) -> Corpus:
    """Read transcripts, recordings and metadata.

    Args:
        source: A file, a folder, a zip, a study, or a DataFrame with a row for each utterance.
        metadata: A further table of conditions and outcomes: a file or a DataFrame.
        reading: Corrections to how the files are read, as in a study's ``settings.reading``.

    Returns:
        The corpus. That of a study is without reviewers' corrections.

    >>> chat = pd.DataFrame({"speaker": ["A", "B"], "text": ["the left one?", "the left one"]})
    >>> entrain_core.read_corpus(chat).utterances["speaker"].tolist()
    ['A', 'B']
    """
    report = ImportReport(reading or ReadOptions())
    given, tables = as_given(source), [] if metadata is None else [as_given(metadata)]
    corpus = read_alone(given, tables, report)
    files = [table for table in tables if isinstance(table, Path)]
    if isinstance(given, Path) and not is_study(given) and len(files) == len(tables):
        _origins[corpus] = given, files, report.reading
    return corpus


def corpus_of(source: Source, report: ImportReport | None = None) -> Corpus:
    """A corpus as it is, or that of anything which :func:`read_corpus` takes."""
    given = source if isinstance(source, Corpus) else as_given(source)
    return read_alone(given, [], report or ImportReport())


def study_at(source: Source) -> Study | None:
    if isinstance(source, str | PathLike) and is_study(Path(source).expanduser()):
        return Study(source)
    return None


def read_alone(
    source: Path | pd.DataFrame | Corpus,
    tables: Sequence[Path | pd.DataFrame],
    report: ImportReport,
) -> Corpus:
    """Read without a study, and raise for anything amiss. Zips go to a temporary folder."""
    if isinstance(source, Path) and is_study(source):
        source = Corpus(**Study(source).imported.tables())  # One that the caller may edit.
    sources, base = ([], source) if isinstance(source, Corpus) else ([source], None)
    if base is not None and not tables:
        return base
    corpus = read_sources(sources, report, tables=tables, base=base)
    report.check()
    assert corpus is not None
    return corpus


def as_given(table: Table) -> Path | pd.DataFrame:
    return table if isinstance(table, pd.DataFrame) else Path(table).expanduser().resolve()


def origin_of(corpus: Corpus) -> Origin | None:
    """The files behind a corpus from :func:`read_corpus`, if they still give just that corpus."""
    if corpus in _origins:
        path, tables, options = _origins[corpus]
        with suppress(InputError):
            if is_same(corpus, read_alone(path, tables, ImportReport(options))):
                return path, tables, options
    return None


def is_same(corpus: Corpus, other: Corpus | None) -> bool:
    return corpus is other or (other is not None and _content(corpus) == _content(other))


def _content(corpus: Corpus) -> str:
    recordings, files = split_paths(corpus.recordings)
    return digest(corpus.tables() | {"recordings": recordings}, list(map(str, files)))
