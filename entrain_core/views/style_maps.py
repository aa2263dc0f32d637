"""The Style page's maps of style embeddings, and searches among them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from entrain_core.corpus.words import tokenize
from entrain_core.figures.style import embedding_map
from entrain_core.review.effects import STYLE_COLUMN
from entrain_core.study.folder import Study
from entrain_core.study.style_tables import FAMILY, has_embeddings, mapped, style_table
from entrain_core.style import maps
from entrain_core.style.exploration import LAID_OUT, LEAST_POINTS, METHODS, NEIGHBOURS, separation
from entrain_core.views.base import View, cached, choose, view
from entrain_core.views.scores import levels_of

LENGTH, OWN_CATEGORIES = "Length", "Your categories"
_MOST_SPEAKERS = 80
NO_EMBEDDINGS = (
    "There are no style embeddings: they need a model with a stylebook that knows the corpus's "
    "language. Train one under Model and training."
)
_TOO_FEW = f"A map needs at least {LEAST_POINTS} different utterances."


@view(FAMILY)
def style_map(study: Study, *, colour_by: str | None = None, method: str = "tsne_2d") -> View:
    """Up to 20,000 utterances in a projection of their style embeddings.

    ``points`` has a row per utterance. Those that the model reads alike have the same ``point``.

    Args:
        colour_by: "Dialogue act", "Speaker", "Role", "Condition", "Your categories" or "Length".
        method: "tsne_2d", "tsne_3d" or "umap_2d". Each is computed on first use, and kept.

    >>> style_map(study, colour_by="Condition")
    View(figures=['style_tsne_2d'], tables=['points', 'separation'])
    """
    if not has_embeddings(study):
        return View(lacks=NO_EMBEDDINGS)
    labels, method = cached(colourings, study), choose("projection", method, METHODS)
    by = choose("colouring", colour_by, labels)
    points = cached(style_table, study, method)
    if points["x"].isna().all():
        return View(lacks=_TOO_FEW)
    texts, name, axes = (
        study.corpus.utterances["text"],
        f"style_{method}",
        [*points.filter([*"xyz"])],
    )
    points = points[axes].set_axis(cached(mapped, study).index).assign(text=texts, label=labels[by])
    points["point"] = points.groupby(axes, sort=False).ngroup()
    shared = _shared_points(points, by)
    caption = f"{len(points):,}"
    if len(points) in (maps.MAPPED, maps.SAMPLE) and len(points) < len(texts):
        caption = f"A random sample of {caption} of the {len(texts):,}"
    caption += (
        " utterances. Those that the model reads alike share a point, which is larger and has "
        "their commonest label."
    )
    if len(shared) > LAID_OUT[method]:
        caption += (
            f" {LAID_OUT[method]:,} points are laid out, and the others placed among their nearest."
        )
    sentence, table = cached(sample_separation, study, by)
    return View(
        [sentence],
        {name: embedding_map(shared, shared["label"], legend="Words" if by == LENGTH else by)},
        {"points": points, "separation": table},
        captions={name: caption},
    )


def _shared_points(points: pd.DataFrame, by: str) -> pd.DataFrame:
    """A row per ``point``, with its number of utterances ``n``, and commonest text and label."""

    def commonest(column: str) -> pd.DataFrame:
        counts = points.groupby(["point", column], observed=True, sort=False).size()
        ranked = counts.sort_values(ascending=False, kind="stable").reset_index(name=f"n_{column}")
        return ranked.drop_duplicates("point").set_index("point")

    groups = points.groupby("point")
    shared = groups[[*points.filter([*"xyz"])]].first().assign(n=groups.size())
    shared = shared.join(commonest("text")).join(commonest("label"))

    def remark(row: Any) -> str:
        parts = [f"{row.n:,} utterances"]
        if row.n_text < row.n:
            parts.append(f"{row.n_text:,} with this text")
        if by != LENGTH and pd.notna(row.label):
            parts.append(f"{int(row.n_label):,} of them {row.label}")
        return "; ".join(parts)

    return shared.assign(remark=[remark(row) if row.n > 1 else "" for row in shared.itertuples()])


def picked_utterances(
    study: Study, points: pd.DataFrame, picked: Sequence[int], by: str
) -> pd.DataFrame:
    """The utterances at the ``picked`` points of :func:`style_map`, with what colours them."""
    rows = points[points["point"].isin(picked)]
    return utterance_table(study, rows.index, **{"Words" if by == LENGTH else by: rows["label"]})


@view(FAMILY)
def style_neighbours(study: Study, *, text: str) -> View:
    """The table ``neighbours``: the ten utterances nearest in style to a ``text``.

    >>> len(style_neighbours(study, text="Yes, I have that one.").tables["neighbours"])
    10
    """
    if not has_embeddings(study):
        return View(lacks=NO_EMBEDDINGS)
    cosines = maps.neighbours(study.corpus, study.model_folder, text)
    if cosines.empty:
        return View(lacks="The model doesn't know this text's language or script.")
    table = utterance_table(study, cosines.index, Cosine=cosines.astype(float).round(2))
    return View(tables={"neighbours": table})


@view(FAMILY)
def style_categories(study: Study, *, own: bool = False) -> View:
    """Yu et al.'s Figure 3, of Entrain's examples or of utterances with your ``own`` categories.

    >>> style_categories(study)
    View(figures=['style_categories'], tables=['points', 'separation'])
    """
    if not has_embeddings(study):
        return View(lacks=NO_EMBEDDINGS)
    if own and own_categories(study).empty:
        return View(lacks="No utterance has a style category. Give some on the Review page.")
    table = cached(_own_view, study) if own else cached(style_table, study, "examples")
    if table.empty:
        return View(lacks="The examples are English, which this model doesn't know.")
    if table["x"].isna().all():
        return View(lacks=_TOO_FEW)
    sentence, separated = _separation(table, table["category"], table["text"], "category")
    points = table[["category", "text", "x", "y", "z"]]
    return View(
        [sentence],
        {"style_categories": embedding_map(points, points["category"], legend="Category")},
        {"points": points, "separation": separated},
    )


def colourings(study: Study) -> dict[str, pd.Series]:
    """What the map can be coloured by, each indexed by utterance number."""
    corpus = study.corpus
    rows = study.utterances.loc[cached(mapped, study).index]
    keys = ["conversation", "speaker"]
    people = rows[keys].merge(corpus.speakers, "left", keys).set_axis(rows.index)
    found = {
        "Dialogue act": _categorical(rows["dialogue_act"], corpus.utterances["dialogue_act"]),
        "Speaker": rows["speaker"],
        "Role": people["role"],
    }
    if (levels := levels_of(study)) is not None:
        levels = levels.astype("str")
        found["Condition"] = _categorical(rows["conversation"].map(levels), levels)
    if STYLE_COLUMN in rows:
        found[OWN_CATEGORIES] = rows[STYLE_COLUMN].astype("str")
    if found["Role"].equals(found["Speaker"]):
        del found["Role"]
    varied = {name: column for name, column in found.items() if column.nunique() > 1}
    varied[LENGTH] = pd.Series(tokenize(rows["spoken"]).lengths, rows.index)
    if "Speaker" in varied and rows["speaker"].nunique() > min(len(rows) / 10, _MOST_SPEAKERS):
        varied["Speaker"] = varied.pop("Speaker")  # Too many to be the default.
    return varied


def own_categories(study: Study) -> pd.DataFrame:
    """The ``category`` and ``text`` of the utterances that the user has given a style category."""
    rows = study.utterances.reindex(columns=[STYLE_COLUMN, "spoken"]).dropna()
    return rows[rows["spoken"] != ""].astype("str").set_axis(["category", "text"], axis=1)


def _own_view(study: Study) -> pd.DataFrame:
    return maps.labelled_view(study.model_folder, own_categories(study), study.settings.seed)


def sample_separation(study: Study, by: str) -> tuple[str, pd.DataFrame]:
    """How well the sample's embeddings separate one of the colourings: in words, and as a table."""
    if by == LENGTH:
        return "Each point is an utterance, shaded by its number of words.", pd.DataFrame()
    sample, labels = cached(style_table, study, "sample"), cached(colourings, study)[by]
    texts = study.corpus.utterances["spoken"].take(sample["utterance"])
    noun = "category" if by == OWN_CATEGORIES else by.lower()
    labels = labels.loc[sample["utterance"]].reset_index(drop=True)
    sentence, table = _separation(sample, labels, texts, noun)
    if study.table("coverage", FAMILY)["seen"].any():
        sentence += " The model was trained on some of this talk, which flatters it."
    return sentence, table


