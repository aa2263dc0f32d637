"""Matching recordings and pitch tracks to conversations, and channels to speakers."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

import pandas as pd

from entrain_core.errors import InputError
from entrain_core.formats.files import PITCH_SUFFIXES, File
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.names import name_key
from entrain_core.formats.praat import read_pitch_file
from entrain_core.formats.rows import Row
from entrain_core.speech.audio import SUFFIXES, Recording
from entrain_core.speech.microphones import ChannelLevels, channel_levels
from entrain_core.wording import some

_MAX_SPARE = 50

_WARNINGS = {
    "late": "Times run past the end of the recording in {}. Check the time unit, and that the "
    "recording is whole.",
    "swapped": "The recordings of {} are swapped: each speaker is heard in the file named for "
    "another. They were matched by sound.",
    "contradicted": "The channels chosen for {} look swapped: the speakers are louder on others.",
    "crosstalk": "Crosstalk in {}: partners are heard on each other's microphones, which can make "
    "their voices look alike.",
    "clipped": "Clipping in {}: the recording was too loud, which distorts intensity and voice "
    "quality.",
    "silent": "The recording is silent where these speak: {}. Check that it is the right one.",
    "unmatched": "No transcript is named like {}. Rename these, or choose them for a speaker.",
    "unowned": "These pitch tracks could be anyone's, and were not used: {}. Name each after its "
    "conversation and speaker.",
}

NO_RECORDING = "(no recording)"
_PREFERRED_FORMATS = (".wav", ".flac", ".sph", ".aiff", ".aif", ".opus", ".ogg", ".m4a", ".mp3")
_CROSSTALK_DB = 10
_CLIPPED_SHARE = 0.002
_TOLERANCE_SECONDS = 0.5
_SILENT_DB = -80

Key = tuple[str, ...]
Track = tuple[File, int]
Problems = dict[str, list[str]]


def match_recordings(
    utterances: pd.DataFrame, files: list[File], report: ImportReport
) -> pd.DataFrame:
    """The corpus's table of recordings."""
    rows: list[Row] = []
    problems: Problems = defaultdict(list)
    candidates = _by_conversation(utterances, files, report)
    unmatched = candidates.pop("", [])
    spare = [file for file in unmatched if file.suffix not in PITCH_SUFFIXES][:_MAX_SPARE]
    columns = ["conversation", "speaker", "start", "end", "_offset", "_media", "_file"]
    named = utterances.loc[utterances["speaker"].notna(), columns]
    for conversation, part in named.groupby("conversation", sort=False):
        own = candidates.get(conversation, [])
        sounds = [file for file in own if file.suffix not in PITCH_SUFFIXES]
        fields: dict[str, Row] = {}
        if sounds or spare:
            fields = _choose_channels(conversation, part, sounds, spare, problems, report)
        speakers = sorted(set(part["speaker"]))
        tracks = [file for file in own if file not in sounds]
        chosen = _files_by_speaker(tracks, speakers, conversation)
        rest = {speaker: row for speaker, row in fields.items() if speaker not in chosen}
        for track in (track for track in tracks if track not in chosen.values()):
            if _fits_recording(track, list(rest.values()), report):
                chosen, rest = chosen | dict.fromkeys(rest, track), {}
            elif len(chosen) < len(speakers):
                problems["unowned"].append(track.name)
        for speaker, track in chosen.items():
            _record_use(track, "pitch track", conversation, report)
            fields.setdefault(speaker, {})["pitch_path"] = str(track.path)
        rows += [{"conversation": conversation, "speaker": s} | row for s, row in fields.items()]

    problems["unmatched"] = [file.name for file in unmatched if file.name not in report.files]
    for name in problems["unmatched"]:
        report.record(name, "not used: no transcript of this name")
    for file in files:
        if file.name not in report.files:
            report.record(file.name, "not used: chosen for no speaker")
    for kind, message in _WARNINGS.items():
        if problems[kind]:
            report.note(message.format(some(problems[kind])), warning=True)
    return pd.DataFrame(rows)


def _by_conversation(
    utterances: pd.DataFrame, files: list[File], report: ImportReport
) -> dict[str, list[File]]:
    """The files by conversation, with "" for none. The longest matching prefix or suffix wins."""
    known: dict[Key, set[str]] = defaultdict(set)
    folders: dict[str, set[PurePosixPath]] = defaultdict(set)
    spellings: dict[str, set[str]] = defaultdict(set)
    origins = utterances[["conversation", "_file", "_media"]].drop_duplicates().fillna("")
    for conversation, transcript, linked in origins.to_numpy().tolist():
        path = PurePosixPath(transcript)
        folders[conversation].add(path.parent)
        stems = [*(_stem(name) for name in _linked(linked)), path.stem.removesuffix(".transcript")]
        for name in (conversation, *stems):
            spellings[conversation].add(name)
            known[name_key(name)].add(conversation)

    def owner(file: File) -> str:
        folder, stem = _path_keys(file.name)
        path = PurePosixPath(file.name)
        # "call 1" begins "call 1 left", but "1" doesn't end "take 1".
        keys = [stem, folder + stem]
        for size in range(len(stem) - 1, 0, -1):
            keys.append(stem[:size])
            if not stem[-size].isdigit():
                keys.append(stem[-size:])
        for key in filter(None, [*keys, folder]):
            fits = known.get(key, set())
            near = {name for name in fits if path.parent in folders[name]}
            exact = {name for name in fits if path.stem in spellings[name]}
            for choice in (fits, near, exact):
                if len(choice) == 1:
                    return min(choice)
        return ""

    found = defaultdict(list)
    for file in files:
        found[owner(file)].append(file)
    if len(folders) == 1 and list(found) == [""] and len(files) <= utterances["speaker"].nunique():
        names = some(file.name for file in files)
        report.note(
            f"Despite their names, {names} and the only transcript were matched.", warning=True
        )
        return {min(folders): files}
    return found


