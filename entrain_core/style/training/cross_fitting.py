"""Training on a corpus: one model, or one per fold of teams so that none scores what it saw."""

import math
import time
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from entrain_core import disk
from entrain_core.corpus import needs
from entrain_core.corpus.model import Corpus
from entrain_core.digest import digest
from entrain_core.errors import InputError
from entrain_core.options import Progress, silent
from entrain_core.style import record
from entrain_core.style.config import ModelConfig, TrainingOptions
from entrain_core.style.contexts import spoken_utterances
from entrain_core.style.record import ModelRecord
from entrain_core.style.training import splits

DEFAULT_MINUTES = {"default": 5, "paper": math.inf}
UNFINISHED = ".unfinished-"
_MODEL_FILES = (
    *(record.FINGERPRINTS, record.SUBWORDS, record.WORDS, record.CORPUS_WORDS),
    *(record.WEIGHTS, record.RECORD),
)


@dataclass(frozen=True)
class Trained:
    """``recall`` is on the conversations of ``part``, and empty if none were held out."""

    record: ModelRecord
    part: str
    recall: pd.DataFrame

    def __str__(self) -> str:
        size = f"{self.record.parameters:,} parameters, {self.record.examples:,} examples."
        if self.record.config.pretrained:
            size += " It started from the bundled model."
        if self.recall.empty:
            return f"{size} Too little could be held out, by team, to measure recall."
        cells = ", ".join(
            f"R@{row.rank} {row.recall:.1f} ({row.ci_low:.1f} to {row.ci_high:.1f})"
            for row in self.recall.itertuples()
        )
        return f"{size}\nOn {self.recall['n'].iloc[0]:,} {self.part} contexts, in %: {cells}"


def training_utterances(corpus: Corpus, config: ModelConfig, bpemb: Path | None) -> pd.DataFrame:
    """The corpus's talk, unless the corpus or the choice of vectors rules a training out."""
    if lacks := needs.lacking(corpus, [needs.TEXT]):
        raise InputError("A model can't be trained", lacks)
    if bpemb and config.preset != "paper":
        raise InputError(
            "BPEmb vectors are for the paper's preset", "Choose it, or leave them out."
        )
    return spoken_utterances(corpus)


def train_single(
    corpus: Corpus,
    out: Path,
    config: ModelConfig,
    *,
    minutes: float | None = None,
    bpemb: Path | None = None,
    progress: Progress = silent,
) -> Trained:
    """Train one model on a corpus's training teams. The same call resumes an interrupted one.

    A model already in ``out`` stays until the new one is whole.
    """
    from entrain_core.style.evaluation import recall_hits, recall_table
    from entrain_core.style.training.fitting import (
        check_trainable,
        evaluation_size,
        starting_config,
        train_model,
    )

    out, minutes = out.expanduser(), minutes or DEFAULT_MINUTES[config.preset]
    _check_replaceable(out)
    utterances = training_utterances(corpus, config, bpemb)
    share = splits.HELD_OUT_SHARE[config.preset]
    split = utterances["conversation"].map(
        splits.split_conversations(corpus.conversations, share, config.seed)
    )
    taught, held_out = utterances[split == "train"], utterances[split == "validation"]
    check_trainable(taught, config)
    config = starting_config(config, utterances)

    work = out / f"{UNFINISHED}{digest(taught, held_out, config, bpemb)}"
    work.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / ".training.lock", blocking=False):
            model = train_model(
                taught, held_out, config, work, minutes=minutes, bpemb=bpemb, progress=progress
            )
            disk.remove(out / record.RECORD)
            disk.remove(out / record.CORPUS_WORDS)
            for name in _MODEL_FILES:
                if (work / name).exists():  # Only an adapted model has CORPUS_WORDS.
                    (work / name).replace(out / name)
            for unfinished in list(out.glob(f"{UNFINISHED}*")):
                disk.remove(unfinished)
    except Timeout as error:
        raise InputError("Another training is writing here", "Wait for it to end.", out) from error

    progress("Measuring recall", 1)
    part = "test" if (split == "test").any() else "validation"
    most = 3 * evaluation_size(config, minutes)
    recall = recall_table(
        recall_hits(model.adapt(utterances["spoken"]), utterances[split == part], most, config.seed)
    )
    return Trained(model.record, part, recall)


def _check_replaceable(out: Path) -> None:
    is_model = (out / record.FINGERPRINTS).is_file()
    ours = {*_MODEL_FILES, record.TWIN} if is_model else {record.TWIN}
    if out.is_file() or any(entry.name not in ours for entry in out.glob("[!.]*")):
        raise InputError(
            "This holds something other than a single model, so it was left as it is",
            "Name a new or empty folder.",
            out,
        )


def cross_fit(
    corpus: Corpus, folder: Path, config: ModelConfig, options: TrainingOptions, progress: Progress
) -> None:
    """A model per fold of teams, each trained on the other folds. Finished ones are kept."""
    from entrain_core.style.training.fitting import check_trainable, starting_config, train_model

    utterances = training_utterances(corpus, config, options.bpemb)
    fold_of = splits.team_folds(utterances["team"], options.folds, config.seed)
    folds = range(fold_of.max() + 1)
    portions = [_train_test_split(utterances[fold_of != fold], config.seed) for fold in folds]
    for taught, _ in portions:
        check_trainable(taught, config)
    config = starting_config(config, utterances)

    tasks = list(product([True, False] if options.twin else [True], folds))
    for done, (stylebook, fold) in enumerate(tasks):
        target = record.fold_folder(folder if stylebook else folder / record.TWIN, fold)
        if (target / record.RECORD).is_file():
            continue
        title, steps = f"fold {fold + 1} of {len(folds)}", None
        if not stylebook:
            title += ", without the stylebook"
            # For a fair comparison, a twin takes as many steps as its model, not as much time.
            steps = ModelRecord.read(record.fold_folder(folder, fold)).history[-1].step
        train_model(
            *portions[fold],
            config.model_copy(update={"stylebook": stylebook}),
            target,
            minutes=options.minutes / len(tasks),
            steps=steps,
            bpemb=options.bpemb,
            progress=_part_of(progress, title, done, len(tasks)),
        )


def _train_test_split(utterances: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    held_out = splits.held_out_teams(utterances["team"], splits.HELD_OUT_SHARE["default"], seed)
    return utterances[~held_out], utterances[held_out]


def _part_of(progress: Progress, title: str, done: int, total: int) -> Progress:
    """One model's progress as a part of the whole; the models to come take as long as this one."""
    began = time.monotonic()

    def report(message: str, fraction: float, /, **details: Any) -> None:
        left = details.get("seconds_left")
        if left is not None:
            whole = left / (1 - fraction) if fraction < 1 else time.monotonic() - began
            left += whole * (total - done - 1)
        shown = {"history": details.get("history", []), "seconds_left": left}
        progress(f"{message}: {title}", (done + fraction) / total, **shown)

    return report
