"""From a corpus to classified contours: tracking, stylizing and clustering, each through ``run``.

Each stage's output is stored under its inputs, so a changed setting reruns only what reads it.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.errors import InputError
from entrain_core.intonation.classes import (
    LEVELS,
    Classes,
    ClassSet,
    Level,
    assign,
    find_classes,
    level_features,
    level_speakers,
)
from entrain_core.intonation.diagnostics import STABILITY_COLUMNS, stability_table
from entrain_core.intonation.preprocessing import to_table
from entrain_core.intonation.settings import CLUSTERING, STYLIZING, TRACKING, IntonationSettings
from entrain_core.intonation.stylization import stylize_conversation
from entrain_core.intonation.tracking import track_conversation
from entrain_core.tables import Mapper, Tables, stacked

_NEIGHBOURS = {"one class fewer": -1, "one class more": 1}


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


def neighbouring_classes(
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
