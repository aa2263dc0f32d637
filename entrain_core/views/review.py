"""The Review page: the reviewed classes, what review changed, agreement, and the log."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from entrain_core.figures.contours import gallery_figure
from entrain_core.figures.review import confusion_figure, learning_figure
from entrain_core.intonation.diagnostics import class_summaries
from entrain_core.measures.registry import title
from entrain_core.review import agreement, summary
from entrain_core.review.decisions import CONTOUR_LEVELS, reviewer_key
from entrain_core.review.inventories import BY_CLASSIFIER, BY_REVIEWER, BY_TIER, describe
from entrain_core.review.queue import disagreements
from entrain_core.stats.comparisons import split_tests
from entrain_core.stats.options import ALPHA
from entrain_core.study.folder import Study
from entrain_core.study.reviewing import open_reviewer
from entrain_core.views.base import View, choose, view
from entrain_core.views.publication import comparison_label
from entrain_core.views.sentences import two_places
from entrain_core.wording import counted

NO_CLASSES = "This study has no contour classes. They need recordings with word times."


@view(results=False)
def reviewed_classes(study: Study) -> View:
    """The contour classes with all decisions so far applied, and each contour's review status.

    >>> reviewed_classes(study)
    View(figures=['local_classes', 'global_classes'], tables=['contours'])
    """
    reviewer = open_reviewer(study)
    if not reviewer.classes.sets:
        return View(lacks=NO_CLASSES)
    contours = reviewer.annotation.table(reviewer.decided)
    figures = {
        f"{each.level}_classes": gallery_figure(each.level, class_summaries(contours, each))
        for each in reversed(reviewer.classes.sets)
    }
    return View([], figures, {"contours": contours})


@view(results=False)
def inventory_labels(study: Study, *, inventory: str | None = None) -> View:
    """An inventory of labels as it stands: who gave them, and how accurate the classifier is.

    The tables are ``contours`` with each one's ``label`` and its ``source``, the labels' ``counts``
    and the ``learning_curve``.

    >>> inventory_labels(study).lacks
    'This study has no inventory yet. Add one under Inventories on the Review page.'
    """
    reviewer = open_reviewer(study)
    if not reviewer.decided.inventories:
        remedy = "Add one under Inventories on the Review page."
        return View(lacks=f"This study has no inventory yet. {remedy}")
    if reviewer.annotation.segments.empty:
        return View(lacks=NO_CLASSES)
    learner = reviewer.learner(choose("inventory", inventory, reviewer.decided.inventories))
    columns = ["conversation", "speaker", "utterance", "start", "end", "text", "label", "source"]
    contours, curve = learner.labelled[columns], learner.learning_curve()
    counts = pd.crosstab(contours["label"], contours["source"]).reindex(
        index=learner.inventory.labels, columns=[BY_REVIEWER, BY_TIER, BY_CLASSIFIER], fill_value=0
    )
    counts = counts.add_prefix("By ").rename_axis(index="Label", columns=None).reset_index()
    caption = (
        "Each point is tested on the same randomly drawn labels, with its 95% interval. Stop when "
        "the curve is flat, and the interval is as narrow as you need."
    )
    return View(
        [describe(pd.Series(learner.summary())), learner.accuracy.sentence],
        {"learning_curve": learning_figure(curve)} if len(curve) > 1 else {},
        {"contours": contours, "counts": counts, "learning_curve": curve},
        captions={"learning_curve": caption},
        notes=["After an update of the results, the Sequences page offers this inventory too."],
    )


@view()
def review_effects(study: Study) -> View:
    """The ``tests`` that review changed, and all ``measures``, each before and after review.

    >>> review_effects(study).sentences
    ['Review changed 0 tests.']
    """
    tests, measures = compared_tests(study), before_and_after(study, "measures")
    sentence = f"Review changed {counted(len(tests), 'test')}."
    return View([sentence], tables={"tests": tests, "measures": measures})


def compared_tests(study: Study) -> pd.DataFrame:
    """The tests that review changed, by name, with their effects and verdicts before and after."""
    tests = before_and_after(study)
    if tests.empty:
        return tests
    same = np.isclose(tests["effect"], tests["effect_before"], 1e-9, 0, equal_nan=True)
    # Adjusting over all tests can tip one whose own effect stayed the same.
    tipped = (tests["p_adjusted"] < ALPHA) != (tests["p_adjusted_before"] < ALPHA)
    tests = tests[~same | tipped]
    compared = split_tests(tests)[1]
    labels = pd.Series(map(comparison_label, compared.itertuples()), compared.index, "str")
    names = [title(*key) for key in zip(tests["measure"], tests["feature"], strict=True)]
    figures = {"effect": "Effect", "p_adjusted": "Adjusted p", "n": "Teams"}
    return pd.DataFrame(
        {"Measure": names, "Test": labels.reindex(tests.index, fill_value="Against chance")}
        | {
            f"{name} {when}": tests[column + suffix]
            for column, name in figures.items()
            for when, suffix in (("before", "_before"), ("after", ""))
        }
    )


def before_and_after(study: Study, name: str = "tests") -> pd.DataFrame:
    """The ``tests`` or ``measures`` with their figures before review beside them, as ``*_before``.

    Empty unless both have been computed.
    """
    after, before = study.table(name), study.unreviewed.table(name)
    if after.empty or before.empty:
        return pd.DataFrame()
    keys = ["conversation", "measure", "feature", "contrast", "level", "reference"]
    figures = ["value", "baseline", "effect", "effect_size", "p", "p_adjusted", "n"]
    shared = [column for column in keys if column in after and column in before]
    earlier = before[shared + [column for column in figures if column in before]]
    return after.merge(earlier, "left", shared, suffixes=("", "_before"))


@view(results=False)
def reviewer_agreement(
    study: Study,
    *,
    level: str = "local",
    blind_only: bool = False,
    raters: Sequence[str] | None = None,
) -> View:
    """Krippendorff's alpha, the tables ``kappa`` and ``disagreements``, and a ``confusion`` matrix.

    Args:
        level: "local" for accents, or "global" for phrases.
        blind_only: Count only verdicts that were given in blind mode.
        raters: The pair in the matrix, as in a row of ``kappa``. By default, the first.

    >>> reviewer_agreement(study).lacks
    'Nobody has judged such contours yet. Give verdicts under Queue, to compare them here.'
    """
    reviewer, level = open_reviewer(study), choose("level", level, map(str, CONTOUR_LEVELS))
    if not reviewer.classes.sets:
        return View(lacks=NO_CLASSES)
    rated = agreement.ratings(reviewer.touched(), level, blind_only=blind_only)
    if rated.empty:
        remedy = "Give verdicts under Queue, to compare them here."
        return View(lacks=f"Nobody has judged such contours yet. {remedy}")
    alpha, shared = agreement.alpha(rated)
    sentence = (
        f"Krippendorff's alpha is {two_places(alpha) if pd.notna(alpha) else 'undefined'} over "
        f"{counted(shared, 'contour')} that two or more reviewers judged. "
        "Like Cohen's kappa, it is 1 for full agreement and 0 at chance."
    )
    kappas = agreement.pairwise_kappa(rated)
    pairs = kappas[["first", "second"]].to_numpy().tolist()
    first, second = choose("pair of raters", list(raters) if raters else None, pairs)
    counts = agreement.confusion(rated, first, second)
    names = [reviewer.label_name(level, label) for label in counts.index]
    return View(
        [sentence],
        {"confusion": confusion_figure(counts, names, first, second)},
        {"kappa": kappas, "disagreements": disagreements(reviewer)},
    )


@view(results=False)
def review_log(study: Study, *, reviewer: str | None = None) -> View:
    """The table ``decisions``, the latest first: one ``reviewer``'s, or else everyone's.

    >>> review_log(study).lacks
    'No decision has been made yet. Those made under Queue are listed here, to undo.'
    """
    log = summary.decision_table(open_reviewer(study)).iloc[::-1]
    if reviewer is not None:
        log = log[log["reviewer"].map(reviewer_key) == reviewer_key(reviewer)]
    if log.empty:
        return View(
            lacks="No decision has been made yet. Those made under Queue are listed here, to undo."
        )
    states = ", ".join(f"{state} ({n:,})" for state, n in log["state"].value_counts().items())
    sentence = f"{counted(len(log), 'decision')}, by state: {states}."
    return View([sentence], tables={"decisions": log})
