"""Numbers, missing values and missing-value codes, as people and spreadsheets write them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from entrain_core.corpus.missing import is_missing
from entrain_core.corpus.words import UNSPACED
from entrain_core.formats.column_names import NAME_COLUMNS, named_unit
from entrain_core.formats.import_report import ImportReport
from entrain_core.wording import some

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NUMBER_LIKE = r"[-+−]?[$€£]?-?[\d.,]*\d ?[%€]?"
_WITH_POINTS = r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+"
_BRACKETED = r"^[$€£]?\s*\(\s*[$€£]?([\d.,]*\d)\s?[%€]?\)\s?[%€]?$"
_DURATION = r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)"
_COMMAS = _DECIMAL_MARK, _THOUSANDS = "decimal mark", "thousands"
CODE_MEANINGS = MISSING, _A_VALUE = "missing", "a value"

# Codes repeat a digit (66, 888), stop just short of nines (97, 9998) or have decimals (99.9).
_LONG_CODES = {
    *(int(digit * length) for digit in "56789" for length in range(2, 10)),
    *(int(digit * length) for digit in "1234" for length in range(3, 10)),
    *(10**length - short for length in range(2, 10) for short in range(2, 6)),
    *(9.99, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99),
}
# These are as often real values, so they need more evidence.
_WEAK_CODES = {*range(-8, 0), -90, -100, -1000, 9}
_MISSING_CODES = sorted({*_LONG_CODES, *(-code for code in _LONG_CODES), -9, *_WEAK_CODES})
_OUTLIER_RANGES = 2
# Short codes are often real values, so they are suspect only beside this many other numbers.
_MIN_OTHERS = 4


def is_blank(cells: pd.Series) -> pd.Series:
    """Whether each cell of a column of numbers or times is missing. There, "none" is too."""
    return is_missing(cells) | (cells.str.strip().str.lower() == "none")


def plain_numbers(cells: pd.Series) -> pd.Series | None:
    """The cells as floats if all are plain numbers or empty; else None."""
    try:
        values = pc.cast(pa.array(cells), pa.float64())
    except pa.ArrowInvalid:
        return None
    found = pd.Series(values.to_numpy(zero_copy_only=False), cells.index, name=cells.name)
    return found.where(np.isfinite(found))


def parse_numbers(
    cells: pd.Series, report: ImportReport, files: Sequence[str] = (), *, is_time: bool = False
) -> pd.Series:
    """The cells as numbers, NaN where they are none. A column has one decimal mark."""
    if (plain := plain_numbers(cells)) is not None:
        return plain
    text = (
        cells.str.normalize("NFKC")
        .str.replace("−", "-")
        .str.strip(" \t\xa0%$€£")
        .str.removeprefix("'")
        .str.replace(r"^-[$€£] ?", "-", regex=True)
    )
    text = text.str.replace("(\\d)[ '’\xa0\u202f](\\d{3})", r"\1\2", regex=True)
    marked = text[text.str.fullmatch(r"[-+]?[\d.]*,[\d.,]*\d")]
    if len(marked):
        grouped = marked.str.fullmatch(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?").all()
        sure = not grouped or text.str.contains(r"\.\d|,.*,").any()
        sure = sure or (is_time and named_unit(str(cells.name)) == "milliseconds")
        # Seconds with three decimals and milliseconds with thousands are the same times.
        same = is_time and len(marked) == text.count()
        question = "" if sure or same else f"{marked.iloc[0]!r} in {cells.name!r} has two readings"
        guess = _THOUSANDS if grouped and sure else _DECIMAL_MARK
        meaning = report.choose("commas", str(cells.name), guess, _COMMAS, files, question=question)
        if meaning == _THOUSANDS:
            text = text.str.replace(",", "")
        else:
            dotted = text.str.fullmatch(rf"{_WITH_POINTS}(?:,\d+)?")
            text = text.mask(dotted, text.str.replace(".", "")).str.replace(",", ".")
    values = text.where(text.str.fullmatch(_NUMBER)).astype("float64")
    return values.where(np.isfinite(values))


def infer_type(
    cells: pd.Series, table: pd.DataFrame, report: ImportReport, files: Sequence[str] = ()
) -> pd.Series:
    """The column as numbers if every cell is a number or missing; else as text, as for "007".

    ``table`` has the columns beside it, which may show how numbers are written.
    """
    if cells.dtype != "str":
        return cells
    head = cells.head(1000)
    sample = head[~is_blank(head)].str.strip()
    values = None
    if len(sample) and sample.str.fullmatch(_DURATION).mean() >= 0.8:
        return _durations(cells, report, files)
    if not sample.str.contains(r"^0\d|[^\d０-９．\s.,'’eE%$€£+−()\xa0\u202f-]").any():
        text = _unbracketed(cells, report, files)
        values = parse_numbers(_without_thousands_points(text, table, report, files), report, files)
    if values is None or not is_blank(cells[values.isna()]).all():
        if sample.str.removesuffix("-").str.fullmatch(_NUMBER_LIKE).mean() >= 0.8:
            _note_non_numbers(cells, report, files)
        return cells.str.strip()
    if _none_is_a_value(cells[values.isna()], values, report, files):
        return cells.str.strip()
    is_exact = ~(values.abs() >= 2**53)
    if cells[~is_exact].str.fullmatch(r"\s*\d+\s*").any():  # As floats, long ids would merge.
        return cells.str.strip()
    return values.astype("int64") if ((values % 1 == 0) & is_exact).all() else values


def _durations(cells: pd.Series, report: ImportReport, files: Sequence[str]) -> pd.Series:
    """Times such as 0:03:00 or 3:00 in seconds, if all cells are."""
    text = cells.str.strip()
    parts = text.str.extract(f"^{_DURATION}$")
    if len(others := text[parts[1].isna() & ~is_blank(text)]):
        found = f"{_label(cells, files)} can't be an outcome, since it holds {some(others, 3)}"
        report.note(f"{found} among its times. Correct or empty those cells.", warning=True)
        return text
    numbers = parts.replace(",", ".", regex=True).astype(float)
    seconds = (3600 * numbers[0].fillna(0) + 60 * numbers[1] + numbers[2]).rename(cells.name)
    at = seconds.first_valid_index()
    report.note(
        f"{_label(cells, files)}: times were read as seconds, {text[at]} as {seconds[at]:g}."
    )
    return seconds


def _none_is_a_value(
    blanks: pd.Series, values: pd.Series, report: ImportReport, files: Sequence[str]
) -> bool:
    """Ask about "none" beside a few numbers, as in a delay of none, 200 or 400."""
    if not (blanks.str.strip().str.lower() == "none").any() or not 0 < values.nunique() <= 4:
        return False
    question = f"'none' among the numbers in {blanks.name!r} may mean missing, or be a level"
    subject = f"none in {blanks.name}"
    meaning = report.choose("codes", subject, _A_VALUE, CODE_MEANINGS, files, question=question)
    return meaning == _A_VALUE


def _unbracketed(cells: pd.Series, report: ImportReport, files: Sequence[str]) -> pd.Series:
    """Rewrite the accounting form (2) as -2, unless the column makes that ambiguous."""
    if not cells.str.contains("(", regex=False).any():
        return cells
    text = cells.str.strip()
    bracketed = text[text.str.match(_BRACKETED)]
    if bracketed.empty:
        return cells
    example = bracketed.iloc[0]
    if is_blank(text.drop(bracketed.index)).all():
        reason = f"numbers such as {example} could be negative, or labels or pauses"
    elif text.str.fullmatch(r"[$€£]?\s*[-–—]\s*€?").any():
        reason = f"a dash beside numbers such as {example} could be zero or missing"
    else:
        report.note(f"{_label(cells, files)}: numbers such as {example} were read as negative.")
        return text.str.replace(_BRACKETED, r"-\1", regex=True)
    message = f"{_label(cells, files)} can't be an outcome, since {reason}. Write plain numbers."
    report.note(message, warning=True)
    return cells


def _without_thousands_points(
    cells: pd.Series, table: pd.DataFrame, report: ImportReport, files: Sequence[str]
) -> pd.Series:
    """Ask whether 1.200 is 1200, if it occurs among hundreds or beside decimal commas."""
    has_point = cells.str.contains(".", regex=False) & (cells != ".")
    dotted = cells.iloc[np.flatnonzero(has_point)[:1000]].str.strip()
    if dotted.empty or not dotted.str.fullmatch(_WITH_POINTS).all():
        return cells
    if cells.str.contains(",", regex=False).any():  # These show what the points are.
        return cells
    sizes = pd.to_numeric(dotted, errors="coerce").abs()
    among_hundreds = cells.str.fullmatch(r"-?\d{3}").any() and not (sizes >= 50).any()
    beside = (column for _, column in table.head(200).items() if column.dtype == "str")
    if not (among_hundreds or any(c.str.fullmatch(r"-?\d+,\d\d?").any() for c in beside)):
        return cells
    subject = f"points in {cells.name}"
    question = f"{dotted.iloc[0]!r} in {cells.name!r} has two readings"
    meaning = report.choose("commas", subject, _THOUSANDS, _COMMAS, files, question=question)
    return cells.str.replace(".", "") if meaning == _THOUSANDS else cells


def _note_non_numbers(cells: pd.Series, report: ImportReport, files: Sequence[str]) -> None:
    """Report the few cells that keep a column from being numeric."""
    text = cells[~is_blank(cells)].str.strip()
    words = text[~text.str.fullmatch(_NUMBER_LIKE) & ~text.str.match(_BRACKETED)]
    if len(words):
        found = f"{_label(cells, files)} can't be an outcome, since it holds {some(words, 3)}"
        report.note(f"{found} among its numbers. Correct or empty those cells.", warning=True)


def _label(cells: pd.Series, files: Sequence[str]) -> str:
    return f"{files[0]}: {cells.name!r}" if files else f"The column {cells.name!r}"


def word_counts(text: pd.Series) -> pd.Series:
    """Approximate words per text. In scripts without spaces, two characters count as a word."""
    unspaced = text.str.count(UNSPACED.pattern)
    return text.str.strip().str.count(" ") + 1 + unspaced // 2


def without_missing_codes(
    columns: Sequence[pd.Series], where: str, report: ImportReport, files: Sequence[str] = ()
) -> list[pd.Series]:
    """The columns with NaN for the codes, such as -99, that the user says mean missing.

    One question covers the columns in which a code stands out. If it means missing there, each
    other column whose highest or lowest number it is gets a question of its own.
    """

    def means_missing(subject: str, question: str) -> bool:
        meaning = report.choose("codes", subject, MISSING, CODE_MEANINGS, files, question=question)
        return meaning == MISSING

    columns = list(columns)
    numeric = {at: found for at, column in enumerate(columns) if (found := _numbers(column)).any()}
    coded = {at: column[column.isin(_MISSING_CODES)] for at, column in numeric.items()}
    coded = {at: cells for at, cells in coded.items() if len(cells)}
    others = {
        at: numeric[at][~numeric[at].isin(cells.unique())].dropna() for at, cells in coded.items()
    }
    present = {value for cells in coded.values() for value in cells.unique().tolist()}
    for code in (code for code in _MISSING_CODES if code in present):
        holding = [at for at, cells in coded.items() if (cells == code).any()]
        suspect = [at for at in holding if _is_outlier(code, coded[at], others[at])]
        names = some((repr(columns[at].name) for at in suspect), 3)
        question = f"{code} lies far from the other numbers in {names}, and may mean missing"
        if not (suspect and means_missing(f"{code} in {where}", question)):
            continue
        for at in holding:
            name = columns[at].name
            is_extreme = not others[at].min() < code < others[at].max()
            question = f"{code} may mean missing in {name!r} too"
            if at in suspect or (
                is_extreme and means_missing(f"{code} in {where}: {name}", question)
            ):
                columns[at] = columns[at].mask(numeric[at] == code)
    return columns


def _numbers(column: pd.Series) -> pd.Series:
    """A column's numbers. Those with leading zeros are kept as text, but can be an outcome too."""
    if column.dtype.kind in "if":
        return column
    is_padded = column.dtype == "str" and column.head(1000).str.match(r"0\d").any()
    if is_padded and column.name not in NAME_COLUMNS:
        return pd.to_numeric(column, errors="coerce")
    return pd.Series(dtype=float)


