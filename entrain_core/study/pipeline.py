"""From a source to stored results: import it, check the settings, and compute what is due."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any

from entrain_core import disk
from entrain_core.corpus.needs import lacking
from entrain_core.digest import load_file_digests
from entrain_core.errors import InputError
from entrain_core.measures.custom import checked_measures
from entrain_core.measures.families import CUSTOM, FAMILIES, STATISTICS
from entrain_core.options import Progress, silent
from entrain_core.study import validation
from entrain_core.study.corpus_input import Source, Table
from entrain_core.study.folder import Study
from entrain_core.study.index import INDEX, is_study
from entrain_core.study.ingest import PendingImport
from entrain_core.study.results import compute, replace_custom
from entrain_core.study.store import FILE_DIGESTS
from entrain_core.workers import Workers


def analyze(
    corpus: Source,
    out: str | PathLike[str],
    *,
    metadata: Table | None = None,
    only: Iterable[str] | None = None,
    measures: Iterable[Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    preliminary: bool = False,
    **settings: Any,
) -> Study:
    """Measure entrainment in a corpus, and store it with its results in a study.

    What is current is not computed again, so the same call also resumes and updates.

    Args:
        corpus: A corpus, or anything that :func:`read_corpus` takes.
        out: A new or empty folder, or a study of the same corpus. Any other is refused.
        metadata: A further table of conditions and outcomes: a file or a DataFrame.
        only: Names of families. By default, all that the corpus allows.
        measures: Your own: functions of a prompt and a reply, or :class:`TurnMeasure`. They replace
            any that the study has. Their results stay in it, and open without the functions.
        jobs: How many processes to use. By default, one per core.
        scheduler: The address of a Dask scheduler to run on instead.
        progress: Called with a message and the share that is done.
        preliminary: Whether a first analysis also tests the measures as they come, the primary
            ones first, so that the dashboard can show them meanwhile.
        settings: Changes to the study's :class:`Settings`, such as ``conditions=["game", "role"]``,
            ``outcomes=["score"]``, ``where={"site": "A"}`` or ``convergence={"intervals": 5}``.

    Returns:
        The study.

    >>> chat = pd.DataFrame({"speaker": list("AB") * 2, "text": ["red door", "blue door"] * 2})
    >>> measures = entrain_core.analyze(chat, "chat-study", only=["lexical"]).measures
    >>> unigrams = measures.query("measure == 'turn_alignment' and feature == 'unigrams'")
    >>> unigrams["value"].round(2).item()
    0.5
    """
    own = None if measures is None else checked_measures(measures)
    with _held(Path(out).expanduser()) as study:
        load_file_digests(study.path / FILE_DIGESTS)
        pending = PendingImport.on(study, study.settings.changed(**settings).reading)
        try:
            pending.set_source(corpus, metadata)
            new = pending.prepare() if pending.is_needed() else None
            checked = study.imported if new is None else new
            settings.pop("reading", None)
            changes = validation.checked_settings(study, checked, settings)
            families = validation.chosen_families(checked, only, bool(changes["features"]))
            if own and (lacks := lacking(checked, FAMILIES[CUSTOM].needs)):
                raise InputError("Your measures can't be computed", lacks)
            if new is not None:
                pending.store(new)
        finally:
            pending.discard()
        study.change_settings(**changes)
        if own is not None:
            replace_custom(study, own, progress)
        compute(study, families, Workers(jobs, scheduler), progress, preliminary=preliminary)
        if settings.get("primary"):
            validation.check_primary_measured(study, study.as_analyzed(STATISTICS).tests)
    return study


def update(
    study: Study,
    *,
    only: Iterable[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> None:
    """Bring a study up to date: read its files again if they changed, and compute what follows.

    The arguments are those of :func:`analyze`.

    >>> copy = entrain_core.Study(shutil.copytree(study.path, "copy"))
    >>> copy.change_settings(outcomes=["rapport"])
    >>> list(copy.outdated)
    ['statistics']
    >>> entrain_core.update(copy)
    >>> copy.outdated, copy.regression["outcome"].unique().tolist()
    ({}, ['rapport'])
    """
    analyze(study, study, only=only, jobs=jobs, scheduler=scheduler, progress=progress)


def update_for_page(
    study: Study, *, new_families: bool = True, progress: Progress = silent
) -> None:
    """The same as a job. Without ``new_families``, only those that have results, if any has."""
    with study.analyzing():
        computed = [] if new_families else [*study.families, *study.awaited]
        if computed and (pending := PendingImport.on(study)).is_needed():
            pending.store(pending.prepare())
        allowed = [name for name in computed if not study.lacks(name)]
        analyze(study, study, only=allowed or None, progress=progress, preliminary=True)


@contextmanager
def _held(out: Path) -> Iterator[Study]:
    """The study, which nobody else analyzes meanwhile. A new one is removed if it stays empty."""
    existed, was_study = out.exists(), is_study(out)
    study = Study.create(out)
    try:
        with study.analyzing():
            yield study
    except BaseException:
        if not was_study:
            _remove_if_empty(study)
        if not existed:
            with suppress(OSError):
                out.rmdir()
        raise


def _remove_if_empty(study: Study) -> None:
    """Empty a folder again that was empty a moment ago, unless someone else is working in it."""
    with suppress(InputError), study.analyzing(), study.editing() as index:
        if index.corpus is None:
            # The index goes last, so that the folder passes for a study while anything is left.
            for entry in sorted(study.path.iterdir(), key=lambda entry: entry.name == INDEX):
                if not disk.is_litter(entry):
                    disk.remove(entry)
    if all(map(disk.is_litter, study.path.iterdir())):
        for lock in study.path.glob(".*.lock"):
            disk.remove(lock)
