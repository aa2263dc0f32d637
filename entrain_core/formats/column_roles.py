"""The role of each column of a table: as the user gave it, or by its name, or by its content."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import pandas as pd

from entrain_core.formats.column_names import (
    AMBIGUOUS_NAMES,
    DATE_NAMES,
    GROUPS,
    NAMES,
    RECORD_NUMBER,
    SAMPLE_ROWS,
    TIME_ROLES,
    columns_named,
    layout_roles,
    names_an_id,
    plain_name,
)
from entrain_core.formats.import_report import SHARED_ROLES, Guess, ImportReport
from entrain_core.formats.rows import DATED_SECONDS
from entrain_core.formats.times import parse_times
from entrain_core.formats.values import is_blank, word_counts

ROLES = (*NAMES, "other", "ignored")
METADATA_ROLES = ("conversation", "speaker", "team", "person", "role", "other", "ignored")

# A column with more words than this to a cell holds phrases.
_PHRASE_WORDS = 1.5
# Only the first columns are tried as names of conversations.
_KEY_COLUMNS = 100
_BREAK_SECONDS = 300


def final_roles(given: dict[str, str], allowed: tuple[str, ...]) -> dict[str, str]:
    """The given roles that a table allows. A role for one column only goes to the last."""
    last = {role: name for name, role in given.items()}
    return {
        name: role if role in SHARED_ROLES or last[role] == name else "other"
        for name, role in given.items()
        if role in allowed
    }


class ColumnRoles:
    """A role for each column. ``given`` roles are final, and the first rows suggest the others.

    ``origin`` numbers each row's file or sheet. ``questions`` has the doubtful columns.
    """

    def __init__(self, cells: pd.DataFrame, given: dict[str, str], origin: pd.Series) -> None:
        self.sample = cells.head(SAMPLE_ROWS)
        self.given = final_roles(given, ROLES)
        taken = set(self.given.values()) - {"other", "ignored"}
        known = {n: role for n, role in layout_roles(list(cells)).items() if role not in taken}
        self._fixed = known | self.given
        self.roles = dict.fromkeys(cells, "other") | self._fixed
        self.questions: dict[str, str] = {}
        self._filled = {name: self.sample[name].dropna() for name in cells}
        self._words: dict[str, float] = {}
        self._by_name()
        text = self.text_column or ""
        self.text_is_named = text in self._fixed or plain_name(text) not in ("", *AMBIGUOUS_NAMES)
        if not text or (text not in self._fixed and self._is_time(text)):
            self._text_by_content()
        if not (self["start"] or known):
            self._times_by_content()
        if not self["speaker"]:
            self._speaker_by_content()
        if self["speaker"]:
            self._conversation_by_content(origin)

    def __getitem__(self, role: str) -> str | None:
        return next((name for name, given in self.roles.items() if given == role), None)

    @property
    def text_column(self) -> str | None:
        return self["word"] or self["text"]

    def speakers_recur(self) -> bool:
        """Whether a speaker has several rows, as in a transcript and unlike in metadata."""
        keys = [name for role in ("team", "conversation", "speaker") if (name := self[role])]
        return bool(self["speaker"] and self.sample.duplicated(keys).any())

    def is_transcript(self) -> bool:
        if self.text_column in self.given:
            return True
        is_timed = bool(self["start"] and (self["end"] or self["duration"]))
        if not self.text_column:
            return is_timed and self.speakers_recur()
        if self.speakers_recur() or self.text_column.startswith("column "):
            return True
        has_phrases = self._mean_words(self.text_column) > _PHRASE_WORDS
        return self.text_is_named and bool(is_timed or has_phrases or self["speaker"])

    def record(self, files: list[str], report: ImportReport) -> None:
        """Record a transcript's roles, with the questions about them."""
        for name, role in self.roles.items():
            question = self.questions.get(name, "")
            choices = (role, "other") if question and role != "other" else ROLES
            report.add(Guess("columns", name, role, choices, list(files), question=question))
        if unread := self._unread_text():
            question = (
                f"Where {self['text']!r} is empty, {unread!r} holds words, which are not read. "
                "Put all text in one column, or confirm that these are no speech"
            )
            report.doubt(f"words in {unread}", question, files)
        for name in () if self["start"] else columns_named("start", self._unassigned()):
            if plain_name(name).startswith(("time", "date")) and self._filled[name].nunique() > 1:
                question = (
                    f"{name!r} was not read as times ({self._filled[name].iloc[0]!r:.40}). Write "
                    "them as 1:02.5 or as 2024-03-05 14:02:10, or confirm that they are not needed"
                )
                report.doubt(f"no times from {name}", question, files)

    def _unread_text(self) -> str | None:
        """A column of phrases that fills most of the text's many gaps, as one per speaker does."""
        if not (text := self["text"]) or (is_gap := self.sample[text].isna()).mean() < 0.2:
            return None
        for name in self._unassigned():
            is_filled = self.sample[name].notna()
            fills_gaps = is_filled[is_gap].mean() > 0.5 > is_filled[~is_gap].mean()
            if fills_gaps and self._mean_words(name) > _PHRASE_WORDS:
                return name
        return None

    def _unassigned(self) -> list[str]:
        return [n for n, role in self.roles.items() if role == "other" and n not in self._fixed]

    def _assign(self, role: str, candidates: list[str], *, ambiguous: bool = False) -> None:
        if not candidates or self[role]:
            return
        chosen = candidates[0]
        self.roles[chosen] = role
        duplicates = [name for name in self.roles if name == f"{chosen} (2)"]
        rivals = [
            name
            for name in (candidates[1:4] if ambiguous else duplicates)
            if not self.sample[name].equals(self.sample[chosen])
        ]
        if rivals:
            question = f"Either {' or '.join(map(repr, [chosen, *rivals]))} could be the {role}"
            self.questions |= dict.fromkeys([chosen, *rivals], question)

    def _is_time(self, name: str) -> bool:
        return len(self._filled[name]) > 0 and self._mean_words(name) == 0

    def _mean_words(self, name: str) -> float:
        """Mean words per cell; 0 for numbers and times."""
        if name not in self._words:
            cells = self._filled[name].head(300).str.strip()
            given = cells[~is_blank(cells)].head(50)
            is_time = len(given) and parse_times(given, ImportReport())[0].notna().mean() > 0.6
            is_text = len(cells) and not is_time
            self._words[name] = word_counts(cells).mean() if is_text else 0
        return self._words[name]

    def _by_name(self) -> None:
        def candidates(role: str) -> list[tuple[str, bool]]:
            return [
                (name, plain_name(name) not in AMBIGUOUS_NAMES)
                for name in columns_named(role, self._unassigned())
            ]

        words = self._mean_words
        texts = [name for name, sure in candidates("text") if sure or words(name) > _PHRASE_WORDS]
        self._assign("text", sorted(texts, key=self._is_time))
        if self["text"] not in self.given:
            tokens = [name for name, _ in candidates("word") if 0 < words(name) < _PHRASE_WORDS]
            self._assign("word", tokens)
        for role in TIME_ROLES:
            self._assign(
                role, [name for name, sure in candidates(role) if sure or self._is_time(name)]
            )
        end = self["end"]
        if end and end not in self._fixed and not self["start"]:  # A lone "offset" is the start.
            self.roles[end] = "start" if plain_name(end) == "offset" else "other"
        for role in ("speaker", "conversation", "team", "dialogue_act", "role", "person"):
            self._assign(role, columns_named(role, self._unassigned()))
        if columns_named("id", self._unassigned()):
            self._assign("reply_to", columns_named("reply_to", self._unassigned()))
        if self["reply_to"]:
            self._assign("id", columns_named("id", self._unassigned()))
        if not (self["conversation"] or self["team"]):
            self._assign(
                "conversation", [name for name in self._unassigned() if plain_name(name) in GROUPS]
            )
        if {"spoken", "text"} <= set(self.roles):
            self.roles["spoken"] = "ignored"

    def _text_by_content(self) -> None:
        words, filled = self._mean_words, self._filled
        wordy = [name for name in self._unassigned() if words(name) > _PHRASE_WORDS]
        varied = [name for name in wordy if filled[name].nunique() > len(filled[name]) / 4]
        varied.sort(key=words, reverse=True)
        if not varied and all(name.startswith("column ") for name in self.roles):
            varied = [name for name in self._unassigned() if words(name)][-1:]
        if varied:
            if numbers := self["text"]:
                self.roles[numbers] = "other"
            is_close = len(varied) > 1 and words(varied[1]) > words(varied[0]) / 1.5
            self._assign("text", varied[:2], ambiguous=is_close)

    def _times_by_content(self) -> None:
        """Find two increasing columns with the second at or after the first, or one of clocks."""
        rising: dict[str, pd.Series] = {}
        clocks: list[str] = []
        for name in filter(self._is_time, self._unassigned()):
            values, form = parse_times(self.sample[name], ImportReport())
            if any(values.round(3).equals(other.round(3)) for other in rising.values()):
                continue  # ELAN writes each time in two forms.
            if (values.diff() > 0).sum() >= max(0.6 * (len(values) - 1), 1):
                rising[name] = values
                if form != "number":
                    clocks.append(name)
        counters = [name for name, values in rising.items() if (values.diff() == 1).mean() > 0.7]
        for first, second in pairwise(name for name in rising if name not in counters):
            if (rising[second] >= rising[first]).mean() > 0.9 and not self["start"]:
                self._assign("start", [first])
                self._assign("end", [second])
        self._assign("start", clocks)

    def _speaker_by_content(self) -> None:
        """Find a column of a few short values that alternate."""
        size = len(self.sample)
        full = [name for name in self._unassigned() if len(self._filled[name]) > 0.7 * size]
        short = [name for name in full if self._mean_words(name) < 4]
        changes = {n: (self._filled[n] != self._filled[n].shift()).sum() for n in short}
        most = {name: min(changes[name] - 1, max(size / 3, 6)) for name in short}
        taking_turns = [name for name in short if 1 < self._filled[name].nunique() <= most[name]]
        nameless = [name for name in short if name.startswith("column ") and self._mean_words(name)]
        taking_turns.sort(key=changes.__getitem__, reverse=True)
        taking_turns = [n for n in taking_turns if 4 * changes[n] > changes[taking_turns[0]]]
        if (text := self.text_column or "").startswith("column "):  # Labels follow the text.
            before = list(self.roles)[: list(self.roles).index(text)]
            levels = {name: self._filled[name].nunique() for name in taking_turns}
            fewest = [n for n in before if levels.get(n) == min(levels.values(), default=0)]
            taking_turns = fewest or taking_turns
        self._assign("speaker", taking_turns or nameless[-1:], ambiguous=True)

    def _conversation_by_content(self, origin: pd.Series) -> None:
        """Find the further columns that part conversations. Only a clock that restarts is proof."""
        sample, start = self.sample, self["start"]
        is_one_file, is_named = origin.iloc[-1] == 0, bool(self["conversation"])
        is_final = self["conversation"] in self._fixed
        known = [sample[n] for n, role in self.roles.items() if role in ("conversation", "team")]
        whole = _groups(origin.head(len(sample)), *(column.ffill() for column in known))
        times = parse_times(sample[start], ImportReport())[0] if start else None
        is_dated = times is not None and times.min() > DATED_SECONDS
        names = self._unassigned()[:_KEY_COLUMNS]
        for name in sorted(names, key=lambda name: not names_an_id(name)):
            column = sample[name]
            # Merged cells hold a short name in the first of their rows.
            is_merged = 0 < column.count() <= len(column) / 3 and self._mean_words(name) < 3
            column = column.ffill() if is_merged else column
            if column.hasnans or column.nunique() > len(sample) / 2:
                continue
            if is_named and plain_name(name) in DATE_NAMES and not self["end"]:
                continue  # A typed conversation may span days, and its clock restarts daily.
            part = _groups(whole, column.str.strip().str.lower())
            cut = part.groupby(whole).transform("nunique") > 1
            speakers = sample[self["speaker"]][cut]
            split = _Split(whole[cut], part[cut], speakers, None if times is None else times[cut])
            if not (cut.any() and split.gives_dialogues()):
                continue
            is_grouping = plain_name(name) in (*GROUPS, "channel")
            is_suspect = split.parts_speakers(is_id=is_grouping or names_an_id(name))
            is_suspect |= name == RECORD_NUMBER
            if not is_final:
                is_suspect |= not split.in_blocks and (is_grouping or split.restores_turns())
            if is_one_file and not is_named:
                has_breaks = split.has_breaks() or (is_dated and not known)
                is_suspect |= has_breaks and (split.in_blocks or (names_an_id(name) and not known))
            if not (split.restarts() or is_suspect):
                continue
            self.roles[name], whole = "conversation", part
            is_sure = split.restarts() or (name.startswith("column ") and not is_merged)
            if is_final or not (is_sure and is_one_file):
                question = f"{name!r} could tell conversations apart, alone or with another column"
                self.questions[name] = question


