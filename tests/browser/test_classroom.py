"""A classroom on loopback, with a browser context for each visitor."""

import pytest
from playwright.sync_api import expect

from benchmarks.dashboard import dashboard, settle
from entrain_core.study.folder import Study
from tests.browser.clicking import open_tab
from tests.builders import random_corpus

TALK = b"speaker,text\nAnn,my own words\nBo,and mine\n"


@pytest.fixture
def classroom(has_chromium, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    for name in ("TMPDIR", "TEMP"):
        monkeypatch.setenv(name, str(tmp_path / "temporary"))
    monkeypatch.setenv("ENTRAIN_CLASS_CODE", "owl")
    lesson = Study.create(tmp_path / "Lesson")
    lesson.save_corpus(random_corpus(teams=1, utterances=6))
    with dashboard(lesson.path, "--classroom", "--address", "127.0.0.1") as started:
        yield started


def test_a_study_survives_a_reload_and_no_link_gives_it_away(classroom, new_page, page, tmp_path):
    assert page.goto(f"{classroom.url}/corpus").status == 403
    page.goto(f"{classroom.url}/corpus?join=owl")
    page.get_by_text("Start a study with your files").click()
    upload = {"name": "diary.csv", "mimeType": "text/csv", "buffer": TALK}
    page.locator("input[type=file]").set_input_files(upload)
    page.get_by_role("button", name="Read the files").click()
    expect(page.get_by_text("Study: diary")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Study: diary")).to_be_visible()
    assert "entrain_visitor" not in page.evaluate("document.cookie")

    expect(page.get_by_text("This study is the folder diary")).to_be_visible()
    assert tmp_path.name not in page.content()
    open_tab(page, "Conditions and outcomes")
    page.get_by_text("Reproduce this").click()
    expect(page.get_by_test_id("stCode").first).to_contain_text("Study('diary')")
    assert tmp_path.name not in page.content()

    with new_page() as other:
        # Chromium takes any such name for loopback. Students reach the host by a name of its own.
        link = page.url.replace("127.0.0.1", "teacher.localhost")
        other.goto(f"{link}{'&' if '?' in link else '?'}join=owl")
        expect(other.get_by_text("Study: Lesson")).to_be_visible()
        settle(other)
        other.get_by_text("Start a study with your files").click()
        other.get_by_role("tab", name="Open a study").click()
        expect(other.locator(".st-key-open_study")).to_be_visible()
        settle(other)
        other.get_by_role("combobox", name="Your studies and the samples").click()
        expect(other.get_by_role("option")).to_have_text(
            ["Synthetic picture game", "Synthetic teams"]
        )
        assert other.get_by_test_id("stMain").get_by_test_id("stTextInput").count() == 0

    assert len(list(tmp_path.glob("temporary/entrain-classroom-*/visitors/*"))) == 2
    classroom.process.terminate()
    classroom.process.wait()
    assert not list(tmp_path.glob("temporary/entrain-classroom-*"))
