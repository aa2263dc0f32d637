"""The tabs of the Style page."""

import pandas as pd
import streamlit as st

from entrain_core.study import jobs, training
from entrain_core.study.folder import Study
from entrain_core.study.style_tables import (
    QUICK,
    compute_ahead,
    has_embeddings,
    is_kept,
    style_table,
)
from entrain_core.style import maps
from entrain_core.style.config import TrainingOptions
from entrain_core.style.examples import CASES
from entrain_core.style.exploration import METHODS
from entrain_core.views import style_entries, style_maps, style_model
from entrain_core.views.base import View, cached
from pages.widgets import page
from pages.widgets.forms import change_and_update, controls
from pages.widgets.jobs import job_panel
from pages.widgets.links import open_conversation
from pages.widgets.results import draw, draw_abreast, introduce, show_notes
from pages.widgets.tables import labelled_downloads, show_table
from pages.widgets.text import plain
from pages.widgets.view_cache import cached_view, call_view
from pages.widgets.widget_state import follow, kept

_OURS, _YOURS = "13 example categories", style_maps.OWN_CATEGORIES

SETTINGS = ("context_utterances", "partner_only", "adapt", "compared_replies", "twin", "model")
_DOWNLOADS = {"profiles": "Every speaker's profile", "comovement": "Every pair's correlation"}
_TEXT_WIDTH, _LINE_CHARACTERS, _MOST_LINES = 480, 65, 4
_BUNDLED, _NAMED = "The bundled model", "The folder named in the settings"


def prepare(study: Study) -> None:
    """Only from tables that are kept: computing them would load PyTorch."""
    if not study.has_results("style") or not has_embeddings(study):
        return
    if is_kept(study, "tsne_2d") and is_kept(study, "sample"):
        by = next(iter(cached(style_maps.colourings, study)))
        cached_view(style_maps.style_map, study, colour_by=by)
    if is_kept(study, "profiles"):
        cached_view(style_entries.style_profiles, study)


def prepare_tables(study: Study) -> None:
    if study.has_results("style") and has_embeddings(study):
        compute_ahead(study)
        prepare(study)


def _compute(study: Study, *names: str) -> None:
    with st.spinner("Reading the utterances. This is done once, and takes some seconds."):
        for name in names:
            cached(style_table, study, name)


def map_tab(study: Study) -> None:
    if not has_embeddings(study):
        st.info(style_maps.NO_EMBEDDINGS)
        return
    with st.container(horizontal=True, gap="large"):
        by = st.radio(
            "Colour by",
            list(cached(style_maps.colourings, study)),
            horizontal=True,
            **kept("style_colour"),
            help="An embedding is made from the text alone, without these labels.",
        )
        method = st.radio(
            "Projection",
            list(METHODS),
            format_func=METHODS.__getitem__,
            horizontal=True,
            **kept("style_method"),
            help="Each keeps near neighbours near. Distances between clusters mean little.",
        )
    _compute(study, "sample", "tsne_2d")
    st.markdown(plain(cached(style_maps.sample_separation, study, by)[0]))
    if method not in QUICK and not is_kept(study, method):
        st.info(f"{METHODS[method]} is computed once, in the background, and then kept.")
        job_panel(study, "projection", f"Compute {METHODS[method]}", method=method)
    elif (view := call_view(style_maps.style_map, study, colour_by=by, method=method)).lacks:
        introduce(view)
    elif "z" in view.tables["points"]:
        draw(view, f"style_{method}", "Drag to turn it.")
    else:
        hint, same_points = "Draw around points to list them.", study.folder_of("style").name
        if picked := draw(view, f"style_{method}", hint, pick="lasso", scope=same_points):
            numbers = [point["customdata"] for point in picked]
            table = style_maps.picked_utterances(study, view.tables["points"], numbers, by)
            _list(study, table, "selected_utterances")
    _search(study)


