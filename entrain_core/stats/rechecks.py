"""Whether a finding holds on ranks, without its most influential teams, and at nearby settings.

A recheck passes if the effect keeps its sign and a one-sided p below the level. One that can't be
estimated decides nothing.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from entrain_core.stats.fitting import Estimate, FitError
from entrain_core.stats.options import ALPHA

HOLDS = "holds"
LOWERED = "fails as evidence, since repeated word pairs, which this score leaves out, lower it"
RECHECKS = {
    "p_ranks": "on ranks",
    "p_without_influential": "without its most influential teams",
    "p_other_settings": "at neighbouring settings",
}
RECHECK_COLUMNS = ["recheck", *RECHECKS]
_TEAMS_FOR_TWO = 20


def recheck(effect: float, *checks: Iterable[Callable[[], Estimate]]) -> dict[str, Any]:
    """The ``RECHECK_COLUMNS``, from the refits for each of ``RECHECKS``.

    Each p is the largest of its refits' two-sided ones, or 1 if the sign changed.
    """
    found = {}
    for name, refits in zip(RECHECKS, checks, strict=True):
        p_values = []
        for refit in refits:
            with suppress(FitError):
                estimate = refit()
                p_values.append(1.0 if estimate.effect * effect < 0 else estimate.p)
        found[name] = max(p_values, default=np.nan)
    failed = [RECHECKS[name] for name, p in found.items() if p >= 2 * ALPHA]
    return found | {"recheck": f"fails {', and '.join(failed)}" if failed else HOLDS}


def ranks(values: np.ndarray, *, signed: bool) -> np.ndarray:
    """Signed ranks keep 0 in its place, as in Wilcoxon's test."""
    ranked = pd.Series(np.abs(values) if signed else values).rank().to_numpy()
    return ranked * np.sign(values) if signed else ranked


def most_influential(influence: np.ndarray) -> np.ndarray:
    """The positions of the top 1% of teams: at least one, and two of 20 or more. Ties all go."""
    count = max(1 + (len(influence) >= _TEAMS_FOR_TWO), len(influence) // 100)
    top = np.flatnonzero(influence >= np.sort(influence)[-count] * (1 - 1e-9))
    return top if len(top) <= max(count, len(influence) // 10) else top[:0]


def is_thin(counts: np.ndarray) -> np.ndarray:
    """The tenth of values that rest on the fewest observations, which a higher minimum drops."""
    return counts < (np.quantile(counts[counts > 0], 0.1) if (counts > 0).any() else 0)
