"""The sequence measures of a corpus, on contour classes, label tiers or dialogue acts."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from entrain_core.corpus.labels import labels_in_utterances
from entrain_core.corpus.model import SEQUENCE_KINDS, Corpus
from entrain_core.corpus.turns import find_turns
from entrain_core.measures.arrays import group_sums, ratio
from entrain_core.measures.options import SequenceSettings
from entrain_core.measures.result import SpeakerIndex, result_rows
from entrain_core.measures.sequences.acts import act_pairs
from entrain_core.measures.sequences.pairing import Chunk, SurrogatePool, chance_pairs, pair_chunks
from entrain_core.measures.sequences.recurrence import recurrence_tables
from entrain_core.measures.sequences.similarity import SIMILARITIES, Labels, compare
from entrain_core.measures.sequences.trigrams import trigram_tables
from entrain_core.tables import Mapper, Tables, stacked

_NO_BASELINE = "No speaker has another, non-adjacent chunk of the same act and length nearby."

ACTS_ANSWER = (
    "Acts answer one another rather than repeat, so this is not compared with chance. The "
    "Sequences page shows which act answers which."
)
ACTS = "dialogue_act"


def sequence_tables(
    corpus: Corpus,
    feature: str,
    labels: pd.DataFrame,
    settings: SequenceSettings,
    conditions: pd.Series | None = None,
    *,
    by_act: bool = True,
    why_unlabelled: str = "No two speakers have labels of this kind within their utterances.",
    custom: tuple[str, Callable[[Labels, Labels], float]] | None = None,
) -> Tables:
    """The tables ``pairs``, ``measures`` and ``recurrence_lags`` for one feature.

    Args:
        labels: ``utterance`` and ``label``, in order. An utterance's labels are its chunk's
            sequence. An optional ``end`` tells how far a chunk runs past that utterance.
        conditions: Each conversation's level, indexed by conversation.
        by_act: False where the labels are themselves dialogue acts. Their similarities get no
            baseline.
        custom: A measure's name and function, in place of all the other measures and tables.
    """
    similarity: Callable[[Labels, Labels], tuple[float, ...]] = partial(compare, settings=settings)
    measured: tuple[str, ...] = SIMILARITIES
    if custom:
        measured, similarity = custom[:1], lambda x, y: (custom[1](x, y),)
    chunks = chunks_by_conversation(corpus, labels, by_act and settings.match_acts)
    index = SpeakerIndex(corpus, conditions=conditions)
    pool = SurrogatePool(index, chunks) if by_act else None
    pairs = _pair_table(chunks, feature, settings, pool, measured, similarity)
    names = corpus.conversations["conversation"]
    has_partners = {name for name, own in chunks.items() if len({c.speaker for c in own}) > 1}
    why_unpaired = np.where(
        names.isin(has_partners),
        "No chunk follows another speaker's within reach and with the same dialogue act.",
        why_unlabelled,
    )
    unpaired = pd.Series(why_unpaired, index=names.array)[~names.isin(pairs["conversation"]).array]
    measures = [
        result_rows(
            name,
            feature,
            names,
            pd.concat([_summary(pairs, name), unpaired.to_frame("note")]),
            why_missing=f"No pair has {settings.shortest_run} or more labels on both sides.",
            why_no_baseline=_NO_BASELINE if by_act else ACTS_ANSWER,
        )
        for name in measured
    ]
    if custom:
        return {"measures": measures[0]}
    member = index.member[labels["utterance"]]
    recurrence = recurrence_tables(index, feature, member, labels["label"].factorize()[0])
    if labels.empty:
        recurrence["measures"]["note"] = why_unlabelled
    return stacked([{"pairs": pairs}, *({"measures": rows} for rows in measures), recurrence])


def chunks_by_conversation(
    corpus: Corpus, labels: pd.DataFrame, by_act: bool
) -> dict[str, list[Chunk]]:
    """The utterances that have a speaker and labels, with the labels numbered."""
    utterances = corpus.utterances
    acts = utterances["dialogue_act"].astype(object).where(utterances["dialogue_act"].notna(), None)
    has_acts = acts.notna().groupby(utterances["conversation"]).transform("any") & by_act
    ends = utterances["end"]
    if "end" in labels:
        ends = labels.groupby("utterance")["end"].max().reindex(utterances.index).fillna(ends)
    table = utterances[["conversation", "speaker", "start"]].assign(
        turn=find_turns(utterances).of_row, end=ends, act=acts.where(has_acts, "")
    )
    sequences: dict[int, list[int]] = {}
    codes = labels["label"].factorize(sort=True)[0].tolist()
    for utterance, code in zip(labels["utterance"].tolist(), codes, strict=True):
        sequences.setdefault(utterance, []).append(code)
    table = table.loc[sorted(sequences)].dropna(subset="speaker")

    chunks: dict[str, list[Chunk]] = {}
    names = "conversation", "speaker", "turn", "start", "end", "act"
    columns = (table[name].tolist() for name in names)
    for utterance, conversation, *fields in zip(table.index.tolist(), *columns, strict=True):
        chunk = Chunk._make([utterance, *fields, tuple(sequences[utterance])])
        chunks.setdefault(conversation, []).append(chunk)
    return chunks


def _pair_table(
    chunks: dict[str, list[Chunk]],
    feature: str,
    settings: SequenceSettings,
    pool: SurrogatePool | None,
    measured: tuple[str, ...],
    similarity: Callable[[Labels, Labels], tuple[float, ...]],
) -> pd.DataFrame:
    """A row per pair: the two utterances, their lengths, the similarities and their chance.

    Where most of a conversation's pairs have no surrogate within it, those get ``borrowed`` ones.
    Without a ``pool``, no pair gets any.
    """
    similarity = lru_cache(2**18)(similarity)
    names: list[str] = []
    numbers, borrowed, values, weights, chance = [], [], [], [], []
    for conversation, own in chunks.items():
        pairs = pair_chunks(own, settings)
        surrogates = list(chance_pairs(own, pairs)) if pool else [None] * len(pairs)
        is_short = 2 * surrogates.count(None) > len(pairs)
        for (earlier, later), nearby in zip(pairs, surrogates, strict=True):
            x, y = own[earlier], own[later]
            if pool and is_short and not nearby:
                others = [(1.0, *pair) for pair in pool.chance_pairs(conversation, x, y)]
            else:
                others = [(1 / d, own[a].labels, own[b].labels) for d, a, b in nearby or ()]
            for share, a, b in others:
                weights.append((len(names), share))
                chance.append(similarity(a, b))
            names.append(conversation)
            numbers.append((x.utterance, y.utterance, len(x.labels), len(y.labels), len(others)))
            borrowed.append(bool(others) and not nearby)
            values.append(similarity(x.labels, y.labels))
    row, weight = np.reshape(weights, (-1, 2)).T
    weighted = np.column_stack([weight, weight[:, None] * np.reshape(chance, (-1, len(measured)))])
    sums = group_sums(row.astype(int), weighted, len(names))
    count_columns = ["earlier", "later", "earlier_length", "later_length", "stand_ins"]
    return pd.concat(
        [
            pd.DataFrame({"conversation": names, "feature": feature}, dtype="str"),
            pd.DataFrame(numbers, columns=count_columns, dtype="int64"),
            pd.DataFrame({"borrowed": borrowed}, dtype="bool"),
            pd.DataFrame(values, columns=measured, dtype="float64"),
            pd.DataFrame(ratio(sums[:, 1:], sums[:, :1]), columns=measured).add_suffix("_chance"),
        ],
        axis=1,
    )


def _summary(pairs: pd.DataFrame, name: str) -> pd.DataFrame:
    """Means over each conversation's pairs.

    The baseline is the value less the mean excess of the pairs that have a surrogate.
    """
    defined = pairs[pairs[name].notna()]
    value, chance = defined[name], defined[f"{name}_chance"]
    grouped = pd.DataFrame(
        {"value": value, "excess": value - chance, "no_surrogate": chance.isna()}
    ).groupby(defined["conversation"], sort=False)
    summary, no_surrogate = grouped[["value", "excess"]].mean(), grouped["no_surrogate"].sum()
    summary["n"] = grouped.size()
    summary["baseline"] = summary["value"] - summary["excess"]
    borrowed = defined.groupby("conversation", sort=False)["borrowed"].sum()
    summary["note"] = list(map(_note, summary["n"], no_surrogate, borrowed))
    return summary


def _note(pairs: int, no_surrogate: int, borrowed: int) -> str:
    parts = []
    if borrowed:
        parts.append(f"Chance for {borrowed} of {pairs} pairs is from other teams' chunks.")
    if 0 < no_surrogate < pairs:
        parts.append(f"{no_surrogate} of {pairs} pairs have no surrogate, and no part in chance.")
    return " ".join(parts)


def labels_family(
    corpus: Corpus,
    run: Mapper,
    *,
    seed: int,
    conditions: pd.Series | None,
    sequences: SequenceSettings,
) -> Tables:
    """The sequence and trigram measures on dialogue acts and on the user's label tiers."""
    return stacked(label_tables(corpus, sequences, conditions, seed))


