"""The tests and regressions of a study's measures under its design."""

import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.stats import comparisons
from entrain_core.stats.design import DesignData
from entrain_core.stats.options import Design, StatisticsOptions
from entrain_core.stats.outcomes import regression_table
from entrain_core.stats.predictors import outcome_data
from entrain_core.stats.stepwise import stepwise_table
from entrain_core.stats.variables import Results
from entrain_core.tables import Mapper, Tables, stacked

_TESTS = {
    "tests": comparisons.tests_table,
    "tests_by_condition": comparisons.tests_by_condition,
    "tests_by_role": comparisons.role_tests,
    "surrogate_tests": comparisons.surrogate_tests,
}


def statistics_tables(
    corpus: Corpus, run: Mapper, *, tables: Tables, design: Design, statistics: StatisticsOptions
) -> Tables:
    """The tables of tests, and ``regression`` and ``stepwise``. Those with no rows are left out.

    Args:
        tables: The families' ``RESULT_TABLES``, stacked.
    """
    if tables.get("measures", pd.DataFrame()).empty:
        return {}
    results = Results.of(tables, corpus.conversations["conversation"])
    data = DesignData(corpus, design, results.directed and results.directed.keys)
    parts = [{name: make(results, data, statistics) for name, make in _TESTS.items()}]
    for name in design.outcomes:
        rows = outcome_data(results, data, name)
        stepwise = stepwise_table(results.scores, rows.outcome, rows.covariates, statistics)
        regression = regression_table(rows, design, statistics)
        parts.append({"regression": regression, "stepwise": stepwise})
    return {name: table for name, table in stacked(parts).items() if len(table)}
