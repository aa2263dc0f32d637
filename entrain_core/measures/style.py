"""The style family: Yu et al.'s matching scores, and how teams converge in them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.measures.arrays import golden_sequence
from entrain_core.measures.convergence.analysis import team_convergence
from entrain_core.measures.dialogue import Dialogue
from entrain_core.measures.exchanges import NO_NEARBY_TURNS, TurnScore, exchange_tables
from entrain_core.measures.options import ConvergenceOptions
from entrain_core.style import scoring
from entrain_core.style.config import StyleOptions
from entrain_core.style.contexts import context_rows, spoken_utterances
from entrain_core.style.evaluation import CANDIDATES, hit_table, recall_table
from entrain_core.style.record import ModelRecord, fingerprints
from entrain_core.style.scoring import MASKED, Pairs
from entrain_core.style.spelling import split_texts
from entrain_core.tables import Mapper, Tables, stacked

UNKNOWN_LANGUAGE = (
    "The model doesn't know this language or script. Train one on this corpus: on the Style page, "
    "or with `entrain train`."
)
SEEN = "The model was trained on this conversation, so there is no fair comparison with chance."
NO_STYLEBOOK = "Scored by a model without the stylebook."
_NO_REPLIES = "No utterance with words answers another speaker's."
_LEAST_COMPARED = 20  # Replies of a conversation, however large the corpus.


def style_family(
    corpus: Corpus,
    run: Mapper,
    *,
    seed: int,
    conditions: pd.Series | None,
    model: Path,
    style: StyleOptions,
    convergence: ConvergenceOptions,
) -> Tables:
    """Team convergence in each kind of score, ``response_match``, and the model's ``recall``.

    The score of masked text needs a model that was trained on such. A twin gets no response match.
    ``coverage`` holds each conversation's ``fold``, ``seen``, ``known`` and ``embedded``.
    """
    data = StyleData(Dialogue(corpus, seed, conditions), style)
    utterances, features = data.utterances, {model: ["style"]}
    if ModelRecord.read(model).masked:
        features[model].append(MASKED)
    if style.twin and (twin := scoring.twin_folder(model)):
        features[twin] = [scoring.NO_STYLEBOOK]

    prints, split = fingerprints(utterances), split_texts(utterances["spoken"])
    coverage = {
        folder: scoring.conversation_coverage(folder, utterances, split, prints)
        for folder in features
    }
    exchanges = data.scored_exchanges(coverage[model])
    asked = []
    for folder, names in features.items():
        turns = exchanges if folder == model else exchanges[:, :0]
        fair = coverage[folder].query("known and not seen")["fold"]
        asked.append(data.pairs(folder, coverage[folder], turns, [n == MASKED for n in names]))
        asked.append(scoring.recall_pairs(folder, utterances, fair, seed))
    counts = scoring.corpus_counts(split, model, style)
    found = scoring.score_pairs(data.texts, counts, asked, run)

    scores, parts, matches = pd.DataFrame(index=corpus.utterances.index), [], []
    has_stylebook = ModelRecord.read(model).config.stylebook
    coverage[model]["embedded"] = coverage[model]["known"] & has_stylebook
    remark = "" if has_stylebook else NO_STYLEBOOK
    for folder, by_feature in zip(features, found[::2], strict=True):
        for feature, g in zip(features[folder], by_feature, strict=True):
            scores[feature] = pd.Series(g[: len(utterances)], utterances.index)
            tables = team_convergence(data.dialogue, scores[[feature]], convergence, by_length=True)
            parts.append(_with_reasons(tables, coverage[folder], remark * (folder == model)))
            if folder == model:
                matches.append(_response_match(feature, exchanges, g[len(utterances) :]))
    tables = exchange_tables(data.dialogue, matches, per_side=1, surrogate_count=1)
    parts.append(_with_reasons(tables, coverage[model], remark))
    recalls = (_recall(*each, utterances) for each in zip(asked[1::2], found[1::2], strict=True))
    return stacked(parts) | {
        "utterances": scores.add_suffix("_score").reset_index(names="utterance"),
        "coverage": coverage[model].reset_index(names="conversation"),
        "recall": pd.concat(recalls),
    }


@dataclass(frozen=True, eq=False)
class StyleData:
    """Which pairs of a corpus's utterances and turns a model is asked to score."""

    dialogue: Dialogue
    options: StyleOptions

    @cached_property
    def utterances(self) -> pd.DataFrame:
        return spoken_utterances(self.dialogue.corpus)

    @cached_property
    def texts(self) -> np.ndarray:
        """The utterances, and then the turns."""
        return pd.concat([self.utterances["spoken"], self.dialogue.turn_texts]).to_numpy(object)

    def scored_exchanges(self, coverage: pd.DataFrame) -> np.ndarray:
        """Two rows of turn numbers: each prompt or turn that stands in for one, and its reply.

        A pair costs a pass through the network. So the chance levels take the nearest matching turn
        on each side and one surrogate of each, and only for :func:`evenly_sampled` replies.
        """
        dialogue, coverage = self.dialogue, coverage.reindex(self.dialogue.names)
        prompts, replies = dialogue.prompts, dialogue.replies
        is_known, is_unseen = coverage["known"].eq(True), coverage["seen"].eq(False)
        conversation = dialogue.turn_conversation
        fair = np.flatnonzero((is_known & is_unseen).to_numpy()[conversation[replies]])
        chosen = fair[evenly_sampled(conversation[replies[fair]], self.options.compared_replies)]

        nearby = dialogue.matcher.nearby(prompts[chosen], replies[chosen], 1)
        own = np.c_[prompts[chosen], nearby]
        others = np.c_[nearby, np.where(own >= 0, dialogue.surrogates[own, 0], -1)]
        row, column = np.nonzero((others >= 0) & is_known.to_numpy()[conversation[others]])
        pairs = np.c_[[prompts, replies], [others[row, column], replies[chosen[row]]]]
        return pairs[:, ~pd.Index(_keys(*pairs)).duplicated()]

    def pairs(
        self, folder: Path, coverage: pd.DataFrame, exchanges: np.ndarray, masked: list[bool]
    ) -> Pairs:
        """Each utterance with those before it, and then each of ``exchanges``."""
        utterances, count = self.utterances, len(self.utterances)
        partner_only = self.options.partner_only or ModelRecord.read(folder).config.partner_only
        contexts = context_rows(utterances, self.options.context_utterances, partner_only)
        prompts = np.full((exchanges.shape[1], contexts.shape[1]), -1)
        prompts[:, 0] = count + exchanges[0]
        contexts, responses = np.r_[contexts, prompts], np.r_[:count, count + exchanges[1]]

        places = np.r_[utterances.index, self.dialogue.turns.first[exchanges[1]]]
        fold_of = coverage["fold"].where(coverage["known"]).reindex(self.dialogue.names).fillna(-1)
        folds = fold_of.to_numpy(int)[self.dialogue.utterance_conversation[places]]
        has_words = self.dialogue.tokens.lengths[places] > 0
        folds[~has_words | (contexts[:, 0] < 0)] = -1
        return Pairs(folder, contexts, responses, folds, places, tuple(masked))


