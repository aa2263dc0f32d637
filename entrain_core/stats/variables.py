"""From metadata as people type it, and from the measures table, to variables for statistics."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from entrain_core import limits
from entrain_core.corpus.missing import is_missing
from entrain_core.corpus.model import Corpus
from entrain_core.errors import InputError
from entrain_core.wording import some

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_YES = ("yes", "y", "true", "t", "1")
_NO = ("no", "n", "false", "f", "0")
_IDENTIFIERS = ("conversation", "team", "speaker", "person")
# The one covariate that needs no metadata.
LENGTH = "length (log utterances)"
KEYS = ["conversation", "speaker", "partner"]
RESULT_TABLES = ("measures", "followers", "variants")


@dataclass(frozen=True)
class Scores:
    """Measures side by side: a column per "measure:feature", a row per conversation or pair.

    Attributes:
        names: Each column's family, measure and feature, and in ``note`` the commonest reason why
            a conversation lacks its value or its chance level.
        n: The count behind each value, if it is known.
    """

    names: pd.DataFrame
    value: pd.DataFrame
    baseline: pd.DataFrame
    n: pd.DataFrame | None = None

    @cached_property
    def keys(self) -> pd.DataFrame:
        """Each row's conversation, and for a pair its speaker and partner."""
        index = self.value.index
        return (index if index.nlevels > 1 else index.rename("conversation")).to_frame(index=False)

    def part(self, rows: np.ndarray | slice, columns: pd.Index | list[str] | None = None) -> Self:
        """Some of the rows, and some of the measures or else all."""
        columns = self.names.index if columns is None else columns
        tables = {"value": self.value, "baseline": self.baseline, "n": self.n}
        parts = {k: each.iloc[rows][columns] for k, each in tables.items() if each is not None}
        return replace(self, names=self.names.loc[columns], **parts)

    @cached_property
    def excess(self) -> pd.DataFrame:
        """Value minus chance. A difference that is only rounding error is 0."""
        same = np.isclose(self.value, self.baseline, rtol=1e-7, atol=1e-12)
        return (self.value - self.baseline).mask(same, 0.0)


@dataclass(frozen=True)
class Results:
    """What the statistics take from a study's families.

    Attributes:
        directed: The measures that say who adapts to whom, with a row per speaker and partner.
        surrogates: The turn-level measures, with surrogate partners as their chance level.
        variants: Some measures per conversation at each neighbouring setting.
    """

    scores: Scores
    directed: Scores | None = None
    surrogates: "Results | None" = None
    variants: list[Scores] = field(default_factory=list)

    @classmethod
    def of(cls, tables: dict[str, pd.DataFrame], conversations: pd.Series) -> Self:
        """From the tables named in ``RESULT_TABLES``, each with a column ``family``."""
        measures = tables["measures"]
        scores = pivot_scores(measures, conversations)
        pairs = tables.get("followers", measures[:0]).rename(columns={"follows": "partner"})
        directed, surrogates = _pivot_like(scores, pairs, KEYS), None
        if second := _pivot_like(scores, _against_surrogates(measures), KEYS[:1]):
            surrogates = cls(second, _pivot_like(second, _against_surrogates(pairs), KEYS))
        variants = tables.get("variants", measures[:0].assign(setting=""))
        settings = (_pivot_like(scores, own, KEYS[:1]) for _, own in variants.groupby("setting"))
        return cls(scores, directed, surrogates, list(filter(None, settings)))


