"""The rows that every reader yields, from which ``utterances`` assembles a corpus.

Besides the corpus's own columns and the user's, a row may have:

    _file              the name of its file
    _tab               its sheet, in a workbook with transcripts in several
    _fallback_speaker  the speaker, if no other is found
    _kind              "utterances" (or missing), "words", or a kind of label
    _tier              a label's tier
    _id                within a file, ties words to their utterance; without it, their times do
    _track             ties words to utterances by channel, in formats whose words name no speaker
    _confidence        a recognizer's confidence in a word, from 0 to 1
    _line              its line number in the file
    _series            shared by the files that continue each other, such as a chat's days
    _bad_time          what stood in place of a time that can't be read
    _media             the recordings that the file mentions; see :func:`linked_media`
    _offset            when the speaker's recording starts, on the conversation's clock
"""

import json
from collections.abc import Mapping
from typing import Any

Row = dict[str, Any]
SILENCES = ("sil", "sp", "spn", "SIL", "SP", "pau", "<p:>", "#", "")

# A time above this is a date: seconds since 1970.
DATED_SECONDS = 1e8
DAY = 86_400


def linked_media(starts: Mapping[str, float]) -> str:
    """A row's ``_media``: each recording's name, and when it starts on the conversation's clock."""
    return json.dumps(starts)


def timed(start: str, end: str) -> Row:
    """A row's times from two numbers of seconds, or a mark that they are none."""
    try:
        return {"start": float(start), "end": float(end)}
    except ValueError:
        return {"_bad_time": f"{start} {end}"}
