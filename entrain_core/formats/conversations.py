"""Assigning each row its conversation and speaker, from its fields and its file's name."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from entrain_core.corpus.build import distinct
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.names import (
    is_role_name,
    name_key,
    normalize_name,
    split_names,
    unify_spelling,
)
from entrain_core.formats.rows import SILENCES
from entrain_core.formats.transcriber_apps import recording_folder
from entrain_core.wording import some

_KEYS = ["_file", "_tab", "conversation", "_series", "speaker", "_fallback_speaker"]
# What recognizers call the speech that they give to nobody.
_NOBODY = r"(?i:unknown|unidentified) (?i:speaker)|(?i:speaker) ?(?i:unknown|undefined|\?)|UU|\?"

FILE_NAME = "file name"
JOINS = _SEPARATE, JOINED = "separate conversations", "one conversation"

# If a conversation comes in several formats, the first of these is read.
_PREFERRED_FORMATS = (
    *(".textgrid", ".eaf", ".cha", ".json", ".stm"),
    *(".xlsx", ".csv", ".vtt", ".srt", ".tsv"),
)


@dataclass(slots=True)
class Part:
    """The rows that one file, or one tab of it, has of one conversation."""

    file: str
    tab: str
    given: str
    series: str
    name: str = ""
    speakers: set[str] = field(default_factory=set)
    speaker: str = ""
    left_out: bool = False

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.file)

    @property
    def stem(self) -> str:
        folder = recording_folder(self.path)
        return (folder and folder.name) or self.path.stem.removesuffix(".transcript")


def assign_names(rows: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    """The rows with their final names, without the files that duplicate another."""
    keys = [key for key in _KEYS if key in rows]
    # Work on each combination of names once.
    code, firsts = distinct(rows, keys)
    sizes = np.bincount(code)
    listed = rows[keys].iloc[firsts].reindex(columns=_KEYS).astype("str").fillna("")
    spelled = listed.assign(
        conversation=_unify_case(listed["conversation"], sizes, report),
        speaker=_unify_case(listed["speaker"], sizes, report),
    )
    owner, owner_firsts = distinct(spelled, _KEYS[:4])
    heads = spelled.iloc[owner_firsts]
    parts = [Part(*key) for key in zip(*(heads[key].tolist() for key in _KEYS[:4]), strict=True)]
    for at, speaker in zip(owner.tolist(), spelled["speaker"].tolist(), strict=True):
        if speaker:
            parts[at].speakers.add(speaker)
    for part in parts:
        part.name = part.given or normalize_name(part.tab or part.stem)
    teams = _join_speaker_files([part for part in parts if not part.given], rows, report)
    _resolve_name_collisions(parts, rows, report)
    for file, name in dict.fromkeys((p.file, p.name) for p in parts if not p.left_out):
        report.files[file].conversations.append(name)

    def of_parts(values: list[str]) -> pd.Series:
        return pd.Series(pd.array(values, dtype="str").take(owner), listed.index)

    def spread(values: pd.Series) -> pd.Series:
        return pd.Series(values.mask(values == "").array.take(code), rows.index)

    speakers = of_parts([part.speaker for part in parts])
    for fallback in (spelled["speaker"], spelled["_fallback_speaker"]):
        speakers = speakers.mask(speakers == "", fallback)
    speakers = speakers.replace(
        {old: normalize_name(new) for old, new in report.reading.speakers.items()}
    )
    speakers = speakers.mask(speakers.str.fullmatch(_NOBODY), "")
    final = {"conversation": of_parts([part.name for part in parts]), "speaker": speakers}
    rows = rows.assign(**{k: spread(new) for k, new in final.items() if not new.equals(listed[k])})
    if teams:
        rows["team"] = spread(of_parts([teams.get(part.file, "") for part in parts]))
    left_out = np.array([part.left_out for part in parts])[owner]
    return rows[~left_out[code]] if left_out.any() else rows


def _unify_case(names: pd.Series, sizes: np.ndarray, report: ImportReport) -> pd.Series:
    spelled = unify_spelling(names, sizes)
    changed = names != spelled
    pairs = zip(names[changed].tolist(), spelled[changed].tolist(), strict=True)
    if merged := sorted(
        {f"{normalize_name(old)!r} as {new!r}" for old, new in pairs if normalize_name(old) != new}
    ):
        report.note(f"Names that differ in letter case only are one: read {some(merged)}.")
    return spelled


def unify_acts(acts: pd.Series, report: ImportReport) -> pd.Series:
    """Unify the letter case of dialogue acts, except in codes of one or two letters."""
    counts = acts.value_counts()
    words = counts[counts.index.str.contains(r"^\s*[^\W\d_]{3}")]
    names = words.index.to_series()
    spelled = _unify_case(names, words.to_numpy(), report)
    changed = spelled[spelled != names]
    return acts.map(changed).fillna(acts) if len(changed) else acts


def _join_speaker_files(
    parts: list[Part], rows: pd.DataFrame, report: ImportReport
) -> dict[str, str]:
    """Join the files that each hold one speaker of a conversation. Returns the files' teams."""
    if not parts:
        return {}
    pattern = report.choose("splits", FILE_NAME, "", (), [part.file for part in parts])
    if not pattern:
        _join_by_file_name([part for part in parts if len(part.speakers) < 2], rows, report)
        return {}
    depth = pattern.count("/")
    names = ["/".join([*part.path.parent.parts, part.stem][-depth - 1 :]) for part in parts]
    found = split_names(pd.Series(names, dtype="str"), pattern).fillna("").to_dict("records")
    if unmatched := [
        p.file for p, fields in zip(parts, found, strict=True) if not any(fields.values())
    ]:
        report.note(f"The pattern {pattern} doesn't fit {some(unmatched)}.", warning=True)
    for part, fields in zip(parts, found, strict=True):
        part.name = fields.get("conversation") or part.name
        part.speaker = fields.get("speaker", "") if len(part.speakers) < 2 else ""
    return {p.file: f["team"] for p, f in zip(parts, found, strict=True) if f.get("team")}


