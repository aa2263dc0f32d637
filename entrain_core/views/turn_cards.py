"""What the Conversation page sends the browser: a card for each turn, and clips of sound."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import numpy as np
import pandas as pd

from entrain_core.corpus.model import conversation_part
from entrain_core.corpus.words import normalized, words_of
from entrain_core.figures.theme import class_colour, colours
from entrain_core.measures.registry import feature_title
from entrain_core.speech.audio import Recording, read_resampled, wav_bytes
from entrain_core.study.folder import Study
from entrain_core.study.reviewing import stored_f0
from entrain_core.views import conversation as views
from entrain_core.views import uptake
from entrain_core.views.base import cached, rows_of
from entrain_core.views.uptake import Mark

MOST_UTTERANCES = 4000  # At a time. A longer conversation is shown in parts.
CLIP_SECONDS = 10
PITCH_POINTS = 60
_SCORES_SHOWN = 3
Card = dict[str, Any]


def turn_cards(study: Study, conversation: str, score: str | None, swap: bool, part: int) -> str:
    """The cards of one part of a conversation, as JSON. Call it through ``cached``.

    A card's ``said`` has a list of :func:`pieces` for each of its utterances.
    """
    found = cached(views.conversation_text, study, conversation)
    utterances = found.utterances.iloc[part * MOST_UTTERANCES : (part + 1) * MOST_UTTERANCES]
    cards = _cards(found, utterances)
    scores = _add_scores(cards, study, conversation, score) if score else []
    if swap:
        _add_strangers(cards, study, conversation)
    elif len(contours := rows_of(study.table("contours", "intonation"), conversation=conversation)):
        _add_pitch(cards, study, contours)
    content = {
        "cards": list(cards.values()),
        "scores": scores,
        "colours": colours(found.utterances["speaker"].dropna()),
        "speakersWithSound": _recordings(study, conversation)["speaker"].tolist(),
        "swap": swap,
    }
    return json.dumps(content, separators=(",", ":"), allow_nan=False)


def pieces(written: str, spoken: str, marks: Iterable[Mark]) -> list[Any]:
    """The text as written, cut at its marks: plain text, or a list of text, kind and source.

    Marks count the words of ``spoken``, which is shown if the written text lacks some of them.

    >>> pieces("A [cough] Red kite!", "A Red kite!", [Mark(1, 1, 3, "echo", 0)])
    ['A [cough] ', ['Red kite', 'echo', 0], '!']
    """
    if not (marks := list(marks)):
        return [written]
    # Words are found in the normalized text, so the one that is shown must be as long.
    plain, forms = normalized(written), (written, unicodedata.normalize("NFKC", written))
    shown = next((form for form in forms if len(form) == len(plain)), plain)
    said, spans, end = words_of(spoken), list[tuple[int, int]](), 0
    for word in words_of(written):
        end = plain.find(word, end) + len(word)
        if said[len(spans) : len(spans) + 1] == [word]:
            spans.append((end - len(word), end))
    if len(spans) < len(said):
        return pieces(spoken, spoken, marks)
    cut: list[Any] = []
    end = 0
    for mark in marks:
        start = spans[mark.start][0]
        cut += [shown[end:start], [shown[start : (end := spans[mark.end - 1][1])], *mark[3:]]]
    return [*cut, shown[end:]]


def _cards(found: views.ConversationText, utterances: pd.DataFrame) -> dict[int, Card]:
    """By first utterance. What is in no turn, such as laughter, has a card of its own."""
    marks, turns, offset = _by_utterance(found.marks), found.turns, found.utterances.index[0]
    prompt_of = dict(zip(turns.replies, turns.first[turns.parent[turns.replies]], strict=True))
    cards: dict[int, Card] = {}
    open_turns: dict[int, Card] = {}
    columns = utterances[["speaker", "start", "end", "spoken", "text"]].astype(object)
    for number, speaker, start, end, spoken, text in columns.where(
        columns.notna(), None
    ).itertuples():
        turn = int(turns.of_row[number - offset])
        if turn < 0 or turn not in open_turns:
            card = {"id": number, "turn": turn + 1, "speaker": speaker, "start": start, "said": {}}
            if turn in prompt_of:
                card["prompt"] = int(prompt_of[turn] + offset)
            cards[number] = open_turns[turn] = card
        card = open_turns[turn]
        card["said"][number] = pieces(text or "", spoken or "", marks[number])
        if end is not None:
            card["end"] = max(card.get("end", end), end)
    return cards


def _by_utterance(marks: Iterable[Mark]) -> defaultdict[int, list[Mark]]:
    grouped = defaultdict(list)
    for mark in marks:
        grouped[mark.utterance].append(mark)
    return grouped


def _add_scores(cards: dict[int, Card], study: Study, conversation: str, score: str) -> list[Card]:
    """The chosen score and the usual ones. Returns each one's title and the range of its bar."""
    stored, known = cached(views.stored_scores, study, conversation), views.score_names(study)
    names = [name for name in dict.fromkeys([score, *views.USUAL_SCORES]) if name in known]
    described: list[Card] = []
    for name in names[:_SCORES_SHOWN]:
        levels = views.score_columns(stored, name).dropna(subset="value").round(6)
        if levels.empty:
            continue
        low, high = np.nanquantile(levels[["value", "chance"]], [0.01, 0.99]).tolist()
        for number, *values in levels.astype(object).where(levels.notna(), None).itertuples():
            if number in cards:
                cards[number].setdefault("scores", {})[len(described)] = values
        short = feature_title(name.partition(":")[2])
        described.append({"title": views.score_title(name), "short": short, "range": [low, high]})
    return described


