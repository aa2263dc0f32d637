"""One HTML file of headings, text, figures and tables. Callers pass plain text."""

import base64
import hashlib
import io
import re
from collections.abc import Callable, Collection, Iterable
from functools import partial
from html import escape
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import plotly.graph_objects as go
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from entrain_core.figures import downloads
from entrain_core.formats.delimited import write_csv
from entrain_core.formats.workbooks import MIME, write_workbook
from entrain_core.views import typesetting

_ROWS_IN_SIGHT = 16
_VERBS = (
    "add|bring|check|choose|click|compare|correct|give|install|leave|name|pick|read|run|see|set|"
    "switch|train|update|use"
)
# Notes in the results tell the user what to do about them. A report's reader can do none of it.
_INSTRUCTION = re.compile(
    rf"(?:(?:^|(?<=\. ))(?:(?:For|If|Otherwise|Or|To)\b[^.]*?[,:] (?:{_VERBS})|{_VERBS.title()})"
    rf"|(?<=: )to \w+ it, (?:{_VERBS})) (?:[^.]|\.(?! |$))*\.(?: |$)"
)
_DRAW = """
for (const plot of document.querySelectorAll("[data-plot]")) {
  const { data, layout } = JSON.parse(plot.dataset.plot);
  Plotly.newPlot(plot, data, layout, { displayModeBar: false, responsive: true });
}
"""


def without_instructions(text: str, own: Collection[str] = ()) -> str:
    """The text without its sentences in the imperative.

    A sentence stays if it is part of one of the user's ``own`` texts, or begins with one.
    """

    def kept(found: re.Match[str]) -> str:
        sentence = found[0].strip().removesuffix(".")
        starts = (re.match(rf"{re.escape(each)}(?!\w)", sentence) for each in own)
        return found[0] if any(starts) or any(sentence in each for each in own) else ""

    return re.sub(r":$", ".", _INSTRUCTION.sub(kept, text).strip())


class Document:
    """Parts are added in reading order. Figures and tables are numbered as they come."""

    def __init__(self, title: str, *, synthetic: bool, own: Collection[str]) -> None:
        self._title, self._synthetic = title, synthetic
        self._reworded = partial(without_instructions, own=own)
        self._parts: list[str] = []
        self._sections: list[str] = []
        self._figures = self._tables = 0

    def section(self, title: str) -> None:
        self._sections.append(title)
        self._parts.append(f'<h2 id="section-{len(self._sections)}">{escape(title)}</h2>')

    def subsection(self, title: str) -> None:
        self._parts.append(f"<h3>{escape(title)}</h3>")

    def text(self, text: str, kind: str = "plain") -> None:
        """A paragraph, unless it is empty. Other kinds: see ``document.css``."""
        if text := self._reworded(text):
            self._parts.append(f'<p class="{kind}">{escape(text)}</p>')

    def items(self, lines: Iterable[str]) -> None:
        items = (f"<li>{escape(self._reworded(line))}</li>" for line in lines)
        self._parts.append(f"<ul>{''.join(items)}</ul>")

    def code(self, text: str, summary: str) -> None:
        self._parts.append(
            f"<details><summary>{escape(summary)}</summary><pre>{escape(text)}</pre></details>"
        )

    def figure(self, figure: go.Figure, caption: str) -> None:
        self._figures += 1
        caption = self._reworded(caption)
        drawn = figure.to_plotly_json()
        drawn["layout"]["template"] = downloads.PRINT_TEMPLATE
        for trace in drawn["data"]:
            # WebGL needs to evaluate code, which the page forbids.
            trace["type"] = "scatter" if trace["type"] == "scattergl" else trace["type"]
        plot = escape(to_json_plotly(drawn), quote=False).replace("'", "&#39;")
        buttons = downloads.buttons(f"figure-{self._figures}", synthetic=self._synthetic)
        self._parts.append(
            f"<figure><div data-plot='{plot}'></div>{buttons}"
            f"<figcaption><b>Figure {self._figures}.</b> {escape(caption)}</figcaption></figure>"
        )

    def table(
        self, printed: pd.DataFrame, caption: str, numbers: pd.DataFrame | None = None
    ) -> None:
        """A table of text. Its downloads hold ``numbers``, the unrounded ones, if given.

        A column "Note" becomes numbered footnotes.
        """
        self._tables += 1
        caption = self._reworded(caption)
        source = printed if numbers is None else numbers
        name = downloads.file_stem(f"table-{self._tables}", synthetic=self._synthetic)
        if "Note" in printed:
            printed = printed.assign(Note=printed["Note"].map(self._reworded))
        shown, footnotes = typesetting.as_html(printed)
        links = _link("CSV", lambda file: write_csv(source, file), f"{name}.csv", "text/csv")
        links += _link("Excel", lambda file: write_workbook(source, file), f"{name}.xlsx", MIME)
        if len(printed) > _ROWS_IN_SIGHT:
            caption += f" ({len(printed):,} rows)"
        self._parts.append(
            f'<p class="caption"><b>Table {self._tables}.</b> {escape(caption)}</p>'
            f'{shown}<div class="figure-downloads">{links}</div>'
        )
        for footnote in footnotes:
            self.text(footnote, "footnote")

    def html(self) -> str:
        """The page's policy lets it run its own two scripts, and load nothing."""
        scripts = [get_plotlyjs(), downloads.script() + _DRAW]
        hashes = " ".join(
            f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
            for script in scripts
        )
        policy = (
            f"default-src 'none'; script-src {hashes}; style-src 'unsafe-inline'; "
            "img-src data: blob:; base-uri 'none'; form-action 'none'"
        )
        style = Path(__file__).with_suffix(".css").read_text(encoding="utf-8") + downloads.STYLE
        style += typesetting.STYLE
        contents = "".join(
            f'<a href="#section-{number}">{escape(title)}</a>'
            for number, title in enumerate(self._sections, 1)
        )
        lines = [
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<link rel="icon" href="data:,"><title>{escape(self._title)}</title>',
            f"<style>{style}</style></head><body>",
            f"<h1>{escape(self._title)}</h1><nav>{contents}</nav>",
            "<noscript><p>The figures need JavaScript.</p></noscript>",
            *self._parts,
            *(f"<script>{script}</script>" for script in scripts),
            "</body></html>\n",
        ]
        return "\n".join(lines)


def is_report(file: Path) -> bool:
    """Whether a file begins as every report does."""
    with file.open("rb") as content:
        start = content.read(2_000)
    return b"Content-Security-Policy" in start and "<title>Entrainment in “".encode() in start


def _link(label: str, write: Callable[[BinaryIO], None], name: str, mime: str) -> str:
    content = io.BytesIO()
    write(content)
    address = f"data:{mime};base64,{base64.b64encode(content.getvalue()).decode()}"
    return f'<a download="{name}" href="{address}">↓ {label}</a>'