def _join_by_file_name(parts: list[Part], rows: pd.DataFrame, report: ImportReport) -> None:
    by_conversation = defaultdict(list)
    for part in parts:
        if found := _split_file_name(part):
            by_conversation[found[0]].append((part, found[1]))
    groups = {
        name: each
        for name, each in by_conversation.items()
        if len({v.casefold() for _, v in each}) > 1
    }
    if not groups:
        return
    # "game_A" and "game_B" may be two games. Partners take turns, or the files name them.
    conversation_of = {part.file: name for name, members in groups.items() for part, _ in members}
    are_named = all(len(v) > 3 or p.speakers for members in groups.values() for p, v in members)
    guess = JOINED if are_named or _take_turns(rows, conversation_of) else _SEPARATE
    if report.choose("joins", "files named alike", guess, JOINS, list(conversation_of)) != JOINED:
        return
    for conversation, members in groups.items():
        own = [min(part.speakers, default="") for part, _ in members]
        for (part, speaker), name in zip(members, own, strict=True):
            part.name = conversation
            part.speaker = name if name and len(set(own)) > 1 else speaker
    report.note(f"Files with one speaker each were joined into {some(groups)}.")


def _take_turns(rows: pd.DataFrame, conversation_of: dict[str, str]) -> bool:
    """Whether the files of each conversation overlap little in time, as partners do."""
    spans = rows[
        rows["_file"].isin(conversation_of) & (rows["_kind"].isna() | (rows["_kind"] == "words"))
    ]
    spans = spans[~spans["text"].str.strip().isin(SILENCES)].sort_values("start")

    def covered(by: pd.Series) -> float:
        before = spans["end"].groupby(by).cummax().groupby(by).shift()
        return (spans["end"] - np.fmax(spans["start"], before)).clip(lower=0).sum()

    if spans["end"].isna().all():
        return bool(spans["start"].notna().any())
    return bool(covered(spans["_file"].map(conversation_of)) > 0.75 * covered(spans["_file"]))


def _split_file_name(part: Part) -> tuple[str, str] | None:
    """Split "call1_A", "A_call1", "call1/A" or "A/call1". A is a role or the file's speaker."""

    def is_speaker(name: str) -> bool:
        return is_role_name(name) or name_key(name) in map(name_key, part.speakers)

    stem, folder = part.stem, part.path.parent.name
    if part.tab:
        return (stem, part.tab) if is_speaker(part.tab) else None
    if is_speaker(stem):
        return folder or "conversation", stem
    splits = [(stem[: gap.start()], stem[gap.end() :]) for gap in re.finditer(r"[ _.-]+", stem)]
    for before, after in splits:
        if before and is_speaker(after):
            return before, after
    for before, after in reversed(splits):
        if after and is_speaker(before):
            return after, before
    return (stem, folder) if folder and is_speaker(folder) else None


