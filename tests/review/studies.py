"""A small spoken study with planted shapes, analyzed once and copied for each test."""

import shutil
from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.intonation_planted import planted_corpus
from entrain_core.review.summary import decision_table
from entrain_core.study.folder import Study
from entrain_core.study.pipeline import analyze, update
from entrain_core.study.reviewing import open_reviewer

FAMILIES = ["intonation", "labels", "lexical"]


@cache
def _analyzed(folder):
    folder.mkdir(exist_ok=True)
    corpus, _ = planted_corpus(folder, utterances=24)
    text = corpus.words.groupby("utterance")["word"].agg(" ".join).astype("str")
    utterances = corpus.utterances.assign(text=text, spoken=text)
    utterances = utterances.assign(dialogue_act=np.where(utterances.index % 4 < 2, "ask", "tell"))
    words = corpus.words.assign(confidence=np.where(corpus.words.index == 30, 0.05, 0.9))
    corpus = replace(corpus, utterances=utterances.astype({"dialogue_act": "str"}), words=words)
    settings = {"intonation": {"local_classes": 4}, "lexical": {"shared_expressions": "never"}}
    return analyze(corpus, folder / "study", only=FAMILIES, jobs=1, **settings).path


def spoken_study(tmp_path_factory):
    template = _analyzed(tmp_path_factory.getbasetemp() / "spoken")
    return Study(shutil.copytree(template, tmp_path_factory.mktemp("review") / "study"))


def updated(study, only=("intonation",)):
    update(study, only=only, jobs=1)
    return study


def accents(reviewer, utterance):
    return [item for item in reviewer.look(utterance).items if item.level == "local"]


def other_class(item):
    return item.machine % 4 + 1


def row_of(study, item):
    """The study's contour at an item's place."""
    rows = study.contours.query("level == @item.level and utterance == @item.utterance")
    return rows.loc[(rows["start"] - item.span.start).abs().idxmin()]


def decisions(study):
    return decision_table(open_reviewer(study))


def current_card(session):
    state = session.state([])
    return state["cards"][state["keys"][0]]


def press(session, action, **more):
    place = {"session": session.name, "position": session.position}
    session.handle([current_card(session) | place | {"do": action} | more])
    assert not session.failed, session.message
