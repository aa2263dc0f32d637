import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import entrain_core
from entrain_core import InputError, TurnMeasure
from entrain_core.corpus.build import build_corpus
from tests.builders import random_corpus

QUICK = {
    "lexical": {"shared_expressions": "never", "max_lag": 4},
    "convergence": {"shuffles": 20},
    "jobs": 1,
}


def shared_words(prompt, reply):
    """How many words both turns have."""
    return len(set(prompt.split()) & set(reply.split()))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    corpus = random_corpus(teams=3, utterances=30)
    utterances = corpus.utterances.assign(smile=np.random.default_rng(0).random(180))
    speakers = corpus.speakers[["conversation", "speaker"]].assign(age=range(12), turn=1)
    corpus = build_corpus(utterances, conversations=corpus.conversations, speakers=speakers)
    own = TurnMeasure(shared_words, citation="Doe, 2020", reference="Doe, J. (2020). Words.")
    out = tmp_path_factory.mktemp("exchanges") / "study"
    settings = QUICK | {"features": ["Smile"], "measures": [own]}
    return entrain_core.analyze(corpus, out, only=["lexical"], **settings)


def test_the_files_have_texts_metadata_and_every_score(study):
    exchanges = pd.read_csv(study.path / "results/exchanges.csv")
    first, said = exchanges.iloc[0], study.corpus.utterances["text"]
    assert len(exchanges) == 6 * 29
    about = ["team", "turn", "speaker", "partner", "role", "partner_role", "start", "game"]
    assert first[about].tolist() == ["t0", 2, "B", "A", "B", "A", 3, "easy"]
    assert first[["age", "partner_age", "turn (given)"]].tolist() == [1, 0, 1]
    assert first[["prompt", "reply"]].tolist() == said[:2].tolist()
    assert first["reply_length"] == len(said[1].split())
    assert first["shared_words.text"] == shared_words(*said[:2])
    measures = study.measures.set_index(["measure", "feature"]).sort_index()
    for name in ("turn_alignment.lemmas", "turn_synchrony.smile", "shared_words.text"):
        columns = [name, f"{name}.chance", f"{name}.surrogate"]
        means = exchanges.groupby("conversation")[columns].mean().to_numpy()
        rows = measures.loc[tuple(name.split(".")), ["value", "baseline", "surrogate"]]
        assert rows.to_numpy() == approx(means, abs=1e-6)
    followers = pd.read_csv(study.path / "results/followers.csv")
    assert {"team", "role", "partner_role", "game", "partner_age"} <= set(followers)
    lags = pd.read_csv(study.path / "results/lags.csv").query("measure == 'shared_words'")
    assert len(lags) == 6 * 4 and set(lags["source"]) == {"partner", "self"}


def test_a_users_measure_is_tested_and_reported_without_its_code(study, tmp_path):
    report = tmp_path / "report.html"
    command = "report", study.path, "--out", report
    subprocess.run([sys.executable, "-m", "entrain_core", *command], check=True)
    text = report.read_text()
    assert "Shared words (Doe, 2020)" in text and "Doe, J. (2020). Words." in text
    assert "How many words both turns have." in text and "Shared words. Against the" in text
    assert study.tests.query("measure == 'shared_words'")["p"].notna().all()


def test_a_users_measure_outlasts_a_new_design_until_it_is_replaced(tmp_path):
    corpus, out = random_corpus(teams=3, utterances=12), tmp_path / "study"
    entrain_core.analyze(corpus, out, only=[], measures=[shared_words], **QUICK)
    study = entrain_core.analyze(out, out, only=[], condition="game")
    assert not study.outdated and len(study.tests.query("measure == 'shared_words'")) == 2
    assert study.definitions["shared_words"].definition.endswith("not matched on any condition.")

    twice = TurnMeasure(
        lambda prompts, replies: [2 * n for n in map(shared_words, prompts, replies)],
        name="shared_words",
        batched=True,
    )
    before = study.measures["value"]
    entrain_core.analyze(out, out, only=[], measures=[twice])
    assert study.measures["value"].tolist() == approx((2 * before).tolist())
    study.change_settings(lexical={"max_lag": 2})
    assert "script" in study.outdated["custom"]
    assert not entrain_core.analyze(out, out, only=[], measures=[]).families


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        (lambda prompt, reply: 1, "can't be named '<lambda>'"),
        (TurnMeasure(shared_words, name="jaccard"), "can't be named 'jaccard'"),
        (TurnMeasure(lambda prompt, reply: reply, name="echo"), "one number for each pair"),
        ("cosine", "must be a function"),
    ],
)
def test_an_unusable_measure_is_refused(measure, message, tmp_path):
    with pytest.raises(InputError, match=message):
        entrain_core.analyze(random_corpus(1, 4), tmp_path / "study", only=[], measures=[measure])
