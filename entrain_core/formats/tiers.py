"""The tiers of TextGrids and ELAN files: what each holds, and which speaker it belongs to."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath
from statistics import median

import numpy as np

from entrain_core.corpus.model import LABEL_KINDS
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.rows import Row

_SPEECH = ("utterances", "words")
KINDS = (*_SPEECH, "speaker names", *LABEL_KINDS, "ignored")

_KIND_NAMES = {
    "utterances": "utt(?:erance)?s?|transcript(?:ion)?s?|text|tx|trn|sentences?|turns?|ipus?|"
    "speech|orthograph(?:y|ic)|ortho|segments?|default",
    "words": "words?|wrd|wd|ort(?:-mau)?|tokens?|mots?|wort",
    "speaker names": "speakers?|spk(?:-mau)?",
    "acts": "(?:dialog(?:ue)?|speech)[ _-]?acts?|acts?|moves?",
    "tones": "tones?|tobi|tonal",
    "phones": "phones?|phonemes?|phonetic|phon|mau",
    "syllables": "syl(?:l|lables?)?|mas",
    "accents": "acc(?:ents?)?",
    "phrases": "phrases?|chunks?|ip|intonational|intermediate",
    "pos": "pos",
    "other": "breaks?|gestures?|gaze|foot|labels?|codes?|topics?|tasks?|phases?|emotions?",
    "ignored": "notes?|comments?|misc|kan(?:-mau)?|kas(?:-mau)?|translations?|gloss(?:es)?|ft|ref|"
    "(?:global|local) contours|contour centres|style categories|entrain export|"  # Entrain's own
    "markers?|noises?|events?|silences?|pauses?|laughter|overlaps?|language|background",
}
_KIND = "|".join(f"(?P<k{number}>{names})" for number, names in enumerate(_KIND_NAMES.values()))
_LAYOUTS = [
    re.compile(layout, re.IGNORECASE | re.DOTALL)
    for layout in (
        rf"\W*(?:{_KIND})\W*(?P<who>)",
        rf"(?P<who>.+?)(?: - |[ _.:/-]| ?[(\[])(?:{_KIND})[)\]]?",
        rf"(?:{_KIND})(?: - |[ _.:@/-]| ?[(\[]|(?=\d))(?P<who>.+?)[)\]]?",
    )
]
_ONLY_TAGS = re.compile(r"(?:\s*<[^<>]*/>)+[\s.,?]*")

NOBODY = "(no speaker)"
NO_TEXT = "<speech>"


@dataclass
class Tier:
    """``items`` are (start, end, label). Only ELAN gives ``participant`` and ``parent``."""

    name: str
    items: list[tuple[float, float, str]]
    participant: str = ""
    parent: "Tier | None" = None
    speaker: str = ""
    kind: str = ""
    original_name: str = ""  # The name in the file; ``name`` is numbered if it repeats.


def tier_rows(tiers: list[Tier], file: str, report: ImportReport) -> list[Row]:
    """A row for each item of the tiers in use. ``tiers`` lists parents before their children."""
    seen: Counter[str] = Counter()
    for tier in tiers:
        tier.name = tier.original_name = tier.name.strip()[:200] or "unnamed"
        seen[tier.name] += 1
        if seen[tier.name] > 1:
            tier.name += f" ({seen[tier.name]})"
    nonempty = [tier for tier in tiers if tier.items]
    _guess_by_name(tiers)
    _guess_by_content(nonempty)
    _split_repeated_names(nonempty)
    renamed = sum(t.speaker == t.name != t.original_name for t in nonempty)
    message = "{} with the name of an earlier one became a further speaker, such as 'Name (2)'."
    report.tally(file, renamed, "tier", message, warning=True)
    questions = _keep_one_of_each(nonempty) | _questions(nonempty)
    for tier in nonempty:
        question = questions.get(tier.name, "")
        tier.kind = report.choose("tiers", tier.name, tier.kind, KINDS, [file], question=question)
        tier.speaker = report.choose("tier_speakers", tier.name, tier.speaker, (), [file]).strip()

    names = [item for tier in nonempty if tier.kind == "speaker names" for item in tier.items]
    rows: list[Row] = [
        {
            "_kind": tier.kind,
            "_tier": title,
            "speaker": tier.speaker or _speaker_at(names, (start + end) / 2),
            "start": start,
            "end": end,
            "text": label,
        }
        for tier in nonempty
        if tier.kind not in ("ignored", "speaker names")
        for title in [_label_name(tier)]
        for start, end, label in tier.items
        if label or tier.kind == "utterances"
    ]
    kept = [r for r in rows if r["_kind"] != "utterances" or not _ONLY_TAGS.fullmatch(r["text"])]
    report.tally(file, len(rows) - len(kept), "interval", "left out {} with only a tag.")
    if not any(row["speaker"] for row in kept):
        return [row | {"_fallback_speaker": PurePosixPath(file).stem} for row in kept]
    return kept


def _guess_by_name(tiers: list[Tier]) -> None:
    names = {tier.name for tier in tiers}
    for tier in tiers:
        tier.speaker, tier.kind = _from_name(tier.original_name, names)
        if not tier.speaker:  # A second plain "words" is a partner's, named by its number.
            tier.speaker = tier.name.removeprefix(tier.original_name).strip(" ()")
        inherited = tier.parent.speaker if tier.parent else ""
        tier.speaker = inherited or tier.participant.strip() or tier.speaker


def _guess_by_content(nonempty: list[Tier]) -> None:
    """Override a kind that the labels contradict, and assign one where the name gave none."""
    # Beside a plain "words" tier, one with an unknown name may be labels of the same speaker.
    one_speaker = any(not t.speaker and t.kind in _SPEECH for t in nonempty)
    for tier in nonempty:
        is_points = all(start == end for start, end, _ in tier.items)
        if (tier.kind == "words" and _is_code(tier)) or (is_points and tier.kind in _SPEECH):
            tier.kind = "other"
        elif tier.kind == "words" and _share_of_phrases(tier) > 0.5:
            tier.kind = "utterances"
        elif tier.kind == "speaker names" and _share_of_phrases(tier, words=4) > 0.2:
            tier.speaker, tier.kind = tier.participant or tier.name, "utterances"
        elif tier.kind == "phrases" and not tier.parent and _share_of_phrases(tier) > 0.3:
            tier.kind = "utterances"
        elif not tier.kind and (is_points or tier.parent or (one_speaker and _is_label_tier(tier))):
            tier.kind = "ignored" if _share_of_phrases(tier) > 0.5 else "other"
            tier.speaker = tier.speaker if tier.parent or tier.participant else ""
        tier.kind = tier.kind or "utterances"


def _share_overlapping(tier: Tier, other: Tier) -> float:
    """The share of a tier's items that overlap one of the other's."""
    starts, ends = (np.array([item[n] for item in other.items]) for n in (0, 1))
    reached = np.fmax.accumulate(ends)
    before = np.searchsorted(starts, [end for _, end, _ in tier.items]) - 1
    return float(np.mean((before >= 0) & (reached[before] > [item[0] for item in tier.items])))


def _split_repeated_names(nonempty: list[Tier]) -> None:
    """Tiers of one name that take turns are two speakers. Those that overlap are one's layers."""
    first: dict[str, Tier] = {}
    for tier in (tier for tier in nonempty if tier.kind == "utterances"):
        earlier = first.setdefault(tier.original_name, tier)
        is_same = earlier is not tier and earlier.speaker == tier.speaker and not tier.participant
        if is_same and _share_of_phrases(tier) > 0.3 and _share_overlapping(tier, earlier) < 0.9:
            tier.speaker = tier.name


