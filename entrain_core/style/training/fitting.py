"""From utterances to a saved model: vocabulary, examples, training and calibration."""

import math
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from entrain_core.errors import InputError
from entrain_core.options import Progress, silent
from entrain_core.style import record as records
from entrain_core.style.config import PRESETS, ModelConfig
from entrain_core.style.contexts import context_rows, renumbered
from entrain_core.style.devices import best_device, repeatable_sums
from entrain_core.style.evaluation import CANDIDATES, CandidateSets
from entrain_core.style.model import StyleModel, build_network, load_model
from entrain_core.style.networks import StylebookNetwork
from entrain_core.style.record import (
    ModelRecord,
    ValidationResult,
    contains_conversation,
    fingerprints,
    merge_fingerprints,
)
from entrain_core.style.training.sampling import (
    BatchSampler,
    Examples,
    paper_sampler,
    ranking_sampler,
    with_masking,
)
from entrain_core.style.training.style_objective import SpeakerSampler, train_stylebook
from entrain_core.style.training.trainer import Trainer, Validation
from entrain_core.style.vocabulary import Vocabulary, private_words, read_bpemb, withheld

CHECKPOINT = "checkpoint.safetensors"
LEAST_EXAMPLES = 16
_SHARE_FOR_STEPS = 0.95  # The rest of the time goes to final validation, calibration and saving.
_MAX_CONTEXTS = 1000
_CONTEXTS_PER_MINUTE = {"default": 300, "paper": 5}
_STYLEBOOK_STEPS = 600
_STYLEBOOK_SHARE = 0.2  # Of the time, at most.

_FINE_TUNING_RATE = 1.5e-3
_LEAST_KNOWN = 0.9  # The share of the talk in the bundled model's language, to start from it.
_SIZES = (
    *("preset", "pieces", "word_vectors", "width", "stylebook_size", "style_words"),
    *("encoder_layers", "encoder_width", "aggregation_width"),
)


def make_examples(
    utterances: pd.DataFrame, vocabulary: Vocabulary, config: ModelConfig
) -> Examples:
    """Each utterance with the context that the preset trains on."""
    numbers, distinct = utterances["spoken"].factorize()
    rows = context_rows(utterances, config.context_utterances, config.partner_only)
    return Examples(vocabulary.tokenize(list(distinct), config), renumbered(rows, numbers), numbers)


def evaluation_size(config: ModelConfig, minutes: float) -> int:
    """How many contexts to evaluate on, so that evaluation takes a small share of the time."""
    rate = _CONTEXTS_PER_MINUTE[config.preset if best_device().type == "cpu" else "default"]
    return int(np.clip(rate * minutes, CANDIDATES, _MAX_CONTEXTS))


def check_trainable(utterances: pd.DataFrame, config: ModelConfig) -> int:
    """The number of examples, if it is enough."""
    examples = int((context_rows(utterances, 1, config.partner_only) >= 0).sum())
    if examples < LEAST_EXAMPLES:
        raise InputError(
            f"Only {examples} utterances with text and a context are left to train on",
            f"Bring at least {LEAST_EXAMPLES}; a useful model needs thousands.",
        )
    return examples


def validation_on(
    utterances: pd.DataFrame, vocabulary: Vocabulary, config: ModelConfig, contexts: int
) -> Validation:
    """Up to ``contexts`` of the utterances, each with false responses."""
    examples = make_examples(utterances, vocabulary, config)
    return Validation(examples, CandidateSets.draw(examples.contexts, contexts, config.seed))


def starting_config(config: ModelConfig, utterances: pd.DataFrame) -> ModelConfig:
    """``config``, with ``pretrained`` only if the bundled model is a fit start for the talk.

    It must have the same sizes, know the language, and have been trained on none of the
    conversations: they could never be scored fairly by a model that starts from it.
    """
    from_scratch = config.model_copy(update={"pretrained": False})
    bundled = ModelRecord.read(records.BUNDLED).config
    if not config.pretrained or any(getattr(config, n) != getattr(bundled, n) for n in _SIZES):
        return from_scratch
    known = load_model().lexicon.knows_each_conversation(utterances)
    if utterances["conversation"].map(known).mean() < _LEAST_KNOWN:
        return from_scratch
    trained = records.read_fingerprints(records.BUNDLED)[0]
    if any(contains_conversation(own, trained) for own in fingerprints(utterances).values()):
        return from_scratch
    if config.learning_rate == PRESETS["default"].learning_rate:
        return config.model_copy(update={"learning_rate": _FINE_TUNING_RATE})
    return config


