"""The Conversation page: one conversation turn by turn, and its shared vocabulary."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from entrain_core.corpus.model import conversation_part
from entrain_core.corpus.turns import Turns, spoken_turns, turn_texts
from entrain_core.corpus.words import tokenize, words_of
from entrain_core.figures import conversation as figures
from entrain_core.measures.dialogue import Dialogue
from entrain_core.measures.exchanges import CHANCE, SURROGATE
from entrain_core.measures.families import FAMILIES
from entrain_core.measures.registry import title
from entrain_core.stats.design import matched_levels
from entrain_core.study.folder import Study
from entrain_core.views import uptake
from entrain_core.views.base import View, cached, choose, choose_conversation, rows_of, view
from entrain_core.views.sentences import number
from entrain_core.views.uptake import Mark, Run
from entrain_core.wording import counted, some

SCORED = tuple(name for name, family in FAMILIES.items() if "exchanges" in family.tables)
USUAL_SCORES = (
    "turn_alignment:unigrams",
    "turn_alignment:pos_bigrams",
    "turn_synchrony:pitch_mean",
)
LEAST_WORDS = 4  # Shorter turns, such as "okay" after "okay", score at the extremes.
_NO_TEST = "One conversation is no test: the Overview tests all of them together."


@dataclass(frozen=True)
class ConversationText:
    """One conversation's words, by utterance number, and its turns, by position in it."""

    utterances: pd.DataFrame
    turns: Turns
    said: dict[int, Run]
    common: frozenset[str]
    marks: list[Mark]
    vocabulary: pd.DataFrame

    def turn(self, turn: int) -> dict[int, Run]:
        rows = np.arange(self.turns.first[turn], self.turns.last[turn] + 1)
        own = rows[self.turns.of_row[rows] == turn] + self.utterances.index[0]
        return {utterance: self.said.get(utterance, ()) for utterance in own.tolist()}


def conversation_text(study: Study, conversation: str) -> ConversationText:
    """Call it through ``cached``."""
    utterances = conversation_part(study.corpus, conversation).utterances
    tokens, settings = tokenize(utterances["spoken"]), study.settings
    turns = spoken_turns(utterances, tokens.lengths, join=settings.lexical.join_utterances)
    words = np.array(tokens.vocabulary, dtype=object)[tokens.word].tolist()
    edges = pairwise([0, *tokens.lengths.cumsum().tolist()])
    speaker = utterances["speaker"].dropna().to_dict()
    said = {n: tuple(words[a:b]) for n, (a, b) in zip(utterances.index, edges, strict=True)}
    said = {n: run for n, run in said.items() if n in speaker}
    common = uptake.common_words(tokens, settings.language)
    taken_up, vocabulary = uptake.uptakes(said, speaker, common)
    found = ConversationText(utterances, turns, said, common, [], vocabulary)
    echoes = [
        mark
        for reply in turns.replies
        for mark in uptake.echoes(found.turn(turns.parent[reply]), found.turn(reply), common)
    ]
    return replace(found, marks=sorted([*echoes, *uptake.apart_from(taken_up, echoes)]))


def whole_dialogue(study: Study) -> Dialogue:
    """Call it through ``cached``."""
    conditions = matched_levels(study.corpus, study.settings.conditions)
    return Dialogue(study.corpus, conditions=conditions, options=study.settings.lexical)


def stored_scores(study: Study, conversation: str) -> pd.DataFrame:
    """Every family's scores of its exchanges, by the reply's first utterance."""
    tables = [
        rows_of(table, conversation=conversation).set_index("reply_first")
        for family in SCORED
        if len(table := study.table("exchanges", family))
    ]
    scores = [table.filter(like=".") for table in tables]
    return pd.concat(scores, axis=1) if scores else pd.DataFrame()


