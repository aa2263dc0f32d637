import numpy as np
import pandas as pd
import pytest

from entrain_core.errors import InputError
from entrain_core.intonation.classes import Classes, assign, class_names, embed, find_classes
from entrain_core.intonation.diagnostics import stability_sentence, stability_table
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.intonation.stylization import polynomial_curve

SHAPES = {
    "fall": [2, -2, 0, 0],
    "rise": [2, 2, 0, 0],
    "peak": [4, 0, -4, 0],
    "valley": [0, 0, 4, 0],
}


def cubics(count=200, noise=0.3):
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=count)
    return np.array(list(SHAPES.values()))[truth] + rng.normal(0, noise, (count, 4)), truth


def found_in(features, level="local", **options):
    found = find_classes(
        level, features, np.arange(len(features)) % 10, IntonationSettings(**options)
    )
    return found and found.classes


def test_distance_is_that_between_the_curves():
    first, second = cubics(2)[0]
    gap = polynomial_curve(first - second, np.linspace(-1, 1, 100_001))
    assert np.linalg.norm(embed("local", first - second)) == pytest.approx(
        np.sqrt(np.mean(gap**2)), rel=1e-4
    )


def test_classes_keep_their_numbers_and_names_in_any_order_and_with_wild_outliers():
    features, truth = cubics()
    wild = np.vstack([features[::-1], [[90, 0, 0, 300], [-80, 50, 0, 0]]])
    for found in (found_in(features), found_in(wild)):
        assert found.names == list(SHAPES)
        assert (found.distances(features).argmin(axis=1) == truth).all()


def test_one_cloud_never_collapses_to_one_class_unless_a_radius_is_fixed():
    slopes = np.random.default_rng(0).standard_t(3, (300, 1))
    assert 3 <= len(found_in(slopes, "global").names) <= 8
    assert len(found_in(slopes, "global", radius=1).names) == 1


@pytest.mark.parametrize("k", [2, 7, 20])
def test_a_fixed_number_of_classes_is_kept(k):
    names = found_in(cubics()[0], local_classes=k).names
    assert len(set(names)) == len(names) == k


def test_too_few_different_contours_give_no_classes():
    assert found_in(cubics(5)[0]) is None
    assert found_in(np.ones((50, 4))) is None
    assert found_in(np.empty((0, 4))) is None


def test_classes_of_one_shape_are_told_apart():
    time = np.linspace(0, 1, 21)
    curves = np.array([-9 * (time - 0.5), -3 * (time - 0.5), 0 * time, 0 * time + 4])
    assert class_names(curves) == ["steep fall", "gentle fall", "low level", "high level"]


def test_the_margin_runs_from_the_border_to_the_centre():
    found = found_in(cubics()[0])
    fall, rise = np.array(found.centres[:2])
    table = pd.DataFrame(
        [fall, 0.51 * fall + 0.49 * rise, [np.nan] * 4], columns=["c0", "c1", "c2", "c3"]
    )
    assigned = assign(table.assign(level="local"), Classes(sets=[found]))
    assert assigned["contour_class"].tolist() == [1, 1, pd.NA]
    assert assigned["class_margin"][:2].tolist() == pytest.approx([1, 1 - 49 / 51], abs=1e-5)


def test_stability_tells_classes_from_a_round_cloud():
    def verdict(features):
        found = find_classes("local", features, np.arange(200) % 10, IntonationSettings())
        return stability_sentence(stability_table(found, features))

    assert verdict(cubics()[0]).startswith("Stable.")
    cloud = np.random.default_rng(0).normal(0, 3, (200, 4))
    assert verdict(cloud @ np.linalg.inv(embed("local", np.eye(4)))).startswith("Unstable.")


@pytest.mark.parametrize("count", [300, 6000])
def test_neither_the_order_of_contours_nor_the_names_of_speakers_move_a_class(count):
    rng = np.random.default_rng(0)
    features, speakers = rng.standard_t(4, (count, 4)), rng.integers(12, size=count)
    order, settings = rng.permutation(count), IntonationSettings(most_classes=4)
    found = find_classes("local", features, speakers, settings)
    assert find_classes("local", features[order], 50 - speakers[order], settings) == found


def test_a_class_that_is_one_speakers_own_is_not_stable():
    slopes = np.repeat([-6.0, 0, 6, 12], 50) + np.random.default_rng(0).normal(0, 0.5, 200)
    shared = np.arange(200) % 8

    def agreement(speakers):
        found = find_classes(
            "global", slopes[:, None], speakers, IntonationSettings(global_classes=4)
        )
        return stability_table(found, slopes[:, None])["adjusted_rand"].mean()

    assert agreement(shared) == 1
    assert agreement(np.where(slopes > 9, 8, shared)) < 0.9


def test_a_rare_shape_keeps_its_class():
    rng = np.random.default_rng(0)
    truth = rng.choice(4, 400, p=[0.55, 0.3, 0.1, 0.05])
    features = np.array(list(SHAPES.values()))[truth] + rng.normal(0, 0.3, (400, 4))
    assert (found_in(features).distances(features).argmin(axis=1) == truth).all()


def test_classes_of_format_1_clip_each_axis_as_they_did(tmp_path):
    (file := tmp_path / "old.json").write_text(
        '{"format": "entrain contour classes 1", "sets": [{"level": "global", "names": ["a", "b"], '
        '"centres": [[-4], [1]], "low": [-5], "high": [3], "radius": 0.2, "silhouette": 0.6}]}'
    )
    distances = Classes.read(file).of("global").distances(np.array([[-20.0], [9]]))
    assert distances.tolist() == [[1, 6], [7, 2]]


def test_saved_classes_read_back_and_damaged_ones_are_refused(tmp_path):
    classes, file = Classes(sets=[found_in(cubics()[0])]), tmp_path / "classes.json"
    file.write_text(classes.to_json())
    assert Classes.read(file) == classes
    for text in ("", "{}", classes.to_json().replace('"local"', '"global"')):
        file.write_text(text)
        with pytest.raises(InputError, match=r"classes\.json"):
            Classes.read(file)
