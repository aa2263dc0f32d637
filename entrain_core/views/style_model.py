"""The study's stylebook model: its score for one reply, its recall, and its training."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from entrain_core.figures.style import attention_map, loss_curve, recall_curves
from entrain_core.study import jobs, training
from entrain_core.study.folder import Study
from entrain_core.study.style_tables import FAMILY
from entrain_core.style import maps
from entrain_core.style.contexts import spoken_utterances
from entrain_core.style.record import ModelRecord
from entrain_core.style.scoring import corpus_counts, twin_folder
from entrain_core.style.spelling import split_texts
from entrain_core.views.base import View, cached, view
from entrain_core.views.publication import printed_recall


@view(FAMILY)
def reply_score(study: Study, *, context: Sequence[str], response: str) -> View:
    """The score g of a ``response`` after a ``context`` (a list, oldest first), and its attention.

    >>> reply_score(study, context=["Do you see the bridge?"], response="I see the bridge.")
    View(figures=['matching_attention'], tables=['scores', 'attention'])
    """
    lines = context.splitlines() if isinstance(context, str) else context
    if not (context := [line for line in lines if line.strip()]) or not response.strip():
        return View(lacks="Type a context and a response.")
    case = maps.case_study(study.model_folder, context, response, cached(_counts, study))
    if pd.isna(case["g"].iloc[0]):
        return View(
            lacks="The model doesn't know this text's language or script, so it gives no score. "
            "Type in its language, or train one under Model and training."
        )
    g = case[["g", "masked_g"]].iloc[0].to_numpy(float)
    scores = pd.DataFrame({"masked": [False, True], "g": g}).dropna()
    tables = {"scores": scores, "attention": case}
    return View([], {"matching_attention": attention_map(case)}, tables)


def _counts(study: Study) -> pd.Series:
    split = split_texts(spoken_utterances(study.corpus)["spoken"])
    return corpus_counts(split, study.model_folder, study.settings.style)


@view(FAMILY)
def model_recall(study: Study) -> View:
    """Yu et al.'s Table 1, on the conversations that the study's model was not trained on.

    >>> list(model_recall(study).printed["recall"]["Model"])
    ['With the stylebook', 'Chance']
    """
    if (recall := study.table("recall", FAMILY)).empty:
        return View(
            lacks="Recall needs ten utterances that the model can read and was not trained on."
        )
    sentence = (
        "Given the utterances before it, the model picks the true reply out of ten in "
        f"{recall['recall'].iloc[0]:.0f}% of cases; chance gives 10%. {model_note(study)}"
    )
    caption = (
        "As in Yu et al.'s Table 1, on this corpus's conversations that the model was not "
        "trained on. R@k: the true one is among the best k. Higher is better; 95% intervals."
    )
    return View.of_table("recall", recall, printed_recall(recall), caption, sentence)


@view(results=False)
def training_curves(study: Study) -> View:
    """The loss, and any validation recall, while the study's model (its first fold) was trained.

    >>> training_curves(study)
    View(figures=['training_loss'], tables=['history'])
    """
    return history_view(
        [each.model_dump() for each in ModelRecord.read(study.model_folder).history]
    )


def history_view(history: Sequence[Mapping[str, Any]]) -> View:
    """The same for the validation results of a training that may still be running."""
    if not history:
        return View()
    drawn, notes = {"training_loss": loss_curve(history)}, []
    if history[0]["recall"]:
        drawn["validation_recall"] = recall_curves(history)
    else:
        notes.append("No team was held out for validation during this training.")
    return View([], drawn, {"history": pd.DataFrame(history)}, notes=notes)


def model_title(study: Study) -> str:
    """The study's model, for the middle of a sentence."""
    used = study.settings.style
    if used.model:
        return f"the model in the folder “{used.model.name}”"
    return f"{used.trained}, trained on this corpus" if used.trained else "the bundled model"


def model_note(study: Study) -> str:
    """Which model the style results come from. Empty if there are none."""
    if not study.has_results(FAMILY):
        return ""
    return f"Stylebook scores are from {model_title(study.as_analyzed(FAMILY))}."


def can_add_twin(study: Study) -> bool:
    """Whether the model has a twin without the stylebook, which hasn't been asked to score."""
    is_asked = study.settings.style.twin or not study.has_results(FAMILY)
    return not is_asked and twin_folder(study.model_folder) is not None


def training_ending(study: Study, status: jobs.Status) -> tuple[str, bool]:
    """How the last training ended and which model is in use; and whether all went as hoped."""
    in_use, verdict = f"The model in use is {model_title(study)}.", status.details.get("verdict")
    if not verdict:
        ended = {"cancelled": "was cancelled", "failed": "failed"}.get(status.state, "has ended")
        resume = " What it had learned is kept: you can resume it." * bool(
            training.unfinished(study)
        )
        return f"The training {ended}.{resume} {in_use}", False
    name, recall, rival = (verdict[key] for key in ("name", "recall", "recall_in_use"))
    found = "Too little talk could be held out to show that it beats chance."
    if recall is not None:
        against = "chance" if rival is None else "the model that was in use"
        found = (
            f"On held-out talk it picks the true next utterance in {recall:.0f}% of cases, against "
            f"{10 if rival is None else rival:.0f}% for {against}."
        )
    if verdict["outcome"] == "adopted":
        return f"The training made {name}, which took over. {found} {in_use}", True
    why = "clearly worse" if verdict["outcome"] == "worse" else "not clearly above chance"
    return (
        f"The training made {name}, which did not take over: it is {why}. {found} Train for longer "
        f"or on more talk. {in_use}"
    ), False
