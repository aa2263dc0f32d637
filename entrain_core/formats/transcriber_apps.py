"""Transcription programs and corpora that write a recording's transcript in several versions."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from entrain_core.formats.files import File
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.rows import Row, linked_media

# For each, the versions from the fullest down, and the further files of a recording's folder.
_VERSIONS = {
    "aTrain": (
        "transcription.json transcription_timestamps.txt transcription_maxqda.txt "
        "transcription.txt transcription_nvivo.txt transcription.srt",
        r"metadata\.txt|log\.txt",
    ),
    "CANDOR": (
        "transcript_audiophile.csv transcript_cliffhanger.csv transcript_backbiter.csv "
        "transcribe_output.json",
        r"metadata\.json|audio_video_features\.csv|raw/.*|processed/(?:.*\.json|[0-9a-f]{24}\..*)",
    ),
}
_OWNERS = {name: app for app, (names, _) in _VERSIONS.items() for name in names.split()}
_ANCHOR = re.compile(r"ts_(\d+)_(\d+)(?:_(.*))?")
_NOSCRIBE_STAMP = re.compile(r"\s*\[\d\d:\d\d:\d\d\]")


def recording_folder(path: PurePosixPath) -> PurePosixPath | None:
    """The folder that names the conversation, for a file whose own name is always the same."""
    if path.name not in _OWNERS:
        return None
    return path.parent.parent if path.parent.name == "transcription" else path.parent


def without_other_versions(files: list[File], report: ImportReport) -> list[File]:
    """The files, with only the fullest transcript of each recording's folder."""
    versions = defaultdict(list)
    for file in files:
        if (folder := recording_folder(PurePosixPath(file.name))) is not None:
            versions[folder, _OWNERS[file.path.name]].append(file)
    best = {
        key: min(each, key=lambda f: list(_OWNERS).index(f.path.name))
        for key, each in versions.items()
    }

    def original(file: File) -> File:
        path = PurePosixPath(file.name)
        for folder in path.parents[:2]:
            for app, (_, others) in _VERSIONS.items():
                is_other = re.fullmatch(others, str(path.relative_to(folder)))
                if (folder, app) in best and (is_other or file in versions[folder, app]):
                    return best[folder, app]
        return file

    kept = []
    for file in files:
        if best and (first := original(file)) != file:
            report.record(file.name, f"not used: goes with {first.name}")
        else:
            kept.append(file)
    return kept


def is_noscribe(file: File) -> bool:
    return b'name="ts_' in file.path.read_bytes() if file.path.stat().st_size < 2**26 else False


def read_noscribe(file: File, report: ImportReport) -> list[Row]:
    """noScribe's HTML has an anchor for each segment, named ts_START_END_SPEAKER in milliseconds.

    A name that is written before a paragraph counts, since users correct that and not the anchors.
    "//S01: text//" is an overlap.
    """
    from bs4 import BeautifulSoup

    page = BeautifulSoup(file.text(), "html.parser")
    source = page.find("meta", attrs={"name": "audio_source"})
    name = re.split(r"[\\/]", str(source.get("content", "")))[-1] if source else ""
    fields = {"_media": linked_media({name: 0} if name else {}), "automatic_text": True}
    rows: list[Row] = []
    speaker = None
    for paragraph in page.find_all("p"):
        segments: list[Row] = []
        lead = ""
        for text in paragraph.strings:
            anchor = text.find_parent("a") or text.find_previous_sibling("a")
            found = _ANCHOR.fullmatch(str(anchor.get("name", "")) if anchor else "")
            if found and not (segments and segments[-1]["anchor"] == found.groups()):
                segments.append({"anchor": found.groups(), "text": lead})
                lead = ""
            if segments:
                segments[-1]["text"] += text
            else:
                lead += text
        overlapping = None
        for number, segment in enumerate(segments):
            start, end, marked = segment["anchor"]
            text = _NOSCRIBE_STAMP.sub("", segment["text"]).strip()
            if found := re.match(r"//\s*([^:/]{1,40}):", text):
                overlapping, text = found[1], text[found.end() :]
            elif text.startswith("//"):
                overlapping = None
            elif number == 0 and marked != "":
                found = re.match(r"([^:.,?!]{1,40}):", text)
                speaker = found[1] if found else speaker or marked
                text = text[found.end() :] if found else text
            if re.search(r"\w", text := text.strip().strip("/").strip()):
                times = {"start": int(start) / 1000, "end": int(end) / 1000}
                rows.append(fields | times | {"speaker": overlapping or speaker, "text": text})
    return rows