def score_names(study: Study) -> list[str]:
    """The scores that single exchanges have, as ``MEASURE:FEATURE``, the usual ones first."""
    names = [
        column.removesuffix(CHANCE).replace(".", ":", 1)
        for family in SCORED
        for column in study.table("exchanges", family)
        if column.endswith(CHANCE)
    ]
    return list(dict.fromkeys([*(name for name in USUAL_SCORES if name in names), *names]))


def nearest_score(names: list[str], wanted: str) -> str | None:
    """Among ``names``, the one wanted, or else one of the same feature, or of the same measure."""
    measure, _, feature = wanted.partition(":")
    alike = [name for name in names if feature.startswith(name.partition(":")[2])]
    alike += [name for name in names if name.startswith(f"{measure}:")]
    return wanted if wanted in names else next(iter(alike), None)


def score_title(name: str) -> str:
    return title(*name.split(":", 1))


def score_columns(scores: pd.DataFrame, name: str) -> pd.DataFrame:
    """One score's columns, as ``value``, ``chance`` and ``surrogate``."""
    column = name.replace(":", ".", 1)
    names = {column: "value", column + CHANCE: "chance", column + SURROGATE: "surrogate"}
    return scores.reindex(columns=list(names)).rename(columns=names)


@view(results=False)
def dialogue(
    study: Study,
    *,
    conversation: str | None = None,
    score: str | None = None,
    speaker: str | None = None,
) -> View:
    """One conversation's exchanges: a score over time, who follows whom, and the words taken over.

    Args:
        conversation: By default the first.
        score: ``MEASURE:FEATURE``, one that single exchanges have. By default, words.
        speaker: Draw this speaker's replies alone, with a line for each partner.

    >>> dialogue(study)
    View(figures=['score_over_time'], tables=['exchanges', 'directions', 'marks'])
    """
    conversation = choose_conversation(study, conversation)
    found, names = cached(conversation_text, study, conversation), score_names(study)
    utterances = found.utterances
    marks = pd.DataFrame(found.marks, columns=list(Mark._fields))
    marks["words"] = [" ".join(found.said[m.utterance][m.start : m.end]) for m in found.marks]
    if not names:
        return View(figures={"timeline": figures.timeline(utterances)}, tables={"marks": marks})
    score = choose("score", score, names)
    measure, feature = score.split(":", 1)
    speakers = utterances["speaker"].dropna()
    exchanges = _exchanges(found).join(
        score_columns(cached(stored_scores, study, conversation), score), on="utterance"
    )
    directions = _directions(study, conversation, measure, feature)
    if speaker is not None:
        exchanges = rows_of(exchanges, speaker=choose("speaker", speaker, speakers.unique()))
    tables = {"exchanges": exchanges, "directions": directions, "marks": marks}
    outdated = study.outdated_notice(*SCORED)
    if (exchanges["value"] - exchanges["chance"]).isna().all():
        sentence = f"{score_title(score)}: no exchange here has both a value and a chance level."
        drawn = {"timeline": figures.timeline(utterances)}
        return View([sentence], drawn, tables, outdated=outdated)
    is_group = speakers.nunique() > 2
    by_partner = not is_group or speaker is not None
    drawn = {"score_over_time": figures.over_time(exchanges, speakers, by_partner=by_partner)}
    captions = {
        "score_over_time": "A dot is an exchange, and a line is a running mean. Above 0, a reply "
        "is more like its prompt than like the partner's nearby turns."
    }
    if is_group and len(directions):
        drawn["follower_diagram"] = figures.follower_diagram(directions, speakers)
        captions["follower_diagram"] = (
            "An arrow leads to whom a speaker follows. The wider, the further above chance."
        )
    sentences = [_who_follows(directions, score_title(score))] if len(directions) else []
    return View(sentences, drawn, tables, {}, captions, [_NO_TEST], outdated=outdated)


