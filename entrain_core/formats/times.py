"""Times in tables: numbers, clock times and dates, converted to seconds from any unit."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from entrain_core.formats.column_names import (
    DATE_NAMES,
    SAMPLE_ROWS,
    TIME_ROLES,
    columns_named,
    named_unit,
    plain_name,
)
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.rows import DATED_SECONDS, DAY
from entrain_core.formats.values import is_blank, parse_numbers, plain_numbers, word_counts

_CLOCK = (
    r"^[\[(]?(?:(?P<h>\d+):)?(?P<m>\d+):(?P<s>[0-5]?\d(?:[.,]\d+|:\d{3})?)"
    r" ?(?i:(?P<half>[ap])m)?[\])]?$"
)
_DATE_IN_FIGURES = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
DATE = rf"(?:{_DATE_IN_FIGURES}|(?:{_MONTH} \d{{1,2}},?|\d{{1,2}}[ -]{_MONTH})[ -]\d{{2,4}})"
_DATE_AND_TIME = rf"{DATE},?[ T]+\d{{1,2}}:\d\d.{{0,25}}"
_DAY_FIRST = "day first"
_ORDERS = _DAY_FIRST, "month first"
_RANGE = r"\[?(\d+:[\d:.,]+) ?(?:-|–|-->) ?(\d+:[\d:.,]+)\]?"
_SPREADSHEET_DAYS = "days, as spreadsheets count"
_SHIFTED_CLOCK = "minutes:seconds, stored as hours:minutes"
# Speech this many times slower or faster than in other files has another unit.
_OTHER_UNIT_RATIO = 200
UNITS = {
    "seconds": 1,
    "milliseconds": 1e-3,
    "centiseconds": 1e-2,
    "microseconds": 1e-6,
    "minutes": 60,
    **{f"samples at {rate} Hz": 1 / rate for rate in (8000, 16_000, 44_100, 48_000)},
    _SPREADSHEET_DAYS: DAY,
    _SHIFTED_CLOCK: 1 / 60,
}


def parse_times(
    cells: pd.Series,
    report: ImportReport,
    files: Sequence[str] = (),
    rows: pd.DataFrame | None = None,
) -> tuple[pd.Series, str]:
    """The times, NaN where a cell has none, and their form: "number", "clock" or "date".

    Clock times are in seconds, and dates in seconds since 1970. ``rows`` say which conversation
    each cell is of; without them, all are of one.
    """
    if (plain := plain_numbers(cells)) is not None:
        return plain, "number"
    text = cells.str.strip()
    if text.dropna().head(20).str.fullmatch(_DATE_AND_TIME).any():
        dated = text.where(text.str.fullmatch(_DATE_AND_TIME))
        return _dates(dated, report, files, rows), "date"
    parts = pc.extract_regex(pa.array(text), _CLOCK)
    hours, minutes, seconds, am_pm = (
        pd.Series(pc.struct_field(parts, name), cells.index, dtype="str")
        for name in ("h", "m", "s", "half")
    )
    is_clock = minutes.notna()
    bare = text.mask(is_clock).str.replace(r" ?(?:s|secs?|seconds)$", "", regex=True)
    values = parse_numbers(bare, report, files, is_time=True)
    if not is_clock.any():
        return values, "number"
    clock = 60 * minutes.astype(float) + seconds.str.replace("[,:]", ".", regex=True).astype(float)
    clock += 3600 * hours.replace("", "0").astype(float)
    of_day = am_pm.fillna("") != ""
    clock = clock.mask(of_day & (hours == ""), clock * 60)
    clock = clock.mask(of_day, clock % 43_200 + 43_200 * (am_pm.str.lower() == "p"))
    return clock.fillna(values), "clock"


def _dates(
    text: pd.Series, report: ImportReport, files: Sequence[str], rows: pd.DataFrame | None
) -> pd.Series:
    """Seconds since 1970."""
    is_iso = re.match(r"\d{4}-", text.dropna().iloc[0])
    day_first = not is_iso and _is_day_first(text, report, files, rows)

    def parsed(cells: pd.Series, layout: str | None) -> pd.Series:
        with warnings.catch_warnings(action="ignore"):
            dates = pd.to_datetime(cells, "coerce", day_first, utc=True, format=layout)
        return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()

    # One layout for all cells is many times quicker than one for each.
    seconds = parsed(text, "ISO8601" if is_iso else None)
    return seconds.fillna(parsed(text[seconds.isna()], "mixed"))


def _is_day_first(
    text: pd.Series, report: ImportReport, files: Sequence[str], rows: pd.DataFrame | None
) -> bool:
    """Whether dates have the day first. A number above 12 or dots decide; else the user does."""
    first = text.dropna().iloc[0]
    leading = text.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]").dropna()
    days_lead, months_lead = (leading.drop_duplicates().astype(int) > 12).any()
    days_lead = days_lead or re.match(r"\d\d?\.\d", first) is not None
    if days_lead != months_lead:
        return bool(days_lead)
    # If each conversation is on one day, both orders give the same times from its start.
    conversations = 0 if rows is None else conversation_numbers(rows).loc[leading.index]
    days = leading.assign(conversation=conversations).drop_duplicates()
    if days["conversation"].is_unique and not days_lead:
        return False
    question = f"In dates such as {first!r}, the day or the month could come first"
    order = report.choose("dates", str(text.name), _DAY_FIRST, _ORDERS, files, question=question)
    return order == _DAY_FIRST


def split_ranges(cells: pd.DataFrame) -> pd.DataFrame:
    """A column of spans such as "0:01 - 0:03" becomes a start and an end."""
    for name in cells.columns[:10] if not columns_named("end", list(cells)) else ():
        sample = cells[name].head(20).dropna()
        if len(sample) and sample.str.fullmatch(_RANGE).all():
            ends = cells[name].str.extract(_RANGE)
            return cells.drop(columns=name).assign(start=ends[0].fillna(cells[name]), end=ends[1])
    return cells


def conversation_numbers(rows: pd.DataFrame) -> pd.Series:
    """A number for each row's conversation, from its file, tab and conversation column."""
    keys = [name for name in ("_file", "_tab", "conversation") if name in rows]
    return rows.groupby(keys, dropna=False, sort=False).ngroup()


