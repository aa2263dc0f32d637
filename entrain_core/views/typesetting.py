"""A table of text as HTML for a page, as HTML for Word, or as LaTeX. Users' text stays text."""

import re
from collections.abc import Iterable, Iterator
from html import escape

import pandas as pd

# In LaTeX's article class at \footnotesize, in the width of a digit.
_LINE_LETTERS, _LINES_PER_PAGE = 81, 48
_NUMBER_LETTERS, _TEXT_LETTERS, _PADDING = 22, 17, 1.5
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi _ pi rho varsigma "
    "sigma tau upsilon varphi chi psi omega"
)
_SYMBOLS = {chr(ord("α") + place): name for place, name in enumerate(_GREEK.split()) if name != "_"}
_SYMBOLS |= {letter.upper(): _SYMBOLS[letter].title() for letter in "γδθλξπσψω"}
_SYMBOLS |= {"Φ": "Phi", "×": "times", "±": "pm", "≤": "leq", "≥": "geq", "≠": "neq"}
_SYMBOLS |= {"≈": "approx", "→": "rightarrow", "←": "leftarrow", "†": "dagger", "·": "cdot"}
_LATEX = {character: f"$\\{name}$" for character, name in _SYMBOLS.items()}
_LATEX |= {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "−": "$-$",
    "—": "---",
    "“": "``",
    "”": "''",
    "‘": "`",
    "’": "'",
    "…": r"\dots{}",
    "²": r"\textsuperscript{2}",
    "–": "--",
    "\n": " ",
}

_UNWRAPPED_LETTERS = 28
STYLE = """
.printed { max-height: 36rem; overflow: auto; border-block: 1px solid; }
.printed table { border-collapse: collapse; width: 100%; font-size: .82rem; }
.printed th, .printed td { padding: .2rem .55rem; text-align: left; vertical-align: top; }
.printed td { white-space: nowrap; font-variant-numeric: tabular-nums; }
.printed td.long { white-space: normal; min-width: 13rem; }
.printed th { position: sticky; top: 0; background: Canvas; box-shadow: 0 1px; }
.printed tbody tr:nth-child(even) { background: rgba(138, 143, 152, .09); }
@media print { .printed { max-height: none; overflow: visible; } .printed th { position: static; } }
"""


def to_html(table: pd.DataFrame, note: str = "") -> str:
    """A page with one table. Its rules are inline styles, which Word keeps on pasting."""

    def row(cells: Iterable[str], tag: str, rules: str) -> str:
        return "".join(
            f'<{tag} style="text-align:{"right" if place else "left"};padding:2pt 6pt;{rules}">'
            f"{escape(cell)}</{tag}>"
            for place, cell in enumerate(cells)
        )

    top, bottom = "border-top:1pt solid black;", "border-bottom:1pt solid black;"
    rows = [row(table.columns, "th", top + bottom)]
    rows += [
        row(cells, "td", bottom * (place == len(table)))
        for place, cells in enumerate(table.to_numpy(), start=1)
    ]
    body = "\n".join(f"<tr>{cells}</tr>" for cells in rows)
    return (
        '<!doctype html>\n<meta charset="utf-8">\n<title>Results</title>\n'
        f'<table style="border-collapse:collapse">\n{body}\n</table>\n<p>{escape(note)}</p>\n'
    )