def _linked(media: str) -> dict[str, float]:
    """The reverse of :func:`entrain_core.formats.rows.linked_media`."""
    return dict(json.loads(media or "{}"))


def _stem(name: str) -> str:
    """A recording's name without its suffix, if it has one."""
    path = PurePosixPath(name)
    return path.stem if path.suffix.lower() in SUFFIXES else name


def _record_use(file: File, kind: str, conversation: str, report: ImportReport) -> None:
    """Record that a conversation uses a file."""
    if file.name not in report.files:
        report.record(file.name, kind)
    if conversation not in report.files[file.name].conversations:
        report.files[file.name].conversations.append(conversation)


def _path_keys(name: str) -> tuple[Key, Key]:
    """The :func:`name_key` of a file's folder, and of its name without the suffix."""
    path = PurePosixPath(name)
    return name_key(path.parent.name), name_key(path.stem)


def _files_by_speaker(
    files: list[File], speakers: list[str], conversation: str, transcripts: Iterable[str] = ()
) -> dict[str, File]:
    """The files that are named for a speaker, in their own name or their folder's.

    A file that is named just like the conversation, or like a transcript of several speakers, is
    everybody's, unless every speaker has one.
    """
    if len(speakers) == 1 and len(files) == 1:
        return {speakers[0]: files[0]}
    title = name_key(conversation)
    found: dict[str, File] = {}
    for speaker in speakers:
        name = name_key(speaker)
        for file in files:
            folder, stem = _path_keys(file.name)
            if stem in (name, title + name, name + title) or (folder, stem) == (name, title):
                found.setdefault(speaker, file)
    if len(found) == len(speakers):
        return found
    shared = {title, *(_path_keys(name)[1] for name in transcripts)}
    return {
        speaker: file
        for speaker, file in found.items()
        if (keys := _path_keys(file.name))[1] not in shared or keys[0] == name_key(speaker)
    }


def _fits_recording(track: File, heard: list[Row], report: ImportReport) -> bool:
    """Whether speakers are in one recording, named like a pitch track with their channels."""
    if {name_key(Path(row["path"]).stem) for row in heard} != {name_key(track.path.stem)}:
        return False
    with report.catch_errors(track.name, "a pitch track"):
        columns, channels = read_pitch_file(track.path)[1].shape[1], {r["channel"] for r in heard}
        return len(channels) == 1 if columns == 1 else channels <= set(range(columns))
    return False


def distinct_recordings(files: list[File]) -> list[File]:
    """One file for each name, in the preferred format."""
    best: dict[PurePosixPath, File] = {}
    for file in sorted(files, key=lambda f: (*_PREFERRED_FORMATS, f.suffix).index(f.suffix)):
        best.setdefault(PurePosixPath(file.name).with_suffix(""), file)
    return sorted(best.values(), key=lambda file: file.name)


@dataclass
class _Audio:
    """A conversation's recordings, and each speaker's level on each of their channels."""

    speakers: list[str]
    named: dict[str, File]
    recordings: dict[File, Recording]
    levels: ChannelLevels | None

    @cached_property
    def tracks(self) -> list[Track]:
        return [(f, n) for f, each in self.recordings.items() for n in range(each.info.channels)]

    @cached_property
    def by_level(self) -> dict[str, Track]:
        owners = self.levels.owners() if self.levels else None
        return dict(zip(self.speakers, (self.tracks[n] for n in owners or ()), strict=False))

    def choices(self) -> dict[str, Track]:
        mixes = [(file, -1) for file, channel in self.tracks if channel == 1]
        return {_track_name(track): track for track in [*self.tracks, *mixes]}

    def guesses(self) -> dict[str, Track]:
        """Each speaker's track: by level if decisive, else by file name, else a shared mix."""

        def whole(file: File) -> Track:
            return file, -1 if (file, 1) in self.tracks else 0

        one_file_each = len({file for file, _ in self.by_level.values()}) == len(self.speakers)
        if self.by_level and (one_file_each or not self.named):
            return self.by_level
        unnamed = [file for file in self.recordings if file not in self.named.values()]
        shared = dict.fromkeys(self.speakers, whole(unnamed[0])) if unnamed else {}
        return shared | {speaker: whole(file) for speaker, file in self.named.items()}


