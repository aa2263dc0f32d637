"""Comparing tiers that were edited in Praat or ELAN with the record of their export."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from entrain_core.formats.tiers import NO_TEXT, NOBODY
from entrain_core.review.anchoring import SAME_TIME
from entrain_core.review.decisions import Span, covering, overlap, overlap_ratio
from entrain_core.review.export import (
    CENTRES,
    CONTOUR_TIERS,
    EXCLUDED_LABEL,
    NO_LABEL,
    NOTES,
    STYLES,
    ExportRecord,
    Label,
    Line,
    Tiers,
)
from entrain_core.review.verdicts import class_prototype

NEW = -1  # The place of an utterance that an edit makes.
_ROUNDING = 0.0011  # seconds; ELAN keeps whole milliseconds
_TIER_ACTIONS = {"acts": "act", STYLES: "style"}
_TITLES = ("words", *CONTOUR_TIERS.values(), CENTRES, *_TIER_ACTIONS, NOTES)


class Edit(NamedTuple):
    """A pending decision: its utterance's ``line``, and its other ``fields``."""

    line: Line
    level: str
    span: Span | None
    fields: dict[str, Any]


class Resegmentation(NamedTuple):
    """A speaker's utterances that were split, merged, added or removed."""

    speaker: str
    old: list[Line]
    new: list[Line]


@dataclass
class Edits:
    """``resegmentations`` and ``accepted`` become decisions. ``rejected`` describes what can't."""

    resegmentations: list[Resegmentation] = field(default_factory=list)
    accepted: list[Edit] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)

    def accept(
        self,
        line: Line,
        action: str,
        level: str = "utterance",
        span: Span | None = None,
        **fields: Any,
    ) -> None:
        self.accepted.append(Edit(line, level, span, {"action": action, **fields}))

    def reject(self, tier: str, label: Label, why: str) -> None:
        self.rejected.append(f"Tier “{tier}” at {label.start:.2f} s: {why}")


def find_edits(edited: Tiers, export: ExportRecord) -> Edits:
    """Compare edited tiers with their export. A tier that was deleted counts as unchanged."""
    edits, old, new = Edits(), export.tiers, export.tiers | edited
    speakers = list(dict.fromkeys(line.speaker for line in export.lines))
    _utterance_edits(edits, export, new, speakers)
    changed = {
        action: {edit.line.place for edit in edits.accepted if edit.fields["action"] == action}
        for action in ("speaker", "text")
    }
    gone = {line for each in edits.resegmentations for line in each.old}
    present = [line for line in export.lines if line not in gone]
    present += [line for each in edits.resegmentations for line in each.new]
    known = set(speakers)
    for speaker in speakers:
        lines = [line for line in present if line.speaker == speaker]
        touched = set()
        for title in _TITLES:
            known.add(name := f"{speaker} - {title}")
            for label in _symmetric_difference(old.get(name, []), new.get(name, [])):
                if (line := _line_of(label, lines)) is None:
                    if label in new.get(name, []):
                        edits.reject(name, label, "the speaker has no utterance here.")
                elif line.place in changed["speaker"]:
                    edits.reject(name, label, "its speaker changed. Export again, then edit it.")
                else:
                    touched.add(line)
        for line in sorted(touched):
            before, after = _labels_in_line(line, lines, old), _labels_in_line(line, lines, new)
            _word_edits(edits, line, before, after, line.place in changed["text"])
            _contour_edits(edits, line, before, after, export)
            _remark_edits(edits, line, before, after)
    for name in sorted(set(new) - known):
        for label in _symmetric_difference(old.get(name, []), new[name])[:1]:
            edits.reject(name, label, "this tier isn't reviewed. Change it in the source files.")
    return edits


def _labels_in_line(line: Line, lines: list[Line], source: Tiers) -> Tiers:
    """By title, the labels that belong to one of a speaker's ``lines``."""
    return {
        title: [
            label
            for label in source.get(f"{line.speaker} - {title}", [])
            if overlap(label, line.extent) >= 0 and _line_of(label, lines) == line
        ]
        for title in _TITLES
    }


