"""The report of one import: how each file was read, what was guessed, and what failed."""

import errno
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field, ValidationError

from entrain_core.corpus.checks import Finding
from entrain_core.errors import InputError, OpenQuestions
from entrain_core.formats.options import ReadOptions
from entrain_core.wording import counted, some

PREVIEW_ROWS = 6
# Several columns of a table may have one of these.
SHARED_ROLES = ("conversation", "other", "ignored")
CONFIRMED = "right"


@dataclass
class Guess:
    """A choice that ``ReadOptions.<topic>[subject]`` overrides.

    With no ``choices``, any text is allowed. A ``question`` marks an ambiguous case, which the user
    must answer.
    """

    topic: str
    subject: str
    value: str
    choices: tuple[str, ...] = ()
    files: list[str] = field(default_factory=list)
    conversation: str = ""
    question: str = ""

    def as_option(self, value: str) -> list[str]:
        """The command-line arguments that give this answer."""
        if self.topic == "columns":
            return ["--column", f"{value}={self.subject}"]
        return ["--answer", f"{self.topic}:{self.subject}={value}"]


@dataclass
class TablePreview:
    """A table's first rows and each column's role. Files with one header are one table.

    ``is_plain`` says that each role was given or goes with the column's usual name.
    """

    name: str
    kind: str
    files: list[str]
    roles: dict[str, str]
    rows: list[list[str]]
    is_plain: bool = True


@dataclass
class Entry:
    """How a file was read, and what it contributed."""

    read_as: str
    conversations: list[str] = field(default_factory=list)
    utterances: int = 0


