"""Take the README's pictures of the synthetic demo, in Chromium.

usage: python -m scripts.make_screenshots
"""

import os
import tempfile
from pathlib import Path

from benchmarks.dashboard import chromium, dashboard, settle

DOCS = Path(__file__).parent.parent / "docs"
ADDRESSES = {"overview": "", "conversation": "conversation", "intonation": "intonation"}


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["ENTRAIN_HOME"] = home  # With no studies, the dashboard opens on the demo.
        with dashboard() as server, chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 900}, color_scheme="light")
            for name, address in ADDRESSES.items():
                page.goto(f"{server.url}/{address}")
                page.locator(".js-plotly-plot").first.wait_for(timeout=120_000)
                settle(page)
                page.screenshot(path=DOCS / f"{name}.png")


if __name__ == "__main__":
    main()
