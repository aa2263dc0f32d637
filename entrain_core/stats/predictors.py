"""An outcome's rows under a design: what can predict it, and what is held constant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from entrain_core.stats.design import DesignData
from entrain_core.stats.variables import KEYS, Outcome, Results, Scores, read_outcome

CONVERSATION, OWN, PARTNER = "conversation", "own", "partner"
CHANCE_LEVEL = "chance level"
# With this many teams, words are held constant both as counted and as logarithms.
_TEAMS_FOR_CURVE = 30


@dataclass(frozen=True)
class OutcomeData:
    """Tables with the outcome's rows.

    Attributes:
        scores: A column per predictor. Its key is "measure:feature" for the conversation's value,
            and that with " (own)" or " (partner)" for a speaker's adaptation to the others or
            theirs to the speaker. ``names`` also has its ``source`` and its measure's ``key``.
        held: The amount of talk, the conditions, the hosts and the covariates, as numbers.
        covariates: The covariates alone.
        held_names: What ``held`` stands for.
        variants: Some predictors at each neighbouring setting.
    """

    outcome: Outcome
    scores: Scores
    held: pd.DataFrame
    covariates: pd.DataFrame
    held_names: list[str]
    variants: list[Scores]
    team_kind: str

    def companions(self, predictor: str) -> list[str]:
        """The predictors of one model. A speaker's own and their partners' adaptation share one."""
        key, source = (self.scores.names.at[predictor, name] for name in ("key", "source"))
        return [predictor] if source == CONVERSATION else [f"{key} ({OWN})", f"{key} ({PARTNER})"]

    def values(self, predictors: Sequence[str], beyond_chance: bool) -> pd.DataFrame:
        table = self.scores.excess if beyond_chance else self.scores.value
        return table.take(list(map(table.columns.get_loc, predictors)), axis="columns")

    def columns(
        self, predictors: Sequence[str], beyond_chance: bool
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """These predictors, and what their model holds constant: their chance levels too."""
        held = np.column_stack([*(self.scores.baseline[name] for name in predictors), self.held])
        names = [*(f"{CHANCE_LEVEL} of {name}" for name in predictors), *self.held]
        return self.values(predictors, beyond_chance), pd.DataFrame(held, self.held.index, names)


def outcome_data(results: Results, data: DesignData, name: str) -> OutcomeData:
    """With a subset of speakers, each of them has their conversation's outcome."""
    outcome = read_outcome(data.corpus, name)
    rows = outcome.rows
    if data.selects_speakers and outcome.unit == "conversation":
        rows = data.corpus.speakers[KEYS[:2]].merge(rows)
    rows = rows[data.is_selected(rows.filter(KEYS))].reset_index(drop=True)
    keys = rows.filter(KEYS)
    outcome = replace(outcome, rows=rows.assign(team_number=data.teams(keys)), members=data.members)

    parts = [_at_conversations(results.scores, keys)]
    if results.directed and "speaker" in keys:
        directed = results.directed
        parts.append(_of_speakers(directed.part(data.is_selected(directed.keys)), keys, OWN))
        parts.append(_of_speakers(directed, keys, PARTNER))
    scores = Scores(
        pd.concat([each.names for each in parts]),
        *(
            pd.concat([getattr(each, table) for each in parts], axis="columns")
            for table in ("value", "baseline", "n")
        ),
    )
    conditions = [each for each in data.conditions if each.name != name]
    covariates = data.covariates(keys, without=name)
    held = [_amounts_of_talk(data, keys, outcome), data.host_columns(keys), covariates]
    held[1:1] = [data.numbers(each.values.rename(each.name), keys) for each in conditions]
    names = ["words", *(each.name for each in conditions), *["host"] * bool(held[-2].shape[1])]
    names += [each for each in data.design.covariates if each != name]
    table = pd.concat(held, axis="columns")
    variants = [_at_conversations(each, keys) for each in results.variants]
    held_names = list(dict.fromkeys(names))
    return OutcomeData(
        outcome,
        scores,
        table.loc[:, ~table.columns.duplicated()],
        covariates,
        held_names,
        variants,
        data.team_kind,
    )


def _amounts_of_talk(data: DesignData, keys: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """The conversation's words, or else the speaker's and the others'."""
    words = data.words(keys[KEYS[:1]]).to_frame("words")
    if "speaker" in keys:
        own = data.words(keys)
        words = pd.DataFrame({"own words": own, "partners' words": words["words"] - own})
    logs = np.log1p(words).add_prefix("log ")
    return logs.join(words) if outcome.rows["team"].nunique() >= _TEAMS_FOR_CURVE else logs


def _at_conversations(scores: Scores, keys: pd.DataFrame) -> Scores:
    counts = scores.value * np.nan if scores.n is None else scores.n
    return Scores(
        scores.names.assign(source=CONVERSATION, key=scores.names.index),
        *(
            each.reindex(keys["conversation"]).set_axis(keys.index)
            for each in (scores.value, scores.baseline, counts)
        ),
    )


def _of_speakers(directed: Scores, keys: pd.DataFrame, source: str) -> Scores:
    """Means over a speaker's pairs, weighted by the counts behind them."""
    counts = (directed.value * np.nan if directed.n is None else directed.n).fillna(1)
    weights = counts.where(directed.excess.notna())
    by = ["conversation", "speaker" if source == OWN else "partner"]
    sums = [
        each.groupby(level=by).sum(min_count=1).reindex(pd.MultiIndex.from_frame(keys))
        for each in (directed.value * weights, directed.baseline * weights, weights)
    ]
    labels = directed.names.index + f" ({source})"
    return Scores(
        directed.names.assign(source=source, key=directed.names.index).set_axis(labels),
        *(
            each.set_axis(keys.index).set_axis(labels, axis="columns")
            for each in (sums[0] / sums[2], sums[1] / sums[2], sums[2])
        ),
    )
