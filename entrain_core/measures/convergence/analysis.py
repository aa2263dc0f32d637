"""Team difference over time, for any feature of utterances (Yu, Litman, Ma & Wu, section 5.2).

The functions here return four tables:

    measures        the five convergence variables of each feature; n counts the intervals used
    curves          conversation, feature, interval, team_difference, speakers, chance_low and
                    chance_high (95% of the shuffles), and chance (the shuffles' mean plus the
                    variance correction, so that its slope is the slope's baseline)
    speaker_scores  conversation, feature, interval, speaker, score, n (the utterances behind it)
    variants        conversation, measure, feature, setting, value and baseline with one interval
                    more and one fewer, for the rechecks of findings
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from entrain_core.measures.arrays import known_mean
from entrain_core.measures.convergence.curves import (
    LEVELS,
    VARIABLES,
    Comparison,
    UtteranceScores,
    convergence_variables,
    interval_index,
)
from entrain_core.measures.convergence.drift import additive_share
from entrain_core.measures.convergence.shuffles import (
    BATCH_SIZE,
    Batch,
    add_slope,
    real_and_shuffled,
    size_per_draw,
)
from entrain_core.measures.options import ConvergenceOptions
from entrain_core.measures.result import SpeakerIndex, result_rows
from entrain_core.tables import Tables, stacked
from entrain_core.workers import spread

_CURVES = ["team_difference", "chance", "chance_low", "chance_high"]
_FEW_SHUFFLES = 20
_BATCHES_PER_TASK = 8
_TOO_FEW = "Fewer than two intervals have two speakers with a score."
_TOO_FINE = f"{_TOO_FEW} For so few utterances, set fewer intervals in the Convergence settings."
_NO_CORRECTION = (
    "The slope has no chance level: it takes a speaker who is heard in two pairs of neighbouring "
    "intervals, and so at least three intervals."
)
_NEVER_FALLS = "The team difference never falls, so there is no positive change."


def team_convergence(
    index: SpeakerIndex,
    features: pd.DataFrame,
    options: ConvergenceOptions,
    *,
    by_length: bool = False,
) -> Tables:
    """Curves and convergence variables of each column of ``features``.

    Args:
        features: Numbers, indexed by utterance number. Utterances may be missing or left out.
        by_length: Whether what a shared trend in length does to the values counts as chance.
    """
    parts = []
    lengths = index.tokens.lengths if by_length else None
    for feature, column in features.reindex(index.corpus.utterances.index).items():
        values = column.to_numpy(dtype=float, na_value=np.nan)
        scores = UtteranceScores(
            values[:, None], np.isfinite(values).astype(float), lengths=lengths
        )
        parts.append(convergence_of(index, scores, {str(feature): LEVELS}, options))
    return stacked(parts)


def convergence_of(
    index: SpeakerIndex,
    scores: UtteranceScores,
    comparisons: Mapping[str, Comparison],
    options: ConvergenceOptions,
    exclusions: np.ndarray | str = "",
) -> Tables:
    """The tables for one kind of score. Each way to compare two speakers' scores is a feature.

    Args:
        exclusions: For each conversation that was given no scores, the reason.
    """
    utterances, names = index.corpus.utterances, index.corpus.conversations["conversation"]
    conversation, speaker, time = index.conversation, index.member, index.relative_time
    used = np.flatnonzero((speaker >= 0) & (scores.weights > 0))
    counts = [count for count in (options.intervals - 1, options.intervals + 1) if count >= 2]

    curves = np.full((len(_CURVES), len(comparisons), len(names), options.intervals), np.nan)
    by_count = np.full((1 + len(counts), 2, len(VARIABLES), len(comparisons), len(names)), np.nan)
    if batches := _batches(index, scores, used, options):
        tasks = [
            (batches[at : at + _BATCHES_PER_TASK], list(comparisons.values()), options, counts)
            for at in range(0, len(batches), _BATCHES_PER_TASK)
        ]
        outputs = [each for part in spread(_curves_and_variables, tasks) for each in part]
        scored = np.unique(conversation[speaker[used]])
        curves[:, :, scored] = np.concatenate([each for each, _ in outputs], axis=2)
        by_count[..., scored] = np.concatenate([each for _, each in outputs], axis=-1)
    variables, nearby = by_count[0], dict(zip(counts, by_count[1:], strict=True))

    # Fewer intervals help only where two speakers each have scores enough for a curve.
    scored_twice = np.bincount(speaker[used], minlength=len(conversation)) >= 2
    too_fine = (np.bincount(conversation, scored_twice, len(names)) >= 2) & (options.intervals > 3)
    no_curve = np.where(exclusions != "", exclusions, np.where(too_fine, _TOO_FINE, _TOO_FEW))

    interval = interval_index(time[used], options.intervals) + 1
    speaker_scores = _speaker_scores(utterances.iloc[used], interval, scores.take(used))
    grid = pd.MultiIndex.from_product(
        [names, range(1, options.intervals + 1)], names=["conversation", "interval"]
    )
    speakers = speaker_scores.groupby(grid.names).size().reindex(grid, fill_value=0)
    return stacked(
        {
            "measures": _measure_table(feature, names, variables[:, :, n], curves[0, n], no_curve),
            "curves": _curve_table(feature, curves[:, n], speakers),
            "speaker_scores": speaker_scores.assign(feature=feature),
            "variants": _variant_table(feature, names, {k: v[:, :, n] for k, v in nearby.items()}),
        }
        for n, feature in enumerate(comparisons)
    )


def _batches(
    index: SpeakerIndex, scores: UtteranceScores, used: np.ndarray, options: ConvergenceOptions
) -> list[Batch]:
    """The ``used`` utterances, in as many whole conversations at a time as fit ``BATCH_SIZE``."""
    scores, time = scores.take(used), index.relative_time[used]
    members, speaker = np.unique(index.member[used], return_inverse=True)
    scored, of_speaker = np.unique(index.conversation[members], return_inverse=True)
    conversation = of_speaker[speaker]
    additive = additive_share(scores, conversation, speaker, time)
    counts = np.bincount(conversation), np.bincount(of_speaker)
    sizes = options.shuffles * size_per_draw(*counts, options.intervals, scores.values.shape[1])
    firsts, filled = [], np.inf
    for number, size in enumerate(np.asarray(sizes).tolist()):
        if (filled := filled + size) > BATCH_SIZE:
            firsts.append(number)
            filled = size
    batches = []
    for first, end in pairwise([*firsts, len(scored)]):
        rows = slice(*np.searchsorted(conversation, [first, end]))
        own = conversation[rows] - first, speaker[rows] - speaker[rows].min(), time[rows]
        keys = index.keys[scored[first:end]].tolist()
        batches.append(Batch(scores.take(rows), *own, keys, index.seed, additive))
    return batches


def _curves_and_variables(
    batches: list[Batch],
    comparisons: list[Comparison],
    options: ConvergenceOptions,
    other_counts: list[int],
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each batch the ``_CURVES``; and the variables, also with other counts of intervals."""
    rough = ({"shuffles": _FEW_SHUFFLES, "intervals": count} for count in other_counts)
    others, outputs = [options.model_copy(update=changes) for changes in rough], []
    for batch in batches:
        draws, correction = real_and_shuffled(batch, comparisons, options)
        curves = np.array(_real_and_band(draws))
        curves[_CURVES.index("chance")] = add_slope(curves[_CURVES.index("chance")], correction)
        nearby = (_variables(*real_and_shuffled(batch, comparisons, each)) for each in others)
        outputs.append((curves, np.array([_variables(draws, correction), *nearby])))
    return outputs


