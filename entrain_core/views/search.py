"""The search of a corpus for a run of words or of contour classes, on the Conversation page."""

import re

import numpy as np
import pandas as pd

from entrain_core.corpus.words import Tokens, tokenize, words_of
from entrain_core.errors import InputError
from entrain_core.measures.dialogue import Dialogue
from entrain_core.study.folder import Study
from entrain_core.views.base import View, cached, choose, rows_of, view
from entrain_core.views.conversation import whole_dialogue
from entrain_core.wording import counted

SEARCHED = {"words": "Words", "local": "Accent contours", "global": "Phrase contours"}
_MOST_HITS = 1000


@view(results=False)
def search_corpus(study: Study, *, query: str, among: str = "words") -> View:
    """The turns that hold a run of words or of contour classes, each with its reply.

    Args:
        query: Words; or contour classes, by number or by name, with commas between names.
        among: "words", "local" for accent contours, or "global" for phrase contours.

    >>> search_corpus(study, query="1 2", among="local")
    View(figures=[], tables=['hits'])
    """
    whole = cached(whole_dialogue, study)
    if choose("thing to search", among, SEARCHED) == "words":
        tokens = whole.tokens.regrouped(whole.turns.of_row, len(whole.turns))
        wanted = words_of(query)
    else:
        wanted, tokens = _classes_in(study, query, among), _contour_tokens(study, whole, among)
    has = _holds(tokens, wanted)
    hits, turns = np.flatnonzero(has), whole.turns
    if not len(hits):
        return View(lacks=f"No turn has “{query}”.")
    reply = np.full(len(turns), -1)
    reply[whole.prompts[::-1]] = whole.replies[::-1]  # In a thread, the first reply.
    answers = reply[hits][reply[hits] >= 0]
    conversations = len(np.unique(whole.turn_conversation[hits]))
    sentences = [
        f"“{query}” is in {counted(len(hits), 'turn')} of {counted(conversations, 'conversation')}."
    ]
    if len(answers):
        sentences[0] += (
            f" It comes back in {has[answers].mean():.0%} of their "
            f"{counted(len(answers), 'answer')}, and is in {has[whole.replies].mean():.1%} "
            "of all answers."
        )
    shown, utterances = hits[:_MOST_HITS], study.corpus.utterances
    own, answer = utterances.iloc[turns.first[shown]], reply[shown]
    table = pd.DataFrame(
        {
            "conversation": own["conversation"].array,
            "utterance": own.index,
            "speaker": own["speaker"].array,
            "turn": whole.turn_texts.array.take(shown),
            "reply": whole.turn_texts.array.take(answer, allow_fill=True),
            "repeated": has[answer] & (answer >= 0),
        }
    )
    notes = [f"The first {_MOST_HITS:,} are shown."] * (len(hits) > _MOST_HITS)
    outdated = "" if among == "words" else study.outdated_notice("intonation")
    return View(sentences, tables={"hits": table}, notes=notes, outdated=outdated)


def contour_names(study: Study, level: str) -> dict[int, str]:
    """The name of each class of a level, by its number; none if there are no contours."""
    contours = rows_of(study.table("contours", "intonation"), level=level)
    if contours.empty:
        return {}
    classes = contours[["contour_class", "class_name"]].dropna().drop_duplicates("contour_class")
    return {int(number): name for number, name in sorted(classes.itertuples(index=False))}


def _classes_in(study: Study, query: str, level: str) -> list[str]:
    if not (names := contour_names(study, level)):
        raise InputError("This study has no such contours", "Add recordings, and analyze it.")
    known = {name.casefold(): str(number) for number, name in names.items()}
    known |= {str(number): str(number) for number in names}
    parts = [part.strip() for part in re.split("[,;]", query.casefold())]
    parts = [each for part in parts for each in ([part] if part in known else part.split())]
    if unknown := [part for part in parts if part not in known]:
        listed = ", ".join(f"{number} ({name})" for number, name in names.items())
        raise InputError(f"There is no class {unknown[0]!r}", f"Choose among: {listed}.")
    return [known[part] for part in parts]


def _contour_tokens(study: Study, whole: Dialogue, level: str) -> Tokens:
    """Each turn's classes as its words. A contour with no class interrupts a run."""
    contours = rows_of(study.table("contours", "intonation"), level=level)
    contours = contours.sort_values(["utterance", "start"])
    tokens = tokenize(contours["contour_class"].fillna(0).astype(int).astype(str))
    return tokens.regrouped(whole.turns.of_row[contours["utterance"]], len(whole.turns))


def _holds(tokens: Tokens, run: list[str]) -> np.ndarray:
    """Whether each text has the run."""
    ids = pd.Index(tokens.vocabulary).get_indexer(run)
    starts = np.flatnonzero(tokens.word == ids[0]) if run else np.empty(0, dtype=int)
    starts = starts[starts + len(run) <= len(tokens.word)]
    for step, word in enumerate(ids):
        at = starts + step
        starts = starts[(tokens.word[at] == word) & (tokens.text[at] == tokens.text[starts])]
    return np.bincount(tokens.text[starts], minlength=len(tokens.lengths)) > 0
