"""Reviewing a study: its stored contours as a reviewer needs them, and importing others' work."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import pandas as pd

from entrain_core.corpus.model import Corpus, conversation_part
from entrain_core.digest import digest
from entrain_core.errors import InputError
from entrain_core.intonation.classes import Classes, assign
from entrain_core.intonation.preprocessing import RawF0, block_name, from_table
from entrain_core.intonation.settings import CLUSTERING, IntonationSettings
from entrain_core.intonation.stages import annotate, cluster
from entrain_core.measures.intonation import annotation_of
from entrain_core.review import effects
from entrain_core.review.anchoring import ActiveDecisions
from entrain_core.review.annotation import Annotation, AutomaticAnnotation
from entrain_core.review.importing import ReviewImport, import_files
from entrain_core.review.reviewer import Reviewer, login_name
from entrain_core.review.summary import Extent, extent_of
from entrain_core.study import currency, parquet
from entrain_core.study.folder import Study
from entrain_core.study.index import Index, State
from entrain_core.study.stages import StageRunner
from entrain_core.study.store import CACHE
from entrain_core.tables import one_by_one
from entrain_core.workers import Workers

_FAMILY = "intonation"


def open_reviewer(study: Study, name: str = "", *, blind: bool = False) -> Reviewer:
    """Look at a study's annotation, and record decisions about it as the Review page does.

    Args:
        study: The study.
        name: Signs the decisions. Only looking needs none.
        blind: Whether verdicts are given without seeing the machine's class.

    Returns:
        A reviewer. ``look(utterance).items`` are an utterance's contours, words and itself;
        ``judge``, ``correct``, ``fix_f0``, ``note``, ``rename`` and ``undo`` record decisions.

    >>> copy = entrain_core.Study(shutil.copytree(study.path, "copy"))
    >>> reviewer = entrain_core.open_reviewer(copy, "Reviewer 1")
    >>> decision = reviewer.correct(reviewer.look(0).items[-1], "act", "greeting")
    >>> copy.corpus.utterances["dialogue_act"][0], "style" in copy.outdated
    ('greeting', True)
    """
    # A snapshot for drawing leaves out the contours if decisions have outdated them.
    before = study.at(study.state, study.live.index).unreviewed
    contours = currency.fitting(before, _FAMILY)
    automatic = contours.folder if contours else ""
    imported = before.resegmented
    return Reviewer(
        study.path,
        _annotation(study.path, imported, automatic, contours.state if contours else None),
        automatic,
        source=before.imported,
        version=digest(*before.state.numbering, automatic),
        awaits_analysis=not contours and not before.lacks(_FAMILY),
        seed=before.stored_settings.seed,
        removed=frozenset(study.manifest.removed),
        name=name,
        blind=blind,
        log_length=study.state.decisions if study.is_snapshot else None,
    )


@lru_cache(2)
def _annotation(path: Path, imported: Corpus, automatic: str, state: State | None) -> Annotation:
    if state is None:
        return Annotation(effects.anchors_of(imported), None)
    folder = path / "results" / "tables" / automatic
    settings = Study(path).at(state, Index()).settings
    found = AutomaticAnnotation(
        parquet.read_table(folder / "contours.parquet"),
        parquet.read_table(folder / "skipped.parquet"),
        parquet.read_table(folder / "ranges.parquet"),
        _classes(folder),
        partial(_f0, folder),
        partial(conversation_part, imported),
        settings.language,
        settings.intonation,
    )
    return Annotation(effects.anchors_of(imported), found)


class Reclustered(NamedTuple):
    reviewer: Reviewer
    stability: pd.DataFrame


def reclustered(study: Study, settings: IntonationSettings) -> Reclustered | None:
    """The study's annotation as other clustering settings would leave it, if it has contours."""
    reviewer = open_reviewer(study)
    if (automatic := reviewer.annotation.automatic) is None:
        return None
    people = reviewer.imported.speakers
    classes, stability = cluster(automatic.contours, people, settings, one_by_one)
    automatic = replace(automatic, contours=assign(automatic.contours, classes), classes=classes)
    annotation = Annotation(reviewer.anchors, automatic)
    return Reclustered(replace(reviewer, annotation=annotation), stability)