def categories_tab(study: Study) -> None:
    source = _OURS
    if len(style_maps.own_categories(study)):
        source = st.radio("Labels", [_OURS, _YOURS], horizontal=True, **kept("style_labels"))
    with st.spinner("Projecting the utterances"):
        view = call_view(style_maps.style_categories, study, own=source == _YOURS)
    introduce(view)
    draw(view, "style_categories")
    st.caption(
        "As in Yu et al.'s Figure 3: t-SNE in 3D with perplexity 5. The example utterances are "
        "synthetic and model-labelled. To see your own, give utterances a style category on the "
        "Review page, or bring a column named style\\_category."
    )


def stylebook_tab(study: Study) -> None:
    if not has_embeddings(study):
        st.info(style_maps.NO_EMBEDDINGS)
        return
    _compute(study, "entries", "profiles")
    titles = cached(style_entries.entry_titles, study)
    with st.container(horizontal=True):
        conversation = follow(study.corpus.conversations["conversation"].tolist())
        entry = st.selectbox(
            "Entry",
            list(titles),
            format_func=titles.__getitem__,
            **kept("style_entry"),
            help="Each is named by its most typical utterances. Those of the profile come first.",
        )
    has_profiles = len(cached(style_table, study, "profiles"))
    in_profile = has_profiles and entry in style_entries.profile_entries(study)
    shown = {"conversation": conversation, "entry": entry if in_profile else None}
    introduce(view := call_view(style_entries.style_profiles, study, **shown))
    draw(view, "style_profiles")
    show_notes(view)
    for name, table in view.tables.items():
        labelled_downloads(_DOWNLOADS[name], table, name)
    if in_profile:
        draw(view, "entry_use")
    introduce(view := call_view(style_entries.stylebook_entry, study, entry=entry))
    _list(study, view.tables["entry_users"], "entry_users")
    show_notes(view)


