"""The folder that ``entrain align`` or ``export`` writes: annotations, sound and metadata."""

import json
import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile

from entrain_core import disk
from entrain_core.corpus.model import Corpus
from entrain_core.errors import InputError
from entrain_core.formats.column_tiers import own_columns_as_labels
from entrain_core.formats.delimited import write_csv
from entrain_core.formats.names import name_key
from entrain_core.formats.praat import read_pitch_file
from entrain_core.formats.textgrid import textgrid
from entrain_core.options import Progress, silent
from entrain_core.speech.audio import Recording

_WRITTEN, _SCRATCH = ".written.json", ".writing"
_BLOCK_SECONDS = 60


def check_folder(out: Path, source: Path | None = None) -> None:
    """Refuse a folder that holds anything but an earlier run's files, just as they were written."""
    if source and out.resolve().is_relative_to(source.resolve()):
        raise InputError(
            "This lies in the source, whose conversations would then be there twice",
            "Name a folder outside it.",
            out,
        )
    if out.is_file():
        raise InputError("This is a file", "Name a new or empty folder.", out)
    written = _written(out)
    for file in sorted(out.glob("[!.]*")):
        if _stamp(file) not in written and not disk.is_litter(file):
            raise InputError(
                "This was edited, or not written by Entrain, so the folder was left alone",
                "Name a new or empty folder.",
                file,
            )


def _write_textgrid(part: Corpus, stem: Path, duration: float) -> None:
    part = replace(part, labels=pd.concat([part.labels, own_columns_as_labels(part.utterances)]))
    Path(f"{stem}.TextGrid").write_bytes(textgrid(part, duration).encode())


def write_folder(
    corpus: Corpus,
    out: Path,
    progress: Progress = silent,
    write: Callable[[Corpus, Path, float], None] = _write_textgrid,
) -> None:
    """``write`` gets each conversation, its file without a suffix, and its sound's duration."""
    scratch = out / _SCRATCH
    disk.remove(scratch)
    scratch.mkdir(parents=True)
    try:
        names = file_names(corpus.conversations["conversation"].tolist())
        for number, (conversation, part) in enumerate(corpus.by_conversation()):
            progress("Writing annotations and sound", number / len(names))
            duration = _write_sound(part.recordings, scratch, names[conversation])
            write(part, scratch / names[conversation], duration)
        for title in ("conversations", "speakers"):
            table = corpus.tables()[title]
            if len(table):
                named = table.assign(conversation=table["conversation"].map(names))
                write_csv(named.dropna(axis="columns", how="all"), scratch / f"{title}.csv")

        check_folder(out)
        new = sorted(scratch.iterdir())
        disk.write_text(out / _WRITTEN, json.dumps([*_written(out), *map(_stamp, new)]))
        for old in out.glob("[!.]*"):
            old.unlink()
        for file in new:
            file.replace(out / file.name)
    finally:
        disk.remove(scratch)


def file_names(names: list[str]) -> dict[str, str]:
    """For each name, one that any system allows for a file and can tell from the others."""
    safe: dict[str, str] = {}
    taken: set[tuple[str, ...]] = set()
    for name in names:
        stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).encode()[:110].decode(errors="ignore")
        stem = stem.strip(" .~") or "unnamed"
        if re.fullmatch(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?", stem):
            stem = f"_{stem}"
        safe[name], number = stem, 1
        while name_key(safe[name]) in taken:
            number += 1
            safe[name] = f"{stem} ({number})"
        taken.add(name_key(safe[name]))
    return safe


def _write_sound(recordings: pd.DataFrame, folder: Path, name: str) -> float:
    """A file per speaker, or one for those who share a microphone. Returns the latest end."""
    speakers = file_names(recordings["speaker"].tolist())
    with_sound = recordings.dropna(subset="path")
    sharing = with_sound.groupby(["path", "channel"])["speaker"].agg(list)
    shared: list[str] = next((group for group in sharing if len(group) > 1), [])
    end = 0.0
    for row in with_sound[~with_sound["speaker"].isin(shared[1:])].itertuples():
        stem = name if row.speaker in shared else f"{name}_{speakers[row.speaker]}"
        end = max(end, _write_track(row, folder, stem))
    # One track for a shared microphone stays one, since its overlaps must not be measured.
    tracks = recordings["pitch_path"][recordings["speaker"].isin(shared)]
    for row in recordings.dropna(subset="pitch_path").itertuples():
        is_shared = row.speaker in shared and (tracks == row.pitch_path).all()
        _write_pitch(row, folder, name if is_shared else f"{name}_{speakers[row.speaker]}")
    return end


def _write_pitch(row: Any, folder: Path, stem: str) -> None:
    """A copy of the track if its clock and first column are the speaker's; else a table of them."""
    track = Path(row.pitch_path)
    if not row.offset and (track.suffix.lower() != ".f0" or row.channel <= 0):
        shutil.copyfile(track, folder / f"{stem}{track.suffix}")
        return
    times, hertz = read_pitch_file(track)
    own = hertz[:, row.channel if 0 <= row.channel < hertz.shape[1] else 0]
    np.savetxt(folder / f"{stem}.f0", np.column_stack([times + row.offset, own]), "%.9g")


def _write_track(row: Any, folder: Path, stem: str) -> float:
    """A copy of the file if it is mono and on the conversation's clock; else FLAC that is."""
    with Recording.of(row) as recording:
        if recording.info.channels == 1 and recording.offset == 0:
            shutil.copyfile(recording.path, folder / f"{stem}{recording.path.suffix}")
            return recording.end
        with soundfile.SoundFile(folder / f"{stem}.flac", "w", recording.rate, 1, "PCM_24") as file:
            for start in np.arange(0, recording.end, _BLOCK_SECONDS):
                samples = recording.read(start, min(start + _BLOCK_SECONDS, recording.end))
                file.write(np.clip(samples, -1, 1))
        return recording.end


def _written(out: Path) -> list[str]:
    try:
        return list(json.loads((out / _WRITTEN).read_bytes()))
    except (OSError, ValueError):
        return []


def _stamp(file: Path) -> str:
    return f"{file.name} {file.stat().st_size} {file.stat().st_mtime_ns}"
