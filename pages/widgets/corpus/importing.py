"""Starting or opening a study, and reading files into one."""

from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from entrain_core import limits
from entrain_core.formats.import_report import Guess
from entrain_core.formats.options import ReadOptions
from entrain_core.study import library
from entrain_core.study.folder import Study
from entrain_core.study.index import is_study
from entrain_core.study.ingest import PendingImport
from entrain_core.study.relinking import missing_recordings, relink
from entrain_core.wording import counted
from pages import classroom
from pages.classroom.limits import VISITOR_UPLOAD_BYTES
from pages.widgets import page
from pages.widgets.text import plain

_FORMATS = (
    "Tables (CSV, Excel, JSON), TextGrid, ELAN, CHAT, Zoom and Teams captions, Word and text "
    "transcripts, chat exports, speech recognizers' JSON, NIST, "
    "ConvoKit and NXT, with recordings and tables of outcomes."
)
_HELP = {
    "splits": "Take names out of a longer one with a pattern such as {conversation}_{speaker}_*, "
    "where * is any other part. {team} works too. If empty, nothing is split.",
    "tier_speakers": "If empty, the tier belongs to whoever speaks at the time.",
    "speakers": "Give two speakers the same name to join them, or none to make one nobody.",
}


def start_panel(study: Study) -> None:
    is_own = not study.is_empty and study.path.name not in library.SAMPLES.values()
    title = "Start a study with your files, or open another"
    box = st.expander(title, not is_own, key=f"start_{study.path.name}", on_change="rerun")
    if not box.open:
        return
    by_name = {} if classroom.room() else {"Name a folder": _name_a_folder}
    ways = {"Upload files": _upload, **by_name, "Open a study": lambda: _open_study(study)}
    for tab, draw in zip(box.tabs(list(ways)), ways.values(), strict=True):
        with tab:
            draw()


def _upload() -> None:
    label = "Transcripts and recordings, or a zip of them or of a study"
    if chosen := uploads(label, "new", _FORMATS):
        if len(chosen) == 1:
            _open_if_packed(chosen[0], chosen[0].name)
        stems = sorted({PurePosixPath(file.name).stem for file in chosen})
        name = stems[0] if len(stems) == 1 else f"{stems[0]} and others"
        attempt(_new(name), lambda new: new.add_uploads((f.name, f) for f in chosen))


def _name_a_folder() -> None:
    path_form("Folder, file or zip on this computer", "Read the folder", _read_folder)


def uploads(label: str, key: str, hint: str, action: str = "Read the files") -> list[UploadedFile]:
    """The files in an uploader, once its button is pressed."""
    round_ = st.session_state.get("uploads_read", 0)
    chosen = st.file_uploader(label, accept_multiple_files=True, key=f"upload_{key}_{round_}")
    if classroom.room():
        hint += f" You can upload {VISITOR_UPLOAD_BYTES // limits.MIB} MB in all."
    st.caption(hint)
    kind: Any = "primary" if chosen else "secondary"
    if st.button(action, key=f"read_{key}", type=kind, disabled=not chosen):
        st.session_state.uploads_read = round_ + 1
        return chosen
    return []


def path_form(label: str, action: str, use: Callable[[Path], None]) -> None:
    """The one place where a path is typed, other than a setting. A classroom has none."""
    if classroom.room():
        return
    with st.form(action, border=False):
        typed = st.text_input(label, key=f"path_{action}").strip().strip("\"'")
        if st.form_submit_button(action) and typed:
            with page.showing_errors():
                use(Path(typed).expanduser())


def _read_folder(path: Path) -> None:
    if is_study(path):
        _open(Study(path))
    _open_if_packed(path, path.name)
    attempt(_new(path.resolve().stem), lambda new: new.set_source(path))


