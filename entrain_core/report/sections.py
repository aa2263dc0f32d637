"""A study's report: one HTML file with no transcript, no sound and no local path in it."""

from datetime import date
from importlib import metadata
from os import PathLike
from pathlib import Path

import pandas as pd

from entrain_core import disk
from entrain_core.corpus.checks import (
    automatic_notice,
    check_corpus,
    synthetic_notice,
    with_automatic_mark,
)
from entrain_core.errors import InputError
from entrain_core.measures import registry
from entrain_core.measures.families import FAMILIES, STATISTICS
from entrain_core.measures.registry import MEASURES, NO_TEST_AGAINST_CHANCE, feature_title
from entrain_core.measures.sequences.similarity import SIMILARITIES
from entrain_core.report.document import Document, is_report
from entrain_core.report.methods.references import measured
from entrain_core.report.methods.text import corpus_size, methods_of, review_notice
from entrain_core.stats.comparisons import split_tests
from entrain_core.stats.primary import EXPLORATORY
from entrain_core.study import export_log
from entrain_core.study.folder import Study
from entrain_core.views import (
    convergence,
    findings,
    intonation,
    lags,
    outcomes,
    overview,
    publication,
    sentences,
    sequences,
    style_model,
)
from entrain_core.views.base import View, rows_of
from entrain_core.views.review import compared_tests
from entrain_core.views.scores import design_of
from entrain_core.wording import listed

_FOREST = (
    "The effect size d is value minus chance, over its standard deviation among the teams. Bars "
    "are 95% intervals, unadjusted."
)
_BY_LEVEL = (
    "The verdicts are for all conditions together. Each condition is drawn on their common scale, "
    f"so its d differs from that in its table. {sentences.FILLED_BY_LEVEL}"
)
_BOXES = "Boxes hold the middle half of the conversations, and whiskers all."
_MOST_DRAWN_PAIRS = 3
_GALLERIES = {
    "global_classes": "Phrase classes: the baseline",
    "local_classes": "Accent classes: the cubic",
}


def _corpus(page: Document, study: Study) -> None:
    page.section("Corpus")
    page.text(f"{corpus_size(study)} {review_notice(study)}")
    for condition in design_of(study).conditions:
        if condition.levels and not condition.is_directed:
            counts = condition.values.value_counts(sort=False).items()
            sizes = [f"{count:,} in “{level}”" for level, count in counts]
            if lacking := condition.values.isna().sum():
                sizes.append(f"{lacking:,} with no level")
            page.text(f"Conversations by “{condition.name}”: {listed(sizes)}.")
    notes = [f"Check-up: {each.message}" for each in check_corpus(study.corpus) if each.warning]
    if absent := [FAMILIES[name].title for name in study.offered if not study.has_results(name)]:
        page.text(f"Families of measures that were not computed: {listed(absent)}.")
    if notes:
        page.items(notes)


def _table(
    page: Document, study: Study, printed: pd.DataFrame, numbers: pd.DataFrame, caption: str
) -> None:
    """A table of results, whose downloads are marked if outdated or from automatic text."""
    if notice := study.outdated_notice(STATISTICS):
        mark = f"{notice.partition(' ')[0]}. "  # Outdated, or Preliminary.
        numbers, caption = numbers.assign(outdated=True), mark + caption.replace(mark, "")
    page.table(printed, caption, with_automatic_mark(numbers, study.corpus))


def _figures(page: Document, view: View, caption: str) -> None:
    for figure in view.figures.values():
        page.figure(figure, caption)


def _findings(page: Document, study: Study) -> None:
    if not (keys := findings.primary_keys(study)):
        return
    page.section("Results")
    for key in keys:
        _finding(page, findings.heading(key), findings.finding(study, measure=key))
    for contrast in findings.primary_contrasts(study):
        view = findings.condition_findings(study, contrast=contrast)
        _finding(page, f"By {contrast.replace(':', ' × ')}", view)
    _tables(page, study, findings.primary_tests(study))
    for name in outcomes.primary_outcomes(study):
        _finding(page, f"Outcome: {name}", view := outcomes.outcome_findings(study, outcome=name))
        rows = view.tables["regression"]
        caption = publication.regression_note(rows, study.settings.statistics)
        _table(page, study, publication.printed_regression(rows, each_alone=True), rows, caption)
        if view.figures:
            clearest = outcomes.regression_fit(study, outcome=name)
            _figures(
                page, clearest, f"The clearest primary predictor. {clearest.captions['scatter']}"
            )


def _finding(page: Document, heading: str, view: View) -> None:
    page.subsection(heading)
    for sentence in view.sentences:
        page.text(sentence)
    for name, figure in view.figures.items():
        page.figure(figure, f"{heading}. {view.captions[name]}")


