"""Reichel and Cole's method: F0, contours, their classes, and the similarity of sequences."""

from collections.abc import Iterator

import pandas as pd

from entrain_core.intonation.settings import IntonationSettings
from entrain_core.measures.options import AlignmentSettings
from entrain_core.measures.registry import MEASURES
from entrain_core.measures.sequences.similarity import SIMILARITIES
from entrain_core.report.methods.references import (
    CHIU,
    COPASUL,
    PARSELMOUTH,
    PRAAT,
    REICHEL_COLE,
    SMITH_WATERMAN,
    cite,
    features,
    measured,
    with_sources,
)
from entrain_core.review.inventories import Accuracy, describe
from entrain_core.study.folder import Study
from entrain_core.views.intonation import classes_of
from entrain_core.wording import listed

_DOMAINS = {"global": "phrase", "local": "accent"}
_ACTS = "dialogue_act"


def contours(study: Study) -> Iterator[str]:
    if study.contours.empty:
        return
    used = study.settings.intonation
    yield from f0_source(study, used)
    yield _preprocessing(used)
    yield from _segments(study, used)
    yield (
        f"A baseline was fitted through the lowest {used.register_percentile:g}% of each phrase's "
        f"F0 in windows of {used.register_window:g} s, and a cubic to each accent group's residual."
    )
    yield (
        f"Segments with under {used.least_voicing:g} s or {100 * used.least_voiced_share:g}% of "
        "voicing got no contour."
    )
    yield from _classes(study, used)
    yield from _inventories(study.table("inventories", "intonation"))


def _inventories(inventories: pd.DataFrame) -> Iterator[str]:
    for _, row in inventories.iterrows():
        yield describe(row)
        if pd.notna(row["accuracy"]):
            yield Accuracy(*row[list(Accuracy._fields)]).sentence
        else:
            yield "Too few labels were drawn at random to measure its accuracy."
    if len(inventories):
        yield (
            "The classifier was a support vector machine for each label, on the stylization of a "
            "contour and of its own phrase."
        )


def f0_source(study: Study, used: IntonationSettings) -> Iterator[str]:
    """How F0 was tracked, and which of it was left out. The voice features share this step."""
    has_track = study.corpus.recordings["pitch_path"].notna()
    if has_track.all():
        yield "F0 was read from the pitch tracks that came with the corpus."
    else:
        but = ", except where the corpus had its own pitch tracks" if has_track.any() else ""
        praat = f"Praat's autocorrelation method {cite(PRAAT, PARSELMOUTH)}"
        yield f"F0 was measured every 10 ms by {praat} on downsampled sound{but}."
        floor, ceiling = (
            f"{hertz:g} Hz" if hertz else "estimated per speaker and conversation"
            for hertz in (used.pitch_floor, used.pitch_ceiling)
        )
        if floor == ceiling:
            yield f"The pitch range was {floor}."
        else:
            yield f"The pitch floor was {floor}, and the ceiling {ceiling}."
    yield (
        "Frames in which a partner was heard on the speaker's microphone were left out. So were "
        "outliers: voiced stretches that broke away from their neighbours, and lasted under 60 ms "
        f"or lay {used.outlier_distance:g} semitones from the utterance's median."
    )


def _preprocessing(used: IntonationSettings) -> str:
    frames = used.smoothing_frames
    # A cubic passes through up to four points, so a narrower window changes nothing.
    smoothed = f", smoothed (Savitzky-Golay, order 3, {frames} frames)" if frames > 4 else ""
    return (
        f"F0 was interpolated over all gaps{smoothed} and converted to semitones above the median "
        f"of the utterance's lowest {used.base_percentile:g}%."
    )


def _segments(study: Study, used: IntonationSettings) -> Iterator[str]:
    labels = study.corpus.labels
    yield f"Contours were stylized as a superposition {cite(COPASUL, REICHEL_COLE)}."
    yield (
        f"Phrases ended at punctuation and at pauses of {used.pause:g} s or more, and accent "
        "groups after each content word."
    )
    if (labels["kind"] == "pos").any():
        tags = f" ({', '.join(used.content_tags)})" if used.content_tags else ""
        yield f"Where the corpus had part-of-speech tags, these gave the content words{tags}."
    if used.function_words:
        yield f"Function words were those in {used.function_words.name}."
    if not used.use_tiers:
        return
    for marked, kinds, tier in (
        ("phrases", ["phrases"], used.phrase_tier),
        ("accents", ["accents", "tones"], used.accent_tier),
    ):
        if (labels["tier"] == tier if tier else labels["kind"].isin(kinds)).any():
            where = f"the tier “{tier}”" if tier else "the corpus"
            yield f"Where {where} marked {marked}, those marks were followed instead."


