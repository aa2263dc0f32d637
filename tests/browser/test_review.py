import re
from functools import partial

import pytest
from playwright.sync_api import expect

from benchmarks.dashboard import dashboard, free_port, settle
from entrain_core.study.library import note_opened
from entrain_core.study.reviewing import open_reviewer
from tests.browser.clicking import changing_the_address, choose
from tests.review.studies import decisions, spoken_study, updated


def open_queue(page, server, name=None):
    page.goto(f"{server.url}/review?review=Accents")
    expect(page.locator(".card")).to_be_focused()
    if name:
        page.get_by_role("textbox", name="Reviewer").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator(".card")).to_be_focused()
        settle(page)
        assert name not in page.url
    expect(page.locator(".progress")).to_contain_text("Item 1 of")


def press(page, keys, told):
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator(".message")).to_have_text(re.compile(told))


@pytest.fixture
def study(server_folder, server, tmp_path_factory):
    """The one that the shared server opens."""
    made = spoken_study(tmp_path_factory)
    note_opened(server_folder / "home", made.path)
    return made


@pytest.fixture(scope="module")
def held(tab):
    """The server's answers wait while this list isn't empty, as they do when it is slow."""
    waiting = []

    def connect(socket):
        socket.connect_to_server().on_message(
            lambda sent: (
                waiting.append(partial(socket.send, sent)) if waiting else socket.send(sent)
            )
        )

    tab.route_web_socket("**/stream", connect)
    return waiting


def release(held):
    while held:
        held[0]()
        del held[0]


@pytest.mark.slow
def test_a_review_by_keyboard_survives_another_k(page, server, study):
    log, contours = open_reviewer(study).log, len(study.contours.query("level == 'local'"))
    open_queue(page, server, "Ada")
    press(page, ["Enter", "Enter", "x"], "Saved: Exclude")  # Faster than the server answers.
    for key, name in zip("1234", ["fall", "rise", "peak", "valley"], strict=True):
        press(page, key, f"Saved: .* “{name}”")
    press(page, ["n", *"hush", "Enter"], "Saved: Note: hush")
    press(page, "h", "Saved: Halve")
    press(page, "u", "Undone: Halve")
    press(page, ".a", "Saved: .* accent at")
    press(page, ["y", *"dry", "Enter"], "Saved: Set the style category to “dry”")
    expect(page.locator(".progress")).to_have_text(f"Item 8 of {contours}")

    second = page.context.new_page()
    open_queue(second, server)
    expect(second.get_by_role("textbox", name="Reviewer")).to_have_value("Ada")
    settle(second)
    press(second, ["ArrowRight", "x"], "Saved: Exclude")
    press(page, "d", "Saved: Double")
    second.close()

    made = decisions(study)
    assert len(log.read()) == 14 and set(made["reviewer"]) == {"Ada"}
    assert made["state"].value_counts().to_dict() == {"applies": 12, "undone": 1}

    study.change_settings(intonation={"local_classes": 3})
    updated(study)
    page.goto(f"{server.url}/review?review_tab=Log")
    expect(page.get_by_text("No longer applying:")).to_be_visible()

    now = decisions(study)
    lapsed = now[now["state"] == "no longer applies"]
    expect(page.get_by_text(f"no longer applies ({len(lapsed)})")).to_be_visible()
    expect(page.get_by_text(f"applies ({12 - len(lapsed)})")).to_be_visible()
    assert now["id"].tolist() == made["id"].tolist()
    assert lapsed["reason"].str.startswith("No class now has the shape").all()
    for decision in log.read():
        if decision.shape and decision.id not in set(lapsed["id"]):
            row = study.contours.query("level == 'local' and start == @decision.start")
            assert row["class_name"].item() == decision.shape.name
    assert study.table("skipped")["note"].eq("It was excluded in review.").sum() == 2
    assert study.utterances["style_category"].dropna().tolist() == ["dry"]


