"""The end of the lesson on contours: a student's own recording, stylized."""

from ipaddress import ip_address
from urllib.parse import urlsplit

import plotly.graph_objects as go
import streamlit as st

from entrain_core import limits
from entrain_core.lessons import contour
from entrain_core.speech.audio import wav_bytes
from pages.widgets.figure import show_figure


def allows_microphone(url: str | None) -> bool:
    """Whether a browser counts a page at this address as a secure context."""
    parts = urlsplit(url or "http://localhost")
    host = parts.hostname or ""
    try:
        is_local = ip_address(host).is_loopback
    except ValueError:
        is_local = f".{host}".endswith(".localhost")
    return is_local or parts.scheme == "https"


def own_voice() -> None:
    st.subheader("Now with your own voice", anchor=False)
    hint = f"The first {limits.LESSON_SECONDS} seconds are used. The recording is not kept."
    if allows_microphone(st.context.url):
        recorded = st.audio_input("Record a sentence", key="own_voice", help=hint)
    else:
        st.caption(
            "Browsers allow the microphone only over HTTPS or on the computer that runs Entrain. "
            "Record a sentence with a voice memo app, and upload it."
        )
        recorded = st.file_uploader("A recording", key="own_file", help=hint, max_upload_size=20)
    if recorded is None:
        return
    if st.session_state.get("voice_of") != recorded.file_id:
        with st.spinner("Measuring your pitch"):
            st.session_state.voice = _stylized(recorded.getvalue())
        st.session_state.voice_of = recorded.file_id
    drawn, sound = st.session_state.voice
    show_figure(drawn, "own_voice_stylized")
    st.caption(
        "Dots are your pitch, dashed lines the baselines, and thick curves the cubics. With no "
        "transcript, loud syllables stand in for the stressed ones. Here is your voice with its "
        "pitch replaced by the fit:"
    )
    st.audio(sound)


def _stylized(content: bytes) -> tuple[go.Figure, bytes]:
    recorded = contour.stylize_recording(content)
    return recorded.figure(), wav_bytes(recorded.resynthesized(), recorded.rate)
