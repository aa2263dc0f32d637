"""Bringing a study's stored results up to date: each family, then the statistics."""

from collections.abc import Sequence
from functools import partial
from pkgutil import resolve_name

from threadpoolctl import threadpool_limits

from entrain_core import disk
from entrain_core.digest import analysis_version, digest, library_versions, save_file_digests
from entrain_core.errors import InputError
from entrain_core.measures.custom import TurnMeasure, custom_family
from entrain_core.measures.families import CUSTOM, FAMILIES, FIRST_MEASURES, PARTS, STATISTICS
from entrain_core.options import Progress
from entrain_core.study import currency, parquet, validation
from entrain_core.study.folder import Study
from entrain_core.study.index import Result
from entrain_core.study.progress import AnalysisProgress
from entrain_core.study.relinking import missing_recordings
from entrain_core.study.result_files import write_result_files
from entrain_core.study.stages import StageRunner, clear_cache
from entrain_core.study.store import CACHE, FILE_DIGESTS
from entrain_core.study.without_sound import needs_missing_sound, stored_measurements
from entrain_core.tables import Tables
from entrain_core.workers import Workers

# These give the workers long tasks at once, so the others are started after them.
_STARTED_FIRST = ("intonation", "acoustic", "lexical", "style")


def replace_custom(study: Study, measures: list[TurnMeasure], progress: Progress) -> None:
    """Run the user's functions, which have no fingerprint, and store their results alone."""
    snapshot, results = study.at(study.state), {}
    inputs = currency.inputs_of(snapshot, CUSTOM)
    progress(FAMILIES[CUSTOM].title, 0)
    if measures:
        conditions = currency.inputs_of(snapshot, "lexical").arguments["conditions"]
        tables = custom_family(inputs.corpus, measures, conditions, **inputs.arguments)
        tables["measures"].insert(1, "family", CUSTOM)
        tables["definitions"]["conditions"] = ", ".join(snapshot.settings.conditions)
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


def compute(
    study: Study, families: list[str], workers: Workers, progress: Progress, *, preliminary: bool
) -> None:
    """A family that would have to read missing recordings keeps its results."""
    missing = missing_recordings(study)
    without_audio = [name for name in families if needs_missing_sound(study, name)]
    awaited = [*dict.fromkeys(name for name in (*_STARTED_FIRST, *families) if name in families)]
    awaited = [name for name in awaited if name not in without_audio]
    _tidy(study)
    preliminary &= not study.decided and bool(study.awaited or not study.has_results(STATISTICS))
    is_first_due = preliminary and "lexical" in awaited and not study.has_results("lexical")
    tracker = AnalysisProgress([*[FIRST_MEASURES] * is_first_due, *awaited, STATISTICS], progress)

    def refresh(part: str) -> None:
        run = StageRunner(study.path / CACHE, workers, tracker.of(part))
        # Results before review are kept too. If no decision changes them, they serve for both.
        if not (before := study.unreviewed).lacks(part):
            _refresh(before, part, run, slot="results")
        if study.decided:
            _refresh(study.at(study.state), part, run, slot="reviewed")
        tracker.finish(part)
        if part in awaited:
            awaited.remove(part)
        if preliminary and awaited:
            run = StageRunner(study.path / CACHE, workers)
            _refresh(study.unreviewed, STATISTICS, run, slot="results", awaited=awaited)

    try:
        # The matrices are small, and idle BLAS threads would take time from the workers.
        with threadpool_limits(1, "blas"):
            if is_first_due:
                refresh(FIRST_MEASURES)
            workers.interleave([partial(refresh, name) for name in awaited])
            refresh(STATISTICS)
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


def _refresh(
    study: Study, part: str, run: StageRunner, slot: str, awaited: Sequence[str] = ()
) -> None:
    """Make a part current for a snapshot, so that changes made meanwhile can't mix in.

    Args:
        awaited: For preliminary statistics, the families that are still to come.
    """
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
    if awaited and "lexical" not in families and (first := currency.fitting(study, FIRST_MEASURES)):
        families[FIRST_MEASURES] = first.folder
    version, files = analysis_version(), inputs.file_fingerprints()
    measured = stored_measurements(study, part)
    if measured and measured.version == version:  # Else the sound is read once it is found.
        files = measured.files
    result = Result(
        folder=digest(part, version, inputs.fingerprints, files, families, list(awaited)),
        state=study.state,
        version=version,
        inputs=inputs.fingerprints,
        files=files,
        families=families,
        awaited=list(awaited),
    )
    run.progress(PARTS[part].title, 0)
    tables = _tables(study, part, run, list(families), measured)
    with study.editing() as index:
        if (study.path / "corpus" / result.state.corpus).is_dir():  # Else it was just replaced.
            parquet.write_tables(study.folder_at(result), tables)
            results = getattr(index, slot) | {part: result}
            if part == STATISTICS and FIRST_MEASURES not in families:
                results.pop(FIRST_MEASURES, None)
            study.commit(index.model_copy(update={slot: results, "versions": library_versions()}))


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
        tables["measures"].insert(1, "family", PARTS[part].name)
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
                    is_latest = result == currency.latest(snapshot, part)
                    is_current = is_latest and not currency.why_outdated(snapshot, part)
                    state = snapshot.state if is_current else result.state
                    slots[slot][part] = result.model_copy(update={"state": state})
        study.commit(index.model_copy(update=slots))
