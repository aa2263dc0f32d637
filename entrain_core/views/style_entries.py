"""The Style page's stylebook entries, and speakers' profiles over them."""

from textwrap import shorten

import pandas as pd

from entrain_core.figures.style import profile_curves, profile_map
from entrain_core.stats.inference import critical_t
from entrain_core.study.folder import Study
from entrain_core.study.style_tables import FAMILY, has_embeddings, style_table
from entrain_core.style import profiles
from entrain_core.views.base import (
    View,
    cached,
    choose,
    choose_conversation,
    rows_of,
    teams_of,
    view,
)
from entrain_core.views.sentences import two_places
from entrain_core.views.style_maps import NO_EMBEDDINGS, utterance_table
from entrain_core.wording import counted


@view(FAMILY)
def stylebook_entry(study: Study, *, entry: int | None = None) -> View:
    """The utterances that attend most to a stylebook ``entry`` (from 1; else the most varied).

    >>> stylebook_entry(study, entry=1)
    View(figures=[], tables=['entry_users'])
    """
    if not (titles := cached(entry_titles, study)):
        return View(lacks=NO_EMBEDDINGS)
    users = rows_of(cached(style_table, study, "entries"), entry=choose("entry", entry, titles))
    weights = (100 * users.set_index("utterance")["weight"].astype(float)).round(1)
    table = utterance_table(study, weights.index, **{"Attention (%)": weights})
    sentence = (
        f"Every word spreads its attention over the stylebook's {len(titles)} entries; an even "
        f"spread gives each {1 / len(titles):.1%}. These utterances give one entry the most."
    )
    note = "Among the mapped utterances of three words or more."
    return View([sentence], tables={"entry_users": table}, notes=[note])


@view(FAMILY)
def style_profiles(
    study: Study, *, conversation: str | None = None, entry: int | None = None
) -> View:
    """Each speaker's use of the stylebook's most varied entries, and how partners' use moves.

    Args:
        conversation: Whose speakers are drawn. By default, the first.
        entry: The one whose use is drawn over time. By default, the most varied.

    >>> style_profiles(study)
    View(figures=['style_profiles', 'entry_use'], tables=['profiles', 'comovement'])
    """
    if not has_embeddings(study):
        return View(lacks=NO_EMBEDDINGS)
    if (stored := cached(style_table, study, "profiles")).empty:
        return View(lacks="Profiles need results of this version, and utterances with a speaker.")
    conversation, names = choose_conversation(study, conversation), profile_entries(study)
    entry = choose("entry", entry, names)
    sentence, pairs = cached(_comovement, study)
    whole = cached(_speaker_profiles, study)
    tables = {"profiles": whole, "comovement": pairs}
    if (own := rows_of(whole, conversation=conversation)).empty:
        return View(
            [sentence], tables=tables, notes=["The model read nothing in this conversation."]
        )
    by_interval = profiles.relative_use(
        rows_of(stored, entry=entry), ["conversation", "speaker", "interval"]
    )
    speakers = rows_of(study.corpus.utterances, conversation=conversation)["speaker"]
    figures = {
        "style_profiles": profile_map(own, names),
        "entry_use": profile_curves(rows_of(by_interval, conversation=conversation), speakers),
    }
    moves = [
        f"{row.speaker} and {row.partner}, r = {two_places(row.r)} ({row.n} intervals)"
        for row in rows_of(pairs, conversation=conversation).head(6).itertuples()
    ]
    captions = {
        "style_profiles": "Each speaker's use of the entries that vary most, as a multiple of the "
        "corpus's mean. An entry is named by its most typical utterances.",
        "entry_use": f"Use of one entry over time. Over all {len(names)} entries: "
        f"{'; '.join(moves) or 'too few shared intervals for a correlation'}.",
    }
    return View([sentence], figures, tables, captions=captions)


def _speaker_profiles(study: Study) -> pd.DataFrame:
    table = profiles.relative_use(
        cached(style_table, study, "profiles"), ["conversation", "speaker"]
    )
    return table.assign(name=table["entry"].map(profile_entries(study)))


def _comovement(study: Study) -> tuple[str, pd.DataFrame]:
    """The mean of the teams' correlations, with its t interval."""
    pairs = profiles.comovement(cached(style_table, study, "profiles"))
    teams = pairs["r"].groupby(pairs["conversation"].map(teams_of(study))).mean()
    if teams.empty:
        return (
            "To say whether partners' profiles move together, both must speak in at least "
            f"{profiles.LEAST_INTERVALS} intervals."
        ), pairs
    size = counted(len(teams), "team")
    if len(teams) > 2:
        half = critical_t(len(teams) - 1) * teams.sem()
        low, high = (two_places(teams.mean() + each) for each in (-half, half))
        size = f"95% interval {low} to {high}; {size}"
    return (
        "From interval to interval, partners' profiles correlate at "
        f"r = {two_places(teams.mean())} ({size}). Chance gives 0. Above 0 they move together, "
        "which a task with phases can also bring about; below 0 they take complementary parts."
    ), pairs


def entry_titles(study: Study) -> dict[int, str]:
    """The stylebook's entries, the most varied first, each named by its typical utterances."""
    if not has_embeddings(study):
        return {}
    users = cached(style_table, study, "entries")
    tops = users.groupby("entry").head(3)
    texts = study.corpus.utterances["text"].loc[tops["utterance"]]
    quoted = pd.Series([f"“{shorten(text, 36, placeholder='…')}”" for text in texts], tops["entry"])
    return {
        entry: f"{entry}: {', '.join(own)}" for entry, own in quoted.groupby("entry", sort=False)
    }


def profile_entries(study: Study) -> dict[int, str]:
    """The titles of the entries that make up a profile."""
    users, titles = cached(style_table, study, "entries"), cached(entry_titles, study)
    return {entry: titles[entry] for entry in users["entry"][users["in_profile"]].unique().tolist()}
