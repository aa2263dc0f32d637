"""Exit codes and messages."""

import subprocess
import sys
from importlib.metadata import version

import pytest

from entrain_core import Study, launcher
from entrain_core.cli import main

TALK = "conversation,speaker,text\nc,A,is it the left one\nc,B,it is the left one\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "talk.csv").write_text(TALK)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "thesis.txt").write_text("years of work")


def test_success_names_the_results_and_draws_no_bar_in_a_pipe(capsys, tmp_path):
    assert main(["analyze", "talk.csv", "--out", "my study", "--only", "Lexical"]) == 0
    out, err = capsys.readouterr()
    assert out == f"Results: {tmp_path / 'my study' / 'results'}\n"
    assert "%" not in err


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("analyze nowhere --out s", "nowhere: There is no such file or folder"),
        ("analyze talk.csv --out mine", "mine: This exists and is not a study"),
        ("analyze talk.csv --out talk.csv", "talk.csv: This exists and is not a study"),
        ("analyze talk.csv --out s --only pitch", "no family 'pitch'. Choose from intonation"),
        ("analyze talk.csv --out s --only acoustic", "lacks audio"),
        ("analyze talk.csv --out s --condition game", "no column 'game'"),
        ("analyze talk.csv --out s --outcome score", "no column 'score'"),
        ("analyze talk.csv --out s --metadata lost.csv", "lost.csv"),
        ("analyze talk.csv --out s --model mine", "mine: This is not a model"),
        ("analyze talk.csv --out s --classes lost.json", "lost.json: There is no such file"),
        ("convert talk.csv --out talk.csv", "one of the files being read"),
        ("convert talk.csv --out mine/thesis.txt", "left as it is"),
        ("remove mine c", "mine: This is not a study"),
        ("export mine --out e", "mine: This is not a study"),
        ("report mine --out r.html", "mine: This is not a study"),
        ("relink mine mine", "mine: This is not a study"),
        ("mine", "mine: This is not a study"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_changes_nothing(words, said, capsys, tmp_path):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before = everything()
    assert main(words.split()) == 2
    out, err = capsys.readouterr()
    assert out == "" and err.count("entrain: ") == 1 and said in err
    assert everything() == before


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("analyze talk.csv", "--out"),
        ("analyze talk.csv --out s --jobs 0", "above 0"),
        ("--port 70000", "from 1 to 65535"),
    ],
)
def test_a_bad_option_exits_2(words, said, capsys):
    with pytest.raises(SystemExit) as exit_:
        main(words.split())
    assert exit_.value.code == 2
    assert said in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize(("cause", "code"), [(KeyboardInterrupt, 130), (MemoryError, 1)])
def test_an_interruption_says_how_to_go_on(cause, code, monkeypatch, capsys):
    def interrupt(*_):
        raise cause

    monkeypatch.setattr("entrain_core.study.results._tables", interrupt)
    assert main(["analyze", "talk.csv", "--out", "s"]) == code
    assert "The same command resumes" in capsys.readouterr().err


def test_a_mistyped_model_is_not_kept_for_the_next_run():
    words = ["analyze", "talk.csv", "--out", "s", "--only", "lexical"]
    assert (main(words), main([*words, "--model", "mine"])) == (0, 2)
    assert Study("s").settings.style.model is None


def test_a_path_from_the_home_folder_is_recorded_in_full(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "mine"))
    (tmp_path / "mine" / "scores.csv").write_text("conversation,score\nc,3\n")
    assert (
        main(["analyze", "talk.csv", "--out=s", "--only=lexical", "--metadata=~/scores.csv"]) == 0
    )
    assert Study("s").manifest.tables == [str(tmp_path / "mine" / "scores.csv")]


def test_the_private_defaults_are_flags_which_outrank_the_environment(monkeypatch):
    monkeypatch.setattr(sys, "argv", [])
    monkeypatch.setattr(launcher.signal, "signal", lambda *_: None)  # Handlers outlast a test.
    monkeypatch.setattr(launcher.runpy, "run_module", lambda *given, **options: None)
    assert main(["--no-browser"]) == 0
    assert {"--server.address=127.0.0.1", "--browser.gatherUsageStats=false"} <= set(sys.argv)


def test_a_name_that_the_terminal_cannot_show_is_no_fault(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    words = ["-m", "entrain_core", "convert", "talk.csv", "--out", "対話.csv"]
    assert subprocess.run([sys.executable, *words], capture_output=True).returncode == 0


def test_the_version_is_that_of_the_installed_package(capsys):
    with pytest.raises(SystemExit) as exit_:
        main(["--version"])
    assert (exit_.value.code, capsys.readouterr().out) == (
        0,
        f"entrain {version('entrain-core')}\n",
    )


@pytest.mark.parametrize(
    "line", ['condition = "gaem"', 'outcomes = ["scoer"]', 'statistics.covariates = ["agee"]']
)
def test_a_column_misspelled_in_the_settings_file_exits_2(line, tmp_path, capsys):
    assert main(["analyze", "talk.csv", "--out", "s", "--only", "lexical"]) == 0
    (tmp_path / "s" / "settings.toml").write_text(line)
    for source in ("talk.csv", "s"):
        assert main(["analyze", source, "--out", "s", "--only", "lexical"]) == 2
        assert "settings.toml: The corpus has no column" in capsys.readouterr().err
