"""Giving a source or a study the word times, and the text, that it lacks."""

from os import PathLike
from pathlib import Path

from entrain_core.corpus.model import Corpus
from entrain_core.formats.annotation_folder import check_folder, write_folder
from entrain_core.formats.import_report import ImportReport
from entrain_core.options import Progress, silent
from entrain_core.speech import completion, status
from entrain_core.speech.alignment import ENGLISH_MODEL
from entrain_core.speech.word_times import WordTimeStore, store_of, with_stored
from entrain_core.study import export_log
from entrain_core.study.corpus_input import Source, corpus_of, study_at
from entrain_core.study.folder import Study
from entrain_core.study.ingest import PendingImport

# Where `align` keeps its finished steps in its folder, so that the same call resumes it.
STEPS = ".alignment.sqlite"


def align(
    source: Source,
    out: str | PathLike[str],
    *,
    model: str = ENGLISH_MODEL,
    transcribe: str | None = None,
    language: str | None = None,
    redo: bool = False,
    report: ImportReport | None = None,
    progress: Progress = silent,
) -> Corpus:
    """Time the words in recordings, and write TextGrids. The first run downloads the model.

    Args:
        source: A corpus, or anything that :func:`read_corpus` takes.
        out: A new or empty folder, or that of an earlier run.
        model: A CTC model's name on Hugging Face, or its folder.
        transcribe: A size of Whisper, such as "small", for speakers who have no text.
        language: A code such as "de". By default it is recognized.
        redo: Whether to replace the word times that the source has.
        report: Holds corrections to the reading, and learns how each file was read.
        progress: Called with a message and the share that is done. The first call has the detail
            ``plan``, which says what will be downloaded and how long it will take.

    Returns:
        The corpus with its ``words``.

    >>> len(entrain_core.align(study.path, "aligned").words) == len(study.corpus.words)
    True
    """
    folder = Path(out).expanduser()
    path = Path(source).expanduser() if isinstance(source, str | PathLike) else None
    check_folder(folder, path)
    corpus = completion.prepared(corpus_of(source, report), path, redo=redo)
    progress("Starting", 0, plan=status.announcement(corpus, model, transcribe))
    request = completion.Request(model, transcribe, language, download=True)
    corpus = completion.complete(corpus, WordTimeStore(folder / STEPS), request, progress)
    write_folder(corpus, folder, progress)
    if study := study_at(source):
        export_log.record(study, "TextGrids", folder)
    return corpus


def align_in_study(
    study: Study,
    *,
    model: str = ENGLISH_MODEL,
    transcribe: str | None = None,
    download: bool = True,
    progress: Progress = silent,
) -> None:
    """Time the words of a study's corpus, and keep them in the study. Update it afterwards.

    Args:
        download: Whether models that are not on this computer may be fetched. The other arguments
            are those of :func:`align`.

    >>> copy = entrain_core.Study(shutil.copytree(study.path, "copy"))
    >>> entrain_core.align_in_study(copy)  # The demo has its word times.
    >>> copy.outdated
    {}
    """
    request = completion.Request(model, transcribe, study.settings.language, download)
    completion.complete(study.imported, store_of(study.path), request, progress)
    # The corpus is taken again, because it may have been imported anew meanwhile.
    study.save_corpus(with_stored(study.imported, store_of(study.path)), study.manifest)


def can_discard(study: Study) -> bool:
    """Whether there are automatic results, and files from which to read the corpus afresh."""
    return study.manifest.is_at_hand(study.path) and store_of(study.path).file.exists()


def discard(study: Study) -> None:
    """Forget a study's automatic text and word times, and read its files afresh."""
    store = store_of(study.path).file
    aside = store.replace(store.with_suffix(".discarded"))
    try:
        pending = PendingImport.on(study)
        pending.store(pending.prepare())
    except BaseException:
        aside.replace(store)
        raise
    aside.unlink()
