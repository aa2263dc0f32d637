"""The intonation family: contours and classes, reviewers' decisions, and the measures."""

from functools import partial

import pandas as pd

from entrain_core.corpus.model import Corpus, conversation_part
from entrain_core.intonation.classes import LEVELS, Classes
from entrain_core.intonation.preprocessing import RawF0, block_name, from_table, to_table
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.intonation.stages import annotate, neighbouring_classes
from entrain_core.measures.contours import (
    Comparison,
    compare_contours,
    compare_labels,
    compare_variants,
)
from entrain_core.measures.options import SequenceSettings
from entrain_core.review.anchoring import ActiveDecisions, Anchors
from entrain_core.review.annotation import Annotation, AutomaticAnnotation
from entrain_core.review.decisions import Decision
from entrain_core.review.effects import corrected_corpus
from entrain_core.review.inventories import Learner
from entrain_core.review.verdicts import apply_renames
from entrain_core.tables import Mapper, Tables, stacked

# No measure is computed from these columns, so they are stored at half the size.
_DESCRIPTIVE = (
    *("midline_c0", "midline_c1", "topline_c0", "topline_c1", "base_hertz"),
    *("fit_error", "share_voiced", "class_distance", "class_margin"),
)


def intonation_family(
    imported: Corpus,
    run: Mapper,
    *,
    seed: int,
    language: str | None,
    conditions: pd.Series | None,
    intonation: IntonationSettings,
    sequences: SequenceSettings,
    decisions: list[Decision],
    stored: Tables | None = None,
) -> Tables:
    """Annotate the uncorrected corpus, so that classes stay put in a review; then apply that.

    ``stored`` is an earlier result before review, whose F0 is used in place of the recordings.
    """
    found, classes = annotate(imported, run, language, intonation, stored)
    neighbours = neighbouring_classes(found["contours"], classes, intonation, run)
    corpus, learners = imported, []
    if decisions:
        decided = ActiveDecisions(Anchors(imported), decisions)
        annotation = annotation_of(decided.anchors, found, classes, language, intonation)
        found = _apply_decisions(decided, annotation, found)
        corpus, classes = corrected_corpus(decided), apply_renames(classes, decided.renames)[0]
        learners = [Learner(e, annotation, decided, seed) for e in decided.inventories.values()]
    contours, skipped, notes = found["contours"], found["skipped"], found.pop("notes")
    comparison = Comparison.of(corpus, sequences, conditions)
    parts = [
        *compare_contours(comparison, contours, classes, notes, seed, run),
        *compare_variants(comparison, contours, neighbours, run),
        *compare_labels(comparison, learners, run),
    ]
    return found | {
        "contours": contours.astype(dict.fromkeys(_DESCRIPTIVE, "float32")),
        "classes": pd.DataFrame({"json": [classes.to_json()]}),
        "utterances": _per_utterance(corpus, contours, skipped, notes),
        **stacked(parts),
    }


def _per_utterance(
    corpus: Corpus, contours: pd.DataFrame, skipped: pd.DataFrame, notes: pd.DataFrame
) -> pd.DataFrame:
    """Each utterance's two class sequences, such as "1 3 3", and why any contour is missing."""
    table = pd.DataFrame(index=corpus.utterances.index.rename("utterance"))
    for level in LEVELS:
        rows = contours[(contours["level"] == level) & contours["contour_class"].notna()]
        spaced = rows["contour_class"].astype("str") + " "
        table[f"{level}_contours"] = (
            spaced.groupby(rows["utterance"]).sum().astype("str").str.strip()
        )
    reasons = "“" + skipped["text"] + "”: " + skipped["note"]
    every = pd.concat([skipped[["utterance"]].assign(note=reasons), notes]).drop_duplicates()
    joined = (every["note"] + " ").groupby(every["utterance"]).sum()
    table["contour_note"] = joined.astype("str").str.strip()
    return table.reset_index()


def annotation_of(
    anchors: Anchors,
    found: Tables,
    classes: Classes,
    language: str | None,
    settings: IntonationSettings,
) -> Annotation:
    """What :func:`annotate` returns, in the form to which decisions are applied."""

    def raw(number: int) -> RawF0 | None:
        f0 = found.get(block_name(number))
        return None if f0 is None else from_table(f0[f0["utterance"] == number]).get(number)

    tables = found["contours"], found["skipped"], found["ranges"]
    part = partial(conversation_part, anchors.corpus)
    return Annotation(anchors, AutomaticAnnotation(*tables, classes, raw, part, language, settings))


def _apply_decisions(decided: ActiveDecisions, annotation: Annotation, found: Tables) -> Tables:
    segments, found = annotation.table(decided), dict(found)
    for each in annotation.all_of(decided):
        if each.is_refitted:
            number = each.utterance.number
            f0 = found.get(block_name(number), to_table({}))
            new = to_table({number: each.refit.raw} if each.refit else {})
            f0 = pd.concat([f0[f0["utterance"] != number], new])
            found[block_name(number)] = f0.sort_values("utterance", kind="stable")
    fitted, notes = segments["note"] == "", found["notes"]
    accented = segments.loc[segments["level"] == "local", "utterance"]
    return found | {
        "contours": segments.loc[fitted, list(found["contours"])].reset_index(drop=True),
        "skipped": segments.loc[~fitted, list(found["skipped"])].reset_index(drop=True),
        "notes": notes[~notes["utterance"].isin(accented)],
    }