def test_a_new_queue_leaves_the_keys_to_a_field_that_is_being_typed_in(page, server, study, held):
    open_queue(page, server)
    name, progress = page.get_by_role("textbox", name="Reviewer"), page.locator(".progress")
    before = progress.inner_text()
    page.get_by_role("combobox", name="Order").click()
    held.append(lambda: None)
    page.get_by_role("option", name="Random sample").click()
    name.click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("A")
    release(held)
    expect(progress).not_to_have_text(before)
    page.keyboard.type("dx")  # On the card, these double the F0 and exclude the contour.
    expect(name).to_have_value("Adx")
    page.keyboard.press("Enter")
    expect(page.locator(".card")).to_be_focused()
    press(page, "h", "Saved: Halve")
    with changing_the_address(page):
        choose(page, "Order", "Most doubtful first")
    expect(page.locator(".card")).to_be_focused()
    assert decisions(study)["reviewer"].tolist() == ["Adx"]


def test_verdicts_outlast_restarts_and_a_reload_under_their_reviewers_name(
    new_page, tmp_path_factory
):
    study, port, page = spoken_study(tmp_path_factory), free_port(), new_page()
    banner, progress = page.locator(".unsaved"), page.locator(".progress")

    def made():
        return decisions(study)[["reviewer", "action"]].to_numpy().tolist()

    with dashboard(study.path, port=port) as server:
        open_queue(page, server, "Ada")
        with new_page() as elsewhere:
            open_queue(elsewhere, server, "Bo")
        server.process.kill()  # Before any key, after which Streamlit doesn't rerun the page.
    with dashboard(study.path, port=port) as server:
        page.wait_for_selector('[data-test-connection-state="CONNECTED"]')
        page.locator(".card").focus()
        press(page, ["Enter", "x"], "Saved: Exclude")
        assert made() == [["Ada", "accept"], ["Ada", "exclude"]]
        expect(progress).to_contain_text("Item 1 of")
        settle(page)
        server.process.kill()
    page.locator(".card").focus()
    for key in ("x", "Enter"):
        page.keyboard.press(key)
    expect(banner).to_contain_text("Not saved yet: 2")
    expect(banner).to_be_in_viewport()
    page.goto("about:blank")
    with dashboard(study.path, port=port) as server:
        page.goto(f"{server.url}/review?review_tab=Log")
        expect(page.get_by_text("4 decisions, by state: applies (4)")).to_be_visible()
        expect(page.get_by_role("textbox", name="Reviewer")).to_have_value("Ada")
        page.wait_for_function("!Object.keys(localStorage).some(key => key.includes('unsaved'))")
    page.close()
    assert made()[2:] == [["Ada", "exclude"], ["Ada", "accept"]]
    assert not decisions(study).duplicated("start").any()


def test_keys_wait_for_a_slow_server_and_a_grid_and_an_inventory_are_reviewed(
    page, server, study, held
):
    open_queue(page, server, "Ada")
    held.append(lambda: None)
    for key in ["h", "d", *["Enter"] * 6, "ArrowLeft", "x", "n", *"hush", "Enter"]:
        page.keyboard.press(key)
    release(held)
    expect(page.locator(".message")).to_contain_text("Saved: Note: hush")
    actions = ["halve", "double", *["accept"] * 6, "exclude", "note"]
    assert decisions(study)["action"].tolist() == actions

    press(
        page,
        ["w", "ArrowDown", "ArrowUp", "ArrowDown", "ArrowUp", "Escape", "n", "a", "Enter"],
        "Note: a",
    )
    assert "speaker" not in decisions(study)["action"].array
    edge = page.locator('[data-handle="start"]').bounding_box()
    page.mouse.click(edge["x"] + 20, edge["y"] + edge["height"] - 15)  # The row of words.
    expect(page.locator(".title")).to_contain_text("Word")
    press(page, ".e", "Saved: Set the word")

    page.get_by_role("tab", name="Grid").click()
    page.locator(".tile .words").nth(1).click()
    press(page, [" ", "ArrowRight", "2", "Enter"], r"Saved: \d+ decisions")
    assert decisions(study)["action"].tolist().count("classify") == 1

    page.get_by_role("tab", name="Inventories").click()
    page.get_by_role("button", name="Add").click()
    page.get_by_role("button", name="Label examples").click()
    expect(page.locator(".learning")).to_contain_text("Learned from")
    expect(page.locator(".card")).to_be_focused()
    press(page, "1111113", "Saved: Label “peak” in My labels")
    assert decisions(study)["action"].tolist().count("label") == 7