def _list(study: Study, table: pd.DataFrame, name: str) -> None:
    """Utterances, each with a button that opens it in its conversation."""
    longest = max(map(len, table["Text"]), default=0)
    lines = min(-(-longest // _LINE_CHARACTERS), _MOST_LINES)
    show_table(
        table,
        name,
        on_open=lambda row: open_conversation(
            table["Conversation"].iloc[row], int(table.index[row])
        ),
        column_config={"Text": st.column_config.TextColumn(width=_TEXT_WIDTH)},
        row_height=None if lines < 2 else 20 * max(lines, 3) + 10,  # From 65 px on, text wraps.
    )


def _search(study: Study) -> None:
    text = st.text_input(
        "Find utterances like",
        placeholder="Type an utterance and press Enter",
        max_chars=1000,
        help=f"Compares style embeddings, among up to {maps.SEARCHED:,} different texts.",
        **kept("style_search"),
    )
    if text.strip():
        with st.spinner("Searching"):
            view = call_view(style_maps.style_neighbours, study, text=text)
        if introduce(view):
            _list(study, view.tables["neighbours"], "neighbours")


def reply_tab(study: Study) -> None:
    name = st.radio(
        "Start from a synthetic example", list(CASES), horizontal=True, **kept("style_case")
    )
    left, right = st.columns(2)
    typed = left.text_area(
        "Context",
        "\n".join(CASES[name][0]),
        max_chars=5000,
        help="One utterance a line, oldest first. The bundled model reads the last 40 tokens.",
        **kept(f"style_context_{name}"),
    )
    response = right.text_input(
        "Response",
        CASES[name][1],
        max_chars=1000,
        help="The utterance to score. Press Enter to see its score.",
        **kept(f"style_response_{name}"),
    )
    with st.spinner("Scoring"):
        view = call_view(
            style_model.reply_score, study, context=typed.splitlines(), response=response
        )
    if not introduce(view):
        return
    with st.container(horizontal=True):
        for masked, g in view.tables["scores"].itertuples(index=False):
            st.metric("g with content words masked" if masked else "g", f"{g:.3f}")
    st.caption(
        "g is the probability that this is the true next utterance and not a random one; 0.5 is "
        "even odds. With content words masked, a shared topic earns nothing. "
        "Below, each row shows where a word of the response looks in the context."
    )
    draw(view, "matching_attention")


def coverage_notes(study: Study) -> bool:
    """Say which conversations have no score or no chance level. True if none has a score."""
    coverage = study.table("coverage", "style")
    unknown, seen, total = (~coverage["known"]).sum(), coverage["seen"].sum(), len(coverage)
    if unknown:
        st.warning(
            f"The model doesn't know the language or script of {unknown:,} of {total:,} "
            "conversations, so they have no scores. Train one on this corpus under Model and "
            "training.",
            icon=":material/translate:",
        )
    if seen:
        st.info(
            f"The model was trained on {seen:,} of these {total:,} conversations, so they have no "
            "comparison with chance. Training in this study gives every conversation one.",
            icon=":material/info:",
        )
    return bool(unknown == total)


def training_tab(study: Study) -> None:
    if introduce(view := call_view(style_model.model_recall, study)):
        show_table(view.printed["recall"], "recall")
        st.caption(plain(view.captions["recall"]))
        offer_twin(study)
    chooser(study)

    st.subheader("Train on this corpus", anchor=False)
    st.caption(
        "No conversation is scored by weights that saw it. The new model takes over unless it is "
        "at chance or clearly worse than the one in use, and you can always go back."
    )
    if running(study):
        return
    if status := jobs.status(study, "training"):
        ending, is_good = style_model.training_ending(study.live, status)
        (st.success if is_good else st.warning)(plain(ending))
    begun = training.unfinished(study.live) or TrainingOptions()
    options = TrainingOptions(**controls(begun, key="training"))
    action = "Resume training" if training.can_resume(study.live, options) else "Train"
    job_panel(study, "training", action, **options.model_dump(mode="json"))
    if study.settings.style.trained and not study.settings.style.model:
        st.caption("How the first fold of the model in use was trained:")
        _curves(call_view(style_model.training_curves, study))


def offer_twin(study: Study) -> None:
    """Beside one of the paper's tables, whose last model is scored only on request."""
    if style_model.can_add_twin(study.live):
        st.button(
            "Add the model without the stylebook",
            key="add_twin",
            help="Scores the corpus with the model's twin too, for the paper's comparison.",
            on_click=change_and_update,
            args=(study.live,),
            kwargs={"style": {"twin": True}},
        )


def chooser(study: Study) -> None:
    """Switch between the bundled model and those trained in the study."""
    options = study.live.settings.style
    used = _NAMED if options.model else options.trained or _BUNDLED
    names = list(dict.fromkeys([_BUNDLED, *training.trained_models(study), used]))
    chosen = st.selectbox(
        "Model in use",
        names,
        names.index(used),
        key=f"style_model_{used}",
        help="Choosing another scores the corpus again. The bundled one is for English.",
        width=400,
    )
    if chosen != used:
        trained = None if chosen == _BUNDLED else chosen
        change_and_update(study, style={"model": None, "trained": trained})
        st.rerun()


def running(study: Study) -> bool:
    """Follow the training, if there is one. While it scores the corpus, the page ends here."""
    status = jobs.status(study, "training")
    if status is None or not status.active:
        return False
    job_panel(study, "training", None, details=_live)
    if not study.live.is_current("style"):
        page.stop()
    return True


def _live(status: jobs.Status) -> None:
    left = status.details.get("seconds_left")
    if left is not None:
        minutes, seconds = divmod(round(left), 60)
        st.caption(f"About {minutes} min {seconds} s left. You may leave this page meanwhile.")
    _curves(style_model.history_view(status.details.get("history", [])))


def _curves(view: View) -> None:
    draw_abreast(view, "training_loss", "validation_recall")
    show_notes(view)
