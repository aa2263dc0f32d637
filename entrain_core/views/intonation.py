"""The Intonation page: one utterance's F0, stylization and sound, and the contour classes.

All that is remembered here is keyed by a folder of results, whose content never changes.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus, conversation_part
from entrain_core.errors import InputError
from entrain_core.figures import contours
from entrain_core.figures.sequences import radius_boxes
from entrain_core.intonation.chunks import Chunk, utterance_chunks
from entrain_core.intonation.classes import LEVELS, Classes, assign
from entrain_core.intonation.diagnostics import class_summaries, stability_sentence
from entrain_core.intonation.lexicon import Lexicon
from entrain_core.intonation.preprocessing import from_table
from entrain_core.intonation.segmentation import segment
from entrain_core.intonation.settings import CLUSTERING, TRACKING, IntonationSettings
from entrain_core.intonation.stylization import Stylization, segment_table, stylize
from entrain_core.intonation.tracking import track_conversation
from entrain_core.measures.registry import feature_title
from entrain_core.review.annotation import merge_segment_tables
from entrain_core.review.corrections import phrases_from_table
from entrain_core.speech.audio import Recording
from entrain_core.speech.pitch import WIDE_RANGE, PitchRange, resynthesize
from entrain_core.study.folder import Study
from entrain_core.study.reviewing import Reclustered, reclustered, stored_classes, stored_f0
from entrain_core.views.base import View, cached, choose, rows_of, view
from entrain_core.views.sentences import p_value
from entrain_core.wording import counted

FAMILY = "intonation"
MARGIN_SECONDS = 0.1
SOUND_PLOTS = {"waveform": contours.waveform, "spectrogram": contours.spectrogram}
_WINDOW_SECONDS = 15
_SEGMENT_NOUNS = {"global": "phrase", "local": "accent group"}


@dataclass(frozen=True)
class Inspection:
    """One utterance at every stage. ``segments`` has a row per contour of the stylization."""

    chunk: Chunk
    stylization: Stylization
    segments: pd.DataFrame
    pitch_range: PitchRange | None


def inspect(
    study: Study, utterance: int, settings: IntonationSettings | None = None
) -> Inspection | None:
    """Stylize one utterance, by the study's settings or by others. None if it has no F0.

    Its contours get the study's classes, found anew only if the clustering settings differ.
    """
    stored = study.settings.intonation
    settings = settings or stored
    name, speaker = study.corpus.utterances.loc[utterance, ["conversation", "speaker"]]
    conversation = conversation_part(study.corpus, name)
    if settings.only(TRACKING) == stored.only(TRACKING):
        raw, ranges = stored_f0(study, utterance), study.table("ranges", FAMILY)
    else:
        tracked = track_conversation(conversation, settings, utterance)
        raw, ranges = from_table(tracked["f0"]).get(utterance), tracked["ranges"]
    chunk = next(iter(utterance_chunks(conversation, settings, utterance)), None)
    if raw is None or chunk is None:
        return None
    if settings == stored and study.decided and study.decided.of(utterance):
        # The stored rows hold the reviewers' boundaries and classes.
        tables = (study.table(title, FAMILY) for title in ("contours", "skipped"))
        segments = merge_segment_tables(
            *(table[table["utterance"] == utterance] for table in tables)
        )
        stylization = stylize(raw, phrases_from_table(segments), settings)
    else:
        lexicon = Lexicon.of(conversation.words["word"], study.settings.language, settings)
        stylization = stylize(raw, segment(chunk, raw, lexicon, settings), settings)
        segments = assign(segment_table({utterance: stylization}), classes_of(study, settings))
    own = ranges[(ranges["conversation"] == name) & (ranges["speaker"] == speaker)]
    limits = PitchRange(own["floor"].iloc[0], own["ceiling"].iloc[0]) if len(own) else None
    return Inspection(chunk, stylization, segments, limits)


def classes_of(study: Study, settings: IntonationSettings | None = None) -> Classes:
    """The study's classes, or those that it would have with other clustering settings."""
    trial = _trial(study, settings)
    return trial.reviewer.classes if trial else stored_classes(study)


def _trial(study: Study, settings: IntonationSettings | None) -> Reclustered | None:
    """None if these settings give the study's own classes."""
    stored = study.settings.intonation
    chosen = (settings or stored).only(CLUSTERING)
    if stored.saved_classes or chosen == stored.only(CLUSTERING):
        return None
    return cached(reclustered, study, chosen)


