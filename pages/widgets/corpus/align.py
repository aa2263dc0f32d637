"""The offer to time the words or transcribe the recordings, and how that turned out."""

import streamlit as st

from entrain_core.speech import pretrained
from entrain_core.speech import status as alignment_status
from entrain_core.speech.alignment import ENGLISH_MODEL
from entrain_core.speech.transcription import SIZES
from entrain_core.study import jobs
from entrain_core.study.alignment import can_discard, discard
from entrain_core.study.folder import Study
from entrain_core.wording import counted
from pages import classroom
from pages.widgets.jobs import job_panel
from pages.widgets.page import showing_errors
from pages.widgets.tables import show_table
from pages.widgets.text import plain

_OWN = "other"


def offer(study: Study) -> None:
    """Draws nothing for a corpus that has its own word times, or no sound."""
    state = alignment_status.state_of(study.imported)
    status = jobs.status(study, "alignment")
    if status and status.active:
        with st.container(border=True):
            job_panel(study, "alignment", None)
            st.caption("You can leave this page. After Cancel, the work resumes where it stopped.")
    elif state.to_transcribe.utterances or state.to_align.utterances:
        title = "Transcribe the recordings" if state.to_transcribe.utterances else "Time the words"
        wanting = state.to_transcribe.utterances + state.to_align.utterances
        needed = 10 * wanting > len(study.imported.utterances)
        with st.expander(title, expanded=needed, icon=":material/graphic_eq:"), showing_errors():
            _controls(study, state)
    if outcome := alignment_status.outcome(state):
        with st.expander(outcome, icon=":material/timer:"), showing_errors():
            _outcome(study, state)


def _controls(study: Study, state: alignment_status.State) -> None:
    transcribing = bool(state.to_transcribe.utterances)
    if transcribing:
        st.write(
            f"{state.to_transcribe.utterances:,} stretches of speech have no text. The voice "
            "measures need none. For the others, Whisper can transcribe them on this computer. "
            "It makes mistakes, and leaves out many fillers and repetitions."
        )
    else:
        st.write(
            f"Intonation needs word times, and {counted(state.to_align.utterances, 'utterance')} "
            "came without. Entrain can find them in the recordings, which stay on this computer."
        )
    pretrained.require_libraries()
    whisper = None
    with st.container(horizontal=True):
        if transcribing:
            whisper = st.selectbox(
                "Size of Whisper",
                SIZES if classroom.room() else [*SIZES, _OWN],
                index=SIZES.index("small"),
                key="whisper_size",
                persist_state="session",
                help="A larger one is slower and makes fewer mistakes.",
                width=160,
            )
            if whisper == _OWN:
                whisper = _model_input("Whisper model", "openai/whisper-small", "whisper_model")
        model = _model_input("Alignment model", ENGLISH_MODEL, "alignment_model")
    download = alignment_status.downloads(state, model, whisper)
    if download and classroom.room():
        st.info(plain(f"The host lacks {' and '.join(download)}. A classroom downloads nothing."))
        return
    st.caption(plain(alignment_status.forecast(state, model, whisper)))
    action = "transcribe" if transcribing else "align"
    action = f"Download and {action}" if download else action.capitalize()
    job_panel(study, "alignment", action, model=model, transcribe=whisper, download=bool(download))


def _model_input(label: str, default: str, key: str) -> str:
    if classroom.room():
        return default
    help = "A name on Hugging Face, or a folder on this computer."
    if default == ENGLISH_MODEL:
        help += " This one knows English only: for another language, name a wav2vec2 CTC model."
    typed = st.text_input(label, default, key=key, help=help, persist_state="session")
    return typed.strip().strip('"') or default


def _outcome(study: Study, state: alignment_status.State) -> None:
    st.caption(
        "A word is doubtful if the model barely heard its letters. Its times may still be right. "
        "The Review page queues these. An utterance that could not be aligned has no word times, "
        "and so no contours."
    )
    if len(state.notes):
        show_table(alignment_status.failures(study.imported), "unaligned_utterances")
    if can_discard(study):
        with st.popover("Start over"):
            st.write(
                "This discards the automatic text and word times, so that other models can run."
            )
            if st.button("Discard", key="discard_alignment"):
                discard(study)
                st.rerun()
