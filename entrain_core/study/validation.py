"""Whether an analysis can be done as asked: its families, and the columns and files it names."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from entrain_core.corpus import needs
from entrain_core.corpus.model import Corpus
from entrain_core.errors import InputError
from entrain_core.intonation.classes import Classes
from entrain_core.measures.acoustic.columns import checked_features
from entrain_core.measures.families import CUSTOM, FAMILIES, FEATURES, NO_FEATURES, PARTS
from entrain_core.measures.registry import (
    CUSTOM_FEATURE,
    MEASURES,
    NO_TEST_AGAINST_CHANCE,
    is_feature,
)
from entrain_core.speech import pretrained
from entrain_core.stats.design import DesignData, variable_names
from entrain_core.stats.options import Design
from entrain_core.stats.variables import LENGTH, coded, keys_of, read_outcome
from entrain_core.study import trusted_paths
from entrain_core.study.store import SETTINGS, StudyStore
from entrain_core.style.record import ModelRecord
from entrain_core.wording import some

_COLUMN_SETTINGS = ("conditions", "outcomes", "covariates", "where", "order")


def chosen_families(corpus: Corpus, only: Iterable[str] | None, features: bool) -> list[str]:
    """The families to compute. ``only`` is a list of names, or names and commas as typed.

    Args:
        features: Whether the user named any. They are then always computed, and they are enough
            for a request of the acoustic measures.
    """
    lacks = {name: needs.lacking(corpus, family.needs) for name, family in FAMILIES.items()}
    lacks[FEATURES] = lacks[FEATURES] if features else NO_FEATURES
    typed = only.split(",") if isinstance(only, str) else only or ()
    asked = [name.strip().casefold() for name in typed if name.strip()]
    for name in asked:
        if name not in FAMILIES:
            raise InputError(f"There is no family {name!r}", f"Choose from {', '.join(FAMILIES)}.")
        if lacks[name] and not (name == "acoustic" and features):
            raise InputError(f"The {name} measures can't be computed", lacks[name])
    wanted = FAMILIES if only is None else [*asked, FEATURES]
    return [name for name in FAMILIES if name in wanted and name != CUSTOM and not lacks[name]]


def without_lost_columns(study: StudyStore, corpus: Corpus) -> tuple[dict[str, Any], list[str]]:
    """The study's design without the columns that a new corpus has lost, and those columns."""
    gone: set[str] = set()
    with suppress(InputError):  # There is no stored corpus, or it is damaged.
        stored = study.imported
        gone = {*variable_names(stored)} - {*variable_names(corpus)}
        gone |= {*study.stored_settings.features} & {*stored.utterances} - {*corpus.utterances}
    design: dict[str, Any] = {}
    lost: set[str] = set()
    for name in (*_COLUMN_SETTINGS, "features"):
        columns = getattr(study.stored_settings, name)
        kept = [column for column in columns if column not in gone]
        design[name] = {key: columns[key] for key in kept} if isinstance(columns, dict) else kept
        lost |= gone.intersection(columns)
    return design, sorted(lost)


def checked_settings(study: StudyStore, corpus: Corpus, changes: dict[str, Any]) -> dict[str, Any]:
    """The changes to a study's settings, once every column and new file in them is usable.

    Columns are spelled as the corpus spells them, whether given now or in ``settings.toml``.
    """
    if isinstance(changes.get("features"), str):
        changes = changes | {"features": [changes["features"]]}
    before = study.settings
    after = before.changed(**without_lost_columns(study, corpus)[0]).changed(**changes)
    for field, file in after.files().items():
        if file != before.files().get(field):
            _check_file(field, file.expanduser())

    def column(name: str, setting: str) -> str:
        choices = [LENGTH] * (setting == "covariates") + variable_names(corpus)
        alike = [each for each in choices if each.casefold() == name.strip().casefold()]
        if name in choices or len(alike) == 1:
            return name if name in choices else alike[0]
        own = [
            each for each in choices if each in (LENGTH, *corpus.conversations, *corpus.speakers)
        ]
        raise InputError(
            f"The corpus has no column {name!r} for the setting {setting}",
            f"Choose from {', '.join(own)}, or add it in conversations.csv or with --metadata. A "
            "speakers' column X also gives partner_X, same_X and X_mix.",
            study.path / SETTINGS if name in getattr(before, setting) else None,
        )

    design: dict[str, Any] = {"primary": [_measure_key(key, corpus) for key in after.primary]}
    for setting in _COLUMN_SETTINGS:
        names = getattr(after, setting)
        spelled = {column(name, setting): name for name in names}
        is_table = isinstance(names, dict)
        design[setting] = (
            {new: names[old] for new, old in spelled.items()} if is_table else [*spelled]
        )
    _check_design(DesignData(corpus, Design(**design)))
    if after.lexical.curve_columns:
        from entrain_core.measures.lexical.analysis import check_curve_columns

        check_curve_columns(corpus.utterances, after.lexical.curve_columns)
    renamed = {name: change for name, change in changes.items() if name != "condition"}
    features = checked_features(corpus, after.features)
    return renamed | design | {"features": features, "statistics": after.statistics}


