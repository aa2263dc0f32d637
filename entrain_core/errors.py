"""The errors and the warning that users see."""

import errno
from collections.abc import Sequence
from os import PathLike


class InputError(ValueError):
    """Something the user brought can't be used: what was found, the remedy, and where."""

    def __init__(
        self,
        found: str,
        remedy: str = "",
        file: str | PathLike[str] | None = None,
        place: str | None = None,
    ) -> None:
        super().__init__(found, remedy, file, place)
        self.found = found
        self.remedy = remedy
        self.file = file
        self.place = place

    def __str__(self) -> str:
        where = ", ".join(str(part) for part in (self.file, self.place) if part)
        message = f"{self.found.rstrip('.')}. {self.remedy}".strip()
        return f"{where}: {message}" if where else message


class OutdatedWarning(UserWarning):
    """Results were read that the study's present inputs, or this version, might not give."""


class OpenQuestions(InputError):
    """A reading can't go on without answers. ``arguments`` give the likeliest to a command."""

    arguments: Sequence[str] = ()


def explained(error: InputError | OSError) -> str:
    """What to tell the user. The system's words for a full disk name no remedy."""
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "No space left on the disk. Free some and try again: finished work is kept."
    return str(error)
