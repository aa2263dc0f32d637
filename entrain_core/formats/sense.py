"""Checks that a reading makes sense, whatever the format. A failed one raises a question."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

from entrain_core.corpus.teams import identify_people, link_teams
from entrain_core.formats.column_names import (
    DESIGN_NAMES,
    GROUP_NAMES,
    columns_named,
    names_an_id,
    plain_name,
)
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.metadata import Metadata
from entrain_core.formats.table_rows import METADATA
from entrain_core.wording import counted, some

_CROWD, _MAX_SPEAKERS = "many speakers", 40
_MIN_SHARE_READ = 0.8
_MIN_LOST_WORDS = 10
_MIN_RESTART_SECONDS = 10
# In bytes of UTF-8, so that fewer characters suffice in Chinese or Japanese.
_MIN_NOTICES, _MIN_NOTICE_BYTES = 3, 15
# Fewer groups than this are the levels of a condition, unless name, order or values say otherwise.
_MIN_GROUPS, _MIN_LIKELY_GROUPS = 5, 3
_TEAMS, _PEOPLE, _OTHER = "teams", "people", "something else"
_IN_NAMES = "groups in conversations' names"
# As in "2 (pair1)" from a file or sheet, "pair1/game2" from a folder, and "pair1_game2".
_NAME_PARTS = (
    r"(?P<task>.+) \((?P<group>[^()]+)\)",
    r"(?P<group>.+)/(?P<task>[^/]+)",
    r"(?P<group>\D*\d+)(?P<task>\D.*)",
)
_WORD = re.compile(r"[^\W\d_]+")


def count_words(texts: Iterable[str]) -> int:
    return sum(len(_WORD.findall(text)) for text in texts)


def check_count_read(file: str, read: int, present: int, report: ImportReport) -> None:
    """Ask if far fewer words were read than are ``present`` in the file."""
    if read < _MIN_SHARE_READ * present and present - read >= _MIN_LOST_WORDS:
        question = (
            f"Only {read:,} of the {present:,} words in {file} were read as speech. Export it "
            "in another format, or confirm that the rest is no speech"
        )
        report.doubt("unread words", question, [file])


def check_utterances(utterances: pd.DataFrame, report: ImportReport) -> None:
    """Ask about speakers, conversations, clocks and marks that look misread."""
    if any(guess.topic == "columns" for guess in report.questions):
        return  # The answers will change who speaks where.
    for subject, question, conversations in _oddities(utterances):
        odd = utterances[utterances["conversation"].isin(conversations)]
        if subject == _CROWD and _is_one_crowd(odd, report):
            found = (
                f"Over {_MAX_SPEAKERS} people are in one conversation ({some(conversations, 3)})"
            )
            report.note(f"{found}. If it is several, add a column that names them.", warning=True)
        else:
            report.doubt(subject, question, odd["_file"].unique().tolist())


def check_notices(messages: pd.Series, report: ImportReport) -> None:
    """Warn of sentences that recur in typed chats, as an app's notices do in any language."""
    counts = messages[~messages.str.contains(r"^[a-z]|[?!]$")].value_counts()
    repeated = [
        repr(text)
        for text in map(str, counts.index[counts >= _MIN_NOTICES])
        if len(text.encode()) >= _MIN_NOTICE_BYTES and count_words([text])
    ]
    if repeated:
        report.note(
            f"These messages recur word for word, and were read as speech: {some(repeated, 10)}. "
            "Delete from the files any that the app wrote, such as a notice of a missed call.",
            warning=True,
        )


def _is_one_crowd(utterances: pd.DataFrame, report: ImportReport) -> bool:
    """Whether no column could part these conversations, and most people speak in both halves."""
    tables = (table for table in report.tables.values() if table.kind != METADATA)
    if any({"other", "ignored"} & {*table.roles.values()} for table in tables):
        return False
    rows = utterances.groupby("conversation")["speaker"]
    is_late = rows.cumcount() >= rows.transform("size") / 2
    halves = is_late.groupby([utterances["conversation"], utterances["speaker"]]).nunique()
    return bool((halves == 2).mean() > 0.5)


