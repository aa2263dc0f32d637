"""The intonation family: F0, stylization, classes, and the similarity of class sequences.

Each step's output is stored under its inputs, so a changed setting reruns only what reads it.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus, conversation_part
from entrain_core.errors import InputError
from entrain_core.intonation.classes import (
    LEVELS,
    Classes,
    ClassSet,
    Level,
    assign,
    embed,
    find_classes,
    level_features,
    level_speakers,
)
from entrain_core.intonation.diagnostics import STABILITY_COLUMNS, stability_table
from entrain_core.intonation.preprocessing import (
    F0_BLOCK,
    RawF0,
    from_table,
    to_table,
    track_conversation,
)
from entrain_core.intonation.settings import CLUSTERING, STYLIZING, TRACKING, IntonationSettings
from entrain_core.intonation.stylization import NO_WORD_CLASSES, stylize_conversation
from entrain_core.measures.baselines.surrogates import generator
from entrain_core.measures.options import SequenceSettings
from entrain_core.measures.sequences.analysis import chunks_by_conversation, sequence_tables
from entrain_core.measures.sequences.radius import radius_by_act
from entrain_core.review.anchoring import ActiveDecisions, Anchors
from entrain_core.review.annotation import Annotation, AutomaticAnnotation
from entrain_core.review.decisions import Decision
from entrain_core.review.effects import corrected_corpus
from entrain_core.review.inventories import Learner, feature_name
from entrain_core.review.verdicts import apply_renames
from entrain_core.tables import Mapper, Tables, stacked

# No measure is computed from these columns, so they are stored at half the size.
_DESCRIPTIVE = (
    *("midline_c0", "midline_c1", "topline_c0", "topline_c1", "base_hertz"),
    *("fit_error", "share_voiced", "class_distance", "class_margin"),
)
_NEIGHBOURS = {"one class fewer": -1, "one class more": 1}

# ``sequence_tables`` for one corpus and its settings.
Compare = Callable[..., Tables]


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
    neighbours = _neighbouring_classes(found["contours"], classes, settings, run)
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
        *_compare_contours(corpus, contours, classes, notes, compare, seed),
        *(_compare_at(setting, each, contours, compare) for setting, each in neighbours),
        *(_compare_labels(learner, compare) for learner in learners),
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


def annotate(
    corpus: Corpus,
    run: Mapper,
    language: str | None,
    settings: IntonationSettings,
    stored: Tables | None = None,
) -> tuple[Tables, Classes]:
    """The automatic ``contours``, ``skipped``, ``ranges``, ``notes``, ``f0`` and ``stability``."""
    _check_tiers(corpus, settings)
    saved = Classes.read(settings.saved_classes) if settings.saved_classes else None
    parts = [part for _, part in corpus.by_conversation()]

    if stored:
        tracked = list(_stored_tracks(corpus, stored))
    else:
        tasks = [(_tracking_input(part), settings.only(TRACKING)) for part in parts]
        tracked = list(run("Tracking F0", track_conversation, tasks))

    options = language, settings.only(STYLIZING)
    inputs = [
        (_stylization_input(part), t["f0"], *options)
        for part, t in zip(parts, tracked, strict=True)
    ]
    stylized = list(run("Stylizing", stylize_conversation, inputs))
    segments = _with_speakers(_joined(corpus, stylized, "segments"), corpus)
    contours = segments[segments["note"] == ""].drop(columns="note").reset_index(drop=True)

    classes, stability = (
        (saved, _no_stability()) if saved else cluster(contours, corpus.speakers, settings, run)
    )
    tables = {
        "contours": assign(contours, classes),
        "skipped": segments[segments["note"] != ""].reset_index(drop=True),
        "ranges": stacked({"ranges": each["ranges"]} for each in tracked)["ranges"],
        "notes": _joined(corpus, stylized, "notes"),
        "f0": _joined(corpus, tracked, "f0"),
        "stability": stability,
    }
    return tables, classes


def cluster(
    contours: pd.DataFrame, people: pd.DataFrame, settings: IntonationSettings, run: Mapper
) -> tuple[Classes, pd.DataFrame]:
    """Both levels' classes, and their stability across the ``people``, a corpus's speakers."""
    options = settings.only(CLUSTERING)
    tasks = [
        (level, level_features(contours, level), level_speakers(contours, people, level), options)
        for level in LEVELS
    ]
    found = stacked(list(run("Finding contour classes", cluster_contours, tasks)))
    sets = ",".join(found["classes"]["json"]) if found else ""
    classes = Classes.model_validate_json(f'{{"sets": [{sets}]}}')
    return classes, found["stability"] if found else _no_stability()


def cluster_contours(
    level: Level, features: np.ndarray, speakers: np.ndarray, settings: IntonationSettings
) -> Tables:
    """One level's classes as JSON, and their stability; nothing if there are too few contours."""
    if (found := find_classes(level, features, speakers, settings)) is None:
        return {}
    classes = pd.DataFrame({"json": [found.classes.model_dump_json()]})
    return {"classes": classes, "stability": stability_table(found, features)}


