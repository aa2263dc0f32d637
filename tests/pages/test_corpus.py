import pytest

from entrain_core.study import library
from entrain_core.study.folder import Study
from entrain_core.study.ingest import PendingImport
from pages.widgets.text import plain
from tests.formats.samples import table, write, xlsx
from tests.pages.screen import text_of

METADATA = "conversation,game,score\na,easy,1\nb,hard,2\n"


@pytest.fixture
def study(tmp_path):
    write(tmp_path / "in", {"a.csv": table(), "b.csv": table(), "conversations.csv": METADATA})
    change = PendingImport.on(Study.create(tmp_path / "study"))
    change.manifest.sources.append(str(tmp_path / "in"))
    assert change.run()
    return change.study


def control(controls, label):
    return next(each for each in controls if each.label == label)


def test_the_page_lists_the_files_and_stores_the_design(open_page, study):
    app = open_page("corpus", study)
    assert app.dataframe[0].value["File"].tolist() == ["a.csv", "b.csv", "conversations.csv"]
    control(app.multiselect, "Conditions to compare").set_value(["game"]).run()
    assert study.settings.conditions == ("game",)


def test_a_correction_is_applied_and_saved(open_page, study):
    app = open_page("corpus", study)
    app.session_state["view"] = "Correct the reading"
    app.session_state["topic"] = "Speakers"
    app.run()
    app.session_state["view"] = "Correct the reading"
    control(app.text_input, "Bo").set_value("Cy")
    control(app.button, "Read again").click().run()
    assert set(study.corpus.speakers.speaker) == {"Ann", "Cy"}
    assert '[reading.speakers]\nBo = "Cy"' in (study.path / "settings.toml").read_text("utf-8")


def test_the_user_answers_questions_and_goes_on_without_a_bad_file(open_page, study, tmp_path):
    vague = METADATA.replace(",1", ',"1,500"')
    write(tmp_path / "new", {"a.csv": table(), "b.csv": table(), "c.eaf": "<", "m.csv": vague})
    app = open_page("corpus", study)
    app.session_state["start_study"] = True
    app.run().text_input(key="path_Read the folder").set_value(str(tmp_path / "new"))
    app.session_state["start_study"] = True
    control(app.button, "Read the folder").click().run()
    assert app.error[0].value.startswith(r"c\.eaf")
    assert app.session_state["study"] == study.path
    control(app.button, "Answer").click().run()
    assert app.radio[0].value is None and app.radio[0].label.startswith(r"m\.csv")
    app.radio[0].set_value("thousands")
    control(app.button, "Answer").click().run()
    app.button(key="go_without").click().run()
    opened = Study(app.session_state["study"])
    assert opened.path != study.path
    assert opened.corpus.conversations.score.tolist() == [1500, 2]


def read_folder(app, path):
    app.text_input(key="path_Read the folder").set_value(str(path))
    return control(app.button, "Read the folder").click().run()


def test_an_oddly_headed_workbook_and_a_survey_reach_teams_and_conditions(open_page, tmp_path):
    runs = [(dyad, run) for dyad in range(1, 9) for run in (1, 2)]
    talk = [(*key, who, f"we go left {key} {n}") for key in runs for n, who in enumerate("ABAB")]
    people = [(run, dyad, who, "xy"[run - 1]) for dyad, run in runs for who in "AB"]
    files = {
        "talk.xlsx": xlsx(one=[("Paar", "Lauf", "Wer", "Wortlaut"), *talk]),
        "survey.csv": table(people, ("Run", "Dyad No.", "Seat", "noise")),
    }
    write(tmp_path / "in", files)
    app = read_folder(open_page("corpus", Study.create(tmp_path / "empty")), tmp_path / "in")
    for question in app.radio[:2]:
        question.set_value("conversation")
    control(app.button, "Answer").click().run()
    assert app.subheader[0].value == "Is this what your files mean?"
    control(app.button, "Use this reading").click().run()
    assert "Nothing was found that would spoil results" in text_of(app)
    conversations = Study(app.session_state["study"]).corpus.conversations
    assert conversations["team"].tolist() == [str(dyad) for dyad, _ in runs]
    assert conversations["noise"].tolist() == ["x", "y"] * 8


def test_a_new_study_is_questioned_shown_and_read_again_after_an_edit(open_page, tmp_path):
    said = [(f"c{n}", speaker, "we go left", n // 2) for n in range(10) for speaker in "ABA"]
    file, columns = tmp_path / "games.csv", ("conversation", "speaker", "text", "Group")
    file.write_text(table(said, columns))
    app = read_folder(open_page("corpus", Study.create(tmp_path / "empty")), file)
    assert "could be teams of the same people" in app.radio[0].label
    app.radio[0].set_value("teams")
    control(app.button, "Answer").click().run()
    assert "10 conversations, 5 teams" in text_of(app)
    control(app.button, "Use this reading").click().run()

    file.write_text(table(said[:-6], columns))
    control(app.run().button, "Read the files again").click().run()
    assert "8 conversations" in text_of(app)
    assert "Read the files again" not in [button.label for button in app.button]


def test_moved_files_are_found_again_for_a_correction(open_page, study, tmp_path):
    moved, before = (tmp_path / "in").rename(tmp_path / "moved"), study.corpus.utterances
    app = open_page("corpus", study)
    app.session_state["view"] = "Correct the reading"
    app.run().text_input(key="path_Read them again").set_value(str(moved))
    app.session_state["view"] = "Correct the reading"
    control(app.button, "Read them again").click().run()
    assert study.manifest.sources == [str(moved)]
    assert study.corpus.utterances.equals(before)


def test_roles_are_changed_on_the_import_screen_and_stored_on_request(open_page, study):
    app = open_page("corpus", study)
    app.button(key="import_screen").click().run()
    control(app.selectbox, r"Role of game in conversations\.csv").set_value("team").run()
    assert app.dataframe[0].value["team"].tolist() == ["easy", "hard"]
    assert study.corpus.conversations.team.tolist() == ["a", "a"]
    control(app.button, "Use this reading").click().run()
    assert study.corpus.conversations.team.tolist() == ["easy", "hard"]
    assert study.settings.reading.columns["game"] == "team"


def test_a_study_is_renamed_and_deleted(open_page, home, tmp_path):
    change = PendingImport.on(library.new_study(home, "first"))
    assert change.run(prepare=lambda new: new.set_source(write(tmp_path, {"a.csv": table()})))
    app = open_page("corpus", change.study)

    def press(button):
        app.session_state["view"] = "Rename or delete"
        control(app.button, button).click().run()

    app.session_state["view"] = "Rename or delete"
    control(app.run().text_input, "Name of the study").set_value("second")
    press("Rename")
    renamed = Study(home / "second")
    assert app.session_state["study"] == renamed.path and not (home / "first").exists()
    assert renamed.manifest.is_at_hand(renamed.path) and library.recent(home) == [renamed.path]
    app.session_state["view"] = "Rename or delete"
    app.run()
    press("Delete the study")
    assert renamed.path.exists()
    app.checkbox[0].check()
    press("Delete the study")
    assert not renamed.path.exists() and (tmp_path / "a.csv").exists()


def test_commands_on_a_page_can_be_pasted():
    command = "entrain analyze a.csv --out b --answer 'time_units:start=seconds'"
    assert plain(command).replace("\\", "") == command