def with_dates(
    columns: dict[str, pd.Series], cells: pd.DataFrame, rows: pd.DataFrame
) -> dict[str, pd.Series]:
    """Prefix times of day with a column of dates, if a conversation spans several dates."""
    for name in (name for name in cells if plain_name(name) in DATE_NAMES):
        dates = cells[name].str.strip().str.removesuffix(" 00:00:00")  # As Excel gives them.
        if not dates.dropna().str.fullmatch(DATE).all():
            continue
        by_conversation = dates.groupby(conversation_numbers(rows))
        if (
            by_conversation.nunique().max() > 1
            and columns["start"].dropna().str.match(r"\d\d?:").all()
        ):
            days = by_conversation.ffill() + " "
            return {
                role: column if role == "duration" else (days + column).rename(column.name)
                for role, column in columns.items()
            }
    return columns


def add_times(
    rows: pd.DataFrame,
    columns: dict[str, pd.Series],
    in_seconds: Sequence[str],
    files: list[str],
    report: ImportReport,
) -> None:
    """Give ``rows`` a start and an end, from the cells of the start, end and duration columns.

    ``in_seconds`` names the columns whose unit is known.
    """
    roles = [role for role in TIME_ROLES if role in columns][:2]
    values: dict[str, pd.Series] = {}
    forms: dict[str, str] = {}
    for role in roles:
        values[role], forms[role] = parse_times(columns[role], report, files, rows)
        _mark_unparsed(columns[role], values[role], rows, report)

    guesses, ambiguity = _guess_units(values, forms, rows.get("text"))
    for role in roles:
        name = str(columns[role].name)
        stated = named_unit(name) if forms[role] == "number" else None
        if name in in_seconds:
            stated = "seconds"
        # A column with no unit of its own has the start's.
        if guess := stated or guesses.get(role):
            asks = role == "start" and ambiguity and not stated
            question = f"The times in {name!r} could be {ambiguity}" if asks else ""
            unit = report.choose("time_units", name, guess, list(UNITS), files, question=question)
        if unit != "seconds":
            values[role] = (values[role] * UNITS[unit]).round(3 if UNITS[unit] == DAY else 6)

    rows["start"] = values["start"]
    if len(roles) > 1:
        rows["end"] = (
            values["end"] if "end" in values else (rows["start"] + values["duration"]).round(6)
        )
    if forms["start"] == "clock" and rows["start"].max() > 0.9 * DAY:
        _unwrap_midnight(rows)
    if len(files) > 1 and forms["start"] == "number" and {"end", "text"} <= set(rows):
        _refuse_other_units(rows, report)