def _exchanges(found: ConversationText) -> pd.DataFrame:
    utterances, turns = found.utterances, found.turns
    replies = turns.replies
    reply, prompt = (utterances.iloc[turns.first[at]] for at in (replies, turns.parent[replies]))
    words = np.array([sum(map(len, found.turn(n).values())) for n in range(len(turns))])
    return pd.DataFrame(
        {
            "utterance": reply.index,
            "turn": replies + 1,
            "start": reply["start"].array,
            "speaker": reply["speaker"].array,
            "partner": prompt["speaker"].array,
            "reply": turn_texts(turns, utterances["spoken"]).array.take(replies),
            "prompt_length": words[turns.parent[replies]],
            "reply_length": words[replies],
        }
    )


def _directions(study: Study, conversation: str, measure: str, feature: str) -> pd.DataFrame:
    columns = ["speaker", "follows", "value", "baseline", "n"]
    tables = [
        rows_of(table, conversation=conversation, measure=measure, feature=feature)[columns]
        for family in SCORED
        if len(table := study.table("followers", family))
    ]
    return pd.concat(tables).dropna() if tables else pd.DataFrame(columns=columns)


def _who_follows(directions: pd.DataFrame, named: str) -> str:
    """Both directions of a pair. In a group, the two that are highest against chance."""
    if len(directions) > 2:
        least = int(min(figures.LEAST_EXCHANGES, directions["n"].max()))
        directions = directions[directions["n"] >= least]
        among = f"{counted(len(directions), 'direction')} with {least} or more exchanges"
        named += f". Highest against chance, of {among}:"
    else:
        named += "."
    shown = directions.iloc[np.argsort(directions["baseline"] - directions["value"])[:2]]
    parts = [
        f"{row.speaker} after {row.follows} {number(row.value)} "
        f"(chance {number(row.baseline)}, {counted(row.n, 'exchange')})"
        for row in shown.itertuples()
    ]
    return f"{named} {'; '.join(parts)}. Higher is more alike."


def ranked_exchanges(exchanges: pd.DataFrame) -> list[int]:
    """The replies' utterances, from furthest above chance to furthest below."""
    excess = (exchanges["value"] - exchanges["chance"]).set_axis(exchanges["utterance"])
    is_long = exchanges[["prompt_length", "reply_length"]].min(axis=1).to_numpy() >= LEAST_WORDS
    long = excess[is_long].dropna()
    ranked = (long if len(long) > 1 else excess.dropna()).sort_values(
        ascending=False, kind="stable"
    )
    return list(ranked.index.tolist())


@view(results=False)
def exchange_scores(study: Study, *, utterance: int) -> View:
    """Every score of the turn that holds an utterance, beside chance and surrogate partners.

    >>> exchange_scores(study, utterance=3)
    View(figures=[], tables=['scores'])
    """
    utterance = choose("utterance", utterance, range(len(study.corpus.utterances)))
    conversation = study.corpus.utterances.at[utterance, "conversation"]
    if (scores := cached(stored_scores, study, conversation)).empty:
        return View(lacks="No reply here has been scored.")
    found = cached(conversation_text, study, conversation)
    turn = found.turns.of_row[utterance - found.utterances.index[0]]
    if turn < 0 or (first := min(found.turn(turn))) not in scores.index:
        return View(lacks="This turn answers no other speaker's, so it has no scores.")
    names = score_names(study)
    table = pd.concat(
        [score_columns(scores.loc[[first]], name) for name in names], ignore_index=True
    )
    table.insert(0, "measure", list(map(score_title, names)))
    return View(
        tables={"scores": table.dropna(subset="value")}, outdated=study.outdated_notice(*SCORED)
    )


