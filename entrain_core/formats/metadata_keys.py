"""Which columns of a metadata table name the conversation, the team, the speaker or the person."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from itertools import compress, permutations
from pathlib import PurePosixPath

import pandas as pd

from entrain_core.formats.column_names import GROUPS, NAMES, columns_named, names_an_id, plain_name
from entrain_core.formats.files import USABLE_SUFFIXES
from entrain_core.formats.import_report import Guess, ImportReport
from entrain_core.formats.names import name_key

# The role of a key that stands for several conversations, such as a team.
GROUP = "\tgroup"
_SAMPLE_ROWS = 2000
_MAX_KEY_COLUMNS = 4
_KEY_ROLES = ("conversation", "team", "speaker", "person")
_ID_NAMES = {*NAMES["team"], *NAMES["conversation"], *GROUPS, "id"}


@dataclass
class Key:
    """Columns, and for each row the name in the corpus that they give, or NaN.

    For a key that stands for several conversations, ``groups`` has each conversation's name.
    """

    columns: tuple[str, ...]
    members: pd.Series
    groups: pd.Series | None = None


def _is_id(column: str) -> bool:
    return plain_name(column) in _ID_NAMES


def _numbers_rows(column: pd.Series) -> bool:
    """Whether a column counts upward, as a survey's "ID" does, and is not named as a key."""
    name = str(column.name)
    if plain_name(name) in GROUPS or any(columns_named(role, [name]) for role in _KEY_ROLES):
        return False
    numbers = pd.to_numeric(column, errors="coerce")
    return numbers.count() > 1 and numbers.is_unique and numbers.dropna().is_monotonic_increasing


def _without_suffix(name: str) -> Hashable:
    """The key that "s2" has, for "s2.wav" and "s2.0". In "s2.pre", the ending is of the name."""
    stem, dot, ending = name.rpartition(".")
    is_suffix = f".{ending.lower()}" in USABLE_SUFFIXES or set(ending) == {"0"}
    return name_key(stem if dot and is_suffix else name)


def _numbers(name: str) -> tuple[str, ...]:
    return tuple(part for part in name_key(name.removesuffix(".0")) if part.isdigit())


def _without_prefixes(name: str) -> Hashable:
    """The key that "1 2" has, for "P01 run2"."""
    return name_key(re.sub(r"[^\W\d_]+[_-]?(?=\d)", " ", name))


class _NameIndex:
    """Looks up a name or an alias: exactly, or else loosely if only one name fits.

    ``renamed`` has the new name of each that the user changed.
    """

    def __init__(
        self, aliases: dict[str, list[str]], renamed: dict[str, str] | None = None
    ) -> None:
        self._aliases = aliases
        self._renamed = {name_key(old): new for old, new in (renamed or {}).items()}
        self._indexes: dict[Callable[[str], Hashable], dict[Hashable, set[str]]] = {}

    def find(self, value: str) -> str | None:
        if self._renamed:
            value = self._renamed.get(name_key(value), value)
        if value in self._aliases:
            return value
        keys: list[Callable[[str], Hashable]] = [name_key, _without_suffix]
        if re.fullmatch(r"\d+(?: (?:\d+|[^\W\d_]+))+", value):  # From several columns.
            keys.append(_without_prefixes)
        if re.fullmatch(r"\d+(?: \d+)*", value.removesuffix(".0")):
            keys.append(_numbers)
        for key in keys:
            if key(value) and len(fits := self._index(key).get(key(value), ())) == 1:
                return min(fits)
        return None

    def find_all(self, cells: pd.Series) -> pd.Series:
        values = cells.str.strip()
        return values.map({v: self.find(v) for v in values.dropna().unique()}).astype("str")

    def _index(self, key: Callable[[str], Hashable]) -> dict[Hashable, set[str]]:
        if key not in self._indexes:
            self._indexes[key] = defaultdict(set)
            for name, aliases in self._aliases.items():
                is_by_number = key in (_numbers, _without_prefixes)
                for alias in [name] if is_by_number else [name, *aliases]:
                    self._indexes[key][key(alias)].add(name)
            numbers = {name: _numbers(name) for name in self._aliases} if key is _numbers else {}
            if len(set(map(len, numbers.values()))) == 1:
                # A number that all names share, such as the study's, may be left out.
                varies = [len(set(each)) > 1 for each in zip(*numbers.values(), strict=True)]
                for name, own in numbers.items():
                    self._indexes[key][tuple(compress(own, varies))].add(name)
        return self._indexes[key]