def sound_of(
    corpus: Corpus, conversation: str, speaker: str, start: float, end: float
) -> tuple[np.ndarray, int] | None:
    """A speaker's samples and their rate; None if they have no recording."""
    recordings = conversation_part(corpus, conversation).recordings
    own = recordings[(recordings["speaker"] == speaker) & recordings["path"].notna()]
    if own.empty:
        return None
    with Recording.of(next(own.itertuples())) as recording:
        return recording.read(start, end), recording.rate


def own_sound(
    study: Study, found: Inspection, start: float, end: float
) -> tuple[np.ndarray, int] | None:
    """The same for the speaker of an inspected utterance."""
    utterance = study.corpus.utterances.loc[found.chunk.utterance]
    return sound_of(study.corpus, utterance["conversation"], utterance["speaker"], start, end)


def stylized_sound(study: Study, found: Inspection, start: float, end: float) -> np.ndarray | None:
    """Those samples with the stylization as their F0; None if either is lacking."""
    stylization, sound = found.stylization, own_sound(study, found, start, end)
    hertz = stylization.clean.in_hertz(stylization.superposition())
    if sound is None or not np.isfinite(hertz).any():
        return None
    times = stylization.raw.times - start
    return resynthesize(*sound, times, hertz, found.pitch_range or WIDE_RANGE)


@view(FAMILY)
def stylization(
    study: Study,
    *,
    utterance: int,
    settings: Mapping[str, Any] | None = None,
    sound: str | None = "waveform",
    window: tuple[float, float] | None = None,
) -> View:
    """One utterance's F0 with its fits, and a row for each of its segments.

    Args:
        utterance: Its index in ``study.utterances``.
        settings: Intonation settings to try in place of the study's, which stay as they are.
        sound: "waveform", "spectrogram" or None. It is left out if the recording is missing.
        window: The start and end to draw, in seconds. By default, the whole utterance.

    >>> stylization(study, utterance=3, settings={"register_window": 0.3})
    View(figures=['stylization'], tables=['segments'])
    """
    utterance = choose("utterance", utterance, range(len(study.corpus.utterances)))
    found = cached(inspect, study, utterance, trial_settings(study, settings))
    if found is None:
        note = study.table("utterances", FAMILY)["contour_note"].iloc[utterance]
        return View(lacks=f"This utterance has no F0. {note}")
    start, end = window or (found.chunk.start - MARGIN_SECONDS, found.chunk.end + MARGIN_SECONDS)
    plot = SOUND_PLOTS[choose("plot of the sound", sound, SOUND_PLOTS)]
    try:
        samples = own_sound(study, found, start, end) if sound else None
    except InputError:  # The study came without its recordings.
        samples = None
    words = [word for word in found.chunk.words if word.end > start and word.start < end]
    segments, trace = found.segments, plot(*samples, start) if samples else None
    drawn = contours.stylization_figure(found.stylization, segments, words, trace, (start, end))
    source = "F0 is from the pitch track that came with the corpus."
    if limits := found.pitch_range:
        source = f"Praat looked for F0 between {limits.floor:.0f} and {limits.ceiling:.0f} Hz."
    caption = (
        "Dashed lines are the phrases' baselines. Thick curves are the accent contours on top of "
        f"them, with a diamond at the stressed syllable. {source}"
    )
    skipped = segments[segments["contour_class"].isna() & (segments["note"] != "")].head(8)
    return View(
        figures={"stylization": drawn},
        tables={"segments": segments},
        captions={"stylization": caption},
        notes=[f"No class for “{row.text}”: {row.note}" for row in skipped.itertuples()],
    )