def _utterance_edits(edits: Edits, export: ExportRecord, new: Tiers, speakers: list[str]) -> None:
    """An utterance that moved to another speaker's tier has a new speaker."""
    missing = {(s, label) for s in speakers for label in _difference(export.tiers[s], new[s])}
    removed = [line for line in export.lines if (line.speaker, line.utterance) in missing]
    added = [(s, label) for s in speakers for label in _difference(new[s], export.tiers[s])]
    for speaker, unplaced in missing - {(line.speaker, line.utterance) for line in removed}:
        edits.reject(speaker, unplaced, "this utterance has no length. Edit it on the Review page.")
        added = [
            (who, label) for who, label in added if who != speaker or overlap(label, unplaced) <= 0
        ]
    pairs = {}
    for line in removed:
        matches = [
            (speaker == line.speaker, ratio, speaker, label)
            for speaker, label in added
            for ratio in [overlap_ratio(label, line.utterance)]
            if ratio > (0 if label.text == line.utterance.text else SAME_TIME)
        ]
        if matches:
            added.remove(best := max(matches)[2:])
            pairs[line] = best
    for line, (speaker, label) in list(pairs.items()):
        both = covering([label, line.utterance])
        others = added + [(each.speaker, each.utterance) for each in removed if each not in pairs]
        if any(who == speaker and overlap(other, both) > _ROUNDING for who, other in others):
            added.append(pairs.pop(line))  # It is a part of a split or a merge.
    for speaker in speakers:
        old = {
            line.utterance: line
            for line in removed
            if line.speaker == speaker and line not in pairs
        }
        parts = [label for who, label in added if who == speaker]
        for gone, labels in _overlapping_groups(list(old), parts):
            new_lines = [Line(NEW, speaker, label, label) for label in labels]
            edits.resegmentations.append(Resegmentation(speaker, [old[e] for e in gone], new_lines))
    for line, (speaker, label) in pairs.items():
        if speaker != line.speaker:
            edits.accept(line, "speaker", value=speaker.replace(NOBODY, ""))
        if label.text != line.utterance.text:
            edits.accept(line, "text", value=label.text.replace(NO_TEXT, ""))
        if not _same_time(label, line.utterance):
            edits.accept(line, "segment", parts=[_span(label)])


def _word_edits(edits: Edits, line: Line, old: Tiers, new: Tiers, has_new_text: bool) -> None:
    """Where the text changed too, its words are those of the tier, and not guessed."""
    runs = list(
        _overlapping_groups(
            _difference(old["words"], new["words"]), _difference(new["words"], old["words"])
        )
    )
    if runs and has_new_text:
        runs = [([line.extent], new["words"])]
    for removed, added in runs:
        parts = [Span(word.start, word.end, None, word.text) for word in added]
        edits.accept(line, "segment", "word", covering(removed + added), parts=parts)


def _contour_edits(edits: Edits, line: Line, old: Tiers, new: Tiers, export: ExportRecord) -> None:
    """Segments first, then accents, then classes. An emptied interval is excluded."""
    emptied = []
    for level, title in CONTOUR_TIERS.items():
        before, after = ([label._replace(text="") for label in side[title]] for side in (old, new))
        for removed, added in _overlapping_groups(
            _difference(before, after), _difference(after, before)
        ):
            if added:
                stretch = covering(removed + added)
                edits.accept(line, "segment", level, stretch, parts=list(map(_span, added)))
            else:
                emptied += [(level, _span(label)) for label in removed]
    groups = list(map(_span, new[CONTOUR_TIERS["local"]]))
    for point in _difference(new[CENTRES], old[CENTRES]):
        if group := next((span for span in groups if span.start < point.start < span.end), None):
            edits.accept(
                line, "segment", "local", group, parts=[group._replace(centre=point.start)]
            )
        else:
            edits.reject(f"{line.speaker} - {CENTRES}", point, "it lies in no accent group.")
    for level, span in emptied:
        edits.accept(line, "exclude", level, span)
    for level, title in CONTOUR_TIERS.items():
        inherited: dict[Label | None, str] = {}
        for label in old[title]:
            # Praat leaves the text on the first piece of a split, and joins the texts of a merge.
            successor = next((each for each in new[title] if _mostly_overlap(each, label)), None)
            inherited[successor] = inherited.get(successor, "") + label.text
        for label in new[title]:
            if label.text not in (inherited.get(label), NO_LABEL):
                _class_edit(edits, line, level, label, export)