def _keep_one_of_each(nonempty: list[Tier]) -> dict[str, str]:
    """Keep one tier of utterances and one of words for each speaker, and ignore the rest.

    Returns a question for each ignored tier that is no second version of the same speech.
    """
    has_words = {tier.speaker for tier in nonempty if tier.kind == "words"}
    first: dict[tuple[str, str], Tier] = {}
    questions = {}
    for tier in nonempty:
        if tier.kind == "utterances" and tier.speaker not in has_words and _is_words(tier):
            tier.kind = "words"
        earlier = first.setdefault((tier.speaker, tier.kind), tier)
        if tier.kind in _SPEECH and earlier.original_name != tier.original_name:
            if _share_of_phrases(tier) > 0.5 > _share_overlapping(tier, earlier):
                questions[tier.name] = (
                    f"The tier {tier.name!r} has speech where {earlier.name!r} has none, so it "
                    f"could be read too ({tier.kind!r}) or be left out ('ignored')"
                )
            else:
                tier.kind = "ignored"
    return questions


def _questions(nonempty: list[Tier]) -> dict[str, str]:
    """A question for each supposed speaker whose intervals equal those of earlier speakers."""
    questions = {}
    taken: set[tuple[float, float]] = set()
    for tier in (tier for tier in nonempty if tier.kind == "utterances"):
        spans = {(start, end) for start, end, _ in tier.items}
        if len(spans) > 1 and len(spans & taken) >= 0.9 * len(spans) and not tier.participant:
            questions[tier.name] = (
                f"The tier {tier.name!r} has the times of other speakers' utterances, so it "
                "could be a speaker ('utterances'), a translation ('ignored') or labels ('other')"
            )
        taken |= spans
    return questions