@dataclass
class _Split:
    """What a further column does to the conversations that it cuts: each row's before and after."""

    whole: pd.Series
    part: pd.Series
    speakers: pd.Series
    times: pd.Series | None

    @cached_property
    def in_blocks(self) -> bool:
        """Whether the parts of a conversation follow each other, and don't interleave."""
        return bool(self.part.groupby(self.whole).diff().ne(0).sum() == self.part.nunique())

    def gives_dialogues(self) -> bool:
        return bool((self.speakers.groupby(self.part).nunique() > 1).mean() >= 0.8)

    def restarts(self) -> bool:
        return (
            self.times is not None and self.in_blocks and (self._steps(self.times) < 0).mean() > 0.8
        )

    def has_breaks(self) -> bool:
        """False if a clock shows that the parts follow each other at once."""
        return self.times is None or self._steps(self.times).median() > _BREAK_SECONDS

    def parts_speakers(self, *, is_id: bool) -> bool:
        """Whether speakers keep to one part. A few parts that interleave may be sexes or sides."""
        parts = self.part.groupby([self.whole, self.speakers]).nunique()
        are_many = self.part.nunique() > 3 * self.whole.nunique()
        return bool((parts == 1).mean() > 0.8 and (self.in_blocks or is_id or are_many))

    def restores_turns(self) -> bool:
        """Whether speakers alternate within the parts more than before, and more than by chance.

        The margin is three standard errors of a share of n rows: 3 * sqrt(0.25 / n).
        """

        def changes(groups: pd.Series) -> float:
            before = self.speakers.groupby(groups).shift().dropna()
            return float((self.speakers[before.index] != before).mean())

        own = self.speakers.groupby([self.whole, self.speakers]).transform("size")
        chance = 1 - (own / self.whole.groupby(self.whole).transform("size")).mean()
        margin = max(1.5 / len(self.part) ** 0.5, 0.08)
        return len(self.part) >= 30 and bool(
            changes(self.part) > max(changes(self.whole), chance) + margin
        )

    def _steps(self, times: pd.Series) -> pd.Series:
        """The time from the end of each part to the start of the next."""
        return times.diff()[(self.part.diff() != 0) & (self.whole.diff() == 0)]


def _groups(*columns: pd.Series) -> pd.Series:
    """A number for each combination of values, in order of appearance."""
    return columns[0].groupby(list(columns), dropna=False, sort=False).ngroup()
