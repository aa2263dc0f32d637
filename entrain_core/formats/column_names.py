"""The usual names of columns, and the columns of known programs and corpora."""

import re
from functools import lru_cache

# Earlier names win. They are compared in lower case, without spaces, signs or a unit.
_NAMES = {
    "text": "text utterance transcript transcription content sentence message utterancetext "
    "messagetext msg utt speech body orthography ortho annotation words value line dialogue turn "
    "texte texto äußerung",
    "word": "word token wort mot",
    "speaker": "speaker spkr spk participant talker who speakerrole sender author user from "
    "interlocutor subject person name nickname player agent caller character role tier sprecher "
    "locuteur hablante",
    "start": "start starttime timestampstart begin begintime onset sttime tmin xmin timestart "
    "tstart startat onsettime beg timestamp time datetime createdat sentat senttime timesent ts "
    "from beginn début",
    "end": "end endtime timestampend stop stoptime offset entime tmax xmax timeend tend endat "
    "offsettime finish to ende fin",
    "duration": "duration dur",
    "conversation": "conversation conv convo dialogueid dialogid dialogue dialog meeting session "
    "call chatid interaction recording interview transcriptid file root thread observation "
    "gespräch",
    "team": "team dyad pair couple triad",
    "dialogue_act": "dialogueact dialogact da act acttag datag speechact move damsl",
    "role": "role speakerrole",
    "person": "person",
    "reply_to": "replyto replytoid replytomessageid inreplyto inreplytoid parentid",
    "id": "id messageid utteranceid commentid postid",
}
NAMES = {role: names.split() for role, names in _NAMES.items()}
# The columns of these roles may also be called "Dyad No." or "speaker_nickname".
_NAMING_ROLES = ("speaker", "conversation", "team", "person")
_ID_ENDINGS = ("", "id", "nickname", "name", "label", "code", "number", "num", "no", "nr", "hash")
for _role in _NAMING_ROLES:
    NAMES[_role] = [name + ending for name in NAMES[_role] for ending in _ID_ENDINGS]

# A table that has all the columns of a layout is read by it.
_LAYOUTS = {
    "oTree": "sessioncode=conversation channel=conversation participantcode=speaker "
    "nickname=other body=text",
    "oTree 2 and 3": "participantsessioncode=conversation channel=conversation "
    "participantcode=speaker nickname=other body=text",
    "Team Communication Toolkit": "conversationnum=conversation speakernickname=speaker "
    "speakerhash=person",
    "Team Communication Toolkit, juries": "batchnum=conversation roundnum=conversation "
    "speakernickname=speaker speakerhash=person",
    "Empirica": "conversation=conversation gameid=team senderid=speaker",
    "Switchboard Dialog Act Corpus": "conversationno=conversation caller=speaker text=text "
    "pos=ignored trees=ignored ptbtreenumbers=ignored",
}
# A group column names conversations if no other does. Otherwise it may be a condition.
GROUP_NAMES = tuple(f"group{ending}" for ending in _ID_ENDINGS)
GROUPS = (
    *GROUP_NAMES,
    *(name + ending for name in ("game", "room", "chat", "chatroom") for ending in _ID_ENDINGS),
)
DESIGN_NAMES = ("condition", "cond", "treatment", "split", *GROUP_NAMES)
TIME_ROLES = ("start", "end", "duration")
# Added to JSON whose conversations share a name.
RECORD_NUMBER = "record number"
# Roles and units are guessed from this many rows.
SAMPLE_ROWS = 3000
# These hold names, even where they look like numbers.
NAME_COLUMNS = ("team", "role", "person")
DATE_NAMES = ("date", "day", "datum", "fecha")
# Columns that number a conversation's rows.
COUNTERS = re.compile(
    r"turn|turnid|line|order|seq|sequence"
    r"|(?:turn|line|utterance|utt|message)(?:index|idx|number|num|no|nr)"
)
# These names count only if the column's content fits the role too.
AMBIGUOUS_NAMES = {
    *("utt", "speech", "body", "annotation", "words", "value", "line", "dialogue", "turn"),
    *("time", "timestamp", "datetime", "ts", "from", "to", "offset", "stop", "fin"),
    *("duration", "dur"),
}
_KNOWN = {name for names in NAMES.values() for name in names} - {"id"} | set(GROUPS)
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|pid|no|nr|num|number|code|hash)\W*$|#)|[a-z](?:I[Dd]|No|Nr|Num)$"
)
_UNIT = re.compile(
    r"(?:[\W_]+(?:in[\W_])?|(?<=[a-z])(?=[A-Z]))"
    r"(?i:(?:(?:hh:)?mm:)?ss\S*|(?P<milliseconds>ms|msecs?|millis|milliseconds)"
    r"|(?P<seconds>s|secs?|seconds)|(?P<minutes>min|minutes))\W*$"
)


@lru_cache(4096)
def plain_name(column: str) -> str:
    """A column name in the form used for comparison: "starttime" for "Start time (ms)"."""
    return re.sub(r"[\W_]+", "", _UNIT.sub("", column[:100].strip()).casefold())


def is_known(column: str) -> bool:
    return plain_name(column) in _KNOWN


def named_unit(column: str) -> str | None:
    """The unit of time that a column's name states."""
    found = _UNIT.search(column[:100].strip())
    return found.lastgroup if found else None


def columns_named(role: str, columns: list[str]) -> list[str]:
    """The columns whose names suggest a role, the likeliest first."""
    names = NAMES[role]
    found = [column for column in columns if plain_name(column) in names]
    return sorted(found, key=lambda column: (column != role, names.index(plain_name(column))))


def names_an_id(column: str) -> bool:
    """Whether a column's name says that it tells things apart, as "Batch No." and "dyad" do."""
    usual = any(plain_name(column) in NAMES[role] for role in ("team", "conversation"))
    return usual or plain_name(column) in GROUPS or bool(_ID_NAME.search(column))


def layout_roles(columns: list[str]) -> dict[str, str]:
    """The roles in the first layout that the columns fit; else empty."""
    by_name = {plain_name(column): column for column in columns}
    for layout in _LAYOUTS.values():
        roles = dict(pair.split("=") for pair in layout.split())
        if set(roles) <= set(by_name):
            return {by_name[name]: role for name, role in roles.items()}
    return {}
