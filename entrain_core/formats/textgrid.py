"""Praat TextGrids: reading any of their formats with Praat, and writing the long text format."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.formats.column_tiers import WHOLE_CONVERSATION, columns_as_labels, read_tiers
from entrain_core.formats.files import File
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.praat import open_praat
from entrain_core.formats.rows import Row
from entrain_core.formats.tiers import NO_TEXT, NOBODY, Tier

_LISTING_LINE = re.compile(r"^(-?[\d.]+)\t(.*?)\t(-?[\d.]+)$", re.MULTILINE | re.DOTALL)

# Praat has no empty intervals, and no two points at one time.
_MIN_SECONDS = 0.001

Item = tuple[float, float, str]


def read_textgrid(file: File, report: ImportReport) -> list[Row]:
    """A row for each labelled interval or point."""
    return read_tiers(textgrid_tiers(file), file.name, report)


def textgrid_tiers(file: File) -> list[Tier]:
    """Each tier with its labelled intervals or points."""
    from parselmouth.praat import call

    grid = open_praat(file, "TextGrid")
    tiers = []
    for number in range(1, call(grid, "Get number of tiers") + 1):
        listing = call(call(grid, "Extract one tier", number), "List", False, 9, False, False)
        items = [
            (float(a), float(b), label.strip()) for a, label, b in _LISTING_LINE.findall(listing)
        ]
        tiers.append(Tier(call(grid, "Get tier name", number), [i for i in items if i[2]]))
    return tiers


def textgrid(conversation: Corpus, duration: float = 0) -> str:
    """One conversation (see ``Corpus.by_conversation``) as the text of a TextGrid.

    Each speaker has the tiers "SPEAKER" and "SPEAKER - words"; "SPEAKER - acts" if there are
    dialogue acts; the tiers of :func:`columns_as_labels`; and "SPEAKER - TIER" for each tier
    in ``labels``, which is where to add further ones. Items that overlap go on a further tier of
    the same name. ``duration`` is the recording's, in seconds.
    """
    tiers = tiers_of(conversation)
    times = [time for _, _, lane in tiers for item in lane for time in item[:2]]
    first, last = min([0, *times]), max([duration, _MIN_SECONDS, *times])
    if len(conversation.speakers) == 1:
        tiers.append((WHOLE_CONVERSATION, False, [(first, last, "one speaker")]))
    domain = [f"xmin = {_number(first)}", f"xmax = {_number(last)}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *domain]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, points, lane) in enumerate(tiers, 1):
        kind = "TextTier" if points else "IntervalTier"
        body = _points(lane) if points else _intervals(lane, first, last)
        head = [f'class = "{kind}"', f"name = {_quoted(name)}", *domain]
        lines += [f"    item [{number}]:", *(f"        {line}" for line in head + body)]
    return "\n".join(lines) + "\n"


def tiers_of(conversation: Corpus) -> list[tuple[str, bool, list[Item]]]:
    """Each tier to write: its name, whether it holds points, and items that don't overlap."""
    return [
        (name, points, lane)
        for name, points, items in _tiers(conversation)
        for lane in _split_overlaps(items, points)
    ]


def _tiers(conversation: Corpus) -> Iterator[tuple[str, bool, list[Item]]]:
    """Each tier's name, whether it holds points, and its items."""
    utterances, words, labels = (
        table.fillna({"speaker": NOBODY})
        for table in (conversation.utterances, conversation.words, conversation.labels)
    )
    labels = pd.concat([columns_as_labels(utterances, words), labels])
    text = utterances["text"].where(utterances["text"].str.strip() != "", NO_TEXT)
    for speaker in dict.fromkeys([*utterances["speaker"], *labels["speaker"]]):
        own = utterances[utterances["speaker"] == speaker]
        if len(own):
            yield speaker, False, _items(own, text)
            own_words = words[words["speaker"] == speaker]
            yield f"{speaker} - words", False, _items(own_words, words["word"])
        acts = _items(own, utterances["dialogue_act"])
        if acts:
            yield f"{speaker} - acts", False, acts
        for tier, rows in labels[labels["speaker"] == speaker].groupby("tier", sort=False):
            if not (acts and tier == "acts"):
                name = f"{speaker} - {tier}" if len(own) or speaker != NOBODY else tier
                items = list(rows[["start", "end", "label"]].dropna().itertuples(False, None))
                yield str(name), bool((rows["start"] == rows["end"]).all()), items


def _items(rows: pd.DataFrame, texts: pd.Series) -> list[Item]:
    labelled = rows[["start", "end"]].join(texts.rename("mark")).dropna()
    return list(labelled.itertuples(index=False, name=None))


def _split_overlaps(items: list[Item], points: bool) -> list[list[Item]]:
    """The items in time order, split over as few tiers as prevent overlaps."""
    lanes: list[list[Item]] = [[]]
    for start, end, text in sorted(items, key=lambda item: item[0]):
        start, end = round(start, 6), round(end, 6)
        if end <= start:
            end = round(start + (1e-6 if points else _MIN_SECONDS), 6)
        free = next((lane for lane in lanes if not lane or lane[-1][1] <= start), None)
        if free is None:
            lanes.append(free := [])
        free.append((start, end, text))
    return lanes


def _intervals(lane: list[Item], first: float, last: float) -> list[str]:
    filled, reached = [], first
    for start, end, text in [*lane, (last, last, "")]:
        filled += [(reached, start, ""), (start, end, text)]
        reached = end
    filled = [item for item in filled if item[1] > item[0]]
    lines = [f"intervals: size = {len(filled)}"]
    for number, (start, end, text) in enumerate(filled, 1):
        lines += [f"intervals [{number}]:", f"    xmin = {_number(start)}"]
        lines += [f"    xmax = {_number(end)}", f"    text = {_quoted(text)}"]
    return lines


def _points(lane: list[Item]) -> list[str]:
    lines = [f"points: size = {len(lane)}"]
    for number, (time, _, text) in enumerate(lane, 1):
        lines += [f"points [{number}]:", f"    number = {_number(time)}"]
        lines += [f"    mark = {_quoted(text)}"]
    return lines


def _number(seconds: float) -> str:
    return np.format_float_positional(float(seconds), trim="-")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
