"""Contour classes (Reichel & Cole, figure 2): finding, naming, assigning and saving them."""

from collections import Counter
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field, ValidationError, model_validator

from entrain_core.errors import InputError
from entrain_core.intonation import clustering
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.intonation.stylization import COEFFICIENTS, polynomial_curve
from entrain_core.options import FrozenModel

Level = Literal["global", "local"]
LEVELS: tuple[Level, ...] = ("global", "local")
FEATURES: dict[Level, list[str]] = {"global": ["c1"], "local": COEFFICIENTS}
TIME = {"global": np.linspace(0, 1, 21), "local": np.linspace(-1, 1, 21)}
# The share of contours that count as outliers. One keeps its direction from the median, so a rare
# shape stays apart. A slope has only two directions, so fewer slopes are clipped.
_CLIPPED_PERCENT = {"global": 5, "local": 25}
_CONTOURS_PER_CLASS = 2

# A curve with a smaller range is called level.
_LEVEL_SEMITONES = 1.5
# A cubic overshoots a plain rise or fall at both ends. Only a larger turn is a peak or valley.
_TURN_SHARE = 0.45
_SHAPES = ("fall", "level", "rise", "peak", "valley")
_SIZES = {2: ("small", "large"), 3: ("small", "medium", "large")}
_STEEPNESS = {2: ("gentle", "steep"), 3: ("gentle", "moderate", "steep")}
_HEIGHTS = {2: ("low", "high"), 3: ("low", "mid", "high")}
_TIMING = {2: ("early", "late"), 3: ("early", "mid", "late")}
_TILTS = {2: ("sinking", "climbing"), 3: ("sinking", "flat", "climbing")}


class ClassSet(FrozenModel):
    """The classes of one level. Class ``n`` is at index ``n - 1``.

    Attributes:
        centres: Each class's baseline slope, or its cubic's four coefficients.
        median: In the space of :func:`embed`. Outliers are moved towards it, to ``max_distance``.
        low: With ``high``, where classes of format 1 clip outliers on each axis instead.
    """

    level: Level
    names: list[str] = Field(min_length=1, max_length=100)
    centres: list[list[float]]
    median: list[float] | None = None
    max_distance: float | None = Field(default=None, gt=0)
    low: list[float] | None = None
    high: list[float] | None = None
    radius: float
    silhouette: float

    @model_validator(mode="after")
    def _fits_its_level(self) -> Self:
        sizes = {
            len(row) for row in (*self.centres, self.median, self.low, self.high) if row is not None
        }
        if sizes != {len(FEATURES[self.level])} or len(self.centres) != len(self.names):
            raise ValueError("the centres don't match the names or the level")
        return self

    def curves(self) -> np.ndarray:
        return feature_curves(self.level, np.array(self.centres))

    def points(self, features: np.ndarray) -> np.ndarray:
        points = embed(self.level, features)
        if self.median and self.max_distance:
            return _clip_distance(points, np.array(self.median), self.max_distance)
        return points.clip(self.low or -np.inf, self.high or np.inf)

    def distances(self, features: np.ndarray) -> np.ndarray:
        """From each contour to each class, in semitones."""
        from scipy.spatial.distance import cdist

        return cdist(self.points(features), embed(self.level, np.array(self.centres)))


class Classes(FrozenModel):
    """Both levels' classes, as saved to a file. A level with too few contours has no set."""

    format: Literal["entrain contour classes 1", "entrain contour classes 2"] = (
        "entrain contour classes 2"
    )
    sets: list[ClassSet]

    def of(self, level: str) -> ClassSet | None:
        return next((each for each in self.sets if each.level == level), None)

    def to_json(self) -> str:
        return self.model_dump_json(indent=2, exclude_none=True) + "\n"

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            return cls.model_validate_json(file.read_text(encoding="utf-8-sig"))
        except (OSError, UnicodeError, ValidationError) as error:
            raise InputError(
                "This can't be read as contour classes",
                "Name a file saved from the Intonation page's Classes tab.",
                file,
            ) from error


def embed(level: Level, features: np.ndarray) -> np.ndarray:
    """Map features to points whose Euclidean distance is that of the contours, in semitones.

    For slopes it is their difference. For cubics p and q it is the root mean square distance

        sqrt(1/2 integral from -1 to 1 of (p(t) - q(t))^2 dt).

    Standardizing each coefficient instead would amplify the noise in c3.
    """
    return features @ _basis(level)


def feature_curves(level: Level, features: np.ndarray) -> np.ndarray:
    """Each row's curve over ``TIME[level]``. A slope gives a line centred on 0."""
    time = TIME[level]
    return polynomial_curve(features, time) if level == "local" else features * (time - 0.5)


def level_features(contours: pd.DataFrame, level: Level) -> np.ndarray:
    """The clustering features of one level, with a row for each of its contours."""
    return contours.loc[contours["level"] == level, FEATURES[level]].to_numpy()


def level_speakers(contours: pd.DataFrame, people: pd.DataFrame, level: Level) -> np.ndarray:
    """A number for the person who speaks each of those contours. ``people`` are the speakers."""
    keys = ["conversation", "speaker"]
    rows = contours.loc[contours["level"] == level, keys].merge(people[[*keys, "person"]], "left")
    return rows["person"].factorize()[0]


class FoundClasses(NamedTuple):
    """Classes, and as many of them found anew in each bootstrap sample."""

    classes: ClassSet
    resampled: list[ClassSet]


