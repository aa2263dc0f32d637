"""Removing conversations from a study, as when a participant withdraws.

When a conversation or one of its speakers leaves the corpus, all that Entrain derived goes at once.
Uploads and reviewers' decisions can't be made again, so only :func:`remove_conversations` erases
those. Whatever may still hold the conversation is named.
"""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from entrain_core import disk
from entrain_core.corpus.model import Corpus, recording_files
from entrain_core.digest import content_digests, digest
from entrain_core.errors import InputError
from entrain_core.review import effects
from entrain_core.review.export import EXPORT_RECORDS, export_records
from entrain_core.review.log import log_at
from entrain_core.speech.word_times import keep_only, store_of
from entrain_core.study import copies, export_log
from entrain_core.study.folder import Study
from entrain_core.study.result_files import remove_result_files
from entrain_core.study.sources import UNPACKED, SourceManifest
from entrain_core.study.stages import clear_cache
from entrain_core.study.store import CACHE, MODELS
from entrain_core.study.trusted_paths import original
from entrain_core.style.contexts import spoken_utterances
from entrain_core.style.record import (
    BUNDLED,
    contains_conversation,
    fingerprints,
    fold_folders,
    read_fingerprints,
)
from entrain_core.wording import some

STILL_HELD = "A conversation that has left is still in"


def remove_conversations(study: Study, names: Iterable[str] = ()) -> list[str]:
    """Erase conversations from a study for good, with their uploads, word times and reviews.

    All results go too, since every chance level and test rests on them: run
    :func:`entrain_core.update` afterwards. Your own files are never changed, and the conversations
    are left out whenever those are read again.

    Args:
        study: The study.
        names: The conversations. By default, all that have already left the corpus.

    Returns:
        The models, exports and files of your own that still hold them, for you to deal with.

    >>> copy = entrain_core.Study(shutil.copytree(study.path, "copy"))
    >>> holders = entrain_core.remove_conversations(copy, ["pair01-cooperative"])
    >>> len(copy.corpus.conversations)
    23
    """
    with study.analyzing():
        stored, manifest = study.imported, study.manifest.model_copy(deep=True)
        present = set(stored.conversations["conversation"])
        remains = _with_remains(study, manifest) - present
        removed = {names} if isinstance(names, str) else set(names) or remains
        if unknown := some(sorted(removed - present - remains)):
            raise InputError(f"The study has no conversation {unknown}", "Check the name.")
        if removed >= present:
            raise InputError("No conversation would be left", "Delete the study's folder instead.")
        if not removed:
            return []
        corpus, contents = without(stored, removed), _contents(stored)
        kept = {each for name in present - removed for each in contents[name]}
        own_content = {each for name in present & removed for each in contents[name]} - kept
        holders = _holders(study, manifest, stored, removed)
        erase_derived(study, corpus)
        log_at(study.path / effects.LOG).erase(removed)
        for file, conversation in export_records(study.path / EXPORT_RECORDS):
            if conversation in removed:
                file.unlink()

        doomed, manifest, corpus = _without_copies(study, manifest, corpus, removed)
        forget_files(manifest, removed)
        manifest.removed = sorted({*manifest.removed, *map(digest, removed), *own_content})
        for file in doomed:
            disk.remove(file)
        study.save_corpus(corpus, manifest)
        copies.remove_unused(study)
    return holders


def without(corpus: Corpus, names: Collection[str]) -> Corpus:
    """The corpus without some conversations, its utterances numbered anew."""
    kept = {n: table[~table["conversation"].isin(names)] for n, table in corpus.tables().items()}
    numbers = kept["utterances"].index.get_indexer(kept["words"]["utterance"])
    kept["words"] = kept["words"].assign(utterance=numbers.astype("int64"))
    return replace(corpus, **{name: table.reset_index(drop=True) for name, table in kept.items()})


def removed_before(corpus: Corpus, manifest: SourceManifest) -> list[str]:
    """The conversations that have the name or the content of one that was removed."""
    removed = set(manifest.removed)
    contents = _contents(corpus) if removed else {}
    return [name for name, own in contents.items() if removed & {digest(name), *own}]


def _contents(corpus: Corpus) -> dict[str, list[str]]:
    """Fingerprints of each conversation that outlast new names for its files and speakers.

    One is of its texts and times. The others are of its recordings, with its first start, since
    its text may be automatic.
    """
    texts, starts = (corpus.utterances[name] for name in ("text", "start"))
    rows = corpus.utterances.groupby("conversation", sort=False).indices
    keys = (starts.round(3).astype("str").fillna("") + " " + texts).to_numpy()
    found = {str(name): [digest("\n".join(sorted(keys[at])))] for name, at in rows.items()}
    sounds = corpus.recordings.dropna(subset="path")
    contents = content_digests(list(map(Path, sounds["path"])))
    for name, content in zip(sounds["conversation"], contents, strict=True):
        found[name] += [digest(content, f"{starts[rows[name][0]]:.3f}")] if content else []
    return found


def departed(before: Corpus, after: Corpus) -> list[str]:
    """The conversations that are gone, or have fewer speakers."""
    names = before.conversations["conversation"]
    old, new = (c.speakers["conversation"].value_counts() for c in (before, after))
    shrunk = old.index[old > new.reindex(old.index, fill_value=0)]
    return names[names.isin(shrunk) | ~names.isin(after.conversations["conversation"])].tolist()


def erase_derived(study: Study, remaining: Corpus) -> None:
    """Delete all results and cached stages, and the word times that are not of ``remaining``."""
    clear_cache(study.path / CACHE)
    remove_result_files(study)
    keep_only(remaining, store_of(study.path))
    for log in study.path.glob("jobs/*.log"):
        with suppress(OSError):  # On Windows, a running job's log can't be changed.
            log.write_bytes(b"")
    with study.editing() as index:
        study.commit(index.model_copy(update={"results": {}, "reviewed": {}}))