@view(FAMILY)
def contour_classes(study: Study, *, settings: Mapping[str, Any] | None = None) -> View:
    """The galleries of accent ("local") and phrase ("global") classes, with typical examples.

    ``settings`` are clustering settings to try in place of the study's, which stay as they are.

    >>> contour_classes(study, settings={"local_classes": 3})
    View(figures=['local_classes', 'global_classes'], tables=['classes', 'examples', 'contours'])
    """
    chosen = trial_settings(study, settings)
    classes, members = classes_of(study, chosen), study.contours
    if not classes.sets:
        remedy = "Add speech, or apply saved classes."
        return View(lacks=f"There are too few contours to find classes. {remedy}")
    stability = study.table("stability", FAMILY)
    if trial := _trial(study, chosen):
        segments = trial.reviewer.annotation.table(trial.reviewer.decided)
        members = segments.loc[segments["note"] == "", list(members)].reset_index(drop=True)
        stability = trial.stability
    drawn, captions, rows, examples = {}, {}, [], []
    for found in reversed(classes.sets):
        name, summaries = f"{found.level}_classes", class_summaries(members, found)
        samples = stability[stability["level"] == found.level]
        if study.settings.intonation.saved_classes:
            origin = "These classes were saved from another study."
        else:
            stable = stability_sentence(samples) if len(samples) else ""
            applied = "Not applied yet." * bool(trial)
            origin = f"Silhouette {found.silhouette:.2f}. {stable} {applied}".strip()
        drawn[name] = contours.gallery_figure(found.level, summaries)
        captions[name] = f"Bands hold the middle 50% and 80% of the members. {origin}"
        for each in summaries:
            jaccard = rows_of(samples, contour_class=each.number)["jaccard"].mean()
            rows.append((found.level, each.number, each.name, each.count, jaccard))
            examples.append(each.examples)
    columns = ["level", "contour_class", "class_name", "n", "bootstrap_jaccard"]
    tables = {"classes": pd.DataFrame(rows, columns=columns), "examples": pd.concat(examples)}
    sentence = describe_classes(study, classes)
    return View([sentence], drawn, tables | {"contours": members}, captions=captions)


@view(FAMILY)
def information_radius(study: Study) -> View:
    """How much chunks' classes differ within and across dialogue acts (Reichel & Cole's Figure 3).

    >>> information_radius(study)
    View(figures=['information_radius'], tables=['radius', 'means'])
    """
    if (radius := study.table("radius", FAMILY)).empty:
        return View(
            lacks="This view shows whether contour classes depend on the dialogue act. It needs "
            "classes, and at least two different acts: add a column or a tier of dialogue acts."
        )
    within, across = (rows_of(radius, acts=acts).reset_index() for acts in ("within", "across"))
    means = {
        "Classes": within["feature"].map(feature_title),
        "Distribution": within["gram"],
        "Mean within acts (bits)": within["mean"].round(3),
        "Mean across acts (bits)": across["mean"].round(3),
        "Pairs within": within["n"],
        "Pairs across": across["n"],
        "p": within["p"].map(p_value),
    }
    sentence = (
        "The information radius says how much two chunks' classes differ. Where it is lower within "
        "an act than across acts, the act shapes the melody, which is why only chunks of the same "
        "act are compared for entrainment."
    )
    note = (
        "p is one-sided and unadjusted, from shuffling the acts 199 times among one speaker's "
        "chunks of equal length. It describes this corpus's chunks, and is no test over teams."
    )
    tables = {"radius": radius, "means": pd.DataFrame(means)}
    return View([sentence], {"information_radius": radius_boxes(radius)}, tables, notes=[note])


def trial_settings(study: Study, changes: Mapping[str, Any] | None) -> IntonationSettings:
    settings = study.settings
    return (settings.changed(intonation=dict(changes)) if changes else settings).intonation


def describe_classes(study: Study, classes: Classes) -> str:
    levels, parts = study.contours["level"], []
    for level in LEVELS:
        count = counted((levels == level).sum(), _SEGMENT_NOUNS[level])
        if found := classes.of(level):
            parts.append(
                f"The {count} fall into {len(found.names)} classes: {', '.join(found.names)}."
            )
        else:
            parts.append(f"With {count}, there are too few to find classes.")
    if skipped := len(study.table("skipped", FAMILY)):
        parts.append(f"Left without a contour: {counted(skipped, 'segment')}.")
    return " ".join(parts)


def default_utterance(study: Study, numbers: list[int]) -> int:
    """Of these utterances, the first with three accent contours, or else with the most."""
    sequences = study.table("utterances", FAMILY)["local_contours"].iloc[numbers]
    return int(sequences.replace("", None).str.count(" ").fillna(-1).clip(upper=2).idxmax())


def windows_of(found: Inspection) -> list[tuple[float, float]]:
    """The whole utterance, or parts of it if it is too long to read."""
    start, end = found.chunk.start - MARGIN_SECONDS, found.chunk.end + MARGIN_SECONDS
    edges = np.linspace(start, end, math.ceil((end - start) / _WINDOW_SECONDS) + 1)
    return list(pairwise(edges.tolist()))
