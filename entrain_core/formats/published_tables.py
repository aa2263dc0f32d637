"""Delimited files, with the tables of some programs and corpora put in the usual shape.

Where only the columns' names are unusual, a layout in ``column_names`` is enough.
"""

import re
from dataclasses import replace

import pandas as pd

from entrain_core.formats.delimited import read_table, text_sheets
from entrain_core.formats.files import File
from entrain_core.formats.json_files import with_chats_unpacked
from entrain_core.formats.sheets import Sheet

# Switchboard's tables have no header. Only the one that says who is on each side is read.
_SIDES = "call_con_tab.csv"
_SIDES_HEADER = "conversation,speaker,person,phone,length,topic,remarks,active\n"
_OTHER_SWITCHBOARD_TABLES = re.compile(r"(?:call|caller|conv|rating|topic)_tab\.csv")
_BACKCHANNEL = {
    "backchannel": "utterance",
    "backchannel_speaker": "speaker",
    "backchannel_start": "start",
    "backchannel_stop": "stop",
}


def read_published(file: File) -> list[Sheet] | None:
    """The file's tables; None if it is a part of an export that says nothing about the talk."""
    if _OTHER_SWITCHBOARD_TABLES.fullmatch(file.path.name):
        return None
    if file.path.name == _SIDES:
        sheets = text_sheets(file.name, _SIDES_HEADER + file.text(), ",")
        kept = ["conversation", "speaker", "person", "topic"]
        return [replace(each, cells=each.cells[kept], is_metadata=True) for each in sheets]
    if not (sheets := with_chats_unpacked(read_table(file), file)):
        return []
    sheet, cells = sheets[0], sheets[0].cells
    if any(name.endswith("LastChangedAt") for name in cells):  # Empirica's, with no chat.
        own = replace(sheet, cells=cells.filter(regex="(?<!LastChangedAt)$"), is_metadata=True)
        return [own] if file.path.stem in ("game", "player") else None
    if {"conversation_no", "from_caller", "to_caller"} <= set(cells):
        return _calls_and_callers(sheet)
    if {"conversation_no", "caller"} <= set(cells):  # "@" marks a faulty segmentation.
        sheet.cells = cells.assign(caller=cells["caller"].str.lstrip("@"))
    if {*_BACKCHANNEL, *_BACKCHANNEL.values()} <= set(cells):
        sheet.cells = _with_backchannels(cells)
    return sheets


def _calls_and_callers(sheet: Sheet) -> list[Sheet]:
    """The Switchboard Dialog Act Corpus describes speaker A as from_caller, and B as to_caller."""
    cells, sides = sheet.cells, []
    for speaker, side in (("A", "from_caller"), ("B", "to_caller")):
        own = [name for name in cells if name.startswith(side)]
        names = [name.removeprefix(side).lstrip("_") or "person" for name in own]
        about = cells[["conversation_no"]].assign(speaker=speaker)
        sides.append(about.join(cells[own].set_axis(names, axis="columns")))
        cells = cells.drop(columns=own)
    tables = {"calls": cells, "callers": pd.concat(sides)}
    return [Sheet(sheet.file, table, tab, is_metadata=True) for tab, table in tables.items()]


def _with_backchannels(cells: pd.DataFrame) -> pd.DataFrame:
    """CANDOR's Backbiter has the listener's words in columns beside each turn. Give them rows."""
    turns = cells.drop(columns=cells.filter(regex="^backchannel").columns)
    heard = cells.dropna(subset="backchannel")
    shared = heard.filter(regex="^conv")  # Where users have joined the conversations' files.
    own = shared.join(heard[list(_BACKCHANNEL)].rename(columns=_BACKCHANNEL))
    return pd.concat([turns, own]).sort_index(kind="stable")
