"""Entrain's tests beside R's clubSandwich and lmerTest: ``python -m benchmarks.design_agreement``.

It needs Rscript with both packages, and the corpora in ``../shared``. R gets the rows that the
Overview and Outcomes pages offer for download.
"""

import subprocess
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import CORPORA
from entrain_core import Study, analyze, views

MEASURE = {"measure": "turn_alignment", "feature": "unigrams"}
KEY = "turn_alignment:unigrams"
_START = """
suppressMessages({library(clubSandwich); library(lmerTest)})
options(contrasts = c("contr.sum", "contr.poly"))
d <- read.csv("rows.csv", stringsAsFactors = TRUE)
show <- function(name, ...) cat(sprintf("%-40s", name), signif(c(...), 6), "\\n")
robust <- function(m, team, rows, name) {
  w <- Wald_test(m, constrain_zero(rows), vcovCR(m, team, "CR2"), test = "HTZ")
  show(paste("clubSandwich", name, "F df p"), w$Fstat, w$df_denom, w$p_val)
}
mixed <- function(m) for (name in rownames(a <- anova(m)))
  show(paste("lmerTest", name, "F df p"), a[name, "F value"], a[name, "DenDF"], a[name, "Pr(>F)"])
"""
_FACTORIAL = """
cells <- aggregate(excess ~ team + {a} + {b}, d, mean)
m <- lm(excess ~ {a} * {b}, cells)
for (k in 1:3) robust(m, cells$team, which(m$assign == k), labels(terms(m))[k])
cat("A random intercept per team\\n")
mixed(lmer(excess ~ {a} * {b} + (1 | team), cells))
cat("Also per team and level, as the clustered errors allow\\n")
mixed(lmer(excess ~ {a} * {b} + (1 | team) + (1 | team:{a}) + (1 | team:{b}), cells))
"""
_CROSSED = """
m <- lmer(excess ~ role + (1 | person) + (1 | other) + (1 | conversation), d)
show("lmerTest difference se", c(-2, 2) * coef(summary(m))[2, 1:2])
mixed(m)
"""
_REGRESSION = """
x <- as.data.frame(scale(d[, -(1:2)]))
m <- lm(x[[1]] ~ ., x[-1])
show("lm beta", coef(m)[2])
robust(m, d$team, 2, "predictor")
"""


def in_r(rows: pd.DataFrame, script: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(Path(folder, "rows.csv"), index=False)
        Path(folder, "peer.R").write_text(_START + script, encoding="utf-8")
        done = subprocess.run(
            ["Rscript", "peer.R"], cwd=folder, capture_output=True, text=True, check=True
        )
    return done.stdout


def compared(study: Study) -> pd.DataFrame:
    """Print the study's tests of conditions, and give the rows behind them."""
    tables = views.measure_values(study, **MEASURE).tables
    tests = tables["tests"].query("kind in ('difference', 'omnibus', 'interaction')")
    print(tests[["contrast", "effect", "f", "df", "p"]].to_string(index=False))
    return tables["rows"].query("tested == 'conditions'")


def main() -> None:
    quick = {"shared_expressions": "never"}
    for name, conditions in (
        ("maptask", ["role", "eye_contact"]),
        ("ami", ["partner_role", "phase"]),
        ("persuasion", ["role"]),
    ):
        print(f"\n{name}")
        with tempfile.TemporaryDirectory() as folder:
            study = analyze(
                CORPORA / name, folder, only=["lexical"], conditions=conditions, lexical=quick
            )
            rows = compared(study)
            if name == "persuasion":
                people = study.corpus.speakers[["conversation", "speaker", "person"]]
                others = people.set_axis(["conversation", "partner", "other"], axis="columns")
                print(in_r(rows.merge(people).merge(others), _CROSSED))
                continue
            print(in_r(rows, _FACTORIAL.format(a=conditions[0], b=conditions[1])))
            if name == "maptask":
                table = views.regression(study, outcome="path_deviation").tables["regression"]
                print(table.loc[table["predictor"] == KEY, ["beta", "df", "p"]].to_string())
                rows = views.regression_fit(study, outcome="path_deviation", focus=KEY).tables[
                    "rows"
                ]
                print(in_r(rows.loc[:, rows.nunique() > 1], _REGRESSION))


if __name__ == "__main__":
    main()