def evenly_sampled(conversation: np.ndarray, total: int) -> np.ndarray:
    """Which replies to keep, given each one's conversation in order, to have ``total`` in all.

    A conversation of n keeps min(n, q), with the largest q that ``total`` allows, but at least 20.
    They are the replies with the least :func:`golden_sequence`, which favours neither speaker.
    """
    sizes = np.bincount(conversation)
    totals = np.bincount(sizes)[::-1].cumsum()[::-1][1:].cumsum()  # For q = 1, 2, ...
    quota = max(np.searchsorted(totals, total, side="right"), _LEAST_COMPARED)
    number = np.arange(len(conversation)) - np.searchsorted(conversation, conversation)
    return pd.Series(golden_sequence(number)).groupby(conversation).rank().to_numpy() <= quota


def _keys(prompts: np.ndarray, replies: np.ndarray) -> np.ndarray:
    return prompts.astype(np.int64) << 32 | replies


def _response_match(feature: str, exchanges: np.ndarray, g: np.ndarray) -> TurnScore:
    """The scores of ``exchanges``. Any other turn is missing, and has no part in a chance level."""
    scored, g = pd.Index(_keys(*exchanges)), np.r_[g, np.nan]

    def look_up(prompts: np.ndarray, replies: np.ndarray) -> np.ndarray:
        return g[scored.get_indexer(_keys(prompts, replies))]

    return TurnScore("response_match", feature, look_up, _NO_REPLIES, lags=False)


def _recall(pairs: Pairs, g: np.ndarray, utterances: pd.DataFrame) -> pd.DataFrame:
    record = ModelRecord.read(pairs.folder)
    table = recall_table(hit_table(g, utterances["team"].iloc[pairs.responses[::CANDIDATES]]))
    return table.assign(stylebook=record.config.stylebook, parameters=record.parameters)


def _with_reasons(tables: Tables, coverage: pd.DataFrame, remark: str) -> Tables:
    """Take chance away where the model saw the conversation, and say why numbers are missing."""
    measures = tables["measures"].reset_index(drop=True)
    seen, unknown = coverage.index[coverage["seen"]], coverage.index[~coverage["known"]]
    is_seen = measures["conversation"].isin(seen)
    measures.loc[is_seen, "baseline"] = np.nan
    other_reasons = measures["note"][is_seen].replace(NO_NEARBY_TURNS, "")
    measures.loc[is_seen, "note"] = (SEEN + " " + other_reasons).str.strip()
    measures.loc[measures["conversation"].isin(unknown), "note"] = UNKNOWN_LANGUAGE
    measures.loc[measures["note"] == "", "note"] = remark
    if (curves := tables.get("curves")) is not None:
        levels = ["chance", "chance_low", "chance_high"]
        curves.loc[curves["conversation"].isin(seen), levels] = np.nan
    return tables | {"measures": measures}