def find_classes(
    level: Level,
    features: np.ndarray,
    speakers: np.ndarray,
    settings: IntonationSettings,
    *,
    count: int | None = None,
) -> FoundClasses | None:
    """Cluster one level's contours. None if there are fewer than two different ones per class.

    ``count`` asks for so many classes whatever the settings say, and for no bootstrap.
    """
    fixed = count or (settings.global_classes if level == "global" else settings.local_classes)
    fewest, most = (fixed, fixed) if fixed else (settings.fewest_classes, settings.most_classes)
    if len(features) == 0:
        return None
    points = embed(level, features)
    median = np.median(points, axis=0)
    distances = np.linalg.norm(points - median, axis=1)
    max_distance = float(np.percentile(distances, 100 - _CLIPPED_PERCENT[level]))
    if not max_distance:
        return None
    points = _clip_distance(points, median, max_distance)
    max_count = len(np.unique(points.sum(axis=1).round(6))) // _CONTOURS_PER_CLASS
    if max_count < fewest:
        return None
    if settings.radius and not fixed:
        fewest = 1
    counts = range(fewest, min(most, max_count) + 1)
    clusters = clustering.find_clusters(
        points, speakers, counts, settings.radius, resample=not count
    )

    def class_set(embedded: np.ndarray) -> ClassSet:
        centres = embedded @ np.linalg.inv(_basis(level))
        centres = centres[class_order(feature_curves(level, centres))]
        return ClassSet(
            level=level,
            names=class_names(feature_curves(level, centres)),
            centres=centres.tolist(),
            median=median.tolist(),
            max_distance=max_distance,
            radius=clusters.radius,
            silhouette=round(clusters.silhouette, 4),
        )

    return FoundClasses(class_set(clusters.centres), list(map(class_set, clusters.resampled)))


def _clip_distance(points: np.ndarray, centre: np.ndarray, limit: float) -> np.ndarray:
    distances = np.linalg.norm(points - centre, axis=1, keepdims=True)
    return centre + (points - centre) * (limit / np.maximum(distances, limit))


def assign(contours: pd.DataFrame, classes: Classes) -> pd.DataFrame:
    """The contours, each with its nearest class.

    ``class_distance`` is how far that class lies, in semitones. ``class_margin`` is 1 minus that
    distance over the second nearest class's: 0 on the border between the two, 1 at the centre.
    """
    number, runner_up, distance, margin = np.full((4, len(contours)), np.nan)
    name = np.full(len(contours), None)
    for each in classes.sets:
        rows = ((contours["level"] == each.level) & contours["c0"].notna()).to_numpy()
        distances = each.distances(level_features(contours[rows], each.level))
        order, ranked = distances.argsort(axis=1, kind="stable"), np.sort(distances, axis=1)
        number[rows], distance[rows] = order[:, 0] + 1, ranked[:, 0]
        name[rows] = np.array(each.names, dtype=object)[order[:, 0]]
        if len(each.names) > 1:
            runner_up[rows] = order[:, 1] + 1
            margin[rows] = 1 - ranked[:, 0] / np.maximum(ranked[:, 1], 1e-12)
    return contours.assign(
        contour_class=pd.array(number, dtype="Int64"),
        class_name=pd.array(name, dtype="str"),
        class_distance=distance,
        second_class=pd.array(runner_up, dtype="Int64"),
        class_margin=margin,
    )


@cache
def _basis(level: Level) -> np.ndarray:
    """L with L L' = G, where G[i, j] is the mean of t^(i + j) over [-1, 1]."""
    if level == "global":
        return np.eye(1)
    power = np.add.outer(*[np.arange(len(COEFFICIENTS))] * 2)
    mean_products = np.where(power % 2 == 0, 1 / (power + 1), 0)
    return np.linalg.cholesky(mean_products)


def curve_shape(curve: np.ndarray) -> str:
    """Fall, level, rise, peak or valley. A turn counts if it undoes 45% of the range."""
    extent, ends = np.ptp(curve), curve[[0, -1]]
    if extent < _LEVEL_SEMITONES:
        return "level"
    peak, valley = curve.max() - ends.max(), ends.min() - curve.min()
    if max(peak, valley) >= _TURN_SHARE * extent:
        return "peak" if peak >= valley else "valley"
    return "rise" if curve[-1] > curve[0] else "fall"


def class_order(curves: np.ndarray) -> list[int]:
    """Classes by shape, and within a shape from the most falling to the most rising."""
    keys = [(_SHAPES.index(curve_shape(c)), c[-1] - c[0], c.mean()) for c in curves]
    return sorted(range(len(curves)), key=keys.__getitem__)


def class_names(curves: np.ndarray) -> list[str]:
    """Each class's shape. Classes of one shape get an adjective for what differs most."""
    shapes = [curve_shape(curve) for curve in curves]
    names = list(shapes)
    for shape, count in Counter(shapes).items():
        if count == 1:
            continue
        indices = [i for i, other in enumerate(shapes) if other == shape]
        values, words = _distinguishing_trait(shape, curves[indices])
        for rank, index in enumerate(np.argsort(values, kind="stable")):
            names[indices[index]] = (
                f"{words[count][rank]} {shape}" if count in words else f"{shape} {rank + 1}"
            )
    return names


def _distinguishing_trait(
    shape: str, curves: np.ndarray
) -> tuple[np.ndarray, dict[int, tuple[str, ...]]]:
    """The trait whose two closest values are furthest apart, in semitones, and its adjectives."""
    extent = np.ptp(curves, axis=1)
    traits = [(curves.mean(axis=1), _HEIGHTS)]
    if shape == "level":
        traits.append((curves[:, -1] - curves[:, 0], _TILTS))
    elif shape in ("fall", "rise"):
        traits.append((extent, _STEEPNESS))
    else:
        turn = curves.argmax(axis=1) if shape == "peak" else curves.argmin(axis=1)
        traits += [(extent, _SIZES), (turn / curves.shape[1] * 2 * extent.mean(), _TIMING)]
    return max(traits, key=lambda trait: np.diff(np.sort(trait[0])).min())
