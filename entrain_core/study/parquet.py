"""A study's stored tables: folders of Parquet files with checksums."""

import json
import re
import zlib
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd

from entrain_core import disk
from entrain_core.errors import InputError
from entrain_core.tables import Tables

CHECKSUMS = "checksums.json"


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame], *, durable: bool = True) -> None:
    """Store tables, without their indexes, in a folder named for its content: once."""
    if is_whole(folder):
        return
    with disk.replacing(folder, durable=durable) as scratch:
        scratch.mkdir()
        for name, table in tables.items():
            _write_parquet(table, scratch / f"{name}.parquet")
        (scratch / CHECKSUMS).write_bytes(_checksums(scratch))
        disk.remove(folder)


def remove_tables(parent: Path, but: Container[Path] = ()) -> None:
    """Delete the stored tables in a folder, and half-written ones. Any other file stays."""
    for folder in parent.glob("*"):
        if folder.name.startswith(disk.PARTIAL):
            disk.remove(folder)
        elif re.fullmatch("[0-9a-f]{20}", folder.name) and folder not in but:
            with suppress(OSError):
                for file in [*_tables_in(folder), folder / CHECKSUMS]:
                    file.unlink(missing_ok=True)
                folder.rmdir()


def is_whole(folder: Path) -> bool:
    """Whether a folder of tables is there, with every table as it was written."""
    try:
        return (folder / CHECKSUMS).read_bytes() == _checksums(folder)
    except (FileNotFoundError, NotADirectoryError):
        return False


def _checksums(folder: Path) -> bytes:
    sums = {file.stem: zlib.crc32(file.read_bytes()) for file in _tables_in(folder)}
    return json.dumps(sums, sort_keys=True).encode()


def _tables_in(folder: Path) -> list[Path]:
    """Without the hidden companions that macOS adds on other systems' drives."""
    return sorted(folder.glob("[!.]*.parquet"))


def _write_parquet(table: pd.DataFrame, file: Path) -> None:
    # These encodings suit measurements and counters, and make pitch tracks a third of the size.
    suited = {"f": "BYTE_STREAM_SPLIT", "i": "DELTA_BINARY_PACKED"}
    kinds = {str(name): dtype.kind for name, dtype in table.dtypes.items()}
    encodings = {name: suited[kind] for name, kind in kinds.items() if kind in suited}
    table.to_parquet(
        file,
        index=False,
        compression="zstd",
        write_page_checksum=True,
        column_encoding=encodings,
        use_dictionary=[name for name in kinds if name not in encodings],
    )


def read_table(file: Path) -> pd.DataFrame:
    with file.open("rb") as stream:
        try:
            return pd.read_parquet(stream, page_checksum_verification=True)
        except (OSError, ValueError, LookupError, TypeError, NotImplementedError) as error:
            raise InputError(
                "This stored table is damaged",
                "Run `entrain analyze SOURCE --out STUDY` again. If it is among the results, you "
                "can also delete the folder that it lies in and press Analyze.",
                file,
            ) from error


def read_tables(folder: Path) -> Tables:
    return {file.stem: read_table(file) for file in _tables_in(folder)}
