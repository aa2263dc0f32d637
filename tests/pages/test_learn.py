import pytest

from entrain_core.study.folder import Study
from pages.widgets.own_voice import allows_microphone


@pytest.fixture
def app(open_page, tmp_path):
    return open_page("learn", Study.create(tmp_path))


def lesson(app, name):
    app.session_state["lesson"] = name
    return app.run()


def test_a_slider_changes_its_measure(app):
    before = float(app.metric[2].value)
    assert float(app.slider("synchrony").set_value(0.9).run().metric[2].value) > before + 0.6


def test_typed_sequences_are_compared_and_stay_text(app):
    shown = [each.value for each in lesson(app, "3 Sequences").markdown]
    assert {"Local alignment: **1.00**", "Levenshtein similarity: **0.14**"} <= set(shown)
    app.text_input("other").set_value("a b c")
    app.text_input("one").set_value("**a** b").run()
    app.slider[0].set_value(1).run()
    assert any(r"\*\*a\*\*" in each.value for each in app.markdown)
    assert "1 to 20" in app.text_input("one").set_value("").run().error[0].value


def test_a_built_contour_is_named(app):
    lesson(app, "2 Contours").slider("c2").set_value(4.0).run()
    assert any("“valley”" in each.value for each in app.markdown)


def test_a_step_comes_from_the_link_and_starts_anew_with_other_sequences(open_page, tmp_path):
    app = open_page("learn", Study.create(tmp_path), lesson="3 Sequences", one="abc", step="2")
    assert app.slider("step").value == 2
    assert app.text_input("one").set_value("abcd").run().slider("step").value == 5


def test_a_game_is_counted_and_is_in_the_address(app):
    lesson(app, "7 Guess").button[0].click().run().button[1].click().run()
    assert app.metric[0].value.endswith("of 2") and "rs" in app.query_params["guesses"]
    assert app.slider("strength").set_value(0.8).run().metric[0].value == "0 of 0"


def test_the_microphone_is_offered_only_where_browsers_allow_it():
    allowed = "http://localhost:1", "http://127.0.0.1:1", "http://[::1]/", "https://class.example"
    assert all(map(allows_microphone, allowed))
    assert not any(map(allows_microphone, ("http://192.168.1.20:1", "http://notlocalhost")))