def _class_edit(edits: Edits, line: Line, level: str, label: Label, export: ExportRecord) -> None:
    classes, typed = export.classes.of(level), label.text.casefold()
    names = [name.casefold() for name in classes.names] if classes else []
    numbers = {str(n): n for n in range(1, len(names) + 1)}
    number = (numbers | {name: n for n, name in enumerate(names, 1)}).get(typed)
    if classes and number:
        edits.accept(line, "classify", level, _span(label), shape=class_prototype(classes, number))
    elif typed in (EXCLUDED_LABEL, "exclude", "x"):
        edits.accept(line, "exclude", level, _span(label))
    else:
        choices = ", ".join([*(classes.names if classes else []), EXCLUDED_LABEL])
        why = f"“{label.text}” is no class. Use a class's number, or one of: {choices}."
        edits.reject(f"{line.speaker} - {CONTOUR_TIERS[level]}", label, why)


def _remark_edits(edits: Edits, line: Line, old: Tiers, new: Tiers) -> None:
    for title, action in _TIER_ACTIONS.items():
        before, after = (" ".join(label.text for label in side[title]) for side in (old, new))
        # The label of an utterance that was split may lie mostly in another of its parts.
        if after != before and (after or line.place != NEW):
            edits.accept(line, action, value=after)
    for note in _difference(new[NOTES], old[NOTES]):
        about = [
            (level, _span(label))
            for level, title in CONTOUR_TIERS.items()
            for label in new[title]
            if _same_time(label, note)
        ]
        edits.accept(line, "note", *(about[-1] if about else ()), value=note.text)


def _difference(labels: list[Label], others: list[Label]) -> list[Label]:
    """The labels that are not among ``others``, which must be sorted."""

    def is_there(label: Label) -> bool:
        low, high = (bisect_left(others, (label.start + by,)) for by in (-_ROUNDING, _ROUNDING))
        return any(_same_time(o, label) and o.text == label.text for o in others[low:high])

    return [label for label in labels if not is_there(label)]


def _symmetric_difference(old: list[Label], new: list[Label]) -> list[Label]:
    return sorted(_difference(old, new) + _difference(new, old))


def _overlapping_groups(
    removed: list[Label], added: list[Label]
) -> Iterator[tuple[list[Label], list[Label]]]:
    """The removed and the added labels, in groups that overlap in time."""
    run: tuple[list[Label], list[Label]] = [], []
    group_end = None
    for label, side in sorted([*((each, 0) for each in removed), *((each, 1) for each in added)]):
        if group_end is not None and label.start > group_end - _ROUNDING:
            yield run
            run = [], []
        run[side].append(label)
        group_end = label.end if group_end is None else max(group_end, label.end)
    if group_end is not None:
        yield run


def _line_of(label: Label, lines: list[Line]) -> Line | None:
    overlaps = ((overlap(label, line.extent), line) for line in lines)
    shared, line = max(overlaps, default=(-1, None))
    return line if shared >= 0 else None


def _same_time(one: Label, other: Label) -> bool:
    return abs(one.start - other.start) < _ROUNDING and abs(one.end - other.end) < _ROUNDING


def _mostly_overlap(one: Label, other: Label) -> bool:
    return 2 * overlap(one, other) > min(one.end - one.start, other.end - other.start)


def _span(label: Label) -> Span:
    return Span(label.start, label.end)
