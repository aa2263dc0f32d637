"""How utterances and speakers use the stylebook's entries, and how partners' use moves together.

A profile is the mean attention that some utterances give to each of a few entries.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from entrain_core.style.scoring import loaded

PROFILE_ENTRIES = 12
LEAST_INTERVALS = 4
MOST_SPEAKERS = 20  # Of one conversation, whose pairs are correlated.
_TEXTS_AT_ONCE = 20_000
_MOST_CORRELATION = 0.4  # Between two of the profile's entries, over utterances.
_USERS_PER_ENTRY = 10
_LEAST_WORDS = 3
_KEYS = ["conversation", "speaker", "interval"]


def entry_users(usage: np.ndarray, utterances: pd.DataFrame) -> pd.DataFrame:
    """The utterances that attend most to each entry, from their ``usage`` (utterances, entries).

    Short utterances would top every list, so they count only if the corpus has no others. Entries
    are sorted by how much their use varies, those that are ``in_profile`` first.
    """
    is_long = (utterances["spoken"].str.split().map(len) >= _LEAST_WORDS).to_numpy()
    if is_long.sum() >= _USERS_PER_ENTRY:
        usage, utterances = usage[is_long], utterances[is_long]
    by_variance = np.argsort(-usage.std(0), kind="stable").tolist()
    standard = (usage - usage.mean(0)) / np.maximum(usage.std(0), 1e-9)
    correlation, chosen = standard.T @ standard / len(usage), by_variance[:1]
    for entry in by_variance[1:]:
        if len(chosen) < PROFILE_ENTRIES and correlation[entry, chosen].max() < _MOST_CORRELATION:
            chosen.append(entry)
    entries = np.array([*chosen, *(entry for entry in by_variance if entry not in chosen)])
    top = np.argsort(-usage[:, entries], axis=0, kind="stable")[:_USERS_PER_ENTRY].T
    entry = np.repeat(entries, top.shape[1])
    return pd.DataFrame(
        {
            "entry": entry + 1,
            "in_profile": np.isin(entry, chosen),
            "mean_weight": usage.mean(0)[entry],
            "utterance": utterances["utterance"].to_numpy()[top.ravel()],
            "weight": usage[top.ravel(), entry],
        }
    )


def stylebook_entries(folder: Path, utterances: pd.DataFrame) -> pd.DataFrame:
    """:func:`entry_users` among the different texts of utterances, indexed by their numbers."""
    distinct = utterances.drop_duplicates("spoken").reset_index(names="utterance")
    return entry_users(_usage(folder, distinct["spoken"]), distinct)


def _usage(folder: Path, texts: Iterable[str]) -> np.ndarray:
    from entrain_core.style.model import compute_embeddings

    return compute_embeddings(loaded(folder), list(texts)).usage


def speaker_profiles(folder: Path, utterances: pd.DataFrame, entries: list[int]) -> pd.DataFrame:
    """Per conversation, speaker, interval and entry, the mean ``weight`` and ``n``."""
    numbers, distinct = utterances["spoken"].factorize()
    parts = (distinct[at : at + _TEXTS_AT_ONCE] for at in range(0, len(distinct), _TEXTS_AT_ONCE))
    usage = np.concatenate([_usage(folder, each)[:, np.array(entries) - 1] for each in parts])
    weights = pd.DataFrame(usage[numbers], pd.MultiIndex.from_frame(utterances[_KEYS]), entries)
    grouped = weights.groupby(_KEYS)
    means = grouped.mean().assign(n=grouped.size()).reset_index()
    table = means.melt([*_KEYS, "n"], var_name="entry", value_name="weight")
    return table.astype({"entry": int})


def relative_use(profiles: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """For each group of ``keys``, each entry's weight as a ``ratio`` to the whole corpus's."""
    sums = profiles.assign(total=profiles["weight"] * profiles["n"])
    overall = sums.groupby("entry")["total"].sum() / sums.groupby("entry")["n"].sum()
    own = sums.groupby([*keys, "entry"], as_index=False)[["total", "n"]].sum()
    ratio = own["total"] / own["n"] / own["entry"].map(overall)
    return own.drop(columns="total").assign(ratio=ratio)


def comovement(profiles: pd.DataFrame) -> pd.DataFrame:
    """For each pair of partners, the correlation ``r`` of their profiles over ``n`` intervals.

    Over the intervals in which both speak, x and y are each one's weights less their own mean for
    that entry. r is the mean over entries of sum(x y) / sqrt(sum(x^2) sum(y^2)). Its expectation is
    0 if either's intervals are put in a random order. Only the ``MOST_SPEAKERS`` who say most
    in a conversation are paired.
    """
    sizes = profiles.groupby(_KEYS[:2])["n"].sum()
    ranks = sizes.groupby("conversation").rank("first", ascending=False).rename("rank")
    profiles = profiles[profiles.join(ranks, on=_KEYS[:2])["rank"] <= MOST_SPEAKERS]
    pair = ["conversation", "speaker", "partner"]
    others = profiles.rename(columns={"speaker": "partner"})
    both = profiles.merge(others, on=["conversation", "interval", "entry"])
    both = both[both["speaker"] < both["partner"]]
    series = both.groupby([*pair, "entry"])
    x, y = (both[name] - series[name].transform("mean") for name in ("weight_x", "weight_y"))
    sums = both.assign(xy=x * y, xx=x * x, yy=y * y, n=1).groupby([*pair, "entry"])
    sums = sums[["xy", "xx", "yy", "n"]].sum()
    sums = sums[(sums["n"] >= LEAST_INTERVALS) & (sums[["xx", "yy"]].min(axis=1) > 1e-12)]
    r = sums["xy"] / np.sqrt(sums["xx"] * sums["yy"])
    return sums.assign(r=r).groupby(pair).agg({"r": "mean", "n": "max"}).reset_index()
