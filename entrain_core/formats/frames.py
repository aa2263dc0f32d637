"""pandas DataFrames, converted to the text cells that a table in a file has.

Floats are written in the shortest form that reads back as the same number.
"""

import pandas as pd
import pyarrow as pa

from entrain_core.errors import InputError
from entrain_core.formats.sheets import Sheet, cells_of, unique_names, without_blanks


def frame_sheet(name: str, frame: pd.DataFrame) -> Sheet:
    """The frame's named index levels and its columns. Its first row is line 2, as in its CSV."""
    header = [_heading(label) for label in frame.columns]
    if frame.columns.equals(pd.RangeIndex(len(header))):
        header = [""] * len(header)
    levels = {
        _heading(label): pd.Series(frame.index.get_level_values(at))
        for at, label in enumerate(frame.index.names)
        if label is not None and _heading(label) not in header
    }
    values = [*levels.values(), *(column for _, column in frame.items())]
    columns = dict(zip(unique_names([*levels, *header]), map(_plain_type, values), strict=True))
    cells = cells_of({title: _text(column) for title, column in columns.items()}, 1)
    if cells.empty:
        raise InputError("This has no rows", "Check that it is the right table.")
    in_seconds = tuple(title for title, column in columns.items() if column.dtype.kind == "m")
    return Sheet(name, cells, in_seconds=in_seconds)


def _heading(label: object) -> str:
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def _plain_type(column: pd.Series) -> pd.Series:
    """A categorical or object column in its values' type. Integers stay so beside a NaN."""
    if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
        present = column.astype(object).reset_index(drop=True).dropna()
        return present.infer_objects().convert_dtypes().reindex(range(len(column)))
    return column


def _text(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    text = column.astype("str")
    # pandas turns integer ids into floats when one is missing.
    if column.dtype.kind == "f" and text.dropna().str.endswith(".0").all():
        text = text.str.removesuffix(".0")
    return without_blanks(pa.array(text, pa.large_string()))