def utterance_table(study: Study, numbers: pd.Index | list[int], **more: object) -> pd.DataFrame:
    """Utterances as the page lists them, with any further columns after the text."""
    rows = study.utterances.loc[numbers]
    shown = {"Text": rows["text"], **more, "Score": rows["style_score"].round(2)}
    where = {"Conversation": "conversation", "Speaker": "speaker", "Start (s)": "start"}
    table = pd.DataFrame(shown | {title: rows[name] for title, name in where.items()})
    table = table.round({"Start (s)": 2})
    return table.dropna(axis=1, how="all") if len(table) else table


def _categorical(values: pd.Series, everywhere: pd.Series) -> pd.Series:
    """With the whole corpus's categories, so that each has the colour that other pages give it."""
    return values.astype(pd.CategoricalDtype(everywhere.dropna().unique()))


def _separation(
    embedded: pd.DataFrame, labels: pd.Series, texts: pd.Series, noun: str
) -> tuple[str, pd.DataFrame]:
    """How well style embeddings separate the labels, beside word embeddings and length alone."""
    spaces = {
        "Style embeddings": maps.vectors(embedded, "style"),
        "Word embeddings": maps.vectors(embedded, "words"),
        "Length alone": np.log1p(tokenize(texts).lengths)[:, None],
    }
    if (table := separation(spaces, labels, texts)).empty:
        return f"Too few different utterances have a {noun} to say how well they separate.", table
    style, words, length = table["agreement"]
    return (
        f"Of an utterance's {NEIGHBOURS} nearest neighbours in style, {style:.0f}% share its "
        f"{noun}. Chance gives {table['chance'].iloc[0]:.0f}%, length alone {length:.0f}%, and the "
        f"plain word embeddings {words:.0f}% (n = {table['n'].iloc[0]:,} utterances; higher "
        "separates better)."
    ), table
