"""Turn taking with no effect and with planted ones: ``python -m benchmarks.calibration.timing``.

Each study has 16 dialogues between Map Task speakers drawn independently. They keep the words,
durations and latencies of their first turns that took the floor, so some turns overlap. Effects
are planted in the latencies, from which the overlaps follow.
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks import CORPORA
from benchmarks.calibration import nulls
from benchmarks.calibration.families import CONVERGENCE, pools
from entrain_core import read_corpus
from entrain_core.corpus.model import Corpus
from entrain_core.measures.acoustic.columns import timing_family, turn_taking
from entrain_core.measures.options import AcousticOptions
from entrain_core.stats.options import ALPHA
from entrain_core.stats.variables import pivot_scores
from entrain_core.tables import one_by_one

TURNS = 2 * nulls.TURNS
_TIME, _SIDE = np.linspace(0, 1, TURNS), np.tile([1, -1], nulls.TURNS)
_LEAST_SECONDS = 0.05
_STUDIES_AT_ONCE = 25


def _following(latency: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    latency = latency.copy()
    latency[:, 1::2] = (latency[:, 1::2] + latency[:, ::2]) / 2
    return latency


def _closing(latency: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return latency + rng.choice([-0.5, 0.5], (len(latency), 1)) * _SIDE * (1 - _TIME)


def _wandering(latency: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return latency + 0.5 * np.sin(2 * np.pi * (4 * _TIME + rng.random((len(latency), 1))))


# From latencies in seconds, a row per dialogue, to changed ones. The first two plant nothing.
EFFECTS: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "re-paired": lambda latency, rng: latency,
    "drifting": lambda latency, rng: latency + _TIME - 0.5,
    "shared level": lambda latency, rng: latency + rng.normal(0, 0.4, (len(latency), 1)),
    "closing gap": _closing,
    "following": _following,
    "wandering together": _wandering,
}


def speakers_turns(corpus: Corpus) -> list[np.ndarray]:
    """For each of two roles: latency, duration and words, by speaker and turn."""
    turns = turn_taking(corpus.utterances).dropna().merge(corpus.speakers)
    speakers = turns.groupby(["conversation", "speaker"])
    enough = speakers["latency"].transform("size") >= nulls.TURNS
    turns = turns[enough & (speakers.cumcount() < nulls.TURNS)]
    turns = turns.sort_values(["conversation", "speaker"], kind="stable")
    return [
        own[["latency", "turn_duration", "turn_length"]].to_numpy().reshape(-1, nulls.TURNS, 3)
        for _, own in turns.groupby("role")
    ]


def dialogues(latency: np.ndarray, duration: np.ndarray, words: np.ndarray) -> pd.DataFrame:
    """Utterances. A turn starts after its speaker's last, and starts and ends after its prompt."""
    end = duration.copy()
    for turn in range(1, TURNS):
        own_end = end[:, turn - 2] if turn > 1 else 0
        shorter = duration[:, turn - 1 : turn + 1].min(axis=1)
        earliest = np.maximum(own_end, end[:, turn - 1] - shorter) + _LEAST_SECONDS
        end[:, turn] += np.maximum(end[:, turn - 1] + latency[:, turn], earliest)
    return pd.DataFrame(
        {
            "conversation": np.repeat(np.arange(len(end)), TURNS).astype(str),
            "speaker": np.resize(["A", "B"], end.size),
            "start": (end - duration).ravel(),
            "end": end.ravel(),
            "text": ["a " * int(count) for count in words.ravel()],
        }
    )


def signed_p(roles: list[np.ndarray], effect: str, studies: int, seed: int = 0) -> pd.DataFrame:
    """Each study's p against chance for each measure, negative where the effect is."""
    rng, count = np.random.default_rng(seed), studies * nulls.TEAMS
    sides = [
        own[np.concatenate([rng.choice(len(own), nulls.TEAMS, False) for _ in range(studies)])]
        for own in roles
    ]
    # From a random start. In their real order, givers grow terser and so do move toward followers.
    place = np.arange(nulls.TURNS)[:, None] + rng.integers(nulls.TURNS, size=(count, 1, 2))
    turns = np.take_along_axis(np.stack(sides, axis=2), place[..., None] % nulls.TURNS, axis=1)
    latency, duration, words = turns.reshape(count, TURNS, 3).transpose(2, 0, 1)
    utterances = dialogues(EFFECTS[effect](latency, rng), duration, words)
    corpus = nulls.as_corpus(utterances, np.arange(count) // nulls.TEAMS)
    options = AcousticOptions(max_lag=1)
    tables = timing_family(
        corpus,
        one_by_one,
        seed=0,
        conditions=pools(corpus),
        convergence=CONVERGENCE,
        acoustic=options,
    )
    names = corpus.conversations["conversation"]
    scores = pivot_scores(tables["measures"].assign(family="timing"), names)
    found = [
        np.copysign(nulls.chance_p(scores, rows, rng), scores.excess.iloc[rows].mean().to_numpy())
        for rows in np.arange(count).reshape(-1, nulls.TEAMS)
    ]
    columns = pd.MultiIndex.from_frame(scores.names[["measure", "feature"]])
    return pd.DataFrame(found, columns=columns).dropna(axis="columns", how="all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("effects", nargs="*", help=f"of {', '.join(EFFECTS)}; default: all")
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    roles = speakers_turns(read_corpus(CORPORA / "maptask"))
    for effect in arguments.effects or EFFECTS:
        seeds = range(max(arguments.runs // _STUDIES_AT_ONCE, 1))
        p = pd.concat(signed_p(roles, effect, _STUDIES_AT_ONCE, seed) for seed in seeds)
        above, below = (
            (100 * ((p.abs() < ALPHA) & side).sum() / p.count()).map("{:.1f}".format)
            for side in (p > 0, p < 0)
        )
        print(f"\n{effect}: % of {len(p)} studies above chance + below it")
        print((above + " + " + below).unstack().fillna("").to_string(), flush=True)


if __name__ == "__main__":
    main()