def _open_study(current: Study) -> None:
    home = page.studies_folder()
    known = [*library.recent(home), *(path.resolve() for path in library.studies(home))]
    own = [path for path in known if any(path.glob("corpus/*"))]
    samples = {home / title: sample for sample, title in library.SAMPLES.items()}
    paths = {
        library.link_name(home, p.resolve()): p
        for p in [*own, *samples]
        if p.resolve() != current.path
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        path = paths.get(st.selectbox("Your studies and the samples", paths, key="other_study"))
        if st.button("Open", key="open_study") and path:
            with page.showing_errors():
                _open(library.sample_study(home, samples[path]) if path in samples else Study(path))
    path_form("Or a study's folder or zip", "Open the folder", _open_path)


def _open_path(path: Path) -> None:
    _open_if_packed(path, path.name)
    _open(Study(path))


def _open_if_packed(source: Path | UploadedFile, name: str) -> None:
    """A study's zip is opened, and not read as transcripts. The page then ends or starts anew."""
    from entrain_core.study import unpacking

    if name.lower().endswith(".zip") and unpacking.is_packed_study(source):
        with page.showing_errors(), st.spinner("Unpacking the study"):
            home = page.studies_folder()
            if earlier := unpacking.earlier_copy(source, home):
                st.session_state.opened_again = earlier.resolve(), source, name
            _open(unpacking.unpack(source, home, name))
        page.stop()


def offer_fresh_copy(study: Study) -> None:
    """Draws nothing unless this study has just been opened from its zip for a second time."""
    path, source, name = st.session_state.get("opened_again", (None, None, ""))
    if path != study.path:
        st.session_state.pop("opened_again", None)
        return
    from entrain_core.study import unpacking

    st.info(unpacking.OPENED_BEFORE, icon=":material/history:")
    if st.button("Open the study as it was sent"):
        with page.showing_errors():
            _open(unpacking.unpack(source, page.studies_folder(), name, fresh=True))


def _open(study: Study) -> None:
    page.switch_to(study)
    st.rerun()


def _new(name: str) -> PendingImport:
    return PendingImport.on(library.new_study(page.studies_folder(), name))


def attempt(
    change: PendingImport,
    prepare: Callable[[PendingImport], None] | None = None,
    reading: ReadOptions | None = None,
    *,
    store: bool | None = None,
) -> None:
    """Read, and open the result or else the import screen. ``store`` is that of ``change.run``."""
    if (earlier := st.session_state.pop("attempt", None)) and earlier is not change:
        earlier.discard()
    st.session_state.readings = st.session_state.get("readings", 0) + 1
    with st.spinner("Reading the files"):
        is_done = change.run(reading, prepare, store=store)
    if is_done:
        page.switch_to(change.study)
    else:
        st.session_state.attempt = change
    st.rerun()


def guess_controls(guesses: Iterable[Guess], key: str, abreast: int = 4) -> list[tuple[Guess, str]]:
    """A control for each guess, by topic. Returns the guesses with what the controls hold."""
    by_subject = {(guess.topic, guess.subject): guess for guess in guesses}
    answers = []
    for topic, field in ReadOptions.model_fields.items():
        alike = [guess for (its, _), guess in by_subject.items() if its == topic]
        if alike:
            st.markdown(f"**{field.title}**", help=plain(_HELP[topic]) if topic in _HELP else None)
        width = 2 if topic in ("channels", "metadata", "tables", "checks") else abreast
        for number, guess in enumerate(alike):
            if number % width == 0:
                columns = st.columns(width, vertical_alignment="bottom")
            column, label = columns[number % width], plain(guess.subject)
            own = f"{key}_{topic}_{guess.subject}_{guess.value}"
            if guess.choices:
                at = guess.choices.index(guess.value)
                answers.append((guess, column.selectbox(label, guess.choices, at, key=own)))
            else:
                empty = "Not split" if topic == "splits" else None
                typed = column.text_input(label, guess.value, key=own, placeholder=empty)
                answers.append((guess, typed.strip()))
    return answers


@st.cache_data(ttl=10, show_spinner=False)
def _missing(study: Path, corpus: str | None) -> list[str]:
    """A look at thousands of files on a network drive is too slow for every click."""
    return missing_recordings(Study(study))


def offer_relinking(study: Study) -> None:
    """Draws nothing while every recording is in its place."""
    if message := st.session_state.pop("relinked", None):
        st.success(plain(message), icon=":material/link:")
    if not (missing := _missing(study.path, study.index.corpus)):
        return

    def use(folder: Path) -> None:
        st.session_state.relinked = relink(study, folder)
        _missing.clear()
        st.rerun()

    with st.container(border=True):
        st.warning(
            f"{counted(len(missing), 'recording')} can't be found in the folders that you chose "
            f"for this study, such as {plain(missing[0])}. The results are kept, but their sound "
            "can't be played or analyzed again.",
            icon=":material/link_off:",
        )
        path_form("Folder where the recordings are now", "Relink", use)


def offer_rereading(study: Study) -> None:
    """Draws nothing while the study has the files as they are."""
    if changed := study.source_changes:
        st.warning(plain(f"Since the last reading, {changed}."), icon=":material/history:")
        if st.button("Read the files again"):
            attempt(PendingImport.on(study))
