"""The Review page's Inventories tab: labels of one's own, and their classifier."""

import streamlit as st

from entrain_core import limits
from entrain_core.review.decisions import CONTOUR_LEVELS, LEVEL_NAMES
from entrain_core.review.reviewer import Reviewer
from entrain_core.study.folder import Study
from entrain_core.views import review as views
from pages.widgets import page
from pages.widgets.results import draw, introduce, show_notes
from pages.widgets.review.queue import teaching_title
from pages.widgets.tables import show_table, table_downloads
from pages.widgets.view_cache import call_view

_STARTS = ("The contour classes", "Labels of my own", "A tier", "A saved inventory")


def inventories_tab(study: Study, reviewer: Reviewer) -> None:
    if reviewer.annotation.segments.empty:
        st.info(views.NO_CLASSES)
        return
    if names := list(reviewer.decided.inventories):
        name = st.selectbox("Inventory", names, len(names) - 1) if names[1:] else names[0]
        _inventory(study, reviewer, name)
    else:
        st.markdown(
            "An inventory is a set of labels of your own, such as ToBI accents or boundary tones. "
            "You label examples, a classifier labels the rest, and the sequence measures compare "
            "the speakers on those labels."
        )
    with st.expander("New inventory", expanded=not names), page.showing_errors():
        _new_inventory(reviewer)


def _inventory(study: Study, reviewer: Reviewer, name: str) -> None:
    inventory = reviewer.decided.inventories[name]
    introduce(view := call_view(views.inventory_labels, study, inventory=name))
    with st.container(horizontal=True):
        opened = {"review_tab": "Queue", "review": teaching_title(name)}
        st.button(
            "Label examples", type="primary", on_click=st.session_state.update, args=(opened,)
        )
        st.download_button(
            "Save for another corpus",
            lambda: reviewer.learner(name).saved().model_dump_json(),
            "inventory.json",
            "application/json",
            help="The labels, and the examples as numbers: no words, names or sound.",
            on_click="ignore",
            icon=":material/download:",
        )
        with st.popover("Change"), page.showing_errors():
            labels = _labels_field(list(inventory.labels), f"labels_{name}")
            if st.button("Save the labels", disabled=labels == list(inventory.labels)):
                reviewer.define(name, inventory.level, labels or ["?"], tier=inventory.tier)
                st.rerun()
            if st.button("Remove the inventory", help="The Log tab keeps what was labelled."):
                reviewer.remove_inventory(name)
                st.rerun()
    left, right = st.columns([3, 2], gap="large")
    with left:
        draw(view, "learning_curve")
    with right if view.figures else left:
        show_table(view.tables["counts"], "inventory_counts")
        st.caption("Every contour with its label:")
        table_downloads(view.tables["contours"], "inventory_labels")
    show_notes(view)


def _new_inventory(reviewer: Reviewer) -> None:
    tiers = sorted(reviewer.imported.labels["tier"].unique())
    starts = [each for each in _STARTS if tiers or each != _STARTS[2]]
    start = st.radio("Start from", starts, horizontal=True)
    if start == _STARTS[3]:
        size = limits.INVENTORY_BYTES // limits.MIB
        upload = st.file_uploader("Saved inventory", ["json"], max_upload_size=size)
        if st.button("Add", type="primary", disabled=not upload) and upload:
            reviewer.load_inventory(upload.getvalue())
            st.rerun()
        return
    left, right = st.columns(2)
    name = " ".join(left.text_input("Name", "My labels", max_chars=60).split())
    level = right.selectbox(
        "Labels go on",
        CONTOUR_LEVELS[::-1],
        format_func=lambda each: f"{LEVEL_NAMES[each].title()}s",
    )
    tier = st.selectbox("Tier", tiers) if start == _STARTS[2] else ""
    labels = []
    if start != _STARTS[0]:
        labels = _labels_field([], "new_labels", "If empty, the tier's own." * bool(tier))
    is_taken = name in reviewer.decided.inventories
    is_ready = not is_taken and (start != _STARTS[1] or bool(labels))
    if is_taken:
        st.caption("An inventory has this name already.")
    if st.button("Add", type="primary", disabled=not is_ready):
        reviewer.define(name, level, labels, tier=tier)
        st.rerun()


def _labels_field(labels: list[str], key: str, hint: str = "") -> list[str]:
    title = f"Labels, separated by commas. {hint}".strip()
    typed = st.text_input(title, ", ".join(labels), placeholder="H*, L*, L+H*, none", key=key)
    return list(filter(None, map(str.strip, typed.split(","))))