@dataclass
class ImportReport:
    """The options of an import (``reading``) and what each of its steps recorded.

    ``problems`` has the error message of each refused file. The fields are stored in a study's
    reading.json, except for ``tables``, which hold what people said.
    """

    reading: ReadOptions = field(default_factory=ReadOptions)
    files: dict[str, Entry] = field(default_factory=dict)
    guesses: dict[str, Guess] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    tables: Annotated[dict[str, TablePreview], Field(exclude=True)] = field(
        default_factory=dict, compare=False
    )
    # For each repeated note: its place among the findings, its total, and its files.
    tallies: Annotated[dict[str, tuple[int, int, list[str]]], Field(exclude=True)] = field(
        default_factory=dict, compare=False
    )

    def choose(
        self,
        topic: str,
        subject: str,
        guess: str,
        choices: Sequence[str] = (),
        files: Sequence[str] = (),
        *,
        conversation: str = "",
        question: str = "",
    ) -> str:
        """The user's correction if there is one, or else the guess; recorded either way."""
        given = getattr(self.reading, topic).get(subject)
        if given is not None and choices and given not in choices:
            question = f"The settings say {given!r} for {subject!r}, which is no choice"
            given = None
        value, question = (guess, question) if given is None else (given, "")
        self.add(Guess(topic, subject, value, tuple(choices), list(files), conversation, question))
        return value

    def add(self, guess: Guess) -> None:
        key = f"{guess.topic}\n{guess.subject}\n{guess.value}\n{guess.question}"
        if (earlier := self.guesses.setdefault(key, guess)) is not guess:
            earlier.files += guess.files

    def doubt(self, subject: str, question: str, files: Sequence[str] = ()) -> None:
        """Stop at a reading that makes little sense, until it is corrected or confirmed.

        A subject is asked about once, in the words of its first case.
        """
        if subject not in self.reading.checks:
            asked = (guess for guess in self.guesses.values() if guess.subject == subject)
            question = next(
                (guess.question for guess in asked if guess.topic == "checks"), question
            )
        self.choose("checks", subject, CONFIRMED, (CONFIRMED,), files, question=question)

    def note(self, message: str, *, warning: bool = False) -> None:
        """Add a finding."""
        self.findings.append(Finding(message, warning))

    def tally(
        self, file: str, count: int, noun: str, message: str, *, warning: bool = False
    ) -> None:
        """Add a finding that many files may share. ``message`` has {} for "3 nouns"."""
        if not count:
            return
        at, total, files = self.tallies.get(message + noun, (len(self.findings), 0, []))
        files.append(file)
        self.tallies[message + noun] = at, total + count, files
        where = ", ".join(files[:3]) + (f" and {len(files) - 3:,} more" if files[3:4] else "")
        found = Finding(f"{where}: {message.format(counted(total + count, noun))}", warning)
        self.findings[at : at + 1] = [found]

    def record(self, file: str, read_as: str) -> None:
        """Set how a file was read."""
        self.files[file] = Entry(read_as)

    def refuse(self, file: str, found: str, remedy: str, place: str | None = None) -> None:
        """Record a file that can't be used. Reading continues, to list all such files."""
        self.problems.setdefault(file, str(InputError(found, remedy, file or None, place)))
        if file:
            self.record(file, "can't be read")

    @contextmanager
    def catch_errors(self, file: str, kind: str) -> Iterator[None]:
        """Record any exception in the block as this file's problem."""
        try:
            yield
        except InputError as error:
            self.refuse(file, error.found, error.remedy, error.place)
        except (KeyboardInterrupt, SystemExit):
            raise
        except OSError as error:
            if error.errno == errno.ENOSPC:  # No fault of the file.
                raise
            self.refuse(file, f"This can't be opened: {error.strerror or error}", "Copy it again.")
        except BaseException as error:  # On damaged files, parsers raise anything, even a panic.
            detail = " ".join(str(error).split())[:160]
            self.refuse(
                file,
                f"This can't be read as {kind} ({detail})",
                "Open it in the program that made it, and save it again.",
            )

    def guesses_for(self, conversation: str) -> list[Guess]:
        """The guesses about a conversation's files, and about files of no conversation."""
        relevant = {
            name
            for name, entry in self.files.items()
            if conversation in entry.conversations or not entry.conversations
        }
        return [
            guess
            for guess in self.guesses.values()
            if guess.conversation in ("", conversation)
            and (not guess.files or relevant.intersection(guess.files))
        ]

    def corrected(self, answers: Iterable[tuple[Guess, str]], **changes: Any) -> ReadOptions:
        """The options with the user's answers and corrections applied."""
        values = self.reading.model_dump() | changes
        for guess, answer in answers:
            if guess.question or answer != guess.value:
                values[guess.topic][guess.subject] = answer
        try:
            return ReadOptions.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(first["msg"], "Correct it.", place=str(first["loc"][0])) from error

    def with_role(self, table: str, column: str, role: str) -> ReadOptions:
        """The options with a column's role. The table's other roles stay as they are shown."""
        shown = self.tables[table].roles
        asked = {guess.subject for guess in self.questions if guess.topic == "columns"}
        rivals = [name for name, its in shown.items() if its == role not in SHARED_ROLES]
        kept = {
            name: its
            for name, its in shown.items()
            if its != "other" and name not in rivals and (name not in asked or its == role)
        }
        elsewhere = {name for n, other in self.tables.items() if n != table for name in other.roles}
        columns = dict(self.reading.columns)
        for name, its in (dict.fromkeys(rivals, "") | kept | {column: role}).items():
            key = f"{table}: {name}" if name in elsewhere else name
            for earlier in (key, f"{table}: {name}"):
                columns.pop(earlier, None)
            columns |= {key: its} if its else {}
        return self.reading.model_copy(update={"columns": columns})

    @property
    def questions(self) -> list[Guess]:
        return [guess for guess in self.guesses.values() if guess.question]

    def questions_by_text(self) -> dict[str, list[Guess]]:
        """The open questions. One may concern several subjects, such as two rival columns."""
        by_text = defaultdict(list)
        for guess in self.questions:
            by_text[guess.question].append(guess)
        # Of rivals, the one that has the role comes first.
        return {text: sorted(g, key=lambda g: g.value == "other") for text, g in by_text.items()}

    @property
    def is_settled(self) -> bool:
        """Whether there is no problem and no open question."""
        return not (self.problems or self.questions)

    def check(self) -> None:
        """Raise all open questions at once, or else the first problem."""
        if self.questions:
            raise _open_questions(self.questions_by_text())
        if self.problems:
            first, *others = sorted(self.problems, key=lambda name: (not name, name))
            message = self.problems[first]
            if others := [name for name in others if name]:
                message += f" Also unreadable: {some(others)}."
            if first and any(entry.utterances for entry in self.files.values()):
                message += " To go on without a file, add --skip NAME."
            raise InputError(message)


def _open_questions(by_text: dict[str, list[Guess]]) -> OpenQuestions:
    lines, arguments = [], []
    for question, (first, *others) in by_text.items():
        answers = [first.as_option(c) for c in dict.fromkeys([first.value, *first.choices[:6]])]
        likeliest = [each.as_option(each.value) for each in (first, *others)]
        if first.topic == "columns" and others:  # Rivals for one role.
            answers = [each.as_option(first.value) for each in (first, *others)]
            likeliest = answers[:1]
        where = f"{first.files[0]}: " if first.files else ""
        lines.append(f"{where}{question}. Answer: {' or '.join(map(shlex.join, answers))}")
        arguments += [word for option in likeliest for word in option]
    error = OpenQuestions(
        "\n".join(lines),
        "\nThe Corpus page asks the same beside the files' first rows. In Python, pass the answers "
        "as reading=ReadOptions(columns={NAME: ROLE}, TOPIC={SUBJECT: ANSWER}).",
    )
    error.arguments = arguments
    return error
