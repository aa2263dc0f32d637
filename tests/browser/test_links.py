"""The address says what is on screen, one action is one step of Back, and points lead to talk."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.dashboard import settle
from tests.browser.clicking import (
    changing_the_address,
    choose,
    click_point,
    go_to,
    is_on,
    open_tab,
)
from tests.report.studies import written_study
from tests.review.studies import spoken_study


def combobox(page, label):
    return page.get_by_role("combobox", name=label)


def point(page, figure, trace, number):
    traces = page.locator(f".st-key-{figure} .scatterlayer .scatter")
    return traces.nth(trace).locator(".point").nth(number)


def test_back_returns_through_lessons_and_their_controls(page, visit, tmp_path_factory):
    def check(lesson, typed=None):
        expect(page.get_by_role("radio", name=lesson)).to_be_checked()
        if typed:
            expect(page.get_by_role("textbox", name="One sequence")).to_have_value(typed)
        settle(page)

    visit(written_study(tmp_path_factory), "learn?lesson=3+Sequences")
    check("3 Sequences", "efgab")
    with changing_the_address(page):
        page.get_by_role("textbox", name="One sequence").fill("123")
        page.keyboard.press("Enter")
    with changing_the_address(page):
        page.get_by_role("radio", name="2 Contours").click()
    page.go_back()
    check("3 Sequences", "123")
    page.reload()
    check("3 Sequences", "123")
    page.go_back()
    check("3 Sequences", "efgab")
    page.go_forward()
    check("3 Sequences", "123")
    go_to(page, "Corpus")
    go_to(page, "Learn")
    check("3 Sequences", "123")
    page.go_back()
    is_on(page, "Corpus")


@pytest.mark.slow
def test_points_lead_from_all_teams_to_an_intervals_talk(page, visit, tmp_path_factory):
    """A conversation has 5 intervals and 40 utterances of 3 s."""
    visit(written_study(tmp_path_factory), "convergence")
    click_point(page, point(page, "all_curves", 0, 7))
    is_on(page, "Convergence", "One conversation")
    link = page.url
    page.go_back()
    is_on(page, "Convergence", "All teams")
    page.goto(link)
    is_on(page, "Convergence", "One conversation")
    expect(combobox(page, "Conversation")).to_have_value("t1hard")
    expect(page.get_by_role("radio", name="3", exact=True)).to_be_checked()

    click_point(page, point(page, "team_difference", 2, 3))
    is_on(page, "Conversation")
    expect(combobox(page, "Conversation")).to_have_value("t1hard")
    expect(page.locator("article.chosen")).to_be_in_viewport()
    expect(page.locator("article.chosen")).to_contain_text("1:12")
    page.go_back()
    is_on(page, "Convergence", "One conversation")
    assert page.url == link


def test_points_lead_from_the_forest_to_a_conversation(page, visit, tmp_path_factory):
    visit(written_study(tmp_path_factory), "?overview_tab=Against+chance&overview_family=labels")
    click_point(page, page.locator(".st-key-measures_against_chance .point").first)
    is_on(page, "Overview", "One measure")
    page.go_back()
    is_on(page, "Overview", "Against chance")
    page.go_forward()
    is_on(page, "Overview", "One measure")
    measure = combobox(page, "Measure").input_value()

    points = page.locator(".st-key-real_and_chance .point")
    name = points.first.evaluate(
        "node => node.closest('.plot').data[0].customdata[node.__data__.i]"
    )
    click_point(page, points.first)
    is_on(page, "Conversation")
    expect(combobox(page, "Conversation")).to_have_value(name)
    page.go_back()
    is_on(page, "Overview", "One measure")
    expect(combobox(page, "Measure")).to_have_value(measure)


@pytest.mark.slow
def test_a_pair_leads_to_its_stylization_and_the_arrow_keys_step(page, visit, tmp_path_factory):
    visit(spoken_study(tmp_path_factory), "intonation?intonation_tab=Classes")
    page.get_by_role("button", name="“").first.click()
    expect(page.get_by_text("Resynthesized with the stylized F0")).to_be_visible()
    is_on(page, "Intonation", "Utterance")
    open_tab(page, "Dialogue acts")

    go_to(page, "Sequences")
    open_tab(page, "The pairs behind it")
    with changing_the_address(page):
        page.keyboard.press("ArrowRight")
    expect(page.get_by_role("spinbutton")).to_have_value("2")
    is_on(page, "Sequences", "The pairs behind it")
    expect(page.locator("audio")).to_have_count(2)

    link = page.get_by_role("link", name="See its stylization").last
    utterance = int(link.get_attribute("href").rpartition("utterance=")[2])
    link.click()
    is_on(page, "Intonation", "Utterance")
    expect(combobox(page, "Utterance")).to_have_value(re.compile(rf"^{utterance + 1}\. "))
    page.go_back()
    is_on(page, "Sequences", "The pairs behind it")
    expect(page.get_by_role("spinbutton")).to_have_value("2")
    page.go_forward()
    is_on(page, "Intonation", "Utterance")
    page.get_by_text("Spectrogram", exact=True).click()
    expect(page.locator(".heatmaplayer image")).to_have_count(1)
    page.get_by_role("button", name="Previous").click()
    expect(page).to_have_url(re.compile(rf"utterance={utterance - 1}\b"))


@pytest.mark.slow
def test_pages_share_a_conversation_and_keep_their_choices(page, visit, server, tmp_path_factory):
    def check(title, tab, name):
        is_on(page, title, tab)
        expect(combobox(page, "Conversation")).to_have_value(name)
        expect(page).to_have_url(re.compile(f"conversation={name}"))

    visit(study := written_study(tmp_path_factory), "convergence?curve=function_words_unweighted")
    open_tab(page, "Who follows whom")
    with changing_the_address(page):
        choose(page, "Conversation", "t1easy")
    go_to(page, "Conversation")
    check("Conversation", "Dialogue", "t1easy")
    choose(page, "Conversation", "t2easy")
    check("Conversation", "Dialogue", "t2easy")
    page.go_back()
    check("Conversation", "Dialogue", "t1easy")
    page.go_back()
    check("Convergence", "Who follows whom", "t1easy")
    page.go_forward()
    check("Conversation", "Dialogue", "t1easy")

    page.goto(f"{server.url}/conversation?conversation=t3easy")  # A new session, as on a reload.
    check("Conversation", "Dialogue", "t3easy")
    go_to(page, "Convergence")
    check("Convergence", "Who follows whom", "t3easy")
    visit(study, "convergence")
    is_on(page, "Convergence", "All teams")


def test_another_study_has_its_own_choices_and_a_link_keeps_its_study(page, visit, demo):
    visit(demo, "convergence?curve=style")
    expect(combobox(page, "Feature")).to_have_value("stylebook score")
    link = page.url
    go_to(page, "Corpus")
    page.get_by_role("tab", name="Open a study").click()
    combobox(page, "Your studies and the samples").fill("Synthetic teams")
    page.get_by_role("option", name="Synthetic teams").click()
    page.locator(".st-key-open_study button").click()
    expect(page.get_by_text("Study: Synthetic teams")).to_be_visible()
    settle(page)
    go_to(page, "Convergence")
    expect(combobox(page, "Feature")).to_have_value("function words, weighted")
    page.goto(link)
    expect(page.get_by_text("Study: Synthetic picture game")).to_be_visible()
    expect(combobox(page, "Feature")).to_have_value("stylebook score")
