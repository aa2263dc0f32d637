"""Projections of style embeddings, and how well they separate categories of utterances."""

import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from entrain_core.style.batches import distinct_rows

METHODS = {"tsne_2d": "t-SNE", "tsne_3d": "t-SNE in 3D", "umap_2d": "UMAP"}
LEAST_POINTS = 6
PAPER_PERPLEXITY = 5

# How many different embeddings each method lays out. Any others are placed among those.
LAID_OUT = {"tsne_2d": 1500, "tsne_3d": 4000, "umap_2d": 20_000}

NEIGHBOURS = 5


def project(vectors: np.ndarray, method: str, seed: int, perplexity: float = 30) -> np.ndarray:
    """Coordinates for each row; equal rows share a point. NaN with too few different rows."""
    size = 3 if method == "tsne_3d" else 2
    firsts, inverse = distinct_rows(vectors.round(4) + 0.0)
    copies = np.bincount(inverse)
    if len(firsts) < LEAST_POINTS:
        return np.full((len(vectors), size), np.nan)
    seed %= 2**32
    count = min(len(firsts), LAID_OUT[method])
    chosen = np.random.default_rng(seed).choice(len(firsts), count, False, copies / copies.sum())
    distinct = vectors[firsts[chosen]]
    if method == "umap_2d":
        with warnings.catch_warnings(category=ImportWarning, action="ignore"):
            from umap import UMAP
        layout = UMAP(min(15, len(distinct) - 1), random_state=seed, n_jobs=1, init="pca")
    else:
        from sklearn.manifold import TSNE

        perplexity = min(perplexity, (len(distinct) - 1) / 3)
        # scikit-learn's automatic rate is at least 50, which makes outliers in a small sample.
        rate = max(len(distinct) / 24, 1)
        layout = TSNE(
            size,
            perplexity=perplexity,
            learning_rate=rate,
            max_iter=500,
            angle=0.7,
            random_state=seed,
        )
    # With a second thread on a busy core, t-SNE's many short steps take far longer.
    with threadpool_limits(1):
        laid_out = layout.fit_transform(distinct)
        points = (
            _placed(vectors[firsts], distinct, laid_out)
            if count < len(firsts)
            else np.empty((count, size))
        )
    points[chosen] = laid_out
    return points[inverse]


def _placed(vectors: np.ndarray, known: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each vector's place: a weighted mean of the ``points`` of the five nearest ``known`` ones.

    A neighbour weighs 1 / (d^2 (1 + m^2)), with d its distance from the vector and m its distance
    on the map from the nearest neighbour. So nothing lands in the gap between two clusters.
    """
    from sklearn.neighbors import NearestNeighbors

    distances, nearest = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(known).kneighbors(vectors)
    around = points[nearest]
    on_map = np.square(around - around[:, :1]).sum(-1)
    weights = 1 / ((distances**2 + 1e-9) * (1 + on_map))
    return np.einsum("vn,vnx->vx", weights / weights.sum(1, keepdims=True), around)


def separation(spaces: dict[str, np.ndarray], labels: pd.Series, texts: pd.Series) -> pd.DataFrame:
    """For each space, the percentage of an utterance's five nearest that are of its category.

    Copies of the same text are no neighbours. Ties share the last places. ``chance`` is what
    neighbours drawn at random give. Utterances with no label are left out.
    """
    from scipy.spatial.distance import pdist, squareform

    kept = labels.notna().to_numpy()
    label, text = (each[kept].factorize()[0] for each in (labels, texts))
    other = text[:, None] != text
    if len(label) == 0 or label.max() == 0 or other.sum(1).min() < NEIGHBOURS:
        return pd.DataFrame(columns=["space", "agreement", "chance", "n"])
    same = (label[:, None] == label) & other
    distances = (squareform(pdist(vectors[kept])) for vectors in spaces.values())
    found = [_agreement(np.where(other, each, np.inf), same) for each in distances]
    chance = (same.sum(1) / other.sum(1)).mean()
    return pd.DataFrame(
        {"space": list(spaces), "agreement": found, "chance": 100 * chance, "n": len(label)}
    )


def _agreement(distances: np.ndarray, same: np.ndarray) -> float:
    distances = distances.round(5)
    kth = np.partition(distances, NEIGHBOURS - 1, axis=1)[:, NEIGHBOURS - 1, None]
    inside, tied = distances < kth, distances == kth
    tie_weight = (NEIGHBOURS - inside.sum(1)) / tied.sum(1)
    return (
        100
        * float(((inside & same).sum(1) + tie_weight * (tied & same).sum(1)).mean())
        / NEIGHBOURS
    )