def _resolve_name_collisions(parts: list[Part], rows: pd.DataFrame, report: ImportReport) -> None:
    """Decide whether parts with one name are one conversation, copies, or different ones."""
    by_name = defaultdict(list)
    for part in parts:
        by_name[part.name].append(part)
    for name, group in list(by_name.items()):
        if all(part.series for part in group):  # The files of a series are one conversation.
            for part in group if len({part.series for part in group}) > 1 else ():
                part.name = normalize_name(part.series) if part.series != "." else name
            by_name[name] = []
    shared = [sorted(group, key=_format_rank) for group in by_name.values() if len(group) > 1]
    if not shared:
        return
    rivals = rows[rows["_file"].isin({p.file for group in shared for p in group})]
    bigrams = _bigrams(rivals)
    content = rivals[["text", "start", "end"]]
    contents = pd.util.hash_pandas_object(content, index=False).groupby(rivals["_file"]).sum()
    per_file = Counter((part.file, part.tab) for part in parts)
    renamed = []
    for name, group in ((group[0].name, group) for group in shared):
        kept: list[Part] = []
        for part in group:
            alike = [other for other in kept if _is_copy(part, other, bigrams)]
            # Two files of one format that differ are an old and a corrected one, or two talks.
            versions = [
                other
                for other in alike
                if other.path.suffix == part.path.suffix
                and contents[other.file] != contents[part.file]
            ]
            if versions:
                question = (
                    f"{part.file} is nearly the same as {versions[0].file}. Leave out the older "
                    "one (--skip NAME), or confirm that they are two conversations"
                )
                report.doubt(
                    "files that are nearly the same", question, [part.file, versions[0].file]
                )
            if original := next((other for other in alike if other not in versions), None):
                part.left_out = True
                message = "left out {} that another file has too."
                report.tally(part.file, 1, "conversation", message)
                if per_file[part.file, part.tab] == 1:
                    report.files[part.file].read_as = f"not used: repeats {original.file}"
            else:
                kept.append(part)
        if _is_one_conversation(kept):
            continue
        renamed.append(name)
        for part, place in zip(kept, _unique_names(kept), strict=True):
            is_whole_file = per_file[part.file, part.tab] == 1
            is_free = place == name or place not in by_name
            part.name = place if is_whole_file and is_free else f"{name} ({place})"
    if renamed:
        report.note(
            f"Several files have a conversation called {some(renamed)}. "
            "They were kept apart, and named after their files."
        )


def _is_one_conversation(parts: list[Part]) -> bool:
    """Whether each file has a different speaker of one conversation, or only its words."""
    turns = [part for part in parts if part.path.suffix.lower() != ".ctm"]
    speaker_sets = [{part.speaker} if part.speaker else part.speakers for part in turns]
    one_each = all(len(each) == 1 for each in speaker_sets)
    return len(speaker_sets) < 2 or (
        one_each and len(set().union(*speaker_sets)) == len(speaker_sets)
    )


def _unique_names(parts: list[Part]) -> list[str]:
    """The shortest names that distinguish the parts' files."""
    for names in (
        [part.stem for part in parts],
        [str(part.path.with_suffix("")) for part in parts],
        [part.file for part in parts],
    ):
        places = [
            normalize_name(f"{name} {part.tab}") for name, part in zip(names, parts, strict=True)
        ]
        if len(set(places)) == len(parts):
            break
    return places


def _format_rank(part: Part) -> tuple[bool, int, str]:
    suffix = part.path.suffix.lower()
    return not part.speakers, (*_PREFERRED_FORMATS, suffix).index(suffix), part.file


def _bigrams(rows: pd.DataFrame) -> dict[tuple[str, str], set[str]]:
    """The word bigrams at the start of each file's conversations."""
    utterances = rows[rows["_kind"].isna()].fillna({"conversation": ""})
    utterances = (
        utterances.sort_values("start", kind="stable").groupby(["_file", "conversation"]).head(200)
    )
    bigrams = {}
    for (file, conversation), texts in utterances.groupby(["_file", "conversation"])["text"]:
        words = re.findall(r"\w+", " ".join(texts).casefold())[:300]
        bigrams[file, normalize_name(conversation).casefold()] = set(map(" ".join, pairwise(words)))
    return bigrams


def _is_copy(part: Part, other: Part, bigrams: dict[tuple[str, str], set[str]]) -> bool:
    if part.file == other.file or part.speaker != other.speaker:
        return False
    if part.path.suffix.lower() == ".rttm":
        return bool(other.speakers) and other.path.suffix.lower() not in (".ctm", ".rttm")
    one, two = (bigrams.get((each.file, each.given.casefold()), set()) for each in (part, other))
    is_other = (part.speakers, part.stem) != (other.speakers, other.stem)
    if is_other and part.path.suffix == other.path.suffix:
        return False
    return len(one & two) >= 0.7 * min(len(one), len(two)) > 0