def _check_design(data: DesignData) -> None:
    data.is_selected(data.corpus.conversations[["conversation"]])
    _ = data.conditions
    for name in data.design.covariates:
        coded(data.variable(name))
    for name in data.design.outcomes:
        read_outcome(data.corpus, name)


def _measure_key(typed: str, corpus: Corpus) -> str:
    """A primary measure as the results spell it, if its names could occur in them."""
    measure, _, feature = (part.strip() for part in typed.partition(":"))
    measure = measure.casefold() if measure.casefold() in MEASURES else measure
    names = *corpus.utterances, *corpus.labels["tier"].unique()
    own, folded = {str(name).casefold(): name for name in names}, feature.casefold()
    feature = folded if is_feature(folded) else own.get(folded, feature)
    if measure in NO_TEST_AGAINST_CHANCE:
        raise InputError(f"{typed!r} can't be a primary measure", NO_TEST_AGAINST_CHANCE[measure])
    is_users = feature == CUSTOM_FEATURE
    if not (is_users or measure in MEASURES):
        raise InputError(f"There is no measure {measure!r}", f"Choose from {', '.join(MEASURES)}.")
    if not (is_feature(feature) or feature.partition(" (")[0] in own.values() or is_users):
        raise InputError(
            f"There is no feature {feature!r} for the primary measure {typed!r}",
            "Write MEASURE:FEATURE as in results/measures.csv, such as turn_alignment:unigrams.",
        )
    return f"{measure}:{feature}"


def check_primary_measured(study: StudyStore, tests: pd.DataFrame) -> None:
    """Refuse a primary measure that the analysis did not give, and take it out of the design."""
    keys = list(keys_of(tests).unique()) if len(tests) else []
    named = study.settings.primary
    if lacking := [key for key in named if key not in keys]:
        study.change_settings(primary=[key for key in named if key in keys])
        alike = [key for key in keys if key.partition(":")[0] == lacking[0].partition(":")[0]]
        raise InputError(
            f"The study has no measure {lacking[0]!r} to take as primary",
            f"Choose from {some(alike or keys, 20)}.",
        )


def _check_file(field: tuple[str, str], file: Path) -> None:
    """Refuse a mistyped file before it is stored, or every later analysis would fail on it too."""
    if not file.exists():
        raise InputError("There is no such file or folder", "Check the path.", file)
    if field == ("style", "model"):
        ModelRecord.read(file)
    elif field == ("intonation", "saved_classes"):
        Classes.read(file)


def check_trusted(study: StudyStore, part: str) -> None:
    """Refuse a file or a download that only someone else's settings ask for."""
    settings, file = study.settings, study.path / SETTINGS
    for field, named in settings.files(PARTS[part].arguments).items():
        if trusted_paths.is_placeholder(named):
            raise InputError(
                f"This names {trusted_paths.original(named)}, outside the study. You have not "
                "chosen that for this study, so it was not read",
                "Choose it in the page's settings, or copy it into the study and name the copy.",
                file,
                f"setting {'.'.join(field)}",
            )
    model = settings.download if "lexical" in PARTS[part].arguments else None
    if not model or trusted_paths.is_trusted(study.path, model):
        return
    # A name can also be that of a folder below the working directory.
    if Path(model).exists() or pretrained.needs_download(model):
        raise InputError(
            f"This needs the model {model}. You have not asked for its download",
            "Switch semantic alignment off. If you want the download, switch it on again in the "
            f"page's settings, or run `hf download {model}`.",
            file,
            "setting lexical.semantic",
        )
