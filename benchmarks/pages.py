"""Page changes and controls in Chromium, against a bare Streamlit app with the same figures.

usage: python -m benchmarks.pages STUDY...

A new server opens each analyzed STUDY. Every page and tab is opened once and every control is
changed once, so nearly all are first uses. The figures on screen after each step are recorded. The
bare app then takes the same steps: it holds those figures in memory, and draws them with
``st.plotly_chart`` below a button and a heading, without Entrain's text, tables and controls.

A step lasts from the click or key to the end of the last frame that it causes. Goal: Entrain's 95th
percentile is at most 1.5 times the bare app's.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Locator, Page

from benchmarks.dashboard import UNDRAWN, chromium, dashboard, plain_app
from entrain_core import Study

# steps.json has a list for each page, and in it the figures of each step by their names.
_BARE = """
import json
from pathlib import Path

import plotly.io
import streamlit as st

@st.cache_resource
def load():
    pages = json.loads(Path(__file__).with_name("steps.json").read_bytes())
    return [[{k: plotly.io.from_json(v) for k, v in s.items()} for s in steps] for steps in pages]

def page(number, steps):
    def draw():
        at = st.session_state[number] = st.session_state.get(number, 0) + st.button("Next")
        st.header(f"Page {number}, step {at}")
        for name, figure in steps[at].items():
            st.plotly_chart(figure, key=name)
    return st.Page(draw, title=f"Page {number}", url_path=number)

st.set_page_config(layout="wide")
st.navigation([page(str(n), steps) for n, steps in enumerate(load())], expanded=True).run()
"""
# Notes when the user last acted, the server last answered, and the browser last finished a change.
# Plotly sets `transform` whenever it draws. Long tasks stand for what no observer sees: canvases
# and shadow trees. A table copies itself into its canvas for screen readers, 200 ms later.
_WATCH = """
window.times = {acted: 0, answered: 0, changed: 0};
const note = time => { times.changed = Math.max(times.changed, time) };
for (const kind of ["pointerup", "keydown"])
  addEventListener(kind, event => { times.acted = event.timeStamp }, true);
window.WebSocket = class extends WebSocket {
  constructor(...given) {
    super(...given);
    this.addEventListener("message", () => note(times.answered = performance.now()));
  }
};
const isSeen = node => node.closest?.('[data-testid="stMain"]') && !node.closest("canvas");
const attributeFilter = ["data-test-script-state", "transform"];
new MutationObserver(records => {
  if (records.some(r => r.attributeName || isSeen(r.target)))
    requestAnimationFrame(() => setTimeout(() => note(performance.now())));
}).observe(document, {subtree: true, childList: true, attributeFilter});
new PerformanceObserver(list => {
  for (const task of list.getEntries()) note(task.startTime + task.duration);
}).observe({type: "longtask"});
"""
_AT_REST = f"""() =>
  document.querySelector('[data-test-script-state="notRunning"] [data-testid="stHeading"]')
  && !document.querySelector('{UNDRAWN}, [data-testid="stPlotlyChart"]:not(:has(.main-svg))')
  && times.answered > times.acted && performance.now() - times.changed > 250
"""
_FIGURES = """() => Object.fromEntries([...document.querySelectorAll(".figure")].map(figure =>
  [figure.querySelector("[data-figure]").dataset.figure, figure.firstChild.wanted.spec]))
"""
_CONTROLS = {
    "stSelectbox": "input",
    "stRadio": "label:has(input:not(:checked))",
    "stButtonGroup": 'button:not([aria-checked="true"], [aria-pressed="true"], [aria-label^=Help])',
    "stCheckbox": "label",
    "stSlider": "input, [role=slider]",
}
# The first would change the study and start a job. Lessons are opened as tabs are.
_LEFT_ALONE = ("Model in use", "Lesson")
_VIEWPORT_PIXELS = 1280, 1600


@dataclass
class Step:
    name: str
    is_page_change: bool
    figures: dict[str, str]
    seconds: float
    bare_seconds: float = 0


def at_rest(page: Page) -> float:
    """Wait until nothing changes. Returns the seconds from the last action to the last change."""
    page.wait_for_function(_AT_REST, polling=50, timeout=120_000)
    return float(page.evaluate("times.changed - times.acted")) / 1000


def opened(browser: Browser, url: str) -> Page:
    width, height = _VIEWPORT_PIXELS
    page = browser.new_page(viewport={"width": width, "height": height})
    page.add_init_script(_WATCH)
    page.goto(url)
    at_rest(page)
    return page


def tour(browser: Browser, study: Path) -> list[Step]:
    """Entrain's steps. The first is the arrival, which is not timed."""
    with dashboard(study) as server, opened(browser, server.url) as page:
        steps = [Step("Arrival", True, page.evaluate(_FIGURES), 0)]
        for name in _actions(page):
            seconds = at_rest(page)
            if page.get_by_test_id("stException").count():
                raise RuntimeError(f"{name} failed")
            steps.append(Step(name, ":" not in name, page.evaluate(_FIGURES), seconds))
        return steps


