"""Each family's measures of a corpus, without a study folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.corpus.words import tokenize
from entrain_core.measures.acoustic.analysis import acoustic_tables
from entrain_core.measures.acoustic.data import FEATURES, AcousticData
from entrain_core.measures.convergence.analysis import team_convergence
from entrain_core.measures.lexical.analysis import lexical_tables
from entrain_core.measures.lexical.data import LexicalData
from entrain_core.measures.lexical.expressions import shared_expressions
from entrain_core.measures.lexical.turn_level import semantic_alignment
from entrain_core.measures.options import ConvergenceOptions, LexicalOptions, SequenceSettings
from entrain_core.measures.sequences.analysis import label_tables, sequence_tables
from entrain_core.measures.style import style_family
from entrain_core.stats.variables import Scores, pivot_scores
from entrain_core.study.folder import Study
from entrain_core.style.config import StyleOptions
from entrain_core.style.record import BUNDLED
from entrain_core.tables import Tables, one_by_one, stacked

# The column that chance levels are matched on. It keeps the runs in one corpus apart.
POOL = "pool"
CONTOURS = "contour_classes"
CONVERGENCE = ConvergenceOptions(shuffles=50)
_VECTORS: dict[str, np.ndarray] = {}


def pools(corpus: Corpus) -> pd.Series | None:
    return corpus.conversations.set_index("conversation").get(POOL)


def lexical(corpus: Corpus) -> pd.DataFrame:
    data = LexicalData(corpus, 0, pools(corpus), LexicalOptions(shared_expressions="never"), "en")
    return lexical_tables(data, CONVERGENCE)["measures"]


def expressions(corpus: Corpus) -> pd.DataFrame:
    """Shared expressions, apart from the other lexical measures because they are slow."""
    data = LexicalData(corpus, 0, pools(corpus), LexicalOptions(shared_expressions="always"), "en")
    return shared_expressions(data)["measures"]


def semantic(corpus: Corpus) -> pd.DataFrame:
    """Semantic alignment with the default encoder, which is downloaded if it is absent."""
    data = LexicalData(
        corpus, 0, None, LexicalOptions(semantic=True), "en", _embedding_each_text_once
    )
    return semantic_alignment(data)["measures"]


def _embedding_each_text_once(
    message: str,
    stage: Callable[..., Tables],
    tasks: Sequence[tuple[Any, ...]],
    *,
    parallel: bool = True,
) -> Iterator[Tables]:
    """A mapper for the encoder. Every run draws its turns from the same real ones."""
    for texts, folder in tasks:
        if new := [text for text in texts if text not in _VECTORS]:
            _VECTORS.update(zip(new, stage(new, folder)["vectors"].to_numpy(), strict=True))
        yield {"vectors": pd.DataFrame(np.array([_VECTORS[text] for text in texts]))}


def labels(corpus: Corpus) -> pd.DataFrame:
    return stacked(label_tables(corpus, SequenceSettings(), pools(corpus)))["measures"]


def word_class_tables(corpus: Corpus) -> Tables:
    """The intonation family's measures, with four classes of word length in place of contours.

    No large corpus here has audio. Like contours, these classes depend on speaker and dialogue act.
    Utterances that carry real contour classes use those.
    """
    if CONTOURS in corpus.utterances:
        real = corpus.utterances[CONTOURS].str.split().explode().dropna()
        sequence = real.rename("label").rename_axis("utterance").reset_index()
        return sequence_tables(corpus, "local_contour", sequence, SequenceSettings())
    tokens = tokenize(corpus.utterances["spoken"])
    classes = np.array([str(min(max(len(word), 2), 5)) for word in tokens.vocabulary])
    sequence = pd.DataFrame({"utterance": tokens.text, "label": classes[tokens.word]})
    return sequence_tables(corpus, "word_class", sequence, SequenceSettings())


def acoustic(corpus: Corpus) -> pd.DataFrame:
    """Each utterance is one unit, with the acoustic features that it carries as columns."""
    utterances = corpus.utterances
    features = utterances[[name for name in FEATURES if name in utterances]]
    units = utterances[["conversation", "speaker", "start", "end"]].assign(
        utterance=utterances.index
    )
    data = AcousticData(corpus, 0, pools(corpus), units=units.join(features))
    curves = team_convergence(data, features, CONVERGENCE)
    return pd.concat([acoustic_tables(data)["measures"], curves["measures"]])


def style(corpus: Corpus) -> pd.DataFrame:
    """The bundled model's measures. Scoring makes them far slower than the others."""
    return style_family(
        corpus,
        one_by_one,
        conditions=pools(corpus),
        convergence=CONVERGENCE,
        model=BUNDLED,
        style=StyleOptions(),
        seed=0,
    )["measures"]


def with_speech_rate(corpus: Corpus) -> Corpus:
    """Words per second: the one acoustic feature that a timed transcript gives without audio."""
    utterances = corpus.utterances
    seconds = (utterances["end"] - utterances["start"]).where(lambda duration: duration > 0.05)
    return replace(
        corpus,
        utterances=utterances.assign(speech_rate=tokenize(utterances["spoken"]).lengths / seconds),
    )


def with_sound(study: Study) -> Corpus:
    """A study's corpus, its utterances carrying their measured voice and contour classes.

    Dialogue acts are dropped: in short calls, too few chunks share one to be paired.
    """
    utterances = study.utterances.assign(dialogue_act=None)
    local = study.contours.query("level == 'local'")
    classes = local["contour_class"].astype("str").groupby(local["utterance"]).agg(" ".join)
    kept = [*study.corpus.utterances, "pitch_mean", "intensity_mean"]
    return replace(study.corpus, utterances=utterances[kept].assign(**{CONTOURS: classes}))


FAMILIES: dict[str, Callable[[Corpus], pd.DataFrame]] = {
    "lexical": lexical,
    "expressions": expressions,
    "semantic": semantic,
    "labels": labels,
    "style": style,
    "acoustic": acoustic,
    "intonation": lambda corpus: word_class_tables(corpus)["measures"],
}


def measured(corpus: Corpus, families: Iterable[str]) -> Scores:
    measures = pd.concat(FAMILIES[name](corpus).assign(family=name) for name in families)
    return pivot_scores(measures.reset_index(drop=True), corpus.conversations["conversation"])
