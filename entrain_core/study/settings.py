"""Everything that a study's results depend on, as kept in ``settings.toml``."""

import re
import tomllib
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any, Self

import tomli_w
from pydantic import Field, model_validator

from entrain_core.errors import InputError
from entrain_core.formats.options import ReadOptions
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.measures.options import (
    AcousticOptions,
    ConvergenceOptions,
    LexicalOptions,
    SequenceSettings,
)
from entrain_core.options import Options
from entrain_core.stats.options import Design, StatisticsOptions
from entrain_core.style.config import StyleOptions

_MODEL_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


class Settings(Design):
    """The settings of a study: its design, a few general ones, and a section for each step.

    >>> entrain_core.Settings().changed(convergence={"intervals": 5}).convergence.intervals
    5
    """

    seed: int = Field(
        default=0, ge=0, title="Seed", description="Fixes every random draw, such as chance levels."
    )
    language: str | None = Field(
        default=None,
        title="Language",
        description="A code such as en or de. If empty, English is recognized from the text.",
    )
    features: tuple[str, ...] = Field(
        default=(),
        title="Your features",
        description="Columns of numbers in the utterances, such as formants or sentiment. Each "
        "gets the measures that pitch gets, with or without audio.",
    )
    reading: ReadOptions = ReadOptions()
    intonation: IntonationSettings = IntonationSettings()
    sequences: SequenceSettings = SequenceSettings()
    style: StyleOptions = StyleOptions()
    convergence: ConvergenceOptions = ConvergenceOptions()
    lexical: LexicalOptions = LexicalOptions()
    acoustic: AcousticOptions = AcousticOptions()
    statistics: StatisticsOptions = StatisticsOptions()

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, values: Any) -> Any:
        """Format 1 has one ``condition``, and its covariates in the section ``statistics``."""
        values = dict(values)
        if "condition" in values:
            values["conditions"] = values.pop("condition")
        if isinstance(section := values.get("statistics"), dict) and "covariates" in section:
            values["statistics"] = dict(section)
            values["covariates"] = values["statistics"].pop("covariates")
        return values

    @property
    def condition(self) -> str | None:
        """The first of the conditions."""
        return next(iter(self.conditions), None)

    @property
    def design(self) -> Design:
        return Design(**{name: getattr(self, name) for name in Design.model_fields})

    def changed(self, **changes: Any) -> Self:
        """A checked copy. For a section, give a dict of the fields to change, or a new one."""
        values = self.model_dump()
        for name, change in changes.items():
            merge = isinstance(change, dict) and isinstance(getattr(self, name, None), Options)
            values[name] = values[name] | change if merge else change
        return self.checked(values)

    @property
    def download(self) -> str | None:
        """The name of the model that an analysis would download if it is not on this computer."""
        is_named = self.lexical.semantic and _MODEL_NAME.fullmatch(self.lexical.encoder)
        return self.lexical.encoder if is_named else None

    def files(self, sections: Container[str] | None = None) -> dict[tuple[str, str], Path]:
        """The files and folders that are named, by section and field; in all sections or some."""
        named = {
            (section, name): value
            for section, options in self
            if isinstance(options, Options)
            for name, value in options
            if isinstance(value, Path)
        }
        if not _MODEL_NAME.fullmatch(self.lexical.encoder):
            named["lexical", "encoder"] = Path(self.lexical.encoder)
        return {key: file for key, file in named.items() if sections is None or key[0] in sections}

    def with_files(self, moved: Callable[[Path], Path | str]) -> Self:
        """A copy in which each of :meth:`files` is replaced by what ``moved`` makes of it."""
        changes: dict[str, dict[str, str]] = {}
        for (section, name), path in self.files().items():
            new = Path(moved(path))
            # Without the dot, an encoder's folder could pass for a model's name.
            lead = "./" * (name == "encoder" and not new.is_absolute())
            changes.setdefault(section, {})[name] = lead + new.as_posix()
        return self.changed(**changes) if changes else self

    def to_toml(self) -> str:
        values = self.model_dump(mode="json", exclude_none=True)
        for (section, name), path in self.files().items():
            if name != "encoder":
                values[section][name] = path.as_posix()  # Every system reads this form.
        return tomli_w.dumps(values)

    def to_toml_over(self, old: str) -> str:
        """The text of a settings file with these values in it. Its comments stay."""
        import tomlkit

        document, values = tomlkit.parse(old), tomllib.loads(self.to_toml())
        for name, section in self:
            if isinstance(section, Options) and name in document:
                values[name] = _updated(document[name], values[name])
        return tomlkit.dumps(_updated(document, values))

    @classmethod
    def parse(cls, content: bytes, file: Path) -> Self:
        """From TOML. Messages name the ``file``."""
        try:
            return cls.checked(tomllib.loads(content.decode("utf-8-sig")), file)
        except (tomllib.TOMLDecodeError, UnicodeError, RecursionError) as error:
            raise InputError(f"This is not valid TOML: {error}", "Correct it.", file) from error


def _updated(table: Any, values: dict[str, Any]) -> Any:
    """A TOML table in which only the values that differ are set or deleted."""
    for name in table.keys() - values.keys():
        del table[name]
    table.update({name: value for name, value in values.items() if table.get(name) != value})
    return table