def _tests(page: Document, study: Study) -> None:
    page.section("Exploratory analyses")
    for sentence in overview.against_chance(study).sentences:
        page.text(sentence.removeprefix("Exploratory. "))
    page.text(_FOREST, "note")
    comparisons = overview.comparisons_of(study.tests.dropna(subset="effect"), follow_ups=False)
    for family in study.tests["family"].unique():
        name, by_level = FAMILIES[family].title, overview.drawn_levels(study) is not None
        caption = f"{name}: against chance. {_BY_LEVEL if by_level else sentences.FILLED}"
        _figures(page, overview.against_chance(study, family=family), caption)
        own = overview.comparisons_of(rows_of(study.tests, family=family))
        for label in [each for each in comparisons if each in own][:_MOST_DRAWN_PAIRS]:
            view = overview.between_conditions(study, **comparisons[label], family=family)
            _figures(page, view, " ".join([f"{name}, by {label}.", *view.captions.values()]))
    chance, compared = (rows_of(each, status=EXPLORATORY) for each in split_tests(study.tests))
    by_level = study.table("tests_by_condition")
    if len(by_level):
        by_level = by_level[~by_level["measure"].isin(NO_TEST_AGAINST_CHANCE)]
    for tests, what in (
        (chance, "Against chance."),
        (compared, "Between conditions."),
        (by_level, "Against chance in each condition."),
    ):
        if len(tests):
            caption = f"{what} {publication.tests_note(tests, study.settings.statistics)}"
            _table(page, study, _printed_tests(tests), tests, caption)
    for sentence in overview.measure_agreement(study).sentences:
        page.text(f"How far the measures agree: {sentence}")
    for name in study.regression["outcome"].unique() if len(study.regression) else ():
        view = outcomes.regression(study, outcome=name)
        if len(rows := rows_of(view.tables["regression"], status=EXPLORATORY)):
            page.subsection(f"Outcome: {name}")
            page.text(sentences.summarize_regression(rows))
            printed = publication.printed_regression(rows, each_alone=True)
            _table(page, study, printed, rows, view.captions["regression"])


def _printed_tests(tests: pd.DataFrame) -> pd.DataFrame:
    """Tests against chance also get the two means whose difference is the effect."""
    printed = publication.printed_tests(tests)
    if tests["baseline"].notna().any():
        for heading, column in (("Value", "value"), ("Chance", "baseline")):
            cells = [sentences.number(mean) for mean in tests[column]]
            printed.insert(list(printed).index("Effect"), heading, cells)
    is_overall = (tests["level"] == "").all()
    return printed.drop(columns="Comparison") if is_overall else printed


def _intonation(page: Document, study: Study) -> None:
    rows = measured(study)
    features = rows.loc[rows["measure"].isin(SIMILARITIES), "feature"].unique()
    has_contours = not study.contours.empty
    if not (has_contours or len(features)):
        return
    page.section("Intonation and sequences" if has_contours else "Sequences")
    classes = intonation.contour_classes(study) if has_contours else View()
    for name, figure in reversed(classes.figures.items()):
        page.figure(figure, f"{_GALLERIES[name]}. {classes.captions[name]}")
    for feature in features:
        caption = f"Similarity of paired chunks' {feature_title(feature)}. {_BOXES}"
        _figures(page, sequences.similarity(study, feature=feature), caption)


def _acts(page: Document, study: Study) -> None:
    if features := sequences.act_features(study):
        page.section("Dialogue acts")
    for feature in features:
        view = sequences.answering_acts(study, feature=feature)
        _figures(page, view, " ".join([*view.sentences, *view.captions.values()]))


def _decay(page: Document, study: Study) -> None:
    """Of the primary measures and the user's own, where they have lags."""
    primary = findings.primary_keys(study)
    scores = [
        (measure, feature)
        for measure, feature in lags.lag_scores(study)
        if f"{measure}:{feature}" in primary or measure not in MEASURES
    ]
    if scores:
        page.section("Decay")
    for measure, feature in scores:
        view = lags.decay(study, measure=measure, feature=feature)
        caption = [f"{registry.title(measure, feature)}.", *view.sentences, *view.captions.values()]
        _figures(page, view, " ".join([*caption, *view.notes]))


def _convergence(page: Document, study: Study) -> None:
    if study.curves.empty or (drawn := study.curves.dropna(subset="team_difference")).empty:
        return
    page.section("Convergence")
    for feature in drawn["feature"].unique():
        view = convergence.team_curves(study, feature=feature)
        caption = [f"Team difference in {feature_title(feature)}.", *view.sentences]
        _figures(page, view, " ".join([*caption, *view.captions.values()]))


