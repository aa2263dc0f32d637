"""Recall of the true response among false ones (Yu et al., section 6.1.1)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from entrain_core.style.contexts import context_rows

if TYPE_CHECKING:
    from entrain_core.style.model import StyleModel

CANDIDATES = 10
RANKS = (1, 2, 5)
HIT_COLUMNS = [str(rank) for rank in RANKS]
_MIN_TEAMS = 3


@dataclass(frozen=True)
class CandidateSets:
    """Contexts, each with its true response and nine others. Rows are positions in a table."""

    candidates: np.ndarray  # (contexts, 10) the true response first

    @classmethod
    def draw(cls, contexts: np.ndarray, limit: int, seed: int) -> "CandidateSets":
        """Up to ``limit`` of the utterances that have a context. The others come from them all."""
        pool = np.flatnonzero(contexts[:, 0] >= 0)
        if len(pool) < CANDIDATES:
            return cls(np.empty((0, CANDIDATES), int))
        rng = np.random.default_rng(seed)
        true = np.sort(rng.choice(len(pool), min(limit, len(pool)), replace=False))
        others = true[:, None] + rng.integers(1, len(pool), (len(true), CANDIDATES - 1))
        return cls(pool[np.c_[true, others % len(pool)]])

    def __len__(self) -> int:
        return len(self.candidates)

    @property
    def true(self) -> np.ndarray:
        return self.candidates[:, 0]

    def pairs(self, contexts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The context and the response of every candidate."""
        return np.repeat(contexts[self.true], CANDIDATES, axis=0), self.candidates.ravel()


def hits(scores: np.ndarray) -> np.ndarray:
    """For each context and each of ``RANKS``, whether the true response is among the best.

    A tie counts as the probability of winning it. A false candidate with no score ranks last.
    """
    scores = scores.reshape(-1, CANDIDATES)
    tied = np.isclose(scores, scores[:, :1], rtol=1e-5, atol=0)
    ahead = ((scores > scores[:, :1]) & ~tied).sum(1, keepdims=True)
    ties = np.where(np.isnan(scores[:, :1]), np.nan, tied.sum(1, keepdims=True))
    return np.clip((np.array(RANKS) - ahead) / ties, 0, 1)


def recall_hits(
    model: "StyleModel", utterances: pd.DataFrame, limit: int, seed: int
) -> pd.DataFrame:
    """The :func:`hit_table` of up to ``limit`` contexts."""
    contexts = context_rows(utterances, model.config.context_utterances, model.config.partner_only)
    candidates = CandidateSets.draw(contexts, limit, seed)
    scores = model.score_rows(utterances["spoken"].to_numpy(object), *candidates.pairs(contexts))
    return hit_table(scores, utterances["team"].iloc[candidates.true])


def hit_table(scores: np.ndarray, teams: pd.Series) -> pd.DataFrame:
    """For each context, its ``team``, and :func:`hits` in the columns "1", "2" and "5"."""
    return pd.DataFrame(hits(scores), columns=HIT_COLUMNS).assign(team=teams.array)


def recall_table(contexts: pd.DataFrame) -> pd.DataFrame:
    """Recall in percent with a 95% interval, a row per rank, from a :func:`hit_table`.

    The interval is Wilson's. With three teams or more it is widened, if need be, to the t interval
    with errors clustered by team. For G teams with residual sums e, its half-width is

        t(G - 1) sqrt(G / (G - 1) sum(e^2)) / n.
    """
    from scipy.special import stdtrit
    from statsmodels.stats.proportion import proportion_confint

    contexts = contexts.dropna(subset=HIT_COLUMNS)
    hit, (team, names) = contexts[HIT_COLUMNS].to_numpy(float), contexts["team"].factorize()
    n, count = len(hit), len(names)
    if not n:
        return pd.DataFrame(columns=["rank", "recall", "ci_low", "ci_high", "n", "teams"])
    share = hit.mean(0)
    low, high = proportion_confint(hit.sum(0), n, method="wilson")
    if count >= _MIN_TEAMS:
        sums = np.array([np.bincount(team, column) for column in (hit - share).T])
        half = stdtrit(count - 1, 0.975) * np.sqrt((sums**2).sum(1) * count / (count - 1)) / n
        low, high = np.minimum(low, share - half), np.maximum(high, share + half)
    percents = 100 * np.clip([share, low, high], 0, 1)
    table = pd.DataFrame(percents.T, columns=["recall", "ci_low", "ci_high"])
    table.insert(0, "rank", RANKS)
    return table.assign(n=n, teams=count)
