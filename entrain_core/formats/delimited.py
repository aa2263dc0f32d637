"""CSV and other delimited text: reading with any usual separator, and writing for spreadsheets."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from entrain_core import limits
from entrain_core.errors import InputError
from entrain_core.formats.column_names import is_known
from entrain_core.formats.files import File
from entrain_core.formats.sheets import (
    HEAD_ROWS,
    Sheet,
    cells_of,
    find_header,
    sheets_of,
    without_blanks,
)

_SEPARATORS = "\t,;|"
_HEAD_CHARACTERS = 100_000
_SCRIPT_LINE = re.compile(r"[^,;|\t]{1,40}:\s")

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.UTTERANCE_CHARACTERS))

# Python's \s, spelled out: given \s, pandas leaves Arrow and looks at each cell in Python.
_SPACE = "[\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
# A cell that starts so would run as a formula; the convention is a leading apostrophe. Text that
# already has such apostrophes gets one more, so that unguard() gives back exactly what was there.
_FORMULA = rf"'*(?:[\t\r]|{_SPACE}*[=+@-])"
_BATCH_ROWS = 10_000


def detect_separator(text: str) -> tuple[str, bool]:
    """The separator, and whether the text looks like a table.

    The separator is the one that gives the most known column names, or else the most rows of equal
    length.
    """
    if declared := re.match(r'"?sep=(.)"?\n', text):
        return declared[1], True

    def score(separator: str) -> tuple[int, float]:
        rows = [row for row in _head(text, separator) if any(row)]
        known = max((sum(map(is_known, row)) for row in rows[:20]), default=0)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return known if known > 1 else 0, max(widths.values(), default=0) / max(len(rows), 1)

    scores = {separator: score(separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    known, evenness = scores[best]
    lines = text[:_HEAD_CHARACTERS].strip().split("\n")[:HEAD_ROWS]
    is_script = 2 * sum(bool(_SCRIPT_LINE.match(line)) for line in lines) > len(lines)
    # In running text, a space follows each comma and semicolon that stands before a word.
    tight = sum(bool(re.search(rf'{re.escape(best)}(?:"|[^\W\d])', line)) for line in lines)
    is_delimited = best in "\t|" or tight > 0.8 * len(lines) > 1
    is_even = evenness > 0.5 if known else is_delimited and evenness > 0.9
    return best, is_even and not is_script


def _head(text: str, separator: str) -> list[list[str]]:
    rows = csv.reader(
        io.StringIO(text[:_HEAD_CHARACTERS]), delimiter=separator, skipinitialspace=True
    )
    return list(islice(rows, HEAD_ROWS))


def read_table(file: File) -> list[Sheet]:
    """The file's one table, or none if it has no rows."""
    text = file.text()
    return text_sheets(file.name, text, detect_separator(text)[0])


def text_sheets(file: str, text: str, separator: str) -> list[Sheet]:
    """Like :func:`read_table`, for decoded text. An unclosed quotation mark is refused."""
    head = _head(text, separator)
    with suppress(pa.ArrowInvalid):  # Its rows differ in length.
        if len(head) == HEAD_ROWS and _is_regular(content := text.encode(), separator):
            return _regular_sheets(file, content, separator, head)
    lines = [f"{line}\n" for line in text.split("\n")]
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    firsts = Counter(line.partition(separator)[0] for line in lines)
    complete_lines = 0

    def unquoted(part: list[str]) -> Iterator[list[str]]:
        return csv.reader(part, delimiter=separator, quoting=csv.QUOTE_NONE)

    def rows() -> Iterator[list[str]]:
        nonlocal complete_lines
        for row in reader:
            own, complete_lines = lines[complete_lines : reader.line_num], reader.line_num
            is_stray = own[1:] and own[0].count('"') == 1 and _holds_rows(row, separator, firsts)
            yield from unquoted(own) if is_stray else [row]

    try:
        return sheets_of(file, {"": rows()})
    except csv.Error as error:
        if "limit" in str(error):
            found = f"A cell has over {limits.UTTERANCE_CHARACTERS:,} characters, the limit"
        elif separator in "\t|":  # Programs that write these seldom escape quotation marks.
            return sheets_of(file, {"": unquoted(lines)})
        elif "expected after" in str(error) and (trimmed := _unpadded(text, separator)) != text:
            return text_sheets(file, trimmed, separator)
        else:
            found = "A quotation mark opens a cell here and doesn't close it"
        remedy = 'Enclose the cell in quotation marks, and double those inside it ("").'
        raise InputError(found, remedy, place=f"line {complete_lines + 1}") from error


