from entrain_core.measures.families import STATISTICS
from entrain_core.study.folder import Study
from entrain_core.study.packing import pack
from tests.report.studies import written_study


def test_a_studys_zip_opens_on_the_corpus_page(open_page, tmp_path_factory, tmp_path):
    pack(written_study(tmp_path_factory), tmp_path / "From a colleague.zip")
    app = open_page("corpus", Study.create(tmp_path / "empty"))
    app.text_input("path_Open the folder").set_value(str(tmp_path / "From a colleague.zip"))
    next(button for button in app.button if button.label == "Open the folder").click().run()
    opened = Study(app.session_state["study"])
    assert opened.path.name == "From a colleague" and opened.is_current(STATISTICS)


def test_downloads_are_not_made_until_they_are_asked_for(open_page, tmp_path_factory):
    app = open_page("overview", written_study(tmp_path_factory))
    app.session_state["overview_tab"] = "Table"
    buttons = {each.proto.label: each.proto for each in app.run().get("download_button")}
    for label in ("Download the report", "CSV", "Excel"):
        assert buttons[label].deferred_file_id and not buttons[label].url
