"""Recordings with no transcript: grouping them into conversations, and detecting speech."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import PurePosixPath

import pandas as pd

from entrain_core.errors import InputError
from entrain_core.formats.files import File
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.names import is_role_name, normalize_name
from entrain_core.formats.recordings import distinct_recordings
from entrain_core.speech.audio import AudioInfo, info
from entrain_core.speech.microphones import detect_units
from entrain_core.wording import some

# The most that one conversation's files may differ in length, by how they are named.
_TOLERANCE_SECONDS = {"role": 10.0, "name": 0.5}

Track = tuple[str, File, int]


def read_untranscribed(
    files: list[File], report: ImportReport
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The inter-pausal units, as utterances with no text, and the table of recordings.

    A file whose channels hold different voices is a conversation. Other files are joined by name:
    "call1_A" and "call1_B", "call1/A" and "call1/B", or "agent/call1" and "caller/call1".
    """
    infos: dict[File, AudioInfo] = {}
    for file in distinct_recordings(files):
        with report.catch_errors(file.name, "sound"):
            infos[file] = info(file.path)
    stems = pd.Series([file.path.stem for file in infos], dtype="str")
    found: dict[str, tuple[pd.DataFrame, pd.DataFrame]] = {}
    single = {}
    for file, repeated in zip(infos, stems.duplicated(keep=False), strict=True):
        name = normalize_name(
            str(PurePosixPath(file.name).with_suffix("")) if repeated else file.path.stem
        )
        if infos[file].channels > 1:
            tracks = [(f"channel {n + 1}", file, n) for n in range(infos[file].channels)]
            with suppress(InputError):
                found[name] = _conversation(name, tracks, report)
        if name not in found:
            single[file] = infos[file]
    for name, tracks in _group_files(single):
        with report.catch_errors(tracks[0][1].name, "sound"):
            name = name if name not in found else f"{name} ({tracks[0][1].name})"
            found[name] = _conversation(name, tracks, report)
    if not found:
        return pd.DataFrame(), pd.DataFrame()
    report.note(f"There is no transcript, so speech was detected in the sound of {some(found)}.")
    utterances, recordings = (
        pd.concat(each, ignore_index=True) for each in zip(*found.values(), strict=True)
    )
    return utterances, recordings


def _conversation(
    name: str, tracks: list[Track], report: ImportReport
) -> tuple[pd.DataFrame, pd.DataFrame]:
    renamed = report.reading.speakers
    recordings = pd.DataFrame(
        [
            (name, renamed.get(speaker, speaker), str(file.path), n, 0.0)
            for speaker, file, n in tracks
        ],
        columns=["conversation", "speaker", "path", "channel", "offset"],
    )
    utterances = detect_units(recordings)
    files = dict(zip(recordings["speaker"], (file.name for _, file, _ in tracks), strict=True))
    for file in files.values():
        report.record(file, "recording")
        report.files[file].conversations.append(name)
    for file, count in utterances["speaker"].map(files).value_counts().items():
        report.files[str(file)].utterances = count
    with_speech = recordings[recordings["speaker"].isin(utterances["speaker"])]
    return utterances, with_speech


def _group_files(infos: dict[File, AudioInfo]) -> list[tuple[str, list[Track]]]:
    """The files grouped by conversation. A file with no partner is a group of its own."""
    groups = defaultdict(list)
    for file in infos:
        for key, speaker in _name_splits(PurePosixPath(file.name)):
            groups[key].append(
                (normalize_name(speaker), file, 0 if infos[file].channels == 1 else -1)
            )
    remaining, joined = set(infos), []
    for (*_, kind, _, name), tracks in sorted(groups.items()):
        lengths = [infos[file].duration for _, file, _ in tracks]
        fits = len(tracks) > 1 and max(lengths) - min(lengths) <= _TOLERANCE_SECONDS[kind]
        if fits and remaining.issuperset(file for _, file, _ in tracks):
            remaining -= {file for _, file, _ in tracks}
            joined.append((normalize_name(name), tracks))
    return joined + [(file.path.stem, [("", file, 0)]) for file in infos if file in remaining]


def _name_splits(path: PurePosixPath) -> list[tuple[tuple[int, str, str, str], str]]:
    """Each way to split a path into a conversation and a speaker. The likeliest key sorts first."""
    folder, above = str(path.parent), str(path.parent.parent)
    candidates = []
    for separator in re.finditer(r"[ _.-]+", path.stem):
        before, after = path.stem[: separator.start()], path.stem[separator.end() :]
        candidates += [(0, folder, before, after), (1, folder, after, before)]
    candidates.append((2, above, path.stem, path.parent.name))
    candidates.append((3, above, path.parent.name or "conversation", path.stem))
    splits = []
    for rank, parent, conversation, speaker in candidates:
        if is_role_name(speaker):
            splits.append(((rank, "role", parent, conversation), speaker))
        # Takes and sessions are numbered, and people aren't.
        if conversation and speaker.isalpha() and rank in (0, 3):
            splits.append(((4 + rank, "name", parent, conversation), speaker))
    return splits