def _variables(draws: np.ndarray, correction: np.ndarray) -> np.ndarray:
    """The values and the chance levels of the ``VARIABLES``."""
    by_draw = np.array(list(convergence_variables(draws).values()))
    chance = known_mean(by_draw[..., 1:])
    chance[VARIABLES.index("convergence_slope")] += correction
    return np.array([by_draw[..., 0], chance])


def _real_and_band(draws: np.ndarray) -> list[np.ndarray]:
    """The ``_CURVES``, from TDiff by draw and interval. The first draw is real."""
    shuffled = np.sort(draws[..., 1:, :], axis=-2)
    tail = int(0.025 * (shuffled.shape[-2] - 1))
    return [draws[..., 0, :], shuffled.mean(axis=-2), *np.moveaxis(shuffled, -2, 0)[[tail, ~tail]]]


def _measure_table(
    feature: str,
    names: pd.Series,
    variables: np.ndarray,
    curves: np.ndarray,
    no_curve: np.ndarray,
) -> pd.DataFrame:
    n = np.isfinite(curves).sum(axis=1)
    tables = []
    for measure, value, baseline in zip(VARIABLES, *variables, strict=True):
        untested = np.isnan(baseline) & (measure == "convergence_slope")
        note = np.select(
            [n < 2, np.isnan(value), untested], [no_curve, _NEVER_FALLS, _NO_CORRECTION], ""
        )
        results = pd.DataFrame({"value": value, "baseline": baseline, "n": n, "note": note}, names)
        tables.append(result_rows(measure, feature, names, results, why_missing=_TOO_FEW))
    return pd.concat(tables, ignore_index=True)


def _variant_table(feature: str, names: pd.Series, nearby: dict[int, np.ndarray]) -> pd.DataFrame:
    about = {"conversation": names, "feature": feature}
    tables = [
        pd.DataFrame(about | {"measure": measure, "setting": f"{intervals} intervals"}).assign(
            value=value, baseline=baseline
        )
        for intervals, variables in nearby.items()
        for measure, value, baseline in zip(VARIABLES, *variables, strict=True)
    ]
    return pd.concat(tables, ignore_index=True)


def _curve_table(feature: str, curves: np.ndarray, speakers: pd.Series) -> pd.DataFrame:
    table = speakers.index.to_frame(index=False)
    table.insert(1, "feature", feature)
    table[_CURVES] = curves.reshape(len(_CURVES), -1).T
    return table.assign(speakers=speakers.to_numpy())


def _speaker_scores(
    utterances: pd.DataFrame, interval: np.ndarray, scores: UtteranceScores
) -> pd.DataFrame:
    rows = utterances[["conversation", "speaker"]].assign(
        interval=interval, total=scores.totals(), weight=scores.weights, n=1
    )
    sums = rows.groupby(["conversation", "interval", "speaker"], sort=False).sum()
    return sums.assign(score=sums["total"] / sums["weight"])[["score", "n"]].reset_index()