def _from_name(name: str, names: set[str]) -> tuple[str, str]:
    """The speaker and the kind that a tier's name gives; either may be empty."""
    if f"{name} - words" in names:
        return name, "utterances"
    owner, _, rest = name.rpartition(" - ")
    is_owned = bool(owner) and (owner in names or f"{owner} - words" in names)
    for layout in _LAYOUTS[:1] if is_owned else _LAYOUTS:
        if found := layout.fullmatch(rest if is_owned else name):
            kind = next(kind for n, kind in enumerate(_KIND_NAMES) if found[f"k{n}"])
            if kind != "speaker names" or not (is_owned or found["who"]):
                return owner if is_owned else found["who"].strip(), kind
    return (owner, "other") if is_owned else (name, "")


def _label_name(tier: Tier) -> str:
    """The tier's name without its speaker's."""
    name = tier.original_name
    if (kind := re.search(r"\((\D[^()]*)\)$", name)) and " - " not in name:
        return kind[1]
    rest = name.removeprefix(tier.speaker)
    if rest == name or rest[:1].isalnum():
        rest = name.removesuffix(tier.speaker)
    return rest.strip(" -_.:@/()[]") or name


def _speaker_at(names: list[tuple[float, float, str]], time: float) -> str | None:
    return next((name for start, end, name in names if start <= time <= end), None)


def _share_of_phrases(tier: Tier, words: int = 2) -> float:
    return sum(label.count(" ") >= words - 1 for *_, label in tier.items) / len(tier.items)


def _is_code(tier: Tier) -> bool:
    """Whether the labels are a few one-character codes."""
    labels = {label for *_, label in tier.items}
    few = len(labels) <= min(3, len(tier.items) - 1)
    return few and all(len(label) == 1 and not label.islower() for label in labels)


def _is_label_tier(tier: Tier) -> bool:
    return not tier.participant and _share_of_phrases(tier) < 0.2


def _is_words(tier: Tier) -> bool:
    """Whether the items are single short words that mostly follow each other with no gap."""
    touching = sum(abs(after[0] - before[1]) < 0.05 for before, after in pairwise(tier.items))
    return (
        len(tier.items) >= 5
        and touching >= len(tier.items) / 2
        and _share_of_phrases(tier) < 0.15
        and median(end - start for start, end, _ in tier.items) < 0.7
    )