def to_latex(table: pd.DataFrame, note: str = "") -> str:
    """A table with booktabs rules that fits the width of an article's text.

    Long cells wrap, and a "Note" column becomes numbered notes. Columns that still don't fit go on
    in further panels, which repeat the labels. A long table runs over several pages.
    """
    table, footnotes = _with_marks(table.astype("str"))
    panels, height = [], 0.0
    for widths in _panels(table):
        # Each cell begins with a space of no width, so that its first word can be hyphenated.
        columns = "".join(
            rf">{{\{'raggedright' if is_text else 'raggedleft'}\arraybackslash\hspace{{0pt}}}}"
            rf"p{{\dimexpr{width / _LINE_LETTERS:.3f}\linewidth-2\tabcolsep\relax}}"
            for width, is_text in widths.values()
        )
        rows = [
            " & ".join(map(_latex, cells)) + r" \\"
            for cells in (widths, *table[list(widths)].to_numpy())
        ]
        panels.append((columns, [r"\toprule", rows[0], r"\midrule"], [*rows[1:], r"\bottomrule"]))
        lines = [table[name].str.len() / (0.8 * width) for name, (width, _) in widths.items()]
        height += 4 + (pd.concat(lines, axis="columns").max(axis="columns") // 1 + 1).sum()
    caption = rf"\caption{{{_latex(note)}}}"
    notes = [rf"\par\noindent {_latex(each)}" for each in footnotes]
    size = r"\footnotesize\setlength{\tabcolsep}{2pt}"
    if height + len(note + "".join(footnotes)) / 60 > _LINES_PER_PAGE:
        lines = [r"% Needs \usepackage{array,booktabs,longtable}.", "{" + size]
        for number, (columns, head, body) in enumerate(panels, 1):
            end = [caption] if number == len(panels) else []
            lines += [rf"\begin{{longtable}}{{{columns}}}", *head, r"\endhead", *body, *end]
            lines += [r"\end{longtable}", *[r"\addtocounter{table}{-1}"] * (not end)]
        lines += [*notes, r"\par}"]
    else:
        lines = [r"% Needs \usepackage{array,booktabs}.", r"\begin{table}\centering" + size]
        for columns, head, body in panels:
            lines += [
                rf"\begin{{tabular}}{{{columns}}}",
                *head,
                *body,
                r"\end{tabular}\par\medskip",
            ]
        lines += [*notes, caption, r"\end{table}"]
    text = "\n".join(lines) + "\n"
    if re.search(r"[^\x00-\u017f]", text):
        text = "% Some letters need XeLaTeX or LuaLaTeX, and a font that has them.\n" + text
    return text


def _panels(table: pd.DataFrame) -> Iterator[dict[str, tuple[float, bool]]]:
    """For each panel, its columns' widths in letters, and whether each holds text that wraps."""
    longest = {name: max(map(len, table[name]), default=0) for name in table}
    is_text = {name: longest[name] > _NUMBER_LETTERS or name == table.columns[0] for name in table}
    least = {
        name: _PADDING
        + max(
            *(1.2 * min(len(word), _NUMBER_LETTERS) for word in (*name.split(), "")),
            min(longest[name], _TEXT_LETTERS) if is_text[name] else 1.1 * longest[name],
        )
        for name in table
    }
    names = list(table)
    labels = names[: 1 if table[names[0]].is_unique else 2]
    groups = [list(labels)]
    for name in names[len(labels) :]:
        if sum(least[each] for each in (*groups[-1], name)) > _LINE_LETTERS:
            groups.append(list(labels))
        groups[-1].append(name)
    for group in groups:
        wishes = {name: max(longest[name] + _PADDING - least[name], 0) for name in group}
        spare = _LINE_LETTERS - 0.5 - sum(least[name] for name in group)
        share = min(max(spare, 0) / max(sum(wishes.values()), 1), 1)
        yield {name: (least[name] + share * wishes[name], is_text[name]) for name in group}


def _latex(text: str) -> str:
    escaped = text.translate(str.maketrans(_LATEX))
    # Let long names break, as at the underscores and colons of column names.
    escaped = re.sub(r"(\\_|:(?! )|[^\W\d_]{14}(?=[^\W\d_]{4}))", r"\1\\allowbreak{}", escaped)
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped)


def _with_marks(printed: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The table with a mark in place of each "Note", and each different note after its mark."""
    notes = filter(None, printed["Note"].unique()) if "Note" in printed else []
    marks = {note: f"({number})" for number, note in enumerate(notes, 1)}
    if "Note" in printed:
        printed = printed.assign(Note=[marks.get(note, "") for note in printed["Note"]])
    return printed, [f"{mark} {note}" for note, mark in marks.items()]


def as_html(printed: pd.DataFrame) -> tuple[str, list[str]]:
    """The table, with a mark in place of each "Note", and each different note as plain text."""
    printed, footnotes = _with_marks(printed)
    head = "".join(f"<th>{escape(str(column))}</th>" for column in printed)
    rows = "\n".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in printed.to_numpy())
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"
    return f'<div class="printed">{table}</div>', footnotes


def _cell(value: object) -> str:
    text = str(value)
    opening = "<td class=long>" if len(text) > _UNWRAPPED_LETTERS else "<td>"
    return f"{opening}{escape(text)}</td>"
