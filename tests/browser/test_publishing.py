"""Each download, made in a real browser and opened again."""

import openpyxl
import pytest

from benchmarks.dashboard import dashboard, settle
from entrain_core.study.unpacking import is_packed_study
from tests.report.studies import written_study

pytestmark = pytest.mark.slow


@pytest.fixture
def server(tmp_path_factory):
    with dashboard(written_study(tmp_path_factory).path) as started:
        yield started


def saved(page, name, folder):
    with page.expect_download() as pending:
        page.get_by_role("button", name=name).first.click()
    pending.value.save_as(file := folder / pending.value.suggested_filename)
    return file


def test_figures_tables_and_the_report(page, server, tmp_path):
    page.emulate_media(color_scheme="dark")
    page.goto(server.url)
    page.wait_for_selector(".figure .js-plotly-plot .point")
    svg = saved(page, "SVG", tmp_path).read_text(encoding="utf-8")
    assert "Turn-to-turn alignment" in svg and "fill: rgb(31, 35, 40)" in svg
    assert saved(page, "PNG", tmp_path).read_bytes().startswith(b"\x89PNG")

    page.get_by_role("tab", name="Table").click()
    assert openpyxl.load_workbook(saved(page, "Excel", tmp_path)).active["A1"].value == "measure"

    report, heard = saved(page, "Download the report", tmp_path), []
    reader = page.context.new_page()
    reader.on("request", lambda sent: sent.url.startswith("http") and heard.append(sent.url))
    for event in ("dialog", "pageerror", "console"):
        reader.on(event, heard.append)
    reader.goto(report.as_uri())
    assert reader.locator("figure .svg-container").count() == reader.locator("figure").count() > 4
    assert saved(reader, "PNG", tmp_path).name == "figure-1.png"
    assert heard == []


def test_the_zip_goes_out_and_comes_back(page, server, tmp_path):
    page.goto(f"{server.url}/corpus")
    page.get_by_role("tab", name="Share").click()
    file = saved(page, "Download the study as a zip", tmp_path).rename(tmp_path / "Returned.zip")
    assert is_packed_study(file)
    page.get_by_text("Start a study with your files").click()
    page.locator("input[type=file]").first.set_input_files(file)
    page.get_by_role("button", name="Read the files").click()
    page.get_by_text("Study: Returned").wait_for()
    settle(page)
    assert page.get_by_test_id("stAlertContentError").count() == 0


def test_a_samples_files_say_that_they_are_synthetic(page, tmp_path):
    with dashboard() as demo:
        page.goto(f"{demo.url}/style?style_tab=Categories")
        settle(page)
        figure = saved(page, "SVG", tmp_path)
        drawn = figure.read_text(encoding="utf-8")
        assert figure.name == "synthetic-style_categories.svg"
        assert "Synthetic data" in drawn and "data:image/png" in drawn
        page.get_by_role("tab", name="Stylebook").click()
        assert saved(page, "CSV", tmp_path).name == "synthetic-profiles.csv"
        page.get_by_test_id("stDataFrame").hover()
        own = page.locator('[aria-label="Download as CSV"]')  # It would let formulas through.
        assert own.count() == 1 and not own.is_visible()
