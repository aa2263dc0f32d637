"""From the stylebook model's score of each reply to a curve of team difference."""

from functools import lru_cache

import pandas as pd

from entrain_core import limits
from entrain_core.corpus.build import build_corpus
from entrain_core.errors import InputError
from entrain_core.figures import convergence
from entrain_core.figures.style import attention_map
from entrain_core.measures.convergence.analysis import team_convergence
from entrain_core.measures.convergence.curves import interval_numbers
from entrain_core.measures.options import ConvergenceOptions
from entrain_core.measures.result import SpeakerIndex
from entrain_core.style.config import StyleOptions
from entrain_core.style.maps import case_study
from entrain_core.style.record import BUNDLED
from entrain_core.style.scoring import loaded
from entrain_core.tables import Tables
from entrain_core.views.base import View, choose
from entrain_core.views.sentences import two_places

# Synthetic. A picks up B's words throughout; B begins to do the same half way.
DIALOGUE = """\
A: Do you have the red card or the blue card?
B: Lovely weather for a holiday.
A: It is lovely weather, but do you have the red card?
B: My sister moved to Lisbon.
A: Your sister moved to Lisbon? And the card?
B: Tuesday would suit the dentist.
A: Tuesday would suit me too. Is the card red?
B: Somebody should water those plants.
A: I will water those plants. Now, the red card.
B: Something blue, possibly.
A: Something blue? Is it the blue card with the bridge?
B: There is a bridge.
A: There is a bridge, good. Is the bridge over a river?
B: Yes, the bridge is over a river.
A: Over a river, okay. Put the bridge next to the tower.
B: Okay, I put the bridge next to the tower."""

_OPTIONS = ConvergenceOptions(intervals=4)


def read_dialogue(typed: str) -> pd.DataFrame:
    """Lines of the form "speaker: words"."""
    rows = []
    for number, row in enumerate(typed.splitlines(), 1):
        speaker, _, text = (part.strip() for part in row.partition(":"))
        if speaker and text:
            rows.append(("dialogue", speaker, text))
        elif row.strip():
            remedy = "Write it as A: some words."
            raise InputError("A speaker or the words are missing", remedy, place=f"Line {number}")
    utterances = pd.DataFrame(rows, columns=["conversation", "speaker", "text"])
    if not 2 * _OPTIONS.intervals <= len(utterances) <= limits.LESSON_LINES:
        remedy = f"Write from {2 * _OPTIONS.intervals} to {limits.LESSON_LINES}."
        raise InputError(f"The number of lines is {len(utterances)}", remedy)
    if utterances["speaker"].nunique() < 2:
        raise InputError("There is only one speaker", "Give some lines to another.")
    return utterances


@lru_cache(8)
def scored_dialogue(typed: str) -> Tables:
    """Score each line with the bundled model, against the lines before it. The first has no g."""
    corpus = build_corpus(read_dialogue(typed))
    rows = corpus.utterances
    texts = rows["text"].tolist()
    contexts = [_context(texts, number) for number in rows.index[1:]]
    g = pd.Series(loaded(BUNDLED).score(contexts, texts[1:]), rows.index[1:], dtype=float)
    if g.isna().all():
        raise InputError("The bundled model doesn't know this language", "Write in English.")
    scores = rows[["speaker", "text"]].assign(
        interval=interval_numbers(rows, _OPTIONS.intervals), g=g
    )
    curves = team_convergence(SpeakerIndex(corpus), g.to_frame("style"), _OPTIONS)
    return curves | {"scores": scores}


def dialogue_scores(*, dialogue: str = DIALOGUE, line: int | None = None) -> View:
    """Each reply's score, the attention behind one, and the curve of team difference.

    Args:
        dialogue: One utterance a line, as "speaker: words".
        line: The reply whose attention is drawn, from 0. By default, the last.

    >>> list(dialogue_scores().figures)
    ['reply_attention', 'lesson_scores', 'lesson_curve']
    """
    found = scored_dialogue(dialogue)
    scores, curve = found["scores"].copy(), found["curves"].copy()
    texts = scores["text"].tolist()
    line = choose("scored line", line, scores["g"].dropna().index[::-1])
    drawn = {
        "reply_attention": attention_map(case_study(BUNDLED, _context(texts, line), texts[line]))
    }
    slope = found["measures"].set_index("measure").loc["convergence_slope"]
    if pd.isna(slope["value"]):
        return View([], drawn, {"reply_scores": scores}, notes=[slope["note"]])
    drawn["lesson_scores"] = convergence.speaker_scores(
        found["speaker_scores"], curve, scores["speaker"]
    )
    drawn["lesson_curve"] = convergence.team_difference(curve)
    for name in ("lesson_scores", "lesson_curve"):
        drawn[name].update_layout(height=190, margin={"t": 25, "b": 35})
    note = (
        f"The convergence slope is {two_places(slope['value'])} per interval; above 0 means "
        "converging. The grey band is what the same lines give in another order: one short "
        "dialogue proves little."
    )
    return View([], drawn, {"reply_scores": scores, "curve": curve}, notes=[note])


def _context(texts: list[str], number: int) -> list[str]:
    return texts[max(number - StyleOptions().context_utterances, 0) : number]
