"""The Style page's maps and profiles. Each is computed on first use, and kept in the cache."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pandas as pd

from entrain_core.digest import digest
from entrain_core.measures.convergence.curves import interval_numbers
from entrain_core.options import Progress, silent
from entrain_core.study import parquet
from entrain_core.study.folder import Study
from entrain_core.study.store import CACHE
from entrain_core.style import maps, profiles
from entrain_core.style.contexts import spoken_utterances
from entrain_core.style.exploration import METHODS

FAMILY = "style"
FOLDER = f"{CACHE}/style_tables"
# These take seconds. The other projections are background jobs.
QUICK = ("sample", "tsne_2d", "entries", "profiles", "examples")
_computing_ahead = threading.Lock()


def has_embeddings(study: Study) -> bool:
    """Whether the model has a stylebook, and knows the language of some conversation."""
    coverage = study.table("coverage", FAMILY)
    return _is_format_1(study) or ("embedded" in coverage and bool(coverage["embedded"].any()))


def mapped(study: Study) -> pd.DataFrame:
    """The ``spoken`` text of the utterances on a map, by utterance number."""
    if _is_format_1(study):
        return study.corpus.utterances.loc[study.table("sample", FAMILY)["utterance"], ["spoken"]]
    return maps.sampled(_embedded(study)[["spoken"]], maps.MAPPED, study.settings.seed)


def is_kept(study: Study, name: str) -> bool:
    return (name in QUICK and _is_format_1(study)) or parquet.is_whole(_folder(study, name))


def style_table(study: Study, name: str) -> pd.DataFrame:
    """One of ``QUICK``, or a projection's coordinates for each of the :func:`mapped` utterances."""
    if name in QUICK and _is_format_1(study):
        return pd.DataFrame() if name == "profiles" else study.table(name, FAMILY)
    results, folder = study.folder_of(FAMILY), _folder(study, name)
    if parquet.is_whole(folder):
        return parquet.read_tables(folder)[name]
    table = _computed(study, name).reset_index(drop=True)
    with suppress(PermissionError):  # A study can be read without the right to write to it.
        if results.is_dir():  # Else the study or some of its conversations were removed meanwhile.
            parquet.write_tables(folder, {name: table})
    return table


def compute_ahead(study: Study) -> None:
    """Have the ``QUICK`` tables kept, without loading PyTorch into this process.

    Nothing is raised. Whoever asks for a table that failed here gets the error.
    """
    with _computing_ahead:
        if not all(is_kept(study, name) for name in QUICK):
            command = [sys.executable, "-P", "-m", __name__, str(study.path)]
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)


def project_sample(study: Study, *, method: str, progress: Progress = silent) -> None:
    """The job that computes one of the slower projections."""
    wait = "; its first start on a computer takes a minute" if method == "umap_2d" else ""
    progress(f"Computing {METHODS[method]}{wait}", 0.1)
    style_table(study.as_analyzed(FAMILY), method)


def _computed(study: Study, name: str) -> pd.DataFrame:
    model, seed = study.model_folder, study.settings.seed
    match name:
        case "sample":
            sample = maps.sampled(mapped(study), maps.SAMPLE, seed)
            return maps.embedded(model, sample["spoken"]).assign(utterance=sample.index)
        case "entries":
            return profiles.stylebook_entries(model, mapped(study))
        case "profiles":
            users, utterances = style_table(study, "entries"), _embedded(study)
            entries = users["entry"][users["in_profile"]].unique().tolist()
            intervals = study.settings.convergence.intervals
            interval = interval_numbers(study.corpus.utterances, intervals)[utterances.index]
            return profiles.speaker_profiles(model, utterances.assign(interval=interval), entries)
        case "examples":
            return maps.example_view(model, seed)
    if _is_format_1(study):
        return maps.map_points(maps.vectors(study.table("sample", FAMILY), "style"), name, seed)
    return maps.utterance_map(model, mapped(study)["spoken"], name, seed)


def _embedded(study: Study) -> pd.DataFrame:
    utterances, coverage = spoken_utterances(study.corpus), study.table("coverage", FAMILY)
    return utterances[utterances["conversation"].isin(coverage["conversation"][coverage["known"]])]


def _is_format_1(study: Study) -> bool:
    """Such results hold their own tables, of a sample of the utterances."""
    return not study.table("sample", FAMILY).empty


def _folder(study: Study, name: str) -> Path:
    return study.path / FOLDER / digest(study.folder_of(FAMILY).name, name)


def _keep_quick_tables(study: Study) -> None:
    from entrain_core.style.devices import one_thread

    with one_thread():
        for name in QUICK:
            style_table(study, name)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(19)  # The dashboard's pages come first.
    _keep_quick_tables(Study(sys.argv[1]).as_analyzed(FAMILY))
