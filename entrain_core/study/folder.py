"""The study that the dashboard, the command and Python all open, and its tables of results."""

import warnings
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Self

import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.corpus.needs import lacking
from entrain_core.errors import InputError, OutdatedWarning
from entrain_core.measures.families import (
    CUSTOM,
    FAMILIES,
    FEATURES,
    FIRST_MEASURES,
    NO_FEATURES,
    PARTS,
    STATISTICS,
)
from entrain_core.measures.options import LexicalOptions
from entrain_core.measures.registry import Registry, with_custom
from entrain_core.review import effects
from entrain_core.stats.variables import RESULT_TABLES
from entrain_core.study import currency, parquet
from entrain_core.study.exchanges import joined_exchanges, pooled_lags, with_metadata
from entrain_core.study.store import StudyStore
from entrain_core.tables import Tables, stacked

HOW_IN_PYTHON = "entrain_core.update(study) updates them."


class Study(StudyStore):
    """A corpus with its settings, reviews and results. It reads its folder anew at each use.

    The tables ``measures``, ``tests``, ``regression``, ``curves``, ``exchanges``, ``followers``,
    ``lags``, ``contours`` and ``utterances`` are those of the result files. If a result is
    :attr:`outdated`, reading it gives an ``OutdatedWarning``, and its rows are marked in a column
    ``outdated``.

    Args:
        path: A folder made by :func:`entrain_core.analyze`, the command or the Corpus page.

    >>> study = entrain_core.Study(study.path)
    >>> len(study.corpus.conversations), study.settings.conditions, study.outdated
    (24, ('condition',), {})
    """

    # Set by as_analyzed: gives what was outdated when the snapshot was taken.
    _was_outdated: Callable[[], dict[str, str]] | None = None

    def lacks(self, family: str) -> str:
        """Why the corpus doesn't allow a family, and what to add; empty if it does."""
        if family == FEATURES and not self.stored_settings.features:
            return NO_FEATURES
        if family == CUSTOM and CUSTOM not in self.index.results:
            return "Give your own functions to entrain_core.analyze."
        return _lacks(self.corpus, family)

    @property
    def offered(self) -> list[str]:
        """The families to tell the user of: all but those on request that nobody asked for."""
        return [
            name for name, each in FAMILIES.items() if not (each.on_request and self.lacks(name))
        ]

    @property
    def families(self) -> list[str]:
        """The families that have results, current or not."""
        return [name for name in FAMILIES if self.has_results(name)]

    @property
    def awaited(self) -> list[str]:
        """The families that are still to come, if the statistics are preliminary."""
        result = self.index.results.get(STATISTICS)
        return result.awaited if result else []

    def has_results(self, part: str) -> bool:
        """Whether a family, or ``STATISTICS``, has results, current or not."""
        return currency.latest(self, part) is not None

    @property
    def outdated(self) -> dict[str, str]:
        """For each family with outdated results, and for ``"statistics"``, the reason."""
        return self._was_outdated() if self._was_outdated else currency.outdated(self)

    @property
    def marks_outdated(self) -> bool:
        """Whether outdated tables come with a warning and a mark."""
        return self._was_outdated is None

    def is_current(self, part: str) -> bool:
        return self.has_results(part) and part not in self.outdated

    @property
    def how_to_update(self) -> str:
        return f'To update the results: entrain analyze "{self.path}" --out "{self.path}"'

    def as_analyzed(self, *parts: str) -> Self:
        """A snapshot in which results can be drawn, with the corpus and settings behind them.

        Its state is the one that most of the ``parts`` fit: the present one, or that of a stored
        result. Results that don't fit it are left out, and so are outdated ones if no part is
        outdated. The rest is not marked, so whoever shows it must say if a part is outdated.
        """
        present = self.at(self.state)
        states = [result.state for part in parts if (result := currency.latest(present, part))]
        study = max(
            map(present.at, dict.fromkeys([present.state, *states])),
            key=lambda each: sum(currency.fitting(each, part) is not None for part in parts),
        )
        fitting = {part: result for part in PARTS if (result := currency.fitting(study, part))}
        if STATISTICS in parts and STATISTICS in fitting:
            fitting = {part: fitting[part] for part in [*fitting[STATISTICS].families, STATISTICS]}
        was_outdated = self._was_outdated or cache(lambda: currency.outdated(present))
        if parts and was_outdated().keys().isdisjoint(parts):
            fitting = {part: each for part, each in fitting.items() if part not in was_outdated()}
        index = present.index
        before = {part: each for part, each in index.results.items() if part in fitting}
        reviewed = {part: each for part, each in fitting.items() if each != before.get(part)}
        index = index.model_copy(update={"results": before, "reviewed": reviewed})
        study = study.at(study.state, index)
        study._was_outdated = was_outdated
        return study

    def outdated_notice(self, *parts: str) -> str:
        """Which of these results (by default, all) are outdated and why; empty if none is."""
        return currency.notice(
            {p: why for p, why in self.outdated.items() if p in (parts or PARTS)}
        )

    def folder_of(self, part: str) -> Path:
        """Where a part's tables lie. The name changes with the content."""
        if (result := currency.latest(self, part)) is None:
            found = f"There are no results yet for: {PARTS[part].title}"
            raise InputError(found, self.how_to_update, self.path)
        return self.folder_at(result)

    def table(self, name: str, part: str | None = None) -> pd.DataFrame:
        """A table of results; with no rows if it has not been computed.

        Args:
            name: Such as "measures", "followers" or "stepwise". An unknown name is an error.
            part: One family, or "statistics". By default the rows of all are stacked, and
                exchanges and followers come with their metadata.

        >>> study.table("followers", "lexical").columns[:5].tolist()
        ['conversation', 'measure', 'feature', 'speaker', 'follows']
        """
        if part not in (None, *PARTS):
            raise InputError(f"There is no family {part!r}", f"Choose from {', '.join(PARTS)}.")
        parts = [part] if part else list(PARTS)
        if name == "lags":
            lags = self.table("speaker_lags", part)
            return pooled_lags(lags) if len(lags) else lags
        if name not in (known := sorted({t for each in parts for t in PARTS[each].tables})):
            raise InputError(f"There is no table {name!r}", f"Choose from {', '.join(known)}.")
        if name in ("utterances", "exchanges", "followers") and part is None:
            joined: pd.DataFrame = getattr(self, name)
            return joined
        return self._stacked(name, parts)

    def _stacked(self, name: str, parts: list[str]) -> pd.DataFrame:
        files = self._files(name, parts)
        if not (outdated := self._warn_of_outdated(files)):
            return _stack(tuple(files.values())).copy(deep=False)
        marked = (_stack((file,)).assign(outdated=p in outdated) for p, file in files.items())
        return pd.concat(marked, ignore_index=True)

    def tested_tables(self, families: list[str]) -> Tables:
        """What the statistics take from these families, as stored, with a column ``family``."""
        return stacked(
            {name: _stack((file,)).assign(family=PARTS[family].name)}
            for name in RESULT_TABLES
            for family, file in self._files(name, families).items()
        )

    @property
    def utterances(self) -> pd.DataFrame:
        """The corpus's utterances with each family's features."""
        files = self._numbered_files("utterances")
        table = _with_features(self.corpus, tuple(files.values()))
        if decided := self.decided:
            table = effects.with_styles(table, decided)
        if self._warn_of_outdated(files):
            return table.assign(outdated=True)
        return table.copy(deep=False)

    @property
    def exchanges(self) -> pd.DataFrame:
        """A row per prompt and reply: speakers, texts, times, metadata and each turn-level score.

        >>> study.exchanges.loc[0, ["turn", "role", "turn_alignment.unigrams.chance"]].notna().all()
        np.True_
        """
        files = self._numbered_files("exchanges")
        join = self.stored_settings.lexical.join_utterances
        table = _with_scores(self.corpus, join, tuple(files.values()))
        return (
            table.assign(outdated=True) if self._warn_of_outdated(files) else table.copy(deep=False)
        )

    @property
    def followers(self) -> pd.DataFrame:
        """Who follows whom: each measure for each direction of each pair, with their metadata."""
        table = self._stacked("followers", list(PARTS))
        return with_metadata(table, self.corpus, "follows") if len(table) else table

    @property
    def lags(self) -> pd.DataFrame:
        """Each turn-level score against the partner's or the speaker's own turn at each lag."""
        return self.table("lags")

    @property
    def definitions(self) -> Registry:
        """Each measure's entry by its name: Entrain's, and those of the user's own functions."""
        files = self._files("definitions", [CUSTOM]).values()
        descriptions = _stack(tuple(files)).to_dict("records")
        for each in descriptions:  # The functions can't be run again when the conditions change.
            if (then := each.pop("conditions")) != ", ".join(self.settings.conditions):
                matched = f"matched on {then}" if then else "not matched on any condition"
                each["definition"] += f" Its surrogate partners were {matched}."
        return with_custom(descriptions)

    @property
    def measures(self) -> pd.DataFrame:
        return self.table("measures")

    @property
    def tests(self) -> pd.DataFrame:
        return self.table("tests")

    @property
    def curves(self) -> pd.DataFrame:
        return self.table("curves")

    @property
    def regression(self) -> pd.DataFrame:
        return self.table("regression")

    @property
    def contours(self) -> pd.DataFrame:
        return self.table("contours")

    def _numbered_files(self, name: str) -> dict[str, Path]:
        """Of a table that is stored by utterance number, which means nothing in another corpus."""
        parts = [
            part
            for part in FAMILIES
            if (result := currency.latest(self, part))
            and (
                result.state.numbering == self.state.numbering or currency.fits(self, part, result)
            )
        ]
        return self._files(name, parts)

    def _files(self, name: str, parts: list[str]) -> dict[str, Path]:
        results = {
            part: currency.latest(self, part) for part in parts if name in PARTS[part].tables
        }
        if results.get("lexical"):
            results.pop(FIRST_MEASURES, None)
        files = {part: self.folder_at(r) / f"{name}.parquet" for part, r in results.items() if r}
        return {part: file for part, file in files.items() if file.exists()}

    def _warn_of_outdated(self, files: dict[str, Path]) -> dict[str, str]:
        everywhere = self.outdated if self.marks_outdated and files else {}
        outdated = {part: reason for part, reason in everywhere.items() if part in files}
        if outdated:
            message = f"{currency.notice(outdated)} {HOW_IN_PYTHON}"
            warnings.warn(message, OutdatedWarning, stacklevel=4)
        return outdated


@lru_cache(32)
def _lacks(corpus: Corpus, family: str) -> str:
    return lacking(corpus, PARTS[family].needs)


@lru_cache(128)
def _stack(files: tuple[Path, ...]) -> pd.DataFrame:
    tables = [parquet.read_table(file) for file in files]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


@lru_cache(2)
def _with_scores(corpus: Corpus, join: bool, files: tuple[Path, ...]) -> pd.DataFrame:
    options = LexicalOptions(join_utterances=join)
    return joined_exchanges(corpus, options, map(parquet.read_table, files))


@lru_cache(4)
def _with_features(corpus: Corpus, files: tuple[Path, ...]) -> pd.DataFrame:
    """The utterances with the stored columns. A corpus's own of the same name gets "(given)"."""
    table = corpus.utterances
    for file in files:
        features = parquet.read_table(file).set_index("utterance")
        table = table.rename(columns={name: f"{name} (given)" for name in features}).join(features)
    return table
