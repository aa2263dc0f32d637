"""Bring files in, see how they were read, and say what to compare."""

import streamlit as st

from entrain_core.corpus.checks import summary
from pages.widgets import page, sharing
from pages.widgets.corpus import align, importing, reading, screen
from pages.widgets.corpus import study as corpus_study
from pages.widgets.links import link_to
from pages.widgets.text import plain
from pages.widgets.widget_state import open_tab

page.heading("Corpus", "What is in this study, and was it read as you meant?")
study = page.current_study()
screen.show()
importing.start_panel(study)

if study.is_empty:
    page.stop()
st.subheader(plain(study.path.name), anchor=False)
with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown(plain(summary(study.corpus)), width="content")
    link_to("conversation", "Read and hear the conversations", "forum")
    reading.offer_import_screen(study)
importing.offer_fresh_copy(study)
importing.offer_relinking(study)
importing.offer_rereading(study)
align.offer(study)
corpus_study.design(study)
corpus_study.check_up(study)

views = {
    "Files": reading.files,
    "Correct the reading": reading.corrections,
    "Conditions and outcomes": corpus_study.metadata,
    "Share": sharing.zip_panel,
    "Remove": corpus_study.removal,
    "Rename or delete": corpus_study.manage,
}
with open_tab(views, "view") as tab:
    views[tab](study)
