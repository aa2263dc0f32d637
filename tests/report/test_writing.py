import base64
import io
import json
import re
from dataclasses import replace

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from entrain_core import TurnMeasure
from entrain_core.cli import main
from entrain_core.errors import InputError
from entrain_core.measures.registry import NO_TEST_AGAINST_CHANCE
from entrain_core.report.methods.text import methods_of
from entrain_core.report.sections import report_html
from entrain_core.study.folder import Study
from entrain_core.study.pipeline import analyze
from entrain_core.study.reviewing import open_reviewer
from entrain_core.views.findings import summary
from tests.builders import corpus_of, random_corpus
from tests.report.studies import LEVEL, OUTCOME, written_study
from tests.review.studies import accents, other_class, spoken_study, updated

QUICK = {"shared_expressions": "never"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return written_study(tmp_path_factory)


@pytest.fixture(scope="module")
def page(study):
    return parsed(study)


def parsed(study):
    return BeautifulSoup(report_html(study), "html.parser")


def prose(page):
    return " ".join(each.text for each in page.select("p, li, td, th, figcaption, h3, pre"))


def test_it_has_every_part(study, page):
    assert [each.text for each in page.select("h2")] == [
        *("Corpus", "Results", "Exploratory analyses", "Sequences", "Dialogue acts", "Decay"),
        *("Convergence", "As in the papers", "Methods", "References", "Versions and seeds"),
    ]
    for part in (*summary(study).sentences, "Seed of the measures: 7", pd.__version__):
        assert part in prose(page)
    assert all(json.loads(plot["data-plot"])["data"] for plot in page.select("[data-plot]"))


def test_a_tables_download_holds_the_stored_numbers(study, page):
    link = page.select_one("a[download='table-1.csv']")["href"]
    table = pd.read_csv(io.BytesIO(base64.b64decode(link.partition(",")[2])))
    stored = study.tests.query("status == 'primary'")
    assert table["p"].tolist() == pytest.approx(stored["p"].tolist(), nan_ok=True)


def test_it_names_nothing_outside_itself(study, page):
    assert not page.select("[src]")
    assert all(each["href"].startswith(("#", "data:")) for each in page.select("[href]"))
    assert study.path.parent.name not in str(page)


def test_users_text_stays_text(page):
    assert LEVEL in prose(page) and OUTCOME in prose(page)
    assert not page.select("img, [onerror]") and len(page.select("script")) == 2


def test_tests_show_value_and_chance_and_each_note_once(study, page):
    table = next(each for each in page.select("table") if "Chance" in each.thead.text)
    heads = [each.text for each in table.select("th")]
    rows = [dict(zip(heads, row.select("td"), strict=True)) for row in table.select("tbody tr")]
    first = study.tests.query("status == 'exploratory'").dropna(subset="effect").iloc[0]
    rows = [row for row in rows if row["Effect"].text != "–"]
    for heading, column in (("Value", "value"), ("Chance", "baseline"), ("Effect", "effect")):
        assert float(rows[0][heading].text) == pytest.approx(first[column], rel=0.01)
    reason = NO_TEST_AGAINST_CHANCE["convergence_abs_max"].partition(" Use")[0]
    assert prose(page).count(reason) == 1


def test_it_instructs_nobody_and_its_references_are_whole(page):
    assert not re.search(r"[.:] (Use|Add|Choose|Set|Click) |\[Add", prose(page))
    references = [each.text for each in page.select(".reference")]
    assert all(re.search(r"\((\d{4}|Version .+)\)", each) for each in references)
    for name in ("Paletz", "Entrain:", "Pustejovsky"):
        assert any(name in each for each in references), name


def test_a_users_measure_keeps_its_name_definition_and_source(tmp_path):
    def set_overlap(prompt, reply):
        """Compare the two sets of words."""
        return len(set(prompt.split()) & set(reply.split()))

    reference = "Doe, J. (2020). Read speech. Words, 1."
    own = [
        TurnMeasure(set_overlap, citation="Doe, 2020", reference=reference),
        TurnMeasure(set_overlap, name="convergence_of_words"),
    ]
    study = analyze(random_corpus(2, 12), tmp_path, only=[], measures=own, jobs=1)
    said = [each.text for each in parsed(study).select("p")]
    assert reference in said
    assert set(methods_of(study).paragraphs) <= set(said)
    assert "team convergence" not in " ".join(said)


def test_preliminary_tables_are_not_called_outdated(study, monkeypatch):
    monkeypatch.setattr(Study, "outdated_notice", lambda *_: "Preliminary results: unfinished.")
    captions = [each.text for each in parsed(study).select(".caption")]
    assert all(each.count("Preliminary.") == 1 and "Outdated" not in each for each in captions)


def test_outdated_results_are_reported_as_such(tmp_path_factory, tmp_path, capsys):
    study, out = written_study(tmp_path_factory), tmp_path / "report.html"
    for intervals, is_outdated in ((6, True), (5, False)):
        study.change_settings(convergence={"intervals": intervals})
        assert main(["report", str(study.path), "--out", str(out)]) == 0
        assert ("entrain analyze" in capsys.readouterr().err) == is_outdated
        assert ("Outdated results" in out.read_text(encoding="utf-8")) == is_outdated


def test_it_never_replaces_a_file_of_another_kind(study, capsys):
    assert main(["report", str(study.path), "--out", str(study.path / "settings.toml")]) == 2
    assert ".html" in capsys.readouterr().err and study.settings.seed == 7


def test_a_word_list_that_changed_since_is_named(tmp_path):
    words = tmp_path / "mine.txt"
    words.write_text("map\nleft\n")
    lexical = QUICK | {"word_list": words}
    study = analyze(random_corpus(2, 12), tmp_path / "s", only=["lexical"], jobs=1, lexical=lexical)
    html = report_html(study)
    assert "those in mine.txt" in html and str(tmp_path) not in html
    words.write_text("river\n")
    assert "mine.txt changed" in report_html(study)


def test_synthetic_and_automatic_data_are_marked(tmp_path):
    corpus = corpus_of(*[("c", "AB"[n % 2], "I go to the map and it is left") for n in range(20)])
    corpus = replace(
        corpus,
        utterances=corpus.utterances.assign(automatic_text=True),
        conversations=corpus.conversations.assign(synthetic="Yes"),
    )
    study = analyze(corpus, tmp_path, only=["lexical"], jobs=1, lexical=QUICK)
    synthetic, automatic = (each.text for each in parsed(study).select(".notice"))
    assert "synthetic" in synthetic and "speech recognition" in automatic
    assert "equal utterance count" in prose(parsed(study))


def test_real_data_is_not_called_synthetic(page):
    assert "synthetic" not in prose(page)


def test_an_empty_study_is_refused(tmp_path):
    with pytest.raises(InputError, match="no corpus"):
        report_html(Study.create(tmp_path))


def test_review_is_reported_once_the_results_follow_it(tmp_path_factory):
    study = spoken_study(tmp_path_factory)
    reviewer = open_reviewer(study, "Reviewer 1")
    item = accents(reviewer, 2)[0]
    reviewer.judge(item, other_class(item))
    assert "Contours reviewed" not in report_html(study)
    text = prose(parsed(updated(study)))
    assert "Contours reviewed: 1 of" in text and "4 accent classes" in text
    assert "fixed beforehand" in text and "Chiu, S." in text