def _in_blocks(f0: pd.DataFrame) -> Tables:
    """The frames, which are in the order of their utterances, as slices that copy nothing."""
    count = f0["utterance"].iloc[-1] // F0_BLOCK + 1 if len(f0) else 0
    edges = pairwise(f0["utterance"].searchsorted(np.arange(count + 1) * F0_BLOCK))
    return {f"f0_{n}": f0.iloc[low:high] for n, (low, high) in enumerate(edges) if high > low}


def _stored_tracks(corpus: Corpus, stored: Tables) -> Iterator[Tables]:
    """What tracking gave for each conversation: the reverse of _joined and _in_blocks."""
    blocks = [table for name, table in stored.items() if name.startswith("f0_")] or [to_table({})]
    f0, ranges = pd.concat(blocks).sort_values("utterance", kind="stable"), stored["ranges"]
    firsts = corpus.first_utterances()
    edges = pairwise([*f0["utterance"].searchsorted(firsts), len(f0)])
    for (name, first), (low, high) in zip(firsts.items(), edges, strict=True):
        own = f0.iloc[low:high].reset_index(drop=True)
        own["utterance"] -= first
        yield {"f0": own, "ranges": ranges[ranges["conversation"] == name]}


def _no_stability() -> pd.DataFrame:
    return pd.DataFrame(columns=STABILITY_COLUMNS)


def _compare_contours(
    corpus: Corpus,
    contours: pd.DataFrame,
    classes: Classes,
    notes: pd.DataFrame,
    compare: Compare,
    seed: int,
) -> Iterator[Tables]:
    """The tables ``measures``, ``pairs`` and ``radius``, for both levels."""
    for level in LEVELS:
        feature, found = f"{level}_contour", classes.of(level)
        own = contours[contours["level"] == level]
        why = "No two speakers have contours."
        if level == "local" and (notes["note"] == NO_WORD_CLASSES).any():
            why = NO_WORD_CLASSES
        points = embed(level, level_features(own, level))
        custom = (
            "contour_similarity",
            lambda x, y, at=points: contour_similarity(at[[*x]], at[[*y]]),
        )
        numbered = own[["utterance"]].assign(label=np.arange(len(own)))
        unclassed = compare(feature, numbered, why_unlabelled=why, custom=custom)["measures"]

        labels = own[["utterance"]].assign(label=own["contour_class"]).dropna()
        if found is None and why != NO_WORD_CLASSES:
            why = "The corpus has too few contours to find classes."
        elif found and len(found.names) == 1:
            why, labels = "All contours fall in one class. Lower the cluster radius.", labels[:0]
        chunks = chunks_by_conversation(corpus, labels, by_act=True)
        radius = radius_by_act(feature, chunks, generator(seed, "radius", feature))
        yield compare(feature, labels, why_unlabelled=why) | {"radius": radius}
        yield {"measures": unclassed}


def contour_similarity(x: np.ndarray, y: np.ndarray) -> float:
    """Of two chunks' contours, as rows of :func:`embed`. With x the shorter, of length n, it is

        max over offsets o of  (1 / n) sum_i 1 / (1 + |x[i] - y[i + o]|).

    Distances are in semitones, so two contours 1 semitone apart score 0.5. No contour can weigh
    more than another, however wrong its F0.
    """
    x, y = sorted((x, y), key=len)
    rows = np.arange(len(y) - len(x) + 1)[:, np.newaxis] + np.arange(len(x))
    distances = np.sqrt(np.square(y[rows] - x).sum(axis=2))
    return float((1 / (1 + distances)).sum(axis=1).max()) / len(x)


