"""The import screen: each table's columns with their roles, beside the corpus that they give."""

import re

import streamlit as st

from entrain_core.corpus.checks import check_corpus, summary
from entrain_core.corpus.model import Corpus
from entrain_core.formats.column_roles import METADATA_ROLES, ROLES
from entrain_core.formats.import_report import Guess, ImportReport, TablePreview
from entrain_core.formats.options import ReadOptions
from entrain_core.formats.table_rows import KINDS, METADATA
from entrain_core.study.ingest import PendingImport
from entrain_core.views import corpus as views
from entrain_core.wording import counted, shortened, some
from pages.widgets import page
from pages.widgets.corpus.importing import attempt, guess_controls
from pages.widgets.text import plain

_ROLE_TITLES = {
    "dialogue_act": "act",
    "reply_to": "reply to",
    "other": "keep",
    "ignored": "leave out",
}
_ROLES_HELP = (
    "**conversation** may go to several columns, such as batch and round. A **team** is the people "
    "who talk together in several conversations, and a **person** is the same human wherever they "
    "speak. In metadata, the roles say whom a row is about. A column to **keep** can be a "
    "condition or an outcome."
)
_MOST_PROBLEMS, _MOST_TABLES, _MOST_COLUMNS, _MOST_GUESSES = 20, 6, 15, 120
_SHOWN_ROWS, _CELL_CHARACTERS, _COLUMN_PIXELS = 4, 16, 127


def show() -> None:
    """The latest attempt to read files, until it is used or cancelled. The page ends here."""
    change: PendingImport | None = st.session_state.get("attempt")
    if change is None:
        return
    report = change.report
    title = (
        "Is this what your files mean?" if report.is_settled else "These files need your decision"
    )
    st.subheader(title, anchor=False)
    _actions(change, _problems(report))
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _questions(change)
        _tables(change)
        _other_guesses(change)
    with right, st.container(border=True, key="import_result"):
        _result(change.draft, report)
    page.stop()


def _read(change: PendingImport, options: ReadOptions) -> None:
    attempt(change, reading=options, store=False)


def _key(*parts: str) -> str:
    """For a control that shows the latest reading, and so starts anew with each."""
    return "_".join([*parts, str(st.session_state.get("readings", 0))])


def _problems(report: ImportReport) -> list[str]:
    """Shows them, and returns their files. Metadata that doesn't fit yet awaits the answers."""
    is_open = any(guess.topic == "columns" for guess in report.questions)
    waiting = {f for t in report.tables.values() if is_open and t.kind == METADATA for f in t.files}
    problems = {name: text for name, text in report.problems.items() if name not in waiting}
    for problem in list(problems.values())[:_MOST_PROBLEMS]:
        st.error(_for_page(problem), icon=":material/error:")
    bad = [name for name in problems if name]
    if rest := bad[_MOST_PROBLEMS:1000]:
        st.caption(plain("Also: " + ", ".join(rest)))
    return bad


def _for_page(message: str) -> str:
    """A message without the options that do in a command what the controls do here."""
    return plain(re.sub(r":? \(?--(?:column \w+=|skip )NAME\)?", "", message))


def _actions(change: PendingImport, bad: list[str]) -> None:
    report = change.report
    with st.container(horizontal=True, vertical_alignment="center"):
        if bad and any(entry.utterances for entry in report.files.values()):
            label = f"Go on without {'this file' if len(bad) == 1 else counted(len(bad), 'file')}"
            is_mendable = any(set(table.files) & set(bad) for table in report.tables.values())
            if st.button(label, key="go_without", type="secondary" if is_mendable else "primary"):
                attempt(change, reading=report.corrected([], skip=(*report.reading.skip, *bad)))
        elif st.button("Use this reading", type="primary", disabled=not report.is_settled):
            attempt(change, store=True)
        if st.button("Cancel", key="cancel_import"):
            st.session_state.pop("attempt").discard()
            st.rerun()
        st.caption("Until then, the open study stays as it is.", width="content")


def _questions(change: PendingImport) -> None:
    """All open questions in one form. None has an answer filled in, which a click would accept."""
    report, answers = change.report, []
    if not (groups := report.questions_by_text()):
        return
    with st.form("questions"):
        for question, guesses in groups.items():
            first, is_rivalry = guesses[0], len(guesses) > 1 and guesses[0].topic == "columns"
            label = _for_page(
                f"{some(first.files, 2)}: {question}." if first.files else f"{question}."
            )
            if is_rivalry:
                name = st.radio(label, [g.subject for g in guesses], None, plain, horizontal=True)
                answers.append(
                    (next((g for g in guesses if g.subject == name), first), name and first.value)
                )
                continue
            for guess in guesses:
                text = label + (f" **{plain(guess.subject)}**" if len(guesses) > 1 else "")
                answers.append((guess, _ask(text, guess)))
        if st.form_submit_button("Answer", type="primary"):
            if all(answer for _, answer in answers):
                _read(change, report.corrected((guess, str(answer)) for guess, answer in answers))
            st.warning("Answer each question, or change the roles below.")


