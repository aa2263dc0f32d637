"""The buttons for a study's report and its zip. Each file is made only on a click."""

from typing import BinaryIO

import streamlit as st

from entrain_core import limits
from entrain_core.study import export_log
from entrain_core.study.folder import Study
from entrain_core.study.library import safe_name
from pages.widgets import page
from pages.widgets.tables import download
from pages.widgets.text import plain


def report_button(study: Study) -> None:
    def write(file: BinaryIO) -> None:
        from entrain_core.report.sections import report_html

        file.write(report_html(study).encode())
        export_log.record(study.live, "report", None)

    with page.showing_errors():
        download(
            "Download the report",
            write,
            f"{safe_name(study.path.name)}.html",
            "text/html",
            key="report",
            type="secondary",
            width="stretch",
            help="One HTML file with figures, tests, regression, methods and references. It "
            "holds no transcript and no sound, and needs no network.",
        )


def zip_panel(study: Study) -> None:
    from entrain_core.study import packing

    st.markdown(
        "The zip holds the transcripts, settings, results and reviews, and any word lists and "
        "models that the study uses. To open it, upload it above or run `entrain STUDY.zip`."
    )
    size, missing = packing.sound_size(study)
    sound = size > 0 and st.toggle(
        f"Include the recordings ({size / 1e6:,.0f} MB)",
        True,
        key="zip_sound",
        help="Without them, the results can be explored, but not heard or measured again.",
    )
    if missing:
        st.caption(f"Recordings that are not on this computer, and are left out: {missing:,}.")
    if sound and size > limits.DOWNLOAD_BYTES:
        st.info(
            plain(
                "That is too much for a download. Leave the recordings out, or run: "
                f'entrain pack "{study.path}" --out study.zip'
            )
        )
        return
    with page.showing_errors():
        download(
            "Download the study as a zip",
            lambda file: packing.pack(study.live, file, sound=sound or not size),
            f"{safe_name(study.path.name)}.zip",
            "application/zip",
            key="study_zip",
            type="secondary",
        )
