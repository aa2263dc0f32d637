"""A design applied to a corpus: its variables, its subset, and who met whom.

Results come at three grains, whose rows are identified by ``keys``: a table with the column
``conversation``, then ``speaker``, then ``partner`` (the one whom the speaker adapts to).
"""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from entrain_core import limits
from entrain_core.corpus.model import Corpus
from entrain_core.corpus.teams import hosts
from entrain_core.corpus.words import tokenize
from entrain_core.errors import InputError
from entrain_core.stats.options import Design
from entrain_core.stats.variables import KEYS, LENGTH, categories, coded, level_named
from entrain_core.wording import some

if TYPE_CHECKING:
    from scipy.sparse import csr_array

T = TypeVar("T", pd.Series, pd.DataFrame)
# A numeric condition with more values than this is only a trend.
_MOST_STEPS = 6
_MOST_ROLES = 6


@dataclass(frozen=True, eq=False)
class Condition:
    """A condition within the subset.

    Attributes:
        values: Categories, or numbers if it is only a trend; indexed by the keys of its grain.
        steps: Where each level lies on the trend; None if the levels have no order.
    """

    name: str
    values: pd.Series
    steps: pd.Series | None = None

    @property
    def levels(self) -> list[str]:
        return list(self.values.cat.categories) if self.values.dtype == "category" else []

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype != "category"

    @property
    def is_directed(self) -> bool:
        """Whether it differs between the speakers or pairs of one conversation."""
        return self.values.index.nlevels > 1

    def at(self, keys: pd.DataFrame) -> pd.Series:
        return _looked_up(self.values, keys)