def train_model(
    utterances: pd.DataFrame,
    held_out: pd.DataFrame,
    config: ModelConfig,
    folder: Path,
    *,
    minutes: float = math.inf,
    steps: int | None = None,
    bpemb: Path | None = None,
    progress: Progress = silent,
) -> StyleModel:
    """Train a model, and save it in ``folder``. A checkpoint there is resumed.

    Args:
        utterances: From :func:`entrain_core.style.contexts.spoken_utterances`.
        held_out: Other teams' utterances, which choose the best weights and calibrate g. If there
            are none, the last weights are kept and calibrated on ``utterances``.
        config: From :func:`starting_config`.
        minutes: The time allowed. It also decides how many contexts are validated on.
        steps: How many to take, in place of the preset's epochs and however long they take.
    """
    began, seconds = time.monotonic(), 60 * minutes
    count = check_trainable(utterances, config)
    progress("Learning the vocabulary", 0)
    trained, validated = (merge_fingerprints(fingerprints(each)) for each in (utterances, held_out))
    torch.manual_seed(config.seed)
    if config.pretrained:
        network, vocabulary = _bundled_start(utterances, config)
        earlier = records.read_fingerprints(records.BUNDLED)
        trained, validated = np.union1d(trained, earlier[0]), np.union1d(validated, earlier[1])
    else:
        network, vocabulary = _random_start(utterances, config, bpemb)
    records.write_fingerprints(folder, trained, validated)
    network.to(best_device())

    examples = make_examples(utterances, vocabulary, config)
    validation = validation_on(held_out, vocabulary, config, evaluation_size(config, minutes))
    if config.preset == "paper":
        sampler = paper_sampler(examples, config)
    else:
        sampler = with_masking(ranking_sampler(examples, config), vocabulary.function_words)
    with repeatable_sums(best_device()):
        stylebook = network.contextual_stylebook
        if stylebook and not config.pretrained and not (folder / CHECKPOINT).exists():
            progress("Training the stylebook", 0)
            speakers = SpeakerSampler(utterances, examples.texts, examples.responses)
            own_steps = min(_STYLEBOOK_STEPS, sampler.steps)
            train_stylebook(
                stylebook, [speakers], own_steps, config.seed, seconds=seconds * _STYLEBOOK_SHARE
            )
        seconds = max(seconds * _SHARE_FOR_STEPS - (time.monotonic() - began), seconds / 2)
        if steps:
            sampler, seconds = BatchSampler(sampler.batch_at, steps), math.inf
        history = Trainer(network, sampler, validation, seconds).run(folder / CHECKPOINT, progress)

    if not len(validation.candidates):
        validation = validation_on(utterances, vocabulary, config, evaluation_size(config, minutes))
    model = calibrated(network, vocabulary, [validation], count, history)
    model = model.with_counts(withheld(vocabulary.corpus_counts, private_words(utterances)))
    model.save(folder)
    for file in folder.glob("checkpoint.*"):
        file.unlink()
    return model


def _bundled_start(
    utterances: pd.DataFrame, config: ModelConfig
) -> tuple[StylebookNetwork, Vocabulary]:
    start = load_model(records.BUNDLED if config.stylebook else records.BUNDLED / records.TWIN)
    network = build_network(config, start.vocabulary)
    network.load_state_dict(start.network.state_dict())
    return network, start.adapt(utterances["spoken"]).vocabulary


def _random_start(
    utterances: pd.DataFrame, config: ModelConfig, bpemb: Path | None
) -> tuple[StylebookNetwork, Vocabulary]:
    subwords, vectors = read_bpemb(bpemb, config.width) if bpemb else (None, None)
    # Without its words, a model of a single team would know no language.
    private = private_words(utterances) if utterances["team"].nunique() > 1 else ()
    vocabulary = Vocabulary.learn(utterances["spoken"], config, subwords, private)
    network = build_network(config, vocabulary)
    if vectors is not None:
        network.pieces.weight.data = torch.tensor(vectors)
    return network, vocabulary


def calibrated(
    network: StylebookNetwork,
    vocabulary: Vocabulary,
    validations: Sequence[Validation],
    examples: int,
    history: list[ValidationResult],
) -> StyleModel:
    """The trained network as a model. The paper's output is a probability as it stands."""
    record = ModelRecord(
        config=network.config,
        parameters=sum(each.numel() for each in network.parameters()),
        examples=examples,
        history=history,
        style_words=list(vocabulary.style_words),
    )
    if network.config.preset != "paper":
        plain, masked = (
            calibration(np.concatenate([each.logits(network, kept) for each in validations]))
            for kept in (None, vocabulary.function_words)
        )
        (record.slope, record.intercept), record.masked = plain, masked
    return StyleModel(network.eval(), vocabulary, record)


def calibration(logits: np.ndarray) -> tuple[float, float]:
    """The slope a and intercept b that make sigmoid(a logit + b) a probability. They minimize

        sum(w log(1 + exp(-y (a logit + b)))) + (a - 1)^2 / 2,

    where y is 1 for a true response and -1 for a false one. The weights w balance the two classes,
    as in the paper's training set. The slope stays above 0, which keeps the ranking.
    """
    from scipy.optimize import minimize

    true = np.arange(len(logits)) % CANDIDATES == 0
    sign, weight = np.where(true, 1, -1), np.where(true, 1, 1 / (CANDIDATES - 1))

    def cost(line: np.ndarray) -> float:
        misfit = weight @ np.logaddexp(0, -sign * (line[0] * logits + line[1]))
        return float(misfit + (line[0] - 1) ** 2 / 2)  # The prior regularizes a small sample.

    slope, intercept = minimize(cost, [1.0, 0.0], bounds=[(0.01, None), (None, None)]).x
    return float(slope), float(intercept)