def _is_outlier(code: float, coded: pd.Series, others: pd.Series) -> bool:
    """Whether a code stands out. ``coded`` has the column's cells that may be codes.

    It does if its distance from the other values exceeds both 2 * their range and |code| / 2. A
    negative code also does where no other value is negative, and 9 does beside ratings up to 5.
    """
    if -99 < code <= 99 and len(others) < _MIN_OTHERS:
        return False
    low, high = others.min(), others.max()
    is_far = max(low - code, code - high) > max(_OUTLIER_RANGES * (high - low), abs(code) / 2)
    if code not in _WEAK_CODES:
        is_next_step = code == -9 and coded.between(-6, -2).any()
        return bool(is_far or (code < 0 <= low and not is_next_step))
    if not low >= 0 or others.nunique() < 2:
        return bool(is_far and code < -1)
    if code == 9:
        is_rating = low >= 1 and high <= 5 and (others % 1 == 0).all()
        return bool((is_far or is_rating) and (coded == code).sum() <= len(others) / 4)
    # Differences and bipolar scales pass through zero in steps like those above it.
    negatives = coded[coded.between(code, 0) | coded.between(-8, 0)]
    if code == -1 and low > 0 and negatives.min() == -1:
        return True
    gap, widest_step = low - negatives.max(), np.diff(np.unique(others)).max()
    is_apart = gap >= max(3 * widest_step, (high - low) / 2)
    return bool(is_far or is_apart or others.median() > 50 * abs(code))