def _refuse_other_units(rows: pd.DataFrame, report: ImportReport) -> None:
    """Refuse a file whose speech rate shows another unit than other files with its header."""
    lengths = (rows["end"] - rows["start"]) / rows["text"].str.len().clip(lower=1)
    by_file = lengths.where(lengths > 0).groupby(rows["_file"])
    paces = by_file.median()[by_file.count() > 2]
    median_pace = paces.quantile(0.5, "lower")
    for file in paces.index[
        (paces > _OTHER_UNIT_RATIO * median_pace) | (paces < median_pace / _OTHER_UNIT_RATIO)
    ]:
        report.refuse(
            file,
            f"The times here have another unit than those in {(paces == median_pace).idxmax()}",
            "Name the unit in the header, as in 'start (ms)'.",
        )


def _mark_unparsed(
    cells: pd.Series, values: pd.Series, rows: pd.DataFrame, report: ImportReport
) -> None:
    """Mark the rows whose cell is no time. A file in which most are none is refused."""
    unparsed = cells.iloc[np.flatnonzero(values.isna() & cells.notna())]
    if unparsed.empty or (unparsed := unparsed[~is_blank(unparsed)]).empty:
        return
    rows.loc[unparsed.index, "_bad_time"] = unparsed
    files, parsed = rows["_file"][unparsed.index], rows["_file"][values.notna()].value_counts()
    counts = files.value_counts()
    for at, file in files.drop_duplicates().items():
        if counts[file] > parsed.get(file, 0):
            report.refuse(
                file,
                f"Found {cells[at]!r:.60}, which is no time",
                "Write times as seconds (62.5) or as a clock shows them (1:02.5).",
                f"line {rows['_line'][at]:.0f}, column {cells.name!r}",
            )


def _unwrap_midnight(rows: pd.DataFrame) -> None:
    """Add a day to the clock times after each wrap past midnight."""
    conversation = conversation_numbers(rows)
    days = (rows["start"].groupby(conversation).diff() < -0.9 * DAY).groupby(conversation).cumsum()
    if "end" in rows:
        rows["end"] += DAY * (days + (rows["end"] - rows["start"] < -0.9 * DAY))
    rows["start"] += DAY * days


def _guess_units(
    values: dict[str, pd.Series], forms: dict[str, str], text: pd.Series | None
) -> tuple[dict[str, str], str]:
    """The unit of the start and of each column that differs, and any ambiguity of the start's."""
    start = values["start"].head(SAMPLE_ROWS)
    unit, ambiguity = guess_unit(values, forms["start"], text)
    if forms.get("duration") == "number" and (start.diff() > 0).any():
        of_lengths, _ = guess_unit(values | {"start": 0 * start}, "number", text)
        of_starts, is_unsure = guess_unit({"start": start}, forms["start"], text)
        if {of_starts, of_lengths} == {"seconds", "milliseconds"} and not is_unsure:
            # Starts can't be closer together than words last, but they can be far apart.
            is_sparse = of_starts == "milliseconds" != unit
            ambiguity = "seconds or milliseconds" if is_sparse else ""
            return {"start": of_starts, "duration": of_lengths}, ambiguity
    others = {role: "seconds" for role, form in forms.items() if form != forms["start"]}
    return {"start": unit} | others, ambiguity


def guess_unit(values: dict[str, pd.Series], form: str, text: pd.Series | None) -> tuple[str, str]:
    """The unit in which a word lasts about 0.3 s, and the alternatives if it is ambiguous."""
    sample = pd.DataFrame({role: column.head(SAMPLE_ROWS) for role, column in values.items()})
    start, has_ends = sample["start"], len(values) > 1
    if form == "number" and start.min() > DATED_SECONDS:
        return "milliseconds" if start.min() > 1000 * DATED_SECONDS else "seconds", ""
    words = 5 if text is None else word_counts(text.head(SAMPLE_ROWS))
    lengths = sample["end"] - start if "end" in sample else sample.get("duration", -start.diff(-1))
    pace = (lengths / words)[lengths > 0].median()

    if form == "clock" and pace > 5 and (start.dropna() % 60 == 0).all():
        if has_ends:
            return _SHIFTED_CLOCK, ""
        return "seconds", "hours and minutes, or minutes and seconds" if start.min() < 600 else ""
    if form != "number" or not pace > 0:
        return "seconds", ""
    if pace < 2e-4 or (pace < 0.002 and not has_ends):
        return _SPREADSHEET_DAYS, ""
    if pace < 0.015:
        return "minutes", "seconds or minutes"
    # With no ends, the pace includes the time that people take to answer.
    low, high = (12, 60) if has_ends else (60, 200)
    if pace > high:
        is_slow = has_ends and text is not None and pace > 2000
        return "milliseconds", "milliseconds, microseconds or samples" if is_slow else ""
    return "seconds", "seconds or a smaller unit" if pace > low else ""