def would_lapse(study: Study, settings: IntonationSettings) -> dict[str, str]:
    """By id, why each decision that applies now would not with other intonation settings.

    Unless only the clustering differs, this annotates the corpus anew. The study's cache keeps that
    work, for when the settings are applied.
    """
    reviewer, stored = open_reviewer(study), study.settings
    if only_reclusters(stored.intonation, settings) and (trial := reclustered(study, settings)):
        after = trial.reviewer.annotation
    else:
        run = StageRunner(study.path / CACHE, Workers(1))
        found = annotate(reviewer.imported, run, stored.language, settings)
        after = annotation_of(reviewer.anchors, *found, stored.language, settings)
    already = reviewer.lapsed()
    return {key: why for key, why in after.lapsed(reviewer.decided).items() if key not in already}


def only_reclusters(stored: IntonationSettings, settings: IntonationSettings) -> bool:
    """Whether other settings find classes anew in the same contours."""
    others = set(CLUSTERING)
    is_same = stored.model_dump(exclude=others) == settings.model_dump(exclude=others)
    return is_same and not stored.saved_classes


def import_reviews(
    study: Study,
    files: Iterable[str | PathLike[str]],
    name: str | None = None,
    *,
    replace: bool = False,
) -> ReviewImport:
    """Import edits to exported files, and colleagues' logs.

    Importing a file again adds its new edits. It is refused if it lacks edits that you imported
    from it before, since it may be an older copy.

    Args:
        study: The study.
        files: Edited TextGrids or ELAN files, folders or zips of them, review logs, or studies.
        name: Who made the edits. By default, your login name.
        replace: Make your earlier edits follow the files: undo those that the files lack, and
            restore those that were undone since.

    Returns:
        How many decisions were ``added``, why each of those ``left`` was not applied, which
        were ``withdrawn``, and the ``conflicts`` with other reviewers.

    >>> copy = entrain_core.Study(shutil.copytree(study.path, "copy"))
    >>> folder = entrain_core.export(copy, "textgrids", sound=False)
    >>> entrain_core.import_reviews(copy, [folder]).added
    0
    """
    reopen = partial(open_reviewer, study, name or login_name())
    return import_files(reopen(), map(Path, files), reopen, replace=replace)


def import_uploads(
    reviewer: Reviewer, uploads: Iterable[tuple[str, bytes]], *, replace: bool = False
) -> ReviewImport:
    """The same for files' names and contents. Messages give the names alone."""
    reopen = partial(open_reviewer, Study(reviewer.folder), reviewer.name, blind=reviewer.blind)
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for number, (name, content) in enumerate(uploads):
            path = Path(folder, str(number), PureWindowsPath(name).name)
            path.parent.mkdir()
            path.write_bytes(content)
            paths.append(path)
        try:
            return import_files(reviewer, paths, reopen, replace=replace)
        except InputError as error:
            name = Path(error.file).name if error.file else None  # type: ignore[assignment]
            raise InputError(error.found, error.remedy, name, error.place) from error


def review_extent(study: Study) -> Extent:
    """How much of a study was reviewed.

    Returns:
        The number of ``contours``, of those ``reviewed`` and of ``decisions``, and a ``sentence``.

    >>> entrain_core.review_extent(study).decisions
    0
    """
    decided = study.decided
    if decided is None or not decided.effective:
        return Extent(contours=len(study.as_analyzed(_FAMILY).contours))
    return _extent(study.path, study.state, decided, open_reviewer(study).version)


@lru_cache(4)
def _extent(path: Path, state: State, decided: ActiveDecisions, version: str) -> Extent:
    return extent_of(open_reviewer(Study(path).at(state)))


def stored_classes(study: Study) -> Classes:
    return _classes(study.folder_of(_FAMILY))


def stored_f0(study: Study, utterance: int) -> RawF0 | None:
    """An utterance's raw F0, as the last analysis tracked it."""
    return _f0(study.folder_of(_FAMILY), utterance)


@lru_cache(16)
def _classes(folder: Path) -> Classes:
    return Classes.model_validate_json(parquet.read_table(folder / "classes.parquet")["json"][0])


def _f0(folder: Path, utterance: int) -> RawF0 | None:
    return _f0_block(folder / f"{block_name(utterance)}.parquet").get(utterance)


@lru_cache(16)
def _f0_block(file: Path) -> dict[int, RawF0]:
    return from_table(parquet.read_table(file)) if file.exists() else {}