def _add_strangers(cards: dict[int, Card], study: Study, conversation: str) -> None:
    found = cached(views.conversation_text, study, conversation)
    swapped = views.stranger_swap(study, conversation=conversation).tables["swapped"]
    texts, offset = found.utterances[["text", "spoken"]].to_numpy(), found.utterances.index[0]
    for row in swapped[swapped["utterance"].isin(cards)].itertuples():
        reply = found.turn(found.turns.of_row[row.utterance - offset])
        heard = {-1: tuple(words_of(row.stranger_text))}
        marks = _by_utterance(uptake.echoes(heard, reply, found.common))
        cards[row.utterance]["stranger"] = {
            "speaker": f"{row.stranger_speaker} in {row.stranger_conversation}",
            "prompt": row.stranger_text,
            "said": [pieces(texts[n - offset, 0], texts[n - offset, 1], marks[n]) for n in reply],
        }


def _add_pitch(cards: dict[int, Card], study: Study, contours: pd.DataFrame) -> None:
    """F0 in semitones from the speaker's median, and the classes, on a card's own time axis."""
    tracks = {
        n: raw for card in cards.values() for n in card["said"] if (raw := stored_f0(study, n))
    }
    of_speaker: defaultdict[str, list[np.ndarray]] = defaultdict(list)
    classes = defaultdict(list)
    for card in cards.values():
        of_speaker[card["speaker"]] += [tracks[n].hertz for n in card["said"] if n in tracks]
    median = {who: pd.Series(np.concatenate(f0)).median() for who, f0 in of_speaker.items() if f0}
    for row in contours.dropna(subset="contour_class").itertuples():
        classes[row.utterance].append(row)
    for card in cards.values():
        if not (own := [tracks[number] for number in card["said"] if number in tracks]):
            continue
        times = np.concatenate([raw.times for raw in own])
        semitones = 12 * np.log2(
            np.concatenate([raw.hertz for raw in own]) / median[card["speaker"]]
        )
        if not (voiced := np.isfinite(semitones)).any():
            continue
        start, scale = times.min(), (PITCH_POINTS - 1) / max(np.ptp(times), 0.01)
        point = np.rint((times[voiced] - start) * scale).astype(int)
        counts = np.bincount(point)
        at = np.flatnonzero(counts)
        means = np.bincount(point, semitones[voiced])[at] / counts[at]
        card["pitch"] = [at.tolist(), means.round(1).tolist()]
        card["classes"] = [
            [
                *(round((time - start) * scale, 1) for time in (row.start, row.end)),
                row.level,
                f"{row.contour_class:.0f} {row.class_name}",
                class_colour(row.level, row.contour_class),
            ]
            for number in card["said"]
            for row in classes[number]
        ]


def _recordings(study: Study, conversation: str) -> pd.DataFrame:
    return conversation_part(study.corpus, conversation).recordings.dropna(subset="path")


def clip(study: Study, conversation: str, start: float, end: float, speaker: str | None) -> bytes:
    """A WAV file of at most ``CLIP_SECONDS``: one speaker's channel, or the sum of all."""
    rows = _recordings(study, conversation)
    rows = rows_of(rows, speaker=speaker) if speaker else rows.drop_duplicates(["path", "channel"])
    seconds = min(max(end - start, 0.01), CLIP_SECONDS)
    with ExitStack() as files:
        recordings = [files.enter_context(Recording.of(row)) for row in rows.itertuples()]
        rate = min((each.rate for each in recordings), default=8000)
        mixed = np.zeros(round(seconds * rate), np.float32)
        for each in recordings:
            is_same = each.rate == rate
            samples = (
                each.read(start, start + seconds)
                if is_same
                else read_resampled(each, start, seconds, rate)
            )
            mixed[: len(samples)] += np.nan_to_num(samples[: len(mixed)])
    return wav_bytes(mixed / max(np.abs(mixed).max(), 1), rate)