def _oddities(utterances: pd.DataFrame) -> Iterator[tuple[str, str, pd.Index]]:
    """Each failed check's subject, question and conversations."""
    by_conversation = utterances.groupby("conversation", sort=False)["speaker"]
    sizes, speakers = by_conversation.size(), by_conversation.nunique()
    once = sizes.index[(speakers >= 12) & (speakers > 0.8 * sizes)]
    if len(once) > len(sizes) / 2:
        names = some(utterances["speaker"][utterances["conversation"] == once[0]].dropna())
        question = (
            f"Nearly every utterance of {some(once, 3)} has a speaker of its own ({names}). "
            "Correct who speaks, or confirm that these are people"
        )
        yield "speakers who speak once", question, once
    elif len(crowded := sizes.index[speakers > _MAX_SPEAKERS]) and (
        sizes[crowded].sum() > sizes.sum() / 2
    ):
        question = (
            f"{crowded[0]} has {speakers[crowded[0]]:,} speakers, so it may be many conversations. "
            "Give the role conversation to the columns that tell them apart, or confirm its size"
        )
        yield _CROWD, question, crowded

    single = sizes.index[sizes == 1]
    if len(single) > max(0.8 * len(sizes), 8, utterances["_file"].nunique()):
        question = (
            f"{len(single):,} of {counted(len(sizes), 'conversation')} have a single utterance. "
            "Correct which column names the conversation, or confirm this"
        )
        yield "conversations of one utterance", question, single

    if len(restarts := _clock_restarts(utterances)):
        first = restarts.iloc[0]
        question = (
            f"The clock goes back at line {first['_line']:.0f} of {first['_file']}, so sorting by "
            "time would shuffle what comes before and after. Make two conversations of them, let "
            "the times run on or add their dates, or confirm that the times give the right order"
        )
        yield "clocks that go back", question, pd.Index(restarts["conversation"])

    sample = utterances.iloc[:: len(utterances) // 2000 + 1]
    written, spoken = (count_words(sample[name].tolist()) for name in ("text", "spoken"))
    if spoken < written / 2 and written - spoken >= 4 * _MIN_LOST_WORDS:
        example = sample["text"][(sample["text"].str.len() - sample["spoken"].str.len()).idxmax()]
        question = (
            f"Most words were taken for transcription marks, as in {example[:60]!r}. Correct what "
            "square brackets mean, remove the signs around speech, or confirm this"
        )
        yield "words taken for marks", question, sizes.index


def _clock_restarts(utterances: pd.DataFrame) -> pd.DataFrame:
    """The lines at which several speakers' times fall over halfway back to the earliest.

    Rows that are sorted by speaker don't count, nor do those that are out of order throughout.
    """
    rows = utterances[["_file", "conversation", "speaker", "start", "_line"]].dropna()
    continues = rows["conversation"] == rows["conversation"].shift()
    falls = continues & (rows["start"].diff() < -_MIN_RESTART_SECONDS)
    rows = rows[rows["conversation"].isin(rows["conversation"][falls].unique())]
    conversation = rows["conversation"]
    fall = -rows.groupby(["_file", "conversation", "speaker"])["start"].diff()
    elapsed = rows["start"] - rows["start"].groupby(conversation).transform("min")
    is_ordered = (fall > 0).groupby(conversation).transform("mean") < 0.25
    found = rows[is_ordered & (fall > elapsed.clip(lower=_MIN_RESTART_SECONDS))]
    return found[found.groupby("conversation")["speaker"].transform("nunique") > 1]


def apply_team_answer(metadata: Metadata, report: ImportReport) -> None:
    """Take the groups that the user has called teams, so that tables can name them."""
    conversations = metadata.conversations
    for name in (name for name, answer in report.reading.metadata.items() if answer == _TEAMS):
        is_names = name == _IN_NAMES
        groups = (
            _groups_in_names(conversations["conversation"]) if is_names else conversations.get(name)
        )
        if groups is not None and "team" not in conversations:
            report.choose("metadata", name, _TEAMS, (_TEAMS, _OTHER))
            conversations["team"] = _as_names(groups)


def settle_teams(metadata: Metadata, report: ImportReport) -> None:
    """Ask about the columns that may say which conversations share people, and apply the answers.

    Conversations of one team that are tested as independent make p-values too small.
    """
    apply_team_answer(metadata, report)
    conversations, speakers = metadata.conversations, metadata.speakers
    if "person" not in speakers:
        for name in _person_columns(speakers, report):
            question = f"{name!r} could name people, some of whom are in several conversations"
            choices = (_PEOPLE, _OTHER)
            if report.choose("metadata", name, _PEOPLE, choices, question=question) == _PEOPLE:
                speakers["person"] = _as_names(speakers[name])
                break
    if "team" in conversations and conversations["team"].count():
        lacking = conversations["conversation"][conversations["team"].isna()]
        if len(lacking):
            report.note(
                f"No team is given for {some(lacking)}; NA counts as none. Each is a team of its "
                "own, unless it shares a speaker with another.",
                warning=True,
            )
        return
    if (
        "team" in speakers
        and (teams := speakers.groupby("conversation")["team"].nunique()).max() > 1
    ):
        question = (
            f"The speakers of {some(teams.index[teams > 1], 3)} are in different teams, so the "
            "teams join no conversations. Give each conversation one team (an experimenter's may "
            "be blank), or confirm that these are sides"
        )
        report.doubt("several teams in one conversation", question)
    for name, column in _team_columns(metadata, report).items():
        question = ""
        if not columns_named("team", [name]):
            sorter = f"A part of the names ({some(column, 2)})" if name == _IN_NAMES else repr(name)
            question = (
                f"{sorter} sorts the {len(column):,} conversations into "
                f"{counted(column.nunique(), 'group')}. These could be teams of the same people, "
                "which tests must count once, or something else"
            )
        if report.choose("metadata", name, _TEAMS, (_TEAMS, _OTHER), question=question) == _TEAMS:
            conversations["team"] = _as_names(column)
            return


def _as_names(column: pd.Series) -> pd.Series:
    return column.astype("str").str.removesuffix(".0")


def _open_columns(table: pd.DataFrame, report: ImportReport) -> list[str]:
    """The user's own columns, except those that the user has called "other"."""
    given = report.reading.roles_of(list(table), list(report.tables))
    own = table.columns.difference(["conversation", "speaker", "team", "role"], sort=False)
    return [name for name in own if given.get(name) != "other"]


def _person_columns(speakers: pd.DataFrame, report: ImportReport) -> Iterator[str]:
    """Columns of ids that differ within conversations and recur across them, unlike the names."""
    for name in _open_columns(speakers, report):
        if not (names_an_id(name) or columns_named("speaker", [name])):
            continue
        rows = speakers.dropna(subset=name)
        people = rows.groupby(name)
        if (
            people.ngroups > 2 * rows.groupby("conversation").size().max()
            and not rows.duplicated(["conversation", name]).any()
            and people.size().max() > 1
            and not rows[name].isin(speakers["speaker"]).all()  # Each speaker's partner.
            and not plain_name(name).endswith(("insession", "ingroup", "nickname"))
            and (
                people["speaker"].nunique().max() > 1 or rows["speaker"].nunique() < people.ngroups
            )
        ):
            yield name


def _team_columns(metadata: Metadata, report: ImportReport) -> dict[str, pd.Series]:
    """Columns that sort conversations into many small groups, which no shared speaker joins."""
    conversations = metadata.conversations
    names = sorted(_open_columns(conversations, report), key=lambda name: not names_an_id(name))
    columns = {n: conversations[n] for n in names if _is_small_groups(conversations[n])}
    if (in_names := _groups_in_names(conversations["conversation"])) is not None:
        closed = conversations.drop(columns=names)
        if _partition(in_names) not in (_partition(column) for _, column in closed.items()):
            columns[_IN_NAMES] = in_names
    if not columns:
        return {}
    unteamed = conversations.assign(team=pd.Series(dtype="str"))
    people = metadata.speakers.reindex(columns=["conversation", "speaker", "role", "person"])
    has_people = people["person"].notna().any() or _are_codes(people["speaker"])
    linked = link_teams(unteamed, identify_people(people.astype("str"), unteamed))
    if has_people:  # Their ids show who is shared, so only a column named for teams adds to that.
        named = (n for n in columns if plain_name(n) in GROUP_NAMES or columns_named("team", [n]))
        columns = {name: columns[name] for name in named}
    found: dict[tuple[int, ...], str] = {}
    for name, column in columns.items():
        if linked.groupby(column).nunique().max() > 1:
            found.setdefault(_partition(column), name)
    return {name: columns[name] for name in found.values()}


def _partition(column: pd.Series) -> tuple[int, ...]:
    return tuple(pd.factorize(column)[0].tolist())


def _groups_in_names(names: pd.Series) -> pd.Series | None:
    """The part of conversations' names that could be a team, if the rest recurs as tasks do."""
    for pattern in _NAME_PARTS:
        if not names.head(100).str.fullmatch(pattern).all():
            continue
        parts = names.str.extract(f"^{pattern}$")
        groups, tasks = parts.nunique()[["group", "task"]]
        is_crossed = groups * tasks == len(names) or groups >= tasks
        if groups >= _MIN_LIKELY_GROUPS and tasks > 1 and 1.5 * groups <= len(names) and is_crossed:
            return parts["group"]
    return None


def _are_codes(speakers: pd.Series) -> bool:
    """Whether speakers have codes such as 5e7e1e00, as platforms give them to people."""
    is_code = speakers.str.fullmatch(r"[A-Za-z\d-]{7,}") & speakers.str.contains(r"\d[A-Za-z]")
    return bool(is_code.mean() > 0.5)


def _is_small_groups(column: pd.Series) -> bool:
    """Whether values recur as teams' names do. Ratings recur too, but seldom equally often."""
    sizes, name = column.value_counts(), str(column.name)
    if sizes.empty or sizes.max() == 1 or (column.dtype.kind == "f" and (column % 1 > 0).any()):
        return False
    if columns_named("team", [name]):
        return True
    if plain_name(name) in GROUP_NAMES and len(sizes) >= _MIN_GROUPS:
        return True
    if names_an_id(name):
        return len(sizes) >= max(_MIN_LIKELY_GROUPS, sizes.mean() / 2)
    usual = sizes.mode().max()
    is_even = usual > 1 and (sizes == usual).mean() >= 0.75
    in_runs = column.dropna().ne(column.dropna().shift()).sum() == len(sizes)
    is_labels = (column.dtype == "str" or in_runs) and sizes.median() > 1
    is_likely = sizes.min() > 1 and plain_name(name) not in DESIGN_NAMES
    if is_likely and column.dtype == "str" and sizes.index.str.fullmatch(r"\D+\d+").all():
        return len(sizes) >= _MIN_LIKELY_GROUPS  # Such as P1, however large.
    fewest = _MIN_LIKELY_GROUPS if is_likely and in_runs else _MIN_GROUPS
    return len(sizes) >= max(fewest, sizes.mean() / 2) and bool(is_even or is_labels)
