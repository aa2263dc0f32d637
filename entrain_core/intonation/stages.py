"""From a corpus to classified contours: tracking, stylizing and clustering, each through ``run``.

Each stage's output is stored under its inputs, so a changed setting reruns only what reads it.
"""

from collections.abc import Iterator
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
from entrain_core.intonation.preprocessing import F0_BLOCK, block_name, to_table
from entrain_core.intonation.settings import CLUSTERING, STYLIZING, IntonationSettings
from entrain_core.intonation.stylization import stylize_conversation
from entrain_core.intonation.tracking import track_speech, tracking_task
from entrain_core.tables import Mapper, Tables, stacked

_NEIGHBOURS = {"one class fewer": -1, "one class more": 1}


def annotate(
    corpus: Corpus,
    run: Mapper,
    language: str | None,
    settings: IntonationSettings,
    stored: Tables | None = None,
) -> tuple[Tables, Classes]:
    """The automatic ``contours``, ``skipped``, ``ranges``, ``notes``, ``stability`` and F0.

    F0 is in a table for each :func:`block_name`. With ``stored``, it is taken from those tables
    and no recording is opened.
    """
    _check_tiers(corpus, settings)
    saved = Classes.read(settings.saved_classes) if settings.saved_classes else None
    parts = [part for _, part in corpus.by_conversation()]
    if stored:
        tracked = list(_stored_tracks(corpus, stored))
    else:
        tasks = [tracking_task(part, settings) for part in parts]
        tracked = list(run("Tracking F0", track_speech, tasks))
    ranges = stacked({"ranges": each["ranges"]} for each in tracked)
    stylized = _stylize(parts, tracked, run, language, settings)
    segments = _with_speakers(_joined(corpus, stylized, "segments"), corpus)
    contours = segments[segments["note"] == ""].drop(columns="note").reset_index(drop=True)

    classes, stability = (
        (saved, _no_stability()) if saved else cluster(contours, corpus.speakers, settings, run)
    )
    tables = {
        "contours": assign(contours, classes),
        "skipped": segments[segments["note"] != ""].reset_index(drop=True),
        "notes": _joined(corpus, stylized, "notes"),
        "stability": stability,
    }
    return tables | ranges | _move_to_blocks(corpus, tracked), classes


def _stylize(
    parts: list[Corpus],
    tracked: list[Tables],
    run: Mapper,
    language: str | None,
    settings: IntonationSettings,
) -> list[Tables]:
    """Each task holds only what the stylization reads."""
    tasks, nothing = [], pd.DataFrame()
    for part, tables in zip(parts, tracked, strict=True):
        texts = part.utterances[["text", "spoken"]]
        read = Corpus(nothing, nothing, texts, part.words, part.labels, nothing)
        tasks.append((read, tables["f0"], language, settings.only(STYLIZING)))
    return list(run("Stylizing", stylize_conversation, tasks))


def _move_to_blocks(corpus: Corpus, tracked: list[Tables]) -> Tables:
    """Take each conversation's frames out of its tables, so that no frame is held twice."""
    blocks: Tables = {}
    for first, tables in zip(corpus.first_utterances().tolist(), tracked, strict=True):
        f0 = tables.pop("f0")
        f0 = f0.assign(utterance=f0["utterance"] + first)
        for _, rows in f0.groupby(f0["utterance"] // F0_BLOCK):
            name = block_name(rows["utterance"].iloc[0])
            blocks[name] = pd.concat([blocks.get(name), rows], ignore_index=True)
    return blocks


def cluster(
    contours: pd.DataFrame, people: pd.DataFrame, settings: IntonationSettings, run: Mapper
) -> tuple[Classes, pd.DataFrame]:
    """Both levels' classes, and their stability across the ``people``, a corpus's speakers."""
    options = settings.only(CLUSTERING)
    tasks = [
        (level, level_features(contours, level), level_speakers(contours, people, level), options)
        for level in LEVELS
    ]
    found = list(filter(None, run("Finding contour classes", cluster_contours, tasks)))
    stability = stacked(found)["stability"] if found else _no_stability()
    return Classes(sets=list(map(_class_set, found))), stability


def cluster_contours(
    level: Level, features: np.ndarray, speakers: np.ndarray, settings: IntonationSettings
) -> Tables:
    """One level's classes and their stability; nothing if there are too few contours."""
    if (found := find_classes(level, features, speakers, settings)) is None:
        return {}
    return _class_table(found.classes) | {"stability": stability_table(found, features)}


def neighbouring_classes(
    contours: pd.DataFrame, classes: Classes, settings: IntonationSettings, run: Mapper
) -> list[tuple[str, ClassSet]]:
    """Each level's contours in one class fewer and in one more, each with that setting's name."""
    names, tasks = [], []
    for each in classes.sets:
        features = level_features(contours, each.level)
        for name, step in _NEIGHBOURS.items():
            if (count := len(each.names) + step) > 1:
                names.append(name)
                tasks.append((each.level, features, count, settings.only(("radius",))))
    found = zip(names, run("Trying other numbers of classes", cluster_into, tasks), strict=True)
    return [(name, _class_set(tables)) for name, tables in found if tables]


def cluster_into(
    level: Level, features: np.ndarray, count: int, settings: IntonationSettings
) -> Tables:
    """So many classes, with no bootstrap; nothing if there are too few contours."""
    found = find_classes(level, features, np.zeros(len(features)), settings, count=count)
    return _class_table(found.classes) if found else {}


def _class_table(classes: ClassSet) -> Tables:
    return {"classes": pd.DataFrame({"json": [classes.model_dump_json()]})}


def _class_set(tables: Tables) -> ClassSet:
    return ClassSet.model_validate_json(tables["classes"]["json"].item())


def _stored_tracks(corpus: Corpus, stored: Tables) -> Iterator[Tables]:
    """What tracking gave for each conversation: the reverse of :func:`_move_to_blocks`."""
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
