"""Controls for a section of the settings, drawn from its fields' types, titles and limits."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from entrain_core.options import Options
from entrain_core.study import jobs
from entrain_core.study.folder import Study
from pages import classroom
from pages.widgets.page import showing_errors
from pages.widgets.widget_state import draft, draft_value


def controls(options: Options, names: Iterable[str] = (), *, key: str) -> dict[str, Any]:
    """A control for each named field (by default all), three abreast; returns what they hold."""
    schemas = _schemas(type(options))
    values = options.model_dump(mode="json")
    chosen = {name: values[name] for name in names or schemas}
    shown = [name for name in chosen if not (classroom.room() and _names_a_file(schemas, name))]
    for number, name in enumerate(shown):
        if number % 3 == 0:
            columns = st.columns(3, vertical_alignment="bottom")
        with columns[number % 3]:
            chosen[name] = _control(schemas[name], values[name], f"{key}_{name}")
    return chosen


def drafted(options: Options, names: Iterable[str], *, key: str) -> dict[str, Any]:
    """What :func:`controls` will return, for the parts of a page that lie above them."""
    values = options.model_dump(mode="json")
    schemas = _schemas(type(options))
    return {
        name: _tidied(schemas[name], draft_value(f"{key}_{name}", values[name])) for name in names
    }


def change_and_update(study: Study, **changes: Any) -> None:
    """Save settings, and start recomputing what depends on them."""
    with showing_errors():
        study.change_settings(**changes)
        jobs.start_update(study)


def apply_button(study: Study, **sections: Any) -> None:
    """Each argument is a setting's value, or a dict of a section's fields."""
    stored = study.live.settings.model_dump(mode="json")
    changed = {
        name: stored[name] | change if isinstance(change, dict) else change
        for name, change in sections.items()
    }
    st.button(
        "Apply to the study",
        key=f"apply_{next(iter(sections))}",
        type="primary",
        disabled=stored | changed == stored,
        on_click=change_and_update,
        args=(study,),
        kwargs=sections,
    )


def settings_box(name: str) -> DeltaGenerator | None:
    """The closed "Settings" box at the foot of a page. None while it is closed."""
    box = st.expander("Settings", icon=":material/tune:", key=f"box_{name}", on_change="rerun")
    return box if box.open else None


def is_box_open(name: str) -> bool:
    """Whether that box will be open, for the parts of a page that lie above it."""
    return bool(st.session_state.get(f"box_{name}"))


def settings_panel(study: Study, section: str, names: Iterable[str] = ()) -> None:
    """A settings box with the named fields of one section."""
    if box := settings_box(section):
        with box:
            changes = controls(getattr(study.live.settings, section), names, key=section)
            apply_button(study, **{section: changes})


@cache
def _schemas(kind: type[Options]) -> dict[str, Any]:
    return dict(kind.model_json_schema()["properties"])


def _tidied(field: dict[str, Any], value: Any) -> Any:
    """Typed text without its outer spaces. If none is left, an optional field is None."""
    if not isinstance(value, str):
        return value
    return value.strip() or (None if "anyOf" in field else "")


def _names_a_file(schemas: dict[str, Any], name: str) -> bool:
    return name == "encoder" or schemas[name].get("anyOf", [{}])[0].get("format") == "path"


def _control(field: dict[str, Any], value: Any, key: str) -> Any:
    schema = field.get("anyOf", [field])[0]
    optional = "anyOf" in field
    common = {"label": field["title"], "help": field.get("description")} | draft(key, value)
    if "enum" in schema:
        choices = [None, *schema["enum"]] if optional else schema["enum"]
        return st.selectbox(
            options=choices, index=choices.index(value), format_func=_choice_label, **common
        )
    match schema["type"]:
        case "boolean":
            return st.toggle(value=value, **common)
        case "integer" | "number":
            kind = int if schema["type"] == "integer" else float
            low, high = (
                kind(schema[end]) if end in schema else None for end in ("minimum", "maximum")
            )
            step: Any = 1 if kind is int else 0.01 if abs(value or low or 0) < 1 else 1.0
            if optional:  # Streamlit lets a number be cleared only if its default is None.
                st.session_state.setdefault(common["key"], value)
            return st.number_input(
                value=None if optional else value,
                min_value=low,
                max_value=high,
                step=field.get("step", step),
                placeholder="automatic",
                **common,
            )
        case "array":
            known = schema["items"].get("enum")
            return st.multiselect(
                options=known or value or [], default=value, accept_new_options=not known, **common
            )
    return _tidied(field, st.text_input(value=value or "", **common))


def _choice_label(choice: object) -> str:
    return "automatic" if choice is None else str(choice).replace("_", " ")