def label_tables(
    corpus: Corpus, settings: SequenceSettings, conditions: pd.Series | None = None, seed: int = 0
) -> list[Tables]:
    """For each tier, ``measures`` with ``pairs`` or ``directed``, and its ``labels`` in order."""
    tables, index = [], SpeakerIndex(corpus, seed, conditions)
    for feature, labels, are_acts in label_sequences(corpus):
        tables += [
            sequence_tables(corpus, feature, labels, settings, conditions, by_act=not are_acts),
            trigram_tables(index, feature, labels),
            {"labels": labels.assign(feature=feature)},
        ]
        if are_acts:
            tables.append({"act_pairs": act_pairs(index, feature, labels)})
    return tables


def label_sequences(corpus: Corpus) -> Iterator[tuple[str, pd.DataFrame, bool]]:
    """Each tier's name, its labels with their chunk's ``utterance``, and whether they are acts.

    A chunk of tones is an utterance. An utterance has only one act, so a chunk of acts is a turn,
    and goes by the number of its first utterance. ``within`` is the label's own utterance.
    """
    utterances = corpus.utterances
    acts = utterances.dropna(subset=["speaker", ACTS])[["start", "end", ACTS]]
    acts = acts.rename(columns={ACTS: "label"}).rename_axis("utterance").reset_index()
    if len(acts):
        yield ACTS, _by_turn(acts, utterances), True
    tiers = corpus.labels[corpus.labels["kind"].isin(SEQUENCE_KINDS)]
    for name, tier in tiers.groupby("tier"):
        labels = labels_in_utterances(tier, utterances)
        if len(acts) and labels[["utterance", "label"]].equals(acts[["utterance", "label"]]):
            continue  # The acts were read from this tier.
        feature = f"{name} (tier)" if name in (ACTS, "global_contour", "local_contour") else name
        are_acts = bool((tier["kind"] == "acts").all())
        if are_acts:
            yield feature, _by_turn(labels, utterances), True
        else:
            yield feature, labels.drop(columns="end").assign(within=labels["utterance"]), False


def _by_turn(labels: pd.DataFrame, utterances: pd.DataFrame) -> pd.DataFrame:
    turns = find_turns(utterances)
    own = labels["utterance"]
    return labels.assign(utterance=turns.first[turns.of_row[own]], within=own)