@view(results=False)
def stranger_swap(study: Study, *, conversation: str | None = None) -> View:
    """Each reply beside its real prompt and a surrogate's: a matching turn of another team.

    It is the first of the turns that give the reply's surrogate level. The table counts the
    reply's words that echo each.

    >>> stranger_swap(study)
    View(figures=[], tables=['swapped'])
    """
    conversation = choose_conversation(study, conversation)
    found, whole = cached(conversation_text, study, conversation), cached(whole_dialogue, study)
    offset, utterances = found.utterances.index[0], study.corpus.utterances
    replies = found.turns.replies
    prompts = whole.turns.of_row[found.turns.first[found.turns.parent[replies]] + offset]
    if not len(replies) or not whole.has_other_teams[whole.turn_member[prompts]].any():
        return View(lacks="A swap needs exchanges, and another team in the same condition.")
    rows = []
    for reply, other in zip(replies, whole.surrogates[prompts, 0], strict=True):
        if other >= 0:
            own, text = found.turn(reply), whole.turn_texts.iat[other]
            heard = found.turn(found.turns.parent[reply]), {-1: tuple(words_of(text))}
            echoed = [
                sum(m.end - m.start for m in uptake.echoes(p, own, found.common)) for p in heard
            ]
            rows.append(
                (min(own), whole.turns.first[other], text, sum(map(len, own.values())), *echoed)
            )
    columns = "utterance stranger_utterance stranger_text words real_echo stranger_echo"
    table = pd.DataFrame(rows, columns=columns.split())
    for name in ("conversation", "speaker"):
        table[f"stranger_{name}"] = utterances[name].array.take(
            table["stranger_utterance"].tolist()
        )
    words, real, stranger = table[["words", "real_echo", "stranger_echo"]].sum()
    if not words:
        return View(lacks="A swap shows words, and this conversation has no transcript.")
    sentence = (
        f"Of the {words:,} words in {counted(len(table), 'answering turn')}, {real / words:.1%} "
        f"echo the real prompt, and {stranger / words:.1%} echo a stranger's turn that the "
        "speaker never heard."
    )
    return View([sentence], tables={"swapped": table})


@view(results=False)
def shared_vocabulary(study: Study, *, conversation: str | None = None) -> View:
    """The expressions that one speaker brought in and another took up, the most used first.

    ``introduced`` and ``taken_up`` are utterance numbers.

    >>> shared_vocabulary(study)
    View(figures=['shared_vocabulary'], tables=['vocabulary'])
    """
    found = cached(conversation_text, study, choose_conversation(study, conversation))
    if found.vocabulary.empty:
        return View(lacks="No speaker here says a content word that another has said.")
    table = found.vocabulary.sort_values("uses_by_others", ascending=False, kind="stable")
    offset = found.utterances.index[0]
    for event in ("introduced", "taken_up"):
        table[f"{event}_turn"] = found.turns.of_row[table[event] - offset] + 1
    counts = table["introduced_by"].value_counts()
    sentence = (
        f"The speakers share {counted(len(table), 'expression')}. Brought in by "
        f"{some([f'{name}: {count}' for name, count in counts.items()], 6)}."
    )
    top = table.head(figures.MOST_EXPRESSIONS)["expression"]
    drawn = figures.vocabulary_uses(_uses(found, top), found.utterances["speaker"].dropna())
    caption = f"Each use of the {len(top)} that partners say most. A star is the first."
    note = (
        "Strangers at the same task share words too, so these counts are no evidence of "
        "entrainment by themselves. An expression begins and ends with a content word."
    )
    tables = {"vocabulary": table.reset_index(drop=True)}
    return View(
        [sentence], {"shared_vocabulary": drawn}, tables, {}, {"shared_vocabulary": caption}, [note]
    )


def _uses(found: ConversationText, expressions: pd.Series) -> pd.DataFrame:
    texts = {n: f" {' '.join(words)} " for n, words in found.said.items()}
    rows = [(each, n) for each in expressions for n, text in texts.items() if f" {each} " in text]
    uses = pd.DataFrame(rows, columns=["expression", "utterance"])
    turn = found.turns.of_row[uses["utterance"] - found.utterances.index[0]] + 1
    return uses.assign(turn=turn).join(found.utterances["speaker"], on="utterance")