def _against_surrogates(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(baseline=rows.get("surrogate", np.nan)).dropna(subset="baseline")


def keys_of(rows: pd.DataFrame) -> pd.Series:
    """Each row's "measure:feature"."""
    return rows["measure"] + ":" + rows["feature"]


def disambiguate_features(measures: pd.DataFrame) -> pd.DataFrame:
    """Add the family to a feature's name where an earlier family has one of that name.

    A user's tier or column may be called like one of Entrain's own features.
    """
    first = (
        measures["family"].groupby([measures["measure"], measures["feature"]]).transform("first")
    )
    clash = first != measures["family"]
    if not clash.any():
        return measures
    renamed = measures["feature"] + " (" + measures["family"] + ")"
    return measures.assign(feature=measures["feature"].mask(clash, renamed))


def pivot_scores(measures: pd.DataFrame, conversations: pd.Series) -> Scores:
    """Spread the measures table over the given conversations."""
    measures = disambiguate_features(measures)
    keys = keys_of(measures)
    column, labels = pd.factorize(keys)
    index = pd.Index(conversations)
    row = index.get_indexer(measures["conversation"])
    value, baseline, n = _spread(measures, row, column, index, labels)

    firsts = np.unique(column, return_index=True)[1]
    names = measures[["family", "measure", "feature"]].take(firsts).set_axis(labels)
    lacking = (measures["value"] - measures["baseline"]).isna()
    reasons = pd.DataFrame({"key": keys, "note": measures["note"]})[lacking].value_counts()
    commonest = dict(reversed(reasons.index.tolist()))  # Of a key's notes, the last one stays.
    notes = [commonest.get(label, "") for label in labels]
    return Scores(names.assign(note=notes), value, baseline, n)


def _pivot_like(scores: Scores, rows: pd.DataFrame, keys: list[str]) -> Scores | None:
    """Spread another table of those measures. With one key, over the same conversations."""
    labels = keys_of(rows)
    is_renamed = labels.map(scores.names["family"]) != rows["family"]
    labels = labels.mask(is_renamed, labels + " (" + rows["family"] + ")")
    known = labels.isin(scores.names.index) & rows["conversation"].isin(scores.value.index)
    if not known.any():
        return None
    rows, labels = rows[known], labels[known]
    names = scores.names[scores.names.index.isin(labels.unique())]
    column = names.index.get_indexer(labels)
    own = pd.MultiIndex.from_frame(rows[keys]) if len(keys) > 1 else rows["conversation"]
    index = own.unique() if len(keys) > 1 else scores.value.index
    return Scores(names, *_spread(rows, index.get_indexer(own), column, index, names.index))


def _spread(
    rows: pd.DataFrame, row: np.ndarray, column: np.ndarray, index: pd.Index, labels: pd.Index
) -> list[pd.DataFrame]:
    """Row -1 is dropped: outdated results may be of conversations that the corpus has lost."""
    cells = np.full((3, len(index) + 1, len(labels)), np.nan)
    cells[:, row, column] = rows.reindex(columns=["value", "baseline", "n"]).to_numpy(float).T
    return [pd.DataFrame(each[:-1], index, labels) for each in cells]


def categories(column: pd.Series) -> pd.Series:
    """A column as an ordered category. "Yes" and "yes " are one level; blanks are missing."""
    text = _text(column)
    folded = text.str.casefold()
    numbers = pd.to_numeric(folded, errors="coerce")
    numeric = numbers.count() == folded.count()
    spelled = text.groupby(numbers if numeric else folded).min()
    level = (numbers if numeric else folded).map(spelled)
    return level.astype(pd.CategoricalDtype(spelled.tolist(), ordered=True))


def level_named(levels: pd.Series, typed: str) -> str:
    """The one of :func:`categories` that was typed, in any letter case or spelling of a number."""
    names = levels.cat.categories
    both = categories(pd.Series([*names, typed], dtype="str")).cat.codes.to_numpy()
    if both[-1] < 0 or both[-1] not in both[:-1]:
        raise InputError(
            f"The column {levels.name!r} has no value {typed!r}", f"Choose from {some(names, 20)}."
        )
    return str(names[np.argmax(both == both[-1])])


def condition_choices(corpus: Corpus) -> list[str]:
    """What could be a condition: columns of few levels that recur, then of pairs, then numbers."""
    few, of_pairs, numeric = [], [], []
    for table in (corpus.conversations, corpus.speakers):
        for name in (name for name in table if name not in _IDENTIFIERS):
            count = table[name].nunique()
            if 2 <= count <= limits.CONDITION_LEVELS and count < max(table[name].count(), 3):
                few.append(name)
                if name not in corpus.conversations and table[name].dtype.kind not in "fiu":
                    of_pairs += [f"partner_{name}", f"same_{name}", f"{name}_mix"]
            elif count > 2 and table[name].dtype.kind in "fiu":
                numeric.append(name)
    return list(dict.fromkeys(few + of_pairs + numeric))


@dataclass(frozen=True)
class Outcome:
    """An outcome with a row per conversation, or per speaker of each conversation.

    Attributes:
        rows: ``conversation``, ``team``, ``value``, and ``speaker`` if it is one per speaker.
        event: For a binary outcome, the level that ``value`` codes as 1; else empty.
        members: If teams share people, who is in each; ``rows`` then has the row of it that
            belongs to its team, as ``team_number``.
    """

    name: str
    rows: pd.DataFrame
    event: str
    members: "csr_array | None" = None

    @property
    def unit(self) -> str:
        return "speaker" if "speaker" in self.rows else "conversation"

    @cached_property
    def values(self) -> np.ndarray:
        return self.rows["value"].to_numpy(dtype=float)

    @cached_property
    def teams(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's team as a number, and the name of each number."""
        return pd.factorize(self.rows["team"].to_numpy())


def read_outcome(corpus: Corpus, name: str) -> Outcome:
    """A column of numbers, or of two levels: yes counts as 1, or else the later in sorted order."""
    table = _table_with(corpus, name)
    values, event = _outcome_values(table[name])
    keys = ["conversation"] if name in corpus.conversations else ["conversation", "speaker"]
    teams = corpus.conversations.set_index("conversation")["team"]
    rows = table[keys].assign(team=table["conversation"].map(teams), value=values)
    return Outcome(name, rows, event)


def outcome_choices(corpus: Corpus) -> list[str]:
    """The columns that could serve as an outcome, those of many values first."""
    binary = {}
    for name in covariate_choices(corpus):
        try:
            binary[name] = bool(_outcome_values(_table_with(corpus, name)[name])[1])
        except InputError:
            continue
    return sorted((name for name in binary if name != "role"), key=binary.__getitem__)


def covariate_choices(corpus: Corpus) -> list[str]:
    """The metadata columns that vary, other than names."""
    varying = [
        name
        for table in (corpus.conversations, corpus.speakers)
        for name in table
        if name not in _IDENTIFIERS and table[name].nunique() > 1
    ]
    return list(dict.fromkeys(varying))


def _table_with(corpus: Corpus, name: str) -> pd.DataFrame:
    for table in (corpus.conversations, corpus.speakers):
        if name in table:
            return table
    raise InputError(
        f"The metadata has no column {name!r} to use as outcome", "Add it, or choose another."
    )


def _text(column: pd.Series) -> pd.Series:
    text = column.astype("str").str.strip()
    if pd.api.types.is_float_dtype(column):
        text = text.str.removesuffix(".0")
    return text.mask(is_missing(text))


def _numbers(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The cells as numbers, and the text of those that are neither a number nor blank."""
    text = _text(column)
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    return numbers.where(np.isfinite), text[numbers.isna()].dropna()


def _outcome_values(column: pd.Series) -> tuple[pd.Series, str]:
    numbers, words = _numbers(column)
    if words.empty and numbers.nunique() != 2:
        return numbers, ""
    folded = _text(column).str.casefold()
    if not words.empty and folded.dropna().isin(_YES + _NO).all():
        return folded.isin(_YES).astype(float).where(folded.notna()), "yes"
    levels = categories(column)
    if len(levels.cat.categories) <= 2:
        event = levels.cat.categories[-1]
        return (levels == event).astype(float).where(levels.notna()), str(event)
    raise InputError(
        f"The outcome {column.name!r} holds {words.iloc[0]!r:.60}, which is not a number",
        "An outcome needs numbers, or just two values such as yes and no. Leave unknowns empty.",
    )


def coded(column: pd.Series) -> pd.DataFrame:
    """A covariate as numbers. A category gives indicators of its later levels."""
    numbers, words = _numbers(column)
    if column.dtype != "category":
        if words.empty:
            return numbers.to_frame(column.name)
        if numbers.nunique() > max(words.nunique(), 2):
            raise InputError(
                f"The covariate {column.name!r} holds {words.iloc[0]!r:.60} among numbers",
                "Correct that cell, or leave it empty.",
            )
    levels = categories(column)
    if len(levels.cat.categories) > limits.COVARIATE_LEVELS:
        raise InputError(
            f"The covariate {column.name!r} has {len(levels.cat.categories)} levels",
            f"Choose one with numbers, or with at most {limits.COVARIATE_LEVELS} levels.",
        )
    indicators = pd.get_dummies(levels, str(column.name), " = ", drop_first=True, dtype=float)
    return indicators.where(levels.notna(), axis="index")