def _classes(study: Study, used: IntonationSettings) -> Iterator[str]:
    sets = classes_of(study).sets
    counts = listed(f"{len(each.names)} {_DOMAINS[each.level]} classes" for each in sets)
    if not sets:
        yield "There were too few contours to find classes."
        return
    if used.saved_classes:
        yield f"Contours were assigned to {counts} saved from another study."
        return
    yield (
        "Phrases were compared by their baselines' slopes, and accents by the root mean square "
        "distance between their cubics, after the most extreme had been moved toward the median."
    )
    yield f"K-means, started from subtractive clustering {cite(CHIU)}, gave {counts}."
    found = (
        f"chosen from {used.fewest_classes} to {used.most_classes} by silhouette and by stability "
        "under resampling"
    )
    if used.radius:
        found = f"given by a radius of {used.radius:g}"
    fixed = {"global": used.global_classes, "local": used.local_classes}
    ways = {each.level: "fixed beforehand" if fixed[each.level] else found for each in sets}
    if len(set(ways.values())) == 1:
        yield f"Their number was {ways[sets[0].level]}."
    else:
        for level, way in ways.items():
            yield f"The number of {_DOMAINS[level]} classes was {way}."


def sequences(study: Study) -> Iterator[str]:
    rows = measured(study, "intonation", "labels")
    is_unclassed = rows["measure"] == "contour_similarity"
    rows = rows[~is_unclassed]
    is_paired = rows["measure"].isin(SIMILARITIES)
    if is_paired.any():
        yield from _pairs(study, rows[is_paired])
    if (rows["measure"] == "local_alignment").any():
        yield _local_alignment(study.settings.sequences)
    if is_unclassed.any():
        yield (
            "Entrain's own contour similarity used no classes: it was the mean of 1 / (1 + d) over "
            "the shorter chunk's contours at its best offset in the longer, with d their distance "
            "in semitones."
        )
    if not is_paired.all():
        yield f"Whole conversations' labels were compared by {with_sources(rows[~is_paired])}."


def _pairs(study: Study, rows: pd.DataFrame) -> Iterator[str]:
    used, utterances = study.settings.sequences, study.corpus.utterances
    is_acts = rows["feature"] == _ACTS
    by_act = used.match_acts and utterances[_ACTS].notna().any() and not is_acts.all()
    alike = " with the same dialogue act" if by_act else ""
    reach = f", within {used.reach:g} s" if utterances["start"].notna().any() else ""
    chunk = "turn" if is_acts.all() else "utterance"
    yield (
        f"Each chunk ({chunk}) was paired with the nearest earlier chunk of another "
        f"speaker{alike}{reach}."
    )
    if is_acts.any() and not is_acts.all():
        yield "For sequences of dialogue acts, a chunk was a whole turn, with no chance level."
    titles = listed(MEASURES[name].title for name in rows["measure"].unique())
    yield f"The chunks' {features(rows)} were compared by {titles} {cite(REICHEL_COLE)}."
    if (rows["measure"] == "local_alignment").any():
        yield f"Local alignment adapts a standard algorithm {cite(SMITH_WATERMAN)}."
    if rows["baseline"].notna().any():
        yield (
            "For chance, either chunk was replaced by its speaker's non-adjacent chunks of the "
            "same length: the nearest one or two before it and as many after it, weighted by the "
            "inverse of their distance, or else the nearest within a fifth of the conversation."
        )
    for (family, feature), own in rows.groupby(["family", "feature"], sort=False):
        pairs = study.table("pairs", str(family))
        borrowed = pairs["borrowed"][pairs["feature"] == feature]
        if borrowed.any():
            yield (
                f"For {features(own)}, {borrowed.sum():,} of the {len(borrowed):,} pairs took such "
                "chunks from other teams instead, as their conversations were too short."
            )


def _local_alignment(used: AlignmentSettings) -> str:
    runs = f"runs of at least {used.shortest_run} matches"
    if used.longest_only:
        runs = f"only the longest of the {runs}"
    else:
        runs += ", in any order" if used.crossing else ", without crossing"
    mismatch, gap = (
        "ended a run" if score is None else f"scored {score:g}"
        for score in (used.mismatch_score, used.gap_score)
    )
    return (
        f"Local alignment counted {runs}; a match scored {used.match_score:g}, a mismatch "
        f"{mismatch} and a gap {gap}."
    )