def _track_name(track: Track) -> str:
    file, channel = track
    return f"{file.name}, {'all channels' if channel < 0 else f'channel {channel + 1}'}"


def _open_audio(
    conversation: str, utterances: pd.DataFrame, files: list[File], report: ImportReport
) -> _Audio:
    speakers = sorted(set(utterances["speaker"]))
    voices = utterances.groupby("_file")["speaker"].nunique()
    named = _files_by_speaker(files, speakers, conversation, voices.index[voices > 1])
    audio = _Audio(speakers, named, {}, None)
    offsets = utterances.groupby("speaker")["_offset"].first().fillna(0)
    file_offsets = {file: offsets[speaker] for speaker, file in audio.named.items()}
    starts = {
        n: s for each in utterances["_media"].dropna().unique() for n, s in _linked(each).items()
    }
    by_stem = {name_key(_stem(name)): start for name, start in starts.items()}
    # A recording that was renamed starts when the linked ones do, if they agree.
    usual = min(starts.values()) if len(set(starts.values())) == 1 else None
    for file in files:
        start = starts.get(file.path.name, by_stem.get(name_key(file.path.stem), usual))
        if start is not None:
            file_offsets[file] = start
    with ExitStack() as opened:
        for file in files:
            with report.catch_errors(file.name, "sound"):
                recording = Recording(file.path, offset=file_offsets.get(file, offsets.iloc[0]))
                audio.recordings[file] = opened.enter_context(recording)
        if len(audio.recordings) < len(files):
            return _Audio(speakers, {}, {}, None)
        try:
            if files and utterances["start"].notna().any():
                audio.levels = channel_levels(utterances, speakers, list(audio.recordings.values()))
        except InputError as error:
            name = next(file.name for file in files if file.path == error.file)
            report.refuse(name, error.found, error.remedy)
    return audio


def _choose_channels(
    conversation: str,
    utterances: pd.DataFrame,
    files: list[File],
    spare: list[File],
    problems: Problems,
    report: ImportReport,
) -> dict[str, Row]:
    """Each speaker's file, channel and offset. The user may also choose a ``spare`` file."""
    subjects = {
        speaker: f"{speaker} in {conversation}" for speaker in sorted(set(utterances["speaker"]))
    }
    wanted = {report.reading.channels.get(s, "").rpartition(", ")[0] for s in subjects.values()}
    files = distinct_recordings(files) + [file for file in spare if file.name in wanted]
    audio = _open_audio(conversation, utterances, files, report)
    tracks, guesses = audio.choices(), audio.guesses()
    spare_tracks = [_track_name((file, 0)) for file in spare if file not in files]
    choices = [*tracks, *spare_tracks, NO_RECORDING]
    question = ""
    if len(audio.recordings) > 1 and not (audio.levels or audio.named):
        question = f"With no times, {some(f.name for f in files)} could be anyone's"
    chosen = {}
    for speaker, subject in subjects.items():
        guess = _track_name(guesses[speaker]) if speaker in guesses else NO_RECORDING
        title = report.choose(
            "channels", subject, guess, choices, conversation=conversation, question=question
        )
        if title in tracks:
            chosen[speaker] = tracks[title]
            _record_use(tracks[title][0], "recording", conversation, report)
    for kind, name in _find_problems(conversation, utterances, audio, chosen):
        problems[kind].append(name)
    return {
        speaker: {"path": str(file.path), "channel": n, "offset": audio.recordings[file].offset}
        for speaker, (file, n) in chosen.items()
    }


def _find_problems(
    conversation: str, utterances: pd.DataFrame, audio: _Audio, chosen: dict[str, Track]
) -> Iterator[tuple[str, str]]:
    """Each problem with the chosen tracks: its key in ``_WARNINGS``, and what it concerns."""
    if not audio.levels:
        return
    ends = utterances["end"].fillna(utterances["start"]).groupby(utterances["speaker"]).max()
    for speaker, (file, channel) in chosen.items():
        at = audio.speakers.index(speaker), audio.tracks.index((file, max(channel, 0)))
        if ends[speaker] > audio.recordings[file].end + _TOLERANCE_SECONDS:
            yield "late", conversation
        elif audio.levels.decibels[at] < _SILENT_DB:
            yield "silent", f"{speaker} in {conversation}"
        if audio.levels.clipped[at] > _CLIPPED_SHARE:
            yield "clipped", file.name
        if file != audio.named.get(speaker, file) and file in audio.named.values():
            yield "swapped", conversation
    own = [audio.tracks.index(track) for track in chosen.values() if track[1] >= 0]
    if len(own) == len(audio.speakers) and (lead := audio.levels.separation(own)) < _CROSSTALK_DB:
        yield "contradicted" if lead < -1 else "crosstalk", conversation
