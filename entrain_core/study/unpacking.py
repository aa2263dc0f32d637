"""Opening a study's zip, in which nothing is trusted.

Unpacked, it is a folder for which no path outside is trusted.
"""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from entrain_core import disk, limits
from entrain_core.digest import digest
from entrain_core.errors import InputError
from entrain_core.formats.archives import unzip
from entrain_core.review import effects
from entrain_core.review.log import read_received
from entrain_core.speech.word_times import WordTimeStore, store_of
from entrain_core.study import export_log, library, trusted_paths
from entrain_core.study.folder import Study
from entrain_core.study.index import INDEX
from entrain_core.study.path_safety import bare_name, is_plain
from entrain_core.study.result_files import write_result_files
from entrain_core.study.store import CACHE

Zip = Path | IO[bytes]

OPENED_BEFORE = "You opened this zip before, so this is that copy, with any changes made to it."
_STAMP = ".received"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, pa.ArrowException, RuntimeError),
    *(LookupError, TypeError, ValueError, AttributeError, FileNotFoundError, NotADirectoryError),
)


def is_packed_study(source: Zip) -> bool:
    """Whether this is a zip of a study, as opposed to one of transcripts."""
    try:
        with zipfile.ZipFile(source) as archive:
            return _root_of(archive) is not None
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return False


def unpack(
    source: str | PathLike[str] | IO[bytes],
    home: str | PathLike[str] | None = None,
    name: str | None = None,
    *,
    fresh: bool = False,
) -> Study:
    """Open a study's zip. The same zip opens the same folder again, with any changes made there.

    Args:
        source: A zip from :func:`pack`.
        home: The folder in which the study's own is made. By default, the dashboard's.
        name: The zip's file name, for the study's folder and for messages.
        fresh: Make a further folder, with the study as it was sent.

    Returns:
        The study.

    >>> copy = entrain_core.Study(shutil.copytree(study.path, "copy"))
    >>> missing = entrain_core.pack(copy, "sent.zip", sound=False)
    >>> entrain_core.unpack("sent.zip", "received").tests.equals(study.tests)
    True
    """
    if isinstance(source, str | PathLike):
        source, name = Path(source).expanduser(), name or str(source)
    home, name = Path(home).expanduser() if home else library.home(), name or "Study.zip"
    with _reported_as(name):
        with zipfile.ZipFile(source) as archive:
            root, stamp = _root_of(archive), _stamp_of(archive)
        if root is None:
            raise InputError(
                "This zip holds no study", "To analyze the files in it, use `entrain analyze`."
            )
        if not fresh and (earlier := earlier_copy(source, home)):
            return Study(earlier)
        home.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=disk.PARTIAL, dir=home) as scratch:
            unzip(source, Path(scratch, "study"))
            study = Study(Path(scratch, "study", root))
            _confine(study)
            disk.write_text(study.path / _STAMP, stamp)
            disk.flush(study.path)
            return Study(study.path.rename(library.free_path(home, PureWindowsPath(name).stem)))


def earlier_copy(source: Zip, home: Path | None = None) -> Path | None:
    """The latest study that was unpacked from this zip, if there is one."""
    if not is_packed_study(source):
        return None
    with zipfile.ZipFile(source) as archive:
        stamp = _stamp_of(archive).encode()
    stamps = (path / _STAMP for path in library.studies(home or library.home()))
    return next((f.parent for f in stamps if f.is_file() and f.read_bytes() == stamp), None)


def _stamp_of(archive: zipfile.ZipFile) -> str:
    return digest(sorted((item.filename, item.CRC, item.file_size) for item in archive.infolist()))


def _root_of(archive: zipfile.ZipFile) -> str | None:
    """The folder of the study: the zip's top, or its only folder."""
    paths = [PureWindowsPath(name).parts for name in archive.namelist()]
    if (INDEX,) in paths:
        return "."
    tops = {parts[0] for parts in paths if parts and is_plain(parts[0])} - {"__MACOSX"}
    return tops.pop() if len(tops) == 1 and (*tops, INDEX) in paths else None


def _confine(study: Study) -> None:
    """Make a study that someone else wrote safe to open."""
    for name in (CACHE, "jobs", trusted_paths.SIGNATURES, export_log.EXPORT_LOG):
        disk.remove(study.path / name)
    for entry in study.path.glob("results/*"):
        if entry.name != "tables":
            disk.remove(entry)
    _check_tables(study)
    if (study.path / effects.LOG).exists():
        read_received(study.path / effects.LOG)
    store = store_of(study.path)
    if store.file.exists():
        received = WordTimeStore(store.file.rename(study.path / ".word-times"))
        copy_word_times(received, store)
        disk.remove(received.file)

    _ = study.imported, study.settings  # Damage is reported now, under the zip's name.
    if not all((study.path / folder).is_dir() for folder in study.index.folders()):
        raise FileNotFoundError
    if study.index.all_results():
        write_result_files(study)


def _check_tables(study: Study) -> None:
    for pattern in ("corpus/*/*.parquet", "results/tables/*/*.parquet"):
        for file in study.path.glob(pattern):
            about = pq.read_metadata(file)
            size = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
            cells = about.num_rows * about.num_columns
            if cells > limits.STORED_CELLS or size > limits.STORED_BYTES:
                raise InputError(
                    f"The table {file.stem} is past the limit of {limits.STORED_CELLS:,} cells "
                    f"or {limits.STORED_BYTES // limits.GIB} GiB",
                    "If you trust the zip, unpack it yourself and open the folder.",
                )


@contextmanager
def _reported_as(name: str) -> Iterator[None]:
    """Messages name the zip, and not the folder in which it was being checked."""
    try:
        yield
    except InputError as error:
        inside = Path(error.file).name if error.file and Path(error.file).suffix else None
        place = ", ".join(filter(None, [inside, error.place]))
        raise InputError(error.found, error.remedy, name, place) from error
    except _DAMAGE as error:
        found = "This is no zip of a study, or it is damaged"
        raise InputError(found, "Ask for it to be packed and sent again.", name) from error


def copy_word_times(source: WordTimeStore, target: WordTimeStore) -> None:
    """Row by row, so that nothing else comes along. A model's path becomes its folder's name."""
    for kind, model in sorted(source.models()):
        target.put(kind, model if is_plain(model) else bare_name(model), source.get(kind, model))
