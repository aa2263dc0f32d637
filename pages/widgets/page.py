"""What every page starts with: its heading, the open study, and its results."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import streamlit as st

from entrain_core.errors import InputError, explained
from entrain_core.measures.families import FAMILIES, STATISTICS
from entrain_core.study import jobs, library, without_sound
from entrain_core.study.folder import Study
from pages import classroom
from pages.classroom import visitors
from pages.widgets import address, widget_state
from pages.widgets.jobs import job_panel
from pages.widgets.links import link_to
from pages.widgets.text import plain


def heading(title: str, question: str) -> None:
    """Start a page with the one question that it answers."""
    if not st.session_state.get("navigation_ready"):
        # A page that is served without app.py would be open to every account on the computer.
        st.error("Start the dashboard with `entrain`, or with `streamlit run app.py`.")
        st.stop()
    st.header(title, anchor=False)
    st.caption(question)


@st.cache_resource(show_spinner=False)
def start_on(path: Path) -> None:
    """Name the study that the server opens, until the user picks another."""
    library.note_opened(studies_folder(), path.resolve())


def studies_folder() -> Path:
    """Where this user's studies are made."""
    if room := classroom.room():
        from pages.classroom.server import own_folder

        return own_folder(room)
    return library.home()


def current_study() -> Study:
    """This browser tab's study. A reload finds it in the link, and a new tab opens the last one."""
    folder, state = studies_folder(), st.session_state
    if "study" not in state and (name := st.query_params.get("study")):
        state.study = library.linked(folder, name)
    if state.get("study") is None or not state.study.is_dir():
        state.study = next(iter(library.recent(folder)), None) or visitors.first_study(folder).path
    if st.query_params.get("study") != (name := library.link_name(folder, state.study)):
        st.query_params["study"] = name
    return Study(state.study)


def switch_to(study: Study) -> None:
    if study.path != st.session_state.get("study"):
        widget_state.forget()
    st.session_state.study = study.path
    library.note_opened(studies_folder(), study.path)


def link_to_corpus() -> None:
    link_to("corpus", "Go to the corpus", "folder_open")


def stop() -> NoReturn:
    """End the page here. Use this in place of ``st.stop``, which leaves the address unwritten."""
    raise address.PageEnd


def stop_with(message: str) -> NoReturn:
    """End the page with what is lacking, and the way to the page where it can be added."""
    st.info(plain(message.replace("`", "")), icon=":material/info:")
    link_to_corpus()
    stop()


def introduce_sample(study: Study) -> None:
    """What a newcomer is looking at, and where to go from here."""
    if study.path.name in library.SAMPLES.values():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("A synthetic sample, with planted effects.", width="content")
            link_to("corpus", "Use your own files", "upload")
            link_to("learn", "What is entrainment?", "school")


def study_with_corpus() -> Study:
    study = current_study()
    if study.is_empty:
        stop_with("This study has no corpus yet. Add transcripts, and recordings if you have them.")
    return study


def study_with(*families: str) -> Study:
    """The study as it was analyzed, below a notice if that is outdated; else the way to results.

    One of the given families must be possible. With none given, the page needs the statistics.
    """
    study = study_with_corpus()
    possible = [name for name in families if not study.lacks(name)]
    if families and not possible:
        # Adding what any one of them lacks would do, so the shortest way comes first.
        ways = sorted({study.lacks(name) for name in families if name in study.offered}, key=len)
        stop_with(" Or: ".join(ways[:2]))
    parts = possible or [STATISTICS]
    analyzed = study.as_analyzed(*parts)
    outdated = tuple(part for part in parts if part in analyzed.outdated)
    status = jobs.status(study, "analysis")
    is_replaced = outdated and status and status.active and not study.awaited
    if is_replaced or not any(map(analyzed.has_results, parts)):
        st.info("These results are not computed yet for the present corpus, settings and reviews.")
        job_panel(study, "analysis", "Analyze", watch=outdated or tuple(possible))
        stop()
    st.session_state.outdated = bool(outdated)  # For the tables' downloads.
    if outdated or (analyzed.outdated and not families):  # Tests leave out an outdated family.
        offer_update(analyzed)
    return analyzed


def offer_update(study: Study) -> None:
    """Which results are outdated and why, and the button that updates them."""
    if awaited := study.live.awaited:
        to_come = ", ".join(FAMILIES[name].title for name in awaited)
        st.info(plain(f"{study.outdated_notice()} Still to come: {to_come}."))
        job_panel(study, "analysis", "Finish the analysis", new_families=False)
        return
    st.warning(plain(study.outdated_notice()), icon=":material/history:")
    if notice := without_sound.notice_without_sound(study):
        st.error(notice, icon=":material/link_off:")
    job_panel(study, "analysis", "Update the results", new_families=False)


def offer_the_rest(study: Study) -> None:
    """On a page that can draw a part of its answer before the whole analysis is done."""
    if not (study.has_results(STATISTICS) or st.session_state.outdated):
        st.caption("Some measures and the tests against chance are not up to date yet.")
        job_panel(study, "analysis", "Analyze")


@contextmanager
def showing_errors() -> Iterator[None]:
    """Show bad input as its message, and go on with the page."""
    try:
        yield
    except (InputError, OSError) as error:
        st.error(plain(explained(error)), icon=":material/error:")
