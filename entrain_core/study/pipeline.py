"""From a source to stored results: import, each family that the corpus allows, then statistics."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from entrain_core import disk
from entrain_core.corpus.needs import lacking
from entrain_core.digest import (
    analysis_version,
    digest,
    library_versions,
    load_file_digests,
    save_file_digests,
)
from entrain_core.errors import InputError
from entrain_core.measures.custom import TurnMeasure, checked_measures, custom_family
from entrain_core.measures.families import CUSTOM, FAMILIES, PARTS, STATISTICS
from entrain_core.options import Progress, silent
from entrain_core.study import currency, parquet, validation
from entrain_core.study.corpus_input import Source, Table
from entrain_core.study.folder import Study
from entrain_core.study.index import INDEX, Result, is_study
from entrain_core.study.ingest import PendingImport
from entrain_core.study.relinking import missing_recordings
from entrain_core.study.result_files import write_result_files
from entrain_core.study.stages import StageRunner, clear_cache
from entrain_core.study.store import CACHE, FILE_DIGESTS
from entrain_core.study.without_sound import needs_missing_sound, stored_measurements
from entrain_core.tables import Tables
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
            _replace_custom(study, own, progress)
        _compute(study, families, Workers(jobs, scheduler), progress)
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
        computed = [] if new_families else study.families
        if computed and (pending := PendingImport.on(study)).is_needed():
            pending.store(pending.prepare())
        allowed = [name for name in computed if not study.lacks(name)]
        update(study, only=allowed or None, progress=progress)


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


def _replace_custom(study: Study, measures: list[TurnMeasure], progress: Progress) -> None:
    """Run the user's functions, which have no fingerprint, and store their results alone."""
    snapshot, results = study.at(study.state), {}
    inputs = currency.inputs_of(snapshot, CUSTOM)
    progress(FAMILIES[CUSTOM].title, 0)
    if measures:
        conditions = currency.inputs_of(snapshot, "lexical").arguments["conditions"]
        tables = custom_family(inputs.corpus, measures, conditions, **inputs.arguments)
        tables["measures"].insert(1, "family", CUSTOM)
        results[CUSTOM] = Result(
            folder=digest(CUSTOM, tables),
            state=snapshot.state,
            version=analysis_version(),
            inputs=inputs.fingerprints,
        )
    with study.editing() as index:
        if measures:
            parquet.write_tables(study.folder_at(results[CUSTOM]), tables)
        others = {part: result for part, result in index.results.items() if part != CUSTOM}
        study.commit(index.model_copy(update={"results": others | results}))


def _compute(study: Study, families: list[str], workers: Workers, progress: Progress) -> None:
    """A family that would have to read missing recordings keeps its results."""
    missing = missing_recordings(study)
    without_audio = [name for name in families if needs_missing_sound(study, name)]
    parts = [*(name for name in families if name not in without_audio), STATISTICS]
    _tidy(study)
    try:
        for done, part in enumerate(parts):

            def report(message: str, share: float, /, done: int = done, **details: Any) -> None:
                progress(message, (done + share) / len(parts), **details)

            run = StageRunner(study.path / CACHE, workers, report)
            # Results before review are kept too. If no decision changes them, they serve for both.
            if not (before := study.unreviewed).lacks(part):
                _refresh(before, part, run, slot="results")
            if study.decided:
                _refresh(study.at(study.state), part, run, slot="reviewed")
    except InputError:
        write_result_files(study)  # With the rows that are still outdated marked as such.
        raise
    finally:
        save_file_digests(study.path / FILE_DIGESTS)
    _tidy(study)
    write_result_files(study)
    if lost := [name for name in without_audio if currency.why_outdated(study, name)]:
        raise InputError(
            f"This recording is missing, or you have not chosen it for this study "
            f"({len(missing):,} in all), so the {' and '.join(lost)} measures were not computed, "
            "and the tests leave them out",
            "Name the recordings' folder on the Corpus page, or with `entrain relink`.",
            missing[0],
        )
    progress("Done", 1)


def _refresh(study: Study, part: str, run: StageRunner, slot: str) -> None:
    """Make a part current for a snapshot, so that changes made meanwhile can't mix in."""
    result = currency.latest(study, part)
    if (
        result
        and not currency.why_outdated(study, part)
        and parquet.is_whole(study.folder_at(result))
    ):
        return
    validation.check_trusted(study, part)
    inputs = currency.inputs_of(study, part)
    families = currency.current_families(study) if part == STATISTICS else {}
    version, files = analysis_version(), inputs.file_fingerprints()
    measured = stored_measurements(study, part)
    if measured and measured.version == version:  # Else the sound is read once it is found.
        files = measured.files
    result = Result(
        folder=digest(part, version, inputs.fingerprints, files, families),
        state=study.state,
        version=version,
        inputs=inputs.fingerprints,
        files=files,
        families=families,
    )
    run.progress(PARTS[part].title, 0)
    tables = _tables(study, part, run, list(families), measured)
    with study.editing() as index:
        if (study.path / "corpus" / result.state.corpus).is_dir():  # Else it was just replaced.
            parquet.write_tables(study.folder_at(result), tables)
            changes = {slot: getattr(index, slot) | {part: result}, "versions": library_versions()}
            study.commit(index.model_copy(update=changes))


def _tables(
    study: Study, part: str, run: StageRunner, tested: list[str], measured: Result | None
) -> Tables:
    inputs, more = currency.inputs_of(study, part), {}
    if measured:
        more["stored"] = parquet.read_tables(study.folder_at(measured))
    if part == STATISTICS:
        more["tables"] = study.as_analyzed().tested_tables(tested)
    tables: Tables = resolve_name(PARTS[part].function)(
        inputs.corpus, run, **inputs.arguments, **more
    )
    if "measures" in tables:
        tables["measures"].insert(1, "family", part)
    return tables


def _tidy(study: Study) -> None:
    """Let go of what no result needs: earlier corpora, and stages of another version.

    A result that fits the present state takes it over. One that the corpus no longer allows goes.
    """
    cache = study.path / CACHE
    version = cache / "version"
    if not version.exists() or version.read_bytes() != analysis_version().encode():
        clear_cache(cache)
        disk.write_text(version, analysis_version(), durable=False)
    for leftover in [*cache.glob(f"{disk.PARTIAL}*"), *cache.glob(f"*/{disk.PARTIAL}*")]:
        disk.remove(leftover)
    with study.editing() as index:
        slots: dict[str, dict[str, Result]] = {"results": {}, "reviewed": {}}
        for slot, snapshot in (("results", study.unreviewed), ("reviewed", study.at(study.state))):
            for part, result in getattr(index, slot).items():
                is_needless = slot == "reviewed" and (
                    part in index.results and currency.fits(snapshot, part, index.results[part])
                )
                if part in PARTS and not is_needless and not snapshot.lacks(part):
                    is_current = result == currency.latest(
                        snapshot, part
                    ) and not currency.why_outdated(snapshot, part)
                    state = snapshot.state if is_current else result.state
                    slots[slot][part] = result.model_copy(update={"state": state})
        study.commit(index.model_copy(update=slots))