def _neighbouring_classes(
    contours: pd.DataFrame, classes: Classes, settings: IntonationSettings, run: Mapper
) -> list[tuple[str, ClassSet]]:
    """Each level's contours in one class fewer and in one more, each with that setting's name."""
    wanted = [
        (
            setting,
            (each.level, level_features(contours, each.level), count, settings.only(("radius",))),
        )
        for each in classes.sets
        for setting, step in _NEIGHBOURS.items()
        if (count := len(each.names) + step) > 1
    ]
    found = run("Trying other numbers of classes", cluster_into, [task for _, task in wanted])
    return [
        (setting, ClassSet.model_validate_json(tables["classes"]["json"][0]))
        for (setting, _), tables in zip(wanted, found, strict=True)
        if tables
    ]


def cluster_into(
    level: Level, features: np.ndarray, count: int, settings: IntonationSettings
) -> Tables:
    """So many classes as JSON; nothing if there are too few contours."""
    found = find_classes(level, features, np.zeros(len(features)), settings, count=count)
    return {"classes": pd.DataFrame({"json": [found.classes.model_dump_json()]})} if found else {}


def _compare_at(
    setting: str, classes: ClassSet, contours: pd.DataFrame, compare: Compare
) -> Tables:
    """The table ``variants``. Reviewers' fixes and exclusions hold there; their classes can't."""
    own = contours[contours["level"] == classes.level]
    nearest = classes.distances(level_features(own, classes.level)).argmin(axis=1)
    measures = compare(f"{classes.level}_contour", own[["utterance"]].assign(label=nearest))[
        "measures"
    ]
    return {"variants": measures.drop(columns="note").assign(setting=setting)}


def _compare_labels(learner: Learner, compare: Compare) -> Tables:
    """An inventory's ``measures`` and ``pairs``, its ``labels``, and its row of ``inventories``."""
    feature = feature_name(learner.inventory.name)
    columns = ["conversation", "speaker", "utterance", "start", "end", "text", "label", "source"]
    labels, why = learner.labelled[columns], "No two speakers have contours."
    if labels["label"].hasnans:
        labels, why = labels[:0], "The inventory needs examples of at least two labels."
    return compare(feature, labels.drop(columns="end"), why_unlabelled=why) | {
        "labels": labels.assign(feature=feature, within=labels["utterance"]),
        "inventories": pd.DataFrame([learner.summary()]),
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


def _tracking_input(part: Corpus) -> Corpus:
    """All that tracking reads, so that new text, tiers or metadata leave the stored F0 valid."""
    return replace(
        _stylization_input(part),
        utterances=part.utterances[["speaker", "start", "end"]],
        words=part.words[["speaker", "utterance", "start", "end"]],
        labels=pd.DataFrame(),
        recordings=part.recordings,
    )


def _stylization_input(part: Corpus) -> Corpus:
    """All that the stylization reads."""
    nothing, texts = pd.DataFrame(), part.utterances[["text", "spoken"]]
    return Corpus(nothing, nothing, texts, part.words, part.labels, nothing)


def _joined(corpus: Corpus, outputs: list[Tables], name: str) -> pd.DataFrame:
    """Each conversation's table, end to end, with utterances numbered as in the corpus."""
    table = pd.concat([output[name] for output in outputs], ignore_index=True)
    sizes = [len(output[name]) for output in outputs]
    firsts = np.repeat(corpus.first_utterances().to_numpy(), sizes)
    return table.assign(utterance=table["utterance"] + firsts.astype(table["utterance"].dtype))


def _with_speakers(segments: pd.DataFrame, corpus: Corpus) -> pd.DataFrame:
    who = corpus.utterances[["conversation", "speaker"]].take(segments["utterance"])
    return pd.concat([who.reset_index(drop=True), segments], axis=1)


def _check_tiers(corpus: Corpus, settings: IntonationSettings) -> None:
    tiers = sorted(corpus.labels["tier"].unique())
    for name in (settings.phrase_tier, settings.accent_tier):
        if name and settings.use_tiers and name not in tiers:
            raise InputError(
                f"The corpus has no tier {name!r}",
                f"Leave the setting empty, or choose from: {', '.join(tiers) or 'none'}.",
            )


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