def _is_regular(content: bytes, separator: str) -> bool:
    """Whether each quoted cell closes on its line, and no cell begins with a space.

    Arrow reads such text as the csv module does, several times faster. It repairs other text
    without a word.
    """
    mark = f"\\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"\n]|"")*"|[^ "{mark}\n][^{mark}\n]*)?'
    whole = pa.scalar(content, pa.large_binary())
    pattern = rf"\A{cell}(?:[{mark}\n]{cell})*\z"
    return separator.isascii() and pc.match_substring_regex(whole, pattern).as_py()


def _regular_sheets(
    file: str, content: bytes, separator: str, head: list[list[str]]
) -> list[Sheet]:
    first, names = find_header(head)
    if not names:
        return []
    table = arrow_csv.read_csv(
        pa.BufferReader(content.split(b"\n", first)[-1]),
        arrow_csv.ReadOptions(column_names=names, use_threads=False),
        arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    cells = cells_of({name: without_blanks(table[name].combine_chunks()) for name in names}, first)
    return [Sheet(file, cells)] if len(cells) else []


def _holds_rows(row: list[str], separator: str, firsts: Counter[str]) -> bool:
    """Whether the cell that spans lines has swallowed rows, after a stray quotation mark.

    Each further line then has the cells that stand before that one. Text has commas and semicolons
    of its own, so with those the lines must have three such cells, or begin as other lines do.
    """
    at, cell = next((at, cell) for at, cell in enumerate(row) if "\n" in cell)
    lines = [line for line in map(str.strip, cell.split("\n")[1:]) if line]
    own = "" if separator in "\t|" else "(?! )"
    counts = [len(re.findall(re.escape(separator) + own, line)) for line in lines]
    are_alike = at > 0 and all(firsts[line.partition(separator)[0]] > 1 for line in lines)
    return separator in cell and min(counts, default=-1) >= at and (not own or at > 2 or are_alike)


def _unpadded(text: str, separator: str) -> str:
    """The text without spaces after closing quotation marks."""
    return re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text, flags=re.MULTILINE)


def guard(text: pd.Series) -> pd.Series:
    """The texts, with an apostrophe before each that would run as a formula."""
    is_formula = text.str.contains(f"^{_FORMULA}")
    return text.mask(is_formula, "'" + text[is_formula]) if is_formula.any() else text


def unguard(text: pd.Series) -> pd.Series:
    """The reverse of :func:`guard`."""
    if not text.str.startswith("'").any():
        return text
    return text.mask(text.str.contains(f"^'{_FORMULA}"), text.str.slice(1))


def guarded(table: pd.DataFrame) -> pd.DataFrame:
    """The table with every header and text cell guarded against running as a formula."""
    safe = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = guard(table[name].astype("str"))
    return safe.set_axis(guard(table.columns.astype("str").to_series()), axis="columns")


def write_csv(table: pd.DataFrame, target: Path | BinaryIO) -> None:
    """UTF-8, with quotation marks only where a cell needs them."""
    if isinstance(target, Path):
        with target.open("wb") as file:
            write_csv(table, file)
        return
    safe = guarded(table)
    target.write(",".join(_cells(safe.columns.to_series()).to_pylist()).encode() + b"\n")
    with ThreadPoolExecutor(pa.cpu_count()) as threads:  # Arrow releases the GIL.
        for first in range(0, len(safe) if safe.shape[1] else 0, _BATCH_ROWS):
            columns = [cells for _, cells in safe.iloc[first : first + _BATCH_ROWS].items()]
            lines = pc.binary_join_element_wise(*threads.map(_cells, columns), ",")
            target.write("\n".join(lines.to_pylist()).encode() + b"\n")


def _cells(column: pd.Series) -> pa.Array:
    if pd.api.types.is_bool_dtype(column):
        column = column.astype("str")
    cells = pc.cast(pa.array(column), pa.string())
    if pd.api.types.is_float_dtype(column):
        whole = pc.ascii_is_decimal(pc.ascii_ltrim(cells, "-"))
        cells = pc.binary_join_element_wise(cells, pc.if_else(whole, ".0", ""), "")
    elif pc.any(needs_quotes := pc.match_substring_regex(cells, '[",\n\r]')).as_py():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        cells = pc.if_else(needs_quotes, quoted, cells)
    return pc.fill_null(cells, "")
