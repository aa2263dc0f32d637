"""The JSON exports of Slack, Messenger, Instagram, Telegram and Discord, with all their files.

Only what people typed themselves is read: no notices, reactions, quotes or forwarded messages.
"""

import html
import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from math import nan
from pathlib import PurePosixPath
from typing import Any

from entrain_core.errors import InputError
from entrain_core.formats.files import File
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.markup import parse_json
from entrain_core.formats.quotes import EMOJI
from entrain_core.formats.rows import Row

APPS = _SLACK, MESSENGER, _TELEGRAM, _DISCORD = "Slack", "Messenger", "Telegram", "Discord"

_EXPORT_KEYS = re.compile(r'"(?:messages|type"\s*:\s*"message)"')
_SLACK_LISTS = re.compile(
    r"(?:org_)?users|channels|groups|dms|mpims|integration_logs|canvases|lists|huddle_transcripts"
    r"|file_conversations|content_flags"
)
_SLACK_TYPED = (None, "thread_broadcast", "reply_broadcast", "me_message", "file_share")
# Quotes, and what Slack itself wrote about an upload until 2018.
_SLACK_UNTYPED = re.compile(
    r"(?ms)^&gt;&gt;&gt;.*|^&gt;[^\n]*"
    r"|\A<@[^<>]+> (?:uploaded|shared) a file: <[^<>]*>(?: and commented: )?"
)
_EMOJI_NAME = re.compile(r"(?i)(?<![^\W_]):([a-z\d_+'-]*[a-z][a-z\d_+'-]*|[+-]1|100):")
_SLACK_LINK = re.compile(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_ATTACHMENTS = re.compile(
    r"files|photos|videos|audio|gifs|media|stickers\w*|video_files|\w+_messages|profile_pictures"
    r"|chats|contacts"
)
_MESSENGER_FOLDER = re.compile(r"your_\w+_activity|messages")
_MESSENGER_NOTICE = re.compile(
    r"(?:.{1,80} r|R)eacted \S{1,12} to your message|(?:.{1,80} l|L)iked a message"
    # The same in German and in the Romance languages.
    rf"|(?=.*{EMOJI})(?=.*\b(?i:r[eé]a[gc]\w+)\b).{{0,80}}"
    r"\b(?:deine Nachricht reagiert|(?:votre|ton) message|tu mensaje|[st]ua mensagem|tuo messaggio)"
    r"|You are now connected on Messenger|You can now (?:message and call|call) each other.*"
)
_MESSENGER_ACT = (
    r" (?:sent (?:an attachment|a (?:link|photo|video|sticker|GIF|voice message|live location))"
    r"|shared a story|unsent a message|(?:left|created|joined) the (?:group|call|video chat)"
    r"|named the group .*|(?:added|removed) .* (?:to|from) the group|pinned a message"
    r"|changed the (?:chat theme|theme|group photo).*|set (?:the|your|h\w+ own) (?:nickname|emoji"
    r"|quick reaction) .*|started a (?:video )?(?:call|chat)|missed (?:a|your) .*call.*)"
)
# In other languages, such a notice says in a short sentence what its own sender did.
_THIRD_PERSON_PAST = r"(?:hat|ha|a|heeft|har|\w{3,}(?:ó|[eio]u))"
_SHORT_SENTENCE = r"(?: [^\s.,:?!]+){1,7}\."
_MESSENGER_MEDIA = {"photos", "videos", "audio_files", "files", "gifs", "sticker"}


def read_exports(files: list[File], report: ImportReport) -> tuple[dict[str, list[Row]], set[File]]:
    """The rows of each file of messages among the files, and all files that belong to exports."""
    documents = {file: data for file in files if _app_of(data := _peek(file))}
    apps = {file: _app_of(data) for file, data in documents.items()}
    others, users = _companions(apps, files), []
    for file in others:
        report.record(file.name, "not used: part of a chat export")
        if file.path.stem in ("users", "org_users") and file.suffix == ".json":
            with report.catch_errors(file.name, "Slack's users"):
                users += [dict(user) for user in parse_json(file.text())]
                report.record(file.name, "Slack's users")
    names: dict[str, str] = {}
    if slack := [file for file, app in apps.items() if app == _SLACK]:
        with report.catch_errors(slack[0].name, "Slack's export"):
            names = _slack_names([documents[file] for file in slack], users)
    rows = {}
    for file, app in apps.items():
        with report.catch_errors(file.name, f"{app}'s export"):
            rows[file.name] = _typed_rows(app, documents[file], file, names, report)
            report.record(file.name, app)
    _chain_threads([row for file in slack for row in rows.get(file.name, ())])
    return rows, {*apps, *others}


def _peek(file: File) -> Any:
    """A JSON document, if it has the keys of an export. A faulty one is reported by its reader."""
    with suppress(InputError, OSError):
        if file.suffix == ".json" and _EXPORT_KEYS.search(text := file.text()):
            return parse_json(text)
    return None


def _app_of(data: Any) -> str:
    """The app that wrote a document of messages; else empty."""
    if isinstance(data, dict) and isinstance(chats := data.get("chats"), dict) and "list" in chats:
        return _TELEGRAM
    messages = data.get("messages") if isinstance(data, dict) else data
    if not (messages and isinstance(messages, list) and isinstance(first := messages[0], dict)):
        return ""
    if any(isinstance(m, dict) and m.get("type") == "message" and "ts" in m for m in messages[:20]):
        return _SLACK
    if not isinstance(data, dict):
        return ""
    if "participants" in data and {"sender_name", "senderName"} & {*first}:
        return MESSENGER
    if {"guild", "channel"} <= {*data} and "author" in first:
        return _DISCORD
    has_sender = {"from", "actor", "action"} & {*first}
    is_telegram = first.get("type") in ("message", "service") and "date" in first and has_sender
    return _TELEGRAM if is_telegram else ""


def _companions(exports: dict[File, str], files: list[File]) -> list[File]:
    """The other files of the exports, such as lists of users and attachments."""
    folders = {PurePosixPath(file.name).parent: app for file, app in exports.items()}
    slack = {root for f, app in folders.items() if app == _SLACK for root in (f, f.parent)}
    meta = {
        root
        for folder, app in folders.items()
        for root in folder.parents
        if app == MESSENGER and _MESSENGER_FOLDER.fullmatch(root.name)
    }

    def belongs(path: PurePosixPath) -> bool:
        if path.parent in slack and path.suffix == ".json" and _SLACK_LISTS.fullmatch(path.stem):
            return True
        above = path.parents
        return (
            bool(meta.intersection(above))
            or "__uploads" in path.parts
            or any(each.parent in folders and _ATTACHMENTS.fullmatch(each.name) for each in above)
        )

    return [file for file in files if file not in exports and belongs(PurePosixPath(file.name))]


def _slack_names(documents: list[Any], users: list[Any]) -> dict[str, str]:
    """Each user's name by id, from the lists of users and from messages. A bot's is empty."""
    profiles: dict[Any, Any] = {
        message.get("user"): message.get("user_profile")
        for data in documents
        for message in _messages(data)
        if message.get("user_profile")
    }
    profiles |= {user.get("id"): (user.get("profile") or {}) | user for user in users}
    names = _distinct({key: p.get("real_name") or p.get("name") for key, p in profiles.items()})
    return names | {key: "" for key, p in profiles.items() if p.get("is_bot")} | {"USLACKBOT": ""}


def _typed_rows(
    app: str, data: Any, file: File, names: dict[str, str], report: ImportReport
) -> list[Row]:
    """A row for each message that somebody typed. ``names`` are from :func:`_slack_names`."""
    path = PurePosixPath(file.name)
    readers = {MESSENGER: _messenger, _TELEGRAM: _telegram, _DISCORD: _discord}
    rows = _slack(data, path, names) if app == _SLACK else readers[app](data, path)
    typed = [row for row in rows if row["speaker"] and row["text"]]
    message = "left out {} with no words of the sender's own, such as notices and bots' posts."
    report.tally(file.name, len(rows) - len(typed), "message", message)
    return typed


def _chain_threads(rows: list[Row]) -> None:
    """Let each message of a Slack thread reply to the one before it there, on whatever day."""
    last: dict[tuple[str, str], str] = {}
    for row in sorted((row for row in rows if row["reply_to"]), key=lambda row: row["start"]):
        thread = row["_series"], row["reply_to"]
        row["reply_to"], last[thread] = last.get(thread, row["reply_to"]), row["id"]


def _messages(data: Any) -> list[Row]:
    return list(data["messages"] if isinstance(data, dict) else data)


def _distinct(names: dict[Any, str | None]) -> dict[str, str]:
    """The names by id, with the id added to those that several share."""
    owners = defaultdict(list)
    for key, name in names.items():
        owners[(name or str(key)).casefold()].append(key)
    return {
        key: (names[key] or str(key)) + (f" ({key})" if len(keys) > 1 else "")
        for keys in owners.values()
        for key in keys
    }


def _chat(path: PurePosixPath, is_part: bool, title: str) -> Row:
    """The conversation of a file, which may be one part of the chat in its folder."""
    if not is_part:
        return {"conversation": path.stem, "_series": str(path.with_suffix(""))}
    return {"conversation": path.parent.name or title, "_series": str(path.parent)}


def _slack(data: Any, path: PurePosixPath, names: dict[str, str]) -> list[Row]:
    def plain(link: re.Match[str]) -> str:
        sign, target, label = link.groups()
        return sign.replace("!", "@") + (label or names.get(target) or target).removeprefix("@")

    chat, rows = _chat(path, bool(_DAY.fullmatch(path.stem)), "channel"), []
    for message in _messages(data):
        is_typed = message.get("subtype") in _SLACK_TYPED and not message.get("bot_id")
        text = _SLACK_UNTYPED.sub("", message.get("text") or "")
        text = _EMOJI_NAME.sub(r"{\1}", text)  # As a transcription mark, its name is no word.
        user, thread = message.get("user"), message.get("thread_ts")
        rows.append(
            chat
            | {"speaker": names.get(user or "", user) if is_typed else None}
            | {"text": html.unescape(_SLACK_LINK.sub(plain, text)).strip()}
            | {"id": (stamp := message.get("ts")), "reply_to": thread if thread != stamp else None}
            | _time(stamp)
        )
    return rows


def _messenger(data: Row, path: PurePosixPath) -> list[Row]:
    is_part = bool(re.fullmatch(r"message(?:_\d+)?", path.stem))
    chat, rows = _chat(path, is_part, _repaired(data.get("title") or "chat")), []
    messages = data["messages"]
    reactions = _reaction_frames(messages)
    for message in reversed(messages) if "sender_name" in messages[0] else messages:
        sender = _repaired(message.get("sender_name") or message.get("senderName") or "")
        text = _repaired(message.get("content") or message.get("text") or "").strip()
        text = text.removesuffix(" (edited)")
        if sender.casefold() in ("facebook user", "instagram user"):  # Any deleted account.
            sender += f" ({chat['conversation']})"
        is_notice = _is_messenger_notice(message, sender, text) or _frame(text) in reactions
        # Until 2018, "timestamp" was in seconds. In encrypted chats it is in milliseconds.
        per_second = 1000 if {"timestamp_ms", "senderName"} & {*message} else 1
        time = _time(message.get("timestamp_ms", message.get("timestamp")), per_second)
        rows.append(chat | time | {"speaker": sender, "text": "" if is_notice else text})
    return rows


def _is_messenger_notice(message: Row, sender: str, text: str) -> bool:
    own = "|".join(map(re.escape, [sender, *sender.split()[:1]]))
    names_sender = _MESSENGER_MEDIA & {*message} or (" " in sender and text.startswith(sender))
    return bool(
        message.get("is_unsent")
        or message.get("isUnsent")
        or {"call_duration", "users"} & {*message}
        or message.get("type") in ("Call", "Subscribe", "Unsubscribe", "placeholder")
        or _MESSENGER_NOTICE.fullmatch(text.rstrip("."))
        or re.fullmatch(f"(?:You|{own}){_MESSENGER_ACT}", text.rstrip("."))
        or re.fullmatch(f"(?:{own}) {_THIRD_PERSON_PAST}{_SHORT_SENTENCE}", text)
        or (names_sender and re.fullmatch(f"(?:{own}){_SHORT_SENTENCE}", text))
        # Whoever types beside something shared has its link in the text.
        or ("share" in message and re.fullmatch(_SHORT_SENTENCE, f" {text}"))
    )


def _frame(text: str) -> str:
    """The words of a short text with an emoji among them; else empty. People put theirs last."""
    has_emoji = re.match(rf"\w.{{0,60}}{EMOJI}.{{0,9}}\w", text)
    return " ".join(re.findall(r"\w+", text)) if has_emoji else ""


def _reaction_frames(messages: list[Row]) -> set[str]:
    """The words in which an export writes reactions out, in whatever language.

    They recur, and each time beside an emoji with which their sender reacted to some message.
    """
    reacted = {
        (each.get("actor"), _repaired(each.get("reaction") or "")[:1])
        for message in messages
        for each in message.get("reactions") or ()
    }
    matches = defaultdict(list)
    for message in messages if reacted else ():
        text, sender = _repaired(message.get("content") or ""), message.get("sender_name")
        if (frame := _frame(text)).count(" ") >= 2:
            matches[frame].append(any((sender, sign) in reacted for sign in text))
    return {frame for frame, each in matches.items() if len(each) > 2 and all(each)}


def _repaired(text: str) -> str:
    """Meta's exports write each byte of UTF-8 as a character of its own."""
    with suppress(UnicodeError):
        return text.encode("latin-1").decode()
    return text


def _telegram(data: Row, path: PurePosixPath) -> list[Row]:
    lists = [data[name].get("list", []) for name in ("chats", "left_chats") if name in data]
    chats = [chat for each in lists for chat in each] if lists else [data]
    titles = _distinct({chat.get("id", path.stem): chat.get("name") for chat in chats})
    messages = [(chat, message) for chat in chats for message in chat.get("messages", [])]
    names = _distinct({m["from_id"]: m.get("from") for _, m in messages if "from_id" in m})
    rows = []
    for chat, message in messages:
        pieces = message.get("text") or ""
        text = "".join(
            each if isinstance(each, str) else each.get("text", "")
            for each in (pieces if isinstance(pieces, list) else [pieces])
            if isinstance(each, str) or each.get("type") != "blockquote"
        )
        is_relayed = "forwarded_from" in message or "via_bot" in message
        is_typed = message.get("type") == "message" and not is_relayed
        reply_to = None if "reply_to_peer_id" in message else message.get("reply_to_message_id")
        rows.append(
            {
                "conversation": titles[chat.get("id", path.stem)],
                "speaker": names.get(message.get("from_id"), message.get("from")),
                "text": text.strip() if is_typed else "",
                "id": str(message.get("id")),
                "reply_to": reply_to and str(reply_to),
            }
            | _time(message.get("date_unixtime") or message.get("date"))
        )
    return rows


def _discord(data: Row, path: PurePosixPath) -> list[Row]:
    """A channel as DiscordChatExporter writes it, perhaps in several parts."""
    authors = {message["author"].get("id"): message["author"] for message in data["messages"]}
    names = _distinct({key: author.get("name") for key, author in authors.items()})
    chat = {"conversation": data["channel"].get("name") or path.stem}
    chat["_series"] = f"{chat['conversation']} {data['channel'].get('id')}"
    rows = []
    for message in data["messages"]:
        author = message["author"]
        is_typed = message.get("type") in ("Default", "Reply") and not author.get("isBot")
        text = re.sub(r"(?ms)^>>> .*|^> [^\n]*", "", message.get("content") or "")
        text = _EMOJI_NAME.sub(r"{\1}", re.sub(r"<a?(:\w+:)\d+>", r" \1", text))
        reference = message.get("reference") or {}
        rows.append(
            chat
            | {"speaker": names[author.get("id")], "text": text.strip() if is_typed else ""}
            | {"id": message.get("id"), "reply_to": reference.get("messageId")}
            | _time(message.get("timestamp"))
        )
    return rows


def _time(value: Any, per_second: int = 1) -> Row:
    """A message's start, in seconds since 1970, from a number or a date in ISO's form."""
    with suppress(TypeError, ValueError):
        return {"start": float(value) / per_second}
    with suppress(TypeError, ValueError):
        moment = datetime.fromisoformat(value)
        return {"start": moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()}
    return {"start": nan, "_bad_time": str(value)}
