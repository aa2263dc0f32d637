"""Random samples of items, and the interval of a share in one."""

import numpy as np
import pandas as pd

MIN_SAMPLE = 10


def in_random_order(items: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The items in a random order, of which any beginning is a simple random sample.

    They are sorted by a hash of their place and the seed, so colleagues draw the same sample.
    """
    place = items[["conversation", "speaker", "level"]].assign(start=items["start"].round(2))
    place["start"] = place["start"].fillna(items["utterance"])
    keys = pd.util.hash_pandas_object(place, index=False).to_numpy() ^ np.uint64(seed % 2**63)
    return items.take(np.argsort(pd.util.hash_array(keys), kind="stable"))


def wilson_interval(count: int, n: int) -> tuple[float, float]:
    """The 95% interval of the share ``count / n``."""
    from scipy.stats import binomtest

    return binomtest(count, n).proportion_ci(method="wilson")