def note_remains(study: Study, manifest: SourceManifest, before: Corpus, after: Corpus) -> None:
    """Add to an import's report what still holds the conversations that it leaves out."""
    gone = {*before.conversations["conversation"]} - {*after.conversations["conversation"]}
    if gone & _with_remains(study, manifest):
        manifest.report.note(
            "A conversation has left the corpus. The study keeps its reviews or uploaded files, in "
            "case it comes back. To erase them, use Remove on the Corpus page or `entrain remove`.",
            warning=True,
        )
    for holder in _holders(study, SourceManifest(), before, gone):
        manifest.report.note(f"{STILL_HELD} {holder}.", warning=True)


def forget_files(manifest: SourceManifest, names: Collection[str]) -> None:
    """Take conversations, and the files that held only them, out of an import's report."""
    report = manifest.report
    files = _files_of(manifest, names)
    report.files = {name: entry for name, entry in report.files.items() if name not in files}
    for entry in report.files.values():
        entry.conversations = [name for name in entry.conversations if name not in names]
    for key, guess in list(report.guesses.items()):
        if guess.conversation in names or (guess.files and files.issuperset(guess.files)):
            del report.guesses[key]
        guess.files = [name for name in guess.files if name not in files]
    named = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)")
    report.findings = [each for each in report.findings if not named.search(each.message)]


def _files_of(manifest: SourceManifest, names: Collection[str]) -> set[str]:
    """The files that hold these conversations and no others."""
    entries = manifest.report.files.items()
    return {n for n, e in entries if e.conversations and set(e.conversations) <= set(names)}


def _with_remains(study: Study, manifest: SourceManifest) -> set[str]:
    """The conversations that the study has reviews or uploaded files of."""
    reviewed = {each.conversation for each in log_at(study.path / effects.LOG).read()}
    exported = {name for _, name in export_records(study.path / EXPORT_RECORDS)}
    folders = _uploads(study, manifest)
    uploaded = {
        conversation
        for name, entry in manifest.report.files.items()
        if any((folder / name).is_file() for folder in folders)
        for conversation in entry.conversations
    }
    return (reviewed | exported | uploaded) - {""}


def _uploads(study: Study, manifest: SourceManifest) -> list[Path]:
    """The places that are Entrain's copies: uploads, and what came with a received study."""
    return [study.path / place for place in manifest.places if copies.is_copy(place)]


def _is_copy(study: Study, file: Path) -> bool:
    return file.is_relative_to(study.path) and copies.is_copy(file.relative_to(study.path))


def _without_copies(
    study: Study, manifest: SourceManifest, corpus: Corpus, names: Collection[str]
) -> tuple[list[Path], SourceManifest, Corpus]:
    """The study's copies that hold the conversations, and the manifest and corpus without them.

    A table or a zip holds other conversations too, and Entrain doesn't edit such files. It goes
    whole, but for the remaining recordings. The stored corpus keeps what was read from it.
    """
    own, entries = _files_of(manifest, names), manifest.report.files

    def is_shared(name: str) -> bool:
        held = entries[name].conversations if name in entries else []
        return name not in own and (not held or not set(names).isdisjoint(held))

    corpus = copies.with_own_recordings(study, corpus, study.path / UNPACKED)
    doomed = [file for file in map(Path, recording_files(study.imported)) if _is_copy(study, file)]
    uploads = {p: _files_in(study.path / p) for p in manifest.places if copies.is_copy(p)}
    shared = {place for place, files in uploads.items() if any(map(is_shared, files))}
    if shared & set(manifest.sources):  # The other transcripts alone would be another corpus.
        shared |= set(manifest.sources)
        manifest.sources = []
    for place, files in uploads.items():
        doomed += [file for name, file in files.items() if place in shared or name in own]
        if place in shared and place in manifest.tables:
            doomed.append(study.path / place)
        for name in own.intersection(listed := manifest.contents.get(place, {})):
            del listed[name]
    in_use = set(map(Path, recording_files(corpus)))
    return [file for file in doomed if file not in in_use], manifest, corpus


def _files_in(place: Path) -> dict[str, Path]:
    if place.is_file():
        return {place.name: place}
    return {f.relative_to(place).as_posix(): f for f in place.rglob("*") if f.is_file()}


def _holders(
    study: Study, manifest: SourceManifest, corpus: Corpus, names: Collection[str]
) -> list[str]:
    """The models, exports and users' own files that hold any of these conversations."""
    utterances = spoken_utterances(corpus)
    prints = fingerprints(utterances[utterances["conversation"].isin(names)]).values()
    models = {study.model_folder, *filter(Path.is_dir, (study.path / MODELS).glob("*"))} - {BUNDLED}
    own = [study.path / place for place in manifest.places if not copies.is_copy(place)]
    recordings = corpus.recordings["path"][corpus.recordings["conversation"].isin(names)].dropna()
    own += [
        path
        for path in map(Path, recordings.unique() if manifest.version else ())
        if path.exists() and not _is_copy(study, path) and not any(map(path.is_relative_to, own))
    ]
    return [
        *(f"the model {model}" for model in sorted(models) if _has_learned(model, prints)),
        *export_log.holding(study, names),
        *(f"your own {original(path)}{export_log.whereabouts(path)}" for path in own),
    ]


def _has_learned(model: Path, prints: Collection[np.ndarray]) -> bool:
    """Whether a model saw any of these conversations. An unfinished one may have."""
    try:
        stored = [each for fold in fold_folders(model) for each in read_fingerprints(fold)]
    except (InputError, OSError):
        return model.is_dir()
    return any(contains_conversation(own, each) for own in prints for each in stored)