def repeat_bare(browser: Browser, folder: Path, steps: list[Step]) -> None:
    """Take the steps in the bare app, and note their times."""
    pages: list[list[dict[str, str]]] = []
    for step in steps:
        if step.is_page_change:
            pages.append([])
        pages[-1].append(step.figures)
    (folder / "steps.json").write_text(json.dumps(pages), encoding="utf-8")
    with plain_app(folder, _BARE) as server, opened(browser, server.url) as page:
        links = iter(page.get_by_test_id("stSidebarNavLink").all()[1:])
        for step in steps[1:]:
            (next(links) if step.is_page_change else page.get_by_text("Next", exact=True)).click()
            step.bare_seconds = at_rest(page)
            if page.get_by_test_id("stPlotlyChart").count() != len(step.figures):
                raise RuntimeError(f"The bare app did not draw the figures of {step.name}")


def _actions(page: Page) -> Iterator[str]:
    """Open each page and tab, and change each control once. Yields after each."""
    links, main = page.locator(".st-key-navigation a"), page.get_by_test_id("stMain")
    for link in [*links.all()[1:], links.first]:
        title, used = link.inner_text().split()[-1], set[str]()
        link.click()
        yield title
        lessons = main.locator(".st-key-lesson button")
        tabs = lessons if lessons.count() else main.get_by_role("tablist").last.get_by_role("tab")
        inside = main if lessons.count() else main.get_by_role("tabpanel")
        for number, tab in enumerate(tabs.all()):
            name = f"{title}: {tab.inner_text()}"
            if number:
                tab.click()
                yield name
            yield from _controls(inside, name, used)
        yield from _controls(main, title, used)  # Those above the tabs can change the tabs.


def _controls(area: Locator, where: str, used: set[str]) -> Iterator[str]:
    for kind, part in _CONTROLS.items():
        controls = area.locator(f'[data-testid="{kind}"]:visible:not([data-testid="stForm"] *)')
        number = 0
        while number < controls.count():
            control, number = controls.nth(number), number + 1
            labels = control.get_by_test_id("stWidgetLabel").all_text_contents()
            label = labels[0] if labels else (control.text_content() or "").strip()
            if label not in used and not label.startswith(_LEFT_ALONE):
                used.add(label)
                if _change(kind, control.locator(part)):
                    yield f"{where}: {label}"


def _change(kind: str, parts: Locator) -> bool:
    if not parts.count() or parts.first.is_disabled():
        return False
    if kind == "stSlider":
        is_least = parts.first.evaluate("slider => slider.value === slider.min")
        parts.first.press("ArrowRight" if is_least else "ArrowLeft")
        return True
    parts.first.click()
    if kind == "stSelectbox":
        page = parts.page
        page.get_by_role("option").first.wait_for()
        others = page.get_by_role("option", selected=False)
        if not others.count():
            page.keyboard.press("Escape")
            return False
        others.first.click()
    return True


def report(study: Path, steps: list[Step], slowest: int) -> None:
    outdated = ", results marked outdated" * bool(Study(study).outdated)
    print(f"\n{study.name}: {len(steps)} page changes and controls{outdated}")
    print(f"  {'':16} {'Entrain':>8} {'bare':>8} {'ratio':>6}")
    seconds = np.array([(step.seconds, step.bare_seconds) for step in steps])
    for title, share in (("median", 50), ("95th percentile", 95), ("slowest", 100)):
        ours, bare = np.percentile(seconds, share, axis=0)
        print(f"  {title:16} {ours:6.2f} s {bare:6.2f} s {ours / bare:6.2f}")
    for step in sorted(steps, key=lambda step: -step.seconds)[:slowest]:
        print(f"  {'':16} {step.seconds:6.2f} s {step.bare_seconds:6.2f} s  {step.name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", type=Path, metavar="STUDY")
    parser.add_argument("--slowest", type=int, default=8, metavar="N", help="how many to list")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ENTRAIN_HOME"] = str(Path(scratch, "home"))
        for study in arguments.studies:
            with chromium() as browser:
                steps = tour(browser, study)
            with chromium() as browser:
                repeat_bare(browser, Path(scratch), steps)
            report(study, steps[1:], arguments.slowest)


if __name__ == "__main__":
    main()
