"""A linear model of one measure under a design, and the contrasts that it answers.

Its rows are the means of each team in each combination of the conditions, so a team counts once
however often it talks. The formula has the conditions in sum coding, their two-way interactions,
the covariates and the hosts. A condition's effect is therefore its mean over the other conditions'
levels. Errors are those of :mod:`entrain_core.stats.fitting`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from entrain_core.measures.arrays import group_sums
from entrain_core.stats import fitting
from entrain_core.stats.design import Condition, DesignData
from entrain_core.stats.exact import RARE_LEVEL
from entrain_core.stats.fitting import Estimate, Fit, FitError

CHANCE = "chance"
ALL_LEVELS, TREND, THE_OTHERS = "all levels", "trend", "the others"
_MOST_INTERACTION_COLUMNS = 24


class Term(NamedTuple):
    """A test of a design, as the columns of the same names in ``tests`` identify it.

    ``kind`` is chance; difference (of a condition's two levels); omnibus, pairwise and rest (of
    more levels: all at once, two of them, or one against the others' mean); trend; or interaction.
    """

    contrast: str
    kind: str
    level: str = ""
    reference: str = ""


AGAINST_CHANCE = Term(CHANCE, CHANCE)


@dataclass(frozen=True)
class Fitted:
    """One measure's model.

    Attributes:
        contrasts: For each term, its rows of weights on the coefficients, or why it has none.
        used: Which of the model's rows had a value.
        teams: The teams of the fit, as positions in the design's ``team_names``.
    """

    fit: Fit | None
    contrasts: dict[Term, np.ndarray | str]
    used: np.ndarray
    teams: np.ndarray

    def test(self, term: Term) -> Estimate:
        contrast = self.contrasts[term]
        if isinstance(contrast, str) or self.fit is None:
            raise FitError(contrast)
        return self.fit.test(contrast)


class _Structure(NamedTuple):
    """What measures with the same rows share. ``means`` takes values to the design's rows."""

    unfitted: Fitted
    design: np.ndarray
    means: Callable[[np.ndarray], np.ndarray]
    team: np.ndarray


class ConditionModel:
    """What the models of all measures with these rows share. With no conditions: their mean."""

    def __init__(
        self, data: DesignData, keys: pd.DataFrame, conditions: Sequence[Condition] = ()
    ) -> None:
        self.data, self.keys, self.conditions = data, keys, conditions
        self.teams, self.conversations = data.teams(keys), pd.factorize(keys["conversation"])[0]
        self.frame = pd.DataFrame(
            {f"c{n}": each.at(keys) for n, each in enumerate(conditions)}, keys.index
        )
        self.covariates = data.covariates(keys) if conditions else keys[[]]
        self.hosts = data.host_columns(keys) if conditions else keys[[]]
        self.complete = self.frame.join(self.covariates.add_prefix(" ")).notna().all(axis=1).array
        cells = self.frame.assign(team=self.teams)
        self._group = cells.groupby(list(cells), dropna=False).ngroup().to_numpy()
        self._codes = {
            name: self.frame[name].cat.codes.to_numpy(int)
            for name, each in zip(self.frame, conditions, strict=True)
            if not each.is_numeric
        }
        self._last: tuple[np.ndarray, _Structure] | None = None
        self._matrices: dict[tuple[tuple[int, ...], ...], dict[str, np.ndarray]] = {}
        self.terms = [term for each in conditions for term in _weights(each, each.levels)]
        self.terms += [_interaction(a, b) for a, b in combinations(conditions, 2)]
        self.terms = self.terms if conditions else [AGAINST_CHANCE]

    @property
    def allows_exact_tests(self) -> bool:
        """Whether teams are separate, and nothing but one condition is in the model."""
        held = self.covariates.shape[1] + self.hosts.shape[1]
        return self.data.members is None and len(self.conditions) <= 1 and not held

    def in_levels(self, term: Term) -> np.ndarray:
        """Which rows are in one of the two levels that a term compares."""
        place = [each.name for each in self.conditions].index(term.contrast)
        levels, codes = self.conditions[place].levels, self._codes[f"c{place}"]
        return (codes == levels.index(term.level)) | (codes == levels.index(term.reference))

    def fit(self, values: np.ndarray) -> Fitted:
        """Levels that fewer than two teams have a value in are left out."""
        known = np.asarray(self.complete & ~np.isnan(values))
        if self._last is None or not np.array_equal(self._last[0], known):
            self._last = known, self._structure(known)
        fitted, design, means, team = self._last[1]
        if not design.size:
            return fitted
        members = None if self.data.members is None else self.data.members[fitted.teams]
        try:
            return replace(fitted, fit=fitting.fit(design, means(values), team, members=members))
        except FitError as reason:
            return replace(fitted, contrasts=dict.fromkeys(self.terms, str(reason)))

    def _teams_in(self, cells: np.ndarray, used: np.ndarray) -> np.ndarray:
        count = len(self.data.team_names)
        seen = np.unique(cells[used] * count + self.teams[used]) // count
        return np.bincount(seen, minlength=cells.max(initial=0) + 1)

    def _structure(self, used: np.ndarray) -> _Structure:
        for codes in self._codes.values():
            used = used & (self._teams_in(codes + 1, used)[codes + 1] >= 2)
        teams = np.unique(self.teams[used])
        if not used.any():
            contrasts: dict[Term, np.ndarray | str] = dict.fromkeys(self.terms, RARE_LEVEL)
            return _Structure(Fitted(None, contrasts, used, teams), teams, np.asarray, teams)
        present = {name: np.unique(codes[used]) for name, codes in self._codes.items()}
        _, firsts, group, sizes = np.unique(
            self._group[used], return_index=True, return_inverse=True, return_counts=True
        )
        team = np.searchsorted(teams, self.teams[used][firsts])

        def means(columns: np.ndarray) -> np.ndarray:
            return (group_sums(group, columns[used], len(sizes)).T / sizes).T

        every = {name: each[used][firsts] for name, each in self._matrix(present).items()}
        blocks = {name: block for name, block in every.items() if ":" not in name}
        if self.covariates.shape[1]:
            held = means(self.covariates.to_numpy(float))
            held = np.where(np.ptp(held, axis=0) > 1e-9, held - held.mean(axis=0), 0)
            blocks["covariates"] = held / np.maximum(np.abs(held).max(axis=0), 1e-300)

        def rank(*more: np.ndarray, without: str = "") -> int:
            parts = [block for name, block in blocks.items() if name != without]
            return len(fitting.independent_columns(np.hstack([*parts, *more])))

        def fits_beside_the_rest(block: np.ndarray) -> bool:
            design = np.hstack([*blocks.values(), block])
            design = design[:, fitting.independent_columns(design)]
            is_new = design.shape[1] == rank() + block.shape[1]
            return is_new and len(teams) >= fitting.teams_needed(design, team)

        reasons = {}
        for name in self.frame:
            if name not in blocks or not np.ptp(blocks[name], axis=0).all():
                reasons[name] = RARE_LEVEL if name in present else "It is the same in every row."
            elif rank() - rank(without=name) < blocks[name].shape[1]:
                reasons[name] = (
                    "It can't be told apart from the other conditions and the covariates: they "
                    "determine it."
                )
        for a, b in combinations(self.frame, 2):
            name = f"{a}:{b}"
            if a in reasons or b in reasons:
                reasons[name] = "One of its conditions can't be tested."
            elif name not in every:
                reasons[name] = f"It has over {_MOST_INTERACTION_COLUMNS} degrees of freedom."
            elif self._has_rare_cell(a, b, present, used) or not fits_beside_the_rest(every[name]):
                reasons[name] = (
                    "Too few teams: an interaction needs at least two in every combination of "
                    "levels. The main effects were tested without it."
                )
            else:
                blocks[name] = every[name]
        if self.hosts.shape[1]:
            block = _host_contrasts(means(self.hosts.to_numpy()), blocks.values())
            blocks |= {"hosts": block} if fits_beside_the_rest(block) else {}

        design = np.hstack(list(blocks.values()))
        kept = fitting.independent_columns(design)
        owners = np.repeat(list(blocks), [block.shape[1] for block in blocks.values()])[kept]
        picks = {name: np.eye(len(kept))[owners == name] for name in blocks}
        fitted = Fitted(None, self._contrasts(picks, present, reasons), used, teams)
        return _Structure(fitted, design[:, kept], means, team)

    def _contrasts(
        self, picks: dict[str, np.ndarray], present: dict[str, np.ndarray], reasons: dict[str, str]
    ) -> dict[Term, np.ndarray | str]:
        """``picks`` selects each block's coefficients."""
        if not self.conditions:
            return {AGAINST_CHANCE: picks["1"]}
        found: dict[Term, np.ndarray | str] = dict.fromkeys(self.terms, RARE_LEVEL)
        named = dict(zip(self.frame, self.conditions, strict=True))
        for name, condition in named.items():
            if name in reasons:
                found |= dict.fromkeys(_weights(condition, condition.levels), reasons[name])
                continue
            levels = [condition.levels[code] for code in present.get(name, [])]
            # In sum coding, the last level's effect is minus the sum of the others'.
            effects = np.vstack([picks[name], -picks[name].sum(axis=0)]) if levels else picks[name]
            found |= {term: each @ effects for term, each in _weights(condition, levels).items()}
        for a, b in combinations(named, 2):
            # The second of two levels minus the first is -2 times the coefficient.
            scale = (-2) ** ((a in present) + (b in present))
            term, name = _interaction(named[a], named[b]), f"{a}:{b}"
            found[term] = reasons.get(name) or scale * picks[name]
        return found

    def _has_rare_cell(
        self, a: str, b: str, present: dict[str, np.ndarray], used: np.ndarray
    ) -> bool:
        if a not in present or b not in present:
            return False
        cells = (self._codes[a] + 1) * (self._codes[b].max() + 2) + self._codes[b] + 1
        return bool((self._teams_in(cells, used) >= 2).sum() < len(present[a]) * len(present[b]))

    def _matrix(self, present: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The columns of each term of the formula, if only these levels occur."""
        if not self.conditions:
            return {"1": np.ones((len(self.keys), 1))}
        if (key := tuple(map(tuple, present.values()))) not in self._matrices:
            from formulaic import model_matrix

            frame, sizes = pd.DataFrame(index=self.frame.index), {}
            for name, column in self.frame.items():
                if name not in present:
                    frame[name], sizes[name] = (column - column.mean()).fillna(0), 1
                elif len(levels := present[name]) > 1:
                    # Rows of other levels are never used.
                    codes = self._codes[name]
                    frame[name] = np.where(np.isin(codes, levels), codes, levels[0])
                    sizes[name] = len(levels) - 1
            terms = {name: f"C({name}, contr.sum)" if name in present else name for name in sizes}
            terms |= {
                f"{a}:{b}": f"{terms[a]}:{terms[b]}"
                for a, b in combinations(sizes, 2)
                if sizes[a] * sizes[b] <= _MOST_INTERACTION_COLUMNS
            }
            matrix = model_matrix(" + ".join(["1", *terms.values()]), frame, context={})
            columns = matrix.model_spec.term_indices.values()
            self._matrices[key] = {
                name: matrix.to_numpy(float)[:, each]
                for name, each in zip(["1", *terms], columns, strict=True)
            }
        return self._matrices[key]


def _weights(condition: Condition, levels: list[str]) -> dict[Term, np.ndarray]:
    """Each of a condition's tests, as rows of weights on the means of the levels that occur."""
    name, unit = condition.name, np.eye(len(levels))
    if condition.is_numeric:
        return {Term(name, TREND, TREND): np.ones((1, 1))}
    if len(levels) < 2:
        return {Term(name, "difference"): unit}
    is_binary = len(condition.levels) == 2
    pairs = {
        Term(name, "difference" if is_binary else "pairwise", levels[b], levels[a]): unit[[b]]
        - unit[[a]]
        for a, b in combinations(range(len(levels)), 2)
    }
    if is_binary:
        return pairs
    found = {Term(name, "omnibus", ALL_LEVELS): unit[1:] - unit[:1]}
    if condition.steps is not None:
        steps = condition.steps[levels].to_numpy() - condition.steps[levels].mean()
        return found | {Term(name, TREND, TREND): steps[None] / (steps @ steps)} | pairs
    rest = (len(levels) * unit - 1) / (len(levels) - 1)
    found |= {Term(name, "rest", each, THE_OTHERS): rest[[n]] for n, each in enumerate(levels)}
    return found | pairs


def _interaction(a: Condition, b: Condition) -> Term:
    """With one degree of freedom, ``level`` and ``reference`` name the two contrasts."""
    if max(len(a.levels), len(b.levels)) > 2:
        return Term(f"{a.name}:{b.name}", "interaction", ALL_LEVELS)
    names = (" minus ".join(each.levels[::-1]) or TREND for each in (a, b))
    return Term(f"{a.name}:{b.name}", "interaction", *names)


def _host_contrasts(hosts: np.ndarray, blocks: Iterable[np.ndarray]) -> np.ndarray:
    """The differences between hosts that the model's ``blocks`` don't already stand for.

    If each host has one level of a condition, these are the differences within its levels.
    """
    hosts = np.column_stack([np.ones(len(hosts)), hosts])
    rank = len(fitting.independent_columns(hosts))
    of_hosts = np.hstack(
        [b for b in blocks if len(fitting.independent_columns(np.hstack([hosts, b]))) == rank]
    )
    both = np.hstack([of_hosts, hosts])
    new = both[:, [n for n in fitting.independent_columns(both) if n >= of_hosts.shape[1]]]
    return new - of_hosts @ np.linalg.lstsq(of_hosts, new)[0]
