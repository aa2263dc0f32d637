"""The Corpus page: metadata, an import's draft, and which columns can be a condition or outcome."""

import pandas as pd

from entrain_core import limits
from entrain_core.corpus.model import Corpus
from entrain_core.stats.design import DesignData
from entrain_core.stats.options import Design
from entrain_core.stats.variables import (
    LENGTH,
    categories,
    condition_choices,
    covariate_choices,
    outcome_choices,
)
from entrain_core.study.folder import Study
from entrain_core.views.base import View, rows_of, view


@view(results=False)
def metadata(study: Study) -> View:
    """The conversations and the speakers, with their conditions and outcomes.

    >>> metadata(study)
    View(figures=[], tables=['conversations', 'speakers'])
    """
    corpus = study.corpus
    return View(tables={"conversations": corpus.conversations, "speakers": corpus.speakers})


def draft_tables(corpus: Corpus, limit: int = 1000) -> dict[str, pd.DataFrame]:
    """The first conversations, teams and people of a corpus that is being imported."""
    conversations, speakers = corpus.conversations, corpus.speakers
    sizes = speakers.groupby("conversation").size()
    counted = conversations.assign(**{"speakers (n)": conversations["conversation"].map(sizes)})
    people = speakers.assign(
        team=speakers["conversation"].map(conversations.set_index("conversation")["team"])
    )
    teams = people.groupby("team", sort=False).agg(
        conversations=("conversation", "nunique"), people=("person", "nunique")
    )
    own = speakers.columns.drop(["conversation", "speaker", "person"])
    by_person = speakers.groupby("person", sort=False)
    persons = by_person[list(own)].first().dropna(axis="columns", how="all")
    persons.insert(0, "conversations (n)", by_person.size(), allow_duplicates=True)
    tables = {
        "Conversations": counted,
        "Teams": teams.reset_index(),
        "People": persons.reset_index(),
    }
    return {title: table.head(limit) for title, table in tables.items()}


def draft_transcript(corpus: Corpus, conversation: str, limit: int = 200) -> pd.DataFrame:
    """The start of one of its conversations, as the analyses would read it."""
    rows = rows_of(corpus.utterances, conversation=conversation).head(limit)
    table = rows[["speaker", "start", "spoken"]].rename(
        columns={"start": "start (s)", "spoken": "text"}
    )
    return table.dropna(axis="columns", how="all")


def possible_conditions(study: Study) -> list[str]:
    """The columns that can be a condition, and the chosen ones even if they can't."""
    return list(dict.fromkeys([*condition_choices(study.corpus), *study.settings.conditions]))


def possible_covariates(study: Study) -> list[str]:
    """The metadata columns that vary, length, and the study's own choice."""
    chosen = study.settings.covariates
    return list(dict.fromkeys([*covariate_choices(study.corpus), LENGTH, *chosen]))


def possible_subsets(study: Study) -> list[tuple[str, str]]:
    """Each column of few levels with each of its levels, and the study's own choice."""
    data = DesignData(study.corpus, Design())
    found = [
        (name, level)
        for name in condition_choices(study.corpus)
        if name in study.corpus.conversations or name in study.corpus.speakers
        if len(levels := categories(data.variable(name)).cat.categories) <= limits.CONDITION_LEVELS
        for level in levels
    ]
    chosen = [(name, level) for name, levels in study.settings.where.items() for level in levels]
    return list(dict.fromkeys(found + chosen))


def possible_outcomes(study: Study) -> list[str]:
    """The chosen outcomes, and then the other columns that can be one."""
    settings = study.settings
    others = [name for name in outcome_choices(study.corpus) if name not in settings.conditions]
    return list(dict.fromkeys([*settings.outcomes, *others]))
