import shutil

import pandas as pd
import pytest

from entrain_core import Study, analyze
from entrain_core.study import style_tables
from tests.builders import random_corpus


@pytest.fixture
def study(tmp_path):
    return analyze(random_corpus(teams=2, utterances=20), tmp_path / "study", only=["style"])


@pytest.mark.slow
def test_tables_that_are_computed_ahead_equal_those_of_a_first_use(study, tmp_path):
    twin = Study(shutil.copytree(study.path, tmp_path / "twin"))
    style_tables.compute_ahead(study)
    assert all(style_tables.is_kept(study, name) for name in style_tables.QUICK)
    ahead, first = (style_tables.style_table(each, "profiles") for each in (study, twin))
    pd.testing.assert_frame_equal(ahead, first)


def test_a_table_that_ends_after_its_study_was_deleted_is_not_written(study, monkeypatch):
    def deleting(*_):
        shutil.rmtree(study.path)
        return pd.DataFrame({"x": [1.0]})

    monkeypatch.setattr(style_tables, "_computed", deleting)
    style_tables.style_table(study, "tsne_2d")
    assert not study.path.exists()
