"""The lessons on a projector and on a phone, and the way from Review to the conversation."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.dashboard import settle
from entrain_core.review.verdicts import EXCLUDED
from entrain_core.study.folder import Study
from entrain_core.study.reviewing import open_reviewer
from tests.review.studies import accents, spoken_study

# The figure that each lesson's controls act on.
FIGURES = {
    "1 Entrainment": "simulated_pair",
    "2 Contours": "built_contour",
    "3 Sequences": "levenshtein_matrix",
    "4 Style": "lesson_curve",
    "5 Chance": "stepwise_noise",
    "6 Following": "decay",
    "7 Guess": "pair_to_judge",
}
# Notes, in every frame, how far down the page each control is.
WATCH = """
window.places = {};
const watch = () => {
  for (const name of ["stPopoverButton", "stSelectbox"]) {
    const main = document.querySelector("[data-testid=stMain]");
    const control = main?.querySelector(`[data-testid=${name}]`);
    if (control) (places[name] ??= new Set()).add(Math.round(control.getBoundingClientRect().top));
  }
  requestAnimationFrame(watch);
};
watch();
"""
FITS_A_PHONE = """(name) => {
  const box = document.querySelector(`.st-key-${name} .main-svg`).getBoundingClientRect();
  return box.width > 300 && box.right <= 390;
}"""


@pytest.fixture
def resized(page):
    yield lambda width, height: page.set_viewport_size({"width": width, "height": height})
    page.set_viewport_size({"width": 1280, "height": 900})


@pytest.mark.slow
def test_each_lesson_fits_a_projector_and_a_phone_and_holds_still(page, visit, resized, tmp_path):
    visit(Study.create(tmp_path / "empty").path, "learn")
    for lesson, name in FIGURES.items():
        resized(1280, 720)
        page.evaluate(WATCH if lesson == "4 Style" else "0")
        page.get_by_role("radio", name=lesson).click()
        figure = page.locator(f".st-key-{name} .main-svg").first
        expect(figure).to_be_visible()
        settle(page)
        if lesson == "4 Style":
            assert page.evaluate("Object.values(places).map((each) => each.size)") == [1, 1]
        for shown in [figure, *page.get_by_test_id("stMetricValue").all()]:
            box = shown.bounding_box()
            assert box["y"] + box["height"] <= 720, lesson

        resized(390, 844)
        page.wait_for_function(FITS_A_PHONE, arg=name)


def test_a_card_and_a_decision_lead_to_their_utterance(page, visit, tmp_path_factory):
    study = spoken_study(tmp_path_factory)
    reviewer = open_reviewer(study, "Ada")
    reviewer.judge(accents(reviewer, 3)[0], EXCLUDED)
    link = page.get_by_role("link", name="Read it in its conversation")

    visit(study.path, "review?utterance=2")
    expect(link).to_have_attribute("href", re.compile(r"conversation\?.*utterance=2\b"))
    page.get_by_role("tab", name="Log").click()
    page.get_by_text("Select a decision").wait_for()
    settle(page)
    page.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 52})
    link.click()
    page.wait_for_url(re.compile(r"/conversation\?.*utterance=3\b"))
