"""A table as cells of text under a header, whatever file it came from."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from entrain_core import limits
from entrain_core.errors import InputError
from entrain_core.formats.column_names import is_known

HEAD_ROWS = 60
# Rows go to Arrow in small batches: a long list of lists keeps the garbage collector busy.
_BATCH_ROWS = 500
_ROW = pa.large_list(pa.large_string())
_NUMERIC = re.compile(r"[-+]?[\d.,:/ -]*\d")
# Below the names, Qualtrics has a row of labels, many equal to the names, and then a row of these.
_QUALTRICS_IDS = ('{"ImportId"', "{'ImportId'")

Cells = Sequence[str]


@dataclass(eq=False)
class Sheet:
    """Cells are text, or missing where blank. The index is the row's number in the file.

    Sheets of one ``series`` are parts of one table. ``in_seconds`` names the columns whose unit
    the source states by their type.
    """

    file: str
    cells: pd.DataFrame
    tab: str = ""
    is_metadata: bool = False
    series: str = ""
    in_seconds: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.file} [{self.tab}]" if self.tab else self.file


def cells_of(columns: dict[str, pa.Array], first: int) -> pd.DataFrame:
    """A sheet's cells, without empty rows and unnamed empty columns.

    ``first`` is the number of lines above the data.
    """
    cells = pd.DataFrame(
        {
            name: pd.array(column, dtype="str")
            for name, column in columns.items()
            if column.null_count < len(column) or not name.startswith("column ")
        }
    )
    cells.index += first + 1
    is_full = any(column.null_count == 0 for column in columns.values())
    return cells if is_full else cells.dropna(how="all")


def find_header(head: Sequence[Cells]) -> tuple[int, list[str]]:
    """The number of rows above the data, and the column names (generated if there is no header)."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    known = [len({cell for cell in row if is_known(cell)}) for row in head[:30]]
    wide = [at for at, count in enumerate(filled) if count > max(filled) / 2]
    if not wide:
        return 0, []
    at = next((at for at in wide[:5] if at < len(known) and known[at] == max(known) > 1), wide[0])
    row, below = [cell.strip() for cell in head[at]], head[at + 1 :]
    for extra, other in enumerate(below[:2], 1):
        if any(cell.startswith(_QUALTRICS_IDS) for cell in other):
            return at + 1 + extra, unique_names(row)
    recurs = any(cell and cell in other[n : n + 1] for n, cell in enumerate(row) for other in below)
    numeric = sum(bool(_NUMERIC.fullmatch(cell)) for cell in row[:50])
    speech = any(cell.endswith(":") for cell in row)
    named = sum(map(is_known, row))
    is_data = named < 2 and (speech or recurs or (numeric > 0 and not named))
    width = max(len(other) for other in head[at:]) if is_data else len(row)
    return at + (not is_data), unique_names([""] * width if is_data else row)


def unique_names(header: Cells) -> list[str]:
    """Column names, with "column 3" for a blank one and "name (2)" for a repeated one."""
    if len(header) > limits.TABLE_COLUMNS:
        raise too_wide_error()
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {number}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def sheets_of(file: str, tabs: Mapping[str, Iterable[Cells]]) -> list[Sheet]:
    """A sheet for each tab that has rows below its header."""
    sheets = []
    for tab, rows in tabs.items():
        rest = iter(rows)
        head = list(islice(rest, HEAD_ROWS))
        first, names = find_header(head)
        columns = _transpose(chain(head[first:], rest), names, tab, first)
        if names and len(cells := cells_of(columns, first)):
            sheets.append(Sheet(file, cells, tab))
    if len(sheets) == 1:
        sheets[0].tab = ""
    return sheets


def _transpose(
    rows: Iterator[Cells], names: list[str], tab: str, first: int
) -> dict[str, pa.Array]:
    """The columns of the rows. Short rows are padded, and text beyond the header is refused."""
    batches, padding = [], 0
    while batch := list(islice(rows, _BATCH_ROWS)):
        batches.append(pa.array(batch, _ROW))
        padding += len(batch) * max(len(names), 1) - len(batches[-1].values)
        check_cell_count(padding)
    table = pa.chunked_array(batches, _ROW).combine_chunks()
    del batches
    cells, offsets = without_blanks(table.values), table.offsets.to_numpy()
    starts, widths = offsets[:-1], np.diff(offsets)
    for row in np.flatnonzero(widths > len(names)):
        if pc.count(cells[starts[row] + len(names) : offsets[row + 1]]).as_py():
            raise InputError(
                f"This row has {widths[row]} cells, and the header has {len(names)}",
                "Name every column, and put quotation marks around text with a separator.",
                place=f"{tab} line {first + row + 1}".strip(),
            )
    return {
        name: cells.take(pa.array(starts + at, mask=widths <= at)) for at, name in enumerate(names)
    }


def without_blanks(cells: pa.Array) -> pa.Array:
    """The texts, with those missing that are empty or all spaces."""
    is_blank = pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells))
    return pc.if_else(is_blank, None, cells) if pc.any(is_blank).as_py() else cells


def too_wide_error() -> InputError:
    return InputError(f"This has over {limits.TABLE_COLUMNS:,} columns, the limit", "Remove some.")


def check_cell_count(count: int) -> None:
    if count > limits.SHEET_CELLS:
        raise InputError(f"This has over {limits.SHEET_CELLS:,} cells, the limit", "Split it.")
