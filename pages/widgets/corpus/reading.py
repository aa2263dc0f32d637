"""How a study's files were read: file by file, and as guesses to correct."""

from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from entrain_core.formats.import_report import Guess, ImportReport
from entrain_core.formats.options import ReadOptions
from entrain_core.study import trusted_paths
from entrain_core.study.folder import Study
from entrain_core.study.ingest import PendingImport
from entrain_core.study.sources import SourceManifest
from pages.widgets.corpus import importing
from pages.widgets.forms import controls
from pages.widgets.tables import show_table
from pages.widgets.text import plain
from pages.widgets.widget_state import follow, kept


def offer_import_screen(study: Study) -> None:
    """Draws nothing unless the study has tables that can be read again."""
    manifest = study.manifest
    kinds = {entry.read_as for entry in manifest.report.files.values()}
    if manifest.is_at_hand(study.path) and kinds & {"table", "Excel", "JSON", "metadata"}:
        label = "See the tables and change their columns' roles"
        if st.button(label, key="import_screen", type="tertiary", icon=":material/table_view:"):
            importing.attempt(PendingImport.on(study), store=False)


def corrections(study: Study) -> None:
    manifest, corpus = study.manifest, study.corpus
    report = manifest.report
    if not manifest.places:
        st.info("This study holds its corpus without the files, so it can't read them again.")
        return
    if manifest.missing(study.path):
        _find_again(study, manifest)
        return
    if not report.files:
        if st.button("Read the files again to see the guesses", key="read_again"):
            importing.attempt(PendingImport.on(study))
        return
    conversation = follow(corpus.conversations["conversation"].tolist(), width="stretch")
    speakers = corpus.speakers["speaker"][corpus.speakers["conversation"] == conversation]
    renamed = report.reading.speakers
    names = {name: name for name in speakers.head(40) if name not in renamed.values()} | renamed
    guesses = [
        *report.guesses_for(conversation),
        *(Guess("speakers", old, new) for old, new in names.items()),
    ]
    topics = {
        str(field.title): own
        for name, field in ReadOptions.model_fields.items()
        if name not in ("columns", "checks") and (own := [g for g in guesses if g.topic == name])
    }
    titles = [*topics, "All files"]
    topic = st.pills("What to correct", titles, default=titles[0], required=True, **kept("topic"))
    with st.form("corrections", border=False):
        answers = importing.guess_controls(topics.get(topic, []), f"correct_{study.path.name}")
        general = {} if topic in topics else _for_all_files(report)
        if st.form_submit_button("Read again", type="primary"):
            options = report.corrected(answers, **general)
            importing.attempt(PendingImport.on(study), reading=options, store=True)
    st.caption(
        "A correction holds for every file with that tier, column or name. It is saved in the "
        "study's settings.toml, which the command line reads too."
    )


def _find_again(study: Study, manifest: SourceManifest) -> None:
    lost = manifest.missing(study.path)
    if len(lost) > 1 or lost[0] not in manifest.sources:
        places = ", ".join(map(trusted_paths.original, lost))
        st.info(plain(f"These are missing, or you have not chosen them for this study: {places}."))
        st.caption("Put them back, or name their folder: `entrain analyze FOLDER --out STUDY`.")
        return

    def read(folder: Path) -> None:
        moved = manifest.with_places(
            lambda place: str(folder.resolve()) if place in lost else place
        )
        importing.attempt(PendingImport(study, moved), reading=study.settings.reading)

    st.info("To correct the reading, Entrain needs the files that this study was read from.")
    importing.path_form("Folder, file or zip where they are now", "Read them again", read)


def _for_all_files(report: ImportReport) -> dict[str, Any]:
    general = controls(report.reading, ("pause", "encoding"), key="reading")
    listed = list(dict.fromkeys([*report.reading.skip, *report.files]))
    return general | {"skip": tuple(st.multiselect("Files left out", listed, report.reading.skip))}


def files(study: Study) -> None:
    manifest = study.manifest
    table = pd.DataFrame(
        (name, entry.read_as, ", ".join(entry.conversations[:5]), entry.utterances or None)
        for name, entry in sorted(manifest.report.files.items())
    )
    if len(table):
        titles = ["File", "Read as", "Conversations (up to five)", "Utterances"]
        show_table(table.set_axis(titles, axis="columns"), "files")
    if manifest.is_at_hand(study.path):
        hint = "A file with the name of an earlier one takes its place, in whatever folder that is."
        label = "Add transcripts or recordings to this study"
        if chosen := importing.uploads(label, "more", hint, "Add the files"):
            named = [(file.name, file) for file in chosen]
            importing.attempt(PendingImport.on(study), lambda change: change.add_uploads(named))
    st.caption(plain(f"This study is the folder {study.path}"))
