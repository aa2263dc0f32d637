"""The intonation family: contours and classes, reviewers' decisions, and the measures."""

from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus, conversation_part
from entrain_core.intonation.classes import (
    LEVELS,
    Classes,
)
from entrain_core.intonation.preprocessing import F0_BLOCK, RawF0, from_table, to_table
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.intonation.stages import annotate, neighbouring_classes
from entrain_core.measures.contours import compare_at, compare_contours, compare_labels
from entrain_core.measures.options import SequenceSettings
from entrain_core.measures.sequences.analysis import sequence_tables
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
    settings = intonation
    found, classes = annotate(imported, run, language, settings, stored)
    neighbours = neighbouring_classes(found["contours"], classes, settings, run)
    corpus, learners = imported, []
    if decisions:
        decided = ActiveDecisions(Anchors(imported), decisions)
        annotation = annotation_of(decided.anchors, found, classes, language, settings)
        found = _apply_decisions(decided, annotation, found)
        corpus, classes = corrected_corpus(decided), apply_renames(classes, decided.renames)[0]
        learners = [Learner(e, annotation, decided, seed) for e in decided.inventories.values()]
    contours, skipped, notes, f0 = (found[name] for name in ("contours", "skipped", "notes", "f0"))
    compare = partial(sequence_tables, corpus, settings=sequences, conditions=conditions)
    parts = [
        *compare_contours(corpus, contours, classes, notes, compare, seed),
        *(compare_at(setting, each, contours, compare) for setting, each in neighbours),
        *(compare_labels(learner, compare) for learner in learners),
    ]
    return {
        "contours": contours.astype(dict.fromkeys(_DESCRIPTIVE, "float32")),
        "skipped": skipped,
        "classes": pd.DataFrame({"json": [classes.to_json()]}),
        "stability": found["stability"],
        "ranges": found["ranges"],
        "utterances": _per_utterance(corpus, contours, skipped, notes),
        **_in_blocks(f0),
        **stacked(parts),
    }


def _in_blocks(f0: pd.DataFrame) -> Tables:
    """The frames, which are in the order of their utterances, as slices that copy nothing."""
    count = f0["utterance"].iloc[-1] // F0_BLOCK + 1 if len(f0) else 0
    edges = pairwise(f0["utterance"].searchsorted(np.arange(count + 1) * F0_BLOCK))
    return {f"f0_{n}": f0.iloc[low:high] for n, (low, high) in enumerate(edges) if high > low}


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
    f0 = found["f0"]

    def raw(number: int) -> RawF0 | None:
        low, high = f0["utterance"].searchsorted([number, number + 1])
        return from_table(f0.iloc[low:high]).get(number)

    tables = found["contours"], found["skipped"], found["ranges"]
    part = partial(conversation_part, anchors.corpus)
    return Annotation(anchors, AutomaticAnnotation(*tables, classes, raw, part, language, settings))


def _apply_decisions(decided: ActiveDecisions, annotation: Annotation, found: Tables) -> Tables:
    f0 = found["f0"]
    segments = annotation.table(decided)

    refitted = [each for each in annotation.all_of(decided) if each.is_refitted]
    if refitted:
        tracks = to_table(
            {each.utterance.number: each.refit.raw for each in refitted if each.refit}
        )
        kept = f0[~f0["utterance"].isin([each.utterance.number for each in refitted])]
        f0 = pd.concat([kept, tracks]).sort_values("utterance", kind="stable", ignore_index=True)
    fitted, notes = segments["note"] == "", found["notes"]
    accented = segments.loc[segments["level"] == "local", "utterance"]
    return found | {
        "contours": segments.loc[fitted, list(found["contours"])].reset_index(drop=True),
        "skipped": segments.loc[~fitted, list(found["skipped"])].reset_index(drop=True),
        "notes": notes[~notes["utterance"].isin(accented)],
        "f0": f0,
    }
