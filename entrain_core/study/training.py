"""Training a stylebook model, on a source or inside a study."""

from contextlib import suppress
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from entrain_core import disk, policy
from entrain_core.digest import digest
from entrain_core.errors import InputError
from entrain_core.formats.import_report import ImportReport
from entrain_core.options import Progress, silent
from entrain_core.study import export_log
from entrain_core.study.corpus_input import Source, corpus_of, study_at
from entrain_core.study.folder import Study
from entrain_core.study.pipeline import update
from entrain_core.study.store import MODELS
from entrain_core.style import config as presets
from entrain_core.style import record
from entrain_core.style.config import ModelConfig, Preset, TrainingOptions
from entrain_core.style.contexts import spoken_utterances
from entrain_core.style.scoring import Verdict, judge, loaded
from entrain_core.style.training.cross_fitting import UNFINISHED, Trained, cross_fit, train_single

_OPTIONS = "options.json"  # In the folder of an unfinished training.


def train(
    source: Source,
    out: str | PathLike[str],
    *,
    preset: Preset = "default",
    minutes: float | None = None,
    bpemb: Path | None = None,
    report: ImportReport | None = None,
    progress: Progress = silent,
    **config: Any,
) -> Trained:
    """Train a stylebook model on a corpus. The same call resumes an interrupted training.

    Args:
        source: A corpus, or anything that :func:`read_corpus` takes.
        out: A new or empty folder, or that of an earlier model, which stays until the end.
        preset: "default", or "paper" for Yu et al.'s sizes.
        minutes: The most time to take. By default 5, and no limit for the paper's preset.
        bpemb: A folder of BPEmb vectors, for the paper's preset.
        report: Holds corrections to the reading, and learns how each file was read.
        progress: Called with a message and the share that is done.
        config: Changes to the preset, such as ``stylebook=False``, ``partner_only`` or ``seed``.
            With ``pretrained=False`` it never starts from the bundled model.

    Returns:
        The model's ``record``, and its ``recall`` on held-out teams. :func:`load_model` opens it.

    >>> trained = entrain_core.train(study.path, "model", minutes=0.02, word_vectors=False, width=8)
    >>> trained.recall["rank"].tolist()
    [1, 2, 5]
    """
    corpus, recipe = corpus_of(source, report), presets.preset(preset, **config)
    trained = train_single(
        corpus, Path(out), recipe, minutes=minutes, bpemb=bpemb, progress=progress
    )
    if study := study_at(source):
        export_log.record(study, "model", Path(out))
    return trained


def model_name(study: Study, options: TrainingOptions) -> str:
    """Names a training by all that it depends on, but for the time allowed."""
    chosen = options.model_dump(exclude={"minutes"})
    key = digest(study.index.corpus, chosen, _config(study, options))
    return f"{options.preset}-{key[:10]}"


def _config(study: Study, options: TrainingOptions) -> ModelConfig:
    settings = study.settings
    return presets.preset(
        options.preset,
        seed=settings.seed,
        partner_only=settings.style.partner_only,
        pretrained=options.preset == "default" and not options.from_scratch,
    )


def can_resume(study: Study, options: TrainingOptions) -> bool:
    """Whether a training with these options was begun and not finished."""
    return (study.path / MODELS / f"{UNFINISHED}{model_name(study, options)}").is_dir()


def unfinished(study: Study) -> TrainingOptions | None:
    """The options of the latest training that was begun and can be resumed."""
    files = (study.path / MODELS).glob(f"{UNFINISHED}*/{_OPTIONS}")
    with suppress(OSError, ValueError):  # The training ends meanwhile, or the file is damaged.
        for file in sorted(files, key=lambda file: -file.stat().st_mtime):
            if can_resume(study, options := TrainingOptions.model_validate_json(file.read_bytes())):
                return options
    return None


def trained_models(study: Study) -> list[str]:
    """The names of the study's finished models, oldest first."""
    found = (study.path / MODELS).glob(f"[!.]*/{record.RECORD}")
    return [file.parent.name for file in sorted(found, key=lambda file: file.stat().st_mtime)]


def train_in_study(study: Study, *, progress: Progress = silent, **chosen: Any) -> None:
    """Train on a study, a model per fold of teams; make that the study's model, and update.

    A model that is at chance, or clearly worse than the one in use, is only kept. A progress report
    has the detail ``verdict``: the model's ``name``, its ``recall``, the ``recall_in_use``, and the
    ``outcome`` ("adopted", "worse" or "chance").

    Args:
        study: The study.
        progress: Called with a message and the share that is done.
        chosen: ``preset``, ``minutes``, ``folds``, ``twin`` (also train and score without the
            stylebook), ``from_scratch`` and ``bpemb``.

    >>> entrain_core.train_in_study(study, folds=1)
    Traceback (most recent call last):
    entrain_core.errors.InputError: ...greater than or equal to 2...
    """
    options = TrainingOptions.checked(chosen)
    if options.bpemb:
        policy.current().check_path(study.path, options.bpemb.expanduser().absolute())
    work = study.path / MODELS / f"{UNFINISHED}{model_name(study, options)}"
    work.mkdir(parents=True, exist_ok=True)
    disk.write_text(work / _OPTIONS, options.model_dump_json())
    try:
        cross_fit(study.corpus, work, _config(study, options), options, progress)
    except InputError:  # With these options it would only fail again.
        disk.remove(work)
        raise
    disk.remove(work / _OPTIONS)
    taken = trained_models(study)
    names = (f"{options.preset}-{number}" for number in range(1, len(taken) + 2))
    name = next(name for name in names if name not in taken)
    work.rename(work.with_name(name))
    progress("Comparing with the model in use", 1, seconds_left=None)
    verdict = _judge(study, work.with_name(name))
    progress("Compared with the model in use", 1, verdict=asdict(verdict) | {"name": name})
    if verdict.outcome == "adopted":
        twin = options.twin or study.settings.style.twin
        study.change_settings(style={"model": None, "trained": name, "twin": twin})
        progress("Scoring with the new model", 1)
        update(study, only=[*study.families, "style"], progress=progress)


def _judge(study: Study, new: Path) -> Verdict:
    used: Path | None = study.model_folder
    try:
        loaded(study.model_folder)
    except InputError:  # The model in use is gone or damaged, so it is no rival.
        used = None
    settings = study.settings
    return judge(new, used, spoken_utterances(study.corpus), settings.style, settings.seed)
