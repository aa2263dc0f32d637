"""Identifying people across conversations, and grouping the conversations that share them."""

import numpy as np
import pandas as pd

# "A", "S2", "SPEAKER_00", "agent": names for a part in a conversation, not for a person.
_ROLE_WORDS = (
    "speaker|spk|spkr|participant|person|subject|player|partner|user|talker|channel|member|"
    "agent|caller|customer|client|operator|interviewer|interviewee|doctor|patient|therapist|"
    "teacher|tutor|student|giver|follower|director|matcher|describer|leader|host|guest|buyer|"
    "seller|child|mother|father|parent|adult|chi|mot|fat|inv|par|experimenter|confederate|"
    "assistant|system|left|right|male|female|husband|wife|pilot|engineer|messenger|explorer|"
    "human|bot|chatbot|gpt|robot|wizard|moderator|instructor|respondent|"
    "sprecher|sprecherin|locuteur|locutrice|hablante|"
    "red|blue|green|yellow|orange|pink|purple|unknown"
)
ROLE_NAME = rf"(?:{_ROLE_WORDS})[ _.-]?(?:0?\d|[a-h]|one|two|three|four)?|[a-z]|[sp]?0?\d"

# With this many conversations, a name that occurs in most of them is a role.
_MANY_CONVERSATIONS = 8
# With fewer independent units than this, no test can reach p < .05.
_FEWEST_UNITS = 6
# A host has this many times as many groups of partners as their typical partner has.
_HOST_RATIO = 3
_HOSTED_SHARE = 0.25
_FEWEST_IN_NETWORK = 10


def identify_people(speakers: pd.DataFrame, conversations: pd.DataFrame) -> pd.DataFrame:
    """Fill in ``person`` and ``role`` where the user gave none.

    One name is one person, unless it names a role: by its form, or because all of its
    conversation's names occur in most conversations, or in most of the given teams.
    """
    name, conversation = speakers["speaker"], speakers["conversation"]
    team = conversation.map(conversations.set_index("conversation")["team"]).astype("str")

    def is_everywhere(unit: pd.Series, is_role: pd.Series) -> pd.Series:
        is_common = unit.groupby(name).transform("nunique") > max(unit.nunique() / 2, 1)
        among_roles = (is_common | is_role).groupby(conversation).transform("mean") > 0.5
        return is_common & (among_roles.groupby(name).transform("mean") > 0.5)

    is_role = name.str.casefold().str.fullmatch(ROLE_NAME)
    is_role &= ~_is_participant_number(speakers)
    if len(conversations) >= _MANY_CONVERSATIONS:
        is_role |= is_everywhere(conversation, is_role)
    scope = team.where(is_everywhere(team, is_role)).mask(is_role, conversation)
    speakers = speakers.assign(
        role=speakers["role"].fillna(name.where(is_role)),
        person=speakers["person"].fillna((scope + "/" + name).fillna(name)),
    )
    is_host = speakers["person"].isin(hosts(_groups(conversations, speakers), speakers))
    if is_host.any() and speakers["role"].isna().all():
        speakers["role"] = is_host.map({True: "host", False: "partner"}).astype("str")
    return speakers


def _is_participant_number(speakers: pd.DataFrame) -> pd.Series:
    """Whether a name is in a series, such as P01 to P32, that continues across conversations.

    Such a series is over twice as long as in any one conversation, and fewer than half of the
    conversations restart it.
    """
    name = speakers["speaker"].str.casefold()
    series = name.str.rstrip("0123456789")
    number = pd.to_numeric(name.str.extract(r"([0-9]+)$")[0])
    own = speakers.assign(series=series, number=number)[number < 100]
    per_conversation = own.groupby(["series", "conversation"])["number"].agg(["size", "max"])
    at_once = per_conversation["size"].groupby("series").transform("max")
    is_long = own.groupby("series")["number"].nunique() > 2 * at_once.groupby("series").max()
    restarts = (per_conversation["max"] <= at_once).groupby("series").mean() >= 0.5
    return series.map(is_long & ~restarts).eq(True) & number.notna()


def hosts(teams: pd.Series, speakers: pd.DataFrame) -> list[str]:
    """The few people, such as a therapist or a chatbot, who talk with one team after another.

    Five or fewer are too few to stand for a population. They link no teams, and results hold for
    them alone. Of more such people, only those in over three quarters of the teams count.

    Args:
        teams: Each conversation's team, indexed by conversation.
    """
    members = (
        speakers[["person"]].assign(team=speakers["conversation"].map(teams)).drop_duplicates()
    )
    own = members.groupby("person")["team"].transform("size")
    least = own.groupby(members["team"]).transform("min").groupby(members["person"]).median()
    team_counts = members["person"].value_counts().sort_index()
    found = team_counts[team_counts >= _HOST_RATIO * least]
    if len(found) >= _FEWEST_UNITS:
        found = found[found > (1 - _HOSTED_SHARE) * teams.nunique()]
    hosted = members["team"][members["person"].isin(found.index)].nunique()
    return list(found.index) if hosted >= _HOSTED_SHARE * teams.nunique() else []


def link_teams(conversations: pd.DataFrame, speakers: pd.DataFrame) -> pd.Series:
    """Each conversation's team: the connected components of given teams and shared people.

    :func:`hosts` link nothing. Where people who change partners link a large part of the corpus,
    nothing is merged: a team is then a given team, or else one set of people, and the statistics
    allow for the people whom teams share.

    A team takes the given name of its first conversation, or else that conversation's own name.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    groups = _groups(conversations, speakers)
    members = speakers[~speakers["person"].isin(hosts(groups, speakers))]
    group = members["conversation"].map(groups)
    edges = (
        group.to_numpy(int),
        group.groupby(members["person"]).transform("first").to_numpy(int),
    )
    graph = coo_array((np.ones(len(group)), edges), shape=(groups.max() + 1,) * 2)
    components = groups.map(pd.Series(connected_components(graph, directed=False)[1]))
    team = groups if _has_network(components, groups, members) else components

    given, own = conversations["team"], conversations["conversation"]
    team_names = given.fillna(own.mask(own.isin(given.dropna()), own + " (no team)"))
    return team_names.groupby(team.to_numpy()).transform("first").reset_index(drop=True)


def _groups(conversations: pd.DataFrame, speakers: pd.DataFrame) -> pd.Series:
    """A number for each given team, and for each set of people elsewhere, by conversation."""
    names = pd.Index(conversations["conversation"])
    codes = pd.factorize(speakers["person"])[0]
    # A sum of random 64-bit numbers identifies a set, whatever its order.
    drawn = np.random.default_rng(0).integers(2**63, size=len(codes) + len(names), dtype=np.uint64)
    people = np.zeros(len(names), np.uint64)
    np.add.at(people, names.get_indexer(speakers["conversation"]), drawn[codes])
    people = np.where(people == 0, drawn[len(codes) :], people)
    given = pd.factorize(conversations["team"])[0]
    numbers = np.where(given >= 0, given, len(names) + pd.factorize(people)[0])
    return pd.Series(pd.factorize(numbers)[0], names)


def _has_network(components: pd.Series, groups: pd.Series, members: pd.DataFrame) -> bool:
    """Whether a large component has many people, none of whom is in all of its groups."""
    shares = components.value_counts(normalize=True)
    for component in shares.index[shares > 1 / _FEWEST_UNITS]:
        own = members[members["conversation"].map(components) == component]
        group = own["conversation"].map(groups)
        team_counts = group.groupby(own["person"]).nunique()
        if len(team_counts) >= _FEWEST_IN_NETWORK and team_counts.max() < group.nunique():
            return True
    return False
