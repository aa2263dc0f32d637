"""What every group of settings and every long step have in common."""

from pathlib import Path
from typing import Any, Protocol, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from entrain_core.errors import InputError


class FrozenModel(BaseModel):
    """An immutable record that refuses unknown fields and numbers that are not finite."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Options(FrozenModel):
    """A section of ``settings.toml``. A field's title and description label its control.

    TOML has no null, so a field that may be None must have None as its default.
    """

    @classmethod
    def checked(cls, values: dict[str, Any], file: Path | None = None) -> Self:
        """These values, or an ``InputError`` that names the first bad one."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            # A rule about several settings has a whole section as its input.
            found = "" if isinstance(first["input"], dict) else f"; found {first['input']!r:.80}"
            raise InputError(
                first["msg"].removeprefix("Value error, ") + found,
                "Correct the setting, or leave it out to get the default.",
                file,
                "setting " + ".".join(map(str, first["loc"])),
            ) from error


class Progress(Protocol):
    """Told what a long step is doing and how far it is, from 0 to 1. Details are JSON values."""

    def __call__(self, message: str, fraction: float, /, **details: Any) -> None: ...


def silent(message: str, fraction: float, /, **details: Any) -> None:
    """Report progress to nobody."""
