"""What chat apps add to a message: quotes of the partner, and reactions written out as text.

Kept, they would count as the sender's repetition of the partner's words. The English forms are
known by their wording. Those of other languages are known by their shape: an emoji beside the
quote, or a line break after it. They count only if the quote is an earlier message, whole or cut
short with dots, or if the words around it stand around such a cut quote elsewhere.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from entrain_core.formats.import_report import ImportReport

EMOJI = "[\u2600-\u2bff\U0001f000-\U0001faff]"
_WORDS = r'[^"“„«”「\n]'
_OPEN, _CLOSE, _DOTS = '["“„«”「] ?', ' ?["”“»」]', r"(?P<cut>\.\.\.|…)"
_LEAD, _QUOTE = f"{_WORDS}{{3,70}} ", rf"{_OPEN}(?P<quote>.{{0,200}}?)"
_REPLY = "(?P<known>Replying to )"
# Some languages put the words after the quote, or use no spaces. So do people, so a whole message
# in this shape counts only in words that are known to be the app's.
_LOOSE = rf"(?P<loose>{_WORDS}{{0,70}}){_QUOTE}{_DOTS}?{_CLOSE}{_WORDS}{{0,40}}"
_REPLY_LINE = re.compile(rf"{_WORDS}{{2,70}}{_OPEN}.*{_CLOSE}:?|{_OPEN}.*{_CLOSE}{_WORDS}{{2,40}}")
# Zoom's, and those of Apple's Messages.
_REACTIONS = (
    r'(?P<known>Reacted to ["“].*["”] with \S{1,40}|Removed an? \S{1,40} reaction from ["“].*["”]'
    r"|(?:Liked|Loved|Disliked|Laughed at|Emphasi[sz]ed|Questioned|Reacted \S{1,12} to) “.*”)\s*$",
    rf"{_LEAD}{_QUOTE}{_DOTS}?{_CLOSE} (?:\w+ ){{1,3}}{EMOJI}\S*(?: \w+)?\s*$",
    rf"(?=[^\n]{{1,40}}{EMOJI}){_LEAD}{_QUOTE}{_DOTS}?{_CLOSE}(?: \w+)?\s*$",
    rf"(?={_WORDS}*{EMOJI}|.*{EMOJI}{_WORDS}*$){_LOOSE}$",
)
# The quote ends with its line or, where lines were joined, at its dots or its next quotation mark.
_REPLIES = (
    rf"(?:{_REPLY}|{_LEAD}){_QUOTE}{_DOTS}?{_CLOSE}:? *\n",
    rf"{_REPLY}{_QUOTE}{_DOTS}{_CLOSE}:?(?:\s|$)",
    rf"{_REPLY}{_QUOTE}{_CLOSE}:?(?:\s|$)",
    rf"{_LOOSE}\n",
)
_LOOK_BACK = 500
# Zoom cuts a quote at about 20 characters. A shorter one with dots is somebody's own.
_MIN_CUT_QUOTE = 12


def join_lines(lines: list[str]) -> str:
    """A message's lines as one. A first line that may be an app's quote stays apart."""
    first, *rest = [line for line in lines if line] or [""]
    return (first + ("\n" if _REPLY_LINE.fullmatch(first) else " ") + " ".join(rest)).strip()


def without_quotes(rows: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    """The rows without reactions. A reply loses its quote, which gives its ``reply_to``."""
    frames: set[str] = set()
    if not (found := list(_quoting(rows, frames))):
        return rows
    if frames:  # They may have come to light after their first use.
        found = list(_quoting(rows, frames))
    replies = [(at, own, quoted) for at, own, quoted in found if own is not None]
    is_kept = ~np.isin(np.arange(len(rows)), [at for at, own, _ in found if own is None])
    for file, count in rows["_file"][~is_kept].value_counts(sort=False).items():
        report.tally(str(file), count, "reaction", "left out {} to other messages.")
    if not replies:
        return rows[is_kept]
    for file, count in rows["_file"].iloc[[at for at, *_ in replies]].value_counts().items():
        report.tally(str(file), count, "quote", "removed {} of other messages from replies.")
    numbers = pd.Series(is_kept, rows.index).groupby(rows["conversation"]).cumsum().astype("str")
    ids = (rows["id"].astype("str").fillna(numbers) if "id" in rows else numbers).tolist()
    targets = rows["reply_to"].tolist() if "reply_to" in rows else [None] * len(rows)
    texts = rows["text"].tolist()
    for at, rest, quoted in replies:
        texts[at], targets[at] = rest, targets[at] if quoted is None else ids[quoted]
    columns = {"text": texts, "id": ids, "reply_to": targets}
    return rows.assign(**{name: pd.array(each, "str") for name, each in columns.items()})[is_kept]


def _quoting(rows: pd.DataFrame, frames: set[str]) -> Iterator[tuple[int, str | None, int | None]]:
    """For each reply or reaction: its position, a reply's own words, and the quoted position.

    ``frames`` has the app's words around a quote, and receives those around each cut one.
    """
    places = np.flatnonzero(rows["text"].str.contains(f"^{_WORDS}{{0,70}}{_OPEN}"))
    if not len(places):
        return
    texts, conversations = rows["text"].tolist(), rows["conversation"].tolist()
    for at in places.tolist():
        for shape in (*_REACTIONS, *_REPLIES):
            if not (found := re.match(shape, texts[at], re.DOTALL)):
                continue
            parts = found.groupdict()
            start, end = found.span("quote") if "quote" in parts else (0, 0)
            around = f"{found[0][:start]} {found[0][end:]}"
            frame = " ".join(re.findall(r"\w+", around))
            is_known = bool(parts.get("known")) or frame in frames
            before = range(at - 1, max(at - _LOOK_BACK, -1), -1)
            own = (n for n in before if conversations[n] == conversations[at])
            quoted = next((n for n in own if _is_quoted(texts[n], parts, is_known)), None)
            if is_known or quoted is not None:
                if frame and not is_known and parts["cut"] and end - start >= _MIN_CUT_QUOTE:
                    frames.add(frame)
                texts[at] = " ".join(texts[at][found.end() :].split())
                yield at, texts[at] if shape in _REPLIES else None, quoted
                break


def _is_quoted(message: str, parts: dict[str, str | None], is_known: bool) -> bool:
    """Whether a message is the quote, or begins with a quote that was cut short."""
    quote, text = (" ".join(each.split()) for each in (parts.get("quote") or "", message))
    if is_known or (parts.get("cut") and len(quote) >= _MIN_CUT_QUOTE):
        return bool(quote) and text.startswith(quote)
    return bool(quote) and text == quote and "loose" not in parts
