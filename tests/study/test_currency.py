"""Nothing outdated passes as current, and an update gives what a fresh analysis gives."""

import os
import random
import shutil

import pandas as pd
import pytest
import soundfile

from entrain_core import InputError, OutdatedWarning, Study, analyze, open_reviewer, update, views
from entrain_core.report.sections import report_html
from entrain_core.review import effects
from entrain_core.study import currency
from tests.review.studies import accents
from tests.study.recorded import FAMILIES, command, copied, edit, exported

EVERYTHING = [*FAMILIES, "statistics"]
UNADJUSTED = ["measure", "feature", "contrast", "effect", "p", "n"]
SEQUENCES = int(os.environ.get("EDIT_SEQUENCES", "1"))


@pytest.fixture
def place(tmp_path_factory, tmp_path):
    source, folder = copied(tmp_path_factory, tmp_path)
    return source, Study(folder)


def backdated(file, text):
    """Replace a file by one of the same size and an older date, as restoring a backup does."""
    file.write_text(text, encoding="utf-8")
    os.utime(file, (1e9, 1e9))


def add_transcript(source, study, rng):
    name = f"added{rng.randrange(10**6)}"
    for file in source.glob("talk000.*"):
        shutil.copy(file, file.with_stem(name))


def remove_transcript(source, study, rng):
    for file in source.glob(f"{max(source.glob('*.TextGrid')).stem}.*"):
        file.unlink()


def edit_word(source, study, rng):
    edit(source / "talk000.TextGrid", "moon", "moon" + rng.choice("sy"))


def replace_table(source, study, rng):
    file = source / "conversations.csv"
    text = file.read_text(encoding="utf-8").replace("easy", "####").replace("hard", "easy")
    backdated(file, text.replace("####", "hard"))


def replace_recording(source, study, rng):
    samples, rate = soundfile.read(file := source / "talk000.wav")
    soundfile.write(file, samples[::-1], rate)
    os.utime(file, (1e9, 1e9))


def replace_word_list(source, study, rng):
    backdated(file := source.parent / "words.txt", "\n".join(rng.sample(["a", "in", "and"], 2)))
    study.change_settings(lexical={"word_list": file})


def change_setting(source, study, rng):
    choices = [
        {"seed": rng.randrange(1, 99)},
        {"condition": None if study.settings.condition else "game"},
        {"convergence": {"intervals": rng.randrange(2, 6)}},
        {"intonation": {"pitch_floor": rng.randrange(65, 80)}},
        {"outcomes": ["score"]},
    ]
    study.change_settings(**rng.choice(choices))


def review_utterance(source, study, rng):
    reviewer = open_reviewer(study, "synthetic reviewer")
    action, value = rng.choice([("act", "greeting"), ("text", "a mill in the lane")])
    reviewer.correct(reviewer.look(rng.randrange(8)).items[-1], action, value)


def review_contour(source, study, rng):
    reviewer = open_reviewer(study, "synthetic reviewer")
    for item in accents(reviewer, rng.randrange(8))[:1]:
        reviewer.fix_f0(item, "halve", item.span)


def update_one_family(source, study, rng):
    update(study, only=[rng.choice(FAMILIES)], jobs=1)


SOURCE_EDITS = [add_transcript, remove_transcript, edit_word, replace_table, replace_recording]
STEPS = [
    *(*SOURCE_EDITS, replace_word_list, change_setting, change_setting),
    *(review_utterance, review_contour, update_one_family, update_one_family),
]


def fresh_analysis(source, study, folder):
    """A new study of the same files, settings and reviews."""
    fresh = Study.create(folder)
    if (study.path / effects.LOG).exists():
        shutil.copy(study.path / effects.LOG, folder)
    return analyze(source, fresh.path, only=FAMILIES, jobs=1, **dict(study.settings))


@pytest.mark.filterwarnings("error::entrain_core.errors.OutdatedWarning")
@pytest.mark.parametrize("seed", range(SEQUENCES))
@pytest.mark.slow
def test_after_random_changes_what_is_current_equals_a_fresh_analysis(place, tmp_path, seed):
    """EDIT_SEQUENCES=100 tries more sequences."""
    (source, study), rng = place, random.Random(seed)
    steps = rng.sample(STEPS, 5)
    for number, step in enumerate(steps, 1):
        step(source, study, rng)
        current = [name for name in FAMILIES if study.is_current(name)]
        if current or number == len(steps):
            fresh = fresh_analysis(source, study, tmp_path / str(number))
        for name in current:
            pd.testing.assert_frame_equal(*(s.table("measures", name) for s in (study, fresh)))
        if study.is_current("statistics"):  # Of the current families, and adjusted over those.
            expected = fresh.tests.query("family in @current")[UNADJUSTED].reset_index(drop=True)
            pd.testing.assert_frame_equal(study.tests[UNADJUSTED], expected)
    update(study, only=FAMILIES, jobs=1)
    assert study.outdated == {} and exported(study.path) == exported(fresh.path)


@pytest.mark.parametrize("change", SOURCE_EDITS)
def test_a_change_to_the_source_outdates_everything(place, change):
    source, study = place
    change(source, study, random.Random(0))
    assert list(study.outdated) == EVERYTHING


def test_a_changed_word_list_outdates_its_family_though_only_leaves_that_out(place, tmp_path):
    source, study = place
    (words := tmp_path / "words.txt").write_text("the\nand\n")
    study.change_settings(lexical={"word_list": words})
    assert command(source, study.path) == 0
    backdated(words, "the\nin \n")
    assert list(study.outdated) == ["lexical", "statistics"]
    assert study.as_analyzed("labels").tests.empty  # Else a current page would show them unmarked.
    assert command(source, study.path, only=["labels"]) == 0
    assert study.outdated == {"lexical": "words.txt changed"}
    written = pd.read_csv(study.path / "results" / "measures.csv")
    assert set(written.loc[written["outdated"], "family"]) == {"lexical"}
    assert "lexical" not in set(study.tests["family"])


def test_a_reviewed_dialogue_act_is_an_input_of_the_style_family(place):
    _, study = place
    before = currency.inputs_of(study, "style").fingerprints
    reviewer = open_reviewer(study, "synthetic reviewer")
    reviewer.correct(reviewer.look(1).items[-1], "act", "greeting")
    assert currency.inputs_of(study, "style").fingerprints != before


def test_an_upgrade_outdates_everything(place, monkeypatch):
    monkeypatch.setattr(currency, "analysis_version", lambda: "a later one")
    assert list(place[1].outdated) == EVERYTHING


def test_outdated_results_stay_readable_and_are_marked_everywhere(place):
    _, study = place
    before = study.tests
    study.change_settings(seed=1, condition=None)
    with pytest.warns(OutdatedWarning, match="a setting changed"):
        pd.testing.assert_frame_equal(study.tests, before.assign(outdated=True))
    with pytest.warns(OutdatedWarning):
        view = views.contour_classes(study)
    assert "a setting changed" in view.outdated
    assert all(table["outdated"].all() for table in view.tables.values())
    assert {figure.layout.annotations[-1].text for figure in view.figures.values()} == {"Outdated"}
    report = report_html(study)
    assert "Outdated results" in report and "Conversations by “game”" in report
    assert report.count("</b> Outdated. ") == report.count("<b>Table ") > 0


def test_changing_a_setting_back_makes_the_results_current_again(place):
    _, study = place
    study.change_settings(seed=1)
    study.change_settings(seed=0)
    assert study.outdated == {}


def test_an_unknown_table_is_an_error(place):
    with pytest.raises(InputError, match=r"no table 'mesures'.*measures"):
        place[1].table("mesures")