@dataclass(frozen=True, eq=False)
class DesignData:
    """A design's variables in a corpus.

    Attributes:
        directed: The keys of the pairs that have results, if any are known.
    """

    corpus: Corpus
    design: Design
    directed: pd.DataFrame | None = None
    _variables: dict[str, pd.Series] = field(default_factory=dict)

    def variable(self, name: str) -> pd.Series:
        """A column as given, at the coarsest grain at which it is constant."""
        if name not in self._variables:
            values = self._read(name).rename(name)
            if values.index.nlevels > 1:
                by_conversation = values.groupby(level="conversation", sort=False)
                if by_conversation.nunique(dropna=False).max() <= 1:
                    values = by_conversation.first()
            self._variables[name] = values
        return self._variables[name]

    def _read(self, name: str) -> pd.Series:
        conversations, speakers = self.corpus.conversations, self.corpus.speakers
        if name in conversations:
            return conversations.set_index("conversation", drop=False)[name]
        if name in speakers:
            return speakers.set_index(KEYS[:2], drop=False)[name]
        if name == LENGTH:
            return np.log(self.corpus.utterances["conversation"].value_counts())
        if (source := pair_variables(self.corpus).get(name)) is None:
            raise InputError(f"The metadata has no column {name!r}", "Add it, or choose another.")
        pairs, column = self._pairs, speakers.set_index(KEYS[:2], drop=False)[source]
        column = column if name.startswith("partner_") else categories(column).astype("str")
        own = _looked_up(column, pairs)
        values = other = _looked_up(column, pairs.assign(speaker=pairs["partner"]))
        if name == f"same_{source}":
            values = (own == other).map({True: "yes", False: "no"})
        elif name == f"{source}_mix":
            values = own.where(own < other, other) + " + " + other.where(own < other, own)
        known = other.notna() & (own.notna() | (name == f"partner_{source}"))
        return values.where(known).set_axis(pd.MultiIndex.from_frame(pairs))

    @cached_property
    def _pairs(self) -> pd.DataFrame:
        """Those who speak one after the other, in both directions, and those with results."""
        turns = self.corpus.utterances[KEYS[:2]].dropna()
        pairs = turns.assign(partner=turns.groupby("conversation")["speaker"].shift()).dropna()
        pairs = pairs[pairs["speaker"] != pairs["partner"]].drop_duplicates()
        back = pairs.rename(columns={"speaker": "partner", "partner": "speaker"})
        return pd.concat([pairs, back, self.directed]).drop_duplicates(ignore_index=True)[KEYS]

    @cached_property
    def _subset(self) -> pd.DataFrame | None:
        """The keys of the subset, at the finest grain that it speaks of."""
        if not self.design.where:
            return None
        variables = list(map(self.variable, self.design.where))
        keys = _keys_of(max(variables, key=lambda each: each.index.nlevels))
        for values, wanted in zip(variables, self.design.where.values(), strict=True):
            levels = categories(values)
            keys = keys[_looked_up(levels, keys).isin([level_named(levels, w) for w in wanted])]
        if keys.empty:
            raise InputError(
                f"No conversation is in the subset {describe_subset(self.design)}",
                "Leave out one of its parts.",
            )
        return keys

    @property
    def selects_speakers(self) -> bool:
        """Whether the subset leaves out some of a conversation's speakers or pairs."""
        return self._subset is not None and "speaker" in self._subset

    def is_selected(self, keys: pd.DataFrame) -> np.ndarray:
        """Whether each row is in the subset, or holds a speaker or pair that is."""
        if self._subset is None:
            return np.ones(len(keys), dtype=bool)
        shared = [name for name in self._subset if name in keys]
        return pd.MultiIndex.from_frame(keys[shared]).isin(
            pd.MultiIndex.from_frame(self._subset[shared])
        )

    def _selected(self, name: str) -> pd.Series:
        values = self.variable(name)
        return values[self.is_selected(_keys_of(values))]

    @property
    def has_roles(self) -> bool:
        """Whether the subset has a few roles to compare within conversations."""
        roles = categories(self._selected("role"))
        return roles.index.nlevels > 1 and 2 <= len(roles.cat.categories) <= _MOST_ROLES

    @cached_property
    def conditions(self) -> list[Condition]:
        if len(self.design.conditions) > limits.CONDITIONS:
            raise InputError(
                f"The design has {len(self.design.conditions)} conditions",
                f"Choose at most {limits.CONDITIONS}, and hold the others constant as covariates.",
            )
        return list(map(self.condition, self.design.conditions))

    def condition(self, name: str) -> Condition:
        """Any variable as a condition, whether or not the design names it."""
        values = categories(self._selected(name))
        if order := self.design.order.get(name):
            every = categories(self.variable(name))
            named = list(dict.fromkeys(level_named(every, level) for level in order))
            values = every.reindex(values.index).cat.remove_unused_categories()
            if lacking := [level for level in values.cat.categories if level not in named]:
                raise InputError(
                    f"The order of {name!r} lacks {some(lacking)}", "List every level."
                )
            steps = pd.Series(range(len(named)), named, float)
            steps = steps[steps.index.isin(values.cat.categories)]
        else:
            steps = _steps(values.cat.categories)
        if steps is not None:
            values = values.cat.reorder_categories(steps.index)
        count = len(values.cat.categories)
        if count > 2 and pd.to_numeric(values.cat.categories, errors="coerce").notna().all():
            teams = pd.Series(self.teams(_keys_of(values))).groupby(values.array).nunique()
            if steps is not None and (count > _MOST_STEPS or teams.min() < 2):
                return Condition(name, values.map(steps).astype(float))
        if count > limits.CONDITION_LEVELS:
            raise InputError(
                f"The condition {name!r} has {count} levels",
                f"Choose one with numbers, or with at most {limits.CONDITION_LEVELS} levels.",
            )
        return Condition(name, values, steps if count > 2 else None)

    def numbers(self, values: pd.Series, keys: pd.DataFrame) -> pd.DataFrame:
        """A variable as numbers for each row. At a coarser grain, they are means in the subset."""
        columns = coded(values)
        shared = [name for name in values.index.names if name in keys]
        if len(shared) < values.index.nlevels:
            columns = columns[self.is_selected(_keys_of(values))]
            columns = columns.groupby(level=shared).mean(skipna=False)
        return _looked_up(columns, keys)

    def covariates(self, keys: pd.DataFrame, without: str = "") -> pd.DataFrame:
        """The covariates as numbers. A category gives indicators of its later levels."""
        names = [
            name
            for name in self.design.covariates
            if name not in (without, *self.design.conditions)
        ]
        return pd.concat(
            [keys[[]], *(self.numbers(self.variable(name), keys) for name in names)], axis="columns"
        )

    def words(self, keys: pd.DataFrame) -> pd.Series:
        """The words of each row's conversation or speaker; with no text, the utterances."""
        counts = _word_counts(self.corpus)
        return _looked_up(counts if "speaker" in keys else counts.groupby(level=0).sum(), keys)

    @cached_property
    def _teams(self) -> pd.Series:
        return self.corpus.conversations.set_index("conversation")["team"]

    @cached_property
    def team_names(self) -> pd.Index:
        return pd.Index(self._teams.unique())

    @cached_property
    def team_kind(self) -> str:
        """What a team is called: a dyad, if none has more than two speakers."""
        speakers = self.corpus.speakers
        sizes = speakers.groupby(self.teams(speakers))[["speaker", "person"]].nunique()
        return "dyad" if sizes.min(axis="columns").max() == 2 else "team"

    def teams(self, keys: pd.DataFrame) -> np.ndarray:
        """Each row's position in ``team_names``."""
        return self.team_names.get_indexer(keys["conversation"].map(self._teams))

    @cached_property
    def hosts(self) -> list[str]:
        return hosts(self._teams, self.corpus.speakers)

    def host_columns(self, keys: pd.DataFrame) -> pd.DataFrame:
        """Whether each host takes part. The columns that are constant are left out."""
        speakers = self.corpus.speakers
        columns = {
            f"talks with {host}": keys["conversation"].isin(
                speakers["conversation"][speakers["person"] == host]
            )
            for host in self.hosts
        }
        varying = {name: column for name, column in columns.items() if column.nunique() > 1}
        return pd.DataFrame(varying, keys.index, dtype=float)

    @cached_property
    def conditions_of_hosts(self) -> list[str]:
        """The conditions in which each host has one level, and which so compare the hosts."""
        speakers = self.corpus.speakers
        seats = speakers[speakers["person"].isin(self.hosts)]
        levels = (
            (each.name, each.at(seats).groupby(seats["person"]))
            for each in self.conditions
            if not each.is_directed
        )
        return [
            name for name, own in levels if own.nunique().max() == 1 and own.first().nunique() > 1
        ]

    @cached_property
    def members(self) -> "csr_array | None":
        """1 for each team and each of its people who is in another team too; None if nobody is.

        A team with no such person has a column of its own. Hosts don't count.
        """
        from scipy.sparse import csr_array

        speakers = self.corpus.speakers
        speakers = speakers[self.is_selected(speakers[KEYS[:1]])]
        memberships = speakers[["person"]].assign(team=self.teams(speakers)).drop_duplicates()
        memberships = memberships[
            memberships["person"].duplicated(keep=False) & ~memberships["person"].isin(self.hosts)
        ]
        if memberships.empty:
            return None
        person, people = pd.factorize(memberships["person"])
        alone = np.setdiff1d(np.arange(len(self.team_names)), memberships["team"])
        rows, columns = (
            np.r_[memberships["team"], alone],
            np.r_[person, len(people) + np.arange(len(alone))],
        )
        return csr_array((np.ones(len(rows)), (rows, columns)))


