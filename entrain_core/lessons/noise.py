"""Why chance matters: the papers' procedures and Entrain's, on studies that are pure noise."""

from functools import lru_cache

import numpy as np
import pandas as pd

from entrain_core.figures.theme import CHANCE, PALETTE, figure, line
from entrain_core.stats.exact import compare_levels
from entrain_core.stats.inference import t_test
from entrain_core.stats.options import ALPHA
from entrain_core.stats.stepwise import select
from entrain_core.views.base import View

STUDIES = 300
DIALOGUES = 10
TEAMS = 62
_PERMUTATIONS = 199


@lru_cache(32)
def _pooled_p_values(pairs: int, dialogue_share: float, seed: int) -> pd.DataFrame:
    """A row per study of two conditions that don't differ: p over all pairs, and by dialogue."""
    rng = np.random.default_rng([seed, 0])
    values = np.sqrt(dialogue_share) * rng.normal(size=(DIALOGUES, 1, STUDIES))
    values = values + np.sqrt(1 - dialogue_share) * rng.normal(size=(DIALOGUES, pairs, STUDIES))
    first, second = (half.reshape(-1, STUDIES) for half in np.split(values, 2))
    means, in_first = values.mean(axis=1), np.arange(DIALOGUES)[:, None] < DIALOGUES // 2
    by_dialogue, _ = compare_levels(
        np.where(in_first, means, np.nan), np.where(in_first, np.nan, means), _PERMUTATIONS, seed
    )
    return pd.DataFrame(
        {"All pairs pooled": t_test([(-1, first), (1, second)]).p, "By dialogue": by_dialogue["p"]}
    )


@lru_cache(32)
def _stepwise_p_values(candidates: int, seed: int) -> pd.DataFrame:
    """A row per study whose outcome is unrelated to all candidates: the chosen model's two p's."""
    rng = np.random.default_rng([seed, 1])
    teams, no_covariates = np.arange(TEAMS), np.empty((TEAMS, 0))
    found = [
        select(values[:, 1:], values[:, 0], teams, no_covariates, _PERMUTATIONS, seed)
        for values in rng.normal(size=(STUDIES, TEAMS, 1 + candidates))
    ]
    return pd.DataFrame(
        {
            "The chosen model's own p": [each.p_classical for each in found],
            "Allowing for the choosing": [each.p for each in found],
        }
    )


def _false_findings(name: str, p_values: pd.DataFrame) -> View:
    """How false findings pile up, study by study, beside the 5% that the level allows."""
    run, counts = np.arange(1, len(p_values) + 1), (p_values < ALPHA).cumsum()
    shown = {"showlegend": True, "hovertemplate": "%{y:.0f} in %{x} studies<extra></extra>"}
    allowed = line(
        run, ALPHA * run, CHANCE, 2, "dot", name=f"{ALPHA:.0%} of studies", showlegend=True
    )
    traces = [
        line(run, counts[test].to_numpy(), colour, 3, name=test, **shown)
        for test, colour in zip(counts, (PALETTE[5], PALETTE[0]), strict=True)
    ]
    drawn = figure(
        [*traces, allowed],
        height=250,
        margin={"l": 60, "r": 20, "t": 45, "b": 40},
        xaxis={"title": "Studies run, all with no effect", "zeroline": False},
        yaxis={
            "title": "With p < .05 so far",
            "range": [0, max(len(run) / 2, 1.05 * counts.max(axis=None))],
        },
    )
    shares = (p_values < ALPHA).mean().to_frame("share")
    return View([], {name: drawn}, {"false_findings": shares, "p_values": p_values.copy()})


def pooled_noise(*, pairs: int = 50, dialogue_share: float = 0.05, seed: int = 0) -> View:
    """How often a pooled test, and one by dialogue, find a difference that isn't there.

    Args:
        pairs: Chunk pairs in each dialogue.
        dialogue_share: The share of the variance that a dialogue's pairs have in common.
        seed: Another one draws new noise.

    >>> pooled_noise(pairs=10)
    View(figures=['pooled_noise'], tables=['false_findings', 'p_values'])
    """
    return _false_findings("pooled_noise", _pooled_p_values(pairs, dialogue_share, seed))


def stepwise_noise(*, candidates: int = 8, seed: int = 0) -> View:
    """How often stepwise selection among ``candidates`` finds a link in noise drawn from ``seed``.

    >>> stepwise_noise(candidates=1)
    View(figures=['stepwise_noise'], tables=['false_findings', 'p_values'])
    """
    return _false_findings("stepwise_noise", _stepwise_p_values(candidates, seed))
