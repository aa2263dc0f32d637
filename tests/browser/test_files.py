"""Uploads, and each download, made in a real browser and opened again."""

import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.dashboard import settle
from entrain_core.study.folder import Study
from entrain_core.study.unpacking import is_packed_study
from tests.browser.clicking import choose, download, is_on, open_tab
from tests.builders import corpus_of, random_corpus
from tests.formats.samples import TALK, table, voices, write, zipped
from tests.report.studies import written_study


def upload(page, file):
    page.locator("input[type=file]").first.set_input_files(file)
    page.get_by_role("button", name="Read the files").click()


def test_from_an_upload_to_its_tests(page, visit, server_folder, tmp_path):
    said = (corpus := random_corpus(teams=4, utterances=30)).utterances
    said = said[["conversation", "speaker", "text"]].merge(corpus.conversations)
    said.to_csv(tmp_path / "games.csv", index=False)
    visit(Study.create(tmp_path / "empty"))
    page.get_by_role("link", name="Go to the corpus").click()
    upload(page, tmp_path / "games.csv")
    expect(page.get_by_text("Study: games")).to_be_visible()
    choose(page, "Conditions to compare", "game")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Analyze").click()
    page.get_by_role("link", name="See the results").click(timeout=300_000)
    is_on(page, "Overview")
    open_tab(page, "Table")
    tests = pd.read_csv(download(page, "CSV", tmp_path))
    stored = Study(server_folder / "home" / "games").tests
    assert set(stored["contrast"]) == {"chance", "game"}
    primary = stored.query("status == 'primary'").reset_index()
    pd.testing.assert_series_equal(tests["effect"], primary["effect"])


def test_upload_go_on_without_a_bad_file_and_hear_an_utterance(page, visit, tmp_path):
    files = {
        "in/call.csv": table(TALK[:2]),
        "in/call.wav": voices({"Bo": 0.3}, {"Ann": 0.3}, rows=TALK),
        "in/_bad_.TextGrid": "no grid",
    }
    write(tmp_path, {"calls.zip": zipped(files)})
    visit(Study.create(tmp_path / "empty"), "corpus")
    upload(page, tmp_path / "calls.zip")
    expect(page.get_by_text("in/_bad_.TextGrid, line 1")).to_be_visible()
    page.get_by_role("button", name="Go on without this file").click()
    expect(page.get_by_text("2 utterances and 1 recording")).to_be_visible()
    page.get_by_role("link", name="Read and hear").click()
    expect(chosen := page.locator("article.chosen")).to_contain_text("Shall we go left")
    chosen.get_by_role("button", name="▶ On").click()
    expect(page.locator("article.playing")).to_be_visible()


def test_figures_tables_and_the_report(page, visit, tmp_path_factory, tmp_path):
    page.emulate_media(color_scheme="dark")
    visit(written_study(tmp_path_factory))
    svg = download(page, "SVG", tmp_path).read_text(encoding="utf-8")
    assert "Turn-to-turn alignment" in svg and "fill: rgb(31, 35, 40)" in svg
    assert download(page, "PNG", tmp_path).read_bytes().startswith(b"\x89PNG")
    page.emulate_media(color_scheme="light")

    open_tab(page, "Table")
    assert openpyxl.load_workbook(download(page, "Excel", tmp_path)).active["A1"].value == "measure"
    latex = download(page, "LaTeX", tmp_path).read_text(encoding="utf-8")
    assert "\\begin{" in latex and "Turn-to-turn alignment: words" in latex

    report, heard = download(page, "Download the report", tmp_path), []
    with page.context.new_page() as reader:
        reader.on("request", lambda sent: sent.url.startswith("http") and heard.append(sent.url))
        for event in ("dialog", "pageerror", "console"):
            reader.on(event, heard.append)
        reader.goto(report.as_uri())
        expect(reader.get_by_role("heading", name="Entrainment in “it's a study”")).to_be_visible()
        figures = reader.locator("figure")
        assert figures.locator(".svg-container").count() == figures.count() > 4
        assert download(reader, "PNG", tmp_path).name == "figure-1.png"
    assert heard == []


def test_the_zip_goes_out_and_comes_back(page, visit, tmp_path):
    study = Study.create(tmp_path / "sent")
    study.save_corpus(corpus_of(("c", "A", "so we go"), ("c", "B", "yes")))
    visit(study, "corpus?view=Share")
    file = download(page, "Download the study as a zip", tmp_path).rename(tmp_path / "Returned.zip")
    assert is_packed_study(file)
    page.get_by_text("Start a study with your files").click()
    upload(page, file)
    expect(page.get_by_text("Study: Returned")).to_be_visible()
    settle(page)
    assert page.get_by_test_id("stAlertContentError").count() == 0


@pytest.mark.slow
def test_a_samples_files_say_that_they_are_synthetic(page, visit, demo, tmp_path):
    visit(demo, "style?style_tab=Categories")
    figure = download(page, "SVG", tmp_path)
    drawn = figure.read_text(encoding="utf-8")
    assert figure.name == "synthetic-style_categories.svg"
    assert "Synthetic data" in drawn and "data:image/png" in drawn
    open_tab(page, "Stylebook")
    assert download(page, "CSV", tmp_path).name == "synthetic-profiles.csv"
    page.get_by_test_id("stDataFrame").hover()
    own = page.locator('[aria-label="Download as CSV"]')  # It would let formulas through.
    assert own.count() == 1 and not own.is_visible()