def describe_subset(design: Design) -> str:
    """Such as "role = buyer and game = 1 or 2"; empty if there is no subset."""
    return " and ".join(f"{name} = {' or '.join(each)}" for name, each in design.where.items())


def pair_variables(corpus: Corpus) -> dict[str, str]:
    """The variables of pairs, each with the speakers' column that it is made from."""
    return {
        pattern.format(name): name
        for name in corpus.speakers
        if name not in KEYS
        for pattern in ("partner_{}", "same_{}", "{}_mix")
    }


def variable_names(corpus: Corpus) -> list[str]:
    """Every name that a design can use, other than ``LENGTH``."""
    given = [name for name in (*corpus.conversations, *corpus.speakers) if name not in KEYS[:2]]
    return list(dict.fromkeys([*given, *pair_variables(corpus)]))


def conversation_levels(corpus: Corpus, design: Design) -> list[pd.Series]:
    """The conditions that are categories of the conversations' own table, in the whole corpus."""
    found = []
    for name in (name for name in design.conditions if name in corpus.conversations):
        order = {name: design.order[name]} if name in design.order else {}
        try:
            condition = DesignData(corpus, Design(order=order)).condition(name)
        except InputError:
            continue
        found += [condition.values] if condition.levels else []
    return found


def matched_levels(corpus: Corpus, conditions: tuple[str, ...]) -> pd.Series | None:
    """Each conversation's combination of levels, on which surrogate partners are matched."""
    first, *others = conversation_levels(corpus, Design(conditions=conditions)) or [None]
    if first is None or not others:
        return first
    return categories(first.astype("str").str.cat([each.astype("str") for each in others], ", "))


def _steps(levels: pd.Index) -> pd.Series | None:
    """The order of numbers, of consecutive letters, or of one word with numbers, as in "day 2"."""
    folded = pd.Series(levels, levels, "str").str.casefold()
    if len(levels) < 3:
        return None
    if (numbers := pd.to_numeric(folded, errors="coerce").astype(float)).abs().lt(np.inf).all():
        return numbers
    if folded.str.fullmatch("[a-z]").all() and (np.diff(places := folded.map(ord)) == 1).all():
        return places.astype(float)
    parts = folded.str.extract(r"^(\D+)([0-9]+)$")
    if parts[0].notna().all() and parts[0].nunique() == 1 and parts[1].astype(float).is_unique:
        return parts[1].astype(float).sort_values()
    return None


@lru_cache(4)
def _word_counts(corpus: Corpus) -> pd.Series:
    utterances = corpus.utterances
    lengths = tokenize(utterances["spoken"]).lengths
    amounts = pd.Series(lengths if lengths.any() else 1, utterances.index, float)
    return amounts.groupby([utterances[name] for name in KEYS[:2]], dropna=False).sum()


def _keys_of(values: pd.Series) -> pd.DataFrame:
    return values.index.to_frame(index=False)


def _looked_up(values: T, keys: pd.DataFrame) -> T:
    names = list(values.index.names)
    index = pd.MultiIndex.from_frame(keys[names]) if len(names) > 1 else pd.Index(keys[names[0]])
    return values.reindex(index).set_axis(keys.index)