class KeyFinder:
    """Finds a table's keys. The roles in ``given`` are final, and the others are guessed."""

    def __init__(
        self,
        cells: pd.DataFrame,
        given: dict[str, str],
        conversations: pd.DataFrame,
        speakers: pd.DataFrame,
        file: str,
        report: ImportReport,
    ) -> None:
        self.cells, self.given, self.file, self.report = cells, given, file, report
        self.conversations, self.speakers = conversations, speakers
        self.free = cells.drop(columns=list(given))
        self.team = next(iter(self._given("team") or columns_named("team", list(self.free))), None)

    def find(self) -> dict[str, Key]:
        """The keys by role: "conversation" or ``GROUP``, and "speaker" or "person"."""
        keys = self._keys()
        for role, key in keys.items():
            column, *more = key.columns
            if more or column in self.given or not _numbers_rows(self.cells[column]):
                continue
            if list(keys) == ["conversation"]:
                for other, each in self._speaker_key(self.free[[column]]).items():
                    if each.members.count() > key.members.count():
                        keys, role, key = {other: each}, other, each
            if rival := self._rival(role, key):
                question = f"Either {column!r} numbers the rows, or it is the key and not {rival!r}"
                choices = ("team" if role == GROUP else role, "other")
                self.report.add(
                    Guess("columns", column, "other", choices, [self.file], "", question)
                )
                return self._without(column, self.report)._keys()
        return keys

    def _rival(self, role: str, key: Key) -> str | None:
        """Another column that would join about as many names, and otherwise than the key does."""
        scratch = ImportReport(self.report.reading, self.report.files)
        for other, each in self._without(key.columns[0], scratch)._keys().items():
            agrees = other == role and (each.members == key.members)[each.members.notna()].all()
            if not agrees and each.members.nunique() >= 0.8 * key.members.nunique():
                return each.columns[0]
        return None

    def _without(self, column: str, report: ImportReport) -> "KeyFinder":
        about = self.conversations, self.speakers, self.file
        return KeyFinder(self.cells, self.given | {column: "other"}, *about, report)

    def _keys(self) -> dict[str, Key]:
        keys = self._conversation_key()
        rest = self.free.drop(
            columns=[c for k in keys.values() for c in k.columns], errors="ignore"
        )
        if (
            self._given("speaker")
            or any(plain_name(name).startswith(("speaker", "spk")) for name in rest)
            or not keys
            or any(key.members.dropna().duplicated().any() for key in keys.values())
        ):
            keys |= self._speaker_key(rest)
        if list(keys) == ["speaker"]:  # One field may name the conversation too, as "1.Pink" does.
            (column,) = keys["speaker"].columns
            pairs = self.speakers[["conversation", "speaker"]].to_numpy().tolist()
            owners = {
                name_key(f"{conversation} {name}"): conversation
                for conversation, speaker in pairs
                for name in self._spellings(speaker)
            }
            found = self.cells[column].map(lambda cell: owners.get(name_key(cell)), "ignore")
            if found.count() == keys["speaker"].members.count():
                keys["conversation"] = Key((column,), found.astype("str"))
        return {role: key for role, key in keys.items() if key.members.count()}

    def _given(self, role: str) -> list[str]:
        return [name for name, given in self.given.items() if given == role]

    def _conversation_key(self) -> dict[str, Key]:
        given = self._given("conversation")
        usable = [*(given or self.free), *filter(None, [self.team])]
        shared = self._shared_columns(list(dict.fromkeys(usable)))
        is_whole = bool(shared) and not self.conversations.duplicated(list(shared.values())).any()
        if len(shared) > is_whole and set(given) <= set(shared) and (given or is_whole):
            return self._by_shared_columns(shared)

        names = self._conversation_names()
        if given:
            orders = [*permutations(given[:_MAX_KEY_COLUMNS])]
            if self.team:
                orders += [*((self.team, *o) for o in orders), *((*o, self.team) for o in orders)]
            key = self._best_order(orders, names)
        else:
            key = self._guess_pair(names) or self._guess(self.free, "conversation", names)
            if not key and self.team in self.given:
                key = Key((str(self.team),), names.find_all(self.cells[self.team]))
        if given or (key and len(key.columns) > 1):
            return {"conversation": key} if key else {}
        if by_team := self._team_key(key):
            return {GROUP: by_team}
        if shared and (not key or (key.columns[0] in shared and not is_whole)):
            return self._by_shared_columns(shared)
        return {"conversation": key} if key else {}

    def _conversation_names(self) -> _NameIndex:
        aliases: dict[str, list[str]] = {n: [] for n in self.conversations["conversation"].tolist()}
        for name, entry in self.report.files.items():
            if len(entry.conversations) == 1 and entry.conversations[0] in aliases:
                aliases[entry.conversations[0]].append(PurePosixPath(name).stem)
        return _NameIndex(aliases)

    def _shared_columns(self, columns: list[str]) -> dict[str, str]:
        """The columns of ids that the conversations have too, each with its name there."""
        own = {plain_name(name): name for name in self.conversations.columns.drop("conversation")}
        pairs = {n: own.get("team" if n == self.team else plain_name(n), "") for n in columns}
        titles = self.conversations["conversation"].head(200).map(name_key)

        def is_in_names(name: str) -> bool:
            parts = zip(_as_keys(self.conversations[name].head(200)), titles, strict=True)
            return all(isinstance(key, str) and set(key.split()) <= set(t) for key, t in parts)

        found = {mine: theirs for mine, theirs in pairs.items() if theirs}
        naming = {mine: theirs for mine, theirs in found.items() if is_in_names(theirs)}
        return naming or {n: t for n, t in found.items() if names_an_id(n) or n in self.given}

    def _by_shared_columns(self, shared: dict[str, str]) -> dict[str, Key]:
        def joined(table: pd.DataFrame) -> pd.Series:
            first, *others = (_as_keys(column) for _, column in table.items())
            return first.str.cat(others, "/") if others else first

        groups = joined(self.conversations[list(shared.values())])
        members = joined(self.cells[list(shared)])
        names = self.conversations["conversation"]
        if groups.is_unique:
            found = members.map(pd.Series(names.array, groups.array)[groups.notna().to_numpy()])
            return {"conversation": Key(tuple(shared), found.astype("str"))}
        members = members.where(members.isin(groups.dropna()))
        return {GROUP: Key(tuple(shared), members, groups.set_axis(names).rename(None))}

    def _team_key(self, rival: Key | None) -> Key | None:
        """The column that names the corpus's teams, unless another names its conversations."""
        if "team" not in self.conversations:
            return None
        teams = self.conversations.set_index("conversation")["team"]
        is_of_groups = bool(rival and plain_name(rival.columns[0]) in GROUPS)
        if teams.dropna().isin(teams.index).all():
            return None
        if rival and not is_of_groups and rival.columns != (self.team,):
            return None
        names = _NameIndex({team: [] for team in teams.dropna()})
        if self.team in self.given:
            key: Key | None = Key((str(self.team),), names.find_all(self.cells[self.team]))
        else:
            key = self._guess(self.free, "team", names)
        fewest = rival.members.count() if rival and is_of_groups else 1
        return replace(key, groups=teams) if key and key.members.count() >= fewest else None

    def _spellings(self, speaker: str) -> list[str]:
        """A speaker's names in the files, before the user renamed any, and its name now."""
        renamed = self.report.reading.speakers
        return [*(old for old, new in renamed.items() if new == speaker), speaker]

    def _speaker_key(self, cells: pd.DataFrame) -> dict[str, Key]:
        aliases: dict[str, list[str]] = defaultdict(list)
        for conversation, speaker in self.speakers[["conversation", "speaker"]].to_numpy().tolist():
            aliases[speaker] += [f"{conversation} {name}" for name in self._spellings(speaker)]
        names = _NameIndex(aliases, self.report.reading.speakers)
        people = self.speakers.get("person", pd.Series(dtype="str")).dropna()
        indexes = {"speaker": names, "person": _NameIndex({person: [] for person in people})}
        for column in [*self._given("speaker"), *self._given("person")]:
            found = {role: index.find_all(self.cells[column]) for role, index in indexes.items()}
            role = max(found, key=lambda role: found[role].count())
            if found[role].count():
                return {role: Key((column,), found[role])}
        for role, index in () if self._given("speaker") else indexes.items():
            if key := self._guess(cells, role, index):
                return {role: key}
        return {}

    def _guess_pair(self, names: _NameIndex) -> Key | None:
        """Two columns, such as dyad and session, if they name more than any column of ids does."""
        cells, free = self.cells, self.free
        ids = [name for name in cells if name == self.team or (name in free and _is_id(name))]
        alone = max((names.find_all(cells[name]).nunique() for name in ids), default=0)
        if alone >= min(len(cells), len(self.conversations)):
            return None
        seconds = [name for name in free.columns[:6] if free[name].nunique() <= len(free) / 2]
        pairs: list[tuple[str, ...]] = [
            order
            for first in ids[:3]
            for second in seconds
            if first != second and cells[first].duplicated().any()
            for order in ((first, second), (second, first))
            if names.find_all(_joined(cells, order)).nunique() > alone
        ]
        return self._best_order(list(dict.fromkeys(pairs)), names) if pairs else None

    def _best_order(self, orders: list[tuple[str, ...]], names: _NameIndex) -> Key | None:
        """The order of the key's columns in which the most rows match."""
        keys = [Key(order, names.find_all(_joined(self.cells, order))) for order in orders]
        best, *others = sorted(keys, key=lambda key: -key.members.nunique())
        if not best.members.count():
            return None
        rival = others[0] if others else best
        if rival.members.nunique() < best.members.nunique() or rival.members.equals(best.members):
            return best
        by_order = {" + ".join(key.columns): key for key in (best, rival)}
        first, second = by_order
        example = best.members.dropna().iloc[0]
        question = f"A conversation's name such as {example!r} could be {first} or {second}"
        subject = f"order of the key in {self.file}"
        choices, files = list(by_order), [self.file]
        order = self.report.choose("metadata", subject, first, choices, files, question=question)
        return by_order[order]

    def _guess(self, cells: pd.DataFrame, role: str, names: _NameIndex) -> Key | None:
        """The column that matches the most names. If that is ambiguous, the user is asked."""
        sample = cells.head(_SAMPLE_ROWS)
        usual = columns_named(role, list(cells))
        if role in ("speaker", "person"):
            usual += [name for name in cells if plain_name(name) in ("id", "pid")]
        else:
            usual += [name for name in cells if _is_id(name)]
        found = {name: names.find_all(sample[name]) for name in usual}
        if not any(each.count() == each.nunique() == len(sample) for each in found.values()):
            found = {name: names.find_all(sample[name]) for name in cells}
        counts = {name: members.nunique() for name, members in found.items()}

        def is_key(name: str) -> bool:
            """An unusual numeric column must match well, or ratings would pass for numbered ids."""
            if name in usual or not _is_numbers(sample[name]):
                return counts[name] > 0
            return counts[name] >= 0.8 * sample[name].count() > 0

        ranked = sorted(filter(is_key, found), key=lambda name: (name not in usual, -counts[name]))
        if not ranked:
            return None
        best = ranked[0]
        rivals = [
            n for n in ranked[1:2] if counts[n] == counts[best] and not found[n].equals(found[best])
        ]
        question = ""
        if rivals and (best not in usual or (rivals[0] in usual and plain_name(best) != role)):
            question = f"Either {best!r} or {rivals[0]!r} could name the {role}"
        elif best not in usual and _is_numbers(sample[best]):
            question = f"The numbers in {best!r} could name the {role}, or be a measurement"
        for name in [best, *rivals] if question else ():
            value = role if name == best else "other"
            self.report.add(
                Guess("columns", name, value, (role, "other"), [self.file], "", question)
            )
        return Key((best,), names.find_all(cells[best]))


def _as_keys(column: pd.Series) -> pd.Series:
    """Each value in the form in which 1, 1.0 and "01" are the same."""
    text = column.astype("str").str.strip().str.removesuffix(".0")
    return text.map({v: " ".join(name_key(v)) for v in text.dropna().unique()}).astype("str")


def _joined(cells: pd.DataFrame, columns: tuple[str, ...]) -> pd.Series:
    first, *others = (cells[name].str.strip() for name in columns)
    return first.str.cat(others, " ") if others else first


def _is_numbers(cells: pd.Series) -> bool:
    return bool(cells.dropna().str.fullmatch(r"\s*[\d.,]+\s*").all())
