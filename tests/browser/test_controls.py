"""What only a browser can work: the transcript and its sound, a lasso, and settings in a form."""

import re

import numpy as np
import pandas as pd
import pytest
import soundfile
from playwright.sync_api import expect

from benchmarks.dashboard import settle
from entrain_core.corpus.build import build_corpus
from entrain_core.study.folder import Study
from entrain_core.study.pipeline import analyze
from tests.browser.clicking import is_on
from tests.builders import random_corpus

TEXT = "<img src=x onerror=alert(1)> a **purple kite**"


def test_a_mark_leads_to_its_source_and_back_and_the_text_follows_the_sound(page, visit, tmp_path):
    corpus, study = random_corpus(teams=1), Study.create(tmp_path / "study")
    said = corpus.utterances[["conversation", "speaker", "start", "end", "text"]].copy()
    said.loc[[0, 40], "text"] = TEXT, "that purple kite"
    said.loc[[0, 40], "speaker"] = "A", "B"
    said.loc[0, "start"] = 2.2  # The sound soon reaches the next turn.
    soundfile.write(tmp_path / "talk.wav", np.zeros(8000 * 30), 8000)
    heard = corpus.speakers[["conversation", "speaker"]].assign(path=str(tmp_path / "talk.wav"))
    study.save_corpus(build_corpus(pd.DataFrame(said), recordings=heard))

    chosen = page.locator("article.chosen")
    visit(study, "conversation?utterance=40")
    expect(chosen).to_be_in_viewport()
    settle(page)
    chosen.locator("mark", has_text="purple kite").hover()
    expect(tip := page.locator(".transcript .tip")).to_contain_text(TEXT)
    tip.click()
    expect(chosen).to_contain_text(TEXT)
    expect(page).to_have_url(re.compile("utterance=0"))
    assert page.locator(".transcript img").count() == 0

    chosen.get_by_role("button", name="On").click()
    expect(page.locator("article.playing:not(.chosen)")).to_be_visible()
    page.get_by_role("button", name="■ Stop").click()
    page.go_back()
    expect(chosen).to_contain_text("that purple kite")


@pytest.mark.slow
def test_a_lasso_lists_its_utterances_and_a_row_opens_one(page, visit, tmp_path):
    study = analyze(random_corpus(teams=2, utterances=10), tmp_path, only="style", jobs=1)
    visit(study, "style")
    box = page.locator(".figure .nsewdrag").bounding_box()
    corners = [(0.01, 0.01), (0.99, 0.01), (0.99, 0.99), (0.01, 0.99), (0.01, 0.05)]
    for number, (x, y) in enumerate(corners):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
        if number == 0:
            page.mouse.down()
    page.mouse.up()
    table = (grid := page.get_by_test_id("stDataFrame")).locator("table")
    expect(table).to_have_attribute("aria-rowcount", "41")
    page.get_by_role("radiogroup", name="Colour by").get_by_text("Length").click()
    expect(table.locator("th", has_text="Words")).to_be_attached()
    expect(table).to_have_attribute("aria-rowcount", "41")

    settle(page)
    first = table.locator("tbody tr").first.text_content()
    grid.click(position={"x": 32, "y": 52})  # The first row's button, which a canvas draws.
    is_on(page, "Conversation")
    assert page.locator("article.chosen .words").inner_text().strip() in first


@pytest.mark.slow
def test_a_setting_that_is_changed_back_shows_its_value_and_choices_stay(page, visit, tmp_path):
    study = analyze(random_corpus(teams=2, utterances=20), tmp_path, only="lexical", jobs=1)
    visit(study, "convergence?curve=function_words_unweighted")
    intervals = page.get_by_role("spinbutton", name="Intervals")
    for now, wanted in ((10, 4), (4, 10), (10, None)):
        expect(page.locator(".figure .xtick")).to_have_count(now)
        expect(page.get_by_text("Fall in team difference per interval")).to_be_visible()
        expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
        settle(page)
        feature = page.get_by_role("combobox", name="Feature")
        expect(feature).to_have_value("function words, unweighted")
        if not intervals.is_visible():
            page.get_by_text("Settings", exact=True).click()
        expect(intervals).to_have_value(str(now))
        if wanted:
            intervals.fill(str(wanted))
            page.keyboard.press("Enter")
            page.get_by_role("button", name="Apply to the study").click()
