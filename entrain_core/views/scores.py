"""A study's measures side by side, and its design, as several pages need them."""

import pandas as pd

from entrain_core.measures.families import PARTS
from entrain_core.stats.comparisons import pooled_welch
from entrain_core.stats.design import DesignData, conversation_levels, describe_subset
from entrain_core.stats.variables import Results, Scores
from entrain_core.study.folder import Study
from entrain_core.views.base import cached, rows_of


def results_of(study: Study) -> Results:
    """What the study's statistics were given."""
    return cached(_results, study)


def _results(study: Study) -> Results:
    tables = study.tested_tables(list(PARTS))
    return Results.of(tables, study.corpus.conversations["conversation"])


def scores_of(study: Study) -> Scores:
    """The study's measures, with a column for each."""
    return results_of(study).scores


def design_of(study: Study) -> DesignData:
    """The study's design, applied to its corpus."""
    return cached(_design, study)


def _design(study: Study) -> DesignData:
    directed = results_of(study).directed
    return DesignData(study.corpus, study.settings.design, directed.keys if directed else None)


def in_subset(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of a table of results that are in the design's subset, as the tests' rows are."""
    if rows.empty or not study.settings.where:
        return rows
    keys = rows.filter(["conversation", "speaker", "follows"]).rename(
        columns={"follows": "partner"}
    )
    return rows[design_of(study).is_selected(keys)]


def subset_note(study: Study) -> str:
    """After a space, which subset a figure or table is limited to; empty if there is none."""
    subset = describe_subset(study.settings.design)
    return f" Only the subset {subset} is shown." if subset else ""


def levels_of(study: Study) -> pd.Series | None:
    """The first condition that sorts whole conversations, by conversation; None if none does."""
    return next(iter(cached(_levels, study)), None)


def _levels(study: Study) -> list[pd.Series]:
    return conversation_levels(study.corpus, study.settings.design)


def pooled_tests(study: Study) -> pd.DataFrame:
    """Reichel and Cole's Welch tests over chunk pairs, each beside the study's own test."""
    pairs, levels = study.table("pairs"), levels_of(study)
    if pairs.empty or levels is None:
        return pd.DataFrame()
    tests, data = rows_of(study.tests, contrast=levels.name), design_of(study)
    pairs = pairs[data.is_selected(pairs[["conversation"]])]
    pooled = pooled_welch(
        pairs, levels, [name for name in tests["measure"].unique() if name in pairs]
    )
    keys = ["measure", "feature", "level", "reference"]
    renamed = pooled.rename(columns={"effect": "pooled_effect", "p": "pooled_p"})
    return renamed.merge(tests[[*keys, "contrast", "effect", "p", "p_adjusted", "n"]], on=keys)
