"""The Review page's Grid tab: a class or a label at a glance."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from entrain_core.review.decisions import LEVEL_NAMES
from entrain_core.review.reviewer import Reviewer
from entrain_core.study.folder import Study
from entrain_core.views import review as views
from entrain_core.views.review_grid import ClassGrid
from pages.widgets.review import components
from pages.widgets.widget_state import kept

_GRID = "review_tiles"
_ORDERS = ("Most typical first", "Most doubtful first")


def grid_tab(study: Study, reviewer: Reviewer) -> None:
    groups: dict[str, Any] = {
        f"{LEVEL_NAMES[each.level].title()} class: {name}": (each.level, position, None)
        for each in reversed(reviewer.classes.sets)
        for position, name in enumerate(each.names)
    }
    for name, inventory in reviewer.decided.inventories.items() if groups else ():
        for position, label in enumerate(inventory.labels):
            groups[f"{name}: {label}"] = inventory.level, position, name
    if not groups:
        st.info(views.NO_CLASSES)
        return
    left, right = st.columns(2)
    group = groups[left.selectbox("Class or label", list(groups), **kept("grid"))]
    order = right.selectbox("Order", _ORDERS, **kept("grid_order"))
    state = st.session_state
    purpose = reviewer.folder, reviewer.version, reviewer.name, group, order, list(groups)
    if state.get("grid_purpose") != purpose:
        grid = ClassGrid(reviewer, *group, doubtful_first=order == _ORDERS[1])
        state.grid_purpose, state.review_grid = purpose, grid
    _grid(components.component("grid", css="card"), reviewer)


@st.fragment
def _grid(component: Callable[..., Any], reviewer: Reviewer) -> None:
    state = st.session_state
    component(
        key=_GRID,
        data=state.review_grid.state() | components.about(reviewer),
        on_events_change=lambda: components.receive(reviewer, state[_GRID]["events"]),
    )