def _replication(page: Document, study: Study) -> None:
    found = [(overview.pooled_comparison(study), "Reichel and Cole's Welch test. ")]
    if study.has_results("style"):
        found.append((style_model.model_recall(study), ""))
    lead = "Table 2 of Yu et al.: neural against bag-of-words convergence. "
    found.append((outcomes.convergence_correlations(study), lead))
    found.append((overview.convergence_extremes(study), ""))
    for name in study.regression["outcome"].unique() if len(study.regression) else ():
        found.append((outcomes.raw_associations(study, outcome=name), ""))
    stepwise = study.table("stepwise")
    for name, rows in stepwise.groupby("outcome", sort=False) if len(stepwise) else ():
        found.append((outcomes.stepwise_view(str(name), rows), "Table 3 of Yu et al. "))
    if any(view.printed for view, _ in found):
        page.section("As in the papers")
        page.text(
            "Pooled tests, raw associations and the p-values of stepwise models find effects that "
            "aren't there. They are given for replication, each beside a p-value that holds."
        )
    for view, lead in found:
        _tables(page, study, view, lead)


def _tables(page: Document, study: Study, view: View, lead: str = "") -> None:
    for name, printed in view.printed.items():
        _table(page, study, printed, view.tables[name], lead + view.captions[name])


def _review(page: Document, study: Study) -> None:
    if study.decided is None or (changed := compared_tests(study)).empty:
        return
    page.section("Review")
    page.text(review_notice(study))
    printed = changed.copy()
    for column in changed.select_dtypes("number"):
        is_p = column.startswith("Adjusted p")
        printed[column] = changed[column].map(sentences.p_value if is_p else sentences.number)
    _table(page, study, printed, changed, "The tests that review changed, before and after it.")


def _methods(page: Document, study: Study) -> None:
    page.section("Methods")
    if study.outdated_notice(STATISTICS):
        page.text("Left out, because today's methods may not be those that gave these numbers.")
        return
    methods = methods_of(study)
    for paragraph in methods.paragraphs:
        page.text(paragraph)
    page.table(methods.definitions, "The measures, and what chance means for each.")
    page.text(
        "A source is credited with a measure's idea. The definitions are those that Entrain "
        "computes, and the chance levels are its own, so the results are not exact replications.",
        "note",
    )
    page.section("References")
    for reference in methods.references:
        page.text(reference.full, "reference")


def _record(page: Document, study: Study) -> None:
    page.section("Versions and seeds")
    index, settings, results = study.index, study.settings, study.folder_of(STATISTICS).name
    versions = ", ".join(f"{name} {version}" for name, version in index.versions.items())
    page.items(
        [
            f"Seed of the measures: {settings.seed}. The tests' permutations depend on no seed.",
            f"Analyzed with {versions}.",
            f"Fingerprints: corpus {study.state.corpus}, results {results}.",
            f"Report written on {date.today()} by Entrain {metadata.version('entrain-core')}.",
        ]
    )
    page.code(settings.with_files(lambda file: file.name).to_toml(), "All settings")


SECTIONS = (
    _corpus,
    _findings,
    _tests,
    _intonation,
    _acts,
    _decay,
    _convergence,
    _replication,
    _review,
    _methods,
    _record,
)


def write_report(study: Study, out: str | PathLike[str]) -> Path:
    """Write a study's figures, tests, methods and references as one HTML file.

    Outdated results are marked as such, and come without methods.

    Args:
        study: The study.
        out: A new file whose name ends in ``.html``, or an earlier report.

    Returns:
        The file.

    >>> entrain_core.write_report(study, "report.html").name
    'report.html'
    """
    target = Path(out).expanduser()
    is_html = target.suffix.lower() in (".html", ".htm")
    if target.is_dir() or not is_html:
        found = "This is a folder" if target.is_dir() else "A report is an HTML file"
        raise InputError(found, "Give a file name that ends in .html.", target)
    if target.exists() and not is_report(target):
        found = "This exists and is not a report of Entrain's, so it was left as it is"
        raise InputError(found, "Name a new file.", target)
    disk.write_text(target, report_html(study))
    export_log.record(study, "report", target)
    return target


def report_html(study: Study) -> str:
    """The whole report, of the corpus and settings that the stored tests were computed from."""
    _ = study.imported
    if not study.has_results(STATISTICS):
        raise InputError("The study has no results yet", study.how_to_update, study.path)
    study = study.as_analyzed(STATISTICS)
    if study.tests.empty:
        raise InputError(
            "No measure could be computed, so there is nothing to report",
            "Bring conversations in which at least two speakers have text, labels or audio.",
            study.path,
        )
    synthetic = synthetic_notice(study.corpus)
    own = list(design_of(study).hosts)
    for name, about in study.definitions.items():
        if name not in MEASURES:
            own += filter(None, [about.title, about.definition, about.citation, about.reference])
    page = Document(f"Entrainment in “{study.path.name}”", synthetic=bool(synthetic), own=own)
    if study.outdated_notice(STATISTICS):
        page.text(study.outdated_notice(), "notice")
    page.text(synthetic, "notice")
    page.text(automatic_notice(study.corpus), "notice")
    gist = findings.summary(study)
    for sentence in [*gist.sentences, *findings.scope_of(study)]:
        page.text(sentence)
    for write in SECTIONS:
        write(page, study)
    return page.html()