def _ask(label: str, guess: Guess) -> str | None:
    key = f"question_{guess.topic}_{guess.subject}_{guess.question}"
    if len(guess.choices) > 4:
        return st.selectbox(label, guess.choices, None, key=key)
    titles = {"other": "something else", "right": "The reading is right"}
    return st.radio(
        label, guess.choices, None, lambda c: plain(titles.get(c, c)), key, horizontal=True
    )


def _tables(change: PendingImport) -> None:
    tables = sorted(change.report.tables.values(), key=lambda table: KINDS.index(table.kind))
    if len(tables) > _MOST_TABLES:
        name = st.selectbox("Table", [table.name for table in tables])
        tables = [table for table in tables if table.name == name]
    for table in tables:
        with st.container(border=True):
            _table(change, table)


def _table(change: PendingImport, table: TablePreview) -> None:
    report = change.report
    kinds = [g for g in report.guesses.values() if (g.topic, g.subject) == ("tables", table.name)]
    more = f" and {counted(len(table.files) - 1, 'file')} like it" if table.files[1:] else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(table.name)}**{more}", help=_ROLES_HELP)
        kind = st.selectbox(
            plain(f"What {table.name} holds"),
            KINDS,
            KINDS.index(table.kind),
            lambda kind: _ROLE_TITLES.get(kind, kind),
            _key("kind", table.name),
            disabled=not kinds,
            label_visibility="collapsed",
            width=_COLUMN_PIXELS,
        )
    if kind != table.kind:
        _read(change, report.corrected([(kinds[0], kind)]))
    if table.kind not in (KINDS[0], METADATA):
        return
    names = list(table.roles)
    shown = {*names[:_MOST_COLUMNS], *(n for n in names if table.roles[n] != "other")}
    if len(shown) < len(names):
        hidden = [name for name in names if name not in shown]
        label = f"{counted(len(hidden), 'further column')} to keep"
        shown |= {*st.multiselect(label, hidden, key=f"more_{table.name}", placeholder="Show one")}
    roles = ROLES if table.kind != METADATA else (*METADATA_ROLES, *["text"] * bool(kinds))
    with st.container(horizontal=True, gap="xxsmall"):
        for at, name in enumerate(names):
            if name in shown:
                with st.container(width=_COLUMN_PIXELS, gap="xxsmall"):
                    _column(change, table, at, roles)


def _column(change: PendingImport, table: TablePreview, at: int, roles: tuple[str, ...]) -> None:
    name, role = list(table.roles.items())[at]
    choices = list(dict.fromkeys([*roles, role]))
    chosen = st.selectbox(
        plain(f"Role of {name} in {table.name}"),
        choices,
        choices.index(role),
        lambda role: _ROLE_TITLES.get(role, role),
        _key("role", table.name, name),
        label_visibility="collapsed",
    )
    cells = [" ".join(row[at].split()) for row in table.rows[:_SHOWN_ROWS]]
    lines = [plain(shortened(cell, _CELL_CHARACTERS)) or "&nbsp;" for cell in cells]
    title = shortened(name, _CELL_CHARACTERS)
    st.markdown(f"**{plain(title)}**", help=plain(name) if title != name else None)
    st.caption("  \n".join(lines))
    if chosen != role:
        _read(change, change.report.with_role(table.name, name, chosen))


def _other_guesses(change: PendingImport) -> None:
    report = change.report
    guesses = [
        guess
        for guess in report.guesses.values()
        if not (guess.question or guess.conversation or guess.topic in ("columns", "checks"))
        and not (guess.topic == "tables" and guess.subject in report.tables)
    ]
    with (
        st.expander("Other guesses and answers", not report.tables),
        st.form("pending", border=False),
    ):
        about_bad = [guess for guess in guesses if set(guess.files) & set(report.problems)]
        answers = guess_controls((about_bad or guesses)[:_MOST_GUESSES], "pending", abreast=2)
        listed = list(dict.fromkeys([*report.reading.skip, *report.files]))
        skip = st.multiselect("Files left out", listed, report.reading.skip, placeholder="None")
        if st.form_submit_button("Read again"):
            _read(change, report.corrected(answers, skip=tuple(skip)))


def _result(corpus: Corpus | None, report: ImportReport) -> None:
    st.markdown("**This gives**")
    if corpus is None:
        st.caption("No utterances yet.")
        return
    st.markdown(plain(summary(corpus)))
    if report.questions:
        st.caption("If the first answer to each question is right.")
    warnings = [each for each in [*report.findings, *check_corpus(corpus)] if each.warning]
    for warning in warnings[:4]:
        st.caption(f":orange[:material/warning:] {_for_page(warning.message)}")
    tables = views.draft_tables(corpus)
    for tab, table in zip(st.tabs(list(tables)), tables.values(), strict=True):
        tab.dataframe(table, hide_index=True, placeholder="", height=min(245, 35 * len(table) + 38))
    name = st.selectbox("Transcript of", corpus.conversations["conversation"].head(1000))
    st.dataframe(views.draft_transcript(corpus, name), hide_index=True, placeholder="", height=280)
