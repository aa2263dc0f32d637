"""Names of conversations and speakers: spelling variants, and names inside longer names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from entrain_core.corpus.teams import ROLE_NAME
from entrain_core.errors import InputError
from entrain_core.formats.import_report import ImportReport

_FIELDS = ("conversation", "speaker", "team")


def normalize_name(name: str) -> str:
    """A name in NFKC, with single spaces and no final colon."""
    plain = unicodedata.normalize("NFKC", name).replace("\u200b", "")
    return " ".join(plain.split()).removesuffix(":")


def unify_spelling(
    names: pd.Series, counts: np.ndarray | int = 1, *, unpadded: bool = False
) -> pd.Series:
    """Replace each name by its commonest spelling among those that differ in case or spaces.

    ``counts`` weights the rows. With ``unpadded``, 01, 1 and 1.0 are the same too.
    """
    irregular = names.str.contains(r"[^!-~ ]|  |^ |[ :]$")
    if irregular.any():
        names = names.mask(
            irregular,
            names[irregular].map({n: normalize_name(n) for n in names[irregular].unique()}),
        )
    folded = names.str.lower().str.removesuffix(".")
    if unpadded:
        folded = folded.str.replace(r"(^|[^\d.])0+(\d)", r"\1\2", regex=True).str.removesuffix(".0")
    if folded.nunique() == names.nunique():
        return names
    totals = pd.Series(counts, names.index).groupby(names).transform("sum")
    spellings = pd.DataFrame({"rare": -totals, "upper": names.str.isupper(), "name": names})
    ranked = spellings.sort_values(list(spellings))["name"]
    return folded.map(ranked.groupby(folded).first()).astype("str")


def unify_headers(tables: Sequence[pd.DataFrame], fixed: Collection[str] = ()) -> dict[str, str]:
    """New names for the columns that differ between tables in case or spaces only.

    Names that one table has in two spellings stay, and so do variants of the ``fixed`` names.
    """
    names = pd.Series([name for table in tables for name in table], dtype="str")
    rows = np.array([len(table) for table in tables for _ in table])
    spelled = dict(zip(names, unify_spelling(names, rows), strict=True))
    apart = {spelled[name] for name in fixed if name in spelled}
    for table in tables:
        apart |= {name for name, count in Counter(map(spelled.get, table)).items() if count > 1}
    varied = {name for name, count in Counter(spelled.values()).items() if count > 1} - apart
    return {old: new for old, new in spelled.items() if new in varied}


@lru_cache(2**16)
def name_key(name: str) -> tuple[str, ...]:
    """A name's words and numbers, so that "Call_07" and "call 7" are the same."""
    parts = re.findall(r"\d+|[^\W\d_]+", normalize_name(name).casefold())
    return tuple(part.lstrip("0") or "0" if part.isdigit() else part for part in parts)


def is_role_name(name: str) -> bool:
    """Whether a part of a file's name says whose file it is, as "agent", "B" and "mic2" do."""
    role = rf"{ROLE_NAME}|(?:ch|chan|mic|tr|track)\d"
    return bool(re.fullmatch(role, name.casefold())) and not name.isdigit()


def split_names(values: pd.Series, pattern: str) -> pd.DataFrame:
    """The fields that a pattern such as "{conversation}_{speaker}_*" finds; missing if none."""
    pieces = re.split(r"(\{\w*\}|\*)", pattern)
    names = [piece[1:-1] for piece in pieces[1::2] if piece != "*"]
    if not names or len(set(names)) < len(names) or not set(names) <= set(_FIELDS):
        raise InputError(
            f"The pattern {pattern!r} can't be used",
            "Use {conversation}, {speaker} and {team} once each at most, and * for any other part.",
        )
    regex = "".join(
        re.escape(piece) if number % 2 == 0 else ".*" if piece == "*" else f"(?P<{piece[1:-1]}>.+?)"
        for number, piece in enumerate(pieces)
    )
    found = pc.extract_regex(pa.array(values.str.strip()), f"^{regex}$")
    return pd.DataFrame(
        {name: pd.Series(pc.struct_field(found, name), values.index, dtype="str") for name in names}
    )


def split_field(
    rows: pd.DataFrame, role: str, column: str, files: list[str], report: ImportReport
) -> None:
    """Take names out of a longer field, such as meeting and speaker out of "1.Pink.7"."""
    guess = _guess_pattern(rows) if role == "speaker" else ""
    if not (pattern := report.choose("splits", column, guess, (), files)):
        return
    parts = split_names(rows[role], pattern)
    for at, file in (
        rows["_file"][rows[role].notna() & parts.isna().any(axis=1)].drop_duplicates().items()
    ):
        found = f"{rows[role][at]!r:.60} doesn't fit the pattern {pattern}"
        report.refuse(
            file, found, "Correct the cell or the pattern.", f"line {rows['_line'][at]:.0f}"
        )
    for name in parts:
        rows[name] = (
            parts[name].groupby(rows["_file"]).ffill() if name != "speaker" else parts[name]
        )


def _guess_pattern(rows: pd.DataFrame) -> str:
    """A pattern for speaker fields that end in an utterance number; else empty."""
    names = rows["speaker"].head(500).dropna().str.strip()
    if len(names) < 6 or names.nunique() < 0.95 * len(names):
        return ""
    for separator in "._-":
        counted = names[names.str.fullmatch(rf".+\{separator}\d+")]
        stems = counted.str.rpartition(separator)[0] if len(counted) > 0.9 * len(names) else names
        if 1 < stems.nunique() <= len(names) / 2:
            if "conversation" not in rows and (stems.str.count(rf"\{separator}") == 1).all():
                first = stems.str.partition(separator)[0]
                if (first != first.shift()).sum() == first.nunique():
                    return f"{{conversation}}{separator}{{speaker}}{separator}*"
            if stems.str.count(rf"\{separator}").max() == 0:
                return f"{{speaker}}{separator}*"
    return ""
